"""Each arm against the control, on one metric."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from armwise.inference import calendar, intervals
from armwise.inference.evidence import Evidence
from armwise.inference.horizon import gap_at
from armwise.inference.pairs import Pairs
from armwise.inference.posteriors import Array
from armwise.inference.verdict import least_variance_sum


@dataclass(frozen=True)
class Versus:
    """The fields of `pairs` are [..., reading, arm], with each arm first and the control second."""

    evidence: Evidence
    pairs: Pairs

    @classmethod
    def of(cls, evidence: Evidence, pairs: Pairs) -> Self:
        control = np.full(evidence.trials.shape[:-1], evidence.settings.control or 0)
        return cls(evidence, intervals.oriented(evidence, pairs, control))

    @property
    def control(self) -> int:
        return self.evidence.settings.control or 0

    @property
    def sign(self) -> int:
        return -1 if self.evidence.settings.minimize else 1

    @property
    def gain(self) -> Array:
        """How much better than the control each arm did."""
        return self.sign * self.pairs.difference

    def contrasts(self) -> intervals.Contrasts:
        """The differences and lifts, with their intervals."""
        return intervals.contrasts(self.evidence, self.pairs, np.full(self.evidence.trials.shape[:-1], self.control))

    def gain_at(self, lift: float) -> Array:
        """The gain of an arm with this lift."""
        return self.sign * gap_at(lift, self.pairs.level, self.pairs.share)

    def z2(self, room: Array) -> Array:
        """The squared z score of the `room` between the gain and some limit; zero where there is none."""
        sides = np.arange(self.evidence.arms), np.array(self.control)
        floor = least_variance_sum(self.evidence, self.pairs.level - self.evidence.offset, sides)
        alike = self.pairs.pooled_variance <= 1e-12 * (self.pairs.level - self.evidence.offset) ** 2
        # Rewards that are mostly zero may yet hold larger ones; for others, only a lack of any spread is in doubt.
        doubted = self.evidence.binary | alike | (self.pairs.variance > self.pairs.level**2)
        return self.pairs.z2(np.maximum(room, 0), floor * doubted)

    def shown(self, room: Array, tests: int = 1) -> Array:
        """[..., arm]: whether the room is real in every reading, with the error shared among so many `tests`."""
        return np.asarray(self.pairs.exceeds(self.z2(room), self.evidence.alpha / tests).all(-2))

    def waits(
        self, recent: Evidence | None, z2: Array, ahead: Array, behind: Array, close: Array
    ) -> tuple[Array, Array]:
        """What the calendar makes each finding wait for, and the seconds that it lacks, as in `calendar.waits`."""
        if not self.evidence.dated or not (ahead | behind | close).any():
            return np.zeros(ahead.shape, int), np.zeros(ahead.shape)
        arm, control = np.arange(self.evidence.arms), self.control
        ranked = np.where(behind, control, arm), np.where(behind, arm, control)
        return calendar.waits(self.evidence, recent, self.pairs, ranked, ahead | behind, close, z2[..., 0, :])

    def growth(self, room: Array, later: Array, tests: int = 1) -> Array:
        """[..., arm]: the further `pairs.units` that would show the room, or infinity. They show it as `later`."""
        tightest = room.argmin(-2)[..., None, :]
        z2, later_z2 = (np.take_along_axis(self.z2(each), tightest, -2) for each in (room, later))
        wanted = self.pairs.along(tightest, -2).units_wanted(z2, later_z2, self.evidence.alpha / tests)[..., 0, :]
        return np.where(self.shown(room, tests), 0, wanted)
