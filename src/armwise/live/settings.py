"""An experiment's settings, as they are stored."""

import reprlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec

from armwise.arms import ArmNames
from armwise.durations import WEEK
from armwise.errors import suggestion
from armwise.live.checks import MOST_ARMS, MOST_IN_STOCK, arm_name
from armwise.live.errors import UnknownError
from armwise.live.metrics import METRICS, PRIMARY, Measure

LARGEST_VALUE = 1e15
HOLDBACK = 0.05
ALPHA = 0.05
GOAL_FLOOR, POLICY_FLOOR, MODEL_RANKING_FLOOR = 0.3, 0.05, 0.02
_COMPARED_AS_THEY_ARE = (
    *("goal", "policy", "horizon", "metric", "window", "minimize", "control", "margin"),
    *("holdback", "min_duration", "effect", "size", "alpha"),
)
Features = Mapping[str, object] | Sequence[object] | float
"""What is known of an arm, written as a context is."""


class Arm(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    state: Literal["active", "paused", "retired"] = "active"
    value: float | None = None
    share: float | None = None
    dropped: bool = False
    """It has been shown worse than another arm."""
    held_back: bool = False
    """Though dropped, it shares the holdback. An arm that was dropped in a store of version 1 does not."""
    breached: bool = False
    """It has been shown to breach a guardrail, and was paused for it. If it is active, a person has resumed it."""
    given_up: bool = False
    """A status of a planned test has said to keep the control, which is final."""
    shipped: bool = False
    """A status has said to ship it."""
    number: int | None = None
    """How many arms came before it, where that may differ from its position."""
    since: int = 0
    """The first period in which its position was its own."""
    features: str | None = None
    """As JSON."""


class Settings(msgspec.Struct, frozen=True):
    """The log names an arm by its position. Only an experiment that tracks or ranks uses that again."""

    arms: tuple[Arm, ...]
    goal: str
    metric: str
    window: float
    minimize: bool
    control: str
    margin: float
    policy: str | None = None
    contextual: bool = False
    horizon: int | None = None
    rolled_out: str | None = None
    min_duration: float = WEEK
    floor: float | None = None
    """`None` stands for the default, which depends on what sets the shares."""
    holdback: float = HOLDBACK
    numeric: bool = False
    """Every arm was given as a number, and is served as one where a flag has a type."""
    traffic: float = 1.0
    sticky: float | Literal["forever"] | None = None
    """`None` stands for the default, which depends on the goal."""
    archived: bool = False
    metrics: tuple[Measure, ...] = ()
    """The metrics beside the primary one. They are never changed, so the log names one by its position."""
    covariates: tuple[str, ...] = ()
    segments: tuple[str, ...] = ()
    effect: float | None = None
    size: int | None = None
    alpha: float = ALPHA
    ranks: bool = False
    """It can serve lists, and gives no verdict. Its policy is `contextual`, or its first decision was a ranking."""

    @property
    def kinds(self) -> dict[str, str]:
        """The kind of each metric that takes rewards, by name. The primary one comes first."""
        return {PRIMARY: self.metric} | {each.name: each.kind for each in self.metrics if each.kind}

    @property
    def guarded(self) -> set[str]:
        """The names of the metrics that a guardrail rests on."""
        return {name for each in self.metrics if each.limit is not None for name in each.name.split("/")}

    @property
    def reads_context(self) -> bool:
        return bool(self.covariates or self.segments)

    @property
    def primary_stands_alone(self) -> bool:
        """Whether the primary metric's own sums set the shares, for as long as no arm is shown to be better."""
        adjusted = self.covariates or any(each.role == "primary" for each in self.metrics)
        return METRICS[self.metric].silence_is_zero and not adjusted and not any(arm.breached for arm in self.arms)

    @property
    def measures_more(self) -> bool:
        """Whether it keeps sums beyond those of the primary metric."""
        return bool(self.metrics or self.covariates or self.segments)

    @property
    def tracks(self) -> bool:
        return self.goal == "track"

    @property
    def reuses_positions(self) -> bool:
        """Whether arms come and go for ever. It then keeps each one's totals, and a new one replaces a retired one."""
        return self.tracks or self.ranks

    @property
    def most_arms(self) -> int:
        return MOST_IN_STOCK if self.ranks and self.contextual else MOST_ARMS

    @property
    def vacancy(self) -> int | None:
        """The position that a new arm would take over, if any."""
        free = (at for at, arm in enumerate(self.arms) if arm.state == "retired" and arm.name != self.control)
        return next(free, None) if self.reuses_positions else None

    @property
    def numbers(self) -> list[int]:
        return [position if arm.number is None else arm.number for position, arm in enumerate(self.arms)]

    @property
    def sticks_for(self) -> float | None:
        """The seconds for which a unit keeps its decision, or `None` if it does for ever."""
        if self.sticky is None:
            return self.window if self.tracks else None
        return None if self.sticky == "forever" else self.sticky

    @property
    def equal_part(self) -> float:
        """The floor in force: the part of the traffic that the contenders share equally."""
        if self.floor is not None:
            return self.floor
        if self.tracks:
            return 0.0  # The policy has a small floor of its own.
        if self.contextual:
            return MODEL_RANKING_FLOOR if self.ranks else GOAL_FLOOR
        return POLICY_FLOOR if self.policy else GOAL_FLOOR

    @property
    def names(self) -> list[str]:
        return [arm.name for arm in self.arms]

    @property
    def active(self) -> list[bool]:
        return [arm.state == "active" for arm in self.arms]

    @property
    def values(self) -> list[float] | None:
        return [arm.value for arm in self.arms if arm.value is not None] or None

    @property
    def shares(self) -> list[float] | None:
        return [arm.share for arm in self.arms if arm.share is not None] or None

    def position(self, arm: object, field: str = "arm") -> int:
        name, names = arm_name(arm, field), self.names
        if (position := names.index(name) if name in names else ArmNames(names).find(name)) is None:
            raise UnknownError(f"Unknown arm {name!r}. {suggestion(name, names)}", field)
        return position

    def to_dict(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self) | {
            "arms": self.names,
            "states": {arm.name: arm.state for arm in self.arms},
            "shares": self.shares,
            "values": self.values,
            "covariates": [*self.covariates],
            "segments": [*self.segments],
            "metrics": {each.name: each.to_dict() for each in self.metrics},
            "floor": None if self.shares else self.equal_part,
            "sticky": self.sticks_for,
        }

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    @staticmethod
    def from_json(text: str) -> "Settings":
        return msgspec.json.decode(text, type=Settings)


def timestamp(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")


def differences(stored: Settings, wanted: Settings) -> list[str]:
    """How two definitions differ, apart from their traffic, and the order and state of their arms."""

    def comparable(settings: Settings) -> dict[str, object]:
        arms = sorted(settings.arms, key=lambda arm: arm.name)
        arms = [arm for arm in arms if arm.state != "retired" or not settings.ranks]
        return {
            "arms": [arm.name for arm in arms],
            "values": {arm.name: arm.value for arm in arms if arm.value is not None} or None,
            "shares": {arm.name: round(arm.share, 9) for arm in arms if arm.share is not None} or None,
            "features": {arm.name: arm.features for arm in arms if arm.features} or None,
            "floor": settings.equal_part,
            "metrics": {each.name: each.to_dict() for each in settings.metrics} or None,
            "covariate": sorted(settings.covariates) or None,
            "segment": sorted(settings.segments) or None,
            "sticky": settings.sticks_for,
        } | {field: getattr(settings, field) for field in _COMPARED_AS_THEY_ARE}

    old, new = comparable(stored), comparable(wanted)
    shown = reprlib.repr if stored.ranks or wanted.ranks else repr
    return [f"{field} {shown(old[field])}, not {shown(new[field])}" for field in old if old[field] != new[field]]
