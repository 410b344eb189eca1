"""One mean for each arm, such that any two of them compare as their arms did side by side.

Between two arms, the ratio of these means is nearly the Mantel-Haenszel one. Among more, each arm's mean balances
its comparisons with all the others, so an arm that has met the control only briefly is still placed well.
"""

import numpy as np

from armwise.inference import horizon
from armwise.inference.evidence import Evidence
from armwise.inference.inputs import ratio
from armwise.inference.pairs import Pairs
from armwise.inference.posteriors import Array

LEAST_EVENTS = 10  # With fewer, or their equivalent in amounts, a ratio is too unsteady to carry a gap.
RIDGE = 1e-9  # It keeps the average of each group of arms that have met where it was observed.


def comparable_means(evidence: Evidence, pairs: Pairs, signed: Array) -> Array:
    """[..., arm]: each mean, had all arms run whenever arms were compared; NaN for one that never met another.

    A period with one arm, as after a roll-out, sets no level. A gap carries over from one season to another as a
    ratio or, where rewards are `signed`, as a difference.
    """
    first, second = evidence.pair
    each = pairs.map(lambda part: part[..., 0, :])
    # These are [..., arm, rival], and `beside` is the arm's worth while the rival ran too.
    units, beside = np.zeros((2, *evidence.trials.shape, evidence.arms))
    units[..., first, second] = units[..., second, first] = each.units * (first != second)
    beside[..., first, second] = each.level + (1 - each.share) * each.difference
    beside[..., second, first] = each.level - each.share * each.difference
    own = ratio((units * beside).sum(-1), units.sum(-1))

    level, variance = (part[..., None, None] for part in horizon.moments(pairs))
    positive = (units * beside >= -1e-9 * units * level).all((-1, -2), keepdims=True) & (level > 0)
    positive &= ~signed[..., None, None]
    by_ratio = positive & (units.sum((-1, -2), keepdims=True) * level**2 > LEAST_EVENTS * variance)
    # One event is added to each side, so that a rival with none cannot make an arm infinitely better.
    weights = np.where(by_ratio, units * beside * level + variance, units) * (units > 0)
    pull = weights.swapaxes(-1, -2) * (beside - own[..., None])
    diagonal = weights.sum(-2) + RIDGE * units.sum(-1) * ratio(weights.sum((-1, -2)), units.sum((-1, -2)))[..., None]
    system = np.eye(evidence.arms) * (diagonal + (diagonal == 0))[..., None] - weights
    shift = np.linalg.solve(system, (pull - pull.swapaxes(-1, -2)).sum(-1, keepdims=True))[..., 0]
    return np.where(units.any(-1), (own + shift) / evidence.values, np.nan)
