"""Cuts a comparison into tasks, runs them, and gathers each policy's outcome."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np

from armwise.errors import InputError
from armwise.parallel import carrying, run_tasks, thread_count
from armwise.policies import Policy
from armwise.policies.contract.own_code import is_built_in
from armwise.simulation.job import Job
from armwise.simulation.methods import LEAPS, Method, by_rounds, cells_per_run, may_leap, steps_that_pay
from armwise.simulation.outcome import Outcome
from armwise.simulation.precompiling import precompiling
from armwise.simulation.task import Task, run_task, runs_in

EVEN_MARKS, EARLY_MARKS = 80, 24
# A task should repay its start-up, yet leave work for every core.
SMALLEST_TASK = 2e7  # In the units of `work` below.
USUAL_TASKS, MOST_TASKS = 8, 1000
LONG_TASK = 4e9
MOST_TASK_CELLS = 2**22
TRIAL_RUNS = 3
MOST_WORK = 1e14  # Runs × horizon × arms, round by round on one machine.


def marks(horizon: int, runs: int = 1) -> np.ndarray:
    """Rounds for the curves' points, spread to suit both a plain and a logarithmic axis."""
    # A point costs as much as some rounds do, so very many short runs get fewer.
    even = EVEN_MARKS if runs <= 20_000 else min(EVEN_MARKS, max(10, horizon // 20))
    early = np.geomspace(1, max(1, horizon / 20), EARLY_MARKS * even // EVEN_MARKS)
    spaced = [np.linspace(0, horizon, even + 1)[1:], early]
    return np.unique(np.concatenate(spaced).round().clip(1).astype(np.int64))


def _tasks(job: Job, policy: Policy, method: Method) -> list[Task]:
    """The cut depends on the job alone, so that sums are rounded alike wherever the tasks run."""
    problem = job.problem
    rule = policy.rule_for(problem)
    cells = cells_per_run(rule, problem) + problem.arms * problem.features
    work = job.runs * job.horizon * (cells / 6 + 20)
    smallest = SMALLEST_TASK
    if method.single:
        smallest *= 32 if rule.steady and not rule.costly else 4  # These do the same work so much sooner.
    count = max(min(USUAL_TASKS, work / smallest), min(MOST_TASKS, work / LONG_TASK), 1)
    size = min(job.runs / count, runs_in(MOST_TASK_CELLS, job, rule, method.lanes))
    size = int(max(1, np.ceil(size / method.lanes))) * method.lanes
    return [Task(job, policy, method, first, min(size, job.runs - first)) for first in range(0, job.runs, size)]


def _methods(job: Job, policies: Sequence[Policy], asked: str, run: Callable[..., Iterator[Any]]) -> list[Method]:
    """Leaps gain nothing among arms too close to tell apart, so they must first finish a few runs in good time."""
    world = job.source.world(job.horizon)
    methods, trials = [], {}
    for place, policy in enumerate(policies):
        rule = policy.rule_for(job.problem)
        methods.append(by_rounds(rule, world, job.problem, job.runs, job.waiting))
        if may_leap(policy, rule, world, job.horizon, job.waiting, asked):
            if asked == "leaps" or methods[place].lanes == 1:
                methods[place] = LEAPS
            else:
                # The trial's runs are not among the job's, so the choice cannot favour their outcomes.
                trials[place] = Task(job, policy, LEAPS, job.runs, TRIAL_RUNS, steps_that_pay(job.horizon, job.runs))
    for place, finished in zip(trials, run([*trials.values()], "Choosing a method") if trials else (), strict=True):
        methods[place] = LEAPS if finished else methods[place]
    return methods


def run_comparison(
    job: Job,
    policies: Sequence[Policy],
    method: str,
    threads: int | None,
    executor: Executor | None,
    progress: bool | None,
) -> list[tuple[Method, Outcome]]:
    kinds = [*map(type, policies), job.source.written_in or object]
    own = [kind for each in kinds for kind in each.__mro__[:-1] if not is_built_in(kind)]

    def run(tasks: list[Task], label: str) -> Iterator[Outcome | None]:
        with carrying(own) if executor else precompiling(tasks, thread_count(threads)):
            yield from run_tasks(run_task, tasks, label, threads, executor, progress)

    methods = _methods(job, policies, method, run)
    unleaping = [policy for policy, chosen in zip(policies, methods, strict=True) if chosen != LEAPS]
    if unleaping and executor is None and job.runs * job.horizon * job.problem.arms > MOST_WORK:
        raise InputError(
            f"{unleaping[0]} must play every round, which would take days: runs × horizon × arms is over "
            f"{MOST_WORK:.0e}. Use fewer runs or rounds, leave it out, or give a cluster."
        )
    tasks = [task for policy, chosen in zip(policies, methods, strict=True) for task in _tasks(job, policy, chosen)]
    outcomes: list[Outcome] = []
    for task, outcome in zip(tasks, run(tasks, "Simulating"), strict=True):
        assert outcome
        if task.first_run == 0:
            outcomes.append(outcome)
        else:
            outcomes[-1].extend(outcome)
    return list(zip(methods, outcomes, strict=True))
