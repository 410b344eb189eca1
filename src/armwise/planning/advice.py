"""One recommendation, in plain words. Every duration and loss in it is a mean over the runs, as in the tables."""

from collections.abc import Sequence
from typing import NamedTuple

from armwise.durations import in_words
from armwise.inference.calendar import too_short
from armwise.naming import mention
from armwise.planning.designs import OURS
from armwise.planning.figures import Design
from armwise.planning.runs import Task
from armwise.planning.sizes import Need, effect_within
from armwise.planning.wording import loses, meaning, period, periods, units
from armwise.report.numbers import amount, percent

ENOUGH_POWER = 0.8
POWER_GIVEN_UP = 0.05  # At most, for a design that loses less.


class Advice(NamedTuple):
    design: str
    headline: str
    reason: str
    step: str
    """What to do next."""
    is_feasible: bool = True
    """Whether the test can give an answer in the time allowed."""


def is_trusted(task: Task, design: Design) -> bool:
    """Whether the design keeps its error rate between identical arms, as far as the runs can tell."""
    rate, error = design["false_winner_rate_if_identical"], design["false_winner_rate_if_identical_se"]
    return design["design"] in OURS or (design["design"] == "classical" and rate <= task.settings.alpha + 3 * error)


def _use(task: Task, design: str, reason: str) -> Advice:
    name, option = f"the {design} goal", mention("goal", design)
    if design == "equal":
        name, option = "an equal split", "equal shares"
    step = (
        f"Run the test with {option}. Look as often as you like, and stop when the analysis or the live experiment "
        "gives its decision."
    )
    return Advice(design, f"Use {name}, which {meaning(task, design)}.", reason, step)


def recommend(task: Task, named: dict[str, Design]) -> Advice:
    """The advice for a test with no planned end. Only designs whose verdict can be trusted are in the running."""
    ours = [named[name] for name in OURS]
    if too_short(length := (task.world.periods - task.world.delay) * task.world.period_length, task.settings):
        headline = f"No verdict comes before {in_words(task.settings.min_duration)}."
        step = (
            f"Allow more {mention('periods')}, say how long one is with {mention('period_length')} or, for a test "
            f"that is meant to be short, use {mention('min_duration', 0)}."
        )
        return Advice("learn", headline, f"These periods give {in_words(length)} of results.", step, False)
    if (task.shortfall == 0).sum() > 1:
        return _for_a_tie(task, named)
    strongest = max(design["power"] for design in ours)
    if strongest < ENOUGH_POWER:
        return _for_too_little(task, named, strongest)

    learn, earn = named["learn"], named["earn"]
    chosen = min(
        (design for design in ours if design["power"] >= max(strongest - POWER_GIVEN_UP, ENOUGH_POWER)),
        key=lambda design: (design["regret"], design["design"] == "equal"),
    )
    if chosen["design"] == "equal" and learn["regret"] <= chosen["regret"] + 3 * chosen["regret_se"]:
        chosen = learn  # With two arms they are one design, and with more only chance puts equal ahead.
    reason = (
        f"It finds the best arm in {percent(chosen['power'], 0)} of simulated tests. On average it takes "
        f"{periods(task, chosen['mean_periods'])}, with {loses(task, chosen)}."
    )
    if chosen is earn and round(learn["mean_periods"]) < round(earn["mean_periods"]):
        reason += (
            f" If time matters more, the learn goal takes {periods(task, learn['mean_periods'])}, with "
            f"{loses(task, learn)}."
        )
    elif chosen is not earn and earn["regret"] < chosen["regret"]:
        reason += f" The earn goal costs less, but finds the best arm in time in only {percent(earn['power'], 0)}."
    return _use(task, chosen["design"], reason)


