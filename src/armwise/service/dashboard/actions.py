"""What the forms of an experiment's page ask for, as calls on the experiment."""

from collections.abc import Callable
from typing import NamedTuple, TypedDict, cast
from urllib.parse import unquote

from armwise.errors import InputError
from armwise.live.experiment import Experiment
from armwise.service.dashboard.controls import served_shares
from armwise.service.dashboard.fields import TAKEN, Form, is_among, refusal
from armwise.service.replies import Settings

MOST_LIFT = 99.9


class Action(NamedTuple):
    """`topic` is the fold of the page in which the form stands, and `done` is said there afterwards."""

    topic: str
    done: str
    apply: Callable[[Form, Experiment], object]


class PlannedEnd(TypedDict):
    effect: float | None
    size: int | None


def planned_end(form: Form) -> PlannedEnd:
    return {"effect": form.percentage("effect", 0.001, MOST_LIFT), "size": form.whole("size", 2)}


def _settings(experiment: Experiment) -> Settings:
    return cast(Settings, experiment.describe())


def _quoted(form: Form, field: str = "subject") -> str:
    """A name that the page wrote into a form is percent-encoded, since browsers rewrite the line ends in a field."""
    return unquote(form.get(field, ""))


def _add(form: Form, experiment: Experiment) -> None:
    settings = _settings(experiment)
    form.require("arm", *(["value"] if settings["values"] else []))
    name = form["arm"].strip()
    if is_among(name, settings["arms"]):
        raise InputError(TAKEN, "arm")
    experiment.add_arm(name, form.worth("value"), form.percentage("share"))


def _set_shares(form: Form, experiment: Experiment) -> None:
    """The form divides what is served now. A paused arm keeps its part for when it is resumed."""
    settings = _settings(experiment)
    fields = {position: f"share-{position}" for position in served_shares(settings)}
    if not fields or {*fields.values()} != {field for field in form if field.startswith("share-")}:
        raise InputError("The arms have changed since this page was opened. Check the shares, and set them again.")
    stored = zip(settings["arms"], settings["shares"] or [], strict=True)
    shares = [share if settings["states"][arm] == "paused" else 0 for arm, share in stored]
    if sum(shares) > 0.999:  # The paused arms had it all, so some room must be made.
        shares = [share / 2 for share in shares]
    free = 1 - sum(shares)
    for position, share in zip(fields, form.shares([*fields.values()]), strict=True):
        shares[position] = share * free
    experiment.set_shares(shares)


def _set_traffic(form: Form, experiment: Experiment) -> None:
    form.require("traffic")
    experiment.set_traffic(form.percentage("traffic") or 0)


def _set_window(form: Form, experiment: Experiment) -> None:
    form.require("window")
    experiment.set_window(form.duration("window") or 0)


def _plan_end(form: Form, experiment: Experiment) -> None:
    end = planned_end(form)
    if not any(end.values()):
        raise refusal("effect", "is blank. Give a lift, a number of visitors, or both.")
    experiment.adjust(**end)


def _adjust(form: Form, experiment: Experiment) -> None:
    """A setting that was left as it was is not stored, so that a default stays a default."""
    settings = _settings(experiment)
    form.require(*(field for field in ("min_duration", "floor", "holdback") if field in form))
    floor, sticky = form.percentage("floor"), form.duration("sticky")
    kept_for = "forever" if sticky is None else sticky
    experiment.adjust(
        min_duration=form.duration("min_duration"),
        floor=None if floor == settings["floor"] else floor,
        holdback=form.percentage("holdback", high=50),
        sticky=None if sticky == settings["sticky"] else kept_for,
    )


def _force(form: Form, experiment: Experiment) -> None:
    form.require("unit")
    experiment.force(form["unit"].strip(), _quoted(form))


def _forget(form: Form, experiment: Experiment) -> None:
    form.require("unit")
    holder = experiment.store if form.get("everywhere") else experiment
    if not holder.forget(form["unit"].strip()).experiments:
        raise InputError("That id was not found, so nothing was erased.", "unit")


ACTIONS = {
    "add": Action("arms", "The arm was added.", _add),
    "pause": Action("arms", "The arm is paused.", lambda form, test: test.pause(_quoted(form))),
    "resume": Action("arms", "The arm is served again.", lambda form, test: test.resume(_quoted(form))),
    "retire": Action("arms", "The arm is retired.", lambda form, test: test.retire(_quoted(form))),
    "roll-out": Action("arms", "Every visitor now gets that arm.", lambda form, test: test.roll_out(_quoted(form))),
    "undo-roll-out": Action("arms", "The visitors are split again.", lambda _, test: test.roll_out(None)),
    "shares": Action("traffic", "The shares are set.", _set_shares),
    "traffic": Action("traffic", "The traffic is set.", _set_traffic),
    "end": Action("end", "The end is planned.", _plan_end),
    "window": Action("timing", "The window is set.", _set_window),
    "adjust": Action("timing", "The settings are saved.", _adjust),
    "force": Action("testers", "That tester is now shown the arm.", _force),
    "release": Action("testers", "That tester is released.", lambda form, test: test.force(_quoted(form), None)),
    "forget": Action("erasing", "That visitor was erased. The anonymous counts stay.", _forget),
    "archive": Action("ending", "The experiment is archived.", lambda _, test: test.archive()),
    "unarchive": Action("ending", "The experiment runs again.", lambda _, test: test.unarchive()),
}
