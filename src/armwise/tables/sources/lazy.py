"""Tables whose rows stay where they are: in a Parquet file, a lazy frame or a warehouse.

Queries use only what Polars and Narwhals share, so one text runs on Polars, DuckDB, Ibis, Dask and Spark. Narwhals'
frames and expressions are annotated as Polars' own, and a file never waits for Narwhals to be imported.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from types import ModuleType
from typing import Any

import numpy as np
import polars as pl

from armwise.errors import InputError
from armwise.naming import mention
from armwise.tables.columns.names import counted, listed
from armwise.tables.sources.frames import flat, in_seconds
from armwise.tables.sources.header import unique_names
from armwise.tables.sources.tidy import tidy
from armwise.tables.table import SAMPLE, Plan, Table, kept
from armwise.tables.values.distinct import is_text

MOST_FETCHED = 10_000
"""The most rows, or values of a column, that leave a warehouse in a query that is not for sums."""
_ENGINES = ("duckdb", "_duckdb", "ibis", "dask", "dask_expr", "pyspark", "sqlframe", "narwhals")
_COPIES = "armwise_copies"


@dataclass(frozen=True)
class Scan:
    """A table's loader that also offers the rows as a query."""

    frame: pl.LazyFrame
    load: Callable[[Plan | None], Table]

    def __call__(self, plan: Plan | None) -> Table:
        return self.load(plan)


def is_lazy(source: object) -> bool:
    return isinstance(source, pl.LazyFrame) or type(source).__module__.partition(".")[0] in _ENGINES


def is_remote(frame: pl.LazyFrame) -> bool:
    return not isinstance(frame, pl.LazyFrame)


def is_dask(frame: Any) -> bool:
    return is_remote(frame) and frame.implementation.is_dask()


def is_spark(frame: Any) -> bool:
    return is_remote(frame) and frame.implementation.is_spark_like()


def remote_frame(table: Table) -> pl.LazyFrame | None:
    """The table as a query, where an engine other than Polars holds its rows."""
    return table.loader.frame if isinstance(table.loader, Scan) and is_remote(table.loader.frame) else None


def library(frame: pl.LazyFrame) -> ModuleType:
    """The module whose expressions this frame takes."""
    if not is_remote(frame):
        return pl
    import narwhals

    return narwhals


def collected(frame: Any) -> pl.DataFrame:
    """Runs a query."""
    if not is_remote(frame):
        return frame.collect(engine="streaming")
    if frame.implementation.is_duckdb():
        return pl.DataFrame(frame.to_native())  # This needs no PyArrow.
    return frame.collect(backend="polars").to_native()


def in_one_part(frame: Any) -> pl.LazyFrame:
    """Dask finds an exact quantile only within one partition."""
    if is_dask(frame):
        return library(frame).from_native(frame.to_native().repartition(npartitions=1))
    return frame


def facts(frame: pl.LazyFrame, *aggregates: pl.Expr) -> tuple[Any, ...]:
    """The values of some aggregates over all the rows."""
    return collected(frame.select(each.alias(f"fact_{at}") for at, each in enumerate(aggregates))).row(0)


def as_number(frame: pl.LazyFrame, cells: pl.Expr) -> pl.Expr:
    """A condition as 0 or 1. PostgreSQL turns it into no other type of number than this one."""
    ex = library(frame)
    return cells.cast(ex.Int32).cast(ex.Float64)


def constant(frame: pl.LazyFrame, value: float) -> pl.Expr:
    """A number as a float. PostgreSQL would take a plain literal for a decimal."""
    ex = library(frame)
    return ex.lit(1, ex.Int32).cast(ex.Float64) * value


def among(frame: pl.LazyFrame, column: str, values: Collection[object]) -> pl.Expr:
    """Whether the column holds one of the values, of which None stands for a blank."""
    cells, known = library(frame).col(column), [value for value in values if value is not None]
    found = ~cells.is_null() & (cells.is_in(known) if known else cells.is_null())
    return found | cells.is_null() if None in values else found


def tally(frame: pl.LazyFrame, columns: Sequence[str], blank: Table) -> Table:
    """The combinations of values that occur, as a table that knows how many rows each stands for."""
    counting = frame.group_by(*columns).agg(library(frame).len().alias(_COPIES))
    found = collected(counting.head(MOST_FETCHED + 1)).sort(columns)
    if found.height > MOST_FETCHED:
        raise InputError(
            f"In {blank.name}, {listed(columns)} has more than {MOST_FETCHED:,} values, where a few labels are "
            "expected. Check the columns named, or give numbers and times their own types in the query."
        )
    return grouped_table(found.drop(_COPIES), found[_COPIES].cast(pl.Int64).to_numpy(), blank)


