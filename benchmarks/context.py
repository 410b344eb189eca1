"""Choosing by context: single calls beside pymab and MABWiser, simulation beside a plain loop, and history."""

import math
import tempfile
import time
from pathlib import Path

import numba
import numpy as np
import polars as pl
from mabwiser.mab import MAB, LearningPolicy
from measuring import process, seconds, table
from pymab.policies import LinUCBPolicy

import armwise as aw

SIZES = ((2, 3), (10, 10), (100, 10), (10, 100))
HORIZON = 10_000


def cpu(call, repeat=3):
    return seconds(call, repeat, time.process_time)


def ours(policy, arms, rows, as_dicts=False):
    bandit = aw.Bandit(arms, policy, seed=0, rewards="normal")
    contexts = [{f"x{place}": x for place, x in enumerate(row)} for row in rows.tolist()] if as_dicts else list(rows)

    def play():
        for context, reward in zip(contexts, rows[:, 0].tolist(), strict=True):
            bandit.update(bandit.choose(context), reward, context)

    return cpu(play) / len(rows) * 1e6


def pymab(arms, rows):
    policy, random = LinUCBPolicy(n_arms=arms, n_features=rows.shape[1]), np.random.default_rng(0)
    contexts = [np.tile(row, (arms, 1)) for row in rows]

    def play():
        for context, reward in zip(contexts, rows[:, 0].tolist(), strict=True):
            policy.update(action=policy.select_action(rng=random, context=context), reward=reward, context=context)

    return cpu(play) / len(rows) * 1e6


def mabwiser(arms, rows):
    bandit = MAB(list(range(arms)), LearningPolicy.LinUCB())
    bandit.fit([0], [0.0], rows[:1])

    def play():
        for row in rows:
            bandit.partial_fit([bandit.predict(row[None])], [row[0]], row[None])

    return cpu(play) / len(rows) * 1e6


def single_calls():
    for arms, features in SIZES:
        rows = np.random.default_rng(0).normal(size=(3000, features))
        own, peer = ours("linucb", arms, rows), pymab(arms, rows[: 30_000 // (arms * features)])
        others = ours("linear-thompson", arms, rows), ours("linucb", arms, rows, as_dicts=True)
        yield f"{arms} × {features}", own, *others, peer, mabwiser(arms, rows[:20]), peer / own


@numba.njit
def plain_loop(arms, features, horizon, runs):
    """Textbook LinUCB with Sherman-Morrison updates, on the same kind of arms."""
    regret, x, step = 0.0, np.empty(features), np.empty(features)
    for _ in range(runs):
        truth = np.random.randn(arms, features) / math.sqrt(features)  # noqa: NPY002
        inverse, weights = np.zeros((arms, features, features)), np.zeros((arms, features))
        inverse[:] = np.eye(features)
        for _ in range(horizon):
            for i in range(features):
                x[i] = np.random.randn()  # noqa: NPY002
            chosen, highest, best, earned = 0, -math.inf, -math.inf, 0.0
            for arm in range(arms):
                mean = variance = true_mean = 0.0
                for i in range(features):
                    product = 0.0
                    for j in range(features):
                        product += inverse[arm, i, j] * x[j]
                    variance += product * x[i]
                    mean += weights[arm, i] * x[i]
                    true_mean += truth[arm, i] * x[i]
                bound, best = mean + math.sqrt(variance), max(best, true_mean)
                if bound > highest:
                    chosen, highest, earned = arm, bound, true_mean
            regret += best - earned
            error, scale = earned + np.random.randn(), 1.0  # noqa: NPY002
            for i in range(features):
                product = 0.0
                for j in range(features):
                    product += inverse[chosen, i, j] * x[j]
                step[i], scale, error = product, scale + product * x[i], error - weights[chosen, i] * x[i]
            for i in range(features):
                gain = step[i] / scale
                weights[chosen, i] += gain * error
                for j in range(features):
                    inverse[chosen, i, j] -= gain * step[j]
    return regret / runs


def simulation_row(arms, features):
    runs = max(1, 160_000 // (arms * (features + 2) ** 2 + 1000))

    def simulate(policy):
        aw.simulate(
            f"linear:{arms}", policy, HORIZON, runs, rewards="normal", features=features, threads=1, progress=False
        )

    calls = [
        lambda: simulate("linucb"),
        lambda: simulate("linear-thompson"),
        lambda: plain_loop(arms, features, HORIZON, runs),
    ]
    rates = runs * HORIZON / 1e6 / np.min([[cpu(call, 1) for call in calls] for _ in range(3)], axis=0)
    return f"{arms} × {features}", *rates, rates[0] / rates[2]


def history_row(rows, folder):
    random = np.random.default_rng(0)
    numbers = {f"x{place}": random.lognormal(place, 1, rows).round(2) for place in range(5)}
    frame = pl.DataFrame(numbers | {"device": random.choice(["phone", "tablet", "desk"], rows)})
    context = frame.columns
    frame = frame.with_columns(arm=random.integers(10, size=rows), reward=random.integers(2, size=rows))
    frame.write_csv(path := Path(folder) / "history.csv")
    learning = cpu(lambda: aw.Bandit.from_history(frame, context=context), 2)
    bandit, contexts = aw.Bandit.from_history(frame, context=context), frame.select(context)
    dummies = contexts.to_dummies("device").to_numpy().astype(float)
    peer = MAB(list(range(10)), LearningPolicy.LinUCB())
    peer_learning = cpu(lambda: peer.fit(frame["arm"].to_numpy(), frame["reward"].to_numpy(), dummies), 2)
    choosing = cpu(lambda: bandit.choose_many(contexts), 2), cpu(lambda: peer.predict(dummies), 1)
    script = f"import armwise as aw; aw.Bandit.from_history({str(path)!r}, context={context})"
    return f"{rows:,}", learning, peer_learning, *choosing, *process("-c", script)


def main():
    headings = ["Arms × features", "linucb", "linear-thompson", "linucb, dicts", "pymab", "MABWiser", "pymab ÷ linucb"]
    table("A choice and an update from Python, µs", headings, single_calls())
    headings = ["Arms × features", "linucb", "linear-thompson", "Plain Numba loop", "linucb ÷ loop"]
    table("Simulation, million decisions a CPU-second", headings, (simulation_row(*size) for size in SIZES))
    with tempfile.TemporaryDirectory() as folder:
        headings = [
            "Rows",
            "from_history",
            "MABWiser fit",
            "choose_many",
            "MABWiser predict",
            "Process, from CSV",
            "Peak MB",
        ]
        rows = (history_row(size, folder) for size in (10_000, 1_000_000))
        table("History of 10 arms and 8 features, seconds (MABWiser is given a ready matrix)", headings, rows)
        first = ("-c", "import armwise as aw; aw.Bandit(2, 'linucb').choose([1, 2])")
        shell = ("-m", "armwise", "simulate", "--arms", "linear:10", "--policy", "linucb", "--runs", "64")
        starts = [
            (name, *(process(*line, ARMWISE_CACHE=folder)[0] for _ in range(2)))
            for name, line in (("A first choice", first), ("armwise simulate, 64 runs", shell))
        ]
        table("A new process, seconds", ["", "Compiling", "From the cache"], starts)


if __name__ == "__main__":
    main()
