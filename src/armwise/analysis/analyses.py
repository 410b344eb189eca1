"""The result of `analyze` with `by`: many tests, each judged by itself."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from armwise.analysis import decision_wording, wording
from armwise.analysis.result import Analysis
from armwise.analysis.wording import counted
from armwise.choices import Verdict
from armwise.errors import suggestion
from armwise.inference import DECISIONS, VERDICTS
from armwise.report import Block, Document, Result, TableBlock, Text
from armwise.report.numbers import MISSING, amount, percent

MOST_IN_TERMINAL = 40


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
        words = {"ship": "to ship", "keep": "to keep the control", "continue": "undecided"}
        decisions = Counter(test.decision for test in self.tests.values())
        tally = [f"{decisions[name]:,} {words.get(name, name)}" for name in DECISIONS if decisions[name]]
        columns = ["Test", "Decision", "Verdict", "Leader", "Arms", "Trials", "Leader's mean", "P(best)", "More trials"]
        rows = sorted((_row(name, test) for name, test in self.tests.items()), key=lambda row: row[1] == "continue")
        blocks: list[Block] = [Text(f"{counted(len(self), 'test')}: {wording.listed(tally)}.", "lead")]
        blocks.append(TableBlock(columns, rows[:MOST_IN_TERMINAL], text_columns=4))
        if rest := rows[MOST_IN_TERMINAL:]:
            blocks.append(TableBlock(columns, rest, text_columns=4, in_terminal=False))
            blocks.append(
                Text(f"A terminal shows {MOST_IN_TERMINAL} tests; the report and the JSON hold them all.", "note")
            )
        warnings = [
            f"{name}: {text}" for name, test in self.tests.items() for text in decision_wording.warnings(test.findings)
        ]
        blocks += [Text(text, "warning", in_terminal=position < 10) for position, text in enumerate(warnings)]
        first = next(iter(self.tests.values())).findings
        notes = [
            *self.notes,
            wording.notes(first)[0],
            f"Each test has its own {first.test.settings.alpha * 100:g}% chance of a false winner, at most.",
        ]
        return Document(self.title, counted(len(self), "test"), [*blocks, *(Text(note, "note") for note in notes)])


def _row(name: str, test: Analysis) -> list[str]:
    leader = test.arms[test.findings.leader]
    return [
        name,
        f"{test.decision} {test.ship or ''}".strip(),
        test.verdict,
        leader["arm"],
        str(len(test.arms)),
        f"{sum(arm['trials'] for arm in test.arms):,.0f}",
        percent(leader["mean"], 2) if test.findings.test.binary else amount(leader["mean"], 4),
        percent(leader["p_best"]),
        f"{test.more_trials:,}" if test.more_trials else MISSING,
    ]
