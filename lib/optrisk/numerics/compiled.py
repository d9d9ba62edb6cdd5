"""The decorator that compiles hot loops."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, overload

import numba

from optrisk.numerics.kernel_cache import KernelCache
from optrisk.numerics.self_contained import SelfContained

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, which vectorises them; NaN and infinity keep their meaning.
REORDER = {"reassoc", "contract", "nsz", "arcp"}

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": False,  # Left unset, it would be that of whichever caller compiled the kernel.
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": SelfContained,
}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile with numba on first use, releasing the GIL so that threads can share the work."""
    if function is None:
        return partial(kernel, **options)
    dispatcher: Any = numba.njit(**(_OPTIONS | options))(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher
