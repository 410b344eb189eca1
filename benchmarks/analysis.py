"""`analyze` and P(best), beside what analysts write today: pandas, and 10,000 posterior draws in NumPy."""

import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import process, seconds, table

import armwise as aw
from armwise.inference import Beta, p_best

UPWORTHY = Path(__file__).resolve().parents[2] / "shared/data/experiments/upworthy_tests.csv"
SCRIPT = """
import sys, numpy as np, pandas as pd
won, units = pd.read_csv(sys.argv[1]).groupby("arm")[["conversions", "visitors"]].sum().to_numpy().T
print(np.bincount(np.random.default_rng().beta(1 + won, 1 + units - won, (10_000, len(won))).argmax(1)))
"""
random = np.random.default_rng(0)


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
    for arms, trials in ((2, 20), (2, 1000), (3, 10**6), (10, 1000), (100, 20), (100, 10**6)):
        a = 1.0 + random.binomial(trials, 0.05, arms)
        b = trials + 2 - a
        ours, theirs = seconds(lambda a=a, b=b: p_best(Beta(a, b)), 50), seconds(partial(by_draws, a, b), 5)
        yield arms, trials, ours * 1e6, theirs * 1e6, theirs / ours


def in_memory():
    tables = {
        "2 arms, totals": {name: cells for name, cells in made_up(2, 1).items() if name != "day"},
        "3 arms, 30 days": made_up(3, 30),
        "3 arms, 30 days, moving shares": made_up(3, 30, True),
        "20 arms, 365 days, moving shares": made_up(20, 365, True),
        "1,000 arms, 30 days": made_up(1000, 30),
    }
    for name, columns in tables.items():
        ours = seconds(partial(aw.analyze, columns), 20 if len(columns["arm"]) < 1000 else 1)
        theirs = seconds(partial(by_pandas, pd.DataFrame(columns)), 3)
        tracemalloc.start()
        aw.analyze(columns)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield name, ours * 1e3, peak / 1e6, theirs * 1e3


def commands(folder):
    def quickest(*arguments):
        return min(process(*arguments) for _ in range(3))

    path, ours = folder / "daily.csv", ("-m", "armwise", "analyze")
    pd.DataFrame(made_up(3, 30)).to_csv(path, index=False)
    yield "3 arms, 30 days", *quickest(*ours, path), quickest("-c", SCRIPT, path)[0]
    yield "The same, with `--report`", *process(*ours, path, "--report", folder / "report.html"), ""
    if UPWORTHY.is_file():
        tests = pd.read_csv(UPWORTHY).groupby("clickability_test_id")
        theirs = seconds(lambda: [by_pandas(rows, "clicks", "impressions", "package") for _, rows in tests])
        yield "4,873 Upworthy tests", *process(*ours, UPWORTHY, "--by", "clickability_test_id", "--json"), theirs


def main():
    table("P(best)", ["Arms", "Trials an arm", "armwise, µs", "10,000 draws, µs", "Ratio"], chances())
    peer = "Pooled P(best) alone, with pandas"
    table("`aw.analyze`, in memory", ["Table", "ms", "Peak MB", f"{peer}, ms"], in_memory())
    with tempfile.TemporaryDirectory() as folder:
        table("`armwise analyze`", ["File", "Seconds", "Peak MB", f"{peer}, s"], commands(Path(folder)))


if __name__ == "__main__":
    main()
