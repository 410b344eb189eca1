"""A grid of one parameter of a policy. Parameters are read at run time, so the grid is compiled once."""

import dataclasses
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from armwise.errors import InputError, whole_number
from armwise.policies import as_policy
from armwise.policies.contract.parameters import as_text, limits_of

USUAL_POINTS, MOST_POINTS = 9, 200
_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_RANGE = re.compile(rf"([\w-]+)\s*=\s*({_NUMBER})\s*\.\.\s*({_NUMBER})(?:\s*/\s*(\d+))?\s*(?=,|$)")


class Sweep(NamedTuple):
    policy: str
    parameter: str
    labels: dict[float, str]  # Each value's policy, as text.
    logarithmic: bool


def sweeps_of(given: str | Iterable[str] | None) -> tuple[Sweep, ...]:
    if not given:
        return ()
    return tuple(map(_sweep, [given] if isinstance(given, str) or not isinstance(given, Iterable) else given))


def _sweep(text: object) -> Sweep:
    found = _RANGE.search(text) if isinstance(text, str) and ":" in text and text.count("..") == 1 else None
    if not found or not float(found[2]) < float(found[3]):
        raise InputError.about(
            "sweep",
            f"takes one rising range, as in epsilon-greedy:epsilon=0.01..0.5, or ..0.5/12 for 12 values; got {text!r}.",
        )
    before, after = found.string[: found.start(2)].strip(), found.string[found.end() :]
    parameter, low, high = found[1].replace("-", "_"), float(found[2]), float(found[3])
    points = whole_number("The number of values in a sweep", int(found[4] or USUAL_POINTS), 2, MOST_POINTS)
    policy, _ = (as_policy(f"{before}{end}{after}") for end in (low, high))  # Both ends must be valid.
    whole = next(limits_of(field).whole for field in dataclasses.fields(policy) if field.name == parameter)
    logarithmic = 0 < 10 * low <= high
    grid = (np.geomspace if logarithmic else np.linspace)(low, high, points)
    # Each value is rounded to about a tenth of its step, so that its label is short.
    places = np.zeros(points) if whole else np.ceil(np.log10(5 / np.gradient(grid)))
    values = [round(value, int(place)) for value, place in zip(grid.tolist(), places, strict=True)]
    values[0], values[-1] = low, high
    return Sweep(policy.name, parameter, {value: f"{before}{as_text(value)}{after}" for value in values}, logarithmic)
