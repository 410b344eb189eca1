"""Plain Python agents. The compiled engine calls back into Python, so they meet the same worlds as any policy."""

import ctypes
import inspect
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, ClassVar, Protocol, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from armwise.errors import InputError
from armwise.kernels.compile import scalar
from armwise.kernels.random import POLICY, stream_states
from armwise.parallel import run_tasks
from armwise.policies import Hints, Policy
from armwise.policies.contract.views import Arm, Arms, Constants, Now
from armwise.simulation.job import Job
from armwise.simulation.methods import Method
from armwise.simulation.outcome import Outcome
from armwise.simulation.task import Task, run_task

IN_PYTHON = Method("rounds", 1, False)
RUNS_A_TASK = 16
START, FEATURE, CHOOSE, UPDATE = range(4)
_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64, ctypes.c_double)


class Agent(Protocol):
    """An `Agent` is a plain Python object that `simulate` can compare with policies. Arms go by position, from 0.

    Where there is a context, both methods get it too, as a last argument that is a list of numbers.
    """

    @property
    def choose(self) -> Callable[..., int]:
        """`choose()` returns the arm to play."""

    @property
    def update(self) -> Callable[..., object]:
        """`update(arm, reward)` takes in a reward, times the arm's value if it has one."""


MakeAgent = Callable[[int, int], Agent]  # Takes the number of arms and a seed.


@intrinsic
def _call(_: Any, address: Any, step: Any, position: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [value.type for value in values[1:]])
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), values[1:])

    return types.int64(types.int64, types.int64, types.int64, types.float64), build


@scalar
def _show_context(self: Constants, now: Now) -> None:
    for place in range(self.features):
        _call(self.address, FEATURE, place, now.context[place])


class _CallingBack(Policy, abstract=True):
    hints = Hints(one_lane=True)
    shared: ClassVar[dict[str, float]] = {"started": 0.0}
    address: int = 0
    features: int = 0

    def choose(self, arms: Arms, now: Now) -> int:
        if not now.shared.started:
            now.shared.started = 1.0
            _call(self.address, START, 0, 0.0)
        _show_context(self, now)
        return _call(self.address, CHOOSE, 0, 0.0)

    def learn(self, arm: Arm, reward: float, now: Now) -> None:
        _show_context(self, now)
        _call(self.address, UPDATE, now.position, reward * arm.value)


def _makes_agents(make: Any) -> bool:
    """An agent itself does not, although one from another library may be callable."""
    try:
        inspect.signature(make).bind("arms", "seed")
    except TypeError:
        return False
    except ValueError:  # A class from a compiled extension shows no signature.
        pass
    return isinstance(make, type) or not hasattr(make, "update")


class PlainAgent(Policy, abstract=True):
    """Stands for an agent among a comparison's policies."""

    make: MakeAgent

    def __post_init__(self) -> None:
        if not _makes_agents(self.make):
            raise InputError(
                "Each run needs a new agent with a seed of its own. Give a function or class make_agent(arms, seed) "
                "that takes both arguments, and makes an object with choose() and update(arm, reward)."
            )

    def __str__(self) -> str:
        return getattr(self.make, "__name__", "agent").strip("<>")


def _play(task: Task, signal: np.ndarray) -> Outcome | None:
    plain, problem = cast(PlainAgent, task.policy), task.job.problem
    seeds = iter((stream_states(task.job.seed, POLICY, task.first_run, task.runs)[:, 0] >> 1).tolist())
    context, failures = [0.0] * problem.features, list[BaseException]()
    agent: Agent

    def answer(step: int, position: int, number: float) -> int:
        nonlocal agent
        if failures:
            return -1
        try:
            if step == FEATURE:
                context[position] = number
            elif step == UPDATE:
                agent.update(position, number, context.copy()) if context else agent.update(position, number)
            elif step == CHOOSE:
                choice = agent.choose(context.copy()) if context else agent.choose()
                if isinstance(choice, int | np.integer) and 0 <= choice < problem.arms:
                    return int(choice)
                raise InputError(f"{plain} chose {choice!r}. Return a position from 0 to {problem.arms - 1}.")
            else:
                agent = plain.make(problem.arms, next(seeds))
                if not (hasattr(agent, "choose") and hasattr(agent, "update")):
                    raise InputError(f"{plain} must make an object with choose() and update(arm, reward).")
        except BaseException as error:  # It cannot pass through compiled code, which stops at a choice of -1.
            failures.append(error)
        return -1

    callback = _Callback(answer)
    policy = _CallingBack(ctypes.cast(callback, ctypes.c_void_p).value or 0, problem.features)
    try:
        return run_task(replace(task, policy=policy), signal)
    finally:
        if failures:
            raise failures[0] from None


def play_agent(job: Job, agent: PlainAgent, executor: Executor | None, progress: bool | None) -> tuple[Method, Outcome]:
    """On one thread, since an agent's library may not be safe on more."""
    size = max(RUNS_A_TASK, job.runs // 100)
    tasks = [Task(job, agent, IN_PYTHON, first, min(size, job.runs - first)) for first in range(0, job.runs, size)]
    outcome, *later = filter(None, run_tasks(_play, tasks, f"Playing {agent}", 1, executor, progress))
    for part in later:
        outcome.extend(part)
    return IN_PYTHON, outcome
