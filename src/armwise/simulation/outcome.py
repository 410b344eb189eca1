"""What is kept of a policy's runs. Only the last regret is kept for every run, so memory does not grow with rounds."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from armwise.engine.memory import to_runs
from armwise.kernels.compile import scalar
from armwise.policies.contract.rule import Function, Rule
from armwise.policies.contract.views import Arm, Constants, Now
from armwise.simulation.job import Job
from armwise.simulation.means import gaps_to_best
from armwise.simulation.rounds import TOTALS

CURVES_KEPT = 2048  # The runs whose whole curves give the quantile bands.
KEPT = (*TOTALS, "squares")


class Ends(NamedTuple):
    """The arms after the last round, as `[arm, run]`, since NumPy is slow to reduce short rows."""

    pulls: np.ndarray  # This and the next are as the policy remembers them.
    totals: np.ndarray
    plays: np.ndarray  # This and the next are whole, even if the policy forgets.
    gains: np.ndarray
    means: np.ndarray  # One column may serve all runs.
    tallies: np.ndarray  # The source's, as `[slot, arm]`, already added up over the runs.


@dataclass
class Outcome:
    runs: int
    regret: np.ndarray  # By mark, the mean over runs.
    regret_spread: np.ndarray  # By mark, the sum of squared deviations.
    best_plays: np.ndarray  # This and the next five are sums over runs.
    plays: np.ndarray
    tallies: np.ndarray
    earned: float
    earned_spread: float
    picked_best: float
    last_regrets: list[np.ndarray]
    curves: list[np.ndarray]
    first_run: dict[str, np.ndarray]  # By mark: its `earned`, and each arm's `pulls` and `total`; and its `worths`.
    by_run: list[np.ndarray]  # `[(pulls, total), run, arm]`, if the job keeps them.

    def extend(self, later: "Outcome") -> None:
        runs = self.runs + later.runs
        weight, gap = self.runs * later.runs / runs, later.regret - self.regret
        self.regret_spread = self.regret_spread + later.regret_spread + weight * gap**2
        self.earned_spread += later.earned_spread + weight * (later.earned / later.runs - self.earned / self.runs) ** 2
        self.runs, self.regret = runs, self.regret + gap * later.runs / runs
        self.best_plays, self.plays = self.best_plays + later.best_plays, self.plays + later.plays
        self.earned, self.picked_best = self.earned + later.earned, self.picked_best + later.picked_best
        self.tallies = self.tallies + later.tallies
        self.last_regrets += later.last_regrets
        self.curves += later.curves
        self.by_run += later.by_run


def with_gains(rule: Rule) -> Rule:
    """A rule that forgets loses its arms' totals, so they are added up again in a field that never fades."""
    if not rule.forgets:
        return rule
    return replace(rule, fields={**rule.fields, "_gains": 0.0}, learn=_adding_gains(rule.learn))


@lru_cache(1024)
def _adding_gains(own_learn: Function | None) -> Function:
    learns = own_learn is not None

    @scalar
    def learn(self: Constants, arm: Arm, reward: float, now: Now) -> None:
        arm._gains += reward
        if learns:
            own_learn(self, arm, reward, now)  # type: ignore[misc]

    return learn


def _chance_of_right_pick(pulls: np.ndarray, worth_seen: np.ndarray, best: np.ndarray) -> np.ndarray:
    """The pick is the best observed mean among arms with at least half an equal share. Ties share the credit."""
    with np.errstate(invalid="ignore", divide="ignore"):
        # Too few pulls give 0/0, which `fmax` passes over. This is several times faster than a mask.
        enough = (pulls >= pulls.sum(axis=0) / (2 * len(pulls))).astype(pulls.dtype)
        means = worth_seen * enough
        enough *= pulls
        means /= enough
    picked, whole = (means == np.fmax.reduce(means)).view(np.uint8), np.min_scalar_type(len(pulls))
    return (picked * best.view(np.uint8)).sum(axis=0, dtype=whole) / picked.sum(axis=0, dtype=whole)


def _compact(curves: np.ndarray) -> np.ndarray:
    return curves.astype(np.float32 if 1e-30 < np.abs(curves).max() < 1e30 else float)


def places_in_kept(job: Job, first_run: int, blocks: int, lanes: int) -> np.ndarray:
    """Blocks add up their totals in one place, but for those whose curves are wanted and the last, which has gaps."""
    apart = -(-max(0, CURVES_KEPT - first_run) // lanes) if job.steady else blocks
    places = np.arange(blocks).clip(max=apart)
    places[-1] = min(blocks - 1, apart + 1)
    return places


def gather(job: Job, first_run: int, kept: np.ndarray, trace: np.ndarray, ends: Ends) -> Outcome:
    """`kept` is `[place, mark, total, lane]`, with the totals of `KEPT`."""
    regrets, _, earnings, squares = kept.transpose(2, 0, 1, 3)
    runs, lanes, values = ends.plays.shape[1], kept.shape[-1], job.problem.values
    worths, plays = _by_value(ends.means, values), ends.plays.astype(float)
    gaps, hindsight = gaps_to_best(worths.T).T, job.source.hindsight(job.marks, values)
    if hindsight is not None:
        regrets[:] = hindsight[:, None] - earnings
        squares[:] = regrets**2
    # From the counts, it is exact whatever the precision of the run.
    last = np.einsum("ar,ar->r", plays, gaps) if job.steady else to_runs(regrets[:, -1])[:runs].copy()
    kept[-1, ..., (runs - 1) % lanes + 1 :] = 0
    regret, best_plays, _, square = kept.sum(axis=(0, 3)).T
    regret[-1], square[-1] = last.sum(), (last * last).sum()

    curves = []
    if (wanted := min(runs, CURVES_KEPT - first_run)) > 0:
        rows = to_runs(regrets[: -(-wanted // lanes)])[:wanted]
        rows[:, -1] = last[:wanted]
        curves = [_compact(rows)]
    first = {"earned": earnings[0, :, 0].copy(), "pulls": trace[..., 0], "total": trace[..., 1], "worths": worths[:, 0]}
    earned = _by_value(ends.gains, values).sum(axis=0).astype(float)
    ranked = np.take_along_axis(plays, np.argsort(-worths, axis=0), axis=0) if job.source.drawn else plays
    return Outcome(
        runs=runs,
        regret=regret / runs,
        regret_spread=np.maximum(square - regret**2 / runs, 0),
        best_plays=best_plays,
        plays=np.einsum("ar->a", ranked),
        tallies=ends.tallies,
        earned=earned.sum(),
        earned_spread=earned.var() * runs,
        picked_best=_chance_of_right_pick(ends.pulls, _by_value(ends.totals, values), gaps == 0).sum(),
        last_regrets=[last],
        curves=curves,
        first_run=first if first_run == 0 else {},
        by_run=[np.array([plays.T, ends.gains.T])] if job.keeps_runs else [],
    )


def _by_value(amounts: np.ndarray, values: tuple[float, ...] | None) -> np.ndarray:
    return amounts * np.array(values)[:, None] if values else amounts
