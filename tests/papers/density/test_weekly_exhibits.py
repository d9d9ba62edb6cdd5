"""Tables 2-8 and Figure 4: quantile regressions of next week's return."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import linprog
from statsmodels.regression.quantile_regression import QuantReg

from support.planted_density import (
    COMPARED,
    CONTROLS,
    DENSITY,
    LABELS,
    MAIN,
    TAILS,
    WEEKS,
    Study,
    design,
    joined,
    panel,
    weekly_files,
    with_residuals_by_stock,
)

LEVEL, EARLY = 0.2, 66  # 60% of 111 weeks.
FILES = weekly_files()
ROWS = joined(FILES, f"weekly/{MAIN}", "returns", "garch", "controls")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Study(
        tmp_path_factory.mktemp("weekly"),
        FILES,
        density=DENSITY | {"tail_level": LEVEL},
        density_paper={"in_sample_share": 0.6, "panel_clusters": "quarter"},
    )


@pytest.fixture(scope="module")
def patchy(tmp_path_factory):
    """S00 lacks 30 returns, S01's beta is constant, SVI lacks 5 weeks, and no stock has Iskew."""
    files = weekly_files()
    returns, controls, svi = (files[panel(name)] for name in ("returns", "controls", "weekly/svi"))
    returns.loc[returns["underlying"].eq("S00") & (returns["date"] < WEEKS[30]), "ret_week"] = None
    controls.loc[controls["underlying"] == "S01", "beta"] = 1.0
    controls["iskew"] = np.nan
    files[panel("weekly/svi")] = svi[svi["date"] >= WEEKS[5]]
    return Study(tmp_path_factory.mktemp("patchy"), files, density_paper={"min_weeks": 90})


def quantile_fit(y, x):
    """The coefficients and rank scores, from the textbook linear programme."""
    n, k = x.shape
    costs = np.repeat([0, LEVEL, 1 - LEVEL], [k, n, n])
    bounds = k * [(None, None)] + 2 * n * [(0, None)]
    fit = linprog(costs, A_eq=np.hstack([x, np.eye(n), -np.eye(n)]), b_eq=y, bounds=bounds)
    return fit.x[:k], fit.eqlin.marginals


def r1(y, x, fitted=slice(None), judged=slice(None)):
    def loss(x):
        errors = y[judged] - x[judged] @ quantile_fit(y[fitted], x[fitted])[0]
        return errors @ (LEVEL - (errors < 0))

    return 1 - loss(x) / loss(x[:, :1])


def rank_score_p(y, x, tested):
    others = np.delete(x, tested, axis=1)
    z = x[:, tested] - others @ np.linalg.lstsq(others, x[:, tested])[0]
    scores = z * quantile_fit(y, others)[1]
    # Four lags: one for each five of the 22 tail events expected.
    clustering = sum(2 * (1 - lag / 5) * scores[lag:] @ scores[:-lag] for lag in range(1, 5))
    variance = LEVEL * (1 - LEVEL) * z @ z + max(clustering, 0)
    return 2 * stats.norm.sf(abs(scores.sum()) / np.sqrt(variance))


def by_stock(rows, predictors, controls=()):
    return [
        (weeks["ret_week"].to_numpy(), design(weeks, predictors, controls))
        for _, weeks in rows.groupby("underlying")
    ]


@pytest.mark.parametrize(
    ("name", "measure"), [("table2", "var"), ("table3", "es"), ("table4", "lpm")]
)
def test_tables_2_to_4_count_the_stocks_that_their_measure_predicts(study, name, measure):
    stock = f"stock_{measure}"
    columns = {  # The predictors, the controls, and the place of the regressor that is tested.
        "Stock": ([stock], [], 1),
        "Option+Stock: Option": ([measure, stock], [], 1),
        "Option+Stock: Stock": ([measure, stock], [], 2),
        **{column: ([measure], controls, 1) for column, controls in CONTROLS.items()},
    }
    for column, (predictors, controls, tested) in columns.items():
        cells, stocks = study.cells(name, column), by_stock(ROWS, predictors, controls)
        p = np.array([rank_score_p(y, x, tested) for y, x in stocks])
        for level in (10, 5, 1):
            assert cells[f"p ≤ {level}%", "share"] == np.mean(p <= level / 100), column
        assert cells["Average R¹", "share"] == pytest.approx(np.mean([r1(*s) for s in stocks]))
        assert cells["No. of firms", "count"] == 4
        assert cells["Average firm-week obs.", "count"] == len(WEEKS)
    assert study.about(name)["title"].endswith(f"implied {TAILS[measure]} (GEV)")
    assert "the 20% quantile" in study.notes(name)


