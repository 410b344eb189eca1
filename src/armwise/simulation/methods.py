"""Which engine, precision and number of lanes suit a job. The choice never depends on threads or hardware."""

from collections.abc import Callable
from typing import Any, NamedTuple

from armwise.engine.standings import keeps_standings
from armwise.errors import InputError
from armwise.kernels.compiler.lanes import LANES
from armwise.policies import Policy, Problem, Rule
from armwise.policies.contract.rule import slot_count
from armwise.simulation.leaps import can_leap, in_leaps
from armwise.simulation.rounds import round_by_round
from armwise.simulation.source import World

ENGINES: dict[str, Callable[..., Any]] = {"rounds": round_by_round, "leaps": in_leaps}
# Single precision counts to 2^24, but the indices of close arms merge well before.
LONGEST_SINGLE = 2**18
MOST_ARMS_SINGLE = 2**14
FEWEST_RUNS_FOR_LANES = 8
FEWEST_ARMS_FOR_STANDINGS = 3000  # From here, one run with a tree of its arms is quicker than lanes that scan them.
MOST_LANE_BYTES = 2**27
SHORTEST_FOR_LEAPS = 2**16
ROUNDS_A_STEP = 32  # A step of the leaping engine costs about as much as this many rounds in a lane.


class Method(NamedTuple):
    name: str
    lanes: int
    single: bool


LEAPS = Method("leaps", 1, False)


def cells_per_run(rule: Rule, problem: Problem) -> int:
    return problem.arms * (4 + len(rule.fields) + slot_count(rule.slots)) + slot_count(rule.shared_slots)


def by_rounds(rule: Rule, world: World, problem: Problem, runs: int, waiting: int) -> Method:
    """`waiting` is the most rewards that are outstanding at once."""
    horizon, bytes_per_run = problem.horizon or 0, 8 * (cells_per_run(rule, problem) + 2 * (waiting + rule.window))
    together = runs >= FEWEST_RUNS_FOR_LANES and not rule.one_lane and bytes_per_run * LANES <= MOST_LANE_BYTES
    together &= problem.arms < FEWEST_ARMS_FOR_STANDINGS or not keeps_standings(rule)
    plain = not rule.forgets and all(1e-6 < value < 1e6 for value in problem.values or ())
    single = rule.single and world.single and plain and horizon <= LONGEST_SINGLE and problem.arms <= MOST_ARMS_SINGLE
    return Method("rounds", LANES if together else 1, single and together)


def may_leap(policy: Policy, rule: Rule, world: World, horizon: int, waiting: int, asked: str) -> bool:
    possible = can_leap(rule) and world.leaps and waiting == 1
    if asked == "leaps" and not possible:
        cause = "steady 0/1 rewards with no batch or delay" if can_leap(rule) else "a policy such as ucb1 or thompson"
        raise InputError(f"{policy} cannot be simulated in leaps here: they need {cause}. Leave the method at auto.")
    return asked == "leaps" or (asked == "auto" and possible and horizon >= SHORTEST_FOR_LEAPS)


def steps_that_pay(horizon: int, runs: int) -> int:
    """The most steps in which leaps finish a run sooner than lanes do. Lanes that are not full cost the same."""
    return horizon * max(LANES, runs) // (runs * ROUNDS_A_STEP)
