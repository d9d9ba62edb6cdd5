"""Settings of the constrained Gaussian process."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from optrisk.io.section import Section

Length = Annotated[float, Field(ge=0.001, le=10)]
Noise = Annotated[float, Field(ge=1e-5, le=10)]


class Cgp(Section):
    solver: Literal["fast", "reference"] = "fast"
    """The compiled solver, or the literal one on SciPy and CVXOPT."""
    kernel: Literal["squared_exponential", "matern52"] = "squared_exponential"
    """The prior's covariance function."""
    knots: int = Field(201, ge=21, le=1001)
    """Evenly spaced knots on [0, 2 exp(r tau)] (Eq. 5)."""
    nugget: float | None = Field(None, ge=1e-10, le=1e-2)
    """Added to the diagonal of the knots' correlation matrix, which is singular. With null it is
    1e-8, or 1e-6 where the likelihood chooses the length scale."""
    length_scale: tuple[Length, Length] = (0.005, 2.0)
    """Least and greatest length scale, on the unit interval."""
    noise_ratio: tuple[Noise, Noise] = (1e-4, 1.0)
    """Least and greatest noise deviation over the prior's amplitude."""

    @field_validator("length_scale", "noise_ratio")
    @classmethod
    def _in_order(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if bounds[0] > bounds[1]:
            raise ValueError("give the lower bound first")
        return bounds
