from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import optrisk.report
from benchmarks.studies import planted_panels
from optrisk.errors import InsufficientData
from optrisk.report.exhibit import LABELS
from optrisk.studies.density_paper.figure4 import figure4
from optrisk.studies.density_paper.figures5_7 import portfolio_figure
from optrisk.studies.density_paper.horizon import KEYS
from optrisk.studies.density_paper.models import regression_sample
from optrisk.studies.density_paper.monthly_tests import MonthlyTests
from optrisk.studies.density_paper.table5 import r1_by_stock, table5, three_r1
from optrisk.studies.density_paper.table18 import table18
from optrisk.studies.density_paper.table19 import portfolio_returns, table19
from optrisk.studies.density_paper.tables2_4 import significance_table
from optrisk.studies.density_paper.tables6_8 import panel_table
from optrisk.studies.density_paper.tables9_17 import comparison_table, crash_table
from optrisk.studies.density_paper.tables20_21 import table20, table21
from optrisk.studies.density_paper.tables22_23 import announcements, table22, table23

PUBLISHED = Path(optrisk.report.__file__).with_name("published")
METHODS = ["spline", "gev", "svi", "cgp"]
TESTS = MonthlyTests()
WEEKLY = planted_panels.weekly(0, stocks=8, periods=110, effect=-3.0)
MONTHLY = planted_panels.monthly(0, stocks=20, periods=26, effect=0.05)
EARNINGS = planted_panels.earnings(0, stocks=5, periods=50, effect=500.0)


def split(panel, outcome, methods=METHODS, keys=KEYS):
    """The same predictors for each method, and the outcome apart."""
    return dict.fromkeys(methods, panel.drop(columns=outcome)), panel[[*keys, outcome]]


def earnings_columns(events, methods=METHODS):
    return announcements(*split(events, "ret", methods, [*KEYS, "day"]))


def r1_fits(weekly):
    return r1_by_stock(*split(weekly, "ret_week"))


def sorts(monthly):
    return portfolio_returns(*split(monthly, "ret_month"))


# Each exhibit's function of a panel, and a panel that is large enough.
EXHIBITS = {
    "table2": (lambda p: significance_table(p, "var"), WEEKLY),
    "table5": (lambda p: table5(r1_fits(p)), WEEKLY),
    "table7": (lambda p: panel_table(p, "es"), WEEKLY),
    "table9": (lambda p: crash_table(p, "ncskew", "var", 6, TESTS), MONTHLY),
    "table14": (lambda p: crash_table(p, "duvol", "lpm", 6, TESTS), MONTHLY),
    "table15": (
        lambda p: comparison_table(dict.fromkeys(METHODS, p), "var", [1, 3, 6], TESTS),
        MONTHLY,
    ),
    "table18": (lambda p: table18(dict.fromkeys([*METHODS, "bkm"], p)), MONTHLY),
    "table19": (lambda p: table19(sorts(p), METHODS, TESTS), MONTHLY),
    "table20": (lambda p: table20(dict.fromkeys(METHODS, p), TESTS), MONTHLY),
    "table21": (lambda p: table21(p, TESTS), MONTHLY),
    "table22": (lambda p: table22(earnings_columns(p), None, tickers={}), EARNINGS),
    "table23": (lambda p: table23(earnings_columns(p)), EARNINGS),
    "figure4": (lambda p: figure4(r1_fits(p)), WEEKLY),
    "figure5": (lambda p: portfolio_figure(sorts(p), "skew", METHODS, TESTS), MONTHLY),
}


def numbers(table):
    return table.frame.set_index(LABELS)


@pytest.mark.parametrize("name", [n for n in EXHIBITS if (PUBLISHED / f"{n}.csv").exists()])
def test_every_printed_cell_has_ours_in_the_same_order(name):
    build, panel = EXHIBITS[name]
    ours = numbers(build(panel))
    printed = pd.read_csv(PUBLISHED / f"{name}.csv", dtype={"panel": str})
    printed = printed.fillna({"panel": ""}).set_index(LABELS)
    assert list(ours.columns) == list(printed.columns)
    assert [line for line in ours.index if line in printed.index] == list(printed.index)
    assert not (printed.notna() & ours.loc[printed.index].isna()).any(axis=None)


@pytest.mark.parametrize("name", EXHIBITS)
@pytest.mark.parametrize("rows", [0, 3])
def test_too_little_data_says_what_is_needed(name, rows):
    build, panel = EXHIBITS[name]
    if (name, rows) == ("table18", 3):
        assert numbers(build(panel.iloc[:rows])).iloc[-1].eq(1).all(), "One month is left out."
    else:
        with pytest.raises(InsufficientData, match="need"):
            build(panel.iloc[:rows])


