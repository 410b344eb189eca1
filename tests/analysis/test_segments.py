"""How segments, and many tests in one table, are presented."""

import numpy as np
import pytest

import armwise as aw
from armwise.live.store import Store
from armwise.report.document import Details, TableBlock, Text, unfolded


def totals(conversions, visitors=10_000):
    """`conversions` gives each device those of the control and of the new arm."""
    return [
        {"device": device, "arm": arm, "visitors": visitors, "conversions": int(count)}
        for device, counts in conversions.items()
        for arm, count in zip(("control", "new"), counts, strict=True)
    ]


def said(result, tone):
    blocks = result.document().blocks
    return " ".join(block.text for block in blocks if isinstance(block, Text) and block.tone == tone)


def rows(result, first_column):
    tables = (block for block in unfolded(result.document().blocks) if isinstance(block, TableBlock))
    table = next(table for table in tables if table.columns[0] == first_column)
    return {row[0]: dict(zip(table.columns, row, strict=True)) for row in table.rows}


DEVICES = {"phone": (1000, 1400), "desktop": (1000, 1000), "tablet": (1000, 1020), "tv": (1000, 700)}


def test_each_test_has_its_lift_its_range_its_next_step_and_its_details():
    result = aw.analyze(totals(DEVICES), by="device")
    phone, own = rows(result, "Test")["phone"], result["phone"].arms[1]
    assert (phone["Control"], phone["This arm"], phone["Lift"]) == ("10.00%", "14.00%", "+40.0%")
    assert phone["Range of the lift"] == f"{own['lift_low']:+.1%} to {own['lift_high']:+.1%}"
    assert said(result, "next") == "Ship new in phone. Keep control in tv. Keep testing in desktop and tablet."
    folded = {block.summary: block for block in result.document().blocks if isinstance(block, Details)}
    assert folded["Details of tv"].blocks[0].text == result["tv"].headline
    assert result.document().charts["lifts"].plot().marks[0].values[0] == pytest.approx(0.4)


def test_a_narrow_winner_among_many_tests_is_said_to_be_in_doubt():
    others = {f"device {number}": (1000, 1000) for number in range(60)}
    result = aw.analyze(totals({"clear": (1000, 1400), "narrow": (1000, 1150), **others}), by="device")
    assert result["narrow"].ship == "new"
    assert "could explain the winner in narrow." in said(result, "warning")


def test_segments_that_differ_are_named_with_what_to_do():
    result = aw.analyze(totals(DEVICES), segment="device")
    table = rows(result, "device")
    assert [table[name]["Finding"] for name in DEVICES] == [
        "better, stands out",
        "unclear",
        "unclear",
        "worse, stands out",
    ]
    assert (table["tv"]["This arm"], table["tv"]["Lift"], table["tv"]["Visitors"]) == ("7.00%", "-30.0%", "20,000")
    assert "Look into why new does worse for tv." in said(result, "next")


def test_segments_with_one_lift_are_seldom_singled_out():
    random, singled_out = np.random.default_rng(0), 0
    for _ in range(40):
        table = totals({f"device {number}": random.binomial(10_000, [0.1, 0.112]) for number in range(12)})
        singled_out += "Do not pick out the segment" not in said(aw.analyze(table, segment="device"), "next")
    assert singled_out <= 3


def test_a_segment_that_stands_out_stays_in_sight_among_many():
    others = {f"device {number}": (1000, 1000) for number in range(45)}
    result = aw.analyze([*totals(others), *totals({"rare": (200, 600)}, 2000)], segment="device")
    assert len(rows(result, "device")) == 30 and "rare" in rows(result, "device")


def test_a_live_status_gives_each_segments_lift_once_results_are_in(tmp_path):
    now = [1_800_000_000.0]
    with Store(tmp_path / "a.db", clock=lambda: now[0], seed=0) as store:
        experiment = aw.Experiment.create(store, "a", ["control", "new"], shares=[0.5, 0.5], segment="device")
        for device, better in ("phone", "new"), ("tv", "control"):
            decisions = experiment.decide_many([None] * 800, contexts=[{"device": device}] * 800)
            for number, decision in enumerate(decisions):
                if number % (2 if decision.arm == better else 10) == 0:
                    experiment.reward(decision.id)
        assert "too early to compare the segments" in said(experiment.status(), "plain")
        now[0] += 3 * 86_400
        status = experiment.status()
        phone, tv = (rows(status, "device")[device] for device in ("phone", "tv"))
        assert phone["Finding"].startswith("better") and tv["Finding"].startswith("worse")
        assert phone["Range of the lift"].startswith("+") and "does worse for tv" in said(status, "next")
