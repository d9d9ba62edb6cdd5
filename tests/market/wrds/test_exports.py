"""WRDS's web exports, which need no server."""

import pandas as pd
import pytest

from optrisk.errors import InputError
from optrisk.market.wrds.catalogue import SERIES, TABLES
from optrisk.market.wrds.recognition import export_files, supplied_by
from support.wrds_exports import export, export_all
from support.wrds_market import OUTSIDER, SPX, direct, expected, secids, wrds_tables
from support.wrds_study import Exported, assert_is_direct

pytestmark = pytest.mark.slow


def supplied(folder):
    return set(supplied_by(export_files(str(folder)).values()))


@pytest.fixture(scope="module")
def complete(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    export_all(folder, 2008)
    (folder / "query summary.pdf").write_bytes(b"%PDF")
    assert supplied(folder) == {*TABLES, *SERIES}
    return Exported(folder, tmp_path_factory.mktemp("study"))


@pytest.fixture
def february():
    """The three tables that quotes need."""
    names = {"opprcd": "opprcd2008", "secprd": "secprd2008", "zerocd": "zerocd"}
    tables = {name: wrds_tables()[f"optionm.{table}"] for name, table in names.items()}
    return {
        name: rows[rows["date"].between("2008-02-01", "2008-02-29")].query(
            "days > 0" if name == "zerocd" else f"secid != {OUTSIDER}"
        )
        for name, rows in tables.items()
    }


def exported(tmp_path, tables, index="SPX", **options):
    for name, frame in tables.items():
        export(tmp_path / "exports", name, frame, **options)
    supplied(tmp_path / "exports")
    return Exported(tmp_path / "exports", tmp_path, index)


def in_february(quotes):
    return quotes[quotes["date"].dt.month == 2].reset_index(drop=True)


@pytest.mark.parametrize("name", TABLES)
def test_tables_equal_the_direct_source(complete, name):
    table = complete.table(name, 2008)
    assert_is_direct(table[table["underlying"] != "NA"].reset_index(drop=True), name, 2008)


@pytest.mark.parametrize("name", SERIES)
def test_series_equal_the_direct_source(complete, name):
    pd.testing.assert_frame_equal(complete.table(name), direct()[name])


def test_overlapping_option_exports_carry_their_own_names_and_styles(tmp_path, february):
    options = february.pop("opprcd")
    ticker = options["secid"].map({secid: name for name, secid in secids().items()})
    is_index = options["secid"] == SPX
    options = options.assign(
        ticker=ticker.mask(~is_index & (options["date"] < "2008-02-05"), "Z" + ticker),
        index_flag=is_index.astype(int),
        exercise_style=is_index.map({True: "E", False: "A"}),
    )
    february["early"] = options[options["date"] < "2008-02-20"]
    february["late"] = options[options["date"] > "2008-02-10"]
    quotes = exported(tmp_path, february, sep="\t").table("quotes", 2008)
    wanted = in_february(expected("quotes", 2008)).assign(dividend_yield=float("nan"))
    pd.testing.assert_frame_equal(quotes, wanted, rtol=1e-13, atol=0)
    assert supplied(tmp_path / "exports") == {"quotes", "prices"}


def test_the_fewest_columns_serve_for_the_index(tmp_path, february):
    fewest = ["secid", "date", "exdate", "cp_flag", "strike_price", "best_bid", "best_offer"]
    morning = february["opprcd"].query("am_settlement == 1")
    february |= {"opprcd": morning[fewest], "secprd": february["secprd"][[*fewest[:2], "close"]]}
    quotes = exported(tmp_path, february).table("quotes", 2008)
    wanted = in_february(expected("quotes", 2008)).query("settlement == 'AM'")
    same = [*quotes.columns[:10], "style"]
    pd.testing.assert_frame_equal(quotes[same], wanted[same].reset_index(drop=True))
    assert supplied(tmp_path / "exports") == {"quotes"}


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("opprcd", lambda rows: rows.drop(columns="ss_flag"), "lacks the column ss_flag"),
        ("opprcd", lambda rows: rows.drop(columns="best_offer"), r"\.csv holds .* best_offer"),
        ("opprcd", lambda rows: rows.assign(best_bid="x"), r"line 2: best_bid 'x' is not a n"),
        ("opprcd", lambda rows: rows.assign(date="2007-02-01"), r"\(opprcd\) .* in 2008"),
        ("secprd", lambda rows: rows.drop(columns="close"), "no export of secprd"),
        ("secprd", lambda rows: rows[rows["secid"] == SPX], "have no close.*Get secprd"),
        ("zerocd", lambda rows: rows[:3], "no recent zero curve.*Get zerocd"),
        ("zerocd", lambda rows: rows.drop(columns="days"), r"\.csv does not have the columns"),
    ],
)
def test_an_export_that_will_not_do_is_named(tmp_path, february, name, change, message):
    february[name] = change(february[name])
    with pytest.raises(InputError, match=message):
        exported(tmp_path, february).table("quotes", 2008)


@pytest.mark.parametrize("packing", [".csv.gz", ".csv.zip"])
def test_a_truncated_export_is_refused(tmp_path, february, packing):
    file = export(tmp_path / "exports", "opprcd", february.pop("opprcd"), packing)
    file.write_bytes(file.read_bytes()[:-1000])
    with pytest.raises(InputError, match=f"{file.name} is truncated"):
        exported(tmp_path, february)


def test_a_format_that_is_not_read_is_not_passed_over(tmp_path):
    (tmp_path / "x1.sas7bdat").touch()
    with pytest.raises(InputError, match=r"x1\.sas7bdat is not read"):
        supplied(tmp_path)
