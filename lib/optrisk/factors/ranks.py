"""Ranks and medians within the periods of a long panel."""

from itertools import pairwise

import numpy as np
import pandas as pd

from optrisk.arrays import Floats, Ints
from optrisk.numerics.compiled import kernel


class CrossSections:
    """The rows of each period, found once for any number of columns."""

    def __init__(self, labels: pd.Series) -> None:
        self.codes, self.periods = pd.factorize(labels)  # A row without a period has code -1.
        self._order = np.argsort(self.codes, kind="stable")
        self._bounds = np.searchsorted(self.codes[self._order], np.arange(len(self.periods) + 1))

    def ranks(self, values: Floats, gap: float = np.nan) -> Floats:
        """(rank - 1) / (n - 1) - 1/2 among a period's n finite values, and `gap` for NaN.

        Ties share their mean rank, and a period's only value gets zero.
        """
        # NumPy's vectorised sort is several times as fast as numba's, but only without NaN.
        grouped = np.fmin(values[self._order], np.inf)
        ascending = np.empty(len(values), dtype=np.int64)
        for start, stop in pairwise(self._bounds.tolist()):
            ascending[start:stop] = grouped[start:stop].argsort()
        ranks = np.full(len(values), np.nan)
        _scale_ranks(grouped, ascending, self._bounds, gap)
        ranks[self._order[self._bounds[0] :]] = grouped[self._bounds[0] :]
        return ranks

    def filled(self, values: Floats) -> Floats:
        """`values` with each NaN replaced by its period's median, if the period has one."""
        grouped = values[self._order]
        medians = np.full(len(self.periods) + 1, np.nan)
        for period, part in enumerate(np.split(grouped, self._bounds)[1:-1]):
            if len(known := part[~np.isnan(part)]):
                medians[period] = np.median(known)
        return np.where(np.isnan(values), medians[self.codes], values)


@kernel
def _scale_ranks(grouped: Floats, ascending: Ints, bounds: Ints, gap: float) -> None:
    """Replace each period's values, in which infinity marks a gap, by their scaled ranks."""
    for period in range(len(bounds) - 1):
        start, stop = bounds[period], bounds[period + 1]
        values, order = grouped[start:stop], ascending[start:stop]
        count = len(values)
        while count and values[order[count - 1]] == np.inf:
            count -= 1
            values[order[count]] = gap
        first = 0
        while first < count:
            last = first
            while last + 1 < count and values[order[last + 1]] == values[order[first]]:
                last += 1
            rank = 0.5 * (first + last) / (count - 1) - 0.5 if count > 1 else 0.0
            for tied in range(first, last + 1):
                values[order[tied]] = rank
            first = last + 1
