"""Which quotes, chains and stocks enter the density paper's sample (Sec. 4, App. B)."""

from pydantic import Field

from optrisk.io.section import Section


class Filters(Section):
    min_days: int = Field(7, ge=1)
    """Fewest calendar days to expiry."""
    max_days: int = Field(360, ge=1)
    """Most calendar days to expiry."""
    drop_untraded: bool = True
    """Drop a quote whose volume and open interest are both zero."""
    min_each_side: int = Field(5, ge=1)
    """Fewest calls, and fewest puts, in a chain."""
    min_out_of_money: int = Field(3, ge=0)
    """Fewest calls, and fewest puts, that must be out of the money."""


class Stocks(Section):
    min_traded_share: float = Field(0.8, ge=0, le=1)
    """Least share of the trailing year's days with option trades."""
    min_traded_days: int = Field(200, ge=0)
    """With as_published, a stock's options must trade on more than this many days of the calendar
    year, and min_traded_share is not used."""
    american_only: bool = True
    """Drop stocks' European options."""
