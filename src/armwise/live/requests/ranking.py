"""Rankings: lists of distinct arms, each a new decision, and the rewards that name one of their arms."""

import os
import reprlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from armwise.errors import InputError, whole_number
from armwise.live.allocation.advancing import open_period
from armwise.live.allocation.allocators import allocator_for
from armwise.live.batches import accepted
from armwise.live.checks import MOST_PLACES, identifier
from armwise.live.errors import ConflictError, UnknownError
from armwise.live.requests import ids
from armwise.live.requests.admission import Admission
from armwise.live.requests.messages import Answer, Rank, Ranking, Reason, Reward
from armwise.live.requests.units import read_decisions, resolve, unit_of
from armwise.live.settings import Settings
from armwise.live.store import rankings, seats
from armwise.live.store.database.tables import DECISIONS, REWARDS
from armwise.live.store.ledger import Ledger
from armwise.live.store.people import Standing, same_person
from armwise.naming import mention


class _Asked(NamedTuple):
    unit: str | None
    handle: str
    places: int


def rank(ledger: Ledger, requests: Sequence[Rank], draw: Callable[[], float]) -> list[Answer]:
    answers: list[Answer] = [None] * len(requests)
    try:
        settings = _ranking_settings(ledger)
        allocator_for(settings).require_warm()
        from armwise.live.allocation.ranker import ranker_of

        ranker = ranker_of(ledger, settings)
    except InputError as error:
        return [error] * len(requests)
    asked = accepted(_asked, requests, answers)
    admission = Admission(ledger, [each.unit for each in asked.values()])
    keyed = {each.handle for place, each in asked.items() if requests[place].request is not None}
    made = {key: _stored(ledger, *rest) for key, *rest in ledger.connection.find(rankings.RANKINGS, ledger.id, keyed)}
    tokens, rows, index = ids.new_tokens(len(asked)), [], []

    for place, (unit, handle, count) in asked.items():
        try:
            if handle in made:
                if len(made[handle]) != count:
                    raise ConflictError.about("request", "was used for a list of another length. Give each its own.")
                answers[place] = made[handle]
                continue
            offered = _offered(ledger, requests[place].eligible, count)
            reason = None if admission.admits_all else admission.refusal(unit, draw)
            if reason or settings.rolled_out is not None:
                reason = reason or "rolled_out"
                forced = admission.forced_arm(unit, reason, requests[place].eligible)
                answers[place] = _undrawn(ledger, count, offered, reason, forced)
                continue
            context, text = ranker.checked(requests[place].context)
            arms, chances = ranker.rank(count, context, offered, draw)
        except InputError as error:
            answers[place] = error
            continue
        if not ledger.settings.ranks:
            ledger.change(settings, "start ranking", None)
        period, token, first = open_period(ledger).number, tokens.pop(), ledger.decisions + 1
        for position, arm in enumerate(arms):
            ledger.tally(period, "", arm).units += 1
            own = rankings.place_text(position, len(offered))
            rows.append((first + position, token, unit, ledger.now, period, "", arm, chances[position], text, own))
        ledger.decisions, ledger.latest = ledger.decisions + count, ledger.now
        index.append((handle, first, count, unit))
        names = [ledger.names[arm] for arm in arms]
        answers[place] = made[handle] = Ranking(ids.ranking_id(ledger.id, first, token), names, chances)

    ledger.connection.put(DECISIONS, ledger.id, rows)
    ledger.connection.put(rankings.RANKINGS, ledger.id, [row[:3] for row in sorted(index)])
    strangers = {unit for *_, unit in index if unit is not None and unit not in admission.known}
    ledger.connection.put(rankings.KNOWN_UNITS, ledger.id, [(unit,) for unit in sorted(strangers)])
    return answers


def _asked(request: Rank) -> _Asked:
    unit = unit_of(request)
    key = os.urandom(12).hex() if request.request is None else identifier("request", request.request)
    return _Asked(unit, rankings.handle(unit, key), whole_number("k", request.k, 1, MOST_PLACES))


