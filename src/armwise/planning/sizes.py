"""The units that an effect and each guardrail need, for a test with a planned end."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypedDict

from armwise.analysis.findings import rounded_up
from armwise.arms import PerArm, parse_numbers
from armwise.errors import InputError, number, one_of
from armwise.inference import Settings, horizon
from armwise.metrics import Metric
from armwise.naming import mention
from armwise.planning.assumptions import Assumptions, Baseline
from armwise.planning.runs import Task

LARGEST = 10**15


class Need(NamedTuple):
    """The units in all that settle one metric, if they are split equally."""

    metric: str
    role: str
    change: float
    """The effect that is to be found, or the limit that a harmless arm is to be shown to keep."""
    size: int


class Size(TypedDict):
    """A `Size` is the units, periods and days that the effect or one guardrail needs."""

    metric: str
    role: str
    change: float
    size: int
    periods: int
    days: float


def _variance(mean: float, sd: float | None) -> float:
    return mean * (1 - mean) if sd is None else sd**2


def _size_for_effect(effect: float, base: float, sd: float | None, arms: int, settings: Settings) -> int:
    change = -effect if settings.minimize else effect
    level = base + change * abs(base) / 2
    size = horizon.size_for(change, level, _variance(level, sd), arms, settings.pair_alpha(arms))
    return rounded_up(min(float(size), LARGEST), 3)


def effect_within(task: Task, periods: int) -> float | None:
    """The smallest round effect, short of a doubling, whose test fits into so many periods."""
    world, base = task.world, task.world.means[0]
    for tenths in (*range(1, 100), *range(100, 1000, 10)):
        effect = tenths / 1000
        if world.sd is None and not task.settings.minimize and base * (1 + effect) > 1:
            break
        if task.periods_for(_size_for_effect(effect, base, world.sd, len(world.means), task.settings)) <= periods:
            return effect
    return None


def typed_baselines(
    guardrails: Sequence[Metric], known: Assumptions, baseline: PerArm | None, baseline_sd: PerArm | None
) -> tuple[Baseline, ...]:
    """Each guardrail's present mean and spread, as typed or, failing that, as earlier results show them."""
    means, sds = (_by_metric(*each, guardrails) for each in (("baseline", baseline), ("baseline_sd", baseline_sd)))
    found, rate = {each.metric.name: each for each in known.baselines}, known.means[0]
    for name, mean in means.items():
        metric = next(each for each in guardrails if each.name == name)
        if name in sds:
            found[name] = Baseline(metric, mean, number("baseline_sd", sds[name], 0, above=True))
        elif not 0 < mean < 1 or (metric.denominator is not None and (known.sd is not None or rate <= 0)):
            raise InputError(
                f"The guardrail {name!r} is no rate from 0 to 1 of the units, or of their conversions. "
                f"Give a unit's standard deviation with {mention('baseline_sd')}, or plan from earlier results."
            )
        else:  # A ratio is taken as a share of the primary metric's conversions, as refunds are of orders.
            sd = None if metric.denominator is None else math.sqrt(mean * (1 - mean) / rate)
            found[name] = Baseline(metric, mean, sd)
    if missing := [metric.name for metric in guardrails if metric.name not in found]:
        raise InputError(
            f"The size for the guardrail {missing[0]!r} depends on how common it is now. "
            f"Give, for example, {mention('baseline', f'{missing[0]}=0.5%')}, or plan from earlier results."
        )
    return tuple(found[metric.name]._replace(metric=metric) for metric in guardrails)


def _by_metric(option: str, given: PerArm | None, guardrails: Sequence[Metric]) -> dict[str, float]:
    names, numbers = [metric.name for metric in guardrails], {} if given is None else parse_numbers(option, given)
    if numbers and (not names or (isinstance(numbers, list) and len(numbers) != len(names))):
        raise InputError.about(option, f"takes one number for each guardrail, and there are {len(names)}.")
    if isinstance(numbers, list):
        return dict(zip(names, numbers, strict=False))
    return {one_of("guardrail", name, names, option): value for name, value in numbers.items()}


def with_effect(known: Assumptions, settings: Settings) -> tuple[Assumptions, Settings, list[Need]]:
    """The arms to simulate, the settings with their effect and size, and what each metric needs.

    The first arm is the control. Unless other means were typed, the last arm has the effect and the rest have none.
    """
    arms, sign, base = len(known.means), -1 if settings.minimize else 1, known.means[0]
    alpha, prices = settings.pair_alpha(arms), settings.values or (1.0,) * arms

    if not base * _variance(base, known.sd):
        raise InputError(f"An effect is relative to the control's mean, which is {base:g}. Give another mean.")
    gains = [
        sign * (mean * price / prices[0] - base) / abs(base) for mean, price in zip(known.means, prices, strict=True)
    ]
    typed, effect = any(abs(gain) > 1e-12 for gain in gains) and not known.observed, settings.effect
    if effect is None and settings.size is not None:
        effect = horizon.lift_found_by(settings.size, base, _variance(base, known.sd), arms, alpha)
    elif effect is None and typed and max(gains) > 0:
        effect = max(gains)
        settings = replace(settings, effect=effect)
    elif effect is None:
        raise InputError(f"A plan with guardrails needs an end. Give {mention('effect')} or {mention('size')}.")
    improved = base + sign * effect * abs(base)
    if known.sd is None and not 0 <= improved <= 1:
        remedy = f"a larger {mention('size')}" if settings.effect is None else f"a smaller {mention('effect')}"
        raise InputError(f"A change of {effect:.0%} takes the rate {base:g} outside 0 to 1. Give {remedy}.")
    if not typed:
        worths = [*[base] * (arms - 1), improved]
        known = replace(
            known, means=tuple(worth * prices[0] / price for worth, price in zip(worths, prices, strict=True))
        )

    size = _size_for_effect(effect, base, known.sd, arms, settings)
    needs = [
        Need("primary", "primary", sign * effect, settings.size if settings.effect is None and settings.size else size)
    ]
    for metric, mean, sd in known.baselines:
        units = horizon.size_for(metric.limit or 0.0, mean, _variance(mean, sd), arms, alpha)
        if units >= LARGEST:
            raise InputError(
                f"No size shows that {metric.text} holds, since its limit, its mean or its spread is zero. "
                f"Tolerate some change, or give its mean with {mention('baseline')}."
            )
        needs.append(Need(metric.name, "guardrail", metric.limit or 0.0, rounded_up(float(units), 3)))
    return known, replace(settings, size=settings.size or max(2, *(need.size for need in needs))), needs
