"""What a policy's compiled methods receive. The engine supplies views of its own memory with these attributes."""

from typing import Any, NamedTuple, Protocol

from armwise.kernels.random import Stream

Constants = Any  # A method's `self`, where it holds more than the parameters: the constants that `rule` adds.


class Numbers(Protocol):
    """An array of numbers of a fixed length."""

    def __getitem__(self, index: int, /) -> float: ...

    def __len__(self) -> int: ...


class State(Numbers, Protocol):
    """Numbers that a policy keeps: its declared fields by name, and its slots by index."""

    def __getattr__(self, name: str, /) -> float: ...

    def __setattr__(self, name: str, value: float, /) -> None: ...

    def __setitem__(self, index: int, value: float, /) -> None: ...


class Arm(State, Protocol):
    """An `Arm` is one arm as a policy sees it. The engine keeps these attributes, and the policy its own `fields`."""

    pulls: float
    """Counts the arm's rewards so far."""
    total: float
    """Holds the sum of those rewards."""
    mean: float
    """Holds total / pulls, and is infinite until the arm has a reward."""
    uncertainty: float
    """Holds 1 / √pulls, the mean's standard error if the noise is 1. It is huge but finite until the first reward."""
    log_pulls: float
    """Holds the natural logarithm of `pulls`."""
    value: float
    """Gives the arm's worth per unit of reward."""


class Arms(Protocol):
    """`Arms` holds all the arms, by position."""

    def __getitem__(self, position: int, /) -> Arm: ...

    def __len__(self) -> int: ...


class Now(NamedTuple):
    """`Now` is the moment of a choice or a reward, as a policy sees it."""

    round: float
    """Counts the rewards seen, plus one. A policy that forgets counts only what it remembers."""
    log_round: float
    """Holds the natural logarithm of `round`."""
    remaining: float
    """Holds the horizon less the rewards seen. It is at least 1, and infinite without a horizon."""
    pending: float
    """Counts the choices whose rewards have not arrived."""
    arms: float
    """Counts the arms."""
    position: int
    """Gives the position of the arm that the method was given, from 0."""
    random: Stream
    """Holds this run's random stream, for the samplers in `armwise.random`."""
    shared: State
    """Holds this run's `shared` and `tallies` fields, and its shared slots."""
    context: Numbers
    """Holds the context's features, by index."""
