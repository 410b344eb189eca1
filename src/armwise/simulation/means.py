"""The arms' means: their gaps, and checks of them and of how they drift or switch."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from armwise.errors import InputError, number, whole_number
from armwise.policies.contract.problem import LONGEST_HORIZON

LARGEST = 1e100  # Beyond it, sums of squares overflow.
MOST_SWITCHES = 1000
TIE_ROUNDINGS = 4  # 0.1 at a value of 3 ties with 0.3 at a value of 1, although the products round apart.
_RANGES = {
    "bernoulli": (0.0, 1.0, "A rate lies from 0 to 1: write 4% as 0.04, or set rewards to normal or poisson."),
    "normal": (-LARGEST, LARGEST, "A mean must be a finite number, at most 1e100 in size."),
    "poisson": (0.0, 1e12, "The mean of a count lies from 0 to 1e12."),
    "exponential": (1 / LARGEST, LARGEST, "The mean of an exponential reward must be above 0, and at most 1e100."),
}


def gaps_to_best(worths: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    top = worths.max(axis=-1, keepdims=True)
    gaps = top - worths
    gaps *= gaps > TIE_ROUNDINGS * np.finfo(float).eps * np.abs(top)
    return gaps


def checked_means(option: str, given: object, names: tuple[str, ...], kind: str) -> np.ndarray:
    """One mean for each arm, from a list or by name."""
    if isinstance(given, Mapping):
        given = {str(name): mean for name, mean in given.items()}
        if set(given) != set(names):
            raise InputError.about(option, f"must name exactly the arms, {list(names[:20])}; got {list(given)[:20]}.")
        given = [given[name] for name in names]
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError.about(option, f"needs a list with a mean for each arm; got {given!r}.")
    items = given.tolist() if isinstance(given, np.ndarray) else list(given)
    if len(items) != len(names):
        raise InputError(f"There are {len(names)} arms, but {option} has {len(items)} means. Give one for each arm.")
    low, high, advice = _RANGES[kind]
    where = "" if option == "arms" else f" in {option}"
    for name, item in zip(names, items, strict=True):
        if not (type(item) is float or isinstance(item, Real)):
            advice = "Give a number; chances of levels need rewards set to categorical."
            raise InputError(f"The mean of arm {name}{where} is {item!r}. {advice}")
        if not low <= (item if isinstance(item, int) else float(item)) <= high:
            raise InputError(f"The mean of arm {name}{where} is {item}. {advice}")
    return np.array(items, float)


def checked_problems(rows: Any, kind: str) -> np.ndarray:
    """`[problem, arm]`."""
    try:
        means = np.array(rows, float)
    except (TypeError, ValueError):
        means = np.zeros(0)
    if means.ndim != 2 or not len(means):
        raise InputError("A matrix of problems needs a row for each, with a number for every arm. Fill in the gaps.")
    low, high, advice = _RANGES[kind]
    for row, arm in np.argwhere(~((low <= means) & (means <= high)))[:1]:
        raise InputError(f"The mean of arm {arm + 1} in problem {row + 1:,} is {means[row, arm]}. {advice}")
    return means


def checked_drift(
    drift: object, means: np.ndarray | None, names: tuple[str, ...], kind: str
) -> float | np.ndarray | None:
    """None, a factor, or each arm's last mean."""
    if not isinstance(drift, Real):
        return None if drift is None else checked_means("drift", drift, names, kind)
    factor = number("drift", drift, 0, 1e6, above=True)
    top = 1.0 if means is None else means.max()
    if kind == "bernoulli" and factor * top > 1:
        whose = "a drawn rate" if means is None else f"the rate {top:g}"
        raise InputError(f"A drift of {factor:g} takes {whose} above 1. Use at most {int(1000 / top) / 1000:g}.")
    if means is not None:
        checked_means("drift", means * factor, names, kind)
    return None if factor == 1 else factor


def checked_switches(switch: object, names: tuple[str, ...], kind: str) -> dict[int, np.ndarray] | None:
    """The means after each of some rounds, in order."""
    if switch is None:
        return None
    if not isinstance(switch, Mapping):
        raise InputError.about("switch", f"gives the means after a round, as in {{500: [0.1, 0.9]}}; got {switch!r}.")
    if len(switch) > MOST_SWITCHES:
        raise InputError(f"There are over {MOST_SWITCHES:,} switches. Use fewer, or replay a table of rewards.")
    rounds = {whole_number("The round of a switch", after, 1, LONGEST_HORIZON): after for after in switch}
    return {after: checked_means("switch", switch[rounds[after]], names, kind) for after in sorted(rounds)} or None
