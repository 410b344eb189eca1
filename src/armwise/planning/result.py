"""The result of `plan`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from armwise.analysis.wording import counted, listed
from armwise.durations import DAY, in_words
from armwise.errors import suggestion
from armwise.inference.horizon import POWER
from armwise.naming import mention
from armwise.planning import advice, charts, tables, wording
from armwise.planning.designs import DESIGNS, LEAST_PERIODS
from armwise.planning.figures import Design
from armwise.planning.runs import Outcomes, Task
from armwise.planning.sizes import Need, Size
from armwise.report import Block, Details, Document, Heading, Result, Text
from armwise.report.colours import MUTED
from armwise.report.numbers import amount, percent

DATA = {"units": "a row per unit", "counts": "counts for each period", "running": "running totals, dated by conversion"}


@dataclass(frozen=True, repr=False)
class Plan(Result):
    """A `Plan` is the result of `plan`: each design's figures, and a recommendation.

    `plan["earn"]` is one design's record.
    """

    names: Sequence[str]
    task: Task
    classical_power: float
    designs: list[Design]
    outcomes: dict[str, Outcomes]
    """Every run of every design."""
    _if_identical: Outcomes
    notes: Sequence[str] = ()
    needs: Sequence[Need] = ()
    allowed_periods: int = 0

    def __getitem__(self, design: str) -> Design:
        records = {record["design"]: record for record in self.designs}
        if design not in records:
            raise KeyError(f"No design is named {design!r}. {suggestion(design, records)}")
        return records[design]

    @property
    def recommended(self) -> str:
        """Gives the name of the design to use."""
        return self._advice().design

    @property
    def recommendation(self) -> str:
        """Gives the advice and its reason, with what to do next, in words."""
        found = self._advice()
        return " ".join(filter(None, (found.headline, found.reason, found.step)))

    @property
    def is_feasible(self) -> bool:
        """Says whether the recommended design can give an answer within the periods that were allowed."""
        return self._advice().is_feasible

    @property
    def size(self) -> int | None:
        """Gives the planned number of units in all, where the plan has an effect, a size or a guardrail."""
        return self.task.settings.size

    @property
    def days(self) -> float | None:
        """Gives the days that the planned size takes."""
        return None if self.size is None else self._days(self.size)

    @property
    def sizes(self) -> list[Size]:
        """Gives a record for the effect and for each guardrail, with the units, periods and days that it needs."""
        return [
            Size(
                metric=metric,
                role=role,
                change=change,
                size=size,
                periods=self.task.periods_for(size),
                days=self._days(size),
            )
            for metric, role, change, size in self.needs
        ]

    def _days(self, units: int) -> float:
        return self.task.periods_for(units) * self.task.world.period_length / DAY

    def _advice(self) -> advice.Advice:
        if self.needs:
            return advice.for_a_planned_end(self.task, self["equal"], self.needs, self.allowed_periods)
        return advice.recommend(self.task, {design["design"]: design for design in self.designs})

    def to_dict(self) -> dict[str, Any]:
        world, settings = self.task.world, self.task.settings
        return {
            "recommended": self.recommended,
            "recommendation": self.recommendation,
            "designs": [dict(design) for design in self.designs],
            "size": self.size,
            "days": self.days,
            "sizes": self.sizes,
            "effect": settings.effect,
            "alpha": settings.alpha,
            "classical_per_arm": self.task.classical_size,
            "arms": [{"arm": name, "mean": mean} for name, mean in zip(self.names, world.means, strict=True)],
            **{key: getattr(world, key) for key in ("per_period", "periods", "drift", "delay", "noise", "data", "sd")},
            "values": settings.values and list(settings.values),
            "minimize": settings.minimize,
            "margin": settings.margin,
            "period_length": world.period_length,
            "min_duration": settings.min_duration,
            "runs": self.task.runs,
            "seed": self.task.seed[0],
        }

    def document(self) -> Document:
        task, found = self.task, self._advice()
        builtin, policies = self.designs[: len(DESIGNS)], self.designs[len(DESIGNS) :]
        unsafe = [design for design in builtin if not advice.is_trusted(task, design)]
        safe = [design for design in builtin if design not in unsafe]
        if len(self.names) == 2:  # An equal split and the learn goal are then one design.
            safe.remove(self["learn" if found.design == "equal" else "equal"])
        if found.design == "classical" and self["classical"]["mean_periods"] > task.world.periods:
            safe.remove(self["classical"])  # The advice is for a smaller test than the one that was simulated.

        blocks: list[Block] = [Text(found.headline, "good" if found.is_feasible else "warning")]
        blocks += [Text(found.step, "next"), *([Text(found.reason)] if found.reason else [])]
        comparison = tables.comparison(task, safe, self.outcomes, found.design)
        folded: list[Block] = [charts.losses(task, safe), charts.false_winners(task, [*safe, *unsafe], unsafe)]
        if self.needs:
            blocks += self._planned_end()
            folded.insert(0, replace(comparison, in_terminal=False))
        else:
            runs = {each["label"]: (self.outcomes[each["design"]], charts.colour_of(each)) for each in safe}
            blocks += [comparison, charts.duration(task, runs)]
        blocks.append(Text(self._against_shortcuts(unsafe), "warning"))
        if policies:
            blocks += [Heading("The policies"), *tables.policies(task, policies)]

        # A run that is cut off long before the fixed-size test would end has saved nothing.
        comparable = self["classical"] in safe and self["classical"]["mean_periods"] <= 1.1 * task.world.periods
        marked = [design | {"label": f"Unsafe: {design['label']}"} for design in unsafe]
        folded.append(tables.costs(task, safe, comparable and bool(task.shortfall.any()) and not self.needs))
        folded.append(tables.accuracy([*safe, *marked, *policies], self.outcomes))
        blocks += [Details("The designs in detail", folded), Details("What was assumed", self._notes())]
        return Document("The plan for your test", self._setting(), blocks)

    def _planned_end(self) -> list[Block]:
        task = self.task
        blocks: list[Block] = []
        if len(self.needs) > 1 or task.settings.effect is None or self.needs[0].size != self.size:
            blocks.append(tables.sizes(task, self.sizes))
        if task.periods_for(self.size or 0) > task.world.periods:  # No run reached the end.
            return blocks
        runs = {"No arm is better": (self._if_identical, MUTED)}
        right = [float(self._if_identical.equivalent.mean())]
        if task.shortfall.any():
            truth = "The control is best"
            if task.shortfall[0] and task.merit[0]:
                truth = f"An arm is {task.shortfall[0] / abs(task.merit[0]) * 100:.3g}% better"
            runs = {truth: (self.outcomes["equal"], charts.colour_of(self["equal"])), **runs}
            right.insert(0, self["equal"]["power"])
        return [*blocks, tables.scenarios(task, runs, right), charts.duration(task, runs)]

    def _against_shortcuts(self, unsafe: list[Design]) -> str:
        best, remaining, fixed = (
            percent(self[design]["false_winner_rate_if_identical"], 0)
            for design in ("p-best", "value-remaining", "classical")
        )
        said = (
            "Do not stop early by another rule, however cheap it looks. When the arms did not differ, “stop at a 95% "
            f"chance to be best” named a false winner in {best} of simulated tests, and “stop when little is left to "
            f"gain” in {remaining}."
        )
        if self["classical"] in unsafe:
            said += f" With these data, even a fixed-size test did so in {fixed}."
        return said

    def _setting(self) -> str:
        task, world = self.task, self.task.world
        means = [f"{mean * 100:.4g}%" if world.sd is None else amount(mean) for mean in world.means]
        parts = [f"Arms at {listed(means, 6)}", f"{wording.units(task, world.per_period)} per {wording.period(task)}"]
        parts += [f"at most {wording.periods(task, self.allowed_periods)}"]
        parts += [f"drift to {world.drift:g} times"] if world.drift != 1 else []
        parts += [f"results {wording.periods(task, world.delay)} late"] if world.delay else []
        parts += [f"{world.noise:.0%} noise"] if world.noise else []
        return "; ".join([*parts, counted(task.runs, "simulated test")])

    def _notes(self) -> list[Block]:
        """The terminal shows only what depends on the user's own data."""
        task, world = self.task, self.task.world
        own = [*self.notes]
        if task.settings.values:
            own.append(f"Arms are ranked by worth, with values of {listed([f'{v:g}' for v in task.settings.values])}.")
        if task.settings.minimize:
            own.append("Lower is better.")
        if world.sd is not None:
            shape = "mostly zero, with log-normal orders" if world.revenue else "normal"
            own.append(f"Rewards are drawn as {shape}, with a standard deviation of {amount(world.sd)}.")

        said = [f"The results come as {DATA[world.data]}, which {mention('data')} sets."]
        if self.needs:
            said.append(f"Each size aims at the right answer in {POWER:.1%} of tests, under an equal split.")
        if len(self.needs) > 1:
            said.append("No arm changes a guardrail.")
        if least := task.settings.min_duration:
            said.append(
                f"A period is {in_words(world.period_length)}. An equal split, earn and learn give no verdict before "
                f"{in_words(least)}, which {mention('min_duration')} sets."
            )
        power = f", for a power of {self.classical_power * 100:g}%" if task.shortfall.any() else ""
        said += [
            f"The fixed-size test takes {wording.units(task, task.classical_size)} an arm{power}.",
            "The two unsafe rules use Thompson sampling on pooled counts. P(best) is an arm's chance of being the "
            "best. Value remaining is the most that another arm is likely to gain on it, and that rule waits "
            f"{wording.periods(task, LEAST_PERIODS)}.",
            "If you need no verdict, as on a front page, the goal track loses far less than any of these while they "
            "would run. It goes on paying a little for ever, to notice change.",
        ]
        return [*(Text(note, "note") for note in own), *(Text(note, "note", False) for note in said)]
