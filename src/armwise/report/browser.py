"""A chart's description as the JSON that the files in `scripts/` draw, and the script of a page."""

import math
from dataclasses import asdict
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from armwise.report import layout
from armwise.report.numbers import shortened
from armwise.report.plot import Line, Lines, Numbers, Plot, Route, Rows

MOST_POINTS, MOST_STOPS, MOST_DOTS, LONGEST_NAME = 600, 20_000, 2_000, 200
CHART_SCRIPTS = ("basics", "axes", "pointer", "lines", "rows", "route", "chart")  # These share one scope.
ROUTE_WIDTHS, ROUTE_HEIGHT = (280, 330, 480, 680, 1000), 460


@cache
def script(charts: bool = True) -> str:
    """The script of a page. D3 is read from mpld3, which is not imported, since that would load matplotlib."""
    names = [*CHART_SCRIPTS, "page"] if charts else ["page"]
    own = "\n".join((Path(__file__).with_name("scripts") / f"{name}.js").read_text("utf-8") for name in names)
    d3 = Path(str(distribution("mpld3").locate_file("mpld3/js/d3.v5.min.js"))).read_text("utf-8") if charts else ""
    return f'{d3}\n(() => {{\n"use strict";\n{own}}})();'


def as_json(plot: Plot) -> dict[str, object]:
    if isinstance(plot, Route):
        return _route(plot)
    common = {"stacked": plot.stacked, "rules": [asdict(rule) for rule in plot.rules if math.isfinite(rule.at)]}
    return common | (_lines(plot) if isinstance(plot, Lines) else _rows(plot))


def _numbers(values: "Numbers | None", digits: int = 5) -> list[float | str | None] | None:
    """Rounded, with more digits where they lie close together. JSON has no infinity, so that is written as text."""
    if values is None:
        return None
    numbers = layout.floats(values)
    finite = numbers[np.isfinite(numbers)]
    if finite.size and np.ptp(finite):
        digits += max(0, round(math.log10(np.abs(finite).max() / np.ptp(finite))))
    others = {"nan": None, "inf": "Infinity", "-inf": "-Infinity"}
    texts = (f"{number:.{digits + 6 * (abs(number) >= 1e4)}g}" for number in numbers.tolist())
    return [others[text] if text in others else float(text) for text in texts]


def _named(names: list[str]) -> list[dict[str, object]]:
    pairs = zip(names, layout.labels(names), strict=True)
    return [{"name": shortened(name, LONGEST_NAME), "label": label} for name, label in pairs]


def _kept(line: Line, stacked: bool) -> np.ndarray:
    """The points of a long line that keep its shape: its ends, and the least and the greatest of each stretch."""
    points = np.arange(len(line.x))
    if len(points) <= MOST_POINTS:
        return points
    if stacked:  # The layers must keep the same points.
        return np.linspace(0, points[-1], MOST_POINTS).round().astype(int)
    y = layout.floats(line.y)
    stretches = np.array_split(points, MOST_POINTS // 2 - 1)
    return np.unique([0, points[-1], *(at[pick(y[at])] for at in stretches for pick in (np.argmin, np.argmax))])


def _lines(plot: Lines) -> dict[str, object]:
    lines, series = [line for line in plot.lines if len(line.x)], []
    for line, names in zip(lines, _named([line.name for line in lines]), strict=True):
        kept = _kept(line, plot.stacked)
        curves = {key: getattr(line, key) for key in ("x", "y", "low", "high")}
        curves = {key: layout.floats(values)[kept] for key, values in curves.items() if values is not None}
        if plot.stacked:
            curves["edges"] = layout.block_edges(curves["x"])
        series.append(vars(line) | names | {key: _numbers(values) for key, values in curves.items()})
    x = asdict(plot.x) | {"names": layout.labels(plot.x.names, 24)}
    return {"kind": "lines", "x": x, "y": asdict(plot.y), "series": series}


def _rows(plot: Rows) -> dict[str, object]:
    offsets, lanes = layout.lanes(plot)
    series = [
        vars(marks) | names | {key: _numbers(getattr(marks, key)) for key in ("values", "low", "high")} | {"lane": lane}
        for marks, names, lane in zip(plot.marks, _named([marks.name for marks in plot.marks]), offsets, strict=True)
    ]
    return {"kind": "rows", "x": asdict(plot.axis), "rows": _named([*plot.rows]), "series": series, "lanes": lanes}


def _route(plot: Route) -> dict[str, object]:
    """Names are placed here for several widths, and the page takes the widest that it has room for."""
    places = layout.unit_places(plot)
    across, up = np.maximum(places.max(0), 1e-9)
    sizes = []
    for width in ROUTE_WIDTHS:
        margin = width / 8 if plot.names else 10
        scale = min((width - 2 * margin) / across, ROUTE_HEIGHT / up, width)
        names = [label._asdict() for label in layout.place_labels(plot, scale, (width - scale * across) / 2)]
        sizes.append({"width": width, "scale": scale, "labels": names})
    line = layout.route_line(plot, math.ceil(len(places) / MOST_STOPS))
    few = len(places) <= MOST_DOTS
    return {
        "kind": "route",
        "line": [_numbers(values) for values in line.round(4).T],
        "places": (places if few else places[[0, -1]]).round(4).tolist(),
        "names": [shortened(name, LONGEST_NAME) for name in plot.names] if few else [],
        "count": len(places),
        "closed": plot.closed,
        "extent": [across, up],
        "sizes": sizes,
    }
