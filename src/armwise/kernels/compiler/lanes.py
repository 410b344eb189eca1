"""`for lane in each_lane(n)`: a loop whose turns are independent, which the compiler may run as vector code."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.extending import intrinsic, models, register_model

LANES = 64
WHOLE = ir.IntType(64)


class _Counter(types.SimpleIteratorType):
    def __init__(self, over_lanes: bool) -> None:
        self.over_lanes = over_lanes
        super().__init__(f"Counter({over_lanes})", types.int64)


@register_model(_Counter)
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


def _hint(jump: Any, *hints: list[Any]) -> None:
    loop = _Distinct(jump.module)
    loop.operands = (loop, *map(jump.module.add_metadata, hints))
    jump.set_metadata("llvm.loop", loop)


def keep_rolled(jump: Any) -> None:
    """Leaves as it is the loop that this jump closes."""
    _hint(jump, ["llvm.loop.unroll.disable"], ["llvm.loop.isvectorized", ir.IntType(32)(1)])


def _declare_independent(jump: Any, written: dict[Any, int]) -> None:
    accesses = _Distinct(jump.module)
    afterwards = ["llvm.loop.vectorize.followup_vectorized", jump.module.add_metadata(["llvm.loop.isvectorized"])]
    # A sampler is one long chain of steps that wait for each other. Four vectors at a time fill the waits.
    interleaved = ["llvm.loop.interleave.count", ir.IntType(32)(4)]
    _hint(jump, ["llvm.loop.parallel_accesses", accesses], ["llvm.loop.unroll.disable"], afterwards, interleaved)
    for block in jump.function.blocks[1:]:
        for instruction in block.instructions[written.get(block, 0) :]:
            if instruction.opname in ("load", "store", "call"):
                instruction.set_metadata("llvm.access.group", accesses)


def _tag_loop(builder: Any, over_lanes: bool) -> None:
    """Tags the loop that starts here, once its body has been written and branches back."""
    header, branch = builder.block, builder.branch
    written = {block: len(block.instructions) for block in builder.function.blocks}

    def branch_and_tag(target: Any) -> Any:
        jump = branch(target)
        if target is header:
            _declare_independent(jump, written) if over_lanes else keep_rolled(jump)
        return jump

    builder.branch = branch_and_tag


@imputils.lower_builtin("iternext", _Counter)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _next(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    _tag_loop(builder, signature.args[0].over_lanes)
    counter, count = cgutils.unpack_tuple(builder, arguments[0], 2)
    turn = builder.load(counter)
    result.set_valid(builder.icmp_signed("<", turn, count))
    result.yield_(turn)
    builder.store(builder.add(turn, WHOLE(1), flags=["nsw"]), counter)


def _start(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # LLVM keeps to 256 bits on some processors unless told. llvmlite's own `add` knows no attribute with a value.
    set.add(builder.function.attributes, '"prefer-vector-width"="512"')
    return cgutils.make_anonymous_struct(builder, [cgutils.alloca_once_value(builder, WHOLE(0)), values[0]])


@intrinsic
def each_lane(_: Any, count: Any) -> Any:
    """Like `range(count)`, with the promise that no turn reads what another writes."""
    return _Counter(True)(types.int64), _start


@intrinsic
def in_turn(_: Any, count: Any) -> Any:
    """Like `range(count)`, for a loop around vector code: unrolling it would only cost time to compile."""
    return _Counter(False)(types.int64), _start


def has_wide_vectors(context: Any) -> bool:
    return "+avx512f" in context.codegen().magic_tuple()[2]


@intrinsic
def lanes_in_registers(_: Any, record: Any) -> Any:
    """Counts the lanes that fill four vectors. A loop can keep a few rows of so many in registers."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return WHOLE((256 if has_wide_vectors(context) else 128) // record.lane_bytes)

    return types.int64(record), build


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
