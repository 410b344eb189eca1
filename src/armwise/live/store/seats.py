"""Positions that are used again. To track or rank, a new arm takes a retired arm's, so nothing grows with age.

The log then names an arm by its position and the period, and this table says who held a position before.
"""

import sys
from bisect import bisect_right

from msgspec.structs import replace

from armwise.live.settings import Arm, Settings
from armwise.live.store.database import Connection
from armwise.live.store.database.base import Row
from armwise.live.store.database.tables import SUMS, SqlTable

TOTALS, FORMER = 0, -1
"""Period 0 of the sums holds each arm's totals, and position -1 those of all arms that gave up their positions."""
_FORMER_ARMS = SqlTable(
    "armwise_former_arms",
    {"name": "TEXT", "number": "BIGINT", "position": "BIGINT", "since": "BIGINT", "value": "DOUBLE PRECISION"},
)


def read_totals(connection: Connection, experiment: int) -> list[Row]:
    return connection.execute(f"{SUMS.select} WHERE experiment = ? AND period = {TOTALS}", experiment)


def is_former(connection: Connection, experiment: int, name: str) -> bool:
    return bool(connection.find(_FORMER_ARMS, experiment, [name]))


def former_tenure(connection: Connection, experiment: int, name: str) -> tuple[int, range]:
    """The position that a former arm held, and the periods in which it did, up to any later former arm's."""
    [(_, number, position, since, _)] = connection.find(_FORMER_ARMS, experiment, [name])
    sql = "SELECT min(since) FROM armwise_former_arms WHERE experiment = ? AND position = ? AND number > ?"
    [(until,)] = connection.execute(sql, experiment, position, number)
    return position, range(since, sys.maxsize if until is None else until)


def former_name(connection: Connection, experiment: int, position: int, period: int) -> str:
    sql = "SELECT name FROM armwise_former_arms WHERE experiment = ? AND position = ? AND since <= ?"
    return connection.execute(f"{sql} ORDER BY number DESC LIMIT 1", experiment, position, period)[0][0]


def seated(connection: Connection, experiment: int, settings: Settings, period: int) -> Settings:
    """The settings with their last arm, which is new, in a retired arm's position from `period` on, if there is one."""
    *arms, new = settings.arms
    new = replace(new, number=max(settings.numbers[:-1]) + 1, since=period)
    if (position := settings.vacancy) is None:
        return replace(settings, arms=(*arms, new))
    old, arms[position] = arms[position], new
    connection.put(_FORMER_ARMS, experiment, [(old.name, settings.numbers[position], position, old.since, old.value)])
    where = f"WHERE experiment = ? AND period = {TOTALS} AND eligible = '' AND arm = ?"
    totals = connection.execute(f"{SUMS.select} {where}", experiment, position)
    connection.execute(f"DELETE FROM armwise_sums {where}", experiment, position)
    connection.put(SUMS, experiment, [(TOTALS, "", FORMER, *row[3:]) for row in totals])
    return replace(settings, arms=tuple(arms))


class Roster:
    """Every arm that an experiment has had. Unlike all else, it grows with them, so only whole-log jobs read it."""

    def __init__(self, connection: Connection, experiment: int, settings: Settings) -> None:
        sql = f"{_FORMER_ARMS.select} WHERE experiment = ?"
        found = {
            number: (position, Arm(name, "retired", value, since=since))
            for name, number, position, since, value in connection.execute(sql, experiment)
        } | dict(zip(settings.numbers, enumerate(settings.arms), strict=True))
        self.positions = [found[number][0] for number in range(len(found))]
        self.settings = replace(settings, arms=tuple(found[number][1] for number in range(len(found))))
        """The settings with all of them, in the order in which they came."""
        self._holders: list[list[int]] = [[] for _ in settings.arms]
        for number, position in enumerate(self.positions):
            self._holders[position].append(number)

    def number(self, position: int, period: int) -> int:
        """The place in `settings` of the arm that held this position in this period."""
        holders, arms = self._holders[position], self.settings.arms
        return holders[max(bisect_right(holders, period, key=lambda number: arms[number].since) - 1, 0)]

    def names(self, period: int) -> list[str]:
        """The arms of this period, by position."""
        return [self.settings.arms[self.number(position, period)].name for position in range(len(self._holders))]
