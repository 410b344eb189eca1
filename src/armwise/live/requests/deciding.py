"""Decisions: a draw for a new unit, the same answer for one that returns, and a fallback if its arm has gone."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec

from armwise.errors import InputError
from armwise.live.allocation.advancing import allocator_of, open_period
from armwise.live.allocation.base import require_loaded
from armwise.live.allocation.periods import Offer, bounds
from armwise.live.batches import accepted
from armwise.live.checks import identifier
from armwise.live.requests import ids
from armwise.live.requests.admission import Admission
from armwise.live.requests.messages import Answer, Decide, Decision
from armwise.live.requests.units import first_draws, unit_of
from armwise.live.store.database.tables import DECISIONS, FALLBACKS, UNITS, DecisionRow
from armwise.live.store.ledger import Ledger, Tally
from armwise.live.store.people import FirstDraw

if TYPE_CHECKING:
    from armwise.live.requests.contexts import Described

    _Described = Described | Callable[[Sequence[int], "Draw"], "Pick"] | InputError
    """What a request's context comes to: its stored form, a function that draws for it, or its fault."""

Draw = Callable[[], float]
Pick = tuple[int, float, str | None, str | None]
"""The arm and its probability, then the context and the request's own probabilities as they are stored."""


def decide(ledger: Ledger, requests: Sequence[Decide], draw: Draw) -> list[Answer]:
    answers: list[Answer] = [None] * len(requests)
    units = accepted(unit_of, requests, answers)
    admission = Admission(ledger, units.values())
    known = admission.known
    for place, unit in [] if admission.admits_all else list(units.items()):
        if reason := admission.refusal(unit, draw):
            del units[place]
            try:
                answers[place] = admission.serve(unit, reason, requests[place].eligible)
            except InputError as error:
                answers[place] = error

    described: Mapping[int, _Described] = {}
    if _any_context(ledger, requests):
        new = {place: requests[place] for place, unit in units.items() if unit not in known or not known[unit].decision}
        described = _describe(ledger, new)

    enrolment = _Enrolment(ledger, draw, len(units))
    returning = {}
    for place, unit in units.items():
        number = None
        if unit is not None:
            if unit in known:
                unit, number, _, _, _ = known[unit]
            number = number or enrolment.numbers.get(unit)
        if number:
            returning[place] = number
            continue
        try:
            answers[place] = enrolment.enrol(unit, requests[place], described.get(place))
        except InputError as error:
            answers[place] = error
    if enrolment.rows:
        enrolment.write()
        admission.renewed(enrolment.numbers)
    if returning:
        _serve_again(ledger, returning, requests, answers, draw)
    return answers


def _serve_again(
    ledger: Ledger, numbers: dict[int, int], requests: Sequence[Decide], answers: list[Answer], draw: Draw
) -> None:
    """Answers the requests whose units have a decision already. `numbers` holds those decisions, by place."""
    visits = _Visits(ledger, {*numbers.values()})
    for place, number in numbers.items():
        try:
            answers[place] = visits.serve(visits.firsts[number], requests[place], draw)
        except InputError as error:
            answers[place] = error
    ledger.connection.put(FALLBACKS, ledger.id, visits.new_fallbacks)


def look_up(ledger: Ledger, unit: object) -> Decision | None:
    """What `decide` would answer, if that takes no new draw and the experiment knows the unit."""
    unit = identifier("unit", unit)
    admission = Admission(ledger, [unit])
    if (standing := admission.known.get(unit)) is None:
        return None
    if reason := admission.refusal(unit):
        return admission.serve(unit, reason, None)
    if (number := standing.decision) is None:
        return None
    visits = _Visits(ledger, [number])
    return visits.standing(visits.firsts[number], ledger.unrestricted) or visits.first(visits.firsts[number])


def _any_context(ledger: Ledger, requests: Sequence[Decide]) -> bool:
    return (
        ledger.settings.contextual or ledger.settings.ranks or any(request.context is not None for request in requests)
    )


def _describe(ledger: Ledger, requests: Mapping[int, Decide]) -> Mapping[int, "_Described"]:
    if ledger.settings.ranks:
        allocator_of(ledger).require_warm()
        from armwise.live.allocation.ranker import first_places

        return first_places(ledger, requests)
    require_loaded("armwise.live.requests.contexts")
    from armwise.live.requests.contexts import describe

    return describe(ledger, requests)


def _pick(offer: Offer, described: "_Described | None", draw: Draw) -> Pick:
    if isinstance(described, InputError):
        raise described
    if callable(described):
        return described(offer.arms, draw)
    context, own = described or (None, None)
    if own is None:
        place = bisect_right(offer.bounds, draw())
        return offer.arms[place], offer.probabilities[place], context, offer.own
    arm = bisect_right(bounds(own), draw())
    return arm, own[arm], context, msgspec.json.encode(own).decode()


