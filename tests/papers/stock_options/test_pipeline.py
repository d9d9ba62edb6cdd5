"""From simulated quotes to forecasts, through the study's own rules."""

import shutil

import numpy as np
import pandas as pd
import pytest

from benchmarks.studies.stock_options import SORT, findings, study
from optrisk.io.storage import read_parquet
from optrisk.market.tables import write_table
from optrisk.papers.stock_options.measures import labels_of
from optrisk.papers.stock_options.panels.models import WITH_INTERCEPT

pytestmark = pytest.mark.slow

SMALL = {"seed": 0, "stocks": 20, "years": 4, "first_window_months": 18}
RETURNS, PANEL, FORECASTS = (
    f"results/stock_options/{name}.parquet" for name in ("returns", "panel", "forecasts")
)
# A day of purchase, so that the options bought on it are held through changed quotes.
LAST_UNCHANGED = pd.Timestamp("2006-06-19")


@pytest.fixture(scope="module")
def mispriced(tmp_path_factory):
    return study(tmp_path_factory.mktemp("mispriced"), size=0.2, **SMALL)


def test_a_planted_mispricing_is_found_out_of_sample(mispriced):
    found = findings(mispriced)
    assert found[f"t: {WITH_INTERCEPT}"] > 4
    assert found["t: Skewness alone"] < -4
    assert found["Predictive R², %"] > 0


def test_none_is_found_in_a_fair_market(tmp_path):
    fair = study(tmp_path, size=0.0, **SMALL)
    found, sorts = findings(fair), fair.exhibit("stock_options/portfolios")
    p = sorts.loc[(sorts["panel"] == SORT) & (sorts["statistic"] == "p"), "Before costs: Mean"]
    assert len(p) == 4 and p.min() > 0.01 / 4  # No sort gains or loses, by Bonferroni at 1%.
    assert abs(found["t: Skewness alone"]) < 2
    assert found["Predictive R², %"] < 0


def test_years_that_are_hedged_apart_give_the_same_returns(mispriced, tmp_path, monkeypatch):
    together = mispriced.read(RETURNS)
    shutil.copytree(mispriced.folder / "data", tmp_path / "data")
    monkeypatch.setattr("optrisk.workflow.stock_returns.QUOTES_AT_ONCE", 1)
    apart = study(tmp_path, size=0.2, **SMALL).read(RETURNS)
    together, apart = (
        rows.set_index(["underlying", "date", "type", "strike"]).sort_index()[["ret", "cost"]]
        for rows in (together, apart)
    )
    pd.testing.assert_frame_equal(together, apart, atol=1e-6)


def test_later_data_change_no_earlier_sample_characteristic_or_forecast(mispriced, tmp_path):
    before = {file: mispriced.read(file) for file in (PANEL, FORECASTS)}
    shutil.copytree(mispriced.folder / "data", tmp_path / "data")
    changed, rng = study(tmp_path, size=0.2, **SMALL), np.random.default_rng(0)
    columns = {"quotes": ["bid", "ask"], "prices": ["ret", "shares"], "dividends": ["amount"]}
    for table, names in columns.items():
        file = f"data/simulated/{table}/2006.parquet"
        rows = read_parquet(tmp_path / file)
        is_later = rows["ex_date" if table == "dividends" else "date"] > LAST_UNCHANGED
        rows[names] = rows[names].mul(np.where(is_later, rng.uniform(1, 1.1, len(rows)), 1), axis=0)
        is_gone = rows["underlying"].isin(["TXAA", "HXAB"]) | (rng.random(len(rows)) < 0.03)
        write_table(table, rows[~(is_later & is_gone)], tmp_path / file)

    contract = ["underlying", "date", "type", "strike"]
    known = {
        PANEL: [*contract, "delta", "capital", *labels_of(before[PANEL])],
        FORECASTS: [*contract, "model", "expected", "tangency"],
    }
    for file, names in known.items():
        old, new = (
            rows[rows["date"] <= LAST_UNCHANGED].reset_index(drop=True)
            for rows in (before[file], changed.read(file))
        )
        pd.testing.assert_frame_equal(old[names], new[names], check_exact=True)
        is_last = old["date"] == LAST_UNCHANGED
        assert (old["ret"] != new["ret"])[is_last].mean() > 0.9
        assert old["ret"][~is_last].equals(new["ret"][~is_last])
