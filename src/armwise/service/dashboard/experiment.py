"""An experiment's page and its downloads."""

from functools import partial
from urllib.parse import quote

from markupsafe import Markup
from starlette.responses import Response

from armwise.errors import InputError, one_of
from armwise.service.dashboard import actions as forms
from armwise.service.dashboard.visit import PageRequest
from armwise.service.service import EXPORT_TYPES
from armwise.service.tokens import Role


async def experiment(visit: PageRequest) -> Response:
    service, name, error, notice = visit.service, visit.name, None, None
    if visit.is_sent:
        try:
            match visit.form.get("action"):
                case "delete":
                    await service.delete(name)
                    return visit.go("")
                case "forget":
                    notice = await service.ask(name, partial(forms.forget, visit.form))
                case "force":
                    await service.change(name, partial(forms.apply, visit.form))
                    notice = (
                        "That unit is now shown the arm." if visit.form.get("position") else "That unit is released."
                    )
                case _:
                    await service.change(name, partial(forms.apply, visit.form))
                    return visit.go(f"experiments/{quote(name)}#manage")
        except InputError as refusal:
            error = str(refusal)
    await service.last_description(name)  # An unknown name need not wait for the other process.
    status, blocks = await service.drawing(name)
    page_token = service.tokens.by_role.get(Role.PAGE)
    visit.notice = notice
    values = {"result": status, "blocks": Markup(blocks), "page_token": page_token}
    return visit.show("experiment.html", 400 if error else 200, error, **values)


async def download(visit: PageRequest) -> Response:
    kind = one_of("format", visit.request.query_params.get("format"), ("html", *EXPORT_TYPES))
    return await (visit.service.report(visit.name) if kind == "html" else visit.service.export(visit.name, kind))
