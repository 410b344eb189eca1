"""The result of the goal `track`: who leads now, what changed and when, and the gain. Importing this loads Numba."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np

from armwise.analysis.charts import stacked_shares
from armwise.analysis.findings import MOST_ARMS_DRAWN, Test
from armwise.analysis.next_step import split_in_words
from armwise.analysis.remarks import unpriced
from armwise.analysis.story import Story
from armwise.analysis.wording import called, counted, listed, signed_amount, signed_percent
from armwise.analysis.words import Words, day, day_and_time
from armwise.errors import InputError
from armwise.inference import with_floor
from armwise.models.tracker import CLEAR_LEAD, Tracker
from armwise.naming import mention
from armwise.records import GainEstimate, Shift, TrackedArm
from armwise.report import Block, Chart, Document, Heading, Result, TableBlock, Text
from armwise.report.colours import colour
from armwise.report.numbers import MISSING, amount, percent
from armwise.report.plot import Lines, time_axis

PERIODS_DRAWN, SHIFTS_LISTED = 300, 10
NOTE = (
    "The goal track follows the means as they move, and has no end. Its figures are a model's estimates, and carry no "
    "error rate. To prove that one arm is better, use the goal learn or earn."
)


@dataclass(frozen=True, repr=False)
class Tracking(Result):
    """A `Tracking` is the result of the goal `track`: who leads now, what changed, the gain and the next split."""

    tracker: Tracker[str]
    next_shares: dict[str, float]
    """Each arm's share of the next period's traffic."""
    trials: Mapping[str, float]
    running: Sequence[str]
    """The arms that are neither paused nor retired."""
    worth: float
    """The sum of the rewards that the tracker has learnt from, each times its arm's value."""
    is_rate: bool
    minimize: bool
    labels: Mapping[int, str]
    """The date or name of each period that is mentioned, by the tracker's number for it."""
    recent: Mapping[int, Mapping[str, float]]
    """The shares of the latest periods."""
    title: str
    words: Words
    notes: Sequence[str] = ()
    reading: dict[str, Any] | None = None

    @cached_property
    def arms(self) -> list[TrackedArm]:
        """Gives a record for each arm. `now` estimates its present mean, times its value, with a standard error."""
        estimates, records = self.tracker.estimates(), []
        for arm, share in self.next_shares.items():
            now, error = estimates[arm] if arm in estimates and self.trials[arm] else (None, None)
            now = min(now, 1.0) if now and self.is_rate else now
            records.append(TrackedArm(arm=arm, trials=self.trials[arm], now=now, error=error, next_share=share))
        return records

    @cached_property
    def _ranked(self) -> list[tuple[str, float, float]]:
        """The running arms from the best down, each with its present mean and that mean's standard error."""
        running = set(self.running)
        known = [(arm["arm"], arm["now"], arm["error"] or 0) for arm in self.arms if arm["now"] is not None]
        return sorted((arm for arm in known if arm[0] in running), key=lambda arm: arm[1], reverse=not self.minimize)

    @property
    def leader(self) -> str | None:
        """Gives the name of the running arm that looks best now, or `None` before there are rewards to go by."""
        return self._ranked[0][0] if self._ranked else None

    @property
    def shifts(self) -> list[Shift]:
        """Gives the latest 50 rises, falls and changes of the lead, oldest first. An `arm` of `None` is all arms."""
        return [
            Shift(
                kind=kind, arm=arm, since=self.labels[since], noticed=self.labels[noticed], before=before, after=after
            )
            for kind, arm, since, noticed, before, after in sorted(self.tracker.changes, key=lambda each: each.since)
        ]

    @property
    def gain(self) -> GainEstimate | None:
        """Gives the `mean` so far, the estimated `equal_mean` of an equal split, and their `difference` and `lift`."""
        if not self._ranked:
            return None
        units = self.tracker.count
        mean, difference = self.worth / units, self.tracker.gain / units * (-1 if self.minimize else 1)
        equal = mean - difference
        lift = difference / equal if mean > max(difference, 0) else None
        return GainEstimate(units=round(units), mean=mean, equal_mean=equal, difference=difference, lift=lift)

    @property
    def headline(self) -> str:
        """Says who leads now."""
        if not self._ranked:
            return "No arm leads yet, since there are no rewards to tell them apart."
        (first, best, doubt), *others = self._ranked
        close = [called(arm) for arm, now, error in others if abs(best - now) < CLEAR_LEAD * math.hypot(doubt, error)]
        text = f"{called(first)} leads now, at {self._show(best)}{' (lower is better)' if self.minimize else ''}"
        return f"{text}, but not clearly ahead of {listed(close)}." if close else f"{text}."

    @property
    def next_step(self) -> str:
        """Says how to split the next period's traffic."""
        shares = {called(arm): share for arm, share in self.next_shares.items()}
        return split_in_words(shares, self.words, is_live=False)

    @property
    def explanation(self) -> str | None:
        """Gives the gain over an equal split, in words."""
        if (gain := self.gain) is None:
            return None
        change = signed_amount(gain["difference"]) if gain["lift"] is None else signed_percent(gain["lift"])
        return (
            f"So far the {self._measure.lower()} over all {self.words.units} is {self._show(gain['mean'])}. An equal "
            f"split would have given about {self._show(gain['equal_mean'])}, so the difference is {change}."
        )

    def to_dict(self) -> dict[str, Any]:
        keys = ("leader", "headline", "next_step", "explanation", "shifts", "gain", "minimize")
        return {
            "goal": "track",
            **{key: getattr(self, key) for key in keys},
            "arms": [dict(arm) for arm in self.arms],
            "periods": self.tracker.periods,
            "notes": [*self.notes, NOTE],
        } | ({} if self.reading is None else {"reading": self.reading})

    def story(self) -> Story:
        """Returns the parts of the document, to which a live experiment adds its own."""
        running, now = set(self.running), f"{self._measure} now"
        rows = [
            [
                arm["arm"] if arm["arm"] in running else f"{arm['arm']} (not served)",
                f"{arm['trials']:,.0f}",
                MISSING if arm["now"] is None else f"{self._show(arm['now'])} ± {self._show(arm['error'] or 0, 2)}",
                percent(arm["next_share"], 0),
            ]
            for arm in self.arms
        ]
        table = TableBlock(
            ["Arm", self.words.units.title(), now, "Next share"],
            rows,
            highlight=None if self.leader is None else [*self.next_shares].index(self.leader),
            terms={now: "An estimate that forgets results from before a change. ± is its typical error."},
            colours=[*map(colour, range(len(rows)))],
        )
        figures: list[Block] = [table]
        if len(self.recent) > 1:
            caption = f"The latest {counted(len(self.recent), self.words.period)}."
            figures.append(Chart("shares", "Shares over time", caption=caption, wide=True, plot=self._shares))
        if shifts := self.shifts[: -SHIFTS_LISTED - 1 : -1]:
            figures += [Heading("What changed"), *(Text(self._told(shift), "item") for shift in shifts)]
        remarks = [Text(self.explanation or ""), *(Text(note, "note") for note in (*self.notes, NOTE))]
        return Story(Text(self.headline, "lead"), self.next_step, remarks, figures)

    def document(self) -> Document:
        size = f"{counted(len(self.arms), 'arm')}, {counted(self.tracker.periods, self.words.period)}"
        return self.story().document(self.title, size)

    @property
    def _measure(self) -> str:
        return "Rate" if self.is_rate else "Mean"

    def _show(self, mean: float, digits: int = 3) -> str:
        return f"{amount(100 * mean, digits)}%" if self.is_rate else amount(mean, digits)

    def _told(self, shift: Shift) -> str:
        before, after = self._show(shift["before"]), self._show(shift["after"])
        how = f", with {after} against {before}" if shift["kind"] == "took the lead" else f" from {before} to {after}"
        who = "all arms together" if shift["arm"] is None else shift["arm"]
        # An arm with little traffic can have changed at any time since its mean was last clear.
        since, noticed = _when(shift["since"]), _when(shift["noticed"])
        return f"{since if since == noticed else f'Between {since} and {noticed}'}: {who} {shift['kind']}{how}."

    def _shares(self) -> Lines:
        names, by_label = [*self.next_shares], {self.labels[period]: each for period, each in self.recent.items()}
        shares = np.array([[each.get(arm, 0.0) for arm in names] for each in by_label.values()])
        drawn = sorted(np.argsort(-shares.sum(0))[:MOST_ARMS_DRAWN].tolist())
        return stacked_shares(*time_axis([*by_label]), shares, names, drawn)


