"""The user's own files, and the public series."""

import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from optrisk.io.section import Section
from optrisk.market.locations import SERIES_URLS

TableName = Literal[
    "prices", "dividends", "members", "sectors", "earnings", "surface", "settlements"
]
SeriesName = Literal[
    "factors", "momentum", "vix", "recession", "intermediary", "index_close", "bills"
]


def _as_list(paths: Any) -> Any:
    return [] if paths is None else [paths] if isinstance(paths, str) else paths


Paths = Annotated[list[str], BeforeValidator(_as_list)]


class Files(Section):
    quotes: Paths = []
    """Option quotes: files, folders or patterns like *.csv."""
    prices: Paths = []
    """Daily closes and returns of the stocks and the index."""
    dividends: Paths = []
    """Cash dividends by ex-date."""
    members: Paths = []
    """The stocks of the study, with the dates or years of their membership."""
    sectors: Paths = []
    """Each stock's sector."""
    earnings: Paths = []
    """Dates of earnings announcements."""
    surface: Paths = []
    """Implied volatilities by days and delta."""
    settlements: Paths = []
    """The value at which each expiry settled."""
    wrds_exports: str | None = None
    """A folder of WRDS web exports, read instead of the files above."""
    series: str | dict[SeriesName, str] | None = None
    """A folder of public series under their publishers' file names, or a mapping such as {vix:
    my/file.csv}."""
    download_series: bool = False
    """Download from their publishers the series that are not supplied."""
    series_urls: dict[SeriesName, Annotated[str, Field(pattern="^https?://")]] = Field(
        {}, description=f"Other addresses from which to download {', '.join(SERIES_URLS)}."
    )
    columns: dict[str, str] = {}
    """Headers of the quotes that are not recognised, each after our name for it, as in {strike:
    Basispreis}."""
    table_columns: dict[TableName, dict[str, str]] = {}
    """The same for each other table, as in {prices: {close: PRC}}."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """Whether 01/02/24 is dmy, mdy or ymd, for a file in which no date shows the order."""
    underlying: str | None = None
    """The ticker, for quotes that lack it."""
    date: datetime.date | None = None
    """The quote date, for quotes that lack it."""
    expiry: datetime.date | None = None
    """The expiry date, for quotes that lack it."""
    type: Literal["C", "P"] | None = None
    """C for calls or P for puts, for quotes that do not say."""
    style: Literal["A", "E"] | None = None
    """A for American or E for European, for quotes that do not say."""
    spot: float | None = Field(None, gt=0)
    """The underlying's price, for a single day's quotes that lack it."""
    rate: float | None = None
    """The interest rate, for quotes that lack it: yearly, continuous and as a decimal."""
    dividend_yield: float | None = None
    """The dividend yield, in the same form, for quotes that lack it."""
    time: str | None = None
    """The time of day, in quotation marks as in "10:30", for quotes that were not taken at the
    close and do not say so."""
    premium_in: Literal["currency", "underlying"] | None = None
    """The unit of the options' prices: underlying for premiums in coin."""
    encoding: str | None = None
    """The encoding of quotes that are not UTF-8 text, such as cp1252."""
    futures: bool = False
    """Whether the underlying is a futures price: it has no carry, and may differ by expiry."""
