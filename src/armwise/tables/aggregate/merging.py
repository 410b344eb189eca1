"""Queries that make one row of a unit's several. Files, warehouses and events all merge by these."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from armwise.errors import Choice, InputError, Question
from armwise.naming import mention
from armwise.tables.aggregate.ways import WAYS, Repeats
from armwise.tables.columns.names import counted
from armwise.tables.options import Options
from armwise.tables.sources.lazy import as_number, collected, facts, is_remote, library
from armwise.tables.table import Table

CROSSED, ROWS = "armwise_crossed", "armwise_rows"
_TIME, _ARM, _OTHER = "armwise_time", "armwise_arm", "armwise_other_arm"
_FEW_CROSSED = 20
EACH_ROW = Choice("unit", "none", "to count each row as a trial")


class Parts(NamedTuple):
    """A column's aggregates over each unit's rows, from which every way of combining them follows."""

    sum: pl.Expr
    known: pl.Expr
    low: pl.Expr
    high: pl.Expr


def by_unit(
    frame: pl.LazyFrame,
    keys: Sequence[str],
    least: Sequence[str],
    values: Mapping[str, pl.Expr],
    greatest: Sequence[str] = (),
) -> tuple[pl.LazyFrame, dict[str, Parts]]:
    """A row for each unit, with its `ROWS`, its least or greatest value in some columns, and the parts of `values`."""
    ex, types = library(frame), frame.collect_schema()
    flags = [column for column in least if types[column] == ex.Boolean]  # PostgreSQL has no least of these.
    inputs = {f"armwise_{at}": cells for at, cells in enumerate(values.values())}
    hows = ("sum", "count", "min", "max")
    outputs = {f"{name}_{how}": getattr(ex.col(name), how)() for name in inputs for how in hows}
    outputs |= {column: ex.col(column).max() for column in greatest} | {ROWS: ex.len()}
    narrow = frame.select(
        *keys, *greatest, *(ex.col(c).cast(ex.Int32) if c in flags else ex.col(c) for c in least), **inputs
    )
    units = narrow.group_by(*keys).agg(*(ex.col(column).min() for column in least), **outputs)
    if flags:
        units = units.with_columns(ex.col(*flags).cast(ex.Boolean))
    parts = [Parts(*(ex.col(f"{name}_{how}") for how in hows)) for name in inputs]
    # Polars would run the query anew for each question about its result.
    return units if is_remote(units) else collected(units).lazy(), dict(zip(values, parts, strict=True))


def first_rows(
    frame: pl.LazyFrame,
    keys: Sequence[str],
    arm: str,
    time: str | None,
    traits: Sequence[str],
    values: Mapping[str, pl.Expr],
) -> tuple[pl.LazyFrame, dict[str, Parts]]:
    """As `by_unit`, with each unit's arm, its first time, its `traits` then, and whether it `CROSSED` arms."""
    ex = library(frame)
    if frame.collect_schema()[arm].is_integer():
        label = ex.col(arm).cast(ex.Int64).fill_null(-(2**62))
    else:
        label = ex.col(arm).cast(ex.String).str.strip_chars().str.to_lowercase().fill_null("")
    frame = frame.with_columns(label.alias(_ARM), label.alias(_OTHER))
    if time and traits:
        frame = frame.with_columns(ex.col(time).min().over(*keys).alias(_TIME))
        first = ex.col(_TIME).is_null() | (ex.col(time) == ex.col(_TIME))
        frame = frame.with_columns(ex.when(first).then(ex.col(column)).alias(column) for column in traits)
    least = list(dict.fromkeys([arm, _ARM, *filter(None, [time]), *traits]))
    units, parts = by_unit(frame, keys, least, values, [_OTHER])
    return units.with_columns((ex.col(_ARM) != ex.col(_OTHER)).alias(CROSSED)), parts


def last_only(frame: pl.LazyFrame, keys: Sequence[str], time: str, columns: Collection[str]) -> pl.LazyFrame:
    """With only each unit's latest value in these columns."""
    ex = library(frame)
    for column in columns:
        frame = frame.with_columns(ex.when(~ex.col(column).is_null()).then(ex.col(time)).alias(_TIME))
        frame = frame.with_columns(ex.col(_TIME).max().over(*keys).alias(_TIME))
        latest = ex.col(_TIME).is_null() | (ex.col(time) == ex.col(_TIME))
        frame = frame.with_columns(ex.when(latest).then(ex.col(column)).alias(column))
    return frame


