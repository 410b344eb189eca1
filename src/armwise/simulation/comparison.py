"""The figures of a simulation, from which its summary and charts are made."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from armwise.errors import one_of, whole_number
from armwise.policies import Policy
from armwise.simulation.job import Job
from armwise.simulation.lai_robbins import lai_robbins
from armwise.simulation.one_run import OneRun
from armwise.simulation.policy_result import PolicyResult, standard_error
from armwise.simulation.sweeps import Sweep

MOST_POLICIES_ALL_PAIRS = 12
Which = str | int | Policy | PolicyResult


class Difference(NamedTuple):
    """A `Difference` says how much more `policy` loses than `against`, with the error of runs taken in pairs."""

    policy: str
    against: str
    difference: float
    difference_se: float | None


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    job: Job
    policies: tuple[PolicyResult, ...]
    """Each policy's figures, in the order given."""
    notes: tuple[str, ...] = ()
    """What was assumed about the arms, and what to keep in mind."""
    sweeps: tuple[Sweep, ...] = ()

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Says why the regrets cannot be trusted, if an `Environment`'s rewards contradict its means."""
        return self.job.source.doubts(np.sum([found.outcome.tallies for found in self.policies], axis=0))

    def __getitem__(self, which: Which) -> PolicyResult:
        """A policy's figures, by its label, its position or itself."""
        if isinstance(which, PolicyResult):
            return which
        if not isinstance(which, str | Policy):
            return self.policies[whole_number("A position", which, -len(self.policies), len(self.policies) - 1)]
        named = {str(found.policy): found for found in self.policies} | {found.name: found for found in self.policies}
        return named[one_of("policy", str(which), named)]

    def __iter__(self) -> Iterator[PolicyResult]:
        return iter(self.policies)

    @property
    def best(self) -> PolicyResult:
        """Gives the policy with the least mean regret."""
        return min(self.policies, key=lambda found: found.regret)

    @property
    def rounds(self) -> np.ndarray:
        """Gives the rounds after which the curves have a point."""
        return self.job.marks

    @cached_property
    def arms(self) -> list[dict[str, Any]]:
        """Gives each arm's name, value and first mean. Arms drawn anew in each run have no one mean, and go by rank."""
        source, count = self.job.source, self.job.problem.arms
        means = getattr(source, "means", source.fixed_means)
        names = [f"rank {place + 1}" for place in range(count)] if source.drawn else source.names
        values = [None] * count if source.drawn else self.job.problem.values or [1.0] * count
        columns = (names, [None] * count if means is None else means.tolist(), values)
        return [{"arm": name, "mean": mean, "value": value} for name, mean, value in zip(*columns, strict=True)]

    @cached_property
    def lai_robbins(self) -> float | None:
        """Gives the least regret / ln t that a consistent policy can reach as t grows, where the bound applies."""
        source = self.job.source
        if source.fixed_means is None or source.ends or not (source.parametric or source.rewards == "bernoulli"):
            return None
        return lai_robbins(source.fixed_means, self.job.problem, source.noises)

    def difference(self, policy: Which, against: Which | None = None) -> Difference:
        """Returns how much more `policy` loses than `against`, which is the best policy if left out."""
        first, second = self[policy], self.best if against is None else self[against]
        error = standard_error(first.regrets - second.regrets)
        return Difference(first.name, second.name, first.regret - second.regret, error)

    @cached_property
    def differences(self) -> list[Difference]:
        """Compares each policy against every better one or, among many, against the best."""
        ranked = sorted(self.policies, key=lambda found: found.regret)
        rivals = ranked if len(ranked) <= MOST_POLICIES_ALL_PAIRS else ranked[:1]
        return [self.difference(worse, better) for at, better in enumerate(rivals) for worse in ranked[at + 1 :]]

    def one_run(self, policy: Which = 0) -> OneRun:
        """Returns the first run of a policy: its realised regret, and each arm's chance of being best."""
        return OneRun(self[policy])
