"""The queries on an experiment's log that go beyond finding rows by key."""

from collections.abc import Collection, Iterator, Sequence

import msgspec

from armwise.live.store.database import Connection
from armwise.live.store.database.base import Row
from armwise.live.store.database.tables import SqlTable

Cell = tuple[int, str, int]
"""A row of the sums: its period, eligible set and arm."""

_REWARDS_WITH_DECISIONS = (
    "armwise_rewards AS reward CROSS JOIN armwise_decisions AS drawn "
    "WHERE reward.experiment = ? AND metric = ? AND drawn.experiment = reward.experiment "
    "AND drawn.number = reward.decision"
)


def rows_between(connection: Connection, table: SqlTable, experiment: int, first: int, last: int) -> list[Row]:
    """The table's rows for the decisions from `first` to `last`, in their order."""
    sql = f"{table.select} WHERE {table.in_scope} AND {table.key} BETWEEN ? AND ? ORDER BY {table.key}"
    return connection.execute(sql, *table.scope(experiment).values(), first, last)


def first_number(connection: Connection, experiment: int) -> int:
    """The number of the log's first decision, or 0. It is above 1 if the earliest units were left out."""
    sql = "SELECT coalesce(min(number), 0) FROM armwise_decisions WHERE experiment = ?"
    return connection.execute(sql, experiment)[0][0]


def delete_keys(connection: Connection, table: SqlTable, experiment: int, keys: Collection[object]) -> None:
    listed = list(keys)
    for start in range(0, len(listed), 500):
        some = listed[start : start + 500]
        sql = f"DELETE FROM {table.name} WHERE {table.in_scope} AND {table.key} IN ({', '.join('?' * len(some))})"
        connection.execute(sql, *table.scope(experiment).values(), *some)


def set_linked(connection: Connection, experiment: int, decision: int, linked: Sequence[int]) -> None:
    sql = "UPDATE armwise_decisions SET linked = ? WHERE experiment = ? AND number = ?"
    connection.execute(sql, msgspec.json.encode(linked).decode(), experiment, decision)


def late_within(connection: Connection, experiment: int, metric: int, window: float) -> list[int]:
    """The decisions with a reward that is marked late, though it happened inside this window."""
    sql = f"SELECT DISTINCT decision FROM {_REWARDS_WITH_DECISIONS} AND late = 1 AND reward.at <= drawn.at + ?"
    return sorted(number for (number,) in connection.execute(sql, experiment, metric, window))


def replace_largest(connection: Connection, experiment: int, cell: Cell, lost: float, aggregate: str) -> None:
    """Finds the cell's largest outcome anew, if it was one of the size `lost`, which a refund has since reduced."""
    where = "WHERE experiment = ? AND period = ? AND eligible = ? AND arm = ?"
    sql = f"SELECT largest, answered, total FROM armwise_sums {where}"
    [(stored, answered, total)] = connection.execute(sql, experiment, *cell)
    if abs(stored) > lost * (1 + 1e-9):  # The databases add up in their own order, so the last digits may differ.
        return
    largest = total if answered == 1 else 0.0
    for outcome in _largest_outcomes(connection, experiment, cell, aggregate) if answered > 1 else ():
        largest = max(largest, outcome, key=abs)
        if abs(largest) >= abs(stored):  # With one price for all, the first rows settle it.
            break
    connection.execute(f"UPDATE armwise_sums SET largest = ? {where}", largest, experiment, *cell)


def _largest_outcomes(connection: Connection, experiment: int, cell: Cell, aggregate: str) -> Iterator[float]:
    """The outcome farthest from zero in each stretch of the cell's period."""
    sql = "SELECT start, capacity FROM armwise_periods WHERE experiment = ? AND number = ?"
    [(start, capacity)] = connection.execute(sql, experiment, cell[0])
    step = 100
    end = next((following for following, _ in connection.execute(sql, experiment, cell[0] + 1)), start + capacity)
    while start < end:
        [extremes] = connection.execute(
            f"SELECT max(outcome), min(outcome) FROM (SELECT {aggregate}(value) AS outcome "
            f"FROM {_REWARDS_WITH_DECISIONS} AND decision > ? AND decision <= ? AND number > ? AND number <= ? "
            "AND late = 0 AND period = ? AND eligible = ? AND arm = ? GROUP BY decision) AS outcomes",
            *(experiment, 0, start, start + step, start, start + step, *cell),
        )
        yield max((outcome or 0.0 for outcome in extremes), key=abs)
        start, step = start + step, 4 * step
