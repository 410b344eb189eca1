"""What an experiment can measure, and how a unit's rewards add up to its outcome."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from statistics import fmean
from typing import Any, NamedTuple, TypedDict

import msgspec

from armwise import choices


class Metric(NamedTuple):
    outcome: Callable[[Collection[float]], float]
    """Gives the same result for any order of arrival."""
    aggregate: str
    """The same function's name in SQL."""
    binary: bool = False
    silence_is_zero: bool = True
    """Whether a unit with no reward counts as zero. Otherwise its outcome is unknown, and it is left out."""
    minimize: bool = False


METRICS = {
    "conversion": Metric(max, "max", binary=True),
    "revenue": Metric(math.fsum, "sum"),
    "rating": Metric(fmean, "avg", silence_is_zero=False),
    "cost": Metric(math.fsum, "sum", silence_is_zero=False, minimize=True),
}
PRIMARY = "reward"
"""The primary metric's name, as in the ratio `refunded/reward`."""


class MetricOptions(TypedDict, total=False):
    """`MetricOptions` describe one of an experiment's further metrics."""

    kind: choices.Metric | None
    """`conversion` by default. A ratio of two other metrics has none."""
    guardrail: str | None
    """The tolerated change, with the sign of harm: `+10%` or `-2%`."""
    role: choices.Role | None
    """Needed only to make a ratio primary."""


class Measure(msgspec.Struct, frozen=True):
    """A further metric, as it is stored."""

    name: str
    kind: str | None
    role: choices.Role
    limit: float | None

    def to_dict(self) -> dict[str, str | None]:
        """Its options, as `create` takes them."""
        limit = None if self.limit is None else f"{self.limit * 100:+.10f}".rstrip("0").rstrip(".") + "%"
        return {"kind": self.kind, "role": self.role, "guardrail": limit}


class Event(msgspec.Struct, gc=False):
    """One stored reward."""

    value: float
    at: float
    late: int
    inferred: int
    """Whether it named a user with several decisions, so that this one was credited by a guess."""


def events_by_decision(rewards: Iterable[tuple[Any, ...]]) -> defaultdict[int, list[Event]]:
    events = defaultdict(list)
    for number, _, *event in rewards:
        events[number].append(Event(*event))
    return events


class Outcome(NamedTuple):
    """What one decision's events come to. Where there is no event to go by, a value is zero."""

    value: float = 0.0
    rewards: int = 0
    late: int = 0
    with_late: float = 0.0
    without_inferred: float = 0.0
    certain: bool = False
    """Whether any reward that counts was credited without a guess."""


NOTHING = Outcome()


def outcome_of(metric: Metric, events: Collection[Event]) -> Outcome:
    def combined(values: list[float]) -> float:
        return metric.outcome(values) if values else 0.0

    counted = [event.value for event in events if not event.late]
    rewards, late = len(counted), len(events) - len(counted)
    if metric.binary:
        rewards, late = min(rewards, 1), min(late, 1)
    certain = [event.value for event in events if not event.late and not event.inferred]
    whole = [event.value for event in events]
    return Outcome(combined(counted), rewards, late, combined(whole), combined(certain), bool(certain))
