"""From tests' sums to their results. Tests of one shape are worked out together."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from armwise.analysis.advice import advise
from armwise.analysis.findings import Findings, MetricFigures, OwnCounts, Test, plain, rounded_up
from armwise.analysis.metric_figures import metric_figures
from armwise.analysis.result import Analysis
from armwise.errors import InputError
from armwise.inference import (
    Judgement,
    Settings,
    Sums,
    assignment,
    best,
    intervals,
    judge,
    lags,
    time_to_verdict,
    verdict,
)
from armwise.inference.beliefs import steady_variances
from armwise.inference.classical import FinalPairs
from armwise.inference.inputs import ratio
from armwise.inference.judging import Ruling, Standing
from armwise.inference.measures import Measures
from armwise.inference.posteriors import Array
from armwise.records import ArmFigures, Mismatch

CELLS_IN_A_BATCH = 20_000
SLIGHT = 0.25  # In standard errors.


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


def _stacked(tests: list[Test]) -> Sums:
    first = replace(tests[0].sums, segments=())
    if len(tests) == 1:
        return first.map(lambda part: part[None])
    names = [name for name in ("trials", "total", "squares", "largest", "arrived") if getattr(first, name) is not None]
    parts: dict[str, Any] = {name: np.array([getattr(test.sums, name) for test in tests]) for name in names}
    return replace(first, **parts)


def _findings(tests: list[Test]) -> list[Findings]:
    first, sums = tests[0], _stacked(tests)
    settings, by_period = first.settings, sums.by_period(sums.trials)
    moved = assignment.shares_moved(by_period)
    if settings.final and moved.any():
        refuse_final(tests[moved.argmax()].name)
    assigned = None if first.assigned is None else first.assigned[None]
    found = judge(sums, settings, first.mature, assigned=assigned, eligible=first.eligible, **first.standing)

    among = found.available & found.seen
    chances, losses = found.chances_and_losses
    posterior, leader = found.beliefs.posterior, time_to_verdict.leader(found)
    remaining = best.value_remaining(posterior, chances, settings.minimize, among)
    comparable = ~(among & assignment.never_met(sums.trials)).any(-1) & (among.sum(-1) > 1)
    # After a change or a breach, or with rewards left out that matter, these sums do not say what a choice would cost.
    comparable &= np.isinf(found.since) & ~found.decision.breached.any(-1) & (first.objection is None)
    remaining = np.where(comparable, remaining, np.nan)
    columns = _columns(first, sums, found, np.where(among & comparable[:, None], losses, np.nan))
    cells = zip(*(plain(column) for column in columns.values()), strict=True)
    adjusted = _adjustment_matters(found, columns["mean"], columns["adjusted_mean"])

    more = np.where(found.held_up | (first.objection is not None), np.nan, time_to_verdict.more_trials(found))
    # The last period may be unfinished, so the pace is that of the last few.
    pace = np.median(by_period.sum(-1)[:, -7:], -1) if by_period.shape[-2] > 1 or sums.counts else more * np.nan
    periods = np.ceil(ratio(more, pace))
    if sums.start is not None and sums.end is not None and len(sums.start):
        elapsed = sums.end[-1] - sums.start[0]
        periods = np.maximum(periods, np.ceil(ratio((settings.min_duration - elapsed) * by_period.shape[-2], elapsed)))
    advice, results = advise(first, sums, found), []
    for at, (test, row, *numbers, held_back) in enumerate(
        zip(tests, cells, *map(plain, (remaining, more, periods)), _held_back(found), strict=True)
    ):
        name = verdict.VERDICTS[found.verdict[at]]
        waits = test.objection or verdict.WAITS[found.waiting[at] * (name == "continue")] or advice[at].waiting_for
        arms = [
            cast(ArmFigures, dict(zip(("arm", *columns), cells, strict=True)))
            for cells in zip(test.names, *row, strict=True)
        ]
        results.append(
            Findings(
                test,
                advice[at],
                metric_figures(test, found) if _has_more(test) else MetricFigures(),
                name,
                _arm(found.winner[at]),
                int(leader[at]),
                arms,
                posterior[at],
                value_remaining=numbers[0],
                more_trials=numbers[1] and rounded_up(numbers[1]),
                more_periods=int(numbers[2]) if numbers[2] else None,
                dispersion=float(found.beliefs.dispersion[at]),
                delay=int(lags.PERIODS[found.beliefs.delay[at]]),
                shares_moved=bool(moved[at]),
                adjusted=bool(adjusted[at]) and not test.contextual,
                held_back=str(held_back),
                p_value=_p_value(found, at, int(leader[at])),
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


def _columns(test: Test, sums: Sums, found: Ruling, losses: Array) -> dict[str, Array]:
    """Each of an arm's figures, as [test, arm]."""
    evidence, posterior = found.evidence, found.beliefs.posterior
    trials, total = sums.trials.sum(-2), sums.total.sum(-2)
    total = total + sums.offset * trials
    unseen, mature_trials = np.where(found.seen, 0, np.nan), evidence.trials
    largest = None if sums.largest is None else np.abs(sums.largest).max((-1, -2), initial=0)
    low, high = _mean_intervals(test, sums, found, largest)
    if test.own is not None:  # The intervals are those of the adjusted means.
        trials, mature_trials, total = (part[None] for part in test.own)
        low = high = np.full(trials.shape, np.nan)
    mean = np.where(trials > 0, ratio(total, trials), np.nan)
    if test.is_ratio:
        mean = Measures(sums, test.settings.metrics).mean(test.settings.metrics.primary)
    adjusted = found.beliefs.comparable_means()
    # Where an arm was compared too little to have had a reward then, its own count says more.
    adjusted = np.where((adjusted <= 0) & (mean >= 0), mean, adjusted)
    if test.binary:
        adjusted = adjusted.clip(0, 1)

    arms = np.arange(evidence.arms)
    if len(arms) == 2 and found.available.all():
        beats = found.chances_and_losses[0]
    else:
        duels = posterior[:, np.stack([arms, np.full(len(arms), test.control)], -1)]
        beats = best.p_best(duels, test.settings.minimize)[..., 0]
    compared = np.where(arms == test.control, np.nan, unseen + unseen[:, [test.control]])
    status = np.where(found.dropped, "dropped", np.where(found.available, "contending", "paused"))
    if test.retired is not None:
        status = np.where(test.retired, "retired", status)
    columns = {"trials": trials, "total": total, "mean": mean, "low": low, "high": high, "adjusted_mean": adjusted}
    if test.mature is not None:
        columns["mature_trials"] = mature_trials
    if test.settings.values is not None:
        columns |= {"value": evidence.values + np.zeros(mean.shape), "worth": mean * evidence.values}
    status = np.where(arms == found.winner[:, None], "winner", status)
    return columns | {
        **found.versus.contrasts().columns(),
        "p_best": found.p_best,
        "p_beats_control": np.minimum(beats, 1 - 1e-15) + compared,
        "expected_loss": losses,
        "status": np.where(found.barred, "breached", status),
        "next_share": found.shares if test.shares is None else test.shares[None],
    }