def test_stock_regressions_count_what_they_leave_out():
    panel = WEEKLY.copy()
    panel.loc[panel.index[panel["underlying"] == "S000"][:20], "ret_week"] = np.nan
    panel.loc[panel["underlying"] == "S001", "beta"] = 1.0
    table = numbers(significance_table(panel, "var")).droplevel("panel")
    left_out = table.loc[[("Firms left out", "count"), ("Firm-weeks left out", "count")]]
    assert left_out[["Option", "Raw"]].to_numpy().tolist() == [[1, 2], [110, 220]]


def test_monthly_regressions_count_what_they_leave_out():
    panel = MONTHLY.copy()
    panel.loc[panel["underlying"] == "S000", "ncskew_6"] = np.nan
    panel.loc[:9, "ncskew_6"] = np.nan
    counts = numbers(crash_table(panel, "ncskew", "var", 6, TESTS))["Option"].droplevel([0, 2])
    rows = ["Firm-month obs.", "Months left out", "Firms left out", "Firm-months left out"]
    assert list(counts[rows]) == [25 * 19, 1, 1, 20 + 25]


def test_a_missing_control_empties_only_its_columns_and_is_named():
    table = panel_table(WEEKLY.assign(size=np.nan), "var")
    assert list(numbers(table).dropna(axis=1, how="all")) == ["Option", "Stock", "Option+Stock"]
    assert "shares in the prices table" in table.notes[-1]


def test_orthogonalising_moves_only_the_measures_coefficient():
    table = numbers(crash_table(MONTHLY, "ncskew", "var", 6, TESTS)).xs("coefficient", level=2)
    starred, raw = table["Idiosyn*"].droplevel(0), table["Raw"].droplevel(0)
    np.testing.assert_allclose(starred[["Ivol⊥", "Beta"]], raw[["Ivol", "Beta"]])
    assert abs(starred["Implied VaR"] - raw["Implied VaR"]) > 0.01
    sample = regression_sample(MONTHLY, [], ["var", "ivol_orth"], by="date")
    products = (sample["var"] * sample["ivol_orth"]).groupby(sample["date"]).sum()
    np.testing.assert_allclose(products, 0, atol=1e-14)


def test_out_of_sample_r1_uses_only_the_earlier_fit():
    x = pd.DataFrame({"x": np.tile([1.0, 2.0], 10)})
    y = np.concatenate([-x["x"][:10], np.full(10, -3.0)])
    # Early: y = -x, with a 10% quantile of -2. Late misses are 2 and 1 against the constant's 1.
    assert three_r1(y, x, 0.1, 0.5)[1:] == pytest.approx((1, 1 - 1.5))


def test_methods_are_compared_on_the_same_weeks():
    panels, returns = split(WEEKLY, "ret_week", ["cgp", "svi"])
    panels["svi"] = panels["svi"].iloc[40:]
    fits = r1_by_stock(panels, returns)
    assert set(zip(fits["weeks"], fits["weeks_left_out"], strict=True)) == {(105, 5)}
    assert (fits.groupby(["underlying", "measure"])["out_of_sample"].nunique() == 1).all()


def test_portfolio_exhibits_equal_a_direct_sort():
    ordered = MONTHLY.sort_values("skew").groupby("date")["ret_month"]
    spread = ordered.apply(lambda returns: returns.iloc[-4:].mean() - returns.iloc[:4].mean())
    table = numbers(EXHIBITS["table19"][0](MONTHLY))
    assert table.at[("", "Skew", "value"), "CGP: SR"] == pytest.approx(spread.mean() / spread.std())
    path = EXHIBITS["figure5"][0](MONTHLY).frame.query("method == 'cgp'")
    np.testing.assert_allclose(path["cumulative"], (1 + spread).cumprod() - 1)
    assert path["month_end"].iloc[0] == pd.Timestamp("1997-02-28")


def test_correlations_are_cross_sectional():
    shifted = MONTHLY.assign(vol=MONTHLY["vol"] + MONTHLY["date"].dt.month, skew=-MONTHLY["skew"])
    table = numbers(table18({"cgp": MONTHLY, "bkm": shifted})).droplevel([0, 2])
    assert tuple(table.loc["CGP", ["BKM: Vol", "BKM: Skew"]]) == pytest.approx((1, -1))


def test_table22_shows_the_chosen_tickers_and_names_one_without_data():
    table = table22(earnings_columns(EARNINGS), None, tickers={"Mine": ["S001", "GONE"]})
    slopes = numbers(table).xs("coefficient", level=2)["CGP: ret(-4,1)"]["A: Mine"]
    events = EARNINGS.query("underlying == 'S001' and day == -5")
    assert slopes["S001"] == pytest.approx(np.polyfit(events["davar"], events["ret"], 1)[0])
    assert np.isnan(slopes["GONE"])
    assert "GONE" in table.notes[-1]


def test_table23_splits_the_announcements_between_its_periods():
    table = table23(earnings_columns(EARNINGS, ["cgp"]), earnings_split="2003-01-01")
    counts = numbers(table).xs("Firm-announcement obs.", level=1)["CGP: ret(-4,1)"]
    early = (EARNINGS.query("day == -5")["date"] < "2003").sum()
    assert list(counts) == [250, early, 250 - early]
