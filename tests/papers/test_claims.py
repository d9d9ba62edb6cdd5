"""Each claim's rule, on the printed tables and on planted results."""

import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from optrisk.papers.claims import Results
from optrisk.papers.evidence import Effect, r2_error
from optrisk.papers.replicated import CLAIMS
from optrisk.papers.verdict import FAILS, HOLDS, UNJUDGED, judge
from support.planted_claims import DECILES, DIVERGENCES, PRINTED, Planted

VAR_T = "row == 'Implied VaR' and statistic == 't'"
ALPHA_TEST, FIT = (
    "row == 'Wα p-value' and statistic == 'p'",
    "row == 'R² total' and panel.str.startswith",
)
HALF = "noise in (0.3, 0.6) and method =="  # Eight of the sixteen noisy cells.
PAPERS_RIVALS = ["spline_literal", "gev_literal", "svi"]
MOMENTS = ["Skew", "ΔVol", "AVAR"]

# Each change breaks one condition of the rule, and only just.
BREAKS = {
    "heston_quantiles": [("figure1", f"{HALF} '{m}'", DECILES, 1.9) for m in PAPERS_RIVALS],
    "heston_divergences": [("figure2", f"{HALF} 'svi'", loss, 1.9) for loss in DIVERGENCES],
    "kernel_choice": [
        ("accuracy", "statistic == 'mean'", "CGP, Matérn", error) for error in (0.05, 0.1)
    ],
    "calibration": [("figure3", "method == 'svi' and underlying < 'S08'", ["pit", "ecdf"], 0.5)],
    "beats_garch": [
        ("table2", "row == 'p ≤ 5%'", column, share)
        for column, share in {"Stock": 0.8, "Option+Stock: Stock": 0.72}.items()
    ],
    "panel_quantile": [
        ("table6", VAR_T, column, t) for column in ("Option+Stock", "Idiosyn*") for t in (-1.9, 9)
    ],
    "best_forecasts": [
        ("table5", f"row == 'Mean' and panel.str.endswith('{measure}')", "SVI: Out-of-sample", r1)
        for measure, r1 in {"VaR": 0.032, "ES": 0.026, "LPM": 0.03}.items()
    ],
    "crash_risk": [
        (table, VAR_T, column, t)
        for table in ("table9", "table12")
        for column, t in [("Option", -1.9), ("Idiosyn*", -1.9), ("Option", 9)]
    ],
    "skewness_portfolio": [("table19", "row == 'Skew'", "CGP: t-statistic", t) for t in (1.9, -3)],
    "best_portfolios": [
        ("table19", f"row == '{moment}'", "SVI: SR", sharpe)
        for moment, sharpe in zip(MOMENTS, [0.21, 0.05, 0.13], strict=True)
    ],
    "moments_priced": [
        ("table20", "row == 'Predictor' and statistic == 't'", f"{moment}: CGP", t)
        for moment in MOMENTS
        for t in (1.6, -3)
    ],
    "earnings_returns": [
        ("table23", "panel == 'A: Full sample' and statistic == 't'", f"CGP: ret({day},1)", t)
        for day in (-19, -4)
        for t in (1.9, -3)
    ],
    "three_factors": [("ipca/table2", "row == 'R² total, Γα = 0' and index < 4", "K=3", 0.799)],
    "no_alpha": [
        ("ipca/table2", ALPHA_TEST, f"K={k}", p) for k, p in {1: 0.11, 2: 0.11, 3: 0.09}.items()
    ],
    "beats_observable": [
        ("ipca/table5", f"{FIT}('Panel B')", model, 0.73) for model in ("CAPM", "FFCBS6")
    ],
    "beats_pca": [("ipca/table5", f"{FIT}('Panel C')", "K=3", 0.86)],
    "smaller_alphas": [("ipca/table9", "row == 'Avg. Abs. Alpha'", "IPCA: alpha", 0.019)],
    "out_of_sample": [("ipca/table7", f"{FIT}('Panel A')", "K=3", 0.49)],
    "tangency_alpha": [
        ("ipca/table8", f"row == 'IPCA K={k}' and statistic == 't'", "α(BAB + Straddle)", t)
        for k in (4, 5)
        for t in (1.9, -3)
    ],
    "level_slope_skew": [("ipca/table11", "row == 'R² adj'", f"F{k}", 0.64) for k in (1, 2, 3)],
    "characteristics": [
        ("ipca/table13", f"row == '{row}'", "Reduction R² total", loss)
        for row, loss in [("theta:put", -0.24), ("vega", -0.14)]
    ],
    "daily_returns": [
        ("ipca/table14", "row == 'All Options'", f"Carr & Wu: R{n}", 0.86) for n in (1, 4)
    ],
}
WITH_PRINTED_TABLES = [name for name, claim in CLAIMS.items() if not claim.printed]


