"""Finds the columns by which exposures and events are joined, and what each metric's name means among the events."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from armwise.errors import Choice, InputError, Question
from armwise.metrics import Metric, Metrics
from armwise.naming import mention
from armwise.tables.columns import names
from armwise.tables.columns.contents import holds_dates, is_id
from armwise.tables.columns.direction import is_harm
from armwise.tables.columns.finding import given_column, only_one
from armwise.tables.columns.names import listed, mentions, named
from armwise.tables.columns.roles import ASSIGNED, UNRELATED
from armwise.tables.options import Options
from armwise.tables.table import Table
from armwise.tables.values.distinct import as_label, is_text

_EVENT_NAMES = ("event", "event type", "action", "activity", "metric", "goal", "type", "kind", "name")
_USUAL = (*names.VIEWS, *names.EXPOSURES, "purchase", "click", "signup", "refund", "order", "conversion")
_NOT_UNITS = (*names.TEST, *names.ARM, "event", "row")
ALL, COUNT = "all", "count"


class Measure(NamedTuple):
    """What a metric's name stands for: the events with one label, or all; and their number, or a column of theirs."""

    label: str | None
    column: str | None
    way: str | None = None


def unit_columns(exposures: Table, events: Table, options: Options) -> tuple[str, str]:
    """The column that identifies the unit, in each table."""
    own, other = given_column(exposures, options.unit), given_column(events, options.event_unit)
    shared = {names.key(column): column for column in events.columns}
    usual = names.ranked(exposures.columns, names.UNIT)
    if own is None:
        both = [c for c in exposures.columns if names.key(c) in ([names.key(other)] if other else shared)]
        # An `id` in both tables may number the rows of each.
        likely = [c for c in both if is_id(c) and len(names.words(c)) > 1 and not mentions(c, _NOT_UNITS)]
        found = [column for column in usual if column in both][:1] or (both if other else []) or usual[:1] or likely
        if (own := only_one(exposures, found, "unit")) is None:
            choices = [Choice("unit", column) for column in sorted(exposures.columns, key=lambda c: not is_id(c))]
            raise Question(f"No column of {exposures.name} plainly identifies the unit.", *choices)
    if other is None and (other := shared.get(names.key(own))) is None:
        alike = [c for c in named(events.columns, names.UNIT) if names.words(c)[0][:4] == names.key(own)[:4]]
        if len(alike) != 1:
            ranked = sorted(events.columns, key=lambda c: (not names.is_named(c, names.UNIT), not is_id(c)))
            doubt = f"No column of {events.name} is called {own!r}, as the unit is in {exposures.name}."
            raise Question(doubt, *(Choice("event_unit", column) for column in ranked))
        other = alike[0]
    return own, other


def time_column(table: Table, given: str | None, option: str, taken: Collection[str]) -> str | None:
    """The column that says when a row happened. Of a date and a time for the same thing, it is the time."""
    if given is not None:
        return given_column(table, given)
    free = [c for c in table.columns[:200] if c not in taken and not (is_id(c) or UNRELATED.search(names.key(c)))]
    dated = [column for column in free if holds_times(table, column)]
    telling = ASSIGNED if option == "period" else re.compile("event|occurred|happened")
    found = [c for c in dated if telling.search(names.key(c))] or named(dated, (*names.PERIOD, "time", "ts")) or dated
    found = [column for column in found if has_clock(table.sample(column))] or found
    found = found or [column for column in named(free, (*names.PERIOD, "time", "ts")) if table.sample(column).count()]
    return only_one(table, found, option)


def holds_times(table: Table, column: str) -> bool:
    """Whether the column holds dates in any spelling; under a telling name, also a spreadsheet's serial numbers."""
    timed, cells = mentions(column, names.TIME), table.sample(column).drop_nulls().head(5)
    serial = len(cells) and all(re.fullmatch(r"[3-6]\d{4}(\.\d+)?", as_label(cell)) for cell in cells)
    return bool(timed and serial and not mentions(column, ("time",))) or holds_dates(table, column, timed)


def has_clock(cells: pl.Series) -> bool:
    return any(re.search(r":|^\d{10}|^\d{5}\.", as_label(cell)) for cell in cells.drop_nulls().head(20))


