"""Sums for each test, period, stratum and arm."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from armwise.errors import InputError
from armwise.metrics import Metrics
from armwise.naming import mention
from armwise.sums import Term
from armwise.tables.aggregate.rows import KEYS, Rows, column_key, keys_of, segment_key
from armwise.tables.aggregate.summing import UNITS, Summed, capped, summed, terms_of
from armwise.tables.columns.direction import Direction
from armwise.tables.sums import Kind
from armwise.tables.values.numbers import Floats

MOST_CELLS = 20_000_000
Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Cells:
    """An item for each combination that occurs, sorted by test, period, stratum and arm."""

    test: Ints
    period: Ints
    stratum: Ints
    arm: Ints
    count: Floats
    total: Floats
    squares: Floats
    largest: Floats | None = None
    position: Ints | None = None
    """The first row of each cell, in a table of counts."""
    terms: Mapping[Term, Floats] = field(default_factory=dict)
    segments: Mapping[str, Floats] = field(default_factory=dict)
    """By column, an array `[part, value, cell]` whose parts are the count, the total, the squares and each term."""

    def map(self, change: Callable[[Floats], Floats]) -> "Cells":
        """With `change` applied to every array of sums, whose last axis is the cell."""
        terms = {term: change(part) for term, part in self.terms.items()}
        segments = {column: change(part) for column, part in self.segments.items()}
        count, total, squares = map(change, (self.count, self.total, self.squares))
        return replace(self, count=count, total=total, squares=squares, terms=terms, segments=segments)

    def merged(self, **keys: Ints) -> "Cells":
        """With some keys replaced, and the cells that then coincide added up."""
        moved = replace(self, **keys)  # type: ignore[arg-type]
        found, group = grouped([moved.test, moved.period, moved.stratum, moved.arm])
        size = len(found[0])
        sums = self.map(lambda part: np.apply_along_axis(lambda each: added(group, each, size), -1, part))
        largest = None if self.largest is None else _farthest(group, self.largest, size)
        position = None if self.position is None else least(group, self.position, size)
        test, period, stratum, arm = found
        return replace(sums, test=test, period=period, stratum=stratum, arm=arm, largest=largest, position=position)


class Read(NamedTuple):
    """What each reader of a layout finds."""

    rows: Rows
    cells: Cells
    kind: Kind
    direction: Direction
    periods: str | None
    """A phrase that describes the periods, if there are any."""
    offset: float = 0.0
    cumulative: bool = False


def grouped(keys: Sequence[NDArray[Any] | None]) -> tuple[list[Ints], Ints]:
    """The combinations of the keys that occur, in order, and for each row the index of its own."""
    present = [key for key in keys if key is not None]
    sizes = [1 if key is None else int(key.max()) + 1 for key in keys]
    if (size := math.prod(sizes)) >= 2**62:
        raise InputError("There are too many tests, periods and arms. Check the columns named by the options.")
    flat = present[0].astype(np.int64)
    for key in present[1:]:
        flat *= int(key.max()) + 1
        flat += key
    if size <= max(4096, len(flat)):
        occurs = np.zeros(size, bool)
        occurs[flat] = True
        found = np.flatnonzero(occurs)
        flat = flat if len(found) == size else (np.cumsum(occurs) - 1)[flat]
    else:
        found, flat = np.unique(flat, return_inverse=True)
    return list(np.unravel_index(found, sizes)), flat


def added(group: Ints, values: NDArray[Any] | None, size: int = 0) -> Floats:
    return np.bincount(group, values, size).astype(np.float64, copy=False)


def least(group: Ints, values: Ints, size: int) -> Ints:
    result = np.full(size, np.iinfo(np.int64).max)
    np.minimum.at(result, group, values)
    return result


def _farthest(group: Ints, values: Floats, size: int) -> Floats:
    high, low = np.zeros(size), np.zeros(size)
    np.maximum.at(high, group, values)
    if values.min(initial=0) < 0:
        np.minimum.at(low, group, values)
    return np.where(-low > high, low, high)


def sum_units(rows: Rows, binary: bool, metrics: Metrics | None = None, cap: float | None = None) -> Cells:
    """The sums of each row's `outcome`, and of the other metrics' columns, in which NaN is an unknown value."""
    metrics = metrics or Metrics()
    held = keys_of(metrics)
    primary, *others = held
    keys = [key for key in (*KEYS, *map(segment_key, metrics.segments)) if key in rows.values]
    blank = [column for column in others if np.isnan(rows[held[column]]).any()]
    columns = {name: rows[name] for name in (*keys, *held.values())}
    values = {column: pl.col(name).fill_nan(None) if column in blank else pl.col(name) for column, name in held.items()}
    weight = None
    if rows.weights is not None:
        columns["weight"] = rows.weights.astype(float)
        weight = pl.col("weight")
        values[primary] = pl.when(weight > 0).then(values[primary])
    frame = pl.LazyFrame(columns)
    if cap is not None:
        frame, values = capped(frame, values, cap, rows.table, "test" if "test" in keys else None)
    extremes = {} if binary else {primary: values[primary]}
    terms = terms_of(metrics, blank, binary)
    found = summed(frame, {key: pl.col(key) for key in keys}, values, terms, low=extremes, high=extremes, weight=weight)
    if metrics.segments:  # Their groups are added up, and a fixed order keeps the rounding the same.
        found = found.take(np.lexsort(found.groups.to_numpy().T))
    return cells_of({key: found.groups[key].to_numpy() for key in keys}, found, metrics, rows.labels, blank, binary)


def cells_of(
    keys: Mapping[str, NDArray[Any]],
    found: Summed,
    metrics: Metrics,
    labels: Mapping[str, Sequence[str]],
    blank: Collection[str],
    binary: bool,
) -> Cells:
    """Puts groups of units, whose `keys` index the `labels`, into cells. Columns in `blank` have unknown values."""
    primary = metrics.primary.numerator
    total = found.sums[primary,]
    parts = (found.sums[UNITS], total, total if binary else found.sums[primary, primary])
    cells, group = _cells(keys, parts, {term: found.sums[term] for term in metrics.terms(blank)}, metrics, labels)
    if binary:
        return cells
    extremes = np.nan_to_num(np.append(found.low[primary], found.high[primary]))
    return replace(cells, largest=_farthest(np.tile(group, 2), extremes, len(cells.arm)))


def sum_counts(rows: Rows, metrics: Metrics) -> Cells:
    terms: dict[Term, Floats] = {(column,): rows[column_key(column)] for column in metrics.columns[1:]}
    cells, group = _cells(
        rows.values, [rows[name] for name in ("count", "total", "squares")], terms, metrics, rows.labels
    )
    return replace(cells, position=least(group, np.arange(len(group)), len(cells.arm)))


def _cells(
    keys: Mapping[str, NDArray[Any]],
    parts: Sequence[Floats],
    terms: Mapping[Term, Floats],
    metrics: Metrics,
    labels: Mapping[str, Sequence[str]],
) -> tuple[Cells, Ints]:
    (test, period, stratum, arm), group = grouped([keys.get(key) for key in KEYS])
    segments = {}
    for column in metrics.segments:
        shape = (len(labels[segment_key(column)]), len(arm))
        if math.prod(shape) * (3 + len(terms)) > 5 * MOST_CELLS:
            raise InputError.about("segment", f"makes too many sums of {column!r}. Use {mention('pooled', True)}.")
        place = keys[segment_key(column)].astype(np.int64) * len(arm) + group
        sums = [added(place, part, math.prod(shape)) for part in (*parts, *terms.values())]
        segments[column] = np.reshape(sums, (-1, *shape))
    count, total, squares = (added(group, part) for part in parts)
    terms = {term: added(group, part) for term, part in terms.items()}
    return Cells(test, period, stratum, arm, count, total, squares, terms=terms, segments=segments), group