def _offered(ledger: Ledger, eligible: Sequence[str] | None, count: int) -> list[int]:
    if count > len(offered := ledger.offered(eligible)):
        raise InputError.about("k", f"is {count}, but the arms on offer are only {len(offered):,}. Ask for fewer.")
    return offered


def _ranking_settings(ledger: Ledger) -> Settings:
    """A plain policy can rank from the start. It cannot begin later, since places would bias the verdict."""
    settings = ledger.settings
    if settings.ranks:
        return settings
    judged = settings.measures_more or settings.effect or settings.size
    if settings.policy is None or settings.contextual or judged:
        raise ConflictError(
            f"{ledger.name!r} does not rank. Create an experiment with {mention('features')}, with "
            f"{mention('policy', 'contextual')}, or with a plain policy such as thompson and one metric."
        )
    if ledger.decisions:
        raise ConflictError(f"{ledger.name!r} has made single decisions for a verdict. Create another for rankings.")
    return replace(settings, ranks=True)


def _stored(ledger: Ledger, first: int, places: int) -> Ranking:
    rows = sorted(read_decisions(ledger, range(first, first + places)).values())
    names = [
        ledger.names[row.arm]
        if row.period >= ledger.settings.arms[row.arm].since
        else seats.former_name(ledger.connection, ledger.id, row.arm, row.period)
        for row in rows
    ]
    return Ranking(ids.ranking_id(ledger.id, first, rows[0].token), names, [row.probability for row in rows])


def _undrawn(ledger: Ledger, count: int, offered: Sequence[int], reason: Reason, forced: int | None) -> Ranking:
    """The list for a unit that is not enrolled: a forced or rolled-out arm, the control, and the rest in order."""
    leading = [] if forced is None else [forced]
    for name in (ledger.settings.rolled_out, ledger.settings.control):
        if name and (arm := ledger.names.index(name)) in offered:
            leading.append(arm)
    names = [ledger.names[arm] for arm in dict.fromkeys([*leading, *offered[:count]])][:count]
    return Ranking(ids.ranking_id(ledger.id, 0, 0), names, [1.0] * len(names), False, reason)


def place_meant(ledger: Ledger, request: Reward, event: str, at: float) -> tuple[int, int] | None:
    """The number and token of the place that a reward is for, or `None` if it is for a single decision.

    A unit's reward goes to the place that has its event already, or else to the latest that showed it the arm.
    """
    unit = unit_of(request)
    ranking = ids.parse_ranking(request.decision)
    if request.arm is None:
        if ranking or (unit and rankings.has_rankings(ledger, unit) and not _has_decision(ledger, unit)):
            raise InputError.about("arm", "is missing. A reward for a ranking names the arm that earned it.")
        return None
    if unit is None and (ranking is None or ranking[0] != ledger.id or ranking[1] > ledger.decisions):
        raise UnknownError(
            f"There is no ranking {reprlib.repr(request.decision)} in {ledger.name!r}. Give the id that rank "
            f"returned, or leave out {mention('arm')}.",
            "decision",
        )
    position, periods = ledger.tenure(request.arm)
    if ranking:
        _, first, token = ranking
        if not first:
            return 0, 0
        for number, period in rankings.places_from(ledger, first, MOST_PLACES, position):
            if period in periods:
                return number, token
        raise UnknownError(f"That ranking did not show {request.arm!r}. Name one of its arms.", "arm")
    assert unit is not None
    if (standing := resolve(ledger, [unit]).get(unit, Standing(unit))).forced is not None:
        return 0, 0
    shown = {
        number: (token, made)
        for each in same_person(ledger.connection, [unit], ledger.id)
        for number, period, token, made in rankings.showings(ledger, each, position)
        if period in periods
    }
    if not shown:
        own = read_decisions(ledger, [standing.decision or 0]).values()
        return None if any(row.arm == position and row.period in periods for row in own) else (0, 0)
    repeats = [row[0] for row in ledger.connection.find(REWARDS, ledger.id, shown if event else ()) if row[1] == event]
    number = max(repeats or [number for number, (_, made) in shown.items() if made <= at], default=min(shown))
    return number, shown[number][0]


def _has_decision(ledger: Ledger, unit: str) -> bool:
    return any(each.decision for each in resolve(ledger, [unit]).values())
