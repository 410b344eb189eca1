"""One choice in every lane. The simulator and `Bandit` both run this code."""

import math
from dataclasses import replace
from typing import Any, cast

from armwise.engine.draws import MOST_ATTEMPTS, drawing_across_arms, drawing_in_lanes
from armwise.engine.memory import Layout
from armwise.engine.ties import breaking_ties, leading
from armwise.engine.views import Event, RunState, seen_from, views
from armwise.kernels.compile import scalar
from armwise.kernels.compiler.floats import multiply_add, round_down, select
from armwise.kernels.compiler.lanes import each_lane, in_turn, lanes_with_nan, lowest_bit
from armwise.kernels.compiler.played_arms import copying
from armwise.kernels.compiler.records import in_lane, local, real, rows
from armwise.kernels.random import uniform
from armwise.policies.contract.rule import Function, Rule
from armwise.policies.contract.views import Arm, Constants, Now

FEWEST_ACROSS = 6


def _scoring(rule: Rule, layout: Layout, across: bool = False) -> Function:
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
    score, row, lanes = rule.score, layout.row, layout.lanes
    arms_of, _ = views(rule, layout)
    assert score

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


def _leaders(rule: Rule, layout: Layout) -> Function:
    """Scores the arms in the quickest way that the rule allows, and leaves what `pick_leader` needs."""
    if layout.brackets and rule.smooth and layout.row.item.bitwidth == 32:
        return _interpolated_scoring(rule, layout)
    across = rule.draws and not rule.steady and layout.lanes == 1
    score_all = _bracketed_scoring(rule, layout) if layout.brackets else _scoring(rule, layout, across)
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


@scalar
def _never(self: Constants, now: Now) -> float:
    return 0.0


@scalar
def _chance_to_explore(exploration: float, best: float) -> float:
    # An infinite score marks an arm that has not been tried, and those come first.
    return select(best == math.inf, 0.0, exploration)


def by_score(rule: Rule, layout: Layout, finding: tuple[Function, Function] | None = None) -> Function:
    """`finding` is another way to find the best score, and to pick among the arms that have it."""
    score_all, pick_leader = finding or (_leaders(rule, layout), breaking_ties(layout))
    exploration, explores, row, lanes = rule.exploration or _never, bool(rule.exploration), layout.row, layout.lanes

    @scalar
    def choose(self: Constants, state: RunState, now: Now, event: Event) -> bool:
        best, draws, random_arm = local(row), local(row), local(row)
        for lane in each_lane(lanes):
            in_lane(best, lane).x = -math.inf
        if not score_all(self, state, now, best):
            return False
        for lane in each_lane(lanes):
            here = seen_from(now, lane, 0)
            draw = uniform(here.random)
            if explores:
                # One draw decides whether to explore; what is left of it picks the arm.
                chance = real(best, _chance_to_explore(exploration(self, here), in_lane(best, lane).x))
                anywhere = draw < chance
                draw = min(select(anywhere, draw, draw - chance) / select(anywhere, chance, 1.0 - chance), 0.99999994)
                in_lane(random_arm, lane).x = select(anywhere, round_down(draw * now.arms), real(best, -1.0))
            in_lane(draws, lane).x = draw
        pick_leader(state, best, draws, event)
        if explores:
            for lane in each_lane(lanes):
                chosen, other = in_lane(event, lane), in_lane(random_arm, lane).x
                chosen.arm = select(other >= 0.0, other, chosen.arm)
        return True

    return choose


@scalar
def _as_challenger(self: Constants, arm: Arm, now: Now) -> float:
    """In this second scan, `now.shared` is the first one's choice and `now.context` the arm that it chose."""
    return select(real(arm, now.position) == now.shared.arm, -math.inf, real(arm, self.challenge(now.context, arm)))


def _by_challenge(rule: Rule, layout: Layout) -> Function:
    plain, chance = replace(rule, exploration=None), cast(Function, rule.exploration)
    lead, challenge = by_score(plain, layout), by_score(replace(plain, score=_as_challenger, steady=True), layout)
    row, lanes, record, entry, (arms_of, _) = layout.row, layout.lanes, layout.arm, layout.event, views(rule, layout)
    take, held, _ = copying(record, layout.has_slots)

    @scalar
    def choose(self: Constants, state: RunState, now: Now, event: Event) -> bool:
        if not lead(self, state, now, event):
            return False
        coins, leaders, rival = local(row), local(record), local(entry)
        for lane in each_lane(lanes):
            here = seen_from(now, lane, 0)
            in_lane(coins, lane).x = select(uniform(here.random) < chance(self, here), math.nan, real(coins, 0.0))
        take(arms_of(state), event, leaders)
        challenge(self, state, Now(*now[:7], event, held(leaders, arms_of(state), int(event.arm), 0)), rival)
        for lane in each_lane(lanes):
            chosen = in_lane(event, lane)
            chosen.arm = select(in_lane(coins, lane).x == 0.0, chosen.arm, in_lane(rival, lane).arm)
        return True

    return choose