def wald_p(y, x):
    """A sandwich of rank scores, with statsmodels' estimate of the density."""
    slopes, scores = quantile_fit(y, x)
    error = np.linalg.norm(np.linalg.pinv(x)[1] * scores) * QuantReg(y, x).fit(LEVEL).sparsity
    return 2 * stats.t.sf(abs(slopes[1]) / error, len(y) - len(slopes))


def test_the_usual_wald_test_has_lines_of_its_own(study):
    shares = study.table("table2").xs("Wald test", level="statistic")
    assert (shares.to_numpy() != study.table("table2").iloc[:6:2].to_numpy()).any()
    for column, controls in CONTROLS.items():
        p = np.array([wald_p(y, x) for y, x in by_stock(ROWS, ["var"], controls)])
        assert list(shares[column]) == [np.mean(p <= level) for level in (0.1, 0.05, 0.01)]


def test_stock_regressions_count_what_they_leave_out(patchy):
    table = patchy.table("table2").droplevel(["panel", "statistic"])
    left_out = table.loc[["Firms left out", "Firm-weeks left out"], ["Option", "Firm-chara"]]
    assert left_out.to_numpy().tolist() == [[1, 2], [111, 222]]
    assert "A firm needs 90 complete weeks" in patchy.notes("table2")


@cache
def r1_of_stocks(method, measure):
    early, late = slice(EARLY), slice(EARLY, None)
    return pd.DataFrame(
        {
            "full_sample": r1(y, x),
            "in_sample": r1(y, x, early, early),
            "out_of_sample": r1(y, x, early, late),
        }
        for y, x in by_stock(joined(FILES, f"weekly/{method}", "returns"), [measure])
    )


@pytest.mark.parametrize("method", COMPARED)
@pytest.mark.parametrize(("letter", "measure"), [("A", "var"), ("B", "es"), ("C", "lpm")])
def test_table5_fits_the_earlier_weeks_and_judges_the_later(study, method, letter, measure):
    for heading, sample in [("In-sample", "in_sample"), ("Out-of-sample", "out_of_sample")]:
        values = r1_of_stocks(method, measure)[sample]
        quartiles = np.percentile(values, [0, 25, 50, 75, 100])
        expected = dict(zip(["Min", "25%", "50%", "75%", "Max"], quartiles, strict=True))
        expected |= {"Std": values.std(), "Mean": values.mean()}
        expected |= {"No. of firms": 4, "Firms left out": 0}
        column = f"{LABELS[method]}: {heading}"
        cells = study.cells("table5", column, f"{letter}: Implied {TAILS[measure]}")
        assert {row: value for (row, _), value in cells.items()} == pytest.approx(expected)
    assert "earliest 60% of weeks" in study.notes("table5")


def test_figure4_averages_each_methods_r1_over_stocks(study):
    bars = study.exhibit("figure4").set_index(["method", "measure"]).drop(columns="source")
    assert set(bars.index) == {(method, measure) for method in COMPARED for measure in TAILS}
    for key, means in bars.iterrows():
        assert means.to_dict() == pytest.approx(r1_of_stocks(*key).mean().to_dict())


def test_methods_are_compared_on_the_weeks_that_all_cover(patchy):
    # S00 is too short, and the other three lose the five weeks that SVI lacks.
    counts = "the same 3 stocks and 318 stock-weeks; 1 stocks and 126 stock-weeks are left out"
    assert counts in patchy.notes("table5")
    assert (patchy.table("table5").xs("Firms left out", level="row") == 1).all(axis=None)


