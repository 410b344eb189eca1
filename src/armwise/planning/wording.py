"""What a plan calls its units, its periods, its losses and its designs."""

from armwise.analysis.wording import counted
from armwise.durations import SECONDS
from armwise.planning.figures import Design
from armwise.planning.runs import Task
from armwise.report.numbers import amount

MEANINGS = {
    "earn": "sends more {unit}s to whichever arm is ahead, so that the test costs less",
    "learn": "shares {unit}s among the arms that can still win, so that the answer comes soonest",
    "equal": "gives each arm the same share of the {unit}s until there is an answer",
    "classical": "splits the {unit}s equally, and may be looked at only once, at its end",
}


def period(task: Task) -> str:
    return next((name for name, length in SECONDS.items() if length == task.world.period_length), "period")


def periods(task: Task, count: float) -> str:
    return counted(count, period(task))


def units(task: Task, count: float) -> str:
    return counted(count, task.world.unit)


def meaning(task: Task, design: str) -> str:
    return MEANINGS[design].format(unit=task.world.unit)


def loss_noun(task: Task) -> str:
    if task.world.sd is not None or task.settings.values:
        if task.settings.minimize:
            return "extra cost"
        return "revenue lost" if task.world.revenue else "reward lost"
    return "extra events" if task.settings.minimize else "conversions lost"


def loses(task: Task, design: Design) -> str:
    noun = loss_noun(task)
    return f"{amount(design['regret'], 2)} {noun if noun in ('conversions lost', 'extra events') else f'in {noun}'}"
