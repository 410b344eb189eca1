"""Why a table of totals by period cannot decide yet, and what else would decide it now."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from armwise.analysis.findings import Obstacle, Test, stacked
from armwise.inference import Ruling, decision, judge
from armwise.inference.posteriors import Array


def obstacles(tests: Sequence[Test], found: Ruling, shares_moved: Array) -> list[Obstacle | None]:
    """For each test of a batch. A remedy is tried before it is offered."""
    if not found.evidence.counts or found.evidence.settings.final:
        return [None] * len(tests)
    late, noisy = _allowances(found, shares_moved)
    by_assignment = _would_decide(tests, late, _dated_by_assignment)
    # Pooling would also get round the calendar, and round noise that the periods clearly show.
    hopeful = noisy & ~found.held_up & (found.beliefs.dispersion < 2)
    pooled = _would_decide(tests, hopeful & ~shares_moved, Test.pooled)
    by_unit = _would_decide(tests, hopeful & ~pooled, _a_row_for_each_unit)
    causes = np.select([late, noisy], ["delay", "noise"], "").tolist()
    remedies = np.select([by_assignment, pooled, by_unit], ["dated_by", "pooled", "units"], "").tolist()
    return [Obstacle(cause, remedy) if cause else None for cause, remedy in zip(causes, remedies, strict=True)]


def _allowances(found: Ruling, shares_moved: Array) -> tuple[Array, Array]:
    """Whether the allowance for delay clouds a contender's gap, and whether only that for noise keeps one open."""
    evidence, pairs = found.evidence, found.pairs.map(lambda part: part[..., :1, :])
    rivals = found.contending[..., None, evidence.pair[0]] & found.contending[..., None, evidence.pair[1]]
    z2 = pairs.z2(pairs.difference) * rivals
    going = found.decision.choice == decision.CONTINUE
    with_noise = pairs.exceeds(z2, evidence.alpha).any((-1, -2))
    without = replace(pairs, dispersion=None, df=None).exceeds(z2, evidence.alpha).any((-1, -2))
    readings = found.versus.pairs
    widened = (readings.z2(readings.difference - readings.difference[..., :1, :]) > 1).any(-2) & found.contending
    late = evidence.delayed & shares_moved & (widened.any(-1) | (with_noise & ~found.held_up))
    return going & late, going & without & ~with_noise


def _dated_by_assignment(test: Test) -> Test:
    return replace(test, settings=replace(test.settings, dated_by_assignment=True))


def _a_row_for_each_unit(test: Test) -> Test:
    return replace(test, sums=replace(test.sums, counts=False))


def _would_decide(batch: Sequence[Test], tried: Array, remedy: Callable[[Test], Test]) -> Array:
    """Whether each test is among those `tried`, and has a decision with the remedy."""
    decides = np.zeros(len(batch), bool)
    if tests := [remedy(batch[at]) for at in np.flatnonzero(tried).tolist()]:
        ruling = judge(stacked(tests), tests[0].settings, tests[0].mature, **tests[0].standing)
        decides[tried] = np.isin(ruling.decision.choice, (decision.SHIP, decision.KEEP))
    return decides
