"""The stock-option exhibits from the stand-in for WRDS and from a user's files."""

import pandas as pd
import pytest

from optrisk.errors import InsufficientData
from support.workflow import Workflow
from support.wrds_market import expected
from support.wrds_study import settings

pytestmark = pytest.mark.slow

# The stand-in's market has six stocks and few strikes.
SMALL = {
    "years": [2008, 2008],
    "index": "SPX",
    "filters": {"min_each_side": 1, "min_out_of_money": 0, "drop_untraded": False},
    "stocks": {"min_traded_share": 0},
    "density": {"method": "cgp", "methods": ["cgp", "bkm"]},
    "stock_options": {"min_stocks": 2, "max_strike_gap": 0.15},
}
RETURNS = "results/stock_options/returns.parquet"


def from_files(folder, **changed):
    """A table that is changed to None is not supplied."""
    tables = {name: expected(name, 2008) for name in ("quotes", "prices", "dividends")} | changed
    files = {name: [f"{name}.csv"] for name, rows in tables.items() if rows is not None}
    folder.mkdir(exist_ok=True)
    for name, (file,) in files.items():
        tables[name].to_csv(folder / file, index=False)
    return Workflow(folder, source="files", files=files, **SMALL)


def test_wrds_and_files_give_the_same_sample(relay, tmp_path):
    wrds = settings(
        relay.port, stocks=sorted(set(expected("prices", 2008)["underlying"]) - {"SPX"})
    )
    studies = [
        Workflow(tmp_path / "wrds", source="wrds", wrds=wrds, **SMALL),
        from_files(tmp_path / "files"),
    ]
    pulled, read = (study.read(RETURNS) for study in studies)
    assert pulled["ret"].count() > 100
    pd.testing.assert_frame_equal(pulled, read, atol=1e-9)
    for study, source in zip(studies, ["wrds", "files"], strict=True):
        sample = study.exhibit("stock_options/sample").set_index("row")
        assert sample.loc["Skewness", "Count"] > 30
        assert set(sample["source"]) == {source}


def test_closes_that_contradict_the_quotes_are_named_and_stop_no_job(tmp_path):
    prices = expected("prices", 2008)
    study = from_files(tmp_path, prices=prices.assign(close=prices["close"] / 2))
    study.plant("results/metrics/cgp.parquet", pd.DataFrame({"date": []}))
    with pytest.raises(InsufficientData, match="closes in the prices table differ"):
        study.exhibit("stock_options/fit")


@pytest.mark.parametrize("kept", ["underlying == 'SPX'", "4 < date.dt.day < 12"])
def test_quotes_without_a_purchase_say_what_is_needed(tmp_path, kept):
    study = from_files(tmp_path, quotes=expected("quotes", 2008).query(kept), dividends=None)
    study.plant("results/metrics/cgp.parquet", pd.DataFrame({"date": []}))
    with pytest.raises(InsufficientData, match="on the trading day after a monthly expiry"):
        study.exhibit("stock_options/portfolios")
