"""The queries on the list of an experiment's segments, which period 0 of the terms holds."""

import secrets

from armwise.live.store.ledger import Ledger


def segment_labels(ledger: Ledger) -> list[str]:
    sql = "SELECT term FROM armwise_terms WHERE experiment = ? AND segment = '' AND period = 0"
    return [label for (label,) in ledger.connection.execute(sql, ledger.id)]


def drop_empty_segments(ledger: Ledger) -> None:
    """Erases the segments that have no unit left, whose names may be a person's. Each keeps its place in the list."""
    connection, where = ledger.connection, "armwise_terms WHERE experiment = ? AND segment"
    sql = f"SELECT segment FROM {where} > '' AND term = '' GROUP BY segment HAVING sum(value) = 0"
    for (label,) in connection.execute(sql, ledger.id) if ledger.settings.segments else ():
        connection.execute(f"DELETE FROM {where} = ?", ledger.id, label)
        connection.execute(
            "UPDATE armwise_terms SET term = ? WHERE experiment = ? AND segment = '' AND period = 0 AND term = ?",
            *(f"{label.partition('=')[0]}={secrets.token_hex(8)}", ledger.id, label),
        )
