"""The linear policies' regressions, as a `Regression`. `ridge.py` has their mathematics."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numba import float64

from armwise.kernels.compiler.calls import apart, call, entry
from armwise.kernels.compiler.records import Cells, Record, frozen, view
from armwise.models import ridge
from armwise.models.encoder import Encoder
from armwise.models.regression import Parts, Regression, trials_for

STORED = ("origin", "low", "high", "sums")
PASSES = 3  # The prior depends on the noise, which the fit before it estimates.
CROWD = 100  # So many rows must share a feature for it to say nothing of any one of them.
COMMON_NUMBERS = 200  # A whole number below this, such as a flag or an age, singles out nobody.
_CONSTANTS, _NUMBERS = Cells(ridge.constants(2, 0, 1.0, True, None, False), float64), Record((), float64, 1)


def _estimate_all(constants: int, model: int, context: int) -> None:
    ridge.estimate_all(frozen(view(_CONSTANTS, constants)), view(_NUMBERS, model), view(_NUMBERS, context))


def _observe(constants: int, model: int, arm: int, context: int, reward: float) -> None:
    ridge.observe(frozen(view(_CONSTANTS, constants)), view(_NUMBERS, model), arm, view(_NUMBERS, context), reward)


def _refit(constants: int, model: int) -> None:
    ridge.refit(frozen(view(_CONSTANTS, constants)), view(_NUMBERS, model))


def _estimate_rows(estimate: int, constants: int, address: int, contexts: int, count: int, results: int) -> None:
    """Holds the GIL, since the model's working rows are shared between threads."""
    self, model, found = view(_CONSTANTS, constants), view(_NUMBERS, address), view(_NUMBERS, results)
    for row in range(count):
        call(estimate, (constants, address, contexts + 8 * row * (self.size - ridge.FEATURES)))
        for arm in range(self.arms):
            found[row * self.arms + arm] = model[self.means + arm]
            found[(count + row) * self.arms + arm] = model[self.spreads + arm]


class Explorer(Protocol):
    """How a policy turns estimates into choices."""

    def chances(self, means: np.ndarray, spreads: np.ndarray, available: np.ndarray) -> np.ndarray: ...

    def scores(self, means: np.ndarray, spreads: np.ndarray, normals: np.ndarray) -> np.ndarray: ...


