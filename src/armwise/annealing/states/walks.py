"""The parts of a chain over a user's states, as plain Python or compiled around their Numba functions."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from armwise.annealing.chain import Chain, metropolis
from armwise.annealing.states.moves import Mover, caller

# A walk is `(states, random, edits)`. These are the places in `states`.
CURRENT, TRIAL, BEST = range(3)


def _sweep(mover: Mover, duplicate: Callable[[Any], Any], prepared: Callable[[Any], Any]) -> Any:
    """`duplicate` copies a state, and `prepared` compiles a function or leaves it as it is."""
    energy, apply, move = mover.energy, mover.apply, prepared(caller(mover.move, mover.takes))

    def returns_state(walk: Any, step: int, temperature: float, level: float) -> float:
        states = walk[0]
        states[TRIAL] = move(duplicate(states[CURRENT]), walk[1], temperature)
        return float(energy(states[TRIAL]))

    def returns_nothing(walk: Any, step: int, temperature: float, level: float) -> float:
        states = walk[0]
        states[TRIAL] = duplicate(states[CURRENT])
        move(states[TRIAL], walk[1], temperature)
        return float(energy(states[TRIAL]))

    def returns_change(walk: Any, step: int, temperature: float, level: float) -> float:
        states = walk[0]
        states[TRIAL] = duplicate(states[CURRENT])
        return level + float(move(states[TRIAL], walk[1], temperature))

    def returns_both(walk: Any, step: int, temperature: float, level: float) -> float:
        states = walk[0]
        states[TRIAL], change = move(duplicate(states[CURRENT]), walk[1], temperature)
        return level + float(change)

    def returns_edit(walk: Any, step: int, temperature: float, level: float) -> float:
        change, walk[2][0] = move(walk[0][CURRENT], walk[1], temperature)
        return level + float(change)

    def take_trial(walk: Any) -> None:
        walk[0][CURRENT] = walk[0][TRIAL]

    def take_edit(walk: Any) -> None:
        apply(walk[0][CURRENT], walk[2][0])  # type: ignore[misc]

    def drop(walk: Any) -> None:
        """The current state was never touched."""

    def remember(walk: Any) -> None:
        walk[0][BEST] = duplicate(walk[0][CURRENT])

    propose = {
        "state": returns_state,
        "nothing": returns_nothing,
        "change": returns_change,
        "both": returns_both,
        "edit": returns_edit,
    }[mover.form]
    return prepared(metropolis(*map(prepared, (propose, take_edit if apply else take_trial, drop, remember))))


@lru_cache(32)
def _compiled_sweep(mover: Mover, is_array: bool) -> Any:
    """Kept in memory only: Numba freezes a function's globals, so its source does not identify it."""
    import numba

    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True)
    inlined = numba.njit(nogil=True, forceinline=True, no_cfunc_wrapper=True)
    duplicate = inlined((lambda state: state.copy()) if is_array else (lambda state: state))
    return compiled(_sweep(mover, duplicate, inlined).py_func)


def _compiled_chain(mover: Mover, state: Any, level: float, moves: Any, slack: Any) -> Chain | None:
    """None where Numba cannot give all the states one type."""
    from numba.core.errors import NumbaError
    from numba.typed import List

    is_array = isinstance(state, np.ndarray)
    edit = caller(mover.move, mover.takes)(state, np.random.default_rng(0), 1.0)[1] if mover.apply else 0
    try:
        states = List([state.copy() if is_array else state for _ in range(3)])
        chain = Chain(_compiled_sweep(mover, is_array), (states, moves, List([edit])), level, slack)
        chain.advance(np.empty(0))
    except NumbaError:
        return None
    return chain


def new_chain(mover: Mover, state: Any, level: float, duplicate: Callable[[Any], Any], seed: int | None) -> Chain:
    moves, slack = np.random.default_rng(seed).spawn(2)
    functions = (mover.energy, mover.move, mover.apply or mover.move)
    # A whole number as the first state would have Numba cut every later one down to a whole number.
    if all(hasattr(function, "py_func") for function in functions) and isinstance(state, np.ndarray | float):
        chain = _compiled_chain(mover, state, level, moves, slack)
        if chain:
            return chain
    states = [duplicate(state), None, duplicate(state)]
    return Chain(_sweep(mover, duplicate, lambda plain: plain), (states, moves, [None]), level, slack)
