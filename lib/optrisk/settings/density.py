"""Which densities the study fits."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, NegativeInt, model_validator

from optrisk.density.registry import METHODS, method_named
from optrisk.settings.section import Section


def _known(name: str) -> str:
    method_named(name)
    return name


MethodName = Annotated[str, AfterValidator(_known)]


class Density(Section):
    method: MethodName = Field("cgp", description="The main method of the paper's exhibits.")
    methods: list[MethodName] = Field(
        list(METHODS), description="The methods that exhibits compare."
    )
    tail_level: float = Field(0.1, gt=0, le=0.5, description="The level of VaR and ES.")
    horizon_days: int = Field(30, ge=1, description="The maturity at which metrics are read.")
    earnings_days: list[NegativeInt] = Field(
        [-30, -20, -5], description="Trading days before an announcement on which to fit."
    )
    every_day: bool = Field(
        False, description="Fit every day and expiry, as the paper did; no exhibit needs it."
    )
    shards: int = Field(1, ge=1, le=1000, description="Jobs that share a year of one method.")
    threads: int = Field(1, ge=1, description="Threads for each of those jobs.")

    @model_validator(mode="after")
    def _main_method_is_compared(self) -> Self:
        if not METHODS[self.method].has_density:
            raise ValueError(f"method {self.method} gives no density, so it cannot be the main one")
        if self.method not in self.methods or len(set(self.methods)) < len(self.methods):
            raise ValueError(f"methods must include {self.method}, and name each method once")
        return self