def name_column(events: Table, options: Options, taken: Collection[str]) -> str | None:
    """The column that says what kind of event a row is."""
    if options.event_name is not None:
        return given_column(events, options.event_name)
    texts = [c for c in events.columns[:200] if c not in taken and is_text(events.sample(c))]
    texts = [column for column in texts if not (events.is_numeric(column) or holds_dates(events, column))]
    wanted = names.key(re.split("[./]", str(options.reward))[0]).rstrip("s")
    labels = {column: [*map(as_label, events.overview[column].drop_nulls().unique().head(500))] for column in texts}
    found = [c for c in texts if options.reward and wanted in {names.key(label).rstrip("s") for label in labels[c]}]
    found = found or next(filter(None, (named(texts, (name,)) for name in _EVENT_NAMES)), [])
    # Were this column missed, every row would count as the outcome.
    found = found or [c for c in texts if not is_id(c) and (mentions(c, ("event",)) or named(labels[c], _USUAL))]
    if len(found) > 1:
        found = [column for column in found if not is_id(column)] or found
    return only_one(events, found, "event_name")


def measures_of(
    exposures: Table, events: Table, labels: Sequence[str] | None, columns: Sequence[str], options: Options
) -> tuple[Metrics, dict[str, Measure]]:
    """The metrics, and the meaning of those of their columns that come from the events.

    `labels` are the kinds of event, or None where all are of one kind. `columns` are the events' other columns.
    """
    amounts = [c for c in columns if not is_id(c) and (events.is_numeric(c) or not events.sample(c).count())]
    kinds = {label: label for label in labels} if labels is not None else _only_kind(events, columns, options)
    known = {name: _plain(name, label, amounts) for name, label in kinds.items()}
    known |= {column: Measure(None, column) for column in columns}
    shown = [*known, *exposures.columns]
    for name, label in {**kinds, ALL: None}.items():
        known |= {f"{name}.{column}": Measure(label, column) for column in columns}
        known[f"{name}.{COUNT}"] = Measure(label, None, "sum")
    reward = options.reward or _only_outcome(events, list(kinds) if labels or not amounts else [], amounts)
    try:
        found = Metrics.parse(reward, options.guardrail, options.also, columns=[*known, *exposures.columns])
    except InputError:
        Metrics.parse(reward, options.guardrail, options.also, columns=[*shown, *_dotted(options, known)])
        raise

    def counted(metric: Metric) -> Metric:
        """In a ratio, such as refund/purchase, a name stands for the number of its events."""
        if metric.denominator is None:
            return metric
        top, bottom = (f"{c}.{COUNT}" if c in known and known[c].way == "any" else c for c in metric.columns)
        return replace(metric, numerator=top, denominator=bottom)

    found = Metrics(counted(found.primary), tuple(map(counted, found.others)))
    return found, {column: known[column] for column in found.columns if column in known}


def _dotted(options: Options, known: Collection[str]) -> list[str]:
    """The names with a dot that the user typed, or nearly. A list of all would bury the events' own names."""
    typed = f"{options.reward} {options.guardrail} {options.also}".casefold()
    return [name for name in known if "." in name and f"{name.rpartition('.')[0].casefold()}." in typed]


def _plain(name: str, label: str | None, amounts: Sequence[str]) -> Measure:
    """An event's name asks whether it happened, unless it names an amount, as in a table of `metric` and `value`."""
    if len(amounts) == 1 and (names.is_named(name, (*names.MONEY, *names.RATINGS)) or mentions(name, ("latency",))):
        return Measure(label, amounts[0])
    return Measure(label, None, "any")


def _only_kind(events: Table, columns: Sequence[str], options: Options) -> Mapping[str, str | None]:
    """What the rows of a table such as purchases.csv are called: as the file is, or as a usual outcome."""
    stem = Path(events.name).name.partition(".")[0] if "." in events.name else "event"
    asked = re.split("[./]", str(options.reward))[0].strip()
    alike = names.key(asked).rstrip("s") == names.key(stem).rstrip("s")
    usual = names.is_named(asked, (*names.SUCCESSES, *names.FLAGS, "order")) and is_harm(stem) is None
    own = asked.casefold() in map(str.casefold, columns)
    return {asked if (alike or usual) and not own else stem: None}


def _only_outcome(events: Table, kinds: Sequence[str], amounts: Sequence[str]) -> str:
    seen = (*names.EXPOSURES, *names.VIEWS)
    found = [*([kind for kind in kinds if not names.is_named(kind, seen)] or kinds), *amounts]
    if len(found) == 1:
        return found[0]
    if not found:
        raise InputError(f"No row of {events.name} names its event. Check {mention('event_name')}.")
    found.sort(key=lambda name: is_harm(name) is not False)
    doubt = f"In {events.name}, the outcome could be {listed(found, 'or')}."
    raise Question(doubt, *(Choice("reward", name) for name in found))
