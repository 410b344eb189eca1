"""The look that all charts share, and their export as SVG or PNG."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from armwise.errors import one_of
from armwise.report.document import Chart

COLOURS = ["#2563eb", "#ea580c", "#059669", "#9333ea", "#db2777", "#0891b2", "#a16207", "#64748b", "#65a30d", "#dc2626"]
INK, MUTED, RULE = "#1e293b", "#64748b", "#e2e8f0"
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


def colour(position: int) -> str:
    return COLOURS[position % len(COLOURS)]


def short(label: str, width: int = 28) -> str:
    return label if len(label) <= width else label[: width - 1] + "…"


def log_axis(axes: Axes, which: str) -> None:
    """A logarithmic axis with plain labels, since the default ones are formulas."""
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    axis.set_minor_formatter("")


@contextmanager
def _styled() -> Iterator[None]:
    with _drawing, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def figure(chart: Chart, titled: bool = True) -> Figure:
    with _styled():
        drawn = Figure(figsize=(10 if chart.wide else 5.4, chart.height), layout="constrained")
        axes = drawn.add_subplot()
        chart.draw(axes)
        if titled:
            axes.set_title(chart.title)
        return drawn


def as_svg(chart: Chart) -> str:
    """An `<svg>` element to place in a page, which gives the title."""
    output = io.StringIO()
    with _styled():
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure(chart, titled=False).savefig(output, format="svg", metadata=no_metadata)
    text = output.getvalue()
    return text[text.index("<svg") :]


def save(chart: Chart, path: Path) -> None:
    one_of("chart format", path.suffix.lower(), (".png", ".svg", ".pdf"))
    with _styled():
        figure(chart).savefig(path, dpi=130)
