"""The files of `optrisk ipca`, and how to know them without a record."""

import csv
from pathlib import Path

from optrisk.io.output_folder import OutputFiles
from optrisk.io.ownership import head

_TABLES = ("loadings", "factors", "managed", "r2", "tests", "forecast_factors")
_TABLES_ON_REQUEST = ("portfolio_returns", "portfolio_weights", "predictions")
_STARTS = {
    "r2": b"sample,total,predictive,",
    "tests": b"test,characteristic,r2_reduction,statistic,pvalue\n",
}


def _recognises(path: Path) -> bool:
    """Two tables have fixed headers. The others must be beside one, and agree with the loadings."""
    fixed = [n for n, start in _STARTS.items() if head(path.with_stem(n)).startswith(start)]
    if path.stem in _STARTS or not fixed:
        return path.stem in fixed
    loadings = _rows(path.with_stem("loadings"))
    if loadings[0][0] != "characteristic":
        return False
    factors = [name for name in loadings[0][1:] if name != "alpha"]
    characteristics = [row[0] for row in loadings[1:]]
    agreeing = [
        name
        for name in ("factors", "managed", "forecast_factors")
        if _rows(path.with_stem(name))[0][1:] == (characteristics if name == "managed" else factors)
    ]
    return bool(agreeing) if path.stem == "loadings" else path.stem in agreeing


def _rows(path: Path) -> list[list[str]]:
    text = path.read_text("utf-8", errors="replace") if path.is_file() else ""
    try:
        return [row for row in csv.reader(text.splitlines()) if row] or [[""]]
    except csv.Error:
        return [[""]]


IPCA_FILES = OutputFiles([f"{name}.csv" for name in _TABLES + _TABLES_ON_REQUEST], _recognises)
