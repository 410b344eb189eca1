"""The result of a simulation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from armwise.choices import SimulationTable
from armwise.errors import one_of
from armwise.report import Document, Result
from armwise.simulation.comparison import Comparison, Difference
from armwise.simulation.policy_result import PolicyResult

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Comparison, Result):
    """A `Simulation` is the result of `simulate`: each policy's regret, as figures, charts and data frames."""

    def to_dict(self) -> dict[str, Any]:
        job = self.job
        return {
            "policies": [self._policy_as_dict(found) for found in self.policies],
            "best": self.best.name,
            "differences": [difference._asdict() for difference in self.differences],
            "sweeps": [
                {
                    "policy": each.policy,
                    "parameter": each.parameter,
                    "values": [*each.labels],
                    "labels": [*each.labels.values()],
                }
                for each in self.sweeps
            ],
            "arms": self.arms,
            "rewards": job.problem.rewards,
            "noise": job.problem.noise if job.problem.rewards == "normal" else None,
            **{name: getattr(job, name) for name in ("horizon", "runs", "seed", "batch", "delay")},
            "lai_robbins": self.lai_robbins,
            "rounds": self.rounds.tolist(),
            "notes": list(self.notes),
            "warnings": list(self.warnings),
        }

    def _policy_as_dict(self, found: PolicyResult) -> dict[str, Any]:
        curves = found.curves()
        if self.job.runs == 1:
            run = self.one_run(found)
            curves |= {"realised_regret": run.realised_regret, "p_best": run.p_best}
        lists = {name: _plain(curve) for name, curve in curves.items()}
        return found.figures() | {"pulls": found.pulls.tolist(), "curves": lists}

    def to_frame(self, table: SimulationTable = "policies") -> "pl.DataFrame":
        """Returns one of the tables as a Polars frame, which `.to_pandas()` converts."""
        import polars as pl

        if one_of("table", table, get_args(SimulationTable)) == "policies":
            return pl.DataFrame([found.figures() for found in self.policies])
        if table == "differences":
            return pl.DataFrame(self.differences, schema=Difference._fields, orient="row")
        return pl.concat(pl.DataFrame({"policy": found.name, **self._columns(table, found)}) for found in self.policies)

    def _columns(self, table: SimulationTable, found: PolicyResult) -> dict[str, object]:
        import polars as pl

        if table == "curves":
            return {"round": self.rounds, **found.curves()}
        if table == "arms":
            return {**pl.DataFrame(self.arms).to_dict(), "pulls": found.pulls}
        if table == "runs":
            return {"run": np.arange(self.job.runs), "regret": found.regrets}
        run, arm = np.indices(found.pulls_by_run.shape).reshape(2, -1)
        names = pl.Series(self.job.source.names).gather(arm)
        return {"run": run, "arm": names, "pulls": found.pulls_by_run.ravel(), "total": found.totals_by_run.ravel()}

    def document(self) -> Document:
        from armwise.simulation.summary import document

        return document(self)


def _plain(curve: np.ndarray | None) -> Any:
    return None if curve is None else np.where(np.isnan(curve), None, curve).tolist()  # type: ignore[call-overload]
