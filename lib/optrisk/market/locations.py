"""Where the user's files and the public series are. The Snakefile imports this; keep it light."""

import glob
import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from optrisk.errors import InputError

MAX_FILES = 10_000

_FRENCH = "https://mba.tuck.dartmouth.edu/pages/faculty/ken.french/ftp"
_FRED = "https://fred.stlouisfed.org/graph/fredgraph.csv?id="
SERIES_URLS = {
    "factors": f"{_FRENCH}/F-F_Research_Data_Factors_daily_CSV.zip",
    "momentum": f"{_FRENCH}/F-F_Momentum_Factor_daily_CSV.zip",
    "vix": "https://cdn.cboe.com/api/global/us_indices/daily_prices/VIX_History.csv",
    "recession": f"{_FRED}USREC",
    # Later releases change their name each time, and lack the daily risk factor before 2008.
    "intermediary": "https://asaf.manela.org/papers/hkm/intermediarycapitalrisk/"
    "He_Kelly_Manela_Factors.zip",
    "bills": f"{_FRED}DTB3",
}

# How publishers' file names begin, best first. Cboe's and an index's closes have the same header.
_FILE_NAMES = {
    "factors": ["F-F_Research_Data_Factors_daily"],
    "momentum": ["F-F_Momentum_Factor_daily"],
    "vix": ["VIX_History", "VIXCLS"],
    "recession": [r"USREC\b"],
    "intermediary": ["He_Kelly_Manela_Factors_daily", r"He_Kelly_Manela_Factors\.zip"],
    "bills": ["DTB3"],
}
_SP500_NAMES = ["SPX", "GSPC", "SP500"]


def named_files(setting: str, entries: Iterable[str]) -> dict[str, str]:
    """The files that a setting names, each under a key that depends on its own path alone."""
    files: list[Path] = []
    for entry in entries:
        path = Path(entry).expanduser()
        if path.is_dir():
            found = _visible_files(path)
        else:
            found = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))
        if not found:
            raise InputError(f"{setting}: there is no file at {entry}.")
        files += found
    if len(files) > MAX_FILES:
        raise InputError(f"{setting} names over {MAX_FILES:,} files; join them by month or year.")
    if braced := [file for file in files if "{" in str(file)]:
        raise InputError(
            f"{setting}: Snakemake cannot read a path with braces; rename {braced[0]}."
        )
    return {_key(file): str(file) for file in files}


def series_files(series: str | Mapping[str, str] | None, index: str | None) -> dict[str, str]:
    """The file of each series that the setting supplies."""
    if not isinstance(series, str):
        files = {name: Path(file).expanduser() for name, file in (series or {}).items()}
        for name, file in files.items():
            if not file.is_file():
                raise InputError(f"files.series.{name}: there is no file at {file}.")
        return {name: str(file) for name, file in files.items()}
    folder = Path(series).expanduser()
    if not folder.is_dir():
        raise InputError(f"files.series: {series} is not a folder.")
    # A study without an index of its own takes the S&P 500 as the market.
    symbols = _SP500_NAMES if index in (None, "SPX") else [str(index)]
    closes = [rf"\^?{re.escape(symbol)}(?![a-z])" for symbol in symbols]
    candidates = _visible_files(folder)
    found = {
        name: _best_match(name, [rf"{name}\.", *patterns], candidates)
        for name, patterns in {**_FILE_NAMES, "index_close": closes}.items()
    }
    return {name: str(file) for name, file in found.items() if file}


def _best_match(name: str, patterns: list[str], files: list[Path]) -> Path | None:
    for pattern in patterns:
        matches = [file for file in files if re.match(pattern, file.name, re.IGNORECASE)]
        matches = [file for file in matches if file.suffix.lower() != ".zip"] or matches
        if len(matches) > 1:
            raise InputError(
                f"files.series: {' and '.join(map(str, matches))} could each be {name}. "
                "Keep one, or write the setting as name: file."
            )
        if matches:
            return matches[0]
    return None


def _visible_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file() and path.name[0] != ".")


def _key(file: Path) -> str:
    readable = re.sub(r"[^A-Za-z0-9]+", "-", file.stem)[:40].strip("-")
    return f"{readable}-{hashlib.sha256(bytes(file)).hexdigest()[:10]}"
