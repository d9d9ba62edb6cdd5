"""The whole configuration, and its check."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError, field_validator

from optrisk.density.methods.cgp.settings import Cgp
from optrisk.errors import InputError
from optrisk.io.section import Section, explain
from optrisk.market.files.settings import Files
from optrisk.market.settings import Filters, Stocks
from optrisk.market.simulated.settings import Simulated
from optrisk.market.wrds.settings import Wrds
from optrisk.papers.density.settings import Densities, DensityPaper, Heston
from optrisk.papers.ipca.settings import Ipca
from optrisk.papers.stock_options.settings import StockOptions

Source = Literal["simulated", "files", "wrds"]
Year = Annotated[int, Field(ge=1990, le=2100)]
Folder = Annotated[str, Field(min_length=1), AfterValidator(lambda path: PurePath(path).as_posix())]


class Study(Section):
    source: Source = "simulated"
    """Where quotes come from: simulated, files or wrds."""
    years: tuple[Year, Year] = (2003, 2012)
    """The first and last year."""
    index: str | None = "INDEX"
    """The symbol of the index among the quotes, or null if they include none."""
    seed: int = Field(0, ge=0)
    """Seeds every simulation and bootstrap."""
    as_published: bool = False
    """If true, follow the papers to the letter, even in steps that use later data or are biased."""
    results: Folder = "results"
    """The folder for results."""
    data: Folder = "data"
    """The folder that holds each source's tables."""
    simulated: Simulated = Simulated()
    """The market that is made up when source is simulated (docs/simulated-market.md)."""
    files: Files = Files()
    """Your own files, which are read when source is files (docs/data.md)."""
    wrds: Wrds = Wrds()
    """What is downloaded, and from where, when source is wrds (docs/wrds.md)."""
    filters: Filters = Filters()
    """Which quotes enter the density paper's sample."""
    stocks: Stocks = Stocks()
    """Which stocks enter that sample. The index is exempt."""
    density: Densities = Densities()
    """Which densities are fitted."""
    cgp: Cgp = Cgp()
    """The paper's constrained Gaussian process (docs/cgp.md)."""
    heston: Heston = Heston()
    """The simulation behind Figures 1 and 2."""
    density_paper: DensityPaper = DensityPaper()
    """The density paper's exhibits (docs/density-paper.md)."""
    ipca: Ipca = Ipca()
    """The IPCA paper's exhibits (docs/ipca-paper.md)."""
    stock_options: StockOptions = StockOptions()
    """Our factor model for stock options, which is in neither paper (docs/stock-options.md)."""

    @field_validator("years")
    @classmethod
    def _in_order(cls, years: tuple[int, int]) -> tuple[int, int]:
        if years[0] > years[1]:
            raise ValueError("the first year is after the last")
        return years


def checked_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, completed with defaults, as plain values that Snakemake can track."""
    try:
        return Study.model_validate(given).model_dump(mode="json")
    except ValidationError as error:
        raise InputError(f"The configuration is wrong.\n{explain(error)}") from None
