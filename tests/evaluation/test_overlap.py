import numpy as np
import pytest

import armwise as aw


def test_without_overlap_no_number_is_offered():
    result = aw.evaluate({"arm": ["A"] * 100, "reward": [0, 1] * 50, "probability": [1] * 100}, "always:B")
    found = result.to_dict()
    assert [found[key] for key in ("ips", "snips", "dr", "value", "low", "high", "gain")] == [None] * 7
    assert (found["reliable"], found["effective_sample_size"], found["unseen_share"]) == (False, 0, 1)
    assert "No number is offered" in result.summary() and "no arm 'B'" in result.summary()


def test_a_dropped_arm_shows_in_the_mean_weight_and_the_interval_allows_for_it(split):
    before, after = split([0.2, 0.5], [0.5, 0.5], 2000), split([0.2, 0.5], [0, 1], 6000)
    result = aw.evaluate({name: np.append(before[name], after[name]) for name in before}, "equal")
    assert result.effective_sample_size > 5000 and result.mean_weight == pytest.approx(0.625)
    assert not result.reliable and "weights average 0.625" in result.reasons[0]
    assert result.low < 0.625 * result.snips + 0.02 and result.high > 0.625 * result.snips + 0.35


def test_an_arm_that_the_log_never_played_is_named(split):
    result = aw.evaluate(split([0.2, 0.5], [0.5, 0.5], 2000), "a=0.9,new=0.1")
    assert not result.reliable and "10.0% of its decisions" in result.reasons[0] and "'new'" in result.reasons[0]


def test_wrong_probabilities_are_caught_even_where_the_weights_average_one(split):
    result = aw.evaluate(split([0.2, 0.5], [0.8, 0.2], 2000) | {"probability": [0.5] * 2000}, "equal")
    assert result.mean_weight == 1 and not result.reliable and "not those that were used" in result.reasons[0]


def test_a_log_of_successes_alone_or_with_rows_missing_is_not_trusted(split):
    log = split([0.2, 0.5], [0.5, 0.5], 4000)
    clicks = {name: column[log["reward"] == 1] for name, column in log.items()}
    assert "Every reward is 1" in aw.evaluate(clicks, "equal").reasons[-1]
    assert not aw.evaluate({name: column[log["arm"] == "a"] for name, column in log.items()}, "equal").reliable


def test_one_huge_weight_makes_the_result_unreliable(split):
    log = split([0.2, 0.5], [0.5, 0.5], 2000)
    log["probability"][7] = 1e-6
    result = aw.evaluate(log, "equal")
    assert not result.reliable and result.largest_weight == pytest.approx(5e5) and 0 <= result.value <= 1


def test_rounded_probabilities_and_chance_raise_no_alarm(split):
    assert aw.evaluate(split([0.1] * 6, [1 / 6] * 6, 300_000), "equal", probability=0.17).unseen_share == 0
    results = [aw.evaluate(split([0.1] * 5, [0.4, 0.3, 0.2, 0.05, 0.05], 500, seed), "equal") for seed in range(100)]
    assert sum(result.reliable for result in results) >= 99
