"""What a user may say about the arms, and what comes of it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from armwise.arms import PerArm
from armwise.errors import InputError
from armwise.simulation.source import Source

OF_REWARDS = ("rewards", "noise", "noises", "levels", "drift", "switch")  # No use where arms bring their own rewards.


class ArmOptions(NamedTuple):
    rewards: str | None
    noise: Any  # This and the next three are as the user gave them.
    levels: Any
    drift: Any
    switch: Any
    features: int | None
    horizon: int | None
    reading: Mapping[str, Any]  # How to read a table; only the options that were given.
    noises: PerArm | None = None  # In place of `noise`, one for each arm.

    def refuse(self, case: str, *names: str, reading_but: tuple[str, ...] | None = ()) -> None:
        """An option that would have no effect is an error, so that nobody believes that it had one."""
        given = [name for name in names if getattr(self, name) is not None]
        if reading_but is not None:
            given += [name for name in self.reading if name not in reading_but]
        if given:
            name, which = ("noise", "for each arm ") if given[0] == "noises" else (given[0], "")
            raise InputError.about(name, f"{which}does not apply to {case}. Leave it out.")


class Problems(NamedTuple):
    """A matrix of problems as it was read from a file."""

    means: Any  # [problem, arm]
    names: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Arms(NamedTuple):
    source: Source
    notes: tuple[str, ...] = ()
    values: PerArm | None = None  # Where the table itself gives them.
