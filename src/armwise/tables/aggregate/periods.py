"""Turns a column of dates, times, numbers or labels into periods in the order of time."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from armwise.choices import DateOrder
from armwise.tables.aggregate.cells import grouped
from armwise.tables.aggregate.rows import Rows
from armwise.tables.columns import names
from armwise.tables.columns.names import counted, natural
from armwise.tables.values.dates import NO_YEAR, epoch_scale, from_number, looks_like_date
from armwise.tables.values.distinct import NO_LABEL, CellError, Codes, Distinct, as_label

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
ISO_HOUR = re.compile(r"^\d{4}-\d\d-\d\d[T ]\d\d:")
ISO_LENGTH = len("2024-03-31 14:")
TWELVE_HOUR = r"\d ?[AaPp]\.?[Mm]"
_HOUR = timedelta(hours=1)
_ROWS_AN_HOUR = 100
_MOST_RUNS = 50
_MANY_ROUNDS = 20_000
_FEWEST_DAYS_TO_JOIN = 3
_TRICKLE = 6  # With this many units a period, arms fail to meet only by design, and joining would hide that.
_LONGER: dict[str, Callable[[datetime], datetime]] = {
    "week": lambda day: day - timedelta(day.weekday()),
    "month": lambda day: day.replace(day=1),
    "quarter": lambda day: day.replace(month=day.month - (day.month - 1) % 3, day=1),
}


def to_hours(sample: pl.Series) -> Callable[[pl.Expr], pl.Expr] | None:
    """A way to cut timestamps like these after the hour, so that few distinct values are left to parse."""
    if isinstance(sample.dtype, pl.Datetime):
        return lambda cells: cells.dt.replace_time_zone(None).dt.truncate("1h")
    texts = [str(cell) for cell in sample.drop_nulls().head(100)]
    if texts and all(map(_NUMBER.fullmatch, texts)):
        scale = epoch_scale(float(texts[0]))
        if scale is None or any(epoch_scale(float(text)) != scale for text in texts):
            return None
        return lambda cells: cells.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False) // (3600 * scale) * 3600
    if sample.dtype != pl.String or not any(":" in text and looks_like_date(text) for text in texts):
        return None
    if all(ISO_HOUR.match(text) and not re.search(TWELVE_HOUR, text) for text in texts):
        return lambda cells: cells.str.slice(0, ISO_LENGTH)
    if all(re.fullmatch(r"[^:]*(:[\d:.]+(Z| UTC)?)?", text) for text in texts):
        return lambda cells: cells.str.slice(0, cells.str.find(":", literal=True) + 1)
    return lambda cells: cells.str.replace(r":\d\d(:\d\d([.,]\d+)?)?", ":00")


def counts_rounds(sample: pl.Series) -> bool:
    """Whether nearly every row has its own small whole number, so that there may be millions."""
    if not (sample.dtype.is_integer() or sample.dtype == pl.String):
        return False
    rounds = sample.cast(pl.Int64, strict=False)
    return not rounds.null_count() and rounds.n_unique() > 0.9 * len(rounds) and bool(rounds.is_between(0, 10**7).all())


def read_periods(rows: Rows, column: str, order: DateOrder | None, per_unit: bool) -> tuple[list[str], Codes, str]:
    """The periods' labels, each row's period (-1 if blank), and a phrase that says how they were read."""
    table, cells = rows.table, rows.table.frame[column]
    if per_unit and len(cells) > _MANY_ROUNDS and counts_rounds(cells.head(1000)) and (runs := _long_runs(rows, cells)):
        return *runs, _phrase(runs[0], "period")
    if per_unit and len(cells) > 50 and (cut := to_hours(cells.head(1000))):
        cells = cells.to_frame().select(cut(pl.first())).to_series()
    with table.reading(column):
        distinct = Distinct.of(cells)
        _refuse_cut_dates(distinct)
    texts = ["" if (text := as_label(value)).casefold() in NO_LABEL else text for value in distinct.values]
    filled = [text for text in texts if text]
    numeric = all(map(_NUMBER.fullmatch, filled))
    if _are_dates(column, filled, numeric):
        values = [value if text else None for value, text in zip(distinct.values, texts, strict=True)]
        if names.is_named(column, ("month",)):  # Excel shows March 2024 as Mar-24.
            values = [re.sub(r"^(\D{3,})-(\d\d)$", r"1 \1 20\2", v) if isinstance(v, str) else v for v in values]
        found = table.moments(column, replace(distinct, values=values), order)
        labels, codes, unit = _by_time(rows, distinct, found.values, per_unit)
        return labels, codes, _phrase(labels, unit) + (f", read {found.order}" if found.order else "")
    if numeric:
        labels, codes = _in_order(distinct, [float(text) if text else None for text in texts], as_label)
        labels, codes = _in_runs(rows, labels, codes) if per_unit else (labels, codes)
        return labels, codes, _phrase(labels, "period")
    spelling = {text.casefold(): text for text in reversed(filled)}
    ranked = list(dict.fromkeys(text.casefold() for text in filled))
    # Week 2 comes before Week 10, and 2024-W52 before 2025-W01.
    shapes = {re.sub(r"\d+", "0", re.sub(r"^\d{4}\D", "", text)) for text in ranked}
    numbered = len(shapes) == 1 and shapes.pop().count("0") == 1
    ranked = sorted(ranked, key=natural) if numbered else ranked
    rank = {text: at for at, text in enumerate(ranked)}
    labels = [spelling[text] for text in ranked]
    codes = distinct.spread([rank.get(text.casefold(), -1) for text in texts])
    return labels, codes, _phrase(labels, "period") + ("" if numbered else ", in the order of the rows")


def _refuse_cut_dates(distinct: Distinct) -> None:
    """Among ISO timestamps, `December 1, 2024` was cut to their length, and would be read as 2020."""
    cut = [at for at, value in enumerate(distinct.values) if isinstance(value, str) and len(value) == ISO_LENGTH]
    odd = [at for at in cut if ":" not in distinct.values[at]]
    if odd and any(ISO_HOUR.match(distinct.values[at]) for at in cut):
        raise CellError(distinct.position(odd[0]), "is spelt unlike the rows above. Write it as in 2024-03-31 14:05.")


def within_calendar(
    rows: Rows, columns: Sequence[str], labels: list[str], codes: Codes
) -> tuple[list[str], Codes, str]:
    """Tells apart periods such as days of the month, by the columns for their year and month."""
    parts = [*(read_periods(rows, column, None, per_unit=False)[:2] for column in columns), (labels, codes)]
    rows.spans = {}
    known = np.all([own >= 0 for _, own in parts], axis=0)
    if not known.any():
        return labels, codes, _phrase(labels, "period")
    found, group = grouped([own[known] for _, own in parts])
    spelt = [[texts[at] for at in each] for (texts, _), each in zip(parts, found, strict=True)]
    labels, codes = list(map("-".join, zip(*spelt, strict=True))), np.full(len(known), -1, np.int32)
    codes[known] = group
    return labels, codes, _phrase(labels, "period")


def _phrase(labels: list[str], unit: str) -> str:
    return ", ".join([counted(len(labels), unit), " to ".join(dict.fromkeys(labels[:1] + labels[-1:]))])


def _are_dates(column: str, texts: list[str], numeric: bool) -> bool:
    some = texts[:: len(texts) // 9 + 1]
    if not numeric:
        return sum(map(looks_like_date, some)) * 2 > len(some)
    day_and_month = all(re.fullmatch(r"\d\d?\.\d\d?", text) for text in texts)
    if day_and_month and names.mentions(column, ("date", "datum", "fecha")):
        return bool(texts)
    counting = names.is_named(column, ("round", "period", "batch", "wave"))
    return not counting and all(from_number(float(text)) for text in texts)


def _in_order(distinct: Distinct, keys: Sequence[Any], spell: Callable[[Any], str]) -> tuple[list[str], Codes]:
    rank = {key: at for at, key in enumerate(sorted(set(keys) - {None}))}
    return [spell(key) for key in rank], distinct.spread([rank.get(key, -1) for key in keys])


def _day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b}" if moment.year <= NO_YEAR + 4 else moment.date().isoformat()


def _day_and_time(moment: datetime) -> str:
    return f"{_day(moment)} {moment:%H:%M:%S}".removesuffix(":00")


def _by_time(
    rows: Rows, distinct: Distinct, moments: list[datetime | None], per_unit: bool
) -> tuple[list[str], Codes, str]:
    """Days; but hours for a busy single day, longer periods for a trickle of units, and set times as written."""
    days = [moment and datetime(moment.year, moment.month, moment.day) for moment in moments]
    if len(set(moments)) > len(set(days)):
        if not per_unit:
            minutes = [moment and moment.replace(second=0, microsecond=0) for moment in moments]
            labels, codes = _in_order(distinct, minutes, _day_and_time)
            if _share_compared(rows, codes) > 0.5:
                starts = sorted(set(filter(None, minutes)))
                step = min((later - earlier for earlier, later in pairwise(starts)), default=_HOUR)
                rows.spans = _spans(labels, minutes, minutes, step)
                return labels, codes, "period"
        elif len(set(days) - {None}) == 1:
            hours = [moment and moment.replace(minute=0, second=0, microsecond=0) for moment in moments]
            labels, codes = _in_order(distinct, hours, _day_and_time)
            if rows.table.count() >= _ROWS_AN_HOUR * len(labels) and _share_compared(rows, codes) > 0.9:
                rows.spans = _spans(labels, hours, hours, _HOUR)
                return labels, codes, "hour"
    labels, codes = _in_order(distinct, days, _day)
    unit, dated = "day", set(filter(None, days))
    if len(dated) > 1 and all(day.day == 1 for day in dated):
        unit = "month"
    elif len(dated) > 1 and len({day.weekday() for day in dated}) == 1:
        unit = "week"
    length = timedelta({"day": 1, "week": 7, "month": 28}[unit])
    starts_of_days = days
    # A unit that is alone on its day could be compared with none.
    if per_unit and "frequency" not in rows.values and len(dated) > _FEWEST_DAYS_TO_JOIN:
        for longer, start_of in _LONGER.items():
            if rows.table.count() >= _TRICKLE * len(labels) or _share_compared(rows, codes) > 0.9:
                break
            starts_of_days = [day and start_of(day) for day in days]
            (labels, codes), unit = _in_order(distinct, starts_of_days, _day), longer
    rows.spans = _spans(labels, starts_of_days, days, length)
    if per_unit and len(set(moments)) > len(set(days)):
        # From late on Monday to early on Sunday is no week, so the first and last days count only their hours.
        first, last = min(filter(None, moments)), max(filter(None, moments))
        opens, closes = rows.spans[labels[0]]
        rows.spans[labels[0]] = opens + first.hour * _HOUR.total_seconds(), closes
        opens, closes = rows.spans[labels[-1]]
        rows.spans[labels[-1]] = opens, closes - (23 - last.hour) * _HOUR.total_seconds()
    return labels, codes, unit


def _spans(
    labels: list[str], periods: list[datetime | None], moments: list[datetime | None], length: timedelta
) -> dict[str, tuple[float, float]]:
    """Each period runs from its first moment until `length` after its last."""
    seconds: dict[datetime, list[float]] = defaultdict(list)
    for period, moment in zip(periods, moments, strict=True):
        if period and moment:
            if moment.year <= NO_YEAR + 4:  # Only the time between dates without a year is known.
                moment = moment.replace(year=2000) + timedelta(366 * (moment.year > NO_YEAR))
            seconds[period].append(moment.replace(tzinfo=UTC).timestamp())
    ends = [(min(own), max(own) + length.total_seconds()) for _, own in sorted(seconds.items())]
    return dict(zip(labels, ends, strict=True))


def _share_compared(rows: Rows, codes: Codes) -> float:
    """The share of rows whose period has another arm to compare them with."""
    (period, _), cell = grouped([codes + 1, rows["arm"]])
    return float(np.bincount(cell, rows.table.copies)[np.bincount(period)[period] > 1].sum() / rows.table.count())


def _long_runs(rows: Rows, cells: pl.Series) -> tuple[list[str], Codes] | None:
    """Runs of rounds, without spelling out each round first."""
    whole = cells.cast(pl.Int64, strict=False)
    if whole.null_count():
        return None
    rounds = whole.to_numpy()
    first, last = int(rounds.min()), int(rounds.max())
    if last - first < _MANY_ROUNDS:
        return None
    length = _run_length(rows, last - first + 1)
    labels = [f"{start}–{min(start + length - 1, last)}" for start in range(first, last + 1, length)]
    return labels, ((rounds - first) // length).astype(np.int32)


def _run_length(rows: Rows, rounds: int) -> int:
    """A power of two, which keeps the boundaries in place as the table grows."""
    least = 20 * len(rows.labels["arm"]) * rounds / rows.table.count()
    return int(2 ** np.ceil(np.log2(max(least, rounds / _MOST_RUNS))))


def _in_runs(rows: Rows, labels: list[str], codes: Codes) -> tuple[list[str], Codes]:
    """Joins neighbours where the column counts single rounds, in which no two arms meet."""
    arms, each = len(rows.labels["arm"]), rows.table.count() / max(len(labels), 1)
    if len(labels) <= _MOST_RUNS or (each >= 2 and (each > arms or len(labels) <= 1000)):
        return labels, codes
    length = _run_length(rows, len(labels))
    runs = [labels[start : start + length] for start in range(0, len(labels), length)]
    return [f"{run[0]}–{run[-1]}" for run in runs], codes // np.int32(length)
