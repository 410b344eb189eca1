"""The policies of a comparison, each under its label."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from armwise.errors import InputError
from armwise.policies import Policy, Problem, as_policy
from armwise.policies.contract.policy import registry
from armwise.policies.contract.problem import WITH_RANGE
from armwise.simulation.agents import PlainAgent
from armwise.simulation.source import Source

MOST_POLICIES = 1000


def labelled_policies(given: Any, source: Source, problem: Problem) -> dict[str, Policy]:
    if given is None:
        given = _usual(source, problem)
    items = list(given.values() if isinstance(given, Mapping) else _as_list(given))
    if not 1 <= len(items) <= MOST_POLICIES:
        raise InputError(f"Compare from 1 to {MOST_POLICIES:,} policies, or leave them out; got {len(items):,}.")
    chosen: dict[str, Policy] = {}
    for place, (item, label) in enumerate(zip(items, given if isinstance(given, Mapping) else items, strict=True), 1):
        is_policy = isinstance(item, Policy) or (isinstance(item, type) and issubclass(item, Policy))
        policy = PlainAgent(item) if not is_policy and (callable(item) or hasattr(item, "choose")) else as_policy(item)
        # As typed, so that epsilon=0.1 stays visible beside epsilon=0.5 although it is the default.
        name = str(label).strip() if isinstance(given, Mapping) or isinstance(item, str) else str(policy)
        while name in chosen:
            name = f"{name} ({place})"
        chosen[name] = policy
    return chosen


def _as_list(given: Any) -> Iterable[Any]:
    return [given] if isinstance(given, str | Policy | type) or not isinstance(given, Iterable) else given


def _usual(source: Source, problem: Problem) -> list[str]:
    """The best, the usual choices and the A/B test. Each is compiled on first use, so they are few."""
    if source.arm_features is not None:
        names = ["contextual", "thompson", "equal"]
    elif source.features:
        names = ["contextual", "linucb", "linear-thompson", "thompson", "equal"]
    else:
        optimist = "ucb1" if source.rewards in (*WITH_RANGE, "normal") else "kl-ucb"
        names = ["auto", "thompson", optimist, "epsilon-greedy", "equal"]
    if source.moves:
        # A window of order √(T ln T / changes) balances relearning against lag. It is rounded to two figures.
        horizon, changes = problem.horizon or 1, max(1, len(source.switches or ()))
        window = min(2 * math.sqrt(horizon * math.log(horizon) * problem.arms / changes), 10**6)
        names.insert(2, f"thompson:window={max(10, float(f'{window:.2g}')):.0f}")
    return [name for name in names if _suits(registry[name.partition(":")[0]], problem)]


def _suits(kind: type[Policy], problem: Problem) -> bool:
    return problem.rewards in kind.rewards and (kind.takes_values or problem.values is None)
