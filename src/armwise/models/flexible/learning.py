"""How the model takes in a reward: one step of its filters, a watch for change, and now and then a better prior."""

import math

from armwise.kernels.compile import scalar
from armwise.kernels.compiler.lanes import each_lane, in_turn
from armwise.kernels.compiler.records import frozen, view
from armwise.models.flexible import basis, weights
from armwise.models.flexible.compiling import subroutine
from armwise.models.flexible.layout import (
    ARM,
    BASIS,
    CENTRES,
    CONTEXT,
    FOUNDING,
    ITEM,
    KEPT,
    MODEL,
    NUMBERS,
    OWN,
    PLACE,
    PLACES,
    REWARD,
    SHARED,
    SQUARES,
    WEIGHT,
    WEIGHTS,
)
from armwise.models.flexible.logistic import success

NO_ARM = -1
PLACE_PRIOR = 0.25  # A variance, in log odds or in units of the rewards' standard deviation.
GROWTH = 1.6  # The prior is revised whenever the rewards have grown in number by this factor.
SMALL_SHIFT, LARGE_SHIFT = 0.5, 3.0
ALARM, RESTART, MOST_EVIDENCE = 8.0, 25.0, 3.0  # Log likelihood ratios: two thresholds, and the most from one reward.
SCEPTICISM = 4.0  # The weight, in rewards, of the last estimate of the noise.
MEMORY = 2000.0  # In rewards, of the noise and of the usual prediction.


