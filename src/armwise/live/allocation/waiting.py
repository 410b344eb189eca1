"""The units that wait for their rewards, and how many of them should have had theirs since the last step.

Setting the rewards that arrived against those units lets `track` learn at once, where waiting for the window to close
would make it a day late. All arms are taken to have the same delays.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
BINS_AN_OCTAVE, BINS = 3, 80
"""Bin 0 is for the rewards that come within their own period. The others reach from a second to over two years."""
LEAST_STEP = 0.25
"""A step takes at least so many seconds, so that a simulation whose clock stands still can have delays too."""
ALIKE = 1.05
"""Two cohorts whose ages are within this factor are merged, which bounds their number."""
REMEMBERED_REWARDS = 5_000
STILL_COMING = 0.1
"""The delays are known once less than this part of the rewards comes in the later half of the longest wait so far."""


@dataclass
class Waiting:
    """A cohort is the units of one step, or of several that are about equally old. The oldest comes first."""

    starts: Array = field(default_factory=lambda: np.zeros(0))
    """How many decisions came before each cohort."""
    ages: Array = field(default_factory=lambda: np.zeros(0))
    units: Array = field(default_factory=lambda: np.zeros((0, 2, 0)))
    """[cohort, 2, position]: the units that each arm got, and those that an equal split would have given it."""
    delays: Array = field(default_factory=lambda: np.zeros((2, BINS)))
    """For each bin of age: the rewards that came in it, and the units that passed through it."""
    misfit: Array = field(default_factory=lambda: np.zeros(2))
    """How far the cohorts' rewards strayed from the bins' forecast, as a chi-square beyond chance, and their number."""

    def knows_delays(self, window: float) -> bool:
        """Until the oldest units have outlived the usual delays, every rate seems too low, and seems to rise."""
        # The bins remember the longest wait, while the cohorts are dropped soon after the window.
        reached, rates = np.count_nonzero(self.delays[1]), self._rates()
        late = rates[max(reached - 1 - BINS_AN_OCTAVE, 1) :].sum() / rates.sum()
        unseen = 3 / max(self.delays[0].sum(), 1)  # Where none of n rewards was late, three in n may still be.
        return bool(reached - 1 > _in_bins(np.array(window)) or (reached > 1 and late + unseen < STILL_COMING))

    def step(self, seconds: float, start: int, units: Array, rewarded: Array, window: float) -> Array:
        """Adds a cohort and the numbers of the newly rewarded decisions. Returns the units due, as [2, position]."""
        before = np.append(_in_bins(self.ages), 0)
        self.starts, self.ages = np.append(self.starts, start), np.append(self.ages + max(seconds, LEAST_STEP), 0)
        self.units = np.concatenate([self.units, units[None]])
        reached = (np.array([before, _in_bins(self.ages)])[..., None] - np.arange(BINS)).clip(0, 1)
        passed = reached[1] - reached[0]
        cohorts = self.starts.searchsorted(rewarded[rewarded > self.starts[0]]) - 1
        came, sizes = np.bincount(cohorts, minlength=len(passed)).astype(float), self.units[:, 0].sum(1)
        fading = np.exp(-len(cohorts) / REMEMBERED_REWARDS)
        self.delays, self.misfit = self.delays * fading, self.misfit * fading
        self.delays += came / np.maximum(passed.sum(1), 1e-12) @ passed, sizes @ passed
        rates = self._rates()
        due = np.tensordot(self._as_they_came(passed @ rates / rates.sum(), sizes, came), self.units, 1)
        self._thin(window)
        return due

    def _rates(self) -> Array:
        # In a bin that few units have reached yet, one reward must not outweigh all the others.
        rates = self.delays[0] / np.maximum(self.delays[1], 0.1 * self.delays[1, 0] + 1e-12)
        rates[0] += not rates.any()  # Until a reward shows otherwise, they are taken to come at once.
        return rates

    def _as_they_came(self, parts: Array, sizes: Array, came: Array) -> Array:
        """Moves each cohort's part that is due towards where the rewards came from, and keeps the units due in all.

        Bins blur a sharp delay over neighbouring cohorts. An arm whose share just changed would then seem to fall, and
        its share would swing for ever. This is empirical Bayes with a gamma prior, so smooth delays are left alone.
        """
        due = parts @ sizes
        if not (came.any() and due):
            return parts
        expected = parts * sizes * came.sum() / due
        by_chance = expected * (1 - expected / came.sum())
        self.misfit += (((came - expected) ** 2 - by_chance) / (expected + 1)).sum(), came.sum()
        variance = max(self.misfit[0] / self.misfit[1], 0)
        moved = parts * (1 + variance * came) / (1 + variance * expected)
        return np.asarray(moved * due / (moved @ sizes))

    def _thin(self, window: float) -> None:
        kept = self.ages <= 2 * window  # Rewards that happened within the window may be reported after it.
        if len(ratios := (1 + self.ages[:-2]) / (1 + self.ages[1:-1])) and ratios[at := ratios.argmin()] < ALIKE:
            self.ages[at] = np.average(self.ages[at : at + 2], weights=1e-9 + self.units[at : at + 2, 0].sum(1))
            self.units[at] += self.units[at + 1]
            kept[at + 1] = False
        self.starts, self.ages, self.units = self.starts[kept], self.ages[kept], self.units[kept]


def _in_bins(ages: Array) -> Array:
    return 1 + BINS_AN_OCTAVE * np.log2(1 + ages)
