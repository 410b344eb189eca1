"""What every annealing result tells of its run, and the charts of it."""

import math
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from armwise.report import Chart, Result, Text
from armwise.report.colours import MUTED, colour
from armwise.report.numbers import amount
from armwise.report.plot import Axis, Line, Lines


@dataclass(frozen=True, eq=False)
class Trace:
    """The run at a few hundred moments: the temperature, the chain's energy, and the best energy so far."""

    seconds: np.ndarray
    steps: np.ndarray
    temperature: np.ndarray
    energy: np.ndarray
    best: np.ndarray

    def to_dict(self) -> dict[str, list[float | None]]:
        return {field.name: list(map(finite, getattr(self, field.name).tolist())) for field in fields(self)}


def finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


@dataclass(frozen=True, eq=False, repr=False)
class AnnealingResult(Result):
    """The base of the three results."""

    seconds: float
    """How long the search ran."""
    steps: int
    """How many steps it took."""
    interrupted: bool
    """Whether Ctrl-C ended it early."""
    trace: Trace
    """The course of the search, which the cooling curve shows."""

    def _run_dict(self) -> dict[str, Any]:
        trace = self.trace.to_dict()
        return {"seconds": self.seconds, "steps": self.steps, "interrupted": self.interrupted, "trace": trace}

    def _run_notes(self) -> list[Text]:
        spent = f"{self.steps:,} steps in {amount(self.seconds, 2)} s."
        if self.interrupted:
            return [Text(f"Interrupted after {spent} This is the best so far.", "warning")]
        return [Text(spent, "note")] if self.steps else []

    def _cooling_charts(self, noun: str) -> list[Chart]:
        charts = [Chart("cooling", "Cooling curve", plot=partial(_cooling, self.trace, noun))]
        if (self.trace.temperature > 0).any():
            charts.append(Chart("temperature", "Temperature", plot=partial(_temperature, self.trace)))
        return charts


def _cooling(trace: Trace, noun: str) -> Lines:
    lines = [Line("current", trace.steps, trace.energy, MUTED), Line("best", trace.steps, trace.best, colour(0))]
    # The first plunge would flatten the rest.
    later = trace.energy[len(trace.energy) // 20 :]
    height = later[np.isfinite(later)].max(initial=-math.inf) - trace.best[-1]
    axis = Axis(noun.capitalize())
    if height > 1e-9 * abs(trace.best[-1]):  # Less is rounding.
        axis = replace(axis, low=trace.best[-1] - 0.05 * height, high=trace.best[-1] + 1.3 * height)
    return Lines(Axis("Steps", "count"), axis, lines)


def _temperature(trace: Trace) -> Lines:
    return Lines(Axis("Steps", "count"), Axis(log=True), [Line("", trace.steps, trace.temperature, colour(1))])
