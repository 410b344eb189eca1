"""The rows that results give as dicts, typed so that a misspelt key is caught. The HTTP API describes the same ones."""

from typing import Annotated, Literal, NotRequired, TypedDict

from msgspec import Meta

from armwise.choices import Role

ArmState = Literal["active", "paused", "retired"]
Crossed = Annotated[int, Meta(description="Units that were linked to a user who had an arm already.")]
Timestamp = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]


class Compared(TypedDict):
    """One arm's mean, and how it compares with the control's."""

    arm: str
    mean: float | None
    difference: float | None
    difference_low: float | None
    difference_high: float | None
    lift: float | None
    lift_low: float | None
    lift_high: float | None


class _Primary(Compared):
    trials: float
    total: float
    low: float | None
    high: float | None
    adjusted_mean: float | None
    value: NotRequired[float]
    worth: NotRequired[float | None]
    p_beats_control: float | None
    expected_loss: float | None
    next_share: float


class ArmFigures(_Primary):
    """One arm's figures in an analysis. A figure that is not known is `None`."""

    status: Literal["contending", "winner", "dropped", "beaten", "breached", "paused", "retired"]
    mature_trials: NotRequired[float]
    p_best: float


class ArmResult(_Primary):
    """One arm's figures. A figure that is not known yet, or does not apply, is null."""

    state: ArmState
    breached: Annotated[bool, Meta(description="Whether it has been shown to breach a guardrail.")]
    status: str | None
    share: float
    decisions: int
    rewards: int
    pending: int
    late: int
    crossed: Crossed
    mature_trials: float | None
    p_best: float | None
    now: NotRequired[Annotated[float | None, Meta(description="Under the goal track: its present mean or worth.")]]
    error: NotRequired[Annotated[float | None, Meta(description="The standard error of `now`.")]]


class TrackedArm(TypedDict):
    """One arm's figures under the goal track."""

    arm: str
    trials: float
    now: float | None
    error: float | None
    next_share: float


class MetricArm(Compared):
    """One arm's figures for one metric, against the control."""

    status: NotRequired[Literal["breached", "holds", "unresolved"] | None]
    trials: NotRequired[float]
    differs: NotRequired[Annotated[bool, Meta(description="Whether its lift here differs from that elsewhere.")]]


class MetricResult(TypedDict):
    """Every arm's figures for one metric."""

    metric: str
    role: Role
    limit: NotRequired[Annotated[float, Meta(description="A guardrail's tolerated change, as a share.")]]
    arms: list[MetricArm]


class SegmentResult(MetricResult):
    """A metric's figures among the units that have one value of a segment."""

    segment: str
    value: str


class Mismatch(TypedDict):
    """The arm whose number of units is furthest from what its share should give."""

    arm: str
    period: str | None
    trials: float
    expected: float
    p_value: float


class Shift(TypedDict):
    """Something that the goal track has noticed. With no arm, all arms moved together."""

    kind: Literal["rose", "fell", "took the lead"]
    arm: str | None
    since: Timestamp
    noticed: Timestamp
    before: float
    after: float


class GainEstimate(TypedDict):
    """The mean outcome so far, against what an equal split would have given."""

    units: int
    mean: float
    equal_mean: float
    difference: float
    lift: float | None


class MatureGain(GainEstimate):
    """The gain among the units whose window has closed, with intervals."""

    difference_low: float | None
    difference_high: float | None
    lift_low: float | None
    lift_high: float | None


class Gain(GainEstimate):
    """The gain over an equal split so far, and whether it has been shown."""

    mature: MatureGain | None
    shown: Literal["better", "worse"] | None


class Segment(TypedDict):
    """A group of recent units, and the arm that the model expects to suit it best."""

    who: str
    share: float
    arm: str
    clear: bool
    means: dict[str, float]
