"""The same made-up table in each place where it may lie. Import `place`, `postgres` and `postgres_url`."""

import itertools
import shutil

import numpy as np
import polars as pl
import pytest
from studies import mostly_studies

PLACES = ["frame", "csv", "parquet", "lazy polars", "duckdb"]
SLOW_PLACES = ["ibis on postgres", "ibis on duckdb", "dask", "spark"]


@pytest.fixture(params=mostly_studies(PLACES + SLOW_PLACES, lambda name: name in PLACES))
def place(request, tmp_path):
    """A function that puts a Polars frame there."""
    names = (f"table_{number}" for number in itertools.count())
    if request.param in ("csv", "parquet"):

        def written(frame):
            getattr(frame, f"write_{request.param}")(path := tmp_path / f"{next(names)}.{request.param}")
            return path

        return written
    if request.param in ("frame", "lazy polars"):
        return lambda frame: frame if request.param == "frame" else frame.lazy()
    pytest.importorskip("pyarrow", reason="needs PyArrow")
    if request.param == "dask":
        dask = pytest.importorskip("dask.dataframe", reason="needs Dask")
        return lambda frame: dask.from_pandas(frame.to_pandas(), npartitions=2)
    if request.param == "spark":
        sql = pytest.importorskip("pyspark.sql", reason="needs PySpark")
        if not shutil.which("java"):
            pytest.skip("needs Java, for Spark")
        builder = sql.SparkSession.builder.master("local[1]").config("spark.sql.shuffle.partitions", "1")
        builder = builder.config("spark.ui.enabled", "false").config("spark.driver.host", "127.0.0.1")
        return lambda frame: builder.getOrCreate().createDataFrame(frame.to_arrow())
    if request.param == "duckdb":
        database = pytest.importorskip("duckdb", reason="needs DuckDB").connect()
        return lambda frame: database.from_arrow(frame.to_arrow())
    ibis = pytest.importorskip("ibis", reason="needs Ibis")
    if request.param == "ibis on duckdb":
        database = ibis.duckdb.connect()
        return lambda frame: (
            database.con.from_arrow(frame.to_arrow()).create(name := next(names)) or database.table(name)
        )
    url = request.getfixturevalue("postgres_url")
    database = ibis.postgres.from_connection(pytest.importorskip("psycopg").connect(url, autocommit=True))
    request.addfinalizer(database.disconnect)
    return lambda frame: database.create_table(next(names), frame.to_arrow())


def shoppers(size=1500, seed=0):
    """A row for each user, over 10 days. New users have no earlier revenue, and few leave a rating."""
    random = np.random.default_rng(seed)
    habit = random.gamma(2, 1, size)
    orders = random.poisson(habit / 4)
    return pl.DataFrame(
        {
            "user_id": random.permutation(size) + 1,
            "timestamp": np.datetime64("2024-03-01", "us") + random.integers(0, 864_000, size) * 10**6,
            "variant": random.choice(["control", "new"], size),
            "device": pl.Series(["phone", "laptop", None]).gather(random.integers(0, 3, size)),
            "converted": orders > 0,
            "orders": orders,
            "refunds": random.binomial(orders, 0.2),
            "revenue": (orders * random.lognormal(3, 1, size)).round(2),
            "rating": np.where(random.random(size) < 0.3, random.integers(1, 6, size), np.nan),
            "pre_revenue": np.where(random.random(size) < 0.8, (habit * 9).round(2), np.nan),
        },
        nan_to_null=True,
    )


def assert_sums(sums, units, primary, by=None):
    """Checks every sum, in each day and arm, against a plain loop over the units."""
    units = units.with_columns(pl.col("timestamp").dt.date().cast(pl.String).alias("day"))
    for row, arm in np.ndindex(sums.trials.shape):
        own = units.filter(day=sums.periods[sums.period[row]], variant=sums.arms[arm])
        parts = [(sums, (row, arm), own)]
        for column, values, each in sums.segments:
            labels = own[column].fill_null("(blank)")
            parts += [(each, (at, row, arm), own.filter(labels == value)) for at, value in enumerate(values)]
        for found, at, rows in parts:
            terms = {(): found.trials, (primary,): found.total, (primary, primary): found.squares, **found.terms}
            for term, array in terms.items():
                product = np.ones(rows.height)
                for name in term:
                    cells = rows[name.removesuffix(" (known)")]
                    product *= (cells.is_not_null() if "known" in name else cells.cast(float).fill_null(0)).to_numpy()
                assert array[at] == pytest.approx(product.sum()), term
    assert sums.trials.sum() == units.height
