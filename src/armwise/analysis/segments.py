"""The lifts within each segment of one test."""

from itertools import groupby
from operator import itemgetter
from typing import Any

from armwise.analysis.findings import Findings
from armwise.analysis.tables import _comparison
from armwise.analysis.wording import called, listed
from armwise.report import Block, Heading, TableBlock, Text

MOST_ROWS_IN_TERMINAL = 60


def segment_sections(found: Findings) -> list[Block]:
    """For each segment column, whether the lifts differ, a chart, and a table for each metric."""
    blocks: list[Block] = []
    for column, group in groupby(found.figures.segments, itemgetter("segment")):
        records = list(group)
        blocks += [Heading(f"By {column}"), Text(_whether_they_differ(column, records))]
        for metric in found.metrics:
            rows = [
                [record["value"], arm["arm"], f"{arm['trials']:,.0f}", *_comparison(found, record, at)[1:]]
                for record in records
                if (record["metric"], record["role"], record.get("limit"))
                == (metric["metric"], metric["role"], metric.get("limit"))
                for at, arm in enumerate(record["arms"])
                if at != found.test.control
            ]
            columns = [f"{metric['metric']} by {column}", "Arm", "Trials", "Control", "Mean", "Lift", "Interval"]
            shown = metric["role"] == "primary" and len(rows) <= MOST_ROWS_IN_TERMINAL
            blocks.append(TableBlock(columns, rows, text_columns=2, in_terminal=shown))
    if blocks:
        said = "Segments never decide, and their intervals allow for their number. The report holds every metric's."
        blocks.append(Text(said, "note"))
    return blocks


def _whether_they_differ(column: str, records: list[dict[str, Any]]) -> str:
    values: dict[str, list[str]] = {}
    for record in records:
        for arm in record["arms"]:
            if arm.get("differs"):
                values.setdefault(arm["arm"], []).append(record["value"])
    if not values:
        return f"The lifts are not shown to differ by {column}: chance could explain gaps of this size."
    where = (f"That of {called(arm)} stands out where {column} is {listed(some)}." for arm, some in values.items())
    return f"The lifts really differ by {column}. {' '.join(where)}"
