"""Any policy as a design: it assigns every unit, and the usual test for a fixed size follows at the end."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
from scipy import special

from armwise.errors import InputError
from armwise.inference.inputs import ratio
from armwise.inference.posteriors import Array
from armwise.naming import mention
from armwise.planning.designs import DESIGNS
from armwise.planning.figures import with_se
from armwise.planning.runs import Outcomes, Task, first_gap
from armwise.planning.world import World
from armwise.simulation import PolicyResult, Simulation, simulate
from armwise.simulation.api import MOST_WAITING, Policies


def _check(task: Task) -> None:
    world = task.world
    if world.noise:
        raise InputError(f"A policy is planned without noise between periods. Use {mention('noise', 0)}.")
    if task.settings.minimize and task.settings.values and world.sd is None:
        raise InputError(f"A policy cannot minimise rates that have values. Leave out {mention('values')}.")
    if world.per_period * max(world.delay, 1) > MOST_WAITING:
        raise InputError(f"A policy can wait for at most {MOST_WAITING:,} rewards. Use shorter periods or less delay.")


def play_policies(
    task: Task, alike: World, policies: Policies, threads: int | None, executor: Executor | None, progress: bool | None
) -> dict[str, tuple[Outcomes, Outcomes, dict[str, float | None]]]:
    """By design: its runs, its runs between identical arms, and the figures that only policies have."""
    _check(task)
    given = _played(task, policies, threads, executor, progress)
    again = {found.name: found.policy for found in given}
    same = given if alike == task.world else _played(replace(task, world=alike), again, threads, executor, progress)
    designs = {}
    for found, level in zip(given, same, strict=True):
        name = f"{found.name} (policy)" if found.name in DESIGNS else found.name
        (outcomes, leader, z), (null, _, null_z) = _tested(task, found), _tested(replace(task, world=alike), level)
        critical = float(np.quantile(null_z, 1 - task.settings.alpha, method="higher"))
        right = (z > critical) & (task.shortfall[leader] == 0) & ((task.shortfall == 0).sum() == 1)
        designs[name] = outcomes, null, with_se("calibrated_power", right) | {"critical_z": critical}
    return designs


def _played(
    task: Task, policies: Policies, threads: int | None, executor: Executor | None, progress: bool | None
) -> Simulation:
    world, periods = task.world, task.periods_for(task.settings.size) if task.settings.size else task.world.periods
    first, last = (_as_rewards(task, np.array(world.means) * world.level(period), 1) for period in (0, periods - 1))
    return simulate(
        first,
        policies,
        world.per_period * periods,
        task.runs,
        task.seed[0],
        "bernoulli" if world.sd is None else "normal",
        threads,
        executor,
        noise=world.sd,
        values=task.settings.values,
        batch=world.per_period,
        delay=world.delay * world.per_period,
        drift=None if world.drift == 1 else last,
        progress=progress,
    )


def _as_rewards(task: Task, total: Array, units: Array | int) -> Array:
    """Policies maximise. The same step takes rewards back to outcomes."""
    return (units * (task.world.sd is None) - total) if task.settings.minimize else total


def _tested(task: Task, found: PolicyResult) -> tuple[Outcomes, Array, Array]:
    """The runs under Wald's test, each one's leading arm, and that arm's least z score against another."""
    world, settings, units, runs = task.world, task.settings, found.pulls_by_run, np.arange(task.runs)
    values, mean = np.asarray(settings.values or 1.0), ratio(_as_rewards(task, found.totals_by_run, units), units)
    worth = np.where(units > 0, mean * values, np.nan)
    variance = ratio(mean * (1 - mean) if world.sd is None else world.sd**2, units) * values**2
    merit = -worth if settings.minimize else worth
    leader = np.nanargmax(merit, axis=1)
    lead = np.nan_to_num(merit[runs, leader, None] - merit)
    z = ratio(lead, np.sqrt(variance[runs, leader, None] + variance) + 1e-100)
    z[runs, leader] = np.inf
    z = z.min(axis=1)

    periods, (best, second) = found.job.horizon // world.per_period, task.top_two
    outcomes = Outcomes.empty(task.runs, len(world.means))
    outcomes.periods[:], outcomes.stopped[:], outcomes.units[:] = periods, True, units
    outcomes.winner[:] = np.where(z > special.ndtri(1 - settings.pair_alpha(len(world.means)) / 2), leader, -1)
    outcomes.regret_in_test[:] = found.regrets
    left = world.level(np.arange(periods, world.periods)).sum() * world.per_period
    outcomes.regret_after[:] = task.shortfall[leader] * left
    radius = special.ndtri(1 - settings.alpha / 2) * np.sqrt(variance[:, best] + variance[:, second])
    outcomes.gap[:] = (worth[:, best] - worth[:, second])[:, None] + radius[:, None] * [0, -1, 1]
    outcomes.true_gap[:] = first_gap(task) * world.level(np.arange(periods)).mean()
    return outcomes, leader, z
