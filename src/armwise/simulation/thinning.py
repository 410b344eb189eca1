"""Leaps for Thompson sampling on 0/1 rewards, by thinning.

Set a line between the leader and its rivals. While every draw stays on its own side, the leader is played. Each arm's
chance of straying is bounded by an exponential envelope over its tail, so the wait until some arm may stray is
geometric, and only that round is drawn in full.
"""

import math

from armwise.engine.memory import Layout
from armwise.engine.views import RunState, seen_from, views
from armwise.kernels.compile import scalar
from armwise.kernels.compiler.records import rows
from armwise.kernels.random import Stream, exponential, uniform
from armwise.policies.contract.rule import Function, Rule
from armwise.policies.contract.views import Constants, Now
from armwise.policies.maths.posteriors import beta_shapes
from armwise.simulation.score_leaps import Run, longer

MOST_STRAYING = 0.25  # Past this chance a round, ordinary rounds are quicker.
shapes = scalar(beta_shapes)


@scalar
def envelope(a: float, b: float, edge: float) -> tuple[float, float]:
    """The mass and slope of an exponential curve that covers Beta(a, b) above the edge; infinite mass if none does."""
    if edge >= 1.0:
        return 0.0, 1.0
    slope = (b - 1.0) / (1.0 - edge) - max(a - 1.0, 0.0) / edge
    if not (slope > 0.0 and edge > a / (a + b)):
        return math.inf, 1.0
    scale = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    return math.exp(scale + (a - 1.0) * math.log(edge) + (b - 1.0) * math.log1p(-edge)) / slope, slope


@scalar
def stray(random: Stream, a: float, b: float, edge: float, bound: float) -> float:
    """In a round that comes up with chance `bound`: a draw of Beta(a, b) above the edge, or NaN for one below it."""
    mass, slope = envelope(a, b, edge)
    step = exponential(random) / slope
    if edge + step >= 1.0:
        return math.nan
    height = (a - 1.0) * math.log1p(step / edge) + (b - 1.0) * math.log1p(-step / (1.0 - edge)) + slope * step
    return edge + step if uniform(random) * bound < mass * math.exp(height) else math.nan


def thinned_leap(rule: Rule, layout: Layout, pull: Function) -> Function:
    score, row, (arms_of, _) = rule.score, layout.row, views(rule, layout)
    assert score

    @scalar
    def tail(state: RunState, position: int, leader: int, line: float, failures: float) -> tuple[float, float, float]:
        """The shapes and the edge. The leader strays downwards, which is upwards for one minus its draw."""
        arm = arms_of(state)[position]
        a, b = shapes(arm)
        return (b + failures, a, 1.0 - line / arm.value) if position == leader else (a, b, line / arm.value)

    @scalar
    def leap(self: Constants, state: RunState, run: Run, now: Now, room: float) -> bool:
        arms, waits = arms_of(state), rows(row, state.scores, state.count, 0)
        size, leader = min(run.plan.size, room), int(run.plan.leader)
        a, b = shapes(arms[leader])
        b += size
        margin = math.sqrt(2.0 * math.log(8.0 * size) * a * b / (a + b + 1.0))
        line = arms[leader].value * (a - margin) / (a + b)

        straying, leaders_bound, first = 0.0 if line > 0.0 else math.inf, 0.0, size
        for position in range(len(arms)):
            bound = envelope(*tail(state, position, leader, line, size))[0]
            straying += bound
            if not straying < MOST_STRAYING:
                run.plan.size = 1.0 + size // 2
                return False
            leaders_bound = bound if position == leader else leaders_bound
            waits[position].x = exponential(now.random) // -math.log1p(-bound) if bound > 1e-30 else math.inf
            first = min(first, waits[position].x)
        # A longer leap lowers the line, and so raises more false alarms.
        run.plan.size = longer(size) if straying * size < 1.0 else 1.0 + 3.0 * size // 4

        chosen, highest = leader, -math.inf
        pull(self, state, run, leader, first)
        if first < size:
            for position in range(len(arms)):
                arm, draw = arms[position], math.nan
                if waits[position].x == first:
                    a, b, edge = tail(state, position, leader, line, 0.0)
                    draw = stray(
                        now.random, a, b, edge, leaders_bound if position == leader else envelope(a, b, edge)[0]
                    )
                    draw = (1.0 - draw if position == leader else draw) * arm.value
                while math.isnan(draw):
                    draw = score(self, arm, seen_from(now, 0, position)) * arm.value
                    draw = draw if (draw >= line) == (position == leader) else math.nan
                if draw > highest:
                    chosen, highest = position, draw
            pull(self, state, run, chosen, 1.0)
        return True

    return leap
