"""`for lane in each_lane(n)`: a loop whose turns are independent, which the compiler may run as vector code."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.extending import intrinsic, models, register_model

LANES = 64
WHOLE = ir.IntType(64)


class _LaneIterator(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("LaneIterator", types.int64)


@register_model(_LaneIterator)
class _Model(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("next", types.EphemeralPointer(types.int64)), ("count", types.int64)])


class _Distinct(ir.values.MDValue):
    """A metadata node with an identity, which llvmlite has no call for."""

    __hash__, __eq__ = object.__hash__, object.__eq__

    def __init__(self, module: Any) -> None:
        super().__init__(module, (), name=str(len(module.metadata)))

    def descr(self, buffer: list[str]) -> None:
        buffer.append("distinct ")
        super().descr(buffer)


def _declare_independent(builder: Any) -> None:
    """Tags the loop that starts here, once its body has been written and branches back."""
    module, header, branch = builder.module, builder.block, builder.branch
    written = {block: len(block.instructions) for block in builder.function.blocks}
    accesses, loop = _Distinct(module), _Distinct(module)
    hints = [["llvm.loop.parallel_accesses", accesses], ["llvm.loop.unroll.disable"]]
    hints += [["llvm.loop.vectorize.followup_vectorized", module.add_metadata(["llvm.loop.isvectorized"])]]
    loop.operands = (loop, *map(module.add_metadata, hints))

    def branch_and_tag(target: Any) -> Any:
        jump = branch(target)
        if target is header:
            jump.set_metadata("llvm.loop", loop)
            for block in builder.function.blocks[1:]:
                for instruction in block.instructions[written.get(block, 0) :]:
                    if instruction.opname in ("load", "store", "call"):
                        instruction.set_metadata("llvm.access.group", accesses)
        return jump

    builder.branch = branch_and_tag


@imputils.lower_builtin("iternext", _LaneIterator)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _next_lane(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    _declare_independent(builder)
    counter, count = cgutils.unpack_tuple(builder, arguments[0], 2)
    lane = builder.load(counter)
    result.set_valid(builder.icmp_signed("<", lane, count))
    result.yield_(lane)
    builder.store(builder.add(lane, WHOLE(1), flags=["nsw"]), counter)


def _use_widest_vectors(function: Any) -> None:
    # LLVM keeps to 256 bits on some processors unless told. llvmlite's own `add` knows no attribute with a value.
    set.add(function.attributes, '"prefer-vector-width"="512"')


@intrinsic
def each_lane(_: Any, count: Any) -> Any:
    """Like `range(count)`, with the promise that no turn reads what another writes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _use_widest_vectors(builder.function)
        return cgutils.make_anonymous_struct(builder, [cgutils.alloca_once_value(builder, WHOLE(0)), values[0]])

    return _LaneIterator()(types.int64), build


@intrinsic
def lanes_with_nan(_: Any, record: Any) -> Any:
    """A bit for each lane whose first field is NaN."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = ir.VectorType(context.get_value_type(record.item), record.lanes)
        row = builder.load(builder.bitcast(values[0], vector.as_pointer()), align=record.lane_bytes)
        return builder.zext(builder.bitcast(builder.fcmp_unordered("uno", row, row), ir.IntType(record.lanes)), WHOLE)

    return types.int64(record), build


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)
