import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InputError
from optrisk.io.storage import read_parquet
from optrisk.market.files.stocks import parse_table, write_year
from optrisk.market.reading.stock_tables import (
    side_table,
    table_pieces,
    table_years,
)
from optrisk.market.tables import SCHEMAS
from support.quote_files import SAVED_AS, save_both

# A 2-for-1 split over the turn of the year, then a dividend of 1.
PRICES = """underlying,date,close,ret,split_factor,adj_close
NA,2020-12-31,2000.0,0.5,3,990.0
NA,2021-01-04,1100.0,0.1,6,1089.0
NA,2021-01-15,989.0,-0.1,6,980.1
"""
TABLES = {
    "prices": PRICES,
    "dividends": "underlying,ex_date,amount\nNA,2021-01-15,1.0\nTRUE,2021-04-13,0.25\n",
    "members": "underlying,start,end\nNA,2001-01-13,2021-01-04\nBRK.B,2021-01-05,\n"
    "TRUE,,2020-12-31\n",
    "sectors": "underlying,sector,start\nNA,Energy,2001-01-13\nNA,Health Care,2020-06-01\n"
    "NA,Banks,2021-06-01\nNEW,Banks,2021-06-01\n",
    "earnings": "underlying,date\nNA,2021-01-13\nTRUE,2021-04-20\n",
    "surface": "underlying,date,days,type,delta,implied_vol\nNA,2021-01-13,30,P,-0.25,0.31\n"
    "NA,2021-01-13,30,C,0.5,0.28\n",
    "settlements": "underlying,expiry,value\nSPX,2021-01-15,3780.25\nSPX,2021-02-19,3921.5\n",
}


def yearly(folder, name, text, year=2021, columns=None, **others):
    (folder / "table.csv").write_text(text)
    parse_table(name, folder / "table.csv", folder / "parts", columns or {}, None)
    write_year(name, year, [folder / "parts"], folder / "year.parquet", **others)
    return read_parquet(folder / "year.parquet")


def prices_with(*columns):
    rows = [line.split(",") for line in PRICES.splitlines()]
    kept = [0, 1, 2, *map(rows[0].index, columns)]
    return "".join(",".join(row[i] for i in kept) + "\n" for row in rows)


@pytest.mark.parametrize("manner", SAVED_AS)
def test_any_manner_of_saving_gives_the_same_tables(tmp_path, manner):
    for name in ("prices", "members"):
        clean, saved = (
            pd.concat(table_pieces(name, path), ignore_index=True)
            for path in save_both(tmp_path, TABLES[name], manner)
        )
        pd.testing.assert_frame_equal(saved, clean)


@pytest.mark.parametrize("name", ["dividends", "earnings", "surface", "settlements"])
def test_a_year_has_its_own_rows_and_may_have_none(tmp_path, name):
    rows = yearly(tmp_path, name, TABLES[name])
    assert table_years(name, tmp_path / "table.csv", {}, None) == [2021]
    assert (len(rows), list(rows)) == (2, SCHEMAS[name].names)
    assert yearly(tmp_path, name, TABLES[name], 2022).dtypes.equals(rows.dtypes)


@pytest.mark.parametrize("column", ["ret", "adj_close", "split_factor"])
def test_returns_and_splits_follow_from_any_one_column(tmp_path, column):
    dividends = side_table(
        "dividends", pd.DataFrame({"ex_date": ["2021-01-15"], "amount": [1]}), ["NA"]
    )
    prices = yearly(tmp_path, "prices", prices_with(column), dividends=dividends)
    np.testing.assert_allclose(prices["ret"], [0.1, -0.1])
    np.testing.assert_allclose(prices["split_factor"], [2, 2])


def test_a_delisting_return_is_no_split(tmp_path):
    text = "underlying,date,close,ret\nA,2021-01-04,10,0\nA,2021-01-05,10,-0.5\n"
    assert yearly(tmp_path, "prices", text)["split_factor"].tolist() == [1, 1]


def test_members_and_sectors_are_those_of_the_first_trading_day(tmp_path):
    assert yearly(tmp_path, "members", TABLES["members"])["underlying"].tolist() == ["NA"]
    by_year = "Stock,year\nA,2020\nB,2021\n"
    members = yearly(tmp_path, "members", by_year, columns={"underlying": "Stock"})
    assert members["underlying"].tolist() == ["B"]
    sectors = yearly(tmp_path, "sectors", TABLES["sectors"])
    assert sectors.to_numpy().tolist() == [["NA", "Health Care"], ["NEW", "Banks"]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("prices", prices_with(), "NA on 2021-01-04: the close jumps as at a split"),
        ("prices", PRICES.replace(",3,", ",12,"), "must be cumulative"),
        ("prices", PRICES.replace("-0.1", "-10"), "line 4: ret -10.0 is below -1"),
        ("prices", PRICES.replace("1100.0", "-1100.0"), "line 3: close -1100.0 is not positive"),
        ("prices", PRICES.replace("01-15", "01-04"), "conflicting duplicates.*NA, 2021-01-04"),
        ("members", "underlying,date\nA,2021-01-29\n", "no column for start and end, or year"),
        ("surface", TABLES["surface"].replace("-0.25", "-25"), "delta -25.0 looks like a perc"),
        ("surface", TABLES["surface"].replace("-0.25", "0.25"), "wrong sign"),
        ("sectors", "underlying,sector\nA,Banks\nA,Energy\n", "conflicting duplicates"),
    ],
)
def test_bad_tables_are_named_with_the_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        yearly(tmp_path, name, text)


def test_a_special_dividend_may_share_its_day(tmp_path):
    (tmp_path / "d.csv").write_text(
        "Ticker,Ex Date,Amount\n" + "A,2021-01-15,$0.25\n" * 2 + "A,2021-01-15,3\n"
    )
    assert side_table("dividends", tmp_path / "d.csv", ["A"])["amount"].tolist() == [0.25, 3]
