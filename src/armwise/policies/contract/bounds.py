"""Checks every index in a user's methods. Ours go unchecked, for speed.

An index that strays would read the engine's own memory, such as the right answer that lies just after a context.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from armwise.kernels.compiler.bounded import bounded, length_cell
from armwise.policies.contract.rule import HOOKS, Function, Rule, slot_count
from armwise.policies.contract.views import Arm, Constants, Now


def with_bounds(rule: Rule, hooks: dict[str, Function], features: int) -> Rule:
    """The rule with these hooks, checked. The lengths are constants, so that other lengths need no new compiling."""
    lengths = {length_cell(name): np.size(value) for name, value in rule.constants.items() if np.ndim(value)}
    lengths |= {"_features": features, "_slots": slot_count(rule.slots), "_shared_slots": slot_count(rule.shared_slots)}
    checked = {name: _checked(hook, HOOKS[name]) for name, hook in hooks.items()}
    return replace(rule, constants={**rule.constants, **lengths}, **checked)  # type: ignore[arg-type]


def _checked_now(self: Constants, now: Now) -> Now:
    shared = bounded(now.shared, self._shared_slots, "now.shared")
    return Now(
        *now[:6], bounded(now.random, 0, "now.random"), shared, bounded(now.context, self._features, "now.context")
    )


@lru_cache(1024)
def _checked(hook: Function, arguments: str) -> Function:
    def of_now(self: Constants, now: Now) -> float:
        return hook(bounded(self, 0, "self"), _checked_now(self, now))

    def of_arm(self: Constants, arm: Arm) -> None:
        hook(bounded(self, 0, "self"), bounded(arm, self._slots, "arm"))

    def of_both(self: Constants, arm: Arm, now: Now) -> float:
        return hook(bounded(self, 0, "self"), bounded(arm, self._slots, "arm"), _checked_now(self, now))

    def of_reward(self: Constants, arm: Arm, reward: float, now: Now) -> None:
        hook(bounded(self, 0, "self"), bounded(arm, self._slots, "arm"), reward, _checked_now(self, now))

    others: dict[str, Function] = {"self, now": of_now, "self, arm": of_arm, "self, arm, reward, now": of_reward}
    return others.get(arguments, of_both)
