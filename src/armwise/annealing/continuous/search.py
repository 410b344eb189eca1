"""One chain over a function, fed by both kinds of proposal, and the descents that finish its work."""

import math
from contextlib import suppress

import numpy as np

from armwise.annealing.chain import Chain, metropolis
from armwise.annealing.continuous.descent import BudgetSpent, Objective, Precision, descend, zoom
from armwise.annealing.continuous.proposals import AdaptiveNormal, Jumps, folded
from armwise.annealing.cooling import Cooling
from armwise.annealing.run import Run

HOT, COLD = 0.1, 1e-4  # As multiples of the typical rise of a jump.
# The polish gets this many calls for each variable, within these shares of the budget.
POLISH_CALLS, POLISH_SHARES = 520, (0.03, 0.52)
COLLAPSED, LARGEST_CLOUD = 1e-3, 1000
HOPS, HOP_JUMPS = 2, 30


class Walk:
    """Proposes the next of its jumps or, while one is `drawn`, a point whose value is known already."""

    def __init__(self, objective: Objective) -> None:
        self.objective, self.function, self.current = objective, objective.function, objective.best.copy()
        self.ranges = list(zip(objective.low.tolist(), objective.high.tolist(), strict=True))
        self.jumps: list[tuple[int, float]] = []
        self.values: list[float] = []
        self.drawn: tuple[np.ndarray, float] | None = None
        self.place = 0.0

    def jumped(self, axis: int, distance: float) -> np.ndarray:
        """A jump that leaves at one bound comes back in at the other."""
        point, (low, high) = self.current.copy(), self.ranges[axis]
        place = point.item(axis) + distance * (high - low)
        if not low <= place <= high:
            place = min(high, max(low, place + (high - low if place < low else low - high)))
        point[axis] = self.place = place
        return point

    def propose(self, step: int, temperature: float, energy: float) -> float:
        if self.drawn:
            return self.drawn[1]
        values = self.values
        axis, distance = self.jumps[len(values)]
        values.append(value := float(self.function(self.jumped(axis, distance))))
        return value

    def accept(self) -> None:
        if self.drawn:
            self.current = self.drawn[0]
        else:
            self.current[self.jumps[len(self.values) - 1][0]] = self.place
            self.objective.offer(self.current, self.values[-1])

    def nothing(self) -> None:
        """A proposal leaves the current point alone, and the objective keeps the best."""


_sweep = metropolis(Walk.propose, Walk.accept, Walk.nothing, Walk.nothing)


class Search:
    def __init__(self, objective: Objective, run: Run, random: np.random.Generator) -> None:
        self.objective, self.run, self.random, self.dimensions = objective, run, random, len(objective.low)
        self.walk, self.jumps = Walk(objective), Jumps(self.dimensions, random)
        self.chain = Chain(_sweep, self.walk, objective.lowest, random)
        self.typical_rise = 0.0

    def _jump(self, count: int, temperature: float) -> list[float]:
        """Gives the values met."""
        budget, walk = self.run.budget, self.walk
        walk.jumps, walk.values, walk.drawn = self.jumps.draw(count), [], None
        while (done := len(walk.values)) < count and (size := min(count - done, budget.affordable())):
            try:
                self.chain.advance(np.full(size, temperature))
            finally:
                budget.spend(len(walk.values) - done)
        self.run.note(temperature, self.chain.energy, self.objective.lowest)
        return walk.values

    def _draw(self, normal: AdaptiveNormal, temperature: float) -> None:
        """The normal distribution learns from all its draws, and offers the chain the best."""
        points = self.objective.placed(normal.draw())
        values = self.objective.measure(points, self.run.budget)
        normal.learn(values)
        self.walk.drawn = points[best := values.argmin()], values.item(best)
        self.chain.advance(np.array([temperature]))

    def _descend(self, start: np.ndarray, share: float, precision: Precision = "full") -> None:
        height = 1e-3 * self.typical_rise or 1.0
        descend(self.objective, start, self.objective.span, height, self.run.budget.part(share), precision)

    def _anneal(self, cooling: Cooling, polish: bool) -> None:
        budget, objective = self.run.budget, self.objective
        normal = AdaptiveNormal(self.dimensions, 12 + int(9 * math.log(self.dimensions)), self.random)
        temperatures = cooling.between(HOT, COLD)(np.linspace(0, 1, 201)).tolist()
        least, most = POLISH_SHARES if polish else (0, 0)
        while True:
            spent = budget.spent
            spent /= 1 - min(most, max(least, POLISH_CALLS * self.dimensions * spent / budget.taken))
            if spent >= 1:
                return
            temperature = temperatures[int(200 * spent)] * (1.0 if callable(cooling.schedule) else self.typical_rise)
            self._draw(normal, temperature)
            values, energy = self._jump(normal.size, temperature), self.chain.energy
            if rises := sorted([value - energy for value in values if energy < value < math.inf]):
                self.typical_rise += 0.3 * (rises[len(rises) // 2] - self.typical_rise)
            if normal.width < COLLAPSED:
                if polish:
                    self._descend(objective.placed(folded(normal.centre)), 0.1, "rough")
                normal = AdaptiveNormal(self.dimensions, min(2 * normal.size, LARGEST_CLOUD), self.random)

    def _hop(self) -> None:
        """Descends from the long jump that rose least for its length, which may well lie in another valley."""
        objective, walk = self.objective, self.walk
        walk.current, before = objective.best.copy(), objective.lowest
        self.chain.restart(before)
        lower = before - 1e-9 * self.typical_rise
        left = self.run.budget.steps - self.run.budget.taken
        self._jump(int(min(HOP_JUMPS * self.dimensions, left / 3)), 0.0)
        slopes = [
            ((value - before) / distance**2, axis, distance)
            for (axis, distance), value in zip(walk.jumps, walk.values, strict=False)
            if abs(distance) > 0.003 and math.isfinite(value)
        ]
        if slopes and objective.lowest > lower:
            self._descend(walk.jumped(*min(slopes)[1:]), 0.5, "rough")
        if objective.lowest < lower:
            self._descend(objective.best, 0.7)

    def solve(self, cooling: Cooling, polish: bool) -> None:
        with suppress(BudgetSpent):
            self._anneal(cooling, polish)
        if not polish:
            return
        self._descend(self.objective.best, 0.75)
        zoom(self.objective, self.typical_rise, self.run.budget.part(0.9))
        zoomed = self.objective.lowest
        for _ in range(HOPS):
            self._hop()
        if self.objective.lowest < zoomed:
            zoom(self.objective, self.typical_rise, self.run.budget.part(0.9))
        self._descend(self.objective.best, 1.0, "central")