def _by_weight(rule: Rule, layout: Layout) -> Function:
    weight, row, lanes = rule.weight, layout.row, layout.lanes
    arms_of, _ = views(rule, layout)
    assert weight

    @scalar
    def choose(self: Constants, state: RunState, now: Now, event: Event) -> bool:
        arms, sums, target, place = arms_of(state), rows(row, state.scores, state.count, 0), local(row), local(row)
        for lane in each_lane(lanes):
            in_lane(target, lane).x, in_lane(place, lane).x = 0.0, 0.0
        for position in in_turn(len(arms)):
            for lane in each_lane(lanes):
                share = real(target, weight(self, in_lane(arms[position], lane), seen_from(now, lane, position)))
                in_lane(target, lane).x += select(share < 0.0, math.nan, share)
                in_lane(sums[position], lane).x = in_lane(target, lane).x
        for lane in each_lane(lanes):
            whole = in_lane(target, lane).x
            unusable = (whole == 0.0) | (whole == math.inf)
            in_lane(target, lane).x = select(unusable, math.nan, whole * uniform(in_lane(now.random, lane)))
        for position in in_turn(len(arms) - 1):
            for lane in each_lane(lanes):
                passed, here = in_lane(sums[position], lane).x <= in_lane(target, lane).x, in_lane(place, lane)
                here.x = select(passed, here.x + 1.0, here.x)
        for lane in each_lane(lanes):
            in_lane(event, lane).arm = in_lane(place, lane).x
        return not lanes_with_nan(target)

    return choose


def _by_rule(rule: Rule, layout: Layout) -> Function:
    own_choice, lanes = rule.choose, layout.lanes
    arms_of, _ = views(rule, layout)
    assert own_choice

    @scalar
    def choose(self: Constants, state: RunState, now: Now, event: Event) -> bool:
        for lane in range(lanes):
            position = own_choice(self, in_lane(arms_of(state), lane), seen_from(now, lane, 0))
            if not 0 <= position < state.count:
                return False
            in_lane(event, lane).arm = position
        return True

    return choose


def choosing(rule: Rule, layout: Layout) -> Function:
    """`choose(self, state, now, event)` sets `event.arm` in every lane. False means that the rule gave no answer."""
    if rule.challenges:
        return _by_challenge(rule, layout)
    return (by_score if rule.score else _by_weight if rule.weight else _by_rule)(rule, layout)


def weighing(rule: Rule, layout: Layout) -> Function:
    """`weigh(self, state, now, event)` leaves in `state.scores` the relative chances of the next choice.

    That is for one lane, and holds only if the rule drew nothing from its stream meanwhile.
    """
    row, exploration, (arms_of, _) = layout.row, rule.exploration or _never, views(rule, layout)
    if rule.score:
        score_all = _scoring(rule, layout)

        @scalar
        def by_leaders(self: Constants, state: RunState, now: Now, event: Event) -> bool:
            scores, best, leaders = rows(row, state.scores, state.count, 0), local(row), 0
            best.x = -math.inf
            answered = score_all(self, state, now, best)
            for position in in_turn(len(scores)):
                leaders += scores[position].x == best.x
            chance = _chance_to_explore(float(exploration(self, now)), best.x)
            for position in in_turn(len(scores)):
                scores[position].x = chance / now.arms + (1 - chance) * (scores[position].x == best.x) / leaders
            return answered

        return by_leaders

    weight, choose, weighs = cast(Function, rule.weight), choosing(rule, layout), rule.weight is not None

    @scalar
    def by_weight_or_rule(self: Constants, state: RunState, now: Now, event: Event) -> bool:
        arms, shares = arms_of(state), rows(row, state.scores, state.count, 0)
        if weighs:
            for position in in_turn(len(arms)):
                shares[position].x = weight(self, arms[position], seen_from(now, 0, position))
            return True
        answered = choose(self, state, now, event)
        for position in in_turn(len(arms)):
            shares[position].x = position == event.arm
        return answered

    return by_weight_or_rule
