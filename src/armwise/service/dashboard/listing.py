"""The list of experiments, and the demo's restart, which leads back to it."""

from datetime import UTC, datetime
from urllib.parse import urlencode

from starlette.responses import Response

from armwise.service import demo
from armwise.service.dashboard.fields import Form
from armwise.service.dashboard.visit import PageRequest
from armwise.service.dashboard.words import day
from armwise.service.finding import Row, Search

STATES = {
    "current": "Not archived",
    "running": "Running",
    "rolled-out": "Rolled out",
    "archived": "Archived",
    "all": "Any",
}
VERDICTS = {
    "": "Any",
    "ship": "Ready to ship",
    "keep": "Keep the control",
    "continue": "Undecided",
    "untrustworthy": "Check the setup",
    "breached": "Guardrail breached",
}
ORDERS = {
    "name": "Name",
    "newest": "Newest",
    "oldest": "Oldest",
    "active": "Latest activity",
    "idle": "Longest idle",
    "largest": "Most visitors",
}


async def overview(visit: PageRequest) -> Response:
    visit.form = form = Form(visit.request.query_params)
    page = form.get("page", "")
    search = Search(
        form.text("search") or "",
        form.choice("state", STATES),
        form.choice("verdict", VERDICTS),
        form.choice("order", ORDERS),
        int(page[:9]) if page.isdecimal() else 1,
    )
    if form.pop("done", None) == "delete":
        visit.notice = "The experiment was deleted."
    found = await visit.service.find(search)
    return visit.show(
        "overview.html",
        found=found,
        ends={row.entry.name: _end(row) for row in found.rows if not row.fault},
        link=lambda page: f"{visit.root}?{urlencode(form | {'page': page})}",
        states=STATES,
        verdicts=VERDICTS,
        orders=ORDERS,
    )


def _end(row: Row) -> str:
    """When the experiment should end, as far as that can be said."""
    settings, result = row.entry.settings, row.result
    if settings.archived or settings.rolled_out is not None or result["decision"] != "continue":
        return ""
    if settings.tracks or settings.ranks or settings.contextual:
        return "Runs until you end it"
    said = []
    if result["planned_size"] and not settings.size:  # A size that was given is on the card already.
        said.append(f"Planned to end at {result['planned_size']:,} visitors")
    if expected := result.get("answer_expected"):
        said.append(f"Answer expected around {day(datetime.fromisoformat(expected).replace(tzinfo=UTC).timestamp())}")
    return " · ".join(said) or "No end in sight yet"


async def restart_demo(visit: PageRequest) -> Response:
    if visit.is_sent:
        demo.restart(visit.service)
    return visit.go("")
