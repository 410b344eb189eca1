"""The interface of an allocator: it owns its shares, the length of its periods, and what becomes of losers."""

import sys
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from armwise.errors import InputError
from armwise.live.allocation import periods
from armwise.live.errors import NotWarmError
from armwise.live.settings import Settings
from armwise.live.store.database.tables import DecisionRow
from armwise.live.store.ledger import Ledger

if TYPE_CHECKING:
    from armwise.live.store.history import History

_warm: set[object] = set()


class Plan(NamedTuple):
    """How the next period is to run."""

    shares: list[float]
    reserve: list[float] | None = None
    """Weights that replace the shares in a request for which only arms with such a weight are eligible."""
    settings: Settings | None = None
    """The settings with what the results have newly shown, such as a dropped arm, to be stored before the period."""
    longest: int | None = None
    """The most units that the period should hold."""


class Allocator:
    """Sets an experiment's shares under one version of its settings. Making one is cheap, and imports nothing slow."""

    drops_losers = True
    """Whether an arm that is shown to be worse is stored as dropped."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @property
    def label(self) -> str:
        """What sets the shares, in a word or two."""
        return "fixed split" if self.settings.shares else self.settings.policy or f"goal {self.settings.goal}"

    def rolled_out_shares(self) -> list[float] | None:
        """The shares that take the place of every plan's while an arm is rolled out."""
        winner = self.settings.rolled_out
        return None if winner is None else [float(name == winner) for name in self.settings.names]

    def set_by_hand(self) -> list[float] | None:
        """The shares, if a person has set them and no result moves them."""
        return self.rolled_out_shares()

    def offer(self, ledger: Ledger, label: str, arms: list[int]) -> periods.Offer:
        """The draw among the arms at these positions, in the open period."""
        assert ledger.period is not None
        return ledger.period.offer(label, arms)

    def quick_plan(self, ledger: Ledger) -> Plan | None:
        """The next period's plan, if it needs no look at the history."""
        return None if ledger.stored_decisions else self._equal_split()

    def plan(self, history: "History") -> Plan:
        """The next period's plan. This may be slow: a large history is put to it with no lock held."""
        return self._equal_split()

    def capacity(self, plan: Plan, decisions: int) -> int:
        """How many units the period holds."""
        return min(periods.capacity(len(plan.shares), decisions), plan.longest or sys.maxsize)

    def period_is_over(self, moment: "Ledger | History") -> bool:
        period, window = moment.period, self.settings.window
        return period is None or period.is_over(moment.decisions, moment.latest, moment.now, window, moment.created)

    def next_shares(self, history: "History") -> list[float] | None:
        """The shares for a status to show, or `None` if its own analysis finds them."""
        return self.set_by_hand() or self.plan(history).shares

    def before_requests(self, ledger: Ledger) -> None:
        """Runs in each transaction, before its requests."""

    def after_requests(self, ledger: Ledger, rewarded: bool) -> None:
        """Runs in each transaction, once its requests are saved."""

    def before_withdrawal(self, ledger: Ledger, rows: list[DecisionRow]) -> None:
        """Runs before these decisions are taken out of the log."""

    def rehearse(self) -> None:
        """Imports and compiles what a plan needs, and raises now whatever would stop it later."""
        import_module("armwise.live.allocation.evidence")

    def warm_up(self) -> InputError | None:
        """Rehearses, once in a process. A fault is returned here, and raised for each request that meets it."""
        fault = None
        if self._kind not in _warm:
            try:
                self.rehearse()
            except InputError as error:
                fault = error
            _warm.add(self._kind)
        return fault

    def require_warm(self) -> None:
        """The caller holds the write lock, which must not wait for SciPy to load or for Numba to compile."""
        if self._kind not in _warm:
            raise NotWarmError(self.warm_up)

    @property
    def _kind(self) -> object:
        settings = self.settings
        arms = settings.policy and len(settings.arms)
        return settings.tracks, settings.policy, settings.metric, settings.horizon, arms, settings.values is None

    def _equal_split(self) -> Plan:
        return Plan(periods.restricted([1 / len(self.settings.arms)] * len(self.settings.arms), self.settings.active))


def require_loaded(module: str) -> None:
    """The caller holds the write lock, which must not wait for a slow import."""
    if module not in sys.modules:
        raise NotWarmError(partial(import_module, module))
