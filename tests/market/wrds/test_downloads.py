"""Downloads from a real PostgreSQL that stands in for WRDS."""

import datetime
import json
import threading

import pandas as pd
import pytest
from filelock import FileLock

from optrisk.errors import InputError
from optrisk.io import parts
from optrisk.io.storage import read_parquet
from optrisk.market.wrds import connection, downloads, option_prices
from optrisk.market.wrds.connection import DownloadError
from optrisk.market.wrds.settings import Wrds
from support.wrds_market import (
    GOOD_FRIDAY_EXPIRY,
    JUNK_EACH,
    OUTSIDER,
    SPX,
    YEARS,
    direct,
    secids,
    wrds_tables,
)
from support.wrds_study import PASSWORD, Pulled, assert_is_direct, use_password

pytestmark = pytest.mark.slow


def members_of(*years):
    return set(direct()["members"].query("year in @years")["underlying"])


def files_in(folder):
    found = (folder / "downloads").rglob("*")
    return {path: path.stat().st_mtime_ns for path in found if path.suffix == ".parquet"}


@pytest.mark.parametrize("year", YEARS)
def test_quotes_equal_the_direct_source(relay, tmp_path, monkeypatch, year):
    monkeypatch.setattr(connection, "PIECE_BYTES", 100_000)
    monkeypatch.setattr(option_prices, "PIECE_ROWS", 2048)
    monkeypatch.setattr(parts, "BUFFER_ROWS", 5000)
    monkeypatch.setattr(parts, "SPAN_ROWS", 5000)
    study = Pulled(tmp_path, relay.port)
    table = study.table("quotes", year)
    assert_is_direct(table, "quotes", year, {"SPX", *members_of(year, year + 1)})
    shared_day = table[(table["underlying"] == "SPX") & (table["expiry"] == GOOD_FRIDAY_EXPIRY)]
    assert set(shared_day["settlement"]) == {"AM", "PM"}
    assert +study.dropped == {
        "adjusted or non-standard contract": 3 * JUNK_EACH,
        "duplicate": 2 * JUNK_EACH,
        "strike is not positive": JUNK_EACH,
        "expiry is missing or past": JUNK_EACH,
        "no close of the underlying": JUNK_EACH,
    }


@pytest.mark.parametrize(
    "name", ["prices", "dividends", "members", "earnings", "sectors", "surface"]
)
def test_other_tables_equal_the_direct_source(relay, tmp_path, name):
    study = Pulled(tmp_path, relay.port)
    for year in YEARS:
        assert_is_direct(study.table(name, year), name, year, {"SPX", *members_of(*YEARS)})


@pytest.mark.parametrize("name", ["factors", "momentum", "vix"])
def test_series_equal_the_direct_source(relay, tmp_path, name):
    pd.testing.assert_frame_equal(Pulled(tmp_path, relay.port).table(name), direct()[name])


def test_an_older_release_is_read_and_kept_apart(relay, tmp_path):
    Pulled(tmp_path, relay.port, stocks=[]).table("quotes", 2008)
    before = files_in(tmp_path)
    old = Pulled(
        tmp_path, relay.port, schemas={"optionm": "optionm_all_old"}, members_table="dsp500list"
    )
    assert_is_direct(old.table("quotes", 2008), "quotes", 2008, {"SPX", *members_of(2008)})
    assert b'"optionm_all_old"."idxdvd"' in relay.sent
    assert before.items() < files_in(tmp_path).items()


def test_only_needed_securities_are_fetched_as_wrds_gives_them(relay, tmp_path):
    today = datetime.datetime.now(datetime.UTC).date()
    Pulled(tmp_path, relay.port, stocks=[]).table("quotes", 2008)
    (file,) = (tmp_path / "downloads/optionm.opprcd2008").iterdir()
    served = wrds_tables()["optionm.opprcd2008"].query("secid == @SPX")
    assert sorted(read_parquet(file)["strike_price"]) == sorted(served["strike_price"])
    for part in json.loads((tmp_path / "listing.json").read_text()):
        day = datetime.datetime.fromisoformat(part["downloaded"]).date()
        assert 0 <= (day - today).days <= 1 and f"/{day}-" in part["file"]


