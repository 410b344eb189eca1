"""Joins each exposed unit to what it did afterwards, which gives a table with a row for each unit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import and_, or_

import polars as pl

from armwise.durations import in_words
from armwise.errors import Choice, InputError, Question
from armwise.metrics import Metrics
from armwise.naming import mention
from armwise.tables.aggregate import measures, merging
from armwise.tables.aggregate.ways import Repeats, evident_way, given_way
from armwise.tables.columns import names
from armwise.tables.columns.finding import given_column
from armwise.tables.columns.names import counted, listed
from armwise.tables.columns.roles import columns_of_tests
from armwise.tables.events.columns import ALL, Measure, measures_of, name_column, time_column, unit_columns
from armwise.tables.events.sides import Clock, Side, match_ids, match_times
from armwise.tables.options import Options
from armwise.tables.sources.lazy import (
    among,
    as_number,
    collected,
    constant,
    facts,
    is_spark,
    lazy_table,
    library,
    remote_frame,
    tally,
)
from armwise.tables.table import Compact, Table
from armwise.tables.values.distinct import NO_ARM, as_label, categories

_AT, _MATCHED = "armwise_at", "armwise_matched"
_SAID = {"sum": "the sum", "mean": "the mean", "last": "the last value"}


def joined(exposures: Table, arm: str, events: Table, options: Options) -> tuple[Table, Options]:
    """The table of units, and the options with which to read it."""
    _refuse_two_places(exposures, events)
    exposures = replace(exposures, notes=[*exposures.notes, *events.notes])
    unit, event_unit = unit_columns(exposures, events, options)
    time = time_column(exposures, options.period, "period", (arm, unit))
    event_time = time_column(events, options.event_time, "event_time", (event_unit,))
    _refuse_untimed(exposures, events, time, event_time, options)
    kind = name_column(events, options, (event_unit, str(event_time)))
    spellings = _spellings(events, kind)
    columns = [column for column in events.columns if column not in (event_unit, event_time, kind)]
    metrics, wanted = measures_of(exposures, events, list(spellings) if kind else None, columns, options)
    measures.refuse_unknown_columns(metrics, options)
    before = Metrics.parse(arm, None, None, options.covariate, options.segment, exposures.columns)
    numbers = [*before.covariates, *(column for column in metrics.columns if column not in wanted)]
    keys = _unit_keys(exposures, unit, arm, options)
    asked = [given_column(exposures, options.stratum), *before.segments, *numbers]
    traits = [column for column in dict.fromkeys(filter(None, asked)) if column not in (*keys, arm, time)]
    carried = [arm, *filter(None, [time]), *traits]
    if clash := [column for column in wanted if column in (*keys, *carried)]:
        raise InputError(f"{clash[0]!r} is both a metric of the events and a column of {exposures.name}. Rename one.")

    amounts = list(dict.fromkeys(measure.column for measure in wanted.values() if measure.column))
    seen = Side.of(exposures, unit, time, [*keys, arm, *traits], numbers)
    did = Side.of(events, event_unit, event_time, [*filter(None, [kind]), *amounts], amounts)
    clock = match_times(seen, did, options) if time and event_time else None
    match_ids(seen, did)
    if kind:
        _refuse_mixed_amounts(did, kind, wanted, metrics)
    units = _first_exposures(seen, keys, arm, traits, options, bool(clock and options.pooled))
    ways = {name: _given_way(name, measure, metrics, options) for name, measure in wanted.items()}
    join = _Join(seen, did, clock, options.window)
    units, parts = join.with_events(units, keys, carried, _values(did, kind, spellings, wanted), ways)
    table = seen.table
    if clock and options.window:
        units = _without_pending(units, table, str(time), clock, options.window)
    for name, measure in wanted.items():
        way = ways[name] = ways[name] or _evident_way(units, parts[name], name, did, metrics, options)
        value = merging.combined(units, parts[name], way)
        units = units.with_columns((value if way == "mean" else value.fill_null(0.0)).alias(_spelt(name, units)))
        table.note(_meaning(name, measure, way))
    if kind is None and any(measure.column is None for measure in wanted.values()):
        table.note(f"No column of {events.name} names the kind of event, so every row counts.")
    units = units.select(*keys, *carried, *(_spelt(name, units) for name in wanted))
    blank = replace(table, copies=None, numbered=False, files=(), further_rows=None)
    return lazy_table(units, blank), _options_for_units(options, seen, arm, metrics, ways)


def _unit_keys(exposures: Table, unit: str, arm: str, options: Options) -> list[str]:
    """The unit's column and those that tell tests apart, since a unit is exposed anew in each test."""
    tests = columns_of_tests([column for column in exposures.columns if column not in (unit, arm)], options)
    return list(dict.fromkeys(filter(None, [unit, given_column(exposures, options.by), *tests])))


