"""`aw.simulate`."""

from concurrent.futures import Executor
from typing import Any

from armwise.errors import whole_number
from armwise.policies import Policy, Problem, as_policy
from armwise.policies.problem import LONGEST_HORIZON, checked_values
from armwise.simulation.arms import as_source
from armwise.simulation.result import PolicyResult, Simulation
from armwise.simulation.running import marks, run_comparison
from armwise.simulation.task import Job


def simulate(
    arms: Any,
    policies: Any,
    horizon: int = 10_000,
    runs: int = 1_000,
    seed: int = 0,
    rewards: str = "bernoulli",
    threads: int | None = None,
    executor: Executor | None = None,
    *,
    noise: float = 1.0,
    levels: Any = None,
    values: Any = None,
    batch: int = 1,
    delay: int = 0,
    drift: Any = None,
    switch: Any = None,
    method: str = "auto",
    progress: bool | None = None,
) -> Simulation:
    source = as_source(arms, rewards, noise, levels, drift, switch)
    chosen = [as_policy(policy) for policy in ([policies] if isinstance(policies, str | Policy) else policies)]
    horizon = whole_number("horizon", horizon, 1, LONGEST_HORIZON)
    worths = checked_values(values, source.names)
    problem = Problem(len(source.names), source.rewards, horizon, source.noise, source.levels, worths, source.features)
    job = Job(source, problem, horizon, runs, seed, batch, delay, marks(horizon))
    outcomes = run_comparison(job, chosen, method, threads, executor, progress)
    return Simulation(job, tuple(PolicyResult(policy, *found) for policy, found in zip(chosen, outcomes, strict=True)))
