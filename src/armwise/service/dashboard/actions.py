"""What the dashboard's forms ask for, as calls on an experiment."""

from collections.abc import Callable, Mapping
from typing import Any, get_args
from urllib.parse import unquote

from armwise.choices import Goal
from armwise.errors import InputError, one_of
from armwise.live.experiment import Experiment

Form = Mapping[str, str]
_SPLITS = {
    "usual": "Earn, or learn if an end is planned",
    "earn": "Earn: most goes to the likely best",
    "learn": "Learn: reach a verdict sooner",
    "track": "Track: run for ever, and follow change",
    "fixed": "Fixed: an A/B test",
    "policy": "By a named policy",
}
SPLITS = {split: _SPLITS[split] for split in ("usual", *get_args(Goal), "fixed", "policy")}


def definition(form: Form) -> dict[str, Any]:
    split = one_of("split", form.get("split"), SPLITS)
    arms = [line.strip() for line in form.get("arms", "").splitlines() if line.strip()]
    if len(arms) < 2:
        raise InputError("An experiment needs at least two arms. Put each on a line of its own.", "arms")
    wanted: dict[str, Any] = {"arms": arms, "metric": form.get("metric"), "window": form.get("window", "")}
    if wanted["metric"] == "conversion":  # Otherwise the field is hidden, with whatever was typed into it.
        wanted["values"] = _numbers("values", form.get("values", ""))
    wanted |= _safeguards(form) | {"metrics": _metrics(form.get("metrics", ""))}
    if form.get("traffic"):
        wanted["traffic"] = _percentage("traffic", form)
    if split == "track":  # It never ends, so the form hides these.
        wanted = {field: value for field, value in wanted.items() if field not in ("effect", "size", "holdback")}
    if split in ("fixed", "policy"):  # These forms hide the fields that do not apply.
        wanted.pop("holdback", None)
    if split == "fixed":
        wanted.pop("floor", None)
        return wanted | {"shares": _numbers("shares", form.get("shares", "")) or [1 / len(arms)] * len(arms)}
    if split == "policy":
        horizon = _number("horizon", form["horizon"]) if form.get("horizon") else None
        return wanted | {"policy": form.get("policy", "").strip(), "horizon": horizon}
    return wanted if split == "usual" else wanted | {"goal": split}


def _safeguards(form: Form) -> dict[str, Any]:
    """The settings that can be adjusted later, where they are filled in."""
    filled = {field: text.strip() for field, text in form.items() if text.strip()}
    given: dict[str, Any] = {field: filled[field] for field in ("min_duration", "sticky") if field in filled}
    given |= {field: _percentage(field, form) for field in ("floor", "holdback", "effect") if field in filled}
    return given | ({"size": _number("size", filled["size"])} if "size" in filled else {})


def _percentage(field: str, form: Form) -> str:
    return f"{_number(field, form.get(field, '')):f}%"


def _metrics(text: str) -> dict[str, dict[str, str]] | None:
    """One metric a line: its name, then its kind unless it is a ratio, then its limit if it is a guardrail."""
    metrics: dict[str, dict[str, str]] = {}
    for name, *words in filter(None, (line.replace(":", " ").split() for line in text.splitlines())):
        parts = {"kind" if word.isalpha() else "guardrail": word.lower() for word in words}
        if len(parts) < len(words) or name in metrics:
            raise InputError.about("metrics", f"must have one line for {name!r}, such as: refunded conversion +10%")
        metrics[name] = parts
    return metrics or None


def apply(form: Form, experiment: Experiment) -> None:
    ACTIONS[one_of("action", form.get("action"), ACTIONS)](form, experiment)


def forget(form: Form, experiment: Experiment) -> str:
    """Erases the person, and says what was found."""
    found = (experiment.store if form.get("everywhere") else experiment).forget(form.get("unit", "").strip())
    if not found.experiments:
        return "That id was not found, so nothing was erased."
    return f"That person was erased from {', '.join(found.experiments)}. The anonymous counts stay."


def _add(form: Form, experiment: Experiment) -> None:
    name = form.get("arm", "").strip()
    if name in experiment.describe()["arms"]:
        raise InputError(f"There is already an arm {name!r}. Give the new one another name.", "arm")
    value = _number("value", form["value"]) if form.get("value") else None
    share = _number("share", form["share"]) / 100 if form.get("share") else None
    experiment.add_arm(name, value, share)


def _arm(form: Form, experiment: Experiment) -> str:
    """Forms name an arm by its position, since browsers rewrite line ends in what they send."""
    arms = {str(position): arm for position, arm in enumerate(experiment.describe()["arms"])}
    arm = str(arms[one_of("arm", form.get("position"), arms)])
    if unquote(form.get("shown", "")) not in ("", arm):
        raise InputError("That arm was retired, and another has taken its place. Nothing was changed.", "arm")
    return arm


def _set_shares(form: Form, experiment: Experiment) -> None:
    positions = range(len(experiment.describe()["arms"]))
    experiment.set_shares([_number("Each share", form.get(f"share-{position}", "")) for position in positions])


ACTIONS: dict[str, Callable[[Form, Experiment], None]] = {
    "add": _add,
    "pause": lambda form, experiment: experiment.pause(_arm(form, experiment)),
    "resume": lambda form, experiment: experiment.resume(_arm(form, experiment)),
    "retire": lambda form, experiment: experiment.retire(_arm(form, experiment)),
    "roll-out": lambda form, experiment: experiment.roll_out(_arm(form, experiment)),
    "undo-roll-out": lambda form, experiment: experiment.roll_out(None),
    "shares": _set_shares,
    "window": lambda form, experiment: experiment.set_window(form.get("window", "")),
    "traffic": lambda form, experiment: experiment.set_traffic(_percentage("traffic", form)),
    "force": lambda form, experiment: experiment.force(
        form.get("unit", "").strip(), _arm(form, experiment) if form.get("position") else None
    ),
    "archive": lambda form, experiment: experiment.archive(),
    "unarchive": lambda form, experiment: experiment.unarchive(),
    "adjust": lambda form, experiment: experiment.adjust(**_safeguards(form)),
}


def _numbers(field: str, text: str) -> list[float] | None:
    return [_number(field, part) for part in text.replace(",", " ").split()] or None


def _number(field: str, text: str) -> float:
    try:
        return float(text.strip().removesuffix("%"))
    except ValueError:
        raise InputError.about(field, f"must be in figures, such as 12.5; got {text[:40]!r}.") from None