class Ridge(Regression):
    """A ridge regression for each arm. It is a function of sums alone, so it learns in any order."""

    def __init__(
        self,
        arms: int,
        width: int,
        binary: bool,
        explorer: Explorer,
        ridge: float,
        standardize: bool,
        noise: float | None,
    ) -> None:
        self._explorer, self._prior, self._standardize = explorer, (ridge, standardize, noise, binary), standardize
        self._from_sums = False  # A policy's compiled code keeps the fit up to date, but `learn` only adds to the sums.
        self._lay_out(arms, width, {})

    def _lay_out(self, arms: int, width: int, parts: Parts) -> None:
        self.cells, self.arms, self.width = ridge.blank(arms, width), arms, width
        self._constants = ridge.constants(arms, width, *self._prior)
        self._packed = _CONSTANTS.pack(self._constants)
        target = self.parts()
        for name, part in parts.items():
            target[name][tuple(map(slice, part.shape))] = part
        self.cells[ridge.NEXT_FIT] = 0
        self._fitted: np.ndarray | None = None

    def constants(self) -> dict[str, Any]:
        addresses = {"estimate": entry(_estimate_all), "observe": entry(_observe), "refit": entry(_refit)}
        return self._constants | addresses | {"cells": self._packed}

    def parts(self) -> Parts:
        return ridge.parts(self.cells, self.arms, self.width)

    def stored(self) -> Parts:
        parts = self.parts()
        return {name: parts[name] for name in STORED}

    def restore(self, parts: Mapping[str, np.ndarray]) -> None:
        target = self.parts()
        for name, part in parts.items():
            target[name][...] = part.reshape(target[name].shape)
        self._fitted, self._from_sums = None, "fits" not in parts

    def check_size(self, arms: int, width: int, arm_width: int = 0) -> None:
        ridge.layout(arms, width)

    def widen(self, width: int) -> None:
        self._lay_out(self.arms, width, self.parts())

    def add_arm(self, features: np.ndarray | None = None) -> None:
        self._lay_out(self.arms + 1, self.width, self.parts())

    def remove_arm(self, arm: int) -> None:
        parts = self.parts()
        parts |= {name: np.delete(parts[name], arm, axis=0) for name in ("noises", "fits", "sums")}
        parts["totals"][ridge.COUNT] = parts["sums"][:, ridge.ONE, ridge.ONE].sum()
        self._lay_out(self.arms - 1, self.width, parts)

    def replace_arm(self, arm: int, features: np.ndarray | None = None) -> None:
        self.parts()["sums"][arm] = 0.0
        self._from_sums, self._fitted = True, None

    def learn(self, features: np.ndarray, outcomes: np.ndarray) -> None:
        arms, (weights, rewards, squares) = outcomes[:, 0].astype(int), outcomes[:, 1:4].T
        origin, low, high, sums = self.stored().values()
        if self._standardize and not sums.any():
            origin[ridge.FEATURES :] = features[0]
        rows = np.column_stack([np.ones(len(features)), features]) - origin[ridge.ONE :]
        low[ridge.ONE :], high[ridge.ONE :] = np.minimum(low[1:], rows.min(0)), np.maximum(high[1:], rows.max(0))
        order = np.argsort(arms, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(arms[order])) + 1):
            arm, some = arms[own[0]], rows[own]
            sums[arm, ridge.ONE :, ridge.ONE :] += (some.T * weights[own]) @ some
            sums[arm, ridge.REWARD] += np.append(squares[own].sum(), rewards[own] @ some)
            sums[arm, :, ridge.REWARD] = sums[arm, ridge.REWARD]
        self._from_sums, self._fitted = True, None

    def _fit(self) -> np.ndarray:
        if not self._from_sums and self.cells[ridge.NEXT_FIT]:
            return self.cells
        if self._fitted is None:
            model = self.cells.copy()
            model[ridge.COUNT], model[ridge.RESIDUAL] = self.parts()["sums"][:, ridge.ONE, ridge.ONE].sum(), np.inf
            for _ in range(PASSES):
                apart(_refit)(self._packed.ctypes.data, model.ctypes.data)
            self._fitted = model
        return self._fitted

    def estimates(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The means are not held between 0 and 1 for 0/1 rewards, since that would hide which arm leads."""
        model, features, results = self._fit(), self._checked(features), np.empty((2, len(features), self.arms))
        places = (self._packed.ctypes.data, model.ctypes.data, features.ctypes.data)
        apart(_estimate_rows)(entry(_estimate_all), *places, len(features), results.ctypes.data)
        return results[0], results[1]

    def average(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means, spreads = self.estimates(features.sum(axis=0, keepdims=True) / max(len(features), 1))
        return means[0], spreads[0]

    def _worths(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (means, spreads), values = self.estimates(features), 1.0 if self.values is None else self.values
        return means * values * self.sign, spreads * values

    def chances(self, features: np.ndarray, available: np.ndarray, count: int = 1, position: int = 0) -> np.ndarray:
        means, spreads = self._worths(features)
        if position == 0:
            return self._explorer.chances(means, spreads, available)
        found, random = np.zeros(means.shape), np.random.default_rng(0)
        for row, among in enumerate(map(np.flatnonzero, available)):
            ranked = self._rankings(means[row, among], spreads[row, among], trials_for(len(among), count), random)
            found[row] = np.bincount(among[ranked[:, position]], minlength=self.arms) / len(ranked)
        return found

    def _rankings(self, means: np.ndarray, spreads: np.ndarray, trials: int, random: np.random.Generator) -> np.ndarray:
        normals = random.standard_normal((trials, len(means)))
        return np.lexsort((normals, -self._explorer.scores(means, spreads, normals)))

    def rank(
        self, features: np.ndarray, count: int, among: np.ndarray | None, stream: np.ndarray, weighed: bool
    ) -> tuple[list[int], list[float]]:
        random, among = np.random.default_rng(stream), np.arange(self.arms) if among is None else among
        stream[:] = random.integers(1, 2**32, len(stream))
        means, spreads = (part[0, among] for part in self._worths(features[None]))
        trials = trials_for(len(among), count) if weighed and count > 1 else 1
        ranked = self._rankings(means, spreads, trials, random)[:, :count]
        chances = (ranked == ranked[0]).mean(axis=0)
        if weighed:
            exact = self._explorer.chances(means[None], spreads[None], np.ones((1, len(among)), bool))
            chances[0] = exact[0, ranked[0, 0]]
        return among[ranked[0]].tolist(), chances.tolist()

    def singles_out(self, features: np.ndarray, arms: Sequence[int], encoder: Encoder) -> bool:
        origin, low, high, sums = self.stored().values()
        rows, crowd = sums[:, ridge.ONE, ridge.ONE], CROWD + len(features)
        if (rows[list(arms)] < crowd).any():
            return True
        origin = origin[ridge.FEATURES :]
        totals = sums[:, ridge.ONE, ridge.FEATURES :].sum(axis=0) + rows.sum() * origin
        flags = [number.flag for number in encoder.numbers.values() if number.flag is not None]
        named = [*flags, *(column for levels in encoder.levels.values() for column in levels.values())]
        sharing = np.where(features[:, named] == 1, totals[named], rows.sum() - totals[named])
        # A number that came late is measured from its first value, so that value is met as 0.
        shift = np.zeros_like(features)
        for number in encoder.numbers.values():
            if number.late:
                shift[:, number.column] = number.typical * features[:, number.flag]
        kept = np.array([0 * origin, origin, origin + low[ridge.FEATURES :], origin + high[ridge.FEATURES :]])
        values = features + shift
        exact = np.isclose(features[:, None], kept, rtol=1e-9, atol=0).any(axis=1)
        common = (values % 1 == 0) & (abs(values) < COMMON_NUMBERS)
        return bool((sharing < crowd).any() or (exact & ~common).any())
