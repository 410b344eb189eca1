"""Picks one of the arms with the best score, each with the same chance."""

import math
from collections.abc import Callable
from typing import Any

from numba import int32

from armwise.engine.memory import Layout
from armwise.engine.views import Event, RunState
from armwise.kernels.compile import scalar
from armwise.kernels.compiler.bits import WORD_BITS, count_bits, nth_bit
from armwise.kernels.compiler.floats import select, split
from armwise.kernels.compiler.lanes import each_lane, in_turn, lanes_in_registers, lanes_with_nan
from armwise.kernels.compiler.records import Record, in_lane, local, real, rows


def _alone(layout: Layout) -> Callable[..., None]:
    """With branches, which let the processor start on the next round before this one is settled."""
    row = layout.row

    @scalar
    def pick_leader(state: RunState, best: Any, draws: Any, event: Event) -> None:
        scores, leaders, position = rows(row, state.scores, state.count, 0), 0, -1
        for each in in_turn(len(scores)):
            leaders += scores[each].x == best.x
        for _ in in_turn(1 + int(draws.x * leaders)):
            position += 1
            while scores[position].x != best.x and position + 1 < len(scores):
                position += 1
        event.arm = position

    return pick_leader


def _words(layout: Layout) -> Callable[..., Any]:
    """For each 32 arms, the best score up to their end, and a bit for each that has it. They overwrite the scores."""
    row, word_row = layout.row, Record("x", int32, layout.lanes)
    spare = layout.row.lane_bytes // 2 - 1  # The slots that make a row of words as long as two rows of scores.

    @scalar
    def words_of(state: RunState) -> tuple[Any, Any]:
        count, second = (state.count + WORD_BITS - 1) // WORD_BITS, rows(row, state.scores, 2, 0)[1]
        return rows(row, state.scores, count, 1), rows(word_row, second, count, spare)

    return words_of


def leading(layout: Layout, worth: Callable[..., float]) -> Callable[..., None]:
    """Finds each lane's best score and the arms that have it, in one pass over `worth(given, position, lane)`."""
    lanes, words_of, word_row = layout.lanes, _words(layout), Record("x", int32, layout.lanes)

    @scalar
    def find_leaders(state: RunState, given: Any, best: Any) -> None:
        (tops, words), found, width = words_of(state), local(word_row), lanes_in_registers(best)
        for word in in_turn(len(words)):
            for lane in each_lane(lanes):
                in_lane(found, lane).x = 0
            for part in in_turn(lanes // width):
                for bit in in_turn(min(WORD_BITS, state.count - word * WORD_BITS)):
                    for offset in each_lane(width):
                        lane = part * width + offset
                        top, here = in_lane(best, lane), in_lane(found, lane)
                        value = real(best, worth(given, word * WORD_BITS + bit, lane))
                        leaders = select(value > top.x, 0, here.x)
                        here.x = select(value >= top.x, leaders | int32(1 << bit), leaders)
                        top.x = select(value > top.x, value, top.x)
            for lane in each_lane(lanes):
                in_lane(tops[word], lane).x, in_lane(words[word], lane).x = (
                    in_lane(best, lane).x,
                    in_lane(found, lane).x,
                )

    return find_leaders


def _in_lanes(layout: Layout) -> Callable[..., None]:
    """Follows `find_leaders`. The leaders are counted only in a round in which some lane has several."""
    row, lanes, words_of = layout.row, layout.lanes, _words(layout)
    search = Record(("count", "leaders", "rank", "first"), int32, lanes)

    @scalar
    def draw_leader(words: Any, draws: Any, found: Any, event: Event) -> None:
        for word in in_turn(len(words)):
            for lane in each_lane(lanes):
                in_lane(found, lane).count += count_bits(in_lane(words[word], lane).x)
        for lane in each_lane(lanes):
            here = in_lane(found, lane)
            here.count, here.rank = int32(in_lane(draws, lane).x * real(draws, here.count)), 0
        for word in in_turn(len(words)):
            for lane in each_lane(lanes):
                here, leaders = in_lane(found, lane), in_lane(words[word], lane).x
                ahead = here.count >= 0
                here.leaders, here.rank = select(ahead, leaders, here.leaders), select(ahead, here.count, here.rank)
                here.first = select(ahead, word * WORD_BITS, here.first)
                here.count -= count_bits(leaders)
        for lane in each_lane(lanes):
            here = in_lane(found, lane)
            in_lane(event, lane).arm = int32(here.first + nth_bit(here.leaders, here.rank))

    @scalar
    def pick_leader(state: RunState, best: Any, draws: Any, event: Event) -> None:
        (tops, words), found, tied = words_of(state), local(search), local(row)
        for lane in each_lane(lanes):
            here = in_lane(found, lane)
            here.count, here.leaders, here.first, in_lane(tied, lane).x = 0, 0, 0, 0.0
        for word in in_turn(len(words)):
            for lane in each_lane(lanes):
                here, own, tie = in_lane(found, lane), in_lane(words[word], lane), in_lane(tied, lane)
                leaders = own.x = select(in_lane(tops[word], lane).x < in_lane(best, lane).x, 0, own.x)
                tie.x = select((here.leaders != 0) & (leaders != 0), math.nan, tie.x)
                here.first, here.leaders = select(leaders != 0, word * WORD_BITS, here.first), here.leaders | leaders
        for lane in each_lane(lanes):
            here, tie = in_lane(found, lane), in_lane(tied, lane)
            tie.x = select(int32(here.leaders & (here.leaders - 1)) != 0, math.nan, tie.x)
            # A lone bit's place is its exponent.
            in_lane(event, lane).arm = real(best, here.first) + split(abs(real(best, here.leaders)))[1]
        if lanes_with_nan(tied):
            draw_leader(words, draws, found, event)

    return pick_leader


def breaking_ties(layout: Layout) -> Callable[..., None]:
    """`pick_leader(state, best, draws, event)` sets `event.arm` by a uniform draw. It may overwrite the scores."""
    return _alone(layout) if layout.lanes == 1 else _in_lanes(layout)
