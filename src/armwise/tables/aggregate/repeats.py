"""Makes one trial of a unit that has several rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from armwise.errors import InputError
from armwise.metrics import Metrics
from armwise.naming import mention
from armwise.tables.aggregate import merging
from armwise.tables.aggregate.cells import grouped
from armwise.tables.aggregate.keys import read_arms
from armwise.tables.aggregate.rows import Rows, column_key, keys_of
from armwise.tables.aggregate.ways import evident_way, given_way
from armwise.tables.columns.contents import holds_dates
from armwise.tables.columns.names import counted
from armwise.tables.columns.roles import Roles
from armwise.tables.options import Options
from armwise.tables.sources.lazy import among, collected, facts, is_remote, library, refuse_unordered_times, tally
from armwise.tables.table import Table
from armwise.tables.values.distinct import PLACEHOLDERS, Distinct, as_label, fingerprint, repeated

_UNIT, _TEST, _ARM, _PLACE, _ORDER = (f"armwise_own_{name}" for name in ("unit", "test", "arm", "place", "order"))


def identified(frame: pl.LazyFrame, unit: str) -> pl.Expr:
    """Whether the row has an identifier, and no placeholder for one."""
    ex, dtype = library(frame), frame.collect_schema()[unit]
    if dtype.is_float():
        return ~ex.col(unit).fill_nan(None).is_null()
    return ~among(frame, unit, [None, *(PLACEHOLDERS if dtype == ex.String else ())])


def has_repeats(frame: pl.LazyFrame, unit: str) -> bool:
    """Whether an identifier is in several rows."""
    if is_remote(frame):
        ex = library(frame)
        each = frame.filter(identified(frame, unit)).group_by(unit).agg(ex.len().alias(merging.ROWS))
        return (facts(each, ex.col(merging.ROWS).max())[0] or 0) > 1
    ids = collected(frame.select(fingerprint(pl.col(unit), frame.collect_schema()[unit])).drop_nulls()).to_series()
    if len(ids) and ids.dtype in (pl.Int32, pl.UInt32, pl.Int64):
        low, high = cast(tuple[int, int], (ids.min(), ids.max()))
        if high - low < 8 * len(ids):  # Ticking off dense numbers is quicker than sorting them.
            seen = np.zeros(high - low + 1, bool)
            for part in ids.get_chunks():
                seen[part.to_numpy() - low] = True
            return bool(np.count_nonzero(seen) < len(ids))
    return len(repeated(ids)) > 0


def _identifiers(rows: Rows, unit: str) -> pl.Series:
    frame = rows.table.frame
    return frame.select(fingerprint(pl.col(unit), frame.schema[unit])).to_series()


def _times(rows: Rows, column: str | None, period: str | None, options: Options) -> NDArray[np.int64]:
    """Numbers that put the rows in the order of time, as finely as the table does."""
    if column is None:
        return np.arange(len(rows.table))
    if (rows.spans and column == period) or holds_dates(rows.table, column):
        return rows.table.times(column, options.dates).astype(np.int64)
    if rows.table.is_numeric(column):
        return np.unique(rows.table.numbers(column, blanks=True), return_inverse=True)[1]
    return rows["period"].astype(np.int64)


def drop_before_exposure(rows: Rows, roles: Roles, options: Options, metrics: Metrics | None = None) -> None:
    """What a unit did before it met its arm is no effect of the arm."""
    if roles.period and roles.event_time and rows.spans:
        _zero_early_outcomes(rows, roles, roles.period, roles.event_time, options, metrics)
    # Without times, the order of the rows may be that of an export, which lists one kind of event after another.
    if not (roles.event and roles.unit and roles.period):
        return
    events = Distinct.of(rows.table.frame[roles.event])
    labels = [as_label(value) for value in events.values]
    if not (sure := roles.exposures(roles.event, labels)):
        return
    exposure = events.spread([label in sure for label in labels], bool)
    ids = _identifiers(rows, roles.unit).rank("dense").fill_null(0).to_numpy()
    _, unit = grouped([ids, rows.values.get("test")])
    times, never = _times(rows, roles.period, roles.period, options), np.iinfo(np.int64).max
    first = np.full(unit.max() + 1, never)
    np.minimum.at(first, unit[exposure], times[exposure])
    unexposed = first[unit] == never
    # Where most buyers have no row for an exposure, a row gives the last step that a unit reached.
    if not exposure.all() and unexposed[~exposure].mean() > 0.9:
        return
    rows.leave_out((times < first[unit]) & (ids > 0), f"the {roles.unit!r} had not yet been exposed")


def _zero_early_outcomes(
    rows: Rows, roles: Roles, period: str, time: str, options: Options, metrics: Metrics | None
) -> None:
    exposed, happened = (rows.table.times(column, options.dates) for column in (period, time))
    days = happened.astype("datetime64[D]")
    dated_only = ((days == happened) | np.isnat(days)).all()
    early = happened < (exposed.astype("datetime64[D]") if dated_only else exposed)
    if number := rows.table.count(early & (rows["outcome"] != 0)):
        rows.table.note(f"Did not count {counted(number, 'outcome')} whose {time!r} is before {period!r}.")
    others = roles.timed(metrics.columns)[1:] if metrics else []
    for key in ("outcome", *map(column_key, others)):
        rows[key] = np.where(early, 0, rows[key])


def merge_repeats(rows: Rows, roles: Roles, options: Options, outcome_name: str, metrics: Metrics) -> bool:
    """Keeps one row for each unit, in the period where it first appears. A unit seen in two arms is left out.

    Returns whether any rows were merged.
    """
    assert roles.unit
    table, unit, size = rows.table, roles.unit, len(rows.table)
    ids = _identifiers(rows, unit)
    if not len(repeats := repeated(ids)):
        return False
    at = np.flatnonzero(ids.is_in(pl.Series(repeats).cast(ids.dtype).implode()).fill_null(False).to_numpy())
    held = {column: key for column, key in keys_of(metrics).items() if column in metrics.columns}
    keys = {_UNIT: ids.gather(at), **({_TEST: rows["test"][at]} if "test" in rows.values else {})}
    # A unit's least place is that of its first row in its first period.
    place = at + (rows["period"][at].astype(np.int64) * size if "period" in rows.values else 0)
    columns = {**keys, _ARM: rows["arm"][at], _PLACE: place, **{c: rows[key][at] for c, key in held.items()}}
    frame = pl.LazyFrame(columns, nan_to_null=True)
    given = {column: given_way(column, metrics, options) for column in held}
    if last := [column for column, way in given.items() if way == "last"]:
        order = pl.Series(_ORDER, _times(rows, roles.order, roles.period, options)[at]).rank("ordinal")
        frame = merging.last_only(frame.with_columns(order), [*keys], _ORDER, last)
        table.note(f"A unit's rows are in the order of {repr(roles.order) if roles.order else 'the table'}.")
    units, parts = merging.first_rows(frame, [*keys], _ARM, _PLACE, (), {column: pl.col(column) for column in held})
    crossing = merging.Crossing.of(units, np.bincount(np.delete(rows["arm"], at)).tolist())
    if crossing.is_numbering(frame, [*keys, _ARM], table, unit):
        return False
    crossing.refuse(table, unit, options, merging.EACH_ROW)
    rows["crossed"], rows["later"] = np.zeros((2, size), bool)
    if crossing.units:
        crossed = frame.join(units.filter(merging.CROSSED), on=[*keys], how="semi")
        rows["crossed"][collected(crossed.select(_PLACE)).to_series().to_numpy() % size] = True
    units, ways = units.filter(~pl.col(merging.CROSSED)), {}
    for column, key in held.items():
        values = rows[key] = rows[key].copy()
        if (way := given[column]) is None:
            binary = bool(((values == 0) | (values == 1) | np.isnan(values)).all())
            found = merging.repeats_of(units, parts[column])._replace(binary=binary)
            name = outcome_name if column == roles.reward else column
            way = evident_way(column, name, found, metrics, options, f"In {table.name}, {unit!r} repeats")
        first, merged = collected(units.select(pl.col(_PLACE) % size, merging.combined(units, parts[column], way)))
        values[first.to_numpy()], ways[column] = merged.to_numpy(), way
    rows["later"][at] = True
    rows["later"][first.to_numpy()] = False
    rows.leave_out(rows["crossed"], f"the same {unit!r} appears in more than one arm")
    merging.note_ways(table, unit, int(rows["later"].sum()), ways)
    rows.keep(~rows["later"])
    return True


def merge_in_place(
    frame: pl.LazyFrame, table: Table, roles: Roles, options: Options, metrics: Metrics, values: Mapping[str, pl.Expr]
) -> tuple[pl.LazyFrame, dict[str, pl.Expr]]:
    """As `merge_repeats`, for rows that stay in their warehouse. Returns a row for each unit, and its values there."""
    ex, unit = library(frame), str(roles.unit)
    by = [unit, *filter(None, [roles.by]), *roles.tests]
    traits = [column for column in roles.key_columns(metrics.segments) if column not in (*by, roles.arm, roles.period)]
    traits += metrics.covariates
    if (options.of_column("blank", roles.reward) or options.blank) == "zero" or roles.denominator:
        values = {**values, roles.reward: values[roles.reward].fill_null(0.0)}
    frame = frame.with_columns(cells.alias(column) for column, cells in values.items())
    values = {column: ex.col(column) for column in values}
    # As in a file, a row that will be left out is no part of its unit. It passes on alone, to be accounted for.
    arms = Rows(tally(frame, [roles.arm], replace(table, notes=[])))
    read_arms(arms, roles, options)
    usable = identified(frame, unit) & among(frame, roles.arm, arms.table.frame[roles.arm].to_list())
    dated = roles.period and not options.pooled and table.sample(roles.period).count()
    for column in (roles.reward, *([roles.period] if dated else [])):
        usable &= ~ex.col(column).is_null()
    own, alone, order = frame.filter(usable), frame.filter(~usable), roles.order or roles.period
    for column in filter(None, (roles.period, roles.order)):
        if holds_dates(table, column):
            refuse_unordered_times(table, column)
    given = {column: given_way(column, metrics, options) for column in metrics.columns}
    last = [column for column, way in given.items() if way == "last"]
    own = merging.last_only(own, by, order, last) if order else own
    merged, parts = merging.first_rows(own, by, roles.arm, roles.period, traits, {c: values[c] for c in given})
    crossing = merging.Crossing.of(merged)
    if crossing.is_numbering(own, [*by, roles.arm], table, unit):
        return frame, values
    crossing.refuse(table, unit, options, merging.EACH_ROW)
    merged, ways = crossing.left_out(merged, table, unit), {}
    for column, way in given.items():
        if way == "last" and not merging.repeats_of(merged, parts[column]).alike:
            raise InputError(
                f"In {table.name}, no time tells which of a unit's rows has its last {column!r}. Name a finer time "
                f"with {mention('period')}, or select each unit's last row in the query."
            )
        doubt = f"In {table.name}, {unit!r} repeats"
        way = way or evident_way(column, column, merging.repeats_of(merged, parts[column]), metrics, options, doubt)
        merged, ways[column] = merged.with_columns(merging.combined(merged, parts[column], way).alias(column)), way
    every, first = facts(merged, ex.col(merging.ROWS).sum(), ex.len())
    merging.note_ways(table, unit, int(every or 0) - first, ways)
    needed = list(dict.fromkeys([*roles.key_columns(metrics.segments), *values]))
    return ex.concat([merged.select(needed), alone.select(needed)]), values
