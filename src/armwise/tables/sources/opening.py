"""Opens whatever the user gives as a table. A file's format comes from its content, not from its name."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import polars as pl

from armwise.choices import DecimalMark
from armwise.errors import InputError, one_of, suggestion
from armwise.tables.columns.names import listed
from armwise.tables.sources.delimited import read_delimited
from armwise.tables.sources.frames import as_frame, flat, in_seconds
from armwise.tables.sources.lazy import Scan, is_lazy, open_lazy
from armwise.tables.sources.scanning import opened
from armwise.tables.sources.tidy import tidy
from armwise.tables.sources.vowpal_wabbit import is_vowpal_wabbit, read_vowpal_wabbit
from armwise.tables.table import SAMPLE, Plan, Table

MOST_UNPACKED = 2**31
_SMALL = 2**18
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # In order of preference: any UTF-8 text is also valid in the last.
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_NOT_TABLES = {
    r"\s*<(!doctype html|html|head|body|table|div|meta|script|!--)": "a web page",
    r"\s*<\?xml": "an XML document",
    r"%PDF-": "a PDF document",
    r"version https://git-lfs": "a Git LFS pointer",
    r"(?s)(.{0,200}\x00){8}": "binary data",
}


def read_table(
    source: Any, *, sheet: str | None = None, decimal: DecimalMark | None = None, header: bool | None = None
) -> Table:
    """Reads a file, standard input (`"-"`), an open file, a data frame or a dict of columns.

    Titles above the header, empty rows and a closing totals row are skipped. Without a header
    (`header=False`, or a first row of data) the columns are called "1", "2" and so on.
    """
    if is_lazy(source) and hasattr(source, "__arrow_c_stream__"):
        source = as_frame(source)  # Whoever reads one table needs its rows.
    (table,) = read_tables(source, sheet=sheet, decimal=decimal, header=header, arm="arm")  # Its sheets are no arms.
    return table


def read_tables(
    source: Any,
    *,
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    arm: str | None = None,
    most_unpacked: int | None = None,
) -> list[Table]:
    """As `read_table`, but a workbook with a sheet for each arm gives a table for each, named `book.xlsx/SHEET`.

    `arm` is the user's option: a column says that the sheets are not arms, and `"none"` that they are.
    `most_unpacked` lowers the limit on the bytes that a compressed file may unpack to.
    """
    if decimal is not None:
        one_of("decimal mark", decimal, ("point", "comma"))
    if isinstance(source, Table):
        return [source]
    blank = Table("the table", pl.DataFrame(), range(0), decimal=decimal)
    if is_lazy(source):
        return [open_lazy(source, blank)]
    if not isinstance(source, str | os.PathLike) and not hasattr(type(source), "read"):
        return [_from_frame(as_frame(source), blank)]
    name, content = _open(source)
    content, blank = _unpacked(content, name, most_unpacked or MOST_UNPACKED), replace(blank, name=name)
    if _bytes(content, 4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from armwise.tables.sources.workbook import read_workbook

        return read_workbook(_bytes(content), blank, header, sheet, arm)
    return [_read(content, blank, header)]


def _open(source: Any) -> tuple[str, Path | bytes]:
    if hasattr(type(source), "read"):
        data = source.read()
        return str(getattr(source, "name", "the file")), data.encode() if isinstance(data, str) else data
    name = os.fspath(source)
    if name == "-":
        return "standard input", sys.stdin.buffer.read()
    if "://" in name or "\n" in name:
        raise InputError(f"{name[:60]!r} is not the path of a file. Save the table as a file, and give its path.")
    path = Path(name).expanduser()
    try:
        with path.open("rb") as file:
            # A pipe can be read only once.
            return name, path.resolve() if path.is_file() and path.stat().st_size > _SMALL else file.read()
    except FileNotFoundError:
        nearest = suggestion(path.name, [other.name for other in path.parent.glob("*")])
        raise InputError(f"There is no file {name}. {nearest if 'Did you' in nearest else 'Check the path.'}") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Give the path of a readable file.") from None


def _bytes(content: Path | bytes, most: int = -1) -> bytes:
    with opened(content) as file:
        return file.read(most)


def _read(content: Path | bytes, blank: Table, header: bool | None) -> Table:
    top = _bytes(content, _SMALL + 1)
    if top.startswith(b"PAR1"):
        return _read_parquet(content, blank)
    small = len(top) <= _SMALL
    # The sample ends with a line, so that it splits no character; UTF-16 is converted whole.
    whole = small or top.startswith((b"\xff\xfe", b"\xfe\xff"))
    sample = _bytes(content) if whole else top[: max(top.rfind(b"\n"), top.rfind(b"\r")) + 1] or top
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    text = "" if match is None else str(match)
    for pattern, what in _NOT_TABLES.items():
        if re.match(pattern, text[:2000], re.I):
            raise InputError(f"Cannot read {blank.name}: it is {what}, not a table. Export the data as CSV or Excel.")
    if match is None:
        raise InputError(f"Cannot read {blank.name}: it is not text in a usual encoding. Save it as CSV in UTF-8.")
    if small or match.encoding != "utf_8":
        content = (text if whole else _bytes(content).decode(match.encoding, "replace")).encode()
    if is_vowpal_wabbit(text, blank.name):
        return read_vowpal_wabbit(_bytes(content).decode("utf-8-sig", "replace"), blank)
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        return _read_json(content, text, blank)
    return read_delimited(text if small else text[:_SMALL], None if small else content, blank, header)


def _unpacked(content: Path | bytes, name: str, most: int) -> Path | bytes:
    start = _bytes(content, 8)
    unpack = next((unpack for magic, unpack in _UNPACKERS.items() if start.startswith(magic)), None)
    if unpack is None and not start.startswith(b"PK\x03\x04"):
        return content
    try:
        packed = io.BytesIO(_bytes(content))
        if unpack is None:
            archive = zipfile.ZipFile(packed)
            members = [item for item in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", item)]
            if {"[Content_Types].xml", "mimetype"} & set(members):
                return content  # A workbook.
            if len(members) != 1:
                raise InputError(f"The archive {name} holds {listed(members)}. Unpack it, and name the files to read.")
        with unpack(packed) if unpack else archive.open(members[0]) as file:
            data = io.BytesIO()
            while data.tell() <= most and data.write(file.read(2**24)):
                pass
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot unpack {name} ({error}). Download or export it again.") from None
    if data.tell() > most:
        size = f"{most / 2**30:g} GB"
        raise InputError(f"Cannot read {name}: it unpacks to more than {size}. Unpack it first, or export fewer rows.")
    return data.getvalue()


def _from_frame(frame: pl.DataFrame, blank: Table) -> Table:
    # pandas writes NaN for a blank. Columns are recognised by their ends, so only those are worth a search.
    floats = [cells for cells in frame if cells.dtype.is_float()]
    gaps = [cells for cells in floats if cells.head(SAMPLE).is_nan().any() or cells.tail(1).is_nan().any()]
    frame = frame.with_columns(cells.fill_nan(None) for cells in gaps)
    return tidy(replace(blank, head=in_seconds(frame, blank), rows=range(1, frame.height + 1)))


def _damaged(name: str, form: str, error: Exception) -> InputError:
    return InputError(f"Cannot read {name} as {form} ({str(error).splitlines()[0][:200]}). Export it again.")


def _read_parquet(content: Path | bytes, blank: Table) -> Table:
    def load(plan: Plan | None) -> Table:
        with _as_parquet(blank.name):
            return table.load(plan)

    with _as_parquet(blank.name):
        table = open_lazy(pl.scan_parquet(content, glob=False), blank)
    assert isinstance(table.loader, Scan)
    return load(None) if isinstance(content, bytes) else replace(table, loader=replace(table.loader, load=load))


@contextmanager
def _as_parquet(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise _damaged(name, "Parquet", error) from None


def _read_json(content: Path | bytes, text: str, blank: Table) -> Table:
    lines = bool(re.match(r"\s*\{.*\}[ \t]*(\r?\n|$)", text))
    try:
        read = pl.read_ndjson if lines else pl.read_json
        frame = read(io.BytesIO(_bytes(content).removeprefix(b"\xef\xbb\xbf")), infer_schema_length=None)
        if frame.height == 1 and (lists := [name for name, dtype in frame.schema.items() if dtype == pl.List]):
            frame = frame.select(lists).explode(lists)  # {"arm": [...], "reward": [...]}, or {"rows": [...]}.
            frame = frame.unnest(lists) if frame.dtypes == [pl.Struct] else frame
    except pl.exceptions.PolarsError as error:
        raise _damaged(blank.name, "JSON", error) from None
    return _from_frame(flat(frame), blank)
