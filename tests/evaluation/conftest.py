import numpy as np
import pytest


@pytest.fixture
def four_rows():
    return {"arm": ["A", "B", "A", "A"], "reward": [1, 1, 0, 1], "probability": [0.8, 0.2, 0.8, 0.8]}


@pytest.fixture
def split():
    """Makes a log of a fixed split between the arms a, b, c and so on, with 0/1 rewards."""

    def make(means, shares, rows, seed=0):
        random = np.random.default_rng(seed)
        arm = random.choice(len(means), rows, p=shares)
        reward = (random.random(rows) < np.array(means)[arm]).astype(int)
        return {"arm": np.array(list("abcdefgh"))[arm], "reward": reward, "probability": np.array(shares)[arm]}

    return make


@pytest.fixture
def confounded():
    """Makes a log in which b is better by 0.1 for everyone, but mostly goes to those who rarely buy."""

    def make(rows, seed=0):
        random = np.random.default_rng(seed)
        keen = random.random(rows) < 0.5
        chance_of_b = np.where(keen, 0.1, 0.9)
        b = random.random(rows) < chance_of_b
        return {
            "arm": np.where(b, "b", "a"),
            "reward": (random.random(rows) < 0.1 + 0.6 * keen + 0.1 * b).astype(int),
            "probability": np.where(b, chance_of_b, 1 - chance_of_b),
            "visitor": np.where(keen, "keen", "idle"),
        }

    return make