@scalar
def fill_terms(address: int, table: int) -> int:
    """Multiplies the two expansions into `row`. Returns how many terms are in use, since centres may be lacking."""
    self, cells = frozen(view(WEIGHTS, address + table)), view(NUMBERS, address)
    context, item = view(BASIS, address + CONTEXT), view(BASIS, address + ITEM)
    last, used, left, right = context.width + int(cells[context.state + CENTRES]), 0, context.out, item.out
    for term in each_lane(self.size):
        of_context, of_arm = int(cells[self.left + term]), int(cells[self.right + term])
        cells[self.row + term] = cells[left + of_context] * cells[right + of_arm]
        used += of_context <= last
    return min((used + 7) // 8 * 8, self.size)


@subroutine
def settle_arm(address: int, arm: int, fresh: int) -> None:
    """Expands an arm's features. The expansions lie in groups of eight arms, so that eight are scored at once."""
    self, cells, item = view(MODEL, address), view(NUMBERS, address), view(BASIS, address + ITEM)
    basis.notice(address, ITEM, self.features + arm * item.width)
    basis.expand(address, ITEM, address + 8 * (self.features + arm * item.width))
    for place in in_turn(item.size):
        cells[self.expanded + (arm // 8 * item.size + place) * 8 + arm % 8] = cells[item.out + place]
    if fresh:
        own = view(WEIGHTS, address + OWN)
        weights.reset(own, cells, own.blocks + arm * own.area)
        cells[self.alarms + 2 * arm] = cells[self.alarms + 2 * arm + 1] = 0.0


@subroutine
def settle_arms(address: int) -> None:
    for arm in in_turn(view(MODEL, address).arms):
        settle_arm(address, arm, 0)


def close_up(address: int, gap: int) -> None:
    """Moves up the expansions of the arms after one that was removed."""
    self, cells, size = view(MODEL, address), view(NUMBERS, address), view(BASIS, address + ITEM).size
    for arm in range(gap, self.arms):
        target, source = arm // 8 * size * 8 + arm % 8, (arm + 1) // 8 * size * 8 + (arm + 1) % 8
        for place in in_turn(size):
            cells[self.expanded + target + 8 * place] = cells[self.expanded + source + 8 * place]


@subroutine
def _evidence(binary: float, shift: float, expected: float, weight: float, reward: float) -> float:
    """The log likelihood ratio in favour of a shift. An amount comes as its error, in standard deviations."""
    if binary:
        ratio = shift * reward - weight * math.log(1.0 + expected * (math.exp(shift) - 1.0))
    else:
        ratio = shift * reward - weight * shift * shift / 2
    # Late rewards come in runs, so they may calm an alarm but not raise one.
    return min(ratio, MOST_EVIDENCE if weight else 0.0)


@subroutine
def _watch(address: int, arm: int, mean: float, spread: float, expected: float, weight: float, reward: float) -> None:
    """Page's cumulative sums. A small shift, of one arm or of all, widens the belief about that level."""
    self, cells = view(MODEL, address), view(NUMBERS, address)
    shared, own = view(WEIGHTS, address + SHARED), view(WEIGHTS, address + OWN)
    for side in in_turn(2):
        ratio = _evidence(self.binary, SMALL_SHIFT * (2 * side - 1), expected, weight, reward)
        for whose in in_turn(2 if arm >= 0 else 1):
            alarm = self.alarms + 2 * arm + side if whose else self.places + side * PLACES
            cells[alarm] = max(cells[alarm] + ratio, 0.0)
            if cells[alarm] > ALARM:
                level = weights.variance_at(own, own.blocks + arm * own.area, 0)
                level = level if whose else weights.variance_at(shared, shared.blocks, 0)
                cells[alarm], cells[level] = 0.0, cells[level] + (SMALL_SHIFT * spread) ** 2
    # A large shift, or predictions that tell rewards apart worse than no predictions would, call for a fresh start.
    self.usual += (mean - self.usual) * max(1.0 / (self.count + 1.0), 10.0 / MEMORY)
    flattening = min(max((self.usual - mean) / spread, -LARGE_SHIFT), LARGE_SHIFT)
    self.rise = max(self.rise + _evidence(self.binary, LARGE_SHIFT, expected, weight, reward), 0.0)
    self.fall = max(self.fall + _evidence(self.binary, -LARGE_SHIFT, expected, weight, reward), 0.0)
    ratio = _evidence(self.binary, flattening, expected, weight, reward)
    self.skill = min(self.skill - ratio, 4.0 * RESTART)
    self.flat = max(self.flat + ratio, 0.0) if self.skill > RESTART else 0.0


@subroutine
def _observe(address: int, row: int) -> None:
    """Learns the reward that is kept at `row`."""
    self, cells = view(MODEL, address), view(NUMBERS, address)
    shared, own = view(WEIGHTS, address + SHARED), view(WEIGHTS, address + OWN)
    arm, weight, place = int(cells[row + ARM]), cells[row + WEIGHT], self.places + int(cells[row + PLACE])
    basis.expand(address, CONTEXT, address + 8 * (row + KEPT))
    basis.expand(address, ITEM, address + 8 * (row + KEPT + view(BASIS, address + CONTEXT).width))
    shared_terms, own_terms = fill_terms(address, SHARED), fill_terms(address, OWN)
    block = own.blocks + arm * own.area
    mean = weights.mean_of(shared, cells, shared.blocks)
    variance = weights.aim(address, SHARED, shared.blocks, shared_terms)
    if arm >= 0:  # Otherwise the arm has been removed, and its reward teaches only the shared weights.
        mean += weights.mean_of(own, cells, block)
        variance += weights.aim(address, OWN, block, own_terms)
    placed = place > self.places
    if placed:
        mean, variance = mean + cells[place], variance + cells[place + PLACES]

    if self.binary:
        reward, spread = cells[row + REWARD], 1.0
        (expected, up, up_curve), (_, down, down_curve) = success(mean, variance), success(-mean, variance)
        slope = reward * up - (weight - reward) * down
        curve = max(reward * up_curve + (weight - reward) * down_curve, 0.0)
        # Many outcomes at once teach less than their sum, since each would have narrowed the belief for the next.
        shrink = 1.0 / (1.0 + (1.0 - 1.0 / max(weight, 1.0)) * curve * variance)
        slope, curve = slope * shrink, curve * shrink
        guess = math.log(expected) - math.log(max(1.0 - expected, 1e-9))
    else:
        error = (cells[row + REWARD] - weight * self.origin) / (self.unit or 1.0) - weight * mean
        shrink = 1.0 / (self.noise + weight * variance if weight else max(self.noise, variance))
        slope, curve, spread = error * shrink, weight * shrink, math.sqrt(self.noise + variance)
        # An error tells of the noise only as far as the model's own doubt does not explain it.
        noisy, unit = self.noise * shrink, self.unit or 1.0
        within = (cells[row + SQUARES] - cells[row + REWARD] ** 2 / weight) / unit**2 if weight > 1.0 else 0.0
        self.residual += (error * noisy) ** 2 / max(weight, 1.0) + max(within, 0.0)
        self.freedom += max(weight - 1.0, 0.0) + min(weight, 1.0) * noisy
        expected, reward, guess = 0.0, error / spread, mean
    weights.move(address, SHARED, shared.blocks, shared_terms, slope, curve)
    if arm >= 0:
        weights.move(address, OWN, block, own_terms, slope, curve)
    if placed:
        cells[place] += slope * cells[place + PLACES]
        cells[place + PLACES] -= curve * cells[place + PLACES] ** 2
    if self.forgets:
        _watch(address, arm, guess, spread, expected, weight, reward)


@subroutine
def _forget(address: int) -> None:
    self, cells = view(MODEL, address), view(NUMBERS, address)
    for table in (SHARED, OWN):
        each = frozen(view(WEIGHTS, address + table))
        for block in in_turn(self.arms if table == OWN else 1):
            weights.reset(each, cells, each.blocks + block * each.area)
    self.skill = 0.0
    for place in in_turn(2 * self.arms):
        cells[self.alarms + place] = 0.0
    for place in in_turn(PLACES):
        # The first place has no effect of its own, so its two cells hold the alarms for all arms together.
        cells[self.places + place], cells[self.places + PLACES + place] = 0.0, PLACE_PRIOR * (place > 0)


@subroutine
def _measure_rewards(address: int, count: int) -> None:
    self, cells = view(MODEL, address), view(NUMBERS, address)
    weight = total = squares = 0.0
    for each in in_turn(count):
        row = self.kept + each * self.kept_size
        weight, total = weight + cells[row + WEIGHT], total + cells[row + REWARD]
    self.origin = total / max(weight, 1.0)
    for each in in_turn(count):
        row = self.kept + each * self.kept_size
        squares += (cells[row + REWARD] - cells[row + WEIGHT] * self.origin) ** 2 / max(cells[row + WEIGHT], 1.0)
    unit = math.sqrt(squares / max(count, 1))
    self.unit = unit if unit > 1e-14 * abs(self.origin) + 1e-100 else 0.0


@scalar
def _estimate_noise(address: int) -> None:
    self = view(MODEL, address)
    self.noise = max(self.residual / self.freedom, 1e-10) if self.unit and not self.binary else 1.0
    self.freedom = min(self.freedom, MEMORY)
    self.residual = self.noise * self.freedom


@subroutine
def _refit(address: int) -> None:
    """Revises the prior. While all rewards are still kept, it also finds the bases anew and learns them again."""
    self, cells, count = view(MODEL, address), view(NUMBERS, address), int(view(MODEL, address).count)
    if count:
        weights.revise_prior(address, SHARED, 1, count > FOUNDING)
        weights.revise_prior(address, OWN, self.arms, count > FOUNDING)
    self.next_fit = math.floor(GROWTH * count) + 1.0
    if count > FOUNDING:
        return
    self.next_fit = FOUNDING if count < FOUNDING < self.next_fit * 1.3 else self.next_fit
    if self.stale:
        basis.found(address, ITEM, self.features, self.arms, view(BASIS, address + ITEM).width)
        settle_arms(address)
        self.stale = 0.0
    if count:
        basis.found(address, CONTEXT, self.kept + KEPT, count, self.kept_size)
    _measure_rewards(address, count)
    _forget(address)
    self.residual, self.freedom = SCEPTICISM * self.noise, SCEPTICISM
    for each in in_turn(count):
        _observe(address, self.kept + each * self.kept_size)
    _estimate_noise(address)
    self.rise = self.fall = self.flat = 0.0
    for place in in_turn(FOUNDING * self.kept_size if count == FOUNDING else 0):
        cells[self.kept + place] = 0.0


@subroutine
def _take_in(address: int, arm: int, context: int, weight: float, reward: float, squares: float, place: int) -> None:
    self, cells, given = view(MODEL, address), view(NUMBERS, address), view(NUMBERS, context)
    width, arm_width = view(BASIS, address + CONTEXT).width, view(BASIS, address + ITEM).width
    row = self.kept + int(self.count) * self.kept_size if self.count < FOUNDING else self.row
    if self.positions:
        place, self.positions = int(view(NUMBERS, self.positions)[0]), self.positions + 8
    cells[row + ARM], cells[row + WEIGHT], cells[row + PLACE] = arm, weight, min(place, PLACES - 1)
    cells[row + REWARD], cells[row + SQUARES] = reward, squares
    for each in in_turn(width):
        cells[row + KEPT + each] = given[each]
    for each in in_turn(arm_width):
        cells[row + KEPT + width + each] = cells[self.features + arm * arm_width + each]
    basis.notice(address, CONTEXT, row + KEPT)
    gap = abs(reward - weight * self.origin)
    if not self.binary and gap > 1e-14 * abs(self.origin) + 1e-100 and gap > 8.0 * self.unit:
        if self.count < FOUNDING:  # The scale is far out, as after a first sale.
            self.next_fit = 0.0
        if not self.unit:
            self.unit = gap / math.sqrt(self.count + 1.0)
    _observe(address, row)
    self.count += 1.0
    for each in in_turn(self.kept_size):
        cells[self.row + each] = 0.0
    if self.count > FOUNDING:
        _estimate_noise(address)
    if max(self.rise, self.fall, self.flat) > RESTART:
        self.count, self.next_fit, self.restarts, self.stale = 0.0, 0.0, self.restarts + 1.0, 1.0


def learn(address: int, arm: int, context: int, weight: float, reward: float, squares: float, place: int) -> None:
    """Takes in `weight` decisions whose rewards total `reward`. `context` is an address.

    Where `positions` holds the address of a list, its next item stands in for `place`. A new model is fitted by a
    call with `NO_ARM`, since a second entry point would compile all of this again.
    """
    self = view(MODEL, address)
    if arm != NO_ARM:
        _take_in(address, arm, context, weight, reward, squares, place)
    if self.count >= self.next_fit:
        _refit(address)
