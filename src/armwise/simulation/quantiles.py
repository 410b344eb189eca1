"""Arms that are frozen SciPy distributions. Compiled code cannot call SciPy, so it reads a table of their quantiles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import special

from armwise.errors import InputError
from armwise.kernels.compile import scalar
from armwise.kernels.maths import log_positive
from armwise.kernels.random import uniform
from armwise.naming import mention
from armwise.policies.contract.problem import KINDS
from armwise.policies.contract.views import Constants
from armwise.simulation.arm_options import ArmOptions, Arms
from armwise.simulation.replay import fits, narrowest_kind
from armwise.simulation.source import Scene, Source, Truth, World

MOST_ARMS, MOST_VALUES = 1000, 2**20
# The table is even in the log odds, so that it follows a tail as far as a uniform draw reaches.
CELLS, REACH = 4096, 22.2
GRID = np.linspace(-REACH, REACH, CELLS + 1)


@scalar
def _quantile(self: Constants, truth: Truth, scene: Scene) -> float:
    chance = uniform(scene.random)
    odds = log_positive(chance / (1.0 - chance))
    at = self.starts[scene.position * CELLS + int((odds + REACH) * (CELLS / 2 / REACH))]
    while self.odds[at + 1] < odds:
        at += 1
    return self.values[at] + self.slopes[at] * (odds - self.odds[at])


@dataclass(frozen=True, eq=False)
class Quantiles(Source):
    names: tuple[str, ...]
    rewards: str
    noise: float = field()
    noises: np.ndarray = field()
    fixed_means: np.ndarray = field()
    table: dict[str, np.ndarray]
    parametric = False

    def world(self, horizon: int) -> World:
        return World(draw=_quantile, constants=self.table)

    def truths(self, seed: int, first_run: int, runs: int) -> np.ndarray:
        return self.fixed_means[None, :, None]

    def describe(self) -> str:
        return f"{len(self.names):,} SciPy distributions"


def _pieces(name: str, law: Any) -> np.ndarray:
    """Rows of log odds, of the quantile there, and of its slope until the next."""
    if not hasattr(law, "pmf"):
        values = np.concatenate([law.ppf(special.expit(GRID[GRID < 0])), law.isf(special.expit(-GRID[GRID >= 0]))])
        return np.array([GRID, values, np.append(np.diff(values) / np.diff(GRID), 0)])
    listed, tail = getattr(getattr(law, "dist", law), "xk", None), special.expit(-REACH)
    for count in (2**10, MOST_VALUES):
        values = law.ppf(tail) + np.arange(count) if listed is None else listed + (law.support()[0] - listed[0])
        chances = law.pmf(values) if listed is None else getattr(law, "dist", law).pk
        if chances.sum() > 1 - 1e-7:
            values, chances = values[chances > 1e-16], chances[chances > 1e-16]
            odds = special.logit(np.append(0, chances.cumsum() / chances.sum()).clip(tail, 1 - tail))
            odds[0], odds[-1] = -REACH, REACH
            return np.array([odds, np.append(values, values[-1]), np.zeros(len(odds))])
    raise InputError(f"Arm {name} spreads over more than {MOST_VALUES:,} values. Use a continuous distribution.")


def _mean(name: str, law: Any) -> float:
    try:
        mean = law.mean() if hasattr(law, "ppf") else None
    except TypeError:
        mean = None
    if mean is None or np.ndim(mean):
        raise InputError(f"Arm {name} is not one frozen distribution. Give each arm one, such as stats.beta(2, 5).")
    if not math.isfinite(mean):
        raise InputError(f"Arm {name} has no finite mean, so regret has no meaning. Check its parameters.")
    return float(mean)


def _as_frozen(law: Any) -> Any:
    """SciPy's newer distributions, such as `stats.Normal` and `stats.Mixture`, name their methods differently."""
    if not hasattr(law, "icdf"):
        return law
    whole = {"pmf": law.pmf} if hasattr(law, "pmf") and np.any(law.pmf(law.median())) else {}
    return SimpleNamespace(ppf=law.icdf, isf=law.iccdf, mean=law.mean, std=law.standard_deviation, **whole)


def _table(pieces: list[np.ndarray]) -> dict[str, np.ndarray]:
    """All the arms' pieces end to end, and for each arm and cell of the grid, where to start searching them."""
    odds, values, slopes = np.concatenate(pieces, axis=1)
    if not np.isfinite(slopes).all():
        raise InputError("SciPy cannot give the far quantiles of these distributions. Write an aw.Environment instead.")
    starts, first = [], 0
    for piece in pieces:
        starts.append(first + np.maximum(np.searchsorted(piece[0], GRID[:-1]) - 1, 0))
        first += piece.shape[1]
    return {"odds": odds, "values": values, "slopes": slopes, "starts": np.concatenate(starts)}


def from_scipy(names: tuple[str, ...], laws: Sequence[Any], options: ArmOptions) -> Arms:
    options.refuse("SciPy distributions", "levels", "drift", "switch", "noises")
    if len(names) > MOST_ARMS:
        raise InputError(f"There are over {MOST_ARMS:,} distributions. Use fewer, or write an aw.Environment.")
    laws = [*map(_as_frozen, laws)]
    means = np.array([*map(_mean, names, laws)])
    table = _table([*map(_pieces, names, laws)])
    kind = options.rewards or narrowest_kind(table["values"])
    if not fits(table["values"], kind).all():
        raise InputError(f"These distributions do not give {KINDS[kind]} rewards. Leave {mention('rewards')} out.")
    noises, noise = np.array([law.std() for law in laws], float), 1.0
    note = f"Policies are told to expect {KINDS[kind]} rewards"
    if kind != "normal":
        options.refuse(f"{KINDS[kind]} rewards", "noise")
    elif math.isfinite(noise := options.noise or float(noises.max()) or 1.0):
        note += f", with a standard deviation of {noise:.4g}"
    else:
        raise InputError(f"An arm's variance is infinite. Say what spread policies assume, with {mention('noise')}.")
    noises = np.where(np.isfinite(noises), noises, noise)
    return Arms(Quantiles(names, kind, noise, noises, means, table), (f"{note}.",))
