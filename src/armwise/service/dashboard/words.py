"""An experiment's settings and dates in a manager's words."""

from datetime import UTC, datetime
from typing import NamedTuple

from armwise.durations import in_words
from armwise.live.metrics import PRIMARY
from armwise.service.replies import Settings

KINDS = {
    "conversion": "Conversion: it happens or not",
    "revenue": "Revenue: amounts, added up",
    "rating": "Rating: a score, if one is given",
    "cost": "Cost: amounts, less is better",
}
GOALS = {"earn": "favours the likely best arm", "learn": "seeks a quick answer", "track": "follows the best arm"}


class MetricRow(NamedTuple):
    name: str
    kind: str
    use: str


def day(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%d %b %Y}".lstrip("0")


def moment(at: float) -> str:
    return f"{day(at)}, {datetime.fromtimestamp(at, UTC):%H:%M} UTC"


def plan(settings: Settings) -> str:
    parts = [settings["metric"].capitalize(), split(settings)]
    if settings["traffic"] < 1:
        parts.append(f"{100 * settings['traffic']:g}% of the traffic")
    if end := planned_end(settings):
        parts.append(f"planned for {end}")
    return " · ".join([*parts, f"results count for {in_words(settings['window'])}"])


def split(settings: Settings) -> str:
    if settings["policy"]:
        return f"policy {settings['policy']}"
    return "fixed shares" if settings["shares"] else GOALS[settings["goal"]]


def planned_end(settings: Settings) -> str:
    """The planned end, or nothing if there is none."""
    parts = []
    if effect := settings["effect"]:
        parts.append(f"a lift of {100 * effect:g}%")
    if size := settings["size"]:
        parts.append(f"{size:,} visitors")
    return " and ".join(parts)


def metrics(settings: Settings) -> list[MetricRow]:
    others = settings["metrics"]
    ratio_decides = any(each["role"] == "primary" for each in others.values())
    rows = [MetricRow("The main metric", KINDS[settings["metric"]], "Shown only" if ratio_decides else "Decides")]
    for name, metric in others.items():
        use = "Decides" if metric["role"] == "primary" else "Shown only"
        if limit := metric["guardrail"]:
            use = f"Guardrail: must not {'rise' if limit[0] == '+' else 'fall'} by more than {limit[1:]}"
        parts = ["the main metric" if part == PRIMARY else part for part in name.split("/")]
        rows.append(MetricRow(name, KINDS[metric["kind"]] if metric["kind"] else " divided by ".join(parts), use))
    return rows
