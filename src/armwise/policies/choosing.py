"""One choice in every lane. The simulator and `Bandit` both run this code."""

import math
from collections.abc import Callable
from typing import Any, cast

from armwise.kernels.compile import scalar
from armwise.kernels.lanes import each_lane, lanes_with_nan, lowest_bit
from armwise.kernels.maths import round_down, select
from armwise.kernels.random import uniform
from armwise.kernels.records import Record, in_lane, local, real, rows
from armwise.policies.memory import Layout
from armwise.policies.moments import Event, Seat, seen_from, views
from armwise.policies.rule import Constants, Now, Rule

MOST_ATTEMPTS = 1000
Step = Callable[..., Any]


def _scoring(rule: Rule, layout: Layout) -> Step:
    """Fills `seat.scores` and `best`. False if a score stays NaN."""
    score, row, lanes, may_fail = rule.score, layout.row, layout.lanes, not rule.steady
    arms_of, _ = views(rule, layout)
    assert score

    @scalar
    def score_all(self: Constants, seat: Seat, now: Now, best: Any) -> bool:
        arms, scores = arms_of(seat), rows(row, seat.scores, seat.count, 0)
        for position in range(len(arms)):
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


def _bracketed_scoring(rule: Rule, layout: Layout) -> Step:
    """Each arm holds its score at both ends of a span of rounds. Only where those overlap is the score computed."""
    score, row, lanes = rule.score, layout.row, layout.lanes
    arms_of, _ = views(rule, layout)
    assert score

    @scalar
    def score_contenders(self: Constants, seat: Seat, now: Now, best: Any) -> bool:
        arms, scores, rival = arms_of(seat), rows(row, seat.scores, seat.count, 0), local(row)
        for position in range(len(arms)):
            for lane in each_lane(lanes):
                arm, top = in_lane(arms[position], lane), in_lane(best, lane)
                low = in_lane(scores[position], lane).x = select(arm.early < arm.late, arm.early, arm.late)
                top.x = select(low > top.x, low, top.x)
        for lane in each_lane(lanes):
            in_lane(rival, lane).x = 0.0
        for position in range(len(arms)):
            for lane in each_lane(lanes):
                arm, floor = in_lane(arms[position], lane), in_lane(best, lane).x
                overlaps = (arm.early >= floor) != (arm.late >= floor)
                in_lane(rival, lane).x = select(overlaps, math.nan, in_lane(rival, lane).x)
        unsure = lanes_with_nan(rival)
        while unsure:
            one = lowest_bit(unsure)
            unsure &= unsure - 1
            floor, highest = in_lane(best, one).x, real(best, -math.inf)
            for position in range(len(arms)):
                arm, value = in_lane(arms[position], one), real(best, -math.inf)
                if (arm.early >= floor) | (arm.late >= floor):
                    value = real(best, score(self, arm, seen_from(now, one, position)) * arm.value)
                    highest = max(highest, value)
                in_lane(scores[position], one).x = value
            in_lane(best, one).x = highest
        return True

    return score_contenders


@scalar
def _never(self: Constants, now: Now) -> float:
    return 0.0


@scalar
def _chance_to_explore(exploration: float, best: float) -> float:
    # An infinite score marks an arm that has not been tried, and those come first.
    return select(best == math.inf, 0.0, exploration)


def _by_score(rule: Rule, layout: Layout) -> Step:
    score_all = (_bracketed_scoring if layout.brackets else _scoring)(rule, layout)
    exploration, explores = rule.exploration or _never, rule.exploration is not None
    row, lanes, ties = layout.row, layout.lanes, Record(("count", "skip", "place"), layout.row.item, layout.lanes)

    @scalar
    def choose(self: Constants, seat: Seat, now: Now, event: Event) -> bool:
        scores, best, tied = rows(row, seat.scores, seat.count, 0), local(row), local(ties)
        for lane in each_lane(lanes):
            in_lane(best, lane).x, in_lane(tied, lane).count, in_lane(tied, lane).place = -math.inf, 0.0, 0.0
        if not score_all(self, seat, now, best):
            return False
        for position in range(len(scores)):
            for lane in each_lane(lanes):
                tie, leads = in_lane(tied, lane), in_lane(scores[position], lane).x == in_lane(best, lane).x
                tie.count = select(leads, tie.count + 1.0, tie.count)
                tie.place = select(leads, real(tie, position), tie.place)
        several = local(row)
        for lane in each_lane(lanes):
            tie, here = in_lane(tied, lane), seen_from(now, lane, 0)
            draw = uniform(here.random)
            if explores:
                chance = real(tie, _chance_to_explore(exploration(self, here), in_lane(best, lane).x))
                anywhere = draw < chance
                draw = min(select(anywhere, draw, draw - chance) / select(anywhere, chance, 1.0 - chance), 0.99999994)
                tie.place = select(anywhere, round_down(draw * now.arms), tie.place)
                tie.count = select(anywhere, 1.0, tie.count)
            tie.skip = draw * tie.count
            in_lane(several, lane).x = select(tie.count > 1.0, math.nan, draw)
        if lanes_with_nan(several):
            for position in range(len(scores)):
                for lane in each_lane(lanes):
                    tie, leads = in_lane(tied, lane), in_lane(scores[position], lane).x == in_lane(best, lane).x
                    counts = leads & (tie.skip >= 0.0) & (tie.count > 1.0)
                    tie.place = select(counts, real(tie, position), tie.place)
                    tie.skip = select(leads, tie.skip - 1.0, tie.skip)
        for lane in each_lane(lanes):
            in_lane(event, lane).arm = in_lane(tied, lane).place
        return True

    return choose


