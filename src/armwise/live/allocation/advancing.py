"""The step from one period to the next. A plan that takes long is made with no lock held, and stored on a retry."""

import threading
import time
from functools import partial

from armwise.errors import InputError
from armwise.live.allocation.allocators import allocator_for
from armwise.live.allocation.base import Allocator, Plan
from armwise.live.allocation.periods import Period
from armwise.live.errors import NotWarmError
from armwise.live.settings import Settings
from armwise.live.store.ledger import Ledger

MOST_ARMS_UNDER_LOCK = 12
MOST_ROWS_UNDER_LOCK = 1_000
"""Within both limits, a plan takes a few milliseconds."""
FAULT_SECONDS = 30


class _Prepared:
    """An experiment's plan, and the revision of the experiment that it was made for."""

    def __init__(self) -> None:
        self.revision: int | None = None
        self.plan: Plan | InputError = Plan([])
        self.made = 0.0
        self.making = threading.Lock()

    def serves(self, revision: int) -> bool:
        """A fault is kept only briefly, since it can be mended without any change to the experiment."""
        return self.revision == revision and (
            isinstance(self.plan, Plan) or time.monotonic() < self.made + FAULT_SECONDS
        )


def allocator_of(ledger: Ledger) -> Allocator:
    return ledger.cached("allocator", lambda _: allocator_for(ledger.settings))


def open_period(ledger: Ledger) -> Period:
    """The period that the next decision belongs to."""
    allocator = allocator_of(ledger)
    if ledger.period is not None and not allocator.period_is_over(ledger):
        return ledger.period
    shares = allocator.rolled_out_shares()
    plan = _plan(ledger, allocator) if shares is None else _rolled_out(ledger, allocator, shares)
    if plan.settings is not None and plan.settings != ledger.settings:
        record_findings(ledger, plan.settings)
    return ledger.start_period(allocator.capacity(plan, ledger.decisions), plan.shares, plan.reserve)


def record_findings(ledger: Ledger, found: Settings) -> None:
    """Stores what was found of each arm, such as a drop or a breach, so that later looks agree."""
    pairs = list(zip(ledger.settings.arms, found.arms, strict=True))
    events = [("breach", new.name) for old, new in pairs if old.breached != new.breached]
    events += [("give up", new.name) for old, new in pairs if new.given_up and not old.given_up]
    events += [("clear to ship", new.name) for old, new in pairs if new.shipped and not old.shipped]
    events += [("drop" if new.dropped else "return", new.name) for old, new in pairs if old.dropped != new.dropped]
    ledger.change_all(found, events)


def is_small(ledger: Ledger) -> bool:
    """Whether its history may be judged while the write lock is held."""
    return len(ledger.names) <= MOST_ARMS_UNDER_LOCK and not ledger.has_more_sums_than(MOST_ROWS_UNDER_LOCK)


def _rolled_out(ledger: Ledger, allocator: Allocator, shares: list[float]) -> Plan:
    """One arm for everybody. Where it is not eligible, the plan that it interrupts chooses among the others."""
    try:
        plan = _plan(ledger, allocator)
    except InputError:  # A roll-out must be served even by a process that lacks the user's own policy.
        return Plan(shares)
    # The losers keep their order, behind every contender.
    ranks = plan.reserve or [0.0] * len(plan.shares)
    weights = (1e-3 * rank if rank else share for share, rank in zip(plan.shares, ranks, strict=True))
    reserve = [0.0 if share else weight for share, weight in zip(shares, weights, strict=True)]
    return Plan(shares, reserve, plan.settings)


def _plan(ledger: Ledger, allocator: Allocator) -> Plan:
    if plan := allocator.quick_plan(ledger):
        return plan
    allocator.require_warm()
    if is_small(ledger):
        from armwise.live.store.history import History

        ledger.save()
        return allocator.plan(History(ledger, lean=True))
    # One plan serves all the periods that a batch fills, since no reward arrives in between.
    prepared = ledger.lasting("plan", _Prepared)
    if not prepared.serves(ledger.stored_revision):
        raise NotWarmError(partial(_prepare, prepared, ledger, ledger.stored_revision))
    if isinstance(prepared.plan, InputError):
        raise prepared.plan
    return prepared.plan


def _prepare(prepared: _Prepared, ledger: Ledger, revision: int) -> None:
    from armwise.live.store.history import History

    with prepared.making:
        if prepared.serves(revision):
            return
        history = ledger.read_again(History)
        try:
            prepared.plan = allocator_for(history.settings).plan(history)
        except InputError as fault:
            prepared.plan = fault
        prepared.revision, prepared.made = history.revision, time.monotonic()
