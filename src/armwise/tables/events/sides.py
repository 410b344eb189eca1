"""Brings the identifiers, times and numbers of the exposures and of the events to forms that compare."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import polars as pl

from armwise.durations import DAY
from armwise.errors import InputError
from armwise.tables.aggregate import in_place, measures, repeats
from armwise.tables.columns.units import check_unit
from armwise.tables.events.columns import has_clock, holds_times
from armwise.tables.options import Options
from armwise.tables.sources.lazy import (
    as_number,
    facts,
    is_dask,
    is_remote,
    library,
    refuse_unordered_times,
    remote_frame,
)
from armwise.tables.table import Compact, Table
from armwise.tables.values.dates import epoch_scale
from armwise.tables.values.distinct import categories, is_text

_OFFSET = r"(?<sign>[+-])(?<hours>\d\d):?(?<minutes>\d\d)?$"
_ZONED = r":\d\d(\.\d+)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)$"


@dataclass
class Side:
    """One of the two tables as a query."""

    table: Table
    frame: pl.LazyFrame
    unit: str
    time: str | None

    @classmethod
    def of(cls, table: Table, unit: str, time: str | None, others: Collection[str], numbers: Collection[str]) -> "Side":
        """The columns that the join needs. Of the `others`, some are read as `numbers`."""
        check_unit(table, unit)
        exact = [unit, *filter(None, [time])]
        plan = {column: Compact(categories()) for column in others} | dict.fromkeys(exact, Compact(pl.String()))
        if (frame := remote_frame(table)) is None:
            table = replace(table.load(plan), notes=table.notes)
            frame = table.frame.lazy().cast({c: pl.String for c in plan if is_text(table.frame[c])})
        side = cls(table, frame.select(*plan), unit, time)
        for column in numbers:
            side.read_numbers(column)
        return side

    def read_numbers(self, column: str) -> None:
        if not is_remote(self.frame):
            cells = pl.lit(pl.Series(measures.values_of(self.table, column), nan_to_null=True))
        else:
            cells, _ = in_place.numbers(self.frame, self.table, column, None)
            cells = cells.fill_nan(None) if self.table.sample(column).dtype.is_float() else cells
        self.set(column, cells)

    def set(self, column: str, cells: pl.Expr) -> None:
        self.frame = self.frame.with_columns(cells.alias(column))


def match_ids(*sides: Side) -> None:
    """Compares identifiers so that 17, 17.0 and 017 are one: as whole numbers where both tables allow it."""
    ex, whole = library(sides[0].frame), True
    for side in sides:
        cells, dtype = ex.col(side.unit), side.frame.collect_schema()[side.unit]
        if dtype.is_float():
            side.set(side.unit, cells.fill_nan(None).cast(ex.Int64))
        elif not dtype.is_integer():
            side.set(side.unit, cells.cast(ex.String).str.strip_chars())
            side.set(side.unit, ex.when(repeats.identified(side.frame, side.unit)).then(cells))
            if not is_remote(side.frame):
                number = cells.str.strip_suffix(".0").cast(pl.Int64, strict=False)
                whole = whole and not facts(side.frame, (number.is_null() & cells.is_not_null()).any())[0]
            else:
                whole = False
    common = pl.Int128 if any(side.frame.collect_schema()[side.unit] == ex.UInt64 for side in sides) else pl.Int64
    numbered = any(side.table.is_numeric(side.unit) for side in sides)
    for side in sides:
        cells, text = ex.col(side.unit), side.frame.collect_schema()[side.unit] == ex.String
        if not whole and text and numbered:
            bare = cells.str.replace_all(r"^0+|\.0$", "")
            side.set(side.unit, ex.when(cells.str.contains(r"^0*[1-9][0-9]*(\.0)?$")).then(bare).otherwise(cells))
        elif not whole:
            side.set(side.unit, cells.cast(ex.String))
        elif not is_remote(side.frame):
            side.set(side.unit, (cells.str.strip_suffix(".0") if text else cells).cast(common))


@dataclass(frozen=True)
class Clock:
    """How the two tables tell time."""

    form: str
    daily: bool
    """One of the tables gives only dates, so an event on the day of exposure counts."""
    end: Any
    """When the data end."""

    def start(self, exposed: pl.Expr) -> pl.Expr:
        if not self.daily:
            return exposed
        return exposed.dt.truncate("1d") if self.form == "dates" else (exposed / DAY).floor() * DAY

    def close(self, exposed: pl.Expr, window: float) -> pl.Expr:
        start = self.start(exposed)
        return start.dt.offset_by(f"{round(window)}s") if self.form == "dates" else start + window

    def __str__(self) -> str:
        end = self.end if self.form == "dates" else datetime(1970, 1, 1) + timedelta(seconds=self.end)
        return f"{end - timedelta(1):%Y-%m-%d}" if self.daily else f"{end:%Y-%m-%d %H:%M}"


def match_times(seen: Side, did: Side, options: Options) -> Clock:
    """Makes the times of the exposures and of the events compare, and says how they do."""
    form, ex = _in_one_form(seen, did, options), library(seen.frame)
    if form == "numbers":
        if options.window:
            raise InputError.about("window", f"needs dates or times, and {seen.time!r} holds plain numbers.")
        return Clock(form, False, None)
    ends, daily = [], False
    for side in (seen, did):
        cells = ex.col(side.time)
        within_day = as_number(side.frame, cells != Clock(form, True, None).start(cells))
        last, clocked = facts(side.frame, cells.max(), within_day.max())
        if last is None:
            raise InputError(f"In {side.table.name}, {side.time!r} is blank in every row. Name another column.")
        # A date stands for its whole day.
        ends.append(last if clocked else last + (timedelta(1) if form == "dates" else DAY))
        daily = daily or not clocked
    if daily and options.window and options.window % DAY:
        raise InputError.about("window", "must be whole days, since one of the tables gives only dates.")
    if daily:
        seen.table.note("One table gives only dates, so an event on the day of exposure counts.")
    return Clock(form, daily, max(ends))


def _in_one_form(exposures: Side, events: Side, options: Options) -> str:
    """Gives both tables' times one type, and says which: `dates`, `seconds` since 1970, or plain `numbers`."""
    sides = (exposures, events)
    zoned = [_is_zoned(side.table.sample(str(side.time))) for side in sides]
    forms, shifted = zip(*(_read_times(side, options, all(zoned)) for side in sides), strict=True)
    if forms[0] != forms[1]:
        raise InputError(
            f"The exposures' {exposures.time!r} holds {forms[0]}, and the events' {events.time!r} holds {forms[1]}, "
            "so they cannot be compared. Give both as dates or times."
        )
    typed = all(getattr(side.table.sample(str(side.time)).dtype, "time_zone", None) for side in sides)
    if shifted[0] != shifted[1] and not typed:
        side, other = sides if shifted[0] else sides[::-1]
        if has_clock(other.table.sample(str(other.time))):
            raise InputError(
                f"In {side.table.name}, {side.time!r} is read in a time zone other than UTC, and {other.time!r} of "
                f"{other.table.name} may keep another clock. Give both tables' times the same type, with a zone or "
                "without. In a database, you can also set the session's time zone to UTC."
            )
    if zoned[0] != zoned[1]:
        exposures.table.note("Only one table gives its time zone, so the other is taken to keep the same clock.")
    return str(forms[0])


