"""The median, for kernels."""

import numpy as np

from optrisk.arrays import Floats, Ints
from optrisk.numerics.compiled import kernel


@kernel
def median(values: Floats) -> float:
    """By Shell's sort, which compiles far faster than numpy's median."""
    ranked, gap = values.copy(), len(values)
    while gap > 1:
        gap = gap // 3 + 1
        for i in range(gap, len(ranked)):
            moved, j = ranked[i], i
            while j >= gap and ranked[j - gap] > moved:
                ranked[j] = ranked[j - gap]
                j -= gap
            ranked[j] = moved
    return (ranked[len(values) // 2] + ranked[(len(values) - 1) // 2]) / 2


@kernel
def medians(starts: Ints, values: Floats) -> Floats:
    """The median of each `values[starts[i]:starts[i + 1]]` without its NaN; NaN if none is left."""
    found, known = np.full(len(starts) - 1, np.nan), np.empty(len(values))
    for group in range(len(found)):
        count = 0
        for i in range(starts[group], starts[group + 1]):
            known[count] = values[i]
            count += values[i] == values[i]
        if count:
            found[group] = median(known[:count])
    return found
