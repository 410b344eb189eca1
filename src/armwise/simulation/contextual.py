"""Sources that show a context before each round: linear arms, a catalogue, and the rows of a labelled table."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numba import float64

from armwise.errors import InputError, whole_number
from armwise.kernels.compile import scalar
from armwise.kernels.compiler.floats import multiply_add
from armwise.kernels.compiler.lanes import each_lane
from armwise.kernels.compiler.records import Record, in_lane, local
from armwise.kernels.maths import exp, log_positive, on_circle
from armwise.kernels.random import problem_draws, uniform
from armwise.models.contexts import MOST_FEATURES, Columns
from armwise.models.encoder import Encoder
from armwise.naming import mention
from armwise.policies.contract.problem import KINDS
from armwise.policies.contract.views import Constants
from armwise.simulation.distributions import bernoulli_reward, normal_reward
from armwise.simulation.source import Scene, Source, Truth, World

if TYPE_CHECKING:
    from armwise.tables import Table

USUAL_FEATURES, CATALOGUE_FEATURES = 5, 8
MOST_LABELS = 1000
MOST_TABLE_CELLS = 2**27
_PAIRS_AT_ONCE = 8
_PAIRS = Record("xy", float64, _PAIRS_AT_ONCE)


@scalar
def _normal_context(self: Constants, scene: Scene) -> None:
    """Eight pairs at a time, since a linear policy plays one run alone and would leave the vector lanes idle."""
    pairs = local(_PAIRS)
    for start in range(0, self.features, 2 * _PAIRS_AT_ONCE):
        wanted = min(_PAIRS_AT_ONCE, (self.features - start + 1) // 2)
        for lane in each_lane(_PAIRS_AT_ONCE):
            in_lane(pairs, lane).x, in_lane(pairs, lane).y = 0.5, 0.5
        for lane in range(wanted):
            in_lane(pairs, lane).x, in_lane(pairs, lane).y = uniform(scene.random), uniform(scene.random)
        for lane in each_lane(_PAIRS_AT_ONCE):
            pair = in_lane(pairs, lane)
            radius, (x, y) = math.sqrt(-2.0 * log_positive(pair.x)), on_circle(pair.y)
            pair.x, pair.y = radius * x, radius * y
        # With an odd number of features, the last draw lands in the spare slot.
        for lane in range(wanted):
            pair = in_lane(pairs, lane)
            scene.context[start + lane], scene.context[start + wanted + lane] = pair.x, pair.y


@scalar
def _linear_mean(self: Constants, truth: Truth, scene: Scene) -> None:
    mean = truth[0]
    for place in range(self.features):
        mean = multiply_add(truth[place + 1], scene.context[place], mean)
    truth.mean = mean


@scalar
def _logistic_mean(self: Constants, truth: Truth, scene: Scene) -> None:
    _linear_mean(self, truth, scene)
    truth.mean = 1.0 / (1.0 + exp(-truth.mean))


@dataclass(frozen=True, eq=False)
class LinearArms(Source):
    """The features are independent standard normals. An arm's mean, or log odds, is an intercept plus weights on them.

    All of those are drawn in each run, so that an arm's mean has a variance of 1.
    """

    names: tuple[str, ...]
    features: int = USUAL_FEATURES
    rewards: str = "bernoulli"
    noise: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", whole_number("features", self.features, 1, MOST_FEATURES))
        if self.rewards not in ("bernoulli", "normal"):
            raise InputError(
                f"Linear arms give 0/1 or normal rewards, not {self.rewards}. Set {mention('rewards')} to one of those."
            )

    def world(self, horizon: int) -> World:
        draw, move = (normal_reward, _linear_mean) if self.rewards == "normal" else (bernoulli_reward, _logistic_mean)
        constants = {"noise": float(self.noise), "features": self.features}
        return World(draw=draw, observe=_normal_context, move=move, constants=constants)

    def truths(self, seed: int, first_run: int, runs: int) -> np.ndarray:
        normals = problem_draws(seed, first_run, runs, len(self.names) * (1 + self.features))
        weights = normals.reshape(runs, len(self.names), -1) / math.sqrt(1 + self.features)
        return np.pad(weights, ((0, 0), (0, 0), (1, 0)))

    def describe(self) -> str:
        rewards = f"{KINDS[self.rewards]} rewards" + (f" (noise {self.noise:g})" if self.rewards == "normal" else "")
        context = f"a context of {self.features:,}, by weights drawn anew in each run"
        return f"{len(self.names):,} arms with {rewards} that depend on {context}"


@dataclass(frozen=True, eq=False)
class Catalogue(LinearArms):
    """Made-up items, with as many features as a visitor has. The items are fixed, and tastes are drawn in each run.

    The log odds of a click are a base, the appeal of the item's features, their fit to the visitor's, and its own luck.
    """

    @cached_property
    def arm_features(self) -> np.ndarray:  # type: ignore[override]
        return np.random.default_rng(0).normal(size=(len(self.names), self.features)) / math.sqrt(self.features)

    def truths(self, seed: int, first_run: int, runs: int) -> np.ndarray:
        items, width = self.arm_features.shape
        luck, shared = np.split(problem_draws(seed, first_run, runs, items + width * (1 + width)), [items], axis=1)
        weights = self.arm_features @ shared.reshape(runs, width, 1 + width) * [0.5, *[0.7 / math.sqrt(width)] * width]
        weights[..., 0] += 0.4 * luck - 4.3
        return np.pad(weights, ((0, 0), (0, 0), (1, 0)))

    def describe(self) -> str:
        return f"a made-up catalogue of {len(self.names):,} items, whose {self.features:,} features suit some visitors"


def encoded(table: "Table", contexts: Columns) -> np.ndarray:
    """A table's contexts as `[row, feature]`."""
    encoder = Encoder()
    encoder.learn_many(contexts)
    if not encoder.width:
        raise InputError(f"The context columns of {table.name} are blank. Name others.")
    if len(contexts) * encoder.width > MOST_TABLE_CELLS:
        raise InputError(f"{len(contexts):,} rows of {encoder.width:,} features need over 1 GB. Use fewer.")
    return encoder.encode_many(contexts)