def _when(label: str) -> str:
    if label.isdigit():
        return f"Period {label}"
    try:
        seconds = datetime.fromisoformat(label).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return label
    if label.endswith("+00:00"):
        return day_and_time(seconds)
    return label if ":" in label else day(seconds)


def _period_labels(test: Test) -> list[str]:
    """A live experiment's export numbers its periods, and also says when each began."""
    names, starts = test.period_names, test.sums.start
    if starts is None or test.periods is None or not all(map(str.isdigit, names)):
        return [*names] or ["all"]
    began = dict(zip(test.periods, starts.tolist(), strict=True))
    return [datetime.fromtimestamp(began[name], UTC).isoformat(timespec="seconds") for name in names]


def shares_among(tracker: Tracker[str], arms: Sequence[str], floor: float) -> list[float]:
    """The tracker's split among these arms. It has a small floor of its own, and a person may ask for a larger."""
    shares = [*tracker.shares(arms).values()]
    return with_floor(shares, [True] * len(arms), floor).tolist() if floor else shares


def follow(test: Test, floor: float) -> Tracking:
    """Tracks a table's periods in their order. An arm joins with its first trial."""
    sums, names, values = test.sums.without_offset(), test.names, test.settings.values
    count, total = sums.by_period(sums.trials), sums.by_period(sums.total)
    squares = total if sums.squares is None else sums.by_period(sums.squares)
    running = [name for at, name in enumerate(names) if test.available is None or test.available[at]]
    if not running:
        raise InputError(f"No arm is left to serve. Bring one back, or shorten {mention('exclude')}.")
    present = count > 0
    first = np.where(present.any(0), present.argmax(0), len(count) - 1)
    last, stays = len(count) - 1 - present[::-1].argmax(0), np.isin(names, running)
    worths, position = np.array(values or [1.0] * len(names)), {name: at for at, name in enumerate(names)}

    def joining(period: int) -> tuple[list[str], list[float]]:
        arms = np.flatnonzero(first == period).tolist()
        return [names[arm] for arm in arms], worths[arms].tolist()

    first[first == first.min()] = 0
    tracker, carried = Tracker(*joining(0), test.settings.minimize), np.zeros((2, len(names)))
    for period in range(len(count)):
        if period and (first == period).any():
            tracker.add(*joining(period))
        gone = [name for name in tracker.arms if last[position[name]] < period and not stays[position[name]]]
        if 0 < len(gone) < len(tracker.arms):
            tracker.retire(gone)
        # Totals that are dated by conversion can come in a period in which their arm has no trials.
        carried += total[period], squares[period]
        arms, taken = [position[name] for name in tracker.arms], carried * present[period]
        there = (first <= period) & (period <= last)
        equal = there * count[period].sum() / max(there.sum(), 1)
        tracker.absorb(count[period, arms], taken[0, arms], taken[1, arms], equal=equal[arms])
        carried -= taken

    shares = dict.fromkeys(tracker.arms, 0.0) | dict(zip(running, shares_among(tracker, running, floor), strict=True))
    shown, notes = [name for name in names if name in shares], [*test.notes, *unpriced(test)]
    if len(count) == 1:
        notes.append(f"The table is one period, so no change can be seen. Name the dates with {mention('period')}.")
    elif test.available is None and (absent := [name for name in running if not present[-1, position[name]]]):
        notes.append(f"Not in the latest period: {listed(absent)}. Leave out a retired arm with {mention('exclude')}.")
    return Tracking(
        tracker,
        {name: shares[name] if test.shares is None else float(test.shares[position[name]]) for name in shown},
        dict(zip(names, count.sum(0).tolist(), strict=True)),
        running,
        float(total.sum(0) @ worths),
        sums.squares is None and not values,
        test.settings.minimize,
        dict(enumerate(_period_labels(test))),
        {
            period: dict(zip(names, count[period] / max(count[period].sum(), 1), strict=True))
            for period in range(len(count))[-PERIODS_DRAWN:]
        },
        test.title,
        test.words,
        notes,
    )
