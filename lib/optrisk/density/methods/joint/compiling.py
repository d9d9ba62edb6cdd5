"""How this package's kernels are compiled."""

from optrisk.numerics.compiled import REORDER, kernel

vectorised = kernel(fastmath=REORDER)
# Only other kernels can call these. Unpacking their nested tuples for Python compiles slowly.
internal = kernel(fastmath=REORDER, no_cpython_wrapper=True)
# Each level of calls compiles all below it again, so the top levels are merged.
inlined = kernel(inline="always")
