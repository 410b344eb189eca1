"""Decision ids: the experiment and the decision's number, which find its row, and a random token.

The token keeps a mistyped id, or one from another store, from crediting some other decision.
"""

import os
import re
from array import array
from hashlib import blake2b

from armwise.live.checks import identifier

ERASED = 0
"""The token of a decision whose person was forgotten, so that the id which they were given leads nowhere."""
_ID = re.compile(r"d([0-9]{1,9})-([0-9]{1,18})-([0-9a-f]{1,12})(?:-[0-9]{1,4})?")


def new_tokens(count: int) -> list[int]:
    return [bits >> 16 for bits in array("Q", os.urandom(8 * count))]


def request_token(request: object) -> int:
    """The token of a decision that was drawn for this request, by which a report of its time-out finds it."""
    return int.from_bytes(blake2b(identifier("request", request).encode(), digest_size=6).digest())


def decision_id(experiment: int, number: int, token: int) -> str:
    """A unit that is not enrolled has the number 0."""
    return f"d{experiment}-{number}-{token:x}"


def fallback_id(experiment: int, number: int, token: int, arm: int) -> str:
    """Its rewards go to the unit's first decision."""
    return f"{decision_id(experiment, number, token)}-{arm}"


def ranking_id(experiment: int, first: int, token: int) -> str:
    """Its places are the decisions from `first` on, which share the token."""
    return f"r{experiment}-{first}-{token:x}"


def parse_ranking(text: object) -> tuple[int, int, int] | None:
    return parse(f"d{text[1:]}") if isinstance(text, str) and text.startswith("r") else None


def parse(text: object) -> tuple[int, int, int] | None:
    """The experiment, number and token."""
    parts = _ID.fullmatch(text) if isinstance(text, str) else None
    return parts and (int(parts[1]), int(parts[2]), int(parts[3], 16))
