"""The allocators, and which of them an experiment's settings ask for.

Their mathematics loads SciPy or Numba, so each imports it only when a period ends.
"""

from typing import TYPE_CHECKING

import msgspec

from armwise.live.allocation.base import Allocator, Plan
from armwise.live.allocation.periods import Offer, bounds, restricted
from armwise.live.settings import Settings
from armwise.live.store.database.tables import DecisionRow
from armwise.live.store.ledger import Ledger
from armwise.live.store.models import count_lessons, read_pace

if TYPE_CHECKING:
    from armwise.live.allocation.follower import Follower
    from armwise.live.store.history import History


class Fixed(Allocator):
    """A split that a person has set. A loser keeps its share."""

    def set_by_hand(self) -> list[float]:
        return self.rolled_out_shares() or self._split()

    def quick_plan(self, ledger: Ledger) -> Plan:
        return Plan(self._split())

    def _split(self) -> list[float]:
        return restricted(self.settings.shares or [], self.settings.active)


class Goal(Allocator):
    """Shares from the inference of `analyze`, which knows each goal's rule. Losers share the holdback."""

    def plan(self, history: "History") -> Plan:
        from armwise.live.allocation.evidence import Review

        return Review(history).plan()

    def next_shares(self, history: "History") -> list[float] | None:
        return self.set_by_hand()


class Named(Allocator):
    """One of the simulator's policies, run as it was simulated: no arm is dropped for it."""

    drops_losers = False

    def plan(self, history: "History") -> Plan:
        from armwise.live.allocation.policy import policy_plan

        return policy_plan(history)

    def rehearse(self) -> None:
        from armwise.live.allocation.policy import rehearse

        rehearse(self.settings)


class Contextual(Allocator):
    """A model gives each decision probabilities of its own, so a period's shares are only nominal."""

    drops_losers = False

    def quick_plan(self, ledger: Ledger) -> Plan:
        return self._equal_split()

    def before_requests(self, ledger: Ledger) -> None:
        self.require_warm()

    def after_requests(self, ledger: Ledger, rewarded: bool) -> None:
        from armwise.live.allocation.learner import learner_of

        learner_of(ledger).keep_up(ledger, rewarded)

    def before_withdrawal(self, ledger: Ledger, rows: list[DecisionRow]) -> None:
        from armwise.live.allocation.unlearning import withdraw

        withdraw(ledger, rows)

    def rehearse(self) -> None:
        from armwise.live.allocation.learner import rehearse

        rehearse(self.settings)


class Track(Allocator):
    """The policy `track`, which learns from the rewards as they arrive. Its periods do not grow with age.

    A period ends just after a reward, so that an application which reports in batches is never caught between two.
    """

    drops_losers = False
    UNBOUNDED = 2**50
    SLOW_SECONDS, FEWEST_UNITS = 3600, 10
    """With little traffic, a reward ends a period that is this old and this large."""

    def capacity(self, plan: Plan, decisions: int) -> int:
        return self.UNBOUNDED

    def period_is_over(self, moment: "Ledger | History") -> bool:
        return moment.period is None or moment.period.latest is not None

    def quick_plan(self, ledger: Ledger) -> Plan:
        follower = self._follower(ledger)
        ledger.save()
        follower.advance(ledger)
        return Plan(follower.shares())

    def offer(self, ledger: Ledger, label: str, arms: list[int]) -> Offer:
        if len(arms) == 1 or not label:
            return super().offer(ledger, label, arms)
        # Rescaled shares would not do: without the leader, they would split the traffic by the floor.
        chances = dict(zip(arms, self._follower(ledger).chances(arms), strict=True))
        own = msgspec.json.encode([chances.get(arm, 0.0) for arm in range(len(ledger.names))]).decode()
        return Offer(label, arms, [*chances.values()], bounds([*chances.values()]), own)

    def after_requests(self, ledger: Ledger, rewarded: bool) -> None:
        if ledger.period is None or self.period_is_over(ledger):
            return
        pace = ledger.cached("pace", read_pace)
        slow = ledger.now > ledger.period.opened + self.SLOW_SECONDS
        enough = min(pace.at_a_reward, ledger.period.start + self.FEWEST_UNITS) if slow else pace.at_a_reward
        overdue = pace.in_silence is not None and ledger.decisions >= pace.in_silence
        if overdue or (rewarded and ledger.decisions >= enough and count_lessons(ledger)):
            ledger.close_period()
            ledger.save()

    def rehearse(self) -> None:
        from armwise.live.allocation.follower import rehearse

        rehearse()

    def _follower(self, ledger: Ledger) -> "Follower":
        self.require_warm()
        from armwise.live.allocation.follower import Follower

        return ledger.cached("follower", Follower)


class Ranks(Allocator):
    """A ranker draws every place, and follows a roll-out itself. Periods only date the arms and the rewards."""

    drops_losers = False

    def quick_plan(self, ledger: Ledger) -> Plan:
        return Plan([1.0])

    def rolled_out_shares(self) -> None:
        return None

    def offer(self, ledger: Ledger, label: str, arms: list[int]) -> Offer:
        return Offer("", arms, (), ())

    def rehearse(self) -> None:
        from armwise.live.allocation.ranker import rehearse

        rehearse(self.settings)

    @property
    def _kind(self) -> object:
        settings = self.settings
        return Ranks, (settings.policy, settings.metric) if settings.contextual else super()._kind


def allocator_for(settings: Settings) -> Allocator:
    if settings.ranks:
        return Ranks(settings)
    if settings.policy is not None:
        return Contextual(settings) if settings.contextual else Named(settings)
    if settings.tracks:
        return Track(settings)
    return Goal(settings) if settings.arms[0].share is None else Fixed(settings)
