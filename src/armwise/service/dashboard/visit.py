"""A request for a page, and the templates that answer it. Links are relative, so that a proxy may add a path."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

import armwise
from armwise.durations import SECONDS, in_words
from armwise.errors import InputError
from armwise.report.numbers import percent, shortened_apart
from armwise.service.dashboard import badges, words
from armwise.service.dashboard.fields import Form, as_typed, in_units
from armwise.service.labels import FIELDS
from armwise.service.problems import problem
from armwise.service.service import Service

templates = Environment(
    loader=ChoiceLoader([PackageLoader("armwise.service.dashboard"), PackageLoader("armwise.report")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(version=armwise.__version__, labels=FIELDS, time_units=[*reversed(SECONDS)])
templates.globals.update(badges=badges, words=words)
templates.filters.update(shortened_apart=shortened_apart, day=words.day, moment=words.moment)
templates.filters.update(in_words=in_words, as_typed=as_typed, in_units=in_units, percent=percent, count="{:,}".format)


@dataclass
class PageRequest:
    """One request for a page. `key` is the session's form key, or `None` when signed out.

    A page acts on `form` only if it `is_sent`. Otherwise it shows the form's text, for the user to carry on with.
    """

    service: Service
    request: Request
    key: str | None
    form: Form = field(default_factory=Form)
    is_sent: bool = False
    notice: str | None = None

    @property
    def name(self) -> str:
        return str(self.request.path_params["name"])

    @property
    def place(self) -> str:
        """The page's path from the dashboard's root."""
        scope = self.request.scope
        return str(scope["path"].removeprefix(scope.get("root_path", "")).removeprefix("/"))

    @property
    def root(self) -> str:
        return "../" * self.place.count("/") or "./"

    @property
    def address(self) -> str:
        """The dashboard's root as the browser asked for it, but for any path that a proxy has stripped."""
        url = self.request.url
        scheme = "https" if self.request.headers.get("x-forwarded-proto") == "https" else url.scheme
        return f"{scheme}://{url.netloc}{self.request.scope.get('root_path', '')}/"

    def has_key(self, given: str) -> bool:
        return self.key is not None and secrets.compare_digest(given.encode(), self.key.encode())

    def show(self, template: str, error: Exception | None = None, **values: object) -> Response:
        """The page, with `error` beside the field that it names, or else at the top."""
        status = 200
        if error:
            found = problem(error)
            status, self.form.error = found.status, InputError(found.error, getattr(error, "field", None))
        values |= {"root": self.root, "key": self.key, "form": self.form, "service": self.service, "status": status}
        values |= {"once": secrets.token_hex(8), "place": self.place, "notice": self.notice}
        return HTMLResponse(templates.get_template(template).render(values), status)

    def go(self, place: str) -> Response:
        return RedirectResponse(self.root + place, 303)


Page = Callable[[PageRequest], Awaitable[Response]]
