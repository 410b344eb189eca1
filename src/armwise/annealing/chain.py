"""The Metropolis loop, written once. It runs as plain Python, and Numba compiles it around compiled parts."""

from collections.abc import Callable
from typing import Any

import numpy as np

# A chain's tally: its energy now, the lowest so far, and counts of the steps that would have raised it and that did.
ENERGY, LOWEST, RISES, CLIMBS = range(4)


def new_tally(energy: float) -> np.ndarray:
    return np.array([energy, energy, 0.0, 0.0])


def metropolis(
    propose: Callable[..., float],
    accept: Callable[..., None],
    reject: Callable[..., None],
    remember: Callable[..., None],
) -> Callable[..., None]:
    """Builds `sweep(walk, tally, slack)`, which takes one step for each entry of `slack`.

    `walk` is whatever the four parts share. `propose(walk, step, energy)` gives the energy of a neighbouring state,
    and `accept(walk)` or `reject(walk)` follows. `remember(walk)` saves the last accepted state as the best; it is
    called only when the chain is about to leave a record behind, so a long descent copies nothing.

    The slack is the temperature times a standard exponential draw, so a rise is accepted with the probability
    exp(-rise / temperature). NaN is never accepted.
    """

    def sweep(walk: Any, tally: np.ndarray, slack: Any) -> None:
        energy, lowest = float(tally[ENERGY]), float(tally[LOWEST])
        rises = climbs = 0
        unsaved = False
        for step in range(len(slack)):
            proposed = propose(walk, step, energy)
            rising = proposed > energy
            rises += rising
            if not proposed <= energy + slack[step]:
                reject(walk)
                continue
            if rising:
                climbs += 1
                if unsaved:
                    remember(walk)
                    unsaved = False
            accept(walk)
            energy = proposed
            if energy < lowest:
                lowest, unsaved = energy, True
        if unsaved:
            remember(walk)
        tally[ENERGY], tally[LOWEST] = energy, lowest
        tally[RISES] += rises
        tally[CLIMBS] += climbs

    return sweep
