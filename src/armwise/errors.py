"""The error that bad input raises, and the checks that every feature shares."""

import difflib
import math
from collections.abc import Collection, Iterable
from numbers import Real
from typing import Any, cast


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the next step, in one line."""


def suggestion(name: object, known: Iterable[str]) -> str:
    """The sentence that follows an unknown name: the nearest valid one, or else the valid ones."""
    names = {option.lower(): option for option in known}
    if nearest := difflib.get_close_matches(str(name).lower(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    shown = list(names.values())
    return f"Choose from: {', '.join(shown[:30])}{', ...' if len(shown) > 30 else ''}."


def one_of(what: str, name: object, known: Collection[str]) -> str:
    """`name` if it is known, or else an error with the nearest valid name."""
    if not isinstance(name, str) or name not in known:
        raise InputError(f"Unknown {what} {name!r}. {suggestion(name, known)}")
    return name


def number(what: str, value: Any, low: float = -math.inf, high: float = math.inf, *, above: bool = False) -> float:
    """`value` as a finite float from `low` to `high`; with `above`, `low` itself is refused."""
    if isinstance(value, Real) and math.isfinite(value):
        result = float(value)
        if (low < result if above else low <= result) and result <= high:
            return result
    limits = [f"{'above' if above else 'at least'} {low:,.15g}"] if low > -math.inf else []
    limits += [f"at most {high:,.15g}"] if high < math.inf else []
    shown = value if isinstance(value, Real) else repr(value)
    raise InputError(f"{what} must be {' and '.join(limits) or 'finite'}, as a number; got {shown}.")


def whole_number(what: str, value: Any, low: int = 0, high: int = 2**63 - 1) -> int:
    """`value` as an int from `low` to `high`. 1e6 counts as whole."""
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        result = int(cast(float, value))
        if result == value and low <= result <= high:
            return result
    limits = f"of at least {low:,}" if high == 2**63 - 1 else f"from {low:,} to {high:,}"
    shown = value if isinstance(value, Real) else repr(value)
    raise InputError(f"{what} must be a whole number {limits}; got {shown}.")
