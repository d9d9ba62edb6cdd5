"""What the study's jobs of fits share: one shard of a year's quotes, fitted piece by piece."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from optrisk.density.columns import DAY_KEYS
from optrisk.density.fit import Fitted
from optrisk.density.method import Method
from optrisk.density.store import Outcome, fit_and_write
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
    path: PathLike | None,
    keep: Callable[[Fitted], Fitted] = lambda fitted: fitted,
    **shared: Any,
) -> Outcome:
    """`fit_and_write` with a job's `settings`, and the dividends that those `paid` foretell."""
    method, offered = Method(**settings["method"]), list[pd.DataFrame]()

    def with_dividends() -> Iterator[tuple[pd.DataFrame, pd.DataFrame | None]]:
        for quotes in filter(len, pieces):
            dividends = None if paid is None else expected_dividends(paid, quotes)
            yield with_market(quotes, dividends, futures=settings["futures"]), dividends

    def watched(fitted: Fitted) -> Fitted:
        if method.is_users:  # It never sees the chains that the market or the filters refuse.
            offered.append(fitted.quotes[CHAIN_KEYS].drop_duplicates())
        return keep(fitted)

    outcome = fit_and_write(
        with_dividends(),
        [(method, settings["options"])],
        path,
        with_metrics=True,
        keep=watched,
        tail_level=settings["tail_level"],
        **shared,
    )
    if outcome.metrics.empty and sum(map(len, offered)) >= FAILURES_TO_STOP:
        reasons = outcome.skipped.merge(pd.concat(offered), on=CHAIN_KEYS)["reason"]
        raise InputError(f"{method.name} fitted no chain: {reasons.mode()[0]}")
    return outcome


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
