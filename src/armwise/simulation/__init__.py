"""Compare policies on simulated arms."""

from armwise.simulation.api import simulate
from armwise.simulation.result import Simulation

__all__ = ["Simulation", "simulate"]
