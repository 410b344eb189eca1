"""Erasing a person or a whole experiment, and then the copies that the database's files still hold."""

import secrets
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from armwise.live.errors import ConflictError
from armwise.live.requests import ids
from armwise.live.requests.messages import Forgotten
from armwise.live.requests.outcomes import Outcomes
from armwise.live.requests.units import linked_decisions, read_decisions
from armwise.live.store import log
from armwise.live.store.counts import WHOLE_STORE, add_count, read_counts
from armwise.live.store.database import Connection, Database
from armwise.live.store.database.tables import UNITS, SqlTable, conversions_of
from armwise.live.store.ledger import Ledger
from armwise.live.store.people import EXPIRED, STANDINGS, Standing, same_person
from armwise.live.store.rankings import erase_rankings

if TYPE_CHECKING:
    from armwise.live.allocation.unlearning import Drafts

_OF_THE_STORE = ("armwise_schema", "armwise_experiments", "armwise_deleted")
_ANONYMOUS_EVENTS = ("", "0", "1")
"""What is stored for a reward with no id, and for a conversion."""


def forget(
    connection: Connection,
    units: Collection[str],
    experiment: int | None,
    locked: Callable[[str], Ledger],
    drafts: "Drafts",
) -> Forgotten:
    """Erases the people with these ids, from one experiment or with `None` from all. Their counts stay."""
    ledgers: dict[int, Ledger] = {}
    while True:  # A link may be made until its experiment is locked.
        person = same_person(connection, units, experiment)
        if not (further := set().union(*person.values()) - {*ledgers}):
            break
        sql = f"SELECT name, id FROM armwise_experiments WHERE id IN ({', '.join(map(str, further))})"
        ledgers |= {key: locked(name) for name, key in sorted(connection.execute(sql))}
    decisions = sum(
        _erase(ledger, [unit for unit, holders in person.items() if key in holders], drafts)
        for key, ledger in ledgers.items()
    )
    add_count(connection, WHOLE_STORE, "erasures", int(bool(person)))
    return Forgotten(len(person), decisions, sorted(ledger.name for ledger in ledgers.values()))


def _erase(ledger: Ledger, units: list[str], drafts: "Drafts") -> int:
    connection, key = ledger.connection, ledger.id
    standings = [*map(Standing._make, connection.find(STANDINGS, key, units))]
    numbers = {number for _, number, *_ in (*standings, *connection.find(EXPIRED, key, units)) if number is not None}
    numbers |= erase_rankings(ledger, units) if ledger.settings.ranks else set()
    rows, outcomes = read_decisions(ledger, numbers), Outcomes(ledger)
    outcomes.load(rows)
    outcomes.forget_traits(rows)
    outcomes.write()
    count = len(ledger.settings.kinds)
    metrics = ", ".join(map(str, range(count)))
    for recipient in outcomes.recipients.values():
        # An empty list says that the unit crossed to another's arm, which the sums count, but not to whose.
        linked = None if linked_decisions(recipient)[0] == recipient.number else "[]"
        connection.execute(
            "UPDATE armwise_decisions SET token = ?, unit = NULL, context = NULL, linked = ? "
            "WHERE experiment = ? AND number = ?",
            *(ids.ERASED, linked, key, recipient.number),
        )
        where, values = "WHERE experiment = ? AND decision = ?", (key, recipient.number)
        connection.execute(f"UPDATE armwise_fallbacks SET context = NULL {where}", *values)
        where += f" AND metric IN ({metrics})"
        for (event,) in connection.execute(f"SELECT DISTINCT event FROM armwise_rewards {where}", *values):
            if event not in _ANONYMOUS_EVENTS:
                sql = f"UPDATE armwise_rewards SET event = ? {where} AND event = ?"
                connection.execute(sql, secrets.token_hex(8), *values, event)
    for table in (UNITS, EXPIRED):
        log.delete_keys(connection, table, key, units)
    for metric in range(count):
        log.delete_keys(connection, conversions_of(metric), key, rows)
    if ledger.settings.contextual:
        from armwise.live.allocation.unlearning import forget_contexts

        described = [row for row in rows.values() if row.context is not None]
        withdrawn = len(rows) < len(numbers) or any(each.left_out for each in standings)
        if not ledger.settings.ranks:
            forget_contexts(ledger, described, withdrawn, drafts)
        elif described or withdrawn:
            from armwise.live.allocation.ranker import forget_places

            forget_places(ledger, frozenset(rows), drafts)
    return len(rows)


def delete(ledger: Ledger) -> None:
    """Removes every row of the experiment. Its name and its id are kept, so that neither is used again."""
    connection = ledger.connection
    if not ledger.settings.archived:
        raise ConflictError(f"The experiment {ledger.name!r} is still running. Archive it first, and then delete it.")
    connection.allow_long_statements()
    for table in connection.table_names():
        if table.startswith("armwise_") and table not in _OF_THE_STORE:
            rows = UNITS if table == UNITS.name else SqlTable(table, {})
            connection.execute(f"DELETE FROM {table} WHERE {rows.in_scope}", *rows.scope(ledger.id).values())
    connection.execute("DELETE FROM armwise_experiments WHERE id = ?", ledger.id)
    connection.execute("INSERT INTO armwise_deleted VALUES (?, ?, ?)", ledger.id, ledger.name, ledger.now)
    add_count(connection, WHOLE_STORE, "erasures", 1)


def scrub(database: Database) -> None:
    """Clears the files of what was erased. If that is interrupted, the next call finishes it."""

    def work(connection: Connection) -> None:
        # Both counts only grow, so two processes that scrub at once cannot overlook a third's erasure.
        counts = read_counts(connection, WHOLE_STORE)
        if counts["erasures"] > counts["scrubbed"]:
            connection.scrub()
            done = read_counts(connection, WHOLE_STORE)["scrubbed"]
            add_count(connection, WHOLE_STORE, "scrubbed", max(counts["erasures"] - done, 0))

    database.write(work)
