"""The result of `analyze` for one test."""

from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from armwise.analysis import charts, decision_wording, next_step, tables
from armwise.analysis.findings import Findings
from armwise.analysis.remarks import notes, warnings
from armwise.analysis.segments import segment_sections
from armwise.analysis.story import Story
from armwise.analysis.wording import counted
from armwise.analysis.words import day
from armwise.choices import Recommendation, Verdict
from armwise.records import ArmFigures, MetricResult, SegmentResult
from armwise.report import Block, Document, Result, Text

_NAMED_ARMS = ("better_so_far", "withdrawn", "best_paused")


@dataclass(frozen=True, repr=False)
class Analysis(Result):
    """An `Analysis` is the result of `analyze`: one test's decision, its figures and the next split."""

    findings: Findings
    reading: dict[str, Any] | None = None
    """How the table was read."""

    @property
    def verdict(self) -> Verdict:
        """Says how the test stands: `winner`, `equivalent`, `continue` or `untrustworthy`."""
        return self.findings.verdict

    @property
    def winner(self) -> str | None:
        """Gives the winning arm's name, or `None` unless the verdict is `winner`."""
        return None if self.findings.winner is None else self.arms[self.findings.winner]["arm"]

    @property
    def decision(self) -> Recommendation:
        """Says what to do: `ship`, `keep` the control, `continue`, or nothing, as the data are `untrustworthy`."""
        return self.findings.advice.decision

    @property
    def ship(self) -> str | None:
        """Gives the name of the arm to ship, or `None` unless the decision is `ship`."""
        return None if self.findings.advice.ship is None else self.arms[self.findings.advice.ship]["arm"]

    @property
    def metrics(self) -> list[MetricResult]:
        """Gives a record for each metric, with its role and each arm's mean, lift and interval."""
        return self.findings.metrics

    @property
    def segments(self) -> list[SegmentResult]:
        """Gives the records of `metrics` again for each value of each segment column."""
        return self.findings.figures.segments

    @property
    def headline(self) -> str:
        """Gives the decision as a sentence."""
        return decision_wording.headline(self.findings)

    @property
    def next_step(self) -> str | None:
        """Says what to do next, and when to expect an answer."""
        return next_step.next_step(self.findings)

    @property
    def arms(self) -> list[ArmFigures]:
        """Gives a record for each arm, ready for a data frame."""
        return self.findings.arms

    @property
    def p_best(self) -> dict[str, float]:
        """Gives each arm's probability of being the best."""
        return {arm["arm"]: arm["p_best"] for arm in self.arms}

    @property
    def next_shares(self) -> dict[str, float]:
        """Gives each arm's share of the next period's traffic."""
        return {arm["arm"]: arm["next_share"] for arm in self.arms}

    @property
    def value_remaining(self) -> float | None:
        """Gives the 95th percentile of the relative gain of the best arm over the likeliest, if it has a bound."""
        return self.findings.value_remaining

    @property
    def more_trials(self) -> int | None:
        """Estimates how many more trials a verdict needs, where that can be said."""
        return self.findings.more_trials

    def to_dict(self) -> dict[str, Any]:
        found, test = self.findings, self.findings.test
        advice, segments, expected = found.advice, self.segments, next_step.answer_expected(found)
        differ = {each["segment"] for each in segments if any(arm.get("differs") for arm in each["arms"])}
        return {
            "decision": self.decision,
            "ship": self.ship,
            "verdict": self.verdict,
            "winner": self.winner,
            "headline": self.headline,
            "next_step": self.next_step,
            "explanation": decision_wording.explanation(found),
            "arms": [dict(arm) for arm in self.arms],
            "control": test.names[test.control],
            "metrics": self.metrics,
            "segments": [*map(deepcopy, segments)],
            "segments_differ": {each["segment"]: each["segment"] in differ for each in segments},
            "covariates": [{"covariate": name, "used": used} for name, used in found.figures.covariates.items()],
            "variance_reduction": found.figures.variance_reduction,
            **{
                standing: [name for name, own in zip(test.names, advice.standings, strict=True) if own == standing]
                for standing in ("breached", "held_back")
            },
            "planned_size": advice.size,
            "trials_to_decision": advice.more_trials,
            "more_days": advice.more_days,
            "answer_expected": None if expected is None else f"{datetime.fromtimestamp(expected, UTC):%Y-%m-%d}",
            "value_remaining": found.value_remaining,
            "more_trials": found.more_trials,
            "more_periods": found.more_periods,
            "waiting_for": found.waiting_for,
            **{key: None if (arm := getattr(found, key)) is None else test.names[arm] for key in _NAMED_ARMS},
            "p_value": found.p_value,
            "mismatch": found.mismatch,
            "periods": max(len(test.period_names), 1),
            "dispersion": found.dispersion,
            "goal": test.settings.goal,
            "minimize": test.settings.minimize,
            "margin": test.settings.margin,
            "alpha": test.settings.alpha,
            "effect": test.settings.effect,
            "min_duration": test.settings.min_duration,
            "final": test.settings.final,
            "warnings": warnings(found),
            "notes": notes(found),
        } | ({} if self.reading is None else {"reading": self.reading})

    def story(self) -> Story:
        """Returns the parts of the document, to which a live experiment adds its own."""
        found = self.findings
        headline = Text(self.headline, "lead" if found.chosen is None else "good")
        if self.decision == "untrustworthy" or found.test.rolled_out not in (None, found.chosen):
            headline = Text(self.headline, "lead" if self.decision == "continue" else "warning")
        remarks = [Text(next_step.progress(found)), Text(decision_wording.explanation(found))]
        remarks += [Text(warning, "warning") for warning in warnings(found)]
        remarks += [Text(note, "note") for note in notes(found)]
        arms, *rest = tables.arm_tables(found)
        figures: list[Block] = [arms]
        if rest:
            said = f"Out of the running, and not listed: {counted(len(rest[0].rows), 'arm')}."
            figures.append(Text(f"{said} The report's details and the JSON have them."))
        figures += [*tables.metric_table(found), *charts.main_charts(found)]
        details = [*rest, *tables.finer_table(found), *charts.finer_charts(found)]
        return Story(headline, self.next_step, remarks, [*figures, *segment_sections(found)], details)

    def document(self) -> Document:
        test = self.findings.test
        size = [counted(len(self.arms), "arm"), test.words.count(self.findings.trials)]
        if test.sums.start is not None and test.sums.end is not None and len(test.sums.start):
            size.append(" to ".join(dict.fromkeys([day(test.sums.start[0]), day(test.sums.end[-1] - 1)])))
        elif (periods := len(test.period_names)) > 1:
            size.append(counted(periods, test.words.period))
        return self.story().document(test.title, ", ".join(size))
