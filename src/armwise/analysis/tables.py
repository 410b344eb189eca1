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
from armwise.records import Compared, MetricResult
from armwise.report import Block, TableBlock
from armwise.report.colours import colour
from armwise.report.numbers import amount, percent

Show = Callable[[float | None], str]
Columns = dict[str, Callable[[int], str]]
NEARLY_SURE = 0.9999
MOST_IN_ORDER, BEST_OF_MANY = 12, 5
COMPARISON = ("Control", "This arm", "Lift", "Range of the lift")


def arm_tables(found: Findings) -> list[TableBlock]:
    """Each arm's counts, its worth and its lift. Of many arms, those that are out go in a second table."""
    columns, terms = _columns(found)
    first = in_sight(found)
    rest = sorted({*range(len(found.arms))} - {*first}, key=found.merit, reverse=True)
    main = _table(found, first, columns, terms)
    return [main, replace(_table(found, rest, columns, {}), in_terminal=False)] if rest else [main]


def _columns(found: Findings) -> tuple[Columns, dict[str, str]]:
    """The columns of the main table, and what their names mean."""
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
        columns[measure] = lambda at: show(shown[at].worth)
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
    goes_on = found.advice.decision == "continue" and test.rolled_out is None and not test.settings.final
    if not test.archived and (test.live or goes_on):
        columns["Next share"] = lambda at: percent(arms[at]["next_share"], 0)
    return columns, terms


def finer_table(found: Findings) -> list[Block]:
    """The counted means where they were adjusted, and P(best). A terminal leaves these to the JSON."""
    test, arms, show = found.test, found.arms, worth_format(found)
    columns: Columns = {"Arm": lambda at: test.names[at]}
    if found.adjusted:
        columns["As counted"] = lambda at: show(arms[at].get("worth", arms[at]["mean"]))
    out = {*found.with_status("breached", "paused", "retired")}
    # P(best) makes no allowance for an obstacle, and would contradict the ranges that do.
    if test.rolled_out is None and not test.contextual and found.obstacle is None:
        columns["P(best)"] = lambda at: "out of the test" if at in out else percent(min(found.chances[at], NEARLY_SURE))
    terms = {
        "P(best)": "The chance that the arm is the best, with the results taken at face value. It steers the shares "
        "and never decides, since luck alone often takes it past 95% in a test that is checked every day. The range "
        "of the lift allows for that."
    }
    table = replace(_table(found, in_order(found), columns, terms), in_terminal=False)
    return [table] if len(columns) > 1 and found.trials else []


def in_order(found: Findings) -> list[int]:
    """The arms in their own order or, where there are many, from the best down."""
    arms = [*range(len(found.arms))]
    return arms if len(arms) <= MOST_IN_ORDER else sorted(arms, key=found.merit, reverse=True)


def in_sight(found: Findings) -> list[int]:
    """The arms of the main table, in order. Of many, they are the best few and those that the decision is about."""
    order = in_order(found)
    if len(order) <= MOST_IN_ORDER:
        return order
    named = {found.test.control, found.test.rolled_out, found.chosen}
    kept = {*order[:BEST_OF_MANY], *named, *found.with_status("contending", "winner")}
    return [at for at in order if at in kept]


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
    scale = 100 if found.test.is_rate else 1
    sizes = [abs(each.worth) / 10 for each in found.estimates if each.worth] or [0.1]
    size = max(min(sizes), max(sizes) / 10)
    gaps = [each.difference for each in found.estimates]
    widths = [(high - low) / 2 for _, low, high in gaps if low is not None and high is not None and high > low]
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
    columns = ["Other metrics", "Arm", "Finding", *COMPARISON]
    terms = comparison_terms(found)
    if found.test.settings.metrics.guardrails:
        terms["Finding"] = "A guardrail holds, or is breached, once the whole range is on one side of its limit."
        if found.with_status("breached"):
            terms["Finding"] += " An earlier breach stands, even if later results have left the finding unresolved."
    return [TableBlock(columns, rows, text_columns=3, terms=terms)] if rows and found.trials else []


def _title(metric: MetricResult) -> str:
    return f"{metric['metric']} (limit {metric['limit'] * 100:+g}%)" if "limit" in metric else metric["metric"]


def _comparison(found: Findings, metric: MetricResult, at: int) -> list[str]:
    arm, control = metric["arms"][at], metric["arms"][found.test.control]
    figures = comparison(*beside_control(arm, control), metric["metric"] in found.figures.rates)
    return [arm.get("status") or finding(arm, "lower", "higher"), *figures]


def comparison(control: float | None, shown: Estimate, is_rate: bool) -> list[str]:
    """The cells of the columns in `COMPARISON`. Where a lift means nothing, the difference takes its place."""
    decimals = max(2, -math.floor(math.log10(abs(control or 1))))
    means = [percent(mean, decimals) if is_rate else amount(mean, 4) for mean in (control, shown.worth)]
    (gap, low, high), signed = change_of(shown)
    return [*means, signed(gap), interval(signed, low, high)]


def comparison_terms(found: Findings) -> dict[str, str]:
    """Says why the means in the columns of `COMPARISON` may not be those over the whole test."""
    if found.test.live:
        return {"Control": "Its result while the arm ran too. Once some results are final, only those count here."}
    if found.adjusted or found.shares_moved:
        return {"Control": f"Its result while the arm ran too, with the same kinds of {found.test.words.unit}."}
    return {}


def finding(arm: Compared, fell: str, rose: str) -> str:
    """The word for a range that lies wholly on one side of zero."""
    if (arm["difference_low"] or 0) > 0:
        return rose
    return fell if (arm["difference_high"] or 0) < 0 else "unclear"
