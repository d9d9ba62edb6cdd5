"""The decorator that compiles hot loops."""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeVar, overload

from numba.core import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.typing import make_concrete_template

from optrisk.errors import InputError
from optrisk.numerics.kernel_cache import KernelCache, cache_root
from optrisk.numerics.pipeline import Body, BodyCompiler, BodyLibrary, body_of, loaded, machine_code

Function = TypeVar("Function", bound=Callable[..., Any])
Arguments = tuple[types.Type, ...]
_Dispatcher: Any = CPUDispatcher  # Its type stubs leave out the private parts.

# Sums may be reordered and fused, which vectorises them; NaN and infinity keep their meaning.
REORDER = {"reassoc", "contract", "nsz", "arcp"}

_OPTIONS: dict[str, Any] = {
    "nopython": True,
    "fastmath": False,  # Left unset, it would be that of whichever caller compiled the kernel.
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile with numba on first use, releasing the GIL so that threads can share the work.

    The options are numba's. With `unroll=False`, a kernel that Python calls gets smaller code for
    itself and its callees, which compiles faster and suits short loops.
    """
    return partial(kernel, **options) if function is None else Kernel(function, _OPTIONS | options)


class Kernel(_Dispatcher):
    """Other kernels call its body, and Python calls its machine code. Both are kept on disk."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._unroll = options.pop("unroll", True)
        super().__init__(function, targetoptions=options, pipeline_class=BodyCompiler)
        self._stored = KernelCache(function, self.targetctx.codegen().magic_tuple())
        self._bodies: dict[Arguments, Body] = {}

    def compile(self, sig: Arguments) -> Any:
        with global_compiler_lock:
            if sig not in self.overloads:
                if os.environ.get("NUMBA_DISABLE_JIT", "0") != "0":
                    raise InputError("optrisk needs numba's compiler. Unset NUMBA_DISABLE_JIT.")
                rtsys.initialize(self.targetctx)
                code = self._kept(
                    f"code {sig}",
                    lambda: machine_code(self._body(sig), self.targetctx, self._unroll),
                )
                self.add_overload(loaded(code, self.targetctx))
            return self.overloads[sig].entry_point

    def is_stored(self, sig: Arguments) -> bool:
        return f"code {sig}" in self._stored

    def get_call_template(self, args: Arguments, kws: dict[str, Any]) -> tuple[Any, ...]:
        parameters, args = self._compiler.fold_argument_types(args, kws)
        # Each constant argument would otherwise have a body of its own.
        signature = self._body(tuple(map(types.unliteral, args))).signature
        template = make_concrete_template(self.__name__, self.__name__, [signature])
        return template, parameters, args, {}

    def get_overload(self, sig: Arguments) -> Any:
        return self._bodies[tuple(sig)].description

    def _body(self, args: Arguments) -> Body:
        if args not in self._bodies:
            body = self._kept(f"body {args}", lambda: body_of(self._compiler.compile(args, None)))
            library = BodyLibrary.of(body, self.targetctx)
            self.targetctx.insert_user_function(body.description, body.description, [library])
            self._bodies[args] = body
        return self._bodies[args]

    def _kept(self, key: str, make: Callable[[], Any]) -> Any:
        if (compiled := self._stored.load(key)) is None:
            announce()
            self._cache_misses[key] += 1
            self.targetctx.refresh()
            with self._compiling_counter, _fewer_collections():
                compiled = make()
            self._stored.save(key, compiled)
        return compiled


@cache
def announce() -> None:
    """Say once why the user waits."""
    if sys.stderr:
        message = "Compiling for this machine, which takes some seconds. Later runs reuse the code"
        print(f"{message} in {cache_root()}.", file=sys.stderr, flush=True)


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """The compiler makes so many objects that Python would keep searching them for garbage."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
