"""`analyze` and P(best), beside what analysts write today: pandas, and 10,000 posterior draws in NumPy."""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

import armwise as aw
from armwise.inference import Beta, p_best

UPWORTHY = Path(__file__).resolve().parents[2] / "shared/data/experiments/upworthy_tests.csv"
SCRIPT = """
import sys, numpy as np, pandas as pd
won, units = pd.read_csv(sys.argv[1]).groupby("arm")[["conversions", "visitors"]].sum().to_numpy().T
print(np.bincount(np.random.default_rng().beta(1 + won, 1 + units - won, (10_000, len(won))).argmax(1)))
"""
random = np.random.default_rng(0)


def seconds(call, *arguments, repeats=1, **options):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        call(*arguments, **options)
        times.append(time.perf_counter() - began)
    return min(times)


def by_draws(a, b):
    return np.bincount(random.beta(a, b, (10_000, len(a))).argmax(1), minlength=len(a)) / 10_000


def by_pandas(frame, reward="conversions", trials="visitors", arm="arm"):
    won, units = frame.groupby(arm)[[reward, trials]].sum().to_numpy().T
    return by_draws(1 + won, 1 + units - won)


def made_up(arms, days, moving=False):
    visitors = random.multinomial(1000 * arms, random.dirichlet([5 if moving else 1e9] * arms, days)).ravel()
    columns = {"day": np.arange(days).repeat(arms), "arm": [f"arm {arm}" for arm in range(arms)] * days}
    return columns | {"visitors": visitors, "conversions": random.binomial(visitors, 0.05)}


def chances():
    print("| P(best), arms | Trials an arm | armwise, µs | 10,000 draws, µs | Ratio |\n|---|---|---|---|---|")
    for arms, trials in ((2, 20), (2, 1000), (3, 10**6), (10, 1000), (100, 20), (100, 10**6)):
        a = 1.0 + random.binomial(trials, 0.05, arms)
        b = trials + 2 - a
        ours, theirs = seconds(lambda a, b: p_best(Beta(a, b)), a, b, repeats=50), seconds(by_draws, a, b, repeats=5)
        print(f"| {arms} | {trials:,} | {ours * 1e6:,.0f} | {theirs * 1e6:,.0f} | {theirs / ours:.1f} |")


def in_memory():
    print("\n| `aw.analyze`, in memory | ms | Peak MB | Pooled P(best) alone with pandas, ms |\n|---|---|---|---|")
    tables = {
        "2 arms, totals": {name: cells for name, cells in made_up(2, 1).items() if name != "day"},
        "3 arms, 30 days": made_up(3, 30),
        "3 arms, 30 days, moving shares": made_up(3, 30, True),
        "20 arms, 365 days, moving shares": made_up(20, 365, True),
        "1,000 arms, 30 days": made_up(1000, 30),
    }
    for name, table in tables.items():
        repeats = 20 if len(table["arm"]) < 1000 else 1
        ours, theirs = seconds(aw.analyze, table, repeats=repeats), seconds(by_pandas, pd.DataFrame(table), repeats=3)
        tracemalloc.start()
        aw.analyze(table)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"| {name} | {ours * 1e3:,.1f} | {peak / 1e6:,.1f} | {theirs * 1e3:,.1f} |")


def commands(folder):
    def python(*arguments, repeats=3):
        return seconds(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True, repeats=repeats)

    path, ours = folder / "daily.csv", ("-m", "armwise", "analyze")
    pd.DataFrame(made_up(3, 30)).to_csv(path, index=False)
    print("\n| `armwise analyze` | Seconds | Pooled P(best) alone with pandas |\n|---|---|---|")
    print(f"| 3 arms, 30 days | {python(*ours, path):.2f} | {python('-c', SCRIPT, path):.2f} |")
    print(f"| The same, with `--report` | {python(*ours, path, '--report', folder / 'r.html', repeats=1):.2f} | |")
    if UPWORTHY.is_file():
        tests = pd.read_csv(UPWORTHY).groupby("clickability_test_id")
        theirs = seconds(lambda: [by_pandas(rows, "clicks", "impressions", "package") for _, rows in tests])
        took = python(*ours, UPWORTHY, "--by", "clickability_test_id", "--json", repeats=1)
        print(f"| 4,873 Upworthy tests | {took:.2f} | {theirs:.2f} |")


def main():
    chances()
    in_memory()
    with tempfile.TemporaryDirectory() as folder:
        commands(Path(folder))


if __name__ == "__main__":
    main()
