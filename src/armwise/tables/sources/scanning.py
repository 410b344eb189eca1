"""Loads a large CSV file by Polars: only the columns that are needed, and equal rows as one."""

import inspect
import io
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from armwise.tables.sources.header import Header
from armwise.tables.table import Plan, Table, kept
from armwise.tables.values.distinct import categories, repeated

# No header can hold these names.
_SURPLUS, _ROW, _COPIES = "\nsurplus", "\nrow", "\ncopies"
# Polars 1 does this unasked, and has no such options.
_RAGGED: dict[str, Any] = {
    name: value
    for name, value in {"missing_columns": "insert", "extra_columns": "ignore"}.items()
    if name in inspect.signature(pl.scan_csv).parameters
}


def opened(source: Path | bytes) -> BinaryIO:
    return io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")


def scanned(
    source: Path | bytes, blank: Table, header: Header, plan: Plan | None, sample: pl.DataFrame
) -> Table | None:
    """The table, or None where the file is irregular and needs the slower, more careful parser."""
    with opened(source) as file:
        if re.search(rb'[,;] "[^"]', file.read(4096)):
            return None  # Polars keeps the quotes of a cell that follows a space.
    separator = blank.separator or ","
    # Numbers are parsed during the scan, unless some cell far down turns out to need more care.
    for typed in (True, False) if plan else (False,):
        with suppress(pl.exceptions.PolarsError):
            frame = None
            if plan and all(compact.few or compact.identifier for compact in plan.values()):
                if all(compact.few for compact in plan.values()) and sample.n_unique() < sample.height / 2:
                    frame = _equal_lines(source, separator, header, plan, typed)
                if frame is None:
                    frame = _equal_rows(_scan(source, separator, header, plan, typed), header, plan)
            if frame is None:
                frame = _coded(_scan(source, separator, header, plan, typed), plan or {}).collect(engine="streaming")
            table = _as_table(frame, blank, header)
            # Polars ends no line at a lone carriage return, and then finds too few rows.
            if not frame[_SURPLUS].count() and table.count() >= sample.height:
                return table
    return None


def _as_table(frame: pl.DataFrame, blank: Table, header: Header) -> Table:
    if _ROW not in frame.columns:
        return replace(blank, head=frame.drop(_SURPLUS), rows=range(header.body + 1, header.body + 1 + frame.height))
    rows, copies = (frame[column].cast(pl.Int64).to_numpy() for column in (_ROW, _COPIES))
    return replace(blank, head=frame.drop(_SURPLUS, _ROW, _COPIES), rows=rows, copies=copies)


def _scan(source: Path | bytes, separator: str, header: Header, plan: Plan | None, typed: bool) -> pl.LazyFrame:
    schema: dict[str, pl.DataType] = {column: pl.String() for column in header.columns}
    schema |= {
        column: compact.dtype for column, compact in (plan or {}).items() if typed and compact.dtype.is_numeric()
    }
    scan = pl.scan_csv(
        source,
        has_header=False,
        separator=separator,
        skip_rows=header.body,
        schema={**schema, _SURPLUS: pl.Int8},
        truncate_ragged_lines=True,
        encoding="utf8" if typed else "utf8-lossy",
        glob=False,
        **_RAGGED,
    )
    return scan.select(*kept(plan), _SURPLUS) if plan else scan


def _coded(scan: pl.LazyFrame, plan: Plan) -> pl.LazyFrame:
    """With codes for text, which take less memory."""
    types = scan.collect_schema()
    coded = [column for column, compact in plan.items() if types[column] == pl.String != compact.dtype]
    return scan.cast({column: categories() for column in coded})


def _tally(numbered: pl.LazyFrame, columns: list[str]) -> pl.LazyFrame:
    return numbered.group_by(columns).agg(pl.col(_ROW).min(), pl.len().alias(_COPIES)).sort(_ROW)


def _equal_lines(source: Path | bytes, separator: str, header: Header, plan: Plan, typed: bool) -> pl.DataFrame | None:
    """Counts equal lines before it parses any. None where a quoted cell may span lines, or in an older Polars."""
    if not hasattr(pl, "scan_lines"):
        return None
    numbered = pl.scan_lines(source, name="line", glob=False).with_row_index(_ROW, 1)
    lines = _tally(numbered.filter(pl.col(_ROW) > header.body), ["line"]).collect(engine="streaming")
    if (lines["line"].str.count_matches('"', literal=True) % 2).sum():
        return None
    text = lines["line"].str.join("\n").item().removeprefix("\ufeff") + "\n"
    frame = _scan(text.encode(), separator, replace(header, body=0), plan, typed).collect()
    return frame.hstack(lines.drop("line")) if frame.height == lines.height else None


def _equal_rows(scan: pl.LazyFrame, header: Header, plan: Plan) -> pl.DataFrame | None:
    """Counts rows that are equal but for their identifier. None where an identifier is repeated."""
    identifiers = [column for column, compact in plan.items() if compact.identifier]
    columns = [*(column for column in plan if column not in identifiers), _SURPLUS]
    scan = _coded(scan, plan) if identifiers else scan  # Rows wait in memory for the second query.
    queries = [_tally(scan.with_row_index(_ROW, header.body + 1), columns)]
    queries += [scan.select(column).drop_nulls() for column in identifiers]
    frame, *others = pl.collect_all(queries, engine="streaming")
    if any(len(repeated(ids.to_series())) for ids in others):
        return None
    return frame
