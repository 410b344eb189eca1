"""Drops the rows and columns of a table that hold no data."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from armwise.errors import InputError
from armwise.tables.distinct import is_text
from armwise.tables.names import counted
from armwise.tables.table import Table

TOTAL = re.compile(
    r"(grand |sub-?|overall )?(totals?|sum|summe|gesamt|gesamtergebnis|insgesamt|totaal|totale|total général"
    r"|total general|suma|somme|итого|всего|合计|合計|总计)\s*(:.*)?",
    re.I,
)


def tidy(table: Table, *, complete: bool = True) -> Table:
    """Without empty rows, repeats of the header, a closing totals row, and empty columns that have no name.

    `complete` is false for a part of a file, whose other rows or columns may hold more.
    """
    frame = table.head
    columns = frame.get_columns()
    drop = np.zeros(frame.height, bool)
    if columns and all(cells.null_count() for cells in columns[1:]):
        # A line of spaces is one cell, in the first column.
        first = columns[0]
        blank = first.is_null() | (first.str.strip_chars() == "") if first.dtype == pl.String else first.is_null()
        drop |= pl.select(pl.all_horizontal(blank, *(cells.is_null() for cells in columns[1:]))).to_series().to_numpy()
    texts = [cells.name for cells in columns if is_text(cells)][-2:]
    if table.has_header and table.separator and len(texts) == 2 and pl.Float64 not in frame.dtypes:
        again = frame.select(pl.all_horizontal(pl.col(name).eq_missing(pl.lit(name)) for name in texts)).to_series()
        if again.any():
            drop |= again.to_numpy()
            table.note(f"Skipped {counted(int(again.sum()), 'repeat')} of the header.")
    if complete and not drop.all():
        last = len(drop) - 1 - int(drop[::-1].argmin())
        if _is_total(columns, last):
            drop[last] = True
            table.note(f"Skipped the totals in {table.row(last)}.")
    if complete and drop.all():
        raise InputError(f"There are no rows of data in {table.name}. Check that the export finished.")
    if drop.any():
        table = table.where(~drop)
    unnamed = [
        cells.name
        for number, cells in enumerate(table.head.get_columns(), 1)
        if cells.name == str(number) and cells.null_count() == len(cells)
    ]
    return replace(table, head=table.head.drop(unnamed)) if unnamed and complete else table


def _is_total(columns: list[pl.Series], at: int) -> bool:
    for cells in columns[:3]:
        if (label := cells[at]) is not None:
            return isinstance(label, str) and bool(TOTAL.fullmatch(label.strip())) and (cells == label).sum() == 1
    return False
