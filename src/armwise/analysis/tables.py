"""The tables of an analysis: its metrics and its arms."""

import math
from collections.abc import Callable
from typing import Any

from armwise.analysis import wording
from armwise.analysis.findings import Findings
from armwise.analysis.wording import interval, signed_amount, signed_percent
from armwise.report import Block, TableBlock
from armwise.report.numbers import MISSING, amount, percent

Show = Callable[[float | None], str]


def metric_table(found: Findings) -> list[Block]:
    """Every metric's lift for every arm, where there are several metrics."""
    if not found.figures.others:
        return []
    rows = [
        [metric["metric"], _role(metric), arm["arm"], _finding(found, metric, at), *_comparison(found, metric, arm)]
        for metric in found.metrics
        for at, arm in enumerate(metric["arms"])
        if at != found.test.control
    ]
    return [
        TableBlock(["Metric", "Role", "Arm", "Finding", "Control", "Mean", "Lift", "Interval"], rows, text_columns=4)
    ]


def _role(metric: dict[str, Any]) -> str:
    return f"guardrail {metric['limit'] * 100:+g}%" if "limit" in metric else metric["role"]


def _finding(found: Findings, metric: dict[str, Any], at: int) -> str:
    arm = metric["arms"][at]
    if "status" in arm:
        return str(arm["status"])
    fell, rose = "lower", "higher"
    if metric["role"] == "primary":
        fell, rose = ("better", "worse") if found.test.settings.minimize else ("worse", "better")
    return rose if (arm["difference_low"] or 0) > 0 else fell if (arm["difference_high"] or 0) < 0 else "unclear"


def _comparison(found: Findings, metric: dict[str, Any], arm: dict[str, Any]) -> list[str]:
    """The control's mean, the arm's, and the lift with its interval; or the difference, where there is no lift."""
    rate = metric["metric"] in found.figures.rates or (metric["role"] == "primary" and found.test.binary)
    means = metric["arms"][found.test.control]["mean"], arm["mean"]
    shown = [MISSING if mean is None else f"{amount(mean * 100)}%" if rate else amount(mean, 4) for mean in means]
    key, signed = ("lift", signed_percent) if wording.lift_tells(arm) else ("difference", signed_amount)
    return [*shown, signed(arm[key]), interval(signed, arm[f"{key}_low"], arm[f"{key}_high"])]


def arm_tables(found: Findings) -> list[Block]:
    """Each arm's own figures on the primary metric, and its comparison with the control."""
    test = found.test
    show, worth = _formats(found)
    goal = "" if test.shares is not None or test.settings.goal == "fixed" else f" ({test.settings.goal})"
    labels = {arm["arm"]: _label(arm, each) for arm, each in zip(found.arms, found.advice.standings, strict=True)}
    main: dict[str, Callable[[dict[str, Any]], str]] = {
        "Arm": lambda arm: labels[arm["arm"]],
        "Trials": lambda arm: f"{arm['trials']:,.0f}",
        "Rate" if test.binary else "Ratio" if test.reads_as_ratio else "Mean": lambda arm: show(arm["mean"]),
        "Interval": lambda arm: interval(show, arm["low"], arm["high"]),
    }
    if wording.shows_adjusted(found):
        main["Adjusted"] = lambda arm: show(arm["adjusted_mean"])
    if test.settings.values:
        main |= {"Value": lambda arm: f"{arm['value']:,.10g}", "Worth": lambda arm: worth(arm["worth"])}
    main["P(best)"] = lambda arm: percent(arm["p_best"])
    if not test.settings.final:
        main[f"Next share{goal}"] = lambda arm: percent(arm["next_share"])

    relative = all(wording.lift_tells(arm) for arm in found.arms if arm["difference"] is not None)
    key, signed = ("lift", signed_percent) if relative else ("difference", signed_amount)
    control = found.arms[test.control]
    versus: dict[str, Callable[[dict[str, Any]], str]] = {
        "Arm": lambda arm: arm["arm"],
        key.title(): lambda arm: "control" if arm is control else signed(arm[key]),
        "Interval": lambda arm: "" if arm is control else interval(signed, arm[f"{key}_low"], arm[f"{key}_high"]),
        "P(beats control)": lambda arm: "" if arm is control else percent(arm["p_beats_control"]),
    }
    if any(arm["expected_loss"] is not None for arm in found.arms):
        versus["Expected loss"] = lambda arm: worth(arm["expected_loss"])
    arms = found.arms if len(found.arms) <= 12 else sorted(found.arms, key=lambda arm: -arm["p_best"])
    chosen = test.control if found.advice.decision == "keep" else found.advice.ship
    best = None if chosen is None else arms.index(found.arms[chosen])
    return [
        TableBlock(list(columns), [[cell(arm) for cell in columns.values()] for arm in arms], highlight=best)
        for columns in (main, versus)
    ]


def _label(arm: dict[str, Any], standing: str) -> str:
    """An arm that a guardrail stops is never marked as the winner."""
    stopped = arm["status"] == "winner" and standing in ("breached", "held_back")
    status = standing.replace("_", " ") if stopped else arm["status"]
    return arm["arm"] if status == "contending" else f"{arm['arm']} ({status})"


def _formats(found: Findings) -> tuple[Show, Show]:
    """For means and for worths: one number of decimals, enough to show the narrowest interval."""
    test = found.test

    def format_for(factor: float, unit: str) -> Show:
        sizes = [abs(arm["mean"]) / 10 for arm in found.arms if arm["mean"]] or [0.1]
        widths = [arm["high"] - arm["low"] for arm in found.arms if None not in (arm["low"], arm["high"])]
        decimals = max(0, 1 - math.floor(math.log10(factor * min(max(sizes), *filter(None, widths), math.inf))))
        scale = 100 if unit else 1
        if decimals > 8:
            return lambda value: MISSING if value is None else f"{amount(value * scale)}{unit}"
        return lambda value: MISSING if value is None else f"{value * scale:,.{decimals}f}{unit}"

    show = format_for(100, "%") if test.binary else format_for(1, "")
    return show, format_for(min(test.settings.values), "") if test.settings.values else show
