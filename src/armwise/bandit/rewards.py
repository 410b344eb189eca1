"""Which rewards a `Bandit` takes, one by one, in lists or as sums."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from armwise.arms import ArmNames
from armwise.bandit.arms import unknown_arm
from armwise.bandit.context import LONGEST_RANKING, PLACES
from armwise.engine.player import Player
from armwise.errors import InputError
from armwise.models.arm_features import from_frame

Sums = ArrayLike | Mapping[Any, ArrayLike]
LARGEST_ROW = 20_000_000
ALLOWED = {
    "bernoulli": "0 or 1. For other rewards, create it with rewards='normal' or another kind",
    "bounded": "numbers from 0 to 1. For other rewards, create it with rewards='normal'",
    "normal": "finite numbers",
    "poisson": "whole numbers from 0",
    "exponential": "numbers from 0",
    "categorical": "its levels",
}


def refused(player: Player, reward: object, place: str = "") -> InputError:
    allowed = ALLOWED[player.problem.rewards]
    return InputError(f"The reward {reward!r}{place} was not taken: this bandit's rewards are {allowed}.")


def checked_rewards(arms: Any, rewards: Any, positions: Mapping[Hashable, int]) -> tuple[np.ndarray, np.ndarray]:
    """The position of each arm that was played, and its reward."""
    try:
        names = arms.tolist() if isinstance(arms, np.ndarray) else arms
        played = np.fromiter(map(positions.__getitem__, names), np.int64)
        numbers = np.asarray(rewards if hasattr(rewards, "__len__") else list(rewards), float)
    except KeyError as error:
        raise unknown_arm(error.args[0], positions) from None
    except (TypeError, ValueError) as error:
        raise InputError(f"Give a list of arms and a list of their rewards, as numbers ({error}).") from None
    if numbers.shape != played.shape:
        raise InputError(f"There are {len(played):,} arms but {numbers.size:,} rewards. Give one reward for each.")
    return played, numbers


def checked_places(given: ArrayLike | None, count: int) -> np.ndarray | None:
    """Each reward's place in its ranking, as the floats that compiled code reads."""
    if given is None:
        return None
    places = np.asarray(given)
    if places.shape != (count,) or not np.isin(places, PLACES).all():
        raise InputError.about("positions", f"must hold a place from 0 to {LONGEST_RANKING - 1} for each reward.")
    return np.ascontiguousarray(places, float)


def in_order_of(arms: Sequence[Hashable], sums: Any) -> Any:
    """Sums that name their arms, as a dict or the result of a `groupby` does, put in order. One left out has 0."""
    if not hasattr(sums, "items") and not hasattr(sums, "columns"):
        return sums
    known = ArmNames(arms)
    if hasattr(sums, "columns"):
        # Columns that are numbers only count their places, unless a pivot gave them a title.
        labels = [name for name in sums.columns if isinstance(name, str) or getattr(sums.columns, "name", None)]
        is_named = any(known.find(name) is not None for name in labels)
        sums = {name: np.asarray(sums[name]) for name in sums.columns} if is_named else np.asarray(sums)
    if not isinstance(sums := from_frame(sums, arms), Mapping) or not sums:
        return sums
    placed = {known.position(name, "absorb"): part for name, part in sums.items()}
    nothing = np.zeros_like(next(iter(placed.values())))
    return np.transpose([placed.get(position, nothing) for position in range(len(arms))])


def checked_sums(
    player: Player, count: ArrayLike, total: ArrayLike, squares: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The counts, the totals and the squared deviations from the mean, each as `[period, arm]`."""
    problem, rule = player.problem, player.rule
    keeps_spread = "spread" in rule.fields and problem.rewards == "exponential"
    if squares is None and (keeps_spread or problem.rewards in ("normal", "bounded")):
        raise InputError("These rewards need squares too: each arm's sum of squared rewards.")
    try:
        sums = np.array([count, total, total if squares is None else squares], float, ndmin=2)
        counts, totals, squared = sums.reshape(3, -1, sums.shape[-1])
    except (TypeError, ValueError):
        raise InputError("count, total and squares must be lists of numbers, one for each arm.") from None
    if sums.shape[-1] != problem.arms or not np.isfinite(sums).all() or (counts < 0).any() or (counts % 1).any():
        raise InputError(f"Give {problem.arms} whole counts from 0 and as many finite totals, one for each arm.")
    too_high = totals > counts if problem.rewards in ("bernoulli", "bounded") else (counts == 0) & (totals != 0)
    fractional = problem.rewards in ("bernoulli", "poisson") and (totals % 1).any()
    if too_high.any() or fractional or (totals < problem.lowest).any():
        raise InputError(f"Those totals cannot come from so many rewards that are {ALLOWED[problem.rewards]}.")
    if (rule.learn or rule.forgets) and (counts.sum(axis=1) > LARGEST_ROW).any():
        raise InputError(
            f"{player.policy} takes rewards one by one, so a row may hold at most {LARGEST_ROW:,}. Give more rows."
        )
    means = totals / np.maximum(counts, 1)
    spreads = totals - means if squares is None and problem.rewards == "poisson" else squared - totals * means
    return counts, totals, np.maximum(spreads, 0)