def verdict(name, planted):
    return judge(CLAIMS[name], planted.results())


@pytest.mark.parametrize("name", WITH_PRINTED_TABLES)
def test_the_printed_tables_meet_their_own_claims(name):
    assert judge(CLAIMS[name], replace(PRINTED, settings=Planted().settings)).verdict == HOLDS


def test_the_printed_figures_are_those_of_the_papers_text():
    quoted = {
        "panel_quantile": "-29.33",
        "crash_risk": "-5.90",
        "skewness_portfolio": "0.20, t = 2.90",
        "moments_priced": "1.97 for Skew, 2.01 for ΔVol, 2.50 for AVAR",
        "no_alpha": "0.47",
        "out_of_sample": "83.0%",
    }
    for name, figure in quoted.items():
        assert figure in CLAIMS[name].find(PRINTED).figures


def test_the_papers_sample_sizes_are_the_printed_ones():
    results = Planted().results()
    sizes = {size for claim in CLAIMS.values() for size in claim.sizes if size.papers}
    assert [size.unit for size in sizes if size.read(results) != size.papers] == []


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_holds_on_results_like_the_papers_and_fails_if_one_condition_breaks(name):
    assert verdict(name, Planted()).verdict == HOLDS
    assert [verdict(name, Planted().set(*change)).verdict for change in BREAKS[name]] == [
        FAILS
    ] * len(BREAKS[name])


@pytest.mark.parametrize("name", [name for name in CLAIMS if name != "kernel_choice"])
def test_a_narrow_miss_on_a_small_sample_is_no_failure(name):
    judged = verdict(name, Planted().set(*BREAKS[name][0]).shrink(0.4))
    assert judged.verdict == UNJUDGED
    assert "not met, but chance cannot be ruled out" in judged.reason
    assert judged.ours


def test_the_papers_own_figures_on_a_smaller_sample_hold_only_if_they_are_clear():
    planted = Planted().shrink(0.4)
    verdicts = {name: verdict(name, planted).verdict for name in CLAIMS}
    assert FAILS not in verdicts.values()
    assert {name for name in CLAIMS if verdicts[name] == HOLDS} == {
        *["kernel_choice", "calibration", "beats_garch", "panel_quantile", "crash_risk"],
        *["skewness_portfolio", "moments_priced", "earnings_returns", "beats_observable"],
        *["beats_pca", "out_of_sample", "tangency_alpha"],
    }


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("crash_risk", ("table12", VAR_T, "Option", -1.0)),  # The paper's effect would give -5.1.
        ("panel_quantile", ("table6", VAR_T, "Idiosyn*", 2.1)),
        ("three_factors", (*BREAKS["three_factors"][0][:3], 0.6)),
        ("no_alpha", ("ipca/table2", ALPHA_TEST, "K=3", 0.01)),
        ("kernel_choice", ("accuracy", "statistic == 'mean'", "CGP, Matérn", 0.03)),
        ("beats_garch", ("table2", "row == 'p ≤ 5%'", "Stock", 0.95)),
    ],
)
def test_a_clear_miss_fails_on_a_small_sample_too(name, change):
    assert verdict(name, Planted().set(*change).shrink(0.4)).verdict == FAILS


def test_one_clear_miss_is_enough_beside_a_narrow_one():
    planted = Planted().set("table9", VAR_T, "Idiosyn*", -1.9).shrink(0.4)
    assert verdict("crash_risk", planted).verdict == UNJUDGED
    assert verdict("crash_risk", planted.set("table12", VAR_T, "Option", 1.0)).verdict == FAILS


def test_a_test_without_power_does_not_show_that_there_is_no_alpha():
    planted = Planted().set("ipca/table2", ALPHA_TEST, ["K=1", "K=2", "K=3"], 0.9).shrink(0.4)
    assert verdict("no_alpha", planted).verdict == UNJUDGED
    planted.set("ipca/table2", ALPHA_TEST, ["K=1", "K=2"], 0.0)
    assert verdict("no_alpha", planted).verdict == HOLDS


def test_a_fit_to_a_few_months_proves_nothing_however_good():
    planted = Planted().set(*BREAKS["three_factors"][0][:3], 0.99).shrink(30 / 261)
    assert verdict("three_factors", planted)[:2] == (
        UNJUDGED,
        "It needs 60 months, and the sample has 30.",
    )


def test_many_stocks_do_not_make_up_for_few_months():
    planted = Planted().set(*BREAKS["moments_priced"][0])
    planted.set("table20", "row == 'Firm-month obs.'", "Skew: CGP", 1e6)
    planted.set("table20", "row == 'Months'", "Skew: CGP", 30)
    assert (
        "ruled out on 30 months against the paper's 312"
        in verdict("moments_priced", planted).reason
    )


