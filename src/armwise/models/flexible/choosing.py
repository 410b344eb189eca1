"""The model's estimates for every arm, and a ranking whose places have exact probabilities.

An arm's score is its optimistic worth. The `count` best arms each lead a group, among which the rest are dealt. Each
place takes one group and draws one arm from it, so the arms are distinct and each chance is a simple product.
"""

import math

from numba import float64

from armwise.kernels.compile import scalar
from armwise.kernels.compiler.blocks import WIDTH, add_product, load, repeated, store
from armwise.kernels.compiler.lanes import each_lane, in_turn
from armwise.kernels.compiler.records import frozen, view
from armwise.kernels.maths import exp
from armwise.kernels.random import stream_layout, uniform
from armwise.models.flexible import basis, weights
from armwise.models.flexible.compiling import subroutine
from armwise.models.flexible.layout import BASIS, CONTEXT, FEW_ARMS, ITEM, MODEL, NUMBERS, OWN, SHARED, WEIGHTS
from armwise.models.flexible.learning import fill_terms
from armwise.models.flexible.logistic import success

STREAM = stream_layout(float64, 1)
MOST_FLOOR, LEAST_FLOOR, FLOOR_REWARDS = 0.01, 1e-4, 0.1
GROWING_HOPE, SETTLED = 0.07, 100.0


@subroutine
def _project(address: int) -> None:
    """The shared weights as this context sees them: `taste` by the arm's expansion, and its covariance `doubts`."""
    self, cells, shared = frozen(view(MODEL, address)), view(NUMBERS, address), frozen(view(WEIGHTS, address + SHARED))
    size, out = view(BASIS, address + ITEM).size, view(BASIS, address + CONTEXT).out
    for place in each_lane(size):
        cells[self.taste + place] = 0.0
    for place in each_lane(size * size):
        cells[self.doubts + place] = 0.0
    for term in each_lane(shared.size):
        cells[shared.row + term] = cells[out + int(cells[shared.left + term])]
    for term in in_turn(shared.size):
        factor, side = cells[shared.row + term], int(cells[shared.right + term])
        cells[self.taste + side] += factor * cells[shared.blocks + term]
        doubts = self.doubts + side * size
        cells[doubts + side] += factor * factor * cells[weights.variance_at(shared, shared.blocks, term)]
        for start in range(0, term if term < shared.joint and factor else 0, WIDTH):
            entries = weights.covariance_at(shared, shared.blocks, term, start)
            for other in in_turn(min(WIDTH, term - start)):
                product = 2.0 * factor * cells[shared.row + start + other] * cells[entries + other]
                cells[doubts + int(cells[shared.right + start + other])] += product
    for side in in_turn(size):
        for other in in_turn(side):
            cells[self.doubts + side * size + other] += cells[self.doubts + other * size + side]


@subroutine
def _estimate_together(address: int) -> None:
    """The shared part of every arm's estimate, eight arms at a time."""
    _project(address)
    self, cells = frozen(view(MODEL, address)), view(NUMBERS, address)
    item, zero, joint = frozen(view(BASIS, address + ITEM)), repeated(0.0), view(WEIGHTS, address + SHARED).joint
    for start in range(0, self.arms, WIDTH):
        first, mean, variance = self.expanded + start * item.size, zero, zero
        for side in in_turn(item.size):
            entries, inner = load(cells, first + side * WIDTH), zero
            for other in range(0 if side < joint else side, side + 1):
                doubt = repeated(cells[self.doubts + side * item.size + other])
                inner = add_product(inner, load(cells, first + other * WIDTH), doubt)
            mean = add_product(mean, entries, repeated(cells[self.taste + side]))
            variance = add_product(variance, entries, inner)
        store(cells, self.means + start, mean)
        store(cells, self.spreads + start, variance)


