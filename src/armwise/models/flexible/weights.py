"""Gaussian beliefs about a set of weights, which each reward changes by one step of a Kalman filter.

A block holds the weights' means, then the variances of those beyond the `joint` ones, then the joint ones' covariances.
`self` is the table of a set of weights, and `block` is the place of one block: the shared one, or an arm's.
"""

from typing import Any, TypeVar

import numpy as np

from armwise.kernels.compile import scalar
from armwise.kernels.compiler.blocks import WIDTH, add_product, load, repeated, store, total
from armwise.kernels.compiler.lanes import each_lane, in_turn
from armwise.kernels.compiler.records import frozen, view
from armwise.models.flexible.compiling import subroutine
from armwise.models.flexible.layout import FIXED, GROUPS, NUMBERS, OWN, WEIGHTS

Table = Any
Numbers = Any
Place = TypeVar("Place", int, np.ndarray)
KINSHIP = 8.0  # How far a term's prior follows its group's, as a number of weights.
# The least prior, as a share of its first guess. An arm's own stays wide, since an arm left untried cannot object.
LEAST_OWN, LEAST_SHARED, WIDEST = 0.5, 0.25, 1e4


@scalar
def covariance_at(self: Table, block: int, row: Place, column: Place) -> Place:
    """For a column no later than the row's tile. Only the lower triangle is kept, in tiles of eight by eight."""
    band = row // WIDTH
    tile = band * (band + 1) // 2 + column // WIDTH
    return block + self.stride + 2 * (self.size - self.joint) + (tile * WIDTH + row % WIDTH) * WIDTH + column % WIDTH


@scalar
def variance_at(self: Table, block: int, term: int) -> int:
    if term < self.joint:
        return covariance_at(self, block, term, term)
    return block + self.stride + self.size - 2 * self.joint + term


@scalar
def reset(self: Table, cells: Numbers, block: int) -> None:
    for place in each_lane(self.area):
        cells[block + place] = 0.0
    for term in in_turn(self.size):
        cells[variance_at(self, block, term)] = cells[self.prior + term]


@scalar
def mean_of(self: Table, cells: Numbers, block: int) -> float:
    """Of the weights' sum with the terms in `row`."""
    summed = repeated(0.0)
    for start in range(0, self.joint, WIDTH):
        summed = add_product(summed, load(cells, block + start), load(cells, self.row + start))
    mean = total(summed)
    for term in range(self.joint, self.size):
        mean += cells[block + term] * cells[self.row + term]
    return mean


@scalar
def _times_tile(cells: Numbers, tile: int, factors: int) -> Any:
    even = odd = repeated(0.0)
    for row in range(0, WIDTH, 2):
        even = add_product(even, load(cells, tile + row * WIDTH), repeated(cells[factors + row]))
        odd = add_product(odd, load(cells, tile + (row + 1) * WIDTH), repeated(cells[factors + row + 1]))
    return add_product(even, odd, repeated(1.0))


@scalar
def variance_of(self: Table, cells: Numbers, block: int, used: int) -> float:
    """Of that sum, when only the first `used` terms are not zero."""
    tile, below, diagonal = covariance_at(self, block, 0, 0), repeated(0.0), repeated(0.0)
    for band in range(0, min(used, self.joint), WIDTH):
        for column in range(0, band, WIDTH):
            below = add_product(below, _times_tile(cells, tile, self.row + band), load(cells, self.row + column))
            tile += WIDTH * WIDTH
        diagonal = add_product(diagonal, _times_tile(cells, tile, self.row + band), load(cells, self.row + band))
        tile += WIDTH * WIDTH
    variance = 2.0 * total(below) + total(diagonal)
    for term in range(self.joint, used):
        variance += cells[variance_at(self, block, term)] * cells[self.row + term] ** 2
    return variance


