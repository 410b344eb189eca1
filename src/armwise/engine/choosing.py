"""One choice in every lane. The simulator and `Bandit` both run this code."""

import math
from dataclasses import replace
from typing import cast

from armwise.engine.memory import Layout
from armwise.engine.scoring import finding_leaders, scoring
from armwise.engine.ties import breaking_ties
from armwise.engine.views import Event, RunState, seen_from, views
from armwise.kernels.compile import scalar
from armwise.kernels.compiler.floats import round_down, select
from armwise.kernels.compiler.lanes import each_lane, in_turn, lanes_with_nan
from armwise.kernels.compiler.played_arms import copying
from armwise.kernels.compiler.records import in_lane, local, real, rows
from armwise.kernels.random import uniform
from armwise.policies.contract.rule import Function, Rule
from armwise.policies.contract.views import Arm, Constants, Now


@scalar
def _never(self: Constants, now: Now) -> float:
    return 0.0


@scalar
def _chance_to_explore(exploration: float, best: float) -> float:
    # An infinite score marks an arm that has not been tried, and those come first.
    return select(best == math.inf, 0.0, exploration)


def by_score(rule: Rule, layout: Layout, finding: tuple[Function, Function] | None = None) -> Function:
    """`finding` is another way to find the best score, and to pick among the arms that have it."""
    score_all, pick_leader = finding or (finding_leaders(rule, layout), breaking_ties(layout))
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
    if rule.score:
        return by_score(rule, layout)
    return _by_weight(rule, layout) if rule.weight else _by_rule(rule, layout)


def weighing(rule: Rule, layout: Layout) -> Function:
    """`weigh(self, state, now, event)` leaves in `state.scores` the relative chances of the next choice.

    That is for one lane, and holds only if the rule drew nothing from its stream meanwhile.
    """
    row, exploration, (arms_of, _) = layout.row, rule.exploration or _never, views(rule, layout)
    if rule.score:
        score_all = scoring(rule, layout)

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
