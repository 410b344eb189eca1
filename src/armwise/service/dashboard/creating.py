"""The form for a new experiment."""

from urllib.parse import quote

from starlette.responses import Response

from armwise.errors import InputError
from armwise.live.checks import MOST_ARMS, check_name, experiment_name
from armwise.live.errors import ConflictError
from armwise.live.metrics import PRIMARY
from armwise.service.dashboard.actions import planned_end
from armwise.service.dashboard.fields import TAKEN, Form, is_among, refusal
from armwise.service.dashboard.visit import PageRequest
from armwise.service.dashboard.words import KINDS

SPLITS = {
    "usual": "Automatically",
    "earn": "Earn: favour the likely best arm",
    "learn": "Learn: reach an answer sooner",
    "track": "Track: follow the best arm for ever",
    "fixed": "Fixed shares: a classic A/B test",
    "policy": "By a named policy",
}
DIVISORS = {"visitors": "Visitors", PRIMARY: "The main metric"}
DIRECTIONS = {"": "None: only show it", "+": "Must not rise", "-": "Must not fall"}
# The fields that are folded away, with what they hold at first.
FOLDED = {"window": "1", "window_unit": "day", "min_duration": "7", "min_duration_unit": "day", "holdback": "5"}
FOLDED |= dict.fromkeys(["floor", "sticky", "segment", "covariate"], "")


async def new(visit: PageRequest) -> Response:
    typed = visit.form or dict(visit.request.query_params)
    form = visit.form = Form({"traffic": "100"} | FOLDED | typed)
    error = None
    if visit.is_sent and "more" not in form:
        try:
            return visit.go(f"experiments/{quote(await _create(visit))}")
        except InputError as refused:
            error = refused

    # A link may ask for a number of arms, and the buttons that are named `more` ask for one more row.
    asked = form.get("arms", "")
    least = int(asked) if asked.isdecimal() and len(asked) < 4 else 2
    rows = {"arm": max(len(_rows(form, "arm")), least, 2), "measure": len(_rows(form, "measure"))}
    focus = None if error else "name"
    if (kind := form.get("more")) in rows:
        focus = f"{kind}-{rows[kind]}"
        rows[kind] += 1
    choices = {"splits": SPLITS, "kinds": KINDS, "divisors": DIVISORS, "directions": DIRECTIONS}
    is_unfolded = any(form[field] != usual for field, usual in FOLDED.items())
    return visit.show("new.html", error, rows=rows, focus=focus, is_unfolded=is_unfolded, **choices)


async def _create(visit: PageRequest) -> str:
    visit.form.require("name")
    try:
        name = experiment_name(visit.form.text("name"))
    except InputError:
        complaint = "must start with a letter or digit, and have no spaces, accents or signs but dots and dashes."
        raise refusal("name", complaint) from None
    taken = InputError(TAKEN, "name")
    if is_among(name, await visit.service.names(archived=True)):
        raise taken
    try:
        created = await visit.service.create(name, **definition(visit.form))
    except ConflictError:
        raise taken from None  # It was deleted once, or someone else has just made it.
    except InputError as error:
        if error.field is None and visit.form.text("split") == "policy":
            error.field = "policy"  # A policy's own checks name no option.
        raise
    if not created["is_new"]:
        raise taken
    return name


def definition(form: Form) -> dict[str, object]:
    """The keywords of `Experiment.create`. A field that the chosen split or metric hides is not read."""
    metric, split, arms = form.choice("metric", KINDS), form.choice("split", SPLITS), _arms(form)
    wanted: dict[str, object] = {"metric": metric, "arms": list(arms.values())}
    if metric == "conversion":
        wanted["values"] = _worths(form, arms)
    if split == "fixed":
        fields = [f"share-{row}" for row in arms]
        wanted["shares"] = form.shares(fields) if any(map(form.text, fields)) else [1 / len(arms)] * len(arms)
    elif split == "policy":
        form.require("policy")
        wanted |= {"policy": form.text("policy"), "horizon": form.whole("horizon")}
    elif split != "usual":
        wanted["goal"] = split
    if split != "track":
        form.require("min_duration")
        wanted |= {"metrics": _metrics(form), **planned_end(form), "min_duration": form.duration("min_duration")}
        wanted |= {"segment": form.text("segment"), "covariate": form.text("covariate")}
    form.require("traffic", "window")
    wanted |= {"traffic": form.percentage("traffic"), "window": form.duration("window")}
    wanted["sticky"] = form.duration("sticky")
    if split != "fixed":
        wanted["floor"] = form.percentage("floor")
    if split in ("usual", "earn", "learn"):
        wanted["holdback"] = form.percentage("holdback", high=50)
    return {keyword: value for keyword, value in wanted.items() if value is not None}


def _rows(form: Form, kind: str) -> list[int]:
    return [row for row in range(MOST_ARMS + 1) if f"{kind}-{row}" in form]


def _arms(form: Form) -> dict[int, str]:
    """The name in each row. A row that is left blank is no arm."""
    arms: dict[int, str] = {}
    for row in sorted({0, *_rows(form, "arm")}):
        field = f"arm-{row}"
        if name := form.text(field):
            if is_among(name, arms.values()):
                raise InputError("Another arm has that name. Give each its own.", field)
            arms[row] = name
        elif row == 0 or form.text(f"value-{row}") or form.text(f"share-{row}"):
            raise InputError("Give this arm a name.", field)
    if len(arms) < 2:
        raise InputError("Name a second arm, to compare with the first.", "arm-1")
    return arms


def _worths(form: Form, arms: dict[int, str]) -> dict[str, float | None] | None:
    fields = {name: f"value-{row}" for row, name in arms.items()}
    if not any(map(form.text, fields.values())):
        return None
    for field in fields.values():
        if form.text(field) is None:
            raise refusal(field, "is blank. Give one for every arm, or for none.")
    return {name: form.worth(field) for name, field in fields.items()}


def _metrics(form: Form) -> dict[str, dict[str, str]] | None:
    metrics: dict[str, dict[str, str]] = {}
    for row in _rows(form, "measure"):
        name, guardrail = form.text(f"measure-{row}"), _guardrail(form, row)
        if name is None:
            if guardrail:
                raise InputError("Give this metric a name.", f"measure-{row}")
            continue
        try:
            check_name(name, "metric")
        except InputError as error:
            raise InputError(str(error), f"measure-{row}") from None
        if is_among(name, metrics):
            raise InputError("Another metric has that name. Give each its own.", f"measure-{row}")
        metrics[name] = {"kind": form.choice(f"kind-{row}", KINDS)}
        if form.choice(f"divisor-{row}", DIVISORS) == PRIMARY:
            metrics[f"{name}/{PRIMARY}"] = guardrail
        else:
            metrics[name] |= guardrail
    return metrics or None


def _guardrail(form: Form, row: int) -> dict[str, str]:
    direction = form.choice(f"direction-{row}", DIRECTIONS)
    limit = form.percentage(f"limit-{row}", high=99 if direction == "-" else 10_000)
    if limit is None:
        if direction:
            raise InputError("Say how much change is tolerated, such as 10%.", f"limit-{row}")
        return {}
    if not direction:
        raise InputError("Say whether a rise or a fall is the harm, or clear the limit.", f"direction-{row}")
    return {"guardrail": f"{direction}{limit * 100:f}%"}
