"""Running sums from which the verdict follows. They take one period at a time, or many, with the same result."""

import copy
from typing import Any, Self

import numpy as np

from armwise.inference import classical, lags, pairs
from armwise.inference.inputs import Settings, Sums, ratio
from armwise.inference.pairs import Pairs
from armwise.inference.posteriors import Array

CELLS_AT_ONCE = 30_000


class Evidence:
    """For experiments of the given `shape`, `[..., arms]`. `pair` limits the comparisons, which are otherwise all."""

    def __init__(
        self,
        shape: tuple[int, ...],
        settings: Settings,
        binary: bool = True,
        counts: bool = False,
        pair: tuple[Array, Array] | None = None,
    ) -> None:
        *lead, arms = shape
        settings.check(arms)
        self.settings, self.binary, self.counts, self.arms, self.rows = settings, binary, counts, arms, 0
        self.values = np.ones(arms) if settings.values is None else np.array(settings.values)
        # A lone arm is paired with itself, which decides nothing and keeps every array from being empty.
        self.pair: Any = np.nonzero(np.arange(arms)[:, None] < np.arange(arms) + (arms == 1)) if pair is None else pair
        # A single look is refused when shares moved, so delays cannot mislead it.
        self.delayed = counts and not settings.final
        delays = len(lags.PERIODS) if self.delayed else 1
        self.terms = np.zeros((pairs.COUNT_TERMS if counts else pairs.UNIT_TERMS, *lead, delays, len(self.pair[0])))
        self.trials, self.total, self.squares, self.within, self.within_df = (np.zeros(shape) for _ in range(5))
        self.earlier = np.zeros((*lead, lags.LONGEST if self.delayed else 0, arms))
        # The normal equations of "worth = period + arm", under each delay.
        self.exposure, self.excess = np.zeros((*lead, delays, arms)), np.zeros((*lead, delays, arms))
        self.overlap = np.zeros((*lead, delays, arms, arms))

    def __getitem__(self, experiments: Any) -> Self:
        """A copy with some of the experiments, chosen on the first axis."""
        other = copy.copy(self)
        other.terms = self.terms[:, experiments].copy()
        for name in ("trials", "total", "squares", "within", "within_df", "earlier", "exposure", "excess", "overlap"):
            setattr(other, name, getattr(self, name)[experiments].copy())
        return other

    def add(self, sums: Sums) -> Self:
        """Takes in the next rows. All the strata of a period come in one call."""
        trials, total = sums.trials, sums.total
        if not trials.shape[-2]:
            return self
        squares = _squares_of_events(trials, total) if sums.squares is None else sums.squares
        within = np.maximum(squares - ratio(total**2, trials), 0)
        self.rows += trials.shape[-2]
        self.trials += trials.sum(-2)
        self.total += total.sum(-2)
        self.squares += squares.sum(-2)
        self.within += within.sum(-2)
        self.within_df += np.maximum(trials - 1, 0).sum(-2)

        exposure, total, squares = trials[..., None, :, :], total[..., None, :, :], squares[..., None, :, :]
        if self.delayed:
            exposure = lags.exposures(trials, self.earlier, sums.stratum)
            self.earlier = np.concatenate([self.earlier, trials], -2)[..., -lags.LONGEST :, :]
            total = total * (exposure > 0)
            if self.binary:
                squares = _squares_of_events(exposure, total)
            else:
                squares = within[..., None, :, :] + ratio(total**2, exposure)
        shares, worth = ratio(exposure, exposure.sum(-1, keepdims=True)), total * self.values
        self.exposure += exposure.sum(-2)
        self.excess += (worth - shares * worth.sum(-1, keepdims=True)).sum(-2)
        self.overlap += exposure.swapaxes(-1, -2) @ shares

        step = max(1, CELLS_AT_ONCE * self.arms // max(exposure.size, 1))
        for start in range(0, len(self.pair[0]), step):
            some = slice(start, start + step)
            pair = self.pair[0][some], self.pair[1][some]
            self.terms[..., some] += pairs.terms(sums, exposure, total, squares, self.values, pair)
        return self

    def own_variances(self) -> Array:
        """Each arm's sample variance, over all its units."""
        return ratio(np.maximum(self.squares - ratio(self.total**2, self.trials), 0), self.trials - 1)

    def pairs(self) -> Pairs:
        found = Pairs.from_terms(self.terms)
        if not self.settings.final:
            return found
        variances = None if self.binary else self.own_variances() * self.values**2
        return classical.single_look(found, self.pair, self.trials, variances)


def _squares_of_events(trials: Array, total: Array) -> Array:
    """For 0/1 rewards. Late conversions can outnumber a period's units, and then vary as a Poisson count does."""
    return np.where(total > trials * (1 + 1e-9), total + ratio(total**2, trials), total)
