"""`armwise compile`."""

from typing import Annotated, Any

import typer

from armwise.cli import options
from armwise.cli.options import option

RUNS = 16  # Enough to be played side by side, as a usual simulation's are.


def compile_policies(
    policies: Annotated[
        list[str] | None, typer.Argument(metavar="[POLICY]...", help="Left out, those that simulate compares.")
    ] = None,
    rewards: Annotated[options.Word, option("KIND", "bernoulli, normal, poisson or exponential.")] = "bernoulli",
    arms: Annotated[int, option("N", "The number of arms. Many hundreds get other code.")] = 10,
    every: Annotated[bool, typer.Option("--all", help="Also compile for single runs and very long ones.")] = False,
    policy_file: options.PolicyFiles = None,
) -> None:
    """Fill the cache of compiled code, so that simulate and Bandit start at once."""
    from dataclasses import replace
    from tempfile import TemporaryFile

    from armwise.bandit.bandit import Bandit
    from armwise.kernels.cache import cache_folder
    from armwise.simulation import simulate
    from armwise.simulation.methods import LEAPS, LONGEST_SINGLE, by_rounds, may_leap
    from armwise.simulation.precompiling import compile_task
    from armwise.simulation.task import Task

    cache_folder().mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=cache_folder()).close()  # The cache itself passes over a folder that it cannot write.
    options.run_policy_files(*policy_file or ())
    names = options.policies(policies)
    for found in simulate(f"random:{arms}", names, runs=RUNS, rewards=rewards):
        policy, job = found.policy, found.job
        if every:
            long = replace(job.problem, horizon=2 * LONGEST_SINGLE)
            rule, world = policy.rule_for(job.problem), job.source.world(job.horizon)
            methods = {by_rounds(rule, world, long, runs, 1) for runs in (1, RUNS)}
            for method in methods | ({LEAPS} if may_leap(policy, rule, world, LONGEST_SINGLE, 1, "auto") else set()):
                compile_task(Task(job, policy, method, 0, 1))
        bandit = Bandit(arms, policy, 0, rewards=rewards, horizon=job.horizon)
        context: Any = [0.0] if policy.contextual else None
        bandit.update(bandit.choose(context), 1, context)
        bandit.probabilities(context)
        bandit.update_many(bandit.choose_many(1, context and [context]), [1], context and [context])
        print(f"Compiled {found.name}")
    print(f"The cache is {cache_folder()}")
