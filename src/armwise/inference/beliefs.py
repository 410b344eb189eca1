"""One posterior an arm, from comparisons within periods.

Arm effects are fitted beside period effects. Each arm then gets the effective number of units at which independent
posteriors give the differences their fitted variances. Under constant shares these are the pooled counts.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from armwise.inference.evidence import Evidence
from armwise.inference.inputs import ratio
from armwise.inference.pairs import Pairs
from armwise.inference.posteriors import Array, Beta, Posterior, StudentT


@dataclass(frozen=True)
class Beliefs:
    posterior: Posterior
    mean: Array
    """The centre of each arm's posterior, without its value."""
    dispersion: Array
    """How many times the model's variance the periods show; 1 unless they clearly show more."""
    delay: Array
    """A position in `lags.PERIODS`; no delay unless the data rule that out."""
    evidence: Evidence
    pairs: Pairs


def beliefs(evidence: Evidence, pairs: Pairs) -> Beliefs:
    lead = evidence.trials.shape[:-1]
    delay, dispersion = np.zeros(lead, int), np.ones(lead)
    if pairs.noise is not None:
        delay = pairs.delay[..., 0, 0]
        dispersion = _clear_dispersion(pairs.noise[0][..., 0, :], pairs.noise[1][..., 0, :], evidence.arms)

    mean, units = ratio(evidence.total, evidence.trials), evidence.trials
    if evidence.rows > 1:
        effects, units = _fit(*evidence.normal_equations(delay))
        level = ratio((evidence.total * evidence.values).sum(-1), evidence.trials.sum(-1))
        mean = (level[..., None] + effects) / evidence.values
    units = units / dispersion[..., None]

    values, rest = evidence.settings.values, (dispersion, delay, evidence, pairs)
    if evidence.binary:
        mean = mean.clip(0, 1)
        return Beliefs(Beta(1 + units * mean, 1 + units * (1 - mean), values), mean, *rest)
    scale = np.sqrt(steady_variances(evidence) / np.maximum(units, 0.5))
    mean = mean + evidence.offset
    return Beliefs(StudentT(evidence.within_df + 2, mean, scale, values), mean, *rest)


def _clear_dispersion(dispersion: Array, df: Array, arms: int) -> Array:
    factor = ratio((dispersion * df).sum(-1), df.sum(-1))
    pooled_df = np.maximum(df.sum(-1) * 2 / arms, 1e-6)
    clarity = np.clip(1 - special.chdtrc(pooled_df, factor * pooled_df) / 0.05, 0, 1)
    return 1 + np.maximum(factor - 1, 0) * clarity


def _fit(units: Array, overlap: Array, excess: Array) -> tuple[Array, Array]:
    """Each arm's effect, and its effective number of units."""
    identity, seen = np.eye(units.shape[-1]), units > 0
    shares = ratio(units, units.sum(-1, keepdims=True))
    # The outer product fixes the level, and the ridge keeps arms that never met from making this singular.
    diagonal = units * (1 + 1e-10) + ~seen
    covariance = np.linalg.inv(identity * diagonal[..., None] - overlap + units[..., None] * shares[..., None, :])
    effects = (covariance @ excess[..., None])[..., 0]

    own, pooled = covariance.diagonal(0, -2, -1), ratio(1.0, units)
    contrast = own[..., None] + own[..., None, :] - 2 * covariance
    weights = ratio(seen[..., None] * seen[..., None, :] * (1 - identity), contrast**2)
    wanted = (weights * (contrast - pooled[..., None] - pooled[..., None, :])).sum(-1)
    row_weights = weights.sum(-1)
    # With two arms only the sum is determined; this ridge splits it as the arms' own variances are split.
    system = weights + identity * (row_weights * (1 + 1e-6 * (shares + 1e-6)) + (row_weights == 0))[..., None]
    extra = np.linalg.solve(system, wanted[..., None])[..., 0]
    return effects, ratio(1.0, pooled + np.maximum(extra, 0))


def steady_variances(evidence: Evidence) -> Array:
    """Each arm's variance within periods, drawn toward the common one, so that an arm with no sale yet is not sure."""
    trials, total, squares, within, df = (
        part.sum(-1, keepdims=True)
        for part in (evidence.trials, evidence.total, evidence.squares, evidence.within, evidence.within_df)
    )
    mean = ratio(total, trials)
    common = (within + np.maximum(ratio(squares, trials) - mean**2, 0)) / (df + 1)
    units_per_event = np.clip(ratio(common, mean**2), 1, 200)
    return (evidence.within + units_per_event * common) / (evidence.within_df + units_per_event)
