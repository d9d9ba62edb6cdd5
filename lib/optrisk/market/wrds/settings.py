"""What to download from WRDS, and how to reach it. The password stays in ~/.pgpass."""

from typing import Annotated, Literal

from pydantic import Field, StrictInt

from optrisk.io.section import Section

Name = Annotated[str, Field(pattern=r"^[\w.@-]+$", max_length=63)]
Omissible = Literal["dividends", "earnings", "sectors", "surface", "factors", "momentum", "vix"]


class Schemas(Section):
    """Where a subscription does not reach an alias such as `crsp`, name the schema behind it."""

    optionm: Name = "optionm"
    """OptionMetrics IvyDB US."""
    index: Name = "crsp"
    """CRSP's S&P 500 list, such as crsp_a_indexes."""
    link: Name = "wrdsapps_link_crsp_optionm"
    """The link from CRSP to OptionMetrics."""
    ccm: Name = "crsp"
    """The link from CRSP to Compustat, such as crsp_a_ccm."""
    comp: Name = "comp"
    """Compustat, for earnings dates and sectors."""
    ff: Name = "ff"
    """The Fama-French factors and momentum."""
    cboe: Name = "cboe"
    """VIX."""


class Wrds(Section):
    stocks: Literal["sp500"] | list[StrictInt | str] = "sp500"
    """`sp500` for the index's members, or a list of tickers or secids. With [], only the index is
    downloaded."""
    without: list[Omissible] = []
    """Tables and series to leave out, for example those that your subscription lacks."""
    user: Name | None = None
    """Your WRDS user name. If null, PGUSER or your login name."""
    host: str = Field("wrds-pgdata.wharton.upenn.edu", pattern=r"^[\w.-]+$")
    """The server."""
    port: int = Field(9737, ge=1, le=65535)
    """The server's port."""
    database: Name = "wrds"
    """The database on that server."""
    sslmode: Literal["require", "verify-ca", "verify-full", "disable"] = "require"
    """How PostgreSQL encrypts the connection. WRDS refuses one without encryption."""
    schemas: Schemas = Schemas()
    """The name of each database on the server."""
    members_table: Name = "dsp500list_v2"
    """The table of S&P 500 members. The older dsp500list ends in 2024."""
