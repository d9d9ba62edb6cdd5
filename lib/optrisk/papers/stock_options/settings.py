"""Settings of the factor model for stock options."""

from typing import Self

from pydantic import Field, model_validator

from optrisk.io.section import Section


class StockOptions(Section):
    max_strike_gap: float = Field(0.05, gt=0, le=0.5)
    """The strike of an option that is bought lies within this share of the stock's price."""
    min_price: float = Field(5.0, ge=0)
    """Least price of a stock at purchase."""
    min_stocks: int = Field(10, ge=2, le=5000)
    """Stocks that a month needs."""
    characteristics: str | None = Field(None, min_length=1)
    """A file of your own characteristics, with the columns underlying, date and one for each. The
    date is the day on which the values became known."""
    max_age_days: int = Field(400, ge=1, le=36_500)
    """Calendar days for which a value from that file is used, unless a later one replaces it."""
    factors: int = Field(3, ge=1, le=6)
    """Latent factors in the tests of characteristics and in the portfolios."""
    max_factors: int = Field(5, ge=1, le=6)
    """The table of R² compares the models with one factor up to this many."""
    first_window_months: int = Field(48, ge=12, le=600)
    """Months with every characteristic before the first forecast."""
    portfolios: int = Field(5, ge=2, le=10)
    """Portfolios in the sort on forecasts."""
    spread_share: float = Field(0.5, gt=0, lt=1)
    """Portfolios are shown before costs, after paying this share of the quoted spread, and after
    paying all of it."""
    bootstrap_draws: int | None = Field(None, ge=10, le=100_000)
    """Draws of each characteristic's test. null means 1,000, or 100 on the simulated market."""
    newey_west_lags: int = Field(4, ge=0, le=24)
    """Lags, in months, of the tests of mean returns."""

    @model_validator(mode="after")
    def _main_model_is_fitted(self) -> Self:
        if self.factors > self.max_factors:
            raise ValueError("stock_options.factors cannot exceed stock_options.max_factors")
        return self
