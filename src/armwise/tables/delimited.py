"""CSV and its relatives. A large file is loaded later, and only the columns that are needed."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import polars as pl

from armwise.errors import InputError
from armwise.tables.distinct import categories
from armwise.tables.header import ROWS_SEARCHED, Header, find_header
from armwise.tables.names import counted
from armwise.tables.table import SAMPLE, Plan, Table, kept
from armwise.tables.tidy import tidy

_SEPARATORS = ("\t", ";", ",", "|")
_SURPLUS = "\0surplus"
_BATCH = 100_000


def read_delimited(top: str, rest: Path | bytes | None, blank: Table, header: bool | None) -> Table:
    """`top` is the text, or the first lines of `rest`. `blank` carries the name and the options."""
    top = re.sub(r"(?m)^```\w*\s*?$", "", top)
    stated = re.match(r'"?sep=(.)"?\s*?[\r\n]', top, re.I)
    top = top[stated.end() - 1 :] if stated else top
    # The separator is the one under which the file has a header, since titles mislead a sniffer.
    headers = {}
    for separator in [stated[1]] if stated else [mark for mark in _SEPARATORS if mark in top] or [","]:
        with suppress(csv.Error):
            if found := find_header(list(islice(_records(top, separator), ROWS_SEARCHED)), header):
                headers[separator] = found
    if not headers:
        raise InputError(f"There is no table in {blank.name}: it is empty. Check that the export finished.")
    separator = max(headers, key=lambda mark: headers[mark].fit)
    found = headers[separator]
    if not found.fit[0] and found.fit[1] and "," in top and separator != ",":
        separator, found = ",", headers.get(",", found)
    if separator == "," and len(found.columns) <= 2 and _is_one_column(top):
        separator, found = ";", find_header(list(islice(_records(top, ";"), ROWS_SEARCHED)), header) or found
    blank = replace(blank, separator=separator, has_header=found.found)
    if found.found and found.body > 1:
        blank.note(f"The header is in row {found.body}.")
    if rest is None:
        return tidy(_parse(top, blank, found))
    head = tidy(_parse(top, blank, found, SAMPLE), complete=False)
    return replace(head, loader=lambda plan: _load(rest, blank, found, plan, head.head))


def _is_one_column(text: str) -> bool:
    """Whether this is one name above numbers with decimal commas."""
    return bool(re.fullmatch(r"[^,;\t\d\r\n]+[\r\n]+(-?\d+(,\d+)?\s+)+", text[:20_000].rpartition("\n")[0] + "\n"))


def _records(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)


def _parse(text: str, blank: Table, header: Header, most: int | None = None) -> Table:
    """Reads by the standard library, which takes stray quotes and any line ends, and can name a faulty row."""
    width, frames, batch = len(header.columns), [], []
    schema = dict.fromkeys(header.columns, pl.String)
    number = header.body
    records = _records(text, blank.separator or ",", strict=most is None)
    try:
        for row in islice(records, header.body, most and header.body + most):
            number += 1
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"In {blank.name}, row {number}: there are {counted(len(row), 'cell')}, but {width} above. "
                    f"Put quotes around any value that contains {blank.separator!r}."
                )
            batch.append([cell.strip() or None for cell in row[:width]] + [None] * (width - len(row)))
            if len(batch) == _BATCH:
                frames.append(pl.DataFrame(batch, schema, orient="row"))
                batch = []
    except csv.Error as error:
        problem = f"a quotation mark is out of place ({error}). Close it, or double a quote inside a quoted value."
        raise InputError(f"In {blank.name}, row {number + 1}: {problem}") from None
    if most and number < header.body + most:
        batch, number = batch[:-1], number - 1  # The sample may end inside a quoted cell.
    frame = pl.concat([*frames, pl.DataFrame(batch, schema, orient="row")])
    return replace(blank, head=frame, rows=range(header.body + 1, number + 1))


def _load(source: Path | bytes, blank: Table, header: Header, plan: Plan | None, sample: pl.DataFrame) -> Table:
    # Numbers are parsed during the scan, unless some cell far down turns out to need more care.
    for typed in (True, False) if plan else (False,):
        with suppress(pl.exceptions.PolarsError):
            frame = _scan(source, blank.separator or ",", header, plan, typed)
            # Polars keeps the quotes of a cell that follows a space, and ends no line at a lone carriage return.
            if not frame[_SURPLUS].count() and frame.height >= sample.height and not _quotes_follow_spaces(source):
                rows = range(header.body + 1, header.body + 1 + frame.height)
                return tidy(replace(blank, head=frame.drop(_SURPLUS), rows=rows), complete=plan is None)
    data = source if isinstance(source, bytes) else source.read_bytes()
    table = tidy(_parse(data.decode("utf-8-sig", "replace"), blank, header))
    return replace(table, head=table.head.select(kept(plan))) if plan else table


def _quotes_follow_spaces(source: Path | bytes) -> bool:
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        return bool(re.search(rb'[,;] "[^"]', file.read(4096)))


def _scan(source: Path | bytes, separator: str, header: Header, plan: Plan | None, typed: bool) -> pl.DataFrame:
    schema: dict[str, pl.DataType] = {column: pl.String() for column in header.columns}
    for column, compact in (plan or {}).items():
        schema[column] = compact.dtype if typed or not compact.dtype.is_numeric() else categories()
    scan = pl.scan_csv(
        source,
        has_header=False,
        separator=separator,
        skip_rows=header.body,
        schema={**schema, _SURPLUS: pl.Int8},
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        encoding="utf8" if typed else "utf8-lossy",
        glob=False,
    )
    if plan:
        scan = scan.select(*kept(plan), _SURPLUS)
    return scan.collect(engine="streaming")
