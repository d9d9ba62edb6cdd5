"""A year of each market table but the quotes, from the raw tables."""

import pandas as pd

from optrisk.market import calendar
from optrisk.market.wrds.dropped import Dropped
from optrisk.market.wrds.links import Links
from optrisk.market.wrds.prices import prices_table
from optrisk.market.wrds.raw import RawTables
from optrisk.market.wrds.securities import chosen, members_table, named

# Regular, capital-gain and special payments. A projection (%) holds a yield, not dollars.
CASH_DISTRIBUTIONS = ["1", "4", "5"]
STANDARD_FILING = {"indfmt": "INDL", "datafmt": "STD", "popsrc": "D", "consol": "C"}
GICS_SECTORS = {
    10: "energy",
    15: "materials",
    20: "industrial",
    25: "consumer discretionary",
    30: "consumer staples",
    35: "healthcare",
    40: "financial",
    45: "technology",
    50: "communication",
    55: "utilities",
    60: "real estate",
}


def dividends_table(
    raw: RawTables, securities: pd.DataFrame, year: int, dropped: Dropped
) -> pd.DataFrame:
    rows = named(raw.read("distrd", year), chosen(securities, "priced", year))
    rows = dropped.unless(rows["distr_type"].isin(CASH_DISTRIBUTIONS), rows, "not a cash dividend")
    rows = dropped.unless(rows["cancel_flag"] != "1", rows, "cancelled")
    in_dollars = (rows["amount"] > 0) & (rows["currency"].fillna("USD") == "USD")
    rows = dropped.unless(in_dollars, rows, "no amount in dollars")
    return dropped.repeats(rows, ["underlying", "ex_date", "amount", "distr_type"])


def surface_table(
    raw: RawTables, securities: pd.DataFrame, year: int, dropped: Dropped
) -> pd.DataFrame:
    """The surfaces of indices; no exhibit reads a stock's."""
    indices = chosen(securities, "index", year)
    rows = named(raw.read("vsurfd", year, secids=indices["secid"]), indices)
    # An export of standardized options has the same columns, but decimal deltas.
    rows = dropped.unless(rows["delta"].abs().between(2, 98), rows, "delta is not in percent")
    rows = dropped.unless(rows["impl_volatility"] > 0, rows, "no implied volatility")
    surface = rows.assign(
        type=rows["cp_flag"].str.upper(),
        delta=rows["delta"] / 100,
        implied_vol=rows["impl_volatility"],
    )
    return dropped.repeats(surface, ["underlying", "date", "days", "type", "delta"])


def earnings_table(
    raw: RawTables, securities: pd.DataFrame, year: int, dropped: Dropped
) -> pd.DataFrame:
    reports = raw.read("fundq", year)
    for column, standard in STANDARD_FILING.items():
        reports = reports[reports[column].fillna(standard) == standard]
    dates = Links(raw).with_secid(reports.rename(columns={"rdq": "date"}))
    dates = named(dates, chosen(securities, "priced", year))
    return dropped.repeats(dates[["underlying", "date"]], ["underlying", "date"])


def sectors_table(
    raw: RawTables, securities: pd.DataFrame, year: int, dropped: Dropped
) -> pd.DataFrame:
    """The latest GICS sector of the company that each security belonged to in the year."""
    companies = raw.read("company")
    companies = companies.assign(sector=companies["gsector"].map(GICS_SECTORS)).dropna()
    days = calendar.trading_days(f"{year}-01-01", f"{year}-12-31")
    sampled = pd.DataFrame({"date": days[::20].union(days[-1:])})
    rows = Links(raw).with_secid(companies.merge(sampled, how="cross"))
    rows = named(rows, chosen(securities, "priced", year))
    return rows.sort_values(["underlying", "date", "sector"]).drop_duplicates("underlying")


CONVERSIONS = {
    "prices": prices_table,
    "dividends": dividends_table,
    "surface": surface_table,
    "members": members_table,
    "earnings": earnings_table,
    "sectors": sectors_table,
}
