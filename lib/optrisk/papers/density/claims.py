"""The density paper's main claims, each with a rule that follows its text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from optrisk.density.registry import label_of, variants_beside
from optrisk.errors import InsufficientData
from optrisk.papers.claims import Claim, Finding, Results, Size, counted, equals, includes
from optrisk.papers.density.measures import MOMENT_PREDICTORS, TAIL_MEASURES
from optrisk.papers.evidence import Effect, Gap, normal_score, share_error

if TYPE_CHECKING:
    import pandas as pd

RIVALS = ["spline", "gev", "svi"]
PAPERS_RECIPES = ["cgp_published", "spline_literal", "gev_literal", "svi"]
DECILES = [f"q{level}" for level in range(10, 100, 10)]
DIVERGENCES = ["l2", "kl", "js", "wasserstein", "hellinger"]
KERNEL_TOLERANCE = 1.25
VARIANT_PANEL, FULL = (
    "All, in June and December",
    "A: Full sample",
)  # Panels of accuracy and Table 23.
SMOOTHED = (
    "Only our Constant or GEV does better, and they smooth the quotes, which the paper's do not. "
    "Set as_published: true to compare with the paper's."
)


def _lead(results: Results, method: str, margin: float, error: float) -> Gap:
    """CGP's margin over a rival."""
    is_the_papers = results.settings["as_published"] or method in PAPERS_RECIPES
    return Gap(margin, error, "" if is_the_papers else SMOOTHED)


def _effect(
    results: Results, cell: Sequence[str], sign: int, level: float, statistic: str = "t"
) -> tuple[float, Effect]:
    """The t-statistic in a `cell` (exhibit, row, column and any panel), and its test."""
    exhibit, row, *where = cell
    t = results.cell(exhibit, row, statistic, *where)
    if results.paper is None:
        return t, Effect(sign * t, level)
    score = normal_score(t, results.cell(exhibit, row, "p", *where))
    printed = results.paper.cell(exhibit, row, statistic, *where)
    return t, Effect(sign * score, level, sign * printed)


def _effects(
    results: Results, cells: Mapping[str, Sequence[str]], sign: int, level: float
) -> tuple[str, list[Effect]]:
    tests = {label: _effect(results, cell, sign, level) for label, cell in cells.items()}
    figures = ", ".join(f"{t:.2f} {label}" for label, (t, _) in tests.items())
    return f"t = {figures}", [effect for _, effect in tests.values()]


def _wins(losses: "pd.DataFrame", method: str, *rivals: str) -> int:
    """The rows in which `method` has the least loss. One without a loss fitted nothing there."""
    losses = losses.fillna(math.inf)
    return int((losses[method] < losses[list(rivals)].min(axis=1)).sum())


def _heston(results: Results, figure: str, losses: Sequence[list[str]]) -> Finding:
    """Each loss is the mean of some columns."""
    noisy = results.frames[figure].query("noise > 0").set_index(["size", "noise", "method"])
    means = [noisy[columns].mean(axis=1).unstack() for columns in losses]
    cells, ours = len(means[0]), ["cgp", *RIVALS]

    def wins(methods: Sequence[str]) -> str:
        counts = [_wins(mean, *methods) for mean in means]
        return " to ".join(map(str, sorted({min(counts), max(counts)})))

    papers = ours if results.settings["as_published"] else PAPERS_RECIPES
    figures = f"Best in {wins(papers)} of {cells} noisy cells; without SVI, in {wins(papers[:-1])}"
    if papers is not ours:
        figures += f". With our own CGP, Constant and GEV, it is best in {wins(ours)}"
    return Finding(figures, [Gap(_wins(mean, *papers) - cells / 2) for mean in means])


def heston_quantiles(results: Results) -> Finding:
    return _heston(results, "figure1", [DECILES])


def heston_divergences(results: Results) -> Finding:
    return _heston(results, "figure2", [[divergence] for divergence in DIVERGENCES])


def _accuracy(results: Results, row: str, statistic: str, method: str) -> float:
    """From the panel that has both kernels."""
    apart = variants_beside(results.settings["density.methods"], results.settings["as_published"])
    panel = VARIANT_PANEL if {"cgp_published", "cgp_matern"} & set(apart) else "Stocks"
    return results.cell("accuracy", row, statistic, label_of(method), panel)


