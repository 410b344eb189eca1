"""Legends and number formats for matplotlib axes."""

import math
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import blended_transform_factory

from armwise.report.numbers import shortened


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


def _tick(value: float, _: float) -> str:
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
