"""Arms whose rewards come from a distribution, with means that are given, drawn anew each run, or moving."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from armwise.kernels.compile import scalar
from armwise.kernels.compiler.floats import select
from armwise.kernels.compiler.records import real
from armwise.kernels.counts import poisson
from armwise.kernels.random import exponential, normal, problem_draws, uniform
from armwise.policies.contract.problem import KINDS
from armwise.policies.contract.views import Constants
from armwise.simulation.alias_tables import alias_reward, poisson_tables
from armwise.simulation.source import Scene, Source, Truth, World


@scalar
def bernoulli_reward(self: Constants, truth: Truth, scene: Scene) -> float:
    return select(uniform(scene.random) < truth.mean, 1.0, real(truth, 0.0))


@scalar
def normal_reward(self: Constants, truth: Truth, scene: Scene) -> float:
    return truth.mean + self.noise * normal(scene.random)


@scalar
def _own_noise_reward(self: Constants, truth: Truth, scene: Scene) -> float:
    return truth.mean + self.noises[scene.position] * normal(scene.random)


@scalar
def _poisson_reward(self: Constants, truth: Truth, scene: Scene) -> float:
    return poisson(scene.random, truth.mean)


@scalar
def _exponential_reward(self: Constants, truth: Truth, scene: Scene) -> float:
    return truth.mean * exponential(scene.random)


@scalar
def _follow_path(self: Constants, truth: Truth, scene: Scene) -> None:
    """The slots hold the arm's mean in each stretch between switches, then its change by the last round."""
    stretch = self.shortcuts[scene.round >> self.shift]
    while scene.round >= self.switches[stretch]:
        stretch += 1
    truth.mean = truth[stretch] + truth[self.stretches] * real(truth, scene.round * self.step)


DRAWS = {
    "bernoulli": bernoulli_reward,
    "normal": normal_reward,
    "poisson": _poisson_reward,
    "exponential": _exponential_reward,
}


def _distinct(means: np.ndarray) -> bool:
    """Says whether single precision can tell the best arms from the others."""
    gaps = means.max() - means
    return bool(gaps[gaps > 0].min(initial=math.inf) > 1e-5 * np.abs(means).max())


def _counts_fit_single(means: np.ndarray, size: float, horizon: int) -> bool:
    """For whole rewards of about this size, whose sums must stay exact."""
    return bool(_distinct(means) and size * horizon < 2**23)


