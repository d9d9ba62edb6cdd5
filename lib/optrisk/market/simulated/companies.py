"""The index and the companies: prices, dividends, splits, delistings and index membership."""

from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_uppercase as letters

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats, Ints
from optrisk.market.simulated.economy import ORIGIN, SECTORS, Economy, Stream, generator, sector_of

INDEX_START = 500.0
DELISTING_CHANCE = 0.02  # At each of a company's own jumps.
SHORTEST_LIFE = 500  # Trading days.
INDEX_EXIT, INDEX_ENTRY = 0.03, 0.45  # Chances a year.
# Dividends are fixed this many quarters ahead, so that every option's are known when it is priced.
DECLARED_AHEAD = 5
SPLIT_ABOVE, REVERSE_SPLIT_BELOW = 130.0, 12.0
SPLIT_NOTICE = 20  # Trading days.


@dataclass(frozen=True)
class Underlying:
    """Arrays run over all the economy's days, and `close` is NaN while it is not listed.

    `dividend` is the cash that goes ex on each day, for a share of that day. It continues after a
    delisting, which nobody foresees. `liquidity` is between zero and one.
    """

    name: str
    column: int
    close: Floats
    split_factor: Floats
    dividend: Floats
    liquidity: Floats
    first_shares: float
    member_years: frozenset[int]

    @property
    def is_index(self) -> bool:
        return self.column == 0

    @property
    def listed(self) -> Bools:
        return np.isfinite(self.close)


def index_level(economy: Economy) -> Floats:
    growth = economy.shock[:, 0] + economy.accrued(economy.rate - economy.index_yield)
    return np.round(INDEX_START * np.exp(np.cumsum(growth)), 2)


def underlyings(economy: Economy, year: int, index: str | None) -> list[Underlying]:
    """All that is listed at some time in `year`, by name."""
    level = index_level(economy)
    in_year = economy.days.year == year
    found = [
        company
        for column in range(1, economy.shock.shape[1])
        for company in _successive_companies(economy, column, level)
        if company.listed[in_year].any()
    ]
    if index is not None:
        ones = np.ones(len(level))
        found.append(Underlying(index, 0, level, ones, 0.0 * ones, ones, np.nan, frozenset()))
    return sorted(found, key=lambda underlying: underlying.name)


def _successive_companies(economy: Economy, column: int, level: Floats) -> Iterator[Underlying]:
    """A company leaves on one of its own jumps, and another takes its seat the next day."""
    jumps = np.flatnonzero(economy.jumped[:, column])
    first = generation = 0
    while first < len(economy.days):
        rng = generator(economy.seed, Stream.COMPANY, column, generation)
        fatal = jumps[jumps >= first + SHORTEST_LIFE][rng.geometric(DELISTING_CHANCE) - 1 :]
        stop = int(fatal[0]) + 1 if len(fatal) else len(economy.days)
        yield _company(economy, column, generation, slice(first, stop), level, rng)
        first, generation = stop, generation + 1


def _company(
    economy: Economy,
    column: int,
    generation: int,
    life: slice,
    level: Floats,
    rng: np.random.Generator,
) -> Underlying:
    first_price = rng.uniform(30.0, 90.0)
    dividend_yield = rng.uniform(0.005, 0.035) * (rng.random() < 0.8)
    ex_days = _quarter_starts(economy.days) + rng.integers(2, 56)
    growth = np.cumsum(economy.shock[:, column] + economy.accrued(economy.rate))
    value, split_factor, dividend = _pay_and_split(
        first_price * np.exp(growth - growth[life.start]),
        ex_days[ex_days > life.start],
        first_dividend=0.25 * dividend_yield * first_price,
        payout=0.25 * dividend_yield,
    )
    close = np.full(len(value), np.nan)
    close[life] = np.maximum(np.round(value / split_factor, 2), 0.01)[life]

    # Size is measured against the index, so that liquidity does not trend with the market.
    typical_size = 2.5e7 * level
    shares = round(typical_size[life.start] * np.exp(economy.traits.size[column]) / first_price, -3)
    liquidity = 1.0 / (1.0 + (0.6 * typical_size / (shares * value)) ** 1.3)
    members = _member_years(economy.days[life], rng)
    name = _ticker(column, generation)
    return Underlying(name, column, close, split_factor, dividend, liquidity, shares, members)


def _quarter_starts(days: pd.DatetimeIndex) -> Ints:
    quarters = days.to_numpy().astype("datetime64[M]").astype(int) // 3
    return np.flatnonzero(np.diff(quarters, prepend=-1))


def _pay_and_split(
    reinvested: Floats, ex_days: Ints, first_dividend: float, payout: float
) -> tuple[Floats, Floats, Floats]:
    """The value of an original share, the split factor and the dividend on each day.

    On each ex-date the board also declares a later dividend, and splits a price out of range.
    """
    dividend = np.zeros(len(reinvested))
    paid_out = np.zeros(len(reinvested))
    splits = np.ones(len(reinvested))
    declared = [first_dividend] * DECLARED_AHEAD
    kept = split_factor = 1.0
    for quarter, day in enumerate(ex_days.tolist()):
        value = kept * float(reinvested[day])
        amount = round(min(declared[quarter], 0.1 * value) / split_factor, 3)
        dividend[day] = amount
        paid_out[day] = amount * split_factor / reinvested[day]
        kept -= float(paid_out[day])
        declared.append(0.7 * declared[-1] + 0.3 * payout * value)
        price = value / split_factor
        ratio = 2.0 if price > SPLIT_ABOVE else 0.25 if price < REVERSE_SPLIT_BELOW else 1.0
        if day + SPLIT_NOTICE < len(splits):
            splits[day + SPLIT_NOTICE] = ratio
            split_factor *= ratio
    return reinvested * (1.0 - np.cumsum(paid_out)), np.cumprod(splits, dtype=float), dividend


def _member_years(life: pd.DatetimeIndex, rng: np.random.Generator) -> frozenset[int]:
    """Founders start in the index and later companies outside it; it is reviewed each January."""
    years = set()
    member = life[0].year == ORIGIN
    for year in range(life[0].year + 1, life[-1].year + 1):
        member = rng.random() < (1.0 - INDEX_EXIT if member else INDEX_ENTRY)
        if member:
            years.add(year)
    return frozenset(years)


def _ticker(column: int, generation: int) -> str:
    """The sector's initial, X, two letters for the seat, and a fifth letter for a successor."""
    high, low = divmod((column - 1) // len(SECTORS), len(letters))
    successor = letters[generation] if generation else ""
    return f"{SECTORS[sector_of(column)][0].upper()}X{letters[high]}{letters[low]}{successor}"
