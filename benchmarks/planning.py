"""`plan`, beside the loop that analysts write today: one run at a time, with 10,000 posterior draws at each look.

That loop tries one rule in one world. A plan tries six designs, on the given arms and on identical ones.
"""

from functools import partial

import numpy as np
from measuring import process, seconds, table

import armwise as aw

CASES = {
    "2 arms": {"arms": [0.04, 0.05]},
    "2 arms, counts with noise": {"arms": [0.04, 0.05], "data": "counts", "noise": 0.2},
    "2 arms, revenue": {"arms": [1.0, 1.2], "sd": 15},
    "5 arms": {"arms": [0.04, 0.04, 0.042, 0.045, 0.05]},
}


def plain_loop(rates, runs, periods=60):
    random = np.random.default_rng(0)
    for _ in range(runs):
        won, lost, shares = np.ones(len(rates)), np.ones(len(rates)), np.full(len(rates), 1 / len(rates))
        for _ in range(periods):
            units = random.multinomial(2000, shares)
            successes = random.binomial(units, rates)
            won, lost = won + successes, lost + units - successes
            draws = random.beta(won, lost, (10_000, len(rates)))
            shares = np.bincount(draws.argmax(1), minlength=len(rates)) / 10_000
            if shares.max() > 0.95:
                break


def timings():
    for name, options in CASES.items():
        yield f"`aw.plan`, {name}", seconds(partial(aw.plan, per_period=2000, **options)), ""
    yield "`armwise plan`, 2 arms", *process("-m", "armwise", "plan", "--arms", "0.04,0.05", "--per-period", 2000)
    yield "The plain loop, 2 identical arms, from 100 runs", 10 * seconds(partial(plain_loop, [0.05, 0.05], 100)), ""


def main():
    table("Plans of 1,000 runs and 60 periods", ["Call", "Seconds", "Peak MB"], timings())


if __name__ == "__main__":
    main()
