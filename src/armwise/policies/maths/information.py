"""Each arm's expected regret, and what a pull of it would tell about which arm is best.

The integrals run over a grid that is fine around the arm that is surely good, and coarser above it, where only wide
posteriors reach. The grid is kept for as long as it fits, so that most rounds tabulate only the arm just played. Rates
are taken on the logit scale, where their densities have no edges.
"""

import math

from armwise.kernels.compiler import blocks
from armwise.kernels.compiler.floats import select
from armwise.kernels.compiler.lanes import each_lane, in_turn
from armwise.kernels.maths import exp, log1p, log_positive
from armwise.policies.contract.rule import Function, Parts
from armwise.policies.contract.views import Arm, Arms, Constants, State
from armwise.policies.maths.quantiles import log_beta

# The nodes run down each column of a table in turn, so that running sums are vector code.
ROWS, COLUMNS = 6, blocks.WIDTH
NODES = ROWS * COLUMNS
FIELDS = ("mean", "centre", "sd", "log_scale", "pull_down", "lift", "gain", "regret", "share")
ARM_SLOTS, SHARED_SLOTS = 192, 320  # Saved bandits have this many.
# An arm's slots: whether its tables are outdated, the chance that it lies below each node, and its hazard, which is
# its density over that chance.
OUTDATED, BELOW, HAZARD = 0, 5, 5 + NODES
# The shared slots: each node's place, width and ln(1 + e^place), and its width times the chance that all lie below it.
PLACE, WIDTH, SOFT, WEIGHT = (part * NODES for part in range(4))
SPARE = 4 * NODES + COLUMNS  # This table has a row of margin on each side.
# What the grid was laid for. A bandit saved in format 1 has a chance in the first slot, and so gets a new grid.
ARMS, CENTRE, SD, TOP = range(SHARED_SLOTS - 4, SHARED_SLOTS)
DEPTH = 7.0  # The grid reaches this many standard deviations below its centre, and above every arm.


def _refresh_beta(self: Constants, arm: Arm) -> None:
    a, b = 1.0 + arm.total, 1.0 + arm.pulls - arm.total
    arm.mean, arm.centre, arm.sd = a / (a + b), log_positive(a / b), math.sqrt(1.0 / a + 1.0 / b)
    arm.log_scale, arm.pull_down, arm[OUTDATED] = log_beta(a, b), 1.0 / (a + b), 1.0


def _beta_density(self: Constants, arm: Arm, place: float, soft: float) -> float:
    return (1.0 + arm.total) * place - (2.0 + arm.pulls) * soft - arm.log_scale


def _beta_tail(self: Constants, arm: Arm) -> float:
    """How much further up the mass reaches than a normal's would. That is far if there are few failures."""
    return 12.0 / (1.0 + arm.pulls - arm.total)


def _refresh_normal(self: Constants, arm: Arm) -> None:
    """In units of the noise."""
    arm.mean = arm.centre = arm.total / arm.pulls / self.noise
    arm.pull_down, arm[OUTDATED] = 1.0 / arm.pulls, 1.0
    arm.sd, arm.log_scale = math.sqrt(arm.pull_down), 0.5 * log_positive(2.0 * math.pi * arm.pull_down)


def _normal_density(self: Constants, arm: Arm, place: float, soft: float) -> float:
    return -0.5 * arm.pulls * (place - arm.centre) * (place - arm.centre) - arm.log_scale


def _no_tail(self: Constants, arm: Arm) -> float:
    return 0.0


# By kind of reward, the rule's `refresh` and its methods.
POSTERIORS: dict[str, tuple[Function, Parts]] = {
    "bernoulli": (_refresh_beta, {"log_density": _beta_density, "tail": _beta_tail}),
    "normal": (_refresh_normal, {"log_density": _normal_density, "tail": _no_tail}),
}


