"""Reads a large table of units by summing it where it lies. The sums are then read as rows that stand for many."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from armwise.errors import InputError
from armwise.metrics import Metrics, known
from armwise.tables.aggregate import keys, measures, membership, units
from armwise.tables.aggregate.blanks import settle_blanks
from armwise.tables.aggregate.cells import Read, cells_of
from armwise.tables.aggregate.periods import ISO_HOUR, ISO_LENGTH, TWELVE_HOUR
from armwise.tables.aggregate.repeats import has_repeats, merge_in_place
from armwise.tables.aggregate.rows import Rows
from armwise.tables.aggregate.summing import UNITS, Summed, capped, summed, terms_of
from armwise.tables.aggregate.ways import given_way
from armwise.tables.columns.roles import Roles
from armwise.tables.options import Options
from armwise.tables.sources.lazy import Scan, among, as_number, constant, grouped_table, is_remote, library, tally
from armwise.tables.table import SAMPLE, Table
from armwise.tables.values.dates import epoch_scale
from armwise.tables.values.distinct import as_label, is_text
from armwise.tables.values.numbers import is_plain

_LARGE = 200_000  # A smaller table in memory is read as quickly row by row.
_MOST_COMBINATIONS = 32
_NONZERO, _ROW = "\nnonzero", "armwise_row"


class _NeedsRows(Exception):
    """Something in the table must be read row by row, which also lets a message name the row."""


def read_in_place(table: Table, roles: Roles, options: Options, metrics: Metrics) -> Read | None:
    """None where the table is small, or needs its rows to be read."""
    if not roles.per_unit or roles.frequency:
        return None
    if isinstance(table.loader, Scan):
        frame = table.loader.frame
    elif table.loader is None and table.copies is None and len(table) > _LARGE:
        frame = table.head.lazy()
    else:
        return None
    own = replace(roles)  # A reading that is given up must leave no trace.
    try:
        read = _read(frame, replace(table, notes=[*table.notes]), own, options, metrics)
    except _NeedsRows:
        return None
    except pl.exceptions.PolarsError:
        if is_remote(frame):
            raise
        return None
    roles.period = own.period
    return read


def _read(source: pl.LazyFrame, table: Table, roles: Roles, options: Options, metrics: Metrics) -> Read:
    primary, remote = roles.reward, is_remote(source)
    if roles.event and (not remote or _lists_exposures(source, table, roles)):
        raise _NeedsRows
    repeated = bool(roles.unit) and not options.joined and has_repeats(source, str(roles.unit))
    if not remote and (repeated or roles.event_time):
        raise _NeedsRows
    # Looking for NaN costs time, and only a sum that is not finite shows the need.
    careful = options.cap is not None or remote
    values, label = _values(source, table, roles, options, metrics, careful)
    frame, values = merge_in_place(source, table, roles, options, metrics, values) if repeated else (source, values)
    first = {column: _first_values(table, column) for column in values}
    offsets = {} if repeated or roles.event_time else measures.offsets(first, metrics, options)
    offset = offsets.get(primary, 0.0)
    values |= {column: values[column] - offsets[column] for column in offsets}
    changed = careful or options.aggregate or options.by_column
    few = [] if changed else _with_few_values(table, [column for column in values if column not in offsets])
    blank = {column for column, cells in first.items() if np.isnan(cells).any()}

    result = _summed(frame, table, roles, metrics, values, blank, offset, few)
    if not careful and _infinite_column(result):
        result = _summed(frame, table, roles, metrics, _without_nan(table, values), blank, offset, few)
    if wrong := _infinite_column(result):
        if not remote:
            raise _NeedsRows
        raise InputError(f"In {table.name}, {wrong!r} holds an infinite value. Correct it.")
    if not options.joined:
        _refuse_codes(source, table, roles, options, result)
    read = _as_rows(result, table, roles, options, metrics, first[primary], label, offset)
    if options.cap is None:
        return read
    arms = read.rows.table.frame[roles.arm].unique().to_list()
    frame, values = capped(frame, values, options.cap, table, roles.by, among(frame, roles.arm, arms))
    result = _summed(frame, table, roles, metrics, values, blank, 0.0)
    return _as_rows(result, table, roles, options, metrics, first[primary], label, 0.0)


def _values(
    frame: pl.LazyFrame, table: Table, roles: Roles, options: Options, metrics: Metrics, careful: bool
) -> tuple[dict[str, pl.Expr], str | None]:
    """What each row adds to each measured column, and the outcome's label that counts as 1."""
    outcome, label = numbers(frame, table, roles.reward, options)
    values = {roles.reward: outcome}
    values |= {column: numbers(frame, table, column, None)[0] for column in measures.measured(metrics)[1:]}
    if careful:
        values = _without_nan(table, values)
    if roles.event_time:
        values |= _since_exposure(frame, table, roles, values, metrics)
    for column in metrics.columns:
        if given_way(column, metrics, options) == "any":
            cells = _without_nan(table, values)[column]
            values[column] = library(frame).when(~cells.is_null()).then(as_number(frame, cells != 0))
    return values, label


