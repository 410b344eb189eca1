"""Exposures joined to events."""

import io
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from postgres import postgres, postgres_url  # noqa: F401
from tables.engines import assert_sums, place, shoppers  # noqa: F401
from tables.helpers import read, said, totals

from armwise.errors import InputError, Question
from armwise.tables import read_results

# ruff: noqa: F811
SEEN = (
    "user_id,variant,exposed_at / 1,a,2024-03-01 10:00 / 2,a,2024-03-01 11:00 / 3,b,2024-03-01 12:00 / "
    "4,b,2024-03-01 13:00"
)
DID = (
    "user_id,timestamp,event,value / 1,2024-03-01 09:00,purchase,7 / 2,2024-03-02 09:00,purchase,10 / "
    "2,2024-03-03 09:00,Purchase,10 / 3,2024-03-09 09:00,purchase,30 / 4,2024-03-02 09:00,refund,5 / "
    "9,2024-03-02 09:00,purchase,1"
)


def join(seen=SEEN, did=DID, **options):
    return read(seen, events=io.StringIO(did.replace(" / ", "\n")), **options)


def test_the_join_agrees_with_a_plain_loop(place):
    random, first = (
        np.random.default_rng(1),
        shoppers().select("user_id", "timestamp", "variant", "device", "pre_revenue"),
    )
    again = first.head(300).with_columns(pl.col("timestamp") + timedelta(1), device=pl.lit("tv"))
    crossed = first.tail(4).with_columns(variant=pl.col("variant").replace({"new": "control", "control": "new"}))
    events = pl.DataFrame(
        {
            "user_id": random.integers(1, 1600, 9000),
            "event_time": np.datetime64("2024-03-01", "us") + random.integers(0, 12 * 86_400, 9000) * 10**6,
            "event": random.choice(["view", "purchase", "refund"], 9000),
            "amount": random.integers(1, 50, 9000) / 2,
        }
    )
    results = read_results(
        place(pl.concat([again, first, crossed])),
        events=place(events),
        reward="purchase",
        guardrail=["refund/purchase:+10%", "purchase.amount:-2%"],
        covariate="pre_revenue",
        segment="device",
        window="3d",
    )
    own, end, expected = events.rows_by_key("user_id"), events["event_time"].max(), []
    for unit in first.head(-4).iter_rows(named=True):
        if (close := unit["timestamp"] + timedelta(3)) <= end:
            counted = [(name, amount) for at, name, amount in own[unit["user_id"]] if unit["timestamp"] <= at < close]
            bought = [amount for name, amount in counted if name == "purchase"]
            unit |= {"purchase": bool(bought), "purchase.count": len(bought), "purchase.amount": float(sum(bought))}
            expected.append(unit | {"refund.count": sum(name == "refund" for name, _ in counted)})
    expected = pl.DataFrame(expected)
    expected = expected.with_columns(expected[name].alias(name.replace(".", "_")) for name in expected.columns)
    assert_sums(results.tests[0], expected, "purchase")
    assert f"Left out {1496 - len(expected)} units as pending" in said(results)
    assert results.people and "Fetched" not in said(results)


@pytest.mark.parametrize(
    ("options", "a", "b"),
    [
        ({"reward": "purchase"}, 1, 1),
        ({"reward": "purchase", "window": "7d"}, 1, 0),
        ({"reward": "purchase.count"}, 2, 1),
        ({"reward": "purchase", "aggregate": "sum"}, 2, 1),
        ({"reward": "purchase.value"}, 20, 30),
        ({"reward": "purchase.value", "aggregate": "last"}, 10, 30),
        ({"reward": "all.value"}, 20, 35),
    ],
)
def test_what_a_name_means(options, a, b):
    assert totals(join(**options)) == {"a": (a, 2), "b": (b, 2)}


def test_a_wide_table_and_a_table_of_one_event():
    wide = "user_id,date,revenue,rating / 1,2024-03-01,5,4 / 1,2024-03-02,5,2 / 3,2024-02-28,9,1 / 4,2024-03-02,2,"
    results = join(did=wide, reward="revenue", also="rating")
    assert totals(results) == {"a": (10, 2), "b": (2, 2)}
    assert [results.tests[0].terms[name,].tolist() for name in ("rating", "rating (known)")] == [[[3, 0]], [[1, 0]]]
    assert totals(join(did=wide, reward="purchase")) == {"a": (1, 2), "b": (1, 2)}


def test_identifiers_and_times_compare_however_they_are_written():
    seen = "User ID,variant,timestamp / 007,a,2024-03-01T12:00:00+02:00 / 8,b,2024-03-01T12:00:00-05:00"
    did = "userId,timestamp,event / 7.0,2024-03-01T11:00:00Z,purchase / 8.0,2024-03-01T13:00:00Z,purchase"
    assert totals(join(seen, did)) == {"a": (1, 1), "b": (0, 1)}
    did = "user_id,event_timestamp,event / 2,1709294400000000,purchase / 4,1709294400000000,purchase"
    assert totals(join(did=did)) == {"a": (1, 2), "b": (0, 2)}
    did = "user_id,timestamp,event / 2,45352.5,purchase / 4,45352.5,purchase"  # A spreadsheet's noon.
    assert totals(join(did=did)) == {"a": (1, 2), "b": (0, 2)}


