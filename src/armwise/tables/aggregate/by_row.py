"""Loads a table's rows and sums them, whether each is one unit or a group of units."""

from dataclasses import replace

import numpy as np
import polars as pl

from armwise.errors import InputError
from armwise.metrics import Metrics
from armwise.naming import mention
from armwise.tables.aggregate import (
    clusters,
    counts,
    keys,
    measures,
    membership,
    repeats,
    running_totals,
    subtotals,
    units,
)
from armwise.tables.aggregate.cells import Read, sum_counts, sum_units
from armwise.tables.aggregate.periods import counts_rounds, to_hours
from armwise.tables.aggregate.rows import Rows, keys_of
from armwise.tables.aggregate.ways import given_way
from armwise.tables.columns.direction import direction_of
from armwise.tables.columns.roles import Roles, dates_conversions
from armwise.tables.columns.units import as_fingerprints
from armwise.tables.options import Options
from armwise.tables.sources.lazy import remote_frame
from armwise.tables.table import Compact, Plan, Table
from armwise.tables.values.distinct import categories


def read_by_row(table: Table, roles: Roles, options: Options, metrics: Metrics) -> Read:
    rows = Rows(table.loader(_plan(table, roles, options, metrics)) if table.loader else table)
    keys.read_arms(rows, roles, options)
    if roles.per_unit:
        return _read_units(rows, roles, options, metrics)
    if options.cumulative is None and running_totals.named_so(rows, roles):
        options = replace(options, cumulative=True)
    return _read_counts(rows, roles, options, metrics)


def _plan(table: Table, roles: Roles, options: Options, metrics: Metrics) -> Plan:
    """The columns to load from a large file, each in the smallest form that serves."""
    events = filter(None, (roles.event, roles.event_time, roles.order))
    wanted = (
        *roles.columns().values(),
        *roles.tests,
        *roles.calendar,
        *events,
        *metrics.segments,
        *measures.measured(metrics),
    )
    plan = {column: Compact(categories()) for column in wanted}
    if not roles.per_unit:
        return {column: Compact(pl.String()) for column in table.columns if column in plan or not table.files} | plan
    for column in measures.measured(metrics):
        if table.loads_as_numbers(column) and (options.success is None or column != roles.reward):
            plan[column] = Compact(pl.Float64())
    if not (roles.frequency or table.files or options.cap or remote_frame(table) is not None):
        plan = {column: replace(plan[column], few=table.has_few_values(column)) for column in plan}
    if roles.unit:
        ids = table.sample(roles.unit).drop_nulls()
        plan[roles.unit] = replace(as_fingerprints(table, roles.unit), identifier=ids.n_unique() == len(ids))
    if roles.period and (roles.event or roles.event_time or options.aggregate == "last"):
        plan[roles.period] = Compact(pl.String())  # The order of a unit's rows needs their exact times.
    elif roles.period and (cut := to_hours(table.sample(roles.period))):
        plan[roles.period] = Compact(categories(), cut, few=True)
    elif roles.period and counts_rounds(table.sample(roles.period)):
        plan[roles.period] = Compact(pl.Int64())
    return plan


def _read_units(rows: Rows, roles: Roles, options: Options, metrics: Metrics) -> Read:
    kind = units.read_outcomes(rows, roles, options)
    direction = units.read_direction(rows, roles, options, kind)
    held = keys_of(metrics)
    for column in measures.measured(metrics)[1:]:
        rows[held[column]] = measures.values_of(rows.table, column)
    periods = keys.read_groups(rows, roles, options)
    repeats.drop_before_exposure(rows, roles, options, metrics)
    for column in metrics.columns:
        if given_way(column, metrics, options) == "any":
            rows[held[column]] = np.abs(np.sign(rows[held[column]]))
            kind = "binary" if column == roles.reward else kind
    # Equal rows load as one only where no unit is repeated.
    separate = roles.unit and rows.table.copies is None
    if separate and repeats.merge_repeats(rows, roles, options, direction.name or "", metrics):
        kind = units.kind_of(rows["outcome"], roles.reward)
    membership.settle_arms(rows, roles, options)
    measures.settle_columns(rows, metrics, options)
    measures.read_segments(rows, metrics)
    offsets = measures.offsets({column: rows[key] for column, key in held.items()}, metrics, options)
    for column, offset in offsets.items():
        rows[held[column]] = rows[held[column]] - offset
    cells = sum_units(rows, kind == "binary", metrics, options.cap)
    return Read(rows, cells, kind, direction, periods, offsets.get(roles.reward, 0.0))


def _read_counts(rows: Rows, roles: Roles, options: Options, metrics: Metrics) -> Read:
    counts.read_counts(rows, roles, options)
    subtotals.leave_out_subtotals(rows, roles)
    periods = keys.read_groups(rows, roles, options)
    membership.settle_arms(rows, roles, options)
    late = dates_conversions(roles.period) and not options.cumulative
    kind = counts.read_totals(rows, roles, late)
    amounts = counts.read_other_totals(rows, roles, metrics, options)
    measures.read_segments(rows, metrics)
    cells = sum_counts(rows, metrics)
    repeated = not roles.period and len(cells.arm) < len(rows["arm"])
    # Where nothing tells an arm's rows apart, they may be days or users, and vary more than independent trials.
    explained = options.cumulative or options.period or options.pooled or roles.unit
    unexplained = repeated and not explained and not subtotals.segments_of(rows, roles)
    if unexplained and keys.in_step(rows):
        periods, unexplained = "the order of each arm's rows", False
    elif not options.cumulative or roles.period:
        subtotals.check_repeated_cells(rows, roles, options, len(cells.arm))
    if repeated:
        keys.number_repeats(rows)
        cells = sum_counts(rows, metrics)
    if options.cumulative:
        cells = running_totals.differences(cells, rows, kind == "binary")
    elif options.cumulative is None and "period" in rows.values:
        running_totals.refuse_running_totals(cells, rows)
    if late and kind == "binary" and (np.bincount(cells.arm, cells.total) > np.bincount(cells.arm, cells.count)).any():
        counts.read_totals(rows, roles, late=False)
    by_unit = (roles.unit or (unexplained and kind == "binary")) and not (roles.spread or options.cumulative)
    if by_unit and (spread := clusters.with_spread_between_units(cells, rows, roles.unit, kind == "binary")):
        if cells.terms or cells.segments:
            raise InputError(
                f"In {rows.table.name}, a row holds one unit's {roles.trials!r}. For several metrics or segments, use "
                f"{mention('trials', 'none')} with {mention('reward', f'{roles.reward}/{roles.trials}')}."
            )
        cells = spread
        kind = "count" if kind == "binary" else kind
    elif np.isnan(cells.squares).any():
        cells = counts.with_estimated_spread(cells, rows, roles.reward)
    cells = counts.with_other_spreads(cells, rows, metrics, amounts, kind == "binary")
    direction = direction_of(roles.reward, None, named=False, negative=bool(cells.total.sum() < 0))
    return Read(rows, cells, kind, direction, periods, cumulative=bool(options.cumulative))
