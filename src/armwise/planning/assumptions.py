"""What a plan takes as true: rates that were typed, or what earlier results show."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from armwise.analysis import Analyses, Analysis, analyze
from armwise.arms import PerArm
from armwise.durations import DAY
from armwise.errors import InputError, number, one_of, suggestion
from armwise.inference.verdict import ALL_PAIRS_UP_TO
from armwise.metrics import Metric, Texts
from armwise.naming import label, mention
from armwise.tables.options import OneTest


class PlanReading(OneTest, total=False):
    """The options that say how `plan` reads earlier results."""

    pooled: bool
    control: str | None
    covariate: str | Sequence[str] | None
    cap: float | str | None


READING = tuple(PlanReading.__annotations__)


class Baseline(NamedTuple):
    """A guardrail's present mean, and the standard deviation of a unit's value unless it is 0 or 1."""

    metric: Metric
    mean: float
    sd: float | None


@dataclass(frozen=True)
class Assumptions:
    names: Sequence[str]
    means: tuple[float, ...]
    per_period: int | None = None
    sd: float | None = None
    noise: float = 0.0
    data: str = "units"
    values: PerArm | None = None
    minimize: bool = False
    margin: float = 0.01
    notes: Sequence[str] = ()
    period_length: float = DAY
    baselines: tuple[Baseline, ...] = ()
    observed: bool = False
    """The means come from earlier results."""
    unit: str | None = None
    """What those results call a unit."""


def assumptions(
    arms: Any, reading: Mapping[str, Any], minimize: bool | None, guardrail: Texts, ends: bool
) -> Assumptions:
    """For a test that `ends` at a planned size, one mean serves for two arms, and the control comes first."""
    given = {one_of("option", name, READING): value for name, value in reading.items() if value is not None}
    if _is_table(arms):
        return _from_results(
            arms, given | {"minimize": minimize} | ({"guardrail": guardrail} if guardrail else {}), ends
        )
    if given:
        raise InputError.about(
            next(iter(given)),
            f"applies only to a plan from earlier results. Give those as {label('from', mention('arms'))}.",
        )
    if hasattr(arms, "items"):
        return Assumptions([str(name) for name, _ in arms.items()], _means([mean for _, mean in arms.items()]))
    arms = [arms] if isinstance(arms, Real) else arms
    means = _means([*arms, *arms] if ends and isinstance(arms, Sequence) and len(arms) == 1 else arms)
    return Assumptions([chr(65 + arm) if len(means) <= 26 else str(arm + 1) for arm in range(len(means))], means)


def _means(arms: Any) -> tuple[float, ...]:
    if not isinstance(arms, Sequence | np.ndarray) or not 2 <= len(arms) <= ALL_PAIRS_UP_TO:
        raise InputError(f"A plan takes from 2 to {ALL_PAIRS_UP_TO} arms, with plausible rates such as 0.04,0.05.")
    return tuple(number("Each arm's mean", mean) for mean in arms)


def _is_table(arms: Any) -> bool:
    if isinstance(arms, Mapping):
        return not all(isinstance(value, Real | str) for value in arms.values())
    if isinstance(arms, list | tuple):
        return bool(arms) and all(
            isinstance(item, str | PathLike | Mapping) or hasattr(item, "columns") for item in arms
        )
    return isinstance(arms, str | PathLike) or hasattr(arms, "columns") or hasattr(arms, "read")


def _from_results(table: Any, reading: dict[str, Any], ends: bool) -> Assumptions:
    name = reading.pop("test", None)
    result: Analysis | Analyses = analyze(table, **reading)
    if isinstance(result, Analyses):
        if name not in result:
            asked = (
                f"A plan starts from one test: name it with {mention('test')}."
                if name is None
                else f"Unknown test {name!r}."
            )
            raise InputError(f"{asked} {suggestion(name or '', result)}")
        found, notes = result[name].findings, result.notes
    elif name is not None:
        raise InputError.about("test", f"picks one test from the column that {mention('by')} names. Give both.")
    else:
        found, notes = result.findings, tuple(result.findings.test.notes)
    sums, settings = found.test.sums, found.test.settings
    arms = [arm for arm in found.arms if arm["trials"] and arm["status"] not in ("paused", "retired")]
    arms.sort(key=lambda arm: ends and arm is not found.arms[found.test.control])
    means = _means([arm["mean"] if arm["adjusted_mean"] is None else arm["adjusted_mean"] for arm in arms])
    level, sd = float(np.mean(means)), None
    if sums.squares is not None:
        within = sums.squares.sum() - (sums.total.sum(0) ** 2 / np.maximum(sums.trials.sum(0), 1)).sum()
        sd = math.sqrt(max(within, 0) / max(sums.trials.sum() - len(arms), 1))
    moments = {name: (mean, math.sqrt(variance)) for name, (mean, variance) in found.figures.moments.items()}
    if (found.test.is_ratio or found.figures.variance_reduction) and not settings.values:
        sd = moments[settings.metrics.primary.name][1]
    baselines = [Baseline(metric, *moments[metric.name]) for metric in settings.metrics.guardrails]
    # A live experiment's periods grow, so they are no measure of its traffic.
    dated = len(found.test.period_names) > 1 and found.test.mature is None
    pace = max(1, round(float(np.median(sums.by_period(sums.trials).sum(-1))))) if dated else None
    noise = 0.0
    if pace and level:
        variance = level * (1 - level) if sd is None else sd**2
        noise = min(round(math.sqrt((found.dispersion - 1) * variance * len(arms) / pace) / abs(level), 2), 2)
    length = DAY if not dated or sums.start is None or sums.end is None else float(np.median(sums.end - sums.start))
    caution = "The file's means are taken as true. Observed gaps tend to overstate real ones, so try smaller ones too."
    return Assumptions(
        [arm["arm"] for arm in arms],
        means,
        pace,
        sd,
        noise,
        "counts" if sums.counts else "units",
        settings.values and [arm["value"] for arm in arms],
        settings.minimize,
        settings.margin,
        notes if ends else [*notes, caution],
        length or DAY,
        tuple(
            each._replace(sd=None) if each.metric.name in found.figures.rates and not found.figures.covariates else each
            for each in baselines
        ),
        observed=True,
        unit=found.test.words.unit,
    )
