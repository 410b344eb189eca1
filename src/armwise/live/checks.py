"""Checks on the names and ids that callers send."""

import re
import reprlib
from numbers import Integral
from typing import Any
from uuid import UUID

from armwise.errors import InputError

MOST_ARMS = 1_000
MOST_IN_STOCK = 10_000
"""The most arms under the policy `contextual`."""
MOST_PLACES = 100
MOST_REQUESTS = 100_000
LONGEST_ARM = 200
LONGEST_ID = 256

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_EXPERIMENT = re.compile(r"[^\W_][\w.-]{0,99}")
_NAME = re.compile(r"[^\W_]([\w .-]{0,98}\w)?")


def identifier(field: str, value: object, longest: int = LONGEST_ID) -> str:
    """`value` as text. Whole numbers and UUIDs stand for their text, so that 17 and "17" are one unit."""
    if type(value) is not str:
        if isinstance(value, bool) or not isinstance(value, str | Integral | UUID):
            raise InputError.about(field, f"must be text or a whole number; got {reprlib.repr(value)}.")
        value = str.__str__(value) if isinstance(value, str) else str(value)
    if not value or value.isspace():
        raise InputError.about(field, "is blank. Give some text that identifies it.")
    if len(value) > longest:
        raise InputError.about(field, f"has {len(value):,} characters. Shorten it to at most {longest}.")
    if not value.isprintable() and _UNSTORABLE.search(value):
        raise InputError.about(
            field, f"holds a NUL or a broken Unicode character. Remove it from {reprlib.repr(value)}."
        )
    return value


def arm_name(value: object, field: str = "arm") -> str:
    return identifier(field, str(value) if isinstance(value, float) else value, LONGEST_ARM)


def experiment_name(name: object) -> str:
    if not isinstance(name, str) or not _EXPERIMENT.fullmatch(name):
        raise InputError(
            "An experiment's name is 1 to 100 letters, digits and ._- and starts with a letter or digit; "
            f"got {reprlib.repr(name)}.",
            "name",
        )
    return name


def check_name(name: str, field: str) -> None:
    """Checks the name of a metric, a covariate or a segment."""
    if not _NAME.fullmatch(name):
        raise InputError(f"A {field}'s name is 1 to 100 letters, digits, spaces and ._-; got {name!r}.", field)


def listed(field: str, values: Any) -> list[Any]:
    """Refuses a lone string, which would otherwise be read as its letters."""
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise InputError.about(field, f"must be a list; got {reprlib.repr(values)}.")
    return list(values)
