"""Fills `state.scores` for a rule whose score is a random draw, with as few vectors left empty as can be."""

from typing import Any, cast

from numba import int32

from armwise.engine.memory import ARMS_AT_ONCE, Layout
from armwise.engine.views import RunState, seen_from, views
from armwise.kernels.compile import scalar
from armwise.kernels.compiler.floats import select
from armwise.kernels.compiler.lanes import each_lane, in_turn, lanes_with_nan, lowest_bit
from armwise.kernels.compiler.records import Record, in_lane, local, rows, view
from armwise.kernels.random import branch
from armwise.policies.contract.rule import Function, Rule
from armwise.policies.contract.views import Constants, Now

MOST_ATTEMPTS = 1000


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


def drawing_in_lanes(rule: Rule, layout: Layout) -> Function:
    """Arms whose draws were rejected are copied into the lanes of a spare arm, and draw again side by side.

    A copy draws from the stream of the lane that it has moved to, and sees that run's shared fields. So this suits
    only a score that reads nothing but its arm. False means that a score stays NaN.
    """
    score, (arms_of, _) = cast(Function, rule.score), views(rule, layout)
    row, lanes, record, fields = layout.row, layout.lanes, layout.arm, len(layout.arm.names)
    origin, has_slots = Record(("position", "lane"), int32, lanes), layout.has_slots

    @scalar
    def draw_all(self: Constants, state: RunState, now: Now, best: Any) -> bool:
        arms, scores, origins = arms_of(state), rows(row, state.scores, state.count, 0), local(origin)
        count, spare = len(arms), view(record, scores[len(arms) + 1])
        turn, listed, rejected, waiting, attempts = 0, -1, 0, 0, 0  # `rejected` and `waiting` have a bit for each lane.
        # One loop serves the arms and then the spare, so that the score is compiled once.
        while turn < count or waiting:
            group = arms[turn] if turn < count else spare
            for lane in each_lane(lanes):
                arm = in_lane(group, lane)
                in_lane(scores[turn], lane).x = score(self, arm, seen_from(now, lane, turn)) * arm.value
            turn = min(turn + 1, count)
            if turn < count:
                continue
            done = waiting & ~lanes_with_nan(scores[count])
            waiting, attempts = waiting ^ done, select(done != 0, 0, attempts + 1)
            if attempts > MOST_ATTEMPTS:
                return False
            while done:
                seat, done = lowest_bit(done), done & (done - 1)
                home = in_lane(origins, seat)
                in_lane(scores[home.position], home.lane).x = in_lane(scores[count], seat).x
            while ~waiting and (rejected or listed + 1 < count):
                if not rejected:
                    listed, rejected = listed + 1, lanes_with_nan(scores[listed + 1])
                    continue
                lane, seat = lowest_bit(rejected), lowest_bit(~waiting)
                rejected, waiting = rejected & (rejected - 1), waiting | (waiting + 1)
                in_lane(origins, seat).position, in_lane(origins, seat).lane = listed, lane
                for cell in range(-fields, state.slots if has_slots else 0):  # Named fields lie before the first slot.
                    in_lane(spare, seat)[cell] = in_lane(arms[listed], lane)[cell]
        return True

    return draw_all
