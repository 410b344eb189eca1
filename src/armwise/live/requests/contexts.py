"""The contexts that come with requests: what is stored of each, and the chances that a contextual policy gives it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np

from armwise.errors import InputError
from armwise.live.allocation.learner import learner_of
from armwise.live.requests.messages import Decide
from armwise.live.store.ledger import Ledger
from armwise.models.contexts import pairs, plain

LARGEST_CONTEXT = 32_768


class Described(NamedTuple):
    context: str | None
    """As JSON."""
    probabilities: list[float] | None = None
    """Every arm's, if they are this request's own and not its period's."""


def describe(ledger: Ledger, requests: Mapping[int, Decide]) -> dict[int, Described | InputError]:
    """The model predicts for all the requests at once."""
    settings = ledger.settings
    learner = learner_of(ledger) if settings.contextual else None
    check = usable if learner is None else learner.check
    found: dict[int, Described | InputError] = {}
    personal = []
    for place, request in requests.items():
        try:
            context, text = checked(request.context, check)
            found[place] = Described(text)
            if learner is not None and settings.rolled_out is None:
                available = ledger.unrestricted if request.eligible is None else ledger.available(request.eligible)
                personal.append((place, text, context, available))
        except InputError as error:
            found[place] = error
    if learner is not None and personal:
        places, texts, contexts, masks = zip(*personal, strict=True)
        chances = learner.probabilities(contexts, np.array(masks)).tolist()
        found.update(zip(places, map(Described, texts, chances), strict=True))
    return found


def usable(context: Any) -> Any:
    pairs(context)
    return plain(context)


def checked(context: Any, check: Callable[[Any], Any]) -> tuple[Any, str | None]:
    if context is None:
        return None, None
    context = check(context)
    try:
        encoded = msgspec.json.encode(context)
    except (UnicodeError, TypeError):
        raise InputError.about(
            "context", "holds text that cannot be stored, such as broken Unicode. Remove it."
        ) from None
    if len(encoded) > LARGEST_CONTEXT:
        raise InputError.about(
            "context", f"takes {len(encoded):,} bytes as JSON. Shorten it to at most {LARGEST_CONTEXT:,}."
        )
    return context, encoded.decode()
