"""The result of `evaluate`, as JSON and as a document."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from armwise.evaluation import charts
from armwise.evaluation.figures import ESTIMATORS, Figures
from armwise.report import Block, Details, Document, Heading, Result, TableBlock, Text
from armwise.report.numbers import MISSING, amount, percent, shortened
from armwise.tables.columns.names import counted

ARMS_IN_TERMINAL, ARMS_IN_PAGE = 12, 100
MARGIN_FOR_POWER = 2.8 / 1.96  # A gap this many times the interval's half-width is found four times in five.
MOST_GROWTH = 100  # A log that would have to grow by more than this is not worth waiting for.
TERMS = {
    "Policy": "A rule for choosing which version each visitor gets. The present one made the log.",
    "95% interval": "The range in which the true figure probably lies.",
    "Raw mean": "The mean reward of the arm's own rows, which may have come from unusual visitors.",
}


@dataclass(frozen=True, repr=False)
class Evaluation(Figures, Result):
    """An `Evaluation` says what a policy would have earned on a log, with intervals, and whether the log can tell."""

    def to_dict(self) -> dict[str, Any]:
        own = {name: part for name, part in vars(self).items() if name not in ("curves", "intervals")}
        ends = {
            f"{name}_{side}".removeprefix("value_"): self.intervals[name][at] if self.intervals else None
            for name in ("value", *ESTIMATORS, "gain")
            for at, side in enumerate(("low", "high"))
        }
        return {"policy": self.policy, "verdict": self.verdict, "value": self.value} | ends | own

    def document(self) -> Document:
        blocks: list[Block] = [
            *self._answer(),
            *self._figures(),
            *self._positions(),
            *self._estimates(),
            Details("Does the log cover the target?", [*self._overlap(), *charts.overlap_charts(self), *self._arms()]),
            Details("How the log was read", [Text(note, "note") for note in self.notes]),
        ]
        size = f"{counted(self.rows, 'decision')}, {counted(len(self.arms), 'arm')}"
        subtitle = size if self.source == "the table" else f"{self.source}: {size}"
        return Document(f"Should you switch to {self._name}?", subtitle, blocks)

    @property
    def _name(self) -> str:
        return f"“{shortened(self.policy, 60)}”"

    @property
    def _decimals(self) -> int:
        """All figures of one result get the same decimals, which are enough for its interval."""
        sizes = [abs(self.value or self.logged) / 10, float(np.ptp(self.intervals.get("value", (0, 0)))) / 2]
        size = (100 if self.is_rate else 1) * min([size for size in sizes if size > 1e-12], default=0.1)
        return int(np.clip(1 - np.floor(np.log10(size)), 0, 12))

    def _rounded(self, value: float) -> float:
        return round(value, self._decimals + (2 if self.is_rate else 0)) + 0.0

    def _shown(self, value: float | None, signed: bool = False) -> str:
        if value is None:
            return MISSING
        sign, unit = ("+", " points") if signed else ("", "%")
        figure = self._rounded(value) * (100 if self.is_rate else 1)
        return f"{figure:{sign},.{self._decimals}f}{unit if self.is_rate else ''}"

    def _span(self, name: str) -> str:
        low, high = (self._shown(end, name == "gain").removesuffix(" points") for end in self.intervals[name])
        return f"{low} to {high}"

    def _answer(self) -> list[Block]:
        name = self._name
        if not self.reliable:
            lead = f"This log cannot say whether {name} is better."
            step = "Keep the present policy for now. Mend the cause below, or try the new one in a live test."
            if self.value is None:
                lead += " No number is offered."
            return [Text(lead, "lead"), Text(step, "next"), *(Text(reason, "warning") for reason in self.reasons)]
        if self.verdict == "better":
            step = (
                "Keep a small share of the traffic on the present policy, to confirm the gain. If you tried many "
                "policies on this log, expect a smaller one, since the best of many is partly lucky."
            )
            return [Text(f"Switch to {name}: it is better than the present policy.", "good"), Text(step, "next")]
        if self.verdict == "worse":
            step = "Change nothing. You can try another policy on the same log."
            return [Text(f"Keep the present policy: {name} would have done worse.", "lead"), Text(step, "next")]
        if self.repeats_the_log:
            return [Text(f"{name} is the present policy: it made this log.", "lead"), Text("Change nothing.", "next")]
        low, high = self.intervals["gain"]
        step = "The estimated gap is so small that a longer log would hardly settle it."
        visible = MARGIN_FOR_POWER * (high - low) / 2
        if self.gain and (growth := (visible / self.gain) ** 2) <= MOST_GROWTH:
            rows = counted(int(float(f"{max(growth, 2) * self.rows:.2g}")), "decision")
            step = f"If the estimated gap is real, a log of about {rows} would show it. So would a live test."
        lead = f"This log cannot tell whether {name} is better or worse than the present policy."
        return [Text(lead, "lead"), Text(f"Keep the present policy for now. {step}", "next")]

    def _figures(self) -> list[Block]:
        if not self.reliable or self.repeats_the_log:
            return []
        assert self.value is not None
        measure = "Rate" if self.is_rate else "Mean reward"
        # The difference is that of the two figures as they are shown, so that the table adds up.
        gain = self._shown(self._rounded(self.value) - self._rounded(self.logged), True)
        rows = [
            (self._name, self._shown(self.value), self._span("value")),
            (charts.PRESENT, self._shown(self.logged), ""),
            ("Difference", gain, self._span("gain")),
        ]
        meaning = "What each would have got on the logged decisions."
        terms = TERMS | {measure: f"{meaning} Lower is better." if self.minimize else meaning}
        blocks: list[Block] = [TableBlock(("Policy", measure, "95% interval"), rows, highlight=2, terms=terms)]
        if self.replay:
            account = (
                f"This policy learns as it goes, so it was replayed along the log {self.replay['runs']} times. The "
                f"figures are those of its first {counted(self.replay['rounds'], 'decision')}."
            )
            blocks.append(Text(account))
        return [*blocks, charts.gain_chart(self, gain)]

    def _estimates(self) -> list[Block]:
        if self.value is None:
            return []
        method = (
            "The target is the policy that you asked about. Each row of the log gets a weight: the target's chance of "
            "choosing that row's arm, divided by the logged chance. Inverse propensity scoring (IPS) averages the "
            "weighted rewards, and its self-normalised form divides that by the mean weight. The doubly robust "
            "estimate also uses a model of the rewards, and the answer rests on it."
        )
        rows = [(title, self._shown(getattr(self, name)), self._span(name)) for name, title in ESTIMATORS.items()]
        table = TableBlock(("Estimate", "Value", "95% interval"), rows, in_terminal=False)
        summary = "How it was estimated" if self.reliable else "The estimates, which you should not rely on"
        return [Details(summary, [Text(method, in_terminal=False), table, *charts.estimate_charts(self)])]

    def _positions(self) -> list[Block]:
        rows = [
            (
                str(each["position"]),
                f"{each['rows']:,}",
                self._shown(each["logged"]),
                self._shown(each["value"]),
                f"{self._shown(each['low'])} to {self._shown(each['high'])}" if each["reliable"] else "unreliable",
            )
            for each in self.positions
        ]
        columns = ("Position", "Rows", "Present policy", "New policy", "95% interval")
        return [Heading("By position", in_terminal=False), TableBlock(columns, rows)] if rows else []

    def _overlap(self) -> list[Block]:
        p_value = "p < 0.001" if self.mean_weight_p_value < 0.001 else f"p = {self.mean_weight_p_value:.2g}"
        total = self.mean_weight * self.rows
        heaviest = f"{percent(self.largest_weight / total)} of all weight" if total else ""
        size = self.effective_sample_size
        rows = [
            ("Effective sample size", f"{size:,.1f}", f"{percent(size / self.rows)} of the rows"),
            ("Largest weight", amount(self.largest_weight), heaviest),
            ("Mean weight", amount(self.mean_weight), f"tested against 1: {p_value}"),
        ]
        if self.unseen_share:
            rows.append(("Unseen decisions", percent(self.unseen_share), "the intervals allow them any reward"))
        answer = "Yes" if self.reliable else "Not well enough"
        worth = (
            f"{answer}. For this target, the {counted(self.rows, 'row')} are worth as much as {size:,.0f} of its "
            "own choosing. That is the effective sample size."
        )
        table = TableBlock(("Check", "Value", "Meaning"), rows, text_columns=3, in_terminal=not self.reliable)
        return [Text(worth, in_terminal=False), table]

    def _arms(self) -> list[Block]:
        rows = [
            (
                shortened(arm["arm"], 40),
                f"{arm['rows']:,}",
                self._shown(arm["mean"]),
                *map(percent, (arm["logged_share"], arm["target_share"], arm["weight_share"])),
            )
            for arm in self.top_arms(ARMS_IN_PAGE)
        ]
        first = "Arm" if len(rows) == len(self.arms) else f"The target's top {ARMS_IN_PAGE} arms"
        columns = (first, "Rows", "Raw mean", "Share in log", "In target", "After weighting")
        return [TableBlock(columns, rows, in_terminal=not self.reliable and len(rows) <= ARMS_IN_TERMINAL, terms=TERMS)]
