"""Announcements: which lie ahead of each day's quotes, and the move that the quotes imply."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from optrisk.density.metrics import NORMAL_95
from optrisk.density.term_structure import USUAL_EVENT_DEVIATION, TermStructure

MOST_DOUBT = 0.5  # A move is given once the quotes have halved the doubt about it.

DaysAhead = Callable[[str, pd.Timestamp], list[int]]


def days_ahead(earnings: pd.DataFrame | None) -> DaysAhead:
    """From a table of `underlying, date` to the days from a date to each later announcement."""
    dates = {}
    if earnings is not None:
        grouped = earnings.groupby("underlying")["date"]
        dates = {name: np.unique(own.to_numpy("datetime64[D]")) for name, own in grouped}

    def ahead(underlying: str, date: pd.Timestamp) -> list[int]:
        if underlying not in dates:
            return []
        days = (dates[underlying] - np.datetime64(date, "D")).astype(int)
        return days[days >= 0].tolist()

    return ahead


def implied_moves(terms: TermStructure) -> list[tuple[float, ...]]:
    """The days to each announcement that the expiries measure, and the standard deviation of its
    log return with a 90% band."""
    variances, errors = terms.event_variances()
    is_measured = terms.counts(terms.days).any(axis=0) & (len(terms.days) > 1)
    is_measured &= errors < MOST_DOUBT * USUAL_EVENT_DEVIATION * terms.usual
    moves = np.sqrt(np.maximum(variances + NORMAL_95 * np.outer([0, -1, 1], errors), 0.0))
    return list(zip(terms.event_days[is_measured], *moves[:, is_measured], strict=True))
