"""Who takes part: the units that are served without being enrolled, and the decisions that have expired."""

import math
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b

from armwise.live.batches import at_most
from armwise.live.checks import identifier
from armwise.live.errors import ConflictError
from armwise.live.requests import ids
from armwise.live.requests.messages import Decision, Id, Reason
from armwise.live.requests.units import expired_decisions, resolve
from armwise.live.store.ledger import Ledger
from armwise.live.store.people import EXPIRED, STANDINGS, Standing

LEAST_TIME_OUT = 60.0
"""However soon decisions expire, a unit stays out for this long, since the request that it gave up on may yet come."""


def in_traffic(experiment: str, unit: str, traffic: float) -> bool:
    """Each unit has a fixed place in each experiment, so raising the traffic only adds units."""
    place = blake2b(f"{experiment}/{unit}".encode(), digest_size=8).digest()
    return int.from_bytes(place) < traffic * 2**64


class Admission:
    """Sorts one transaction's units. `known` then holds no decision that has expired."""

    def __init__(self, ledger: Ledger, units: Iterable[str | None]) -> None:
        self._ledger, settings = ledger, ledger.settings
        self.known = known = resolve(ledger, {unit for unit in units if unit is not None})
        self._expired = expired_decisions(ledger, known.values())
        if self._expired:
            for unit, standing in known.items():
                if standing.unit in self._expired:
                    known[unit] = standing._replace(decision=None)
        set_apart = any(each.forced is not None or each.left_out is not None for each in known.values())
        self.admits_all = settings.traffic == 1 and not settings.archived and not set_apart
        self._served: dict[tuple[Reason, int | None], Decision] = {}

    def refusal(self, unit: str | None, draw: Callable[[], float] = float) -> Reason | None:
        """Why the unit is not enrolled. A request with no unit is in the traffic by a `draw`."""
        ledger, settings = self._ledger, self._ledger.settings
        if settings.archived:
            return "archived"
        if unit is None:
            return None if settings.traffic == 1 or draw() < settings.traffic else "outside_traffic"
        if standing := self.known.get(unit):
            unit, lasts = standing.unit, settings.sticks_for
            if standing.forced is not None:
                return "forced"
            if standing.decision is not None:
                return None
            time_out = math.inf if lasts is None else max(lasts, LEAST_TIME_OUT)
            if standing.left_out is not None and ledger.now < standing.left_out + time_out:
                return "left_out"
        return None if in_traffic(ledger.name, unit, settings.traffic) else "outside_traffic"

    def serve(self, unit: str | None, reason: Reason, eligible: Sequence[str] | None) -> Decision:
        """The answer for a unit that is not enrolled."""
        ledger, settings = self._ledger, self._ledger.settings
        arm = self.forced_arm(unit, reason, eligible)
        key = reason, arm
        if eligible is None and key in self._served:
            return self._served[key]
        available, control = ledger.available(eligible), settings.position(settings.control)
        if arm is None:
            arm = control if available[control] else available.index(True)
        if reason not in ("archived", "forced") and ledger.names[arm] == settings.rolled_out:
            reason = "rolled_out"
        decision = Decision(ids.decision_id(ledger.id, 0, 0), ledger.names[arm], 1.0, enrolled=False, reason=reason)
        if eligible is None:
            self._served[key] = decision
        return decision

    def forced_arm(self, unit: str | None, reason: Reason, eligible: Sequence[str] | None) -> int | None:
        """The position of a tester's arm, if it can be shown. A paused one can, so that its repair can be checked."""
        ledger, settings = self._ledger, self._ledger.settings
        if unit is None or reason != "forced" or (number := self.known[unit].forced) not in settings.numbers:
            return None
        arm = settings.numbers.index(number)
        offered = eligible is None or arm in map(ledger.eligible_position, at_most("eligible", eligible))
        return arm if offered and settings.arms[arm].state != "retired" else None

    def renewed(self, units: Iterable[str]) -> None:
        """Records that these participants' expired decisions, if they had any, are no longer their latest."""
        if expired := self._expired:
            self._ledger.connection.put(EXPIRED, self._ledger.id, [expired[unit] for unit in units if unit in expired])


def force(ledger: Ledger, unit: Id, arm: str | None) -> None:
    unit, position = identifier("unit", unit), None if arm is None else ledger.settings.position(arm)
    if position is not None and ledger.settings.arms[position].state == "retired":
        raise ConflictError(f"The arm {ledger.names[position]!r} is retired. Force another.", "arm")
    standing = resolve(ledger, [unit]).get(unit, Standing(unit))
    number = None if position is None else ledger.settings.numbers[position]
    if standing.forced != number:
        ledger.connection.put(STANDINGS, ledger.id, [standing._replace(forced=number)])
