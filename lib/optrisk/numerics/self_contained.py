"""A numba pipeline whose fresh code gives the same bits as its cached code.

numba gives each function its own copy of every callee, optimised once more, and caches the two
together. A process that has just compiled calls the callee's first copy instead, which under
fastmath rounds differently. Results would then depend on which job happened to compile.
"""

from collections import defaultdict
from typing import Any

from llvmlite.binding import Linkage, parse_bitcode
from numba.core.compiler import Compiler

_HELPERS: dict[frozenset[str], dict] = defaultdict(dict)


class SelfContained(Compiler):
    def compile_extra(self, func: Any) -> Any:
        # numba's helpers, such as x**3, would keep the rounding of the first kernel to use them.
        rounding = frozenset(self.state.flags.fastmath.flags)
        self.state.targetctx = self.state.targetctx.subtarget(
            cached_internal_func=_HELPERS[rounding]
        )
        library = self.state.targetctx.codegen().create_library(func.__qualname__)
        library.enable_object_caching()
        emit = library._finalize_final_module
        library._finalize_final_module = lambda: _with_private_callees(library, emit)
        self.state.library = library
        return super().compile_extra(func)


def _with_private_callees(library: Any, emit: Any) -> None:
    callees = [
        function
        for function in library._final_module.functions
        if function.linkage == Linkage.linkonce_odr and "optrisk" in function.name
    ]
    for function in callees:
        function.linkage = Linkage.internal
    emit()
    for function in callees:  # Callers of this function still share one copy of each.
        function.linkage = Linkage.linkonce_odr
    # Callers get it as they would from the cache: storing it changes how it is optimised.
    library._shared_module = parse_bitcode(library._get_module_for_linking().as_bitcode())
