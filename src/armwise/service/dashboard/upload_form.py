"""The settings of an uploaded file's analysis: what the page calls them, and how they become keywords of `analyze`."""

from typing import Any, NamedTuple

from armwise.errors import Choice, InputError
from armwise.service.dashboard.fields import Form, whole_split
from armwise.service.dashboard.words import GOALS
from armwise.service.labels import FIELDS

MOST_REPEATS = 20


class Setting(NamedTuple):
    """`kind` says how it is typed, as `_read` lists, or else where its choices come from."""

    label: str
    kind: str
    hint: str | None = None
    words: dict[str, str] | None = None
    """Its choices that are the same for every file."""


_NONE = {"none": "none"}
_YES_OR_NO = {"yes": "Yes", "no": "No"}
_BLANKS = {"zero": "Count as zero", "unknown": "Leave out"}
_JOINS = {"any": "Whether any is a success", "sum": "Their sum", "mean": "Their average", "last": "The last one"}
_DATINGS = {"assignment": "The day of the first visit", "conversion": "The day of the conversion"}
_GOALS = {goal: f"{goal.capitalize()}: {meaning}" for goal, meaning in GOALS.items()}
SETTINGS = {
    "sheet": Setting("Sheet", "sheets"),
    "events": Setting("File of events", "files", "What visitors did, if another file says who saw what."),
    "arm": Setting("Arms", "columns", "The column that says which version was shown.", _NONE),
    "reward": Setting("Outcome", "metrics", "The column on which the arms are judged."),
    "control": Setting("Control", "arms", "The arm that the others are compared with."),
    "minimize": Setting("Lower is better", "switch", "Yes for costs, errors or waiting times.", _YES_OR_NO),
    "segment": Setting("Segments", "columns", "Shows the lift for each value of a column, such as the device."),
    "guardrail": Setting("Guardrails", "metrics", "A guardrail is a figure that a winner must not make much worse."),
    "also": Setting("Other metrics", "metrics", "These are shown, and never decide."),
    "covariate": Setting("Covariates", "columns", "Figures from before the test, which take out noise."),
    "where": Setting("Only these rows", "text", "Such as country=US, or age>17."),
    "per": Setting("Outcome divided by", "metrics", "For a ratio, such as revenue per order."),
    "trials": Setting("Visitors in a row", "columns", "Choose none if each row is one visitor.", _NONE),
    "period": Setting("Date or period", "columns", None, _NONE),
    "unit": Setting(FIELDS["unit"], "columns", "Joins the rows of one visitor.", _NONE),
    "by": Setting("Separate tests", "columns", "The column that tells several tests apart.", _NONE),
    "stratum": Setting("Compare only within", "columns", "For groups that were split differently.", _NONE),
    "success": Setting("Label of a success", "text", "The outcome that counts as a conversion."),
    "exclude": Setting("Arms to leave out", "text", "Their names, with commas between them."),
    "blank": Setting("Blank outcomes", "words", None, _BLANKS),
    "aggregate": Setting("Join a visitor's rows by", "words", None, _JOINS),
    "cumulative": Setting("Rows are running totals", "switch", None, _YES_OR_NO),
    "dates": Setting("Dates", "words", None, {"day-first": "Day first", "month-first": "Month first"}),
    "decimal": Setting("Decimal mark", "words", None, {"point": "A point, as in 1.5", "comma": "A comma, as in 1,5"}),
    "dated_by": Setting("Outcomes are dated by", "words", None, _DATINGS),
    "pooled": Setting("Ignore periods", "switch", None, _YES_OR_NO),
    "window": Setting(FIELDS["window"], "duration", "How long after a first visit its events count."),
    "event_unit": Setting("Visitor's id in the events", "event_columns"),
    "event_time": Setting("Time of an event", "event_columns", None, _NONE),
    "event_name": Setting("Name of an event", "event_columns", None, _NONE),
    "goal": Setting("Goal", "words", "How the next visitors should be split.", _GOALS),
    "effect": Setting(FIELDS["effect"], "percentage", "Gives the test an end."),
    "size": Setting(FIELDS["size"], "whole", "The visitors in all, at which the test ends."),
    "min_duration": Setting(FIELDS["min_duration"], "duration", "No verdict comes sooner. It is 7 days by default."),
    "planned": Setting("Planned shares", "shares", "Such as old=90%, new=10%; or none."),
    "values": Setting("Worth of a conversion", "worths", "For each arm, such as basic=9.99, plus=14."),
    "final": Setting("This is the only look", "switch", "Yes only if the size was fixed in advance.", _YES_OR_NO),
    "margin": Setting("Difference too small to matter", "percentage", "It is 1% by default."),
    "alpha": Setting("Chance of a false finding", "percentage", "It is 5% by default."),
    "cap": Setting("Cut amounts at the percentile", "percentage", "Such as 99.9, to tame a few huge ones."),
}
REPEATED = ("segment", "guardrail", "also", "covariate", "where")
"""Each of these has a field for each value: `segment-0`, `segment-1` and so on."""
LABELS = {name: f"“{setting.label}”" for name, setting in SETTINGS.items()} | {"limit": f"“{FIELDS['limit']}”"}
# The library would refuse these too, but in fractions, which a field in percent must not suggest.
_PERCENT_RANGES = {"effect": (0.001, 100), "margin": (0, 99), "alpha": (0.001, 50), "cap": (50, 99.9999)}
_SENTENCES = {
    "minimize=yes": "Lower is better",
    "minimize=no": "Higher is better",
    "cumulative=yes": "The rows are running totals",
    "cumulative=no": "Each row counts its own period",
}


