"""`secprd` -> the prices table."""

import pandas as pd

from optrisk.errors import InputError
from optrisk.market.wrds.dropped import Dropped
from optrisk.market.wrds.raw import MISSING, RawTables
from optrisk.market.wrds.securities import chosen


def prices_table(
    raw: RawTables, securities: pd.DataFrame, year: int, dropped: Dropped
) -> pd.DataFrame:
    names = chosen(securities, "priced", year).set_index("secid")["underlying"]
    rows = raw.read("secprd", year, secids=names.index)
    if rows.empty:
        raise no_rows("security prices (secprd)", year)
    has_close = (rows["close"].abs() > 0) & (rows["close"] != MISSING)
    rows = dropped.unless(has_close, rows, "no close")
    prices = pd.DataFrame(
        {
            "underlying": rows["secid"].map(names),
            "date": rows["date"],
            "close": rows["close"].abs(),  # A minus marks a midpoint, on a day without trades.
            "ret": rows["return"].where(rows["return"] >= -1),
            "split_factor": rows["cfadj"].where(rows["cfadj"] > 0),
            "volume": rows["volume"].where(rows["volume"] >= 0),
            "shares": 1000 * rows["shrout"].where(rows["shrout"] > 0),
        }
    )
    return dropped.repeats(prices, ["underlying", "date"])


def no_rows(what: str, year: int) -> InputError:
    return InputError(
        f"The WRDS tables have no {what} of the study's securities in {year}. "
        "Change the setting years, or add that year's export."
    )