def kernel_choice(results: Results) -> Finding:
    published = "cgp" if results.settings["as_published"] else "cgp_published"
    squared, matern = (
        _accuracy(results, "Deciles error", "mean", method) for method in (published, "cgp_matern")
    )
    # Absolute errors vary by about their mean, so the log of their mean has an error of 1/√n.
    error = math.sqrt(2 / results.count(CHAINS))
    return Finding(
        f"Decile error {squared:.1%} with the paper's kernel, {matern:.1%} with Matérn's",
        [Gap(math.log(KERNEL_TOLERANCE) - abs(math.log(squared / matern)), error)],
    )


def _stock_pits(results: Results) -> "pd.DataFrame":
    """The PITs of the stocks that Figure 3 shows for all four methods."""
    pits = results.frames["figure3"]
    pits = pits[
        pits["method"].isin(["cgp", *RIVALS]) & (pits["underlying"] != results.settings["index"])
    ]
    pits = pits[pits.groupby("underlying")["method"].transform("nunique") > len(RIVALS)]
    if pits.empty:
        raise InsufficientData("figure3 shows no stock with densities by all four methods.")
    return pits


def calibration(results: Results) -> Finding:
    pits = _stock_pits(results)
    distance = (pits["ecdf"] - pits["pit"]).abs()
    gaps = distance.groupby([pits["underlying"], pits["method"]]).mean().unstack()
    wins = {rival: _wins(gaps, "cgp", rival) for rival in RIVALS}
    error = share_error(0.5, len(gaps))
    counts = ", ".join(f"{label_of(rival)} for {count}" for rival, count in wins.items())
    return Finding(
        f"Of {len(gaps)} stocks, closer than {counts}",
        [_lead(results, rival, count / len(gaps) - 0.5, error) for rival, count in wins.items()],
    )


def beats_garch(results: Results) -> Finding:
    figures, gaps = [], []
    for prefix, words in {"": "alone", "Option+Stock: ": "together"}.items():
        implied, garch = (
            results.cell("table2", "p ≤ 5%", "share", prefix + name) for name in ("Option", "Stock")
        )
        figures.append(f"{implied:.0%} against {garch:.0%} {words}")
        error = math.sqrt(2) * share_error((implied + garch) / 2, results.count(FIRMS))
        gaps.append(Gap(implied - garch, error))
    return Finding(f"Significant for {', '.join(figures)}", gaps)


def panel_quantile(results: Results) -> Finding:
    columns = {"beside GARCH": "Option+Stock", "with controls": "Idiosyn*"}
    cells = {label: ("table6", "Implied VaR", column) for label, column in columns.items()}
    figures, effects = _effects(results, cells, sign=-1, level=0.05)
    # The paper does not say how it made its errors, so its t tells nothing of our test's power.
    return Finding(figures, [replace(effect, printed_score=0.0) for effect in effects])


def _forecast_r1(results: Results, method: str, panel: str) -> tuple[float, float]:
    """The mean over stocks and its standard error, for which the printed table has gaps."""
    where = "share", f"{label_of(method)}: Out-of-sample", panel
    deviation = math.inf if results.are_printed else results.cell("table5", "Std", *where)
    error = deviation / math.sqrt(results.count(FORECAST_FIRMS))
    return results.cell("table5", "Mean", *where), error


def best_forecasts(results: Results) -> Finding:
    figures, gaps = [], []
    for letter, measure in zip("ABC", TAIL_MEASURES.values(), strict=True):
        (cgp, cgp_error), *others = (
            _forecast_r1(results, method, f"{letter}: Implied {measure}")
            for method in ["cgp", *RIVALS]
        )
        figures.append(f"{measure} {cgp:.2%} against {max(others)[0]:.2%}")
        for rival, (r1, error) in zip(RIVALS, others, strict=True):
            gaps.append(_lead(results, rival, cgp - r1, math.hypot(cgp_error, error)))
    return Finding(f"R¹ of {', '.join(figures)}", gaps)


def crash_risk(results: Results) -> Finding:
    cells = {
        f"for {crash}{controls}": (exhibit, "Implied VaR", column)
        for crash, exhibit in {"NCSKEW": "table9", "DUVOL": "table12"}.items()
        for controls, column in {"": "Option", " with controls": "Idiosyn*"}.items()
    }
    return Finding(*_effects(results, cells, sign=-1, level=0.05))


