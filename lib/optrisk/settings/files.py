"""The user's own files, and the public series."""

import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from optrisk.market.locations import SERIES_URLS
from optrisk.settings.section import Section

Table = Literal["prices", "dividends", "members", "sectors", "earnings", "surface", "settlements"]
Series = Literal["factors", "momentum", "vix", "recession", "intermediary", "index_close", "bills"]


def _as_list(paths: Any) -> Any:
    return [] if paths is None else [paths] if isinstance(paths, str) else paths


Paths = Annotated[list[str], BeforeValidator(_as_list)]


class Files(Section):
    quotes: Paths = Field([], description="Option quotes: files, folders or patterns like *.csv.")
    prices: Paths = Field([], description="Daily closes and returns of the stocks and the index.")
    dividends: Paths = Field([], description="Cash dividends by ex-date.")
    members: Paths = Field([], description="The stocks of the study, with spells or years.")
    sectors: Paths = Field([], description="Each stock's sector.")
    earnings: Paths = Field([], description="Dates of earnings announcements.")
    surface: Paths = Field([], description="Implied volatilities by days and delta.")
    settlements: Paths = Field([], description="The value at which each expiry settled.")
    wrds_exports: str | None = Field(
        None, description="A folder of WRDS web exports, read instead of the files above."
    )
    series: str | dict[Series, str] | None = Field(
        None, description="A folder of public series under their publishers' names, or name: file."
    )
    download_series: bool = Field(
        False, description="Download from their publishers the series that are not supplied."
    )
    series_urls: dict[Series, Annotated[str, Field(pattern="^https?://")]] = Field(
        {}, description=f"Other addresses from which to download {', '.join(SERIES_URLS)}."
    )
    columns: dict[str, str] = Field(
        {}, description="The quotes' headers where they are not recognised, as ours: theirs."
    )
    table_columns: dict[Table, dict[str, str]] = Field(
        {}, description="The same for each other table, as in prices: {close: PRC}."
    )
    date_order: Literal["dmy", "mdy"] | None = Field(
        None, description="How to read 01/02/2024 in a file none of whose dates tells."
    )
    underlying: str | None = Field(None, description="For quotes that do not name it.")
    date: datetime.date | None = Field(None, description="For quotes without a date.")
    expiry: datetime.date | None = Field(None, description="For quotes without an expiry.")
    type: Literal["C", "P"] | None = Field(None, description="For quotes without a type.")
    style: Literal["A", "E"] | None = Field(None, description="For quotes without a style.")
    spot: float | None = Field(None, gt=0, description="For one day's quotes without a spot.")
    rate: float | None = Field(
        None, description="For quotes without a rate: yearly, continuous, as a decimal."
    )
    dividend_yield: float | None = Field(
        None, description="For quotes without a dividend yield, as a decimal."
    )
