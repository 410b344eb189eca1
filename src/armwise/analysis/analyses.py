"""The result of `analyze` with `by`: many tests, each judged by itself."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from armwise.analysis import remarks
from armwise.analysis.charts import lift_marks
from armwise.analysis.findings import Findings
from armwise.analysis.result import Analysis
from armwise.analysis.summary import summarize_all
from armwise.analysis.tables import COMPARISON, comparison
from armwise.analysis.wording import arm_name, confidence, counted, listed
from armwise.choices import Recommendation, Verdict
from armwise.errors import suggestion
from armwise.inference import VERDICTS
from armwise.inference.inputs import LEAST_ALPHA
from armwise.naming import mention
from armwise.report import Block, Chart, Details, Document, Result, TableBlock, Text
from armwise.report.colours import INK
from armwise.report.plot import Axis, Rows, Rule

MOST_IN_SIGHT, MOST_NAMED, MOST_WARNINGS = 40, 4, 10
TALLIES: dict[Recommendation, str] = {
    "ship": "to ship",
    "keep": "to keep the control",
    "continue": "undecided",
    "untrustworthy": "untrustworthy",
}


@dataclass(frozen=True, repr=False, eq=False)
class Analyses(Result, Mapping[str, Analysis]):
    """`Analyses` is the result of `analyze` with `by`: a mapping from each test's name to its `Analysis`."""

    tests: dict[str, Analysis]
    title: str
    notes: tuple[str, ...] = ()
    reading: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, name: object) -> Analysis:
        if str(name) not in self.tests:
            raise KeyError(f"No test is named {name!r}. {suggestion(name, self.tests)}")
        return self.tests[str(name)]

    def __contains__(self, name: object) -> bool:
        return str(name) in self.tests

    def __iter__(self) -> Iterator[str]:
        return iter(self.tests)

    def __len__(self) -> int:
        return len(self.tests)

    @property
    def verdicts(self) -> dict[Verdict, int]:
        """Counts the tests that have each verdict."""
        tally = Counter(test.verdict for test in self.tests.values())
        return {name: tally[name] for name in VERDICTS}

    def to_dict(self) -> dict[str, Any]:
        tests = [{"test": name, **test.to_dict()} for name, test in self.tests.items()]
        return {"verdicts": self.verdicts, "tests": tests, "notes": list(self.notes), "reading": self.reading}

    def document(self) -> Document:
        # The tests that call for action come first.
        tests = dict(sorted(self.tests.items(), key=lambda item: item[1].decision == "continue"))
        in_sight = dict([*tests.items()][:MOST_IN_SIGHT])
        decisions = Counter(test.decision for test in tests.values())
        tally = [f"{decisions[name]:,} {words}" for name, words in TALLIES.items() if decisions[name]]
        blocks: list[Block] = [
            Text(f"{counted(len(self), 'test')}: {listed(tally)}.", "lead"),
            Text(self._next_step(), "next"),
            *self._chance_findings(),
            self._table(in_sight, in_terminal=True),
        ]
        if len(tests) > len(in_sight):
            blocks.append(Text(f"These are {MOST_IN_SIGHT} of the tests. The report and the JSON hold them all."))
            blocks.append(Details("Every test", [self._table(tests, in_terminal=False)]))
        blocks.append(_chart(in_sight))

        warnings = [f"{name}: {text}" for name, test in tests.items() for text in remarks.warnings(test.findings)]
        blocks += [Text(text, "warning") for text in warnings[:MOST_WARNINGS]]
        if more := warnings[MOST_WARNINGS:]:
            blocks.append(Details(counted(len(more), "more warning"), [Text(text, "warning", False) for text in more]))
        blocks += [_details(name, test) for name, test in in_sight.items()]
        notes = [*self.notes, remarks.notes(self._first)[0]]
        blocks.append(Details("How the table was read", [Text(note, "note") for note in notes]))
        units = self._first.test.words.count(sum(test.findings.trials for test in tests.values()))
        return Document(self.title, f"{counted(len(self), 'test')}, {units}", blocks)

    @property
    def _first(self) -> Findings:
        """The tests share their settings and their words."""
        return next(iter(self.tests.values())).findings

    def _next_step(self) -> str:
        steps: dict[str, list[str]] = {}
        for name, test in sorted(self.tests.items(), key=lambda item: [*TALLIES].index(item[1].decision)):
            steps.setdefault(_step(test.findings), []).append(name)
        if len(steps) > MOST_NAMED:
            return "Take the next step that the table gives for each test."
        return " ".join(f"{step} in {_named(names)}." for step, names in steps.items())

    def _chance_findings(self) -> list[Block]:
        """Names the winners that no longer stand when all the tests share one error rate."""
        winners = {name: test.findings for name, test in self.tests.items() if test.ship or test.winner}
        if not winners or len(self) < 2:
            return []
        alpha = self._first.test.settings.alpha
        shared = max(alpha / len(self), LEAST_ALPHA)
        again = summarize_all(
            [replace(found.test, settings=replace(found.test.settings, alpha=shared)) for found in winners.values()]
        )
        doubted = [name for name, test in zip(winners, again, strict=True) if not (test.ship or test.winner)]
        said = f"Each of the {len(self):,} tests has its own {alpha * 100:g}% chance of a false winner."
        if not doubted:
            return [Text(f"{said} Every winner here is clear enough to stand even so.")]
        which = f"the winner in {_named(doubted)}"
        if len(doubted) > MOST_NAMED:
            which = f"{len(doubted):,} of the {len(winners):,} winners"
        advice = (
            f"If these are segments of one test, confirm such a winner in a new test before you act, and use "
            f"{mention('segment')}, which allows for their number."
        )
        return [Text(f"{said} With so many tries, luck could explain {which}. {advice}", "warning")]

    def _table(self, tests: dict[str, Analysis], in_terminal: bool) -> TableBlock:
        rows = []
        for name, test in tests.items():
            found, at = test.findings, _challenger(test.findings)
            figures = comparison(found.worths[found.test.control], found.estimate(at), found.test.is_rate)
            rows.append([name, _step(found), found.test.labels[at], f"{found.trials:,.0f}", *figures])
        first = self._first.test
        terms = {
            "Rival": "The arm to ship, or else the control's best rival.",
            "Lift": "How far its result is above or below the control's.",
            "Range of the lift": f"Where the true lift lies, with {confidence(first)} confidence for each test alone.",
        }
        columns = ["Test", "Next step", "Rival", first.words.units.capitalize(), *COMPARISON]
        return TableBlock(columns, rows, text_columns=3, in_terminal=in_terminal, terms=terms)


