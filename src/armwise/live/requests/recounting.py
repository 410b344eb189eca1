"""Counts the late rewards that a longer window takes in."""

from msgspec.structs import replace

from armwise.live.requests.outcomes import Outcomes
from armwise.live.store import log
from armwise.live.store.ledger import Ledger

DECISIONS_AT_A_TIME = 50_000


def recount(ledger: Ledger) -> None:
    """Leaves the sums as they would be, had the window always been as long as it is now."""
    window = ledger.settings.window
    for metric in range(len(ledger.settings.kinds)):
        numbers = log.late_within(ledger.connection, ledger.id, metric, window)
        for start in range(0, len(numbers), DECISIONS_AT_A_TIME):
            outcomes = Outcomes(ledger, metric)
            outcomes.load(numbers[start : start + DECISIONS_AT_A_TIME])
            for number, events in outcomes.events.items():
                for name, event in events.items():
                    if event.late and event.at <= outcomes.recipients[number].at + window:
                        outcomes.put(number, name, replace(event, late=0))
            outcomes.write()
