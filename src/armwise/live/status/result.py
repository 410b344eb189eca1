"""An experiment's status: the analysis of its history, with what only a live experiment knows."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from armwise.analysis import Analysis, summarize
from armwise.analysis.decision_wording import rolled_out
from armwise.analysis.findings import Live, OwnCounts
from armwise.analysis.next_step import AFTER_A_ROLL_OUT, how_to_start
from armwise.analysis.story import Story
from armwise.analysis.wording import called, counted, listed
from armwise.analysis.words import Words
from armwise.choices import Recommendation, Verdict
from armwise.durations import in_words
from armwise.live.allocation.advancing import record_findings
from armwise.live.allocation.allocators import allocator_for
from armwise.live.allocation.base import Allocator
from armwise.live.allocation.evidence import Review
from armwise.live.errors import StoreUnavailableError
from armwise.live.settings import Settings, timestamp
from armwise.live.status.measures import remarks, words_for
from armwise.live.store.history import History
from armwise.live.store.ledger import Ledger
from armwise.live.store.store import Store
from armwise.records import ArmResult, Gain, MetricResult, Segment, SegmentResult, Shift
from armwise.report import Document, Result, Text

SUSPECT_UNMATCHED = 10
"""So many rewards should have found their unit, given the traffic, before it is suspect that none has."""


def read_status(store: Store, history: History) -> "Status":
    """The status. What it newly shows is stored, so that it stands; the analysis itself holds no lock."""
    status = Status(history)
    if (paused := status.review.with_breaches_paused()) and (latest := _record(store, history, paused)):
        history, status = latest, Status(latest)
    settled = status.review.with_decision(status.decision, status.ship)
    if settled and (latest := _record(store, history, settled)):
        history, status = latest, Status(latest)
    found = status.review.settings_with(np.array([arm["status"] == "dropped" for arm in status.analysis.arms]))
    if found and status.allocator.drops_losers and (latest := _record(store, history, found)):
        history.settings, history.changes, history.period = found, latest.changes, latest.period
    return status


def _record(store: Store, history: History, found: Settings) -> History | None:
    """Stores what was found, and returns the history then, unless another change came first."""

    def record(ledger: Ledger) -> None:
        if ledger.settings == history.settings:
            record_findings(ledger, found)

    # If the store cannot be written now, a later look or period records it.
    with suppress(StoreUnavailableError):
        store.write(history.name, record)
        latest = store.read(history.name, History)
        if latest.settings == found:
            return latest
    return None


@dataclass(frozen=True, repr=False)
class Status(Result):
    """A `Status` holds an experiment's verdict, each arm's results and share, and its counts."""

    history: History

    @cached_property
    def allocator(self) -> Allocator:
        """Gives the rule that sets the experiment's shares."""
        return allocator_for(self.history.settings)

    @cached_property
    def review(self) -> Review:
        """Gives the evidence as the verdict weighs it, with and without late and linked rewards."""
        return Review(self.history, segmented=True)

    @cached_property
    def analysis(self) -> Analysis:
        """Gives the results as `analyze` would."""
        history, settings, review = self.history, self.history.settings, self.review
        period = review.arguments["sums"].period
        assert period is not None
        own = None
        if history.mixed.any() and not settings.contextual:
            own = OwnCounts.of(history.count, history.blocks.total, history.mature[history.block_periods])
        analysis = summarize(
            settings.names,
            periods=[str(number + 1) for number in period.tolist()],
            title=history.name,
            shares=self._next_shares(),
            contextual=settings.contextual,
            objection=review.objection.way if review.objection else None,
            own=own,
            **review.arguments,
        )
        for row, arm in zip(analysis.arms, settings.arms, strict=True):
            if row["status"] == "dropped" and not arm.dropped and not self.allocator.drops_losers:
                row["status"] = "beaten"
        test = replace(
            analysis.findings.test,
            words=self._words,
            rolled_out=None if settings.rolled_out is None else settings.position(settings.rolled_out),
            live=Live(history.now, settings.window, settings.archived),
        )
        return Analysis(replace(analysis.findings, test=test))

    @property
    def _words(self) -> Words:
        return words_for(self.history.settings)

    def _next_shares(self) -> list[float] | None:
        """Where `summarize` does not work them out."""
        shares = self.allocator.next_shares(self.history)
        return self.review.plan().shares if shares is None and self.review.objection else shares

    @property
    def decision(self) -> Recommendation:
        """Says what to do: `ship`, `keep` the control, or `continue`."""
        return self.analysis.decision

    @property
    def ship(self) -> str | None:
        """Gives the name of the arm to ship, or `None` unless the decision is `ship`."""
        return self.analysis.ship

    @property
    def metrics(self) -> list[MetricResult]:
        """Gives a record for each metric, with its role and each arm's mean, lift and interval."""
        return self.analysis.metrics

    @property
    def verdict(self) -> Verdict:
        """Says how the test stands: `winner`, `equivalent`, `continue` or `untrustworthy`."""
        return self.analysis.verdict

    @property
    def winner(self) -> str | None:
        """Gives the winning arm's name, or `None` unless the verdict is `winner`."""
        return self.analysis.winner

    @property
    def headline(self) -> str:
        """Gives the decision as a sentence."""
        return self.analysis.headline

    @property
    def next_step(self) -> str | None:
        """Says what to do next, and when to expect an answer."""
        return self.analysis.next_step

    def _headline_without_end(self, finding: str) -> str:
        """For an experiment that gives no verdict: its finding, unless a person has ended it."""
        settings = self.history.settings
        if settings.rolled_out is not None:
            return rolled_out(called(settings.rolled_out), self._words)
        return "The experiment has ended." if settings.archived else finding

    def _step_without_end(self, step: str) -> str | None:
        settings = self.history.settings
        if settings.archived:
            return None
        if settings.rolled_out is not None:
            return AFTER_A_ROLL_OUT
        return step if self.decisions else how_to_start(self._words)

    @property
    def leader(self) -> str | None:
        """Gives the arm that looks best now, under the goal `track`. Other experiments have a verdict instead."""
        return None

    @property
    def shifts(self) -> list[Shift]:
        """Gives the latest rises, falls and changes of the lead, under the goal `track`."""
        return []

    @property
    def gain(self) -> Gain | None:
        """Gives the gain over an equal split, by context or under the goal `track`. Other experiments have none."""
        return None

    @property
    def segments(self) -> list[SegmentResult] | list[Segment]:
        """Gives the records of `metrics` again for each segment; by context, groups of units with their best arms."""
        return self.analysis.segments

    @property
    def decisions(self) -> int:
        """Counts the units that have been enrolled. Return visits and fallbacks add none."""
        return self.history.decisions - self.history.outside_the_log["withdrawn"]

    @property
    def left_out(self) -> int:
        """Counts the units that are left out because their first request timed out."""
        return self.history.outside_the_log["left_out"]

    @property
    def unmatched(self) -> int:
        """Counts the rewards that were ignored because their unit is not enrolled."""
        return self.history.outside_the_log["unmatched"]

    @property
    def rewards(self) -> int:
        """Counts the rewards that are in the means. Repeats and late ones are not."""
        return int(self.history.blocks.rewards.sum())

    @property
    def pending(self) -> int:
        """Counts the units that have no reward yet, in periods that have not matured."""
        return int(self.history.pending.sum())

    @property
    def late(self) -> int:
        """Counts the rewards that came after the window."""
        return int(self.history.blocks.late.sum())

    @property
    def fallbacks(self) -> int:
        """Counts the units that have been served an arm other than their first."""
        return int(self.history.blocks.fallbacks.sum())

    @property
    def crossed(self) -> int:
        """Counts the units that were linked to a user who had a decision already."""
        return int(self.history.blocks.crossed.sum())

    @property
    def arms(self) -> list[ArmResult]:
        """Gives a record for each arm: the figures of `analyze`, its counts, its state and its present share."""
        history, blocks = self.history, self.history.blocks
        counts = {"decisions": blocks.units, "rewards": blocks.rewards, "late": blocks.late, "crossed": blocks.crossed}
        period = None if self.allocator.period_is_over(history) else history.period
        totals = {key: values.sum(axis=0) for key, values in counts.items()} | {"pending": history.pending}
        rows = [
            {**row}
            | {key: int(values[arm]) for key, values in totals.items()}
            | {
                "state": history.settings.arms[arm].state,
                "breached": history.settings.arms[arm].breached,
                "share": row["next_share"] if period is None else period.shares[arm],
            }
            for arm, row in enumerate(self._arm_figures())
        ]
        return cast(list[ArmResult], rows)

    def _arm_figures(self) -> Sequence[Mapping[str, object]]:
        return self.analysis.arms

    def _figures(self) -> dict[str, Any]:
        periods = {"periods": len(self.history.periods), "mature_periods": int(self.history.mature.sum())}
        return self.analysis.to_dict() | periods

    def _remarks(self) -> list[Text]:
        return remarks(self.review)

    def to_dict(self) -> dict[str, Any]:
        history = self.history
        return self._figures() | {
            "name": history.name,
            "headline": self.headline,
            "next_step": self.next_step,
            "arms": self.arms,
            **{key: getattr(self, key) for key in ("decisions", "rewards", "pending", "late", "fallbacks", "crossed")},
            "left_out": self.left_out,
            "unmatched": self.unmatched,
            "rolled_out": history.settings.rolled_out,
            "changes": [{"at": timestamp(at), "action": action, "arm": arm} for at, action, arm in history.changes],
            "settings": history.settings.to_dict(),
        }

    def _story(self) -> Story:
        return self.analysis.story()

    def document(self, counts: bool = True) -> Document:
        story, history = self._story(), self.history
        story = replace(
            story,
            headline=replace(story.headline, text=self.headline),
            next_step=self.next_step,
            remarks=[*story.remarks, *self._remarks(), *self._enrolment(), *self._state(counts)],
        )
        return story.document(history.name, f"{history.name}: {self._size()}")

    def _size(self) -> str:
        return f"{counted(len(self.history.settings.arms), 'arm')}, {self._words.count(self.decisions)}"

    def _enrolment(self) -> list[Text]:
        settings, words, blocks = self.history.settings, self._words, []
        if settings.archived:
            blocks.append(Text("The experiment is archived, and enrols nobody."))
        elif settings.traffic < 1:
            blocks.append(
                Text(f"{100 * settings.traffic:g}% of the {words.units} take part. The others are not counted.")
            )
        if self.left_out:
            blocks.append(Text(f"Left out, since their request timed out: {words.count(self.left_out)}.", "note"))
        if self.unmatched:
            text = f"Ignored, since their {words.unit} is not enrolled: {counted(self.unmatched, 'reward')}."
            if self.rewards or self.unmatched * settings.traffic < SUSPECT_UNMATCHED:
                blocks.append(Text(text, "note"))
            else:
                blocks.append(
                    Text(f"{text} None has counted. Check that rewards use the same ids as decide.", "warning")
                )
        return blocks

    def _state(self, counts: bool) -> list[Text]:
        settings = self.history.settings
        plan = f"Metric: {settings.metric}. Split: {self.allocator.label}."
        blocks = [Text(f"{plan} Rewards count for {in_words(settings.window)}.", "note")]
        if counts:
            text = f"Decisions: {self.decisions:,}. Rewards: {self.rewards:,}. Pending: {self.pending:,}."
            blocks.append(Text(f"{text} Late: {self.late:,}. Served a fallback: {self.fallbacks:,}.", "note"))
        if self.crossed:
            blocks.append(Text(f"Linked to a user who had an arm already: {self._words.count(self.crossed)}.", "note"))
        if shut_out := [arm.name for arm in settings.arms if arm.state == "active" and arm.dropped > arm.held_back]:
            text = f"Dropped before this experiment had a holdback, and so not in it: {listed(shut_out)}."
            if settings.shares is None:
                blocks.append(Text(f"{text} Resume an arm to add it.", "note"))
        if self.late > 0.1 * self.rewards:
            blocks.append(
                Text(
                    f"Of the rewards, {self.late:,} came after the window and are in no mean. "
                    "If that is the usual delay, lengthen the window with set_window.",
                    "warning",
                )
            )
        return blocks
