"""A bandit in memory: choose an arm, report its reward."""

import secrets
import threading
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Integral
from os import PathLike
from typing import Any, Self

import numpy as np

from armwise.errors import InputError, number, suggestion, whole_number
from armwise.live import bandit_files
from armwise.policies import Policy, Problem, as_policy
from armwise.policies.compiling import no_choice
from armwise.policies.player import Player
from armwise.policies.problem import LONGEST_HORIZON, MOST_ARMS, checked_levels, checked_values, reward_kind

DEFAULT_POLICY = "thompson"
LARGEST_BATCH = 100_000_000
_ALLOWED = {
    "bernoulli": "0 or 1. For other rewards, create it with rewards='normal' or another kind",
    "bounded": "numbers from 0 to 1. For other rewards, create it with rewards='normal'",
    "normal": "finite numbers",
    "poisson": "whole numbers from 0",
    "exponential": "numbers from 0",
    "categorical": "its levels",
}


def _arm_names(arms: Any) -> tuple[Hashable, ...]:
    if isinstance(arms, Integral):
        return tuple(range(whole_number("The number of arms", arms, 2, MOST_ARMS)))
    names = tuple(arms.tolist() if isinstance(arms, np.ndarray) else arms) if isinstance(arms, Iterable) else ()
    if isinstance(arms, str) or not isinstance(arms, Iterable) or not all(isinstance(name, Hashable) for name in names):
        raise InputError(f"arms must be a list of names, such as ['a', 'b'], or their number; got {arms!r}.")
    for name, times in Counter(names).most_common(1):
        if times > 1:
            raise InputError(f"The arm {name!r} is listed {times} times. Give each arm its own name.")
    return names


