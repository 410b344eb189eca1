"""The lifts within each segment of one test, and whether to act on them."""

from collections.abc import Sequence
from itertools import groupby

from armwise.analysis.charts import lift_marks
from armwise.analysis.estimates import Estimate, beside_control
from armwise.analysis.findings import Findings
from armwise.analysis.tables import COMPARISON, comparison, comparison_terms, finding
from armwise.analysis.wording import arm_name, confidence, listed
from armwise.records import SegmentResult
from armwise.report import Block, Chart, Details, Heading, TableBlock, Text
from armwise.report.colours import colour
from armwise.report.plot import Axis, Rows, Rule

MOST_ROWS_IN_SIGHT = 30


def segment_sections(found: Findings) -> list[Block]:
    """For each segment column: whether the lift depends on it, what to do, and each segment's lift."""
    blocks: list[Block] = []
    for column, group in groupby(found.figures.segments, lambda record: record["segment"]):
        records = list(group)
        count = len(found.metrics)  # Each value has a record for each metric, the primary one first.
        primary, *others = (_largest_first(records[at::count]) for at in range(count))
        answer, step = _advice(found, column, primary)
        blocks += [Heading(f"By {column}"), Text(answer), Text(step, "next")]

        most = max(2, MOST_ROWS_IN_SIGHT // (len(found.arms) - 1))
        in_sight = sorted(primary, key=lambda record: not _stands_out(record))[:most]
        in_sight = [record for record in primary if record in in_sight]
        blocks += [_chart(found, column, in_sight), _table(found, in_sight, in_terminal=True)]
        if len(in_sight) < len(primary):
            blocks.append(Text(f"These are the largest of {len(primary)} segments, and any that stand out."))
            blocks.append(Details(f"Every {column}", [_table(found, primary)]))
        if others:
            blocks.append(Details(f"Other metrics by {column}", [_table(found, each) for each in others]))
    return blocks


def _units(record: SegmentResult) -> float:
    return sum(arm["trials"] for arm in record["arms"])


def _largest_first(records: Sequence[SegmentResult]) -> list[SegmentResult]:
    return sorted(records, key=_units, reverse=True)


def _stands_out(record: SegmentResult) -> bool:
    return any(arm.get("differs") for arm in record["arms"])


def _finding(found: Findings, record: SegmentResult, at: int) -> str:
    fell, rose = "lower", "higher"
    if record["role"] == "primary":
        fell, rose = ("better", "worse") if found.test.settings.minimize else ("worse", "better")
    return finding(record["arms"][at], fell, rose)


def _advice(found: Findings, column: str, records: list[SegmentResult]) -> tuple[str, str]:
    """The answer and the next step. Only the test of whether the lifts differ may single out a segment."""
    units, said, harms = found.test.words.units, [], []
    for at in range(len(found.arms)):
        standing_out = [record for record in records if record["arms"][at].get("differs")]
        if not standing_out:
            continue
        said.append(f"That of {arm_name(found, at)} stands out for {listed([each['value'] for each in standing_out])}.")
        unusual = records if len(records) == 2 else standing_out  # Of two segments, each differs from the other.
        if worse := [record["value"] for record in unusual if _finding(found, record, at) == "worse"]:
            harms.append(f"{arm_name(found, at)} does worse for {listed(worse)}")
    if all(arm["difference_low"] is None for record in records for arm in record["arms"]):
        return "It is too early to compare the segments.", f"Wait until more {units} have their results."
    if not said:
        return (
            f"The lift is not shown to depend on {column}: chance could explain the gaps between the segments.",
            f"Go by the result for all {units}. Do not pick out the segment that looks best, since one always does.",
        )
    step = f"Before you serve some {units} a different arm, confirm the gap in a new test on those {units} alone."
    if harms:
        step = f"Look into why {listed(harms)}. {step}"
    return f"The lift really depends on {column}. {' '.join(said)}", step


def _table(found: Findings, records: list[SegmentResult], in_terminal: bool = False) -> TableBlock:
    test, first = found.test, records[0]
    is_primary, units = first["role"] == "primary", test.words.units.capitalize()
    is_rate = test.is_rate if is_primary else first["metric"] in found.figures.rates
    rows = []
    for record in records:
        control = record["arms"][test.control].copy()
        if is_primary and control["mean"] is not None:
            control["mean"] *= found.arms[test.control].get("value", 1)
        for at, arm in enumerate(record["arms"]):
            if at != test.control:
                said = _finding(found, record, at) + (", stands out" if arm.get("differs") else "")
                figures = comparison(*beside_control(arm, control), is_rate)
                rows.append([record["value"], test.labels[at], said, f"{_units(record):,.0f}", *figures])
    terms = comparison_terms(found) | {
        "Finding": "An arm is better or worse than the control if its whole range is on one side of zero. It stands "
        "out if its lift here is shown to differ from that in the other segments.",
        "Range of the lift": f"Where the true lift lies, with {confidence(test)} confidence for all segments at once.",
    }
    name = first["segment"] if is_primary else f"{first['metric']} by {first['segment']}"
    columns = [name, "Arm", "Finding", units, *COMPARISON]
    return TableBlock(columns, rows, 3, in_terminal=in_terminal, terms=terms if is_primary else {})


def _chart(found: Findings, column: str, records: list[SegmentResult]) -> Chart:
    test = found.test

    def plot() -> Rows:
        marks = [
            lift_marks(test.names[at], [Estimate.of(record["arms"][at], None).lift for record in records], colour(at))
            for at in found.shown()
            if at != test.control
        ]
        axis = Axis(f"Lift over {test.labels[test.control]}", "percent")
        return Rows(axis, [record["value"] for record in records], marks, [Rule(0)])

    caption = "A dot is the lift in the table, and its line the range of the true one."
    return Chart(f"by_{column}", f"The lift by {column}", caption=caption, wide=True, plot=plot)
