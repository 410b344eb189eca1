"""The charts of a plan."""

from functools import partial

import numpy as np

from armwise.planning.designs import DESIGNS
from armwise.planning.figures import Design
from armwise.planning.runs import Outcomes, Task
from armwise.planning.wording import loss_noun, period
from armwise.report import Chart
from armwise.report.colours import BAD, MUTED, colour
from armwise.report.numbers import amount, percent
from armwise.report.plot import Axis, Line, Lines, Marks, Rows, Rule


def colour_of(design: Design) -> str:
    return colour([*DESIGNS].index(design["design"])) if design["design"] in DESIGNS else MUTED


def duration(task: Task, runs: dict[str, tuple[Outcomes, str]]) -> Chart:
    """`runs` gives each line's name its outcomes and its colour."""
    caption = f"The share of simulated tests that have ended by each {period(task)}."
    return Chart("duration", "How soon the test ends", plot=partial(_duration, task, runs), caption=caption, wide=True)


def _duration(task: Task, runs: dict[str, tuple[Outcomes, str]]) -> Lines:
    longest = max(found.periods.max() for found, _ in runs.values())
    periods, lines = np.arange(min(longest + 1, task.world.periods) + 1), []
    for name, (found, ink) in runs.items():
        ended = np.searchsorted(np.sort(found.periods[found.stopped]), periods, "right") / len(found.periods)
        lines.append(Line(name, periods, ended, ink, steps=True))
    time = Axis(f"{period(task).capitalize()}s from the start", "count", low=0)
    return Lines(time, Axis("Tests that have ended", "percent", low=0, high=1), lines)


def losses(task: Task, designs: list[Design]) -> Chart:
    values, title = [design["regret"] for design in designs], loss_noun(task).capitalize()
    bars = Marks("", values, [*map(colour_of, designs)], shape="bar", texts=[amount(value, 2) for value in values])
    plot = Rows(Axis(kind="hidden", low=0), [design["label"] for design in designs], [bars])
    return Chart("regret", title, plot=lambda: plot, caption="On average, against serving the best arm from the start.")


def false_winners(task: Task, designs: list[Design], unsafe: list[Design]) -> Chart:
    values = [design["false_winner_rate_if_identical"] for design in designs]
    colours = [BAD if design in unsafe else colour_of(design) for design in designs]
    bars = Marks("", values, colours, shape="bar", texts=[*map(percent, values)])
    allowed = Rule(task.settings.alpha, f"{task.settings.alpha * 100:g}% allowed")
    plot = Rows(Axis(kind="percent", low=0), [design["label"] for design in designs], [bars], [allowed])
    caption = "How often each design names a winner when the arms do not differ."
    return Chart("false_winners", "False winners", plot=lambda: plot, caption=caption)
