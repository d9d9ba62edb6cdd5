"""Rows of numbers that kernels hold in vector registers, and tables of them.

A row has a place for each parameter, padded with zeros. Rows add and multiply like arrays, but
without loops or memory. LLVM splits them to suit the processor. Only kernels can use this module,
and like their indexing it checks no bounds: a table must have `WIDTH` columns.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

from optrisk.numerics.lanes import VECTOR, as_vector

WIDTH, PART = 48, 16  # The numbers in a row, and in a part of one.
_BYTES, _CACHE_LINE = 8, 64


class _Row(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Row{count}")


@register_model(_Row)
class _Model(models.PrimitiveModel):
    """A list of vectors, since LLVM would take one long vector apart at each branch."""

    def __init__(self, manager: Any, row_type: _Row) -> None:
        super().__init__(manager, row_type, ir.ArrayType(VECTOR, row_type.count // VECTOR.count))


def _new_table(_: Any, rows: Any) -> Any:
    """A table that is yet to be filled."""
    kind = types.Array(types.float64, 2, "C")

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        whole = partial(context.get_constant, types.intp)
        size = builder.mul(values[0], whole(WIDTH * _BYTES))
        memory = context.nrt.meminfo_alloc_aligned(builder, size, _CACHE_LINE)
        table = context.make_array(kind)(context, builder)
        data = builder.bitcast(context.nrt.meminfo_data(builder, memory), table.data.type)
        shape, strides = [values[0], whole(WIDTH)], [whole(WIDTH * _BYTES), whole(_BYTES)]
        return populate_array(table, data, shape, strides, _BYTES, memory)._getvalue()

    return kind(types.intp), build


def _address(context: Any, builder: Any, kind: Any, row_type: _Row, values: Any) -> Any:
    """Of a row or part in a table, from a row and perhaps a column."""
    assert (kind.dtype, kind.ndim, kind.layout) == (types.float64, 2, "C")
    table, row, *column = values
    offset = builder.mul(row, row.type(WIDTH))
    offset = builder.add(offset, *column) if column else offset
    first = builder.gep(context.make_array(kind)(context, builder, table).data, [offset])
    return builder.bitcast(first, context.get_value_type(row_type).as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature.args[0], signature.return_type, values)
    return builder.load(address, align=_BYTES)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature.args[0], signature.args[-1], values[:-1])
    builder.store(values[-1], address, align=_BYTES)
    return context.get_dummy_value()


def _zeros(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return cgutils.get_null_value(context.get_value_type(signature.return_type))


_ROW, _PART, _INDEX = _Row(WIDTH), _Row(PART), types.intp
new_table: Any = intrinsic(_new_table)
zero_row: Any = intrinsic(lambda _: (_ROW(), _zeros))
zero_part: Any = intrinsic(lambda _: (_PART(), _zeros))
row_of: Any = intrinsic(lambda _, table, i: (_ROW(table, _INDEX), _load))
part_of: Any = intrinsic(lambda _, table, i, first: (_PART(table, _INDEX, _INDEX), _load))
set_row: Any = intrinsic(lambda _, table, i, row: (types.none(table, _INDEX, _ROW), _store))
set_part: Any = intrinsic(
    lambda _, table, i, first, part: (types.none(table, _INDEX, _INDEX, _PART), _store)
)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    """Between two rows, or a number and a row."""

    @type_callable(operation)
    def typing(_: Any) -> Any:
        return lambda left, right: (
            right if isinstance(right, _Row) and left in (right, types.float64) else None
        )

    @lower_builtin(operation, _Row, _Row)
    @lower_builtin(operation, types.float64, _Row)
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = values
        rights = cgutils.unpack_tuple(builder, right)
        if left.type == right.type:
            lefts = cgutils.unpack_tuple(builder, left)
        else:
            lefts = [as_vector(builder, left)] * len(rights)
        apply = partial(getattr(builder, instruction), flags=["contract"])
        return cgutils.pack_array(builder, list(map(apply, lefts, rights)))


for _name in ("add", "sub", "mul"):
    _define(getattr(operator, _name), f"f{_name}")
    _define(getattr(operator, f"i{_name}"), f"f{_name}")
