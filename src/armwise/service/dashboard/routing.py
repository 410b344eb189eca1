"""The table of the dashboard's pages, and the guard that every request for one passes."""

import asyncio
from functools import partial
from pathlib import Path
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from armwise.naming import options_labelled
from armwise.report.browser import script
from armwise.service.dashboard import creating, experiment, listing, planning, session, uploads
from armwise.service.dashboard.fields import Form
from armwise.service.dashboard.sign_in import ask_to_sign_in, carry_on, sign_in, sign_out
from armwise.service.dashboard.visit import Page, PageRequest
from armwise.service.endpoint import read_body, read_fields
from armwise.service.labels import LABELS
from armwise.service.problems import RefusalError
from armwise.service.service import Service

LARGEST_FORM = 2**20
LARGEST_SIGNED_OUT = 2**16
FORMS_REMEMBERED = 64
FOREIGN_FORM = "That form is out of date or from another site. Nothing was changed. Reload the page."
CACHED = {"cache-control": "max-age=3600"}
HEADERS = {
    # Charts carry their own styles. Nothing else is allowed from anywhere but here.
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
PLACES: dict[str, tuple[Page, list[str]]] = {
    "/": (listing.overview, ["GET"]),
    "/analyze": (uploads.analyze, ["GET", "POST"]),
    "/restart-demo": (listing.restart_demo, ["POST"]),
    "/sign-in": (sign_in, ["GET", "POST"]),
    "/sign-out": (sign_out, ["POST"]),
    "/new": (creating.new, ["GET", "POST"]),
    "/plan": (planning.plan, ["GET"]),
    "/experiments/{name}": (experiment.experiment, ["GET", "POST"]),
    "/experiments/{name}/download": (experiment.download, ["GET"]),
}


class SentForms:
    """The answers to the latest forms, so that one that is sent twice is acted on once."""

    def __init__(self) -> None:
        self._answers: dict[int, asyncio.Future[Response]] = {}

    async def answer(self, visit: PageRequest, page: Page) -> Response:
        if "once" not in visit.form:
            return await page(visit)
        sent = hash((visit.place, *visit.form.items()))
        if sent not in self._answers:
            self._answers[sent] = asyncio.ensure_future(page(visit))
            if len(self._answers) > FORMS_REMEMBERED:
                del self._answers[next(iter(self._answers))]
        try:
            return await asyncio.shield(self._answers[sent])
        except Exception:
            self._answers.pop(sent, None)  # After an outage, the form may be tried again.
            raise


def routes(service: Service) -> list[Route]:
    sent = SentForms()
    pages = [
        Route(path, partial(_answer, service, partial(_guarded, page, sent)), methods=methods)
        for path, (page, methods) in PLACES.items()
    ]
    files = Path(__file__).with_name("static").iterdir()
    assets = [Route(f"/static/{file.name}", partial(_asset, file)) for file in files]
    return [*pages, *assets, Route("/static/charts.js", _charts)]


async def no_page(service: Service, request: Request, status: int) -> Response:
    """What a browser is shown at an address that has no page."""

    async def lost(visit: PageRequest) -> Response:
        if (tidied := visit.place.rstrip("/")) in ("experiments", "sign-out"):
            return visit.go("")
        if tidied != visit.place:
            return visit.go(quote(tidied))
        if status == 404:
            raise RefusalError(status, "There is no page at this address.")
        raise RefusalError(status, "This address is for programs, which call it with a token. It has no page.")

    return await _answer(service, lost, request)


async def _asset(file: Path, _: Request) -> Response:
    return FileResponse(file, headers=CACHED)


async def _charts(_: Request) -> Response:
    return Response(script(), headers=CACHED, media_type="text/javascript")


async def _answer(service: Service, page: Page, request: Request) -> Response:
    visit = PageRequest(service, request, session.form_key(service.tokens, request))
    try:
        with options_labelled(LABELS):
            response = await page(visit)
    except Exception as error:
        # After an outage the page offers to send the form again, so that what was typed is not lost.
        visit.form, visit.notice = Form(visit.form if visit.is_sent else {}), None
        response = visit.show("problem.html", error)
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response


async def _guarded(page: Page, sent: SentForms, visit: PageRequest) -> Response:
    request = visit.request
    is_post = request.method == "POST"
    if is_post and request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise RefusalError(403, FOREIGN_FORM)
    if is_post and page is uploads.analyze:  # It reads its own body, so the key comes in a header.
        if visit.has_key(request.headers.get("armwise-key", "")):
            return await page(visit)
    elif is_post:
        limit = LARGEST_FORM if visit.key else LARGEST_SIGNED_OUT
        visit.form = Form(read_fields(await read_body(request.receive, limit)))
    if page is sign_in:
        return await page(visit)

    key = visit.form.get("key", "")
    if visit.has_key(key):
        visit.is_sent = True
        return await sent.answer(visit, page)
    if session.was_issued(visit.service.tokens, key):
        return await (page(visit) if page is sign_out else carry_on(visit, page))
    if visit.key is None:
        return ask_to_sign_in(visit)
    if is_post:
        raise RefusalError(403, FOREIGN_FORM)
    return await page(visit)
