"""The loops that a careful user would write in Numba: one run at a time, 0/1 rewards, and only the pulls kept.

They are the fastest alternative that we know of. Each leaves out what armwise must do: curves, and random ties.
"""

import math

import numpy as np
from numba import njit

tuned = njit(fastmath=True, error_model="numpy")
inlined = njit(fastmath=True, error_model="numpy", inline="always")


@inlined
def _one_pull_each(rates, random):
    wins = np.zeros(len(rates))
    for arm in range(len(rates)):
        wins[arm] = random.random() < rates[arm]
    return np.ones(len(rates)), wins, wins.copy()


@inlined
def _pull(arm, rates, random, plays, wins, means):
    plays[arm] += 1.0
    wins[arm] += random.random() < rates[arm]
    means[arm] = wins[arm] / plays[arm]


@tuned
def epsilon_greedy(rates, log_rounds, random):
    plays, wins, means = _one_pull_each(rates, random)
    for _ in range(len(log_rounds) - len(rates)):
        draw = random.random()
        choice, top = int(10.0 * draw * len(rates)), -1.0
        if choice >= len(rates):
            for arm in range(len(rates)):
                if means[arm] > top:
                    choice, top = arm, means[arm]
        _pull(choice, rates, random, plays, wins, means)
    return plays


@tuned
def ucb1(rates, log_rounds, random):
    plays, wins, means = _one_pull_each(rates, random)
    spreads = np.full(len(rates), math.sqrt(2.0))
    for now in range(len(rates), len(log_rounds)):
        choice, top, root = 0, -1.0, math.sqrt(log_rounds[now])
        for arm in range(len(rates)):
            bound = means[arm] + root * spreads[arm]
            if bound > top:
                choice, top = arm, bound
        _pull(choice, rates, random, plays, wins, means)
        spreads[choice] = math.sqrt(2.0 / plays[choice])
    return plays


@inlined
def _kl_bound(mean, entropy, allowance):
    """Newton's method from Pinsker's bound, to four places."""
    if mean <= 0.0 or mean >= 1.0:
        return 1.0 - (1.0 - mean) * math.exp(-allowance)
    bound = min(mean + math.sqrt(0.5 * allowance), 1.0 - math.exp(-(entropy + allowance) / (1.0 - mean)))
    fall = 1.0
    while fall >= 1e-4 and bound < 1.0 - 1e-12:
        surplus = -mean * math.log(bound) - (1.0 - mean) * math.log(1.0 - bound) - entropy - allowance
        fall = surplus * bound * (1.0 - bound) / (bound - mean)
        bound -= fall
    return bound


@tuned
def kl_ucb(rates, log_rounds, random):
    """Only an arm that passes a cheap test against the best bound so far has its own solved."""
    plays, wins, means = _one_pull_each(rates, random)
    entropies, choice = np.zeros(len(rates)), 0
    for now in range(len(rates), len(log_rounds)):
        level, held = log_rounds[now], choice
        top = _kl_bound(means[held], entropies[held], level / plays[held])
        log_top, log_rest = math.log(top), math.log(max(1.0 - top, 1e-300))
        for arm in range(len(rates)):
            mean = means[arm]
            close = mean > top or plays[arm] * (mean * (log_rest - log_top) - log_rest - entropies[arm]) < level
            if close and arm != held:
                bound = _kl_bound(mean, entropies[arm], level / plays[arm])
                if bound > top:
                    choice, top, log_top, log_rest = arm, bound, math.log(bound), math.log(max(1.0 - bound, 1e-300))
        _pull(choice, rates, random, plays, wins, means)
        mean = means[choice]
        entropies[choice] = -mean * math.log(mean) - (1.0 - mean) * math.log(1.0 - mean) if 0.0 < mean < 1.0 else 0.0
    return plays


@tuned
def thompson(rates, log_rounds, random):
    wins, losses = np.ones(len(rates)), np.ones(len(rates))
    for _ in range(len(log_rounds)):
        choice, top = 0, -1.0
        for arm in range(len(rates)):
            sample = random.beta(wins[arm], losses[arm])
            if sample > top:
                choice, top = arm, sample
        won = random.random() < rates[choice]
        wins[choice], losses[choice] = wins[choice] + won, losses[choice] + (1 - won)
    return wins + losses - 2.0


def _repeated(loop):
    @tuned
    def mean_plays(rates, log_rounds, random, runs):
        plays = np.zeros(len(rates))
        for _ in range(runs):
            plays += loop(rates, log_rounds, random)
        return plays / runs

    return mean_plays


LOOPS = {loop.__name__.replace("_", "-"): _repeated(loop) for loop in (epsilon_greedy, ucb1, kl_ucb, thompson)}


def runner(policy, rates, horizon):
    """A function from a number of runs to their mean regret."""
    rates, log_rounds, random = np.asarray(rates, float), np.log(np.arange(1, horizon + 1)), np.random.default_rng(0)
    return lambda runs: LOOPS[policy](rates, log_rounds, random, runs) @ (rates.max() - rates)