@scalar
def _random_row(self: Constants, scene: Scene) -> None:
    start = int(uniform(scene.random) * self.rows) * self.columns
    for place in range(self.columns):
        scene.context[place] = self.table[start + place]


@scalar
def _is_label(self: Constants, truth: Truth, scene: Scene) -> None:
    truth.mean = scene.context[self.columns - 1] == scene.position


@scalar
def _sure_reward(self: Constants, truth: Truth, scene: Scene) -> float:
    return truth.mean


@dataclass(frozen=True, eq=False)
class LabelledRows(Source):
    """Each round shows a row drawn at random. The arms are the labels, and only the row's own label pays."""

    names: tuple[str, ...]
    table: np.ndarray  # Each row's features, and then the position of its label.
    notes: tuple[str, ...] = ()
    rewards = "bernoulli"

    def __post_init__(self) -> None:
        object.__setattr__(self, "rounds", len(self.table))
        object.__setattr__(self, "features", self.table.shape[1] - 1)

    @classmethod
    def of(cls, table: "Table", label: str, context: str | Iterable[str] | None = None, typed: bool = False) -> Self:
        """Without `context`, every other column is used. `typed` is as in `Columns.of_table`."""
        label = str(table.column(label))
        given = context.split(",") if isinstance(context, str) else context
        others = [column for column in table.columns if column != label]
        columns = others if given is None else [str(table.column(name.strip())) for name in given]
        if not columns or label in columns:
            raise InputError(
                f"The context must be one or more columns of {table.name} other than {label!r}. Name them."
            )
        names, codes = table.labels(label)
        if not 2 <= len(names) <= MOST_LABELS:
            raise InputError(
                f"The labels become the arms, so {label!r} needs from 2 to {MOST_LABELS:,} of them; it has "
                f"{len(names):,}. Name another column."
            )
        contexts = encoded(table, Columns.of_table(table, columns, typed)[codes >= 0])
        shown = ", ".join(columns[:8]) + (f" and {len(columns) - 8:,} more" if len(columns) > 8 else "")
        notes = [f"The context is {shown}. Regret counts the wrong labels.", *table.notes]
        if blank := (codes < 0).sum():
            notes.append(f"Left out {blank:,} of the rows, which have no label.")
        return cls(tuple(names), np.column_stack([contexts, codes[codes >= 0]]), tuple(notes))

    def world(self, horizon: int) -> World:
        constants = {"table": self.table.ravel(), "rows": len(self.table), "columns": self.features + 1}
        return World(draw=_sure_reward, observe=_random_row, move=_is_label, constants=constants)

    def truths(self, seed: int, first_run: int, runs: int) -> np.ndarray:
        return np.zeros((1, len(self.names), 1))

    def describe(self) -> str:
        return f"{len(self.names):,} labels as arms, on rows drawn from a table of {len(self.table):,}"
