"""The made-up catalogue, and the replay of a table with contexts."""

import numpy as np
import pytest

import armwise as aw
from armwise.simulation.contextual import Catalogue


@pytest.mark.study
def test_features_pay_in_the_catalogue():
    result = aw.simulate("catalogue:100", ["contextual", "equal"], horizon=5_000, runs=8)
    assert result["contextual"].regret < 0.7 * result["equal"].regret
    source = Catalogue(tuple("abcdef"), 2)
    assert np.array_equal(source.truths(0, 0, 4)[2:], source.truths(0, 2, 2))


def test_a_replay_shows_each_row_its_context():
    phone = np.random.default_rng(0).random(600) < 0.5
    table = {"device": np.where(phone, "phone", "desk").tolist(), "video": 1 * phone, "article": 1 * ~phone}
    result = aw.simulate(replay=table, policies=["linucb", "equal"], context="device", runs=16)
    assert result["linucb"].regret < 15 and result["equal"].regret == pytest.approx(300, abs=30)
    with pytest.raises(aw.InputError, match="context"):
        aw.simulate(replay=np.ones((5, 2)), context="device")
