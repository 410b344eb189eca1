"""The contexts of a table's rows: a column for each key, or one that holds them whole, as an export's does."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

import msgspec
import polars as pl

from armwise.errors import InputError, suggestion
from armwise.models.contexts import Columns, category, is_json, pairs
from armwise.tables import Table
from armwise.tables.options import is_none

SAMPLE, MOST_COLUMNS = 1000, 256


def is_typed(source: object) -> bool:
    """Whether it is a data frame, whose text is a category even where it looks like a number."""
    return not isinstance(source, str | PathLike) and not hasattr(type(source), "read")


def context_names(table: Table, context: object) -> list[str]:
    """The columns that `context` names, in a list or set apart by commas."""
    if context is None or (isinstance(context, str) and is_none(context)):
        return []
    if isinstance(context, str):
        return [context] if context in table.columns else [part.strip() for part in context.split(",")]
    given = list(context) if isinstance(context, Iterable) else [context]
    # A frame may number its columns. Other numbers are the features themselves.
    if not all(isinstance(name, str) or str(name) in table.columns for name in given):
        raise InputError.about(
            "context", "names columns of the log, as in context=['age', 'device']. Add the features to it."
        )
    return [str(name).strip() for name in given]


def read_contexts(table: Table, columns: Sequence[str], typed: bool) -> Any:
    cells = table.frame[columns[0]]
    first = next(iter(cells.drop_nulls()), "")
    if len(columns) > 1 or not (cells.dtype.is_nested() or is_json(str(first))):
        return Columns.of_table(table, columns, typed)
    return cells.to_list() if cells.dtype.is_nested() else _decoded(table, cells.cast(pl.String))


def read_stored(table: Table, names: Sequence[str], typed: bool) -> Any:
    """From an experiment's export. `names` are its columns, or else keys of the contexts that it stored."""
    columns = {category(column): column for column in table.columns}
    if all(category(name) in columns for name in names):
        return read_contexts(table, [columns[category(name)] for name in names], typed)
    return _only(_decoded(table, table.frame["context"].cast(pl.String)), names)


def keys_of(contexts: Any) -> Iterable[str]:
    if isinstance(contexts, Columns):
        return contexts.by_key
    return {key for context in contexts for key, _ in pairs(context)}


def _decoded(table: Table, cells: pl.Series) -> Any:
    # Flat objects of one shape, the usual case, are read by column, which is many times quicker.
    with suppress(pl.exceptions.PolarsError):
        shape = cells.drop_nulls().head(SAMPLE).str.json_decode(infer_schema_length=None).dtype
        if isinstance(shape, pl.Struct) and 0 < len(shape.fields) <= MOST_COLUMNS:
            frame = cells.str.json_decode(infer_schema_length=None).struct.unnest()
            flat = replace(table, head=frame)
            if not any(
                kind.is_nested() or (kind == pl.String and flat.is_numeric(key)) for key, kind in frame.schema.items()
            ):
                return Columns.of_table(flat, frame.columns, typed=True)
    contexts = []
    for at, text in enumerate(cells):
        try:
            contexts.append(msgspec.json.decode(text) if text else {})
        except msgspec.DecodeError:
            raise table.error(at, f"{cells.name!r} is not JSON. Correct it, or give a column for each key.") from None
    return contexts


def _only(contexts: Any, keys: Sequence[str]) -> Any:
    stored, wanted = sorted(keys_of(contexts)), {*map(category, keys)}
    for key in keys:
        if category(key) not in map(category, stored):
            advice = suggestion(key, stored) if stored else "The decisions were made without any."
            raise InputError(f"The stored contexts have no key {key!r}. {advice}")
    if isinstance(contexts, Columns):
        return replace(contexts, by_key={key: one for key, one in contexts.by_key.items() if category(key) in wanted})
    narrowed: list[dict[str, Any]] = [{} for _ in contexts]
    for kept, context in zip(narrowed, contexts, strict=True):
        for key, value in pairs(context):
            if category(key) in wanted:
                kept[key] = [*kept.get(key, ()), value] if type(value) is str else value
    return narrowed
