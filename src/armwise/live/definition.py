"""Checks what a person asks of an experiment, and makes its settings from that."""

import math
from collections import Counter
from collections.abc import Iterable
from numbers import Real
from typing import get_args

from msgspec.structs import replace

from armwise.arms import ROUNDED_SHARES, ArmNames, PerArm, arm_values, fraction, per_arm
from armwise.choices import Goal
from armwise.durations import Duration, seconds
from armwise.errors import InputError, number, one_of, whole_number
from armwise.live.batches import at_most
from armwise.live.checks import MOST_ARMS, MOST_IN_STOCK, arm_name
from armwise.live.metrics import METRICS
from armwise.live.settings import LARGEST_VALUE, Arm, Settings
from armwise.naming import mention


def define(
    arms: Iterable[object],
    goal: str,
    shares: PerArm | None,
    policy: object,
    horizon: int | None,
    metric: str,
    window: Duration,
    values: PerArm | None,
    minimize: bool | None,
    control: object,
    margin: float,
) -> Settings:
    """The checked definition, whose policy has yet to be tried."""
    most = MOST_IN_STOCK if is_ranking_policy(policy) else MOST_ARMS
    given = at_most("arms", arms, most)
    names = _names(given, most)
    measured = METRICS[one_of("metric", metric, METRICS)]
    one_of("goal", goal, get_args(Goal))
    if (shares is not None) + (policy is not None) + (goal != "earn") > 1:
        options = f"{mention('goal')}, {mention('shares')} and {mention('policy')}"
        raise InputError(f"{options} each set the split. Give only one of them.", "goal")
    if horizon is not None and policy is None:
        raise InputError.about(
            "horizon", "is for a policy that plans ahead, such as gittins. Give one, or leave it out."
        )
    if values is not None and not measured.binary:
        raise InputError.about(
            "values", f"are worths per conversion. With the metric {metric!r}, send amounts as rewards."
        )
    if minimize not in (None, True, False):
        raise InputError.about("minimize", f"must be true or false; got {minimize!r}.")
    nothing = [None] * len(names)
    worths = nothing if values is None else map(worth, arm_values("values", _bounded("values", values), names))
    split = nothing if shares is None else fixed_split(shares, names)
    control_at = 0 if control is None else ArmNames(names).position(arm_name(control, "control"), "control")
    return Settings(
        arms=tuple(Arm(name, "active", value, share) for name, value, share in zip(names, worths, split, strict=True)),
        goal=goal,
        metric=metric,
        window=seconds(window, plain=True),
        minimize=measured.minimize if minimize is None else bool(minimize),
        control=names[control_at],
        margin=number("margin", margin, 0, 0.99),
        numeric=all(map(is_number, given)),
        policy=None if policy is None else str(policy),
        horizon=None if horizon is None else whole_number("horizon", horizon, 1, 10**12),
    )


def _names(arms: list[object], most: int) -> list[str]:
    try:
        names = [arm_name(arm, "An arm's name") for arm in arms]
    except InputError as error:
        raise InputError(str(error), "arms") from None
    if len(names) < 2:
        raise InputError.about("arms", f"must name from 2 to {most:,} arms; got {len(names):,}.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError.about("arms", f"names {repeated[0]!r} twice. Give each arm its own name.")
    return names


def with_safeguards(
    settings: Settings, min_duration: Duration | None, floor: float | str | None, holdback: float | str | None
) -> Settings:
    """The settings with those of the three that are given."""
    if min_duration is not None:
        settings = replace(settings, min_duration=seconds(min_duration, "min_duration", zero=True))
    if floor is not None:
        if settings.shares is not None:
            raise InputError.about("floor", "is for shares that move, and a fixed split has none. Leave it out.")
        settings = replace(settings, floor=_part_of_traffic("floor", floor, 1))
        if not settings.floor and settings.policy is None and not settings.tracks:
            raise InputError.about("floor", "must be above 0, since arms are compared only while they run together.")
    if holdback is not None:
        settings = replace(settings, holdback=_part_of_traffic("holdback", holdback, 0.5))
    return settings


def with_enrolment(settings: Settings, traffic: float | str | None = None, sticky: Duration | None = None) -> Settings:
    """The settings with those of the two that are given."""
    if traffic is not None:
        settings = replace(settings, traffic=_part_of_traffic("traffic", traffic, 1))
    if sticky is not None:
        forever = isinstance(sticky, str) and sticky.lower().replace(" ", "") == "forever"
        settings = replace(settings, sticky="forever" if forever else seconds(sticky, "sticky", zero=True))
    return settings


def _part_of_traffic(field: str, given: float | str, most: float) -> float:
    part = fraction(field, given) if isinstance(given, str) else number(field, given)
    if not 0 <= part <= most:
        raise InputError.about(
            field, f"is a part of the traffic from 0 to {most:g}, such as 0.05 or 5%; got {given!r}."
        )
    return part


def is_ranking_policy(policy: object) -> bool:
    return str(policy).partition(":")[0].strip().lower() == "contextual"


def is_number(arm: object) -> bool:
    return isinstance(arm, Real) and not isinstance(arm, bool) and math.isfinite(arm)


def worth(value: object) -> float:
    return number("values", value, 0, LARGEST_VALUE, above=True)


def fixed_split(shares: PerArm, names: list[str]) -> list[float]:
    split = [number("shares", share, 0, 100) for share in per_arm("shares", _bounded("shares", shares), names)]
    total = math.fsum(split)
    if not any(math.isclose(total, whole, rel_tol=ROUNDED_SHARES) for whole in (1, 100)):
        raise InputError.about("shares", f"must add up to 1, or to 100 as percentages; they add up to {total:g}.")
    return [share / total for share in split]


def _bounded(field: str, given: PerArm) -> PerArm:
    return given if isinstance(given, str) or hasattr(given, "items") else at_most(field, given, MOST_IN_STOCK)
