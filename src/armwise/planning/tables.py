"""The tables of a plan. Durations and losses are means throughout, so that any two figures can be subtracted."""

from collections.abc import Callable, Mapping, Sequence

from armwise.analysis.wording import signed_percent
from armwise.planning import wording
from armwise.planning.charts import colour_of
from armwise.planning.figures import Design
from armwise.planning.runs import Outcomes, Task
from armwise.planning.sizes import Size
from armwise.report import Block, TableBlock, Text
from armwise.report.numbers import MISSING, amount, percent, with_error

Columns = Mapping[str, Callable[[Design], str]]
FALSE_WINNERS = "False\nwinners"
USUAL_RANGE = "Eight tests in ten last this long."
RIGHT_ANSWER = "The share of simulated tests that ship a better arm or, if there is none, keep the version you have."


def _table(designs: Sequence[Design], columns: Columns, terms: Mapping[str, str], in_terminal: bool) -> TableBlock:
    rows = [[design["label"], *(cell(design) for cell in columns.values())] for design in designs]
    return TableBlock(["Design", *columns], rows, terms=terms, in_terminal=in_terminal)


def _time(task: Task) -> str:
    return f"{wording.period(task).capitalize()}s"


def _loss(task: Task) -> str:
    return wording.loss_noun(task).capitalize().replace(" ", "\n")


def _range(found: Outcomes) -> str:
    low, high = found.usual_periods
    return f"{low:,.0f}" if round(low) == round(high) else f"{low:,.0f} to {high:,.0f}"


def comparison(task: Task, designs: list[Design], outcomes: Mapping[str, Outcomes], chosen: str) -> TableBlock:
    """The designs that can be trusted, side by side."""
    time, loss, unit = _time(task), _loss(task), task.world.unit
    rows = [
        [
            design["label"],
            percent(design["power"], 0),
            f"{design['mean_periods']:,.0f}",
            _range(outcomes[design["design"]]),
            amount(design["regret"], 2),
        ]
        for design in designs
    ]
    names = [design["design"] for design in designs]
    meanings = [f"{design['label']} {wording.meaning(task, design['design'])}." for design in designs]
    right = "Right\nanswer" if task.settings.size else "Finds the\nbest arm"
    terms = {
        "Design": " ".join(meanings),
        right: "The share of simulated tests that name the best version in time. This is also called power.",
        time: f"The average length. A test with no answer counts as {wording.periods(task, task.world.periods)}.",
        "Usual\nrange": USUAL_RANGE,
        loss: f"The average, against giving every {unit} the best arm from the start.",
    }
    if task.settings.size:
        terms[right] = RIGHT_ANSWER
    highlight = names.index(chosen) if chosen in names else None
    return TableBlock([*terms], rows, highlight=highlight, terms=terms, colours=[*map(colour_of, designs)])


def scenarios(task: Task, runs: Mapping[str, tuple[Outcomes, str]], right: Sequence[float]) -> TableBlock:
    """How a test with a planned end goes, with the arms as they were given and with arms that do not differ."""
    rows = [
        [name, percent(share, 0), f"{found.periods.mean():,.0f}", _range(found)]
        for (name, (found, _)), share in zip(runs.items(), right, strict=True)
    ]
    terms = {"Right\nanswer": RIGHT_ANSWER, _time(task): "The average length of the test.", "Usual\nrange": USUAL_RANGE}
    return TableBlock(["What is true", *terms], rows, terms=terms, colours=[ink for _, ink in runs.values()])


def sizes(task: Task, needs: Sequence[Size]) -> TableBlock:
    rows = [
        [
            "The effect" if need["role"] == "primary" else f"Guardrail {need['metric']}",
            signed_percent(need["change"]),
            f"{need['size']:,}",
            f"{need['periods']:,}",
        ]
        for need in needs
    ]
    terms = {"Change": "The lift that is to be found, or the harm that a guardrail is to rule out."}
    return TableBlock(
        ["For", "Change", f"{task.world.unit.capitalize()}s", f"{_time(task)} at most"], rows, terms=terms
    )


