"""The one interface through which bandits, experiments, simulations and evaluations use a model of the reward."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from armwise.models.encoder import Encoder

Parts = dict[str, np.ndarray]
FEWEST_TRIALS, MOST_TRIALS, TRIAL_BUDGET = 200, 100_000, 2_000_000


def trials_for(arms: int, count: int) -> int:
    """How many trial rankings estimate a probability that has no formula."""
    return min(max(TRIAL_BUDGET // (arms * count), FEWEST_TRIALS), MOST_TRIALS)


class Regression(ABC):
    """A `Regression` predicts each arm's reward from a row of numbers, and chooses by that as its policy would.

    A policy's `regression` makes one. Arms are known by position. All that it has learnt lies in `cells`, so that the
    policy's compiled code can work on a copy, or on the very array. A change of size replaces that array.
    """

    arms: int
    width: int  # Of a context's row.
    cells: np.ndarray
    values: np.ndarray | None = None  # Each arm's worth per unit of reward.
    sign = 1.0  # -1 seeks low rewards.

    def aim(self, values: Sequence[float] | None, minimize: bool = False, floor: float | None = None) -> None:
        """Says what the choices should seek, and is said again after the arms change.

        `floor` is a share of uniform choices, in place of the policy's own if it has one.
        """
        self.values, self.sign = None if values is None else np.asarray(values, float), -1.0 if minimize else 1.0

    @abstractmethod
    def learn(self, features: np.ndarray, outcomes: np.ndarray) -> None:
        """Takes in rows. A row of `outcomes` is an arm, a count, its rewards' sum and squares, and a position."""

    def expect_positions(self, address: int) -> None:  # noqa: B027
        """Gives the rewards that compiled code learns next their positions, as the address of some floats, or 0."""

    @abstractmethod
    def estimates(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each arm's mean reward, and the standard deviation of that estimate, by `[context, arm]`."""

    def average(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same by arm, over a group of contexts. Unless a model knows better, their errors are taken to agree."""
        means, spreads = self.estimates(features)
        return means.mean(axis=0), spreads.mean(axis=0)

    @abstractmethod
    def chances(self, features: np.ndarray, available: np.ndarray, count: int = 1, position: int = 0) -> np.ndarray:
        """Each arm's chance of this position in a ranking of `count`. They and the mask are by `[context, arm]`."""

    @abstractmethod
    def rank(
        self, features: np.ndarray, count: int, among: np.ndarray | None, stream: np.ndarray, weighed: bool
    ) -> tuple[list[int], list[float]]:
        """Draws `count` distinct arms for one context, and if `weighed` gives the chance that each had of its place.

        `among` lists the eligible arms in order, at least `count` of them. `stream` is four 32-bit words, and moves on.
        """

    @abstractmethod
    def check_size(self, arms: int, width: int, arm_width: int = 0) -> None:
        """Refuses a size that it could not grow to."""

    @abstractmethod
    def widen(self, width: int) -> None:
        """Adds columns to the context, which were zero in every earlier row."""

    @abstractmethod
    def add_arm(self, features: np.ndarray | None = None) -> None:
        """Adds an arm at the end. Its features may have further columns, which are zero for the other arms."""

    @abstractmethod
    def remove_arm(self, arm: int) -> None:
        """The later arms move up."""

    @abstractmethod
    def replace_arm(self, arm: int, features: np.ndarray | None = None) -> None:
        """Gives a new arm the position of one that has gone."""

    @abstractmethod
    def parts(self) -> Parts:
        """All that it has learnt, by name, in a form that does not depend on the layout of `cells`."""

    def stored(self) -> Parts:
        """As much of `parts` as a model that is taught only through `learn` needs."""
        return self.parts()

    @abstractmethod
    def restore(self, parts: Mapping[str, np.ndarray]) -> None:
        """Takes on what `parts` or `stored` gave. Damaged ones raise a KeyError, IndexError or ValueError."""

    @abstractmethod
    def constants(self) -> dict[str, Any]:
        """The constants through which a policy's compiled methods reach the model."""

    def singles_out(self, features: np.ndarray, arms: Sequence[int], encoder: Encoder) -> bool:
        """Whether it may hold more of these rows than their part in a crowd's sums: a rare name, or a very value."""
        return True

    def _checked(self, features: np.ndarray) -> np.ndarray:
        """Compiled code trusts the shape."""
        return np.ascontiguousarray(features, float).reshape(len(features), self.width)