class Bandit:
    """Runs the same compiled code as the simulator. Rewards may come late, in any order, and from any thread.

    >>> bandit = Bandit(["a", "b"], "thompson", seed=0)
    >>> bandit.update("a", 1)
    >>> round(bandit.probabilities()["a"], 3)
    0.667
    """

    def __init__(
        self,
        arms: Iterable[Hashable] | int,
        policy: Policy | str = DEFAULT_POLICY,
        seed: int | None = None,
        *,
        rewards: str = "bernoulli",
        horizon: int | None = None,
        values: Sequence[float] | Mapping[Any, float] | None = None,
        levels: Sequence[float] | None = None,
        noise: float = 1.0,
    ) -> None:
        """`values` is each arm's worth per unit of reward, and `levels` the outcomes of categorical rewards.

        `noise` is the standard deviation of normal rewards, for the policies that do not learn it.
        """
        self.arms, self.policy = _arm_names(arms), as_policy(policy)
        problem = Problem(
            len(self.arms),
            reward_kind(rewards),
            None if horizon is None else whole_number("horizon", horizon, 1, LONGEST_HORIZON),
            number("noise", noise, 0, above=True),
            checked_levels(levels),
            checked_values(values, self.arms),
        )
        self._positions = {name: position for position, name in enumerate(self.arms)}
        self._lock = threading.Lock()
        self._seat(Player(self.policy, problem, secrets.randbits(63) if seed is None else whole_number("seed", seed)))

    def _seat(self, player: Player) -> None:
        # Looked up once, since a whole choice takes no longer than a few attribute reads.
        self._player, self._address, self._choose, self._update = player, player.address, player.choose, player.update

    def choose(self) -> Any:
        try:
            return self.arms[self._choose(self._address)]
        except IndexError:
            raise no_choice(self.policy) from None

    def update(self, arm: Hashable, reward: float) -> None:
        """Report every outcome, zeros too. The arm need not have come from `choose`."""
        try:
            if self._update(self._address, self._positions[arm], reward):
                return
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        raise self._refusal(arm, reward)

    def _refusal(self, arm: Any, reward: Any, place: str = "") -> InputError:
        if not isinstance(arm, Hashable) or arm not in self._positions:
            return InputError(f"Unknown arm {arm!r}{place}. {suggestion(arm, map(str, self.arms))}")
        allowed = _ALLOWED[self._player.problem.rewards]
        return InputError(f"The reward {reward!r}{place} was not taken: this bandit's rewards are {allowed}.")

    def probabilities(self) -> dict[Any, float]:
        """Each arm's chance of being the next choice: exact, or else estimated from 100,000 trial choices."""
        with self._lock:
            return dict(zip(self.arms, self._player.chances().tolist(), strict=True))

    def choose_many(self, count: int) -> list[Any]:
        """As `count` calls of `choose` with no reward in between."""
        positions = self._player.choose_many(whole_number("count", count, 0, LARGEST_BATCH))
        return np.fromiter(self.arms, object, len(self.arms))[positions].tolist()

    def update_many(self, arms: Iterable[Hashable], rewards: Iterable[float]) -> None:
        """As `update` for each pair in turn, except that one bad pair means that none is taken."""
        positions, numbers = self._pairs(arms, rewards)
        if (row := self._player.update_many(positions, numbers)) >= 0:
            raise self._refusal(self.arms[positions[row]], float(numbers[row]), f" at position {row}")

    def _pairs(self, arms: Any, rewards: Any) -> tuple[np.ndarray, np.ndarray]:
        try:
            names = arms.tolist() if isinstance(arms, np.ndarray) else arms
            positions = np.fromiter(map(self._positions.__getitem__, names), np.int64)
            numbers = np.asarray(rewards if hasattr(rewards, "__len__") else list(rewards), float)
        except KeyError as error:
            raise self._refusal(error.args[0], 0) from None
        except (TypeError, ValueError) as error:
            raise InputError(f"Give a list of arms and a list of their rewards, as numbers ({error}).") from None
        if numbers.shape != positions.shape:
            raise InputError(
                f"There are {len(positions):,} arms but {numbers.size:,} rewards. Give one reward for each."
            )
        return positions, numbers

    def absorb(self, count: Any, total: Any, squares: Any = None) -> None:
        """Takes in earlier results as each arm's number of rewards, their sum, and the sum of their squares.

        Each is a list by arm, or a table with a row for each period. `squares` is needed for normal rewards.
        """
        problem = self._player.problem
        if squares is None and problem.rewards in ("normal", "bounded"):
            raise InputError("Continuous rewards need squares too: each arm's sum of squared rewards.")
        try:
            sums = np.array([count, total, total if squares is None else squares], float, ndmin=2)
            counts, totals, squared = sums.reshape(3, -1, sums.shape[-1])
        except (TypeError, ValueError):
            raise InputError("count, total and squares must be lists of numbers, one for each arm.") from None
        if sums.shape[-1] != len(self.arms) or not np.isfinite(sums).all() or (counts < 0).any() or (counts % 1).any():
            raise InputError(f"Give {len(self.arms)} whole counts from 0 and as many finite totals, one for each arm.")
        too_high = totals > counts if problem.rewards in ("bernoulli", "bounded") else (counts == 0) & (totals != 0)
        fractional = problem.rewards in ("bernoulli", "poisson") and (totals % 1).any()
        if too_high.any() or fractional or (totals < problem.lowest).any():
            raise InputError(f"Those totals cannot come from so many rewards that are {_ALLOWED[problem.rewards]}.")
        with self._lock:
            for period in zip(counts, totals, np.maximum(squared - totals**2 / np.maximum(counts, 1), 0), strict=True):
                self._player.absorb(*period)

    def statistics(self) -> dict[Any, dict[str, float | None]]:
        """Each arm's `pulls`, `total` and `mean`, as far as the policy remembers them."""
        state = self._player.state()
        sums = zip(self.arms, state["arm.pulls"].tolist(), state["arm.total"].tolist(), strict=True)
        return {
            arm: {"pulls": pulls, "total": total, "mean": total / pulls if pulls else None}
            for arm, pulls, total in sums
        }

    def to_dict(self) -> dict[str, Any]:
        """The whole state, with the random stream, as plain JSON values."""
        with self._lock:
            return bandit_files.describe(self.arms, self._player)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], *, policy: Policy | None = None, seed: int | None = None) -> Self:
        """Goes on exactly as the original would. Give each of several copies its own `seed`, or they choose alike."""
        arms, policy_text, settings = bandit_files.settings(stored)
        bandit = cls(arms, policy or policy_text, seed, **settings)
        bandit_files.restore(stored, bandit._player, keep_stream=seed is not None)
        return bandit

    def save(self, path: str | PathLike[str]) -> None:
        """Replaces the file whole or not at all."""
        bandit_files.write(path, self.to_dict())

    @classmethod
    def load(cls, path: str | PathLike[str], *, policy: Policy | None = None, seed: int | None = None) -> Self:
        return cls.from_dict(bandit_files.read(path), policy=policy, seed=seed)

    def __reduce__(self) -> tuple[Any, ...]:
        return _revived, (self.to_dict(), self.policy)

    def __repr__(self) -> str:
        return f"Bandit({list(self.arms)!r}, {str(self.policy)!r})"


def _revived(stored: Mapping[str, Any], policy: Policy) -> Bandit:
    return Bandit.from_dict(stored, policy=policy)
