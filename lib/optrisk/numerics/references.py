"""Cheaper counting of references to arrays, which would take a sixth of some kernels' time."""

from collections import defaultdict
from typing import Any

from numba.core import ir, types
from numba.core.lowering import Lower

# numba's counts are atomic, for its parallel loops. Each call from Python counts its arrays afresh,
# so kernels need that only if two threads hold the contents of one typed list. None may.
COUNTING = """
declare void @NRT_MemInfo_call_dtor(ptr)

define weak_odr void @NRT_incref(ptr %owner) noinline {
    %is_constant = icmp eq ptr %owner, null
    br i1 %is_constant, label %done, label %count
count:
    %before = load i64, ptr %owner
    %after = add i64 %before, 1
    store i64 %after, ptr %owner
    br label %done
done:
    ret void
}

define weak_odr void @NRT_decref(ptr %owner) noinline {
    %is_constant = icmp eq ptr %owner, null
    br i1 %is_constant, label %done, label %count
count:
    %before = load i64, ptr %owner
    %after = sub i64 %before, 1
    store i64 %after, ptr %owner
    %is_last = icmp eq i64 %after, 0
    br i1 %is_last, label %free, label %done
free:
    call void @NRT_MemInfo_call_dtor(ptr %owner)
    br label %done
done:
    ret void
}
"""


class BorrowingLower(Lower):
    """A caller holds its arguments until the kernel returns, so their parts need no count.

    numba would count every array in a tuple each time that the tuple gets a name.
    """

    def pre_lower(self) -> None:
        super().pre_lower()
        self._borrowed = _borrowed(self.func_ir, self.fndesc.typemap)

    def lower_inst(self, inst: Any) -> None:
        assigned = inst.target.name if isinstance(inst, ir.Assign) else None
        name = inst.value if isinstance(inst, ir.Del) else assigned
        self.context.enable_nrt = name not in self._borrowed
        try:
            super().lower_inst(inst)
        finally:
            self.context.enable_nrt = True


def _borrowed(function: Any, type_of: Any) -> set[str]:
    """The variables that only ever hold an argument, or a part of one."""
    owners = defaultdict(set)
    for block in function.blocks.values():
        for assignment in block.find_insts(ir.Assign):
            owners[assignment.target.name].add(_owner(assignment, type_of))
    borrowed = {"the caller"}
    while more := {name for name, own in owners.items() if own <= borrowed} - borrowed:
        borrowed |= more
    return borrowed


def _owner(assignment: Any, type_of: Any) -> str | None:
    """What keeps the assigned value alive, if anything does."""
    value = assignment.value
    if isinstance(value, ir.Arg):
        return "the caller"
    if not isinstance(type_of[assignment.target.name], types.Array | types.BaseTuple):
        return None
    if isinstance(value, ir.Var):
        return value.name
    if getattr(value, "op", "") in ("getattr", "getitem", "static_getitem", "exhaust_iter"):
        whole = type_of[value.value.name]
        if isinstance(whole, types.BaseTuple):
            return value.value.name
        if isinstance(whole, types.Array) and value.op.endswith("getitem"):
            index = value.index if value.op == "getitem" else value.index_var
            is_view = index and isinstance(type_of[index.name], types.Integer | types.SliceType)
            return value.value.name if is_view else None
    return None
