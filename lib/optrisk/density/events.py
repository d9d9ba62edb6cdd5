"""Announcements: which lie ahead of each day's quotes, and the move that the quotes imply."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from optrisk.density.metrics import NORMAL_95
from optrisk.density.term_structure import USUAL_EVENT_DEVIATION, TermStructure
from optrisk.errors import InputError
from optrisk.market.conventions import INDICES, is_crypto

MOST_DOUBT = 0.5  # A move is given once the quotes have halved the doubt about it.
CLOSEST_DAYS = 14  # Two dates that lie closer are taken for one announcement that is listed twice.


class Announcements(NamedTuple):
    """Those of one underlying, as seen from one date."""

    days: list[int]  # To each that is listed.
    is_company: bool  # Then there may be quarterly ones that are not.


Ahead = Callable[[str, pd.Timestamp, bool], Announcements]


def announcements_ahead(earnings: pd.DataFrame | None) -> Ahead:
    """From a table of `underlying, date` to a function of an underlying, a date, and whether the
    underlying is a future."""
    dates = {}
    for name, own in () if earnings is None else earnings.groupby("underlying")["date"]:
        dates[name] = np.unique(own.to_numpy("datetime64[D]"))
        if (close := np.flatnonzero(np.diff(dates[name]).astype(int) < CLOSEST_DAYS)).size:
            raise InputError(
                f"The earnings list {name} on both {dates[name][close[0]]} and "
                f"{dates[name][close[0] + 1]}. That would split one announcement's move in two, "
                "so keep the date on which it is made."
            )

    def ahead(underlying: str, date: pd.Timestamp, is_future: bool) -> Announcements:
        days = np.empty(0, int)
        if underlying in dates:
            days = (dates[underlying] - np.datetime64(date, "D")).astype(int)
        is_company = not (is_future or underlying in INDICES or is_crypto(underlying))
        return Announcements(days[days >= 0].tolist(), is_company)

    return ahead


def implied_moves(terms: TermStructure) -> list[tuple[float, ...]]:
    """The days to each announcement that the expiries measure, and the standard deviation of its
    log return with a 90% band."""
    variances, errors = terms.listed_variances()
    is_measured = (errors < MOST_DOUBT * USUAL_EVENT_DEVIATION * terms.usual) & (
        len(terms.days) > 1
    )
    squares = variances[is_measured] + NORMAL_95 * np.outer([0, -1, 1], errors[is_measured])
    return list(zip(terms.event_days[is_measured], *np.sqrt(np.maximum(squares, 0.0)), strict=True))