@subroutine
def aim(address: int, table: int, block: int, used: int) -> float:
    """Returns the same variance, and leaves in `step` the covariance of each weight with the sum."""
    self, cells = frozen(view(WEIGHTS, address + table)), view(NUMBERS, address)
    tile, zero, one = covariance_at(self, block, 0, 0), repeated(0.0), repeated(1.0)
    for band in range(0, min(used, self.joint), WIDTH):
        a = b = c = d = e = f = g = h = zero
        for column in range(0, band, WIDTH):
            above, terms = _times_tile(cells, tile, self.row + band), load(cells, self.row + column)
            a, b = add_product(a, load(cells, tile), terms), add_product(b, load(cells, tile + 8), terms)
            c, d = add_product(c, load(cells, tile + 16), terms), add_product(d, load(cells, tile + 24), terms)
            e, f = add_product(e, load(cells, tile + 32), terms), add_product(f, load(cells, tile + 40), terms)
            g, h = add_product(g, load(cells, tile + 48), terms), add_product(h, load(cells, tile + 56), terms)
            store(cells, self.step + column, add_product(load(cells, self.step + column), above, one))
            tile += WIDTH * WIDTH
        store(cells, self.step + band, _times_tile(cells, tile, self.row + band))
        for row, summed in enumerate((total(a), total(b), total(c), total(d), total(e), total(f), total(g), total(h))):
            cells[self.step + band + row] += summed
        tile += WIDTH * WIDTH
    variances = variance_at(self, block, self.joint)
    for term in each_lane(used - self.joint):
        cells[self.step + self.joint + term] = cells[variances + term] * cells[self.row + self.joint + term]
    leverage = zero
    for start in range(0, used // WIDTH * WIDTH, WIDTH):
        leverage = add_product(leverage, load(cells, self.step + start), load(cells, self.row + start))
    variance = total(leverage)
    for term in range(used // WIDTH * WIDTH, used):
        variance += cells[self.step + term] * cells[self.row + term]
    return max(variance, 0.0)


@subroutine
def move(address: int, table: int, block: int, used: int, slope: float, curve: float) -> None:
    """Takes the step that `aim` prepared, given the slope and minus the curvature of the reward's log chance."""
    self, cells = frozen(view(WEIGHTS, address + table)), view(NUMBERS, address)
    for term in each_lane(used):
        cells[block + term] += slope * cells[self.step + term]
    tile, variances = covariance_at(self, block, 0, 0), variance_at(self, block, self.joint)
    for band in range(0, min(used, self.joint), WIDTH):
        for column in range(0, band + 1, WIDTH):
            steps = add_product(repeated(0.0), load(cells, self.step + column), repeated(-curve))
            for row in range(WIDTH):
                entries = load(cells, tile + row * WIDTH)
                store(cells, tile + row * WIDTH, add_product(entries, steps, repeated(cells[self.step + band + row])))
            tile += WIDTH * WIDTH
    for term in each_lane(used - self.joint):
        cells[variances + term] -= curve * cells[self.step + self.joint + term] ** 2


@subroutine
def revise_prior(address: int, table: int, blocks: int, in_place: int) -> None:
    """Sets each term's prior variance to what the weights so far suggest (MacKay's rule), drawn towards its group's.

    `levels` holds each group's first guess, the trust in it, and two sums. With `in_place`, the beliefs follow.
    """
    self, cells = frozen(view(WEIGHTS, address + table)), view(NUMBERS, address)
    least = LEAST_OWN if table == OWN else LEAST_SHARED
    trust, squares, learnt = self.levels + GROUPS, self.levels + 2 * GROUPS, self.levels + 3 * GROUPS
    for group in in_turn(GROUPS):
        cells[squares + group] = cells[trust + group] * cells[self.levels + group]
        cells[learnt + group] = cells[trust + group] + 1e-12
    for stage in in_turn(2):
        for term in in_turn(self.size):
            group, old, size, share = int(cells[self.group + term]), cells[self.prior + term], 0.0, 0.0
            for each in in_turn(blocks):
                block = self.blocks + each * self.area
                size += cells[block + term] ** 2
                share += max(1.0 - cells[variance_at(self, block, term)] / old, 0.0)
            if stage == 0:
                cells[squares + group] += size
                cells[learnt + group] += share
                continue
            usual, first = cells[squares + group] / cells[learnt + group], cells[self.levels + group]
            new = (size + KINSHIP * usual) / (share + KINSHIP)
            if not cells[trust + group] and new > old:  # From so small a start, the plain rule climbs too slowly.
                new *= min(new / old, 3.0)
            new = first if cells[trust + group] >= FIXED else min(max(new, min(first, 1.0) * least), WIDEST)
            if not in_place:
                cells[self.prior + term] = new
            elif not 0.6 < new / old < 1.6:
                cells[self.prior + term] = new
                _change_prior(address, table, blocks, term, old)


@subroutine
def _change_prior(address: int, table: int, blocks: int, term: int, old: float) -> None:
    """A change in a prior's precision is an observation that the weight is zero, which may weigh less than nothing."""
    self, cells = frozen(view(WEIGHTS, address + table)), view(NUMBERS, address)
    change = 1.0 / cells[self.prior + term] - 1.0 / old
    for each in in_turn(blocks):
        block = self.blocks + each * self.area
        variance = cells[variance_at(self, block, term)]
        if variance > old * (1.0 + 1e-9):  # An alarm has widened it past the prior.
            continue
        curve = change / (1.0 + change * variance)
        if term >= self.joint:
            cells[block + term] *= 1.0 - curve * variance
            cells[variance_at(self, block, term)] *= 1.0 - curve * variance
            continue
        for other in in_turn(self.joint):
            cells[self.step + other] = cells[covariance_at(self, block, max(term, other), min(term, other))]
        move(address, table, block, self.joint, -curve * cells[block + term], curve)
