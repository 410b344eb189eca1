"""Reads back the changes that an experiment has been through."""

from typing import NamedTuple

from armwise.live.settings import Settings
from armwise.live.store.ledger import Ledger


class Change(NamedTuple):
    at: float
    action: str
    arm: str | None
    before: Settings | None = None
    after: Settings | None = None
    """The settings on either side, if the action names no arm. An experiment that ranks keeps none."""


def latest_changes(ledger: Ledger, most: int) -> tuple[list[Change], int]:
    """The latest changes, newest first, and how many there are in all. The creation counts as the first."""
    rows = ledger.connection.execute(
        "SELECT number, at, action, arm FROM armwise_changes WHERE experiment = ? ORDER BY number DESC LIMIT ?",
        *(ledger.id, most),
    )
    changes = [
        Change(at, action, arm)
        if arm is not None
        else Change(at, action, None, _settings_after(ledger, number - 1), _settings_after(ledger, number))
        for number, at, action, arm in rows
    ]
    if len(rows) < most:
        changes.append(Change(ledger.created, "create", None, None, _settings_after(ledger, -1)))
    return changes, rows[0][0] + 2 if rows else 1


def _settings_after(ledger: Ledger, number: int) -> Settings | None:
    found = ledger.connection.execute(
        "SELECT settings FROM armwise_changes WHERE experiment = ? AND number = ?", ledger.id, number
    )
    [(text,)] = found or ledger.connection.execute("SELECT definition FROM armwise_experiments WHERE id = ?", ledger.id)
    return Settings.from_json(text) if text.startswith('{"arms"') else None
