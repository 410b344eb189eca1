"""Sets of up to 32 members as the bits of a word, with operations that stay vector code."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

WORD_BITS = 32
WORD = ir.IntType(WORD_BITS)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int32(types.int32), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic
def nth_bit(_: Any, word: Any, rank: Any) -> Any:
    """The place of the set bit that has `rank` set bits below it."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (bits, rank), place = values, WORD(0)
        # The counts of set bits in each field of 1, 2, 4, 8 and 16. Few processors can count in a vector.
        counts = {1: bits}
        for width, mask in ((1, 0x55555555), (2, 0x33333333), (4, 0x0F0F0F0F), (8, 0x00FF00FF)):
            halves = counts[width], builder.lshr(counts[width], WORD(width))
            counts[2 * width] = builder.add(*(builder.and_(half, WORD(mask)) for half in halves))
        for width in reversed(counts):
            below = builder.and_(builder.lshr(counts[width], place), WORD(2**width - 1))
            above = builder.sext(builder.icmp_signed(">=", rank, below), WORD)
            rank = builder.sub(rank, builder.and_(above, below))
            place = builder.or_(place, builder.and_(above, WORD(width)))
        return place

    return types.int32(types.int32, types.int32), build
