"""Rewards: each counted once, for the decision that earned it, whenever and however often it arrives."""

import reprlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any

import msgspec

from armwise.errors import InputError, number, suggestion
from armwise.live.allocation.watch import note_rewards
from armwise.live.batches import accepted
from armwise.live.checks import identifier
from armwise.live.errors import ConflictError, UnknownError
from armwise.live.metrics import METRICS, Event
from armwise.live.requests import ids
from armwise.live.requests.expiry import Report, meant_decisions
from armwise.live.requests.messages import Answer, Moment, Receipt, Reward
from armwise.live.requests.outcomes import Outcomes
from armwise.live.requests.ranking import place_meant
from armwise.live.requests.units import linked_decisions, rewarded_decisions
from armwise.live.settings import LARGEST_VALUE, timestamp
from armwise.live.store.counts import add_count
from armwise.live.store.database.tables import REWARDS, Recipient, conversions_of
from armwise.live.store.ledger import Ledger

MOST_EVENTS = 10_000
CLOCK_ERROR = 300.0
"""The seconds by which a caller's clock may differ from the store's."""
TRANSIT_SECONDS = 1.0
"""A request that seems to have taken longer than this, or less than no time, came from a clock that is wrong."""
RETRY_SECONDS = 3600.0
"""For this long, a user's conversion that comes again with no time is a repeat, whatever was linked meanwhile."""
_NOT_ENROLLED = Receipt(None, counted=False, enrolled=False)


class _Claim(msgspec.Struct, gc=False):
    """A reward that has been checked, but not yet looked up. It has a unit, or a number and a token."""

    unit: str | None
    number: int
    token: int
    event: str
    value: float
    at: float
    order: str
    """The event's id as it was given, which a conversion does not keep."""
    untimed: bool
    """Whether its time is only that of its report, which a repeat need not share."""
    exact: bool = False
    """Whether it can only mean this decision, even if the user has others."""


def reward(ledger: Ledger, requests: Sequence[Reward]) -> list[Answer]:
    if not ledger.settings.metrics and all(request.metric is None for request in requests):
        return _reward(ledger, Outcomes(ledger), requests)
    answers: list[Answer] = [None] * len(requests)
    names, guarded = [*ledger.settings.kinds], ledger.settings.guarded
    places: dict[int, list[int]] = defaultdict(list)
    for place, metric in accepted(partial(_position, ledger, names), requests, answers).items():
        places[metric].append(place)
    for metric, chosen in sorted(places.items()):
        given = _reward(ledger, Outcomes(ledger, metric), [requests[place] for place in chosen])
        for place, answer in zip(chosen, given, strict=True):
            answers[place] = answer
        if names[metric] in guarded:
            note_rewards(ledger, len(chosen))
    return answers


def _position(ledger: Ledger, names: list[str], request: Reward) -> int:
    """The primary metric also answers to its kind, unless another has that name."""
    if (metric := request.metric) is None:
        return 0
    if metric in names:
        return names.index(metric)
    if metric == ledger.settings.metric:
        return 0
    if any(metric == each.name for each in ledger.settings.metrics):
        raise InputError(f"The metric {metric!r} is a ratio. Report a reward for each of its two parts.", "metric")
    raise UnknownError(f"{ledger.name!r} has no metric {reprlib.repr(metric)}. {suggestion(metric, names)}", "metric")


def _reward(ledger: Ledger, outcomes: Outcomes, requests: Sequence[Reward]) -> list[Answer]:
    answers: list[Answer] = [None] * len(requests)
    binary = METRICS[outcomes.kind].binary
    claims = accepted(partial(_check, ledger, outcomes, binary), requests, answers)
    # Decisions that now last for ever may have expired under an earlier setting.
    expires = ledger.settings.sticks_for is not None or ledger.settings.sticky is not None
    _load_decisions(ledger, outcomes, claims.values(), expires)

    converted, unmatched = set(), 0
    for place, claim in claims.items():
        recipient = outcomes.recipients.get(claim.number)
        try:
            if recipient is None or recipient.token == ids.ERASED:
                if claim.number > ledger.decisions:
                    raise _unknown(ledger, requests[place])
                answers[place], unmatched = _NOT_ENROLLED, unmatched + 1
                continue
            if claim.unit is None and claim.token != recipient.token:
                raise _unknown(ledger, requests[place])
            inferred = False
            if recipient.linked:
                recipient, inferred = _attribute(ledger, outcomes, recipient, claim, binary)
            answers[place] = _count(ledger, outcomes, recipient, claim, binary, inferred)
            if expires and binary and claim.order and claim.value:
                converted.add((recipient.number, claim.order, 0.0, 0.0, 0, 0))
        except InputError as error:
            answers[place] = error
    ledger.connection.put(conversions_of(outcomes.position), ledger.id, sorted(converted))
    outcomes.write()
    add_count(ledger.connection, ledger.id, "unmatched", unmatched)
    return answers


