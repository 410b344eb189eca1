"""How P(best) and the shares stood after each period."""

from dataclasses import replace
from functools import partial

import numpy as np

from armwise.analysis.findings import Findings, Test
from armwise.inference import Evidence, conclude
from armwise.inference.inputs import ratio
from armwise.inference.measures import Measures
from armwise.inference.posteriors import Array
from armwise.inference.verdict import ALL_PAIRS_UP_TO
from armwise.report.plot import Axis, time_axis

MOST_POINTS = 90


def checkpoints(test: Test) -> tuple[Array, Array]:
    """The numbers of periods, and of rows, after which to look. A long test is thinned."""
    labels = np.array(test.periods) if test.sums.start is None else np.maximum.accumulate(test.sums.start)
    ends = np.append(np.flatnonzero(labels[1:] != labels[:-1]) + 1, len(labels))
    periods = np.unique(np.linspace(1, len(ends), min(len(ends), MOST_POINTS)).round().astype(int))
    return periods, ends[periods - 1]


def times(test: Test, rows: Array) -> tuple[Axis, list[float]]:
    """An axis of dates, or else of periods, and where on it these rows begin."""
    if test.sums.start is not None:
        return Axis(kind="date"), np.maximum.accumulate(test.sums.start)[rows].tolist()
    assert test.periods is not None
    axis, places = time_axis(test.period_names)
    place = dict(zip(test.period_names, places, strict=True))
    return axis, [place[test.periods[row]] for row in rows]


def p_best_over_time(found: Findings, ends: Array) -> Array:
    """[checkpoint, arm]; NaN before an arm's first unit. As in the table, it starts afresh at a change."""
    test, changed_at, metrics = found.test, found.changed_at, found.test.settings.metrics
    sums = Measures(test.sums, metrics).of(metrics.primary, np.array([*found.figures.covariates.values()], bool))
    arms, none = len(test.names), np.zeros(0, int)
    few = arms <= ALL_PAIRS_UP_TO
    sums = replace(sums, counts=sums.counts and few, start=None)
    afresh = partial(Evidence, (arms,), test.settings, sums.squares is None, sums.counts, None if few else (none, none))
    change = -1 if changed_at is None or test.sums.start is None else int((test.sums.start < changed_at).sum())
    evidence, chances = afresh(), []
    stopped = np.isin(range(arms), found.with_status("breached"))
    for start, end in zip([0, *ends], ends, strict=False):
        rows = np.arange(start, end)
        if start <= change < end:
            evidence, rows = afresh(), rows[rows >= change]
        evidence.add(sums.rows(rows if sums.uneven is None else rows[~sums.uneven[rows]]))
        seen = evidence.trials > 0
        among = seen & (True if test.available is None else test.available | (test.sums.trials[start:].sum(0) > 0))
        among[stopped] = False
        chances.append(np.where(seen & ~stopped, conclude(evidence, available=among).p_best, np.nan))
    return np.array(chances)


def shares_over_time(test: Test, ends: Array) -> Array:
    trials = np.add.reduceat(test.sums.trials, [0, *ends[:-1]])
    return ratio(trials, trials.sum(-1, keepdims=True))
