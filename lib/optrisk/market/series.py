"""Public series in their publishers' layouts, or in the columns of `SERIES_COLUMNS`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.io.cells import DateOrder
from optrisk.io.table import Column, InputTable, headers_of, open_table
from optrisk.market import calendar
from optrisk.market.reading.stock_tables import unique_rows
from optrisk.market.tables import DAYS_PER_YEAR

BILL_DAYS = 91
# Kenneth French's files leave the dates' column unnamed.
_DATE_HEADERS = ("date", "observation_date", "yyyymmdd", "yyyymm", "")
_FRENCH_MISSING = [-0.9999, -9.99]
# A factor's mean absolute daily return is near 0.005 as a decimal, and near 0.5 in percent.
_PERCENT_ABOVE = 0.08

COLUMNS = {
    "factors": [Column(name) for name in ("mktrf", "smb", "hml", "rf")],
    "momentum": [Column("umd", spellings=("umd", "Mom"))],
    "vix": [Column("vix", spellings=("vix", "VIXCLS", "close", "VIX Close"))],
    "recession": [Column("recession", spellings=("recession", "USREC"))],
    "intermediary": [
        Column(ours, spellings=(ours, f"intermediary_{theirs}"))
        for ours, theirs in {
            "capital_ratio": "capital_ratio",
            "risk_factor": "capital_risk_factor",
            "investment_return": "value_weighted_investment_return",
        }.items()
    ],
    "index_close": [Column("close", spellings=("close", "SP500", "Close/Last", "SPX"))],
    "bills": [Column("rate", spellings=("DTB3",), percent=True)],
}
# The values that a series can take in its stated unit.
_RANGES = {
    "vix": (2.0, 500.0),
    "capital_ratio": (0.0, 1.0),
    "close": (1e-9, 1e9),
    "rate": (-0.02, 0.25),
    **dict.fromkeys(["mktrf", "smb", "hml", "umd", "risk_factor", "investment_return"], (-1, 1)),
    "rf": (-0.001, 0.001),
}


def read_series(name: str, path: PathLike, date_order: DateOrder | None = None) -> pd.DataFrame:
    """`date` and the series' columns, by rising date. Returns and rates are decimals."""
    date = Column("date", "month" if name == "recession" else "date", _DATE_HEADERS, filled=True)
    expected = headers_of([date, *COLUMNS[name]])
    with open_table(path, expected, date_order, member="daily") as table:
        if name in ("factors", "momentum"):
            rows = _factor_returns(table, date, COLUMNS[name])
        else:
            rows = table.read([date, *COLUMNS[name]])
        rows = rows.dropna(how="all", subset=[column.name for column in COLUMNS[name]])
        _check_values(table, rows)
    rows = unique_rows(rows, ["date"], str(path))
    if rows.empty:
        raise InputError(f"{path} has no values of {name}.")
    if name != "recession" and rows["date"].diff().median() > pd.Timedelta(days=5):
        raise InputError(f"{path} is not daily; {name} needs the publisher's daily file.")
    if name == "vix":  # Since 2022 Cboe lists some days on which the stock market was closed.
        rows = rows[rows["date"].isin(calendar.trading_days(*rows["date"].iloc[[0, -1]]))]
    if name == "bills":  # From a discount on a 360-day year to a continuous yield.
        rows["rate"] = -np.log1p(-rows["rate"] * BILL_DAYS / 360) * DAYS_PER_YEAR / BILL_DAYS
    return rows.reset_index(drop=True)


def _factor_returns(table: InputTable, date: Column, columns: list[Column]) -> pd.DataFrame:
    """French's files are in percent, and WRDS's copies are decimals under the same headers."""
    if table.header[0]:
        rows = table.read([date, *columns])
        if not rows[columns[0].name].abs().mean() > _PERCENT_ABOVE:
            return rows
    rows = table.read([date, *(replace(column, percent=True) for column in columns)])
    return rows.replace(_FRENCH_MISSING, np.nan)


def _check_values(table: InputTable, rows: pd.DataFrame) -> None:
    for name in rows.columns.intersection(_RANGES):
        low, high = _RANGES[name]
        problem = f"{name} {{}} is outside {low:g} to {high:g}; check its unit and that it is daily"
        table.refuse((rows[name] < low) | (rows[name] > high), rows[name], problem)
    if "recession" in rows:
        flag = rows["recession"]
        table.refuse(~flag.isin([0, 1]), flag, "recession {} is not 0 or 1")
