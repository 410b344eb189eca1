"""The tables and queries about people: their ids, how each stands in an experiment, and their earlier decisions."""

from collections.abc import Collection
from typing import NamedTuple

from armwise.live.store.database import Connection
from armwise.live.store.database.tables import DECISIONS, EVERY_SHELF, UNITS, SqlTable


class Standing(NamedTuple):
    """What an experiment knows of one id."""

    unit: str
    decision: int | None = None
    linked_to: str | None = None
    forced: int | None = None
    """The number of the arm that it is shown as a tester."""
    left_out: float | None = None
    """When it was left out, because its request had timed out."""


class FirstDraw(NamedTuple):
    """A decision, as far as a return visit needs it."""

    number: int
    token: int
    period: int
    eligible: str
    arm: int
    probability: float


FIRST_DRAWS = DECISIONS.only(*FirstDraw._fields)
STANDINGS = SqlTable(
    UNITS.name,
    UNITS.columns | {"forced": "BIGINT", "left_out": "DOUBLE PRECISION"},
    f"{UNITS.on_conflict}, forced = excluded.forced, left_out = excluded.left_out",
    shelved=True,
)
EXPIRED = SqlTable(
    "armwise_expired", {"unit": "TEXT", "decision": "BIGINT", "at": "DOUBLE PRECISION"}, "ON CONFLICT DO NOTHING"
)
"""The decisions that a unit had before its present one, where they do not last for ever."""


def same_person(connection: Connection, units: Collection[str], experiment: int | None) -> dict[str, set[int]]:
    """These ids and all that links join to them, each with the experiments that hold it. `None` looks in all."""
    found: dict[str, set[int]] = {}
    waiting = set(units)
    while waiting:
        found[unit := waiting.pop()] = set()
        for holder, other in connection.execute(
            f"SELECT experiment, linked_to FROM armwise_units WHERE shelf IN ({EVERY_SHELF}) AND unit = ? "
            "UNION ALL SELECT experiment, unit FROM armwise_units WHERE linked_to = ?",
            *(unit, unit),
        ):
            if experiment in (None, holder):
                found[unit].add(holder)
                if other is not None and other not in found:
                    waiting.add(other)
    return {unit: holders for unit, holders in found.items() if holders}


def forced_numbers(connection: Connection, experiment: int) -> dict[str, int]:
    """The number of the arm that each tester is shown. A linked id goes by its user's, so it is left out."""
    sql = "SELECT unit, forced FROM armwise_units WHERE experiment = ? AND forced IS NOT NULL AND linked_to IS NULL"
    return {unit: int(number) for unit, number in sorted(connection.execute(sql, experiment))}
