"""A policy as the engine sees it: scalar functions, the memory that they use, and what they promise."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Function = Callable[..., Any]
Parts = dict[str, Any]  # Some of a `Rule`'s arguments.

HOOKS = {
    "score": "self, arm, now",
    "weight": "self, arm, now",
    "choose": "self, arms, now",
    "exploration": "self, now",
    "learn": "self, arm, reward, now",
    "refresh": "self, arm",
    "survey": "self, arm, now",
    "recap": "self, now",
    "resurvey": "self, arm, now",
    "review": "self, arms, now",
}
DECLARATIONS = ("fields", "shared", "tallies")


@dataclass(frozen=True, kw_only=True)
class Hints:
    """`Hints` are what a policy tells the engine about itself, as in `hints = Hints(untried_first=True, steady=True)`.

    All but the first are promises that let the engine skip work. It trusts them, so a false one gives wrong results.
    """

    untried_first: bool = False
    """The engine plays the arms with no reward yet, in random order, before all others."""
    single: bool = False
    """Single precision is enough for an ordinary job."""
    one_lane: bool = False
    """The methods loop, so that nothing is gained by playing many runs at once."""
    draws: bool = False
    """The score is random, has no loop and changes nothing, so that many arms can draw at once."""
    steady: bool = False
    """The score is never NaN, and depends only on the arm and, monotonically, on the round."""
    costly: bool = False
    """A steady score is worth bracketing between two rounds rather than computing in each."""
    smooth: bool = False
    """A costly score is so nearly linear in ln t that it may be interpolated in single precision."""
    leaps: bool = False
    """A steady score uses only the sums, never falls with the round, never rises with a failure, and is no lower after
    a success than after a failure. Any `exploration` is constant, and a success then never lowers the score."""
    beta_posterior: bool = False
    """The score is a draw from Beta(arm.prior_a + successes, arm.prior_b + failures)."""


@dataclass(frozen=True, kw_only=True)
class Rule(Hints):
    """A `Rule` is a policy fitted to one problem: its functions, its constants, its first state and its hints.

    Besides the attributes of `Arm`, the engine keeps two if `fields` names them: `spread`, the sum of squared
    deviations from the arm's mean, and `pending`, the arm's choices whose rewards have not arrived.
    """

    # Exactly one of these three decides.
    score: Function | None = None  # (self, arm, now): the largest wins, and ties break at random.
    weight: Function | None = None  # (self, arm, now): arms are drawn in proportion.
    choose: Function | None = None  # (self, arms, now): the position of the arm to play.
    exploration: Function | None = None  # (self, now): the chance of a uniform choice in place of the best score.
    challenges: bool = False  # Exploring then plays the leader's rival with the largest `self.challenge(leader, arm)`.

    # After each reward, in this order. All but `learn` also run before the first round.
    learn: Function | None = None  # (self, arm, reward, now): for state that the sums cannot give.
    refresh: Function | None = None  # (self, arm): derives fields from the sums of an arm that changed.
    survey: Function | None = None  # (self, arm, now): visits every arm, to change it or add it to the tallies.
    recap: Function | None = None  # (self, now): derives shared fields from the survey's tallies.
    resurvey: Function | None = None  # (self, arm, now): visits every arm again, for tallies that need the first ones.
    review: Function | None = None  # (self, arms, now): anything else across arms, one run at a time.

    # Read as `self.name`: floats, ints and flat arrays. A function whose first argument is `self` becomes a method.
    constants: Mapping[str, Any] = field(default_factory=dict)
    fields: Mapping[str, Any] = field(default_factory=dict)  # `arm.name`: the first value, or one for each arm.
    shared: Mapping[str, float] = field(default_factory=dict)  # `now.shared.name`: the first value.
    tallies: Mapping[str, float] = field(default_factory=dict)  # Like `shared`, but reset before each reward.
    slots: np.ndarray | None = None  # `arm[i]`: the first values, as `[slot]` or `[arm, slot]`.
    shared_slots: np.ndarray | None = None  # `now.shared[i]`.
    counts_levels: bool = False  # The engine counts each level of a categorical reward in the arm's slots.
    adds_bonus: bool = False  # A built-in score is `arm.mean` plus a finite bonus, so untried arms need no test.
    derived: tuple[str, ...] | None = None  # Set for a built-in rule alone: the fields that the engine derives for it.
    discount: float = 1.0
    window: int = 0

    # (self, arms, shared): the exact chances of a rule that draws, in plain Python, with each field of `arms` as an
    # array, and the context last if there is one. Without it they are estimated by trial.
    chances: Function | None = None

    @property
    def forgets(self) -> bool:
        """Says whether old rewards fade, by a discount or a window."""
        return self.discount < 1 or self.window > 0


def slot_count(first_values: np.ndarray | None) -> int:
    return 0 if first_values is None else np.shape(first_values)[-1]
