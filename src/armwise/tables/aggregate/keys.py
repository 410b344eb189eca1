"""Gives each row its arm, test, stratum and period."""

from dataclasses import replace

import numpy as np
import polars as pl

from armwise.errors import Choice, Question
from armwise.naming import mention
from armwise.tables.aggregate import membership
from armwise.tables.aggregate.cells import grouped
from armwise.tables.aggregate.periods import read_periods, within_calendar
from armwise.tables.aggregate.rows import KEYS, Rows
from armwise.tables.columns.names import PERIOD, counted, is_named, listed
from armwise.tables.columns.roles import Roles
from armwise.tables.options import Options
from armwise.tables.sources.tidy import TOTAL
from armwise.tables.values.distinct import NO_ARM

MOST_UNDATED_PERIODS = 400


def read_arms(rows: Rows, roles: Roles, options: Options) -> None:
    if not roles.per_unit:
        _fill_merged_cells(rows, roles)
    # Each of many tests has its own labels, and two of them may differ only in case.
    merge = not roles.by or bool(roles.period or roles.per_unit)
    rows.label("arm", *rows.table.labels(roles.arm, merge=merge, blank=NO_ARM - membership.NULLS))
    if roles.per_unit:
        membership.name_blank_arm(rows, roles.arm, options)
    membership.exclude(rows, options)
    if totals := [at for at, label in enumerate(rows.labels["arm"]) if TOTAL.fullmatch(label)]:
        marked = np.isin(rows["arm"], totals)
        if not roles.per_unit or rows.table.count(marked) < 0.05 * rows.table.count():
            rows.leave_out(marked, "other rows are totalled")
    rows.leave_out(rows["arm"] < 0, "no arm is named")


def _fill_merged_cells(rows: Rows, roles: Roles) -> None:
    """A pivot table or a merged cell gives a label once, for the rows below it too."""
    frame = rows.table.frame
    keys = [column for column in (roles.by, roles.period, roles.stratum, roles.arm) if column]
    gaps = [c for c in keys if frame[c].null_count() * 2 >= frame.height and frame[c][0] is not None]
    if gaps and len(gaps) < len(keys):
        # A subtotal has no label in any of these columns, and stays without.
        labelled = pl.any_horizontal(pl.col(column).is_not_null() for column in keys if column not in gaps)
        filled = frame.with_columns(pl.when(labelled).then(pl.col(c).forward_fill()).otherwise(c) for c in gaps)
        if not filled.select(keys).drop_nulls().is_duplicated().any():
            rows.table = replace(rows.table, head=filled)
            rows.table.note(f"A blank {listed(gaps, 'or')} repeats the one above it.")


def read_groups(rows: Rows, roles: Roles, options: Options) -> str | None:
    """Reads tests, strata and periods. Returns a phrase that describes the periods."""
    for column in roles.tests:
        tests, codes = rows.table.labels(column)
        if len(tests) > 1 and len(grouped([codes + 1, rows["arm"]])[0][0]) > len(tests):
            raise Question(
                f"In {rows.table.name}, {column!r} tells {counted(len(tests), 'test')} apart.",
                Choice("by", column, "to analyze each"),
                Choice("by", "none", "to add them up"),
            )
    if roles.by:
        rows.label("test", *rows.table.labels(roles.by, merge=False, blank=("",)))
        rows.leave_out(rows["test"] < 0, f"{roles.by!r} is blank")
    if roles.stratum:
        strata, codes = rows.table.labels(roles.stratum, blank=("",))
        rows.label("stratum", ["", *strata], codes + 1)
    if not roles.period:
        return None
    periods, codes, phrase = read_periods(rows, roles.period, options.dates, roles.per_unit)
    if roles.calendar:
        periods, codes, phrase = within_calendar(rows, roles.calendar, periods, codes)
    blank = codes < 0
    if rows.spans and not (roles.per_unit or options.period) and _only_labels_export(rows, roles.period, codes):
        rows.table.note(f"Each arm has a single {roles.period!r}, so that is taken to label the export.")
        roles.period, rows.spans = None, {}
        return None
    if options.pooled and not options.cumulative:
        periods, codes = [*periods, ""], np.where(blank, len(periods), codes).astype(np.int32)
    elif blank.all():
        rows.table.note(f"Column {roles.period!r} is empty.")
        roles.period = None
        return None
    elif roles.per_unit and rows.table.count(blank) > max(2, rows.table.count() / 5):
        share = rows.table.count(blank) / rows.table.count()
        problem = f"{roles.period!r} is blank, as in {share:.0%} of the rows, and leaving them out may bias"
        advice = f"Name the date of assignment with {mention('period')}, or use {mention('pooled', True)}."
        rows.refuse(blank, f"{problem} the result. {advice}")
    rows.label("period", periods, codes)
    rows.leave_out(codes < 0, f"{roles.period!r} is blank")
    return phrase


def _only_labels_export(rows: Rows, column: str, codes: np.ndarray) -> bool:
    """A column such as `Reporting starts` dates a report. One called `date` may hold a test's first day."""
    if is_named(column, PERIOD):
        return False
    arms = [rows.values.get("test"), rows["arm"]]
    return len(grouped([*arms, codes + 1])[0][0]) == len(grouped(arms)[0][0])


def in_step(rows: Rows) -> bool:
    """Whether every arm of a test has as many rows as the others, as in a daily table that has lost its dates."""
    (test, _, _), cell = grouped([rows.values.get("test"), rows.values.get("stratum"), rows["arm"]])
    sizes = np.bincount(cell)
    return bool(3 <= sizes.max() <= MOST_UNDATED_PERIODS and not np.diff(sizes)[np.diff(test) == 0].any())


def number_repeats(rows: Rows) -> None:
    """Without a column for periods, takes an arm's first row for period 1, its second for period 2, and so on."""
    _, cell = grouped([rows.values.get(key) for key in KEYS])
    order = np.argsort(cell, kind="stable")
    codes = np.empty(len(cell), np.int32)
    codes[order] = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
    rows.label("period", [str(number + 1) for number in range(codes.max() + 1)], codes)
