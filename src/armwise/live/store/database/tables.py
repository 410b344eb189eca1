"""The tables that are read and written in bulk. Their first column is the experiment, and their second the key."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

SHELVES = 64
"""Finding a unit in all experiments takes one probe a shelf. With one shelf, old units would slow every new batch."""
EVERY_SHELF = ", ".join(map(str, range(SHELVES)))


@dataclass(frozen=True, eq=False)  # Hashed by identity, so that its statements can be cached cheaply.
class SqlTable:
    name: str
    columns: dict[str, str]
    """Every column after `experiment`, with its type."""
    on_conflict: str = ""
    shelved: bool = False
    """Whether the primary key starts with the experiment's shelf, so that a key can be found in all experiments."""
    metric: int | None = None
    """The position of the one metric whose rows are meant, in a table that holds several."""

    def scope(self, experiment: int) -> dict[str, int]:
        """The columns that are the same in all of an experiment's rows."""
        if self.metric is not None:
            return {"experiment": experiment, "metric": self.metric}
        return {"experiment": experiment, "shelf": experiment % SHELVES} if self.shelved else {"experiment": experiment}

    @property
    def key(self) -> str:
        return next(iter(self.columns))

    @property
    def select(self) -> str:
        """The start of a query for whole rows."""
        return f"SELECT {', '.join(self.columns)} FROM {self.name}"

    @property
    def in_scope(self) -> str:
        """The condition on the columns of `scope`, with `?` for each of its values."""
        return " AND ".join(f"{column} = ?" for column in self.scope(0))

    def only(self, *columns: str) -> "SqlTable":
        """The table with just these columns, for reading."""
        return SqlTable(self.name, {column: self.columns[column] for column in columns})


def _columns(**types: type) -> dict[str, str]:
    return {name: {int: "BIGINT", float: "DOUBLE PRECISION", str: "TEXT"}[kind] for name, kind in types.items()}


def _adding(table: str, *columns: str) -> str:
    return ", ".join(f"{column} = {table}.{column} + excluded.{column}" for column in columns)


class DecisionRow(NamedTuple):
    number: int
    token: int
    unit: str | None
    at: float
    period: int
    eligible: str
    arm: int
    probability: float
    context: str | None
    probabilities: str | None


DECISIONS = SqlTable(
    "armwise_decisions",
    _columns(number=int, token=int, unit=str, at=float, period=int, eligible=str, arm=int, probability=float)
    | _columns(context=str, probabilities=str),
)


class Recipient(NamedTuple):
    """A decision, as far as its rewards need it."""

    number: int
    token: int
    at: float
    period: int
    eligible: str
    arm: int
    linked: str | None
    """Set once a link has joined two units that both had a decision, as a JSON list.

    It starts with the decision that the user kept. That decision's own list goes on with the others, as they came.
    """


RECIPIENTS = SqlTable(
    "armwise_decisions", _columns(number=int, token=int, at=float, period=int, eligible=str, arm=int, linked=str)
)
FALLBACKS = SqlTable("armwise_fallbacks", _columns(decision=int, arm=int, at=float, probability=float, context=str))


class TraitsRow(NamedTuple):
    """A decision, as far as the terms need it."""

    number: int
    period: int
    eligible: str
    arm: int
    context: str | None = None


TRAITS = DECISIONS.only(*TraitsRow._fields)
TERMS = SqlTable(
    "armwise_terms",
    _columns(segment=str, period=int, eligible=str, arm=int, term=str, value=float, late=float, inferred=float),
    "ON CONFLICT (experiment, segment, period, eligible, arm, term) DO UPDATE SET "
    + _adding("armwise_terms", "value", "late", "inferred"),
)
"""The sums of the further metrics and the covariates: of one column, or of a product `a*b`. With each is what the late
rewards would add to it, and what it owes to guesses about linked units. A segment is `column=value`, or empty for
all units. Period 0 has no sums: its terms list the segments that are kept apart."""


@cache
def rewards_of(metric: int) -> SqlTable:
    """The rewards of the metric at this position."""
    return SqlTable(
        "armwise_rewards",
        _columns(decision=int, event=str, value=float, at=float, late=int, inferred=int),
        "ON CONFLICT (experiment, metric, decision, event) DO UPDATE "
        "SET at = excluded.at, late = excluded.late, inferred = excluded.inferred",
        metric=metric,
    )


def conversions_of(metric: int) -> SqlTable:
    """The events' ids that a metric's conversions came with. They are kept only where decisions expire."""
    return rewards_of(-1 - metric)


REWARDS = rewards_of(0)
UNITS = SqlTable(
    "armwise_units",
    _columns(unit=str, decision=int, linked_to=str),
    "ON CONFLICT (shelf, unit, experiment) DO UPDATE SET decision = excluded.decision, linked_to = excluded.linked_to",
    shelved=True,
)
LESSONS = SqlTable(
    "armwise_lessons",
    _columns(decision=int, units=int, total=float, squares=float),
    f"ON CONFLICT (experiment, decision) DO UPDATE SET {_adding('armwise_lessons', 'units', 'total', 'squares')}",
)
"""What rewards have added to each decision since a contextual experiment's model was last stored."""
_SUMS = (
    _columns(units=int, answered=int, rewards=int, late=int, fallbacks=int, total=float, squares=float, largest=float)
    | _columns(late_answered=int, late_total=float, late_squares=float)
    | _columns(crossed=int, inferred_total=float, inferred_squares=float)
)
SUMS = SqlTable(
    "armwise_sums",
    _columns(period=int, eligible=str, arm=int) | _SUMS,
    "ON CONFLICT (experiment, period, eligible, arm) DO UPDATE SET "
    + _adding("armwise_sums", *(name for name in _SUMS if name != "largest"))
    + ", largest = CASE WHEN abs(excluded.largest) > abs(armwise_sums.largest)"
    " THEN excluded.largest ELSE armwise_sums.largest END",
)
