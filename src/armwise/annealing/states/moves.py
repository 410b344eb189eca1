"""Learns how a user's move is called and what it returns, and how their state is copied."""

import copy
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Number, Real
from operator import methodcaller
from typing import Any, Literal

import numpy as np

from armwise.errors import InputError

CHECKED_MOVES = 5
# What a move returns: the new state, nothing, the change in energy, the new state and the change, or the change and an
# edit for `apply`.
Form = Literal["state", "nothing", "change", "both", "edit"]
# What a move takes after the state.
Takes = Literal["", "random", "temperature", "random temperature", "temperature random"]
_TEMPERATURE_NAMES = ("temperature", "temp", "t")


def _is_frozen(value: Any) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(_is_frozen, value))
    return isinstance(value, Number | np.bool_ | str | bytes | None)


def copier(state: Any) -> Callable[[Any], Any]:
    """The cheapest copy that shares nothing which a move could change."""
    if _is_frozen(state):
        return lambda same: same
    if isinstance(state, np.ndarray) and not state.dtype.hasobject:
        return methodcaller("copy")
    if type(state) in (list, set, dict, bytearray) and state:
        items = state.values() if isinstance(state, dict) else state
        if all(map(_is_frozen, items)):
            return methodcaller("copy")
        if type(state) is list and all(type(row) is list and row and all(map(_is_frozen, row)) for row in state):
            return lambda rows: [row.copy() for row in rows]
    return copy.deepcopy


def _positional(move: Callable[..., Any]) -> Callable[..., Any]:
    """A move that takes `rng` or `temperature` by name alone, as `functools.partial` often leaves it, wrapped."""
    try:
        parameters = inspect.signature(move).parameters
    except ValueError:
        return move
    wanted = [name for name in ("rng", "temperature") if name in parameters]
    if not any(parameters[name].kind == inspect.Parameter.KEYWORD_ONLY for name in wanted):
        return move
    if isinstance(move, partial):
        wanted = [name for name in wanted if name not in move.keywords]

    def by_name(state: Any, rng: np.random.Generator, temperature: float) -> Any:
        given = {"rng": rng, "temperature": temperature}
        return move(state, **{name: given[name] for name in wanted})

    return by_name


def arguments(move: Callable[..., Any]) -> Takes:
    try:
        parameters = list(inspect.signature(getattr(move, "py_func", move)).parameters.values())[1:]
    except ValueError:
        return ""
    takes = [
        "temperature" if parameter.name.lower() in _TEMPERATURE_NAMES else "random"
        for parameter in parameters
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
        and (parameter.default is parameter.empty or parameter.name in ("rng", "temperature"))
    ]
    if len(takes) > 2:
        raise InputError("move takes too many arguments. Write move(state), and add rng or temperature if needed.")
    known: dict[str, Takes] = {"": "", "random": "random", "temperature": "temperature"}
    known |= {"temperature random": "temperature random"}
    return known.get(" ".join(takes), "random temperature")


def caller(move: Callable[..., Any], takes: Takes) -> Callable[[Any, np.random.Generator, float], Any]:
    """The move as a function of all three arguments."""
    callers: dict[Takes, Callable[[Any, np.random.Generator, float], Any]] = {
        "": lambda state, random, temperature: move(state),
        "random": lambda state, random, temperature: move(state, random),
        "temperature": lambda state, random, temperature: move(state, temperature),
        "temperature random": lambda state, random, temperature: move(state, temperature, random),
    }
    return callers.get(takes) or (lambda state, random, temperature: move(state, random, temperature))


def measured(energy: Callable[[Any], Any], state: Any) -> float:
    value = energy(state)
    if not hasattr(value, "__float__") or np.ndim(value) or np.iscomplexobj(value):
        raise InputError(f"energy must return one number; it returned {value!r:.80}.")
    return float(value)


def _form(state: Any, returned: Any) -> Form:
    if returned is None:
        return "nothing"
    if isinstance(returned, Real):
        return "state" if isinstance(state, Number) else "change"
    paired = type(returned) is tuple and len(returned) == 2 and isinstance(returned[1], Real)
    if paired and isinstance(state, tuple | list | np.ndarray) and len(state) == 2:
        # The state may itself be a pair.
        paired = np.iterable(returned[0]) and (not np.iterable(state[0]) or not isinstance(state[1], Real))
    return "both" if paired else "state"


@dataclass(frozen=True)
class Mover:
    energy: Callable[[Any], Any]
    move: Callable[..., Any]
    apply: Callable[[Any, Any], Any] | None
    takes: Takes
    form: Form


def examine(
    state: Any,
    level: float,
    energy: Callable[[Any], Any],
    move: Callable[..., Any],
    apply: Callable[[Any, Any], Any] | None,
    duplicate: Callable[[Any], Any],
) -> Mover:
    """Tries the move on copies. A wrong change in energy would mislead the whole run, so it is refused here."""
    move = _positional(move)
    takes, random, forms = arguments(move), np.random.default_rng(0), set()
    for _ in range(CHECKED_MOVES):
        moved = duplicate(state)
        returned = caller(move, takes)(moved, random, 1.0)
        form = "edit" if apply else _form(state, returned)
        if form in ("nothing", "change") and _is_frozen(state):
            raise InputError(f"A {type(state).__name__} cannot be changed in place, so move must return the new state.")
        forms.add(form)
        if len(forms) > 1:
            raise InputError(
                "move returns different kinds of thing from call to call. "
                "Where it makes no move, return the state as it is, or a change of 0."
            )
        if form in ("state", "nothing"):
            continue
        if apply:
            if not (isinstance(returned, tuple) and len(returned) == 2 and isinstance(returned[0], Real)):
                raise InputError("With apply, move must return the change in energy and the edit, as a pair.")
            change = returned[0]
            apply(moved, returned[1])
        else:
            moved, change = returned if form == "both" else (moved, returned)
        if not math.isfinite(level):
            raise InputError("A move that returns its change in energy needs a first state with a finite energy.")
        actual = measured(energy, moved) - level
        if math.isfinite(change) and not math.isclose(change, actual, rel_tol=1e-4, abs_tol=1e-6 * abs(level) + 1e-12):
            raise InputError(
                f"move reported a change in energy of {change:g}, but the energy changed by {actual:g}. "
                "Return the new energy minus the old, or return no change and let energy be called."
            )
    return Mover(energy, move, apply, takes, form)
