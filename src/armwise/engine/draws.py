"""Fills `state.scores` for a rule whose score is a random draw, with as few vectors left empty as can be."""

from typing import Any, cast

from numba import int32

from armwise.engine.memory import ARMS_AT_ONCE, Layout
from armwise.engine.views import RunState, seen_from, views
from armwise.kernels.compile import scalar
from armwise.kernels.compiler.lanes import each_lane, in_turn, lanes_in_registers, lanes_with_nan, lowest_bit
from armwise.kernels.compiler.records import Record, in_lane, local, rows, view
from armwise.kernels.random import branch
from armwise.policies.contract.rule import Function, Rule
from armwise.policies.contract.views import Constants, Now

MOST_ATTEMPTS = 1000
_Queue = tuple[int, int, int]


def drawing_across_arms(rule: Rule, layout: Layout) -> Function:
    """A single run has no lanes to fill, so its arms fill the vectors, each with a stream of its own."""
    score, row, stream, (arms_of, _) = cast(Function, rule.score), layout.row, layout.stream, views(rule, layout)

    @scalar
    def draw_all(self: Constants, state: RunState, now: Now) -> None:
        arms, scores, own = arms_of(state), rows(row, state.scores, state.count, 0), local(stream)
        for group in in_turn((len(arms) + ARMS_AT_ONCE - 1) // ARMS_AT_ONCE):
            for lane in each_lane(ARMS_AT_ONCE):
                place = group * ARMS_AT_ONCE + lane
                position = min(place, len(arms) - 1)
                branch(now.random, place, own)
                here = Now(*now[:5], position, own, now.shared, now.context)
                scores[place].x = score(self, arms[position], here) * arms[position].value

    return draw_all


def _reseating(layout: Layout) -> Function:
    """Sends home the draws that succeeded in the spare arm, and fills its free seats with arms that must draw again.

    `waiting` has a bit for each seat in use, and `rejected` one for each lane of arm `listed` that has no seat yet.
    """
    fields, has_slots = len(layout.arm.names), layout.has_slots

    @scalar
    def reseat(state: RunState, arms: Any, scores: Any, homes: Any, spare: Any, queue: _Queue) -> _Queue:
        waiting, listed, rejected = queue
        done = waiting & ~lanes_with_nan(scores[len(arms)])
        waiting ^= done
        while done:
            seat, done = lowest_bit(done), done & (done - 1)
            home = in_lane(homes, seat)
            in_lane(scores[home.position], home.lane).x = in_lane(scores[len(arms)], seat).x
        while ~waiting and (rejected or listed + 1 < len(arms)):
            if not rejected:
                listed, rejected = listed + 1, lanes_with_nan(scores[listed + 1])
                continue
            lane, seat = lowest_bit(rejected), lowest_bit(~waiting)
            rejected, waiting = rejected & (rejected - 1), waiting | (waiting + 1)
            in_lane(homes, seat).position, in_lane(homes, seat).lane = listed, lane
            for cell in range(-fields, state.slots if has_slots else 0):  # Named fields lie before the first slot.
                in_lane(spare, seat)[cell] = in_lane(arms[listed], lane)[cell]
        return waiting, listed, rejected

    return reseat


def drawing_in_lanes(rule: Rule, layout: Layout) -> Function:
    """Arms whose draws were rejected are copied into the lanes of a spare arm, and draw again side by side.

    A copy sees the shared fields of the lane that it has moved to, so this suits only a score that reads none. False
    means that a score stays NaN.
    """
    score, (arms_of, _), reseat = cast(Function, rule.score), views(rule, layout), _reseating(layout)
    row, lanes, record, stream = layout.row, layout.lanes, layout.arm, layout.stream
    home = Record(("position", "lane"), int32, lanes)

    @scalar
    def draw_all(self: Constants, state: RunState, now: Now, best: Any) -> bool:
        arms, scores, width = arms_of(state), rows(row, state.scores, state.count, 0), lanes_in_registers(best)
        homes, spare, spare_streams = local(home), view(record, scores[len(arms) + 1]), local(stream)
        queue = (0, -1, 0)
        # One loop serves the arms and then the spare, so that the score is compiled once.
        for turn in in_turn(len(arms) * MOST_ATTEMPTS):
            position, streams, group, used = min(turn, len(arms)), now.random, arms[turn], -1
            if turn >= len(arms):
                queue = reseat(state, arms, scores, homes, spare, queue)
                streams, group, used = spare_streams, spare, queue[0]
                if not used:
                    return True
                # Empty seats may be skipped, which must not change what any stream gives later.
                for lane in each_lane(lanes):
                    branch(in_lane(now.random, lane), turn, in_lane(streams, lane))
            here = Now(*now[:6], streams, now.shared, now.context)
            for part in in_turn(lanes // width):
                if used >> (part * width):
                    for offset in each_lane(width):
                        lane = part * width + offset
                        arm = in_lane(group, lane)
                        draw = score(self, arm, seen_from(here, lane, position))
                        in_lane(scores[position], lane).x = draw * arm.value
        return False

    return draw_all
