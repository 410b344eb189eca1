"""The ways in which a request to a live experiment can fail, beyond plain bad input."""

from armwise.errors import InputError


class UnknownError(InputError):
    """The store has no such experiment, arm, decision or unit."""


class ConflictError(InputError):
    """The request contradicts what the store already holds."""


class StoreUnavailableError(OSError):
    """The store could not be reached or written. Nothing was acknowledged, and the call is safe to repeat."""
