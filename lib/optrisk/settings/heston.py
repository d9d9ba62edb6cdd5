"""The density paper's simulation (Sec. 3), behind Figures 1 and 2."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from optrisk.settings.section import Section


class Heston(Section):
    spot: float = Field(100.0, gt=0, description="The price of the asset.")
    rate: float = Field(0.05, ge=-0.1, le=0.5, description="The annual, continuous rate.")
    v0: float = Field(0.15, ge=0.001, le=1, description="The variance today.")
    kappa: float = Field(3.0, ge=0.01, le=50, description="The variance's speed of mean reversion.")
    theta: float = Field(0.2, ge=0.001, le=1, description="The long-run variance.")
    sigma: float = Field(0.1, ge=0.001, le=2, description="The volatility of the variance.")
    rho: float = Field(
        0.8, ge=-0.99, le=0.99, description="Correlation of price and variance; +0.8 as printed."
    )
    days: int = Field(91, ge=1, le=730, description="Days to expiry; the paper gives none.")
    strikes: int = Field(100, ge=1, le=1000, description="Strikes, each with a call and a put.")
    lowest_strike: float = Field(50.0, gt=0, description="The first of the evenly spaced strikes.")
    highest_strike: float = Field(170.0, gt=0, description="The last of them.")
    sizes: list[Annotated[float, Field(gt=0, le=1)]] = Field(
        [1.0, 0.5, 0.25, 0.05],
        min_length=1,
        max_length=10,
        description="Shares of the strikes that are drawn: the figures' rows.",
    )
    noises: list[Annotated[float, Field(ge=0)]] = Field(
        [0.0, 0.3, 0.6, 0.9, 1.2],
        min_length=1,
        max_length=10,
        description="Deviations of the noise added to each price: the figures' columns.",
    )
    draws: int = Field(100, ge=1, le=1000, description="Samples of each size and noise.")

    @model_validator(mode="after")
    def _is_a_design(self) -> Self:
        if self.lowest_strike >= self.highest_strike:
            raise ValueError("lowest_strike must be below highest_strike")
        if round(min(self.sizes) * self.strikes) < 1:
            raise ValueError("the smallest of sizes must draw at least one strike")
        if any(len(set(levels)) < len(levels) for levels in (self.sizes, self.noises)):
            raise ValueError("sizes and noises must give each level once")
        return self