def _lay_grid(self: Constants, arms: Arms, grid: State) -> bool:
    """Lays a new grid unless the old one still fits, and says whether it did."""
    anchor, floor, top = arms[0], -math.inf, -math.inf
    for position in in_turn(len(arms)):
        arm = arms[position]
        anchor = select(arm.centre - 6.0 * arm.sd > floor, arm, anchor)
        floor, top = max(floor, arm.centre - 6.0 * arm.sd), max(top, arm.centre + DEPTH * arm.sd + self.tail(arm))
    covers = grid[ARMS] == len(arms) and floor > grid[CENTRE] - DEPTH * grid[SD] and top < grid[TOP]
    if covers and anchor.sd > 0.7 * grid[SD] and anchor.centre < grid[CENTRE] + 2.0 * anchor.sd:
        return False
    centre, unit, first = anchor.centre, 3.0 * anchor.sd, -math.asinh(DEPTH / 3.0)
    grid[ARMS], grid[CENTRE], grid[SD], grid[TOP] = len(arms), centre, anchor.sd, top + 0.25 * (top - centre)
    step = (math.asinh((grid[TOP] - centre) / unit) - first) / (NODES - 1)
    for node in each_lane(NODES):
        rise = exp(first + step * (node % COLUMNS * ROWS + node // COLUMNS))
        place = grid[PLACE + node] = centre + 0.5 * unit * (rise - 1.0 / rise)
        grid[WIDTH + node] = 0.5 * unit * (rise + 1.0 / rise) * step
        grid[SOFT + node] = max(place, 0.0) + log1p(exp(-abs(place)))
    return True


def _sum_above(arm: Arm, grid: State) -> None:
    """Sums the spare table's masses above each node: within all the columns at once, and then over later columns."""
    sums, ones, later = blocks.repeated(0.0), blocks.repeated(1.0), 0.0
    for row in range(NODES - COLUMNS, -1, -COLUMNS):
        blocks.store(arm, BELOW + row, sums)
        sums = blocks.add_product(sums, blocks.load(grid, SPARE + row), ones)
    blocks.store(grid, WEIGHT, sums)
    for column in range(COLUMNS - 1, -1, -1):
        grid[WEIGHT + column], later = later, later + grid[WEIGHT + column]
    for row in range(0, NODES, COLUMNS):
        within = blocks.load(arm, BELOW + row)
        blocks.store(arm, BELOW + row, blocks.add_product(blocks.load(grid, WEIGHT), within, ones))


def _tabulate(self: Constants, arm: Arm, grid: State) -> None:
    for node in each_lane(NODES):
        arm[HAZARD + node] = exp(max(self.log_density(arm, grid[PLACE + node], grid[SOFT + node]), -200.0))
        grid[SPARE + node] = arm[HAZARD + node] * grid[WIDTH + node]
    # The margins repeat the ends of the neighbouring columns.
    blocks.store(grid, SPARE - COLUMNS, blocks.load(grid, SPARE + NODES - COLUMNS - 1))
    blocks.store(grid, SPARE + NODES, blocks.load(grid, SPARE + 1))
    grid[SPARE - COLUMNS], grid[SPARE + NODES + COLUMNS - 1] = grid[SPARE], 0.0
    _sum_above(arm, grid)
    for node in each_lane(NODES):
        # This is the trapezoid rule, with Euler and Maclaurin's correction for the slope.
        slope = grid[SPARE + node + COLUMNS] - grid[SPARE + node - COLUMNS]
        below = max(1.0 - arm[BELOW + node] - 0.5 * grid[SPARE + node] - slope * (1.0 / 24.0), 1e-12)
        arm[BELOW + node], arm[HAZARD + node] = below, arm[HAZARD + node] / below
    arm[OUTDATED] = 0.0


def _integral(arm: Arm, grid: State, weights: int) -> float:
    """Integrates the arm's hazard against one of the grid's tables."""
    sums = blocks.repeated(0.0)
    for row in range(0, NODES, COLUMNS):
        sums = blocks.add_product(sums, blocks.load(arm, HAZARD + row), blocks.load(grid, weights + row))
    return blocks.total(sums)


def _multiply(grid: State, into: int, weights: int, arm: Arm, factors: int) -> None:
    for row in range(0, NODES, COLUMNS):
        parts = blocks.load(grid, weights + row), blocks.load(arm, factors + row)
        blocks.store(grid, into + row, blocks.add_product(blocks.repeated(-0.0), *parts))


def weigh_arms(self: Constants, arms: Arms, grid: State, best_mean: float) -> None:
    """Sets each arm's expected `regret`, and its `gain`: the variance of its mean over which arm is best.

    When one arm is best, another falls short of its mean by its `pull_down` times the integral of both their hazards,
    over the chance of that case. One integral therefore serves a pair both ways round.
    """
    all_outdated = _lay_grid(self, arms, grid)
    for position in in_turn(len(arms)):
        if all_outdated or arms[position][OUTDATED]:
            _tabulate(self, arms[position], grid)
    for position in in_turn(len(arms)):
        _multiply(grid, WEIGHT, WEIGHT if position else WIDTH, arms[position], BELOW)
    excess = 0.0  # The expected best mean, less `best_mean`.
    for position in in_turn(len(arms)):
        arm, lift, gain = arms[position], 0.0, 0.0
        chance = _integral(arm, grid, WEIGHT) + 1e-300
        excess, arm.share = excess + chance * (arm.mean - best_mean), 1.0 / chance
        _multiply(grid, SPARE, WEIGHT, arm, HAZARD)
        for earlier in in_turn(position):
            other = arms[earlier]
            both = _integral(other, grid, SPARE)
            lift, gain = lift + both, gain + both * both * other.share
            other.lift, other.gain = other.lift + both, other.gain + both * both * arm.share
        arm.lift, arm.gain = lift, gain
    for position in in_turn(len(arms)):
        arm = arms[position]
        excess += arm.pull_down * arm.lift
        arm.gain = arm.pull_down * arm.pull_down * (arm.gain + arm.lift * arm.lift * arm.share) + 1e-300
    for position in in_turn(len(arms)):
        # The grid cuts off a sure leader's long tail, which can leave it a regret below zero.
        arms[position].regret = max(excess, 0.0) + (best_mean - arms[position].mean)
