"""Everything that is known about one test, for its document to draw on."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple, cast

import numpy as np

from armwise.analysis.estimates import Estimate
from armwise.analysis.words import Words
from armwise.choices import Recommendation, Verdict
from armwise.inference import Posterior, Settings, Sums, p_best
from armwise.inference.inputs import ratio
from armwise.inference.judging import Standing
from armwise.inference.posteriors import Array
from armwise.metrics import Metric
from armwise.records import ArmFigures, Compared, MetricArm, MetricResult, Mismatch, SegmentResult
from armwise.report.numbers import shortened_apart

MOST_ARMS_DRAWN, MOST_CONTENDERS_DRAWN = 10, 30
LONGEST_NAME = 44
_COMPARED = tuple(Compared.__annotations__)


class OwnCounts(NamedTuple):
    """Each arm's figures as they were counted."""

    trials: Array
    mature_trials: Array
    total: Array

    @classmethod
    def of(cls, trials: Array, total: Array, mature: Array | None) -> "OwnCounts":
        """From sums as [row, arm]."""
        return cls(trials.sum(0), (trials if mature is None else trials[mature]).sum(0), total.sum(0))


class Live(NamedTuple):
    """What only a live experiment knows of itself."""

    now: float
    window: float
    archived: bool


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
    retired: Array | None = None
    for_good: Array | None = None
    spared: Array | None = None
    breached: Array | None = None
    excused: Array | None = None
    given_up: Array | None = None
    shipped: Array | None = None
    outcome: str | None = None
    """What is measured, as the table names it, for the headline."""
    objection: str | None = None
    """The way of counting that speaks for the `spared` arms: `late_rewards` or `linked_units`."""
    own: OwnCounts | None = None
    """Given where `sums` were restated, because the eligible sets vary."""
    words: Words = field(default_factory=Words)
    rolled_out: int | None = None
    arms_are_prices: bool = False
    live: Live | None = None

    @cached_property
    def labels(self) -> Sequence[str]:
        """The arms' names, short enough for a sentence."""
        fit = all(len(name) <= LONGEST_NAME for name in self.names)
        return self.names if fit else shortened_apart(self.names, LONGEST_NAME)

    @property
    def archived(self) -> bool:
        return self.live is not None and self.live.archived

    def pooled(self) -> "Test":
        """The same test as one period."""
        sums = self.sums
        whole, largest = sums.map(lambda part: part.sum(-2, keepdims=True)), sums.largest
        if largest is not None:
            largest = np.take_along_axis(largest, np.abs(largest).argmax(0)[None], 0)
        pooled = Sums(whole.trials, whole.total, whole.squares, largest=largest, offset=sums.offset)
        mature = None if self.mature is None else np.array([self.mature.all()])
        return replace(
            self, sums=replace(pooled, terms=whole.terms, segments=whole.segments), periods=None, mature=mature
        )

    @property
    def standing(self) -> Standing:
        return cast(Standing, {name: getattr(self, name) for name in Standing.__annotations__})

    @property
    def control(self) -> int:
        return self.settings.control or 0

    @property
    def binary(self) -> bool:
        return self.sums.squares is None and not self.is_ratio

    @property
    def is_ratio(self) -> bool:
        return self.settings.metrics.primary.denominator is not None

    @property
    def reads_as_ratio(self) -> bool:
        """A mean over the units whose value is known is computed as a ratio, and is still a mean to its reader."""
        return self.settings.metrics.primary.name != self.settings.metrics.primary.numerator

    def name_of(self, metric: Metric) -> str:
        return self.outcome if self.outcome and metric.name == "reward" and metric.role == "primary" else metric.name

    @property
    def is_rate(self) -> bool:
        """Whether the arms' worths are shown as percentages."""
        return self.binary and not self.settings.values

    @property
    def measure(self) -> str:
        if self.settings.values:
            return f"worth per {self.words.unit}"
        return "rate" if self.binary else "ratio" if self.reads_as_ratio else "mean"

    @cached_property
    def period_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(() if self.periods is None else self.periods))


def stacked(tests: Sequence[Test]) -> Sums:
    """The sums of tests of one shape, as [test, row, arm]."""
    first = replace(tests[0].sums, segments=())
    if len(tests) == 1:
        return first.map(lambda part: part[None])
    names = [name for name in ("trials", "total", "squares", "largest", "arrived") if getattr(first, name) is not None]
    parts: dict[str, Any] = {name: np.array([getattr(test.sums, name) for test in tests]) for name in names}
    return replace(first, **parts)


class Obstacle(NamedTuple):
    """What keeps a clear gap in a table of totals from counting."""

    cause: str
    """The allowance for `noise`, or that for `delay`."""
    remedy: str
    """What would decide the test now: `dated_by`, `pooled`, a row for each of the `units`, or nothing."""


@dataclass(frozen=True)
class Advice:
    """The decision on one test."""

    decision: Recommendation
    ship: int | None
    standings: list[str]
    """What each arm has been shown to be, as a word of `advice.STANDINGS`, or `out`."""
    ended: bool
    size: int | None
    waiting_for: str | None
    seconds_left: float
    more_trials: int | None
    more_days: int | None
    days_to_end: int | None


@dataclass(frozen=True)
class MetricFigures:
    """What is known beyond the primary metric over the whole test."""

    others: list[MetricResult] = field(default_factory=list)
    segments: list[SegmentResult] = field(default_factory=list)
    rates: frozenset[str] = frozenset()
    """The names of the metrics whose outcomes are 0 or 1."""
    covariates: dict[str, bool] = field(default_factory=dict)
    """Whether each one was used."""
    variance_reduction: float | None = None
    rests_on_imbalance: bool = False
    """A gap on the primary metric would count, but for an improbable imbalance in the covariates."""
    moved_segments: list[str] = field(default_factory=list)
    """The segment columns in which the arms' units differ."""
    moments: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The mean and a unit's variance, as they were judged, of the primary metric and of each guardrail."""


