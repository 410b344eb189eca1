"""Past a quarter of a megabyte a file is scanned by Polars, which must agree with the reading of small ones."""

import gzip

import numpy as np
import polars as pl
import pytest

from armwise import InputError
from armwise.tables import read_results, read_table
from armwise.tables.sources import opening as sources

ROWS = 12_000


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "user_id": random.permutation(ROWS),
            "timestamp": (1_709_251_200_000 + np.arange(ROWS) * 36_000).astype("datetime64[ms]"),
            "variant": random.choice(["Café", "B"], ROWS),
            "revenue": np.where(random.random(ROWS) < 0.2, random.lognormal(6, 1, ROWS).round(2), 0),
        }
    )


def check(results, frame):
    expected = frame.group_by(pl.col("timestamp").dt.date(), "variant").agg(pl.len(), pl.col("revenue").sum())
    expected = expected.sort("timestamp", "variant")
    (sums,) = results.tests
    assert (sums.arms, sums.periods[0]) == (("B", "Café"), "2024-03-01")
    assert sums.count.ravel().tolist() == expected["len"].to_list()
    np.testing.assert_allclose(sums.total.ravel(), expected["revenue"])


def before_last_line(text, line):
    start, _, last = text.rstrip("\n").rpartition("\n")
    return f"{start}\n{line}\n{last}\n"


WAYS = {
    "plain": lambda frame: frame.write_csv(),
    "title": lambda frame: 'A 5" title\n\nExported,today\n' + frame.write_csv(),
    "sep line": lambda frame: "\ufeffsep=;\r\n" + frame.write_csv(separator=";", line_terminator="\r\n"),
    "bom": lambda frame: frame.write_csv(quote_style="always").encode("utf-8-sig"),
    "german": lambda frame: frame.write_csv(separator=";", decimal_comma=True, datetime_format="%d.%m.%Y %H:%M"),
    "american": lambda frame: frame.write_csv(datetime_format="%m/%d/%Y %I:%M %p"),
    "unix time": lambda frame: frame.with_columns(pl.col("timestamp").dt.epoch("ms")).write_csv(),
    "windows": lambda frame: frame.write_csv().encode("cp1252"),
    "utf-16": lambda frame: frame.write_csv(separator="\t").encode("utf-16"),
    "old mac": lambda frame: frame.write_csv(line_terminator="\r"),
    "spaces": lambda frame: frame.write_csv().replace(",", ", "),
    "spaces and quotes": lambda frame: frame.write_csv(quote_style="non_numeric").replace(",", ", "),
    "gzip": lambda frame: gzip.compress(frame.write_csv().encode()),
    "json lines": lambda frame: frame.write_ndjson(),
    "empty rows": lambda frame: before_last_line(frame.write_csv(), "\n,,,\n  ") + "\n\n",
    "late blank": lambda frame: before_last_line(frame.write_csv(), "x,2024-03-01,B,n/a"),
    "repeated header": lambda frame: before_last_line(frame.write_csv(), ",".join(frame.columns)),
    "totals": lambda frame: frame.write_csv() + 'Total,,,"1,234,567.00"\n',
    "stray quotes": lambda frame: frame.with_columns(
        screen=pl.when(pl.col("user_id") % 3000 == 0).then(pl.lit('5" wide'))
    ).write_csv(quote_style="never"),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_large_file_reads_alike_however_it_was_saved(frame, tmp_path, way):
    content = WAYS[way](frame)
    (path := tmp_path / "results [1].csv").write_bytes(content.encode() if isinstance(content, str) else content)
    check(read_results(path), frame)
    assert abs(len(read_table(path)) - ROWS) <= 1


def test_frames_parquet_and_parts(frame, tmp_path):
    check(read_results(frame), frame)
    wide = frame.with_columns(
        pl.col("timestamp").dt.replace_time_zone("Asia/Tokyo"), pl.col("variant").cast(pl.Categorical)
    )
    wide.with_columns(padding=np.random.default_rng(0).random((ROWS, 3))).write_parquet(tmp_path / "all")
    check(read_results(tmp_path / "all"), frame)
    frame.head(11_000).write_csv(tmp_path / "large")
    frame.tail(1_000).write_csv(tmp_path / "small")
    check(read_results([tmp_path / "large", tmp_path / "small"]), frame)


def test_a_unit_repeated_across_a_large_and_a_small_file_is_one(frame, tmp_path):
    frame.write_csv(tmp_path / "large")
    frame.head(10).with_columns(revenue=0).write_csv(tmp_path / "small")
    check(read_results([tmp_path / "large", tmp_path / "small"]), frame)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"x,2024-03-01,B,lots", "'revenue' is 'lots'"),
        (b"x,2024-03-01,B,1,234.5", "there are 5 cells"),
        (b"x,1 September 2024,B,1", "'timestamp' is spelt unlike"),
        (b"x,2024-13-45,B,1", "'timestamp'"),
        (b"x,2024-03-01,Caf\xe9,1", "'variant' has text that is not UTF-8"),
    ],
)
def test_a_fault_far_down_is_named_with_its_row(frame, tmp_path, line, cause):
    (path := tmp_path / "results.csv").write_bytes(b"Title\n\n" + frame.write_csv().encode() + b"\n" + line + b"\n")
    with pytest.raises(InputError, match=f"row {ROWS + 5}: {cause}"):
        read_results(path)


