"""The rows of an experiment while they are being read: what is known of each, and which were left out."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armwise.errors import InputError
from armwise.metrics import Metrics
from armwise.tables.columns.names import counted
from armwise.tables.table import Table
from armwise.tables.values.distinct import Codes

KEYS = ("test", "period", "stratum", "arm")


def column_key(column: str) -> str:
    """Where `Rows` keeps the numbers of another metric's or a covariate's column."""
    return f"column {column}"


def keys_of(metrics: Metrics) -> dict[str, str]:
    """The key of every measured column, with the primary outcome first."""
    primary, *others = (*metrics.columns, *metrics.covariates)
    return {primary: "outcome", **{column: column_key(column) for column in others}}


def segment_key(column: str) -> str:
    return f"segment {column}"


@dataclass
class Rows:
    table: Table
    values: dict[str, NDArray[Any]] = field(default_factory=dict)
    """By name, an array with an item for each row. Those named in `KEYS` index `labels`."""
    labels: dict[str, list[str]] = field(default_factory=dict)
    left_out: list[tuple[str, int]] = field(default_factory=list)
    spans: dict[str, tuple[float, float]] = field(default_factory=dict)
    """By a period's label, its start and end in seconds since 1970. Empty where time is not calendar time."""

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.values[name]

    def __setitem__(self, name: str, values: NDArray[Any]) -> None:
        self.values[name] = values

    @property
    def weights(self) -> NDArray[Any] | None:
        """How many units each row stands for, or None if each is one."""
        return self.values.get("count", self.values.get("frequency", self.table.copies))

    def label(self, key: str, labels: list[str], codes: Codes) -> None:
        self.labels[key], self.values[key] = labels, codes

    def drop_unused(self, key: str) -> None:
        """Forgets the labels that no row has."""
        used = np.bincount(self[key], minlength=len(self.labels[key])) > 0
        if not used.all():
            labels = [label for label, kept in zip(self.labels[key], used, strict=True) if kept]
            self.label(key, labels, (np.cumsum(used, dtype=np.int32) - 1)[self[key]])

    def keep(self, keep: NDArray[np.bool_]) -> None:
        self.table = self.table.where(keep)
        for name, values in self.values.items():
            self.values[name] = values[keep]

    def leave_out(self, wrong: NDArray[np.bool_], reason: str) -> None:
        if not (number := self.table.count(wrong)):
            return
        if wrong.all():
            raise InputError(f"No row of {self.table.name} can be used, since {reason}. Check the columns named.")
        self.left_out.append((reason, number))
        self.table.note(f"Left out {counted(number, 'row')} where {reason}{self.table.first(wrong)}.")
        self.keep(~wrong)

    def refuse(self, wrong: NDArray[np.bool_], problem: str, *shown: NDArray[np.float64]) -> None:
        """Stops at the first wrong row. Its items of `shown` take the place of each `{}` in `problem`."""
        if wrong.any():
            at = int(wrong.argmax())
            for values in shown:
                problem = problem.replace("{}", f"{values[at]:,.10g}", 1)
            raise self.table.error(at, problem)
