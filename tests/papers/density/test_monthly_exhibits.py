"""Tables 9-21 and Figures 5-7: monthly cross-sections."""

from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.linalg import toeplitz
from statsmodels.regression.linear_model import OLS

from support.planted_density import (
    COMPARED,
    CONTROLS,
    DENSITY,
    LABELS,
    MAIN,
    MOMENTS,
    MONTHS,
    TAILS,
    Study,
    design,
    joined,
    monthly_files,
    panel,
    with_residuals_by_stock,
)

LAGS, CRASH_MONTHS, HORIZONS = 3, 4, [2, 5]
FILES = monthly_files()
ROWS = {
    m: joined(FILES, f"monthly/{m}", "returns", "controls", "crash") for m in DENSITY["methods"]
}
# Each month's columns as arrays, since the tests run some thousands of regressions.
CROSS_SECTIONS = {
    method: [month.to_records() for _, month in rows.groupby("date")]
    for method, rows in ROWS.items()
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    settings = {
        "newey_west_lags": LAGS,
        "crash_months": CRASH_MONTHS,
        "crash_horizons": HORIZONS,
        "portfolios": 4,
    }
    return Study(tmp_path_factory.mktemp("monthly"), FILES, density_paper=settings)


@pytest.fixture(scope="module")
def patchy(tmp_path_factory):
    """GEV covers only 17 stocks in the first three months, and S19 has no crash measures."""
    files = monthly_files()
    gev, crash = files[panel("monthly/gev")], files[panel("crash")]
    files[panel("monthly/gev")] = gev[(gev["date"] >= MONTHS[3]) | (gev["underlying"] >= "S03")]
    files[panel("crash")] = crash[crash["underlying"] != "S19"]
    settings = {"min_stocks": 18, "min_months": 20, "crash_horizons": [1]}
    return Study(tmp_path_factory.mktemp("patchy"), files, density_paper=settings)


def mean_test(values, overlap=1):
    """Newey and West's t by statsmodels, and Satterthwaite's p for outcomes that overlap."""
    n = len(values)
    t = (
        OLS(np.asarray(values), np.ones(n))
        .fit(cov_type="HAC", cov_kwds={"maxlags": LAGS})
        .tvalues[0]
    )
    weights, correlation = (toeplitz((1 - np.arange(n) / k).clip(0)) for k in (LAGS + 1, overlap))
    centre = np.eye(n) - 1 / n
    form = centre @ weights @ centre @ correlation
    bias, freedom = form.trace() / correlation.sum(), form.trace() ** 2 / (form @ form).trace()
    return {
        "coefficient": np.mean(values),
        "t": t,
        "p": 2 * stats.t.sf(abs(t) * bias**0.5, freedom),
    }


def fama_macbeth(method, outcome, predictor, controls=(), months=None):
    """The monthly coefficients of the constant, predictor and controls, and mean adjusted R²."""
    coefficients, fits = [], []
    for month in months or CROSS_SECTIONS[method]:
        x, y = design(month, [predictor], controls), month[outcome]
        slopes, (squares,), *_ = np.linalg.lstsq(x, y)
        coefficients.append(slopes)
        fits.append(1 - squares / (len(y) - len(slopes)) / y.var(ddof=1))
    return np.transpose(coefficients), np.mean(fits)


def regression_cells(rows, coefficients, fit, overlap=1):
    """A regression's column, with the first coefficients under the labels in `rows`."""
    cells = {
        (row, statistic): value
        for row, values in zip(rows, coefficients, strict=False)
        for statistic, value in mean_test(values, overlap).items()
    }
    counts = {"Firm-month obs.": 20 * len(MONTHS), "Months": len(MONTHS)}
    counts |= {f"{what} left out": 0 for what in ("Months", "Firms", "Firm-months")}
    return cells | {("Adj. R²", "share"): fit} | {(row, "count"): n for row, n in counts.items()}


@pytest.mark.parametrize(
    ("name", "crash", "measure"),
    [
        ("table9", "ncskew", "var"),
        ("table10", "ncskew", "es"),
        ("table11", "ncskew", "lpm"),
        ("table12", "duvol", "var"),
        ("table13", "duvol", "es"),
        ("table14", "duvol", "lpm"),
    ],
)
def test_tables_9_to_14_regress_their_crash_measure_on_their_tail(study, name, crash, measure):
    label = TAILS[measure]
    for column, controls in CONTROLS.items():
        fit = fama_macbeth(MAIN, f"{crash}_{CRASH_MONTHS}", measure, controls)
        expected = regression_cells(
            ["Intercept", f"Implied {label}", *controls], *fit, CRASH_MONTHS
        )
        assert study.cells(name, column) == pytest.approx(expected), column
    title = f"4-month {crash.upper()} on the implied {label} (GEV)"
    assert study.about(name)["title"].endswith(title)
    assert "with 3 lags" in study.notes(name)


@pytest.mark.parametrize(
    ("name", "measure"), [("table15", "var"), ("table16", "es"), ("table17", "lpm")]
)
def test_tables_15_to_17_give_each_method_and_horizon_its_own_column(study, name, measure):
    assert list(study.table(name)) == ["SVI: 2mo", "SVI: 5mo", "GEV: 2mo", "GEV: 5mo"]
    panels = {"ncskew": "A: NCSKEW", "duvol": "B: DUVOL"}
    for method, months, crash in product(COMPARED, HORIZONS, panels):
        cells = study.cells(name, f"{LABELS[method]}: {months}mo", panels[crash])
        fits = [fama_macbeth(method, f"{crash}_{months}", measure, x) for x in CONTROLS.values()]
        for number, (coefficients, _) in enumerate(fits, 1):
            test = mean_test(coefficients[1], months)
            assert cells[f"Model {number}", "t"] == pytest.approx(test["t"])
            assert cells[f"Model {number}", "p"] == pytest.approx(test["p"])
        assert cells["Average adj. R²", "share"] == pytest.approx(np.mean([r2 for _, r2 in fits]))
    assert f"implied {TAILS[measure]}," in study.about(name)["title"]


def test_as_published_the_residuals_are_each_stocks_own(study, tmp_path):
    settings = {"newey_west_lags": LAGS, "crash_months": CRASH_MONTHS, "crash_horizons": [4]}
    paper = Study(tmp_path, FILES, as_published=True, density_paper=settings)
    months = [month for _, month in with_residuals_by_stock(ROWS[MAIN], "es").groupby("date")]
    fit = fama_macbeth(MAIN, "ncskew_4", "es", CONTROLS["Raw"], months)
    expected = regression_cells(["Intercept", "Implied ES", *CONTROLS["Idiosyn*"]], *fit, 4)
    assert paper.cells("table10", "Idiosyn*") == pytest.approx(expected)
    compared = paper.cells("table16", "GEV: 4mo", "A: NCSKEW")
    assert compared["Model 4", "t"] == pytest.approx(expected["Implied ES", "t"])
    assert paper.cells("table10", "Raw") == pytest.approx(study.cells("table10", "Raw"))
    assert "look ahead" in paper.notes("table10") and "look ahead" not in study.notes("table10")


def test_table18_describes_each_methods_moments(study):
    for method, moment in product(ROWS, ["vol", "skew"]):
        values = ROWS[method][moment]
        column = f"{LABELS[method]}: {moment.title()}"
        assert study.cells("table18", column, "A: Descriptive statistics") == pytest.approx(
            {
                ("Mean", "value"): values.mean(),
                ("Std", "value"): values.std(),
                ("Median", "value"): values.median(),
                ("5th percentile", "value"): values.quantile(0.05),
                ("95th percentile", "value"): values.quantile(0.95),
                ("Firm-month obs.", "count"): len(values),
            }
        )


def test_table18_averages_correlations_within_months(study):
    for (first, second), moment in product(combinations_with_replacement(ROWS, 2), ["vol", "skew"]):
        months = zip(CROSS_SECTIONS[first], CROSS_SECTIONS[second], strict=True)
        expected = np.mean([np.corrcoef(a[moment], b[moment])[0, 1] for a, b in months])
        column = f"{LABELS[second]}: {moment.title()}"
        cells = study.cells("table18", column, "B: Cross-sectional correlations")
        assert cells[LABELS[first], "correlation"] == pytest.approx(expected)


def high_minus_low(method, predictor):
    """Four portfolios of twenty stocks hold five each."""
    ranked = np.array([m["ret_month"][m[predictor].argsort()] for m in CROSS_SECTIONS[method]])
    return ranked[:, -5:].mean(axis=1) - ranked[:, :5].mean(axis=1)


def test_table19_equals_a_direct_sort_on_each_methods_moments(study):
    table = study.table("table19").xs("")
    assert list(table) == ["SVI: SR", "SVI: t-statistic", "GEV: SR", "GEV: t-statistic"]
    for method, (predictor, row) in product(COMPARED, MOMENTS.items()):
        spread = high_minus_low(method, predictor)
        test, cells = mean_test(spread), table[f"{LABELS[method]}: t-statistic"].xs(row)
        sharpe = table.at[(row, "value"), f"{LABELS[method]}: SR"]
        assert sharpe == pytest.approx(spread.mean() / spread.std(ddof=1))
        assert list(cells[["value", "p", "months"]]) == pytest.approx([test["t"], test["p"], 26])
        assert cells["t (plain)"] == pytest.approx(stats.ttest_1samp(spread, 0).statistic)


@pytest.mark.parametrize(
    ("name", "predictor", "methods"),
    [
        ("figure5", "skew", [*COMPARED, "bkm"]),
        ("figure6", "dvol", [*COMPARED, "bkm"]),
        ("figure7", "avar", COMPARED),
    ],
)
def test_figures_5_to_7_compound_each_methods_portfolio(study, name, predictor, methods):
    paths = study.exhibit(name)
    assert list(paths["method"].unique()) == methods
    earned = pd.date_range("2005-02-28", "2007-03-31", freq="ME")  # The months after the sorts.
    for method, path in paths.groupby("method"):
        spread = high_minus_low(method, predictor)
        np.testing.assert_allclose(path["ret"], spread)
        np.testing.assert_allclose(path["cumulative"], np.cumprod(1 + spread) - 1)
        assert list(pd.to_datetime(path["month_end"])) == list(earned)
    assert study.about(name)["title"].endswith(f"implied {MOMENTS[predictor]}")
    assert "Not estimated" not in study.notes(name)


def test_table20_regresses_returns_on_each_methods_own_moments(study):
    assert len(study.table("table20").columns) == len(COMPARED) * len(MOMENTS)
    for method, (predictor, label) in product(COMPARED, MOMENTS.items()):
        fit = fama_macbeth(method, "ret_month", predictor)
        expected = regression_cells(["Intercept", "Predictor"], *fit)
        assert study.cells("table20", f"{label}: {LABELS[method]}") == pytest.approx(expected)


def test_table21_adds_raw_controls_to_the_main_methods_moments(study):
    models = enumerate(["Option", "Firm-chara", "BKM*", "Idiosyn*"], 1)
    for (predictor, label), (number, model) in product(MOMENTS.items(), models):
        raw = [control.removesuffix("⊥") for control in CONTROLS[model]]
        fit = fama_macbeth(MAIN, "ret_month", predictor, raw)
        expected = regression_cells(["Intercept", "Predictor"], *fit)
        for first, group in [(2, "Firm-chara"), (3, "BKM"), (4, "Idiosyn")]:
            expected[group, "count"] = int(number >= first)
        assert study.cells("table21", f"{label}: ({number})") == pytest.approx(expected)
    assert study.about("table21")["title"].endswith("with controls (GEV)")


@pytest.mark.parametrize(
    ("name", "column", "heading", "left_out"),
    [
        ("table9", "Option", "", [3, 1, 3 * 17 + 23]),
        ("table15", "GEV: 1mo", "B: DUVOL", [3, 1, 3 * 17 + 23]),
        ("table15", "SVI: 1mo", "B: DUVOL", [0, 1, 26]),
        ("table20", "Skew: GEV", "", [3, 0, 3 * 17]),
        ("table21", "AVAR: (4)", "", [3, 0, 3 * 17]),
    ],
)
def test_monthly_regressions_count_what_they_leave_out(patchy, name, column, heading, left_out):
    cells = patchy.cells(name, column, heading)
    counts = [cells[f"{what} left out", "count"] for what in ("Months", "Firms", "Firm-months")]
    assert counts == left_out


def test_sorts_and_correlations_leave_out_months_with_too_few_stocks(patchy):
    sorts = patchy.table("table19").xs("").xs("Skew").filter(like="t-statistic")
    counts = sorts.loc[["months", "months left out", "firm-months left out"]]
    assert counts.to_numpy().tolist() == [[26, 23], [0, 3], [0, 3 * 17]]
    months = patchy.table("table18").xs("Months left out", level="row").iloc[0]
    assert list(months[["SVI: Vol", "GEV: Vol", "BKM: Vol"]]) == [0, 3, 3]
