"""Each arm's figures on the primary metric, for a batch of tests. The page and the JSON both read these."""

import numpy as np

from armwise.analysis.findings import Test
from armwise.inference import Ruling, Sums, best, intervals
from armwise.inference.beliefs import steady_variances
from armwise.inference.comparable import comparable_means
from armwise.inference.inputs import ratio
from armwise.inference.measures import Measures
from armwise.inference.posteriors import Array

SLIGHT = 0.25  # In standard errors.
MOSTLY_POSITIVE = 0.98  # A few refunds do not make a metric one that takes both signs.


def arm_columns(test: Test, sums: Sums, found: Ruling) -> tuple[dict[str, Array], Array]:
    """Each figure as [test, arm], and whether each test's means were adjusted. `test` is the first of the batch."""
    columns, values = _counted(test, sums, found), found.evidence.values
    mean = columns["mean"]
    totals = sums.total + sums.offset * sums.trials
    signed = totals.sum((-1, -2)) < MOSTLY_POSITIVE * np.abs(totals).sum((-1, -2))
    columns["adjusted_mean"], adjusted = _adjusted(test, found, mean, signed)
    if test.mature is not None:
        columns["mature_trials"] = found.evidence.trials if test.own is None else test.own.mature_trials[None]
    if test.settings.values is not None:
        columns |= {"value": values + np.zeros(mean.shape), "worth": mean * values}
    return columns | {
        **_contrasts(test, found, columns["adjusted_mean"] * values, adjusted, signed).columns(),
        "p_best": found.p_best,
        "p_beats_control": _p_beats_control(test, found),
        "status": _statuses(test, found),
        "next_share": found.shares if test.shares is None else test.shares[None],
    }, adjusted


def _counted(test: Test, sums: Sums, found: Ruling) -> dict[str, Array]:
    if test.own is None:
        trials = sums.trials.sum(-2)
        total = sums.total.sum(-2) + sums.offset * trials
        low, high = _mean_intervals(test, sums, found)
    else:  # The sums were restated, so they give no interval for the means as counted.
        trials, total = test.own.trials[None], test.own.total[None]
        low = high = np.full(trials.shape, np.nan)
    mean = np.where(trials > 0, ratio(total, trials), np.nan)
    if test.is_ratio:
        mean = Measures(sums, test.settings.metrics).mean(test.settings.metrics.primary)
    return {"trials": trials, "total": total, "mean": mean, "low": low, "high": high}


def _mean_intervals(test: Test, sums: Sums, found: Ruling) -> tuple[Array, Array]:
    """Around the means as they were counted. A covariate sharpens comparisons, and not an arm's own mean."""
    largest = None if sums.largest is None else np.abs(sums.largest).max((-1, -2), initial=0)
    if not test.is_ratio and not found.usable.any():
        return intervals.mean_intervals(found.evidence, found.pairs, largest)
    measures = Measures(sums if test.mature is None else sums.rows(test.mature), test.settings.metrics)
    evidence = measures.evidence(test.settings.metrics.primary, test.settings, None, found.evidence.pair)
    low, high = intervals.mean_intervals(evidence, evidence.pairs(), None if test.is_ratio else largest)
    shift = measures.mean(test.settings.metrics.primary) - evidence.offset - ratio(evidence.total, evidence.trials)
    return low + shift, high + shift


def _adjusted(test: Test, found: Ruling, counted: Array, signed: Array) -> tuple[Array, Array]:
    """The means that compare, and whether they differ from those counted.

    The counted means stand where the adjustment is slight and leaves the same arm ahead, so that a reader can check
    the lifts by hand.
    """
    basis = found.beliefs.evidence
    means = comparable_means(basis, found.beliefs.pairs, signed)
    # Where an arm was compared too little to have had a reward then, its own count says more.
    means = np.where((means <= 0) & (counted >= 0), counted, means)
    if test.binary:
        means = means.clip(0, 1)
    errors = np.sqrt(ratio(steady_variances(basis), basis.trials))
    moved = (np.abs(means - counted) > SLIGHT * errors + 1e-12).any(-1)
    merits = np.array([counted, means]) * basis.values * found.versus.sign
    before, after = np.where(found.contending & np.isfinite(means), merits, -np.inf).argmax(-1)
    matters = moved | ((before != after) & (basis.rows > 1)) | found.usable.any(-1)
    return np.where(matters[:, None] | np.isnan(means), means, counted), matters


def _contrasts(test: Test, found: Ruling, worths: Array, adjusted: Array, signed: Array) -> intervals.Contrasts:
    """The gaps between the `worths`, in the intervals by which the decision is made."""
    recorded = found.versus.contrasts()
    if test.contextual:
        return recorded
    difference, lift = intervals.gaps(worths, test.control)
    # A difference grows with the season, and its interval is for the periods in which the arm met the control.
    met = found.versus.pairs.map(lambda part: part[:, 0])
    base = met.level - met.share * met.difference
    by_ratio = (adjusted & ~signed)[:, None] & (base > 0) & (lift > -1)
    difference = np.where(by_ratio, lift * base, difference)
    # Where rewards take both signs, it is the difference that carries over, and a lift from another time says nothing.
    lift[signed[:, None] & ~np.isclose(base, worths[:, [test.control]], rtol=0.1, atol=0)] = np.nan
    return recorded.with_estimates(difference, lift)


def _p_beats_control(test: Test, found: Ruling) -> Array:
    arms = np.arange(len(test.names))
    if len(arms) == 2 and found.available.all():
        beats = found.chances_and_losses[0]
    else:
        duels = found.beliefs.posterior[:, np.stack([arms, np.full(len(arms), test.control)], -1)]
        beats = best.p_best(duels, test.settings.minimize)[..., 0]
    compared = (arms != test.control) & found.seen & found.seen[:, [test.control]]
    return np.where(compared, np.minimum(beats, 1 - 1e-15), np.nan)


def _statuses(test: Test, found: Ruling) -> Array:
    masks = {
        "breached": found.barred,
        "winner": np.arange(len(test.names)) == found.winner[:, None],
        "retired": np.False_ if test.retired is None else test.retired,
        "dropped": found.dropped,
        "contending": found.available,
    }
    return np.select([*masks.values()], [*masks], "paused")
