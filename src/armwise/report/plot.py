"""The description of a chart, as plain data. `drawing.py` draws it with matplotlib, and `browser.py` in a page.

Names are given whole, since the renderers shorten them. A value that is `None` or NaN is left out.
"""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal, TypeAlias

from armwise.report.colours import INK, MUTED

if TYPE_CHECKING:
    import numpy as np

Numbers: TypeAlias = "Sequence[float | None] | np.ndarray"


@dataclass(frozen=True)
class Axis:
    """A scale, which fits the data at each end that `low` and `high` leave open.

    A `percent` is given as a share of 1, and a `date` in seconds since 1970. A `hidden` axis shows no figures.
    With `names`, the values 0, 1, 2 and so on are shown as those names.
    """

    label: str = ""
    kind: Literal["amount", "count", "percent", "date", "hidden"] = "amount"
    _: KW_ONLY
    low: float | None = None
    high: float | None = None
    log: bool = False
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Rule:
    """A dotted reference line across the chart, at a value of the measure or, if `on_x`, of a `Lines` chart's x."""

    at: float
    label: str = ""
    colour: str = MUTED
    on_x: bool = False


@dataclass(frozen=True)
class Line:
    """A named curve whose x rises, shaded from `low` to `high`. With `steps`, a value holds until the next x.

    A line that does not `set_scale` may run off the chart, so that it does not flatten the others.
    """

    name: str
    x: Numbers
    y: Numbers
    colour: str = INK
    _: KW_ONLY
    low: "Numbers | None" = None
    high: "Numbers | None" = None
    dash: Literal["solid", "dashed", "dotted"] = "solid"
    steps: bool = False
    dots: bool = False
    set_scale: bool = True


@dataclass(frozen=True)
class Lines:
    """Curves, each labelled at its end. If `stacked`, they share their x and are drawn as a block for each x."""

    x: Axis
    y: Axis
    lines: Sequence[Line]
    rules: Sequence[Rule] = ()
    stacked: bool = False


@dataclass(frozen=True)
class Marks:
    """A value for each row: a dot on its interval from `low` to `high`, a bar from zero, or a tick across the row.

    `colour` is one colour or one for each row. An interval's end may be infinite. `texts` are written beside the
    marks, so that a chart can show the very figures of a table. Marks with a name appear in the legend.
    """

    name: str
    values: Numbers
    colour: str | Sequence[str] = INK
    _: KW_ONLY
    shape: Literal["dot", "bar", "tick"] = "dot"
    low: "Numbers | None" = None
    high: "Numbers | None" = None
    texts: Sequence[str] = ()


@dataclass(frozen=True)
class Rows:
    """Named rows along one axis, as tall as they need. Bars and intervals share a row's height unless `stacked`."""

    axis: Axis
    rows: Sequence[str]
    marks: Sequence[Marks]
    rules: Sequence[Rule] = ()
    stacked: bool = False


@dataclass(frozen=True)
class Route:
    """A path through places, drawn to scale and without axes. It returns to the first place if it is `closed`.

    A leg that spans more than `widest_leg` of x is left out, since it goes round the back of the globe.
    """

    x: Numbers
    y: Numbers
    names: Sequence[str] = ()
    closed: bool = True
    widest_leg: float = math.inf


Plot = Lines | Rows | Route


def time_axis(periods: Sequence[str], label: str = "Period") -> tuple[Axis, list[float]]:
    """An axis for these periods, and the x of each: its date if all are rising ISO dates, and otherwise its place."""
    try:
        moments = [datetime.fromisoformat(period) for period in periods]
    except ValueError:
        moments = []
    seconds = [moment.replace(tzinfo=UTC).timestamp() for moment in moments]
    if seconds and seconds == sorted(set(seconds)):
        return Axis(kind="date"), seconds
    return Axis(label, "count", names=periods), [*range(len(periods))]
