"""The study's securities: their names, and in which years each is needed."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from optrisk.errors import InputError
from optrisk.market import calendar
from optrisk.market.conventions import CASH_INDICES, style_of
from optrisk.market.tables import to_arrow
from optrisk.market.wrds.catalogue import Scope
from optrisk.market.wrds.dropped import Dropped
from optrisk.market.wrds.links import Links
from optrisk.market.wrds.names import index_secid, last_tickers, names_of
from optrisk.market.wrds.raw import RawTables

FIRST_YEAR = 1996
# A year holds the rows of stocks that are members this many years before and after it. Quotes:
# the rule on active trading looks back a year. Prices: the settings allow five years of history
# and two of later returns. Fixed, so that no setting of a paper changes a download.
_MEMBER_YEARS = {"quoted": (0, 1), "priced": (2, 5)}

SCHEMA = pa.schema(
    [
        ("secid", pa.float64()),
        ("underlying", pa.string()),
        ("issuer", pa.string()),
        ("style", pa.string()),
        ("is_index", pa.bool_()),
        ("always", pa.bool_()),  # Needed in every year, rather than for its membership.
        ("member_years", pa.list_(pa.int64())),
    ]
)


def list_securities(
    raw: RawTables, index: str | None, stocks: str | Sequence[str | int]
) -> pa.Table:
    """The index and `stocks`: "sp500", "all", or a list of names and secids."""
    member_years = _member_years(raw) if stocks == "sp500" else pd.Series(dtype=object)
    flags = raw.read("securd").dropna(subset="secid")
    tickers = last_tickers(raw.read("secnmd"))
    secids = tickers.index.union(flags["secid"].unique()).union(member_years.index)
    securities = tickers.reindex(secids.astype(float).rename("secid"))
    indices = flags.loc[flags["index_flag"] == "1", "secid"]
    unflagged = ~securities.index.isin(flags.dropna()["secid"])
    securities["is_index"] = securities.index.isin(indices) | (
        unflagged & securities["ticker"].isin(CASH_INDICES)
    )

    options = raw.read("opinfd")
    the_index = [index_secid(index, securities, options["secid"])] if index else []
    securities["underlying"] = names_of(securities.drop(the_index), [index] if index else [])
    securities.loc[the_index, "underlying"] = index
    securities.loc[the_index, "is_index"] = True

    styles = options.query("exercise_style in ['A', 'E']")
    style = styles.groupby("secid")["exercise_style"].min().reindex(securities.index)
    securities["style"] = style.fillna(securities["underlying"].map(style_of))
    named = [] if isinstance(stocks, str) else [_secid_of(each, securities) for each in stocks]
    securities["always"] = securities.index.isin([*the_index, *named]) | (stocks == "all")
    securities["member_years"] = [member_years.get(secid, []) for secid in securities.index]
    needed = securities["always"] | securities.index.isin(member_years.index)
    if stocks == "sp500" and member_years.empty:
        raise _no_members("any year")
    return to_arrow(securities[needed].reset_index(), SCHEMA)


def chosen(securities: pd.DataFrame, scope: Scope, year: int) -> pd.DataFrame:
    """The securities whose rows of `year` are needed, whichever other years are asked for."""
    if scope == "index":
        return securities[securities["is_index"]]
    years = securities["member_years"].explode().dropna()
    if len(years) and year not in set(years):
        raise _no_members(year)
    before, after = _MEMBER_YEARS[scope]
    members = years.index[years.between(year - before, year + after)]
    return securities[securities["always"] | securities.index.isin(members)]


def named(rows: pd.DataFrame, securities: pd.DataFrame) -> pd.DataFrame:
    """The rows of `securities`, each with its `underlying`."""
    return rows.merge(securities[["secid", "underlying"]], on="secid")


def members_table(
    raw: RawTables, securities: pd.DataFrame, year: int, dropped: Dropped
) -> pd.DataFrame:
    secids = Links(raw).members(year, dropped)
    if secids.empty:
        raise _no_members(year)
    return named(secids.to_frame(), securities).sort_values("underlying")


def _member_years(raw: RawTables) -> pd.Series:
    """By secid, the years in which it is a member."""
    links, spells = Links(raw), raw.read("dsp500list")
    last_known = min(calendar.LAST_DAY, spells[["start", "ending"]].max().max())
    years = range(FIRST_YEAR, last_known.year + 1)
    pairs = [(secid, year) for year in years for secid in links.members(year, Dropped())]
    return pd.DataFrame(pairs, columns=["secid", "year"]).groupby("secid")["year"].agg(list)


def _secid_of(stock: str | int, securities: pd.DataFrame) -> float:
    if isinstance(stock, int):
        found = securities.index[securities.index == stock]
    else:
        found = securities.index[securities["underlying"] == stock.upper()]
    if found.empty:
        alike = securities.loc[securities["ticker"] == str(stock).upper(), "underlying"]
        hint = (
            f"Write {' or '.join(alike)}." if len(alike) else "Give its last ticker or its secid."
        )
        raise InputError(f"wrds.stocks: OptionMetrics has no security named {stock}. {hint}")
    return found[0]


def _no_members(year: int | str) -> InputError:
    return InputError(
        f"The S&P 500 list and its link to OptionMetrics (dsp500list, opcrsphist) have no members "
        f"for {year}. Change the setting years, or get these tables anew (see docs/wrds.md)."
    )
