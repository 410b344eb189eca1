"""Any of the simulator's policies as the source of an experiment's shares. Importing this loads Numba."""

from typing import Any, TypeGuard

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from armwise.bandit.bandit import Bandit
from armwise.errors import InputError
from armwise.inference import with_floor
from armwise.live.allocation.arrivals import arrivals_of
from armwise.live.allocation.base import Plan
from armwise.live.allocation.periods import capacity
from armwise.live.definition import is_ranking_policy
from armwise.live.errors import ConflictError
from armwise.live.metrics import METRICS
from armwise.live.settings import Settings
from armwise.live.store.history import Array, History
from armwise.naming import as_flag
from armwise.policies import Forgetful, Policy, as_policy
from armwise.policies.contract.policy import registry

MOST_REPLAYED = 100_000
SHORTEST_PERIOD, SLOW_GROWTH = 500, 0.02
"""A policy that forgets gets short periods, but they must still grow, or the history would grow with the units."""


def with_policy(settings: Settings, given: Any) -> Settings:
    """The settings with this policy, under the name by which every process finds it."""
    policy = as_policy(given)
    if as_policy(str(policy)) != policy:
        raise InputError.about("policy", f"{str(policy)!r} cannot be stored by name. Give its class a name of its own.")
    settings = replace(settings, policy=str(policy), contextual=policy.contextual, ranks=is_ranking_policy(policy))
    if settings.minimize and settings.values and not policy.contextual:
        raise InputError.about("policy", "cannot minimize with values. Use the goal earn or learn instead.")
    return settings


def rehearse(settings: Settings) -> None:
    """Runs the policy once. That compiles it, and raises now whatever would stop it later."""
    arms = len(settings.arms)
    bandit = _bandit(settings, list(range(arms)), 1.0)
    bandit.absorb(*np.ones((3, arms)))
    bandit.probabilities(count=capacity(arms, 0))


def policy_plan(history: History) -> Plan:
    """The policy's own shares above the floor. One that forgets gets periods about as long as its memory."""
    settings = history.settings
    running = np.array([arm.state == "active" and (arm.held_back or not arm.dropped) for arm in settings.arms])
    running = running if running.any() else np.array(settings.active)
    policy, size = _stored_policy(settings), capacity(len(running), history.decisions)
    if _forgets(policy):
        memory = policy.window or 1 / (1 - policy.discount)
        size = min(size, int(max(memory, SHORTEST_PERIOD, SLOW_GROWTH * history.decisions, capacity(len(running), 0))))
    shares = with_floor(_policy_shares(history, running, size), running, settings.equal_part)
    return Plan(shares.tolist(), longest=size)


def _policy_shares(history: History, contending: NDArray[np.bool_], size: int) -> Array:
    """The policy's chances after all the periods so far, for a period of `size` units."""
    settings, blocks = history.settings, history.blocks
    even = ~arrivals_of(history).uneven[history.block_periods]
    if contending.sum() < 2 or not history.count[even].any():
        return contending.astype(float)
    starts = np.flatnonzero(np.diff(history.block_periods[even], prepend=-1))
    count, total, squares = (
        np.add.reduceat(sums[even], starts) for sums in (history.count, blocks.total, blocks.squares)
    )
    bandit = informed_bandit(settings, np.flatnonzero(contending).tolist(), count, total, squares)
    arms: Any = list(bandit.arms)
    shares = np.zeros(len(contending))
    # A policy such as `auto` spreads a period's units over the arms.
    shares[arms] = list(bandit.probabilities(count=size).values())
    return shares


def informed_bandit(
    settings: Settings, arms: list[int], count: Array, total: Array, squares: Array, seed: int = 0
) -> Bandit:
    """The policy for the arms at these positions, or else for all, having taken in the sums by `[period, arm]`."""
    within = (squares - total**2 / np.maximum(count, 1)).sum() / max(np.maximum(count - 1, 0).sum(), 1)
    binary = METRICS[settings.metric].binary
    noise = 1.0 if binary or within <= 0 else float(within**0.5)
    if settings.minimize:
        total, squares = (count - total,) * 2 if binary else (-total, squares)
    try:
        bandit = _bandit(settings, arms, noise, seed)
    except InputError:  # Parameters given for each arm fit only the whole set.
        bandit = _bandit(settings, list(range(count.shape[1])), noise, seed)
    sums = np.array([count, total, squares])[..., np.array(bandit.arms)]
    bandit.absorb(*_latest(sums, rewards_to_replay(bandit.policy), binary))
    return bandit


def _forgets(policy: Policy) -> TypeGuard[Forgetful]:
    return isinstance(policy, Forgetful) and bool(policy.window or policy.discount < 1)


def rewards_to_replay(policy: Policy) -> float:
    """It is finite for a policy to which their order matters. That takes them one by one, which has a cost."""
    if _forgets(policy):
        return max(MOST_REPLAYED, policy.window or 20 / (1 - policy.discount))
    return MOST_REPLAYED if hasattr(policy, "learn") else np.inf


def _latest(sums: Array, most: float, binary: bool) -> Array:
    """Counts, totals and squares by period, cut down to about the latest `most` rewards."""
    count = sums[0]
    sizes = count.sum(axis=1)
    later = sizes.sum() - sizes.cumsum()
    kept = np.round(count * np.clip((most - later) / np.maximum(sizes, 1), 0, 1)[:, None])
    scaled = (sums * (kept / np.maximum(count, 1)))[:, kept.any(axis=1)]
    scaled[: 3 if binary else 1] = scaled[: 3 if binary else 1].round()
    return scaled


def _stored_policy(settings: Settings) -> Policy:
    if (name := str(settings.policy).partition(":")[0]) not in registry:
        raise ConflictError(
            f"The policy {name!r} is not defined in this process. Import it, or start the command with "
            f"{as_flag('policy_file', 'FILE')}."
        )
    return as_policy(str(settings.policy))


def _bandit(settings: Settings, arms: list[int], noise: float, seed: int = 0) -> Bandit:
    values = settings.values
    return Bandit(
        arms,
        _stored_policy(settings),
        seed=seed,
        rewards="bernoulli" if METRICS[settings.metric].binary else "normal",
        horizon=settings.horizon,
        values=None if values is None else {arm: values[arm] for arm in arms},
        noise=noise,
    )
