"""The look that all charts share, and their export as SVG or PNG."""

import io
import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import blended_transform_factory

from armwise.errors import one_of
from armwise.report.colours import COLOURS, INK, MUTED, REST, RULE, colour  # noqa: F401
from armwise.report.document import Chart
from armwise.report.numbers import inert, shortened

# For a second kind of thing in one report, such as arms beside policies.
SECOND_COLOURS = ["#0f766e", "#eab308", "#4c1d95", "#f472b6", "#38bdf8", "#7c2d12", "#84cc16", "#475569"]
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


def short(label: str, width: int = 28) -> str:
    return label if len(label) <= width else label[: width - 1] + "…"


def second_colour(position: int) -> str:
    return SECOND_COLOURS[position % len(SECOND_COLOURS)]


def label(text: str, width: int = 28) -> str:
    """Users' text, fit for a legend: matplotlib would leave out a label that starts with an underscore."""
    text = "".join(letter if letter.isprintable() else " " for letter in shortened(text, width))
    return f"\N{ZERO WIDTH SPACE}{text}" if text.startswith("_") else text


def legend(axes: Axes) -> None:
    """Above the plot, where it hides nothing, in as many columns as fit."""
    labels = axes.get_legend_handles_labels()[1]
    if not labels:
        return
    ticks = max((len(tick.get_text()) for tick in axes.get_yticklabels()), default=0)
    drawn = cast(Figure, axes.figure)
    room = 13.5 * drawn.get_figwidth() - (6 if ticks <= 10 else 0)
    # Beside long row names, it starts at the figure's edge.
    across = axes.transAxes if ticks <= 10 else drawn.transFigure
    place = blended_transform_factory(across, axes.transAxes)

    def width(columns: int) -> int:
        return sum(max(map(len, column)) + 7 for column in np.array_split(np.array(labels), columns))

    columns = max([1, *(count for count in range(1, len(labels) + 1) if width(count) <= room)])
    rows = math.ceil(len(labels) / columns)
    spacing: dict[str, Any] = {"borderaxespad": 0.2, "handlelength": 1.7, "handletextpad": 0.5, "columnspacing": 1.2}
    axes.legend(
        loc="lower left", bbox_to_anchor=(0.01, 1), bbox_transform=place, ncols=math.ceil(len(labels) / rows), **spacing
    )


def percent_axis(axis: Axis) -> None:
    axis.set_major_formatter(lambda value, _: f"{round(value * 100, 10):.6g}%")


def number_axis(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(_tick)


def count_axis(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(_tick)


def _tick(value: float, _: Any) -> str:
    for size, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if size <= abs(value) < 1e15:
            return f"{value / size:.8g}{letter}"
    return f"{value + 0:,.8g}"


def log_axis(axes: Axes, which: str) -> None:
    """A logarithmic axis with plain labels, since the default ones are formulas."""
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    axis.set_major_formatter(_tick)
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
