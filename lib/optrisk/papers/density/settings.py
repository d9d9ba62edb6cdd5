"""Settings of the density paper: its densities, its simulation, and what it leaves open."""

import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NegativeInt, field_validator, model_validator

from optrisk.density.registry import METHODS, method_named
from optrisk.io.section import Section

Months = Annotated[int, Field(ge=1, le=24)]
Days = Annotated[int, Field(ge=1, le=360)]


def _known(name: str) -> str:
    method_named(name)
    return name


MethodName = Annotated[str, AfterValidator(_known)]


class Densities(Section):
    method: MethodName = "cgp"
    """The main method of the paper's exhibits."""
    methods: list[MethodName] = list(METHODS)
    """The methods that exhibits compare. Add one of your own as module:function, such as mine:fit
    for the function fit in mine.py."""
    tail_level: float = Field(0.1, gt=0, le=0.5)
    """The level of VaR and ES."""
    horizon_days: int = Field(30, ge=1)
    """The maturity, in calendar days, at which the exhibits read each metric."""
    horizons: list[Annotated[int, Field(ge=1, le=3650)]] = Field(
        [30, 60, 91, 182], min_length=1, max_length=100
    )
    """The maturities, in calendar days, of the daily panel, such as results/horizons/joint.csv."""
    horizons_with_earnings: bool = False
    """Let that panel use the dates of later earnings, which may not have been known at the time."""
    earnings_days: list[NegativeInt] = [-30, -20, -5]
    """The trading days, counted from an earnings announcement, on which densities are fitted."""
    every_day: bool = False
    """Fit every day and expiry, as the paper did; no exhibit needs it."""
    shards: int = Field(1, ge=1, le=1000)
    """The number of jobs among which one method's year of fits is split."""
    threads: int = Field(1, ge=1)
    """Threads for each of those jobs."""

    @model_validator(mode="after")
    def _main_method_is_compared(self) -> Self:
        if not method_named(self.method).has_density:
            raise ValueError(f"method {self.method} gives no density, so it cannot be the main one")
        if self.method not in self.methods or len(set(self.methods)) < len(self.methods):
            raise ValueError(f"methods must include {self.method}, and name each method once")
        return self


