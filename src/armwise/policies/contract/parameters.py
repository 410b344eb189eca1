"""How a policy declares a parameter: its default, its meaning and the values that it may take."""

import dataclasses
import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from armwise.errors import InputError, number, whole_number

PerArm = float | Collection[float]


@dataclasses.dataclass(frozen=True)
class Limits:
    meaning: str = ""
    low: float = -math.inf
    high: float = math.inf
    above: bool = False
    whole: bool = False
    per_arm: bool = False
    word: str | None = None  # Accepted in place of a number.


def parameter(default: Any, meaning: str, low: float = -math.inf, high: float = math.inf, **limits: Any) -> Any:
    """Declares a policy's parameter, with its meaning and limits.

    A default of None means that the policy works the value out; a default of True or False makes a switch.
    """
    return dataclasses.field(default=default, metadata={"limits": Limits(meaning, low, high, **limits)})


def limits_of(field: dataclasses.Field[Any]) -> Limits:
    return field.metadata.get("limits") or Limits(whole=field.type in (int, "int"))


def checked(owner: str, field: dataclasses.Field[Any], value: Any) -> Any:
    """The value in its usual form, or an error."""
    what, limits = f"{field.name} of {owner}", limits_of(field)
    if (value is None and field.default is None) or (isinstance(value, str) and value == limits.word):
        return value
    if isinstance(field.default, bool):
        if isinstance(value, bool | int | np.bool_) and value in (0, 1):
            return bool(value)
        raise InputError(f"{what} must be true or false; got {value!r}.")
    if limits.whole:
        return whole_number(what, value, int(max(limits.low, -(2**62))), int(min(limits.high, 2**63 - 1)))
    if limits.per_arm and isinstance(value, Mapping | set | frozenset):
        raise InputError(f"{what} takes a list in the arms' order, such as [0.9,0.1]; got {value!r}.")
    if limits.per_arm and isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(number(what, item, limits.low, limits.high, above=limits.above) for item in value)
    if limits.word and isinstance(value, str):
        raise InputError(f"{what} must be a number or {limits.word!r}; got {value!r}.")
    return number(what, value, limits.low, limits.high, above=limits.above)


def as_text(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{','.join(map(as_text, value))}]"
    return str(value).lower().removesuffix(".0")


def from_text(text: str) -> Any:
    """A number, switch, word or `[list]`. Whether it suits its parameter is checked later."""
    word = text.strip().lower()
    if word.startswith("[") and word.endswith("]"):
        return tuple(map(from_text, word[1:-1].split(",")))
    try:
        return float(word)
    except ValueError:
        return {"true": True, "yes": True, "false": False, "no": False, "none": None}.get(word, word)
