"""Rows of a table of counts that cover the same units as others, and must not be added to them."""

import re
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from armwise.errors import Choice, Question
from armwise.naming import mention
from armwise.tables.aggregate.cells import Ints, grouped
from armwise.tables.aggregate.clusters import refuse_uneven_segments
from armwise.tables.aggregate.rows import KEYS, Rows
from armwise.tables.columns.names import listed
from armwise.tables.columns.roles import Roles
from armwise.tables.options import Options, is_none
from armwise.tables.sources.tidy import TOTAL
from armwise.tables.values.distinct import NO_LABEL, Distinct, as_label, is_text

Marks = NDArray[np.bool_]

_MAYBE_TOTAL = re.compile(r"all|overall|combined|both|all \w+|total\b.*|.*\btotal|\(all\)", re.I)
_EVERYONE = re.compile(r"\(?(all|overall|everyone|all (users|visitors|traffic|sessions|devices|patients))\)?", re.I)
_TOO_MANY_FOR_CHANCE = 20


def is_total(label: str) -> bool:
    """Whether a row with this label may sum up others."""
    return bool(_MAYBE_TOTAL.fullmatch(label) or TOTAL.fullmatch(label))


def leave_out_subtotals(rows: Rows, roles: Roles) -> None:
    """Drops rows labelled `Total`, and rows that equal the sum of others."""
    keys = [column for column in (roles.by, *roles.calendar, roles.period, roles.stratum, roles.arm) if column]
    others = (roles.reward, roles.trials, roles.failures, roles.spread, roles.by)
    labelled = [column for column in rows.table.columns if column not in others and is_text(rows.table.frame[column])]
    for column in reversed(labelled):
        distinct = Distinct.of(rows.table.frame[column])
        texts = [as_label(value) for value in distinct.values]
        segment = (column not in keys or column == roles.stratum) and _is_segment(rows, column)
        if len(texts) < 2 or not (segment or any(map(is_total, texts))):
            continue
        group = _groups(rows, [key for key in keys if key != column])
        subtotals = {f"{text} total".casefold() for text in texts}  # As a pivot table labels them.
        certain = [bool(TOTAL.fullmatch(text)) or text.casefold() in subtotals for text in texts]
        marked = distinct.spread([is_total(text) for text in texts], bool)
        equal, parts = _sums_of_others(rows, roles, group, marked)
        wrong = distinct.spread(certain, bool) | (marked & equal & (parts > 1))
        if wrong.any() or not segment:
            rows.leave_out(wrong, "other rows are totalled")
        elif np.bincount(group).max() > 1:
            outer = [other for other in labelled[: labelled.index(column)] if _is_segment(rows, other)]
            inner = _groups(rows, [key for key in keys + outer if key != column])
            _leave_out_double_counts(rows, roles, column, distinct, group, inner)


def _leave_out_double_counts(
    rows: Rows, roles: Roles, column: str, distinct: Distinct, group: Ints, inner: Ints
) -> None:
    """For a column of segments in which no label says `Total`."""
    count, texts = rows["count"], [as_label(value) for value in distinct.values]
    # A database's roll-up leaves the label blank. Under any other label, round numbers may add up by design.
    suspects = [distinct.spread([text.casefold() in NO_LABEL for text in texts], bool)]
    if roles.holds == "total" and (count % 10).any():
        suspects.append(distinct.codes == np.bincount(distinct.codes, count).argmax())
    for own, within in product(suspects, (group, inner)):
        equal, parts = _sums_of_others(rows, roles, within, own)
        if count[own].sum() >= _TOO_MANY_FOR_CHANCE and equal[own & (parts > 0)].all() and parts[own].max() > 1:
            return rows.leave_out(own & (parts > 0), "other rows are totalled")
    # Segments may overlap or miss some units, so where they do not add up the row for everyone is the one to keep.
    everyone = distinct.spread([bool(_EVERYONE.fullmatch(text)) for text in texts], bool)
    whole = np.bincount(group, count * everyone)[group]
    if (count <= whole)[(covered := ~everyone & (whole > 0))].all():
        rows.leave_out(covered, f"{column!r} names a part of the units of another row")
    return None


def _is_segment(rows: Rows, column: str) -> bool:
    cells = rows.table.frame[column]
    return not rows.table.is_numeric(column) and cells.n_unique() <= max(100, len(cells) / 2)


def _groups(rows: Rows, columns: list[str]) -> Ints:
    group = np.zeros(len(rows.table), np.int64)
    for column in columns:
        _, group = grouped([group, Distinct.of(rows.table.frame[column]).codes])
    return group


def _sums_of_others(rows: Rows, roles: Roles, group: Ints, marked: Marks) -> tuple[Marks, NDArray[Any]]:
    """For each row, whether it equals the sum of the unmarked rows of its group, and how many these are."""
    count, reward = (
        np.isclose(np.bincount(group, rows[name] * ~marked)[group], rows[name], rtol=1e-9)
        for name in ("count", "reward")
    )
    return count & (reward | (roles.holds != "total")), np.bincount(group, ~marked)[group]


def segments_of(rows: Rows, roles: Roles) -> list[str]:
    """The columns of varied labels that have no role."""
    frame, used = rows.table.frame, roles.columns().values()
    return [c for c in frame.columns if c not in used and not rows.table.is_numeric(c) and frame[c].n_unique() > 1]


def check_repeated_cells(rows: Rows, roles: Roles, options: Options, cells: int) -> None:
    """Several rows for one arm and period are added up, unless they count the same units again."""
    table, frame, count = rows.table, rows.table.frame, rows["count"]
    if cells == frame.height:
        return
    copies = ~frame.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy() & (count > 0)
    if roles.period and copies.sum() == frame.height - cells and count[copies].max() >= _TOO_MANY_FOR_CHANCE:
        rows.refuse(copies, "this row is a copy of an earlier one. Remove it, or add the two up if both are real.")
    segments = segments_of(rows, roles)
    _, cell = grouped([rows.values.get(key) for key in KEYS])
    first = np.unique(cell, return_index=True)[1][cell]
    if options.cumulative and not segments:
        problem = (
            f"this arm already has a running total for the period. Keep the last, or name a finer {mention('period')}."
        )
        rows.refuse(first < np.arange(len(first)), problem)
    # A plan may give every row the same size, but chance does not repeat each arm's own.
    same = (count == count[first]).all() and np.ptp(count) > 0 and np.median(count) >= _TOO_MANY_FOR_CHANCE
    if same and segments and np.bincount(cell).min() > 1 and not is_none(options.by):
        raise Question(
            f"In {table.name}, the rows for each {listed(segments[:3], 'or')} seem to count the same units again.",
            Choice("by", segments[0], "to analyze each"),
            Choice("by", "none", "to add them up"),
        )
    segments = [column for column in segments if frame[column].n_unique() <= frame.height / 2]
    for column in segments if options.stratum is None and not (options.cumulative or roles.unit) else ():
        refuse_uneven_segments(rows, column)
    advice = f" If the split differed by {segments[0]!r}, use it as {mention('stratum')}." if segments else ""
    table.note(f"Rows of the same arm{' and period' if roles.period else ''} are added up.{advice}")
