"""Adds up an experiment's log anew, with the code that counted it at first, and compares that with the stored sums."""

import math
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import compress
from typing import Any, cast

from armwise.live.allocation.periods import eligible_arms
from armwise.live.requests.messages import Discrepancy, Rebuilt
from armwise.live.requests.outcomes import Outcomes
from armwise.live.requests.units import linked_decisions
from armwise.live.store.database import Connection
from armwise.live.store.database.base import Row
from armwise.live.store.database.tables import FALLBACKS, SUMS, TERMS, SqlTable
from armwise.live.store.ledger import Ledger
from armwise.live.store.log import rows_between
from armwise.live.store.seats import TOTALS, Roster

DECISIONS_AT_A_TIME = 50_000
KEYS = {SUMS: ("period", "eligible", "arm"), TERMS: ("segment", "period", "eligible", "arm", "term")}
"""The tables of sums, each with the columns that name a row."""
Sums = dict[Row, dict[str, float]]


class _DryRun:
    """Stands in for a connection: it reads the store, but adds up in memory what it is given to write."""

    def __init__(self, connection: Connection) -> None:
        self.execute, self.find = connection.execute, connection.find
        self.sums: dict[SqlTable, Sums] = {table: {} for table in KEYS}

    def put(self, table: SqlTable, experiment: int, rows: Sequence[Sequence[Any]]) -> None:
        for key, added in _by_key(table, rows).items() if rows else ():
            if (sums := self.sums[table].setdefault(key, added)) is not added:
                for column, value in added.items():
                    sums[column] = max(sums[column], value, key=abs) if column == "largest" else sums[column] + value


def rebuild(ledger: Ledger, repair: bool) -> Rebuilt:
    """Only to `repair` must the experiment be locked."""
    connection = ledger.connection
    connection.allow_long_statements()
    decisions, rebuilt = _add_up(ledger)
    sql = "SELECT coalesce(max(abs(value)), 1) FROM armwise_rewards WHERE experiment = ?"
    [(largest,)] = connection.execute(sql, ledger.id)
    differences, roster = [], Roster(connection, ledger.id, ledger.settings)
    for table, names in KEYS.items():
        stored = _by_key(table, connection.execute(f"{table.select} WHERE experiment = ?", ledger.id))
        for key in sorted({*stored, *rebuilt[table]}):
            cell, right = dict(zip(names, key, strict=True)), rebuilt[table].get(key, {})
            wrong = list(_compare(roster, cell, stored.get(key, {}), right, largest))
            differences += wrong
            if wrong and repair:
                where = " = ? AND ".join(("experiment", *names))
                connection.execute(f"DELETE FROM {table.name} WHERE {where} = ?", ledger.id, *key)
                connection.put(table, ledger.id, [(*key, *right.values())] if right else [])
                if cell["eligible"]:  # This tells readers that it has changed.
                    ledger.tally(cell["period"], cell["eligible"], cell["arm"])
                ledger.revise()
    return Rebuilt(decisions, differences, repair and bool(differences))


def _add_up(ledger: Ledger) -> tuple[int, dict[SqlTable, Sums]]:
    """The number of decisions in the log, and their sums."""
    connection, decisions = ledger.connection, 0
    if ledger.settings.measures_more:
        import_module("armwise.live.requests.terms")
    ledger.connection = cast(Connection, dry_run := _DryRun(connection))
    try:
        for first in range(1, ledger.decisions + 1, DECISIONS_AT_A_TIME):
            last = min(first + DECISIONS_AT_A_TIME - 1, ledger.decisions)
            outcomes = Outcomes(ledger)
            outcomes.load(range(first, last + 1))
            with_fallbacks = {number for number, *_ in rows_between(connection, FALLBACKS, ledger.id, first, last)}
            for number, each in outcomes.recipients.items():
                tally = ledger.tally(each.period, each.eligible, each.arm)
                tally.units += 1
                tally.fallbacks += number in with_fallbacks
                tally.crossed += linked_decisions(each)[:1] != [number]
                outcomes.add_whole(number, 1)
            decisions += len(outcomes.recipients)
            outcomes.write()
            ledger.save()
    finally:
        ledger.connection = connection
    return decisions, dry_run.sums


def _by_key(table: SqlTable, rows: Sequence[Sequence[Any]]) -> Sums:
    """The rows that hold sums. Those with a period below the first are bookkeeping."""
    width, period = len(KEYS[table]), KEYS[table].index("period")
    columns = list(table.columns)[width:]
    first = TOTALS if table is SUMS else 1
    return {tuple(row[:width]): dict(zip(columns, row[width:], strict=True)) for row in rows if row[period] >= first}


def _compare(
    roster: Roster, cell: dict[str, Any], stored: dict[str, float], rebuilt: dict[str, float], largest: float
) -> Iterator[Discrepancy]:
    for column in stored or rebuilt:
        old, new = stored.get(column, 0), rebuilt.get(column, 0)
        # Adding in another order changes the last digits, and a refund leaves those of the order that it undid.
        rounding = 1e-12 * largest ** (2 if "squares" in column or "*" in cell.get("term", "") else 1)
        if isinstance(old, int) and isinstance(new, int):
            same = old == new
        else:
            same = math.isclose(*(map(abs, (old, new)) if column == "largest" else (old, new)), abs_tol=rounding)
        if not same:
            names = [*roster.names(cell["period"] or sys.maxsize), "(former arms)"]
            eligible = list(compress(names, eligible_arms(cell["eligible"], len(names)))) if cell["eligible"] else None
            metric = None
            if "term" in cell:
                metric = (cell["term"] or "units") + (f" where {cell['segment']}" if cell["segment"] else "")
            yield Discrepancy(cell["period"], names[cell["arm"]], eligible, metric, column, old, new)
