"""Gives each row its arm, test, stratum and period, and sets aside rows that only sum up others."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from armwise.errors import InputError
from armwise.tables.cells import grouped
from armwise.tables.distinct import Distinct, is_text
from armwise.tables.names import counted, listed
from armwise.tables.options import Options
from armwise.tables.periods import read_periods
from armwise.tables.roles import Roles
from armwise.tables.rows import KEYS, Rows
from armwise.tables.tidy import TOTAL

_MAYBE_TOTAL = re.compile(r"all|overall|combined|both|all \w+|total\b.*|.*\btotal|\(all\)", re.I)


def is_total(label: str) -> bool:
    """Whether a row with this label may sum up others."""
    return bool(_MAYBE_TOTAL.fullmatch(label) or TOTAL.fullmatch(label))


def read_arms(rows: Rows, roles: Roles) -> None:
    if not roles.per_unit:
        _fill_merged_cells(rows, roles)
    # Each of many tests has its own labels, and two of them may differ only in case.
    rows.label("arm", *rows.table.labels(roles.arm, merge=not roles.by or bool(roles.period or roles.per_unit)))
    totals = [at for at, label in enumerate(rows.labels["arm"]) if TOTAL.fullmatch(label)]
    if totals and (not roles.per_unit or np.isin(rows["arm"], totals).mean() < 0.05):
        rows.leave_out(np.isin(rows["arm"], totals), "other rows are totalled")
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


def leave_out_subtotals(rows: Rows, roles: Roles) -> None:
    """In a table of counts, drops rows labelled `Total`, and rows labelled `All` that equal the sum of others."""
    keys = [column for column in (roles.by, roles.period, roles.stratum, roles.arm) if column]
    numeric = (roles.reward, roles.trials, roles.failures, roles.spread)
    for column in rows.table.columns:
        if column in numeric or not is_text(rows.table.frame[column]):
            continue
        distinct = Distinct.of(rows.table.frame[column])
        texts = [value.strip() if value else "" for value in distinct.values]
        if len(texts) < 2 or not any(is_total(text) for text in texts):
            continue
        marked = distinct.spread([is_total(text) for text in texts], bool)
        certain = distinct.spread([bool(TOTAL.fullmatch(text)) and column != roles.by for text in texts], bool)
        others = [Distinct.of(rows.table.frame[key]).codes for key in keys if key != column]
        _, group = grouped([np.zeros(len(marked), np.int64), *others])
        parts = np.bincount(group, ~marked)[group]
        equal = [
            np.isclose(np.bincount(group, rows[name] * ~marked)[group], rows[name]) for name in ("count", "reward")
        ]
        adds_up = (parts > 1) & equal[0] & (equal[1] | (roles.holds != "total"))
        # People who use two devices count once in "All", so a segment's total need not add up.
        segment = column not in keys and distinct.spread([text.lower() in ("all", "overall") for text in texts], bool)
        wrong = certain | (marked & adds_up & (column != roles.by)) | (segment & (parts > 0))
        rows.leave_out(wrong, "other rows are totalled")


def read_groups(rows: Rows, roles: Roles, options: Options) -> str | None:
    """Reads tests, strata and periods. Returns a phrase that describes the periods."""
    for column in roles.tests:
        tests, codes = rows.table.labels(column)
        if len(tests) > 1 and len(grouped([codes + 1, rows["arm"]])[0][0]) > len(tests):
            raise InputError(
                f"In {rows.table.name}, {column!r} tells {counted(len(tests), 'test')} apart. "
                f"Pass --by {column!r} to analyze each, or --by none to add them up."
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
    blank = codes < 0
    if options.pooled and not options.cumulative:
        periods, codes = [*periods, ""], np.where(blank, len(periods), codes).astype(np.int32)
    elif blank.all():
        rows.table.note(f"Column {roles.period!r} is empty.")
        roles.period = None
        return None
    elif roles.per_unit and blank.sum() > max(2, len(blank) / 5):
        problem = f"{roles.period!r} is blank, as in {blank.mean():.0%} of the rows, and leaving them out may bias"
        advice = "Name the date of assignment with --period, or pass --pooled."
        rows.refuse(blank, f"{problem} the result. {advice}")
    rows.label("period", periods, codes)
    rows.leave_out(codes < 0, f"{roles.period!r} is blank")
    return phrase


def number_repeats(rows: Rows) -> None:
    """Without a column for periods, takes an arm's first row for period 1, its second for period 2, and so on."""
    _, cell = grouped([rows.values.get(key) for key in KEYS])
    order = np.argsort(cell, kind="stable")
    codes = np.empty(len(cell), np.int32)
    codes[order] = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
    rows.label("period", [str(number + 1) for number in range(codes.max() + 1)], codes)


def check_repeated_cells(rows: Rows, roles: Roles, cells: int) -> None:
    """Several rows for one arm and period are added up, unless one is a copy of another."""
    frame = rows.table.frame
    if cells == frame.height:
        return
    copies = ~frame.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy() & (rows["count"] > 0)
    if roles.period and copies.sum() == frame.height - cells and rows["count"][copies].max() >= 20:
        rows.refuse(copies, "this row is a copy of an earlier one. Remove it, or add the two up if both are real.")
    used = roles.columns().values()
    segments = [c for c in frame.columns if c not in used and not rows.table.is_numeric(c) and frame[c].n_unique() > 1]
    advice = f" If the split differed by {segments[0]!r}, pass it as --stratum." if segments else ""
    rows.table.note(f"Rows of the same arm{' and period' if roles.period else ''} are added up.{advice}")
