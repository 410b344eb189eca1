"""The state of an experiment with the goal `track`, which takes one step a period. Importing this loads Numba.

A step reads only what is new, and is stored in the transaction that makes it, so it costs the same at any age.
"""

from collections.abc import Sequence

import msgspec
import numpy as np

from armwise.analysis.tracking import shares_among
from armwise.live.allocation.periods import Pace, capacity, eligible_arms
from armwise.live.allocation.waiting import Array, Waiting
from armwise.live.metrics import METRICS
from armwise.live.store import models
from armwise.live.store.ledger import Ledger
from armwise.models.tracker import Stored, Tracker

PART_OF_FULL = 0.25
"""A period holds this part of the units that make one informative."""
PATIENCE, FADING = 4, 0.9
"""With no reward at all, a period ends at this many times the size of the largest lately."""


class _State(msgspec.Struct):
    tracker: dict[str, object]
    names: list[str]
    """By position."""
    at: float
    period: int = 0
    """The last period whose units were taken in."""
    worth: float = 0.0
    usual_size: float = 0.0
    arrays: list[tuple[list[int], bytes]] = []


def rehearse() -> None:
    Tracker(["a", "b"]).absorb([9, 9], [1, 2])


class Follower:
    """Lasts until the settings change or another process takes a step."""

    def __init__(self, ledger: Ledger) -> None:
        self.settings = settings = ledger.settings
        self._decisions, _, stored = models.read_model(ledger)
        values = {arm.name: arm.value or 1.0 for arm in settings.arms if arm.state != "retired"}
        self._values = np.array([values.get(name, 0.0) for name in ledger.names])
        if stored:
            self.state = msgspec.msgpack.decode(stored, type=_State)
            self.tracker: Tracker[str] = Tracker.from_dict(Stored(**self.state.tracker))  # type: ignore[typeddict-item]
            self._carried, *arrays = (np.frombuffer(data).reshape(shape).copy() for shape, data in self.state.arrays)
            self._waiting = Waiting(*arrays)
        else:
            self.state, self.tracker = _State({}, [], ledger.now), Tracker(values, values, settings.minimize)
            self._carried, self._waiting = np.zeros((2, 0)), Waiting()
        known = set(self.tracker.arms)
        if new := {name: value for name, value in values.items() if name not in known}:
            self.tracker.add(new, new)
        if gone := known - {*values}:
            self.tracker.retire(gone)
        if self.state.names != ledger.names:
            stayed = [at for at, name in enumerate(self.state.names) if name == ledger.names[at]]
            self._carried, self._waiting.units = (
                _keeping(each, stayed, len(ledger.names)) for each in (self._carried, self._waiting.units)
            )
        self._positions = {name: position for position, name in enumerate(ledger.names)}

    def chances(self, arms: Sequence[int]) -> list[float]:
        """The exact split among the arms at these positions."""
        return shares_among(self.tracker, [self.settings.arms[arm].name for arm in arms], self.settings.equal_part)

    def shares(self) -> list[float]:
        shares, active = np.zeros(len(self.settings.arms)), np.flatnonzero(self.settings.active).tolist()
        shares[active] = self.chances(active)
        return shares.tolist()

    def advance(self, ledger: Ledger) -> None:
        """Takes and stores the step between two periods."""
        size, state = ledger.decisions - self._decisions, self.state
        # Until a reward comes or is long overdue, the application may just not have sent them yet.
        if learns := bool(models.count_lessons(ledger)) or 0 < PATIENCE * state.usual_size <= size:
            self.catch_up(ledger)
            state.usual_size = max(size, FADING * state.usual_size)
        elif ledger.period is not None:
            self.tracker.absorb({}, {})  # This keeps the tracker's periods in step with the store's.
        least = max(capacity(sum(self.settings.active), 0), PART_OF_FULL * (self.tracker.full_period or 0))
        if learns or state.usual_size:
            state.usual_size = max(state.usual_size, least)
        longest = self._decisions + PATIENCE * state.usual_size if state.usual_size else None
        pace = ledger.cache["pace"] = Pace(self._decisions + least, longest)
        state.tracker, state.names = dict(self.tracker.to_dict()), ledger.names
        state.arrays = [([*each.shape], each.tobytes()) for each in (self._carried, *vars(self._waiting).values())]
        stored = models.StoredModel(self._decisions, msgspec.json.encode(pace).decode(), msgspec.msgpack.encode(state))
        models.write_model(ledger, stored)

    def preview(self, ledger: Ledger) -> None:
        """Takes, in memory, the step that the next decision will take.

        Part of a period would not do: where rewards come in batches, it could hold them but not the time they took.
        """
        is_over, ages = ledger.period is not None and ledger.period.latest is not None, self._waiting.ages
        if (is_over or self.tracker.leader is None) and models.count_lessons(ledger):
            self.catch_up(ledger, least_seconds=ages[-2] if len(ages) > 1 else 0.0)

    def catch_up(self, ledger: Ledger, least_seconds: float = 0.0) -> None:
        """Learns, in memory, from the units and rewards since the last step."""
        settings, state = self.settings, self.state
        since = np.array([np.inf if arm.state == "retired" else arm.since for arm in settings.arms])
        lessons = np.array(models.read_lessons_with_arms(ledger), float).reshape(-1, 6)
        lessons = lessons[lessons[:, 1] >= since[lessons[:, 2].astype(int)]]
        number, _, arm, answered, total, squares = lessons.T
        rewarded = number[(squares > 0) | (answered > 0)]
        units = self._units(ledger, since)
        seconds = max(ledger.now - state.at, least_seconds)
        count, equal = self._waiting.step(seconds, self._decisions, units, rewarded, settings.window)

        def by_arm(values: Array) -> Array:
            return np.bincount(arm.astype(int), values, len(since)).astype(float)

        if METRICS[settings.metric].silence_is_zero:
            # A refund is set against its arm's next orders, since a total below zero would mean signed rewards.
            refund, count = squares < 0, count * (count > 1e-6)
            fresh, owed = by_arm(total * ~refund), self._carried[0] + by_arm(total * refund)
            taken = np.array(
                [np.maximum(fresh + owed, np.minimum(fresh, 0)), self._carried[1] + by_arm(squares * ~refund)]
            )
            self._carried = np.array([fresh + owed, taken[1]])
        else:
            count = by_arm(answered)
            taken = self._carried = self._carried + np.array([by_arm(total), by_arm(squares)])
        taken = taken * (count > 0)
        self._carried = self._carried - taken
        arms = [self._positions[name] for name in self.tracker.arms]
        equal = equal[arms] * count[arms].sum() / equal[arms].sum() if equal[arms].sum() else count[arms]
        comparable = not METRICS[settings.metric].silence_is_zero or self._waiting.knows_delays(settings.window)
        self.tracker.absorb(count[arms], taken[0, arms], taken[1, arms], equal=equal, comparable=comparable)
        state.worth += float(taken[0] @ self._values)
        state.at, state.period, self._decisions = ledger.now, self.tracker.periods, ledger.decisions

    def _units(self, ledger: Ledger, since: Array) -> Array:
        """[2, position]: each arm's new units, and those that an equal split would have given it."""
        units, sets = np.zeros((2, len(since))), dict[tuple[int, str], int]()
        for period, eligible, arm, count in models.units_after(ledger, self.state.period):
            if period >= since[arm]:
                units[0, arm] += count
                sets[period, eligible] = sets.get((period, eligible), 0) + count
        served = {
            period.number: (np.pad(period.shares, (0, len(since) - len(period.shares))) > 0) & (period.number >= since)
            for period in ledger.read_periods(after=self.state.period)
        }
        for (period, eligible), count in sets.items():
            offered = served[period] & eligible_arms(eligible, len(since))
            units[1] += count * offered / max(offered.sum(), 1)
        return units


def _keeping(values: Array, positions: list[int], width: int) -> Array:
    kept = np.zeros((*values.shape[:-1], width))
    kept[..., positions] = values[..., positions]
    return kept
