"""The contract for a source of rewards: the world that policies play in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

Truth = Any  # One arm as it really is: `truth.mean`, and the slots that the source gives it.


class Scene(NamedTuple):
    """What a source's functions know of the moment."""

    round: int  # From 0.
    position: int  # Of the arm that the function was given.
    random: Any  # This run's stream of rewards, which every policy gets alike.
    context: Any  # The features, by index, and one more slot after them for the source's own use.


@dataclass(frozen=True, kw_only=True)
class World:
    """A source as the engine sees it: scalar functions, compiled like a policy's."""

    draw: Callable[..., float]  # (self, truth, scene): the reward of the arm played.
    observe: Callable[..., None] | None = None  # (self, scene): fills the context, before each round.
    move: Callable[..., None] | None = None  # (self, truth, scene): sets each arm's mean, before each round.
    constants: Mapping[str, Any] = field(default_factory=dict)
    single: bool = False  # Single precision can hold these rewards and tell their means apart.
    leaps: bool = False  # Independent 0/1 rewards with steady means, so that many can be drawn as one count.


class Source(ABC):
    names: tuple[str, ...]
    rewards: str  # One of `armwise.policies.contract.problem.KINDS`.
    noise: float = 1.0
    noises: np.ndarray | None = None  # Each arm's own, where they differ. Policies are told `noise`.
    levels: tuple[float, ...] = ()
    features: int = 0
    arm_features: np.ndarray | None = None  # [arm, feature], which policies are told.
    rounds: int | None = None  # The horizon to use if none is given.
    ends: bool = False  # There are no rewards past `rounds`.
    fixed_means: np.ndarray | None = None  # If they are the same in every run and round.
    moves: bool = False  # The means drift or switch.
    switches: Mapping[int, np.ndarray] | None = None  # The means after so many rounds.
    problems: np.ndarray | None = None  # [problem, arm]: the means of the runs in turn, in place of drawn ones.
    drawn: bool = False  # The means are drawn anew in each run, so that pulls are counted by an arm's rank.
    parametric: bool = True  # The rewards really follow the family that policies are told.
    written_in: type | None = None  # The user's class, which other processes may be unable to import.
    against_one_arm: bool = False  # Regret is against the best arm played in every round, in a world of its own.
    tallied: tuple[int, ...] = ()  # The slots that are added up over the runs, for `doubts`.

    @abstractmethod
    def world(self, horizon: int) -> World: ...

    @abstractmethod
    def truths(self, seed: int, first_run: int, runs: int) -> np.ndarray:
        """`[run, arm, 1 + slots]`, or one row for all runs: each arm's first mean, then its slots.

        A run's values must depend only on the seed and its number.
        """

    def hindsight(self, marks: np.ndarray, values: tuple[float, ...] | None) -> np.ndarray | None:
        """For rewards that are fixed in advance, the total by each mark that regret is measured against."""
        return None

    def doubts(self, tallies: np.ndarray) -> tuple[str, ...]:
        """Warnings on what the runs showed of the source itself. `tallies` is `[tallied slot, arm]`."""
        return ()

    @abstractmethod
    def describe(self) -> str:
        """The arms in a phrase, such as "4 arms with 0/1 rewards"."""
