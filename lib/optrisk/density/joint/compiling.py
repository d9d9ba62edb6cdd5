"""How this package's kernels are compiled."""

from optrisk.compiled import kernel

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_REORDER = {"reassoc", "contract", "arcp", "nsz"}

vectorised = kernel(fastmath=_REORDER)
# Only other kernels can call these. Unpacking their nested tuples for Python compiles slowly.
internal = kernel(fastmath=_REORDER, no_cpython_wrapper=True)
# Each level of calls compiles all below it again, so the top levels are merged.
inlined = kernel(inline="always")
