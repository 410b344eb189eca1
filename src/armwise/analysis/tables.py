"""The tables of an analysis: the arms, their further metrics, and the finer figures that are folded away."""

import math
from collections.abc import Callable
from dataclasses import replace

from armwise.analysis.estimates import Estimate, beside_control
from armwise.analysis.findings import Findings
from armwise.analysis.wording import (
    arm_name,
    change_of,
    confidence,
    interval,
    short_measure,
    signed_amount,
    signed_percent,
)
from armwise.records import MetricResult
from armwise.report import Block, TableBlock
from armwise.report.colours import colour
from armwise.report.numbers import MISSING, amount, percent

Show = Callable[[float | None], str]
Columns = dict[str, Callable[[int], str]]
NEARLY_SURE = 0.9999
MOST_IN_ORDER = 12
"""With more arms the best come first, and a terminal gets the main table alone."""


def arm_tables(found: Findings) -> list[TableBlock]:
    """Each arm's counts, its worth and its lift. Of many arms, the worst that are out go in a second table."""
    test, words, arms, shown = found.test, found.test.words, found.arms, found.estimates
    show, control, terms = worth_format(found), arm_name(found, test.control), {"Arm": "A version that is tested."}
    columns: Columns = {
        "Arm": lambda at: _label(found, at),
        words.units.title(): lambda at: f"{arms[at]['trials']:,.0f}",
    }
    if test.binary:
        columns[words.rewards.capitalize()] = lambda at: f"{arms[at]['total']:,.0f}"
    if test.settings.values:
        columns["Value"] = lambda at: f"{arms[at]['value']:,.10g}"
    measure = f"Adjusted {short_measure(test)}" if found.adjusted else short_measure(test)
    measure = measure[0].upper() + measure[1:]
    if found.trials:
        columns[measure] = lambda at: show(shown[at].worth.value)
    if found.adjusted:
        terms[measure] = f"What each arm would have got at the same times and with the same kinds of {words.unit}."
        if test.rolled_out is not None:
            terms[measure] += " It leaves out the time since the roll-out."

    if compared := [each for each in shown if each.difference.value is not None]:
        relative = all(each.is_relative for each in compared)
        name, signed = ("Lift", signed_percent) if relative else ("Difference", signed_amount)
        gaps = [each.lift if relative else each.difference for each in shown]
        columns[name] = lambda at: "control" if at == test.control else signed(gaps[at].value)
        terms[name] = f"How far the {test.measure} is above or below that of {control}."
        if any(gap.low is not None for gap in gaps):
            span = f"Range of the {name.lower()}"
            columns[span] = lambda at: "" if at == test.control else interval(signed, *gaps[at][1:])
            terms[span] = f"Where the true {name.lower()} lies, with {confidence(test)} confidence."
    if not test.archived and (test.live or (found.advice.decision == "continue" and not test.settings.final)):
        columns["Next share"] = lambda at: percent(arms[at]["next_share"], 0)
    order, named = in_order(found), {test.control, test.rolled_out, found.chosen}
    kept = {*order[:MOST_IN_ORDER], *named, *found.with_status("contending", "winner")}
    first, rest = [at for at in order if at in kept], [at for at in order if at not in kept]
    if not rest:
        return [_table(found, first, columns, terms)]
    terms["Arm"] += f" The details list {len(rest):,} more, which are out of the running."
    return [_table(found, first, columns, terms), _table(found, rest, columns, {})]


def finer_table(found: Findings) -> list[Block]:
    """Each worth's own range, the counted means where they were adjusted, and the chances."""
    test, arms, show = found.test, found.arms, worth_format(found)
    if not found.trials:
        return []
    columns: Columns = {"Arm": lambda at: test.names[at]}
    if any(each.worth.low is not None for each in found.estimates):
        columns[f"Range of the {test.measure}"] = lambda at: interval(show, *found.estimates[at].worth[1:])
    if found.adjusted:
        columns["As counted"] = lambda at: show(arms[at].get("worth", arms[at]["mean"]))
    out = {*found.with_status("breached", "paused", "retired")}
    if test.rolled_out is None and not test.contextual:
        columns["P(best)"] = lambda at: "out of the test" if at in out else percent(min(found.chances[at], NEARLY_SURE))
    if "P(best)" in columns and len(arms) > 2 and found.changed_at is None:
        columns["P(beats control)"] = lambda at: MISSING if at in out else percent(arms[at]["p_beats_control"])
    terms = {
        "P(best)": "The chance that the arm is the best. It steers the shares and never decides, since luck alone "
        "often takes it past 95% in a test that is checked every day.",
        "P(beats control)": "The same, against the control alone.",
    }
    table = replace(_table(found, in_order(found), columns, terms), in_terminal=len(arms) <= MOST_IN_ORDER)
    return [table] if len(columns) > 1 else []


