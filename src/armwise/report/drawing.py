"""Draws the description of a chart on matplotlib axes."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Literal, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from armwise.report import layout
from armwise.report.axes import count_axis, label, legend, log_axis, number_axis, percent_axis
from armwise.report.colours import BAD, GOOD, INK, MUTED, colour
from armwise.report.layout import LONGEST_LABEL, floats
from armwise.report.numbers import amount, percent
from armwise.report.plot import Axis, Line, Lines, Marks, Numbers, Plot, Route, Rows, Rule

DAY, MOST_DOTS, MOST_VECTORS = 86_400, 2_000, 5_000
LABEL_INCHES, FRAME_INCHES = 0.18, 1.0  # A line of text, and what the title and the x axis take of a figure's height.


def draw(plot: Plot, axes: Axes) -> None:
    if isinstance(plot, Lines):
        _lines(plot, axes)
    elif isinstance(plot, Rows):
        _rows(plot, axes)
    else:
        _route(plot, axes)


def _labels(names: Sequence[str]) -> list[str]:
    return [label(name, LONGEST_LABEL) for name in layout.labels(names)]


def _figure(axes: Axes) -> Figure:
    return cast(Figure, axes.figure)


def _widen(axes: Axes, letters: int) -> None:
    """Makes room for labels of this length beside the chart."""
    _figure(axes).set_figwidth(max(_figure(axes).get_figwidth(), 5 + 0.085 * letters))


def _scale(axes: Axes, which: Literal["x", "y"], axis: Axis, reach: Iterable["Numbers | None"], padding: float) -> None:
    """Formats an axis, and fits its open ends to the values in `reach`."""
    drawn = axes.xaxis if which == "x" else axes.yaxis
    values = np.concatenate([[], *(floats(each) for each in reach if each is not None)])
    values = values[np.isfinite(values) & ((values > 0) | (not axis.log))]
    if axis.log:
        log_axis(axes, which)
    else:
        (count_axis if axis.kind == "count" else number_axis)(drawn)
    ends = [values.min(), values.max()] if values.size else [1, 1]
    low, high = (own if given is None else given for own, given in zip(ends, (axis.low, axis.high), strict=True))
    if axis.log:
        spare = (high / low) ** padding if high > low else 2
        low, high = low / spare, high * spare
        if high < 300 * low:  # Powers of ten alone would be too few.
            drawn.set_major_locator(LogLocator(subs=(1, 2, 5)))
    else:
        unit = DAY if axis.kind == "date" else 1
        spare = (high - low) * padding if high > low else unit
        low, high = low - spare, max(low, high) + spare
    axes.set(**{f"{which}lim": (low if axis.low is None else axis.low, high if axis.high is None else axis.high)})
    drawn.set_label_text(label(axis.label, 80))
    if axis.names:
        names = {float(place): name for place, name in enumerate(layout.labels(axis.names, 14))}
        drawn.set_major_formatter(lambda value, _: names.get(value, ""))
    elif axis.kind == "percent":
        percent_axis(drawn)
    elif axis.kind == "date":
        _dates(axes, low, high)
    elif axis.kind == "hidden":
        drawn.set_ticks([])
        axes.spines["bottom" if which == "x" else "left"].set_visible(False)


def _dates(axes: Axes, low: float, high: float) -> None:
    first, last = (datetime.fromtimestamp(end, UTC) for end in (low, high))
    days = floats(AutoDateLocator(UTC, minticks=3, maxticks=7, interval_multiples=False).tick_values(first, last))
    if high - low >= DAY:
        days = np.unique(np.ceil(days))
    ticks = [tick for tick in (days * DAY).round() if low <= tick <= high]
    pattern = "%d %b %Y" if high - low > 300 * DAY else "%d %b"
    moments = [datetime.fromtimestamp(tick, UTC) for tick in ticks]
    texts = [f"{at:%H:%M}" if at.timestamp() % DAY else at.strftime(pattern).lstrip("0") for at in moments]
    axes.set_xticks(ticks, texts)


def _rules(axes: Axes, rules: Sequence[Rule], upright: bool) -> None:
    """Each upright rule has its label on a line of its own, on the side that has more room."""
    halo = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
    for rule in rules:
        (axes.axvline if upright else axes.axhline)(rule.at, color=rule.colour, linestyle=":", lw=1.3, zorder=1.5)
    for place, rule in enumerate(rule for rule in rules if rule.label):
        write = partial(axes.annotate, label(rule.label, 60), textcoords="offset points", color=MUTED, bbox=halo)
        if upright:
            shift, side = (-4, "right") if rule.at > np.mean(axes.get_xlim()) else (4, "left")
            write((rule.at, 1), (shift, -10 - 14 * place), axes.get_xaxis_transform(), ha=side)
        else:
            write((0, rule.at), (4, 5), axes.get_yaxis_transform())


def _lines(plot: Lines, axes: Axes) -> None:
    lines = [line for line in plot.lines if len(line.x)]
    across: list[Numbers | None] = [[rule.at for rule in plot.rules if rule.on_x]]
    up: list[Numbers | None] = [[rule.at for rule in plot.rules if not rule.on_x]]
    ends, floor = [], np.zeros(1)
    for line, name in zip(lines, _labels([line.name for line in lines]), strict=True):
        x, y = floats(line.x), floats(line.y)
        if plot.stacked:
            x, y = layout.block_edges(x), np.nan_to_num(y)
            axes.stairs(floor + y, x, baseline=floor + 0 * y, fill=True, color=line.colour, label=name, alpha=0.88)
            up += [[0], floor + y]
            y, floor = floor + y / 2, floor + y
        else:
            y = np.where((y > 0) | (not plot.y.log), y, np.nan)
            _curve(axes, line, y, name, min(0.16, 0.8 / len(lines)))
            up += [y, line.low, line.high] if line.set_scale else []
        across.append(x)
        if name and (known := y[np.isfinite(y)]).size:
            ends.append((known[-1], name, line))
    _scale(axes, "x", plot.x, across, 0)
    _scale(axes, "y", plot.y, up, 0 if plot.stacked else 0.04)
    for upright in (True, False):
        _rules(axes, [rule for rule in plot.rules if rule.on_x == upright], upright)
    axes.grid(axis="x", visible=False)
    longest = max((len(name) for _, name, _ in ends), default=0)
    _widen(axes, longest)
    if plot.y.kind == "hidden":
        legend(axes)
    else:
        _end_labels(axes, plot.y, sorted(ends, key=lambda end: end[0]))


def _curve(axes: Axes, line: Line, y: np.ndarray, name: str, faint: float) -> None:
    x, marker = floats(line.x), "o" if line.dots or len(y) == 1 else ""
    steps = "steps-post" if line.steps else "default"
    axes.plot(x, y, color=line.colour, linestyle=line.dash, drawstyle=steps, marker=marker, markersize=4, label=name)
    if line.low is not None and line.high is not None:
        low, high = floats(line.low), floats(line.high)
        axes.fill_between(x, low, high, color=line.colour, alpha=faint, lw=0, step="post" if line.steps else None)


def _end_labels(axes: Axes, axis: Axis, ends: list[tuple[float, str, Line]]) -> None:
    """Names each line beside its end, the lowest first, and moves the names apart."""
    figure = _figure(axes)
    figure.set_figheight(max(figure.get_figheight(), len(ends) * LABEL_INCHES + FRAME_INCHES))
    gaps = np.arange(len(ends)) * LABEL_INCHES / (figure.get_figheight() - FRAME_INCHES)
    heights = [axes.transLimits.transform(axes.transScale.transform((1, end)))[1] for end, _, _ in ends]
    places = np.minimum(np.maximum.accumulate(np.maximum(heights, 0.02) - gaps), 1 - gaps.max(initial=0)) + gaps
    for (end, name, line), height, place in zip(ends, heights, places, strict=True):
        if height > 1 and not line.set_scale:
            name = f"{name} ↑ {percent(end) if axis.kind == 'percent' else amount(end)}"
        axes.annotate(name, (1, place), (17, 0), "axes fraction", "offset points", va="center")
        leader = [1, 1 + 0.2 / figure.get_figwidth()], [np.clip(height, 0, 1), place]
        key = Line2D(*leader, lw=0.8 * (0 <= height <= 1), color=line.colour, marker="o", markersize=4, markevery=[1])
        key.set_transform(axes.transAxes)
        figure.add_artist(key)


def _rows(plot: Rows, axes: Axes) -> None:
    (offsets, lanes), rows, count = layout.lanes(plot), _labels(plot.rows), len(plot.rows)
    row_height, headroom = max(0.34, 0.2 * lanes), LABEL_INCHES * sum(bool(rule.label) for rule in plot.rules)
    letters = max(map(len, rows), default=0) + max((len(text) for each in plot.marks for text in each.texts), default=0)
    _widen(axes, letters)
    _figure(axes).set_figheight(FRAME_INCHES + 0.3 + headroom + count * row_height)
    reach: list[Numbers | None] = [[rule.at for rule in plot.rules]]
    bases = [np.zeros(count)]
    for marks in plot.marks:
        reach += [bases[-1] + floats(marks.values), marks.low, marks.high, [0] if marks.shape == "bar" else None]
        bases.append(bases[-1] + np.nan_to_num(floats(marks.values)) * (plot.stacked and marks.shape == "bar"))
    _scale(axes, "x", plot.axis, reach, 0.04)
    names = _labels([marks.name if len(plot.marks) > 1 else "" for marks in plot.marks])
    for marks, name, offset, base in zip(plot.marks, names, offsets, bases, strict=False):
        _marks(axes, marks, name, np.arange(count) + offset, base, 0.66 / lanes)
    _rules(axes, plot.rules, upright=True)
    axes.set_yticks(range(count), rows, color=INK)
    axes.set_ylim(count - 0.4, -0.6 - headroom / row_height)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y", visible=False)
    legend(axes)


def _marks(axes: Axes, marks: Marks, name: str, rows: np.ndarray, base: np.ndarray, thickness: float) -> None:
    values, shade = floats(marks.values), marks.colour
    if marks.shape == "bar":
        axes.barh(rows, values, thickness, base, color=shade, label=name)
    elif marks.shape == "tick":
        axes.vlines(values, rows - 0.35, rows + 0.35, colors=shade, label=name, zorder=4)
    else:
        axes.scatter(values, rows, 64, color=shade, edgecolors="white", label=name, zorder=3)
    if marks.low is not None and marks.high is not None:
        low, high = (floats(end).clip(*axes.get_xlim()) for end in (marks.low, marks.high))
        ink, width = (INK, 1.2) if marks.shape == "bar" else (shade, 3.2)
        axes.hlines(rows, low, high, colors=ink, linewidth=width, alpha=0.6, capstyle="round")
        for end, given, arrow in ((low, marks.low, "<"), (high, marks.high, ">")):
            axes.scatter(np.where(end == floats(given), np.nan, end), rows, 40, color=ink, marker=arrow, clip_on=False)
    for row, text in zip(rows, marks.texts, strict=False):
        axes.annotate(label(text, 60), (1, row), (6, 0), axes.get_yaxis_transform(), "offset points", va="center")


def _route(plot: Route, axes: Axes) -> None:
    places, figure = layout.unit_places(plot), _figure(axes)
    weight = float(np.clip(30 / len(places) ** 0.5, 0.15, 1.6))
    axes.plot(*layout.route_line(plot).T, color=colour(0), linewidth=weight, rasterized=len(places) > MOST_VECTORS)
    if len(places) <= MOST_DOTS:
        axes.plot(*places.T, "o", color=INK, markersize=2.2 * weight, markeredgewidth=0)
    axes.plot(*places[0], "o", color=GOOD, markersize=8, label="Start")
    if not plot.closed:
        axes.plot(*places[-1], "s", color=BAD, markersize=7, label="End")

    # The labels are placed in pixels, of which an inch has 96.
    room, extent = (figure.get_size_inches() - (0.3, 0.8)) * 96, places.max(0)
    scale = min(*(room - (220, 4 * layout.LABEL_HEIGHT)) / np.maximum(extent, 1e-9), room[0])
    for stop, text, x, y, side in layout.place_labels(plot, scale, (room[0] - scale * extent[0]) / 2):
        axes.text(x, y, label(text), ha="left" if side > 0 else "right", va="center", fontsize=8.5)
        if np.hypot(*(places[stop] - (x, y))) * scale > layout.LABEL_HEIGHT:
            axes.plot(*np.transpose([places[stop], (x, y)]), color=MUTED, linewidth=0.5)
    low, high = (extent - room / scale) / 2, (extent + room / scale) / 2
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    axes.set_axis_off()
    legend(axes)