def grouped_table(groups: pl.DataFrame, copies: np.ndarray, blank: Table) -> Table:
    return replace(blank, head=groups, rows=range(groups.height), copies=copies, loader=None, numbered=False)


def open_lazy(source: Any, blank: Table) -> Table:
    """A lazy frame as a table. Only its first rows are fetched, from which its columns are recognised."""
    if not isinstance(source, pl.LazyFrame):
        import narwhals as nw

        frame = nw.from_native(source, pass_through=True)
        if not isinstance(frame, nw.LazyFrame | nw.DataFrame):
            raise InputError(f"Cannot read a {type(source).__name__} as a table. Give a table or a query's relation.")
        if isinstance(frame, nw.DataFrame) or frame.implementation.is_polars():
            source = (frame.to_polars() if isinstance(frame, nw.DataFrame) else frame.to_native()).lazy()
        else:
            types = {name: dtype for name, dtype in frame.collect_schema().items() if not dtype.is_nested()}
            plain = {name for name, t in types.items() if t.is_numeric() or t.is_temporal() or t == nw.Boolean}
            columns = (nw.col(name) if name in plain else nw.col(name).cast(nw.String) for name in types)
            source = frame.select(map(nw.Expr.alias, columns, unique_names(list(types))))
            return lazy_table(source, replace(blank, numbered=False))
    return lazy_table(flat(source), blank)


def lazy_table(frame: pl.LazyFrame, blank: Table) -> Table:
    def table_of(found: pl.DataFrame, complete: bool = False) -> Table:
        whole = replace(blank, head=in_seconds(found, blank), rows=range(1, found.height + 1), loader=None)
        return tidy(whole, complete=complete)

    def load(plan: Plan | None) -> Table:
        if not is_remote(frame):
            return table_of(collected(frame.select(kept(plan)) if plan else frame), not plan)
        if plan and all(compact.few for compact in plan.values()):
            loaded = tally(frame, list(plan), blank)
        else:
            loaded = table_of(_fetched(frame.select(*plan) if plan else frame, blank), not plan)
        return replace(loaded, head=loaded.head.select(kept(plan))) if plan else loaded

    first = collected(frame.head(SAMPLE))
    return replace(table_of(first, complete=not first.height), loader=Scan(frame, load))


def _fetched(frame: pl.LazyFrame, blank: Table) -> pl.DataFrame:
    (rows,) = facts(frame, library(frame).len())
    if rows > MOST_FETCHED:
        raise InputError(
            f"{blank.name.capitalize()} has {rows:,} rows in a layout that cannot be summed where it lies, and at most "
            f"{MOST_FETCHED:,} are fetched. In the query, select totals for each day and arm, or a row for each unit "
            f"(for its clicks per view, use {mention('trials', 'none')} and {mention('reward', 'clicks/views')}). "
            f"Split a log into its exposures and {mention('events')}. Or load the rows, and give that data frame."
        )
    if rows >= SAMPLE:
        blank.note(f"Fetched {counted(rows, 'row')}, since this layout is not summed where it lies.")
    return collected(frame)


def refuse_unordered_times(table: Table, column: str) -> None:
    """An engine puts text in the order of its letters, which is that of time only for ISO times in one zone."""
    first = table.sample(column).drop_nulls()
    if is_text(first) and not first.str.contains(r"^\d{4}-\d\d-\d\d([T ][\d:.]+Z?)?$").all():
        raise InputError(f"In {table.name}, {column!r} holds text such as {first[0]!r}. Cast it to a timestamp.")


def for_recognition(table: Table) -> Table:
    """The table with a loader that fetches, from a warehouse, only the rows of a few of the first identifiers.

    These show as well as all rows do whether an identifier keeps to one arm.
    """
    frame, loader = remote_frame(table), table.loader
    if frame is None or loader is None:
        return table

    def load(plan: Plan | None) -> Table:
        if not plan or all(compact.few for compact in plan.values()):
            return loader(plan)
        ids = {column: table.sample(column).drop_nulls().unique(maintain_order=True) for column in list(plan)[1:]}
        some = reduce(or_, (among(frame, column, cells.head(100).to_list()) for column, cells in ids.items()))
        found = collected(frame.filter(some).select(*plan).head(MOST_FETCHED))
        return replace(table, head=found.select(kept(plan)), rows=range(found.height), loader=None)

    return replace(table, loader=load)
