"""The form for a new experiment."""

from urllib.parse import quote

from starlette.responses import Response

from armwise.errors import InputError
from armwise.service.dashboard import actions as forms
from armwise.service.dashboard.visit import PageRequest


async def new(visit: PageRequest) -> Response:
    if not visit.is_sent:
        return visit.show("new.html", splits=forms.SPLITS)
    name = visit.form.get("name", "").strip()
    try:
        await visit.service.create(name, **forms.definition(visit.form))
    except InputError as error:
        return visit.show("new.html", 400, error, splits=forms.SPLITS)
    return visit.go(f"experiments/{quote(name)}")
