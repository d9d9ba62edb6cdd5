"""What the configured source supplies, and from which files. The Snakefile imports this."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any, get_args

from optrisk.errors import InputError
from optrisk.market.files.settings import TableName
from optrisk.market.locations import SERIES_URLS, named_files, series_files
from optrisk.market.wrds.catalogue import pulled
from optrisk.market.wrds.recognition import export_files, supplied_by

SIMULATED_TABLES = ["quotes", "prices", "dividends", "members", "sectors", "earnings"]
SIMULATED_SERIES = ["factors", "momentum", "vix", "recession", "intermediary", "index_close"]


class Sources:
    """Each table and series comes from one place: the simulation, WRDS, a file or a download."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._config, self._files = config, config["files"]
        self.supplied = {"index"} if config["index"] else set()
        self.from_wrds: list[str] = []  # Tables and series, downloaded or exported.
        self.exports: dict[str, str] = {}  # WRDS web exports by key,
        self.exports_read: dict[str, list[str]] = {}  # and those that each table reads.
        self.users_files: dict[str, dict[str, str]] = {}  # For each table, its files by key.
        self.series_urls: dict[str, str] = {}
        self.series_files: dict[str, str] = {}
        if config["source"] == "simulated":  # Real series would mean nothing beside it.
            self.supplied |= {*SIMULATED_TABLES, *SIMULATED_SERIES, "truth"}
            return
        if config["source"] == "wrds":
            self._plan_downloads()
        else:
            self._find_files()
        self.supplied |= {*self.from_wrds, *self.users_files}
        self._find_series()

    def lacking(self, needs: Iterable[str]) -> str:
        """Why the source cannot meet `needs`; empty if it can."""
        missing = ", ".join(name for name in needs if name not in self.supplied)
        return missing and (
            f"Needs {missing}, which source '{self._config['source']}' does not supply with this "
            "configuration (see docs/data.md)."
        )

    def _plan_downloads(self) -> None:
        index, wrds = self._config["index"], self._config["wrds"]
        if index == "INDEX":
            raise InputError(
                "source is wrds, so set index to SPX, to another index's ticker, or to null."
            )
        if not index and not wrds["stocks"]:
            raise InputError(
                "index is null and wrds.stocks is empty, so there is nothing to download."
            )
        self.from_wrds = pulled(wrds["stocks"], index, wrds["without"])

    def _find_files(self) -> None:
        files = self._files
        if files["quotes"] and files["wrds_exports"]:
            raise InputError("Set files.quotes or files.wrds_exports, not both.")
        if files["wrds_exports"]:
            self.exports = export_files(files["wrds_exports"])
            self.exports_read = supplied_by(self.exports.values())
            # A table that the user gives beside the exports takes their place.
            self.from_wrds = [name for name in self.exports_read if not files.get(name)]
        elif not files["quotes"]:
            raise InputError(
                "source is files, so set files.quotes or files.wrds_exports (see docs/data.md)."
            )
        tables = [name for name in ("quotes", *get_args(TableName)) if files[name]]
        self.users_files = {name: named_files(f"files.{name}", files[name]) for name in tables}

    def _find_series(self) -> None:
        if self._files["download_series"]:
            self.series_urls = SERIES_URLS | self._files["series_urls"]
        # Another address gets another file, so that no download is ever replaced.
        folder = f"{self._config['data']}/downloads"
        files = {
            name: f"{folder}/{name}-{hashlib.sha256(url.encode()).hexdigest()[:10]}"
            for name, url in self.series_urls.items()
        }
        files |= series_files(self._files["series"], self._config["index"])
        self.series_files = {name: files[name] for name in files if name not in self.supplied}
        self.supplied |= set(self.series_files)
