"""From what a user says of the arms to a source of rewards."""

from typing import Any

import numpy as np

from armwise.policies.problem import checked_levels, numbers, reward_kind
from armwise.simulation.distributions import Categories, Distributions
from armwise.simulation.source import Source


def as_source(arms: Any, rewards: str, noise: float, levels: Any, drift: Any, switch: Any) -> Source:
    if isinstance(arms, Source):
        return arms
    kind = reward_kind(rewards)
    count = int(arms.partition(":")[2]) if isinstance(arms, str) else len(arms)
    names = tuple(str(position + 1) for position in range(count))
    if kind == "categorical":
        return Categories(names, np.array(arms, float), checked_levels(levels))
    means = None if isinstance(arms, str) else np.array(numbers("means", arms))
    return Distributions(names, kind, means, noise, np.asarray(drift) if np.ndim(drift) else drift, switch)
