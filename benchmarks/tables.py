"""Reading results: armwise beside the time that Polars and pandas need just to load the same file.

The data are made up: a row per unit, with three arms over 30 days. Large files are read in fresh processes, so their
times include starting Python, and each is the best of three runs.
"""

import io
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from measuring import process

import armwise as aw
from armwise.tables import read_results

ROWS = 10_000_000
SHAPES = {
    "date, arm, 0/1": ["date", "variant", "converted"],
    "timestamp, arm, revenue": ["timestamp", "variant", "revenue"],
    "user id, timestamp, arm, country, 0/1": ["user_id", "timestamp", "variant", "country", "converted"],
}
POLARS = "import sys, polars; polars.read_csv(sys.argv[1])"


def units(rows):
    random = np.random.default_rng(0)
    seconds = np.sort(random.integers(0, 30 * 86_400, rows))
    converted = random.random(rows) < 0.05
    frame = pl.DataFrame(
        {
            "user_id": random.permutation(rows) + 10**9,
            "timestamp": (np.datetime64("2024-03-01", "ms") + seconds * 1000),
            "variant": pl.Series(["control", "short", "long"]).gather(random.integers(0, 3, rows)),
            "country": pl.Series(["US", "DE", "IN", "BR"]).gather(random.integers(0, 4, rows)),
            "converted": converted.astype(np.int8),
            "revenue": (converted * random.lognormal(3, 1, rows)).round(2),
        }
    )
    return frame.with_columns(date=pl.col("timestamp").dt.date())


def beside_polars(path):
    runs = [(process("-m", "armwise", "analyze", path), process("-c", POLARS, path)) for _ in range(3)]
    (ours, our_peak), (theirs, their_peak) = map(min, zip(*runs, strict=True))
    return f"{ours:.2f} s, {our_peak:,.0f} MB | {theirs:.2f} s, {their_peak:,.0f} MB | {ours / theirs:.1f}"


def milliseconds(call, repeat=20):
    return f"{min(timeit.repeat(call, number=1, repeat=repeat)) * 1e3:,.1f} ms"


def small(folder):
    days = units(60_000).group_by("date", "variant").agg(visitors=pl.len(), conversions=pl.col("converted").sum())
    days = days.sort("date", "variant")
    text = days.write_csv()
    (path := folder / "days.csv").write_text(text)
    days.write_excel(folder / "days.xlsx")
    sources = {
        "dict of columns": days.to_dict(as_series=False),
        "Polars frame": days,
        "pandas frame": pd.read_csv(io.StringIO(text)),
        "CSV file": path,
        "Excel file": folder / "days.xlsx",
    }
    print(f"| {len(days)} rows of daily counts | Reading | `aw.analyze`, with reading |\n|---|---|---|")
    for name, source in sources.items():
        reading, whole = (milliseconds(lambda f=call, s=source: f(s)) for call in (read_results, aw.analyze))
        print(f"| {name} | {reading} | {whole} |")
    print("\n| CSV file | `armwise analyze` | `polars.read_csv` alone | Ratio |\n|---|---|---|---|")
    print(f"| {len(days)} rows of daily counts | {beside_polars(path)} |")


def main():
    with tempfile.TemporaryDirectory() as name:
        small(Path(name))
        frame, path = units(ROWS), Path(name, "units.csv")
        for rows, shape in [(ROWS // 10, next(iter(SHAPES))), *((ROWS, shape) for shape in SHAPES)]:
            frame.head(rows).select(SHAPES[shape]).write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")
            print(f"| {rows:,} rows: {shape} ({path.stat().st_size / 2**20:,.0f} MB) | {beside_polars(path)} |")
        frame = frame.select(SHAPES["date, arm, 0/1"])
        began = time.perf_counter()
        aw.analyze(frame)
        print(f"\nA Polars frame of {ROWS:,} rows (date, arm, 0/1): {time.perf_counter() - began:.2f} s.")


if __name__ == "__main__":
    main()