def _is_zoned(cells: pl.Series) -> bool:
    """Whether these times are instants, as Unix times are too, and not the readings of some clock."""
    if cells.dtype.is_temporal():
        return bool(getattr(cells.dtype, "time_zone", None))
    return bool(_epoch_scale(cells) or cells.cast(pl.String).str.contains(_ZONED).any())


def _epoch_scale(cells: pl.Series) -> float | None:
    first = None if cells.dtype.is_temporal() else cells.drop_nulls().head(1).cast(pl.String)
    number = None if first is None else first.cast(pl.Float64, strict=False).max()
    return epoch_scale(number) if isinstance(number, float) else None


def _read_times(side: Side, options: Options, in_utc: bool) -> tuple[str, bool]:
    """The form that the times now have, and whether they were left in a known zone other than UTC."""
    table, column = side.table, str(side.time)
    scale = _epoch_scale(table.sample(column))
    if is_remote(side.frame):
        return _read_times_in_place(side, scale, in_utc)
    if table.is_numeric(column) and not holds_times(table, column):
        side.read_numbers(column)
        return "numbers", False
    spelt, ahead = table.frame[column], np.zeros(1, "timedelta64[m]")
    if scale:
        times = (replace(table, decimal="point").numbers(column, blanks=True) * (1e6 / scale)).astype("datetime64[us]")
    else:
        times = table.times(column, options.dates)
        if _is_zoned(table.sample(column)):
            typed = spelt.dtype.is_temporal()
            ahead = (spelt.dt.base_utc_offset() + spelt.dt.dst_offset()).to_numpy() if typed else _offsets(spelt)
    side.set(column, pl.lit(pl.Series(times - ahead if in_utc else times)))
    return "dates", not in_utc and bool((np.abs(ahead) > np.timedelta64(0, "s")).any())


def _read_times_in_place(side: Side, scale: float | None, in_utc: bool) -> tuple[str, bool]:
    ex, column = library(side.frame), str(side.time)
    cells, dtype = ex.col(column), side.frame.collect_schema()[column]
    if dtype.is_numeric():
        side.set(column, cells.cast(ex.Float64) / (scale or 1))
        return "seconds" if scale else "numbers", False
    refuse_unordered_times(side.table, column)
    if not getattr(dtype, "time_zone", None):
        side.set(column, (cells.str.replace_all("Z", "") if dtype == ex.String else cells).cast(ex.Datetime))
        return "dates", False
    if in_utc and is_dask(side.frame):
        cells = cells.dt.convert_time_zone("UTC")
    # A database shows its instants in the session's zone, whatever the column's type says.
    clock = cells.dt.replace_time_zone(None)
    instant, shown = facts(
        side.frame.select(instant=cells, shown=clock), ex.col("instant").max(), ex.col("shown").max()
    )
    side.set(column, clock)
    return "dates", instant is not None and instant.astimezone(UTC).replace(tzinfo=None) != shown


def _offsets(times: pl.Series) -> np.ndarray:
    """How far each written time is ahead of UTC."""
    part = pl.when(pl.first().str.contains(_ZONED)).then(pl.first().str.tail(6).str.extract_groups(_OFFSET)).struct
    minutes = part["hours"].cast(pl.Int64) * 60 + part["minutes"].cast(pl.Int64).fill_null(0)
    signed = pl.when(part["sign"] == "-").then(-minutes).otherwise(minutes).fill_null(0)
    return times.cast(pl.String).to_frame().select(signed).to_series().to_numpy().astype("timedelta64[m]")