def numbers(frame: pl.LazyFrame, table: Table, column: str, options: Options | None) -> tuple[pl.Expr, str | None]:
    """A column as numbers, and the label that counts as 1 if it holds labels. Only the outcome takes `options`."""
    ex, cells, dtype = library(frame), table.sample(column), frame.collect_schema()[column]
    success = options.success if options else None
    if success is None and (dtype.is_numeric() or dtype == ex.Boolean):
        return as_number(frame, ex.col(column)) if dtype == ex.Boolean else ex.col(column).cast(ex.Float64), None
    if not is_remote(frame):
        raise _NeedsRows
    if success is None and is_text(cells) and cells.n_unique() > 30 and is_plain(cells):
        return ex.col(column).cast(ex.Float64), None
    labels = tally(frame, [column], table)
    if options:
        read = labels.outcomes(column, success, options.blank == "unknown")
    else:
        read = measures.values_of(labels, column)
    if len(levels := np.unique(read[~np.isnan(read)]).tolist()) > 100:
        raise InputError(f"In {table.name}, {column!r} holds numbers as text. Cast it to a number in the query.")
    result, spelt = ex.lit(None, ex.Float64), labels.frame[column]
    for level in levels:
        marked = among(frame, column, spelt.filter(read == level).to_list())
        result = ex.when(marked).then(constant(frame, level)).otherwise(result)
    return result, as_label(spelt.filter(read == 1)[0]) if 1 in levels else None


def _without_nan(table: Table, values: Mapping[str, pl.Expr]) -> dict[str, pl.Expr]:
    return {c: cells.fill_nan(None) if table.sample(c).dtype.is_float() else cells for c, cells in values.items()}


def _first_values(table: Table, column: str) -> np.ndarray:
    cells = table.sample(column)
    return np.zeros(1) if is_text(cells) else cells.cast(pl.Float64).to_numpy()


def _with_few_values(table: Table, columns: Collection[str]) -> list[str]:
    """Flags and small counts, as many as keep the groups few."""
    found, groups = [], 1
    for column in columns:
        cells = table.sample(column)
        small = cells.dtype == pl.Boolean or (cells.dtype.is_integer() and cells.is_between(0, 5).all())
        if small and cells.n_unique() > 1 and groups * cells.n_unique() <= _MOST_COMBINATIONS:
            found.append(column)
            groups *= cells.n_unique()
    return found


def _infinite_column(result: Summed) -> str | None:
    """A column that has made a sum NaN, or too large to square."""
    return next((term[0] for term, part in result.sums.items() if not np.abs(part).max() < 1e200), None)


def _lists_exposures(frame: pl.LazyFrame, table: Table, roles: Roles) -> bool:
    labels = map(as_label, tally(frame, [str(roles.event)], table).frame.to_series())
    return bool(roles.exposures(str(roles.event), labels))


def _since_exposure(
    frame: pl.LazyFrame, table: Table, roles: Roles, values: Mapping[str, pl.Expr], metrics: Metrics
) -> dict[str, pl.Expr]:
    ex, types = library(frame), frame.collect_schema()
    if not all(types[str(column)].is_temporal() for column in (roles.period, roles.event_time)):
        raise _NeedsRows
    exposed, happened = (ex.col(column).cast(ex.Datetime) for column in (roles.period, roles.event_time))
    early = ~happened.is_null() & ~exposed.is_null()
    early &= happened < (exposed.dt.truncate("1d") if types[str(roles.event_time)] == ex.Date else exposed)
    table.note(f"Did not count outcomes whose {roles.event_time!r} is before {roles.period!r}.")
    return {c: ex.when(early).then(0.0).otherwise(values[c]) for c in roles.timed(metrics.columns)}


def _coarse(frame: pl.LazyFrame, table: Table, column: str, hourly: bool) -> pl.Expr | None:
    """Times cut down to their day or hour, or None where the column holds no times."""
    ex, first = library(frame), table.sample(column).drop_nulls()
    cells, dtype = ex.col(column), frame.collect_schema()[column]
    if dtype == ex.Datetime:
        local = cells.dt.replace_time_zone(None) if getattr(dtype, "time_zone", None) else cells
        return local.dt.truncate("1h") if hourly else local.dt.date()
    if len(first) and dtype == ex.String and first.str.contains(ISO_HOUR.pattern).all():
        return cells.str.slice(0, ISO_LENGTH if hourly and not first.str.contains(TWELVE_HOUR).any() else 10)
    if len(first) and dtype.is_numeric() and (scale := epoch_scale(float(first[0]))):
        length = 3600 if hourly else 86_400
        return (cells.cast(ex.Float64) / (length * scale)).floor() * length
    if not is_remote(frame) and (first.n_unique() > SAMPLE / 4 or re.search(":", str(first.first()))):
        raise _NeedsRows
    return None


