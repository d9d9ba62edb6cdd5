"""Settings of the IPCA paper."""

from typing import Literal, Self

from pydantic import Field, model_validator

from optrisk.io.section import Section

PAPER_DRAWS, SIMULATED_DRAWS = 1000, 100
# Returns are computed to here whatever the samples keep, so that no sample moves another's trim.
LONGEST_MONTHS = 60


class Ipca(Section):
    """Büchner and Kelly's factor model for index option returns."""

    hedge_dividends: bool = True
    """Whether the hedge pays the index's dividends. With as_published it never does."""
    greeks: Literal["vendor", "computed"] = "vendor"
    """With vendor, the source's volatilities and greeks are used where it has them. With computed,
    ours always are."""
    grace_days: int = Field(7, ge=0, le=7)
    """Days that quotes may be missing at either end of a period."""
    max_bidless_ask: float = Field(0.005, gt=0, le=1)
    """A quote with a zero bid is ignored if its ask is above this share of the spot."""
    min_delta: float = Field(0.01, ge=0, lt=0.1)
    """Least absolute forward delta."""
    max_delta: float = Field(0.5, gt=0.1, le=0.5)
    """Greatest absolute forward delta."""
    max_months: int = Field(12, ge=2, le=12)
    """Longest maturity, in monthly expiries."""
    long_months: int = Field(24, ge=12, le=LONGEST_MONTHS)
    """Longest maturity in Table B.2."""
    leverage_trim: float = Field(0.01, ge=0, le=0.25)
    """Share trimmed from each tail of embedded leverage."""
    leverage_trim_within: Literal["date", "sample"] = "date"
    """With `date`, extreme leverage is trimmed on each date alone. With `sample`, which
    as_published selects, the limits come from all dates, and so use later data."""
    scaling: Literal["rank", "minmax"] = "rank"
    """Whether rank or minmax maps characteristics to [-0.5, 0.5] within each date."""
    factors: int = Field(3, ge=1, le=6)
    """Latent factors of the main model."""
    max_factors: int = Field(5, ge=1, le=6)
    """Tables compare the models with one factor up to this many."""
    bootstrap_draws: int | None = Field(None, ge=10, le=100_000)
    """Draws of the alpha and characteristic tests. null means the paper's 1,000, or 100 on the
    simulated market, to keep that run short."""
    factor_weights: Literal["market_value", "equal"] = "market_value"
    """How options are weighted in the betting-against-beta and straddle factors: `market_value`,
    which needs open interest, or `equal`."""
    newey_west_lags: int = Field(4, ge=0, le=24)
    """Lags in time-series t-statistics."""
    pca_min_observations: int = Field(6, ge=2, le=12)
    """Months that a contract needs to enter Table 5's PCA."""
    forecast_start_share: float = Field(0.5, ge=0.1, le=0.9)
    """Share of the months before Table 7's first forecast."""
    tangency_start_years: int = Field(5, ge=1, le=50)
    """Years of returns before Table 8's first portfolio."""
    target_volatility: float = Field(0.1, gt=0, le=1)
    """Annual volatility of tangency and test portfolios."""
    price_jump: float = Field(-0.04, gt=-1, lt=0)
    """A period's index return below this is a price jump."""
    vol_jump: float = Field(4.0, gt=0, le=100)
    """A period in which VIX rises by more points in one day has a volatility jump."""
    bear_market: float = Field(-0.25, gt=-1, lt=0)
    """A 12-month index return below this is a severe bear market."""
    vix_regime_share: float = Field(0.25, gt=0, lt=0.5)
    """Share of the months in each of the low and high VIX regimes."""
    surface: Literal["vendor", "quotes"] = "vendor"
    """With `vendor`, Table 14 uses the source's volatility surface if it has one. With `quotes`,
    it fits a surface to the option quotes instead."""

    @model_validator(mode="after")
    def _main_model_is_fitted(self) -> Self:
        if self.factors > self.max_factors:
            raise ValueError("ipca.factors cannot exceed ipca.max_factors")
        return self
