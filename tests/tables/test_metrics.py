"""Several metrics, covariates, segments and caps, wherever the table lies."""

import numpy as np
import polars as pl
import pytest
from postgres import postgres, postgres_url  # noqa: F401
from tables.engines import assert_sums, place, shoppers  # noqa: F401
from tables.helpers import read, said, totals

import armwise as aw
from armwise.errors import InputError, Question
from armwise.tables import read_results

# ruff: noqa: F811
ALL = {
    "reward": "converted",
    "guardrail": ["refunds/orders:+10%", "revenue:-2%"],
    "also": "rating",
    "covariate": "pre_revenue",
    "segment": "device",
}


def test_every_sum_is_right(place):
    units = shoppers()
    results = read_results(place(units), **ALL)
    (sums,) = results.tests
    assert (results.metrics.primary.name, results.kind) == ("converted", "binary")
    assert {*sums.terms} == {*results.metrics.terms(blank=["rating", "pre_revenue"])}
    assert {*sums.segments[0].values} == {"phone", "laptop", "(blank)"}
    assert_sums(sums, units, "converted")
    assert "Fetched" not in said(results)


def test_cap_is_a_quantile_of_the_kept_non_zero_values(place):
    units = shoppers()
    whales = units.head(9).with_columns(pl.col("user_id") + 9000, variant=pl.lit("staff"), revenue=1e6)
    table = place(pl.concat([units, whales]))
    results = read_results(table, reward="revenue/orders", cap="95%", exclude="staff", where="device!=laptop")
    units = units.filter(pl.col("device").ne_missing("laptop"))
    caps = {name: np.quantile(units[name].filter(units[name] > 0), 0.95) for name in ("revenue", "orders")}
    assert_sums(
        results.tests[0], units.with_columns(pl.col(n).cast(float).clip(0, c) for n, c in caps.items()), "revenue"
    )
    assert f"Capped 'revenue' at {caps['revenue']:.6g}" in said(results)
    assert results.tests[0].largest.max() == pytest.approx(caps["revenue"])


def test_a_unit_with_several_rows_is_one(place):
    units = shoppers()
    later = shoppers(seed=1).head(600).with_columns(units.head(600).select("user_id", "variant"))
    later = later.with_columns(pl.col("timestamp") + pl.duration(days=10))
    crossed = units.tail(3).with_columns(variant=pl.col("variant").replace({"new": "control", "control": "new"}))
    results = read_results(place(pl.concat([later, units, crossed])), **ALL)
    expected = (
        pl.concat([units.head(-3), later])
        .group_by("user_id")
        .agg(
            pl.col("timestamp", "variant", "device", "pre_revenue").first(),
            pl.col("orders", "refunds", "revenue").sum(),
            pl.col("converted").any(),
            pl.col("rating").mean(),
        )
    )
    assert_sums(results.tests[0], expected, "converted")


def test_labels_blanks_and_codes_are_read_as_in_a_file(place):
    units = shoppers().with_columns(bought=pl.when("converted").then(pl.lit("Yes")).otherwise(pl.lit("no")))
    assert_sums(read_results(place(units), reward="bought").tests[0], units, "converted")
    gaps = units.with_columns(pl.col("revenue", "refunds").replace(0, None))
    with pytest.raises(Question, match=r"'revenue' is blank in .* never 0"):
        read_results(table := place(gaps), reward="revenue")
    with pytest.raises(Question, match="blank='refunds=zero'"):
        read_results(table, reward="converted", also="refunds")
    sums = read_results(table, reward="revenue", also=["refunds", "rating"], blank="zero").tests[0]
    assert ("refunds (known)",) not in sums.terms and ("rating (known)",) in sums.terms
    assert_sums(sums, units, "revenue")
    coded = units.with_columns(converted=pl.when(pl.col("user_id") == 7).then(99).otherwise(pl.col("converted")))
    with pytest.raises(InputError, match="99, which looks like a code"):
        read_results(place(coded), reward="converted")


def test_a_large_table_that_is_summed_in_place_names_rows_and_finds_late_blanks(tmp_path):
    units = shoppers(250_000).with_row_index("at")
    units = units.with_columns(
        variant=pl.when(pl.col("at") != 123_456).then("variant"),
        revenue=pl.when(pl.col("at") == 200_000).then(np.nan).otherwise("revenue"),
    ).drop("at")
    units.write_parquet(path := tmp_path / "users.parquet")
    for source in (units, path):
        results = read_results(source, reward="converted", also=["revenue", "refunds/orders"])
        assert "no arm is named (row 123457)" in said(results)
        assert_sums(results.tests[0], units.drop_nulls("variant").fill_nan(None), "converted")
        assert results.tests[0].terms["revenue (known)",].sum() == 249_998


