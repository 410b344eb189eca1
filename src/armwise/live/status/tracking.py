"""The status of an experiment with the goal `track`. It reads totals and the latest periods, never the history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from armwise.analysis.next_step import split_in_words
from armwise.analysis.story import Story
from armwise.analysis.tracking import PERIODS_DRAWN, Tracking
from armwise.analysis.wording import called
from armwise.choices import Recommendation, Verdict
from armwise.errors import InputError
from armwise.live.allocation.allocators import allocator_for
from armwise.live.allocation.follower import Follower
from armwise.live.metrics import METRICS
from armwise.live.settings import timestamp
from armwise.live.status.measures import words_for
from armwise.live.status.result import Status
from armwise.live.store import models
from armwise.live.store.counts import read_counts
from armwise.live.store.history import Array, Counts, History
from armwise.live.store.ledger import Ledger
from armwise.live.store.seats import FORMER, read_totals
from armwise.records import Gain, MetricResult, SegmentResult, Shift
from armwise.report import Text

LATEST_EDITS = 100
# A status has the same keys under every goal. These belong to a verdict.
_UNASKED = (
    dict.fromkeys(("winner", "ship", "variance_reduction", "planned_size", "trials_to_decision", "more_days", "effect"))
    | dict.fromkeys(("waiting_for", "better_so_far", "withdrawn", "best_paused", "value_remaining", "more_trials"))
    | dict.fromkeys(("more_periods", "answer_expected", "p_value", "mismatch"))
    | {"verdict": "continue", "decision": "continue", "final": False, "dispersion": 1.0}
)
_UNASKED_LISTS = ("breached", "held_back", "metrics", "segments", "covariates", "warnings")
UNASKED_OF_AN_ARM = dict.fromkeys(
    ["status", "mature_trials", "adjusted_mean", "low", "high", "p_best", "p_beats_control", "expected_loss"]
    + [figure + end for figure in ("difference", "lift") for end in ("", "_low", "_high")]
)


class Totals(History):
    """A history that is one block, with a last column for the arms that have given up their positions."""

    def __init__(self, ledger: Ledger) -> None:
        self.name, self.settings, self.now = ledger.name, ledger.settings, ledger.now
        self.decisions, self.period, query = ledger.decisions, ledger.period, ledger.connection.execute
        self.outside_the_log = read_counts(ledger.connection, ledger.id)
        sql = "SELECT at, action, arm FROM armwise_changes WHERE experiment = ? ORDER BY number DESC LIMIT ?"
        self.changes = query(sql, ledger.id, LATEST_EDITS)[::-1]
        sums = np.zeros((len(Counts._fields), 1, len(ledger.names) + 1))
        for _, _, arm, *row in read_totals(ledger.connection, ledger.id):
            sums[:, 0, arm] = row
        self.blocks, self.block_periods, self.mature = Counts(*sums), np.zeros(1, int), np.ones(1, bool)
        self.periods, self.term_rows = [], []

        sql = "SELECT number FROM armwise_periods WHERE experiment = ? AND coalesce(latest, ?) < ? ORDER BY number DESC"
        found = query(f"{sql} LIMIT 1", ledger.id, ledger.latest, ledger.now - self.settings.window)
        self.mature_periods: int = found[0][0] if found else 0
        sql = "SELECT period, arm, units - answered FROM armwise_sums WHERE experiment = ? AND period > ?"
        self._pending = np.zeros(len(ledger.names) + 1)
        for period, arm, count in query(sql, ledger.id, self.mature_periods):
            self._pending[arm if period >= self.settings.arms[arm].since else FORMER] += count

    @property
    def pending(self) -> Array:
        return self._pending


def figures_without_verdict(history: Totals) -> dict[str, Any]:
    return {
        **_UNASKED,
        **{key: [] for key in _UNASKED_LISTS},
        **{key: getattr(history.settings, key) for key in ("control", "margin", "alpha", "min_duration")},
        "segments_differ": {},
        "mature_periods": history.mature_periods,
    }


def read_tracking(ledger: Ledger) -> "TrackingStatus":
    totals, follower, settings = Totals(ledger), Follower(ledger), ledger.settings
    follower.preview(ledger)
    recent = ledger.read_periods(after=ledger.period.number - PERIODS_DRAWN) if ledger.period else []
    mentioned = {period + 1 for change in follower.tracker.changes for period in (change.since, change.noticed)}
    opened = {period.number: period.opened for period in recent}
    opened |= dict(ledger.connection.find(models.OPENINGS, ledger.id, mentioned - {*opened}))
    tracking = Tracking(
        follower.tracker,
        dict(zip(ledger.names, allocator_for(settings).set_by_hand() or follower.shares(), strict=True)),
        dict(zip(ledger.names, totals.count[0].tolist(), strict=False)),
        [arm.name for arm in settings.arms if arm.state == "active"],
        follower.state.worth,
        METRICS[settings.metric].binary and not settings.values,
        settings.minimize,
        {number - 1: timestamp(at) for number, at in opened.items()},
        {
            each.number - 1: {
                arm.name: share
                for arm, share in zip(settings.arms, each.shares, strict=False)
                if each.number >= arm.since
            }
            for each in recent
        },
        ledger.name,
        words_for(settings),
    )
    return TrackingStatus(totals, tracking)


@dataclass(frozen=True, repr=False)
class TrackingStatus(Status):
    """The status of an experiment that runs for ever, whose verdict is always `continue`."""

    history: Totals
    tracking: Tracking

    verdict: Verdict = "continue"
    decision: Recommendation = "continue"
    winner: None = None
    ship: None = None

    @cached_property
    def review(self) -> Any:
        raise InputError("The goal track gives no verdict to analyze. Read the status's leader, shifts and gain.")

    @property
    def headline(self) -> str:
        return self._headline_without_end(self.tracking.headline)

    @property
    def next_step(self) -> str | None:
        shares = {called(arm): share for arm, share in self.tracking.next_shares.items()}
        return self._step_without_end(split_in_words(shares, self._words, is_live=True))

    @property
    def leader(self) -> str | None:
        return self.tracking.leader

    @property
    def shifts(self) -> list[Shift]:
        return self.tracking.shifts

    @property
    def gain(self) -> Gain | None:
        return None if (gain := self.tracking.gain) is None else {**gain, "mature": None, "shown": None}

    @property
    def metrics(self) -> list[MetricResult]:
        return []

    @property
    def segments(self) -> list[SegmentResult]:
        return []

    def _arm_figures(self) -> Sequence[Mapping[str, object]]:
        return [
            {**UNASKED_OF_AN_ARM, **arm, "total": total, "mean": total / arm["trials"] if arm["trials"] else None}
            for arm, total in zip(self.tracking.arms, self.history.blocks.total[0].tolist(), strict=False)
        ]

    def _figures(self) -> dict[str, Any]:
        history = self.history
        return {
            **figures_without_verdict(history),
            **self.tracking.to_dict(),
            "gain": self.gain,
            "periods": history.period.number if history.period else 0,
        }

    def _remarks(self) -> list[Text]:
        return []

    def _story(self) -> Story:
        return self.tracking.story()
