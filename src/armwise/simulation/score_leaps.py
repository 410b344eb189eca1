"""Leaps for rules that play the best score: the leader keeps its place even if every one of its pulls fails.

A leap is `(self, state, run, now, room)`. It plays from 1 to `room` rounds, or returns False and plays none. `now` may
be an earlier round, which can only understate the leader's score.
"""

import math
from typing import Any, NamedTuple, cast

from armwise.engine.memory import Layout
from armwise.engine.standings import lead
from armwise.engine.views import RunState, seen_from, views
from armwise.kernels.compile import scalar
from armwise.kernels.compiler.floats import round_down, select
from armwise.kernels.compiler.lanes import in_turn
from armwise.kernels.compiler.records import local
from armwise.kernels.counts import binomial
from armwise.kernels.random import beta_from_one, exponential, uniform
from armwise.policies.contract.bookkeeping import no_refresh
from armwise.policies.contract.rule import Function, Rule
from armwise.policies.contract.views import Constants, Now

FEW_EACH = 8  # Below this many exploring rounds for each arm, it is quicker to deal them one by one than as counts.
SHORTEST_DEAL = 256  # Below this many rounds, or `FEW_EACH` for each arm, it is quicker to play each exploring one.
BOLDER, WARIER = 1.04, 0.7  # After a guess that held and one that failed. About one in ten then fails.


class Run(NamedTuple):
    truths: Any
    random: Any  # The stream of rewards.
    event: Any
    plan: Any  # What one leap leaves for the next.
    totals: Any


@scalar
def longer(size: float) -> float:
    return size + size // 4 + 1.0


def _imagining(rule: Rule, layout: Layout) -> Function:
    """An arm's score after some more pulls and successes."""
    score, refresh, record, fields = rule.score, rule.refresh or no_refresh, layout.arm, len(layout.arm.names)
    arms_of, _ = views(rule, layout)
    assert score

    @scalar
    def score_after(self: Constants, state: RunState, now: Now, position: int, pulls: float, successes: float) -> float:
        arm, copy = arms_of(state)[position], local(record)
        for field in range(-fields, 0):  # The named fields lie just before the first slot.
            copy[field] = arm[field]
        copy.pulls, copy.total = arm.pulls + pulls, arm.total + successes
        refresh(self, copy)
        return score(self, copy, seen_from(now, 0, position)) * copy.value

    return score_after


def _exploring_meanwhile(rule: Rule, pull: Function, note: Function) -> Function:
    """Plays the exploring rounds among the next `size`, until a rival reaches the floor. Counts the greedy ones."""
    exploration = cast(Function, rule.exploration)

    @scalar
    def explore(self: Constants, state: RunState, run: Run, now: Now, size: float, floor: float) -> float:
        chance = select(floor == math.inf, 0.0, float(exploration(self, now)))
        greedy, mean_wait = 0.0, 1.0 / abs(math.log1p(-chance))
        while lead(state)[1] < floor:
            wait = round_down(exponential(now.random) * mean_wait)
            if wait >= size:
                return greedy + size
            position = int(uniform(now.random) * state.count)
            pull(self, state, run, position, 1.0)
            note(self, state, run.event, position)
            greedy, size = greedy + wait, size - wait - 1.0
            run.plan.explored += 1.0
        return greedy

    return explore


def index_leap(rule: Rule, layout: Layout, pull: Function, note: Function) -> Function:
    """The leader must stay above the ceiling that the standings keep on its rivals.

    The next leap's size is guessed from the leader's margin, so that its score is seldom computed in vain.
    """
    score_after, (arms_of, _) = _imagining(rule, layout), views(rule, layout)
    explore, explores = _exploring_meanwhile(rule, pull, note), bool(rule.exploration)

    @scalar
    def leap(self: Constants, state: RunState, run: Run, now: Now, room: float) -> bool:
        (leader, ceiling, rounds), plan = lead(state), run.plan
        size = min(plan.guess, room, float(rounds))
        while size >= 1.0:
            floor, guessed = score_after(self, state, now, leader, size - 1.0, 0.0), size == plan.guess > 1.0
            if floor > ceiling:
                arm, greedy = arms_of(state)[leader], size
                if explores:
                    greedy = explore(self, state, run, now, size, floor)
                margin = (floor - lead(state)[1]) * arm.pulls / arm.value + pull(self, state, run, leader, greedy)
                plan.daring *= select(guessed, BOLDER, 1.0)
                plan.leader, plan.guess = leader, round_down(plan.daring * margin)
                return True
            plan.daring *= select(guessed, WARIER, 1.0)
            size = round_down(size / 2.0)
        plan.guess = 1.0
        return False

    return leap


def exploring_leap(rule: Rule, layout: Layout, pull: Function) -> Function:
    """The leader must also outlast a rival that gets every exploring round and always succeeds.

    A leap therefore allows for only so many of those, and ends with the last. Its rounds are then dealt out.
    """
    score_after, (_, moment), exploration = _imagining(rule, layout), views(rule, layout), rule.exploration
    assert exploration

    @scalar
    def leap(self: Constants, state: RunState, run: Run, now: Now, room: float) -> bool:
        if state.seen < state.count:  # An untried arm's score falls with its first success.
            return False
        shortest = float(max(SHORTEST_DEAL, FEW_EACH * state.count))
        size, leader = min(max(run.plan.size, shortest), room), int(run.plan.leader)
        then = moment(state, state.seen + int(size) - 1, run.event)
        floor, chance = score_after(self, state, now, leader, size - 1.0, 0.0), float(exploration(self, now))
        most = _most_exploring(size, chance)
        for position in range(state.count):
            while position != leader and not floor > score_after(self, state, then, position, most, most):
                if size < 2.0 * shortest:
                    return False
                size = run.plan.size = size // 2
                floor, most = score_after(self, state, now, leader, size - 1.0, 0.0), _most_exploring(size, chance)
        exploring = binomial(now.random, size, 0.0 if floor == math.inf else chance)
        greedy = size - exploring
        if exploring >= most:
            # The rounds come in random order, so the share before the last one allowed is an order statistic.
            share = math.nan
            while math.isnan(share):
                share = beta_from_one(now.random, most, exploring - most + 1.0)
            greedy, exploring = binomial(now.random, greedy, share), most
        pull(self, state, run, leader, greedy)
        singly = exploring < FEW_EACH * state.count
        for turn in in_turn(int(exploring) if singly else state.count):
            count = 1.0 if singly else binomial(now.random, exploring, 1.0 / (state.count - turn))
            exploring -= count
            pull(self, state, run, int(uniform(now.random) * state.count) if singly else turn, count)
        run.plan.size = max(run.plan.size, longer(size))
        return True

    return leap


@scalar
def _most_exploring(size: float, chance: float) -> float:
    return size * chance // 1 + 1.0
