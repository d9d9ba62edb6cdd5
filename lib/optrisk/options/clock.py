"""Time to settlement, by the exchange's clock."""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats, Ints
from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.options.quote_arrays import numbers, years_between

OPEN, CLOSE, LATE_CLOSE = 9.5, 16.0, 16.25  # Hours after midnight.
HOURS_PER_YEAR = 24 * DAYS_PER_YEAR


def settlement_hours(settlement: pd.Series) -> Floats:
    return np.where(settlement.array == "AM", OPEN, CLOSE)


def years_to_settlement(quotes: pd.DataFrame, starts: Ints, day: Ints) -> Floats:
    """For each chain, from the latest time of its `day`'s quotes, or else from the close."""
    firsts = quotes.iloc[starts[:-1]]
    quoted = np.full(day.max(initial=-1) + 1, np.nan)
    np.fmax.at(quoted, day, np.fmax.reduceat(numbers(quotes, "quote_hour"), starts[:-1]))
    stated = numbers(firsts, "expiry_hour")
    usual = settlement_hours(firsts["settlement"])
    # Some vendors stamp every expiry with the close, morning settlements too.
    end = np.where(np.isnan(stated) | ((usual == OPEN) & (stated >= CLOSE)), usual, stated)
    # Quotes fetched after hours are those of the close, unless the market has hours of its own.
    close = np.maximum(end, CLOSE)
    has_own_hours = np.isfinite(quoted[day]) & ((end < OPEN) | (end > LATE_CLOSE))
    hours = end - np.where(has_own_hours, quoted[day], np.fmin(quoted[day], close))
    return years_between(firsts["date"], firsts["expiry"]) + hours / HOURS_PER_YEAR