def _rate(share: float | None, error: float | None) -> str:
    return MISSING if share is None or error is None else f"{share * 100:.1f} ± {error * 100:.1f}%"


def _mean(value: float, error: float) -> str:
    return with_error(value, error if error > 1e-9 * abs(value) else None)


def accuracy(designs: Sequence[Design], outcomes: Mapping[str, Outcomes]) -> TableBlock:
    def bias(design: Design) -> str:
        if design["bias"] is None or design["bias_se"] is None:
            return MISSING
        if gap := float(outcomes[design["design"]].true_gap.mean()):
            return f"{signed_percent(design['bias'] / gap)[:-1]} ± {abs(design['bias_se'] / gap) * 100:.1f}%"
        return with_error(design["bias"], design["bias_se"])

    columns: Columns = {
        "Power": lambda d: _rate(d["power"], d["power_se"]),
        "Wrong arm": lambda d: _rate(d["false_winner_rate"], d["false_winner_rate_se"]),
        "Found alike": lambda d: _rate(d["equivalent_rate"], d["equivalent_rate_se"]),
        FALSE_WINNERS: lambda d: _rate(d["false_winner_rate_if_identical"], d["false_winner_rate_if_identical_se"]),
        "Bias": bias,
        "Coverage": lambda d: _rate(d["coverage"], d["coverage_se"]),
    }
    terms = {
        "Power": "The share of tests that give the right answer. ± is the simulation's own standard error.",
        "Wrong arm": "The share that name another arm.",
        FALSE_WINNERS: "The share that name a winner when the arms do not differ.",
        "Bias": "How far the reported gap between the two best arms overstates the true one, on average.",
        "Coverage": "The share of tests whose interval holds the true gap.",
    }
    return _table(designs, columns, terms, in_terminal=False)


def costs(task: Task, designs: Sequence[Design], with_savings: bool) -> TableBlock:
    time, loss = _time(task), _loss(task)
    columns: dict[str, Callable[[Design], str]] = {
        time: lambda d: _mean(d["mean_periods"], d["mean_periods_se"]),
        f"{task.world.unit.capitalize()}s on a\nworse arm": lambda d: _mean(
            d["inferior_units"], d["inferior_units_se"]
        ),
        loss: lambda d: _mean(d["regret"], d["regret_se"]),
    }
    if with_savings:
        columns[f"{time}\nsaved"] = lambda d: _mean(d["periods_saved"], d["periods_saved_se"])
    terms = {
        loss: "During the test and, if a worse arm is shipped, for the rest of the time allowed.",
        f"{time}\nsaved": "Against the fixed-size test. A minus sign means that the design takes longer.",
    }
    return _table(designs, columns, terms, in_terminal=False)


def policies(task: Task, designs: Sequence[Design]) -> list[Block]:
    columns: Columns = {
        FALSE_WINNERS: lambda d: percent(d["false_winner_rate_if_identical"]),
        "Power": lambda d: percent(d["power"], 0),
        "Calibrated\npower": lambda d: percent(d["calibrated_power"], 0),
        f"{task.world.unit.capitalize()}s on\nthe best arm": lambda d: percent(d["best_arm_share"], 0),
        _loss(task): lambda d: amount(d["regret"], 2),
    }
    terms = {
        FALSE_WINNERS: "The share of tests that name a winner when the arms do not differ.",
        "Power": "The share that name the best arm.",
        "Calibrated\npower": f"The same, once false winners are held to {task.settings.alpha * 100:g}%.",
    }
    caution = (
        "A policy runs to the end, and the usual z test follows. That test is unsafe after a policy has moved the "
        "shares, so read the false winners first."
    )
    return [Text(caution, "warning"), _table(designs, columns, terms, in_terminal=True)]
