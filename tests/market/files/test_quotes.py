import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InputError
from optrisk.io import parts, source
from optrisk.io.storage import read_parquet
from optrisk.market.files.quote_years import parse_quotes, write_quotes
from optrisk.market.files.survey import survey
from optrisk.market.reading.quotes import Given, tidy_quotes
from optrisk.options.day import day_markets
from support.quote_files import RATE, SPOT, lognormal_quotes

DAYS = ["2020-12-31", "2021-01-04", "2021-01-05", "2021-06-01"]
MARKET = pd.concat(lognormal_quotes(name, day) for name in ("ZED", "SPX", "ACME") for day in DAYS)


def year_2021(folder, *frames, **tables):
    for number, frame in enumerate(frames):
        frame.to_parquet(folder / f"{number}.parquet", index=False)
        parse_quotes(folder / f"{number}.parquet", folder / f"parts{number}", Given())
    found = sorted(folder.glob("parts*"))
    skipped, notes = write_quotes(2021, found, folder / "2021.parquet", day_markets, **tables)
    return read_parquet(folder / "2021.parquet"), skipped, notes


@pytest.mark.parametrize("seed", [None, 0, 1])
def test_small_pieces_give_the_same_year_as_reading_at_once(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(source, "BATCH_ROWS", 70)
    monkeypatch.setattr(parts, "BUFFER_ROWS", 100)
    monkeypatch.setattr(parts, "SPAN_ROWS", 200)
    market = MARKET if seed is None else MARKET.sample(frac=1, random_state=seed)
    first, second = market[:450].assign(volume=1.0, contract_id="x"), market[450:]
    whole = tidy_quotes(pd.concat([first, second])).quotes
    expected = whole[whole["date"] > "2021"].reset_index(drop=True)
    pd.testing.assert_frame_equal(year_2021(tmp_path, first, second)[0], expected)


def test_conflicts_between_files_leave_no_table(tmp_path):
    with pytest.raises(InputError, match="conflicting duplicates"):
        year_2021(tmp_path, MARKET, MARKET[-1:].assign(bid=0.5))
    assert not (tmp_path / "2021.parquet").exists()


def test_prices_and_bills_supply_what_the_quotes_lack(tmp_path):
    prices = MARKET[["underlying", "date"]].drop_duplicates().assign(close=SPOT + 2)
    prices.loc[prices["underlying"] == "ZED", "close"] /= 2  # Adjusted for a later split.
    dates = pd.to_datetime(["2021-01-04", "2021-01-06"]).as_unit("us")
    bills = pd.DataFrame({"date": dates, "rate": [0.04, 0.09]})
    quotes, skipped, notes = year_2021(
        tmp_path, MARKET.drop(columns=["spot", "rate"]), prices=prices, bills=bills
    )
    january, june = quotes[quotes["date"] < "2021-02"], quotes[quotes["date"] > "2021-02"]
    assert set(january["rate"]) == {0.04}  # Never a later day's.
    spots = january.groupby("underlying")["spot"].first()
    np.testing.assert_allclose(spots, [SPOT + 2, SPOT + 2, SPOT], atol=0.7)
    # By June the last bill is too old, and parity serves the index alone.
    np.testing.assert_allclose(june["rate"], RATE, atol=3e-4)
    assert set(skipped["underlying"]) == {"ACME", "ZED"}
    assert any("from Treasury bills" in note for note in notes)


def test_stocks_are_not_lost_for_want_of_a_rate(tmp_path):
    with pytest.raises(InputError, match=r"no rate for ACME, ZED.*files\.rate"):
        year_2021(tmp_path, MARKET.drop(columns="rate"))


def test_a_files_years_are_read_once_until_it_changes(tmp_path):
    file, memo = tmp_path / "quotes.csv", tmp_path / "memo.json"
    MARKET.drop(columns="rate").to_csv(file, index=False)
    assert survey("quotes", file, {"settings": {}}, memo) == ([2020, 2021], ["rate"])
    written = memo.stat().st_mtime_ns
    assert survey("quotes", file, {"settings": {}}, memo) == ([2020, 2021], ["rate"])
    assert memo.stat().st_mtime_ns == written
    assert survey("quotes", file, {"settings": {"rate": 0.01}}, memo).lacks == []
    MARKET[-9:].to_csv(file, index=False)
    assert survey("quotes", file, {"settings": {"rate": 0.01}}, memo).years == [2021]
