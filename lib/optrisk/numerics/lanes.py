"""Eight problems of one shape side by side, in the lanes of a vector register.

In a kernel, `lanes(array)[i]` is row i of an array from `lane_rows`. Arithmetic, `abs`, `min`,
`max` and `math.sqrt` act on such a row at once, and no lane ever affects another. A recursion then
runs at the speed of a vectorised loop. Processors with narrower registers take a row in parts.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from optrisk.arrays import Floats
from optrisk.numerics.compiled import kernel

LANES = 8
VECTOR = ir.VectorType(ir.DoubleType(), LANES)

Lanes: TypeAlias = Any  # One row. It exists only in compiled code.


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, VECTOR)


@kernel
def lane_rows(count: int) -> Floats:
    """Rows of zeros, each on the boundary that a whole register's load needs."""
    space = np.zeros((count + 1) * LANES)
    skip = np.int64(-space.ctypes.data % (8 * LANES)) // 8
    return space[skip : skip + count * LANES].reshape(count, LANES)


def _pointer(_: Any, rows: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(rows)(context, builder, values[0]).data
        return builder.bitcast(data, VECTOR.as_pointer())

    return types.CPointer(_LANES)(rows), generate


def _broadcast(_: Any, number: Any) -> Any:
    return _LANES(types.float64), lambda _, builder, __, values: as_vector(builder, values[0])


# The pointer does not keep its array alive, so take it only from a kernel's arguments.
lanes: Any = intrinsic(_pointer)
in_every_lane: Any = intrinsic(_broadcast)


def as_vector(builder: Any, value: Any) -> Any:
    if value.type == VECTOR:
        return value
    vector = ir.Constant(VECTOR, ir.Undefined)
    for lane in range(LANES):
        vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
    return vector


def _llvm(name: str) -> Callable[..., Any]:
    def call(builder: Any, value: Any) -> Any:
        kind = ir.FunctionType(VECTOR, [VECTOR])
        function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
        return builder.call(function, [value])

    return call


def _first_if(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _define(function: Any, instruction: Callable[..., Any], signatures: list[tuple]) -> None:
    def result(first: Any, second: Any = None) -> Any:
        kinds = (first,) if second is None else (first, second)
        return _LANES if kinds in signatures else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return instruction(builder, *(as_vector(builder, value) for value in values))

    type_callable(function)(lambda _: result)
    for signature in signatures:
        lower_builtin(function, *signature)(generate)


_PAIRS = [(_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)]
for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _form in (_name, f"i{_name}"):
        _define(getattr(operator, _form), getattr(ir.IRBuilder, _instruction), _PAIRS)
_define(min, _first_if("<"), _PAIRS)
_define(max, _first_if(">"), _PAIRS)
_define(operator.neg, ir.IRBuilder.fneg, [(_LANES,)])
_define(abs, _llvm("fabs"), [(_LANES,)])
_define(math.sqrt, _llvm("sqrt"), [(_LANES,)])
