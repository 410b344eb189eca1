"""The policy `track` by whole periods, for arms that come and go, with an account of what it has seen."""

import base64
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Generic, Literal, NamedTuple, Self, TypedDict, TypeVar

import numpy as np
from numba import float64
from numpy.typing import NDArray

from armwise.arms import PerArm, arm_values
from armwise.errors import InputError, number, suggestion
from armwise.kernels.compile import kernel
from armwise.kernels.compiler.records import Record, rows, view
from armwise.policies.contract.problem import MOST_ARMS
from armwise.policies.maths.tracking import state
from armwise.policies.maths.tracking.periods import close_period
from armwise.policies.maths.tracking.shares import split

Name = TypeVar("Name", bound=Hashable)
Floats = NDArray[np.float64]
Sums = Mapping[Name, float] | Sequence[float] | Floats

VERSION = 1
MOST_CHANGES = 50
LARGEST_SUM = 1e100
TRIAL = 0.25  # A late arm's first trial, in full periods.
# In standard errors: an arm's change, a new lead, and a common move, which must also be this large a part of the mean.
CLEAR_CHANGE, CLEAR_LEAD, CLEAR_MOVE, LARGE_MOVE = 4.0, 2.0, 6.0, 0.2

# An arm's changes are measured from its best estimate since the last one: the `known_` fields. Each world keeps its
# own account of the common moves since then, so that a fall first taken for a common one can be taken back.
_MOVED = [f"moved_{world}" for world in range(state.WORLD_COUNT)]
_ARM = Record((*state.ARM_FIELDS, "value", "known_mean", "known_variance", "known_at", *_MOVED), float64, 1)
_SHARED = Record((*state.SHARED_FIELDS, "gain", "count", "moves", "squared_moves"), float64, 1)
_ARM_SLOTS, _SHARED_SLOTS = state.first_arm_slots(), state.first_shared_slots()
_SLOT_COUNT = len(_ARM_SLOTS)
_COLUMNS = {name: place for place, name in enumerate(_ARM.names)}
_CELLS = {name: place for place, name in enumerate(_SHARED.names)}


@kernel
def _advance(arms_at: int, count: int, shared_at: int, closes: bool) -> None:
    arms, shared = rows(_ARM, arms_at, count, _SLOT_COUNT), view(_SHARED, shared_at)
    if closes:
        close_period(arms, shared)
    split(arms, shared)


class Estimate(NamedTuple):
    """An arm's present mean times its value, and the standard error of that."""

    mean: float
    error: float


class Change(NamedTuple, Generic[Name]):
    """Something that happened. Periods are numbered from 0, in the order in which they were absorbed."""

    kind: Literal["rose", "fell", "took the lead"]
    arm: Name | None  # None if all arms rose or fell together.
    since: int  # The period in which it most likely began.
    noticed: int  # The period that made it clear.
    before: float  # The mean before, at the present common level; for a lead, that of the former leader now.
    after: float


class Stored(TypedDict):
    """A tracker's state, which JSON can hold if it can hold the arms' names."""

    version: int
    arms: list[Hashable]
    clear_leader: Hashable
    changes: list[list[object]]
    numbers: str


