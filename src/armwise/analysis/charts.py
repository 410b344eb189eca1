"""The charts of an analysis. Nothing is computed until one is drawn."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from armwise.analysis import history, tables
from armwise.analysis.estimates import Estimate, Span
from armwise.analysis.findings import MOST_CONTENDERS_DRAWN, Findings
from armwise.analysis.tables import worth_format
from armwise.analysis.wording import confidence, measured, signed_percent
from armwise.inference.posteriors import Array, Beta
from armwise.report import Chart
from armwise.report.colours import INK, REST, colour
from armwise.report.plot import Axis, Line, Lines, Marks, Rows, Rule

WIDEST_LIFT = 3.0


def main_charts(found: Findings) -> list[Chart]:
    test = found.test
    if not found.trials:
        return []
    title, caption = f"Each arm's {test.measure}", f"A dot is the {test.measure} in the table."
    if any(each.difference.low is not None for each in found.estimates):
        title += ", with the range of its gap to the control"
        caption += f" An arm whose {confidence(test)} range crosses the dotted line may not differ from the control."
    if len(tables.in_sight(found)) > MOST_CONTENDERS_DRAWN:
        caption += " The best arms are shown."
    charts = [Chart("intervals", title, caption=caption, wide=True, plot=partial(_intervals, found))]
    if found.figures.others:
        guarded = "A guardrail holds once its whole range lies on the harmless side of its limit."
        caption = guarded if test.settings.metrics.guardrails else ""
        charts.append(Chart("lifts", "Each metric's lift", caption=caption, wide=True, plot=partial(_lifts, found)))
    return [*charts, *shares_chart(found)] if found.shares_moved else charts


def shares_chart(found: Findings) -> list[Chart]:
    if len(found.test.period_names) < 2:
        return []
    caption = f"The share of the {found.test.words.units} that each arm really got."
    return [Chart("shares", "Shares over time", caption=caption, wide=True, plot=partial(_shares, found))]


def finer_charts(found: Findings) -> list[Chart]:
    if not found.trials:
        return []
    caption = f"How likely each {found.test.measure} is, at face value. The ranges allow for more doubt than this."
    charts = [Chart("posteriors", "The curves behind P(best)", caption=caption, plot=partial(_posteriors, found))]
    if len(found.test.period_names) > 1 and len(found.arms) - len(found.with_status("breached")) > 1:
        caption = "It can swing far between equal arms, which is why it does not decide."
        caption += "" if found.changed_at is None else " It starts afresh where the results changed."
        charts.append(Chart("p_best", "P(best) over time", caption=caption, plot=partial(_p_best, found)))
    return charts if found.shares_moved else [*charts, *shares_chart(found)]


def _worth_axis(found: Findings) -> Axis:
    label = found.test.measure.capitalize() + (" (lower is better)" if found.test.settings.minimize else "")
    return Axis(label, "percent" if found.test.is_rate else "amount")


def _intervals(found: Findings) -> Rows:
    drawn = {*found.shown(MOST_CONTENDERS_DRAWN)}
    arms, base = [at for at in tables.in_sight(found) if at in drawn], found.worths[found.test.control]
    values, low, high = zip(*(_as_worths(found.estimate(at), base) for at in arms), strict=True)
    marks = Marks("", values, [*map(colour, arms)], low=low, high=high, texts=[*map(worth_format(found), values)])
    rules = [] if base is None else [Rule(base)]
    return Rows(_worth_axis(found), [found.test.names[at] for at in arms], [marks], rules)


def _as_worths(shown: Estimate, base: float | None) -> Span:
    """The range of an arm's gap, laid off from the control's worth."""
    if base is None:
        return Span(shown.worth)
    _, *ends = _within_reach(shown.lift) if shown.is_relative else shown.difference
    scale = base if shown.is_relative else 1
    return Span(shown.worth, *(None if end is None else base + scale * end for end in ends))


def _lifts(found: Findings) -> Rows:
    test, others, marks = found.test, found.figures.others, []
    for at in found.shown():
        if at != test.control:
            lifts = [found.estimate(at).lift]
            lifts += [Estimate.of(metric["arms"][at], None).lift for metric in others]
            marks.append(lift_marks(test.names[at], lifts, colour(at)))
    if test.settings.metrics.guardrails:
        marks.append(Marks("limit", [None, *(metric.get("limit") for metric in others)], INK, shape="tick"))
    axis = Axis(f"Lift over {test.labels[test.control]}", "percent")
    return Rows(axis, [measured(test), *(metric["metric"] for metric in others)], marks, [Rule(0)])


def lift_marks(name: str, lifts: Sequence[Span], hue: str) -> Marks:
    values, low, high = zip(*map(_within_reach, lifts), strict=True)
    return Marks(name, values, hue, low=low, high=high, texts=[*map(signed_percent, values)])


def _within_reach(lift: Span) -> Span:
    """A very long range runs off the chart, so that it does not squeeze the others."""
    if lift.value is None or lift.low is None:
        return lift
    endless = lift.high is None or lift.high > max(WIDEST_LIFT, 2 * lift.value)
    return lift._replace(high=math.inf) if endless else lift


def _posteriors(found: Findings) -> Lines:
    curves = {at: curve for at in found.shown() if (curve := _density(found, at))}
    tallest = max((height.max() for _, height in curves.values()), default=0)
    lines = [
        # A nearly flat curve must not squeeze the others into a spike.
        Line(found.test.names[at], x, y, colour(at), low=0 * y, high=y, set_scale=bool(y.max() > tallest / 30))
        for at, (x, y) in curves.items()
    ]
    return Lines(_worth_axis(found), Axis(kind="hidden", low=0), lines)


def _density(found: Findings, arm: int) -> tuple[Array, Array] | None:
    """The arm's posterior, as firm as it is, about the worth that the table shows."""
    own, worth = found.posterior[[arm]], found.worths[arm]
    if worth is None:
        return None
    parameters, mean = own.parameters.copy(), worth / found.arms[arm].get("value", 1)
    if isinstance(own, Beta):
        parameters[:2, 0] = 1 + (parameters[:2].sum() - 2) * np.clip([mean, 1 - mean], 0, 1)
    else:
        parameters[0] = mean
    own = own.with_parameters(parameters)
    (low,), (high,) = own.span()
    points = (low + high) / 2 + (high - low) / 2 * np.sinh(np.linspace(-4, 4, 241)) / np.sinh(4)
    x, mass = own.worth(points[None])[0], own.density(points[None])[0] * np.gradient(points)
    share = mass.cumsum() / mass.sum()
    keep = (share > 2e-4) & (share < 1 - 2e-4) & (np.gradient(x) > 0)
    return (x[keep], mass[keep] / np.gradient(x)[keep]) if keep.any() else None


