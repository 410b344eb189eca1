"""The status of a contextual experiment: its gain over an equal split, and which arm suits whom."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, cast

import numpy as np

from armwise.analysis.charts import shares_chart
from armwise.analysis.findings import MOST_ARMS_DRAWN
from armwise.analysis.story import Story
from armwise.analysis.wording import interval, signed_amount, signed_percent
from armwise.live.allocation.learner import Learner, contexts_of
from armwise.live.metrics import METRICS
from armwise.live.status import gain
from armwise.live.status.result import Status
from armwise.live.status.segments import Segments
from armwise.live.store.history import History
from armwise.live.store.ledger import Ledger
from armwise.live.store.models import decisions_after
from armwise.records import ArmResult, Gain, GainEstimate, MatureGain, Segment
from armwise.report import Block, Chart, Heading, TableBlock, Text
from armwise.report.colours import INK, MUTED, colour
from armwise.report.numbers import amount, percent
from armwise.report.plot import Axis, Line, Lines, Marks, Rows

RECENT_UNITS = 2_000
OWN_FIGURES = ("arm", "trials", "total", "mean", "value", "worth", "status", "next_share")
"""Those of `analyze` that compare no arms."""
NOTES = (
    "Each arm serves different units, so the arms' own means do not compare, and no overall winner is named.",
    "The gain comes from the probabilities really used, and from no model. Its range is a 95% interval, holds "
    "however often you look, and uses only decisions whose window has closed.",
    f"Which arm suits whom is the model's estimate for the latest {RECENT_UNITS:,} units. The model chooses for each "
    "unit, more finely than these groups.",
)


def read_contextual(ledger: Ledger) -> "ContextualStatus":
    learner = Learner(ledger)
    learner.catch_up(ledger)
    return ContextualStatus(
        History(ledger), learner, contexts_of(decisions_after(ledger, ledger.decisions - RECENT_UNITS))
    )


@dataclass(frozen=True, repr=False)
class ContextualStatus(Status):
    """The status of a contextual experiment, whose verdict is always `continue`."""

    learner: Learner
    recent: list[Any]

    def _next_shares(self) -> list[float]:
        settings = self.history.settings
        contexts = self.recent or [None]
        available = np.tile(settings.active, (len(contexts), 1))
        return self.allocator.set_by_hand() or self.learner.probabilities(contexts, available).mean(axis=0).tolist()

    @cached_property
    def gain(self) -> Gain | None:
        """Over an equal split, so far. `mature` has the same for the periods that have matured, with intervals."""
        return self._gain(self.history.mature)

    def _gain(self, has_matured: "np.ndarray") -> Gain | None:
        sums = self.learner.gains
        if (so_far := gain.estimate(sums.sum(axis=0))) is None:
            return None
        mature = gain.with_interval(sums[has_matured[: len(sums)]].sum(axis=0))
        shown: Literal["better", "worse"] | None = None
        if mature and (mature["difference_low"] or 0) * (mature["difference_high"] or 0) > 0:
            shown = "better" if (mature["difference"] > 0) != self.history.settings.minimize else "worse"
        return {**so_far, "mature": mature, "shown": shown}

    @cached_property
    def segments(self) -> list[Segment]:
        """Groups of recent units, each with the arm that the model expects to suit it best."""
        found = Segments(self.learner.model, self.history.settings, self.recent if self.rewards else []).find()
        return cast(list[Segment], found)

    @property
    def headline(self) -> str:
        return self._headline_without_end(self._finding("Choosing by context"))

    def _finding(self, subject: str) -> str:
        if self.gain is None or not self.rewards:
            return f"{subject}. There is nothing to compare with an equal split yet."
        if (shown := self.gain["shown"]) and (mature := self.gain["mature"]):
            return f"{subject} does {shown} than an equal split: {_change(mature)} (range {_range(mature)})."
        figures = self.gain["mature"] or self.gain
        ours, equal = self._show(figures["mean"]), self._show(figures["equal_mean"])
        return f"No gain is shown yet: {ours} so far, against about {equal} for an equal split."

    @property
    def next_step(self) -> str | None:
        if self.gain and self.gain["shown"] == "worse":
            return self._step_without_end("Check the contexts and the rewards that you send, or roll out one arm.")
        return self._step_without_end("Leave it running: it goes on learning, and has no end.")

    @property
    def arms(self) -> list[ArmResult]:
        compared = dict.fromkeys(self.analysis.arms[0].keys() - OWN_FIGURES)
        return cast(list[ArmResult], [{**row, **compared, "share": row["next_share"]} for row in super().arms])

    def to_dict(self) -> dict[str, Any]:
        unasked = dict.fromkeys(("value_remaining", "more_trials", "more_periods"))
        words = {"explanation": NOTES[0], "warnings": self._warnings(), "notes": [*NOTES]}
        return super().to_dict() | unasked | words | {"gain": self.gain, "segments": self.segments}

    def _story(self) -> Story:
        figures = self._gain_table(self._words.units)
        details: list[Block] = [self._arms_table(), *shares_chart(self.analysis.findings)]
        if self.segments:
            caption = "The model's estimate for each arm, in each group."
            chart = Chart("segments", "Each arm, by group", caption=caption, wide=True, plot=self._by_group)
            figures += [Heading("Which arm suits whom"), self._segments_table(), chart]
        if len(self.learner.gains) > 1 and self.rewards:
            caption = f"The mean of all {self._words.units} so far, and what an equal split would have given them."
            details.append(Chart("gain", "Against an equal split", caption=caption, plot=self._gain_so_far))
        remarks = [*(Text(warning, "warning") for warning in self._warnings()), *(Text(note, "note") for note in NOTES)]
        if not figures:
            figures, details = details, []
        return Story(self._lead(), self.next_step, remarks, figures, details)

    def _lead(self) -> Text:
        if self.gain is None or self.gain["shown"] is None:
            return Text(self.headline, "lead")
        return Text(self.headline, "good" if self.gain["shown"] == "better" else "warning")

    def _warnings(self) -> list[str]:
        if self.recent and not any(self.recent):
            return ["The latest decisions came with no context, so every unit is treated alike. Pass one to decide."]
        return []

    @property
    def _is_rate(self) -> bool:
        return METRICS[self.history.settings.metric].binary and not self.history.settings.values

    @property
    def _measure(self) -> str:
        return "Rate" if self._is_rate else "Worth" if self.history.settings.values else "Mean"

    def _show(self, mean: float | None) -> str:
        return f"{amount(100 * mean)}%" if self._is_rate and mean is not None else amount(mean, 4)

    def _segments_table(self) -> TableBlock:
        rows = [
            [
                segment["who"],
                segment["arm"] + ("" if segment["clear"] else " (not yet sure)"),
                percent(segment["share"], 0),
                self._show(segment["means"][segment["arm"]]),
                self._show(float(np.mean([*segment["means"].values()]))),
            ]
            for segment in self.segments
        ]
        columns = ["Who", "Best arm", f"Of {self._words.units}", f"{self._measure} with it", "With an equal split"]
        colours = [colour(self.history.settings.position(segment["arm"])) for segment in self.segments]
        return TableBlock(columns, rows, text_columns=2, colours=colours)

    def _gain_table(self, units: str) -> list[Block]:
        """The figures of the headline: those of the units whose window has closed, once there are any."""
        if self.gain is None:
            return []
        mature = self.gain["mature"]
        figures = mature or self.gain
        cells = {
            units.title(): f"{figures['units']:,}",
            self._measure: self._show(figures["mean"]),
            "With an equal split": self._show(figures["equal_mean"]),
            "Gain": _change(figures),
        }
        terms = {"With an equal split": f"An estimate for the same {units}, had each got an arm at random."}
        if mature:
            cells["Range of the gain"] = _range(mature)
            terms[units.title()] = "Those whose rewards have had time to come."
            terms["Range of the gain"] = "Where the true gain lies, with 95% confidence."
        return [TableBlock([*cells], [[*cells.values()]], text_columns=0, terms=terms)]

    def _arms_table(self) -> TableBlock:
        rows = [
            [
                with_state(arm),
                f"{arm['decisions']:,}",
                self._show(arm.get("worth", arm["mean"])),
                percent(arm["share"], 0),
            ]
            for arm in self.arms
        ]
        columns = ["Arm", self._words.units.title(), f"{self._measure} among them", "Next share"]
        return TableBlock(columns, rows, colours=[*map(colour, range(len(rows)))])

    @property
    def _axis(self) -> Axis:
        return Axis(self._measure, "percent" if self._is_rate else "amount")

    def _by_group(self) -> Rows:
        names, suited = self.history.settings.names, {segment["arm"] for segment in self.segments}
        drawn = sorted(self.segments[0]["means"], key=lambda name: name not in suited)[:MOST_ARMS_DRAWN]
        marks = [
            Marks(name, [segment["means"][name] for segment in self.segments], colour(names.index(name)))
            for name in sorted(drawn, key=names.index)
        ]
        return Rows(self._axis, [segment["who"] for segment in self.segments], marks)

    def _gain_so_far(self) -> Lines:
        points = {point["units"]: point for point in map(gain.estimate, self.learner.gains.cumsum(axis=0)) if point}
        ours = Line("By context", [*points], [point["mean"] for point in points.values()], INK)
        equal = Line("Equal split", [*points], [point["equal_mean"] for point in points.values()], MUTED, dash="dashed")
        return Lines(Axis(self._words.units.title(), "count"), self._axis, [ours, equal])


def _is_relative(figures: GainEstimate) -> bool:
    """A lift needs an equal split whose mean is surely above zero."""
    bounded = figures.get("difference_high") is None or figures.get("lift_high") is not None
    return figures["lift"] is not None and bounded


def _change(figures: GainEstimate) -> str:
    return signed_percent(figures["lift"]) if _is_relative(figures) else signed_amount(figures["difference"])


def _range(figures: MatureGain) -> str:
    if _is_relative(figures):
        return interval(signed_percent, figures["lift_low"], figures["lift_high"])
    return interval(signed_amount, figures["difference_low"], figures["difference_high"])


def with_state(arm: ArmResult) -> str:
    return arm["arm"] if arm["state"] == "active" else f"{arm['arm']} ({arm['state']})"