def _named(tests: list[str]) -> str:
    if len(tests) > MOST_NAMED:
        return counted(len(tests), "test")
    return listed([f"test {name}" if name.isdecimal() else name for name in tests])


def _step(found: Findings) -> str:
    if found.chosen is not None:
        return f"{found.advice.decision.title()} {arm_name(found, found.chosen)}"
    if found.advice.decision == "untrustworthy":
        return "Check the split"
    if found.test.rolled_out is not None:
        return "Test again"
    return "Change nothing" if found.test.settings.final else "Keep testing"


def _challenger(found: Findings) -> int:
    rivals = [at for at in range(len(found.arms)) if at != found.test.control]
    likeliest = (found.advice.ship, found.best_of(rivals), *rivals, found.test.control)
    return next(at for at in likeliest if at is not None)


def _details(name: str, test: Analysis) -> Details:
    """The words and tables that the test would have by itself."""
    blocks = [
        replace(block, in_terminal=False) for block in test.document().blocks if isinstance(block, Text | TableBlock)
    ]
    return Details(f"Details of {name}", blocks)


def _chart(tests: dict[str, Analysis]) -> Chart:
    def plot() -> Rows:
        lifts = [test.findings.estimate(_challenger(test.findings)).lift for test in tests.values()]
        return Rows(Axis("Lift over the control", "percent"), [*tests], [lift_marks("", lifts, INK)], [Rule(0)])

    caption = "A dot is the lift in the table, and its line the range of the true one."
    return Chart("lifts", "The lift in each test", caption=caption, wide=True, plot=plot)
