"""Reads an experiment's results, in any layout, into sums for each period and arm."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import polars as pl

from armwise.arms import fraction
from armwise.durations import seconds
from armwise.errors import InputError, Question
from armwise.metrics import Metrics
from armwise.naming import mention
from armwise.sums import Sums
from armwise.tables.aggregate import (
    clusters,
    counts,
    keys,
    measures,
    membership,
    repeats,
    running_totals,
    sequence,
    subtotals,
    units,
)
from armwise.tables.aggregate.cells import Cells, arrange, sum_counts, sum_units
from armwise.tables.aggregate.in_place import Read, read_in_place
from armwise.tables.aggregate.periods import counts_rounds, to_hours
from armwise.tables.aggregate.rows import Rows, column_key
from armwise.tables.aggregate.ways import given_way
from armwise.tables.columns import names
from armwise.tables.columns.direction import direction_of
from armwise.tables.columns.names import EACH_COLUMN, counted, listed
from armwise.tables.columns.roles import Roles, counts_people, dates_conversions, find_roles
from armwise.tables.columns.shapes import with_arm_column
from armwise.tables.columns.units import as_fingerprints, check_unit, with_joined_unit
from armwise.tables.export import is_export, read_export
from armwise.tables.filters import ask_about_rows_before_test, filtered
from armwise.tables.options import NAMES, FullReading, Options, split_by_column
from armwise.tables.sources.lazy import Scan, for_recognition, remote_frame
from armwise.tables.sources.opening import read_tables
from armwise.tables.sums import Layout, Results
from armwise.tables.table import SAMPLE, Compact, Plan, Table
from armwise.tables.values.distinct import categories

_OF_EVENTS = ("window", "event_unit", "event_time", "event_name")


def read_results(
    data: object, *, pooled: bool = False, known_arms: Sequence[str] = (), **reading: Unpack[FullReading]
) -> Results:
    """Reads a file, several files, a data frame or a dict of columns. The manual describes the layouts.

    Columns with the usual names are found without options, and `"none"` says that no column has a role.
    Where two readings are plausible, a `Question` names them. `known_arms` are labels that are surely arms.
    """
    given: dict[str, Any] = {"pooled": pooled, "known_arms": tuple(known_arms), **reading}
    events = given.pop("events", None)
    options = _options(given, events is not None)
    tables = _tables(data, options)
    if events is not None:
        (events,) = read_tables(events, decimal=options.decimal, arm="arm")  # Its sheets are no arms.
        events = replace(events, name="the table of events") if events.name == "the table" else events
    elif len(tables) == 1 and is_export(tables[0], options):
        return _read_export(tables[0], options)
    try:
        return _read(tables, events, options)
    except Question as question:
        question.further = tuple(_questions_after(question, tables, events, given))
        raise


def _options(given: dict[str, Any], with_events: bool) -> Options:
    for option in _OF_EVENTS:
        if given.get(option) is not None and not with_events:
            raise InputError.about(option, f"applies to a second table, of events. Name it with {mention('events')}.")
    given = split_by_column(given)
    if (window := given.get("window")) is not None:
        given["window"] = seconds(window, "window")
    if (cap := given.get("cap")) is not None:
        given["cap"] = fraction("cap", cap)
        if not 0.5 <= given["cap"] < 1:
            raise InputError.about("cap", f"is a quantile from 50% to below 100%, such as 99.9%; got {cap}.")
    return Options.of(**given)


def _read_export(table: Table, options: Options) -> Results:
    for option in ("guardrail", "also", "covariate", "segment", "cap"):
        if getattr(options, option):
            raise InputError.about(option, "does not apply to a live experiment's export, which has its own metrics.")
    return read_export(table, options)


def _questions_after(
    question: Question, tables: list[Table], events: Table | None, given: dict[str, Any]
) -> Iterator[Question]:
    """Reads on with each question's first choice, so that one rerun can answer them all."""
    asked: set[str] = set()
    while question.option in (*NAMES, *_OF_EVENTS) and question.option not in asked:
        if asked:
            yield question
        asked.add(question.option)
        given = given | {question.option: question.choices[0].value}
        try:
            results = _read(tables, events, _options(given, events is not None))
            results.direction.settle(given.get("minimize"), results.name)
            return
        except Question as following:
            question = following
        except InputError:
            return  # The first choice may be the wrong one, and its errors would mislead.


