"""Everything that is known about one test, for its document to draw on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from armwise.inference import Posterior, Settings, Sums
from armwise.inference.posteriors import Array


@dataclass(frozen=True)
class Test:
    """A test as it was given."""

    __test__ = False

    names: Sequence[str]
    sums: Sums
    settings: Settings
    periods: Sequence[str] | None = None
    """A label for each row."""
    mature: Array | None = None
    available: Array | None = None
    dropped: Array | None = None
    assigned: Array | None = None
    eligible: Array | None = None
    shares: Array | None = None
    title: str = "Analysis"
    name: str | None = None
    notes: Sequence[str] = ()
    contextual: bool = False
    """Arms were chosen by context, so that they served different kinds of unit."""

    @property
    def control(self) -> int:
        return self.settings.control or 0

    @property
    def binary(self) -> bool:
        return self.sums.squares is None

    @property
    def measure(self) -> str:
        return "worth per trial" if self.settings.values else "rate" if self.binary else "mean"

    @property
    def period_names(self) -> list[str]:
        return list(dict.fromkeys(() if self.periods is None else self.periods))


@dataclass(frozen=True)
class Findings:
    test: Test
    verdict: str
    leader: int
    arms: list[dict[str, Any]]
    posterior: Posterior
    value_remaining: float | None
    more_trials: int | None
    more_periods: int | None
    dispersion: float
    delay: int
    shares_moved: bool
    held_back: str
    """What alone keeps a dated table from dropping an arm: the allowance for `noise`, that for `delay`, or nothing."""
    p_value: float | None = None
    mismatch: dict[str, Any] | None = None