def _spelt(name: str, frame: pl.LazyFrame) -> str:
    """Spark takes a dot in a column's name for the field of a record."""
    return name.replace(".", "_") if is_spark(frame) else name


def _options_for_units(
    options: Options, seen: Side, arm: str, metrics: Metrics, ways: Mapping[str, str | None]
) -> Options:
    spelt = partial(_spelt, frame=seen.frame)
    unknown = {("blank", spelt(name).casefold()): "unknown" for name, way in ways.items() if way == "mean"}
    return replace(
        options,
        arm=arm,
        unit=seen.unit,
        period=seen.time or "none",
        trials="none",
        reward=spelt(metrics.primary.name),
        guardrail=[spelt(metric.name) + metric.text.removeprefix(metric.name) for metric in metrics.guardrails],
        also=[spelt(metric.name) for metric in metrics.others if metric.limit is None],
        aggregate=None,
        blank=options.blank or ("unknown" if ways.get(metrics.primary.numerator) == "mean" else None),
        by_column=unknown | {key: value for key, value in options.by_column.items() if key[0] == "blank"},
        where=None,
        joined=True,
    )


def _refuse_two_places(exposures: Table, events: Table) -> None:
    engines = {getattr(remote_frame(table), "implementation", None) for table in (exposures, events)}
    if len(engines) > 1:
        raise InputError.about(
            "events", "must lie where the exposures do, to be joined there. Give both as files, or from one database."
        )


def _refuse_untimed(
    exposures: Table, events: Table, time: str | None, event_time: str | None, options: Options
) -> None:
    if time and event_time:
        return
    table, option = (events, "event_time") if time else (exposures, "period")
    if options.window:
        raise InputError.about(
            "window", f"needs times, and {table.name} has {listed(table.columns)}. Name one with {mention(option)}."
        )
    if (time or event_time) and getattr(options, option) is None:
        raise Question(
            f"No column of {table.name} gives a time, so events from before exposure cannot be told apart.",
            Choice(option, "none", "if all the events came afterwards"),
            *(Choice(option, column) for column in table.columns if names.mentions(column, names.TIME)),
        )
    exposures.note("The events are not compared with the time of exposure, so all of them count.")


def _spellings(events: Table, kind: str | None) -> dict[str, list[object]]:
    """Each kind of event, with the cells that spell it."""
    if kind is None:
        return {}
    if (frame := remote_frame(events)) is None:
        frame = events.load({kind: Compact(categories(), few=True)}).head.lazy()
    found: dict[str, list[object]] = {}
    for cell in tally(frame, [kind], events).frame[kind].drop_nulls():
        found.setdefault(as_label(cell).casefold(), []).append(cell)
    return {as_label(cells[-1]): cells for label, cells in found.items() if label}


def _refuse_mixed_amounts(did: Side, kind: str, wanted: Mapping[str, Measure], metrics: Metrics) -> None:
    """A refund's amount is no revenue, though it may stand in the same column."""
    for name, measure in wanted.items():
        if name == measure.column:
            some = did.frame.filter(library(did.frame).col(name) != 0)
            cells = tally(some, [kind], did.table).frame[kind].drop_nulls()
            if len(labels := list({as_label(cell).casefold(): as_label(cell) for cell in cells}.values())) > 1:
                doubt = f"In {did.table.name}, {name!r} has values for {listed(labels)}."
                if name != metrics.primary.name:
                    raise InputError(f"{doubt} Write {labels[0]}.{name} for one kind, or {ALL}.{name} for all.")
                choices = [Choice("reward", f"{label}.{name}") for label in labels[:11]]
                raise Question(doubt, *choices, Choice("reward", f"{ALL}.{name}", "for all"))


