"""Charts as matplotlib figures and as files, with the helpers that a chart's own `draw` function may use."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from armwise.errors import one_of
from armwise.report import drawing
from armwise.report.axes import count_axis, label, legend, log_axis, number_axis, percent_axis
from armwise.report.colours import COLOURS, INK, MUTED, REST, RULE, colour
from armwise.report.document import Chart
from armwise.report.numbers import inert

__all__ = ["INK", "MUTED", "REST", "as_svg", "colour", "figure", "save"]
__all__ += ["count_axis", "label", "legend", "log_axis", "number_axis", "percent_axis"]

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#94a3b8",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.labelcolor": INK,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.formatter.limits": (-5, 8),
    "grid.color": RULE,
    "font.size": 9.5,
    "text.color": INK,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "svg.fonttype": "none",  # The browser sets the text, so that every script has its glyphs.
    "svg.hashsalt": "armwise",
    "text.parse_math": False,  # "$9 or $15" is a name, not a formula.
}
# matplotlib's settings are global.
_drawing = threading.RLock()


@contextmanager
def _styled() -> Iterator[None]:
    with _drawing, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def figure(chart: Chart, titled: bool = True) -> Figure:
    with _styled():
        drawn = Figure(figsize=(10 if chart.wide else 6, chart.height), layout="constrained")
        axes = drawn.add_subplot()
        if chart.plot:
            drawing.draw(chart.plot(), axes)
        if chart.draw:
            chart.draw(axes)
        if titled:
            drawn.suptitle(inert(chart.title), x=0.01, ha="left", weight="bold", size=11)
        return drawn


def as_svg(chart: Chart) -> str:
    """An `<svg>` element to place in a page, which gives the title."""
    output = io.StringIO()
    with _styled():
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure(chart, titled=False).savefig(output, format="svg", metadata=no_metadata)
    text = output.getvalue()
    return text[text.index("<svg") :]


def save(chart: Chart, path: str | Path) -> None:
    one_of("chart format", Path(path).suffix.lower(), (".png", ".svg", ".pdf"))
    with _styled():
        figure(chart).savefig(path, dpi=130)
