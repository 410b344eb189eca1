"""An experiment's history as the sums that inference takes: as counted, and in two other ways of counting."""

from dataclasses import replace

import numpy as np

from armwise.inference import Sums
from armwise.inference.eligible_sets import restate
from armwise.inference.inputs import ratio
from armwise.inference.mixed_terms import Mixed, with_terms
from armwise.live.allocation.arrivals import Arrivals
from armwise.live.allocation.eligible_sets import mixed_scores
from armwise.live.allocation.terms import Terms
from armwise.live.metrics import METRICS, PRIMARY
from armwise.live.requests.terms import OF_A_SEGMENT
from armwise.live.store.history import Array, Counts, History

COUNTED, WITH_LATE, WITHOUT_LINKED = "counted", "late_rewards", "linked_units"
WAYS = (COUNTED, WITH_LATE, WITHOUT_LINKED)
MOST_LATE_WEIGHT = 4.0


def sums_of(history: History, arrivals: Arrivals, segmented: bool = False) -> dict[str, Sums]:
    """The sums as counted; with the late rewards, if there are any; and without those that a link made a guess."""
    blocks, metric = history.blocks, METRICS[history.settings.metric]
    terms = Terms(history) if history.settings.measures_more else None
    ways = [COUNTED]
    for way, change in ((WITH_LATE, blocks.late_total), (WITHOUT_LINKED, blocks.inferred_total)):
        if change.any() or (terms and terms.differ(WAYS.index(way))):
            ways.append(way)
    # A product of the primary metric with another column holds its late rewards as they are.
    weighted = metric.silence_is_zero and not (terms and terms.hold_primary)
    weight = _late_weight(history) if weighted and blocks.late_total.any() else 1.0
    period, rows, largest = history.block_periods, _moments(history, blocks, ways, weight), blocks.largest
    given, mixed, mature = rows, history.mixed[period], history.mature[period]
    if restated := mixed.any() and not history.settings.contextual:
        by_count, information = mixed_scores(history)
        scores = _moments(history, by_count, ways, weight)
        source, rows = restate(rows, mixed, mature, scores, information, metric.binary)
        period, largest = period[source], largest[source]

    def sums(count: Array, total: Array, squares: Array) -> Sums:
        return Sums(
            count,
            np.minimum(total, count) if metric.binary else total,
            # Adding and removing squares as orders arrive can leave a rounding error below zero.
            None if metric.binary else np.maximum(squares, 0),
            period=period,
            largest=None if metric.binary else largest,
            start=history.start[period],
            end=history.end[period],
            arrived=None if arrivals.arrived is None else arrivals.arrived[period],
            uneven=arrivals.uneven[period],
        )

    def completed(at: int, way: str) -> Sums:
        primary = sums(*np.moveaxis(rows[:, :, at], -1, 0))
        if terms is None:
            return primary
        named = terms.named(terms.sums[WAYS.index(way)])
        segments = terms.segments() if segmented and way == COUNTED else ()
        if not restated:
            return replace(primary, terms=named, segments=segments)
        count, total, squares = np.moveaxis(given[:, :, at], -1, 0)
        own = dict(zip(OF_A_SEGMENT, np.moveaxis(scores[..., at, :], -1, 0), strict=True))
        found = Mixed(mixed, mature, terms.named(terms.scores[WAYS.index(way)]) | own, information)
        return with_terms(primary, Sums(count, total, squares, terms=named, segments=segments), PRIMARY, found)

    return {way: completed(at, way) for at, way in enumerate(ways)}


def _moments(history: History, counts: Counts, ways: list[str], late_weight: float) -> Array:
    """[..., way, 3]: the count, the total and the squares. The first two are linear in the counts."""
    metric, count = METRICS[history.settings.metric], history.trials(counts)
    found = {COUNTED: (count, counts.total, counts.squares)}
    if WITH_LATE in ways:
        units = count if metric.silence_is_zero or history.settings.measures_more else count + counts.late_answered
        total = counts.total + late_weight * counts.late_total
        # Late refunds, once weighted, could take away more of the squares than there are.
        squares = counts.squares + np.maximum(counts.late_squares, late_weight * counts.late_squares)
        found[WITH_LATE] = units, total, total if metric.binary else np.maximum(squares, ratio(total**2, units))
    if WITHOUT_LINKED in ways:
        found[WITHOUT_LINKED] = count, counts.total - counts.inferred_total, counts.squares - counts.inferred_squares
    return np.moveaxis(np.array([found[way] for way in ways]), (0, 1), (-2, -1))


def _late_weight(history: History) -> float:
    """How many late rewards to expect for each one so far.

    While they are still coming, the oldest units have more of them than the rest. The ratio is squared, since the
    oldest units are still waiting too.
    """
    mature = history.mature[history.block_periods]
    if not mature.any():
        return 1.0
    late, units = history.blocks.late[mature], history.blocks.units[mature]
    start = history.start[history.block_periods[mature]]
    oldest = start <= start[0] + (start[-1] - start[0]) / 4
    expected = ratio(late.sum(0), units.sum(0)) @ units[oldest].sum(0)
    return float(np.clip(ratio(late[oldest].sum(), expected) ** 2, 1, MOST_LATE_WEIGHT))
