"""`plan`: checks what was asked, runs every design, and gathers the figures."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack, get_args

import numpy as np

from armwise.arms import PerArm, arm_values, fraction
from armwise.choices import PlannedData
from armwise.durations import WEEK, Duration, seconds
from armwise.errors import InputError, number, one_of, whole_number
from armwise.inference import ALPHA, Settings
from armwise.metrics import Metrics
from armwise.naming import mention
from armwise.parallel import run_tasks
from armwise.planning.assumptions import Assumptions, PlanReading, assumptions
from armwise.planning.designs import DESIGNS
from armwise.planning.figures import Design, figures
from armwise.planning.result import Plan
from armwise.planning.runs import Outcomes, Task, run
from armwise.planning.sizes import Need, typed_baselines, with_effect
from armwise.planning.world import World, looks_like_revenue

if TYPE_CHECKING:
    from armwise.simulation.api import Policies

MOST_LOOKS = 2_000_000_000  # Runs times periods times arms: some hours on one core.
MOST_ADDED_PERIODS = 365  # A planned end beyond the periods allowed is simulated if it is no further than this.
ROWS_KEPT = 2_000_000  # The same product for one task, whose runs keep their days for the calendar's checks.


def plan(
    arms: object,
    *,
    per_period: int | None = None,
    periods: int = 60,
    period_length: Duration | None = None,
    min_duration: Duration = WEEK,
    drift: float = 1.0,
    delay: int = 0,
    noise: float | None = None,
    data: PlannedData | None = None,
    sd: float | None = None,
    values: PerArm | None = None,
    minimize: bool | None = None,
    margin: float | None = None,
    effect: float | str | None = None,
    size: int | None = None,
    alpha: float | str = ALPHA,
    guardrail: str | Sequence[str] | None = None,
    baseline: PerArm | None = None,
    baseline_sd: PerArm | None = None,
    power: float = 0.95,
    policy: "Policies | None" = None,
    runs: int = 1000,
    seed: int = 0,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    **reading: Unpack[PlanReading],
) -> Plan:
    """Simulates whole experiments under each design, and recommends one.

    Parameters
    ----------
    arms
        Plausible rates or means; or earlier results, as `analyze` takes them, with its column options. These also
        give the defaults of `per_period`, `period_length`, `noise`, `data` and `sd`.
    per_period, periods
        The units in a period, over all arms, and the most periods that you would run.
    period_length, min_duration
        How long a period is, by default a day, and the least time before a verdict, by default a week.
    drift
        Every mean moves steadily to this multiple of its first value.
    delay
        The periods that a reward takes to arrive.
    noise
        The relative standard deviation of each arm's mean from period to period. It makes `counts` the default `data`.
    data
        What you will analyze: `units` (the default: a row each, or a live experiment), `counts` for each period,
        or `running` totals dated by conversion.
    sd
        The standard deviation of one reward, where rewards are not 0 or 1.
    values, minimize, margin, alpha
        As in `analyze`.
    effect, size, guardrail
        As in `analyze`. With any of them the plan gives the size that each metric needs, and simulates the decision.
        The first arm is the control, and its mean alone will do.
    baseline, baseline_sd
        Each guardrail's present mean, such as `{"refunded": 0.005}`, and for an amount its standard deviation.
        Earlier results supply both.
    power
        What the fixed-size test is sized for.
    policy
        Policies, as `simulate` takes them, to add as designs. Each assigns the units of all the periods, learning
        between them, and the usual z test follows.
    threads, executor
        Where to run. The result depends on `seed` alone.

    Examples
    --------
    >>> designs = plan([0.04, 0.08], per_period=2_000, periods=10, runs=20)
    >>> designs["classical"]["median_periods"] <= 10
    True
    """
    ends = effect is not None or size is not None or bool(guardrail)
    known = assumptions(arms, reading, minimize, guardrail, ends)
    given: dict[str, Any] = {"per_period": per_period, "noise": noise, "data": data, "sd": sd}
    if noise and data is None:  # Independent units have no such noise.
        given["data"] = "counts"
    given |= {"values": values, "minimize": minimize, "margin": margin}
    given["period_length"] = None if period_length is None else seconds(period_length, "period_length")
    known = replace(known, **{name: value for name, value in given.items() if value is not None})
    world = _world(known, periods, drift, delay)
    worths = None if known.values is None else arm_values("values", known.values, known.names)
    least = seconds(min_duration, "min_duration", zero=True)
    settings = Settings(minimize=bool(known.minimize), margin=known.margin, values=worths, min_duration=least)
    effect = None if effect is None else fraction("effect", effect)
    settings = replace(settings, alpha=fraction("alpha", alpha), effect=effect, size=size)
    guardrails = [each.metric for each in known.baselines] or Metrics.parse(guardrail=guardrail).guardrails
    known = replace(known, baselines=typed_baselines(guardrails, known, baseline, baseline_sd))
    needs: list[Need] = []
    if ends:
        known, settings, needs = with_effect(known, settings)
        length = Task("", world, settings, 0, ()).periods_for(settings.size or 0)
        world = _world(known, length if world.periods < length <= MOST_ADDED_PERIODS else world.periods, drift, delay)
    runs, seed = whole_number("runs", runs, 2, 1_000_000), whole_number("seed", seed)
    if runs * world.periods * len(world.means) > MOST_LOOKS:
        raise InputError(f"Runs times periods times arms is over {MOST_LOOKS:,}. Use fewer runs or longer periods.")

    base = Task("", world, settings, runs, (seed,), baselines=known.baselines)
    base = replace(base, classical_size=base.fixed_size(number("power", power, 0.5, 0.9999)))
    designs, outcomes, if_identical = _simulated(base, policy, threads, executor, progress)
    return Plan(known.names, base, power, designs, outcomes, if_identical, known.notes, needs, periods)


def _simulated(
    base: Task, policy: "Policies | None", threads: int | None, executor: Executor | None, progress: bool | None
) -> tuple[list[Design], dict[str, Outcomes], Outcomes]:
    """Each design's figures and runs, and the runs of an equal split between arms that do not differ."""
    world, runs, arms = base.world, base.runs, len(base.world.means)
    prices = np.array(base.settings.values or np.ones(arms))
    alike = replace(world, means=tuple((prices * world.means).min() / prices)) if base.shortfall.any() else world
    played = {}
    if policy is not None:  # First, so that a slip in a policy's name costs no wait.
        from armwise.planning.policies import play_policies

        played = play_policies(base, alike, policy, threads, executor, progress)
    batch = max(20, min(1000, 8000 // arms, ROWS_KEPT // (world.periods * arms)))
    tasks = [
        replace(base, design=design, world=each, runs=min(batch, runs - start), seed=(*base.seed, scenario, start))
        for scenario, each in enumerate(dict.fromkeys([world, alike]))
        for design in DESIGNS
        for start in range(0, runs, batch)
    ]
    parts = defaultdict(list)
    for task, outcomes in zip(tasks, run_tasks(run, tasks, "Planning", threads, executor, progress), strict=True):
        parts[task.design, task.world].append(outcomes)
    found = {key: Outcomes.joined(some) for key, some in parts.items()}
    played = {design: (found[design, world], found[design, alike], {}) for design in DESIGNS} | played
    designs = [
        figures(replace(base, design=name), given, null, found["classical", world], **more)
        for name, (given, null, more) in played.items()
    ]
    return designs, {name: given for name, (given, _, _) in played.items()}, found["equal", alike]


def _world(known: Assumptions, periods: int, drift: float, delay: int) -> World:
    means, sd = known.means, known.sd
    if known.per_period is None:
        raise InputError(f"Say how many units arrive in a period, over all arms, with {mention('per_period')}.")
    drift = number("drift", drift, 0, 1000, above=True)
    if sd is not None:
        sd = number("sd", sd, 0, above=True)
    elif min(means) < 0 or max(means) > 1:
        raise InputError(
            f"A rate lies from 0 to 1: write 4% as 0.04. For rewards other than 0 or 1, also give {mention('sd')}."
        )
    elif max(means) * drift > 1:
        raise InputError(
            f"A drift of {drift:g} takes the rate {max(means):g} above 1. Use at most {1 / max(means):.3g}."
        )
    data = one_of("data", known.data, get_args(PlannedData))
    periods = whole_number("periods", periods, 1, 100_000 if data == "units" else 1000)
    delay, revenue = whole_number("delay", delay, 0, min(periods - 1, 1000)), looks_like_revenue(means, sd)
    if data == "running" and delay and sd is not None and not revenue:
        raise InputError(
            f"Only conversions and revenue are dated late in running totals. Use {mention('data', 'counts')}."
        )
    per_period = whole_number("per_period", known.per_period, 1, 10**12)
    noise = number("noise", known.noise, 0, 2)
    unit = known.unit or ("unit" if known.minimize else "visitor")
    return World(means, per_period, periods, sd, revenue, drift, noise, delay, data, known.period_length, unit)
