"""The WRDS tables that are read, and which market table needs which.

The Snakefile imports this; keep it light.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

# Which securities' rows are needed: see `securities.chosen`.
Scope = Literal["quoted", "priced", "index"]

_DATES = "date exdate expiration ex_date effect_date start ending sdate edate linkdt linkenddt rdq"
_TEXTS = (
    "symbol cp_flag ss_flag distr_type currency cancel_flag ticker class issuer index_flag "
    "exercise_style gvkey linktype indfmt datafmt popsrc consol"
)


def kind_of(column: str) -> Literal["date", "text", "number"]:
    return "date" if column in _DATES.split() else "text" if column in _TEXTS.split() else "number"


@dataclass(frozen=True)
class Raw:
    """A table as WRDS has it. Column names are separated by spaces."""

    name: str
    schema: str  # Its key in the setting wrds.schemas.
    required: str
    optional: str = ""
    dated_by: str | None = None  # The column by whose year it is split; None keeps it whole.
    year_in_name: bool = False
    scope: Scope | None = None
    years_back: int = 0  # Earlier years that a year's conversion reads.
    synonyms: Mapping[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return f"{self.required} {self.optional}".split()

    def spellings(self, column: str) -> tuple[str, ...]:
        return (column, *self.synonyms.get(column, "").split())


# An export holds the first dated table whose columns it has, so the order matters.
RAW = {
    raw.name: raw
    for raw in (
        Raw(
            "opprcd",
            "optionm",
            "secid date exdate cp_flag strike_price best_bid best_offer",
            "symbol volume open_interest impl_volatility delta gamma vega theta optionid "
            "am_settlement contract_size ss_flag",
            dated_by="date",
            year_in_name=True,
            scope="quoted",
        ),
        Raw(
            "secprd",
            "optionm",
            "secid date close",
            "volume return cfadj shrout",
            dated_by="date",
            year_in_name=True,
            scope="priced",
        ),
        Raw(
            "vsurfd",
            "optionm",
            "secid date days delta impl_volatility cp_flag",
            dated_by="date",
            year_in_name=True,
            scope="index",
        ),
        Raw("zerocd", "optionm", "date days rate", dated_by="date", years_back=1),
        Raw(
            "idxdvd",
            "optionm",
            "secid date rate",
            "expiration",
            dated_by="date",
            scope="index",
            years_back=1,
        ),
        Raw(
            "distrd",
            "optionm",
            "secid ex_date amount distr_type",
            "seq_num currency cancel_flag",
            dated_by="ex_date",
            scope="priced",
        ),
        Raw("fundq", "comp", "gvkey rdq", "indfmt datafmt popsrc consol", dated_by="rdq"),
        Raw("factors_daily", "ff", "date mktrf smb hml rf", "umd", dated_by="date"),
        Raw("cboe", "cboe", "date vix", dated_by="date"),
        # Exports of prices repeat these three tables' columns on every row.
        Raw("securd", "optionm", "secid", "index_flag"),
        Raw(
            "secnmd",
            "optionm",
            "secid effect_date ticker",
            "class issuer",
            synonyms={"effect_date": "date"},
        ),
        Raw("opinfd", "optionm", "secid exercise_style"),
        Raw(
            "dsp500list",
            "index",
            "permno start ending",
            synonyms={"start": "mbrstartdt", "ending": "mbrenddt"},
        ),
        Raw("opcrsphist", "link", "secid sdate edate permno score"),
        Raw("ccmxpf_lnkhist", "ccm", "gvkey lpermno linktype linkdt linkenddt"),
        Raw("company", "comp", "gvkey gsector"),
    )
}

MEMBERSHIP = ["dsp500list", "opcrsphist"]
_COMPUSTAT = ["opcrsphist", "ccmxpf_lnkhist"]
NEEDS = {
    "securities": ["securd", "secnmd", "opinfd"],
    "quotes": ["zerocd", "idxdvd", "secprd", "opprcd"],
    "prices": ["secprd"],
    "dividends": ["distrd"],
    "surface": ["vsurfd"],
    "members": MEMBERSHIP,
    "earnings": [*_COMPUSTAT, "fundq"],
    "sectors": [*_COMPUSTAT, "company"],
    "factors": ["factors_daily"],
    "momentum": ["factors_daily"],
    "vix": ["cboe"],
}
TABLES = ["quotes", "prices", "dividends", "surface", "members", "earnings", "sectors"]
SERIES = ["factors", "momentum", "vix"]


def parts_of(name: str, years: list[int]) -> Iterator[int | None]:
    """The years of a raw table that converting `years` reads; None stands for the whole table."""
    raw = RAW[name]
    if raw.dated_by is None:
        yield None
    else:
        yield from range(min(years) - raw.years_back, max(years) + 1)


def pulled(stocks: str | list, index: str | None, without: list[str]) -> list[str]:
    """The tables and series that `source: wrds` supplies with these settings."""
    lacking = set(without)
    if stocks != "sp500":
        lacking |= {"members"} if stocks else {"members", "dividends", "earnings", "sectors"}
    if index is None:
        lacking.add("surface")
    return [name for name in (*TABLES, *SERIES) if name not in lacking]
