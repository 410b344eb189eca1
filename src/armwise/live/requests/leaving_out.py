"""Units whose request timed out. They saw a default in place of their arm, so they are left out, whichever it was."""

from collections.abc import Iterator, Sequence

from armwise.errors import InputError
from armwise.live.allocation.advancing import allocator_of
from armwise.live.batches import accepted
from armwise.live.checks import identifier
from armwise.live.metrics import METRICS, outcome_of
from armwise.live.requests import ids
from armwise.live.requests.admission import Admission
from armwise.live.requests.messages import Reward, TimedOut
from armwise.live.requests.outcomes import Outcomes
from armwise.live.requests.rewarding import reward
from armwise.live.requests.units import read_decisions, resolve, uncross
from armwise.live.store import log
from armwise.live.store.counts import add_count
from armwise.live.store.database.tables import DECISIONS, FALLBACKS, LESSONS, DecisionRow, conversions_of, rewards_of
from armwise.live.store.ledger import Ledger
from armwise.live.store.people import EXPIRED, STANDINGS, Standing


def leave_out(ledger: Ledger, requests: Sequence[TimedOut]) -> list[InputError | None]:
    """A unit that was enrolled by an earlier request stays in, since its arm may be why it came back."""
    answers: list[InputError | None] = [None] * len(requests)
    asked = set(accepted(_unit_and_token, requests, answers).values())
    connection, units = ledger.connection, {unit for unit, _ in asked}
    admission, known = Admission(ledger, units), resolve(ledger, units)
    # A link or a later decision may have come before the report, so all of a unit's decisions are searched.
    names = units | {each.unit for each in known.values()}
    standings = [*map(Standing._make, connection.find(STANDINGS, ledger.id, names))]
    numbers = {number for _, number, *_ in (*standings, *connection.find(EXPIRED, ledger.id, names)) if number}
    # A decision's row names the participant at the time, who is the unit itself or the user that it is linked to.
    askers = {(name, token): unit for unit, token in asked if unit in known for name in (unit, known[unit].unit)}
    rows = read_decisions(ledger, numbers).values()
    unit_of = {row.number: askers[row.unit, row.token] for row in rows if row.unit and (row.unit, row.token) in askers}
    unseen = {row.number: row for row in rows if row.number in unit_of}

    changed: dict[str, Standing] = {}
    for unit in units - {*unit_of.values()}:
        if admission.refusal(unit) is None and admission.known.get(unit, Standing(unit)).decision is None:
            # The report has overtaken its request, or that was lost.
            standing = known.get(unit, Standing(unit))
            changed[standing.unit] = standing._replace(left_out=ledger.now)
    add_count(connection, ledger.id, "left_out", len(changed) + len(unseen))

    outcomes = Outcomes(ledger)
    outcomes.load(unseen)
    joined = [number for number, each in outcomes.recipients.items() if each.linked]
    guessed = [each for number in joined for each in _guessed(ledger, number, unit_of[number])]
    heirs = {number: uncross(ledger, number) for number in joined}
    for standing in standings:
        if (number := standing.decision) in unseen:
            while number in unseen:
                number = None if standing.linked_to else heirs.get(number)
            changed[standing.unit] = standing._replace(decision=number, left_out=ledger.now)
    connection.put(STANDINGS, ledger.id, list(changed.values()))
    if unseen:
        _withdraw(ledger, outcomes, unseen)
    if guessed:
        reward(ledger, guessed)
    return answers


def _unit_and_token(request: TimedOut) -> tuple[str, int]:
    return identifier("unit", request.unit), ids.request_token(request.request)


def _guessed(ledger: Ledger, number: int, unit: str) -> Iterator[Reward]:
    """A user's rewards that went to this decision by a guess. They belong to one of the user's others."""
    for position, metric in enumerate(ledger.settings.kinds):
        for _, event, value, at, _, inferred in ledger.connection.find(rewards_of(position), ledger.id, [number]):
            if inferred:
                yield Reward(ledger.name, None, value, unit, event or None, at, metric)


def _withdraw(ledger: Ledger, outcomes: Outcomes, rows: dict[int, DecisionRow]) -> None:
    """Takes the decisions and their rewards out of the sums and the log."""
    connection, metrics = ledger.connection, range(len(ledger.settings.kinds))
    allocator_of(ledger).before_withdrawal(ledger, list(rows.values()))
    with_fallbacks = {number for number, *_ in connection.find(FALLBACKS, ledger.id, rows)}
    for number, row in rows.items():
        tally = ledger.tally(row.period, row.eligible, row.arm)
        tally.units -= 1
        tally.fallbacks -= number in with_fallbacks
        outcomes.add_whole(number, -1)
    outcomes.write()
    for table in (DECISIONS, FALLBACKS, LESSONS, *map(rewards_of, metrics), *map(conversions_of, metrics)):
        log.delete_keys(connection, table, ledger.id, rows)
    ledger.save()
    metric = METRICS[ledger.settings.metric]
    for number, row in rows.items():
        if lost := abs(outcome_of(metric, outcomes.events[number].values()).value):
            log.replace_largest(connection, ledger.id, (row.period, row.eligible, row.arm), lost, metric.aggregate)
    add_count(connection, ledger.id, "withdrawn", len(rows))