def _load_decisions(ledger: Ledger, outcomes: Outcomes, claims: Collection[_Claim], expires: bool) -> None:
    """Finds the decision of each claim that names a unit. Loads every claim's, and those that links join to them."""
    if named := rewarded_decisions(ledger, {claim.unit for claim in claims if claim.unit is not None}):
        for claim in claims:
            if claim.unit in named:
                found, claim.exact = named[claim.unit]
                claim.number = found or 0
        if expires:
            _follow_expiry(ledger, outcomes, [claim for claim in claims if claim.unit in named])
    outcomes.load({claim.number for claim in claims})
    loaded = outcomes.recipients
    while others := {other for each in loaded.values() if each.linked for other in linked_decisions(each)} - {*loaded}:
        outcomes.load(others)


def _follow_expiry(ledger: Ledger, outcomes: Outcomes, claims: list[_Claim]) -> None:
    reports = [Report(str(each.unit), each.order, each.at, each.number) for each in claims]
    for claim, meant in zip(claims, meant_decisions(ledger, outcomes.position, reports), strict=True):
        claim.number, claim.exact = meant, claim.exact and meant == claim.number


def _subject(ledger: Ledger, outcomes: Outcomes) -> str:
    return f"the metric {outcomes.name!r}" if outcomes.position else repr(ledger.name)


def _check(ledger: Ledger, outcomes: Outcomes, binary: bool, request: Reward) -> _Claim:
    if (request.decision is None) == (request.unit is None):
        raise InputError("A reward needs either a decision or a unit, and not both.")
    if request.value is None and not binary:
        raise InputError.about(
            "value", f"is missing: {_subject(ledger, outcomes)} measures {outcomes.kind}, so give the amount."
        )
    value = 1.0 if request.value is None else _amount(request.value)
    order = event = "" if request.event is None else identifier("event", request.event)
    if binary:
        if value not in (0, 1):
            raise InputError.about(
                "value",
                f"must be 0 or 1, since {_subject(ledger, outcomes)} counts conversions; got {value:g}. For amounts, "
                "create an experiment with the metric 'revenue'.",
            )
        event = "1" if value else "0"  # However many events report it, a unit converts once.
    at = ledger.now if request.at is None else _moment(request.at, request.sent, ledger.now)
    untimed = at == ledger.now or request.sent is not None
    if ledger.settings.ranks:
        if place := place_meant(ledger, request, "" if binary else event, at):
            return _Claim(None, *place, event, value, at, order, untimed)
    elif (ranking := request.arm is not None and ids.parse_ranking(request.decision)) and not ranking[1]:
        return _Claim(None, 0, 0, event, value, at, order, untimed)
    elif request.arm is not None:
        raise InputError.about("arm", f"is for a ranking, and {ledger.name!r} has made none. Leave it out.")
    if request.unit is not None:
        return _Claim(identifier("unit", request.unit), 0, 0, event, value, at, order, untimed)
    parts = ids.parse(request.decision)
    if parts is None or parts[0] != ledger.id:
        raise _unknown(ledger, request)
    return _Claim(None, parts[1], parts[2], event, value, at, order, untimed)


def _moment(given: Moment, sent: float | None, now: float) -> float:
    """`given` in seconds since 1970, by the store's clock."""
    at: object = given
    if sent is not None and isinstance(given, float) and not 0 <= now - sent <= TRANSIT_SECONDS:
        at = given + now - sent
    if isinstance(given, str):
        text = given.strip().upper().replace(" UTC", "Z")  # Data warehouses spell the zone out.
        with suppress(ValueError):
            at = float(text) if text.replace(".", "", 1).isdigit() else datetime.fromisoformat(text)
    elif isinstance(at, Decimal) and at.is_finite():  # PostgreSQL gives an epoch as one.
        at = float(at)
    if isinstance(at, datetime):
        if at.tzinfo is None:
            raise InputError.about(
                "at", f"has no time zone, so {given} could be hours off. Add one, such as Z for UTC."
            )
        at = at.timestamp()
    if isinstance(at, bool) or not isinstance(at, Real) or not at > 0:  # type: ignore[operator]
        raise InputError.about(
            "at", f"must be a time such as 2026-03-01T14:30:00Z, or seconds since 1970; got {reprlib.repr(given)}."
        )
    if not at <= now + CLOCK_ERROR:
        raise InputError.about(
            "at", f"is in the future: it is now {timestamp(now)}. Check its time zone, and that a number is in seconds."
        )
    return min(float(at), now)


