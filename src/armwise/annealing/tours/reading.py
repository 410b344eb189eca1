"""Turns whatever the user gives into a problem, and their names for cities into positions."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from armwise.annealing.tours import tsplib
from armwise.annealing.tours.arrays import KINDS, from_array, refuse_doubtful_matrix
from armwise.annealing.tours.problem import Problem
from armwise.errors import InputError, one_of, suggestion, whole_number

TOP = 2**16


def is_file(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) or hasattr(type(source), "read")


def opened(source: Any) -> io.BytesIO | None:
    """The bytes of a file, under its name. None if it cannot be opened, which `read_table` knows how to explain."""
    if hasattr(type(source), "read"):
        name, data = str(getattr(source, "name", "the file")), source.read()
    elif (name := os.fspath(source)) == "-":
        name, data = "standard input", sys.stdin.buffer.read()
    else:
        try:
            data = Path(name).expanduser().read_bytes()
        except (OSError, ValueError):
            return None
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    file.name = name
    return file


def tsplib_text(file: io.BytesIO) -> str | None:
    """The text, if it is in TSPLIB's format. That is ASCII, apart from comments."""
    data = file.getvalue()
    stream = gzip.open(io.BytesIO(data)) if data.startswith(b"\x1f\x8b") else io.BytesIO(data)  # noqa: SIM115
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    try:
        with io.TextIOWrapper(stream, encoding, "replace") as text:
            return top + text.read() if tsplib.is_tsplib(top := text.read(TOP)) else None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot unpack {file.name} ({error}). Download it again.") from None


def read_problem(source: Any, kind: str | None, columns: dict[str, str | None], **spelling: Any) -> Problem:
    if isinstance(source, Problem):
        return source
    if kind is not None:
        one_of("kind", kind, KINDS)
    if is_file(source):
        file = opened(source)
        if file and (text := tsplib_text(file)):
            if kind or any(columns.values()):
                raise InputError(f"{file.name} is a TSPLIB file, which says what it holds. Leave out kind and columns.")
            return tsplib.read_problem(file.name, text)
        source = file or source
    elif not (
        isinstance(source, Mapping)
        or hasattr(source, "columns")
        or (isinstance(source, list) and source and isinstance(source[0], Mapping))
        or (isinstance(source, np.ndarray) and source.dtype.names)
    ):
        if any(columns.values()):
            raise InputError("An array has no named columns. For latitudes and longitudes, pass kind='latlon'.")
        return refuse_doubtful_matrix(from_array(source, kind), kind)
    from armwise.annealing.tours.columns import from_table, read_cities

    return refuse_doubtful_matrix(from_table(read_cities(source, **spelling), kind, columns), kind)


def position(problem: Problem, option: str, city: int | str) -> int:
    """A city given by its position from 0, or by its name. Text that could be either is the name."""
    if isinstance(city, Real):
        return whole_number(option, city, 0, len(problem) - 1)
    wanted, labels = str(city).strip().casefold(), problem.labels or []
    found = [index for index, label in enumerate(labels) if label.casefold() == wanted]
    if wanted.removeprefix("-").isdecimal() and not found:
        return whole_number(option, int(wanted), 0, len(problem) - 1)
    if len(found) > 1:
        raise InputError(f"Several cities are called {city!r}. Give {option} as a position: {found[0]} or {found[1]}.")
    if not found:
        advice = suggestion(city, labels) if labels else "Give its position, counted from 0."
        raise InputError(f"No city is called {city!r}. {advice}")
    return found[0]
