"""Which engine, precision and number of lanes suit a job. The choice never depends on threads or hardware."""

from collections.abc import Callable
from typing import Any, NamedTuple

from armwise.kernels.lanes import LANES
from armwise.policies import Problem, Rule
from armwise.simulation.rounds import round_by_round
from armwise.simulation.source import World

ENGINES: dict[str, Callable[..., Any]] = {"rounds": round_by_round}
# Single precision counts to 2^24, but the indices of close arms merge well before.
LONGEST_SINGLE = 2**18
MOST_ARMS_SINGLE = 2**14
FEWEST_RUNS_FOR_LANES = 8
MOST_LANE_BYTES = 2**27


class Method(NamedTuple):
    name: str
    lanes: int
    single: bool


def choose_method(rule: Rule, world: World, problem: Problem, runs: int, waiting: int, asked: str) -> Method:
    """`waiting` is the most rewards that are outstanding at once."""
    horizon = problem.horizon or 0
    slots = 0 if rule.slots is None else rule.slots.shape[-1]
    bytes_per_run = 8 * (problem.arms * (6 + len(rule.fields) + slots) + 2 * (waiting + rule.window))
    together = runs >= FEWEST_RUNS_FOR_LANES and not rule.one_lane and bytes_per_run * LANES <= MOST_LANE_BYTES
    plain = not rule.forgets and all(1e-6 < value < 1e6 for value in problem.values or ())
    single = rule.single and world.single and plain and horizon <= LONGEST_SINGLE and problem.arms <= MOST_ARMS_SINGLE
    return Method("rounds", LANES if together else 1, single and together)
