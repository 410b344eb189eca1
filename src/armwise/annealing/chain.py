"""The Metropolis loop, written once. It runs as plain Python, and Numba compiles it around compiled parts."""

from collections.abc import Callable
from typing import Any

import numpy as np

# A chain's tally: its energy, the lowest so far, whether the present state is that record and is yet to be saved,
# the count and the sum of the rises proposed, and the count of those accepted.
ENERGY, LOWEST, UNSAVED, RISES, RISEN, CLIMBS = range(6)
ROUNDING = 1e-13


def metropolis(
    propose: Callable[..., float],
    accept: Callable[..., None],
    reject: Callable[..., None],
    remember: Callable[..., None],
) -> Callable[..., None]:
    """Builds `sweep(walk, tally, temperatures, slack)`, which takes one step for each temperature.

    `walk` is whatever the four parts share. `propose(walk, step, temperature, energy)` gives the energy of a
    neighbouring state, and `accept(walk)` or `reject(walk)` follows. `remember(walk)` saves the last accepted state as
    the best; it is called only when the chain is about to leave a record behind, so a long descent copies nothing.

    The slack is the temperature times a standard exponential draw, so a rise is accepted with the probability
    exp(-rise / temperature). NaN is never accepted.
    """

    def sweep(walk: Any, tally: Any, temperatures: Any, slack: Any) -> None:
        energy = tally[ENERGY]
        for step in range(len(slack)):
            proposed = propose(walk, step, temperatures[step], energy)
            rise = proposed - energy
            counted = ROUNDING * abs(energy) < rise < np.inf
            if counted:
                tally[RISES] += 1
                tally[RISEN] += rise
            if not proposed <= energy + slack[step]:
                reject(walk)
                continue
            tally[CLIMBS] += counted
            if rise > 0 and tally[UNSAVED]:
                remember(walk)
                tally[UNSAVED] = 0.0
            accept(walk)
            tally[ENERGY] = energy = proposed
            if energy < tally[LOWEST]:
                tally[LOWEST], tally[UNSAVED] = energy, 1.0

    return sweep


class Chain:
    """A sweep with the state that it walks. Compiled sweeps take arrays, and plain ones are faster on lists."""

    def __init__(self, sweep: Callable[..., None], walk: Any, energy: float, random: np.random.Generator) -> None:
        self.sweep, self.walk, self.random = sweep, walk, random
        self.compiled = hasattr(sweep, "py_func")
        tally = [energy, energy, 1.0, 0.0, 0.0, 0.0]
        self.tally: Any = np.array(tally) if self.compiled else tally

    @property
    def energy(self) -> float:
        return float(self.tally[ENERGY])

    @property
    def lowest(self) -> float:
        return float(self.tally[LOWEST])

    @property
    def at_record(self) -> bool:
        """Whether the best state is the present one, and not the one that was last remembered."""
        return bool(self.tally[UNSAVED])

    def restart(self, energy: float) -> None:
        """Begins anew from a state that the caller has put in the walk."""
        self.tally[:] = [energy, energy, 1.0, 0.0, 0.0, 0.0]

    def advance(self, temperatures: np.ndarray, greedy: bool = False) -> None:
        slack = self.random.standard_exponential(len(temperatures)) * (0.0 if greedy else temperatures)
        if self.compiled:
            self.sweep(self.walk, self.tally, temperatures, slack)
        else:
            self.sweep(self.walk, self.tally, temperatures.tolist(), slack.tolist())

    def rises(self) -> tuple[float, float, float]:
        """The count and the sum of the rises proposed, and the count accepted, since the last call."""
        count, total, accepted = self.tally[RISES:]
        self.tally[RISES:] = [0.0, 0.0, 0.0]
        return float(count), float(total), float(accepted)