@pytest.mark.study
def test_only_sums_leave_a_large_warehouse_table(monkeypatch):
    duckdb = pytest.importorskip("duckdb", reason="needs DuckDB")
    heights, frame = [], pl.DataFrame.__init__
    monkeypatch.setattr(
        pl.DataFrame, "__init__", lambda self, *a, **k: (frame(self, *a, **k), heights.append(self.height))[0]
    )
    query = """select range % {} as user_id, date '2024-03-01' + (range // 300000)::int as day,
        if(range % 2 = 0, 'control', 'new') as variant, range % 7 = 0 as converted from range(2400000)"""
    assert totals(read_results(duckdb.sql(query.format(10**9))))["new"] == (171_429, 1_200_000)
    assert totals(read_results(duckdb.sql(query.format(2_399_998))))["new"][1] == 1_199_999
    late = query.replace("range % {}", "if(range = 2000003, 1000001, range)")
    assert totals(read_results(duckdb.sql(late)))["new"][1] == 1_199_999
    assert max(heights) <= 1000


def test_a_large_layout_that_cannot_be_summed_stays_in_the_warehouse():
    duckdb = pytest.importorskip("duckdb", reason="needs DuckDB")
    users = duckdb.sql(
        "select range user_id, range % 2 arm, 5 + range % 7 as views, range % 3 clicks from range(10001)"
    )
    with pytest.raises(InputError, match=r"10,001 rows .* reward='clicks/views'"):
        read_results(users, trials="views", reward="clicks")
    assert read_results(users, trials="none", reward="clicks/views").tests[0].trials.sum() == 10_001


def test_each_test_has_its_own_cap(place, request):
    units = shoppers().with_columns(test=pl.when(pl.col("user_id") % 2 == 0).then(pl.lit("x")).otherwise(pl.lit("y")))
    units = units.with_columns(pl.col("revenue") * (1 + 9 * (pl.col("user_id") % 2)))
    if "dask" in request.node.name:
        with pytest.raises(InputError, match="one test at a time on Dask"):
            read_results(place(units), reward="revenue", by="test", cap="90%")
        return
    for sums in read_results(place(units), reward="revenue", by="test", cap="90%").tests:
        own = units.filter(test=sums.name)
        cap = np.quantile(own["revenue"].filter(own["revenue"] > 0), 0.9)
        assert_sums(sums, own.with_columns(pl.col("revenue").clip(0, cap)), "revenue")


@pytest.mark.parametrize("flaw", [{"variant": "staff"}, {"variant": None}, {"timestamp": None}, {"revenue": None}])
def test_a_row_that_is_left_out_is_no_part_of_its_unit(place, flaw):
    units = shoppers(300).select("user_id", "timestamp", "variant", "revenue")
    early = units.head(9).with_columns(pl.col("timestamp") - pl.duration(days=1), revenue=1000.0)
    early = early.with_columns(pl.lit(value, units.schema[name]).alias(name) for name, value in flaw.items())
    exclude = flaw.get("variant")
    results = read_results(place(pl.concat([early, units])), reward="revenue", exclude=exclude, blank="unknown")
    assert_sums(results.tests[0], units, "revenue")


def test_identifiers_that_each_arm_numbers_are_separate_units(place):
    units = shoppers(300).with_columns(user_id=pl.int_range(pl.len()).over("variant"))
    assert_sums(read_results(place(units), reward="converted").tests[0], units, "converted")


def test_any_holds_for_a_unit_with_one_row(place):
    units = shoppers(300)
    results = read_results(place(units), reward="revenue", also="orders", aggregate="any,orders=any")
    assert_sums(results.tests[0], units.with_columns(pl.col("revenue", "orders") > 0), "revenue")


def test_a_warehouse_does_not_guess_the_last_row():
    duckdb = pytest.importorskip("duckdb", reason="needs DuckDB")
    query = "select range // 2 user_id, range // 2 % 2 arm, {} as date, range * 1.5 revenue from range(2000)"
    with pytest.raises(InputError, match="no time tells which"):
        read_results(duckdb.sql(query.format("date '2024-03-01'")), aggregate="last")
    with pytest.raises(InputError, match="Cast it to a timestamp"):
        read_results(duckdb.sql(query.format("if(range % 2 = 0, '12/31/2023', '01/01/2024')")), aggregate="last")
    results = read_results(duckdb.sql(query.format("date '2024-03-01' + (range % 2)::int")), aggregate="last")
    assert results.tests[0].total.sum() == 1.5 * sum(range(1, 2000, 2))


def test_a_group_that_keeps_to_one_arm_is_asked_about_in_a_warehouse():
    duckdb = pytest.importorskip("duckdb", reason="needs DuckDB")
    query = "select range % 5000 as store_id, range % 2 as variant, range % 7 = 0 as converted from range(50000)"
    with pytest.raises(Question, match="unit='store_id'"):
        read_results(duckdb.sql(query))