class Tracker(Generic[Name]):
    """The policy `track` by whole periods: `absorb` takes in one, and `shares` splits the next.

    Arms may be added and retired at any time, and a retired arm takes no memory. `values` is each arm's worth per unit
    of reward. Any number of threads may read a tracker that none is changing.

    >>> tracker = Tracker(["a", "b"])
    >>> for total in [[50, 30]] * 100 + [[15, 30]] * 3:
    ...     tracker.absorb([500, 500], total)
    >>> tracker.leader, [(change.arm, change.kind, change.since) for change in tracker.changes]
    ('b', [('a', 'fell', 100), ('b', 'took the lead', 100)])
    """

    def __init__(self, arms: Iterable[Name], values: PerArm | None = None, minimize: bool = False) -> None:
        self._positions: dict[Name, int] = {}
        self._arms = np.zeros((0, len(_ARM.names) + _SLOT_COUNT))
        self._shared = np.concatenate([np.zeros(len(_SHARED.names)), _SHARED_SLOTS])
        self._shared[_CELLS["direction"]], self._shared[_CELLS["binary"]] = -1.0 if minimize else 1.0, 1.0
        self._clear_leader: Name | None = None
        self.changes: list[Change[Name]] = []  # The latest ones, oldest first.
        self.add(arms, values)
        if not self._positions:
            raise InputError("A tracker needs at least one arm. Name the arms, such as ['a', 'b'].")

    @property
    def arms(self) -> tuple[Name, ...]:
        return tuple(self._positions)

    @property
    def periods(self) -> int:
        return int(self._cell("periods"))

    @property
    def count(self) -> float:
        """The number of rewards so far."""
        return self._cell("count")

    @property
    def gain(self) -> float:
        """The estimated worth gained so far over an equal split; with `minimize`, the worth saved."""
        return self._cell("gain")

    @property
    def full_period(self) -> float | None:
        """The number of rewards that make a period informative, or None before any reward has set a scale."""
        return self._cell("full_period") or None

    @property
    def moves_together(self) -> float:
        """The probability that all arms rise and fall together, as they do in a daily cycle."""
        return float(self._worlds()[:, state.CREDIT] @ (state.WORLDS[:, state.FIRST_STEP] > 0))

    @property
    def leader(self) -> Name | None:
        """The arm with the best estimate, or None before any reward has set a scale."""
        return self.arms[self._leading()] if self.full_period else None

    def estimates(self) -> dict[Name, Estimate]:
        """Each arm's mean now, times its value. It is empty before any reward has set a scale."""
        found = map(Estimate, self._column("estimate").tolist(), np.sqrt(self._column("variance")).tolist())
        return dict(zip(self._positions, found, strict=True)) if self.full_period else {}

    def shares(self, eligible: Iterable[Name] | None = None) -> dict[Name, float]:
        """The exact split of the next period, among all arms or the eligible ones. No share is zero."""
        if eligible is None:
            return dict(zip(self._positions, self._column("share").tolist(), strict=True))
        names = list(dict.fromkeys(eligible))
        if not names:
            raise InputError("No arm is eligible. Name at least one.")
        arms = self._arms[[self._position(name) for name in names]]
        _advance(arms.ctypes.data, len(arms), self._shared.ctypes.data, False)
        return dict(zip(names, arms[:, _COLUMNS["share"]].tolist(), strict=True))

    def add(self, arms: Iterable[Name], values: PerArm | None = None) -> None:
        """Adds arms. Each gets up to an equal share at once, until it has had a first trial."""
        names = _listed(arms)
        if len({*names, *self._positions}) < len(names) + len(self._positions):
            twice = next(name for name in names if name in self._positions or names.count(name) > 1)
            raise InputError(f"The arm {twice!r} would be there twice. Give each arm its own name.")
        if len(names) + len(self._positions) > MOST_ARMS:
            raise InputError(f"At most {MOST_ARMS:,} arms can run at once. Retire some first.")
        new = np.zeros((len(names), self._arms.shape[1]))
        new[:, _COLUMNS["value"]] = 1.0 if values is None else arm_values("values", values, names)
        new[:, _COLUMNS["owed"]], new[:, -_SLOT_COUNT:] = TRIAL * self._cell("full_period"), _ARM_SLOTS
        new[:, _COLUMNS["known_variance"]] = math.inf
        self._set_arms([*self._positions, *names], np.vstack([self._arms, new]))

    def retire(self, arms: Iterable[Name]) -> None:
        """Forgets arms. To pause one and keep what is known of it, leave it out of `eligible` instead."""
        gone = {self._position(name) for name in _listed(arms)}
        if len(gone) == len(self._positions):
            raise InputError("At least one arm must stay. Add the new arms before you retire the last old one.")
        kept = {name: position for name, position in self._positions.items() if position not in gone}
        self._set_arms(list(kept), self._arms[list(kept.values())])

    def absorb(
        self,
        count: Sums[Name],
        total: Sums[Name],
        squares: Sums[Name] | None = None,
        *,
        equal: Sums[Name] | None = None,
        comparable: bool = True,
    ) -> None:
        """Takes in one period: each arm's number of rewards, their sum and, unless they are 0 or 1, their squares' sum.

        Each is a list in the order of `arms`, or a dict that may leave arms out. A count may be a fraction, for units
        whose rewards have partly arrived. `equal` is the count that each arm would have had in an equal split, where
        not all arms were eligible; it affects only `gain`. No rise or fall is measured from a period that is not
        `comparable`, such as one whose rewards may be missing.
        """
        counts, totals = self._numbers("count", count), self._numbers("total", total)
        if counts.min() < 0 or (totals[counts == 0] != 0).any():
            raise InputError("A count cannot be negative, or 0 where there is a total. Check the order of the sums.")
        # While conversions are late, one may come against a fraction of a unit.
        if squares is None and ((totals < 0) | (totals % 1 != 0) | ((totals > counts) & (counts % 1 == 0))).any():
            raise InputError("Rewards other than 0 and 1 need squares too: each arm's sum of squared rewards.")
        squared = totals if squares is None else self._numbers("squares", squares)
        even = counts.mean() if equal is None else self._numbers("equal", equal)
        self._shared[_CELLS["binary"]] *= (squared == totals).all()
        spreads, values = squared - totals**2 / np.maximum(counts, 1), self._column("value")
        self._column("new_count")[:], self._column("new_total")[:] = counts, totals * values
        self._column("new_spread")[:] = spreads * (spreads > 1e-12 * squared) * values**2

        former = self._column("estimate").copy()
        _advance(self._arms.ctypes.data, len(self._arms), self._shared.ctypes.data, True)
        self._shared[_CELLS["count"]] += counts.sum()
        if self.full_period and counts.any():
            self._shared[_CELLS["gain"]] += self._cell("direction") * ((counts - even) @ self._column("estimate"))
            if comparable:
                self._note_common_move(former, counts, totals * values, float(spreads @ values**2 / counts.sum()))
                self._note_own_changes()
            else:
                self._column("known_variance")[:] = math.inf
            self._note_lead()
            del self.changes[:-MOST_CHANGES]

    def _note_common_move(self, former: Floats, counts: Floats, worths: Floats, variance: float) -> None:
        """Takes the estimates before this period, its sums by arm, and the variance of one of its rewards."""
        move, signed = float(self._worlds()[:, state.CREDIT] @ self._worlds()[:, state.MOVE]), self._cell("signed")
        moves, usual = self._cell("moves"), self._cell("squared_moves")
        large = LARGE_MOVE * (math.sqrt(self._cell("dispersion")) if signed else 1.0)
        size = abs(move if signed else math.log1p(move))
        if moves >= 10 and size > max(large, CLEAR_MOVE * math.sqrt(usual)):
            busiest, now = int(counts.argmax()), self.periods - 1
            others_moved = np.delete(worths - counts * former, busiest).sum() * np.sign(move)
            if others_moved > CLEAR_LEAD * math.sqrt(max(variance, 0) * (counts.sum() - counts[busiest])):
                arm, before = None, float(former.mean())
                after = before + move if signed else before * (1 + move)
            else:  # The other arms had too little traffic to show that they moved too.
                arm, before, after = (
                    self.arms[busiest],
                    float(former[busiest]),
                    float(self._column("estimate")[busiest]),
                )
                self._column("known_variance")[busiest] = math.inf  # Its next change is measured from here.
            self.changes.append(Change("rose" if after > before else "fell", arm, now, now, before, after))
        self._shared[_CELLS["moves"]] = moves = min(moves + 1, 100)
        self._shared[_CELLS["squared_moves"]] += (size * size - usual) / moves

    def _note_own_changes(self) -> None:
        means, variances, now = self._column("estimate"), self._column("variance"), self.periods - 1
        known, known_variances, known_at = map(self._column, ("known_mean", "known_variance", "known_at"))
        worlds, moved = self._worlds(), self._arms[:, _COLUMNS[_MOVED[0]] : len(_ARM.names)]
        if self._cell("signed"):
            moved += worlds[:, state.MOVE]
            expected, doubts = known + moved @ worlds[:, state.CREDIT], known_variances
        else:
            moved += np.log1p(worlds[:, state.MOVE])
            factors = np.exp((moved @ worlds[:, state.CREDIT]).clip(-50, 50))
            expected, doubts = known * factors, known_variances * factors**2
        changed = (means - expected) ** 2 > CLEAR_CHANGE**2 * (variances + doubts)
        for position in np.flatnonzero(changed):
            pasts = self._arms[position, -_SLOT_COUNT:].reshape(state.WORLD_COUNT, state.PASTS, state.PAST_SIZE)
            chances = worlds[:, state.CREDIT, None] * pasts[..., state.CHANCE]
            # A drift has no start of its own, so it dates from when the old mean was last sure.
            since = int(min(max(pasts[..., state.START].flat[chances.argmax()], known_at[position]), now))
            before, after = float(expected[position]), float(means[position])
            kind: Literal["rose", "fell"] = "rose" if after > before else "fell"
            self.changes.append(Change(kind, self.arms[position], since, now, before, after))
        renewed = changed | (variances < doubts)
        moved[renewed] = 0.0
        known[renewed], known_variances[renewed], known_at[renewed] = means[renewed], variances[renewed], now

    def _note_lead(self) -> None:
        means, variances, position = self._column("estimate"), self._column("variance"), self._leading()
        former = self._positions.get(self._clear_leader) if self._clear_leader is not None else None
        if former is None:
            self._clear_leader = self.arms[position]
        elif (means[position] - means[former]) ** 2 > CLEAR_LEAD**2 * (variances[position] + variances[former]):
            self._clear_leader, now = self.arms[position], self.periods - 1
            before, after = float(means[former]), float(means[position])
            self.changes.append(Change("took the lead", self._clear_leader, now, now, before, after))

    def to_dict(self) -> Stored:
        """The whole state. It takes about 3 kB an arm."""
        numbers = np.concatenate([self._shared, self._arms.ravel()]).astype("<f8")
        return {
            "version": VERSION,
            "arms": list(self._positions),
            "clear_leader": self._clear_leader,
            "changes": [list(change) for change in self.changes],
            "numbers": base64.b64encode(numbers.tobytes()).decode(),
        }

    @classmethod
    def from_dict(cls, stored: Stored) -> Self:
        """A tracker that goes on exactly as the stored one would."""
        tracker = cls.__new__(cls)
        try:
            if stored["version"] > VERSION:
                raise InputError(f"This tracker was stored in format {stored['version']}. Upgrade armwise to open it.")
            numbers = np.frombuffer(base64.b64decode(stored["numbers"]), "<f8").astype(float)
            tracker._positions = {name: place for place, name in enumerate(stored["arms"])}  # type: ignore[misc]
            tracker._shared, arms = np.split(numbers, [len(_SHARED.names) + len(_SHARED_SLOTS)])
            tracker._arms = arms.reshape(len(tracker._positions), len(_ARM.names) + _SLOT_COUNT)
            tracker._leading()  # It fails if there is no arm.
            tracker._clear_leader = stored["clear_leader"]  # type: ignore[assignment]
            tracker.changes = [Change._make(change) for change in stored["changes"]]
        except InputError:
            raise
        except (KeyError, IndexError, TypeError, ValueError):
            raise InputError("This is not the whole state of a tracker. Give what Tracker.to_dict returned.") from None
        return tracker

    def _set_arms(self, names: list[Name], arms: Floats) -> None:
        self._positions, self._arms = {name: position for position, name in enumerate(names)}, arms
        _advance(arms.ctypes.data, len(arms), self._shared.ctypes.data, False)

    def _position(self, name: Name) -> int:
        if name not in self._positions:
            raise InputError(f"Unknown arm {name!r}. {suggestion(name, map(str, self._positions))}")
        return self._positions[name]

    def _numbers(self, what: str, given: Sums[Name]) -> Floats:
        if isinstance(given, Mapping):
            numbers = np.zeros(len(self._positions))
            for name, value in given.items():
                numbers[self._position(name)] = number(what, value, -LARGEST_SUM, LARGEST_SUM)
            return numbers
        try:
            numbers = np.asarray(given, float)
        except (TypeError, ValueError):
            numbers = np.zeros(0)
        if numbers.shape != (len(self._positions),) or not np.abs(numbers).max() <= LARGEST_SUM:
            raise InputError(
                f"{what} must be {len(self._positions)} finite numbers, one for each arm, or a dict by arm."
            )
        return numbers

    def _leading(self) -> int:
        return int((self._cell("direction") * self._column("estimate")).argmax())

    def _cell(self, name: str) -> float:
        return float(self._shared[_CELLS[name]])

    def _column(self, name: str) -> Floats:
        return self._arms[:, _COLUMNS[name]]

    def _worlds(self) -> Floats:
        return self._shared[len(_SHARED.names) :].reshape(state.WORLD_COUNT, state.WORLD_SIZE)


def _listed(arms: Iterable[Name]) -> list[Name]:
    if isinstance(arms, str):
        raise InputError(f"Give a list of arms, such as [{arms!r}].")
    return list(arms)
