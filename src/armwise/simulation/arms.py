"""From what a user says of the arms to a source of rewards."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from armwise.arms import arm_values
from armwise.errors import InputError, number, whole_number
from armwise.naming import mention
from armwise.policies.contract.problem import MOST_ARMS, by_name, checked_levels, numbers, reward_kind
from armwise.simulation.arm_options import OF_REWARDS, ArmOptions, Arms, Problems
from armwise.simulation.distributions import DRAWS, Categories, Distributions
from armwise.simulation.environment import Environment, written
from armwise.simulation.means import LARGEST, checked_drift, checked_means, checked_problems, checked_switches
from armwise.simulation.source import Source

_DRAWN = re.compile(r"(?i)\s*((?P<random>random)|(?P<linear>linear)|catalog|catalogue)\s*(:\s*(?P<count>.*))?")


def as_arms(arms: Any, replay: object, options: ArmOptions) -> Arms:
    if (arms is None) == (replay is None):
        raise InputError("Give either arms, such as [0.1, 0.5], or a table to replay, but not both.")
    options = _checked(options)
    drawn = _DRAWN.fullmatch(arms) if isinstance(arms, str) else None
    if drawn and not drawn["random"]:
        return Arms(_linear(drawn["count"], options) if drawn["linear"] else _catalogue(drawn["count"], options))
    if options.features is not None:
        raise InputError.about("features", "belongs to linear arms, such as linear:10. Give those, or leave it out.")
    if drawn:
        options.refuse("random arms", "levels")
        return Arms(_distributions(_counted("random", drawn["count"]), None, options))
    if replay is not None:
        from armwise.simulation.replay import read_replay

        return read_replay(replay, options)
    if isinstance(arms, type) and issubclass(arms, Environment):
        arms = arms()
    if isinstance(arms, Environment):
        options.refuse("an environment", *OF_REWARDS)
        return Arms(written(arms))
    if isinstance(arms, Problems):
        options.refuse("a matrix of problems")
        return _problems(arms, options)
    if not _is_table(arms, options):
        return _listed(arms, options)
    return _labelled(arms, options) if options.reading.keys() & {"label", "context"} else _observed(arms, options)


def _checked(options: ArmOptions) -> ArmOptions:
    if options.rewards is not None:
        options = options._replace(rewards=reward_kind(options.rewards))
    elif options.levels is not None:
        options = options._replace(rewards="categorical")
    if _is_list(options.noise):
        return options._replace(noise=None, noises=options.noise)
    if options.noise is not None:
        return options._replace(noise=number("noise", options.noise, 0, LARGEST, above=True))
    return options


def _observed(table: object, options: ArmOptions) -> Arms:
    from armwise.simulation.observed import read_observed

    seen = read_observed(table, options)
    options = options._replace(rewards=seen.rewards, noise=seen.noise, horizon=options.horizon or seen.units)
    return Arms(_distributions(seen.names, seen.means, options), seen.notes, seen.values)


def _listed(arms: Any, options: ArmOptions) -> Arms:
    options.refuse("a list of arms")
    arms = list(arms) if isinstance(arms, Iterator) else arms
    if options.rewards != "categorical" and isinstance(arms, list | tuple | np.ndarray) and _is_matrix(arms):
        return _problems(Problems(arms), options)
    names, items = _named(arms)
    if any(hasattr(item, "cdf") for item in items):
        from armwise.simulation.quantiles import from_scipy

        return from_scipy(names, items, options)
    if options.rewards == "categorical":
        return Arms(_categories(names, items, options))
    return Arms(_distributions(names, items, options))


def _is_table(arms: Any, options: ArmOptions) -> bool:
    if isinstance(arms, Mapping):
        return options.rewards != "categorical" and any(_is_list(column) for column in arms.values())
    if isinstance(arms, list | tuple):
        return bool(arms) and all(_is_path(item) or isinstance(item, Mapping) for item in arms)
    return _is_path(arms) or hasattr(arms, "columns") or hasattr(type(arms), "read")


def _is_matrix(arms: Any) -> bool:
    return arms.ndim > 1 if isinstance(arms, np.ndarray) else bool(arms) and all(map(_is_list, arms))


def _problems(given: Problems, options: ArmOptions) -> Arms:
    kind = options.rewards or "bernoulli"
    problems = checked_problems(given.means, kind if kind in DRAWS else "normal")
    if options.rewards is None and not given.names and np.allclose(problems.sum(axis=1), 1):
        raise InputError(
            f"Each row adds up to 1. If those are chances of levels, pass {mention('rewards', 'categorical')}; if each "
            f"row is a problem, pass {mention('rewards', 'bernoulli')}."
        )
    source = _distributions(given.names or _numbered(problems.shape[1]), problems.max(axis=0), options)
    return Arms(replace(source, means=None, problems=problems), given.notes)


def _is_list(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str) and getattr(given, "ndim", 1) > 0


def _is_path(given: Any) -> bool:
    return isinstance(given, PathLike) or (isinstance(given, str) and not re.fullmatch(r"[-+\d.,%\s]{2,}|\d?", given))


def _counted(prefix: str, text: str | None) -> tuple[str, ...]:
    if not re.fullmatch(r"[0-9]{1,18}\s*", text or ""):
        raise InputError(f"Say how many arms to draw, as in {prefix}:10.")
    return _numbered(whole_number("The number of arms", int(text or ""), 2, MOST_ARMS))


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, count + 1)))


def _named(arms: Any) -> tuple[tuple[str, ...], Any]:
    if not _is_list(arms) or isinstance(arms, set | frozenset):
        raise InputError.about(
            "arms", f"must be a list of means such as [0.1, 0.5], 'random:10' or a table; got {arms!r}."
        )
    items = arms if isinstance(arms, Collection) else list(arms)
    if not 2 <= len(items) <= MOST_ARMS:
        raise InputError(f"A bandit needs from 2 to {MOST_ARMS:,} arms to choose between; got {len(items):,}.")
    if not hasattr(arms, "items"):
        return _numbered(len(items)), items
    names, means = zip(*((str(name), mean) for name, mean in arms.items()), strict=True)
    if len(set(names)) < len(names):
        raise InputError("Two arms have the same name. Give each its own.")
    return names, means


def _distributions(names: tuple[str, ...], given: Any, options: ArmOptions) -> Distributions:
    kind = options.rewards or "bernoulli"
    if kind in ("bounded", "categorical"):
        raise InputError(f"Means alone do not define {kind} rewards. Give levels and their chances, or replay a table.")
    options.refuse(f"{kind} rewards", "levels", reading_but=None)
    noise = _noise(kind, options)
    if options.drift is not None and options.switch is not None:
        raise InputError("The means can drift or switch, but not both. Leave one out.")
    means = None if given is None else checked_means("arms", given, names, kind)
    drift = checked_drift(options.drift, means, names, kind)
    switches = checked_switches(options.switch, names, kind)
    noises = None
    if options.noises is not None:
        noises = np.array(arm_values("noise", by_name(options.noises, names) or (), names))
        noise = number("noise", noises.max(), 0, LARGEST)
    return Distributions(names, kind, means, noise, drift, switches, options.horizon, noises)


def _noise(kind: str, options: ArmOptions) -> float:
    if kind != "normal" and (options.noise is not None or options.noises is not None):
        raise InputError.about(
            "noise", f"belongs to normal rewards, not {kind}. Pass {mention('rewards', 'normal')}, or leave it out."
        )
    return options.noise or 1.0


def _linear(count: str | None, options: ArmOptions) -> Source:
    from armwise.simulation.contextual import USUAL_FEATURES, LinearArms

    options.refuse("linear arms", "noises", "levels", "drift", "switch")
    kind, features = options.rewards or "bernoulli", USUAL_FEATURES if options.features is None else options.features
    return LinearArms(_counted("linear", count), features, kind, _noise(kind, options))


def _catalogue(count: str | None, options: ArmOptions) -> Source:
    from armwise.simulation.contextual import CATALOGUE_FEATURES, Catalogue

    options.refuse("a catalogue", *OF_REWARDS)
    return Catalogue(_counted("catalogue", count), CATALOGUE_FEATURES if options.features is None else options.features)


def _labelled(given: Any, options: ArmOptions) -> Arms:
    from armwise.simulation.contextual import LabelledRows
    from armwise.tables import read_table

    reading, usable = options.reading, ("label", "context", "sheet", "decimal")
    options.refuse("a labelled table", *OF_REWARDS, reading_but=usable)
    if isinstance(given, list | tuple) and all(map(_is_path, given)):
        if len(given) > 1:
            raise InputError("A labelled table is one file. Join the files, or give one of them.")
        given = given[0]
    if "label" not in reading:
        raise InputError(f"Say which column holds each row's right answer, with {mention('label')}.")
    table = read_table(given, sheet=reading.get("sheet"), decimal=reading.get("decimal"))
    source = LabelledRows.of(table, reading["label"], reading.get("context"), typed=not _is_path(given))
    return Arms(source, source.notes)


def _categories(names: tuple[str, ...], rows: Any, options: ArmOptions) -> Categories:
    options.refuse("categorical rewards", "noise", "noises", "drift", "switch")
    if not all(map(_is_list, rows)):
        raise InputError("With categorical rewards, each arm is a list with the chance of each level. Give those.")
    chances = [numbers(f"chances of arm {name}", row, 0, 1) for name, row in zip(names, rows, strict=True)]
    levels = checked_levels(range(1, len(chances[0]) + 1) if options.levels is None else options.levels)
    for name, row in zip(names, chances, strict=True):
        if len(row) != len(levels):
            raise InputError(f"Arm {name} has {len(row)} chances for {len(levels)} levels. Give one for each level.")
        if abs(sum(row) - 1) > 1e-6:
            raise InputError(f"The chances of arm {name} add up to {sum(row):.7g}. Make them add up to 1.")
    return Categories(names, np.array(chances), levels)