def _p_best(found: Findings) -> Lines:
    _, ends = history.checkpoints(found.test)
    (axis, x), chances = history.times(found.test, ends - 1), history.p_best_over_time(found, ends)
    drawn = [at for at in found.shown() if found.arms[at]["status"] != "breached"]
    lines = [Line(found.test.names[at], x, chances[:, at], colour(at), dots=len(x) < 20) for at in drawn]
    return Lines(axis, Axis(kind="percent", low=0, high=1), lines)


def _shares(found: Findings) -> Lines:
    _, ends = history.checkpoints(found.test)
    axis, x = history.times(found.test, np.append(0, ends[:-1]))
    return stacked_shares(axis, x, history.shares_over_time(found.test, ends), found.test.names, found.shown())


def stacked_shares(axis: Axis, x: Sequence[float], shares: Array, names: Sequence[str], drawn: Sequence[int]) -> Lines:
    """`shares` are [period, arm]. The arms that are not `drawn` make one band."""
    lines = [Line(names[at], x, shares[:, at], colour(at)) for at in drawn]
    if (rest := np.where(shares.any(-1), 1 - shares[:, drawn].sum(-1), 0)).max() > 0.001:
        lines.append(Line("the rest", x, rest, REST))
    return Lines(axis, Axis(kind="percent", low=0, high=1), lines, stacked=True)