def _one_table(tables: list[Table], options: Options, keep_lazy: bool) -> tuple[Table, str]:
    """The rows to read, and the column that names their arm."""
    if not keep_lazy:  # Some layouts are recognised only in a table that is loaded.
        tables = [t.whole if isinstance(t.loader, Scan) and t.head.height < SAMPLE else t for t in tables]
    tables = [with_joined_unit(table, options.unit) for table in tables]
    if len(tables) == 1:
        return with_arm_column([filtered(tables[0], options.where, options.dates)], options)
    table, arm = with_arm_column(tables, options)  # A condition may leave nothing of one file.
    return filtered(table, options.where, options.dates), arm


def _read(tables: list[Table], events: Table | None, options: Options) -> Results:
    cumulative, pooled = options.cumulative, options.pooled
    if events is None:
        options = measures.with_columns_set_aside(tables[0], options)
        table, arm_column = _one_table(tables, options, keep_lazy=False)
    else:
        from armwise.tables.events.joining import joined

        own = measures.with_columns_set_aside(tables[0], replace(options, reward=None))
        table, arm_column = _one_table(tables, own, keep_lazy=True)
        table, options = joined(
            table, arm_column, with_joined_unit(events, options.event_unit or options.unit), options
        )
        options = measures.with_columns_set_aside(table, options)
    if options.arm == "columns" and EACH_COLUMN in table.columns:
        options = replace(options, arm=None)
    roles = find_roles(for_recognition(table), options, arm_column)
    metrics = measures.metrics_of(table, roles, options)
    ask_about_rows_before_test(table, options.where, {*roles.columns().values(), *metrics.segments} - {roles.period})
    columns = table.columns
    if roles.per_unit and not (roles.period or options.period or pooled):
        table, roles.period = sequence.with_runs_of_rows(table, roles.arm)
    check_unit(table, roles.unit if roles.per_unit or not options.aggregate else None, options)
    if roles.per_unit and cumulative:
        raise InputError.about(
            "cumulative", f"needs a column of trials. {table.name} has {listed(columns)}; pass {mention('trials')}."
        )
    if not (roles.per_unit and (read := read_in_place(table, roles, options, metrics))):
        rows = Rows(table.loader(_plan(table, roles, options, metrics)) if table.loader else table)
        keys.read_arms(rows, roles, options)
        if not roles.per_unit and cumulative is None and running_totals.named_so(rows, roles):
            options = replace(options, cumulative=True)
        read = (_read_units if roles.per_unit else _read_counts)(rows, roles, options, metrics)
    rows, cells, kind, direction, periods, offset = read
    if roles.per_unit and kind != "binary":
        units.refuse_totals(rows, cells, roles, options, columns)
    if roles.denominator:
        direction = replace(direction, name=metrics.primary.name)
    if pooled or not (periods or options.cumulative):
        cells = cells.merged(period=np.zeros_like(cells.period)) if cells.period.any() else cells
        rows.labels.pop("period", None)
        roles.period, periods = None, "ignored, as asked" if periods else None
    in_file_order = not roles.per_unit or arm_column not in tables[0].columns
    tests = arrange(cells, rows.labels, _arm_ranks(cells, rows.labels, in_file_order))
    spans = rows.spans if roles.period else {}
    tests = tuple(_in_time(sums, spans, offset) for sums in tests) if spans or offset else tests
    layout: Layout = "units" if roles.per_unit else "summaries" if roles.spread else "counts"
    added = {EACH_COLUMN, arm_column} - {*tables[0].columns}
    notes = [*_account(rows, roles, options, tests, periods, {*columns} - added), *rows.table.notes]
    return Results(
        tests,
        kind,
        layout,
        roles.columns(),
        tuple(notes),
        tuple(rows.left_out),
        bool(options.cumulative),
        direction=direction,
        people=counts_people(roles),
        name=table.name,
        metrics=metrics,
    )


def _in_time(sums: Sums, spans: dict[str, tuple[float, float]], offset: float) -> Sums:
    if not all(label in spans for label in sums.periods):
        return replace(sums, offset=offset)
    start, end = np.array([spans[label] for label in sums.periods])[sums.period].T
    return replace(sums, start=start, end=end, offset=offset)