def test_a_metric_is_not_taken_for_the_trials_or_the_outcome():
    units = (
        shoppers()
        .drop("user_id", "converted", "rating", "pre_revenue", "refunds")
        .with_columns(sessions=pl.col("orders") + 2)
    )
    results = read_results(units, guardrail="revenue:-2%", also="sessions")
    assert (results.layout, results.columns["reward"]) == ("units", "orders")
    assert_sums(read_results(units, reward="orders/sessions").tests[0], units, "orders")
    with pytest.raises(Question, match="outcome could be"):
        read_results(units, also="sessions/orders")


def test_each_column_says_how_its_own_rows_combine():
    text = "user,arm,converted,pages / 1,a,1,3 / 1,a,1,5 / 2,b,0,1 / 2,b,1,2 / 3,a,0,4"
    with pytest.raises(Question, match="aggregate='pages=sum'"):
        read(text, also="pages")
    for way, expected in (("pages=sum", [12, 3]), ({"pages": "last"}, [9, 2])):
        results = read(text, also="pages", aggregate=way)
        assert results.tests[0].terms["pages",].tolist() == [expected]
        assert totals(results) == {"a": (1, 2), "b": (1, 1)}


COUNTS = (
    "day,device,arm,visitors,orders,refunds,revenue / 1,tv,a,100,10,1,5.5 / 1,pc,a,100,20,2,9 / 1,tv,b,100,12,3,4 / "
    "1,pc,b,100,22,4,7 / 2,tv,a,210,20,2,7 / 2,pc,a,200,41,4,9.5 / 2,tv,b,200,25,5,5 / 2,pc,b,205,40,9,8"
)


def test_a_table_of_totals_gives_shares_and_segments():
    options = {"reward": "orders/visitors", "guardrail": "refunds/orders:+10%", "segment": "device"}
    results = read(COUNTS, **options, cumulative=False)
    (sums,) = results.tests
    assert results.metrics.primary.name == "orders"
    assert sums.terms["refunds",].tolist() == [[3, 7], [6, 14]]
    _, values, parts = sums.segments[0]
    assert parts.total[values.index("tv")].tolist() == [[10, 12], [20, 25]]
    (sums,) = read(COUNTS, **options, cumulative=True).tests
    assert sums.terms["refunds",].tolist() == [[3, 7], [3, 7]]
    assert sums.segments[0].sums.terms["refunds",][values.index("pc")].tolist() == [[2, 4], [2, 5]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"also": "revenue"}, "spread is unknown"),
        ({"also": "revenue/orders"}, "needs a row for each unit"),
        ({"covariate": "revenue"}, "covariate needs a row for each unit"),
        ({"cap": "99%"}, "cap needs a row for each unit"),
        ({"guardrail": "refunds:10%"}, "needs a limit with a sign"),
        ({"also": "refund"}, "Unknown metric 'refund'. Did you mean 'refunds'"),
        ({"segment": "arm"}, "'arm' is the arm"),
        ({"cap": 99.9}, "such as 99.9%"),
        ({"window": "7d"}, "applies to a second table"),
        ({"blank": "refund=zero"}, "which is no metric"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        read(COUNTS, reward="orders", **options)


def test_rare_segments_are_pooled_and_a_measurement_is_no_segment():
    units = shoppers().with_columns(country=pl.when(pl.col("user_id") < 90).then("user_id").otherwise(0))
    _, values, parts = read_results(units, reward="converted", segment="country").tests[0].segments[0]
    assert (len(values), values[-1], parts.trials[-1].sum(), parts.trials.sum()) == (50, "(other)", 41, 1500)
    with pytest.raises(InputError, match="Put them into bands"):
        read_results(units, reward="converted", segment="pre_revenue")


def test_analyze_takes_every_option():
    units = shoppers(4000)
    for look in ({}, {"final": True, "pooled": True}):
        result = aw.analyze(units, **ALL, cap="99.9%", effect="5%", size=50_000, alpha=0.1, **look).to_dict()
        assert [each["role"] for each in result["metrics"]] == ["primary", "guardrail", "guardrail", "secondary"]
        control = units.filter(variant="control")
        assert result["metrics"][3]["arms"][0]["mean"] == pytest.approx(control["rating"].mean(), rel=0.02)


def test_means_of_whole_ratings_are_no_counts(place):
    ratings = [1, 1, 5, 5, 2, 3] * 100
    units = pl.DataFrame({"user_id": np.arange(600) // 2, "arm": np.arange(600) // 6 % 2, "rating": ratings})
    assert read_results(place(units)).kind == "continuous"


def test_a_condition_with_an_impossible_date_is_refused(place):
    with pytest.raises(InputError, match="a date such as 2024-03-31; got '2024-02-30'"):
        read_results(place(shoppers()), reward="converted", where="timestamp>2024-02-30")
