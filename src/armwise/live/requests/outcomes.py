"""The rewards of some decisions, and what a change in them adds to the sums."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from armwise.live.allocation.base import require_loaded
from armwise.live.metrics import METRICS, NOTHING, Event, Outcome, outcome_of
from armwise.live.store import log
from armwise.live.store.database.tables import RECIPIENTS, Recipient, TraitsRow, rewards_of
from armwise.live.store.ledger import Ledger, Tally
from armwise.live.store.segments import drop_empty_segments


class Outcomes:
    """One metric's events, of the decisions that a transaction rewards. Change them with `put`, then call `write`."""

    def __init__(self, ledger: Ledger, position: int = 0) -> None:
        self._ledger, self.position, self._table = ledger, position, rewards_of(position)
        self.name, self.kind = [*ledger.settings.kinds.items()][position]
        self._metric = METRICS[self.kind]
        self._wholes: dict[tuple[int, bool], list[int]] = defaultdict(list)
        self.recipients: dict[int, Recipient] = {}
        self.events: dict[int, dict[str, Event]] = {}
        self._before: dict[int, Outcome] = {}
        self._changed: dict[tuple[int, str], Event] = {}

    def load(self, numbers: Collection[int]) -> None:
        """Reads those of the decisions that exist."""
        connection, experiment = self._ledger.connection, self._ledger.id
        found = {row[0]: Recipient._make(row) for row in connection.find(RECIPIENTS, experiment, numbers)}
        self.recipients |= found
        self.events |= {number: {} for number in found}
        for number, name, *event in connection.find(self._table, experiment, found):
            self.events[number][name] = Event(*event)

    def put(self, number: int, name: str, event: Event) -> None:
        events = self.events[number]
        if number not in self._before:
            self._before[number] = outcome_of(self._metric, events.values()) if events else NOTHING
        events[name] = self._changed[number, name] = event

    def add_whole(self, number: int, sign: int = 1) -> None:
        """Adds all that a loaded decision's stored events come to, in every metric, or with -1 takes it away.

        Call `write` while its rows are still stored. The largest outcome is only ever raised.
        """
        recipient, events = self.recipients[number], self.events[number]
        self._wholes[sign, False].append(number)
        if events:
            tally = self._ledger.tally(recipient.period, recipient.eligible, recipient.arm)
            _add_change(tally, NOTHING, outcome_of(self._metric, events.values()), sign)

    def forget_traits(self, numbers: Collection[int]) -> None:
        """Counts these decisions as if they had come with no context. Call `write` before their contexts are erased."""
        if self._ledger.settings.reads_context:
            self._wholes[-1, False] += numbers
            self._wholes[1, True] += numbers

    def write(self) -> None:
        ledger = self._ledger
        rows = [(*key, each.value, each.at, each.late, each.inferred) for key, each in self._changed.items()]
        ledger.connection.put(self._table, ledger.id, rows)
        if ledger.settings.measures_more:
            self._write_terms()
        if self.position == 0:
            self._write_primary()
        self._changed, self._before = {}, {}
        self._wholes.clear()

    def _write_terms(self) -> None:
        require_loaded("armwise.live.requests.terms")
        from armwise.live.requests import terms

        changes = {}
        for number, before in self._before.items():
            recipient = self.recipients[number]
            decision = TraitsRow(number, recipient.period, recipient.eligible, recipient.arm)
            changes[decision] = before, outcome_of(self._metric, self.events[number].values())
        if changes:
            terms.count_change(self._ledger, self.name, changes)
        for (sign, anonymous), numbers in self._wholes.items():
            terms.count_whole(self._ledger, numbers, sign, anonymous)
        if (-1, False) in self._wholes:
            drop_empty_segments(self._ledger)

    def _write_primary(self) -> None:
        ledger = self._ledger
        reduced: dict[log.Cell, float] = {}
        for number, before in self._before.items():
            recipient = self.recipients[number]
            if abs(self._add(recipient, before, self.events[number])) < abs(before.value):
                cell = (recipient.period, recipient.eligible, recipient.arm)
                reduced[cell] = max(reduced.get(cell, 0.0), abs(before.value))
        if reduced:
            ledger.save()
            for cell, lost in reduced.items():
                log.replace_largest(ledger.connection, ledger.id, cell, lost, self._metric.aggregate)

    def _add(self, recipient: Recipient, before: Outcome, events: Mapping[str, Event]) -> float:
        """Adds the change in one decision's outcome to the sums, and returns its new value."""
        ledger = self._ledger
        tally = ledger.tally(recipient.period, recipient.eligible, recipient.arm)
        event = next(iter(events.values()))
        if before is NOTHING and len(events) == 1 and not event.late and not event.inferred:
            value = total = event.value  # Nearly every reward is its unit's first, and needs no more than this.
            answered, rewards, squares = 1, 1, value * value
            tally.answered += 1
            tally.rewards += 1
            tally.total += value
            tally.squares += squares
            if abs(value) > abs(tally.largest):
                tally.largest = value
        else:
            after = outcome_of(self._metric, events.values())
            value, (answered, rewards, total, squares) = after.value, _add_change(tally, before, after)
        if (ledger.settings.contextual or ledger.settings.tracks) and (rewards or total):
            lesson = ledger.lesson(recipient.number)
            lesson.units += answered and not self._metric.silence_is_zero
            lesson.total += total
            lesson.squares += squares
        return value


def _add_change(tally: Tally, before: Outcome, after: Outcome, sign: int = 1) -> tuple[int, int, float, float]:
    """Adds the step between two outcomes, and returns its answered units, rewards, total and squares."""
    answered, rewards = bool(after.rewards) - bool(before.rewards), after.rewards - before.rewards
    total, squares = after.value - before.value, _squares(after.value, before.value)
    tally.answered += sign * answered
    tally.rewards += sign * rewards
    tally.total += sign * total
    tally.squares += sign * squares
    tally.late += sign * (after.late - before.late)
    tally.late_answered += sign * ((before is NOTHING) - answered)
    tally.late_total += sign * (after.with_late - before.with_late - total)
    tally.late_squares += sign * (_squares(after.with_late, before.with_late) - squares)
    tally.inferred_total += sign * (total - (after.without_inferred - before.without_inferred))
    tally.inferred_squares += sign * (squares - _squares(after.without_inferred, before.without_inferred))
    if sign > 0 and abs(after.value) > abs(tally.largest):
        tally.largest = after.value
    return answered, rewards, total, squares


def _squares(after: float, before: float) -> float:
    return after * after - before * before
