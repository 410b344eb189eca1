"""Excel and OpenDocument workbooks."""

import io
import logging
import re
import zipfile
import zlib
from dataclasses import replace
from typing import Literal

import fastexcel
import polars as pl

from armwise.errors import Choice, InputError, Question, suggestion
from armwise.tables.columns import names
from armwise.tables.columns.names import key, listed
from armwise.tables.options import is_none
from armwise.tables.sources.frames import in_seconds
from armwise.tables.sources.header import ROWS_SEARCHED, Header, find_header
from armwise.tables.sources.tidy import tidy
from armwise.tables.table import SAMPLE, Table
from armwise.tables.values.dates import looks_like_date

logging.getLogger("fastexcel").addHandler(logging.NullHandler())  # It would print a warning for each empty column.

MOST_CELLS = 200_000_000
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*><(?:v|is|f)\b')
# Excel keeps a duration, such as 1:30, as a time in the first days of its calendar.
_FIRST_DAYS = r"^(1899|1900|1904)-\d\d-\d\d \d\d:"


def read_workbook(data: bytes, blank: Table, header: bool | None, sheet: str | None, arm: str | None) -> list[Table]:
    """The named sheet, or the only one with a table; or, unless `arm` names a column, one for each arm."""
    try:
        _refuse_far_cells(data, blank.name)
        book = fastexcel.read_excel(data)
        found = _sheets_with_tables(book, header) if sheet is None else _named_sheet(book, sheet, header, blank.name)
        if not found:
            raise InputError(f"There is no table in {blank.name}: sheet {sheet or book.sheet_names[0]!r} is empty.")
        if len(found) == 1:
            ((sheet, own),) = found.items()
            if len(book.sheet_names) > 1:
                blank.note(f"Read sheet {sheet!r}.")
            return [_read_sheet(book, sheet, own, blank)]
        headers = {frozenset(map(key, own.columns)) for own in found.values()}
        alike = len(headers) == 1 and (arm is None or is_none(arm))
        if alike:
            tables = [
                _read_sheet(book, sheet, own, replace(blank, name=f"{blank.name}/{sheet}", notes=[]))
                for sheet, own in found.items()
            ]
            if is_none(arm) or all(map(_holds_one_arm, tables)):
                return tables
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot open {blank.name} ({cause}). Save it again as .xlsx, with no password.") from None
    choices = [Choice("sheet", name) for name in found]
    if alike:
        choices.append(Choice("arm", "none", "if each sheet is an arm"))
    raise Question(f"There are tables in sheets {listed(found)} of {blank.name}.", *choices)


def _refuse_far_cells(data: bytes, name: str) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell in the far corner would take all the memory."""

    def area(cell: tuple[bytes, bytes]) -> int:
        column = sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(cell[0])))
        return column * int(cell[1])

    if not data.startswith(b"PK"):
        return
    archive = zipfile.ZipFile(io.BytesIO(data))
    for member in (member for member in archive.namelist() if member.startswith("xl/worksheets/sheet")):
        with archive.open(member) as sheet:
            part = sheet.read(4096)
            # The stated extent includes cells that are only formatted, and those cost nothing.
            wide = any(area(corner) > MOST_CELLS for corner in _EXTENT.findall(part))
            while wide and part:
                if far := [cell for cell in _FILLED.findall(part) if area(cell) > MOST_CELLS]:
                    cell = b"".join(far[0]).decode()
                    raise InputError(f"A sheet of {name} reaches cell {cell}. Delete what lies outside the table.")
                more = sheet.read(2**24)
                part = part[-100:] + more if more else b""  # A cell may lie across two parts.


def _holds_one_arm(table: Table) -> bool:
    """Whether the table names an outcome, and has no column that could tell arms apart."""
    outcomes = (*names.REWARD, *names.REWARD_OTHERWISE, *names.RATE, *names.MEAN)
    known = names.named(table.columns, (*outcomes, *names.PERIOD, *names.UNIT, "id"))
    for column in {*table.columns} - {*known}:
        cells = table.sample(column).drop_nulls()
        labels = cells.dtype == pl.String and len(cells) and not (table.is_numeric(column) or looks_like_date(cells[0]))
        if cells.n_unique() > 1 and (labels or names.mentions(column, (*names.ARM, *names.ARM_OTHERWISE))):
            return False
    return any(names.mentions(column, outcomes) for column in table.columns)


def _read_sheet(book: fastexcel.ExcelReader, sheet: str, header: Header, blank: Table) -> Table:
    if header.found and header.body > 1:
        blank.note(f"The header is in row {header.body}.")

    def load(dtype: Literal["string", "float", "duration"] | None) -> pl.DataFrame:
        cells = book.load_sheet(sheet, header_row=None, skip_rows=header.body, schema_sample_rows=None, dtypes=dtype)
        return pl.DataFrame([own.alias(name) for name, own in zip(header.columns, cells.to_polars(), strict=False)])

    try:
        frame = load(None)
    except fastexcel.UnsupportedColumnTypeCombinationError:  # Durations beside text.
        frame = load("string")
    texts = [cells for cells in frame if cells.dtype == pl.String]
    # Beside text, a number comes rounded to nine decimals.
    if mixed := {cells.name: rounded for cells in texts if (rounded := cells.cast(pl.Float64, strict=False)).count()}:
        exact = load("float")
        frame = frame.with_columns(
            pl.when(exact[name] != rounded).then(exact[name].cast(pl.String)).otherwise(frame[name])
            for name, rounded in mixed.items()
        )
    if timed := [cells for cells in frame if _holds_durations(cells)]:
        seconds = in_seconds(load("duration").select(cells.name for cells in timed), blank)
        frame = frame.with_columns(
            seconds[cells.name].cast(pl.String).fill_null(cells) if cells.dtype == pl.String else seconds[cells.name]
            for cells in timed
        )
    rows = range(header.body + 1, header.body + 1 + frame.height)
    return tidy(replace(blank, head=in_seconds(frame, blank), rows=rows, has_header=header.found))


def _holds_durations(cells: pl.Series) -> bool:
    if cells.dtype not in (pl.String, pl.Datetime) or names.is_named(cells.name, names.PERIOD):
        return False
    early = cells.drop_nulls().head(SAMPLE).cast(pl.String).str.contains(_FIRST_DAYS)
    return early.any() and (cells.dtype == pl.String or early.all())


def _header(book: fastexcel.ExcelReader, sheet: str, header: bool | None) -> Header | None:
    top = book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=ROWS_SEARCHED, dtypes="string")
    return find_header(top.to_polars().fill_null("").rows(), header) if top.width else None


def _named_sheet(book: fastexcel.ExcelReader, sheet: str, header: bool | None, name: str) -> dict[str, Header]:
    matches = [own for own in book.sheet_names if own == sheet]
    matches += [own for own in book.sheet_names if key(own) == key(str(sheet))]
    if not matches:
        raise InputError(f"No sheet {sheet!r} in {name}. {suggestion(sheet, book.sheet_names)}")
    return {matches[0]: found} if (found := _header(book, matches[0], header)) else {}


def _sheets_with_tables(book: fastexcel.ExcelReader, header: bool | None) -> dict[str, Header]:
    """Sheets of notes have a single column, or no usual column names."""
    headers = {sheet: found for sheet in book.sheet_names if (found := _header(book, sheet, header))}
    tables = {sheet: found for sheet, found in headers.items() if found.fit[0]} or headers
    return {sheet: found for sheet, found in tables.items() if found.fit[1] > 1} or tables
