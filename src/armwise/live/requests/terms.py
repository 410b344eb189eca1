"""What each decision adds to the sums of the further metrics, the covariates and the segments."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

import msgspec

from armwise.live.layout import layout_of
from armwise.live.metrics import METRICS, NOTHING, PRIMARY, Outcome, events_by_decision, outcome_of
from armwise.live.settings import LARGEST_VALUE, Settings
from armwise.live.store.database.tables import TERMS, TRAITS, DecisionRow, TraitsRow, rewards_of
from armwise.live.store.ledger import Ledger
from armwise.live.store.segments import segment_labels
from armwise.metrics import known
from armwise.models.contexts import pairs
from armwise.sums import Term

MOST_VALUES = 50
"""A segment column's first so many values are kept apart."""
BLANK, OTHER = "(blank)", "(other)"
OF_A_SEGMENT: tuple[Term, ...] = ((), (PRIMARY,), (PRIMARY, PRIMARY))
"""A segment needs its own units and primary metric too. The empty product counts units."""
Ways = tuple[float, float, float]
"""A value as counted, with the late rewards, and without those that a link made a guess."""
_ZERO, _ONE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)


def enrol(ledger: Ledger, decisions: Iterable[DecisionRow]) -> None:
    """Counts the covariates and segments of new decisions."""
    tally = _Tally(ledger, [*ledger.settings.kinds], touching=False)
    for decision in decisions:
        tally.add(decision, {}, 1)
    tally.write()


def count_whole(ledger: Ledger, numbers: Collection[int], sign: int, anonymous: bool = False) -> None:
    """Adds all that these stored decisions come to, or with -1 takes it away; if `anonymous`, as with no context."""
    tally, outcomes = _Tally(ledger, [], touching=False), _outcomes(ledger, ledger.settings.kinds, numbers)
    for decision in _decisions(ledger, numbers):
        tally.add(decision._replace(context=None) if anonymous else decision, outcomes[decision.number], sign)
    tally.write()


def count_change(ledger: Ledger, metric: str, changes: Mapping[TraitsRow, tuple[Outcome, Outcome]]) -> None:
    """Counts the change in one metric's outcome, from the first of each pair to the second."""
    settings, tally = ledger.settings, _Tally(ledger, [metric], touching=True)
    if not tally.terms and not settings.segments:
        return
    numbers = [decision.number for decision in changes]
    partners = {column for _, term in tally.terms for column in term} - {metric, known(metric)}
    others = _outcomes(ledger, [name for name in settings.kinds if {name, known(name)} & partners], numbers)
    described = {each.number: each for each in _decisions(ledger, numbers)} if settings.reads_context else {}
    for decision, (before, after) in changes.items():
        rest, decision = others[decision.number], described.get(decision.number, decision)
        if before is not NOTHING:
            tally.add(decision, rest | {metric: before}, -1)
        tally.add(decision, rest | {metric: after}, 1)
    tally.write()


def _decisions(ledger: Ledger, numbers: Collection[int]) -> list[TraitsRow]:
    return [TraitsRow._make(row) for row in ledger.connection.find(TRAITS, ledger.id, numbers)]


def _outcomes(ledger: Ledger, metrics: Collection[str], numbers: Collection[int]) -> dict[int, dict[str, Outcome]]:
    found: dict[int, dict[str, Outcome]] = defaultdict(dict)
    for position, (name, kind) in enumerate(ledger.settings.kinds.items()):
        rewards = ledger.connection.find(rewards_of(position), ledger.id, numbers if name in metrics else ())
        for number, each in events_by_decision(rewards).items():
            found[number][name] = outcome_of(METRICS[kind], each)
    return found


class Traits:
    """Reads decisions' covariates and segments from their stored contexts."""

    def __init__(self, ledger: Ledger) -> None:
        self._settings: Settings = ledger.settings
        self._values: dict[str, set[str]] = {column: set() for column in self._settings.segments}
        self.new: list[str] = []
        """The labels of the segments that no earlier decision was in."""
        for label in segment_labels(ledger) if self._values else ():
            column, _, value = label.partition("=")
            self._values[column].add(value)

    def of(self, context: str | None) -> tuple[dict[str, float], list[str]]:
        """The covariates that are known, and a label `column=value` for each segment column."""
        given = dict(pairs(msgspec.json.decode(context))) if context and self._settings.reads_context else {}
        covariates = {}
        for name in self._settings.covariates:
            with suppress(ValueError):
                if abs(value := float(given.get(name, math.nan))) <= LARGEST_VALUE:
                    covariates[name] = value
        return covariates, [self._label(column, given.get(column, BLANK)) for column in self._values]

    def _label(self, column: str, given: float | str) -> str:
        value, values = given.replace("\0", "") if isinstance(given, str) else f"{given:.15g}", self._values[column]
        if value not in values and value != BLANK:
            if len(values) >= MOST_VALUES:
                return f"{column}={OTHER}"
            values.add(value)
            self.new.append(f"{column}={value}")
        return f"{column}={value}"


class _Tally:
    """What one step adds to the terms that are `touching` one of the metrics, or else to those that touch none."""

    def __init__(self, ledger: Ledger, metrics: Sequence[str], touching: bool) -> None:
        columns = {*metrics, *map(known, metrics)}

        def wanted(terms: Iterable[Term]) -> list[tuple[str, Term]]:
            return [("*".join(term), term) for term in terms if columns.isdisjoint(term) != touching]

        self._ledger, self._traits = ledger, Traits(ledger)
        self.terms = wanted(layout_of(ledger.settings).terms)
        self._of_a_segment = self.terms + wanted(OF_A_SEGMENT)
        self._sums: dict[tuple[str, int, str, int, str], list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])

    def add(self, decision: TraitsRow | DecisionRow, outcomes: Mapping[str, Outcome], sign: int) -> None:
        covariates, segments = self._traits.of(decision.context)
        values: dict[str, Ways] = {}
        for name, value in covariates.items():
            values[name], values[known(name)] = (value, value, value), _ONE
        for name, each in outcomes.items():
            values[name] = each.value, each.with_late, each.without_inferred
            values[known(name)] = each.rewards > 0, each.rewards + each.late > 0, each.certain
        for segment in ("", *segments):
            for key, term in self._of_a_segment if segment else self.terms:
                first = values.get(term[0], _ZERO) if term else _ONE
                second = values.get(term[1], _ZERO) if len(term) > 1 else _ONE
                if first is not _ZERO and second is not _ZERO:
                    sums = self._sums[segment, decision.period, decision.eligible, decision.arm, key]
                    counted = first[0] * second[0]
                    sums[0] += sign * counted
                    sums[1] += sign * (first[1] * second[1] - counted)
                    sums[2] += sign * (counted - first[2] * second[2])

    def write(self) -> None:
        rows = [(*key, *sums) for key, sums in self._sums.items() if any(sums)]
        rows += [("", 0, "", 0, label, 0.0, 0.0, 0.0) for label in self._traits.new]
        self._ledger.connection.put(TERMS, self._ledger.id, rows)