@subroutine
def estimate(address: int, context: int, to_choose: int) -> None:
    """Leaves in `means` and `spreads` each arm's estimate and its variance, as log odds or in the rewards' unit."""
    self, cells, own = frozen(view(MODEL, address)), view(NUMBERS, address), frozen(view(WEIGHTS, address + OWN))
    item = frozen(view(BASIS, address + ITEM))
    basis.expand(address, CONTEXT, context)
    if item.size > 1 and self.arms > FEW_ARMS:
        _estimate_together(address)
    else:
        shared, mean, variance = frozen(view(WEIGHTS, address + SHARED)), 0.0, 0.0
        for arm in in_turn(self.arms):
            if item.size > 1 or arm == 0:
                for side in in_turn(item.size):
                    cells[item.out + side] = cells[self.expanded + side * WIDTH + arm]
                used = fill_terms(address, SHARED)
                mean = weights.mean_of(shared, cells, shared.blocks)
                # Doubt that all arms share is no reason to try one of them.
                if item.size > 1 or not to_choose:
                    variance = weights.variance_of(shared, cells, shared.blocks, used)
            cells[self.means + arm], cells[self.spreads + arm] = mean, variance
    if own.size == 1:
        for arm in each_lane(self.arms):
            cells[self.means + arm] += cells[own.blocks + 2 * arm]
            cells[self.spreads + arm] += cells[own.blocks + 2 * arm + 1]
        return
    used = fill_terms(address, OWN)
    for arm in in_turn(self.arms):
        cells[self.means + arm] += weights.mean_of(own, cells, own.blocks + arm * own.area)
        cells[self.spreads + arm] += weights.variance_of(own, cells, own.blocks + arm * own.area, used)


@scalar
def _worth(binary: float, origin: float, estimate: float) -> float:
    return 1.0 / (1.0 + exp(-estimate)) if binary else origin + estimate


@subroutine
def weigh(address: int, context: int, count: int, eligible: int, sign: float) -> float:
    """Puts the `count` leaders first in `pool`, with each arm's weight in its group, and each group's sum of them.

    `eligible` is the number of arms that the caller put in `pool`, or 0 for all. A `sign` of -1 seeks low rewards.
    Returns the weight of each way to hand the groups to the places, other than in their order, which weighs 1.
    """
    estimate(address, context, 1)
    self, cells = frozen(view(MODEL, address)), view(NUMBERS, address)
    size, origin = eligible or self.arms, self.origin / (self.unit or 1.0)
    # Optimism grows with the rewards, so that an arm which was unlucky at first is tried again.
    optimism = sign * self.optimism * (1.0 + GROWING_HOPE * math.log(1.0 + self.count / (SETTLED * self.arms)))
    for arm in each_lane(self.arms):
        hope = cells[self.means + arm] + optimism * math.sqrt(max(cells[self.spreads + arm], 0.0))
        cells[self.weights + arm] = sign * cells[self.values + arm] * _worth(self.binary, origin, hope)
    for slot in each_lane(0 if eligible else size):
        cells[self.pool + slot] = slot
    for slot in each_lane(size):
        cells[self.scores + slot] = cells[self.weights + int(cells[self.pool + slot])]
    for slot in range(1, size):
        score, arm, place = cells[self.scores + slot], cells[self.pool + slot], min(slot, count)
        if score > cells[self.scores + place - 1]:
            while place and score > cells[self.scores + place - 1]:
                above = slot if place == count else place
                cells[self.scores + above] = cells[self.scores + place - 1]
                cells[self.pool + above] = cells[self.pool + place - 1]
                place -= 1
            cells[self.scores + place], cells[self.pool + place] = score, arm

    # The temperature follows the doubt about the last leader, so chance fades as the model learns.
    last, best = int(cells[self.pool + count - 1]), cells[self.scores + count - 1]
    doubt = math.sqrt(max(cells[self.spreads + last], 0.0))
    hope = cells[self.means + last] + optimism * doubt
    width = abs(best - sign * cells[self.values + last] * _worth(self.binary, origin, hope - sign * doubt))
    coldness = 1.0 / max(self.temperature * width, 1e-100)
    for slot in each_lane(size):
        cells[self.weights + slot] = exp(min(max((cells[self.scores + slot] - best) * coldness, -60.0), 60.0))
    for group in in_turn(count):
        summed = 0.0
        for slot in range(group, size, count):
            summed += cells[self.weights + slot]
        cells[self.sums + group] = summed
    return math.exp(-min((cells[self.scores] - best) * coldness, 60.0))


