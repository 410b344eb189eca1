"""What callers ask of a store, and what it answers."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

import msgspec

from armwise.errors import InputError
from armwise.live.errors import NotWarmError

Id = str | int | UUID
"""Whole numbers and UUIDs stand for their text."""
Moment = datetime | str | float
"""A `datetime` or ISO 8601 text, with its time zone, or seconds since 1970."""
Reason = Literal["drawn", "rolled_out", "archived", "forced", "outside_traffic", "left_out"]
"""Why a unit got its arm."""


class Decide(msgspec.Struct, gc=False):
    experiment: str
    unit: Id | None = None
    eligible: Sequence[str] | None = None
    context: Any = None
    request: str | None = None
    """A random id for this call, by which `TimedOut` can name it."""


class Rank(msgspec.Struct, gc=False):
    experiment: str
    k: int
    unit: Id | None = None
    eligible: Sequence[str] | None = None
    context: Any = None
    request: str | None = None
    """A key for this call. A repeat by the same unit gets the same ranking."""


class TimedOut(msgspec.Struct, gc=False):
    """The caller gave up on the `Decide` with this `request`, so the unit never saw the arm that it may have drawn."""

    experiment: str
    unit: Id
    request: str


class Reward(msgspec.Struct, gc=False):
    """An outcome for either a `decision` or a `unit`. `at` is when it happened; by default, when it arrives."""

    experiment: str
    decision: str | None = None
    value: float | None = None
    unit: Id | None = None
    event: Id | None = None
    at: Moment | None = None
    metric: str | None = None
    """One of the experiment's further metrics; by default, the primary one."""
    arm: str | None = None
    """Which arm of a ranking earned it."""
    sent: float | None = None
    """The sender's clock as it sent this, if `at` was read from that clock."""


class Link(msgspec.Struct, gc=False):
    experiment: str
    anonymous: Id
    user: Id


class _Answer(msgspec.Struct, frozen=True, gc=False):
    def to_dict(self) -> dict[str, Any]:
        """Returns the fields as plain JSON values."""
        return msgspec.to_builtins(self)


class Decision(_Answer, frozen=True):
    """A `Decision` holds the arm to serve, and the exact probability with which it was drawn."""

    id: str
    """What a reward names, to say which decision it belongs to."""
    arm: str
    probability: float
    fallback: bool = False
    """Whether the unit's first arm is unavailable, so that this one stands in for it."""
    enrolled: bool = True
    """Whether the unit counts. If not, nothing was drawn, and a reward for this decision is ignored."""
    reason: Reason = "drawn"
    """Why the unit got this arm: it was `drawn` or `rolled_out`, or `forced` on a tester. The control goes to a unit
    that is `outside_traffic`, was `left_out` after a timeout, or came when the experiment was `archived`."""


class Ranking(_Answer, frozen=True):
    """A `Ranking` holds distinct arms to show, the best place first. Looping over it or indexing it gives the arms."""

    id: str
    """What a reward names, together with one of the arms."""
    arms: list[str]
    probabilities: list[float]
    """For each place, the exact probability that its arm had of being in it."""
    enrolled: bool = True
    """Whether it counts. If not, nothing was drawn, and its rewards are ignored."""
    reason: Reason = "drawn"
    """Why the unit got these arms."""

    def __iter__(self) -> Iterator[str]:
        return iter(self.arms)

    def __len__(self) -> int:
        return len(self.arms)

    def __getitem__(self, place: int) -> str:
        return self.arms[place]


class Receipt(_Answer, frozen=True):
    """A `Receipt` says what became of a reward.

    If its unit is enrolled, it is on disk; a `repeat` or a `late` one is in no mean.
    """

    decision: str | None
    """The id of the decision that the reward went to, or `None` if its unit is not enrolled."""
    counted: bool
    """Whether the reward now counts towards its arm's mean."""
    repeat: bool = False
    """Whether it had been reported before."""
    late: bool = False
    """Whether it came after the experiment's window."""
    enrolled: bool = True
    """Whether its unit is in the experiment. The order of someone who never saw the test is not stored."""


class Forgotten(_Answer, frozen=True):
    """`Forgotten` says what `forget` found and erased."""

    ids: int
    """How many ids it erased, those linked to the given ones included."""
    decisions: int
    """How many decisions it made anonymous."""
    experiments: list[str]
    """The names of the experiments that knew any of the ids."""


class Discrepancy(_Answer, frozen=True):
    """A `Discrepancy` is one stored sum that differs from what the log adds up to."""

    period: int
    arm: str
    eligible: list[str] | None
    """The arms that were offered, if some were not."""
    metric: str | None
    """For a sum of further metrics, covariates or segments: what it adds up. Otherwise `None`."""
    column: str
    stored: float
    rebuilt: float


class Rebuilt(_Answer, frozen=True):
    """`Rebuilt` says how an experiment's stored sums compared with its log."""

    decisions: int
    """How many decisions the log holds."""
    differences: list[Discrepancy]
    """The sums that were wrong."""
    repaired: bool
    """Whether any were replaced."""


Request = Decide | Rank | Reward | Link | TimedOut
Answer = Decision | Ranking | Receipt | InputError | NotWarmError | None