def as_answer(choice: Choice) -> str:
    """The choice as the value of a radio button, which `take_answers` reads."""
    if isinstance(choice.value, bool):
        return f"{choice.option}={'yes' if choice.value else 'no'}"
    return f"{choice.option}={choice.value or ','}"  # A comma alone is an empty list, which a blank field is not.


def in_words(choice: Choice) -> str:
    """The choice as the page offers it."""
    setting, answer = SETTINGS[choice.option], as_answer(choice)
    if answer in _SENTENCES:
        return _SENTENCES[answer]
    if setting.kind == "words" and choice.value in (words := setting.words or {}):
        return f"{setting.label}: {words[choice.value]}"
    if setting.kind == "columns" and choice.value in ("none", "columns") and choice.meaning:
        return choice.meaning.removeprefix("if ").removeprefix("to ").capitalize()  # The value names no column.
    return ", ".join(filter(None, [f"{setting.label}: {choice.value or 'none'}", choice.meaning]))


def take_answers(form: Form) -> None:
    """Moves the answers to the reader's questions into the settings, where they can be seen and changed."""
    for field in [field for field in form if field.startswith("answer-")]:
        name, _, value = form.pop(field).partition("=")
        form[f"{name}-{rows_in_use(form, name)}" if name in REPEATED else name] = value


def rows_in_use(form: Form, name: str) -> int:
    return max((number + 1 for number in range(MOST_REPEATS) if form.get(f"{name}-{number}")), default=0)


def keywords(form: Form) -> dict[str, Any]:
    """What `analyze` takes, apart from the tables. Nothing here can name a file."""
    given: dict[str, Any] = {name: _read(form, name) for name in SETTINGS if name != "events"}
    if per := given.pop("per"):
        if not given["reward"]:
            raise InputError.about("reward", f"must be chosen, since {LABELS['per']} is.")
        given["reward"] += f"/{per}"
    return {name: value for name, value in given.items() if value is not None}


def _read(form: Form, name: str) -> object:
    if name in REPEATED:
        filled = [number for number in range(MOST_REPEATS) if form.text(f"{name}-{number}")]
        return [_guardrail(form, at) if name == "guardrail" else form[f"{name}-{at}"] for at in filled] or None
    match SETTINGS[name].kind:
        case "switch":
            return {"yes": True, "no": False}.get(form.get(name, ""))
        case "percentage":
            return form.percentage(name, *_PERCENT_RANGES[name])
        case "whole":
            return form.whole(name)
        case "duration":
            return form.duration(name)
        case "worths" if form.text(name):
            return {arm: part.worth(name) for arm, part in form.by_arm(name).items()}
        case "shares" if form.get(name, "").strip().lower() not in ("", "none"):
            shares = {arm: part.percentage(name) or 0 for arm, part in form.by_arm(name).items()}
            return dict(zip(shares, whole_split([*shares.values()], name), strict=True))
        case "text" | "worths" | "shares":
            return form.text(name)
    return form.get(name) or None


def _guardrail(form: Form, number: int) -> str:
    form.require(f"limit-{number}")
    metric = "/".join(filter(None, [form[f"guardrail-{number}"], form.get(f"per-{number}")]))
    sign = "-" if form.get(f"way-{number}") == "fall" else "+"
    return f"{metric}:{sign}{100 * (form.percentage(f'limit-{number}', high=10_000) or 0):g}%"
