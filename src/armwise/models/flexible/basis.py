"""Expands a row of numbers into 1, the standardised numbers, and radial features around some earlier rows.

The radial features are whitened (Nyström's method), so that independent weights on them are a Gaussian process.
"""

import math

from armwise.kernels.compile import scalar
from armwise.kernels.compiler.blocks import WIDTH, add_product, load, repeated, store
from armwise.kernels.compiler.lanes import each_lane, in_turn
from armwise.kernels.compiler.records import frozen, view
from armwise.kernels.maths import exp
from armwise.models.flexible.compiling import subroutine
from armwise.models.flexible.layout import BASIS, BATCH, CENTRES, NORM, NUMBERS, SHARPNESS

FURTHEST = 8.0  # In standard deviations, so that a freak value cannot make a wild prediction.
OUTLYING = 4.0  # Values count as no further out than this when the scale is found.
CANDIDATES = 512
NOVEL, BARELY_NOVEL = 0.5, 0.003  # The share of a row's variance that the centres so far leave unexplained.


@scalar
def _squashed(value: float) -> float:
    return value / math.sqrt(1.0 + value * value / 16.0)


@subroutine
def expand(address: int, table: int, source: int) -> None:
    """Leaves in `out` the expansion of the row at the address `source`."""
    self, cells, row = frozen(view(BASIS, address + table)), view(NUMBERS, address), view(NUMBERS, source)
    centres, curved, zero = int(cells[self.state + CENTRES]), self.out + 1 + self.width, repeated(0.0)
    norm, sharpness = cells[self.state + NORM], cells[self.state + SHARPNESS]
    cells[self.out] = 1.0
    for place in each_lane(self.width):
        value = (row[place] - cells[self.centre + place]) * cells[self.scale + place]
        value = min(max(value, -FURTHEST), FURTHEST)
        cells[self.out + 1 + place] = value * norm
        cells[self.here + place] = _squashed(value) * cells[self.metric + place]
    for start in range(0, centres, WIDTH):
        distances = zero
        for place in in_turn(self.width):
            points = load(cells, self.points + place * self.stride + start)
            gaps = add_product(repeated(cells[self.here + place]), points, repeated(-1.0))
            distances = add_product(distances, gaps, gaps)
        store(cells, self.near + start, distances)
    for point in each_lane((centres + BATCH - 1) // BATCH * BATCH):
        cells[self.near + point] = exp(max(-sharpness * cells[self.near + point], -40.0))
    for start in range(0, self.stride, WIDTH):
        # Two sums, so that neither waits for its last term. Past the last centre, the whitening is zero.
        even = odd = zero
        for point in range(0, min(start + WIDTH, centres) if start < centres else 0, 2):
            entries = self.whitening + point * self.stride + start
            even = add_product(even, load(cells, entries), repeated(cells[self.near + point]))
            odd = add_product(odd, load(cells, entries + self.stride), repeated(cells[self.near + point + 1]))
        store(cells, curved + start, add_product(even, odd, repeated(1.0)))


@subroutine
def _standardise(address: int, table: int, rows: int, count: int, step: int) -> None:
    self, cells = frozen(view(BASIS, address + table)), view(NUMBERS, address)
    variation = 0.0
    for place in in_turn(self.width):
        low, high, ends = math.inf, -math.inf, 0
        for row in in_turn(count):
            low, high = min(low, cells[rows + row * step + place]), max(high, cells[rows + row * step + place])
        centre, variance, least, most = low, 0.0, low, high
        for row in in_turn(count):
            ends += (cells[rows + row * step + place] == low) | (cells[rows + row * step + place] == high)
        for _ in in_turn(1 if ends == count else 4):
            total = squares = 0.0
            for row in in_turn(count):
                gap = min(max(cells[rows + row * step + place], least), most) - centre
                total, squares = total + gap, squares + gap * gap
            centre, variance = centre + total / count, max(squares / count - (total / count) ** 2, 0.0)
            least, most = centre - OUTLYING * math.sqrt(variance), centre + OUTLYING * math.sqrt(variance)
        # A column of two values, such as a category's, is not stretched for being rare.
        spread = (high - low) / 2 if ends == count else math.sqrt(variance)
        scale = 1.0 / spread if spread > 1e-100 else 0.0
        cells[self.centre + place], cells[self.scale + place] = centre, scale
        cells[self.metric + place] = 1.0 if scale else 0.0
        variation += variance * scale * scale
    # The standardised numbers together have a variance of 1. Two typical rows have a nearness of exp(-2).
    cells[self.state + NORM] = 1.0 / math.sqrt(max(variation, 1.0))
    cells[self.state + SHARPNESS] = 1.0 / max(variation, 1e-3)


@subroutine
def found(address: int, table: int, rows: int, count: int, step: int) -> None:
    """Takes the scales and centres from `count` rows, which start at the place `rows` and lie `step` apart."""
    self, cells = frozen(view(BASIS, address + table)), view(NUMBERS, address)
    _standardise(address, table, rows, count, step)
    centres, curved, tried = 0, self.out + 1 + self.width, min(count, CANDIDATES)
    cells[self.state + CENTRES] = 0.0
    for place in in_turn(self.room * self.stride):
        cells[self.whitening + place] = 0.0
    # A row becomes a centre if the earlier centres leave enough of it unexplained. The second pass asks for less.
    for turn in in_turn(2 * tried):
        if centres == self.room:
            break
        row = rows + turn % tried * count // tried * step
        expand(address, table, address + 8 * row)
        left = 1.0
        for point in in_turn(centres):
            left -= cells[curved + point] ** 2
        if left < (NOVEL if turn < tried else BARELY_NOVEL):
            continue
        for point in in_turn(centres):
            entry = 0.0
            for other in range(point, centres):
                entry += cells[self.whitening + point * self.stride + other] * cells[curved + other]
            cells[self.whitening + point * self.stride + centres] = -entry / math.sqrt(left)
        cells[self.whitening + centres * self.stride + centres] = 1.0 / math.sqrt(left)
        for place in in_turn(self.width):
            cells[self.points + place * self.stride + centres] = cells[self.here + place]
        centres += 1
        cells[self.state + CENTRES] = centres


@scalar
def notice(address: int, table: int, row: int) -> None:
    """Gives a scale to each column that varies for the first time. Until then its weights have learnt nothing."""
    self, cells = view(BASIS, address + table), view(NUMBERS, address)
    for place in in_turn(self.width):
        gap = abs(cells[row + place] - cells[self.centre + place])
        if cells[self.scale + place] == 0.0 and gap > 1e-100:
            cells[self.scale + place] = 2.0 / gap