def _summed(
    frame: pl.LazyFrame,
    table: Table,
    roles: Roles,
    metrics: Metrics,
    values: Mapping[str, pl.Expr],
    blank: set[str],
    offset: float,
    few: Collection[str] = (),
) -> Summed:
    """The sums, by each raw value of the keys. `blank` gains the columns that turn out to have blanks."""
    ex, primary = library(frame), roles.reward
    by = {column: ex.col(column) for column in roles.key_columns(metrics.segments)}
    # Blanks and zeros are kept apart, so that the rules for blank outcomes can be applied to the sums.
    if primary not in few:
        nonzero = values[primary] != -offset  # Dask takes a blank to differ from any number.
        by[_NONZERO] = ex.when(~values[primary].is_null()).then(nonzero.cast(ex.Int32)) if is_remote(frame) else nonzero
    low = dict(values)
    if table.numbered:
        frame, low[_ROW] = frame.with_row_index(_ROW), pl.col(_ROW)

    def run(hourly: bool) -> Summed:
        if roles.period and (coarse := _coarse(frame, table, roles.period, hourly)) is not None:
            by[roles.period] = coarse
        terms = [*terms_of(metrics, blank), *((known(column),) for column in values if column != primary)]
        return summed(frame, by, values, terms, low=low, high={primary: values[primary]}, few=few)

    result = run(False)
    if not result.groups.height:
        raise InputError(f"There are no rows of data in {table.name}. Check its query.")
    found = {c for c in values if c != primary and (result.sums[known(c),] < result.sums[UNITS]).any()} - blank
    blank |= found
    one_day = bool(roles.period) and result.groups[str(roles.period)].drop_nulls().n_unique() == 1
    result = run(one_day) if found or one_day else result
    if table.numbered:
        return result.take(np.argsort(result.low[_ROW]))
    return result.take(result.groups.select(pl.arg_sort_by(result.groups.columns)).to_series().to_numpy())


def _refuse_codes(frame: pl.LazyFrame, table: Table, roles: Roles, options: Options, result: Summed) -> None:
    """Where a column's extremes could be codes, such as 99 for unknown, its values are checked as a file's are."""
    for column in result.low.keys() - {_ROW}:
        low = np.fmin.reduce(result.low[column])
        coded = column == roles.reward and units.may_be_coded(column, low, np.fmax.reduce(result.high[column]))
        if not (coded or low in measures.CODES_AMONG_NUMBERS):
            continue
        if not is_remote(frame):
            raise _NeedsRows
        if table.sample(column).n_unique() <= 30:
            some = frame
        elif low < 0 and table.sample(column).dtype.is_numeric():
            some = frame.filter(library(frame).col(column) < 0)
        else:
            continue
        found = tally(some, [column], replace(table, notes=[]))
        if column == roles.reward:
            units.read_outcomes(Rows(found), Roles(roles.arm, column, unit=roles.unit), replace(options, blank="zero"))
        else:
            measures.values_of(found, column)


def _as_rows(
    result: Summed,
    table: Table,
    roles: Roles,
    options: Options,
    metrics: Metrics,
    first: np.ndarray,
    label: str | None,
    offset: float,
) -> Read:
    primary, size = roles.reward, result.sums[UNITS]
    mean = np.where(np.isnan(result.low[primary]), np.nan, result.sums[primary,] / size + offset)
    groups = result.groups.drop(_NONZERO, strict=False).with_columns(pl.lit(label or "1").alias(primary))
    grouped = grouped_table(groups, size.astype(np.int64), replace(table, notes=[*table.notes]))
    if table.numbered:
        at = result.low[_ROW].astype(np.int64)
        numbers = table.rows[at] if isinstance(table.rows, np.ndarray) and not table.loader else at + table.rows[0]
        grouped = replace(grouped, rows=numbers, numbered=True)
    rows = Rows(grouped, {"group": np.arange(len(size)), "outcome": np.nan_to_num(mean) if roles.denominator else mean})
    keys.read_arms(rows, roles, options)
    settle_blanks(rows, "outcome", primary, options)
    extremes = np.concatenate([part[primary][rows["group"]] for part in (result.low, result.high)]) + offset
    kind = units.kind_of(np.nan_to_num(extremes), primary)
    if kind == "count" and (np.nan_to_num(np.append(first, result.sums[primary,][rows["group"]])) % 1).any():
        kind = "continuous"  # Fractions lie between whole extremes, as where each unit's ratings were averaged.
    direction = units.read_direction(rows, roles, options, kind)
    periods = keys.read_groups(rows, roles, options)
    membership.settle_arms(rows, roles, options)
    measures.read_segments(rows, metrics)
    result = result.take(rows["group"])
    others = measures.measured(metrics)[1:]
    blanks = {column: int((result.sums[UNITS] - result.sums[known(column),]).sum()) for column in others}
    never_zero = {column: bool(np.fmin.reduce(result.low[column]) > 0) for column in others}
    unknown = measures.unknown_blanks(rows.table, metrics, options, blanks, never_zero)
    cells = cells_of(rows.values, result, metrics, rows.labels, unknown, kind == "binary")
    return Read(rows, cells, kind, direction, periods, offset)
