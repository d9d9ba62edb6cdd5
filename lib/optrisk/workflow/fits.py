"""What the study's jobs of fits share: one shard of a year's quotes, fitted piece by piece."""

import statistics
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from optrisk.density.columns import DAY_KEYS
from optrisk.density.fit import Fitted, fit_chains
from optrisk.density.method import Method
from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.market.dividends import expected_dividends
from optrisk.market.tables import CHAIN_KEYS, quote_dates, stream_quotes
from optrisk.options.day import with_market

QUOTES_AT_ONCE = 200_000
FAILURES_TO_STOP = 10  # A user's method that fails this often, and never succeeds, is broken.
STORED_CURVES = ["x", "pdf", "pdf_low", "pdf_high"]


def shard_quotes(file: PathLike, settings: Mapping[str, Any]) -> Iterator[pd.DataFrame]:
    """The quotes on this shard's share of the file's dates, never splitting an underlying's day."""
    dates = quote_dates(file)
    share = np.array_split(np.arange(len(dates)), settings["shards"])[settings["shard"]]
    return stream_quotes(file, dates=dates[share], rows=QUOTES_AT_ONCE)


def days_of(chains: pd.DataFrame, quotes: PathLike) -> Iterator[pd.DataFrame]:
    """All the quotes in a file that share an underlying and date with one of `chains`."""
    dates, days = pd.DatetimeIndex(chains["date"].unique()), chains[DAY_KEYS].drop_duplicates()
    pieces = stream_quotes(quotes, dates=dates, rows=QUOTES_AT_ONCE)
    return (piece.merge(days, on=DAY_KEYS) for piece in pieces)


def fit_pieces(
    pieces: Iterable[pd.DataFrame],
    paid: pd.DataFrame | None,
    settings: Mapping[str, Any],
    **how: Any,
) -> Iterator[Fitted]:
    """Fit each with a job's `settings`, and with the dividends that those `paid` foretell."""
    method, has_fitted, failures = Method(**settings["method"]), False, list[str]()
    how |= settings["options"] | {"tail_level": settings["tail_level"]}
    for quotes in filter(len, pieces):
        dividends = None if paid is None else expected_dividends(paid, quotes)
        quotes = with_market(quotes, dividends, futures=settings["futures"])
        fitted = fit_chains(quotes, method, dividends=dividends, **how)
        has_fitted |= not fitted.metrics.empty
        if method.is_users and not has_fitted:
            # It never sees the chains that the market or the filters refuse.
            offered = fitted.quotes[CHAIN_KEYS].drop_duplicates()
            failures += fitted.skipped.merge(offered, on=CHAIN_KEYS)["reason"].tolist()
        yield fitted
    if not has_fitted and len(failures) >= FAILURES_TO_STOP:
        raise InputError(f"{method.name} fitted no chain: {statistics.mode(failures)}")


def only_of(chains: pd.DataFrame, fitted: Fitted) -> Fitted:
    """The fits and failures of `chains` alone, with the curves that the study stores."""
    wanted = pd.MultiIndex.from_frame(chains[CHAIN_KEYS])
    fits, failures = (
        np.flatnonzero(pd.MultiIndex.from_frame(rows[CHAIN_KEYS]).isin(wanted))
        for rows in (fitted.metrics, fitted.skipped)
    )
    stored = [name for name in STORED_CURVES if name in fitted.curves]
    return replace(
        fitted,
        metrics=fitted.metrics.iloc[fits],
        curves={name: [fitted.curves[name][row] for row in fits] for name in stored},
        skipped=fitted.skipped.iloc[failures],
    )
