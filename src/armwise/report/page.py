"""A document as HTML, with no outside assets."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from armwise.report import charts
from armwise.report.document import Document
from armwise.report.numbers import inert

templates = Environment(
    loader=PackageLoader("armwise.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: inert(value) if type(value) is str else value,
)
templates.filters["kind"] = lambda block: type(block).__name__
templates.filters["svg"] = lambda chart: Markup(charts.as_svg(chart))


def stylesheet() -> Markup:
    """Every rule applies inside an element of class `armwise`, so that a notebook keeps its own look."""
    return Markup(templates.get_template("style.css").render())


def as_fragment(document: Document) -> Markup:
    """The blocks alone, to place inside an element of class `armwise`."""
    return Markup(templates.get_template("blocks.html").render(document=document))


def as_page(document: Document) -> str:
    return templates.get_template("page.html").render(document=document)


def as_notebook_output(document: Document) -> str:
    return templates.get_template("document.html").render(document=document)
