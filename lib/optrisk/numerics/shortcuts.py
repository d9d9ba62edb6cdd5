"""Short code for the two things that kernels do most, so that they compile faster."""

import operator
from functools import reduce
from typing import Any

from numba.core import cgutils, types

from optrisk.numerics.references import BorrowingLower


class ShortLower(BorrowingLower):
    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        """numba makes a square or a cube a loop, which can keep its caller from vectorising."""
        power = getattr(self.typeof(expr.rhs.name), "literal_value", None)
        if op is operator.pow and power in (2, 3) and self.typeof(expr.lhs.name) == types.float64:
            return reduce(self.builder.fmul, [self.loadvar(expr.lhs.name)] * power)
        return super().lower_binop(resty, expr, op)

    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        if (address := self._element(value, index)) is None:
            return super().lower_getitem(resty, expr, value, index, signature)
        element = self.builder.load(address)
        return self.context.cast(self.builder, element, signature.return_type, resty)

    def lower_setitem(self, target_var: Any, index_var: Any, value_var: Any, signature: Any) -> Any:
        if (address := self._element(target_var, index_var)) is None:
            return super().lower_setitem(target_var, index_var, value_var, signature)
        kinds = self.typeof(value_var.name), self.typeof(target_var.name).dtype
        value = self.context.cast(self.builder, self.loadvar(value_var.name), *kinds)
        return self.builder.store(value, address)

    def _element(self, array_var: Any, index_var: Any) -> Any:
        """The address of one number in a contiguous array; None for any other kind of index."""
        kind, index_kind = self.typeof(array_var.name), self.typeof(index_var.name)
        is_tuple = isinstance(index_kind, types.BaseTuple)
        index_kinds = [types.unliteral(one) for one in (index_kind if is_tuple else [index_kind])]
        if self.context.enable_boundscheck or not (
            isinstance(kind, types.Array)
            and (kind.layout, kind.aligned) == ("C", True)
            and kind.dtype in (types.float64, types.int64)
            and index_kinds == [types.intp] * kind.ndim != []
        ):
            return None
        builder, model = self.builder, self.context.data_model_manager[kind]
        array, index = self.loadvar(array_var.name), self.loadvar(index_var.name)
        extents = cgutils.unpack_tuple(builder, model.get(builder, array, "shape"))
        places, offset = cgutils.unpack_tuple(builder, index) if is_tuple else [index], None
        for place, extent in zip(places, extents, strict=True):
            is_from_end = builder.icmp_signed("<", place, place.type(0))
            place = builder.select(is_from_end, builder.add(place, extent), place)
            offset = place if offset is None else builder.add(builder.mul(offset, extent), place)
        return builder.gep(model.get(builder, array, "data"), [offset])