class _Enrolment:
    def __init__(self, ledger: Ledger, draw: Draw, most: int) -> None:
        self.ledger, self.draw, self.tokens = ledger, draw, ids.new_tokens(most)
        self.numbers: dict[str, int] = {}
        self.rows: list[tuple[object, ...]] = []
        self.period = self.period_end = 0
        self.offer: Offer | None = None
        self.eligible: Sequence[str] | None = None
        self.tallies: dict[int, Tally] = {}

    def enrol(self, unit: str | None, request: Decide, described: "_Described | None") -> Decision:
        ledger = self.ledger
        token = self.tokens.pop() if request.request is None else ids.request_token(request.request)
        # Time stands still within a transaction, so after the first look only the count can end a period.
        if ledger.decisions >= self.period_end:
            self.offer = None
            opened = open_period(ledger)
            self.period, self.period_end = opened.number, opened.start + opened.capacity
        offer = self.offer
        if offer is None or request.eligible is not self.eligible:
            offer = self.offer = ledger.offer(request.eligible, allocator_of(ledger).offer)
            self.eligible, self.tallies = request.eligible, {}
        if described is None:  # Nearly every draw is this one, and a call would add a twentieth to its cost.
            place, context, own = bisect_right(offer.bounds, self.draw()), None, offer.own
            arm, probability = offer.arms[place], offer.probabilities[place]
        else:
            arm, probability, context, own = _pick(offer, described, self.draw)
        number = ledger.decisions = ledger.decisions + 1
        ledger.latest = ledger.now
        period = self.period
        if (tally := self.tallies.get(arm)) is None:
            tally = self.tallies[arm] = ledger.tally(period, offer.label, arm)
        tally.units += 1
        self.rows.append((number, token, unit, ledger.now, period, offer.label, arm, probability, context, own))
        if unit is not None:
            self.numbers[unit] = number
        decision = ids.decision_id(ledger.id, number, token)
        return Decision(decision, ledger.names[arm], probability, False, True, ledger.reasons[arm])

    def write(self) -> None:
        ledger = self.ledger
        ledger.connection.put(DECISIONS, ledger.id, self.rows)
        if ledger.settings.reads_context:
            require_loaded("armwise.live.requests.terms")
            from armwise.live.requests import terms

            terms.enrol(ledger, map(DecisionRow._make, self.rows))
        ledger.connection.put(UNITS, ledger.id, [(unit, self.numbers[unit], None) for unit in sorted(self.numbers)])


class _Visits:
    """Serves units that already have a decision."""

    def __init__(self, ledger: Ledger, numbers: Collection[int]) -> None:
        self.ledger = ledger
        self.firsts = first_draws(ledger, numbers)
        self.new_fallbacks: list[tuple[object, ...]] = []
        self._fallbacks: dict[int, list[tuple[float, int, float]]] | None = None

    def first(self, row: FirstDraw) -> Decision:
        ledger, arm = self.ledger, row.arm
        decision = ids.decision_id(ledger.id, row.number, row.token)
        return Decision(decision, ledger.names[arm], row.probability, False, True, ledger.reasons[arm])

    def standing(self, row: FirstDraw, available: Sequence[bool]) -> Decision | None:
        """The unit's earliest arm that is still available."""
        if available[row.arm]:
            return self.first(row)
        for _, arm, probability in sorted(self._fallbacks_of(row)):
            if available[arm]:
                return self._fallback(row, arm, probability)
        return None

    def serve(self, row: FirstDraw, request: Decide, draw: Draw) -> Decision:
        ledger = self.ledger
        available = ledger.unrestricted if request.eligible is None else ledger.available(request.eligible)
        if decision := self.standing(row, available):
            return decision
        described = _describe(ledger, {0: request})[0] if _any_context(ledger, [request]) else None
        open_period(ledger)
        offer = ledger.offer(request.eligible, allocator_of(ledger).offer)
        arm, probability, context, _ = _pick(offer, described, draw)
        earlier = self._fallbacks_of(row)
        ledger.tally(row.period, row.eligible, row.arm).fallbacks += not earlier
        earlier.append((ledger.now, arm, probability))
        self.new_fallbacks.append((row.number, arm, ledger.now, probability, context))
        return self._fallback(row, arm, probability)

    def _fallback(self, row: FirstDraw, arm: int, probability: float) -> Decision:
        ledger = self.ledger
        decision = ids.fallback_id(ledger.id, row.number, row.token, arm)
        return Decision(decision, ledger.names[arm], probability, True, True, ledger.reasons[arm])

    def _fallbacks_of(self, row: FirstDraw) -> list[tuple[float, int, float]]:
        if self._fallbacks is None:
            self._fallbacks = {number: [] for number in self.firsts}
            for number, arm, at, probability, _ in self.ledger.connection.find(FALLBACKS, self.ledger.id, self.firsts):
                self._fallbacks[number].append((at, arm, probability))
        return self._fallbacks[row.number]