def _first_exposures(
    seen: Side, keys: Sequence[str], arm: str, traits: Sequence[str], options: Options, drop_untimed: bool
) -> pl.LazyFrame:
    ex, frame, table = library(seen.frame), seen.frame, seen.table
    labels = tally(frame, [arm], table).frame[arm].to_list()
    # A row that names no arm is no exposure. A label such as `null` may be an arm, and is asked about later.
    armless = among(frame, arm, [cell for cell in labels if as_label(cell).casefold() in NO_ARM - {"null"}])
    wrong = {"no arm is named": armless, f"{seen.unit!r} is blank": ex.col(seen.unit).is_null()}
    if drop_untimed:  # None of their events can count. Unless periods are pooled, the reader leaves them out later.
        wrong[f"{seen.time!r} is blank"] = ex.col(seen.time).is_null()
    rows, *numbers = facts(frame, ex.len(), *(as_number(frame, marked).sum() for marked in wrong.values()))
    for (reason, marked), number in zip(wrong.items(), numbers, strict=True):
        if number == rows:
            raise InputError(f"No row of {table.name} can be used, since {reason}. Check the columns named.")
        if number:
            table.note(f"Left out {counted(int(number), 'row')} of {table.name} where {reason}.")
            frame = frame.filter(~marked)
    units, _ = merging.first_rows(frame, keys, arm, seen.time, traits, {})
    crossing = merging.Crossing.of(units)
    crossing.refuse(table, seen.unit, options)
    return crossing.left_out(units, table, seen.unit)


def _values(
    did: Side, kind: str | None, spellings: Mapping[str, Sequence[object]], wanted: Mapping[str, Measure]
) -> dict[str, pl.Expr]:
    """For each measure, what a row of events adds to it; null for a row of another kind."""
    ex, values = library(did.frame), {}
    for name, (label, column, _) in wanted.items():
        own = among(did.frame, kind, spellings[label]) if kind and label else ~ex.col(did.unit).is_null()
        values[name] = ex.when(own).then(ex.col(column) if column else constant(did.frame, 1))
    return values


def _given_way(name: str, measure: Measure, metrics: Metrics, options: Options) -> str | None:
    way = given_way(name, metrics, options) or measure.way
    if measure.column is None and way in ("mean", "last"):
        raise InputError.about("aggregate", f"can be any or sum for {name!r}, which is an event and not an amount.")
    return way


@dataclass(frozen=True)
class _Join:
    seen: Side
    did: Side
    clock: Clock | None
    window: float | None

    def with_events(
        self,
        units: pl.LazyFrame,
        keys: Sequence[str],
        carried: Sequence[str],
        values: Mapping[str, pl.Expr],
        ways: Mapping[str, str | None],
    ) -> tuple[pl.LazyFrame, dict[str, merging.Parts]]:
        """Each unit with the parts of its events that count. The notes account for those that do not."""
        ex, did = library(units), self.did
        inner = {name: f"armwise_event_{at}" for at, name in enumerate(values)}
        columns = {self.seen.unit: ex.col(did.unit), **{inner[name]: cells for name, cells in values.items()}}
        events = did.frame.select(**columns, **({_AT: ex.col(did.time)} if self.clock else {}))
        if inner:
            events = events.filter(reduce(or_, (~ex.col(column).is_null() for column in inner.values())))
        events = events.with_columns(constant(events, 1).alias(_MATCHED))
        frame = units.select(*keys, *carried).join(events, on=self.seen.unit, how="left")
        matched, fates = ~ex.col(_MATCHED).is_null(), self._fates()
        counts = reduce(and_, (~fate.fill_null(True) for fate in fates.values()), matched)
        frame = frame.with_columns(ex.when(counts).then(ex.col(column)).alias(column) for column in inner.values())
        last = [inner[name] for name, way in ways.items() if way == "last"]
        if last and self.clock is None:
            raise InputError.about("aggregate", "can be last only where both tables give times.")
        frame = merging.last_only(frame, keys, _AT, last)
        # No metric has a line break in its name.
        tallies = {"\n": ex.col(_MATCHED)}
        tallies |= {f"\n{fate}": as_number(frame, matched & marked.fill_null(False)) for fate, marked in fates.items()}
        units, parts = merging.by_unit(frame, keys, carried, {**{n: ex.col(c) for n, c in inner.items()}, **tallies})
        found = facts(units, ex.len(), *(parts[name].sum.sum() for name in tallies))
        exposed, joined_rows, *lost = (int(number or 0) for number in found)
        self._account(exposed, facts(events, ex.len())[0], joined_rows, dict(zip(fates, lost, strict=True)))
        return units, parts

    def _fates(self) -> dict[str, pl.Expr]:
        """The events that do not count, by the reason."""
        if self.clock is None:
            return {}
        ex = library(self.seen.frame)
        at, exposed = ex.col(_AT), ex.col(self.seen.time)
        fates = {"with no time": at.is_null(), "from before exposure": at < self.clock.start(exposed)}
        if self.window:
            fates["after the window"] = at >= self.clock.close(exposed, self.window)
        return fates

    def _account(self, units: int, events: int, matched: int, lost: dict[str, int]) -> None:
        seen, did = self.seen, self.did
        if not matched:
            _refuse_unmatched(seen, did)
        reasons = lost | {"of units that are not in the test": max(events - matched, 0)}
        left = ", ".join(f"{number:,} {reason}" for reason, number in reasons.items() if number)
        if 0 < matched <= sum(lost.values()):
            raise InputError(
                f"No event of {did.table.name} counts: {left}. Check that {seen.time!r} is the time of exposure and "
                f"{did.time!r} that of the event, or name others with {mention('period')} and {mention('event_time')}."
            )
        within = " from its first exposure on" if self.clock else ""
        if self.window:
            within = f" within {in_words(self.window)} of its first exposure"
        seen.table.note(
            f"Joined {counted(units, 'unit')} by {seen.unit!r} to {did.table.name}, counting each one's "
            f"events{within}. No event means zero."
        )
        if left:
            seen.table.note(f"Of {counted(events, 'event')}, did not count {left}.")


