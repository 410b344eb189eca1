"""Every metric's lifts and intervals, over the whole test and in each segment, as plain records."""

from dataclasses import replace
from typing import cast

import numpy as np

from armwise.analysis.findings import MetricFigures, Test, plain
from armwise.inference import Ruling, horizon, segments
from armwise.inference.inputs import ratio
from armwise.inference.intervals import Contrasts, gaps
from armwise.inference.measures import Measures, unbalanced
from armwise.inference.posteriors import Array
from armwise.inference.versus import Versus
from armwise.metrics import Metric
from armwise.records import MetricArm, MetricResult, SegmentResult
from armwise.sums import Segments, Sums

SLIGHT = 0.02  # This is a share of the width of a range, and of the control's mean.


def metric_figures(test: Test, found: Ruling) -> MetricFigures:
    """For a test that was judged by itself, so that the arrays of `found` have a first axis of length one."""
    settings, metrics, usable = test.settings, test.settings.metrics, found.usable[0]
    sums = replace(test.sums, segments=()).map(lambda part: part[None])
    whole, settled = Measures(sums, metrics), Measures(_mature(test, sums), metrics)
    records, guardrails = [], enumerate(found.guardrails)
    for metric in metrics.others:
        extra = {}
        if metric.limit is None:
            evidence = settled.against_control(metric, settings, usable)
            figures = Versus.of(evidence, evidence.pairs_until(found.size)).contrasts()
        else:
            at, guardrail = next(guardrails)
            breaches, holds = found.decision.breaches[at], found.decision.holds[at]
            # A breach is shown with the interval that found it.
            both = zip(guardrail.latest.contrasts(), guardrail.versus.contrasts(), strict=True)
            figures = Contrasts(*(np.where(breaches[:, None], *each) for each in both))
            status = np.select([breaches, holds], ["breached", "holds"], "unresolved").astype(object)
            status[:, test.control] = None
            extra = {"status": status}
        records += _records(test, metric, whole, figures, extra)

    reduction, pairs, plain_pairs = None, found.versus.pairs, found.evidence.unadjusted
    if plain_pairs is not None and found.pairs.variance.any():
        variances = (each.variance[0, 0] @ each.units[0, 0] for each in (found.pairs, plain_pairs))
        reduction = float(np.clip(1 - ratio(*variances), 0, 1))
    counts = pairs.exceeds(pairs.z2(pairs.difference), found.evidence.alpha)[0]
    count = sum(len(each.values) for each in test.sums.segments)
    judged = zip(
        (metrics.primary, *metrics.guardrails), (found.pairs, *(each.pairs for each in found.guardrails)), strict=True
    )
    moments = {metric.name: horizon.moments(pairs) for metric, pairs in judged}
    return MetricFigures(
        records,
        [record for each in test.sums.segments for record in _by_segment(test, each, usable, count)],
        frozenset(metric.name for metric in metrics.all if whole.is_rate(metric)),
        dict(zip(metrics.covariates, usable.tolist(), strict=True)),
        reduction,
        plain_pairs is not None and bool((counts[0] & ~counts[-1]).any()),
        [each.column for each in test.sums.segments if _moved(test, each, count)],
        {name: (level.item(), variance.item()) for name, (level, variance) in moments.items()},
    )


def _mature(test: Test, sums: Sums) -> Sums:
    return sums if test.mature is None else sums.rows(test.mature)


def _moved(test: Test, split: Segments, count: int) -> bool:
    """Whether the arms' units fall into the segments in different proportions."""
    members = split.sums.trials
    trials = np.broadcast_to(members.sum(0), members.shape)
    return bool(unbalanced(trials, members, members, test.control, count).any())


def _by_segment(test: Test, split: Segments, usable: Array, count: int) -> list[SegmentResult]:
    own, metrics = split.sums, test.settings.metrics
    squares = None if test.sums.squares is None else own.squares
    sums = replace(test.sums, trials=own.trials, total=own.total, squares=squares, terms=own.terms)
    sums = replace(sums, largest=None, arrived=None, start=None, end=None, segments=())
    whole, settled, by_metric = Measures(sums, metrics), Measures(_mature(test, sums), metrics), []
    for metric in metrics.all:
        versus = segments.by_segment(settled, metric, test.settings, usable, count)
        extra = {"trials": sums.trials.sum(-2)}
        if metric.role == "primary":
            extra["differs"] = segments.differing(versus)
        by_metric.append(_records(test, metric, whole, versus.contrasts(), extra))
    return [
        {"segment": split.column, "value": value, **records[at]}
        for at, value in enumerate(split.values)
        for records in by_metric
    ]


def _records(
    test: Test, metric: Metric, measures: Measures, figures: Contrasts, extra: dict[str, Array]
) -> list[MetricResult]:
    """A record for each item of the first axis."""
    mean = measures.mean(metric)
    values = np.array(test.settings.values or 1) if metric.role == "primary" else 1
    figures = _as_counted(figures, *gaps(mean * values, test.control))
    columns = {"mean": mean, **figures.columns(), **extra}
    records = []
    for row in zip(*map(plain, columns.values()), strict=True):
        arms = [dict(zip(("arm", *columns), cells, strict=True)) for cells in zip(test.names, *row, strict=True)]
        records.append(MetricResult(metric=test.name_of(metric), role=metric.role, arms=cast(list[MetricArm], arms)))
        if metric.limit is not None:
            records[-1]["limit"] = metric.limit
    return records


def _as_counted(figures: Contrasts, difference: Array, lift: Array) -> Contrasts:
    """The gaps between the counted means stand in where they are all but the same, or no comparison has settled."""
    within, low, high = figures.difference.swapaxes(0, 1)
    alike = (np.abs(difference - within) < SLIGHT * (high - low)) & ~(np.abs(lift - figures.lift[:, 0]) > SLIGHT)
    counted = alike | np.isnan(within)
    return figures.with_estimates(np.where(counted, difference, within), np.where(counted, lift, figures.lift[:, 0]))
