"""Finds an arm by its name, and reads numbers that are given arm by arm. Every feature uses these."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from decimal import Decimal
from fractions import Fraction
from typing import Any

from armwise.errors import InputError, number, suggestion

PerArm = str | Iterable[float] | Mapping[Any, float]
"""A number for each arm: in the arms' order, by name, or as text such as `0.7,0.3` or `A=70%,B=30%`."""
ROUNDED_SHARES = 0.015  # How far from 1 shares may add up, as 0.33 three times does.


class ArmNames:
    """Finds an arm by its exact name; failing that, in another letter case or as another spelling of a number."""

    def __init__(self, arms: Iterable[Hashable]) -> None:
        self.arms = list(arms)
        self._exact = {arm: position for position, arm in enumerate(self.arms)}
        self._loose: dict[Decimal | str, int | None] = {}
        for position, arm in enumerate(self.arms):
            key = _loosely(arm)
            self._loose[key] = None if key in self._loose else position  # A spelling that fits two arms names neither.

    def find(self, name: Hashable) -> int | None:
        """The arm's position, or `None` if there is no such arm."""
        return self._exact[name] if name in self._exact else self._loose.get(_loosely(name))

    def position(self, name: Hashable, option: str, where: str = "") -> int:
        """The position of an arm that `option` names. `where` is a phrase for the error, such as " in test 2"."""
        if (position := self.find(name)) is None:
            raise InputError.about(
                option, f"names an unknown arm {name!r}{where}. {suggestion(name, map(str, self.arms))}"
            )
        return position


def _loosely(name: object) -> Decimal | str:
    """A price is 9.90 in a file and 9.9 in a program."""
    text = str(name).strip().casefold()
    return Decimal(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else text


def fraction(option: str, given: object) -> float:
    """A number, or text such as `0.25`, `25%` or `1/4`."""
    if not isinstance(given, str):
        return number(option, given)
    text = given.strip()
    try:
        value = float(Fraction(text) if "/" in text else text.removesuffix("%").strip("$€£¥"))
    except (ValueError, ZeroDivisionError, OverflowError):
        raise InputError.about(option, f"takes numbers such as 0.25, 25% or 1/4; got {given!r}.") from None
    return number(option, value / (100 if text.endswith("%") else 1))


def parse_numbers(option: str, given: PerArm) -> list[float] | dict[Any, float]:
    """The numbers as a list, or by name where names were given. The arms need not be known yet."""
    if isinstance(given, str) and "=" in given:
        named = [part.rpartition("=") for part in given.split(",")]
        if len({name.strip() for name, _, _ in named} - {""}) < len(named):
            raise InputError.about(
                option, f"must give each arm its own name, as in A=0.1,B=0.2, or name none; got {given!r}."
            )
        return {name.strip(): fraction(option, value) for name, _, value in named}
    if hasattr(given, "items"):
        return {name: fraction(option, value) for name, value in given.items()}
    if not isinstance(given, Iterable) or isinstance(given, Set):
        raise InputError.about(option, f"takes a number for each arm, as a list or by name; got {given!r}.")
    return [fraction(option, item) for item in (given.split(",") if isinstance(given, str) else given)]


def per_arm(option: str, given: PerArm, arms: Sequence[Hashable], where: str = "") -> list[float]:
    """A number for each arm, in the arms' order."""
    numbers = parse_numbers(option, given)
    if isinstance(numbers, dict):
        names = ArmNames(arms)
        placed = {names.position(name, option, where): value for name, value in numbers.items()}
        if len(placed) < len(numbers):
            raise InputError.about(option, "names one arm twice. Give each arm one number.")
        if missing := [repr(arm) for position, arm in enumerate(arms) if position not in placed]:
            raise InputError.about(
                option,
                f"needs a number for each of the {len(arms)} arms{where}, and has no number for "
                f"{', '.join(missing[:12])}. Add it, as ARM=NUMBER.",
            )
        numbers = [placed[position] for position in sorted(placed)]
    if len(numbers) != len(arms):
        shown = ", ".join(map(str, arms[:12])) + (", ..." if len(arms) > 12 else "")
        raise InputError.about(
            option,
            f"needs a number for each of the {len(arms)} arms{where} ({shown}); got {len(numbers)}. "
            "Give them in that order, or by name as ARM=NUMBER.",
        )
    return numbers


def arm_values(option: str, given: PerArm, arms: Sequence[Hashable], where: str = "") -> list[float]:
    """Each arm's worth per success. Arms that are named after their prices get them, in whatever order listed."""
    numbers = parse_numbers(option, given)
    placed = per_arm(option, numbers, arms, where)
    values = [number(option, value, 0, 1e100, above=True) for value in placed]
    if isinstance(numbers, dict):
        return values
    prices = [price for arm in arms if (price := _price(str(arm))) is not None]
    counting = sorted(prices) == list(range(1, len(arms) + 1))  # Arms 1, 2 and 3 are not prices.
    marked = all(re.search(r"[$€£¥]", str(arm)) for arm in arms)
    return prices if sorted(prices) == sorted(values) and (marked or not counting) else values


def _price(name: str) -> float | None:
    """The one number in a name such as `$19`, `9,90 €` or `Pro 1,299.00`."""
    found = re.findall(r"(\d+(?:[.,]\d{3})*)(?:[.,](\d\d?))?(?!\d)", name)
    return float(f"{re.sub('[.,]', '', found[0][0])}.{found[0][1]}") if len(found) == 1 else None