def repeats_of(units: pl.LazyFrame, parts: Parts) -> Repeats:
    _, known, low, high = parts
    other = (low != 0) & (low != 1) | (high != 0) & (high != 1)
    marks = (other, (known > 1) & (low != high), (known > 1) & ((low != 0) | (high != 0)))
    others, unlike, nonzero = facts(units, *(as_number(units, (known > 0) & mark).sum() for mark in marks))
    return Repeats(not others, not unlike, int(nonzero or 0))


def combined(units: pl.LazyFrame, parts: Parts, way: str) -> pl.Expr:
    """Each unit's one value; null where it has none. For `last`, the parts are those of `last_only`."""
    total, known, low, high = parts
    ways = {"any": as_number(units, (low != 0) | (high != 0)), "sum": total, "mean": total / known}
    return library(units).when(known > 0).then(ways["mean" if way == "last" else way])


def note_ways(table: Table, unit: str, later: int, ways: Mapping[str, str]) -> None:
    """Says how many rows were merged, and how. The primary metric's way comes first."""
    if later:
        (_, primary), *others = ways.items()
        table.note(f"Merged {counted(later, 'row')} into an earlier one with the same {unit!r}: {WAYS[primary]}.")
        for column, way in others:
            table.note(f"In {column!r}, {WAYS[way]}.")


class Crossing(NamedTuple):
    """How many units were in several arms, and whether that is too many to leave out unasked."""

    units: int
    most: bool
    many: bool

    @classmethod
    def of(cls, units: pl.LazyFrame, single: Sequence[int] = ()) -> "Crossing":
        """`single` gives, by an arm's number, its further units that have one row."""
        ex = library(units)
        # Units count in halves, since one that is crossed belongs to two arms.
        sizes = Counter({arm: 2 * number for arm, number in enumerate(single)})
        crossed: Counter[int] = Counter()
        rows = Counter({False: sum(single)})  # By whether their unit is crossed.
        pairs = units.group_by(_ARM, _OTHER).agg(ex.len().alias(CROSSED), ex.col(ROWS).sum())
        for low, high, number, own in collected(pairs.select(_ARM, _OTHER, CROSSED, ROWS)).iter_rows():
            for arm in (low, high):
                sizes[arm] += number
                crossed[arm] += number * (low != high)
            rows[low != high] += int(own)
        # A mistyped label in a row or two is no arm whose units are mostly crossed.
        least = min(_FEW_CROSSED, max(sizes.values(), default=0) / 5)
        most = any(2 * number > sizes[arm] >= least for arm, number in crossed.items())
        return cls(crossed.total() // 2, most, rows[True] > max(_FEW_CROSSED, rows.total() / 5))

    def is_numbering(self, frame: pl.LazyFrame, keys: Sequence[str], table: Table, unit: str) -> bool:
        """Whether each arm merely numbers its own rows. `keys` are the unit's columns and the arm's."""
        ex = library(frame)
        if self.most and facts(frame.group_by(*keys).agg(ex.len().alias(ROWS)), ex.col(ROWS).max())[0] == 1:
            table.note(f"The arms share their values of {unit!r}, so each row counts as a separate unit.")
            return True
        return False

    def refuse(self, table: Table, unit: str, options: Options, *others: Choice) -> None:
        if self.most or (self.many and not options.unit):
            doubt = (
                f"In {table.name}, {'most' if self.most else 'many'} values of {unit!r} appear in several arms. "
                f"If they start again at each site or in each arm, name both columns, as in "
                f"{mention('unit', f'site,{unit}')}. If the table holds several tests, choose one with "
                f"{mention('where')}."
            )
            choices = [*([] if self.most else [Choice("unit", unit, "to leave those units out")]), *others]
            raise Question(doubt, *choices) if choices else InputError(doubt)

    def left_out(self, units: pl.LazyFrame, table: Table, unit: str) -> pl.LazyFrame:
        if self.units:
            table.note(f"Left out {counted(self.units, 'unit')} whose {unit!r} appears in more than one arm.")
        return units.filter(~library(units).col(CROSSED))
