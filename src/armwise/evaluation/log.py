"""A log of decisions, as arrays with an item for each row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armwise.errors import InputError
from armwise.evaluation.stock import Stock
from armwise.evaluation.units import Units
from armwise.models.contexts import chunks
from armwise.models.encoder import Contexts, Encoder
from armwise.naming import mention
from armwise.tables import Table

MOST_FEATURE_CELLS = 500_000_000
Array = NDArray[np.float64]
Shares = Any  # `[row, arm]`, dense or sparse. A single row stands for all rows.
_BY_ROW = ("arm", "reward", "probability", "arm_probabilities", "eligible", "contexts", "units", "position", "stock")


@dataclass(frozen=True, eq=False)
class Log:
    table: Table  # The rows in use, for further columns and for errors that name a row.
    arms: tuple[str, ...]
    arm: NDArray[np.integer]
    reward: Array
    probability: Array
    arm_probabilities: Array | None = None  # Every arm's probability, `[row, arm]`, where the log has them.
    eligible: NDArray[np.bool_] | None = None
    contexts: Contexts | None = None
    values: Array | None = None  # Each arm's worth per unit of reward.
    minimize: bool = False
    pending: bool = False  # Rewards are still arriving for these rows.
    units: Units | None = None  # Where some have several rows.
    position: Array | None = None  # Each row's place in its list, as the log numbers it, where lists were shown.
    stock: Stock | None = None  # Of an experiment that ranks.

    def __len__(self) -> int:
        return len(self.arm)

    @cached_property
    def binary(self) -> bool:
        return bool(((self.reward == 0) | (self.reward == 1)).all())

    @cached_property
    def worth(self) -> Array:
        """What each row earned."""
        return self.reward if self.values is None else self.reward * self.values[self.arm]

    @cached_property
    def worth_range(self) -> tuple[float, float]:
        if self.binary:
            return 0.0, 1.0 if self.values is None else float(self.values.max())
        return float(self.worth.min()), float(self.worth.max())

    @cached_property
    def plays(self) -> NDArray[np.intp]:
        return np.bincount(self.arm, minlength=len(self.arms))

    @cached_property
    def place(self) -> NDArray[np.intp]:
        """Each row's position, counted from 0."""
        if self.position is None:
            return np.zeros(len(self), np.intp)
        return np.unique(self.position, return_inverse=True)[1]

    @cached_property
    def features(self) -> Array | None:
        if self.contexts is None:
            return None
        encoder = Encoder()
        encoder.learn_many(self.contexts)
        if len(self) * encoder.width > MOST_FEATURE_CELLS:
            raise InputError(
                f"The context makes {encoder.width:,} features for each of {len(self):,} rows, and the limit is "
                f"{MOST_FEATURE_CELLS:,} in all. Name fewer columns with {mention('context')}, or pass "
                f"{mention('context', 'none')}."
            )
        features = np.empty((len(self), encoder.width))
        for rows in chunks(len(self)):
            features[rows] = encoder.encode_many(self.contexts[rows])
        return features if encoder.width else None

    def by_arm(self, amounts: Array) -> Array:
        return np.bincount(self.arm, amounts, len(self.arms)).astype(float, copy=False)

    def inflation(self, errors: Array) -> float:
        return self.units.inflation(errors) if self.units else 1.0

    def reordered(self, order: NDArray[np.intp]) -> "Log":
        table = replace(self.table, head=self.table.frame[order], rows=np.asarray(self.table.rows)[order])
        moved: dict[str, Any] = {
            name: [part[row] for row in order] if isinstance(part, list) else part[order]
            for name in _BY_ROW
            if (part := getattr(self, name)) is not None
        }
        return replace(self, table=table, **moved)

    def with_arms(self, names: list[str]) -> "Log":
        """With further arms, which the log never played."""
        arms = tuple(dict.fromkeys([*self.arms, *names]))
        if arms == self.arms:
            return self
        wider = ((0, 0), (0, len(arms) - len(self.arms)))
        return replace(
            self,
            arms=arms,
            arm_probabilities=None if self.arm_probabilities is None else np.pad(self.arm_probabilities, wider),
            eligible=None if self.eligible is None else np.pad(self.eligible, wider, constant_values=True),
            values=None if self.values is None else np.pad(self.values, wider[1], "mean"),
        )
