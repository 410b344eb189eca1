"""The time that `evaluate` takes on made-up logs, from Python and from the command line.

python benchmarks/evaluation.py [ROWS]
"""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measuring import process, seconds

import armwise as aw

ARMS, FEATURES = 10, 5
CONTEXT = [*(f"x{feature}" for feature in range(FEATURES)), "device"]
JOBS = {
    "A fixed target": {"policy": "equal"},
    "The same, with 6 context columns": {"policy": "equal", "context": ",".join(CONTEXT)},
    "Replay of thompson": {"policy": "thompson"},
    "Replay of linucb": {"policy": "linucb", "context": ",".join(CONTEXT)},
}


def made_up_log(rows, skew=3):
    random = np.random.default_rng(0)
    shares = np.linspace(1, skew, ARMS) / np.linspace(1, skew, ARMS).sum()
    arm, x = random.choice(ARMS, rows, p=shares), random.normal(size=(rows, FEATURES)).round(4)
    chance = 0.1 + 0.01 * arm + 0.05 * np.tanh(x[np.arange(rows), arm % FEATURES])
    return pl.DataFrame(
        {
            "timestamp": np.datetime64("2024-01-01", "ms") + 250 * np.arange(rows),
            "arm": pl.Series([f"offer {arm}" for arm in range(ARMS)]).gather(arm),
            "reward": (random.random(rows) < chance).astype(int),
            "probability": shares[arm],
            "device": pl.Series(["phone", "tablet", "desktop"]).gather(random.integers(3, size=rows)),
            **{f"x{feature}": x[:, feature] for feature in range(FEATURES)},
        }
    )


def command(path, options, **environment):
    """Seconds and peak megabytes."""
    flags = [f"--{name}={value}" for name, value in options.items()]
    return process("-m", "armwise", "evaluate", path, "--json", *flags, **environment)


def replay_beside_mabwiser(rows=5000):
    from mabwiser.mab import MAB, LearningPolicy
    from mabwiser.simulator import Simulator

    logging.disable(logging.INFO)
    log = made_up_log(rows, skew=1)
    arms, rewards = log["arm"].to_numpy().astype(str), log["reward"].to_numpy()

    def theirs():
        bandit = MAB(sorted(set(arms.tolist())), LearningPolicy.ThompsonSampling())
        simulator = Simulator(
            [("", bandit)], arms, rewards, test_size=0.99, is_ordered=True, batch_size=ARMS, is_quick=True
        )
        simulator.run()

    runs = aw.evaluate(log, "thompson").replay["runs"]
    ours, peer = seconds(lambda: aw.evaluate(log, "thompson"), 2), seconds(theirs, 1)
    print(f"\n| Replay of Thompson sampling on {rows:,} rows | Passes | Seconds | Times ours, a pass |")
    print("|---|---:|---:|---:|")
    print(f"| armwise | {runs} | {ours:.3f} | 1 |")
    print(f"| MABWiser's Simulator, in batches of {ARMS} | 1 | {peer:.2f} | {peer / ours * runs:,.0f} |")


def main(most=1_000_000):
    print(f"| Job, {ARMS} arms | Rows | Python, from a frame (s) | Command, from CSV (s) | Peak memory (MB) |")
    print("|---|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (10_000, int(most)):
            log, path = made_up_log(rows), Path(folder, f"{rows}.csv")
            log.write_csv(path)
            for job, options in JOBS.items():
                in_python = seconds(lambda: aw.evaluate(log, **options), 2 if rows <= 10_000 else 1)  # noqa: B023
                elapsed, peak = command(path, options)
                print(f"| {job} | {rows:,} | {in_python:.3f} | {elapsed:.2f} | {peak:,.0f} |", flush=True)
        first, _ = command(Path(folder, "10000.csv"), {"policy": "thompson"}, ARMWISE_CACHE=folder)
    print(f"\nThe first replay of thompson, which compiles it: {first:.1f} s.")
    replay_beside_mabwiser()


if __name__ == "__main__":
    main(*sys.argv[1:])
