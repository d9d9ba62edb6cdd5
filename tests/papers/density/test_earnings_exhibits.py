"""Tables 22 and 23: returns around earnings."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.regression.linear_model import OLS

from support.planted_density import (
    COMPARED,
    DENSITY,
    LABELS,
    Study,
    design,
    earnings_files,
    joined,
    panel,
)

FIRST, DAYS = -25, [-15, -3]
FILES = earnings_files(FIRST, DAYS)
COLUMNS = {f"{LABELS[m]}: ret({day + 1},1)": (m, day) for m, day in product(COMPARED, DAYS)}
# An announcement's own date, which belongs to the later period.
SPLIT = FILES[panel("earnings_returns")].query("date > '2006-07'")["date"].min()
# S00 has returns for only its last announcement, and S01 for its last eight.
KEPT = "(underlying != 'S00' or date > '2009-10') and (underlying != 'S01' or date > '2008')"
PATCHY = FILES | {panel("earnings_returns"): FILES[panel("earnings_returns")].query(KEPT)}


def earnings_study(folder, files=FILES, **settings):
    density = DENSITY | {"earnings_days": [FIRST, *DAYS]}
    return Study(folder, files, density=density, density_paper=settings)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return earnings_study(
        tmp_path_factory.mktemp("earnings"),
        tickers={"Mine": ["S03", "GONE"], "Yours": ["S01"]},
        earnings_split=f"{SPLIT:%Y-%m-%d}",
    )


@pytest.fixture(scope="module")
def patchy(tmp_path_factory):
    return earnings_study(
        tmp_path_factory.mktemp("patchy"),
        PATCHY,
        sectors_shown=1,
        earnings_clusters="date",
    )


def events(method, day):
    return joined(FILES, f"earnings/{method}", "earnings_returns").query(f"day == {day}")


def test_table22_regresses_each_chosen_stock_by_method_and_window(study):
    assert list(study.table("table22")) == list(COLUMNS)
    for column, (heading, stock) in product(COLUMNS, [("A: Mine", "S03"), ("B: Yours", "S01")]):
        rows = events(*COLUMNS[column]).query(f"underlying == '{stock}'")
        fit = OLS(rows["ret"].to_numpy(), design(rows, ["davar"])).fit(cov_type="HC3", use_t=True)
        expected = {"coefficient": fit.params[1], "t": fit.tvalues[1], "p": fit.pvalues[1]}
        cells = study.table("table22")[column].xs(heading).xs(stock)
        assert cells.to_dict() == pytest.approx(expected | {"obs.": 24, "left out": 0})


def test_table22_names_a_ticker_without_data(study):
    assert study.table("table22").xs("GONE", level="row").isna().all(axis=None)
    assert "Not estimated: GONE" in study.notes("table22")


def test_without_tickers_table22_shows_the_sector_with_most_announcements(patchy):
    counts = patchy.table("table22")["SVI: ret(-2,1)"].unstack()[["obs.", "left out"]]
    # The two banks have 48 announcements, and the three oil firms 33.
    assert counts.T.to_dict("list") == {("A: Banks", "S03"): [24, 0], ("A: Banks", "S04"): [24, 0]}


def test_table22_needs_the_set_number_of_announcements(tmp_path):
    study = earnings_study(tmp_path, PATCHY, stocks_per_sector=2, min_announcements=8)
    counts = study.table("table22")["GEV: ret(-14,1)"].xs("B: Oil").unstack()[["obs.", "left out"]]
    assert counts.T.to_dict("list") == {"S01": [8, 16], "S02": [24, 0]}


@pytest.mark.parametrize("column", COLUMNS)
def test_table23_has_stock_effects_and_splits_at_the_set_date(study, column):
    method, day = COLUMNS[column]
    everything = events(method, day)
    periods = {
        "A: Full sample": everything,
        f"B: Before {SPLIT:%Y-%m-%d}": everything[everything["date"] < SPLIT],
        f"C: From {SPLIT:%Y-%m-%d}": everything[everything["date"] >= SPLIT],
    }
    for heading, rows in periods.items():
        x = np.column_stack([rows["davar"], pd.get_dummies(rows["underlying"])])
        quarters, dates = (rows["date"].dt.to_period(unit).factorize()[0] for unit in "QD")
        by_quarter, by_date = (
            OLS(rows["ret"].to_numpy(), x).fit(cov_type="cluster", cov_kwds={"groups": groups})
            for groups in (quarters, dates)
        )
        row, t = f"AVAR({FIRST},{day})", by_quarter.tvalues[0]
        assert study.cells("table23", column, heading) == pytest.approx(
            {
                (row, "coefficient"): by_quarter.params[0],
                (row, "t"): t,
                (row, "p"): 2 * stats.t.sf(abs(t), len(set(quarters)) - 1),
                (row, "t (by date)"): by_date.tvalues[0],
                ("Firm-announcement obs.", "count"): len(rows),
                ("Firms left out", "count"): 0,
                ("Announcements left out", "count"): 0,
            }
        )


def test_table23_counts_what_it_leaves_out(patchy):
    cells = patchy.cells("table23", "GEV: ret(-2,1)", "A: Full sample")
    rows = ["Firm-announcement obs.", "Firms left out", "Announcements left out"]
    # A stock's effect absorbs its only announcement.
    assert [cells[row, "count"] for row in rows] == [3 * 24 + 8, 1, 24 + 16]


def test_table23_can_cluster_by_date(patchy):
    t, by_date = (patchy.table("table23").xs(s, level="statistic") for s in ("t", "t (by date)"))
    pd.testing.assert_frame_equal(t, by_date)
    assert "clustered by date" in patchy.notes("table23")
