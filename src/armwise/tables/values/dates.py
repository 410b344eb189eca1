"""Dates and times in their usual spellings. dateutil parses; this decides what a whole column can mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import Any

from armwise.choices import DateOrder
from armwise.errors import Choice
from armwise.tables.columns.names import quoted
from armwise.tables.values.distinct import CellError, as_label

NO_YEAR = 4  # A leap year that no file means. Dates written without a year get it, or the next.
PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?!\d)")
_DAY_AND_MONTH = re.compile(r"(?:[^\W\d]+,? )?(\d{1,2})([./-]) ?(\d{1,2})(?![\d:])")
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = re.compile(rf"\d{{1,4}}([./-]) ?\d{{1,2}}(\1|$|[ T.])|(?<![a-z])({_MONTH})[a-z]*\W*\d|\d\W*({_MONTH})", re.I)
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Moments:
    values: list[datetime | None]
    """Clock times as written, without their time zone."""
    order: DateOrder | None = None
    """How 01/02 was read, where dates are written in that way."""


def looks_like_date(value: object) -> bool:
    if isinstance(value, str) and len(value) < 64 and _DATE.search(value):
        return any(_parse(_with_minutes(value.strip()), day_first) for day_first in (False, True))
    return isinstance(value, date)


def moments(values: Sequence[Any], order: DateOrder | None) -> Moments:
    """Each value as a moment. A `CellError` counts positions in `values`."""
    if all(value is None or isinstance(value, date) for value in values):
        return Moments([value and _moment(value) for value in values])
    texts = [_with_minutes(as_label(value)) for value in values]
    pairs = {at: match for at, text in enumerate(texts) if (match := _DAY_AND_MONTH.match(text))}
    if not pairs:
        return Moments(_read(texts, False))
    only_day = [at for at, match in pairs.items() if int(match[1]) > 12]
    only_month = [at for at, match in pairs.items() if int(match[3]) > 12]
    converted = [at for at, text in enumerate(texts) if _ISO.match(text)]
    swappable = converted and all(texts[at][8:10] <= "12" for at in converted)
    if swappable and len(only_day) + len(only_month) == len(pairs) and _jumps([texts[at] for at in converted]):
        # Excel makes dates of those that fit its own order, and leaves the others as text.
        problem = "but other rows hold text, so a spreadsheet may have swapped its day and month. Write all in one way."
        raise CellError(converted[0], f"is {texts[converted[0]][:10]}, {problem}")
    dotted = all(match[2] == "." for match in pairs.values())
    if order is None and (only_day or only_month or dotted):
        order = "month-first" if len(only_month) > len(only_day) else "day-first"
    if order is None:
        return _likelier(texts, _read(texts, True), _read(texts, False))
    for at in only_month if order == "day-first" else only_day:
        raise CellError(at, f"is {quoted(texts[at])}, but the dates are read {order}. Write them as in 2024-03-31.")
    return Moments(_read(texts, order == "day-first"), order)


def _jumps(dates: list[str]) -> bool:
    """Whether ISO dates change their month more often than their day, as swapped ones do."""
    return len({text[5:7] for text in dates}) > len({text[8:10] for text in dates})


def from_number(value: float) -> datetime | None:
    """A spreadsheet's serial date, 20240331, or Unix time in seconds down to nanoseconds; else None."""
    if 25_000 < value < 75_000:
        return datetime(1899, 12, 30) + timedelta(seconds=round(value * 86_400))
    if 19_000_101 <= value <= 21_001_231 and value == int(value):
        return _parse(str(int(value)), False)
    scale = epoch_scale(value)
    return _EPOCH + timedelta(seconds=value / scale) if scale else None


def epoch_scale(value: float) -> int | None:
    """The ticks in a second, if this is a Unix time from 1995 to 2096."""
    return next((scale for scale in (1, 10**3, 10**6, 10**9) if 8e8 < value / scale < 4e9), None)


def _with_minutes(text: str) -> str:
    return f"{text}00" if text.endswith(":") else text  # Times in a large file are cut after the hour.


def _moment(value: date) -> datetime:
    return value.replace(tzinfo=None) if isinstance(value, datetime) else datetime(value.year, value.month, value.day)


@lru_cache(maxsize=4096)
def _parse(text: str, day_first: bool) -> datetime | None:
    try:
        if PLAIN_ISO.fullmatch(text):
            return datetime.fromisoformat(text)
        from dateutil import parser

        # 30.12. would be taken for a number, and a year that comes first is followed by the month.
        text = re.sub(r"(?<![\d:./-])(\d{1,2})\. ?(\d{1,2})(?!\d)(?:\. ?(?=\d+(?![\d:]))(\d+)|\.)?", r"\1/\2/\3", text)
        text = re.sub(r"/( |$)", r"\1", re.sub(r" \(.*\)$", "", text))
        text = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)\w*\W+", "", text, flags=re.I)
        day_first = day_first and not text[:4].isdigit()
        return parser.parse(text, default=datetime(NO_YEAR, 1, 1), dayfirst=day_first, ignoretz=True)
    except (ValueError, OverflowError):
        return None


def _read(texts: list[str], day_first: bool) -> list[datetime | None]:
    values = []
    for at, text in enumerate(texts):
        if re.fullmatch(r"\d{5,}(\.\d+)?", text):
            value = from_number(float(text))
        else:
            value = _parse(text, day_first) if _DATE.search(text) else None
        if text and value is None:
            raise CellError(at, f"is {quoted(text)}, which is not a date. Write it as in 2024-03-31.")
        values.append(value)
    yearless = sorted({value for value in values if value and value.year == NO_YEAR})
    if yearless and (dated := [at for at, value in enumerate(values) if value and value.year != NO_YEAR]):
        raise CellError(dated[0], f"is {quoted(texts[dated[0]])}, but other dates have no year. Write all in one way.")
    if len(yearless) > 1:
        # The experiment starts after the longest gap in the calendar, and what precedes that is next year.
        gap, start = max((later - earlier, later) for earlier, later in pairwise(yearless))
        if gap > yearless[0] + timedelta(366) - yearless[-1]:
            year = NO_YEAR + 4  # Also a leap year; only the order matters.
            return [value.replace(year=year) if value and value < start else value for value in values]
    return values


def _likelier(texts: list[str], by_day: list[datetime | None], by_month: list[datetime | None]) -> Moments:
    """Chooses between two readings that both fit, or refuses if the choice matters and is not plain."""
    readings = [[value for value in values if value] for values in (by_day, by_month)]
    spans = [_days_spanned(values) for values in readings]
    ranks = [sorted(range(len(values)), key=values.__getitem__) for values in readings]
    best = int(spans[1] < spans[0])
    # Consecutive days under one reading lie months apart under the other.
    if ranks[0] != ranks[1] and spans[best] * 4 > spans[1 - best]:
        at = next(at for at, value in enumerate(by_day) if value != by_month[at])
        choices = Choice("dates", "day-first"), Choice("dates", "month-first")
        raise CellError(at, f"is {quoted(texts[at])}, which may have the day or the month first.", choices)
    return Moments(by_month, "month-first") if best else Moments(by_day, "day-first")


def _days_spanned(values: list[datetime]) -> int:
    days = (max(values) - min(values)).days
    return days - 3 * 365 if min(values).year == NO_YEAR < max(values).year else days
