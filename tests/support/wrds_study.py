"""The WRDS stand-in's account, and the steps of the rules, called in this process."""

import os
from pathlib import Path

import pandas as pd

from optrisk.io.storage import read_parquet, write_parquet
from optrisk.market.tables import SCHEMAS, to_arrow
from optrisk.market.wrds.catalogue import MEMBERSHIP, NEEDS, RAW, SERIES
from optrisk.market.wrds.downloads import download, requests_for
from optrisk.market.wrds.dropped import Dropped
from optrisk.market.wrds.exports import unpack_export
from optrisk.market.wrds.option_prices import write_quotes
from optrisk.market.wrds.raw import RawTables, schema_of, write_listing
from optrisk.market.wrds.recognition import export_files
from optrisk.market.wrds.securities import list_securities
from optrisk.market.wrds.series import series_table
from optrisk.market.wrds.settings import Wrds
from optrisk.market.wrds.tables import CONVERSIONS
from support.postgres import LOOPBACK
from support.wrds_market import YEARS, expected

USER, PASSWORD = "researcher", "made-up-Pa55word"


def settings(port, **changes):
    """The section `wrds` for the stand-in, which licenses cboe_all but not its alias."""
    server = {"host": LOOPBACK, "port": port, "database": "postgres", "sslmode": "disable"}
    return server | {"user": USER, "schemas": {"cboe": "cboe_all"}} | changes


def use_password(monkeypatch, folder, password=PASSWORD):
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)
    pgpass = folder / "pgpass"
    pgpass.write_text(f"{LOOPBACK}:*:postgres:{USER}:{password}\n")
    pgpass.chmod(0o600)
    monkeypatch.setenv("PGPASSFILE", str(pgpass))


class Study:
    """Converts the raw tables that `raw` gives."""

    def __init__(self, folder, index, stocks):
        self.folder, self.index, self.stocks = Path(folder), index, stocks
        self.dropped = Dropped()

    def securities(self):
        return list_securities(self.raw("securities", []), self.index, self.stocks).to_pandas()

    def table(self, name, year=None):
        self.dropped = Dropped()
        if name in SERIES:
            return series_table(name, self.raw(name, YEARS), YEARS, self.dropped)
        securities = self.securities()
        arguments = self.raw(name, [year], securities), securities, year, self.dropped
        if name == "quotes":
            write_quotes(*arguments, self.folder / "quotes.parquet")
            return read_parquet(self.folder / "quotes.parquet")
        return to_arrow(CONVERSIONS[name](*arguments), SCHEMAS[name]).to_pandas()


class Pulled(Study):
    def __init__(self, folder, port, index="SPX", run="first", **changes):
        self.wrds, self.run = Wrds(**settings(port, **changes)).model_dump(), run
        super().__init__(folder, index, self.wrds["stocks"])

    def raw(self, target, years, securities=None):
        names = NEEDS[target]
        if target == "securities" and self.stocks == "sp500":
            names = names + MEMBERSHIP
        tables = self.wrds["schemas"], self.wrds["members_table"]
        requests = requests_for(names, years, securities, *tables)
        parts = download(requests, self.folder / "downloads", self.wrds, self.run)
        write_listing(parts, self.folder / "listing.json")
        return RawTables([self.folder / "listing.json"])


class Exported(Study):
    def __init__(self, exports, folder, index="SPX", date_order=None):
        super().__init__(folder, index, "all")
        self.listings = []
        for key, file in export_files(str(exports)).items():
            self.listings.append(self.folder / f"{key}.json")
            unpack_export(file, self.folder / key, self.listings[-1], date_order)

    def raw(self, *_):
        return RawTables(self.listings)


class Typed(Study):
    """Raw tables of one year, typed into a test."""

    def __init__(self, folder, year, index=None, stocks="all", **frames):
        super().__init__(folder, index, stocks)
        parts = []
        for name, frame in frames.items():
            file = self.folder / f"{name}.parquet"
            write_parquet(to_arrow(frame, schema_of(RAW[name])), file)
            parts.append({"table": name, "year": RAW[name].dated_by and year, "file": file})
        write_listing(parts, self.folder / "listing.json")

    def raw(self, *_):
        return RawTables([self.folder / "listing.json"])


def assert_is_direct(table, name, year, underlyings=None):
    """Equal to the simulated source's table, but for rounding in changes of unit."""
    wanted = expected(name, year)
    if underlyings is not None:
        wanted = wanted[wanted["underlying"].isin(underlyings)].reset_index(drop=True)
    assert len(wanted)
    pd.testing.assert_frame_equal(table, wanted, rtol=1e-13, atol=0)
