"""The day's market: the time, spot, rate and forward of each chain, or why it has none.

They are worked out for each underlying and day from all its expiries, and from nothing else. An
input stays unless the quotes contradict it. See docs/market.md.
"""

from typing import TypeVar

import numpy as np
import pandas as pd

from optrisk.io.categories import labels
from optrisk.io.rows import Rows
from optrisk.market.lazy_frames import MARKET_WORDS, to_frame
from optrisk.market.reading.given import Notes
from optrisk.market.tables import chain_starts
from optrisk.options.day_forwards import DayForwards

# Besides `spot` and `rate`, which it completes. `lowest_forward` is below `forward` where the
# dividends are unknown and no quotes measure them, and `lowest_spot` below `spot` where a stale one
# cannot be told from a dividend. `spot_gap` is the spot over the given one, less one, and `caution`
# a word for the column `quality`. `own_future` is one where each expiry may be on another future.
MARKET_NUMBERS = [
    *("years", "forward", "forward_error", "discount"),
    *("lowest_forward", "lowest_spot", "spot_gap", "own_future"),
]

NOTABLE_RATE_GAP = 0.01  # Bills and the rates in options usually differ by less.

Quotes = TypeVar("Quotes", pd.DataFrame, Rows)


def with_market(
    quotes: Quotes,
    dividends: pd.DataFrame | None = None,
    *,
    futures: bool = False,
    checks: bool = True,
    notes: Notes | None = None,
) -> Quotes:
    """`quotes`, in chain order, with the columns of `day_markets`, unless they have them."""
    if "forward_error" in quotes:
        return quotes
    rows = Rows.of(quotes)
    markets = _markets(rows, dividends, futures, checks)
    if notes is not None:
        _count_changes(markets, notes)
    chain = np.repeat(np.arange(len(markets)), np.diff(chain_starts(rows)))
    added = {
        name: markets[name][chain] for name in ("spot", "rate", *MARKET_NUMBERS, *MARKET_WORDS)
    }
    if isinstance(quotes, Rows):
        return quotes.only([name for name in quotes if name not in added]).assign(**added)
    others = quotes.drop(columns=list(added), errors="ignore")
    return pd.concat([others, Rows(added, quotes.index).frame()], axis=1)


def day_markets(
    quotes: pd.DataFrame,
    dividends: pd.DataFrame | None = None,
    *,
    futures: bool = False,
    checks: bool = True,
) -> pd.DataFrame:
    """A row for each chain: its keys, `spot`, `rate`, `MARKET_NUMBERS` and `MARKET_WORDS`.

    With `futures`, each chain's spot is its own forward. Without `checks`, the given spot stays
    and no chain is refused for what its quotes say.
    """
    return to_frame(_markets(Rows.of(quotes), dividends, futures, checks))


def _markets(quotes: Rows, dividends: pd.DataFrame | None, futures: bool, checks: bool) -> Rows:
    with np.errstate(all="ignore"):  # NaN stands for whatever is unknown.
        market = DayForwards(quotes, dividends, futures, checks)
        market.settle_rates()
        market.settle_spots()
        market.settle_forwards()
    names = ["spot", "rate", *(n for n in MARKET_NUMBERS if n not in ("spot_gap", "own_future"))]
    columns = {name: getattr(market, name) for name in names}
    columns["lowest_spot"] = np.fmin(market.lowest_spot, market.spot)
    columns["spot_gap"] = market.spot / market.given_spot - 1
    columns["own_future"] = (market.is_volatility | market.futures).astype(float)
    columns["rate_gap"] = market.rate - market.given_rate
    for name in MARKET_WORDS:
        columns[name] = labels(getattr(market, name), np.arange(len(market.day)))
    return market.keys.assign(**columns)


def _count_changes(markets: Rows, notes: Notes) -> None:
    is_sound = markets["fault"] == ""
    for name, least in (("spot", 0.0), ("rate", NOTABLE_RATE_GAP)):
        gap = markets[f"{name}_gap"][is_sound]
        sentence = f"Inferred the {name} of {{}} chain(s) from put-call parity."
        notes.count(sentence, np.isnan(gap).sum())
        sentence = (
            f"Took the {name} of {{}} chain(s) from the quotes, which contradict the given one."
        )
        notes.count(sentence, (np.abs(gap) > least).sum())
