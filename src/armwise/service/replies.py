"""The JSON that the API gives, as records. They make the OpenAPI description, from which typed clients are generated.

The library makes the definition and the status. A test checks real ones against these records, field for field.
"""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from msgspec import Meta, Struct

from armwise.choices import Metric, Recommendation, Role
from armwise.live.requests.messages import Decision, Ranking, Receipt
from armwise.records import (
    ArmResult,
    ArmState,
    Crossed,
    Gain,
    MetricResult,
    Mismatch,
    Segment,
    SegmentResult,
    Shift,
    Timestamp,
)
from armwise.service.problems import ErrorReply

REFERENCE = "#/components/schemas/{name}"

Seconds = Annotated[float, Meta(description="In seconds.")]
ALTERNATIVES: list[type] = []
"""The records that `either` refers to, which the description must define."""


def either(*records: type) -> Meta:
    """Describes a union of objects, which msgspec can write but has no schema for."""
    ALTERNATIVES.extend(records)
    return Meta(extra_json_schema={"oneOf": [{"$ref": REFERENCE.format(name=each.__name__)} for each in records]})


class Decisions(Struct):
    """One answer for each item, in order. An item that is refused fails alone."""

    decisions: list[Annotated[Any, either(Decision, ErrorReply)]]
    failed: int


class Rankings(Struct):
    """One answer for each item, in order. An item that is refused fails alone."""

    rankings: list[Annotated[Any, either(Ranking, ErrorReply)]]
    failed: int


class Receipts(Struct):
    """One answer for each item, in order. An item that is refused fails alone."""

    rewards: list[Annotated[Any, either(Receipt, ErrorReply)]]
    failed: int


class Links(Struct):
    """For each item, in order: null, or why it was refused."""

    links: list[ErrorReply | None]
    failed: int


class Timeouts(Struct):
    """For each item, in order: null, or why it was refused."""

    timeouts: list[ErrorReply | None]
    failed: int


class Deleted(Struct):
    """The name of the experiment that was deleted. It cannot be used again."""

    deleted: str


class Lookup(Struct):
    """The unit's decision, or null if it has none."""

    decision: Decision | None


class Health(Struct):
    """The server can reach its store."""

    status: Literal["ok"]


class MetricSettings(TypedDict):
    """A metric beside the primary one. A ratio of two others has no kind."""

    kind: Metric | None
    role: Role
    guardrail: Annotated[str | None, Meta(description="The change that is tolerated, such as `+10%`.")]


class Settings(TypedDict):
    """An experiment's definition as it now stands, and the state of each arm."""

    arms: list[str]
    states: dict[str, ArmState]
    goal: str
    shares: list[float] | None
    policy: str | None
    horizon: int | None
    contextual: bool
    ranks: Annotated[bool, Meta(description="Whether it serves lists, and so gives no verdict.")]
    numeric: Annotated[bool, Meta(description="Whether the arms were given as numbers.")]
    metric: str
    values: list[float] | None
    minimize: bool
    control: str
    margin: float
    window: Seconds
    min_duration: Seconds
    floor: float | None
    holdback: float
    rolled_out: str | None
    traffic: float
    sticky: Seconds | None
    archived: bool
    metrics: dict[str, MetricSettings]
    covariates: list[str]
    segments: list[str]
    effect: float | None
    size: int | None
    alpha: float


class Description(Settings):
    """An experiment's name, settings and size."""

    name: str
    decisions: int
    created: Timestamp


def kind_of(settings: Settings, metric: str | None) -> str | None:
    """The kind of the metric that a reward names. The store refuses an unknown name, whatever this gives for it."""
    return settings["metrics"][metric]["kind"] if metric in settings["metrics"] else settings["metric"]


class Created(Description):
    """An experiment, and whether this request made it."""

    is_new: bool


class Experiments(Struct):
    """Every experiment, in the order of their names."""

    experiments: list[Description]


class Change(TypedDict):
    """An edit that was made to the experiment."""

    at: Timestamp
    action: str
    arm: str | None


class Covariate(TypedDict):
    """A value from before the test, and whether the figures are adjusted for it."""

    covariate: str
    used: bool


class Status(TypedDict):
    """The decision, each arm's figures and the counts. Only one that tracks or chooses by context has a gain."""

    name: str
    verdict: Literal["winner", "equivalent", "continue", "untrustworthy"]
    winner: str | None
    decision: Recommendation
    ship: Annotated[str | None, Meta(description="The arm to ship.")]
    breached: Annotated[list[str], Meta(description="The arms that have been shown to breach a guardrail.")]
    held_back: Annotated[list[str], Meta(description="The arms that only an unresolved guardrail holds back.")]
    metrics: list[MetricResult]
    segments: list[Annotated[Any, either(SegmentResult, Segment)]]
    segments_differ: dict[str, bool]
    covariates: list[Covariate]
    variance_reduction: float | None
    planned_size: int | None
    trials_to_decision: int | None
    more_days: int | None
    answer_expected: Annotated[str | None, Meta(description="The date by which about half of such tests decide.")]
    alpha: float
    effect: float | None
    waiting_for: Annotated[
        str | None, Meta(description="`min_duration`, `noise`, `fading`, `late_rewards` or `linked_units`.")
    ]
    better_so_far: Annotated[str | None, Meta(description="The arm that would win if enough time had passed.")]
    withdrawn: Annotated[str | None, Meta(description="An arm that had won, and no longer does.")]
    best_paused: Annotated[str | None, Meta(description="The best arm, if it is paused or retired.")]
    headline: str
    next_step: Annotated[str | None, Meta(description="What to do next, and when to expect an answer.")]
    explanation: str | None
    warnings: list[str]
    notes: list[str]
    arms: list[ArmResult]
    control: str
    goal: str
    minimize: bool
    margin: float
    min_duration: Seconds
    final: bool
    value_remaining: float | None
    more_trials: int | None
    more_periods: int | None
    p_value: float | None
    mismatch: Mismatch | None
    dispersion: float
    decisions: int
    rewards: int
    pending: int
    late: int
    fallbacks: int
    left_out: Annotated[int, Meta(description="The units that were left out because their request timed out.")]
    unmatched: Annotated[int, Meta(description="The rewards that were ignored because their unit is not enrolled.")]
    crossed: Crossed
    periods: int
    mature_periods: int
    rolled_out: str | None
    changes: list[Change]
    settings: Settings
    gain: NotRequired[Gain | None]
    leader: NotRequired[Annotated[str | None, Meta(description="Under the goal track: the arm that looks best now.")]]
    shifts: NotRequired[list[Shift]]
