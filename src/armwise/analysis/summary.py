"""From tests' sums to their results. Tests of one shape are worked out together."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from armwise.analysis.advice import advise
from armwise.analysis.arm_figures import arm_columns
from armwise.analysis.findings import Findings, MetricFigures, OwnCounts, Test, plain, rounded_up, stacked
from armwise.analysis.metric_figures import metric_figures
from armwise.analysis.obstacles import obstacles
from armwise.analysis.result import Analysis
from armwise.errors import InputError
from armwise.inference import Judgement, Settings, Sums, assignment, best, judge, lags, time_to_verdict, verdict
from armwise.inference.classical import FinalPairs
from armwise.inference.inputs import ratio
from armwise.inference.judging import Ruling, Standing
from armwise.inference.posteriors import Array
from armwise.records import ArmFigures, Mismatch

CELLS_IN_A_BATCH = 20_000


def summarize(
    names: Sequence[str],
    sums: Sums,
    settings: Settings,
    periods: Sequence[str] | None = None,
    mature: ArrayLike | None = None,
    *,
    assigned: ArrayLike | None = None,
    eligible: ArrayLike | None = None,
    shares: ArrayLike | None = None,
    title: str = "Analysis",
    notes: Sequence[str] = (),
    contextual: bool = False,
    objection: str | None = None,
    own: OwnCounts | None = None,
    **standing: Unpack[Standing],
) -> Analysis:
    """The result for one test's sums, `[rows, arms]`.

    `periods` labels each row, and `shares` replaces the next split. A `contextual` test, whose rows must not be
    `mature`, says why it names no winner. The other options are those of `judge`.
    """
    given = {"mature": mature, "eligible": eligible, **standing}
    arrays: dict[str, Any] = {name: np.asarray(mask, bool) for name, mask in given.items() if mask is not None}
    given = {"assigned": assigned, "shares": shares}
    arrays |= {name: np.asarray(part, float) for name, part in given.items() if part is not None}
    test = Test(names, sums, settings, periods, title=title, notes=notes, contextual=contextual, **arrays)
    return summarize_all([replace(test, objection=objection, own=own)])[0]


def summarize_all(tests: Sequence[Test]) -> list[Analysis]:
    tests = [
        replace(test, sums=test.sums.without_offset()) if test.settings.values and not _has_more(test) else test
        for test in tests
    ]
    alike = defaultdict(list)
    for position, test in enumerate(tests):
        sums = test.sums
        stratified = sums.period is not None and len(set(sums.period.tolist())) < len(sums.period)
        special = (sums.stratum, test.mature, test.assigned, test.eligible, *test.standing.values())
        alone = any(part is not None for part in special) or len(test.names) > verdict.ALL_PAIRS_UP_TO
        alone = alone or stratified or _has_more(test)
        # Tests that began on different days, and whose rows are spaced alike, meet the calendar alike.
        times = None if sums.start is None else (np.array([sums.start, sums.end]) - sums.start[:1]).tobytes()
        key = sums.trials.shape, test.binary, sums.counts, sums.largest is None, sums.offset, times, test.settings
        alike[position if alone else key].append(position)
    found: dict[int, Findings] = {}
    for positions in alike.values():
        size = max(1, CELLS_IN_A_BATCH // max(tests[positions[0]].sums.trials.size, 1))
        for start in range(0, len(positions), size):
            batch = positions[start : start + size]
            found.update(zip(batch, _findings([tests[position] for position in batch]), strict=True))
    return [Analysis(found[position]) for position in range(len(tests))]


def _has_more(test: Test) -> bool:
    """Whether the test has more to show than one plain metric."""
    return bool(test.sums.terms or test.sums.segments or test.settings.metrics.others)


def _findings(tests: list[Test]) -> list[Findings]:
    first, sums = tests[0], stacked(tests)
    moved = assignment.shares_moved(sums.by_period(sums.trials))
    if first.settings.final and moved.any():
        refuse_final(tests[moved.argmax()].name)
    assigned = None if first.assigned is None else first.assigned[None]
    found = judge(sums, first.settings, first.mature, assigned=assigned, eligible=first.eligible, **first.standing)

    remaining, losses = _at_stake(first, sums, found)
    columns, adjusted = arm_columns(first, sums, found)
    columns["expected_loss"] = losses
    keys, cells = ("arm", *columns), [*zip(*map(plain, columns.values()), strict=True)]
    more_trials, more_periods = _to_a_verdict(first, sums, found)
    advice, leader = advise(first, sums, found), time_to_verdict.leader(found).tolist()
    in_the_way, results = obstacles(tests, found, moved), []
    for at, test in enumerate(tests):
        name = verdict.VERDICTS[found.verdict[at]]
        waits = test.objection or verdict.WAITS[found.waiting[at] * (name == "continue")] or advice[at].waiting_for
        arms = [dict(zip(keys, own, strict=True)) for own in zip(test.names, *cells[at], strict=True)]
        results.append(
            Findings(
                test,
                advice[at],
                metric_figures(test, found) if _has_more(test) else MetricFigures(),
                name,
                _arm(found.winner[at]),
                leader[at],
                cast(list[ArmFigures], arms),
                found.beliefs.posterior[at],
                value_remaining=remaining[at],
                more_trials=more_trials[at],
                more_periods=more_periods[at],
                dispersion=float(found.beliefs.dispersion[at]),
                delay=int(lags.PERIODS[found.beliefs.delay[at]]),
                shares_moved=bool(moved[at]),
                adjusted=bool(adjusted[at]) and not test.contextual,
                obstacle=in_the_way[at],
                p_value=_p_value(found, at, leader[at]),
                mismatch=_mismatch(test, found, at),
                waiting_for=waits if advice[at].decision == "continue" else None,
                seconds_left=max(float(found.seconds_left[at]), advice[at].seconds_left),
                better_so_far=_arm(found.better_so_far[at]),
                withdrawn=_arm(found.withdrawn[at]),
                changed_at=_changed_at(test, sums, float(found.since[at])),
                reopened=bool(found.exploring[at].any()),
                best_paused=_arm(found.best_paused[at]),
            )
        )
    return results


def _at_stake(test: Test, sums: Sums, found: Ruling) -> tuple[list[float | None], Array]:
    """Each test's value remaining, and each arm's expected loss."""
    among = found.available & found.seen
    chances, losses = found.chances_and_losses
    remaining = best.value_remaining(found.beliefs.posterior, chances, test.settings.minimize, among)
    known = ~(among & assignment.never_met(sums.trials)).any(-1) & (among.sum(-1) > 1)
    # After a change or a breach, or with rewards left out that matter, these sums do not say what a choice would cost.
    known &= np.isinf(found.since) & ~found.decision.breached.any(-1) & (test.objection is None)
    return plain(np.where(known, remaining, np.nan)), np.where(among & known[:, None], losses, np.nan)


def _to_a_verdict(test: Test, sums: Sums, found: Ruling) -> tuple[list[int | None], list[int | None]]:
    """The units and the periods that each test's verdict still takes."""
    units = np.where(found.held_up | (test.objection is not None), np.nan, time_to_verdict.more_trials(found))
    arrivals = sums.by_period(sums.trials).sum(-1)
    so_far = arrivals.shape[-1]
    # The last period may be unfinished, so the pace is that of the last few.
    pace = np.median(arrivals[:, -7:], -1) if so_far > 1 or sums.counts else units * np.nan
    periods = np.ceil(ratio(units, pace))
    if sums.start is not None and sums.end is not None and len(sums.start):
        elapsed = sums.end[-1] - sums.start[0]
        periods = np.maximum(periods, np.ceil(ratio((test.settings.min_duration - elapsed) * so_far, elapsed)))
    return [each and rounded_up(each) for each in plain(units)], [int(n) if n else None for n in plain(periods)]


