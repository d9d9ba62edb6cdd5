"""One year of the simulated market, and its tables of stock data."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from optrisk.arrays import Ints
from optrisk.market import calendar
from optrisk.market.simulated.companies import Underlying, underlyings
from optrisk.market.simulated.economy import (
    SECTORS,
    Economy,
    Stream,
    generator,
    sector_of,
    simulate_economy,
)


@dataclass(frozen=True)
class SimulatedMarket:
    """Days are positions in `economy.days`. `underlyings` are in the order of their names."""

    year: int
    economy: Economy
    underlyings: list[Underlying]
    days: Ints
    wednesdays: Ints
    month_ends: Ints
    skew_mispricing: float = 0.0

    @property
    def stocks(self) -> list[Underlying]:
        return [underlying for underlying in self.underlyings if not underlying.is_index]

    def listed_days(self, underlying: Underlying) -> Ints:
        return self.days[underlying.listed[self.days]]


def simulate_market(
    year: int,
    *,
    seed: int,
    index: str | None,
    stocks: int,
    variance_premium: float,
    jump_premium: float,
    skew_mispricing: float = 0.0,
) -> SimulatedMarket:
    economy = simulate_economy(
        year, seed=seed, stocks=stocks, variance_premium=variance_premium, jump_premium=jump_premium
    )
    return replace(market_of(economy, year, index), skew_mispricing=skew_mispricing)


def market_of(economy: Economy, year: int, index: str | None) -> SimulatedMarket:
    """Any year up to the one for which `economy` was run."""
    span = f"{year}-01-01", f"{year}-12-31"
    return SimulatedMarket(
        year,
        economy,
        underlyings(economy, year, index),
        days=economy.positions(calendar.trading_days(*span)),
        wednesdays=economy.positions(calendar.wednesdays(*span)),
        month_ends=economy.positions(calendar.month_ends(*span)),
    )


def stock_tables(market: SimulatedMarket) -> dict[str, pd.DataFrame]:
    """Every yearly table but the quotes, by name."""
    stocks, first_day = market.stocks, market.days[0]
    members = [s.name for s in stocks if market.year in s.member_years and s.listed[first_day]]
    sectors = [(stock.name, SECTORS[sector_of(stock.column)]) for stock in stocks]
    return {
        "prices": _stack([_prices(market, underlying) for underlying in market.underlyings]),
        "dividends": _stack([_dividends(market, stock) for stock in stocks]),
        "earnings": _stack([_earnings(market, stock) for stock in stocks]),
        "members": pd.DataFrame({"underlying": members}),
        "sectors": pd.DataFrame(sectors, columns=["underlying", "sector"]),
    }


def _stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def _prices(market: SimulatedMarket, underlying: Underlying) -> pd.DataFrame:
    economy, days = market.economy, market.listed_days(underlying)
    close, split_factor = underlying.close[days], underlying.split_factor[days]
    paid = underlying.dividend[days]
    if underlying.is_index:
        paid = close * np.expm1(economy.accrued(economy.index_yield)[days])
    previous = underlying.close[days - 1] * underlying.split_factor[days - 1]
    ret = (close + paid) * split_factor / previous - 1.0
    shares = underlying.first_shares * split_factor
    rng = generator(economy.seed, Stream.VOLUME, market.year, underlying.column, int(days[0]))
    turnover = (0.005 + 0.12 * np.abs(np.nan_to_num(ret))) * rng.lognormal(0.0, 0.3, len(days))
    return pd.DataFrame(
        {
            "underlying": underlying.name,
            "date": economy.days[days],
            "close": close,
            "ret": ret,
            "split_factor": split_factor,
            "volume": np.round(turnover * shares, -2),
            "shares": shares,
        }
    )


def _dividends(market: SimulatedMarket, stock: Underlying) -> pd.DataFrame:
    days = market.listed_days(stock)
    days = days[stock.dividend[days] > 0.0]
    dates = market.economy.days[days]
    return pd.DataFrame(
        {"ex_date": dates, "amount": stock.dividend[days], "underlying": stock.name}
    )


def _earnings(market: SimulatedMarket, stock: Underlying) -> pd.DataFrame:
    days = market.listed_days(stock)
    days = days[market.economy.announced[days, stock.column]]
    return pd.DataFrame({"date": market.economy.days[days], "underlying": stock.name})
