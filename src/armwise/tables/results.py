"""Reads an experiment's results, in any layout, into sums for each period and arm."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from armwise.arms import fraction
from armwise.durations import seconds
from armwise.errors import InputError, Question
from armwise.naming import mention
from armwise.sums import Sums
from armwise.tables.aggregate import measures, membership, sequence, subtotals, units
from armwise.tables.aggregate.arranging import arrange
from armwise.tables.aggregate.by_row import read_by_row
from armwise.tables.aggregate.cells import Cells, Read
from armwise.tables.aggregate.in_place import read_in_place
from armwise.tables.columns import names
from armwise.tables.columns.names import EACH_COLUMN, counted, listed
from armwise.tables.columns.roles import Roles, counts_people, find_roles
from armwise.tables.columns.shapes import with_arm_column
from armwise.tables.columns.units import check_unit, with_joined_unit
from armwise.tables.export import is_export, read_export
from armwise.tables.filters import ask_about_rows_before_test, filtered
from armwise.tables.options import NAMES, FullReading, Options, split_by_column
from armwise.tables.sources.lazy import Scan, for_recognition
from armwise.tables.sources.opening import read_tables
from armwise.tables.sums import Results
from armwise.tables.table import SAMPLE, Table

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


def _prepared(tables: list[Table], events: Table | None, options: Options) -> tuple[Table, str, Options]:
    """One table whatever the layout, the column that names its arms, and the options with which to read it."""
    if events is None:
        options = measures.with_columns_set_aside(tables[0], options)
        table, arm = _one_table(tables, options, keep_lazy=False)
    else:
        from armwise.tables.events.joining import joined

        own = measures.with_columns_set_aside(tables[0], replace(options, reward=None))
        table, arm = _one_table(tables, own, keep_lazy=True)
        table, options = joined(table, arm, with_joined_unit(events, options.event_unit or options.unit), options)
        options = measures.with_columns_set_aside(table, options)
    if options.arm == "columns" and EACH_COLUMN in table.columns:
        options = replace(options, arm=None)
    return table, arm, options


def _read(tables: list[Table], events: Table | None, options: Options) -> Results:
    table, arm, options = _prepared(tables, events, options)
    roles = find_roles(for_recognition(table), options, arm)
    metrics = measures.metrics_of(table, roles, options)
    ask_about_rows_before_test(table, options.where, {*roles.columns().values(), *metrics.segments} - {roles.period})
    if options.aggregate and not roles.per_unit:
        raise InputError.about("aggregate", f"joins the rows of one unit, and a row of {table.name} stands for many.")
    check_unit(table, roles.unit, options.aggregate)
    columns = table.columns
    if roles.per_unit and options.cumulative:
        raise InputError.about(
            "cumulative", f"needs a column of trials. {table.name} has {listed(columns)}; use {mention('trials')}."
        )
    if roles.per_unit and not (roles.period or options.period or options.pooled):
        table, roles.period = sequence.with_runs_of_rows(table, roles.arm)
    read = read_in_place(table, roles, options, metrics) or read_by_row(table, roles, options, metrics)
    if roles.per_unit and read.kind != "binary":
        units.refuse_totals(read.rows, read.cells, roles, options, columns)
    if options.pooled or not (read.periods or read.cumulative):
        read = _without_periods(read)
        roles.period = None
    tests = _tests(read, roles, in_file_order=not roles.per_unit or arm not in tables[0].columns)
    added = {EACH_COLUMN, arm} - {*tables[0].columns}
    return Results(
        tests,
        read.kind,
        roles.layout,
        roles.columns(),
        (*_account(read, roles, options, tests, {*columns} - added), *read.rows.table.notes),
        tuple(read.rows.left_out),
        read.cumulative,
        direction=replace(read.direction, name=metrics.primary.name) if roles.denominator else read.direction,
        people=counts_people(roles),
        name=table.name,
        metrics=metrics,
    )


def _without_periods(read: Read) -> Read:
    cells = read.cells.merged(period=np.zeros_like(read.cells.period)) if read.cells.period.any() else read.cells
    read.rows.labels.pop("period", None)
    return read._replace(cells=cells, periods="ignored, as asked" if read.periods else None)


def _tests(read: Read, roles: Roles, in_file_order: bool) -> tuple[Sums, ...]:
    tests = arrange(read.cells, read.rows.labels, _arm_ranks(read.cells, read.rows.labels, in_file_order))
    spans = read.rows.spans if roles.period else {}
    return tuple(_in_time(sums, spans, read.offset) for sums in tests) if spans or read.offset else tests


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


def _arm_ranks(cells: Cells, labels: dict[str, list[str]], in_file_order: bool) -> np.ndarray:
    """Which unit came first is chance, so arms of single units are put in the order of their names."""
    if in_file_order:
        # Codes count rows that were left out too, so a blank cell cannot swap the arms under --values or --planned.
        return cells.position if "test" in labels and cells.position is not None else cells.arm
    arms = labels["arm"]
    return np.argsort(sorted(range(len(arms)), key=lambda at: names.natural(arms[at])))[cells.arm]


def _account(read: Read, roles: Roles, options: Options, tests: tuple[Sums, ...], columns: set[str]) -> list[str]:
    """The first notes: what a row is, which of the user's `columns` were used, and what the periods are."""
    rows = read.rows
    if roles.per_unit:
        meaning = f"{roles.frequency!r} units with the same outcome" if roles.frequency else "one unit"
    else:
        meaning = "a running total" if read.cumulative else "a group of units"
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
    notes.append(f"Periods: {read.periods or ('the order of the rows' if read.cumulative else 'none')}.")
    return notes