@dataclass(frozen=True)
class Findings:
    test: Test
    advice: Advice
    figures: MetricFigures
    verdict: Verdict
    winner: int | None
    leader: int
    """The contender with the highest P(best), which may not be the one that is `ahead`."""
    arms: list[ArmFigures]
    posterior: Posterior
    value_remaining: float | None
    more_trials: int | None
    more_periods: int | None
    dispersion: float
    delay: int
    shares_moved: bool
    adjusted: bool
    """The means as they were counted would mislead, so the adjusted ones are shown."""
    obstacle: Obstacle | None
    p_value: float | None = None
    mismatch: Mismatch | None = None
    waiting_for: str | None = None
    """What holds back a finding that the bound alone would make: `min_duration`, `noise`, `fading` or an objection.
    Or `guardrail`, where only that holds back the decision."""
    seconds_left: float = 0.0
    better_so_far: int | None = None
    withdrawn: int | None = None
    changed_at: float | None = None
    reopened: bool = False
    """The leader's own mean fell, so that dropped arms get a contender's traffic."""
    best_paused: int | None = None

    @cached_property
    def worths(self) -> tuple[float | None, ...]:
        """Each arm's mean on the primary metric, as it is shown, times any value."""
        worths = []
        for arm in self.arms:
            mean = arm["adjusted_mean"] if self.adjusted and arm["adjusted_mean"] is not None else arm["mean"]
            worths.append(None if mean is None else mean * arm.get("value", 1))
        return tuple(worths)

    def estimate(self, arm: int) -> Estimate:
        return Estimate.of(self.arms[arm], self.worths[arm])

    @property
    def estimates(self) -> list[Estimate]:
        return [*map(Estimate.of, self.arms, self.worths)]

    @cached_property
    def chances(self) -> tuple[float, ...]:
        """P(best) as it is shown: an arm that a guardrail has stopped takes none from those that can be shipped."""
        if not (stopped := self.with_status("breached")):
            return tuple(arm["p_best"] for arm in self.arms)
        chances = np.array([arm["p_best"] for arm in self.arms])
        if chances[stopped].any():
            chances[stopped] = 0
            if self.changed_at is None:
                chances = p_best(self.posterior, self.test.settings.minimize, chances > 0)
        return tuple(ratio(chances, chances.sum()).tolist())

    def best_of(self, arms: Sequence[int]) -> int | None:
        """The one that is shown with the best worth, among those of these arms that can be compared."""
        compared = [at for at in arms if self.arms[at]["adjusted_mean"] is not None]
        return max(compared, key=self.merit, default=None)

    def merit(self, arm: int) -> float:
        """Its worth as it is shown, with the sign that makes more better. One with no results comes last."""
        if (worth := self.worths[arm]) is None:
            return -math.inf
        return -worth if self.test.settings.minimize else worth

    def with_status(self, *statuses: str) -> list[int]:
        return [at for at, arm in enumerate(self.arms) if arm["status"] in statuses]

    def standing(self, *standings: str) -> list[int]:
        return [at for at, standing in enumerate(self.advice.standings) if standing in standings]

    @cached_property
    def ahead(self) -> int | None:
        """The contender that is shown with the best worth."""
        return self.best_of(self.with_status("contending", "winner"))

    @property
    def chosen(self) -> int | None:
        """The arm to ship, or the control if it is to be kept."""
        return self.test.control if self.advice.decision == "keep" else self.advice.ship

    @cached_property
    def trials(self) -> float:
        return sum(arm["trials"] for arm in self.arms)

    @property
    def metrics(self) -> list[MetricResult]:
        arms = [cast(MetricArm, dict(zip(_COMPARED, itemgetter(*_COMPARED)(arm), strict=True))) for arm in self.arms]
        primary = MetricResult(metric=self.test.name_of(self.test.settings.metrics.primary), role="primary", arms=arms)
        return [primary, *map(deepcopy, self.figures.others)]

    @property
    def waits_for_slow_rewards(self) -> bool:
        uneven = self.test.sums.uneven
        return uneven is not None and bool(uneven.any())

    def shown(self, room: int = MOST_ARMS_DRAWN) -> list[int]:
        """The arms that a chart has room for: the control and the contenders, and then the best of the others."""
        seen = [at for at, arm in enumerate(self.arms) if arm["trials"]]
        contenders = sorted(self.with_status("contending", "winner"), key=lambda at: -self.arms[at]["p_best"])
        first = [at for at in dict.fromkeys([self.test.control, *contenders]) if self.arms[at]["trials"]]
        best = sorted(seen, key=self.merit, reverse=True)
        return sorted([*dict.fromkeys([*first, *best])][: max(room, min(len(first), MOST_CONTENDERS_DRAWN))])


def plain(values: Array) -> list[Any]:
    if values.dtype.kind != "f":
        return values.tolist()
    largest = np.abs(values).max(initial=0)
    if not math.isfinite(largest):
        return np.where(np.isfinite(values), values, np.array(None)).tolist()
    return (values.astype(int) if 1 < largest < 2**53 and (values == values.round()).all() else values).tolist()


def rounded_up(units: float, digits: int = 2) -> int:
    step = 10 ** max(0, math.floor(math.log10(max(units, 1))) + 1 - digits)
    return math.ceil(units / step) * step
