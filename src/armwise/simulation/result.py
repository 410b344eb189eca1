"""The result of a simulation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from armwise.policies import Policy
from armwise.report import Document, Result
from armwise.simulation.methods import Method
from armwise.simulation.outcome import Outcome
from armwise.simulation.task import Job


@dataclass(frozen=True, repr=False, eq=False)
class PolicyResult:
    policy: Policy
    method: Method
    outcome: Outcome

    @property
    def regrets(self) -> np.ndarray:
        """Each run's pseudo-regret at the horizon."""
        return np.concatenate(self.outcome.last_regrets)

    @property
    def regret(self) -> float:
        return float(self.regrets.mean())

    @property
    def regret_se(self) -> float | None:
        return float(self.regrets.std(ddof=1) / np.sqrt(self.outcome.runs)) if self.outcome.runs > 1 else None


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Result):
    job: Job
    policies: tuple[PolicyResult, ...]

    def to_dict(self) -> dict[str, Any]:
        rows = [{"policy": str(one.policy), "regret": one.regret, "regret_se": one.regret_se} for one in self.policies]
        return {"policies": rows}

    def document(self) -> Document:
        return Document("Simulation", self.job.source.describe(), [])