def skewness_portfolio(results: Results) -> Finding:
    t, effect = _effect(results, ("table19", "Skew", "CGP: t-statistic"), 1, 0.05, "value")
    sharpe = results.cell("table19", "Skew", "value", "CGP: SR")
    return Finding(f"Monthly Sharpe ratio {sharpe:.2f}, t = {t:.2f}", [effect])


def best_portfolios(results: Results) -> Finding:
    figures, gaps, error = [], [], math.sqrt(2 / results.count(MONTHS))
    for moment in MOMENT_PREDICTORS.values():
        cgp, *others = (
            results.cell("table19", moment, "value", f"{label_of(method)}: SR")
            for method in ["cgp", *RIVALS]
        )
        figures.append(f"{moment} {cgp:.2f} against {max(others):.2f}")
        gaps += [_lead(results, m, cgp - sr, error) for m, sr in zip(RIVALS, others, strict=True)]
    return Finding(", ".join(figures), gaps)


def moments_priced(results: Results) -> Finding:
    cells = {f"for {m}": ("table20", "Predictor", f"{m}: CGP") for m in MOMENT_PREDICTORS.values()}
    return Finding(*_effects(results, cells, sign=1, level=0.1))


def earnings_returns(results: Results) -> Finding:
    cells = {
        f"from day {day + 1}": ("table23", f"AVAR(-30,{day})", f"CGP: ret({day + 1},1)", FULL)
        for day in (-20, -5)
    }
    return Finding(*_effects(results, cells, sign=1, level=0.05))


DRAWS = Size("draws", lambda results: results.frames["figure1"]["draws"].min(), 100)
CHAINS = Size(
    "chains", lambda results: _accuracy(results, "Chains compared", "count", "cgp"), None, 100
)
PIT_STOCKS = Size("stocks", lambda results: _stock_pits(results)["underlying"].nunique(), 16, 10)
PIT_MONTHS = Size(
    "months a stock", lambda results: _stock_pits(results)["months"].median(), 324, 60
)
FIRMS = counted("stocks", 554, "table2", "No. of firms", "count", "Option", least=20)
WEEKS = counted("weeks a stock", 532, "table2", "Average firm-week obs.", "count", "Option")
FIRM_WEEKS = counted("stock-weeks", 301_040, "table6", "Firm-week obs.", "count", "Option")
FORECAST_FIRMS = counted(
    "stocks",
    516,
    "table5",
    "No. of firms",
    "count",
    "CGP: Out-of-sample",
    "A: Implied VaR",
    least=20,
)
MONTHS = counted("months", 312, "table20", "Months", "count", "Skew: CGP")
FIRM_MONTHS = counted("stock-months", 60_597, "table20", "Firm-month obs.", "count", "Skew: CGP")
CRASH_MONTHS = counted("months", 312, "table9", "Months", "count", "Option")
CRASHES = counted("stock-months", 47_861, "table9", "Firm-month obs.", "count", "Option")
ANNOUNCEMENTS = counted(
    "announcements", 26_311, "table23", "Firm-announcement obs.", "count", "CGP: ret(-19,1)", FULL
)

WITH_CGP = includes("density.methods", ["cgp"])
ALL_FOUR = includes("density.methods", ["cgp", *RIVALS])
TAIL = equals("density.tail_level", 0.1)
CGP_TAILS = [equals("density.method", "cgp"), TAIL]
PAPERS_KERNEL = equals("cgp.kernel", "squared_exponential")
HESTON = [
    ALL_FOUR,
    PAPERS_KERNEL,
    includes("heston.sizes", [1.0, 0.5, 0.25, 0.05]),
    includes("heston.noises", [0.3, 0.6, 0.9, 1.2]),
]

