"""A document as HTML, with no outside assets."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from armwise.report import browser
from armwise.report.document import Chart, Document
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
templates.filters["described"] = browser.as_json
templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def _svg(chart: Chart) -> Markup:
    from armwise.report import charts

    return Markup(charts.as_svg(chart))


def _cell_class(text: str, is_number: bool) -> str:
    """A short text stays on one line, and a long one may break anywhere, so that it pushes no figure out of view."""
    if is_number:
        return "number long" if len(text) > 40 else "number"
    if len(text) > 24:
        return "long"
    return "short" if len(text) <= 16 else ""


templates.filters.update(svg=_svg, cell_class=_cell_class)


def as_fragment(document: Document) -> Markup:
    """The blocks alone, to place inside an element of class `armwise`."""
    return Markup(templates.get_template("blocks.html").render(document=document))


def as_page(document: Document) -> str:
    script = browser.script(charts=any(chart.plot for chart in document.charts.values()))
    return templates.get_template("page.html").render(document=document, script=Markup(script))


def as_notebook_output(document: Document) -> str:
    """A notebook gets fixed pictures, since each cell would otherwise carry a copy of the script."""
    return templates.get_template("document.html").render(document=document, in_notebook=True)
