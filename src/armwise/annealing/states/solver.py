"""`anneal`."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from armwise.annealing.cooling import Cooling, Schedule
from armwise.annealing.result import AnnealingResult, finite
from armwise.annealing.run import Limits, Run
from armwise.annealing.states.moves import copier, examine, measured
from armwise.annealing.states.walks import BEST, CURRENT, new_chain
from armwise.errors import InputError
from armwise.report import Document, Text

USUAL_STEPS = 100_000
State = TypeVar("State")


@dataclass(frozen=True, eq=False, repr=False)
class Annealed(AnnealingResult, Generic[State]):
    """An `Annealed` is the result of `anneal`: the best state seen, and its energy.

    `hot` and `cold` are the ends of the schedule, where it has any.
    """

    state: State
    energy: float
    hot: float | None
    cold: float | None
    warning: str | None = None

    def to_dict(self) -> dict[str, Any]:
        from msgspec import json

        plain = json.encode(self.state, enc_hook=lambda part: part.tolist() if hasattr(part, "tolist") else repr(part))
        found = {"energy": finite(self.energy), "state": json.decode(plain), "hot": self.hot, "cold": self.cold}
        return found | {"warning": self.warning} | self._run_dict()

    def document(self) -> Document:
        lead = Text(f"The lowest energy found is {self.energy:,.10g}.", "lead")
        state = Text(f"State: {self.state!r:.300}")
        cautions = [Text(self.warning, "warning")] if self.warning else []
        return Document("Annealing", "", [lead, state, *cautions, *self._run_notes(), *self._cooling_charts("energy")])


def anneal(
    state: State,
    energy: Callable[[State], float],
    move: Callable[..., Any],
    *,
    seconds: float | None = None,
    steps: int | None = None,
    seed: int | None = 0,
    schedule: Schedule = "geometric",
    hot: float | None = None,
    cold: float | None = None,
    apply: Callable[[State, Any], object] | None = None,
    copy: Callable[[State], State] | None = None,
    progress: bool | None = None,
) -> Annealed[State]:
    """Looks for the state with the lowest energy, by random moves from `state`, which is left unchanged.

    `move(state)` may also take `rng`, a NumPy generator, and `temperature`. It gets a copy of the state. It returns
    the new state, or changes the copy and returns nothing or the change in energy, or returns `(state, change)`.
    With `apply`, nothing is copied: `move` leaves the state alone and returns `(change, edit)`, and
    `apply(state, edit)` carries out the edits that are accepted.

    If the functions are compiled with `numba.njit` and the state is an array, the whole loop is compiled.

    Parameters
    ----------
    seconds, steps
        The budget; with both, whichever ends first. By default, 100,000 steps.
    seed
        With `steps` alone, the same seed gives the same result. `None` draws a new one.
    schedule
        How the temperature falls: `geometric`, `linear`, `reciprocal`, `logarithmic`, or a function of the share spent.
    hot, cold
        The first and last temperatures. A short pilot run finds those that are left out.
    copy
        A function that copies a state, in place of the one that suits its type.
    progress
        Whether to show a progress bar; by default, only on a terminal.

    Examples
    --------
    >>> anneal(10, lambda n: abs(n - 3), lambda n, rng: n + int(rng.choice([-1, 1])), steps=500).state
    3
    """
    run, cooling = Run(Limits.of(seconds, steps, USUAL_STEPS, seed, progress)), Cooling.of(schedule, hot, cold)
    if not (callable(energy) and callable(move)):
        raise InputError("energy and move must be functions: call anneal(state, energy, move).")
    duplicate = copy or copier(state)
    best, lowest = duplicate(state), measured(energy, state)
    if math.isnan(lowest):
        raise InputError("The energy of the first state is NaN. Start from a state whose energy is a number.")
    warning = None
    if not run.limits.empty:
        mover = examine(state, lowest, energy, move, apply, duplicate)
        chain = new_chain(mover, state, lowest, duplicate, run.limits.seed)
        with run.running("Annealing"):
            cooling = run.find_temperatures(chain, cooling)
            run.cool(chain, cooling, run.budget.part())
        best = chain.walk[0][CURRENT if chain.at_record else BEST]
        # A sum of changes drifts by rounding.
        first, summed = lowest, mover.form not in ("state", "nothing")
        lowest = measured(energy, best) if summed or run.interrupted else chain.lowest
        drift = abs(lowest - chain.lowest)
        if summed and not run.interrupted and drift > 1e-3 * max(abs(first), abs(lowest), 1e-6):
            warning = (
                f"The changes that move reported add up to an energy of {chain.lowest:g}, but the state has "
                f"{lowest:g}, so the search was misled. Correct the change, or return none and let energy be called."
            )
            warnings.warn(warning, RuntimeWarning, stacklevel=2)
    ends = finite(cooling.hot), finite(cooling.cold)
    return Annealed(**run.record(lowest), state=best, energy=lowest, hot=ends[0], cold=ends[1], warning=warning)
