"""Contexts as users give them, read as pairs of a key and a number or category."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from armwise.errors import InputError

if TYPE_CHECKING:
    from armwise.tables import Table

MOST_FEATURES = 1024
LARGEST = 1e50  # So that sums of products with a reward stay finite.
LONGEST_TEXT = 200
DEEPEST = 8
CHUNK = 2**14  # Rows whose features are worked on together.
Pair = tuple[str, float | str]


def chunks(rows: int) -> list[slice]:
    return [slice(start, start + CHUNK) for start in range(0, rows, CHUNK)]


def is_named(context: Any) -> bool:
    """Whether it is a dict, or else a row of a pandas frame."""
    return isinstance(context, Mapping) or hasattr(context, "items")


def category(text: str) -> str:
    return " ".join(text.split()).casefold()[:LONGEST_TEXT]


def is_json(text: str) -> bool:
    """Whether it holds an object or a list. An age band such as `[18, 25)` does not."""
    try:
        return text.startswith(("{", "[")) and msgspec.json.decode(text) is not None
    except msgspec.DecodeError:
        return False


def pairs(context: Any) -> list[Pair]:
    """Without what is missing. An array's keys are its positions, and nested keys are joined: `user.age`."""
    if type(context) is dict or is_named(context):
        given = context.items()
    elif isinstance(context, list | tuple) or np.ndim(context) == 1:
        given = enumerate(context.tolist() if isinstance(context, np.ndarray) else context)
    elif context is None:
        return []
    else:
        shown = f"an array of shape {context.shape}" if np.ndim(context) else repr(context)[:60]
        raise InputError.about(
            "context", f"must be a dict such as {{'age': 31, 'device': 'phone'}} or a flat list; got {shown}."
        )
    found: list[Pair] = []
    for key, value in given:
        kind = type(value)
        if type(key) is not str or len(key) > LONGEST_TEXT:
            key = str(key)[:LONGEST_TEXT]
        if (kind is float or kind is int) and -LARGEST <= value <= LARGEST:
            found.append((key, value))
        elif kind is str and (label := category(value)):
            found.append((key, label))
        else:
            found += _unusual(key, value, 0)
    if len(found) > MOST_FEATURES:
        raise InputError.about("context", f"may hold {MOST_FEATURES:,} values; this one has {len(found):,}. Use fewer.")
    return found


def _unusual(key: str, value: Any, depth: int) -> Iterator[Pair]:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, str | Enum):
        if label := category(str(value.value if isinstance(value, Enum) else value)):
            yield key, label
    elif isinstance(value, Real | Decimal):
        if value == value:
            if abs(value) > LARGEST:  # type: ignore[operator]
                raise too_large(key)
            yield key, float(value)
    elif isinstance(value, Mapping) and depth < DEEPEST:
        for name, item in value.items():
            yield from _unusual(f"{key}.{name}"[:LONGEST_TEXT], item, depth + 1)
    elif isinstance(value, list | tuple | set | frozenset) and depth < DEEPEST:
        # Text in a list is a tag, whatever its place; numbers are a vector.
        items = sorted(map(str, value)) if isinstance(value, set | frozenset) else value
        for place, item in enumerate(items):
            yield from _unusual(key if isinstance(item, str) else f"{key}.{place}", item, depth + 1)
    elif value is not None and type(value).__name__ not in ("NAType", "NaTType"):
        raise InputError.about(
            "context",
            f"value {key!r} is a {type(value).__name__}, which cannot be used. Give a number or text; for a date, "
            "give what matters of it, such as the weekday.",
        )


def too_large(key: str) -> InputError:
    return InputError.about("context", f"value {key!r} is infinite or beyond ±{LARGEST:g}. Give None if it is unknown.")


