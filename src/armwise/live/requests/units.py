"""Which participant a unit stands for, once anonymous ids have been linked to users."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

import msgspec

from armwise.errors import InputError
from armwise.live.batches import accepted
from armwise.live.checks import identifier
from armwise.live.errors import ConflictError
from armwise.live.requests.messages import Decide, Link, Rank, Reward
from armwise.live.store import log
from armwise.live.store.database.tables import DECISIONS, RECIPIENTS, DecisionRow, Recipient
from armwise.live.store.ledger import Ledger
from armwise.live.store.people import EXPIRED, FIRST_DRAWS, STANDINGS, FirstDraw, Standing

_new = tuple.__new__  # Twice as quick as a named tuple's own `_make`.


def unit_of(request: Decide | Rank | Reward) -> str | None:
    return None if request.unit is None else identifier("unit", request.unit)


def resolve(ledger: Ledger, units: Collection[str]) -> dict[str, Standing]:
    """For each unit that the store knows: the participant at the end of its links."""
    return _follow(ledger, _standings(ledger, units))


def expired_decisions(ledger: Ledger, standings: Iterable[Standing]) -> dict[str, tuple[str, int, float]]:
    """For each of these participants whose decision has expired: the row that `EXPIRED` is to hold of it."""
    lasts, passing, arms = ledger.settings.sticks_for, ledger.settings.reuses_positions, ledger.settings.arms
    if lasts is None and not passing:
        return {}

    def has_expired(row: DecisionRow) -> bool:
        # With no verdict to protect, a decision ends with its arm.
        ended = passing and (arms[row.arm].state == "retired" or row.period < arms[row.arm].since)
        return ended or (lasts is not None and ledger.now >= row.at + lasts)

    owners = {each.decision: each.unit for each in standings if each.decision is not None}
    rows = read_decisions(ledger, owners).values()
    return {owners[row.number]: (owners[row.number], row.number, row.at) for row in rows if has_expired(row)}


def rewarded_decisions(ledger: Ledger, units: Collection[str]) -> dict[str, tuple[int | None, bool]]:
    """For each unit that the store knows: the decision that its rewards name, and whether it names only that one.

    An anonymous id that had a decision before its link goes on naming it. Any other id stands for the whole user.
    A tester's rewards name none.
    """
    found = ledger.connection.find(STANDINGS, ledger.id, units)
    named = {unit: (number if forced is None else None, False) for unit, number, _, forced, _ in found}
    linked = {row[0]: Standing._make(row) for row in found if row[2] is not None}
    for unit, user in _follow(ledger, linked).items():
        own = linked[unit].decision
        named[unit] = (own or user.decision if user.forced is None else None, own is not None)
    return named


def linked_decisions(recipient: Recipient) -> list[int]:
    """What `Recipient.linked` lists; with no links, just the decision itself."""
    return msgspec.json.decode(recipient.linked) if recipient.linked else [recipient.number]


def _standings(ledger: Ledger, units: Collection[str]) -> dict[str, Standing]:
    return {row[0]: _new(Standing, row) for row in ledger.connection.find(STANDINGS, ledger.id, units)}


def _follow(ledger: Ledger, found: dict[str, Standing]) -> dict[str, Standing]:
    known = found
    while links := {unit: each.linked_to for unit, each in known.items() if each.linked_to is not None}:
        users = _standings(ledger, set(links.values()))
        known = known | {unit: users.get(user, Standing(user)) for unit, user in links.items()}
    return known


def read_decisions(ledger: Ledger, numbers: Collection[int]) -> dict[int, DecisionRow]:
    return {row[0]: _new(DecisionRow, row) for row in ledger.connection.find(DECISIONS, ledger.id, numbers)}


def first_draws(ledger: Ledger, numbers: Collection[int]) -> dict[int, FirstDraw]:
    return {row[0]: _new(FirstDraw, row) for row in ledger.connection.find(FIRST_DRAWS, ledger.id, numbers)}


def link_all(ledger: Ledger, requests: Sequence[Link]) -> list[InputError | None]:
    answers: list[InputError | None] = [None] * len(requests)
    accepted(partial(_link, ledger), requests, answers)
    return answers


def _link(ledger: Ledger, request: Link) -> None:
    """The user takes over the anonymous id's decision. A user who already has one keeps it, for both ids."""
    anonymous, user = identifier("anonymous", request.anonymous), identifier("user", request.user)
    known = resolve(ledger, {anonymous, user})
    device, person = known.get(anonymous, Standing(anonymous)), known.get(user, Standing(user))
    if device.unit == person.unit:
        return
    if device.unit != anonymous:
        raise ConflictError.about(
            "anonymous", f"{anonymous!r} is already linked to another user. Ask with the user's own id."
        )
    decision = person.decision
    if device.decision is not None:
        expired = expired_decisions(ledger, (device, person))
        if decision is None or person.unit in expired:
            # An expired decision gives way to a later one, and is kept for its rewards.
            decision = max(device.decision, decision or 0)
            older = (person if decision == device.decision else device).decision
            rows = read_decisions(ledger, [] if older is None else [older]).values()
            ledger.connection.put(EXPIRED, ledger.id, [(person.unit, row.number, row.at) for row in rows])
        elif anonymous in expired:
            ledger.connection.put(EXPIRED, ledger.id, [(person.unit, *expired[anonymous][1:])])
        else:
            _cross(ledger, device.decision, decision)
    forced = device.forced if person.forced is None else person.forced
    joined = Standing(person.unit, decision, None, forced, person.left_out or device.left_out)
    changed = [joined] if joined != person else []
    ledger.connection.put(STANDINGS, ledger.id, [Standing(anonymous, device.decision, person.unit), *changed])


def _cross(ledger: Ledger, number: int, kept: int) -> None:
    """Records that two decisions are one user's. Both stay in their arms, since an arm may be what led to the login."""
    connection = ledger.connection
    found = {row[0]: Recipient._make(row) for row in connection.find(RECIPIENTS, ledger.id, (number, kept))}
    crossing, joining = found[number], linked_decisions(found[number])
    log.set_linked(connection, ledger.id, kept, linked_decisions(found[kept]) + joining)
    for each in joining:
        log.set_linked(connection, ledger.id, each, [kept])
    ledger.tally(crossing.period, crossing.eligible, crossing.arm).crossed += 1


def uncross(ledger: Ledger, number: int) -> int | None:
    """Takes a decision out of those that links have joined, and returns the one that their user then keeps."""

    def read(wanted: int) -> Recipient:
        return Recipient._make(ledger.connection.find(RECIPIENTS, ledger.id, [wanted])[0])

    group = linked_decisions(read(linked_decisions(read(number))[0]))
    if not (rest := [each for each in group if each != number]):
        return None
    freed = read(rest[0] if number == group[0] else number)
    ledger.tally(freed.period, freed.eligible, freed.arm).crossed -= 1
    for each in rest:
        log.set_linked(ledger.connection, ledger.id, each, rest if each == rest[0] else rest[:1])
    return rest[0]
