"""Time to settlement, by the exchange's clock."""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats, Ints
from optrisk.io.rows import Rows, array_of
from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.options.quote_arrays import numbers, years_between

OPEN, CLOSE, LATE_CLOSE = 9.5, 16.0, 16.25  # Hours after midnight.
HOURS_PER_YEAR = 24 * DAYS_PER_YEAR


def settlement_hours(settlement: pd.Series | pd.Categorical) -> Floats:
    return np.where(array_of(settlement) == "AM", OPEN, CLOSE)


def years_to_settlement(quotes: Rows, firsts: Rows, starts: Ints, day: Ints) -> Floats:
    """For each chain, from the latest time of its quotes, or of its `day`'s, or from the close.

    `firsts` are the rows at `starts`.
    """
    quoted = np.fmax.reduceat(numbers(quotes, "quote_hour"), starts[:-1])
    latest = np.full(day.max(initial=-1) + 1, np.nan)
    np.fmax.at(latest, day, quoted)
    quoted = np.where(np.isnan(quoted), latest[day], quoted)
    stated, usual = numbers(firsts, "expiry_hour"), settlement_hours(firsts["settlement"])
    # Programs stamp a bare date with noon or midnight, and vendors every expiry with the close.
    is_stamp = np.isnan(quoted) | (stated == 0) | ((usual == OPEN) & (stated >= CLOSE))
    end = np.where(is_stamp | np.isnan(stated), usual, stated)
    has_own_hours = (end < OPEN) | (end > LATE_CLOSE)
    # Otherwise, quotes fetched after hours are those of the close. By UTC, that may be yesterday's.
    close = np.maximum(end, CLOSE)
    start = np.select([has_own_hours, quoted < 0, quoted > 0], [quoted, close - 24, quoted], close)
    hours = end - np.where(has_own_hours, start, np.fmin(start, close))
    return years_between(firsts["date"], firsts["expiry"]) + hours / HOURS_PER_YEAR
