import numpy as np
import pandas as pd
import polars as pl
import pytest

import armwise as aw


@pytest.mark.parametrize("wrong", ["0", "-0.2", "1.5", "20", "", "n/a", "often"])
def test_a_bad_probability_is_refused_with_its_row(tmp_path, wrong):
    (tmp_path / "log.csv").write_text(f"arm,reward,probability\nA,1,0.8\nB,1,{wrong}\nA,0,0.8\n")
    with pytest.raises(aw.InputError, match=r"log\.csv, row 3: 'probability' is"):
        aw.evaluate(tmp_path / "log.csv", "equal")


def test_missing_probabilities_are_never_assumed_but_may_be_stated(four_rows):
    del four_rows["probability"]
    with pytest.raises(aw.InputError, match=r"cannot be assumed.*--probability 1/3"):
        aw.evaluate(four_rows, "equal")
    for stated in ("A=0.8,B=0.2", "a=80%,b=1/5", "0.8,0.2", {"A": 0.8, "B": 0.2}):
        assert aw.evaluate(four_rows, "always:A", probability=stated).ips == 0.625
    assert aw.evaluate(four_rows, "always:A", probability="1/2").ips == 1


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [
        ("thomson", {}, "Did you mean 'thompson'"),
        ("always:", {}, "needs a name"),
        ("A=0.5,B=0.4", {}, "add up to 0.9"),
        ("A=1.5,B=-0.5", {}, "at least 0"),
        ("A=0.5,A=0.5", {}, "each arm once"),
        ("A=half,B=0.5", {}, "takes numbers"),
        ("0.2,0.3,0.5", {}, "3 numbers"),
        ("column:arm", {}, "use choice:arm"),
        ("column:big", {}, r"row 2: 'big' is 2"),
        ("column:nowhere", {}, "No column 'nowhere'"),
        (None, {}, "A policy is"),
        ("equal", {"probability": 0.8}, "cannot pass 1"),
        ("equal", {"probability": 0}, "above 0"),
        ("equal", {"probability": "A=0.8"}, "no number for 'B'"),
        ("equal", {"probability": "reward"}, "three different columns"),
        ("equal", {"reward": "reward", "context": "reward"}, "not known when"),
        ("equal", {"context": "reward"}, "not known when"),
        ("equal", {"context": np.ones((4, 2))}, "names columns"),
        ("equal", {"values": [1, 2, 3]}, "3 numbers"),
        (np.full(4, 0.5), {}, "differs by row"),
        ("equal", {"model": "big"}, "Add 'big:A' and 'big:B'"),
        ("equal", {"model": np.ones(4)}, "Add the predictions"),
        ("equal", {"seed": -1}, "seed"),
    ],
)
def test_bad_requests_name_the_cause(four_rows, policy, options, message):
    with pytest.raises(aw.InputError, match=message):
        aw.evaluate(four_rows | {"big": [1, 2, 0, 1]}, policy, **options)


def test_a_file_as_a_spreadsheet_saves_it_reads_like_a_clean_one(tmp_path):
    text = (
        "Mailing log\r\n\r\nVariant;Converted;Propensity\r\nA;yes;0,8\r\nB;yes;0,2\r\n;;\r\nA;no;0,8\r\nA;yes;0,8\r\n"
    )
    (tmp_path / "log.csv").write_text(text, encoding="utf-16")
    assert aw.evaluate(tmp_path / "log.csv", "always:A").ips == 0.625


def test_blank_rewards_are_left_out_and_reported_unless_they_stand_for_zero(four_rows):
    result = aw.evaluate(four_rows | {"reward": [1, None, 0, 1]}, "always:A")
    assert result.rows == 3 and "Left out 1 row" in result.notes[1]
    with pytest.raises(aw.InputError, match="fill in 0"):
        aw.evaluate(four_rows | {"reward": [None, None, None, 1]}, "always:A")


def test_totals_are_not_taken_for_decisions():
    totals = {"arm": ["A", "B"], "clicks": [30, 12], "impressions": [800, 200], "probability": [0.8, 0.2]}
    with pytest.raises(aw.InputError, match="one row for each decision"):
        aw.evaluate(totals, "equal")


@pytest.mark.parametrize("policy", ["equal", "column:Own chance", "choice:pick"])
def test_large_files_and_frames_of_every_kind_agree(confounded, tmp_path, policy):
    extra = {"own_chance": np.full(30_000, 0.5), "pick": np.tile(["a", "b"], 15_000), "age": np.arange(30_000) % 70}
    log = pl.DataFrame(confounded(30_000) | extra)
    log.write_csv(tmp_path / "log.csv")
    log.write_csv(tmp_path / "commas.csv", separator=";", decimal_comma=True)
    log.write_parquet(tmp_path / "log.parquet")
    sources = [log, pd.DataFrame(log.to_dict(as_series=False)), *tmp_path.iterdir()]
    found = [aw.evaluate(source, policy, context=["visitor", "age"]).dr for source in sources]
    assert found == pytest.approx([found[0]] * 5)
