"""The figures of an evaluation, from which its text and charts are made."""

from dataclasses import dataclass, field
from typing import TypedDict

import numpy as np

from armwise.choices import EvaluationVerdict
from armwise.evaluation.estimates import Estimate
from armwise.evaluation.log import Array

ESTIMATORS = {"dr": "Doubly robust", "snips": "Self-normalised IPS", "ips": "IPS"}
POINTS = 300


class ArmRecord(TypedDict):
    """An arm's rows and their raw mean, and its share in the log, in the target and after weighting."""

    arm: str
    rows: int
    mean: float | None
    logged_share: float
    target_share: float | None
    weight_share: float


class PositionRecord(TypedDict):
    """The estimate from the rows of one position in a list."""

    position: int
    rows: int
    logged: float
    value: float | None
    low: float | None
    high: float | None
    effective_sample_size: float
    reliable: bool


@dataclass(frozen=True, eq=False)
class Curves:
    """The little of a log that the charts need, so that a result does not hold its rows."""

    rows: np.ndarray
    target: Array  # Running means, at those rows.
    logged: Array
    heaviest: np.ndarray  # Numbers of rows, the heaviest first.
    carried: Array  # The share of all weight that so many carry.

    @classmethod
    def of(cls, terms: Array, worth: Array, weights: Array) -> "Curves":
        rows = np.unique(np.linspace(max(1, len(terms) // 20), len(terms), POINTS).astype(int))
        heaviest = np.unique(np.geomspace(1, len(terms), POINTS).round().astype(int))
        carried = np.sort(weights)[::-1].cumsum()[heaviest - 1] / weights.sum()
        return cls(rows, terms.cumsum()[rows - 1] / rows, worth.cumsum()[rows - 1] / rows, heaviest, carried)


@dataclass(frozen=True, repr=False)
class Figures:
    """Estimates are of the mean reward of a decision, and are None where the log and the target do not overlap."""

    policy: str
    """The target, as it was given."""
    source: str
    """The log's name."""
    rows: int
    """The number of decisions."""
    reliable: bool
    """Whether the log can tell."""
    reasons: list[str]
    """Why the result is not reliable."""
    value: float | None
    """The doubly robust estimate, held within what rewards can be."""
    ips: float | None
    """The estimate by inverse propensity scoring."""
    snips: float | None
    """The same, divided by the mean weight."""
    dr: float | None
    """The doubly robust estimate."""
    logged: float
    """What the log itself earned."""
    gain: float | None
    """`value` less `logged`."""
    intervals: dict[str, tuple[float, float]]
    """For `value`, `ips`, `snips`, `dr` and `gain`."""
    effective_sample_size: float
    """How many equally weighted rows would hold as much information."""
    largest_weight: float
    """The largest ratio of the target's probability to the log's."""
    mean_weight: float
    """The mean of those ratios, which is near 1 if the probabilities are right."""
    mean_weight_p_value: float
    """The p-value of the test that the mean weight is 1."""
    unseen_share: float
    """The share of the target's choices that the log does not cover."""
    replay: dict[str, int] | None
    """The counts of a replay, if the target learns."""
    is_rate: bool
    """Whether rewards are 0 or 1."""
    minimize: bool
    """Whether lower is better."""
    arms: list[ArmRecord]
    """A record for each arm."""
    positions: list[PositionRecord]
    """For a log of lists, a record for each position, with its own estimate and interval."""
    notes: list[str]
    """How the log was read."""
    curves: Curves | None = field(compare=False)

    @property
    def low(self) -> float | None:
        """Gives the lower end of the 95% interval for `value`."""
        return self.intervals["value"][0] if self.intervals else None

    @property
    def high(self) -> float | None:
        """Gives the upper end of the 95% interval for `value`."""
        return self.intervals["value"][1] if self.intervals else None

    @property
    def repeats_the_log(self) -> bool:
        """Says whether the target is the policy that made the log, so that every weight is 1."""
        return max(abs(self.largest_weight - 1), abs(self.mean_weight - 1)) < 1e-9

    @property
    def verdict(self) -> EvaluationVerdict:
        """Says if the target is `better` or `worse` than the log's own policy, `unclear` or `unreliable`."""
        if not self.reliable:
            return "unreliable"
        if self.repeats_the_log:  # Any gain is then luck.
            return "unclear"
        low, high = self.intervals["gain"]
        margin = 1e-9 * abs(self.logged)  # This allows for rounding.
        if low <= margin and high >= -margin:
            return "unclear"
        return "better" if (low > 0) != self.minimize else "worse"

    def top_arms(self, most: int) -> list[ArmRecord]:
        """Returns all the arms or, if there are more than `most`, those that the target plays most."""
        if len(self.arms) <= most:
            return self.arms
        return sorted(self.arms, key=lambda arm: (-(arm["target_share"] or arm["weight_share"]), -arm["rows"]))[:most]

    def estimates(self) -> dict[str, Estimate]:
        """Returns each estimator's value and interval, by its title."""
        return {title: Estimate(getattr(self, name), *self.intervals[name]) for name, title in ESTIMATORS.items()}