def _refuse_unmatched(seen: Side, did: Side) -> None:
    ex = library(seen.frame)
    ids = [side.frame.select(ex.col(side.unit).alias("id")).drop_nulls() for side in (seen, did)]
    if collected(ids[0].join(ids[1], on="id", how="semi").head(1)).height:
        return
    own, other = (listed(collected(each.head(2))["id"]) or "nothing" for each in ids)
    raise InputError(
        f"No {did.unit!r} of {did.table.name} (such as {other}) matches a {seen.unit!r} of {seen.table.name} (such "
        f"as {own}). Spell them alike, or name the columns with {mention('unit')} and {mention('event_unit')}."
    )


def _without_pending(units: pl.LazyFrame, table: Table, time: str, clock: Clock, window: float) -> pl.LazyFrame:
    ex = library(units)
    pending = (clock.close(ex.col(time), window) > clock.end).fill_null(False)
    every, waiting = map(int, facts(units, ex.len(), as_number(units, pending).sum()))
    if waiting == every:
        raise InputError(
            f"The data end at {clock}, when every unit's window of {in_words(window)} was still open. Wait for it to "
            f"close, or shorten {mention('window')}."
        )
    if waiting:
        table.note(f"Left out {counted(waiting, 'unit')} as pending: the data end at {clock}, within their window.")
    return units.filter(~pending)


def _evident_way(
    units: pl.LazyFrame, parts: merging.Parts, name: str, did: Side, metrics: Metrics, options: Options
) -> str:
    if measures.is_averaged(name):
        return "mean"
    binary, _, nonzero = merging.repeats_of(units, parts)
    # Two orders of the same amount are two orders, and an amount of one kind of event adds up.
    if not nonzero or (not binary and names.mentions(name, ("value", "price"))):
        return "any" if binary else "sum"
    doubt = f"In {did.table.name}, a unit has several rows"
    return evident_way(name, name, Repeats(binary, False, nonzero), metrics, options, doubt)


def _meaning(name: str, measure: Measure, way: str) -> str:
    events = f"{measure.label!r} events" if measure.label else "events"
    if measure.column is None:
        what = "whether a unit had any" if way == "any" else "the number of a unit's"
        return f"{name!r} is {what} {events}."
    if way == "any":
        return f"{name!r} is whether any of a unit's {events} has a {measure.column!r} other than 0."
    return f"{name!r} is {_SAID[way]} of {measure.column!r} over a unit's {events}."