@scalar
def floor_of(address: int) -> float:
    """The share of choices that are uniform. Left to the model, it falls as each arm's rewards grow."""
    self = view(MODEL, address)
    fading = min(max(FLOOR_REWARDS * self.arms * math.log(self.arms) / (self.count + 1.0), LEAST_FLOOR), MOST_FLOOR)
    return self.floor if self.floor >= 0.0 else fading


@scalar
def chance_of(address: int, slot: int, place: int, count: int, size: int, turning: float) -> float:
    """That the arm at this slot of the pool takes this place."""
    self, cells, floor, group = view(MODEL, address), view(NUMBERS, address), floor_of(address), slot % count
    handed = (1.0 if group == place else turning) / (1.0 + (count - 1) * turning)
    members = (size - group + count - 1) // count
    return (1.0 - floor) * handed * cells[self.weights + slot] / cells[self.sums + group] + floor / (count * members)


def rank(address: int, stream: int, context: int, count: int, eligible: int, sign: float) -> None:
    """Leaves the arm of each place in `shown`, and in `chances` the probability that it had of that place."""
    turning = weigh(address, context, count, eligible, sign)
    self, cells, random = frozen(view(MODEL, address)), view(NUMBERS, address), view(STREAM, stream)
    size, blind, turn = eligible or self.arms, uniform(random) < floor_of(address), 0
    if count > 1:
        odds = 1.0 if blind else turning
        draw = uniform(random) * (1.0 + (count - 1) * odds)
        turn = min(1 + int((draw - 1.0) / odds), count - 1) if draw > 1.0 else 0
    for place in in_turn(count):
        slot, draw = (place + turn) % count, uniform(random)
        if blind:
            slot += count * int(draw * ((size - slot + count - 1) // count))
        else:
            draw = draw * cells[self.sums + slot] - cells[self.weights + slot]
            while draw > 0.0 and slot + count < size:
                slot += count
                draw -= cells[self.weights + slot]
        cells[self.shown + place] = cells[self.pool + slot]
        cells[self.chances + place] = chance_of(address, slot, place, count, size, turning)


def fill_chances(
    address: int, contexts: int, rows: int, masks: int, count: int, place: int, sign: float, found: int
) -> None:
    """By `[context, arm]`: each arm's chance of this place among `count`, where the masks say that it is eligible."""
    self, cells, width = view(MODEL, address), view(NUMBERS, address), view(BASIS, address + CONTEXT).width
    for row in in_turn(rows):
        size = 0
        for arm in in_turn(self.arms):
            if view(NUMBERS, masks)[row * self.arms + arm]:
                cells[self.pool + size], size = arm, size + 1
        turning = weigh(address, contexts + 8 * row * width, count, size, sign)
        for slot in in_turn(size):
            arm = int(cells[self.pool + slot])
            view(NUMBERS, found)[row * self.arms + arm] = chance_of(address, slot, place, count, size, turning)


def fill_estimates(address: int, contexts: int, rows: int, found: int) -> None:
    """By `[context, arm]`: the mean rewards, and after them their standard deviations."""
    self, cells, width = view(MODEL, address), view(NUMBERS, address), view(BASIS, address + CONTEXT).width
    for row in in_turn(rows):
        estimate(address, contexts + 8 * row * width, 0)
        for arm in in_turn(self.arms):
            mean, variance = cells[self.means + arm], max(cells[self.spreads + arm], 0.0)
            if self.binary:
                doubt = math.sqrt(variance)
                spread = (_worth(1.0, 0.0, mean + doubt) - _worth(1.0, 0.0, mean - doubt)) / 2
                mean = success(mean, variance)[0]
            else:
                mean, spread = self.origin + mean * (self.unit or 1.0), math.sqrt(variance) * (self.unit or 1.0)
            view(NUMBERS, found)[row * self.arms + arm] = mean
            view(NUMBERS, found)[(rows + row) * self.arms + arm] = spread