def _amount(value: Any) -> float:
    if type(value) in (int, float, bool) and -LARGEST_VALUE <= value <= LARGEST_VALUE:
        return float(value)
    if isinstance(value, int):
        raise InputError.about("value", f"must lie between {-LARGEST_VALUE:g} and {LARGEST_VALUE:g}.")
    if isinstance(value, Decimal) and value.is_finite():
        value = float(value)
    elif getattr(value, "shape", None) == ():  # NumPy's scalars, whose booleans are not numbers.
        value = value.item()
    return number("value", value, -LARGEST_VALUE, LARGEST_VALUE)


def _unknown(ledger: Ledger, request: Reward) -> UnknownError:
    shown = repr(request.decision[:60]) if isinstance(request.decision, str) else reprlib.repr(request.decision)
    return UnknownError(
        f"There is no decision {shown} in {ledger.name!r}. Give the id that decide returned, or unit.", "decision"
    )


def _attribute(
    ledger: Ledger, outcomes: Outcomes, named: Recipient, claim: _Claim, binary: bool
) -> tuple[Recipient, bool]:
    """Which of a user's decisions a reward belongs to, and whether that is a guess.

    It is the one that would have had the reward with no link. Otherwise an arm that leads to logins loses its buyers.
    """
    kept = outcomes.recipients[linked_decisions(named)[0]]
    group = [outcomes.recipients[each] for each in linked_decisions(kept)]
    if claim.event and not binary:  # An order is one order, under whichever of the user's ids it is reported.
        for member in group:
            if claim.event in outcomes.events[member.number]:
                return member, bool(outcomes.events[member.number][claim.event].inferred)
    if claim.order and outcomes.position and not METRICS[ledger.settings.metric].binary:
        # A refund that names its order goes where the order went.
        members = {member.number: member for member in group}
        for owner, event, *_, inferred in ledger.connection.find(REWARDS, ledger.id, members):
            if event == claim.order:
                return members[owner], bool(inferred)
    if claim.exact or named is not kept:
        return named, False
    # The user is most likely on the device that logged in last.
    earlier = [member for member in group if member.at <= claim.at] or [kept]
    chosen = ([member for member in earlier if claim.at <= member.at + ledger.settings.window] or earlier)[-1]
    own = outcomes.events[chosen.number].get(claim.event)
    if binary and claim.value and (own is None or own.late):
        # A conversion has no id, so only its time tells a repeat from a new one on the latest device.
        since = min(chosen.at, claim.at - RETRY_SECONDS) if claim.untimed else claim.at
        for member in earlier:
            stored = outcomes.events[member.number].get(claim.event)
            if stored and not stored.late and stored.at >= since and (member is kept or stored.inferred):
                if claim.untimed and own is None:
                    # It may be new after all. Held as late, it is in no mean, but a verdict must allow for it.
                    outcomes.put(chosen.number, claim.event, Event(claim.value, claim.at, late=1, inferred=1))
                return member, member is not kept
    return chosen, chosen is not kept


def _count(
    ledger: Ledger, outcomes: Outcomes, recipient: Recipient, claim: _Claim, binary: bool, inferred: bool
) -> Receipt:
    if claim.at < recipient.at - CLOCK_ERROR and claim.at != ledger.now:
        raise InputError.about(
            "at",
            f"is {timestamp(claim.at)}, before the decision at {timestamp(recipient.at)}, so no arm can have caused "
            "it. Check its time zone, or leave this reward out.",
        )
    decision = ids.decision_id(ledger.id, recipient.number, recipient.token)
    events, name = outcomes.events[recipient.number], claim.event
    late = claim.at > recipient.at + ledger.settings.window
    if events:
        if binary and name == "0" and "1" in events and (late or not events["1"].late):
            return Receipt(decision, counted=False, repeat=True, late=bool(events["1"].late))
        if name in events:
            return _repeat(outcomes, recipient, claim, decision, late, inferred)
        if len(events) >= MOST_EVENTS:
            raise ConflictError(
                f"This unit already has {MOST_EVENTS:,} events, the most allowed. Send fewer, larger ones.", "event"
            )
    outcomes.put(recipient.number, name, Event(claim.value, claim.at, int(late), int(inferred)))
    return Receipt(decision, not late, False, late)


def _repeat(
    outcomes: Outcomes, recipient: Recipient, claim: _Claim, decision: str, late: bool, inferred: bool
) -> Receipt:
    """An event keeps the earliest time that it is given, so a replay with true times mends one that came late."""
    stored = outcomes.events[recipient.number][claim.event]
    if stored.value != claim.value:
        subject = f"The event {claim.event!r}" if claim.event else "This unit"
        raise ConflictError(
            f"{subject} already has the value {stored.value:.15g}, not {claim.value:.15g}. "
            "Give each separate reward its own event."
        )
    merged = Event(stored.value, min(stored.at, claim.at), int(stored.late and late), int(stored.inferred and inferred))
    if merged != stored:
        outcomes.put(recipient.number, claim.event, merged)
    mended = merged.late != stored.late
    return Receipt(decision, counted=mended, repeat=not mended, late=bool(merged.late))
