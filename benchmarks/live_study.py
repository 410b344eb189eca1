"""Studies of live experiments: false winners, false gains by context, and the cost of a large store.

    python benchmarks/live_study.py [winners [RUNS] | gains [RUNS] | size [DECISIONS] [URL]]

All go through `aw.Experiment` and a real store, with made-up visitors. With no arguments, each runs at a small size.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import compress
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

import armwise as aw
from armwise.live.store import Store

DAYS, VISITORS_A_DAY, VISITS = 30, 300, 2
DAY = 86_400


def steady(arm, day, segment):
    return 0.05


# Each has the arms' rate, the days that arm b's conversions take, the share of visitors who may get b, and settings.
SCENARIOS = {
    "Identical arms": (steady, 0, 1, {}),
    "Identical arms, `learn`": (steady, 0, 1, {"goal": "learn"}),
    "Both rates triple over the run": (lambda arm, day, segment: 0.03 * (1 + 2 * day / DAYS), 0, 1, {}),
    "One converts up to 6 days later, window 7 days": (steady, 6, 1, {"window": "7d"}),
    "One is eligible only for a better segment": (lambda arm, day, segment: 0.15 if segment else 0.03, 0, 0.3, {}),
    "4% against 7%, for contrast": (lambda arm, day, segment: 0.07 if arm == "b" else 0.04, 0, 1, {}),
}


def day_of_winner(path, seed, rate, delay, reach, settings):
    """Looks at the status every day, and returns the first day that it names a winner."""
    random, now, due = np.random.default_rng(seed), [0.0], defaultdict(list)
    with Store(path, clock=lambda: now[0], seed=seed) as store:
        experiment = aw.Experiment.create(store, "study", ["a", "b"], **settings)
        for step in range(DAYS * VISITS):
            day, now[0] = step // VISITS, step * DAY / VISITS
            inside = random.binomial(VISITORS_A_DAY // VISITS, reach)
            for segment, count in ((True, inside), (False, VISITORS_A_DAY // VISITS - inside)):
                decisions = experiment.decide_many([None] * count, None if segment else ["a"])
                for decision, luck in zip(decisions, random.random(count), strict=True):
                    if luck < rate(decision.arm, day, segment):
                        wait = random.integers(delay * VISITS + 1) if decision.arm == "b" else 0
                        due[step + wait].append(decision)
            experiment.reward_many(due.pop(step, []))
            if step % VISITS == 0 and experiment.status().winner:
                return day
    return None


def winners(runs=20):
    print(f"{DAYS} days, {VISITORS_A_DAY} visitors and one look a day, {runs} runs.\n")
    print("| Two arms | Runs with a winner | 95% interval |\n|---|--:|--:|")
    for name, scenario in SCENARIOS.items():
        found = 0
        for seed in range(int(runs)):
            with tempfile.TemporaryDirectory() as folder:
                found += day_of_winner(Path(folder, "study.db"), seed, *scenario) is not None
        low, high = binomtest(found, int(runs)).proportion_ci()
        print(f"| {name} | {found / int(runs):.1%} | {low:.1%} to {high:.1%} |", flush=True)


# Each has the rates of arms a and b, on a desktop and then on a phone.
SUITS = {
    "Identical arms; phones convert better": [[0.03, 0.03], [0.09, 0.09]],
    "Each device has its arm": [[0.1, 0.04], [0.04, 0.1]],
}
LOOKS, BATCHES_A_LOOK, BATCH = 6, 10, 100


def contextual_run(path, seed, rates, policy):
    """Whether any look showed a gain or loss, missed the true gain, or parted the visitors into groups."""
    random, now, true_gains, seen = np.random.default_rng(seed), [0.0], [], np.zeros(3, bool)
    with Store(path, clock=lambda: now[0], seed=seed) as store:
        experiment = aw.Experiment.create(store, "study", ["a", "b"], policy=policy)
        for _ in range(LOOKS):
            for _ in range(BATCHES_A_LOOK):
                phone, ages = random.integers(2, size=BATCH), random.integers(18, 70, BATCH).tolist()
                contexts = [
                    {"device": ("desktop", "phone")[on], "age": age} for on, age in zip(phone, ages, strict=True)
                ]
                decisions = experiment.decide_many([None] * BATCH, contexts=contexts)
                arm = np.array([decision.arm == "b" for decision in decisions], int)
                chances = np.array([decision.probability for decision in decisions])
                true_gains += [*((chances - 0.5) * (rates[phone, arm] - rates[phone, 1 - arm]))]
                experiment.reward_many(compress(decisions, random.random(BATCH) < rates[phone, arm]))
            now[0] += 2 * DAY
            status = experiment.status()
            mature = status.gain["mature"]
            missed = not mature["difference_low"] <= np.mean(true_gains) <= mature["difference_high"]
            seen |= [status.gain["shown"] is not None, missed, len(status.segments) > 1]
    return seen


def gains(runs=10):
    print(f"{LOOKS * BATCHES_A_LOOK * BATCH:,} visitors and {LOOKS} looks, {runs} runs, half with each policy.\n")
    print("| Two arms | A gain or loss shown | An interval missed the truth | Groups named |\n|---|--:|--:|--:|")
    for name, rates in SUITS.items():
        seen = []
        for seed in range(int(runs)):
            with tempfile.TemporaryDirectory() as folder:
                policy = ("linucb", "linear-thompson")[seed % 2]
                seen.append(contextual_run(Path(folder, "study.db"), seed, np.array(rates), policy))
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in np.mean(seen, axis=0))} |", flush=True)


def new_units(count):
    return [os.urandom(16).hex() for _ in range(count)]


def filled(location, name, decisions):
    """The ids are spread as evenly as random ones, but arrive in order, which is many times quicker to index."""
    experiment, gap = aw.Experiment.create(location, name, ["a", "b", "c"]), 16**32 // decisions
    while (done := experiment.describe()["decisions"]) < decisions:
        count = min(100_000, decisions - done, max(1_000, done))
        made = experiment.decide_many([f"{number * gap:032x}" for number in range(done, done + count)])
        experiment.reward_many(made[::20])
    return experiment


def size(decisions=1_000_000, url=None):
    sizes = [100_000, int(decisions)]
    with tempfile.TemporaryDirectory() as folder:
        places = [(url or f"{folder}/{count}.db", f"size-{count}") for count in sizes]
        experiments = [filled(*place, count) for place, count in zip(places, sizes, strict=True)]
        program = "import sys, armwise as aw; aw.Experiment.open(*sys.argv[1:]).decide()"
        calls = {
            "`decide`, new unit": (1_000, lambda k: experiments[k].decide(os.urandom(16).hex())),
            "`status`": (30, lambda k: experiments[k].status().to_dict()),
            "`open` and `close`": (30, lambda k: aw.Experiment.open(*places[k]).close()),
            "A new process, to its first decision": (
                5,
                lambda k: subprocess.run([sys.executable, "-c", program, *places[k]], check=True),
            ),
            "`decide_many`, 1,000 new units": (30, lambda k: experiments[k].decide_many(new_units(1_000))),
        }
        print(f"| Median milliseconds | {sizes[0]:,} stored | {sizes[1]:,} stored | Ratio |\n|---|--:|--:|--:|")
        for name, (repeats, call) in calls.items():
            times = [[], []]
            for turn in range(2 * repeats):
                began = time.perf_counter()
                call(turn % 2)
                times[turn % 2].append(1_000 * (time.perf_counter() - began))
            small, large = map(statistics.median, times)
            print(f"| {name} | {small:,.2f} | {large:,.2f} | {large / small:.2f} |", flush=True)
        for experiment in experiments:
            experiment.close()
        if url is None:
            print(f"\nOn disk: {Path(places[1][0]).stat().st_size / sizes[1]:.0f} bytes a decision.")


def main():
    studies = {"winners": winners, "gains": gains, "size": size}
    for name in sys.argv[1:2] or studies:
        studies[name](*sys.argv[2:])
        print()


if __name__ == "__main__":
    main()
