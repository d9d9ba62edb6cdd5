"""The state of the simulated economy on each day, and the returns that it pays.

Column 0 of every array is the index. Each other column is a seat, held by one company at a time.
Each year draws from a generator of its own, so no day depends on how far the economy is run.
"""

from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats, Ints
from optrisk.errors import InputError
from optrisk.market import calendar
from optrisk.market.simulated.drivers import (
    DRIVER,
    MARKET_DRIVERS,
    STEPS_PER_YEAR,
    draw_paths,
    long_run_variance,
    make_drivers,
    physical,
)
from optrisk.market.simulated.transform import EXPOSURE, HORIZON, Laws, compensator
from optrisk.market.tables import DAYS_PER_YEAR

FIRST_YEAR = 1995
# Options are listed up to two years before they expire, and the state must forget its start.
ORIGIN = 1992
YEARS_AHEAD = 2
LAST_YEAR = calendar.LAST_DAY.year - YEARS_AHEAD

SECTORS = ["technology", "healthcare", "financial", "industrial"]
# Annual volatilities of the factors whose variance is constant.
FACTOR_VOLS = {"market": 0.06, "smb": 0.09, "hml": 0.09, "umd": 0.13} | dict.fromkeys(SECTORS, 0.08)
_FACTOR_SDS = np.array(list(FACTOR_VOLS.values())) / np.sqrt(STEPS_PER_YEAR)
# An earnings jump is plus or minus the surprise, plus a normal with this multiple as deviation.
EARNINGS_BLUR = 0.75


class Stream(IntEnum):
    """Independent uses of the seed."""

    TRAITS = 0
    MARKET = 1
    SEATS = 2
    COMPANY = 3
    QUOTES = 4
    VOLUME = 5
    INTERMEDIARY = 6


def generator(seed: int, stream: Stream, *keys: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream, *keys)))


@dataclass(frozen=True)
class Traits:
    """What never changes about each column. `size` is a standard normal score.

    A row of `exposures` holds the market's drivers, then the column's own.
    """

    size: Floats
    loadings: Floats
    own_driver: np.recarray
    exposures: np.ndarray
    surprise: Floats
    report_lag: Ints

    @property
    def normal_variance(self) -> Floats:
        return np.square(self.loadings * _FACTOR_SDS).sum(axis=1)


@dataclass(frozen=True)
class Economy:
    """Arrays over `days`. `shock` is the log return in excess of interest."""

    seed: int
    days: pd.DatetimeIndex
    traits: Traits
    rate: Floats
    index_yield: Floats
    factors: pd.DataFrame
    market_variance: Floats
    own_variance: Floats
    shock: Floats
    announced: Bools
    jumped: Bools

    def positions(self, dates: pd.DatetimeIndex) -> Ints:
        return self.days.searchsorted(dates)

    def accrued(self, annual: Floats) -> Floats:
        """What each day earns at the previous close's annual rate, by calendar days."""
        gaps = np.diff(self.days.to_numpy()) / np.timedelta64(1, "D")
        return np.r_[0.0, annual[:-1] * gaps / DAYS_PER_YEAR]

    def laws(self, column: Ints, day: Ints, expiry_day: Ints) -> Laws:
        """The risk-neutral law of each column's price from the close of one day to another's."""
        traits = self.traits
        window = slice(day.min(), expiry_day.max() + 1)
        so_far = self.announced[window].cumsum(axis=0)
        count = so_far[expiry_day - window.start, column] - so_far[day - window.start, column]
        surprise = traits.surprise[column]
        steps = expiry_day - day
        normal = steps * traits.normal_variance[column] + count * (EARNINGS_BLUR * surprise) ** 2
        horizons = np.rec.fromarrays([steps, normal, count, surprise], dtype=HORIZON)

        drivers = traits.exposures[column]
        own_variance = self.own_variance[day, column]
        drivers["variance"] = np.column_stack([self.market_variance[day], own_variance])
        return Laws(np.asarray(horizons).view(HORIZON), drivers)