@dataclass(frozen=True, eq=False)
class Distributions(Source):
    """With `means` None they are drawn in each run: uniform for 0/1, standard normal, or else exponential."""

    names: tuple[str, ...]
    rewards: str
    means: np.ndarray | None
    noise: float = 1.0
    drift: float | np.ndarray | None = None  # A factor on every mean by the last round, or the means then.
    switches: Mapping[int, np.ndarray] | None = None
    rounds: int | None = None
    noises: np.ndarray | None = None
    problems: np.ndarray | None = None

    @property
    def moves(self) -> bool:  # type: ignore[override]
        return self.drift is not None or bool(self.switches)

    @property
    def drawn(self) -> bool:  # type: ignore[override]
        return self.means is None

    @property
    def fixed_means(self) -> np.ndarray | None:  # type: ignore[override]
        return None if self.moves else self.means

    def world(self, horizon: int) -> World:
        constants: dict[str, Any] = {"noise": self.noise} if self.noises is None else {"noises": self.noises}
        if self.moves:
            switches = np.array([*(self.switches or ()), horizon], np.int64)
            constants |= {"switches": switches, "stretches": len(switches), "step": 1 / max(1, horizon - 1)}
            # The stretch at a few thousand evenly spaced rounds, so that finding one takes no search.
            shift = max(0, horizon.bit_length() - 12)
            shortcuts = np.searchsorted(switches, np.arange(0, horizon, 1 << shift), side="right")
            constants |= {"shift": shift, "shortcuts": shortcuts}
        draw = DRAWS[self.rewards] if self.noises is None else _own_noise_reward
        if self.rewards == "poisson" and self.fixed_means is not None:
            tables = poisson_tables(tuple(self.fixed_means.tolist()))
            if tables is not None:
                draw, constants = alias_reward, {"tables": tables, "columns": float(tables.shape[1])}
        return World(
            draw=draw,
            move=_follow_path if self.moves else None,
            constants=constants,
            single=self._fits_single(horizon),
            leaps=self.rewards == "bernoulli" and not self.moves,
        )

    def _fits_single(self, horizon: int) -> bool:
        means = np.array([0.5]) if self.means is None else self.means
        if self.moves or self.noises is not None:
            return False
        if self.rewards == "poisson":
            return self.means is not None and _counts_fit_single(means, means.max() + 1, horizon)
        if self.problems is not None:
            return self.rewards == "bernoulli" and bool(np.diff(np.sort(self.problems)).min() > 1e-7)
        size, distinct = np.abs(means).max(), _distinct(means)
        if self.rewards == "bernoulli":
            return bool(distinct and not 0.999 < size < 1)
        spread = self.noise if self.rewards == "normal" else means.min()
        return bool(distinct and 1e-6 < spread < 1e6 and size < 30 * spread)

    def truths(self, seed: int, first_run: int, runs: int) -> np.ndarray:
        if self.problems is not None:
            means = self.problems[np.arange(first_run, first_run + runs) % len(self.problems)]
        elif self.means is None:
            draws = problem_draws(seed, first_run, runs, len(self.names), normal=self.rewards == "normal")
            means = draws if self.rewards in ("bernoulli", "normal") else -np.log(draws)
        else:
            means = self.means[None]
        if not self.moves:
            return means[..., None]
        last = self.drift if isinstance(self.drift, np.ndarray) else means * (self.drift or 1.0)
        later = (self.switches or {}).values()
        return np.stack(np.broadcast_arrays(means, means, *later, last - means), axis=-1)

    def path(self, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        """The rounds at which the first run's means turn a corner, and the means there as `[corner, arm]`."""
        _, *stretches, change = self.truths(0, 0, 1)[0].T
        rounds = np.repeat([0, *(self.switches or ()), horizon], 2)[1:-1]
        return rounds, np.repeat(stretches, 2, axis=0) + np.outer(rounds / horizon, change)

    def describe(self) -> str:
        phrase = f"{len(self.names):,} arms with {KINDS[self.rewards]} rewards"
        if self.rewards == "normal":
            least = "" if self.noises is None else f"{self.noises.min():.4g} to "
            phrase += f" (noise {least}{self.noise:.4g})"
        if self.problems is not None:
            phrase += f", their means taken in turn from {len(self.problems):,} problems"
        elif self.means is None:
            phrase += ", their means drawn anew in each run"
        if self.moves:
            phrase += ", switching" if self.switches else ", drifting"
        return phrase


@scalar
def _level_reward(self: Constants, truth: Truth, scene: Scene) -> float:
    draw, level = uniform(scene.random), 0
    for lower in range(self.last_level):
        level += draw >= truth[lower]
    return self.levels[level]


@dataclass(frozen=True, eq=False)
class Categories(Source):
    """Ratings and the like: each arm has a chance of each level."""

    names: tuple[str, ...]
    chances: np.ndarray  # [arm, level]
    levels: tuple[float, ...]
    rewards = "categorical"

    @property
    def fixed_means(self) -> np.ndarray:  # type: ignore[override]
        return self.chances @ np.array(self.levels)

    def world(self, horizon: int) -> World:
        levels = np.array(self.levels, float)
        size = np.abs(levels).max()
        whole = bool((levels == levels.round()).all() and size < 30 * np.ptp(levels))
        return World(
            draw=_level_reward,
            constants={"levels": levels, "last_level": len(levels) - 1},
            single=whole and _counts_fit_single(self.fixed_means, size, horizon),
        )

    def truths(self, seed: int, first_run: int, runs: int) -> np.ndarray:
        return np.column_stack([self.fixed_means, self.chances.cumsum(axis=1)])[None]

    def describe(self) -> str:
        return f"{len(self.names):,} arms with rewards from {min(self.levels):g} to {max(self.levels):g}"