def _arm(position: int) -> int | None:
    return int(position) if position >= 0 else None


def _changed_at(test: Test, batch: Sums, since: float) -> float | None:
    """A batch keeps the time of its first test."""
    if not math.isfinite(since) or test.sums.start is None or batch.start is None:
        return None
    return since + float(test.sums.start[0] - batch.start[0])


def refuse_final(name: str | None) -> None:
    where = f" in {name}" if name else ""
    raise InputError.about(
        "final",
        f"needs shares that were fixed in advance, but they moved between periods{where}. Leave it out: the default "
        "verdict stays valid when shares move.",
    )


def _p_value(found: Judgement, at: int, leader: int) -> float | None:
    """Of the leader against its closest rival, corrected for the number of rivals."""
    if not isinstance(found.pairs, FinalPairs) or found.evidence.arms < 2:
        return None
    pairs, (first, second) = found.pairs.map(lambda part: part[at]), found.evidence.pair
    p = pairs.p_value(pairs.z2(pairs.difference)).max(0)[(first == leader) | (second == leader)]
    return min(1.0, float(p.max()) * (found.evidence.arms - 1))


def _mismatch(test: Test, found: Judgement, at: int) -> Mismatch | None:
    check = found.mismatch
    if check is None or not check.found[at]:
        return None
    observed, expected, row = check.observed[at], check.expected[at], int(check.row[at])
    arm = int(
        ((observed - expected) ** 2 / np.maximum(expected, 1e-9) * np.where(observed < expected, 1.01, 1)).argmax()
    )
    return {
        "arm": test.names[arm],
        "period": None if row < 0 else str(row + 1) if test.periods is None else test.periods[row],
        "trials": float(observed[arm]),
        "expected": float(expected[arm]),
        "p_value": float(check.p_value[at]),
    }