def for_a_planned_end(task: Task, equal: Design, needs: Sequence[Need], allowed: int) -> Advice:
    """The advice for a test with a planned end, which may run for the periods `allowed`."""
    size, effect = task.settings.size or 0, task.settings.effect
    length, largest = task.periods_for(size), max(needs, key=lambda need: need.size)
    what = "the effect" if largest.role == "primary" else f"the guardrail on {largest.metric}"
    span = f"{periods(task, length)} and {units(task, size)}"
    said = [f"The size is set by {what}."] if len(needs) > 1 and largest.size == size else []
    if (length - task.world.delay - 1) * task.world.per_period >= size:
        least = in_words(task.settings.min_duration)
        said.append(f"The {task.world.unit}s come sooner, but a test runs at least {least}, since days differ.")
    if length <= task.world.periods:
        outcome = "A better arm is shipped" if task.shortfall[0] else "The control is kept"
        said.append(
            f"{outcome} in {percent(equal['power'], 0)} of simulated tests. A test stops as soon as the answer is "
            f"clear, which takes {periods(task, equal['mean_periods'])} on average."
        )
    reason = " ".join(said)
    if length > allowed:
        headline = f"The test needs {span}, which is more than the {periods(task, allowed)} that you allow."
        if length <= task.world.periods:
            reason += " That is if you run it for as long as it needs."
        return Advice("equal", headline, reason, _ways_to_shorten(task, largest, allowed), False)
    if largest.size > 1.1 * size:
        headline = f"The planned size is too small for {what}, which needs {units(task, largest.size)}."
        return Advice("equal", headline, reason, f"Plan again with {mention('size', largest.size)}.", False)
    options = mention("size", size)
    if effect is not None:
        options = f"{mention('effect', f'{effect * 100:.4g}%')} and {options}"
    step = f"Run the test with equal shares, {options}. Look as often as you like, and stop at the decision."
    return Advice("equal", f"Plan for {span}, split equally between the arms.", reason, step)


def _ways_to_shorten(task: Task, largest: Need, allowed: int) -> str:
    ways = ["run longer"]
    if largest.role == "guardrail":
        ways.append("widen the guardrail's limit")
    elif effect := effect_within(task, allowed):
        ways.append(f"try a bolder change: {periods(task, allowed)} can find one of {effect * 100:g}% or more")
    if len(task.world.means) > 2:
        ways.insert(0, "test fewer arms")
    return f"{', or '.join(ways).capitalize()}."


def _for_a_tie(task: Task, named: dict[str, Design]) -> Advice:
    design = "earn" if task.shortfall.any() else "learn"
    reason = (
        f"The best arms are the same here, so any winner is false. This goal names one in "
        f"{percent(named[design]['false_winner_rate'])} of simulated tests, and shows that they are alike in "
        f"{percent(named[design]['equivalent_rate'], 0)}."
    )
    step = "To see how long a real gap takes to find, plan again with the smallest gap that matters to you."
    return _use(task, design, reason)._replace(step=step)


def _for_too_little(task: Task, named: dict[str, Design], strongest: float) -> Advice:
    world, classical, learn = task.world, named["classical"], named["learn"]
    if (settled := learn["equivalent_rate"] + learn["power"]) >= ENOUGH_POWER:
        reason = (
            f"The gap between the best arms is too small to matter. This goal names a winner or shows that they are "
            f"alike in {percent(settled, 0)} of simulated tests, after {periods(task, learn['mean_periods'])} on "
            "average."
        )
        return _use(task, "learn", reason)
    reason = (
        f"A test that you look at every {period(task)} finds the best arm in time in at most {percent(strongest, 0)} "
        "of simulations."
    )
    least = task.fixed_size(ENOUGH_POWER)
    if is_trusted(task, classical) and classical["power"] >= ENOUGH_POWER and task.length(least) <= world.periods:
        size, chance = task.classical_size, percent(classical["power"], 0)
        if task.length(size) > world.periods:
            size = (world.periods - world.delay) * world.per_period // len(world.means)
            chance = f"at least {ENOUGH_POWER:.0%}"
        headline = f"Use a fixed-size test of {units(task, size)} an arm, and look at it only once, at its end."
        reason += f" One look after {periods(task, task.length(size))} finds it in {chance}."
        step = f"Run the test with equal shares to that size. Then analyze it once, with {mention('final', True)}."
        return Advice("classical", headline, reason, step)
    if task.length(least) > world.periods:
        reason += f" Even a fixed-size test takes {periods(task, task.length(least))} to reach {ENOUGH_POWER:.0%}."
    step = (
        "Run longer with the learn goal, or test a bolder change or fewer arms. If you need results more than a "
        f"verdict, use the earn goal: {loses(task, named['earn'])}, against {amount(learn['regret'], 2)}."
    )
    headline = f"At this traffic, a reliable verdict needs more than {periods(task, world.periods)}."
    return Advice("learn", headline, reason, step, False)
