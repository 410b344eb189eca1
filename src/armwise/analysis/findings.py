"""Everything that is known about one test, for its document to draw on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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
    warnings: Sequence[str] = ()

    @property
    def control(self) -> int:
        return self.settings.control or 0

    @property
    def binary(self) -> bool:
        return self.sums.squares is None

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
    held_back: bool
    """The pooled counts of a dated table would decide, but its periods do not."""
    p_value: float | None = None
    mismatch: dict[str, Any] | None = field(default=None)
