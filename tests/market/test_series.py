import http.server
import io
import threading
import zipfile
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InputError
from optrisk.market import downloads
from optrisk.market.downloads import download
from optrisk.market.files.settings import Files
from optrisk.market.locations import SERIES_URLS, named_files, series_files
from optrisk.market.series import read_series
from optrisk.market.tables import SERIES_COLUMNS
from support.quote_files import SAVED_AS, save_both

FRENCH = """A preamble, with commas, about the Mom factor.

,Mkt-RF,SMB,HML,RF
20210112,    1.25,   -0.50,    0.10,   0.004
20210113,   -0.75,  -99.99,    0.20,   0.004

Copyright 2021 The Publisher
"""
INTERMEDIARY = """yyyymmdd,intermediary_capital_ratio,intermediary_capital_risk_factor,\
intermediary_value_weighted_investment_return
20210112,0.061,,0.02
20210113,0.062,0.01,-0.01
"""
# Each series as published, and its first value.
PUBLISHED = {
    "factors": (FRENCH, 0.0125),
    "momentum": (",Mom   \n2021-01-12,   0.54\n2021-01-13,  -0.51\n", 0.0054),
    "vix": (
        "DATE,OPEN,CLOSE\n2021-01-12,1.0,21.5\n2021-01-13,1.0,22.5\n2021-01-18,1.0,9.0\n",
        21.5,
    ),
    "recession": ("observation_date,USREC\n2020-04-01,1\n2020-05-01,0\n", 1),
    "intermediary": (INTERMEDIARY, 0.061),
    "index_close": (
        "Date, Open, Close\n2021-01-13, 1.0, 3809.84\n2021-01-12, 1.0, 3801.19",
        3801.19,
    ),
    # A discount of 4% buys 100 for 98.98889 over 91 days.
    "bills": (
        "DATE,DTB3\n2021-01-12,4.00\n2021-01-13,\n2021-01-14,4.00\n2021-01-15,.\n",
        np.log(100 / 98.988889) * 365 / 91,
    ),
}


def read(folder, name, text):
    (folder / "series.csv").write_text(text)
    return read_series(name, folder / "series.csv")


@pytest.mark.parametrize("name", PUBLISHED)
def test_publishers_layouts(tmp_path, name):
    text, first = PUBLISHED[name]
    series = read(tmp_path, name, text)
    assert list(series) == ["date", *SERIES_COLUMNS.get(name, ["rate"])]
    assert len(series) == 2 and series["date"].is_monotonic_increasing
    assert series.iloc[0, 1] == pytest.approx(first, rel=1e-6)


@pytest.mark.parametrize("manner", SAVED_AS)
def test_any_manner_of_saving_gives_the_same_series(tmp_path, manner):
    for name in ("momentum", "recession"):
        clean, saved = save_both(tmp_path, PUBLISHED[name][0], manner)
        pd.testing.assert_frame_equal(read_series(name, saved), read_series(name, clean))


def test_factors_are_decimals_whichever_unit_they_come_in(tmp_path):
    french = read(tmp_path, "factors", FRENCH)
    assert french["smb"].isna().tolist() == [False, True]
    for text in (french.to_csv(index=False), FRENCH.replace(",Mkt", "Date,Mkt")):
        pd.testing.assert_frame_equal(read(tmp_path, "factors", text), french)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("momentum", ",Mom\n2021-01-29,1.5\n2021-02-26,2.5\n", "not daily"),
        ("vix", "date,vix\n2021-01-12,0.215\n", "line 2: vix 0.215 is outside"),
        ("recession", "date,USREC\n2021-01-01,2\n", "not 0 or 1"),
    ],
)
def test_wrong_units_and_frequencies_are_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


def test_the_publishers_own_files(shared_data):
    files = series_files(str(shared_data / "series"), "SPX")
    series = {name: read_series(name, file).set_index("date") for name, file in files.items()}
    assert set(series) == set(PUBLISHED)
    assert series["vix"]["vix"][["2008-11-20", "2020-03-16"]].tolist() == [80.86, 82.69]
    assert series["recession"]["recession"]["2007-12":"2009-07"].tolist() == [0, *[1] * 18, 0]
    index = series["index_close"]["close"].pct_change().dropna()
    market = series["factors"]["mktrf"][index.index]
    assert np.polyfit(market, index, 1)[0] == pytest.approx(1, abs=0.03)


def test_another_indexs_closes_are_not_taken(tmp_path):
    (tmp_path / "SPX_history.csv").touch()
    assert list(series_files(str(tmp_path), "SPX")) == ["index_close"]
    assert not series_files(str(tmp_path), "NDX")
    (tmp_path / "SPX_other.csv").touch()
    with pytest.raises(InputError, match="could each be index_close"):
        series_files(str(tmp_path), "SPX")


def test_a_setting_names_files_folders_or_patterns(tmp_path):
    for name in ("a[1].csv", "b.txt", ".hidden"):
        (tmp_path / name).touch()
    counts = [len(named_files("s", [str(tmp_path / e)])) for e in ("", "*.csv", "a[1].csv")]
    assert counts == [2, 1, 1]
    with pytest.raises(InputError, match="s: there is no file at"):
        named_files("s", [str(tmp_path / "c.csv")])


@pytest.fixture
def publisher(monkeypatch):
    """The address of a server on loopback, and the paths that it was asked for."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("Factors_monthly.csv", "yyyymm\n202101\n")
        files.writestr("Factors_daily.csv", INTERMEDIARY)
    pages = {"/zip": archive.getvalue(), "/cut": INTERMEDIARY.encode(), "/html": b"<p>Log in</p>"}
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            body = pages.get(self.path, b"")
            if self.path == f"/for/{self.headers['User-Agent'].partition('/')[0]}":
                body = pages["/zip"]
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body) + 50 * (self.path == "/cut")))
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_a_series_is_downloaded_once_and_only_on_request(tmp_path, publisher):
    address, asked = publisher
    assert not Files().download_series
    for _ in range(2):
        download("intermediary", f"{address}/zip", tmp_path / "file")
    assert asked == ["/zip"]
    assert read_series("intermediary", tmp_path / "file")["capital_ratio"][1] == 0.062


def test_fred_alone_gets_urllibs_own_user_agent(tmp_path, publisher, monkeypatch):
    assert urlsplit(SERIES_URLS["recession"]).hostname in downloads.PLAIN_AGENT_HOSTS
    download("intermediary", f"{publisher[0]}/for/optrisk", tmp_path / "other")
    monkeypatch.setattr(downloads, "PLAIN_AGENT_HOSTS", {"127.0.0.1"})
    download("intermediary", f"{publisher[0]}/for/Python-urllib", tmp_path / "fred")


@pytest.mark.parametrize(
    ("page", "message"), [("cut", "cut short"), ("gone", "404"), ("html", "/html has no column")]
)
def test_a_failed_download_leaves_no_file(tmp_path, publisher, page, message):
    with pytest.raises(InputError, match=message):
        download("intermediary", f"{publisher[0]}/{page}", tmp_path / "file")
    assert not list(tmp_path.iterdir())
