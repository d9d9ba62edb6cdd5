"""Settings of the simulated market."""

from typing import Literal

from pydantic import Field

from optrisk.io.section import Section


class Simulated(Section):
    """The size and the risk premia of the market behind `source: simulated`."""

    stocks: int = Field(40, ge=0, le=1000)
    """Stocks listed at any time. About nine in ten are index members."""
    stock_days: Literal["study", "all"] = "study"
    """With `all`, stocks have quotes for every expiry on every day. With `study`, only Wednesdays,
    month ends and the days of `density.earnings_days` have more than the nearest expiry."""
    stock_months: int = Field(2, ge=1, le=12)
    """Consecutive monthly expiries on each stock, besides its quarterly cycle."""
    strike_density: float = Field(1.0, ge=0.25, le=4.0)
    """Multiplies the number of strikes in a chain, roughly."""
    variance_premium: float = Field(0.3, ge=0.0, le=5.0)
    """Share by which the market's long-run variance is higher in option prices than in returns.
    Zero switches the premium off."""
    jump_premium: float = Field(1.0, ge=0.0, le=10.0)
    """Share by which crashes are more frequent in option prices than in returns, in the same state.
    Zero switches the premium off."""
    skew_mispricing: float = Field(0.0, ge=-0.5, le=0.5)
    """Share by which implied volatility is too high for the stock of highest implied skewness, and
    too low for that of the lowest. It plants a result for the stock-option exhibits to find."""