def _by_weight(rule: Rule, layout: Layout) -> Step:
    weight, row, lanes = rule.weight, layout.row, layout.lanes
    arms_of, _ = views(rule, layout)
    assert weight

    @scalar
    def choose(self: Constants, seat: Seat, now: Now, event: Event) -> bool:
        arms, sums, target, place = arms_of(seat), rows(row, seat.scores, seat.count, 0), local(row), local(row)
        for lane in each_lane(lanes):
            in_lane(target, lane).x, in_lane(place, lane).x = 0.0, 0.0
        for position in range(len(arms)):
            for lane in each_lane(lanes):
                share = real(target, weight(self, in_lane(arms[position], lane), seen_from(now, lane, position)))
                in_lane(target, lane).x += select(share < 0.0, math.nan, share)
                in_lane(sums[position], lane).x = in_lane(target, lane).x
        for lane in each_lane(lanes):
            whole = in_lane(target, lane).x
            unusable = (whole == 0.0) | (whole == math.inf)
            in_lane(target, lane).x = select(unusable, math.nan, whole * uniform(in_lane(now.random, lane)))
        for position in range(len(arms) - 1):
            for lane in each_lane(lanes):
                passed, here = in_lane(sums[position], lane).x <= in_lane(target, lane).x, in_lane(place, lane)
                here.x = select(passed, here.x + 1.0, here.x)
        for lane in each_lane(lanes):
            in_lane(event, lane).arm = in_lane(place, lane).x
        return not lanes_with_nan(target)

    return choose


def _by_rule(rule: Rule, layout: Layout) -> Step:
    own_choice, lanes = rule.choose, layout.lanes
    arms_of, _ = views(rule, layout)
    assert own_choice

    @scalar
    def choose(self: Constants, seat: Seat, now: Now, event: Event) -> bool:
        for lane in range(lanes):
            position = own_choice(self, in_lane(arms_of(seat), lane), seen_from(now, lane, 0))
            if not 0 <= position < seat.count:
                return False
            in_lane(event, lane).arm = position
        return True

    return choose


def choosing(rule: Rule, layout: Layout) -> Step:
    """`choose(self, seat, now, event)` sets `event.arm` in every lane. False means that the rule gave no answer."""
    return (_by_score if rule.score else _by_weight if rule.weight else _by_rule)(rule, layout)


def weighing(rule: Rule, layout: Layout) -> Step:
    """`weigh(self, seat, now, event)` leaves in `seat.scores` numbers in proportion to the chances of the next choice.

    That is for one lane, and holds only if the rule drew nothing from its stream meanwhile.
    """
    row, exploration, (arms_of, _) = layout.row, rule.exploration or _never, views(rule, layout)
    if rule.score:
        score_all = _scoring(rule, layout)

        @scalar
        def by_score(self: Constants, seat: Seat, now: Now, event: Event) -> bool:
            scores, best, leaders = rows(row, seat.scores, seat.count, 0), local(row), 0
            best.x = -math.inf
            answered = score_all(self, seat, now, best)
            for position in range(len(scores)):
                leaders += scores[position].x == best.x
            chance = _chance_to_explore(float(exploration(self, now)), best.x)
            for position in range(len(scores)):
                scores[position].x = chance / now.arms + (1 - chance) * (scores[position].x == best.x) / leaders
            return answered

        return by_score

    weight, choose, weighs = cast(Step, rule.weight), choosing(rule, layout), rule.weight is not None

    @scalar
    def by_weight_or_rule(self: Constants, seat: Seat, now: Now, event: Event) -> bool:
        arms, shares = arms_of(seat), rows(row, seat.scores, seat.count, 0)
        if weighs:
            for position in range(len(arms)):
                shares[position].x = weight(self, arms[position], seen_from(now, 0, position))
            return True
        answered = choose(self, seat, now, event)
        for position in range(len(arms)):
            shares[position].x = position == event.arm
        return answered

    return by_weight_or_rule