def machado_silva(y, slopes, stocks):
    """Location plus the errors' quantile times scale, with a dummy for each stock."""
    x = np.column_stack([slopes, pd.get_dummies(stocks)])
    location = np.linalg.lstsq(x, y)[0]
    errors = y - x @ location
    scale = np.linalg.lstsq(x, 2 * errors * ((errors >= 0) - np.mean(errors >= 0)))[0]
    quantile = np.quantile(errors / (x @ scale), LEVEL, method="inverted_cdf")
    return (location + quantile * scale)[: slopes.shape[1]]


@pytest.mark.parametrize(
    ("name", "measure"), [("table6", "var"), ("table7", "es"), ("table8", "lpm")]
)
def test_tables_6_to_8_regress_the_panel_on_their_measure(study, name, measure):
    stock = f"stock_{measure}"
    rows = {measure: f"Implied {TAILS[measure]}", stock: f"Stock {TAILS[measure]}"}
    columns = {"Stock": ([stock], []), "Option+Stock": ([measure, stock], [])}
    columns |= {column: ([measure], controls) for column, controls in CONTROLS.items()}
    for column, (predictors, controls) in columns.items():
        x = design(ROWS, predictors, controls)[:, 1:]
        slopes = machado_silva(ROWS["ret_week"].to_numpy(), x, ROWS["underlying"])
        expected = dict(zip([*map(rows.get, predictors), *controls], slopes, strict=True))
        cells = study.table(name)[column].dropna().xs("").unstack()
        assert cells["coefficient"].dropna().to_dict() == pytest.approx(expected), column
        # The weeks fall in nine quarters, which are the clusters.
        np.testing.assert_allclose(cells["p"], 2 * stats.t.sf(cells["t"].abs(), 9 - 1))
        assert cells.at["Firm-week obs.", "count"] == len(ROWS)
    assert study.about(name)["title"].endswith(f"implied {TAILS[measure]} (GEV)")


def test_as_published_the_panels_residuals_are_each_stocks_own(tmp_path):
    density = DENSITY | {"tail_level": LEVEL}
    paper = Study(tmp_path, FILES, density=density, as_published=True)
    x = design(with_residuals_by_stock(ROWS, "lpm"), ["lpm"], CONTROLS["Raw"])[:, 1:]
    slopes = machado_silva(ROWS["ret_week"].to_numpy(), x, ROWS["underlying"])
    cells = paper.cells("table8", "Idiosyn*")
    ours = [cells[row, "coefficient"] for row in ["Implied LPM", *CONTROLS["Idiosyn*"]]]
    assert ours == pytest.approx(list(slopes))
    assert "look ahead" in paper.notes("table8")


def test_copies_of_the_stocks_inflate_only_the_model_based_t(study, tmp_path):
    files = {
        file: pd.concat(frame.assign(underlying=frame["underlying"] + copy) for copy in "abcd")
        for file, frame in FILES.items()
    }
    copied = Study(
        tmp_path,
        files,
        density=DENSITY | {"tail_level": LEVEL},
        density_paper={"panel_clusters": "quarter"},
    )
    ratios = (copied.table("table6") / study.table("table6"))["Option"].xs("").xs("Implied VaR")
    lines = ["coefficient", "t", "t (by week)", "t (model-based)"]
    assert list(ratios[lines]) == pytest.approx([1, 1, 1, 2], rel=0.02)


def test_a_missing_control_empties_only_its_columns_and_is_named(patchy):
    table = patchy.table("table6").dropna(axis=1, how="all")
    assert list(table) == ["Option", "Stock", "Option+Stock", "Firm-chara"]
    assert (table.xs("Firm-weeks left out", level="row") == 30).all(axis=None)
    assert "BKM*; Idiosyn*; Raw. The regression needs stocks with iskew" in patchy.notes("table6")


def test_without_sizes_the_note_asks_for_shares(tmp_path):
    controls = FILES[panel("controls")].assign(size=np.nan)
    study = Study(tmp_path, FILES | {panel("controls"): controls})
    assert list(study.table("table6").dropna(axis=1, how="all")) == [
        "Option",
        "Stock",
        "Option+Stock",
    ]
    assert "shares in the prices table" in study.notes("table6")
