"""Choices that the density paper's empirical sections leave open."""

import datetime
from typing import Annotated, Literal

from pydantic import Field, field_validator

from optrisk.settings.section import Section

Months = Annotated[int, Field(ge=1, le=24)]
Days = Annotated[int, Field(ge=1, le=360)]


class DensityPaper(Section):
    """Panels, regressions and portfolios of the density paper."""

    nearest_days: tuple[Days, Days] = Field(
        (7, 60),
        description="Where no two expiries bracket the horizon, the nearest in this range is used.",
    )
    scale_days: Days = Field(
        7, description="Calendar days to which the panels scale VaR, ES and partial moments."
    )
    history_months: int = Field(
        12, ge=3, le=60, description="Trailing window of daily returns for controls and GARCH."
    )
    min_history_days: int = Field(
        200, ge=40, le=1250, description="Daily returns that this window must hold."
    )
    garch_refit_months: Literal[1, 3, 6, 12] = Field(
        3, description="Months between GJR-GARCH fits; the variance is filtered daily in between."
    )
    garch_forecast_days: int = Field(
        5, ge=1, le=21, description="Trading days covered by the stock-based VaR, ES and LPM."
    )
    min_weeks: int = Field(
        100, ge=50, le=2000, description="Weeks that a stock needs for its own quantile regression."
    )
    in_sample_share: float = Field(
        0.7, ge=0.3, le=0.9, description="Earliest share of a stock's weeks that fits Table 5."
    )
    panel_clusters: Literal["year", "quarter", "week"] = Field(
        "year",
        description="Clusters of the errors in Tables 6-8. Shorter ones reject too often.",
    )
    crash_months: Months = Field(6, description="Horizon of the crash measures in Tables 9-14.")
    crash_horizons: list[Months] = Field(
        [1, 3, 6], min_length=1, description="Horizons of Tables 15-17, in months."
    )
    min_index_model_days: int = Field(
        50, ge=20, le=250, description="Daily returns that a stock-year needs for Eq. 27."
    )
    min_crash_days: int = Field(
        15, ge=5, le=500, description="Residual returns that a crash measure needs."
    )
    newey_west_lags: int = Field(
        12, ge=0, le=60, description="Lags, in months, of the errors in Tables 9-17 and 19-21."
    )
    min_stocks: int = Field(
        15, ge=5, le=5000, description="Stocks that a month needs for a regression or a sort."
    )
    min_months: int = Field(
        24, ge=12, le=600, description="Months that each test in those tables needs."
    )
    portfolios: int = Field(5, ge=2, le=10, description="Portfolios in each sort.")
    min_pit_months: int = Field(
        12, ge=6, le=600, description="Forecasts that an underlying needs for Figure 3."
    )
    min_announcements: int = Field(
        12, ge=6, le=200, description="Earnings dates that a stock needs for Table 22."
    )
    earnings_clusters: Literal["quarter", "date"] = Field(
        "quarter",
        description="Clusters of the errors in Table 23. By date, the tests reject too often.",
    )
    earnings_split: datetime.date = Field(
        datetime.date(2007, 1, 1), description="First day of Table 23's later period."
    )
    tickers: dict[str, list[str]] = Field(
        {},
        description="Stocks of Figure 3 and Table 22, by heading, such as Technology: [AAPL, EA]. "
        "If empty, those with the most observations are taken.",
    )
    sectors_shown: int = Field(
        4, ge=1, le=12, description="Without tickers: how many sectors to show."
    )
    stocks_per_sector: int = Field(
        4, ge=1, le=8, description="Without tickers: how many stocks of each sector to show."
    )

    @field_validator("nearest_days")
    @classmethod
    def _rising(cls, days: tuple[int, int]) -> tuple[int, int]:
        if days[0] > days[1]:
            raise ValueError("give the shorter maturity first")
        return days
