"""The reward model of the doubly robust estimate. A row's prediction comes from the rows of the other folds.

The policies' regression is not used here. It works out every arm's uncertainty on every row, which is many times
slower, and it cannot take one fold's sums from the whole.
"""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from armwise.arms import fraction
from armwise.errors import InputError
from armwise.evaluation.arm_columns import columns_by_arm
from armwise.evaluation.log import Array, Log, Shares
from armwise.evaluation.seeding import generator
from armwise.evaluation.targets import Target
from armwise.models.contexts import chunks
from armwise.tables.columns.names import listed

FOLDS = 5
PENALTY = 10.0  # On standardised features, in rows' worth; each feature adds one more.
FURTHEST = 5.0  # In standard deviations, so that a freak feature cannot make a wild prediction.


@dataclass(frozen=True, eq=False)
class Predictions:
    logged: Array  # For each row's own arm.
    target: Array  # For the target's mix of arms on that row.


def is_number(model: Any) -> bool:
    return not isinstance(model, str) or model.strip()[:1] in "-.0123456789"


def predictions(target: Target, model: Any, seed: int) -> Predictions:
    log = target.log
    if model is not None:
        return _given(target, model)
    fold = generator(seed, "folds").integers(FOLDS, size=len(log), dtype=np.int8)
    fold = fold[log.units.of_row] if log.units else fold
    if target.shares is None:
        # Which other arms the target would play is unknown, so the model cannot tell arms apart.
        weights = target.probability / log.probability
        blind = _fitted(log, np.zeros(len(log), np.intp), 1, np.ones((1, 1)), fold, weights)
        found = Predictions(blind.logged, blind.logged)
    else:
        found = _fitted(log, log.arm, len(log.arms), target.shares, fold, np.ones(len(log)))
    if log.position is None:
        return found
    effect = _means(log.worth - found.logged, np.ones(len(log)), log.place, log.place.max() + 1, fold)[log.place, fold]
    return Predictions(found.logged + effect, found.target + effect)


def _given(target: Target, model: Any) -> Predictions:
    log, table = target.log, target.log.table
    if not isinstance(model, str | Real):
        raise InputError.about("model", "is a number, or the NAME of columns NAME:ARM. Add the predictions to the log.")
    if is_number(model):
        same = np.full(len(log), fraction("model", model))
        return Predictions(same, same)
    columns = columns_by_arm(table, str(model), log.arms)
    if missing := [f"{model}:{arm}" for arm in log.arms if arm not in columns]:
        raise InputError.about("model", f"needs a prediction for every arm. Add {listed(missing)} to the log.")
    if target.shares is None:
        raise InputError("A model by arm needs the target's probability of every arm. Give columns named COL:ARM.")
    by_arm = table.matrix([columns[arm] for arm in log.arms]) * (1 if log.values is None else log.values)
    return Predictions(by_arm[np.arange(len(log)), log.arm], np.asarray((target.shares * by_arm).sum(axis=1)))


def _fitted(log: Log, arm: np.ndarray, arms: int, shares: Shares, fold: np.ndarray, weights: Array) -> Predictions:
    means = _means(log.worth, weights, arm, arms, fold)
    logged = means[arm, fold]
    expected = np.broadcast_to(shares @ means, (len(log), FOLDS))[np.arange(len(log)), fold]
    if log.features is None:
        return Predictions(logged, expected)
    design = _Design(log.features)
    slopes = _slopes(design, log.worth, arm, means, fold)
    for held in range(FOLDS):
        for rows in _chunks(np.flatnonzero(fold == held)):
            x, mix = design[rows], shares if shares.shape[0] == 1 else shares[rows]
            logged[rows] += np.einsum("ij,ij->i", x, slopes[held][arm[rows]])
            expected[rows] += np.einsum("ij,ij->i", x, mix @ slopes[held])
    return Predictions(logged, expected)


def _chunks(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[some] for some in chunks(len(rows))]


def _means(worth: Array, weights: Array, arm: np.ndarray, arms: int, fold: np.ndarray) -> Array:
    """`[arm, fold]`: the arm's mean outside the fold, drawn towards the mean of all arms as far as they look alike."""
    cell = arm * FOLDS + fold
    sums = [np.bincount(cell, part, arms * FOLDS).reshape(arms, FOLDS) for part in (weights, weights * worth)]
    count, total = (part @ (1 - np.eye(FOLDS)) for part in sums)
    overall = total.sum(axis=0) / np.maximum(count.sum(axis=0), 1e-300)
    own = sums[1].sum(axis=1) / np.maximum(sums[0].sum(axis=1), 1e-300)
    within, between = np.var(worth - own[arm]), np.var(own[sums[0].any(axis=1)])
    prior = np.clip(within / between, 1e-3, 100) if between > 0 else 1.0
    return (total + prior * overall) / (count + prior)


class _Design:
    """Rows of a one and the standardised features, made on demand so that the features are not held twice."""

    def __init__(self, features: Array) -> None:
        self.features, self.centre, self.width = features, features.mean(axis=0), features.shape[1] + 1
        parts = (features[some] - self.centre for some in chunks(len(features)))
        squares = np.sum([np.einsum("ij,ij->j", part, part) for part in parts], axis=0)
        self.scale = np.maximum(np.sqrt(squares / len(features)), 1e-100)

    def __getitem__(self, rows: np.ndarray) -> Array:
        scaled = np.clip((self.features[rows] - self.centre) / self.scale, -FURTHEST, FURTHEST)
        return np.column_stack([np.ones(len(rows)), scaled])


def _slopes(design: _Design, worth: Array, arm: np.ndarray, means: Array, fold: np.ndarray) -> Array:
    """`[fold, arm, feature]`: ridge regressions of what the means leave unexplained."""
    arms, width = len(means), design.width
    penalty = np.diag([1.0] + [PENALTY + width] * (width - 1))
    cell = arm * FOLDS + fold
    groups = np.split(np.argsort(cell, kind="stable"), np.bincount(cell, minlength=arms * FOLDS).cumsum()[:-1])
    slopes = np.zeros((FOLDS, arms, width))
    for position in range(arms):
        squares, products = np.zeros((FOLDS, width, width)), np.zeros((FOLDS, width))
        for held in range(FOLDS):
            for rows in _chunks(groups[position * FOLDS + held]):
                x = design[rows]
                squares[held] += x.T @ x
                products[held] += worth[rows] @ x
        squares, products = squares.sum(axis=0) - squares, products.sum(axis=0) - products
        unexplained = products - means[position][:, None] * squares[:, 0]
        slopes[:, position] = np.linalg.solve(squares + penalty, unexplained[..., None])[..., 0]
    return slopes
