import json
import math

import numpy as np
import pandas as pd
import pytest

import armwise as aw


def regrets(*given, **options):
    return [policy.regret for policy in aw.simulate(*given, **options).policies]


@pytest.mark.study
def test_an_equal_split_on_linear_arms_loses_what_the_formula_says():
    # Half the rounds lose the gap between the two means.
    random = np.random.default_rng(0)
    for features in (1, 4, 19):
        gaps = random.normal(0, math.sqrt(2 / (1 + features)), (1 + features, 400_000))
        gaps[1:] *= random.normal(size=gaps[1:].shape)
        found = regrets("linear:2", "equal", 50, 20_000, rewards="normal", features=features)[0]
        assert found == pytest.approx(25 * abs(gaps.sum(axis=0)).mean(), rel=0.015)


@pytest.mark.parametrize("rewards", ["normal", pytest.param("bernoulli", marks=pytest.mark.study)])
def test_context_pays_on_linear_arms(rewards):
    linucb, equal = regrets("linear:4", ["linucb", "equal"], 3000, 16, rewards=rewards, features=3)
    assert linucb < 0.15 * equal


def test_a_run_depends_on_the_seed_alone():
    def first(policy, runs, threads):
        result = aw.simulate("linear:3", policy, 300, runs, rewards="normal", threads=threads)
        return result.policies[0].regrets[:3].tolist()

    for policy in ("linucb", "equal"):
        assert first(policy, 3, 1) == first(policy, 70, 2)


def test_delayed_rewards_keep_their_own_contexts():
    late, equal = regrets("linear:4", ["linucb", "equal"], 3000, 16, rewards="normal", batch=20, delay=30)
    assert late < 0.15 * equal


@pytest.fixture
def labelled():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"income": random.uniform(1e4, 9e4, 900), "device": random.choice(["phone", "desk"], 900)})
    return table.assign(wants=np.where(table.device == "phone", "app", np.where(table.income > 5e4, "gold", "basic")))


def test_regret_on_a_labelled_table_counts_wrong_labels(labelled):
    linucb, equal = regrets(labelled, ["linucb", "equal"], runs=64, label="wants")
    assert equal == pytest.approx(600, rel=0.02)
    assert linucb < 60
    assert regrets(labelled, "linucb", runs=8, label="wants", context=["device"])[0] > 180


def test_a_labelled_file_from_the_shell(labelled, command, tmp_path):
    labelled.to_csv(tmp_path / "people.csv", index=False, sep=";", decimal=",")
    done = command("simulate", "--from", "people.csv", "--label", "Wants", "--policy", "linucb", "--runs", 8, "--json")
    assert json.loads(done.stdout)["policies"][0]["regret"] < 60


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"label": "want"}, "wants"),
        ({"label": "wants", "context": ["wants"]}, "other than 'wants'"),
        ({"label": "same"}, "from 2 to 1,000"),
    ],
)
def test_a_table_that_cannot_serve_is_refused(labelled, options, cause):
    with pytest.raises(aw.InputError, match=cause):
        aw.simulate(labelled.assign(same="x"), "equal", **options)


def test_linear_arms_refuse_what_they_cannot_give():
    with pytest.raises(aw.InputError, match="0/1 or normal"):
        aw.simulate("linear:3", rewards="poisson")
    with pytest.raises(aw.InputError, match="features must be"):
        aw.simulate("linear:3", features=0)
