"""Scores the arms in every lane, and finds the best."""

import math
from typing import Any, cast

from armwise.engine.draws import MOST_ATTEMPTS, drawing_across_arms, drawing_in_lanes
from armwise.engine.memory import Layout
from armwise.engine.ties import leading
from armwise.engine.views import RunState, seen_from, views
from armwise.kernels.compile import scalar
from armwise.kernels.compiler.floats import multiply_add, select
from armwise.kernels.compiler.lanes import each_lane, in_turn, lanes_with_nan, lowest_bit
from armwise.kernels.compiler.records import in_lane, local, real, rows
from armwise.policies.contract.rule import Function, Rule
from armwise.policies.contract.views import Constants, Now

FEWEST_ACROSS = 6


def scoring(rule: Rule, layout: Layout, across: bool = False) -> Function:
    """Fills `state.scores` and `best`. False if a score stays NaN."""
    score, row, lanes, may_fail = rule.score, layout.row, layout.lanes, not rule.steady
    arms_of, draw_all = views(rule, layout)[0], drawing_across_arms(rule, layout)
    assert score

    @scalar
    def score_all(self: Constants, state: RunState, now: Now, best: Any) -> bool:
        arms, scores, drawn = arms_of(state), rows(row, state.scores, state.count, 0), False
        if across:
            drawn = len(arms) >= FEWEST_ACROSS
            if drawn:
                draw_all(self, state, now)
        for position in in_turn(len(arms)):
            if not drawn:
                for lane in each_lane(lanes):
                    arm = in_lane(arms[position], lane)
                    in_lane(scores[position], lane).x = score(self, arm, seen_from(now, lane, position)) * arm.value
            if may_fail:
                failed, attempts = lanes_with_nan(scores[position]), 0
                while failed:
                    redone = lowest_bit(failed)
                    arm = in_lane(arms[position], redone)
                    value = score(self, arm, seen_from(now, redone, position)) * arm.value
                    in_lane(scores[position], redone).x = value
                    failed &= failed - 1
                    if not failed:
                        failed, attempts = lanes_with_nan(scores[position]), attempts + 1
                        if attempts > MOST_ATTEMPTS:
                            return False
            for lane in each_lane(lanes):
                top, candidate = in_lane(best, lane), in_lane(scores[position], lane).x
                top.x = select(candidate > top.x, candidate, top.x)
        return True

    return score_all


def _bracketed_scoring(rule: Rule, layout: Layout) -> Function:
    """Each arm holds its score at both ends of a span of rounds. Only where those overlap is the score computed."""
    score, row, lanes, (arms_of, _) = cast(Function, rule.score), layout.row, layout.lanes, views(rule, layout)

    @scalar
    def score_contenders(self: Constants, state: RunState, now: Now, best: Any) -> bool:
        arms, scores, rival = arms_of(state), rows(row, state.scores, state.count, 0), local(row)
        for position in in_turn(len(arms)):
            for lane in each_lane(lanes):
                arm, top = in_lane(arms[position], lane), in_lane(best, lane)
                low = in_lane(scores[position], lane).x = select(arm.early < arm.late, arm.early, arm.late)
                top.x = select(low > top.x, low, top.x)
        for lane in each_lane(lanes):
            in_lane(rival, lane).x = 0.0
        for position in in_turn(len(arms)):
            for lane in each_lane(lanes):
                arm, floor = in_lane(arms[position], lane), in_lane(best, lane).x
                overlaps = (arm.early >= floor) != (arm.late >= floor)
                in_lane(rival, lane).x = select(overlaps, math.nan, in_lane(rival, lane).x)
        unsure = lanes_with_nan(rival)
        while unsure:
            one = lowest_bit(unsure)
            unsure &= unsure - 1
            floor, highest = in_lane(best, one).x, real(best, -math.inf)
            for position in in_turn(len(arms)):
                arm, value = in_lane(arms[position], one), real(best, -math.inf)
                if (arm.early >= floor) | (arm.late >= floor):
                    value = real(best, score(self, arm, seen_from(now, one, position)) * arm.value)
                    highest = max(highest, value)
                in_lane(scores[position], one).x = value
            in_lane(best, one).x = highest
        return True

    return score_contenders


def _interpolated_scoring(rule: Rule, layout: Layout) -> Function:
    """Over a bracket's span, the line between its ends is off by about as much as single precision rounds."""
    (arms_of, _), find_leaders = views(rule, layout), leading(layout, _between)

    @scalar
    def score_between(self: Constants, state: RunState, now: Now, best: Any) -> bool:
        start = state.bracket_start + 1
        share = math.log((state.seen + 1) / start) / math.log(max(state.bracket_end + 1, start + 1) / start)
        # Neither weight is zero, since an arm not yet tried has infinite ends.
        find_leaders(state, (arms_of(state), real(best, max(1 - share, 1e-9)), real(best, max(share, 1e-9))), best)
        return True

    return score_between


@scalar
def _between(given: Any, position: int, lane: int) -> float:
    arms, early, late = given
    arm = in_lane(arms[position], lane)
    return multiply_add(arm.early, early, arm.late * late)


@scalar
def _stored(scores: Any, position: int, lane: int) -> float:
    return in_lane(scores[position], lane).x


def finding_leaders(rule: Rule, layout: Layout) -> Function:
    """Scores the arms in the quickest way that the rule allows, and leaves what `pick_leader` needs."""
    if layout.brackets and rule.smooth and layout.row.item.bitwidth == 32:
        return _interpolated_scoring(rule, layout)
    across = rule.draws and not rule.steady and layout.lanes == 1
    score_all = _bracketed_scoring(rule, layout) if layout.brackets else scoring(rule, layout, across)
    if layout.lanes == 1:
        return score_all
    if rule.draws and rule.derived is not None and not layout.shared.names:
        score_all = drawing_in_lanes(rule, layout)
    score, row, (arms_of, _) = cast(Function, rule.score), layout.row, views(rule, layout)

    @scalar
    def worth(given: Any, position: int, lane: int) -> float:
        self, arms, now = given
        arm = in_lane(arms[position], lane)
        return score(self, arm, seen_from(now, lane, position)) * arm.value

    among_stored, among_arms = leading(layout, _stored), leading(layout, worth)

    @scalar
    def in_one_pass(self: Constants, state: RunState, now: Now, best: Any) -> bool:
        among_arms(state, (self, arms_of(state), now), best)
        return True

    @scalar
    def in_two_passes(self: Constants, state: RunState, now: Now, best: Any) -> bool:
        answered = score_all(self, state, now, best)
        among_stored(state, rows(row, state.scores, state.count, 0), best)
        return answered

    return in_one_pass if rule.steady and not layout.brackets else in_two_passes
