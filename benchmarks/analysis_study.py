"""How often the verdict is wrong, and how soon it comes. Every run follows the next split and looks each period.

The worlds are drawn here, apart from the planner's, so that each checks the other. Words on the command line pick
the situations whose names contain them.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from armwise.inference import VERDICTS, Evidence, Settings, Sums, conclude

RUNS = 1000


@dataclass(frozen=True)
class Situation:
    rates: Sequence[float] = (0.05, 0.05)
    units: int = 2000
    periods: int = 60
    counts: bool = False
    goal: str = "earn"
    trend: Callable[[int], float] = lambda period: 1.0
    traffic: Callable[[int], float] = lambda period: 1.0
    noise: float = 0.0
    lags: dict[int, float] = field(default_factory=lambda: {0: 1.0})
    """The share of conversions that are dated so many periods late."""
    order: Callable | None = None
    """Draws the size of each success."""
    shares: Callable[[int], Sequence[float]] | None = None
    """Replaces the next split."""
    margin: float = 0.01


def rewards(random, situation, units, period):
    rates = np.array(situation.rates) * situation.trend(period) * np.ones(units.shape)
    spread = np.sqrt(np.log1p(situation.noise**2))
    successes = random.binomial(units, np.minimum(rates * random.lognormal(-(spread**2) / 2, spread, units.shape), 1))
    if situation.order is None:
        return successes, None
    cell = np.repeat(np.arange(successes.size), successes.ravel())
    sizes = situation.order(random, len(cell))
    return tuple(np.bincount(cell, part, units.size).reshape(units.shape) for part in (sizes, sizes**2))


def follow(situation, runs=RUNS, seed=0):
    """Each run's first verdict, its winner, its length, and whether the last arm was ever dropped."""
    random, arms = np.random.default_rng(seed), len(situation.rates)
    settings = Settings(goal=situation.goal, margin=situation.margin)
    evidence = Evidence((runs, arms), settings, situation.order is None, situation.counts)
    verdict, winner, length, dropped = np.zeros(runs, int), np.full(runs, -1), np.full(runs, np.inf), np.zeros(runs)
    going, shares = np.arange(runs), np.full((runs, arms), 1 / arms)
    due = np.zeros((situation.periods + max(situation.lags), runs, arms))
    for period in range(situation.periods):
        if situation.shares:
            shares = np.tile(situation.shares(period), (len(going), 1))
        units = random.multinomial(round(situation.units * situation.traffic(period)), shares)
        total, squares = rewards(random, situation, units, period)
        if max(situation.lags):
            weights = np.array(list(situation.lags.values()))
            arrivals = np.moveaxis(random.multinomial(total, weights / weights.sum()), -1, 0)
            for lag, some in zip(situation.lags, arrivals, strict=True):
                due[period + lag, going] += some
            total = due[period, going]
        sums = Sums(units[:, None], total[:, None], None if squares is None else squares[:, None], situation.counts)
        found = conclude(evidence.add(sums))
        over = found.verdict > 0
        verdict[going], winner[going], length[going[over]] = found.verdict, found.winner, period + 1
        dropped[going] += found.dropped[:, -1]
        if over.all():
            break
        shares = None if situation.shares else found.shares[~over]
        going, evidence = going[~over], evidence[~over] if over.any() else evidence
    return np.array(VERDICTS)[verdict], winner, length, dropped > 0


def spread_over(mean):
    return {lag: (mean / (mean + 1)) ** lag for lag in range(6 * mean + 1)}


def orders(sigma):
    return lambda random, count: random.lognormal(3, sigma, count)


def ramp(period):
    return (0.9, 0.1) if period < 7 else (0.5, 0.5) if period < 14 else (0.1, 0.9)


def doubling(period):
    return 1 + period / 59


COUNTS = Situation(counts=True)
IDENTICAL = {
    "Steady": Situation(),
    "Steady, `learn`": Situation(goal="learn"),
    "Rates double": Situation(trend=doubling),
    "3 arms": Situation(rates=[0.05] * 3),
    "10 arms": Situation(rates=[0.05] * 10),
    "10 units a period, at 30%": Situation(rates=(0.3, 0.3), units=10),
    "Shares of 99 to 1, at 0.1%": Situation(rates=(0.001, 0.001), shares=lambda period: (0.99, 0.01)),
    "Revenue, 99% zeros": Situation(rates=(0.01, 0.01), order=orders(1)),
    "Revenue, heavy tail, 95 to 5": Situation(rates=(0.01, 0.01), order=orders(2), shares=lambda period: (0.95, 0.05)),
    "Counts, rates double": replace(COUNTS, trend=doubling),
    "Counts, 20% noise": replace(COUNTS, noise=0.2),
    "Counts, 20% noise, `learn`": replace(COUNTS, noise=0.2, goal="learn"),
    "Counts, 20% noise, 200,000 a period": replace(COUNTS, noise=0.2, units=200_000),
    "Conversions 3 periods late": replace(COUNTS, lags={3: 1}),
    "Conversions 3 late on average, 100,000 a period": replace(COUNTS, lags=spread_over(3), units=100_000),
    "Conversions 12 late, shares moved by hand": replace(COUNTS, lags={12: 1}, shares=ramp),
}
BARELY_BEST = {
    f"{arms} arms": Situation(rates=[0.05] * (arms - 1) + [0.0501], units=1000 * arms, goal="learn") for arms in (2, 10)
} | {"2 arms, counts, 20% noise": replace(COUNTS, rates=(0.05, 0.0501), noise=0.2)}
JUST_APART = {
    "50% and 50.51%, 20,000 a period": Situation(rates=(0.5, 0.5051), units=20_000, goal="learn"),
    "98.5% and 99.5%, 100 a period": Situation(rates=(0.985, 0.995), units=100, goal="learn"),
    "5% and 5.53%, margin 10%": Situation(rates=(0.05, 0.0553), units=5000, margin=0.1),
}
APART = (0.04, 0.05)
DECIDED = {
    "A row per unit": Situation(rates=APART),
    "Counts": replace(COUNTS, rates=APART),
    "Counts, 20% noise": replace(COUNTS, rates=APART, noise=0.2),
    "Conversions 3 periods late": replace(COUNTS, rates=APART, lags={3: 1}),
    "Nine arms at 4%, 10,000 a period": Situation(rates=[0.04] * 9 + [0.05], units=10_000),
}


def table(columns, situations, cells):
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for name, situation in situations.items():
        if len(sys.argv) < 2 or any(word in name for word in sys.argv[1:]):
            print(f"| {name} | {' | '.join(cells(situation))} |", flush=True)


def median_periods(situation):
    return [f"{np.median(follow(replace(situation, goal=goal))[2]):.0f}" for goal in ("learn", "earn")]


def main():
    print(f"{RUNS:,} runs of at most 60 periods; two arms at 5%, 2,000 units a period and `earn`, unless stated.")
    table(["Identical arms", "False winner"], IDENTICAL, lambda each: [f"{np.mean(follow(each)[0] == 'winner'):.1%}"])
    table(["One arm at 5.01%", "It is dropped"], BARELY_BEST, lambda each: [f"{follow(each)[3].mean():.1%}"])
    table(
        ["A gap just over the margin", "Called equivalent"],
        JUST_APART,
        lambda each: [f"{np.mean(follow(each)[0] == 'equivalent'):.1%}"],
    )
    table(["4% against 5%", "Median periods, `learn`", "`earn`"], DECIDED, median_periods)


if __name__ == "__main__":
    main()
