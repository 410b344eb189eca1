import csv

import numpy as np
import polars as pl
import pytest

import armwise as aw
from armwise.live import export


def test_the_export_holds_each_units_period_maturity_and_probabilities(create, clock, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "CELLS_AT_A_TIME", 50)
    experiment = create(["a", "b", "c"], shares=[0.5, 0.3, 0.2])
    converted, silent, late = (experiment.decide(unit, ["b", "c"]) for unit in ("converted", "silent", "late"))
    experiment.reward(converted)
    clock.advance(days=2)
    experiment.reward(late)
    experiment.add_arm("d", share=0.5)
    experiment.decide("silent", ["a"])
    pending = experiment.decide("pending")
    assert experiment.export(tmp_path / "log.parquet") == 4

    log = pl.read_parquet(tmp_path / "log.parquet")
    assert log.select("decision", "arm", "probability").rows() == [
        (each.id, each.arm, each.probability) for each in (converted, silent, late, pending)
    ]
    assert log.select("unit", "reward", "late_reward", "period", "mature", "eligible", "fallback").rows() == [
        ("converted", 1, None, 1, True, '["b","c"]', None),
        ("silent", 0, None, 1, True, '["b","c"]', "a"),
        ("late", 0, 1, 1, True, '["b","c"]', None),
        ("pending", None, None, 2, False, None, None),
    ]
    probabilities = log.select(f"probability:{arm}" for arm in "abcd").to_numpy()
    np.testing.assert_allclose(probabilities, [[0, 0.6, 0.4, 0]] * 3 + [[0.25, 0.15, 0.1, 0.5]])
    assert [path.name for path in tmp_path.iterdir() if not path.name.startswith("armwise.db")] == ["log.parquet"]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"goal": "learn", "values": [1, 4, 1], "control": "07"},
        {"metric": "revenue"},
        {"metric": "cost"},
        {"metric": "rating"},
    ],
)
def test_analyze_on_the_export_agrees_with_status_at_every_stage(create_in_file, clock, tmp_path, settings, suffix):
    experiment, random = create_in_file(["=z", "07", "a, b"], **settings), np.random.default_rng(0)
    rates, verdicts = {"=z": 0.1, "07": 0.3, "a, b": 0.6, "new": 0.1}, set()

    def send(eligible=None):
        decisions = experiment.decide_many([None] * 400, eligible)
        chosen = [each for each in decisions if random.random() < rates[each.arm]]
        amounts = [random.normal(10 * rates[each.arm]) for each in chosen] if "metric" in settings else None
        experiment.reward_many(chosen, amounts)

    stages = [
        send,
        lambda: (send(["=z", "07"]), clock.advance(days=2), send()),
        lambda: [(send(), clock.advance(days=2)) for _ in range(4)],
        lambda: experiment.add_arm("new", 1 if "values" in settings else None),
        lambda: (send(), experiment.pause("new")),
    ]
    for stage in stages:
        stage()
        experiment.export(tmp_path / f"log.{suffix}")
        live, read = experiment.status().to_dict(), aw.analyze(tmp_path / f"log.{suffix}").to_dict()
        assert (read["verdict"], read["winner"]) == (live["verdict"], live["winner"])
        for key in ("arm", "trials", "mean", "p_best", "next_share"):
            assert [arm[key] for arm in read["arms"]] == pytest.approx([arm[key] for arm in live["arms"]], abs=1e-6)
        verdicts.add(live["verdict"])
    assert verdicts == {"continue", "winner"}


def test_text_stays_text_in_a_spreadsheet(create_in_file, tmp_path):
    experiment = create_in_file(["=1+1", "@b"])
    units = ["=SUM(A1)", "+1", "-1", "@x", "\t=1", " =1", "'quoted", 'plain, "text"\nhere']
    experiment.decide_many(units, ["=1+1"])
    experiment.decide_many(units, ["@b"])
    experiment.export(tmp_path / "log.csv")
    with (tmp_path / "log.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert not [cell for row in (header, *rows) for cell in row if cell.lstrip().startswith(("=", "+", "-", "@"))]
    assert [row[header.index("unit")] for row in rows] == [f"'{unit}" for unit in units[:-1]] + units[-1:]


def test_an_empty_experiment_exports_its_header(create_in_file, tmp_path):
    assert create_in_file().export(tmp_path / "log.csv") == 0
    assert (tmp_path / "log.csv").read_text().startswith("decision,unit,arm,probability,reward,")


def test_an_export_cannot_overwrite_the_store(create_in_file, tmp_path):
    with pytest.raises(aw.InputError, match=r"\.csv or \.parquet"):
        create_in_file().export(tmp_path / "file.db")
