"""An experiment's changes as plain sentences, each with its time and with who made it."""

from collections.abc import Callable
from typing import NamedTuple

from armwise.durations import in_words
from armwise.live.settings import Settings
from armwise.live.store.changelog import Change, latest_changes
from armwise.live.store.ledger import Ledger
from armwise.service.labels import FIELDS

MOST_SHOWN = 100
_BY_A_PERSON = {
    "create": "Created the experiment.",
    "add": "Added “{arm}”.",
    "pause": "Paused “{arm}”.",
    "resume": "Resumed “{arm}”.",
    "retire": "Retired “{arm}” for good.",
    "roll out": "Rolled out “{arm}” to everyone.",
    "undo roll-out": "Undid the roll-out.",
    "set traffic": "Changed the traffic.",
    "set shares": "Changed the shares.",
    "set window": "Lengthened the window.",
    "adjust": "Changed the settings.",
    "archive": "Archived the experiment.",
    "unarchive": "Brought the experiment back from the archive.",
}
_BY_ARMWISE = {
    "breach": "Paused “{arm}”, which breached a guardrail.",
    "drop": "Took “{arm}” out of the running, since it was shown to be worse.",
    "return": "Put “{arm}” back in the running.",
    "give up": "Found that “{arm}” should not replace the control.",
    "clear to ship": "Found that “{arm}” is ready to ship.",
    "start ranking": "Began to serve ranked lists, since one was asked for.",
}


def _percent(part: float) -> str:
    return f"{100 * part:.4g}%"


_SETTINGS: dict[str, Callable[[Settings], str]] = {
    "traffic": lambda settings: _percent(settings.traffic),
    "shares": lambda settings: " / ".join(map(_percent, settings.shares or ())),
    "window": lambda settings: in_words(settings.window),
    "min_duration": lambda settings: in_words(settings.min_duration),
    "floor": lambda settings: _percent(settings.equal_part),
    "holdback": lambda settings: _percent(settings.holdback),
    "sticky": lambda settings: "for ever" if settings.sticks_for is None else in_words(settings.sticks_for),
    "effect": lambda settings: _percent(settings.effect) if settings.effect else "none",
    "size": lambda settings: f"{settings.size:,}" if settings.size else "none",
}


class Event(NamedTuple):
    at: float
    is_automatic: bool
    sentence: str


class Events(NamedTuple):
    latest: list[Event]
    earlier: int
    """How many are left out."""


def events(ledger: Ledger) -> Events:
    changes, total = latest_changes(ledger, MOST_SHOWN)
    latest = [Event(change.at, change.action in _BY_ARMWISE, _sentence(change)) for change in changes]
    return Events(latest, total - len(latest))


def _sentence(change: Change) -> str:
    before, after = change.before, change.after
    if before and after:
        edits = [
            f"Changed “{FIELDS[name]}” from {shown(before)} to {shown(after)}."
            for name, shown in _SETTINGS.items()
            if shown(before) != shown(after)
        ]
        if edits:
            return " ".join(edits)
    return (_BY_A_PERSON | _BY_ARMWISE)[change.action].format(arm=change.arm)