def _tables(data: Any, options: Options) -> list[Table]:
    several = isinstance(data, list | tuple) and not any(isinstance(item, Mapping) for item in data)
    if several and not data:
        raise InputError("There is nothing to read. Give a file, a data frame or a dict of columns.")
    tables = [
        table
        for source in (data if several else [data])
        for table in read_tables(source, sheet=options.sheet, decimal=options.decimal, arm=options.arm)
    ]
    if len(tables) == 1:
        return tables
    return [replace(t, name=f"table {at}") if t.name == "the table" else t for at, t in enumerate(tables, 1)]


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
    measures.read_columns(rows, metrics)
    periods = keys.read_groups(rows, roles, options)
    repeats.drop_before_exposure(rows, roles, options, metrics)
    for column in metrics.columns:
        if given_way(column, metrics, options) == "any":
            key, kind = ("outcome", "binary") if column == roles.reward else (column_key(column), kind)
            rows[key] = np.abs(np.sign(rows[key]))
    # Equal rows load as one only where no unit is repeated.
    separate = roles.unit and rows.table.copies is None
    if separate and repeats.merge_repeats(rows, roles, options, direction.name or "", metrics):
        kind = units.kind_of(rows["outcome"], roles.reward)
    membership.settle_arms(rows, roles, options)
    measures.settle_columns(rows, metrics, options)
    measures.read_segments(rows, metrics)
    held = {roles.reward: "outcome", **{column: column_key(column) for column in metrics.covariates}}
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
    unexplained = repeated and not (options.cumulative or options.period or options.pooled or roles.unit)
    unexplained = unexplained and not subtotals.segments_of(rows, roles)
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
                f"In {rows.table.name}, a row holds one unit's {roles.trials!r}. For several metrics or segments, pass "
                f"{mention('trials', 'none')} with {mention('reward', f'{roles.reward}/{roles.trials}')}."
            )
        cells, kind = spread, "count" if kind == "binary" else kind
    elif np.isnan(cells.squares).any():
        cells = counts.with_estimated_spread(cells, rows, roles.reward)
    cells = counts.with_other_spreads(cells, rows, metrics, amounts, kind == "binary")
    return Read(rows, cells, kind, direction_of(roles.reward, None, False, bool(cells.total.sum() < 0)), periods)


def _arm_ranks(cells: Cells, labels: dict[str, list[str]], in_file_order: bool) -> np.ndarray:
    """Which unit came first is chance, so arms of single units are put in the order of their names."""
    if in_file_order:
        # Codes count rows that were left out too, so a blank cell cannot swap the arms under --values or --planned.
        return cells.position if "test" in labels and cells.position is not None else cells.arm
    arms = labels["arm"]
    return np.argsort(sorted(range(len(arms)), key=lambda at: names.natural(arms[at])))[cells.arm]


def _account(
    rows: Rows, roles: Roles, options: Options, tests: tuple[Sums, ...], periods: str | None, columns: set[str]
) -> list[str]:
    if roles.per_unit:
        meaning = f"{roles.frequency!r} units with the same outcome" if roles.frequency else "one unit"
    else:
        meaning = "a running total" if options.cumulative else "a group of units"
    parts = [f"{role} {column!r}" for role, column in roles.columns().items() if column in columns]
    used = f" Columns: {', '.join(parts)}." if parts else ""
    notes = [f"Read {counted(rows.table.count(), 'row')}, each {meaning}.{used}"]
    if roles.amounts:
        notes.append(
            f"Not used: {listed(roles.amounts)}, which may rank the arms differently. See {mention('reward')}."
        )
    kept = {*tests[0].arms, *membership.unreported(rows, options)}
    if roles.by:
        notes.append(f"There {'is' if len(tests) == 1 else 'are'} {counted(len(tests), 'test')}.")
    elif lost := [arm for arm in rows.labels["arm"] if arm not in kept and not subtotals.is_total(arm)]:
        notes.append(f"No usable row is left for {listed(lost)}.")
    notes.append(f"Periods: {periods or ('the order of the rows' if options.cumulative else 'none')}.")
    return notes