def _adjustment_matters(found: Ruling, counted: Array, adjusted: Array) -> Array:
    """Whether it moves some mean more than slightly, or changes which contender is ahead."""
    basis = found.beliefs.evidence
    errors = np.sqrt(ratio(steady_variances(basis), basis.trials))
    moved = (np.abs(adjusted - counted) > SLIGHT * errors + 1e-12).any(-1)
    merits = np.array([counted, adjusted]) * basis.values * (-1 if basis.settings.minimize else 1)
    before, after = np.where(found.contending & np.isfinite(adjusted), merits, -np.inf).argmax(-1)
    return np.asarray(moved | ((before != after) & (basis.rows > 1)))


def _mean_intervals(test: Test, sums: Sums, found: Ruling, largest: Array | None) -> tuple[Array, Array]:
    """Around the means as they were counted. A covariate sharpens comparisons, and not an arm's own mean."""
    if not test.is_ratio and not found.usable.any():
        return intervals.mean_intervals(found.evidence, found.pairs, largest)
    measures = Measures(sums if test.mature is None else sums.rows(test.mature), test.settings.metrics)
    evidence = measures.evidence(test.settings.metrics.primary, test.settings, None, found.evidence.pair)
    low, high = intervals.mean_intervals(evidence, evidence.pairs(), None if test.is_ratio else largest)
    shift = measures.mean(test.settings.metrics.primary) - evidence.offset - ratio(evidence.total, evidence.trials)
    return low + shift, high + shift


def _held_back(found: Judgement) -> Array:
    evidence, pairs = found.evidence, found.pairs.map(lambda part: part[..., :1, :])
    if not evidence.counts or evidence.settings.final:
        return np.full(found.verdict.shape, "")
    rivals = found.contending[..., None, evidence.pair[0]] & found.contending[..., None, evidence.pair[1]]
    z2, alpha = pairs.z2(pairs.difference) * rivals, evidence.alpha
    by_delay, by_noise = (
        some.exceeds(z2, alpha).any((-1, -2)) for some in (pairs, replace(pairs, dispersion=None, df=None))
    )
    reason = np.where(by_delay & evidence.delayed, "delay", np.where(by_noise, "noise", ""))
    return np.where(found.held_up, "", reason)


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