def test_more_stocks_fetch_only_what_is_missing_and_fewer_nothing(relay, tmp_path):
    first, second = sorted(members_of(2008))[:2]
    Pulled(tmp_path, relay.port, stocks=[first]).table("quotes", 2008)
    before, relay.sent = files_in(tmp_path), b""
    both = Pulled(tmp_path, relay.port, stocks=[first, secids()[second]]).table("quotes", 2008)
    assert_is_direct(both, "quotes", 2008, {"SPX", first, second})
    assert relay.sent.count(b"COPY") == relay.sent.count(b"secid IN (%d)" % secids()[second]) == 2
    assert before.items() < files_in(tmp_path).items()

    connections = relay.connections
    fewer = Pulled(tmp_path, relay.port, index=None, stocks=[second]).table("quotes", 2008)
    assert_is_direct(fewer, "quotes", 2008, {second})
    assert relay.connections == connections


def test_a_ticker_that_reads_like_a_missing_value_survives(relay, tmp_path):
    securities = Pulled(tmp_path, relay.port, stocks=["NA"]).securities()
    assert securities.set_index("secid")["underlying"].to_dict() == {SPX: "SPX", OUTSIDER: "NA"}


def test_a_cut_leaves_no_partial_file_and_the_next_run_finishes(relay, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "OPTION_SECURITIES_PER_FILE", len(members_of(2008)))
    monkeypatch.setattr(connection, "PIECE_BYTES", 50_000)
    study = Pulled(tmp_path, relay.port)
    served = wrds_tables()["optionm.opprcd2008"]
    relay.cut_during = rb"opprcd.* IN \(%d\)" % SPX  # The second file, after the stocks'.
    with pytest.raises(DownloadError, match=r"optionm\.opprcd2008 broke off"):
        study.table("quotes", 2008)
    (stocks,) = (tmp_path / "downloads/optionm.opprcd2008").iterdir()
    kept = served["secid"].isin([secids()[name] for name in members_of(2008)])
    assert len(read_parquet(stocks)) == kept.sum()
    assert not (tmp_path / "quotes.parquet").exists()

    relay.cut_during, relay.sent = None, b""
    killed = stocks.parent / ".part.parquet.k1ll3d_x.partial"
    killed.mkdir()
    assert_is_direct(study.table("quotes", 2008), "quotes", 2008, {"SPX", *members_of(2008)})
    assert relay.sent.count(b"COPY") == 1 and not killed.exists()


@pytest.mark.parametrize(
    ("schemas", "cause"),
    [({}, r"cboe\.cboe: permission denied"), ({"cboe": "x.y"}, r"x\.y\.cboe: .* does not exist")],
)
def test_a_missing_subscription_names_the_table(relay, tmp_path, schemas, cause):
    with pytest.raises(DownloadError, match=rf"{cause}.*wrds\.schemas\.cboe"):
        Pulled(tmp_path, relay.port, schemas=schemas).table("vix")


def test_a_failed_login_is_tried_once_a_run(relay, tmp_path, monkeypatch):
    use_password(monkeypatch, tmp_path, "not-" + PASSWORD)
    with pytest.raises(DownloadError, match="password authentication failed") as refusal:
        Pulled(tmp_path, relay.port).table("vix")
    assert PASSWORD not in str(refusal.value) and ".pgpass" in str(refusal.value)
    use_password(monkeypatch, tmp_path)
    with pytest.raises(DownloadError, match="failed earlier in this run"):
        Pulled(tmp_path, relay.port).table("factors")
    assert relay.connections == 1
    assert len(Pulled(tmp_path, relay.port, run="second").table("vix"))


def test_by_default_nothing_is_sent_without_encryption(relay, tmp_path):
    study = Pulled(tmp_path, relay.port)
    study.wrds["sslmode"] = Wrds().sslmode
    with pytest.raises(DownloadError, match="SSL"):
        study.table("vix")
    assert relay.connections == 1 and b"researcher" not in relay.sent


def test_a_download_waits_for_the_one_before_it(relay, tmp_path):
    job = threading.Thread(target=Pulled(tmp_path, relay.port).table, args=["vix"])
    with FileLock(tmp_path / "downloads/.lock"):
        job.start()
        job.join(0.5)
        assert job.is_alive() and relay.connections == 0
    job.join()
    assert relay.connections == 1 and files_in(tmp_path)


def test_a_year_beyond_the_membership_list_is_refused(relay, tmp_path):
    with pytest.raises(InputError, match="no members for 2009"):
        Pulled(tmp_path, relay.port).table("quotes", 2009)
