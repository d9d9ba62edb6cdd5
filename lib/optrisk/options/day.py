"""The day's market: the time, spot, rate and forward of each chain, or why it has none.

They are worked out for each underlying and day from all its expiries, and from nothing else. An
input stays unless the quotes contradict it. See docs/market.md.
"""

import numpy as np
import pandas as pd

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
MARKET_WORDS = ["caution", "fault"]

NOTABLE_RATE_GAP = 0.01  # Bills and the rates in options usually differ by less.


def with_market(
    quotes: pd.DataFrame,
    dividends: pd.DataFrame | None = None,
    *,
    futures: bool = False,
    checks: bool = True,
    notes: Notes | None = None,
) -> pd.DataFrame:
    """`quotes`, in chain order, with the columns of `day_markets`, unless they have them."""
    if "forward_error" in quotes:
        return quotes
    markets = day_markets(quotes, dividends, futures=futures, checks=checks)
    if notes is not None:
        _count_changes(markets[markets["fault"] == ""], notes)
    chain = np.repeat(np.arange(len(markets)), np.diff(chain_starts(quotes)))
    names = ["spot", "rate", *MARKET_NUMBERS, *MARKET_WORDS]
    added = markets[names].take(chain).set_axis(quotes.index)
    return pd.concat([quotes.drop(columns=names, errors="ignore"), added], axis=1)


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
    with np.errstate(all="ignore"):  # NaN stands for whatever is unknown.
        market = DayForwards(quotes, dividends, futures, checks)
        market.settle_rates()
        market.settle_spots()
        market.settle_forwards()
    return _frame(market)


def _count_changes(markets: pd.DataFrame, notes: Notes) -> None:
    for name, least in (("spot", 0.0), ("rate", NOTABLE_RATE_GAP)):
        gap = markets[f"{name}_gap"]
        notes.count(f"Inferred the {name} of {{}} chain(s) from put-call parity.", gap.isna().sum())
        sentence = (
            f"Took the {name} of {{}} chain(s) from the quotes, which contradict the given one."
        )
        notes.count(sentence, (gap.abs() > least).sum())


def _frame(market: DayForwards) -> pd.DataFrame:
    names = ["spot", "rate", *(n for n in MARKET_NUMBERS if n not in ("spot_gap", "own_future"))]
    columns = {name: getattr(market, name) for name in names}
    columns["lowest_spot"] = np.fmin(market.lowest_spot, market.spot)
    columns["spot_gap"] = market.spot / market.given_spot - 1
    columns["own_future"] = (market.is_volatility | market.futures).astype(float)
    columns["rate_gap"] = market.rate - market.given_rate
    words = {
        name: pd.Categorical.from_codes(*pd.factorize(getattr(market, name)), validate=False)
        for name in MARKET_WORDS
    }
    return pd.concat([market.keys, pd.DataFrame(columns | words)], axis=1)
