"""The regret of `auto` beside Thompson sampling's, on the same problems and random numbers.

    python benchmarks/auto_study.py [SECTION ...] [--effort 1]

The sections are design, held-out, ordinary, upworthy, kinds and late. Errors fall with the root of the effort.
The constants of `auto` were fitted on the design problems, on `ordinary_problems(1, 130)`, and on normal and
categorical problems like those of `kinds`.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

import armwise as aw

POLICIES = ("thompson", "auto", "auto:anytime=true")
UPWORTHY = Path(__file__).resolve().parents[2] / "shared/data/experiments/upworthy_tests.csv"
WORK = 2.5e8  # Runs × rounds × (arms + 4), for one policy on one problem.
LOW_RATES = [0.1, 0.05, 0.05, 0.05, 0.02, 0.02, 0.02, 0.01, 0.01, 0.01]
NORMAL = {"rewards": "normal"}
RATINGS = [[0.05, 0.05, 0.2, 0.4, 0.3], [0.1, 0.05, 0.1, 0.25, 0.5], [0.05, 0.1, 0.3, 0.35, 0.2]]
SALES = [[0.97, 0.025, 0.005], [0.96, 0.03, 0.01], [0.975, 0.02, 0.005]]


def uniform(arms, horizon):
    # In long runs the mean hangs on rare mishaps, which take many runs to count.
    return f"{arms} uniform arms", f"random:{arms}", horizon, {"fewest": 6000} if horizon >= 10_000 else {}


def fixed(rates, horizon):
    return ", ".join(f"{100 * rate:g}%" for rate in rates), rates, horizon, {}


SECTIONS = {
    "design": [
        *(uniform(*size) for size in ((10, 1000), (10, 10_000), (2, 1000), (2, 10_000), (30, 1000), (24, 10_000))),
        uniform(100, 2000),
        ("10 low click rates, 1% to 10%", LOW_RATES, 10_000, {}),
        ("10 normal arms", "random:10", 1000, NORMAL),
    ],
    "held-out": [
        *(uniform(*size) for size in ((2, 300), (4, 2000), (7, 100), (20, 3000), (36, 2000), (60, 10_000))),
        fixed([0.001, 0.002], 100_000),
        fixed([0.01, 0.012, 0.015], 50_000),
        fixed([0.04, 0.05], 10_000),
        fixed([0.3, 0.5], 148),
        fixed([0.1, 0.1, 0.48, 0.5], 10_000),
        fixed([0.5, 0.8], 1000),
        fixed([0.8, 0.9], 10_000),
        fixed([0.9, 0.93, 0.95, 0.97], 5000),
        fixed([0.95, 0.97], 5000),
        ("100 arms, 0.5% to 5%", np.linspace(0.005, 0.05, 100).tolist(), 20_000, {}),
    ],
    "kinds": [
        ("Normal: 0, 0.1, 0.3", [0, 0.1, 0.3], 3000, NORMAL),
        ("10 Poisson arms", "random:10", 1000, {"rewards": "poisson"}),
        ("10 exponential arms", "random:10", 1000, {"rewards": "exponential"}),
        ("Ratings, 3 arms", RATINGS, 2000, {"rewards": "categorical", "levels": [1, 2, 3, 4, 5]}),
        ("Rare sales, 3 arms", SALES, 10_000, {"rewards": "categorical", "levels": [0, 20, 100]}),
        ("A sure 4, or 0 or 10", [[0, 1, 0], [0.5, 0, 0.5]], 2000, {"rewards": "categorical", "levels": [0, 4, 10]}),
        ("Prices 10, 15, 40 at 6%, 5%, 1.2%", [0.06, 0.05, 0.012], 10_000, {"values": [10, 15, 40]}),
    ],
    "late": [
        (f"{name}, {how} {size:,}", arms, 10_000, {how: size})
        for name, arms in (("10 uniform arms", "random:10"), ("Low click rates", LOW_RATES), ("4%, 5%", [0.04, 0.05]))
        for how, size in (("batch", 100), ("batch", 1000), ("delay", 1000))
    ],
}


def regrets(arms, horizon, work, fewest=64, **options):
    """By policy and run."""
    count = int(arms.partition(":")[2]) if isinstance(arms, str) else len(arms)
    work /= 10 if "levels" in options else 1  # Thompson sampling is slow on these.
    runs = max(fewest, int(work / horizon / (count + 4)))
    played = aw.simulate(arms, POLICIES, horizon=horizon, runs=runs, **{"seed": 2027, "progress": False} | options)
    return np.array([policy.regrets for policy in played.policies])


def share(own, thompson):
    ratio = own.mean() / thompson.mean()
    return f"{ratio:.2f} ± {(own - ratio * thompson).std() / thompson.mean() / np.sqrt(len(own)):.2f}"


def print_table(rows):
    print("| Problem | Rounds | `thompson` | `auto` | Share | Share with no horizon | 99th percentiles |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, rounds, (thompson, auto, anytime) in rows:
        cells = [f"{thompson.mean():.1f}", f"{auto.mean():.1f}", share(auto, thompson), share(anytime, thompson)]
        tails = f"{np.percentile(thompson, 99):.0f}, {np.percentile(auto, 99):.0f}"
        print(f"| {name} | {rounds} | {' | '.join(cells)} | {tails} |", flush=True)


def ordinary_problems(seed, count):
    """Fixed rates with a best from 0.1% to 97%, and horizons from barely enough to tell the arms apart to ample."""
    random, problems = np.random.default_rng(seed), []
    while len(problems) < count:
        arms = int(random.choice([2, 2, 2, 2, 3, 3, 4, 5, 6, 8, 10, 20, 40]))
        extreme = random.random() < 0.6
        best = expit(random.uniform(logit(0.001), logit(0.97))) if extreme else random.uniform(0.03, 0.97)
        spread, shape = np.exp(random.uniform(np.log(0.1), np.log(1.2))), random.integers(4)
        one_ahead, even = np.r_[1.2, np.zeros(arms - 1)], np.linspace(0, 1 + np.log(arms / 2), arms)
        log_odds = spread * [random.normal(size=arms), random.normal(size=arms), one_ahead, even][shape]
        rates = expit(logit(best) + log_odds - log_odds.max())
        gap = best - np.median(np.sort(rates)[:-1])
        horizon = int(arms * best * (1 - best) / gap**2 * np.exp(random.uniform(np.log(5), np.log(600))))
        if max(200, 15 * arms) <= horizon <= 200_000 and horizon * arms < 1e6:
            problems.append((rates.tolist(), horizon))
    return problems


def ordinary(work):
    means = np.array([regrets(*problem, work / 5).mean(axis=1) for problem in ordinary_problems(2, 60)])
    print("| Share of `thompson`'s regret | Median | 90th percentile | Largest | Above 0.85 |\n|---|--:|--:|--:|--:|")
    for name, shares in zip(POLICIES[1:], means[:, 1:].T / means[:, 0], strict=True):
        figures = " | ".join(f"{figure:.2f}" for figure in np.percentile(shares, [50, 90, 100]))
        print(f"| `{name}` | {figures} | {(shares > 0.85).sum()} of {len(shares)} |")


def upworthy(work):
    if not UPWORTHY.is_file():
        print("Skipped: it needs the Upworthy tests in ../shared.")
        return
    by_test, random = defaultdict(list), np.random.default_rng(0)
    with UPWORTHY.open(newline="") as file:
        for row in csv.DictReader(file):
            by_test[row["clickability_test_id"]].append((int(row["clicks"]), int(row["impressions"])))
    tests, found = list(by_test.values()), []
    for position in random.permutation(len(tests))[: int(work / 1.5e6)]:
        clicks, impressions = random.permutation(tests[position]).T
        found.append(regrets((clicks / impressions).tolist(), int(impressions.sum()), 0, seed=int(position)))
    print_table([(f"{len(found)} Upworthy tests", "as recorded", np.hstack(found))])
    means = np.mean(found, axis=2).T
    print(f"\nWith the error from sampling the tests: {share(means[1], means[0])}, and {share(means[2], means[0])}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=[*SECTIONS, "ordinary", "upworthy"])
    parser.add_argument("--effort", type=float, default=1.0)
    asked = parser.parse_args()
    work = WORK * asked.effort
    for section in asked.sections:
        print(f"\n### {section}\n")
        if section in SECTIONS:
            print_table(
                (name, f"{horizon:,}", regrets(arms, horizon, work, **options))
                for name, arms, horizon, options in SECTIONS[section]
            )
        else:
            {"ordinary": ordinary, "upworthy": upworthy}[section](work)


if __name__ == "__main__":
    main()
