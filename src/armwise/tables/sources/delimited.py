"""CSV and its relatives. A large file is loaded later, and only the columns that are needed."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TextIO

import polars as pl

from armwise.errors import InputError
from armwise.tables.columns.names import counted
from armwise.tables.sources.header import ROWS_SEARCHED, Header, find_header
from armwise.tables.sources.scanning import opened, scanned
from armwise.tables.sources.tidy import TOTAL, tidy
from armwise.tables.table import SAMPLE, Plan, Table, kept

_SEPARATORS = ("\t", ";", ",", "|")
_BATCH = 100_000
_PARTS, _BYTES_A_PART = 20, 4096


def read_delimited(top: str, rest: Path | bytes | None, blank: Table, header: bool | None) -> Table:
    """`top` is the text, or the first lines of `rest`. `blank` carries the name and the options."""
    top = re.sub(r"(?m)^(```\w*|\|[-:| ]+\|)[ \t]*(?=\r?$)", "", top)  # The fences and rules of Markdown.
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
    return replace(
        head,
        loader=lambda plan: _load(rest, blank, found, plan, head.head),
        further_rows=lambda: _further_rows(rest, len(top), separator, found),
    )


def _further_rows(source: Path | bytes, start: int, separator: str, header: Header) -> pl.DataFrame:
    """A run of rows from each part of the file after `start`. Lines that are no whole row are passed over."""
    rows = []
    with opened(source) as file:
        length = max(file.seek(0, io.SEEK_END) - start, 0) // _PARTS
        for part in range(_PARTS):
            file.seek(start + part * length)
            lines = file.read(min(length, _BYTES_A_PART)).decode(errors="replace").splitlines()[1:-1]
            with suppress(csv.Error):
                rows += [row for row in _records("\n".join(lines), separator) if len(row) == len(header.columns)]
    cells = [[cell.strip() or None for cell in row] for row in rows]
    return pl.DataFrame(cells, dict.fromkeys(header.columns, pl.String), orient="row")


def _is_one_column(text: str) -> bool:
    """Whether this is one name above numbers with decimal commas."""
    return bool(re.fullmatch(r"[^,;\t\d\r\n]+[\r\n]+(-?\d+(,\d+)?\s+)+", text[:20_000].rpartition("\n")[0] + "\n"))


def _records(text: str | TextIO, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="") if isinstance(text, str) else text
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _parse(text: str | TextIO, blank: Table, header: Header, most: int | None = None) -> Table:
    """Reads by the standard library, which takes stray quotes and any line ends, and can name a faulty row."""
    width, frames, batch = len(header.columns), [], []
    number = header.body
    records = _records(text, blank.separator or ",", strict=most is None)
    try:
        for row in islice(records, header.body, most and header.body + most):
            number += 1
            if len(row) > width and TOTAL.fullmatch(row[width].strip()):
                blank.note(f"Skipped the totals in row {number}.")  # Google Analytics labels them after the last cell.
                row = []
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"In {blank.name}, row {number}: there are {counted(len(row), 'cell')}, but {width} above. "
                    f"Put quotes around any value that contains {blank.separator!r}."
                )
            batch.append(row if len(row) == width else row[:width] + [""] * (width - len(row)))
            if len(batch) == _BATCH:
                frames.append(_frame(batch, header.columns))
                batch = []
    except csv.Error as error:
        problem = f"a quotation mark is out of place ({error}). Close it, or double a quote inside a quoted value."
        raise InputError(f"In {blank.name}, row {number + 1}: {problem}") from None
    if most and number < header.body + most:
        batch, number = batch[:-1], number - 1  # The sample may end inside a quoted cell.
    frame = pl.concat([*frames, _frame(batch, header.columns)])
    return replace(blank, head=frame, rows=range(header.body + 1, number + 1))


def _frame(rows: list[list[str]], titles: list[str]) -> pl.DataFrame:
    columns = [[row[at].strip() or None for row in rows] for at in range(len(titles))]
    return pl.DataFrame(dict(zip(titles, columns, strict=True)), dict.fromkeys(titles, pl.String))


def _load(source: Path | bytes, blank: Table, header: Header, plan: Plan | None, sample: pl.DataFrame) -> Table:
    if (table := scanned(source, blank, header, plan, sample)) is not None:
        return tidy(table, complete=plan is None)
    with io.TextIOWrapper(opened(source), "utf-8-sig", "replace", newline="") as lines:
        table = tidy(_parse(lines, blank, header))
    return replace(table, head=table.head.select(kept(plan))) if plan else table
