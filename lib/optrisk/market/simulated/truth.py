"""The true risk-neutral metrics of month-end chains, and what then happened."""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.market.simulated import listings
from optrisk.market.simulated.chains import CHAIN, chain_keys, laws_of, list_chains, table_order
from optrisk.market.simulated.market import SimulatedMarket
from optrisk.market.simulated.transform import Record, cumulant, fourier_series

DECILES = {f"q{level}": level / 100 for level in range(10, 100, 10)}
METRICS = ["mean", "vol", "skew", "kurt", "var", "es", "lpm", "upm", "avar", *DECILES]
COLUMNS = [*METRICS, "log_vol", "log_skew", "pit"]
POINTS_PER_TERM = 64


def true_metrics(market: SimulatedMarket, *, stock_months: int, tail_level: float) -> pd.DataFrame:
    """A row for every chain on each month's last trading day.

    `realized` is the return S_T/S - 1 to expiry, adjusted for splits, and `pit` is the true
    risk-neutral CDF there. Both are missing if the stock was delisted before expiry.
    `log_vol` and `log_skew` describe the log return, as `bkm` does.
    """
    chains = _month_end_chains(market, stock_months)
    realized = np.array([_realized_return(market, chain) for chain in chains])
    laws = zip(*laws_of(market, chains), strict=True) if len(chains) else []
    rows = [
        _metrics(chain, *law, outcome, tail_level)
        for chain, law, outcome in zip(chains, laws, realized, strict=True)
    ]
    known = chain_keys(market, chains).assign(
        forward=chains["forward"], discount=chains["discount"], realized=realized
    )
    return known.join(pd.DataFrame(rows, columns=COLUMNS, dtype=float))


def _month_end_chains(market: SimulatedMarket, stock_months: int) -> np.ndarray:
    expiries = listings.expiry_days(market.economy)
    found = [np.empty(0, dtype=CHAIN)]
    for rank, underlying in enumerate(market.underlyings):
        days = market.month_ends[underlying.listed[market.month_ends]]
        cycles = listings.cycles(underlying, expiries, days, stock_months)
        found.append(list_chains(market, rank, cycles, days))
    chains = np.concatenate(found)
    return chains[table_order(chains)]


def _realized_return(market: SimulatedMarket, chain: Record) -> float:
    underlying = market.underlyings[chain["rank"]]
    days = [chain["day"], chain["expiry_day"]]
    start, end = underlying.close[days] * underlying.split_factor[days]
    return end / start - 1.0


def _metrics(
    chain: Record, horizon: Record, drivers: np.ndarray, realized: float, tail_level: float
) -> list[float]:
    """The `COLUMNS`. Moments come from the cumulant function, and all else from the CDF."""
    carry = chain["forward"] / chain["spot"]
    second, third, fourth = (
        np.expm1(cumulant(horizon, drivers, complex(power)).real) for power in (2, 3, 4)
    )
    skew = (third - 3.0 * second) / second**1.5
    kurt = (fourth - 4.0 * third + 6.0 * second) / second**2
    mean, variance = carry - 1.0, carry**2 * second

    log_moneyness, cdf = _cdf(horizon, drivers)
    returns = carry * np.exp(log_moneyness) - 1.0
    cut, *deciles = np.interp([tail_level, *DECILES.values()], cdf, returns)
    # By parts: E[(c - R)+] is the integral of F up to c, and E[min(R, 0)^2] that of -2 R F.
    es = _integral_up_to(cut, returns, cdf) / tail_level - cut
    lpm = _integral_up_to(0.0, returns, -2.0 * returns * cdf)
    upm = variance + mean**2 - lpm
    vol = np.sqrt(variance / chain["years"])
    pit = np.interp(realized, returns, cdf)
    metrics = [mean, vol, skew, kurt, -cut, es, lpm, upm, upm - lpm, *deciles]
    return [*metrics, *_log_moments(log_moneyness, cdf, chain["years"]), pit]


def _log_moments(grid: Floats, cdf: Floats, years: float) -> tuple[float, float]:
    mass, middle = np.diff(cdf), 0.5 * (grid[1:] + grid[:-1])
    gap = middle - mass @ middle
    squares = mass * gap * gap
    return np.sqrt(squares.sum() / years), squares @ gap / squares.sum() ** 1.5


def _cdf(horizon: Record, drivers: np.ndarray) -> tuple[Floats, Floats]:
    """The CDF of log(S_T/F) on an even grid: the density's series, integrated term by term."""
    low, width, terms = fourier_series(horizon, drivers)
    points = 1 << (POINTS_PER_TERM * len(terms)).bit_length() - 1
    integrated = terms / (2j * np.pi * np.arange(1, len(terms) + 1))
    waves = np.fft.hfft(np.r_[0.0, integrated], points)
    share = np.arange(points) / points
    return low + width * share, np.clip(share + waves[0] - waves, 0.0, 1.0)


def _integral_up_to(end: float, x: Floats, y: Floats) -> float:
    inside = x.searchsorted(end)
    heights = np.append(y[:inside], np.interp(end, x, y))
    return float(np.trapezoid(heights, np.append(x[:inside], end)))
