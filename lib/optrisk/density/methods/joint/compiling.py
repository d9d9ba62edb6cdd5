"""How this package's kernels are compiled."""

from optrisk.numerics.compiled import REORDER, kernel

vectorised = kernel(fastmath=REORDER)
entry = kernel(unroll=False)  # For those that Python calls: the loops below them are short.