def clocked():
    """Users 1 and 4 buy an hour after their exposure, and the others an hour before."""
    noon = datetime(2024, 3, 1, 12, tzinfo=UTC)
    seen = pl.DataFrame({"user_id": [1, 2, 3, 4], "variant": [*"aabb"], "exposed_at": noon})
    times = [noon + timedelta(hours=hours) for hours in (1, -1, -1, 1)]
    return seen, pl.DataFrame({"user_id": [1, 2, 3, 4], "timestamp": times, "event": "purchase"})


@pytest.mark.parametrize("zone", ["America/New_York", "+05:30"])
def test_a_zone_of_pandas_is_kept(zone):
    pytest.importorskip("pyarrow", reason="needs PyArrow")
    seen, did = (frame.to_pandas() for frame in clocked())
    seen["exposed_at"] = seen["exposed_at"].dt.tz_convert(zone)
    for times in (did["timestamp"], [int(time.timestamp()) for time in did["timestamp"]]):
        assert totals(read_results(seen, events=did.assign(timestamp=times))) == {"a": (1, 2), "b": (1, 2)}
    with pytest.raises(InputError, match="may keep another clock"):
        read_results(seen, events=did.assign(timestamp=did["timestamp"].dt.tz_localize(None)))


def test_the_zone_of_a_session_moves_no_event():
    pytest.importorskip("pyarrow", reason="needs PyArrow")
    database = pytest.importorskip("duckdb", reason="needs DuckDB").connect(config={"threads": 1})
    database.sql("set timezone = 'Asia/Tokyo'")
    seen, did = (database.from_arrow(frame.to_arrow()) for frame in clocked())
    assert totals(read_results(seen, events=did)) == {"a": (1, 2), "b": (1, 2)}
    with pytest.raises(InputError, match="session's time zone"):
        read_results(seen, events=did.select("user_id, event, timestamp at time zone 'UTC' as timestamp"))


def test_a_guest_does_not_stop_numbers_from_matching(place):
    seen, did = clocked()
    did = did.with_columns(user_id=pl.Series(["001", "guest", "3", "4.0"]))
    assert totals(read_results(place(seen), events=place(did))) == {"a": (1, 2), "b": (1, 2)}


def test_a_small_arm_that_shares_its_identifiers_is_not_dropped():
    seen = pl.DataFrame({"user_id": [*range(900), *range(100), 2000], "variant": ["a"] * 900 + ["b"] * 101})
    with pytest.raises(InputError, match="most values of 'user_id' appear in several arms"):
        read_results(seen, events=pl.DataFrame({"user_id": [1, 500], "event": "purchase"}))


def test_each_test_has_its_own_first_exposure():
    seen = "experiment,user_id,variant,date / x,2,a,2024-03-01 / x,3,b,2024-03-01 / y,2,b,2024-03-04 / y,3,a,2024-03-04"
    with pytest.raises(Question, match="by='experiment'"):
        join(seen, reward="purchase")
    results = join(seen, reward="purchase", by="experiment")
    assert [totals(results, test) for test in (0, 1)] == [{"a": (1, 1), "b": (1, 1)}, {"a": (1, 1), "b": (0, 1)}]


@pytest.mark.parametrize(
    ("did", "options", "cause"),
    [
        (DID, {}, "outcome could be"),
        (DID, {"reward": "purchses"}, "Unknown metric 'purchses'. Did you mean 'purchase'"),
        (DID.replace("event", "what"), {"reward": "purchases"}, "Did you mean 'purchase'"),
        (DID, {"reward": "purchase", "aggregate": "purchses=sum"}, "which is no metric"),
        (DID, {"reward": "value"}, "reward='purchase.value'"),
        (DID, {"reward": "purchase", "window": "30d"}, "window of 30 days was still open"),
        (DID, {"reward": "purchase", "window": "7"}, "needs its unit of time"),
        ("user_id,date,event / u1,2024-03-02,purchase", {}, r"\(such as 'u1'\) matches a 'user_id'"),
        ("user_id,date,event / 1,2023-03-02,purchase", {}, "No event .* counts: 1 from before exposure"),
        ("user_id,event / 1,purchase", {}, "event_time='none'"),
        ("buyer,date,event / 1,2024-03-02,purchase", {}, "event_unit='buyer'"),
    ],
)
def test_bad_input_names_its_cause(did, options, cause):
    with pytest.raises(InputError, match=cause):
        join(did=did, **options)


def test_a_unit_with_no_time_of_exposure_is_no_failure_when_periods_are_pooled():
    exposures = {"user_id": range(40), "arm": ["A", "B"] * 20, "exposed_at": ["2024-03-01 10:00"] * 36 + [None] * 4}
    events = {"user_id": range(20, 40), "event": ["purchase"] * 20, "timestamp": ["2024-03-02 10:00"] * 20}
    (sums,) = read_results(exposures, events=events, pooled=True).tests
    assert (sums.count.tolist(), sums.total.tolist()) == ([[18, 18]], [[8, 8]])