def in_order(found: Findings) -> list[int]:
    """The arms in their own order or, where there are many, from the best down."""
    arms, sign = [*range(len(found.arms))], 1 if found.test.settings.minimize else -1
    worths = [math.inf if each.worth.value is None else sign * each.worth.value for each in found.estimates]
    return arms if len(arms) <= MOST_IN_ORDER else sorted(arms, key=lambda at: worths[at])


def _table(found: Findings, arms: list[int], columns: Columns, terms: dict[str, str]) -> TableBlock:
    chosen = found.chosen if found.test.rolled_out is None else found.test.rolled_out
    rows = [[cell(at) for cell in columns.values()] for at in arms]
    highlight, colours = arms.index(chosen) if chosen is not None and chosen in arms else None, [*map(colour, arms)]
    return TableBlock([*columns], rows, highlight=highlight, terms=terms, colours=colours)


def _label(found: Findings, at: int) -> str:
    """An arm that a guardrail stops is never marked as the winner."""
    status, standing, name = found.arms[at]["status"], found.advice.standings[at], found.test.labels[at]
    if at == found.test.rolled_out:
        return f"{name} (rolled out)"
    still_served = found.arms[at]["next_share"] > found.test.settings.holdback + 1e-9
    if status == "beaten" or (status == "dropped" and still_served):
        return f"{name} (shown to be worse)"
    if status == "winner" and standing in ("breached", "held_back"):
        return f"{name} ({standing.replace('_', ' ')})"
    return name if status == "contending" else f"{name} ({status})"


def worth_format(found: Findings) -> Show:
    """One number of decimals, enough to show the narrowest range and to work out a lift."""
    worths, scale = [each.worth for each in found.estimates], 100 if found.test.is_rate else 1
    sizes = [abs(each.value) / 10 for each in worths if each.value] or [0.1]
    size = max(min(sizes), max(sizes) / 10)
    widths = [high - low for _, low, high in worths if low is not None and high is not None and high > low]
    decimals = max(0, 1 - math.floor(math.log10(scale * min([size, *widths]))))
    if found.test.is_rate:
        return lambda value: percent(value, min(decimals, 12))
    return lambda value: amount(value) if value is None or decimals > 8 else f"{value:,.{decimals}f}"


def metric_table(found: Findings) -> list[Block]:
    """Each arm's lift on every metric but the primary one."""
    control = found.test.control
    rows = [
        [_title(metric), found.test.labels[at], *_comparison(found, metric, at)]
        for metric in found.figures.others
        for at in range(len(found.arms))
        if at != control
    ]
    columns = ["Other metrics", "Arm", "Finding", "Control", "This arm", "Lift", "Range of the lift"]
    terms = {"Finding": "A guardrail holds, or is breached, once the whole range is on one side of its limit."}
    guarded = bool(found.test.settings.metrics.guardrails)
    return [TableBlock(columns, rows, text_columns=3, terms=terms if guarded else {})] if rows and found.trials else []


def _title(metric: MetricResult) -> str:
    return f"{metric['metric']} (limit {metric['limit'] * 100:+g}%)" if "limit" in metric else metric["metric"]


def _comparison(found: Findings, metric: MetricResult, at: int) -> list[str]:
    arm, control = metric["arms"][at], metric["arms"][found.test.control]
    shown, rate = beside_control(arm, control), metric["metric"] in found.figures.rates
    means = [
        f"{amount(mean * 100)}%" if rate and mean is not None else amount(mean, 4)
        for mean in (control["mean"], shown.worth.value)
    ]
    (gap, low, high), signed = change_of(shown)
    return [arm.get("status") or _finding(shown), *means, signed(gap), interval(signed, low, high)]


def _finding(shown: Estimate) -> str:
    if (shown.difference.low or 0) > 0:
        return "higher"
    return "lower" if (shown.difference.high or 0) < 0 else "unclear"
