"""The status of an experiment that ranks. It reads totals and the latest places, never the history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armwise.analysis.story import Story
from armwise.analysis.wording import counted
from armwise.errors import InputError
from armwise.live.allocation.learner import contexts_of
from armwise.live.allocation.ranker import STRETCH, ModelRanker
from armwise.live.metrics import METRICS
from armwise.live.status.contextual import RECENT_UNITS, ContextualStatus, with_state
from armwise.live.status.result import Status
from armwise.live.status.tracking import UNASKED_OF_AN_ARM, Totals, figures_without_verdict
from armwise.live.store import models
from armwise.live.store.ledger import Ledger
from armwise.records import Gain, Segment
from armwise.report import Heading, TableBlock, Text
from armwise.report.numbers import percent

ARMS_SHOWN = 15
NOTES = (
    "Arms are shown to different units and in different places, so their own means do not compare, and no winner is "
    "named. Each place of a ranking counts as one decision.",
    f"An arm's share is of the latest {RECENT_UNITS:,} places.",
)


def read_ranking(ledger: Ledger) -> "RankingStatus":
    totals, arms = Totals(ledger), ledger.settings.arms
    recent = models.decisions_after(ledger, ledger.decisions - RECENT_UNITS)
    shown = np.bincount([row.arm for row in recent if row.period >= arms[row.arm].since], minlength=len(arms))
    ranker: Any = None
    if ledger.settings.contextual:
        (ranker := ModelRanker(ledger)).catch_up(ledger)
    ends = [min(int(STRETCH ** (at + 1)), ledger.decisions) for at in range(len(ranker.gains) if ranker else 0)]
    times: dict[int, float] = dict(ledger.connection.find(models.TIMES, ledger.id, {*ends}))
    latest: float = ledger.latest
    mature = np.array([times.get(end, latest) for end in ends], np.float64) + ledger.settings.window < ledger.now
    periods, totals.period = ledger.next_period - 1, None  # A period's shares mean nothing here.
    return RankingStatus(totals, ranker, contexts_of(recent), shown / max(len(recent), 1), mature, periods)


@dataclass(frozen=True, repr=False)
class RankingStatus(ContextualStatus):
    """The status of an experiment that ranks, whose verdict is always `continue`."""

    history: Totals
    shares: NDArray[np.float64]
    mature: NDArray[np.bool_]
    periods: int

    verdict = decision = "continue"
    winner = ship = None
    arms = Status.arms
    metrics = property(lambda _: [])

    @cached_property
    def review(self) -> Any:
        raise InputError("An experiment that ranks gives no verdict to analyze. Read the status's gain and arms.")

    @cached_property
    def gain(self) -> Gain | None:
        return self._gain(self.mature) if self.history.settings.contextual else None

    @cached_property
    def segments(self) -> list[Segment]:
        return []

    @property
    def headline(self) -> str:
        stock = f"Choosing among {counted(sum(self.history.settings.active), 'arm')}"
        if self.gain is not None and self.rewards:
            return self._headline_without_end(self._finding(stock))
        return self._headline_without_end(
            f"{stock}: {counted(self.rewards, 'reward')} from {counted(self.decisions, 'place')} so far."
        )

    def _arm_figures(self) -> Sequence[Mapping[str, object]]:
        settings, blocks = self.history.settings, self.history.blocks
        trials = blocks.units if METRICS[settings.metric].silence_is_zero else blocks.answered
        rows = []
        for arm, count, total, share in zip(
            settings.arms, trials[0].tolist(), blocks.total[0].tolist(), self.shares.tolist(), strict=False
        ):
            mean = total / count if count else None
            worth = {} if arm.value is None else {"value": arm.value, "worth": mean and mean * arm.value}
            own = {"arm": arm.name, "trials": count, "total": total, "mean": mean, "next_share": share}
            rows.append(UNASKED_OF_AN_ARM | own | worth)
        return rows

    def _figures(self) -> dict[str, Any]:
        settings = self.history.settings
        own = {"periods": self.periods, "goal": settings.goal, "minimize": settings.minimize}
        return figures_without_verdict(self.history) | own

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"explanation": NOTES[0], "notes": [*NOTES]}

    def _remarks(self) -> list[Text]:
        return []

    def _size(self) -> str:
        return f"{counted(len(self.history.settings.arms), 'arm')}, {counted(self.decisions, 'place')} in rankings"

    def _story(self) -> Story:
        arms = sorted(self.arms, key=lambda arm: (-arm["share"], -arm["decisions"]))
        rows = [
            [
                with_state(arm),
                f"{arm['decisions']:,}",
                f"{arm['rewards']:,}",
                self._show(arm.get("worth", arm["mean"])),
                percent(arm["share"]),
            ]
            for arm in arms[:ARMS_SHOWN]
        ]
        title = "Arms" if len(arms) <= ARMS_SHOWN else f"The {ARMS_SHOWN} most shown lately, of {len(arms):,} arms"
        columns = ["Arm", "Times shown", self._words.rewards.title(), self._measure, "Share lately"]
        terms = {self._measure: "It depends on where and to whom the arm was shown, so it does not rank the arms."}
        figures = [*self._gain_table("places"), Heading(title), TableBlock(columns, rows, terms=terms)]
        return Story(self._lead(), self.next_step, [Text(note, "note") for note in NOTES], figures)
