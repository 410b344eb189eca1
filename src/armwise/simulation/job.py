"""What a simulation was asked to do."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from armwise.policies import Problem
from armwise.simulation.source import Source


@dataclass(frozen=True, eq=False)
class Job:
    """All that the policies of one comparison share."""

    source: Source
    problem: Problem
    horizon: int
    runs: int
    seed: int
    batch: int
    delay: int
    marks: np.ndarray  # The rounds after which the curves have a point.
    keeps_runs: bool = False  # Each run's pulls and totals are kept, by arm.

    @cached_property
    def steady(self) -> bool:
        """Says whether a run's regret follows from its counts of plays."""
        hindsight = self.source.hindsight(self.marks, self.problem.values)
        return hindsight is None and not self.source.world(self.horizon).move

    @property
    def waiting(self) -> int:
        """The most rewards that are outstanding at once."""
        return min(self.batch + self.delay, self.horizon)
