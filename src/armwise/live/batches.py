"""Lists that callers send. One that is too long is refused at once, and a bad item fails alone."""

from collections.abc import Callable, Iterable, Sized
from itertools import islice
from typing import Any, TypeVar

from armwise.errors import InputError
from armwise.live.checks import MOST_REQUESTS, listed

T = TypeVar("T")
R = TypeVar("R")


def at_most(field: str, given: Iterable[T], most: int = MOST_REQUESTS) -> list[T]:
    """The items as a list. Too many are refused before they fill the memory, even if they never end."""
    refuse_beyond(field, given, most)
    lazy = hasattr(given, "__iter__") and not isinstance(given, Sized)
    items = listed(field, islice(given, most + 1) if lazy else given)
    refuse_beyond(field, items, most)
    return items


def refuse_beyond(field: str, given: object, most: int) -> None:
    try:
        too_many = isinstance(given, Sized) and len(given) > most
    except OverflowError:
        too_many = True
    if too_many:
        step = "Split the batch" if most == MOST_REQUESTS and field != "eligible" else "Use fewer"
        raise InputError.about(field, f"holds at most {most:,} items, and more were given. {step}.")


def accepted(work: Callable[[T], R], requests: Iterable[T], answers: list[Any]) -> dict[int, R]:
    """What `work` makes of each request, by its place. One that it refuses gets the error as its answer instead."""
    results = {}
    for place, request in enumerate(requests):
        try:
            results[place] = work(request)
        except InputError as error:
            answers[place] = error
    return results