CLAIMS = {
    "heston_quantiles": Claim(
        "The constrained Gaussian process (CGP) best recovers quantiles from noisy prices.",
        "Sec. 3, Figure 1",
        "With every method as published, CGP's mean decile error is below those of Constant, GEV "
        "and SVI in over half of the cells with noise.",
        heston_quantiles, ["figure1"], [DRAWS], HESTON,
        printed="Closest, above all with few and noisy prices", own_simulation=True),
    "heston_divergences": Claim(
        "CGP is closest to the true density by every divergence.",
        "Sec. 3, Figure 2",
        "With every method as published, each of CGP's five divergences is below those of "
        "Constant, GEV and SVI in over half of the cells with noise.",
        heston_divergences, ["figure2", "figure1"], [DRAWS], HESTON,
        printed="Smallest by all five", own_simulation=True),
    "kernel_choice": Claim(
        "CGP's performance is robust to the choice of kernel.",
        "Sec. 2.1",
        "The paper says so of its empirical results, which we fit with one kernel only. So we test "
        "the densities. Against the true ones, the larger of the mean decile errors with the "
        f"paper's kernel and Matérn's is under {KERNEL_TOLERANCE} times the smaller.",
        kernel_choice, ["accuracy"], [CHAINS], [WITH_CGP, PAPERS_KERNEL],
        printed="Robust to the kernel; no figure is given"),
    "calibration": Claim(
        "Realised returns fit CGP's densities best.",
        "Sec. 5.1, Figure 3",
        "Against each rival, CGP's PITs are on average closer to the diagonal for over half of "
        "the stocks.",
        calibration, ["figure3"], [PIT_STOCKS, PIT_MONTHS], [ALL_FOUR],
        printed="Of 16 stocks, only CGP is consistently close"),
    "beats_garch": Claim(
        "Implied VaR predicts next week's left tail for more stocks than GARCH does.",
        "Sec. 5.3.1, Table 2",
        "At 5%, implied VaR is significant for more stocks than GARCH's VaR, both when each is "
        "alone and when they are together.",
        beats_garch, ["table2"], [FIRMS, WEEKS], CGP_TAILS),
    "panel_quantile": Claim(
        "In the panel, implied VaR predicts the tail beyond GARCH and the controls.",
        "Sec. 5.3.1, Table 6",
        "Its coefficient is negative and significant at 5% in Option+Stock and in Idiosyn*. "
        "That column's volatilities are made orthogonal to VaR, so VaR keeps their effect.",
        panel_quantile, ["table6", "table2"], [FIRM_WEEKS, WEEKS], CGP_TAILS),
    "best_forecasts": Claim(
        "Out of sample, CGP's tail measures forecast better than the best rival's.",
        "Sec. 5.3.1, Table 5",
        "CGP's mean out-of-sample R¹ exceeds that of Constant, GEV and SVI for VaR, ES and LPM.",
        best_forecasts, ["table5", "table2"], [FORECAST_FIRMS, WEEKS], [ALL_FOUR, TAIL]),
    "crash_risk": Claim(
        "Stocks with a higher implied VaR have lower crash risk.",
        "Sec. 5.3.2, Tables 9 and 12",
        "For NCSKEW and DUVOL over six months, its coefficient is negative and significant at "
        "5%, alone and in Idiosyn*, where VaR keeps the effect of volatility.",
        crash_risk, ["table9", "table12"], [CRASHES, CRASH_MONTHS],
        [*CGP_TAILS, equals("density_paper.crash_months", 6)]),
    "skewness_portfolio": Claim(
        "Buying high and selling low CGP skewness earns a return.",
        "Sec. 5.4.1, Table 19",
        "The High-Low portfolio's mean return is positive and significant at 5%. Our t is "
        "Newey and West's, and the paper's is plain.",
        skewness_portfolio, ["table19", "table20"], [FIRM_MONTHS, MONTHS], [WITH_CGP]),
    "best_portfolios": Claim(
        "CGP's portfolios have higher Sharpe ratios than the best rival's.",
        "Sec. 5.4.1, Table 19",
        "CGP's Sharpe ratio exceeds that of Constant, GEV and SVI for Skew, ΔVol and AVAR.",
        best_portfolios, ["table19", "table20"], [FIRM_MONTHS, MONTHS], [ALL_FOUR]),
    "moments_priced": Claim(
        "Each of CGP's three moments predicts next month's return.",
        "Sec. 5.4.2, Table 20",
        "The coefficients of Skew, ΔVol and AVAR are all positive and significant at 10%.",
        moments_priced, ["table20"], [FIRM_MONTHS, MONTHS], [WITH_CGP]),
    "earnings_returns": Claim(
        "A rise in CGP's AVAR predicts the return around earnings.",
        "Sec. 5.5.2, Table 23",
        "In the full sample, its coefficient is positive and significant at 5% in both windows.",
        earnings_returns, ["table23", "table20"], [ANNOUNCEMENTS, MONTHS],
        [WITH_CGP, equals("density.earnings_days", [-30, -20, -5])]),
}  # fmt: skip
