"""How long decisions take while a large file is uploaded and analyzed, and how quick a long list of experiments is.

Give the file's rows as an argument; the default is 10 million. All data is made up.
"""

import io
import itertools
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import armwise as aw
from armwise.live.store import Store

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from serving import ADMIN, CLIENT, Server
from uploading import report_in, uploader

EXPERIMENTS = 2_000
ROUNDS = 3


def visitors(rows):
    rng, text = np.random.default_rng(0), io.BytesIO()
    table = {
        "user": rng.permutation(rows) + 10**11,
        "date": np.datetime64("2026-03-01") + np.arange(rows) * 28 // rows,
        "arm": pl.Series(["control", "new"]).gather(rng.integers(2, size=rows)),
        "device": pl.Series(["phone", "desktop"]).gather(rng.integers(2, size=rows)),
        "converted": rng.binomial(1, 0.05, rows),
    }
    pl.DataFrame(table).write_csv(text)
    return text.getvalue()


def decide_until(url, path, finished):
    """The times in ms of decisions on one connection. It has its own process, so that the upload cannot delay it."""
    import httpx

    times = []
    with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {CLIENT}"}, trust_env=False) as client:
        while not finished.exists():
            reply = client.post(f"{path}/decisions", json={"unit": time.time_ns() % 2**50}).raise_for_status()
            times.append(reply.elapsed.total_seconds() * 1e3)
            time.sleep(0.002)
    return times


def uploads(folder, rows):
    content, numbers = visitors(rows), itertools.count()
    with Server("--store", folder / "shop.db") as server, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        path, upload = server.create("shop"), uploader(server)
        assert report_in(upload({"warm.csv": visitors(10_000)}))
        pool.submit(decide_until, server.url, path, folder).result()

        def beside(work):
            finished = folder / f"finished-{next(numbers)}"
            deciding, began = pool.submit(decide_until, server.url, path, finished), time.perf_counter()
            try:
                work()
            finally:
                finished.touch()
            return time.perf_counter() - began, deciding.result()

        def analyze():
            assert report_in(upload({"visitors.csv": content}))

        rounds = [(beside(lambda: time.sleep(2)), beside(analyze)) for _ in range(ROUNDS)]
    print("| Decisions | Median | 99th percentile | Slowest |\n|---|--:|--:|--:|")
    for title, runs in zip(("With no upload", "During the upload"), zip(*rounds, strict=True), strict=True):
        median, slow, slowest = np.percentile(np.concatenate([times for _, times in runs]), [50, 99, 100])
        print(f"| {title} | {median:.1f} ms | {slow:.1f} ms | {slowest:.0f} ms |")
    seconds = np.median([busy[0] for _, busy in rounds])
    print(f"\nA file of {rows:,} rows and {len(content) / 1e6:.0f} MB gave its report in {seconds:.1f} s.")


def long_list(folder):
    with Store(folder / "many.db") as store:
        for number in range(EXPERIMENTS):
            aw.Experiment.create(store, f"shop-{number}", ["a", "b"]).decide_many(range(20))
    with Server("--store", folder / "many.db") as server:
        client = server.client()
        client.post("/sign-in", data={"token": ADMIN})
        began = time.perf_counter()
        while "still to be checked" in client.get("/?verdict=ship").raise_for_status().text:
            pass
        print(
            f"With {EXPERIMENTS:,} experiments, the first search by verdict took {time.perf_counter() - began:.0f} s."
        )
        for query in ("order=active", "search=shop-19"):
            seconds = np.median([client.get(f"/?{query}").raise_for_status().elapsed.total_seconds() for _ in range(7)])
            print(f"The list with `{query}` took {seconds * 1e3:.0f} ms.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        uploads(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 10**7)
        long_list(Path(scratch))
