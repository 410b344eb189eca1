"""Lengths of time, as users write and read them."""

import re
from datetime import timedelta

from armwise.errors import InputError, number

Duration = float | str | timedelta
"""Seconds, a `timedelta`, or text such as `30s`, `15m`, `12h` or `7d`."""

SECONDS = {"week": 604_800, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
DAY, WEEK = SECONDS["day"], SECONDS["week"]
LONGEST = 3_650 * DAY
_SPELLINGS = {form: size for unit, size in SECONDS.items() for form in (unit, f"{unit}s", unit[0], unit[:3])}


def seconds(length: Duration, option: str = "window", *, zero: bool = False, plain: bool = False) -> float:
    """The length in seconds. With `zero`, it may be 0. With `plain`, any text without a unit is seconds."""
    if isinstance(length, timedelta):
        length = length.total_seconds()
    elif isinstance(length, str):
        parts = re.fullmatch(r"\s*(\d*\.?\d+)\s*([a-z]*)\s*", length.lower())
        if parts is None or parts[2] not in ("", *_SPELLINGS):
            raise InputError.about(option, f"must be a length of time, such as 30s, 15m, 12h or 7d; got {length!r}.")
        if not (parts[2] or plain) and 0 < float(parts[1]) <= 366:  # Such a number may well mean days.
            raise InputError.about(option, f"needs its unit of time, as in {parts[1]}d, {parts[1]}h or {parts[1]}s.")
        length = float(parts[1]) * _SPELLINGS.get(parts[2], 1)
    length = number(option, length)
    if not 0 <= length <= LONGEST or not (length or zero):
        least = "at least" if zero else "above"
        raise InputError.about(option, f"must be {least} 0 and at most {in_words(LONGEST)}; got {length:,g} seconds.")
    return length


def in_words(length: float) -> str:
    unit = next((unit for unit in ("day", "hour", "minute") if length % SECONDS[unit] == 0), "second")
    count = length / SECONDS[unit]
    return f"{count:,g} {unit}{'' if count == 1 else 's'}"


def roughly(length: float) -> str:
    """The length in words, rounded up to whole days, hours or minutes."""
    unit = next((SECONDS[unit] for unit in ("day", "hour") if length >= SECONDS[unit]), SECONDS["minute"])
    return in_words(-(-length // unit) * unit)
