"""Whole experiments, many at a time."""

import math
from collections import deque
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from armwise.inference import Settings, Sums, judge
from armwise.inference.classical import fixed_size
from armwise.inference.inputs import ratio
from armwise.inference.posteriors import Array
from armwise.parallel import DONE, STOP
from armwise.planning.assumptions import Baseline
from armwise.planning.designs import OURS, Deciding, Look, Popular, Rule, Verdict, look_of, reported_gap
from armwise.planning.world import World

LARGEST_CLASSICAL = 10**15


@dataclass(frozen=True)
class Task:
    design: str
    world: World
    settings: Settings
    runs: int
    seed: tuple[int, ...]
    classical_size: int = 0
    """Units for each arm."""
    baselines: tuple[Baseline, ...] = ()

    @property
    def decides(self) -> bool:
        """Whether this design stops at the decision of a planned test, and not at the verdict."""
        return self.settings.size is not None and self.design in OURS

    @property
    def merit(self) -> Array:
        """Each arm's worth, signed so that more is better."""
        worth = np.array(self.world.means) * (self.settings.values or 1)
        return -worth if self.settings.minimize else worth

    @property
    def shortfall(self) -> Array:
        gaps = self.merit.max() - self.merit
        return np.where(gaps > 1e-12 * np.abs(self.merit).max(), gaps, 0)

    @property
    def top_two(self) -> tuple[int, int]:
        best, second = np.argsort(-self.merit, kind="stable")[:2]
        return int(best), int(second)

    def fixed_size(self, power: float) -> int:
        """Units an arm, to tell the best arm from the next worse one; between equal arms, all that there are."""
        world, shortfall, arms = self.world, self.shortfall, len(self.world.means)
        if not shortfall.any():
            return max(2, world.per_period * (world.periods - world.delay) // arms)
        pair = [self.top_two[0], int(np.where(shortfall > 0, shortfall, np.inf).argmin())]
        means, values = np.array(world.means)[pair], np.array(self.settings.values or np.ones(arms))[pair]
        variance = None
        if world.sd is not None or self.settings.values:
            variance = float((values**2 * (means * (1 - means) if world.sd is None else world.sd**2)).mean())
        first, second = means * values
        return min(
            max(2, fixed_size(first, second, power, self.settings.pair_alpha(arms), variance)), LARGEST_CLASSICAL
        )

    def length(self, size: int) -> int:
        """The periods until so many units an arm have their rewards."""
        return -(-size * len(self.world.means) // self.world.per_period) + self.world.delay

    def periods_for(self, units: int) -> int:
        """The periods until so many units in all have their rewards, and the least duration is over."""
        least = math.ceil(self.settings.min_duration / self.world.period_length - 1e-9)
        return max(-(-units // self.world.per_period), least) + self.world.delay


@dataclass(frozen=True)
class Outcomes:
    """One entry for each run."""

    periods: Array
    stopped: Array
    winner: Array
    equivalent: Array
    """The arms were found alike or, in a planned test, the control was kept."""
    dropped_best: Array
    units: Array
    regret_in_test: Array
    regret_after: Array
    """From shipping the wrong arm for the periods that were left."""
    gap: Array
    """[run, (estimate, low, high)] for the best arm against the second."""
    true_gap: Array

    @property
    def usual_periods(self) -> Array:
        """The durations between which eight runs in ten end."""
        return np.percentile(self.periods, [10, 90])

    @classmethod
    def empty(cls, runs: int, arms: int) -> Self:
        flags, numbers = (lambda: np.zeros(runs, bool)), (lambda *shape: np.zeros((runs, *shape)))
        winner = np.full(runs, -1)
        return cls(
            numbers(), flags(), winner, flags(), flags(), numbers(arms), numbers(), numbers(), numbers(3), numbers()
        )

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def close(self, task: Task, runs: Array, look: Look, which: Array, periods: int) -> None:
        self.periods[runs], self.stopped[runs] = periods, look.stop[which]
        self.winner[runs], self.equivalent[runs] = look.winner[which], look.equivalent[which]
        left = task.world.level(np.arange(periods, task.world.periods)).sum() * task.world.per_period
        self.regret_after[runs] = task.shortfall[look.leader[which]] * left


def run(task: Task, signal: Array | None = None) -> Outcomes:
    random = np.random.default_rng(task.seed)
    if task.design == "classical":
        return _single_look(task, random)
    world, arms, (best, second) = task.world, len(task.world.means), task.top_two
    rule: Rule
    if task.decides:
        rule = Deciding(task.design, world, task.settings, task.runs, task.baselines, random)
    elif task.design in OURS:
        rule = Verdict(task.design, world, task.settings, task.runs)
    else:
        rule = Popular(task.design, world, replace(task.settings, effect=None, size=None), task.runs)
    found, going = Outcomes.empty(task.runs, arms), np.arange(task.runs)
    shares, levels, weights = np.full((task.runs, arms), 1 / arms), np.zeros(task.runs), np.zeros(task.runs)
    # Rewards on their way: units, total, squares and the level at which they were drawn.
    waiting = deque([(np.zeros((3, task.runs, arms)), 1.0)] * world.delay)

    for period in range(1, world.periods + 1):
        units, level = random.multinomial(world.per_period, shares), float(world.level(period - 1))
        found.units[going] += units
        found.regret_in_test[going] += units @ task.shortfall * level
        sent = np.zeros((3, task.runs, arms))
        sent[:, going] = units, *world.rewards(random, units, level)
        waiting.append((sent, level))
        arrived, level = waiting.popleft()
        trials, total, squares = arrived[:, going, None]
        if world.data == "running":
            trials = units[:, None].astype(float)
        weight = ratio(trials[:, 0, best] * trials[:, 0, second], trials[:, 0, best] + trials[:, 0, second])
        levels[going] += weight * level
        weights[going] += weight

        # Results are dated by when their units came, so no time has passed until the first ones are in.
        dated = period if world.data == "running" else period - world.delay
        start, end = np.maximum([[dated - 1], [dated]], 0) * world.period_length
        sums = Sums(trials, total, None if world.sd is None else squares, world.data != "units", start=start, end=end)
        look = rule.look(sums, period)
        if isinstance(rule, Verdict):
            found.dropped_best[going] |= rule.dropped[:, best]
        ending = look.stop | (period == world.periods)
        if ending.any():
            found.close(task, going[ending], look, ending, period)
            found.gap[going[ending]] = rule.gap(ending, best, second)
            rule.keep(~ending)
        going, shares = going[~ending], look.shares[~ending]
        if signal is not None:
            signal[DONE] = period / world.periods
        if not len(going) or (signal is not None and signal[STOP]):
            break
    found.true_gap[:] = first_gap(task) * np.where(weights > 0, ratio(levels, weights), 1)
    return found


def first_gap(task: Task) -> float:
    return float(task.shortfall[task.top_two[1]] * (-1 if task.settings.minimize else 1))


def _single_look(task: Task, random: np.random.Generator) -> Outcomes:
    """The classical test runs to its own size, even past the last period, and pools its counts."""
    world, arms = task.world, len(task.world.means)
    length = task.classical_size * arms / world.per_period
    level = float(world.level(np.linspace(0, max(length - 1, 0), 1000)).mean())
    units = np.full((task.runs, arms), task.classical_size)
    total, squares = (part[:, None] for part in world.rewards(random, units, level, max(length, 1)))
    judged = judge(
        Sums(units[:, None], total, None if world.sd is None else squares), replace(task.settings, final=True)
    )

    found, every = Outcomes.empty(task.runs, arms), np.arange(task.runs)
    look = replace(look_of(judged, units), stop=np.ones(task.runs, bool))
    found.close(task, every, look, every, task.length(task.classical_size))
    waiting = world.delay * world.per_period / arms  # The split goes on until the last rewards are in.
    found.units[:] = units + waiting
    found.regret_in_test[:] = task.shortfall.sum() * (task.classical_size * level + waiting * world.level(int(length)))
    found.gap[:], found.true_gap[:] = reported_gap(judged.evidence, *task.top_two), first_gap(task) * level
    return found
