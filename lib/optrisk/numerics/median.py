"""The median, for kernels."""

from optrisk.arrays import Floats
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
