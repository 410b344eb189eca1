"""Drives chains through a budget, with a trace, a progress bar and a Ctrl-C that keeps the best so far."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from armwise.annealing.chain import Chain
from armwise.annealing.cooling import Cooling, constant
from armwise.annealing.result import Trace
from armwise.errors import number, whole_number
from armwise.progress import progress_bar

BATCH_SECONDS = 0.01
TRACE_POINTS = 300
# The pilot run: its most stages, the share of the budget for each, and the factor between their temperatures.
STAGES, STAGE_SHARE, STAGE_FACTOR = 24, 0.004, 3.0
FLUID = 0.3  # A chain is hot enough once it accepts this share of the rises.


class Budget:
    """Seconds from now and steps, whichever ends first. Either may be infinite."""

    def __init__(self, seconds: float, steps: float, whole: "Budget | None" = None) -> None:
        self.seconds, self.steps, self.whole = seconds, steps, whole
        self.began, self.taken = time.perf_counter(), 0
        self._counting = threading.Lock()

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.began

    @property
    def spent(self) -> float:
        if self.seconds <= 0 or self.steps <= 0:
            return 1.0
        return min(1.0, max(self.elapsed / self.seconds, self.taken / self.steps))

    def affordable(self) -> int:
        """How many more steps to take before looking at the clock again, judging by the pace so far."""
        if self.seconds == math.inf:
            return int(self.steps - self.taken)
        if (elapsed := self.elapsed) >= self.seconds:
            return 0
        return int(min(self.steps - self.taken, 1 + self.taken * min(4, (self.seconds / max(elapsed, 1e-9) - 1) / 2)))

    def spend(self, steps: int) -> None:
        with self._counting:
            self.taken += steps
        if self.whole:
            self.whole.spend(steps)

    def part(self, share: float = 1.0, *, least: int = 0, most: float = math.inf, among: int = 1) -> "Budget":
        """A share of what is left. `among` threads spend the same seconds, and split the steps."""
        left = self.steps - self.taken
        steps = min(left, most, max(least, float(np.floor(left * share / among))))
        return Budget((self.seconds - self.elapsed) * share, steps, self)


@dataclass(frozen=True)
class Limits:
    """The options that all entry points share, checked."""

    seconds: float
    steps: float
    seed: int | None
    progress: bool | None

    @classmethod
    def of(
        cls, seconds: float | None, steps: int | None, usual_steps: int, seed: int | None, progress: bool | None
    ) -> "Limits":
        unstated = usual_steps if seconds is None else math.inf
        return cls(
            math.inf if seconds is None else number("seconds", seconds, 0),
            unstated if steps is None else whole_number("steps", steps),
            None if seed is None else whole_number("seed", seed),
            progress,
        )

    @property
    def empty(self) -> bool:
        return self.seconds == 0 or self.steps == 0


class Run:
    def __init__(self, limits: Limits) -> None:
        self.limits, self.budget = limits, Budget(limits.seconds, limits.steps)
        self.interrupted = self.stopping = False
        self._points: list[tuple[float, int, float, float, float]] = []
        self._next_point, self._lowest = 0.0, math.inf
        self._show: Callable[[float], None] = lambda spent: None

    @contextmanager
    def running(self, label: str) -> Iterator[None]:
        """Starts the clock. Ctrl-C ends the block quietly; no signal handler is needed, so any thread may call."""
        self.budget = Budget(self.limits.seconds, self.limits.steps)
        try:
            with progress_bar(label, self.limits.progress) as self._show:
                yield
        except KeyboardInterrupt:
            self.interrupted = True

    def note(self, temperature: float, energy: float, lowest: float) -> None:
        self._lowest, spent = min(self._lowest, lowest), self.budget.spent
        if spent >= self._next_point:
            self._points.append((self.budget.elapsed, self.budget.taken, temperature, energy, self._lowest))
            self._next_point = spent + 1 / TRACE_POINTS
            self._show(spent)

    def cool(
        self,
        chain: Chain,
        cooling: Callable[[np.ndarray], np.ndarray],
        budget: Budget,
        *,
        greedy: bool = False,
        traced: bool = True,
        size: int = 1,
    ) -> None:
        """Spends the budget in batches. Their sizes follow the clock, but under a budget of steps change no result."""
        pace = 0.0
        longest = min(BATCH_SECONDS, budget.seconds / 20, self.budget.seconds / TRACE_POINTS)
        while not self.stopping and budget.spent < 1:
            size = int(min(size, budget.steps - budget.taken, self.budget.steps / TRACE_POINTS + 1 if traced else size))
            began, ahead = budget.elapsed, np.arange(size)
            spent = np.maximum((budget.taken + ahead) / budget.steps, (began + pace * ahead) / budget.seconds)
            temperatures = cooling(np.minimum(spent, 1))
            chain.advance(temperatures, greedy)
            budget.spend(size)
            pace = (budget.elapsed - began) / size
            size = min(4 * size, 1 + int(longest / max(pace, 1e-9)))
            if traced:
                self.note(float(temperatures[-1]), chain.energy, chain.lowest)

    def find_temperatures(self, chain: Chain, cooling: Cooling) -> Cooling:
        """A quick pilot run. Hot is where the chain stops flowing, and cold where it accepts no rise at all."""

        def stage(temperature: float, greedy: bool = False) -> tuple[float, float, float]:
            self.cool(chain, constant(temperature), self.budget.part(STAGE_SHARE, least=10), greedy=greedy)
            return chain.rises()

        if cooling.settled:
            return cooling
        temperature = cooling.hot
        if math.isnan(temperature):
            rises = risen = 0.0
            while not rises and self.budget.spent < 1:
                rises, risen, _ = stage(1.0, greedy=True)
            temperature = risen / rises if rises else 1.0
        hot = first = temperature
        for _ in range(STAGES):
            rises, _, climbs = stage(temperature)
            if rises and not climbs:
                break
            if climbs > FLUID * rises:
                hot = temperature
            temperature /= STAGE_FACTOR
        # A move that shrinks with the temperature never freezes, and gives no sign of where the work is done.
        return cooling.between(hot if hot > temperature * STAGE_FACTOR**3 or not climbs else first, temperature)

    def record(self, lowest: float) -> dict[str, Any]:
        """Closes the trace on the result. Gives the fields that every `AnnealingResult` has."""
        seconds, steps = self.budget.elapsed, self.budget.taken
        temperature = self._points[-1][2] if self._points else math.nan
        columns = np.array([*self._points, (seconds, steps, temperature, lowest, lowest)]).T
        return {"seconds": seconds, "steps": steps, "interrupted": self.interrupted, "trace": Trace(*columns)}