def simulate_economy(
    year: int, *, seed: int, stocks: int, variance_premium: float, jump_premium: float
) -> Economy:
    """Run the economy until every option quoted in `year` has expired."""
    if not FIRST_YEAR <= year <= LAST_YEAR:
        raise InputError(f"The simulated market covers {FIRST_YEAR} to {LAST_YEAR}, not {year}.")
    traits = _draw_traits(seed, stocks)
    days = calendar.trading_days(f"{ORIGIN}-01-01", f"{year + YEARS_AHEAD}-12-31")
    market_drivers = physical(MARKET_DRIVERS, variance_premium, jump_premium)
    market_start = long_run_variance(market_drivers)
    own_start = long_run_variance(traits.own_driver)
    exposure = traits.exposures["exposure"]
    drift = np.array([[compensator(driver) for driver in row] for row in traits.exposures])

    pieces = []
    for this_year in range(ORIGIN, year + YEARS_AHEAD + 1):
        dates = days[days.year == this_year]
        common = generator(seed, Stream.MARKET, this_year)
        seats = generator(seed, Stream.SEATS, this_year)
        factors = _FACTOR_SDS * common.standard_normal((len(dates), len(_FACTOR_SDS)))
        rate_news = common.standard_normal((len(dates), 2))
        market = draw_paths(market_drivers, market_start, len(dates), common)
        own = draw_paths(traits.own_driver, own_start, len(dates), seats)
        market_start, own_start = market.variance[-1], own.variance[-1]
        announced = _draw_announcements(dates, traits.report_lag, seats)
        shock = (
            exposure[:, 0] * market.shock.sum(axis=1, keepdims=True)
            + exposure[:, -1] * own.shock
            - drift[..., 0].sum(axis=1)
            - np.einsum("dk,ck->dc", market.variance[:-1], drift[:, :-1, 1])
            - own.variance[:-1] * drift[:, -1, 1]
            + np.einsum("df,cf->dc", factors, traits.loadings)
            - 0.5 * traits.normal_variance
            + announced * _draw_earnings_jumps(traits.surprise, len(dates), seats)
        )
        variances = market.variance[1:], own.variance[1:]
        pieces.append((rate_news, factors, *variances, shock, announced, own.jumped))

    rate_news, factors, *state = map(np.concatenate, zip(*pieces, strict=True))
    rate = _wander(rate_news[:, 0], low=0.0, high=0.06)
    index_yield = _wander(rate_news[:, 1], low=0.014, high=0.024)
    named_factors = pd.DataFrame(factors, columns=list(FACTOR_VOLS))
    return Economy(seed, days, traits, rate, index_yield, named_factors, *state)


def _draw_traits(seed: int, stocks: int) -> Traits:
    rng = generator(seed, Stream.TRAITS)
    size, beta, vol, smb, hml, umd, surprise, lag = rng.standard_normal((stocks + 1, 8)).T
    beta = np.clip(1.0 + 0.25 * beta, 0.4, 1.7)
    vol = 0.19 * np.exp(0.2 * vol - 0.15 * size).clip(0.5, 2.0)
    sector = np.eye(len(SECTORS))[sector_of(np.arange(stocks + 1))]
    loadings = np.column_stack([beta, 0.3 * (smb - size), 0.4 * hml, 0.2 * umd, sector])
    beta[0], loadings[0] = 1.0, np.eye(len(FACTOR_VOLS))[0]
    own_driver = make_drivers(
        vol=vol,
        reversion=2.5,
        order=2.0,
        correlation=-0.3,
        jumps=1.5,
        jump_mean=-0.1 * vol,
        jump_sd=0.35 * vol,
    )
    exposures = np.zeros((stocks + 1, len(MARKET_DRIVERS) + 1), dtype=EXPOSURE)
    for name in DRIVER.names or ():
        exposures[name][:, :-1], exposures[name][:, -1] = MARKET_DRIVERS[name], own_driver[name]
    exposures["exposure"][:, :-1] = beta[:, None]
    exposures["exposure"][1:, -1] = 1.0
    surprise = 0.18 * vol * np.exp(0.25 * surprise).clip(0.6, 1.6)
    report_lag = np.rint(20.0 + 6.0 * lag).clip(8, 40).astype(int)
    return Traits(size, loadings, own_driver, exposures, surprise, report_lag)


def sector_of(column: Ints | int) -> Ints:
    return (np.asarray(column) - 1) % len(SECTORS)


def _draw_announcements(dates: pd.DatetimeIndex, lag: Ints, rng: np.random.Generator) -> Bools:
    """Each seat reports about `lag` trading days into every quarter."""
    quarter_starts = np.searchsorted(dates.month, [1, 4, 7, 10])
    rows = quarter_starts[:, None] + lag + rng.integers(-3, 4, size=(4, len(lag)))
    announced = np.zeros((len(dates), len(lag)), dtype=bool)
    announced[rows[:, 1:], np.arange(1, len(lag))] = True
    return announced


def _draw_earnings_jumps(surprise: Floats, days: int, rng: np.random.Generator) -> Floats:
    size = (days, len(surprise))
    jump = surprise * (rng.choice([-1.0, 1.0], size) + EARNINGS_BLUR * rng.standard_normal(size))
    return jump - np.log(np.cosh(surprise)) - 0.5 * (EARNINGS_BLUR * surprise) ** 2


def _wander(news: Floats, low: float, high: float) -> Floats:
    """A rate that drifts between two bounds over years, quoted to a hundredth of a basis point."""
    state = autoregress(0.03 * news, persistence=0.999)
    return np.round(low + (high - low) * 0.5 * (1.0 + np.tanh(state)), 6)


def autoregress(news: Floats, persistence: float) -> Floats:
    """x_t = persistence x_(t-1) + news_t."""
    return np.array(list(accumulate(news.tolist(), lambda x, step: persistence * x + step)))
