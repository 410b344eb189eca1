"""Why a request failed, as a status, a sentence and the field at fault."""

import logging
import re
import time
from collections.abc import Collection
from functools import lru_cache
from typing import get_args

import msgspec

from armwise.errors import InputError, suggestion
from armwise.live.errors import ConflictError, UnknownError

log = logging.getLogger("armwise.service")


class ErrorReply(msgspec.Struct):
    """A refused request, or a refused item of a batch."""

    error: str
    status: int
    field: str | None = None


class RefusalError(Exception):
    """A request that the service itself turns down."""

    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.field = field

    def __reduce__(self) -> tuple[type["RefusalError"], tuple[int, str, str | None]]:
        return RefusalError, (self.status, str(self), self.field)  # A worker may raise one.


STATUSES = {UnknownError: 404, ConflictError: 409, InputError: 400, OSError: 503}


def problem(error: BaseException, fields: Collection[str] = ()) -> ErrorReply:
    """`fields` are the request's. The library may fault an option that the request does not have."""
    status = getattr(error, "status", None) or next((n for kind, n in STATUSES.items() if isinstance(error, kind)), 500)
    if status == 500:
        log.error("A request failed unexpectedly.", exc_info=error)
        return ErrorReply("The server failed unexpectedly. Its log has the cause.", 500)
    if isinstance(error, OSError):
        warn_each_minute(str(error), minute=time.monotonic() // 60)
    field = getattr(error, "field", None)
    return ErrorReply(str(error), status, field if isinstance(error, RefusalError) or field in fields else None)


@lru_cache(maxsize=16)
def warn_each_minute(message: str, minute: float) -> None:
    """Logs a message once a minute, since an outage or a wrong set-up fails every request alike."""
    log.warning(message)


def malformed(error: Exception, shape: type[msgspec.Struct]) -> RefusalError:
    """Rewords the decoder's complaint about a request so that it starts from the field."""
    if not isinstance(error, msgspec.ValidationError):
        return RefusalError(400, f"The body is not valid JSON ({error}). Send one JSON object, in UTF-8.", "body")
    complaint, _, place = str(error).partition(" - at `$")
    place = place.strip(".`")
    named = re.fullmatch(r"Object (missing required|contains unknown) field `(.*)`", complaint, re.DOTALL)
    if named is None:
        return RefusalError(400, f"{place or 'body'}: {complaint.replace('`', '')}.", place or "body")
    name = named[2][:100]
    field = f"{place}.{name}".lstrip(".")
    if named[1] == "missing required":
        return RefusalError(400, f"The field {field!r} is missing. Add it to the request.", field)
    if holder := shape.__annotations__.get(place.partition("[")[0]):
        shape = next(iter(_records_in(holder)), shape)
    return RefusalError(400, f"Unknown field {field!r}. {suggestion(name, shape.__struct_fields__)}", field)


def _records_in(annotation: object) -> list[type[msgspec.Struct]]:
    """The records that a field holds, such as the items of a batch or the options of a metric."""
    if isinstance(annotation, type) and issubclass(annotation, msgspec.Struct):
        return [annotation]
    return [record for part in get_args(annotation) for record in _records_in(part)]
