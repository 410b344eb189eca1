"""`plan`: checks what was asked, runs every design, and gathers the figures."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from armwise.analysis import analyze
from armwise.errors import InputError, number, one_of, whole_number
from armwise.inference import Settings
from armwise.inference.classical import fixed_size
from armwise.inference.verdict import ALL_PAIRS_UP_TO, pair_alpha
from armwise.parallel import run_tasks
from armwise.planning.designs import DESIGNS
from armwise.planning.figures import figures
from armwise.planning.result import Plan
from armwise.planning.runs import Outcomes, Task, run
from armwise.planning.world import World, looks_like_revenue

MOST_LOOKS = 2_000_000_000  # Runs times periods times arms: some hours on one core.
LARGEST_CLASSICAL = 10**15


def plan(
    arms: Any,
    *,
    per_period: int | None = None,
    periods: int = 60,
    drift: float = 1.0,
    delay: int = 0,
    noise: float = 0.0,
    data: str = "units",
    sd: float | None = None,
    values: Sequence[float] | None = None,
    minimize: bool = False,
    margin: float = 0.01,
    power: float = 0.95,
    runs: int = 1000,
    seed: int = 0,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Plan:
    """Simulates whole experiments under each design, and recommends one.

    Parameters
    ----------
    arms
        Plausible rates or means; or earlier results, as `analyze` takes them, with its column options.
    per_period, periods
        The units in a period, over all arms, and the most periods that you would run.
    drift
        Every mean moves steadily to this multiple of its first value.
    delay
        The periods that a reward takes to arrive.
    noise
        The relative standard deviation of each arm's mean from period to period.
    data
        What you will analyze: `units` (a row each, or a live experiment), `counts` for each period,
        or `running` totals dated by conversion.
    sd
        The standard deviation of one reward, where rewards are not 0 or 1.
    values, minimize, margin
        As in `analyze`.
    power
        What the fixed-size test is sized for.
    threads, executor
        Where to run. The result depends on `seed` alone.
    """
    names, notes = None, []
    if _is_table(arms):
        names, arms, seen_sd, pace, notes = _from_results(arms, reading)
        sd, per_period = seen_sd if sd is None else sd, pace if per_period is None else per_period
    elif given := [name for name, value in reading.items() if value is not None]:
        raise InputError(f"The option {given[0]} is unknown, or applies only to a plan from a file of results.")
    elif isinstance(arms, Mapping):
        names, arms = [str(name) for name in arms], list(arms.values())
    if per_period is None:
        raise InputError("Say how many units arrive in a period, over all arms, with --per-period.")
    world = _world(arms, per_period, periods, drift, delay, noise, data, sd)
    settings = Settings(minimize=bool(minimize), margin=margin, values=values)
    settings.check(len(world.means))
    runs, seed = whole_number("runs", runs, 2, 10_000_000), whole_number("seed", seed)
    if runs * world.periods * len(world.means) > MOST_LOOKS:
        raise InputError(f"Runs times periods times arms is over {MOST_LOOKS:,}. Use fewer runs or longer periods.")

    base = Task("", world, settings, runs, (seed,))
    base = replace(base, classical_size=_classical_size(base, number("power", power, 0.5, 0.9999)))
    # Beside the arms as given, the same designs meet arms that do not differ.
    alike = replace(world, means=tuple(min(_worths(base)) / np.array(settings.values or np.ones(len(world.means)))))
    worlds = [world, alike] if base.shortfall.any() else [world]
    size = max(20, min(500, 4000 // len(world.means)))
    tasks = [
        replace(base, design=design, world=each, runs=min(size, runs - start), seed=(seed, scenario, start))
        for scenario, each in enumerate(worlds)
        for design in DESIGNS
        for start in range(0, runs, size)
    ]
    parts = defaultdict(list)
    for task, outcomes in zip(tasks, run_tasks(run, tasks, "Planning", threads, executor, progress), strict=True):
        parts[task.design, task.world].append(outcomes)
    found = {key: Outcomes.joined(some) for key, some in parts.items()}
    designs = [
        figures(
            replace(base, design=design), found[design, world], found[design, worlds[-1]], found["classical", world]
        )
        for design in DESIGNS
    ]
    names = names or [chr(65 + arm) if len(world.means) <= 26 else str(arm + 1) for arm in range(len(world.means))]
    return Plan(names, base, power, designs, {design: found[design, world] for design in DESIGNS}, notes)


def _worths(task: Task) -> Any:
    return np.array(task.world.means) * (task.settings.values or 1)


def _is_table(arms: Any) -> bool:
    if isinstance(arms, Mapping):
        return not all(isinstance(value, Real) for value in arms.values())
    if isinstance(arms, list | tuple):
        return bool(arms) and all(isinstance(item, str | PathLike) for item in arms)
    return isinstance(arms, str | PathLike) or hasattr(arms, "columns")


def _from_results(
    table: Any, reading: dict[str, Any]
) -> tuple[list[str], list[float], float | None, int | None, list[str]]:
    if reading.get("by"):
        raise InputError("A plan is for one test. Leave out by, and give that test's rows alone.")
    found = analyze(table, **reading).findings
    sums, arms = found.test.sums, [arm for arm in found.arms if arm["trials"]]
    means = [arm["mean"] if arm["adjusted_mean"] is None else arm["adjusted_mean"] for arm in arms]
    sd = None
    if sums.squares is not None:
        within = sums.squares.sum() - sum(arm["total"] * arm["mean"] for arm in arms)
        sd = math.sqrt(max(within, 0) / max(sums.trials.sum() - len(arms), 1))
    dated = len(found.test.period_names) > 1
    pace = max(1, round(float(np.median(sums.by_period(sums.trials).sum(-1))))) if dated else None
    caution = "The file's means are taken as true. Observed gaps tend to overstate real ones, so try smaller ones too."
    return [arm["arm"] for arm in arms], means, sd, pace, [*found.test.notes, caution]


def _world(
    arms: Any, per_period: int, periods: int, drift: float, delay: int, noise: float, data: str, sd: float | None
) -> World:
    if np.ndim(arms) != 1 or not 2 <= len(arms) <= ALL_PAIRS_UP_TO:
        raise InputError(f"arms must be from 2 to {ALL_PAIRS_UP_TO} plausible rates, such as 0.04,0.05.")
    means = tuple(number("Each arm's mean", mean) for mean in arms)
    drift = number("drift", drift, 0, 1000, above=True)
    if sd is not None:
        sd = number("sd", sd, 0, above=True)
    elif min(means) < 0 or max(means) > 1:
        raise InputError("A rate lies from 0 to 1: write 4% as 0.04. For rewards other than 0 or 1, also give --sd.")
    elif max(means) * drift > 1:
        raise InputError(
            f"A drift of {drift:g} takes the rate {max(means):g} above 1. Use at most {1 / max(means):.3g}."
        )
    periods = whole_number("periods", periods, 1, 100_000)
    return World(
        means,
        whole_number("per_period", per_period, 1, 10**12),
        periods,
        sd,
        looks_like_revenue(means, sd),
        drift,
        number("noise", noise, 0, 2),
        whole_number("delay", delay, 0, min(periods - 1, 1000)),
        one_of("data", data, ("units", "counts", "running")),
    )


def _classical_size(task: Task, power: float) -> int:
    """Sized to tell the best arm from the next worse one; between equal arms, it takes all the periods."""
    world, shortfall, arms = task.world, task.shortfall, len(task.world.means)
    if not shortfall.any():
        return max(2, world.per_period * (world.periods - world.delay) // arms)
    pair = [task.top_two[0], int(np.where(shortfall > 0, shortfall, np.inf).argmin())]
    means, values = np.array(world.means)[pair], np.array(task.settings.values or np.ones(arms))[pair]
    variance = None
    if world.sd is not None or task.settings.values:
        variance = float((values**2 * (means * (1 - means) if world.sd is None else world.sd**2)).mean())
    first, second = means * values
    return min(max(2, fixed_size(first, second, power, pair_alpha(arms), variance)), LARGEST_CLASSICAL)