def test_significance_follows_our_p_value_and_not_the_t_statistic():
    planted = Planted()
    results = planted.results()
    planted.frames["table9"] = results.frames["table9"]
    planted.set("table9", "row == 'Implied VaR' and statistic == 'p'", "Option", 0.06)
    assert verdict("crash_risk", planted).verdict == FAILS


@pytest.mark.parametrize(("as_published", "expected"), [(False, UNJUDGED), (True, FAILS)])
def test_losing_to_our_smoothed_benchmark_does_not_count_against_the_paper(as_published, expected):
    planted = Planted(as_published=as_published).set("table19", "row == 'Skew'", "GEV: SR", 0.9)
    assert verdict("best_portfolios", planted).verdict == expected


def test_hestons_claims_are_judged_on_the_papers_recipes():
    planted = Planted().set(*BREAKS["heston_divergences"][0])
    assert verdict("heston_divergences", planted).ours == (
        "Best in 8 to 16 of 16 noisy cells; without SVI, in 16. "
        "With our own CGP, Constant and GEV, it is best in 0"
    )
    assert verdict("heston_quantiles", Planted(as_published=True)).verdict == FAILS


def test_a_method_that_fitted_no_draw_loses_the_cell():
    def without(method):
        return Planted().set("figure1", f"method == '{method}'", DECILES, np.nan)

    assert verdict("heston_quantiles", without("svi")).verdict == HOLDS
    assert verdict("heston_quantiles", without("cgp_published")).verdict == FAILS


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        ("beats_garch", "density.method", "joint"),
        ("best_portfolios", "density.methods", ["cgp", "svi"]),
        ("crash_risk", "density_paper.crash_months", 3),
        ("tangency_alpha", "ipca.max_factors", 4),
        ("no_alpha", "ipca.bootstrap_draws", 10),
    ],
)
def test_a_setting_that_changes_the_question_is_named(name, setting, value):
    judged = verdict(name, Planted(**{setting: value}))
    assert (judged.verdict, judged.ours) == (UNJUDGED, "")
    assert setting in judged.reason


def test_what_was_not_estimated_cannot_be_judged():
    planted = Planted().set("table9", VAR_T, "Idiosyn*", np.nan)
    assert "could not estimate Implied VaR" in verdict("crash_risk", planted).reason
    planted.frames["table19"] = planted.frames["table19"].query("row != 'ΔVol'")
    assert judge(CLAIMS["best_portfolios"], planted.results({"table19"})).verdict == UNJUDGED


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_names_all_that_it_reads_and_a_changed_label_is_an_error(name):
    claim, results = CLAIMS[name], Planted().results()
    frames = {exhibit: results.frames[exhibit] for exhibit in claim.exhibits}
    settings = {need.setting: results.settings[need.setting] for need in claim.needs}
    results = Results(frames, settings | {"as_published": False, "index": None}, PRINTED)
    assert judge(claim, results).verdict == HOLDS
    first = frames[claim.exhibits[0]]
    numbers = first.select_dtypes("number").columns.drop("noise", errors="ignore")
    for renamed in (
        *([first.assign(row=first["row"] + "?")] if "row" in first else []),
        first.rename(columns={column: f"{column}?" for column in numbers}),
    ):
        with pytest.raises((KeyError, ValueError)):
            judge(claim, replace(results, frames=frames | {claim.exhibits[0]: renamed}))


@pytest.mark.parametrize("share", [0.02, 0.2, 0.7])
def test_chance_rarely_decides_a_small_sample(share):
    noise = np.random.default_rng(0).standard_normal(4000)

    def rate(mean, is_met):
        effects = [Effect(mean + error, 0.1, printed_score=2.9) for error in noise]
        return np.mean([each.is_met == is_met and each.is_clear(share) for each in effects])

    assert rate(0.0, True) == pytest.approx(0.025, abs=0.008)  # It holds without an effect.
    assert rate(2.9 * math.sqrt(share), False) == pytest.approx(0.025, abs=0.008)


@pytest.mark.parametrize("r2", [0.3, 0.85])
def test_the_error_of_an_r2_is_that_of_a_simulated_regression(r2):
    x, noise = np.random.default_rng(1).standard_normal((2, 120, 3000))
    y = pd.DataFrame(math.sqrt(r2) * x + math.sqrt(1 - r2) * noise)
    assert r2_error(r2, 120) == pytest.approx((y.corrwith(pd.DataFrame(x)) ** 2).std(), rel=0.06)


def test_the_snakefile_gets_the_claims_without_loading_pandas():
    code = "import sys, optrisk.papers.replicated; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