@pytest.mark.parametrize("columns", ["variant converted", "timestamp variant converted", "user_id variant converted"])
@pytest.mark.parametrize("repeat", [False, True])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_counting_equal_rows_changes_neither_sums_nor_notes(frame, tmp_path, monkeypatch, columns, repeat, ending):
    number = pl.int_range(pl.len())
    frame = pl.concat([frame] * 4).with_columns(
        user_id=number % 47_000 if repeat else number,
        variant=pl.when(number % 5000 == 4000).then(pl.lit("b")).when(number % 7000 != 6000).then("variant"),
        converted=pl.when(number % 900 != 5).then(pl.col("revenue") > 0),
    )
    text = frame.select(columns.split()).write_csv(line_terminator=ending)
    (path := tmp_path / "results.csv").write_bytes(
        f"Title{ending}{ending}{text}{ending}{text[:40].split()[0]}".encode()
    )
    large = read_results(path)
    monkeypatch.setattr(sources, "_SMALL", 2**30)
    small = read_results(path)
    assert sorted(large.notes) == sorted(small.notes)
    assert (large.tests[0].arms, large.tests[0].periods) == (small.tests[0].arms, small.tests[0].periods)
    assert large.tests[0].count.tolist() == small.tests[0].count.tolist()
    assert large.tests[0].total.tolist() == small.tests[0].total.tolist()


def test_a_quoted_line_break_among_equal_lines_is_one_row(tmp_path):
    (path := tmp_path / "results.csv").write_text("arm,click,note\n" + "A,0,\nB,1,\n" * 40_000 + 'A,1,"x\nB,1,y"\n')
    (sums,) = read_results(path).tests
    assert (sums.count.tolist(), sums.total.tolist()) == ([[40_001, 40_000]], [[1, 40_000]])


def large_csv(tmp_path, **columns):
    pl.DataFrame({"arm": ["A", "B"] * 50_000, **columns}).write_csv(path := tmp_path / "results.csv")
    return path


def test_rows_that_load_as_one_keep_their_weight_in_every_check(tmp_path):
    random = np.random.default_rng(0)
    with pytest.raises(InputError, match="'outcome' is 99, which looks like a code"):
        read_results(large_csv(tmp_path, outcome=random.choice([0, 1, 99], 100_000, p=[0.8, 0.19, 0.01])))
    clicks = random.geometric(0.1, 100_000) - 1
    assert read_results(large_csv(tmp_path, clicks=clicks)).tests[0].total.sum() == clicks.sum()
    cost = random.choice([-1, 50], 100_000, p=[0.999, 0.001])
    assert read_results(large_csv(tmp_path, cost=cost)).direction.minimize is None


def test_a_condition_on_the_unit_still_merges_its_rows(tmp_path):
    user = np.arange(100_000) // 20 * 2 + np.arange(100_000) % 2
    path = large_csv(tmp_path, user_id=user, clicked=(user % 4 == 0) * 1)
    assert read_results(path, where="user_id!=7").tests[0].count.tolist() == [[5000, 4999]]


def test_a_long_column_asks_about_its_decimal_mark_as_a_short_one_does(tmp_path):
    (path := tmp_path / "results.csv").write_text("arm;revenue\n" + "A;1.234\nB;2.345\n" * 20_000)
    with pytest.raises(InputError, match="Pass decimal='point', or decimal='comma'"):
        read_results(path)


@pytest.mark.parametrize("form", [pl.Int64, pl.Float64, pl.String, pl.Categorical])
@pytest.mark.parametrize("lazy", [False, True])
def test_every_form_of_a_missing_identifier_is_a_unit_of_its_own(form, lazy):
    user = pl.Series(np.arange(3000) // 3).scatter(range(19, 3000, 20), None)
    ids = user.cast(form) if form == pl.Int64 else user.cast(pl.String).fill_null("NaN").cast(form)
    frame = pl.DataFrame({"user_id": ids, "arm": np.arange(3000) // 3 % 2, "clicked": np.arange(3000) % 7 == 0})
    assert read_results(frame.lazy() if lazy else frame).tests[0].count.sum() == 1000 + 150
    with pytest.raises(InputError, match="'household' repeat and keep to one arm"):
        read_results(frame.select("arm", "clicked", household=ids.gather([*[19] * 900, *range(900, 3000)])))


def test_nan_pads_a_shorter_arm_and_an_empty_column_is_no_arm():
    padded = {"A": np.tile([0.0, 1.0], 100), "B": np.append(np.tile([0.0, 1.0], 50), np.full(100, np.nan))}
    (sums,) = read_results({**padded, "C": np.full(200, np.nan)}).tests
    assert (sums.arms, sums.count.tolist()) == (("A", "B"), [[200, 100]])


def test_iso_dates_with_a_twelve_hour_clock(frame):
    spelt = frame.with_columns(pl.col("timestamp").dt.strftime("%Y-%m-%d %I:%M %p"))
    check(read_results(spelt), frame)
    assert len(read_results(spelt.head(2400)).tests[0].periods) == 24
    assert read_results(spelt.head(2400).lazy()).tests[0].periods == ("2024-03-01",)
