"""The whole configuration, and its check."""

import importlib
from collections.abc import Mapping
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError, field_validator

from optrisk.errors import InputError
from optrisk.settings.density import Density
from optrisk.settings.filters import Filters, Stocks
from optrisk.settings.section import Section, explain

Year = Annotated[int, Field(ge=1990, le=2100)]
Folder = Annotated[str, Field(min_length=1), AfterValidator(lambda path: PurePath(path).as_posix())]
PENDING = {
    "cgp": "Cgp",
    "simulated": "Simulated",
    "files": "Files",
    "wrds": "Wrds",
    "heston": "Heston",
    "density_paper": "DensityPaper",
    "ipca": "Ipca",
}


class Study(Section):
    source: Literal["simulated", "files", "wrds"] = Field(
        "simulated", description="Where quotes come from: simulated, files or wrds."
    )
    years: tuple[Year, Year] = Field((2003, 2012), description="The first and last year.")
    index: str | None = Field("INDEX", description="The index's symbol, or null for none.")
    seed: int = Field(0, ge=0, description="Seeds every simulation and bootstrap.")
    as_published: bool = Field(
        False, description="Follow the papers even where they look ahead or bias a result."
    )
    results: Folder = Field("results", description="The folder for results.")
    data: Folder = Field("data", description="The folder that holds each source's tables.")
    filters: Filters = Filters()
    stocks: Stocks = Stocks()
    density: Density = Density()

    @field_validator("years")
    @classmethod
    def _in_order(cls, years: tuple[int, int]) -> tuple[int, int]:
        if years[0] > years[1]:
            raise ValueError("the first year is after the last")
        return years


def checked_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, completed with defaults, as plain values that Snakemake can track."""
    try:
        done = Study.model_validate(
            {k: v for k, v in given.items() if k not in PENDING}
        ).model_dump(mode="json")
        for key, name in PENDING.items():
            try:
                model = getattr(importlib.import_module(f"optrisk.settings.{key}"), name)
            except ModuleNotFoundError:
                done[key] = given.get(key, {})
            else:
                done[key] = model.model_validate(given.get(key, {})).model_dump(mode="json")
        return done
    except ValidationError as error:
        raise InputError(f"The configuration is wrong.\n{explain(error)}") from None