def plain(context: Any) -> Any:
    """A context that `pairs` accepts, as JSON values that it reads alike."""
    kind = type(context)
    if kind is str or kind is int or (kind is float and context == context):
        return context
    if kind is dict:
        return {str(key): plain(value) for key, value in context.items()}
    context = context.tolist() if isinstance(context, np.ndarray | np.generic) else context
    if isinstance(context, Enum):
        return str(context.value)
    if isinstance(context, str | int):
        return context
    if isinstance(context, Real | Decimal):
        return None if math.isnan(context) else float(context)
    if is_named(context):
        return plain(dict(context.items()))
    if isinstance(context, set | frozenset):
        return sorted(map(str, context))
    return list(map(plain, context)) if isinstance(context, Iterable) else None


class Categories(NamedTuple):
    labels: Sequence[str]
    codes: np.ndarray  # Each row's place among the labels; -1 where it has none.


@dataclass(frozen=True)
class Columns:
    """Many contexts, by key: numbers with NaN for the missing, or categories. Slicing gives some of the rows."""

    rows: int
    by_key: Mapping[str, np.ndarray | Categories]
    named: bool = True

    def __post_init__(self) -> None:
        if len(self.by_key) > MOST_FEATURES:
            raise InputError.about(
                "context", f"may hold {MOST_FEATURES:,} values; these have {len(self.by_key):,}. Use fewer."
            )
        for key, cells in self.by_key.items():
            if isinstance(cells, np.ndarray) and (np.abs(cells) > LARGEST).any():
                raise too_large(key)

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, rows: slice | np.ndarray) -> "Columns":
        by_key = {
            key: cells._replace(codes=cells.codes[rows]) if isinstance(cells, Categories) else cells[rows]
            for key, cells in self.by_key.items()
        }
        count = len(range(self.rows)[rows]) if isinstance(rows, slice) else len(np.empty(self.rows, bool)[rows])
        return Columns(count, by_key, self.named)

    def records(self) -> list[Any]:
        """Each row as a context of its own."""
        columns = [
            np.array([*cells.labels, None], object)[cells.codes]
            if isinstance(cells, Categories)
            else np.where(np.isnan(cells), np.array(None), cells)
            for cells in self.by_key.values()
        ]
        rows = np.column_stack(columns).tolist()
        return [dict(zip(self.by_key, row, strict=True)) for row in rows] if self.named else rows

    @classmethod
    def of_table(cls, table: "Table", names: Iterable[str], typed: bool = False) -> "Columns":
        """`typed` is for a data frame, whose text is a category even where it looks like a number."""
        by_key: dict[str, np.ndarray | Categories] = {}
        for name in names:
            column = str(table.column(name))
            kind = table.frame[column].dtype
            if kind.is_numeric() or kind.to_python() is bool or (not typed and table.is_numeric(column)):
                by_key[column] = table.numbers(column, blanks=True)
                continue
            labels, codes = ([], np.zeros(0)) if kind.is_nested() else table.labels(column, merge=False, blank=("",))
            if kind.is_nested() or kind.is_temporal() or (labels and all(map(is_json, labels[:20]))):
                raise InputError(
                    f"The context column {column!r} holds dates or lists. Give numbers or text instead, such "
                    "as the weekday, or a column for each item."
                )
            by_key[column] = Categories(labels, codes)
        return cls(len(table), by_key)


def as_contexts(given: Any) -> "Columns | list[Any]":
    """Many contexts, from a list, a 2-D array, a data frame or a dict of columns."""
    if isinstance(given, Columns):
        return given
    if hasattr(given, "columns") or isinstance(given, Mapping):
        from armwise.tables import Table
        from armwise.tables.sources.frames import as_frame

        # Not `read_table`, which would drop a row in which all is missing.
        frame = as_frame(given.reset_index(drop=True) if hasattr(given, "reset_index") else given)
        return Columns.of_table(Table("the contexts", frame, range(1, frame.height + 1)), frame.columns, typed=True)
    if isinstance(given, np.ndarray) and given.ndim == 2 and given.dtype.kind in "biuf":
        return Columns(len(given), {str(key): cells for key, cells in enumerate(np.asarray(given, float).T)}, False)
    if isinstance(given, str) or not hasattr(given, "__iter__"):
        raise InputError("Give the contexts as a list, a 2-D array or a data frame.")
    return list(given)
