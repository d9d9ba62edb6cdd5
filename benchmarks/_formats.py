"""Quotes in the formats and layouts that users' files have."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support.workbook import write_workbook

Write = Callable[[pd.DataFrame, Path], object]


def _as_symbols(quotes: pd.DataFrame) -> pd.DataFrame:
    strikes = (1000 * quotes["strike"]).round().astype(int).astype(str).str.zfill(8)
    symbols = "SPXW" + quotes["expiry"].dt.strftime("%y%m%d") + quotes["type"] + strikes
    return quotes.drop(columns=["underlying", "expiry", "type", "strike"]).assign(symbol=symbols)


def _side_by_side(quotes: pd.DataFrame) -> pd.DataFrame:
    keys = ["underlying", "date", "expiry", "strike", "spot", "rate"]
    sides = [
        quotes[quotes["type"] == kind].set_index(keys)[["bid", "ask"]].add_prefix(prefix)
        for kind, prefix in (("C", "call_"), ("P", "put_"))
    ]
    return pd.concat(sides, axis=1).reset_index()


def _as_volatilities(quotes: pd.DataFrame) -> pd.DataFrame:
    """A made-up smile at the quotes' strikes."""
    live = quotes[quotes["expiry"] > quotes["date"]]
    smile = 0.22 - 0.1 * np.tanh(3 * np.log(live["strike"] / live["spot"]))
    return live.drop(columns=["bid", "ask", "style", "volume"]).assign(implied_vol=smile)


def _write_excel(quotes: pd.DataFrame, path: Path) -> None:
    write_workbook(path, [list(quotes), *quotes.itertuples(index=False)])


def _write_json(quotes: pd.DataFrame, path: Path) -> None:
    quotes.astype({"date": str, "expiry": str}).to_json(path, orient="records")


_write_stata = partial(
    pd.DataFrame.to_stata, convert_dates={"date": "td", "expiry": "td"}, write_index=False
)
_as_it_is = pd.DataFrame.copy

# The suffix, the layout, and the writer if it is not that of CSV.
FORMATS: dict[str, tuple[str, Callable[[pd.DataFrame], pd.DataFrame], Write | None]] = {
    "Excel": (".xlsx", _as_it_is, _write_excel),
    "Stata": (".dta", _as_it_is, _write_stata),
    "JSON": (".json", _as_it_is, _write_json),
    "contracts' symbols": (".csv", _as_symbols, None),
    "calls beside puts": (".csv", _side_by_side, None),
    "implied volatilities": (".csv", _as_volatilities, None),
}
