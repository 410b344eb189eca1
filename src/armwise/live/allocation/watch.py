"""Looks for a breach of a guardrail as rewards come in, whatever sets the shares, and pauses the arm at once."""

import math
from functools import partial

from armwise.live.allocation.advancing import is_small, record_findings
from armwise.live.allocation.base import require_loaded
from armwise.live.errors import NotWarmError
from armwise.live.settings import Settings
from armwise.live.store.ledger import Ledger

PATIENCE = 10.0
FEWEST, GROWTH = 20, 0.05
"""A look waits for so many seconds, or for this many rewards and this part of all that the process has seen."""


class _Watch:
    """What one process has seen of an experiment's guardrails. Counting a reward twice only brings a look forward."""

    def __init__(self) -> None:
        self.seen = self.unexamined = 0
        self.looked = -math.inf
        self.prepared: tuple[Settings, Settings | None] | None = None
        """The settings that a look with no lock was given, and what it made of them."""

    def is_due(self, now: float) -> bool:
        enough = max(FEWEST, GROWTH * self.seen)
        return self.unexamined >= (1 if abs(now - self.looked) >= PATIENCE else enough)


def note_rewards(ledger: Ledger, count: int) -> None:
    """Counts rewards that a guardrail rests on."""
    watch = ledger.lasting("watch", _Watch)
    watch.seen += count
    watch.unexamined += count


def look_if_due(ledger: Ledger) -> None:
    """Runs once a transaction's requests are saved. A large experiment is looked at with no lock held."""
    watch = ledger.lasting("watch", _Watch) if ledger.settings.metrics else None
    if watch is None or (watch.prepared is None and not watch.is_due(ledger.now)):
        return
    require_loaded("armwise.live.allocation.evidence")
    if watch.prepared is not None:
        # That look could not see this transaction's rewards, so another is still owed.
        (given, found), watch.prepared, watch.unexamined = watch.prepared, None, 1
    elif is_small(ledger):
        (given, found), watch.unexamined = _look(ledger, locked=True), 0
    else:
        raise NotWarmError(partial(_prepare, watch, ledger))
    watch.looked = ledger.now
    if found is not None and given == ledger.settings:
        record_findings(ledger, found)
        ledger.save()


def _prepare(watch: _Watch, ledger: Ledger) -> None:
    watch.prepared = _look(ledger, locked=False)


def _look(ledger: Ledger, locked: bool) -> tuple[Settings, Settings | None]:
    from armwise.live.allocation.evidence import Review
    from armwise.live.store.history import History

    history = History(ledger) if locked else ledger.read_again(History)
    return history.settings, Review(history).with_breaches_paused()
