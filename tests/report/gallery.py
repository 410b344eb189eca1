"""A made-up report with every kind of chart, and with names and numbers that are hard to show."""

import math
from dataclasses import dataclass

import numpy as np

from armwise.report import Chart, Details, Document, Result, TableBlock, Text
from armwise.report.colours import colour
from armwise.report.plot import Axis, Line, Lines, Marks, Route, Rows, Rule, time_axis

AWKWARD = ["</script><b>", "a.b['c']", '"', "__proto__", "_$x$ {{ 1 }}", "datum.x + 1"]
LONG = "A headline that goes on and on " * 4 + "x" * 26
DAYS, SECONDS = time_axis([f"2025-03-{day:02}" for day in (1, 2, 3, 4, 5, 10, 11, 12)])
RISING = np.arange(1, 9) / 100
PLACES = np.random.default_rng(0).normal(size=(2, 30)) ** 3


def lines(names, slopes):
    return [Line(name, SECONDS, RISING * slopes[at], colour(at)) for at, name in enumerate(names)]


PLOTS = {
    "rates": Lines(DAYS, Axis("Rate", "percent", low=0), lines(["red", "green", "blue", "far"], [1, 1.01, 1.02, 10])),
    "awkward": Lines(
        DAYS, Axis(), lines(AWKWARD, range(6)), [Rule(0.2, "limit"), Rule(SECONDS[4], "changed", on_x=True)]
    ),
    "shares": Lines(DAYS, Axis(kind="percent", low=0), lines([LONG + "1", LONG + "2", "c"], [1, 2, 3]), stacked=True),
    "lifts": Rows(
        Axis("Lift", "percent", low=-1, high=1),
        ["orders", LONG],
        [
            Marks("b", [0.1, 0.5], colour(1), low=[0, 0.2], high=[0.2, math.inf], texts=["+10%", "+50%"]),
            Marks("c", [None, -0.2], colour(2), low=[None, -0.5], high=[None, 0.1]),
            Marks("limit", [-0.05, None], shape="tick"),
        ],
        [Rule(0, "no change")],
    ),
    "bars": Rows(Axis(), ["x", "y"], [Marks("", [3, -1], [colour(0), colour(1)], shape="bar", texts=["3", "-1"])]),
    "one_point": Lines(time_axis(["2025-03-01"])[0], Axis(log=True), [Line("a", SECONDS[:1], [0.5])]),
    "no_values": Lines(time_axis(["w1", "w2"])[0], Axis(), [Line("a", [0, 1], [None, math.nan]), Line("b", [], [])]),
    "route": Route(*PLACES, [f"Warehouse {number}" for number in range(30)], closed=False),
}


@dataclass(repr=False)
class Gallery(Result):
    def to_dict(self):
        return {}

    def document(self):
        columns = ["Arm", *(f"Figure {number}" for number in range(7))]
        rows = [[name, *["570,000"] * 7] for name in (LONG, AWKWARD[0])]
        table = TableBlock(columns, rows, terms={"Figure 1": "A made-up count."}, colours=[colour(0), colour(1)])
        first, *others = (Chart(name, name, plot=lambda plot=plot: plot) for name, plot in PLOTS.items())
        wider = TableBlock(columns * 3, [row * 3 for row in rows])
        return Document("Gallery", LONG, [Text(LONG, "lead"), first, table, Details("More", [*others, wider])])
