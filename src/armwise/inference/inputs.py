"""What inference is given: the sums, and the user's settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from armwise.errors import InputError, number, one_of
from armwise.inference.posteriors import Array

ALPHA = 0.05
GOALS = ("earn", "learn", "fixed")
_BY_ARM = ("trials", "total", "squares", "largest")


@dataclass(frozen=True)
class Sums:
    """Arrays `[..., rows, arms]`. A row is a period, or one stratum of a period; the oldest comes first."""

    trials: Array
    total: Array
    squares: Array | None = None
    """The sum of squared rewards; `None` means that rewards are 0 or 1."""
    counts: bool = False
    """The rows come from a dated table of totals, not from randomised units. Such totals may be noisier from period
    to period than their model allows, and may be dated by conversion."""
    period: Array | None = None
    """Each row's period, where several rows share one."""
    stratum: Array | None = None
    largest: Array | None = None
    """The single reward farthest from zero, where it is known."""

    def __post_init__(self) -> None:
        for name in _BY_ARM:
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, np.asarray(value, float))

    def _picked(self, names: tuple[str, ...], index: Any) -> dict[str, Any]:
        return {name: value[index] for name in names if (value := getattr(self, name)) is not None}

    def rows(self, index: Any) -> "Sums":
        return replace(
            self, **self._picked(_BY_ARM, np.s_[..., index, :]), **self._picked(("period", "stratum"), index)
        )

    def experiments(self, index: Any) -> "Sums":
        return replace(self, **self._picked(_BY_ARM, index))

    def by_period(self, values: Array) -> Array:
        """Adds up the rows, on the last axis but one, that share a period."""
        if self.period is None or not len(self.period):
            return values
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.period, prepend=-1)), axis=-2)


@dataclass(frozen=True)
class Settings:
    goal: str = "earn"
    minimize: bool = False
    margin: float = 0.01
    values: Sequence[float] | None = None
    control: int | None = None
    planned: Sequence[float] | None = None
    final: bool = False
    dated_by_assignment: bool = False
    """The user vouches that a period's totals hold the rewards of that period's units alone."""

    def __post_init__(self) -> None:
        one_of("goal", self.goal, GOALS)
        if number("margin", self.margin, 0) >= 1:
            raise InputError(f"margin is a share of the mean, such as 0.01 for 1%; got {self.margin}.")
        if self.values is not None:
            object.__setattr__(self, "values", tuple(number("Each value", v, 0, above=True) for v in self.values))
        if self.planned is not None:
            shares = [number("Each planned share", share, 0) for share in self.planned]
            if not sum(shares):
                raise InputError("The planned shares are all zero. Give each arm's share, such as 0.5,0.5.")
            object.__setattr__(self, "planned", tuple(share / sum(shares) for share in shares))

    def check(self, arms: int) -> None:
        for name, given in (("values", self.values), ("planned", self.planned)):
            if given is not None and len(given) != arms:
                raise InputError(f"{name} needs one number for each of the {arms} arms; got {len(given)}.")


def ratio(top: Any, bottom: Any) -> Array:
    """The quotient, and zero where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.inf)
