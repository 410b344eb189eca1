"""An experiment's page and its downloads."""

from functools import partial
from urllib.parse import quote, urlencode

from markupsafe import Markup
from starlette.responses import Response

from armwise.errors import InputError, one_of
from armwise.live.experiment import Experiment
from armwise.service.dashboard import controls, snippets
from armwise.service.dashboard.actions import ACTIONS
from armwise.service.dashboard.visit import PageRequest
from armwise.service.service import EXPORT_TYPES
from armwise.service.tokens import Role


async def experiment(visit: PageRequest) -> Response:
    service, name, error = visit.service, visit.name, None
    if visit.is_sent:
        try:
            return await _act(visit)
        except InputError as refusal:
            error = refusal
    action = ACTIONS.get(visit.form.get("action", ""))
    if not visit.form and (action := ACTIONS.get(visit.request.query_params.get("done", ""))):
        visit.notice = action.done

    testers = await service.ask(name, Experiment.forced)  # An unknown name need not wait for the other process.
    status, blocks = await service.drawing(name)
    sought = visit.request.query_params.get("find", "").strip()
    return visit.show(
        "experiment.html",
        error,
        result=status,
        blocks=Markup(blocks),
        sought=sought,
        matching=[arm for arm in status["arms"] if sought.casefold() in arm["arm"].casefold()],
        controls=controls,
        testers=testers,
        open_topic=action and action.topic,
        address=visit.address,
        steps=snippets.steps(name, status["settings"], service.tokens, visit.address),
        suits_a_page=snippets.suits_a_page(status["settings"]),
        page_token=service.tokens.by_role.get(Role.PAGE),
    )


async def _act(visit: PageRequest) -> Response:
    if visit.form.get("action") == "delete":
        await visit.service.delete(visit.name)
        return visit.go("?done=delete")
    asked = one_of("action", visit.form.get("action"), ACTIONS)
    await visit.service.change(visit.name, partial(ACTIONS[asked].apply, visit.form))
    query = urlencode({**visit.request.query_params, "done": asked})
    return visit.go(f"experiments/{quote(visit.name)}?{query}#{ACTIONS[asked].topic}")


async def download(visit: PageRequest) -> Response:
    kind = one_of("format", visit.request.query_params.get("format"), ("html", *EXPORT_TYPES))
    if kind == "html":
        return await visit.service.report(visit.name)
    return await visit.service.export(visit.name, kind, excel=True)
