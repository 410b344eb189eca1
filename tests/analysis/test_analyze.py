import json
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import armwise as aw


def totals(successes, trials, arms="ABCDEFGH"):
    return {"arm": list(arms[: len(trials)]), "visitors": trials, "conversions": successes}


def daily(successes, trials):
    days, arms = np.indices(np.shape(trials))
    table = {"day": days + 1, "arm": np.array(list("ABCDEFGH"))[arms], "visitors": trials, "conversions": successes}
    return {name: np.ravel(column).tolist() for name, column in table.items()}


def test_too_early_says_how_much_more_it_takes():
    result = aw.analyze(totals([30, 34], [700, 700]), goal="learn")
    assert (result.verdict, result.winner) == ("continue", None)
    assert result.p_best["B"] == pytest.approx(0.694, abs=5e-4)
    assert f"{result.more_trials:,} more visitors" in result.next_step
    # So few visitors say little of the true lift, so the wait is that for a usual one, between 6% and 13%.
    each = result.more_trials // 2
    for lift, verdict in ((0.06, "continue"), (0.13, "winner")):
        later = totals([30 + round(0.044 * each), 34 + round(0.044 * (1 + lift) * each)], [700 + each] * 2)
        assert aw.analyze(later).verdict == verdict


def test_each_arms_figures_match_posterior_draws():
    result = aw.analyze(totals([120, 100, 131], [2000] * 3), control="b").to_dict()
    draws = np.random.default_rng(0).beta([121, 101, 132], [1881, 1901, 1870], (400_000, 3))
    a, control, c = result["arms"]
    assert (result["control"], control["lift"], c["lift"]) == ("B", None, pytest.approx(0.31))
    assert a["p_beats_control"] == pytest.approx(np.mean(draws[:, 0] > draws[:, 1]), abs=0.002)
    assert a["expected_loss"] == pytest.approx(np.mean(draws.max(1) - draws[:, 0]), rel=0.01)
    assert result["value_remaining"] == pytest.approx(np.quantile(draws.max(1) / draws[:, 2] - 1, 0.95), rel=0.02)
    assert a["low"] < a["mean"] == 0.06 < a["high"]


@pytest.mark.parametrize("values", [[10, 15], {"B": 15, "a": 10}])
def test_with_values_the_arm_that_earns_most_leads(values):
    result = aw.analyze(totals([600, 500], [10_000] * 2), values=values)
    assert [arm["worth"] for arm in result.arms] == pytest.approx([0.6, 0.75])
    assert result.p_best["B"] > 0.999
    assert result.winner == "B"


def test_the_split_check():
    empty = aw.analyze(totals([0, 20, 90], [0, 500, 500]), planned=[1, 1, 1])
    assert (empty.verdict, empty.winner, empty.to_dict()["mismatch"]["arm"]) == ("untrustworthy", None, "A")
    missing = aw.analyze(totals([20, 90], [500, 500]), planned={"A": 1, "B": 1, "C": 1})
    assert missing.to_dict()["mismatch"]["arm"] == "C"
    assert aw.analyze(totals([474, 26], [9480, 520]), planned=[0.95, 0.05]).verdict == "continue"


def test_the_split_check_finds_periods_that_cancel_out():
    table = daily([[50, 50]] * 3, [[1000, 1000], [1300, 700], [700, 1300]])
    assert aw.analyze(table, planned=[0.5, 0.5]).to_dict()["mismatch"]["period"] == "2"


@pytest.mark.parametrize("pooled", [False, True])
def test_the_single_look_is_refused_when_shares_moved(pooled):
    with pytest.raises(aw.InputError, match="moved between periods"):
        aw.analyze(daily([[50, 50], [80, 20]], [[1000, 1000], [1600, 400]]), final=True, pooled=pooled)


def test_running_totals_give_their_last_row():
    table = daily([[5, 6], [12, 9], [18, 20]], [[100, 100], [200, 200], [300, 300]])
    assert [(arm["total"], arm["trials"]) for arm in aw.analyze(table, cumulative=True).arms] == [(18, 300), (20, 300)]


def test_a_gap_that_late_rewards_could_explain_names_its_remedy():
    trials = np.array([[1800, 200]] * 3 + [[1000, 1000]] * 15)
    table = daily(np.random.default_rng(0).binomial(trials, [0.055, 0.04]), trials)
    result = aw.analyze(table)
    assert result.verdict == "continue"
    assert "dated_by='assignment'" in result.to_dict()["explanation"]
    assert aw.analyze(table, dated_by="assignment").winner == "A"


def test_arms_that_never_ran_together_are_not_compared():
    result = aw.analyze(daily([[50, 0]] * 5 + [[0, 150]] * 5, [[1000, 0]] * 5 + [[0, 1000]] * 5))
    assert result.verdict == "continue"
    assert "never ran in the same period" in result.summary()


def test_an_arm_that_is_merely_unknown_is_not_said_to_lead():
    assert aw.analyze(totals([0, 10], [10, 2000])).headline == "Continue: no arm leads yet."


def test_many_tests_agree_with_each_alone():
    tables = {"x": totals([10, 90], [1000, 1000]), "y": totals([5, 6, 7], [90] * 3), "z": totals([3, 4], [50, 60])}
    joined = {column: [cell for table in tables.values() for cell in table[column]] for column in tables["x"]}
    found = aw.analyze(joined | {"test": [name for name, table in tables.items() for _ in table["arm"]]}, by="test")
    assert found.verdicts == {"continue": 2, "winner": 1, "equivalent": 0, "untrustworthy": 0}
    for name, table in tables.items():
        assert found[name].next_shares == pytest.approx(aw.analyze(table).next_shares, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": "lern"}, "Did you mean 'learn'"),
        ({"control": "Z"}, "Unknown control"),
        ({"values": [1]}, "each of the 2 arms"),
        ({"values": [1, -1]}, "above 0"),
        ({"values": 5}, "a number for each arm"),
        ({"planned": [0, 0]}, "all zero"),
        ({"margin": 5}, "0.01 for 1%"),
        ({"dated_by": "click"}, "assignment, conversion"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(aw.InputError, match=message):
        aw.analyze(totals([1, 2], [10, 10]), **options)


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    shape=st.tuples(st.sampled_from([1, 2, 3, 12]), st.integers(2, 4)),
    most=st.sampled_from([2, 5, 1000, 10**10]),
    rate=st.sampled_from([0, 0.001, 0.3, 1]),
    spread=st.sampled_from([None, None, 0, 1e-6, 50]),
    options=st.sampled_from([{}, {"minimize": True}, {"goal": "learn"}, {"pooled": True}, {"final": True}]),
)
def test_any_table_gives_plain_json_and_no_numerical_warning(seed, shape, most, rate, spread, options):
    random = np.random.default_rng(seed)
    trials = random.integers(1, most, shape) * (random.random(shape) > 0.2)
    trials = np.full(shape, most) if "final" in options else trials + (np.arange(shape[0]) == 0)[:, None]
    table = daily(random.binomial(trials, rate * random.uniform(0.8, 1, shape[1]) ** (rate < 1)), trials)
    if spread is not None:
        table["mean"] = random.normal(rate - 0.3, spread, len(table.pop("conversions"))).tolist()
        table["sd"] = [spread] * trials.size
    with warnings.catch_warnings(action="error"):
        result = aw.analyze(table, **{"minimize": False} | options)
        json.dumps(result.to_dict(), allow_nan=False)
        assert "nan" not in result.summary()
    assert sum(result.next_shares.values()) == pytest.approx(1)
    assert sum(result.p_best.values()) == pytest.approx(1)
