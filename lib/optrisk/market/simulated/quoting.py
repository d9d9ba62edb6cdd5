"""A year of option quotes, priced from the state of the economy."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats, Ints
from optrisk.market.simulated import listings
from optrisk.market.simulated.chains import chain_keys, laws_of, list_chains, table_order
from optrisk.market.simulated.companies import Underlying
from optrisk.market.simulated.economy import Stream, generator
from optrisk.market.simulated.market import SimulatedMarket
from optrisk.market.simulated.trading import bid_and_ask, volume_and_interest
from optrisk.market.simulated.transform import put_values
from optrisk.pricing.american import early_exercise_premia
from optrisk.pricing.black import implied_total_vols

CHAINS_PER_BATCH = 4000


class Board(NamedTuple):
    """A year's chains in the table's order. Chain i holds `strikes` first[i] to stop[i]."""

    chains: np.ndarray
    first: Ints
    stop: Ints
    strikes: listings.Strikes


def simulate_quotes(
    market: SimulatedMarket,
    *,
    stock_days: str,
    earnings_days: Sequence[int],
    stock_months: int,
    strike_density: float,
) -> Iterator[pd.DataFrame]:
    """The quotes table in pieces, in order."""
    if not market.underlyings:
        return
    days = [_full_days(market, each, stock_days, earnings_days) for each in market.underlyings]
    board = _list_board(market, days, stock_months, strike_density)
    rng = generator(market.economy.seed, Stream.QUOTES, market.year)
    for start in range(0, len(board.chains), CHAINS_PER_BATCH):
        batch = slice(start, start + CHAINS_PER_BATCH)
        part = Board(board.chains[batch], board.first[batch], board.stop[batch], board.strikes)
        yield _quote(market, part, rng)


def _full_days(
    market: SimulatedMarket, underlying: Underlying, stock_days: str, earnings_days: Sequence[int]
) -> Ints:
    """The days on which every expiry is quoted. On the others only the nearest is."""
    days = market.listed_days(underlying)
    if underlying.is_index or stock_days == "all":
        return days
    announcements = np.flatnonzero(market.economy.announced[:, underlying.column])
    before_earnings = np.add.outer(announcements, np.array(earnings_days, dtype=int)).ravel()
    return np.intersect1d(days, np.r_[market.wednesdays, market.month_ends, before_earnings])


def _list_board(
    market: SimulatedMarket, full_days: list[Ints], stock_months: int, density: float
) -> Board:
    expiries = listings.expiry_days(market.economy)
    all_chains, ranges, all_strikes = [], [], []
    offset = 0
    for rank, underlying in enumerate(market.underlyings):
        days = market.listed_days(underlying)
        cycles = listings.cycles(underlying, expiries, days, stock_months)
        chains = list_chains(market, rank, cycles, days)
        nearest = expiries[expiries.searchsorted(chains["day"], side="right")]
        chains = chains[np.isin(chains["day"], full_days[rank]) | (chains["expiry_day"] == nearest)]
        all_chains.append(chains)
        for number in np.unique(chains["cycle"]):
            quoted = chains["day"][chains["cycle"] == number]
            strikes = listings.list_strikes(underlying, cycles[number], quoted[-1], density)
            ranges.append(offset + np.array(listings.live_strikes(underlying, strikes, quoted)))
            all_strikes.append(strikes)
            offset += len(strikes.strike)
    chains = np.concatenate(all_chains)
    order = table_order(chains)
    first, stop = np.concatenate(ranges, axis=1)[:, order]
    columns = map(np.concatenate, zip(*all_strikes, strict=True))
    return Board(chains[order], first, stop, listings.Strikes(*columns))


def _quote(market: SimulatedMarket, board: Board, rng: np.random.Generator) -> pd.DataFrame:
    chains, counts = board.chains, board.stop - board.first
    starts = np.r_[0, np.cumsum(counts)]
    chain, place = listings.ragged(counts)
    listing = board.first[chain] + place
    listing = listing[np.lexsort((board.strikes.strike[listing], chain))]
    moneyness = board.strikes.strike[listing] / chains["forward"][chain]
    puts = put_values(*laws_of(market, chains), starts, moneyness)
    # Where no time value is left, the premium is that of a stock that stands still.
    total_vols = np.nan_to_num(implied_total_vols(puts, 1.0, moneyness, False))

    # From a row for each strike to a row for each contract: a chain's calls, then its puts.
    chain, place = listings.ragged(2 * counts)
    is_call = place < counts[chain]
    row = starts[chain] + place % counts[chain]
    strike, listed_day, number = (column[listing[row]] for column in board.strikes)
    spot, years, liquidity = (chains[name][chain] for name in ("spot", "years", "liquidity"))
    is_index = chains["column"][chain] == 0

    european = puts[row] + is_call * (1.0 - moneyness[row])
    value = (chains["discount"] * chains["forward"])[chain] * np.maximum(european, 0.0)
    value += _premia(chains, 2 * starts, strike, is_call, total_vols[row] / np.sqrt(years))
    exercised = np.where(is_call, spot - strike, strike - spot)
    value = np.where(is_index, value, np.maximum(value, exercised))

    number = number + ~is_call
    bid, ask = bid_and_ask(value, spot, liquidity, is_index, rng)
    volume, open_interest = volume_and_interest(
        number,
        age=chains["day"][chain] - listed_day,
        distance=np.log(moneyness[row]) / np.sqrt(years + 0.05),
        years=years,
        depth=np.where(is_index, 30_000.0, 900.0 * np.exp(2.0 * liquidity)),
        rng=rng,
    )
    return (
        _chain_columns(market, chains)
        .take(chain)
        .reset_index(drop=True)
        .assign(
            type=pd.Categorical.from_codes(is_call.astype(int), ["P", "C"]),
            strike=strike,
            bid=bid,
            ask=ask,
            volume=volume,
            open_interest=open_interest,
            contract_id=number,
        )
    )


def _chain_columns(market: SimulatedMarket, chains: np.ndarray) -> pd.DataFrame:
    is_index = chains["column"] == 0
    return chain_keys(market, chains).assign(
        spot=chains["spot"],
        rate=chains["rate"],
        dividend_yield=np.where(is_index, chains["dividend_yield"], np.nan),
        style=np.where(is_index, "E", "A"),
    )


def _premia(
    chains: np.ndarray, starts: Ints, strike: Floats, is_call: Bools, vols: Floats
) -> Floats:
    """The value of early exercise on stocks, each option at its own implied volatility."""
    premia = np.zeros(len(strike))
    spot, years, rate, times, amounts = (
        np.ascontiguousarray(chains[name])
        for name in ("spot", "years", "rate", "dividend_times", "dividend_amounts")
    )
    for i in np.flatnonzero(chains["column"]):
        rows = slice(starts[i], starts[i + 1])
        contracts = strike[rows], is_call[rows], vols[rows]
        premia[rows] = early_exercise_premia(
            spot[i], *contracts, years[i], rate[i], 0.0, times[i], amounts[i]
        )
    return premia