class DensityPaper(Section):
    """Panels, regressions and portfolios of the density paper."""

    nearest_days: tuple[Days, Days] = (7, 60)
    """If the horizon lies between no two expiries, use the nearest one with these days left."""
    scale_days: Days = 7
    """VaR, ES and partial moments are rescaled from the horizon to this many calendar days."""
    history_months: int = Field(12, ge=3, le=60)
    """Months of past daily returns from which controls and GARCH are estimated."""
    min_history_days: int = Field(200, ge=40, le=1250)
    """Daily returns that this window must hold."""
    garch_refit_months: Literal[1, 3, 6, 12] = 3
    """Months between GJR-GARCH fits; the variance is filtered daily in between."""
    garch_forecast_days: int = Field(5, ge=1, le=21)
    """Trading days covered by the stock-based VaR, ES and LPM."""
    min_weeks: int = Field(100, ge=50, le=2000)
    """Weeks that a stock needs for its own quantile regression."""
    in_sample_share: float = Field(0.7, ge=0.3, le=0.9)
    """Table 5 fits on this share of each stock's weeks, the earliest, and tests on the rest."""
    panel_clusters: Literal["year", "quarter", "week"] = "year"
    """Tables 6-8 cluster their errors by year, quarter or week. With clusters shorter than a year,
    the tests reject too often."""
    crash_months: Months = 6
    """Horizon of the crash measures in Tables 9-14."""
    crash_horizons: list[Months] = Field([1, 3, 6], min_length=1)
    """Horizons of Tables 15-17, in months."""
    min_index_model_days: int = Field(50, ge=20, le=250)
    """The fewest daily returns in a year from which a stock is regressed on the market."""
    min_crash_days: int = Field(15, ge=5, le=500)
    """The fewest days of that regression's residuals from which crash risk is measured."""
    newey_west_lags: int = Field(12, ge=0, le=60)
    """Lags, in months, of the errors in Tables 9-17 and 19-21."""
    min_stocks: int = Field(15, ge=5, le=5000)
    """Stocks that a month needs for a regression or a sort."""
    min_months: int = Field(24, ge=12, le=600)
    """Months that each test in those tables needs."""
    portfolios: int = Field(5, ge=2, le=10)
    """Portfolios in each sort."""
    min_pit_months: int = Field(12, ge=6, le=600)
    """Forecasts that an underlying needs for Figure 3."""
    min_announcements: int = Field(12, ge=6, le=200)
    """Earnings dates that a stock needs for Table 22."""
    earnings_clusters: Literal["quarter", "date"] = "quarter"
    """Table 23 clusters its errors by quarter or date. By date, the tests reject too often."""
    earnings_split: datetime.date = datetime.date(2007, 1, 1)
    """First day of Table 23's later period."""
    tickers: dict[str, list[str]] = {}
    """Stocks of Figure 3 and Table 22, by heading, such as Technology: [AAPL, EA]. If empty, those
    with the most observations are taken."""
    sectors_shown: int = Field(4, ge=1, le=12)
    """If tickers is empty, this many sectors are shown."""
    stocks_per_sector: int = Field(4, ge=1, le=8)
    """If tickers is empty, this many stocks of each sector are shown."""

    @field_validator("nearest_days")
    @classmethod
    def _rising(cls, days: tuple[int, int]) -> tuple[int, int]:
        if days[0] > days[1]:
            raise ValueError("give the shorter maturity first")
        return days


class Heston(Section):
    spot: float = Field(100.0, gt=0)
    """The price of the asset."""
    rate: float = Field(0.05, ge=-0.1, le=0.5)
    """The annual, continuous rate."""
    v0: float = Field(0.15, ge=0.001, le=1)
    """The variance today."""
    kappa: float = Field(3.0, ge=0.01, le=50)
    """The variance's speed of mean reversion."""
    theta: float = Field(0.2, ge=0.001, le=1)
    """The long-run variance."""
    sigma: float = Field(0.1, ge=0.001, le=2)
    """The volatility of the variance."""
    rho: float = Field(0.8, ge=-0.99, le=0.99)
    """Correlation of price and variance; +0.8 as printed."""
    days: int = Field(91, ge=1, le=730)
    """Days to expiry; the paper gives none."""
    strikes: int = Field(100, ge=1, le=1000)
    """Strikes, each with a call and a put."""
    lowest_strike: float = Field(50.0, gt=0)
    """The first of the evenly spaced strikes."""
    highest_strike: float = Field(170.0, gt=0)
    """The last of the evenly spaced strikes."""
    sizes: list[Annotated[float, Field(gt=0, le=1)]] = Field(
        [1.0, 0.5, 0.25, 0.05], min_length=1, max_length=10
    )
    """Shares of the strikes that are drawn: the figures' rows."""
    noises: list[Annotated[float, Field(ge=0)]] = Field(
        [0.0, 0.3, 0.6, 0.9, 1.2], min_length=1, max_length=10
    )
    """Deviations of the noise added to each price: the figures' columns."""
    draws: int = Field(100, ge=1, le=1000)
    """Samples of each size and noise."""

    @model_validator(mode="after")
    def _is_a_design(self) -> Self:
        if self.lowest_strike >= self.highest_strike:
            raise ValueError("lowest_strike must be below highest_strike")
        if round(min(self.sizes) * self.strikes) < 1:
            raise ValueError("the smallest of sizes must draw at least one strike")
        if any(len(set(levels)) < len(levels) for levels in (self.sizes, self.noises)):
            raise ValueError("sizes and noises must give each level once")
        return self
