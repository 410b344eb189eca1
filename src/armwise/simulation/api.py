"""`aw.simulate`: checks what was asked, and runs the comparison."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Unpack, get_args

from armwise.arms import PerArm
from armwise.choices import Method, Rewards
from armwise.errors import InputError, one_of, suggestion, whole_number
from armwise.kernels.compiler.lanes import LANES
from armwise.policies import Policy, Problem
from armwise.policies.contract.problem import LONGEST_HORIZON, by_name, checked_values
from armwise.simulation.agents import MakeAgent, PlainAgent
from armwise.simulation.arm_options import ArmOptions
from armwise.simulation.arms import as_arms
from armwise.simulation.environment import with_yardstick
from armwise.simulation.job import Job
from armwise.simulation.labelled_policies import labelled_policies
from armwise.simulation.playing import play
from armwise.simulation.policy_result import PolicyResult
from armwise.simulation.result import Simulation
from armwise.simulation.scheduling import marks
from armwise.simulation.source import Source
from armwise.simulation.sweeps import sweeps_of
from armwise.tables.options import OneTest

USUAL_HORIZON = 10_000
USUAL_RUNS = 1_000
USUAL_WORK = 10**9  # Runs × horizon × arms: some seconds for each policy.
MOST_RUNS = 10**7
MOST_KEPT = 10**8  # Runs × policies, since each run's last regret is kept.
MOST_KEPT_BY_ARM = 10**6  # The same times arms. Beyond it, pulls by run are played again when they are read.
USUAL_AGENT_ROUNDS = 10**6  # Over all the runs of a plain Python agent.
MOST_WAITING = 10**7

AnyPolicy = str | Policy | type[Policy] | MakeAgent
Policies = AnyPolicy | Iterable[AnyPolicy] | Mapping[str, AnyPolicy]


class SimulationReading(OneTest, total=False):
    """The options that say how `simulate` reads its arms from a table."""

    minimize: bool | None
    label: str | None
    context: str | Sequence[str] | None


READING = tuple(SimulationReading.__annotations__)


def simulate(
    arms: object = None,
    policies: Policies | None = None,
    horizon: int | None = None,
    runs: int | None = None,
    seed: int = 0,
    rewards: Rewards | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    *,
    sweep: str | Iterable[str] | None = None,
    noise: float | PerArm | None = None,
    levels: Iterable[float] | None = None,
    values: PerArm | None = None,
    batch: int = 1,
    delay: int = 0,
    drift: float | PerArm | None = None,
    switch: Mapping[int, PerArm] | None = None,
    replay: object = None,
    features: int | None = None,
    method: Method = "auto",
    progress: bool | None = None,
    **reading: Unpack[SimulationReading],
) -> Simulation:
    """Plays each policy on the same arms and the same random numbers, and says which loses least.

    Parameters
    ----------
    arms
        A list of means; a dict of them by name; `"random:10"` for ten means drawn anew in each run; or the results of
        a test, as a path, data frame or dict of columns, with the column options of `analyze`. Also frozen SciPy
        distributions in place of means; a matrix with a row of means for each run; or an `Environment`.
    policies
        Names such as `"epsilon-greedy:epsilon=0.5"` or objects, in a list or in a dict by label. Left out, a handful
        that suits the rewards. A function or class `make_agent(arms, seed)` that makes an `Agent` may be among them.
    sweep
        `"epsilon-greedy:epsilon=0.01..0.5"` adds a policy for each of 9 values, or with `0.01..0.5/20` for 20.
    horizon
        The rounds in a run: 10,000, or the size of the table.
    runs
        1,000, or fewer when the runs are very long.
    rewards
        `bernoulli` (the default), `normal`, `poisson`, `exponential` or `categorical`.
    threads, executor
        Where to run. The result depends on `seed` alone.
    noise
        The standard deviation of normal rewards; left out, 1. With one for each arm, policies are told the largest.
    levels
        The outcomes of categorical rewards. Each arm is then a list of their chances.
    values
        Each arm's worth per unit of reward, such as its price.
    batch, delay
        Rewards are handed over every `batch` rounds, once they are `delay` rounds old.
    drift
        The means move steadily to this multiple of themselves, or to this list of means.
    switch
        `{500: [0.1, 0.9]}` gives the arms these means after round 500.
    replay
        In place of `arms`, a table with a row for each round and a column of rewards for each arm.
    features
        With `arms="linear:10"`, the length of the context on which the ten arms' means depend. For contexts from a
        table instead, `label=` names the column whose labels are the arms, and `context=` the columns to show.
        `arms="catalogue:200"` has 200 items with features of their own, and `replay` also takes `context=`.
    method
        `rounds` plays every round and `leaps` skips ahead exactly; `auto` picks for each policy.

    Examples
    --------
    >>> result = simulate([0.1, 0.5], ["thompson", "equal"], horizon=1_000)
    >>> result.best.name
    'thompson'
    """
    for name in reading.keys() - set(READING):
        known = [*inspect.signature(simulate).parameters][:-1]
        raise InputError(f"simulate has no option {name!r}. {suggestion(name, [*known, *READING])}")
    horizon = None if horizon is None else whole_number("horizon", horizon, 1, LONGEST_HORIZON)
    runs = None if runs is None else whole_number("runs", runs, 1, MOST_RUNS)
    seed, method = whole_number("seed", seed), one_of("method", method, get_args(Method))
    batch, delay = whole_number("batch", batch, 1, MOST_WAITING), whole_number("delay", delay, 0, MOST_WAITING)

    given = {name: value for name, value in reading.items() if value is not None}
    options = ArmOptions(rewards, noise, levels, drift, switch, features, horizon, given)
    source, notes, own_values = as_arms(arms, replay, options)
    horizon = _horizon(horizon, source)
    worths = checked_values(by_name(own_values, source.names) if values is None else values, source.names)
    count = len(source.names)
    problem = Problem(
        count, source.rewards, horizon, source.noise, source.levels, worths, source.features, source.arm_features
    )
    sweeps = sweeps_of(sweep)
    swept = [label for each in sweeps for label in each.labels.values()]
    chosen = {} if swept and policies is None else labelled_policies(policies, source, problem)
    if swept:
        chosen |= labelled_policies(swept, source, problem)
    agents = [name for name, policy in chosen.items() if isinstance(policy, PlainAgent)]
    notes = (*notes, *(f"{name} ran as plain Python, which is far slower than a compiled policy." for name in agents))
    runs = runs or _usual_runs(source, horizon, bool(agents))
    if runs * len(chosen) > MOST_KEPT:
        raise InputError(f"Runs times policies is over {MOST_KEPT:,}. Use fewer runs, or compare fewer policies.")
    if (delay // batch + 1) * batch >= horizon > 1:
        notes = (*notes, "No reward arrives before the last round, so no policy can learn. Shorten the batch or delay.")

    keeps_runs = runs * count * len(chosen) <= MOST_KEPT_BY_ARM or bool(agents)
    job = Job(source, problem, horizon, runs, seed, batch, delay, marks(horizon, runs), keeps_runs)
    job = with_yardstick(job, partial(play, threads=threads, executor=executor, progress=progress))
    outcomes = play(job, list(chosen.values()), method, threads, executor, progress)
    found = (PolicyResult(job, *named, *played) for named, played in zip(chosen.items(), outcomes, strict=True))
    return Simulation(job, tuple(found), notes, sweeps)


def _usual_runs(source: Source, horizon: int, has_agents: bool) -> int:
    if source.problems is not None:
        return whole_number("The number of problems", len(source.problems), 1, MOST_RUNS)
    affordable = USUAL_WORK // (horizon * len(source.names) * max(1, (source.features + 2) ** 2 // 10))
    runs = USUAL_RUNS if affordable >= USUAL_RUNS else max(1, affordable // LANES) * LANES
    return min(runs, max(1, USUAL_AGENT_ROUNDS // horizon)) if has_agents else runs


def _horizon(asked: int | None, source: Source) -> int:
    if asked and source.ends and source.rounds and asked > source.rounds:
        raise InputError(f"The table has {source.rounds:,} rows, too few for a horizon of {asked:,}. Shorten it.")
    horizon = whole_number("horizon", asked or source.rounds or USUAL_HORIZON, 1, LONGEST_HORIZON)
    if (last := max(source.switches or [0])) >= horizon:
        raise InputError(f"The switch after round {last:,} is past the horizon of {horizon:,}. Lengthen the horizon.")
    return horizon
