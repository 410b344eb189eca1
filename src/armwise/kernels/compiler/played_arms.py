"""Each lane plays another arm. `take` copies those arms side by side, for vector code to work on; `give` returns them.

The processor's own gather and scatter instructions cost several times as much.
"""

from collections.abc import Callable, Container, Iterator
from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from armwise.kernels.compile import scalar
from armwise.kernels.compiler.bits import WORD
from armwise.kernels.compiler.lanes import WHOLE, has_wide_vectors, keep_rolled
from armwise.kernels.compiler.records import Record, in_lane

Names = tuple[str, ...]


def _most_rows_blended(context: Any, record: Record) -> int:
    """Up to this many rows, masking every row is quicker than moving one value at a time."""
    return (48 if has_wide_vectors(context) else 20) // record.lane_bytes


class _Mover:
    def __init__(self, context: Any, builder: Any, record: Record, taking: bool, names: Names, values: Any) -> None:
        rows, places, self.played = values
        self.builder, self.record, self.taking, self.names = builder, record, taking, names
        self.vector = ir.VectorType(context.get_value_type(record.item), record.lanes)
        self.first, self.step, self.count = cgutils.unpack_tuple(builder, rows, 3)
        self.wanted = builder.fptosi(
            self.load(builder.bitcast(places, self.vector.as_pointer())), ir.VectorType(WORD, record.lanes)
        )
        self.listed = builder.bitcast(cgutils.alloca_once_value(builder, self.wanted), WORD.as_pointer())

    def fields(self, start: Any, kind: Any, offset: Any) -> list[Any]:
        builder, start = self.builder, self.builder.gep(start, [offset], inbounds=True)
        steps = [WHOLE(self.record.names.index(name) * self.record.field_bytes) for name in self.names]
        return [builder.bitcast(builder.gep(start, [step], inbounds=True), kind.as_pointer()) for step in steps]

    def routes(self, kind: Any, in_rows: Any, in_copy: Any) -> Iterator[tuple[Any, Any]]:
        stored, held = self.fields(self.first, kind, in_rows), self.fields(self.played, kind, in_copy)
        return zip(stored, held, strict=True) if self.taking else zip(held, stored, strict=True)

    def load(self, pointer: Any) -> Any:
        return self.builder.load(pointer, align=self.record.lane_bytes)

    def blend_row(self, row: Any) -> None:
        builder, zeros = self.builder, self.wanted.type(None)
        here = builder.insert_element(zeros, builder.trunc(row, WORD), WHOLE(0))
        mask = builder.icmp_signed("==", self.wanted, builder.shuffle_vector(here, here, zeros))
        for source, target in self.routes(self.vector, builder.mul(row, self.step), WHOLE(0)):
            mixed = builder.select(mask, self.load(source), self.load(target))
            builder.store(mixed, target, align=self.record.lane_bytes)

    def copy_lane(self, lane: Any) -> None:
        builder, inset = self.builder, self.builder.mul(lane, WHOLE(self.record.lane_bytes))
        row = builder.zext(builder.load(builder.gep(self.listed, [lane])), WHOLE)
        whole = ir.IntType(self.record.item.bitwidth)  # A processor moves more whole numbers at once than floats.
        for source, target in self.routes(whole, builder.add(builder.mul(row, self.step), inset), inset):
            builder.store(builder.load(source), target)

    def repeat(self, count: Any, body: Callable[[Any], None], unrolled: int = 1) -> None:
        with cgutils.for_range(self.builder, count) as loop:
            for turn in range(unrolled):
                body(self.builder.add(self.builder.mul(loop.index, WHOLE(unrolled)), WHOLE(turn)))
            last = self.builder.block
        keep_rolled(last.terminator)


@cache
def _mover(taking: bool, names: Names) -> Any:
    @intrinsic
    def move(_: Any, rows: Any, places: Any, played: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
            mover = _Mover(context, builder, played, taking, names, values)
            with builder.if_else(
                builder.icmp_signed("<=", mover.count, WHOLE(_most_rows_blended(context, played)))
            ) as (
                few,
                many,
            ):
                with few:
                    mover.repeat(mover.count, mover.blend_row)
                with many:
                    mover.repeat(WHOLE(played.lanes // 4), mover.copy_lane, 4)

        return types.none(rows, places, played), build

    return move


@scalar
def _leave(rows: Any, places: Any, played: Any) -> None:
    pass


@scalar
def _in_copy(played: Any, rows: Any, position: int, lane: int) -> Any:
    return in_lane(played, lane)


@scalar
def _in_place(played: Any, rows: Any, position: int, lane: int) -> Any:
    return in_lane(rows[position], lane)


def copying(
    record: Record, has_slots: bool, read: Container[str] | None = None, written: Container[str] = ()
) -> tuple[Any, Any, Any]:
    """`take(rows, places, played)`, `held(played, rows, position, lane)` and `give(rows, places, played)`.

    `played` is a local record, and the first field of `places` names each lane's row. A single lane, or a record with
    slots, is worked on where it lies. Only the fields that are `read` are taken, and those `written` given back.
    """
    if has_slots or record.lanes == 1:
        return _leave, _in_place, _leave
    taken = tuple(name for name in record.names if read is None or name in read)
    return _mover(True, taken), _in_copy, _mover(False, tuple(name for name in record.names if name in written))
