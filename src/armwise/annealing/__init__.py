"""Simulated annealing: `anneal` for any state, `minimize` for continuous functions, `tour` for routes.

All three run the loop in `chain` under the budget in `run`. Names are imported on first use, so that plain Python
functions never wait for Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from armwise.annealing.continuous.solver import Minimum as Minimum
    from armwise.annealing.continuous.solver import minimize as minimize
    from armwise.annealing.states.solver import Annealed as Annealed
    from armwise.annealing.states.solver import anneal as anneal
    from armwise.annealing.tours.result import Tour as Tour
    from armwise.annealing.tours.solver import tour as tour
    from armwise.annealing.tours.solver import tour_length as tour_length

_HOMES = {
    "Annealed": "states.solver",
    "Minimum": "continuous.solver",
    "Tour": "tours.result",
    "anneal": "states.solver",
    "minimize": "continuous.solver",
    "tour": "tours.solver",
    "tour_length": "tours.solver",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
