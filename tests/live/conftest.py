"""Every test that takes `location`, `store` or `create` runs on SQLite, and as a study on PostgreSQL too."""

import itertools

import numpy as np
import pytest
from postgres import postgres, postgres_url  # noqa: F401

from armwise.live.experiment import Experiment
from armwise.live.store import Store


class Clock:
    def __init__(self):
        self.now = 1_800_000_000.0

    def __call__(self):
        return self.now

    def advance(self, days=0.0, seconds=0.0):
        self.now += days * 86_400 + seconds


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.study)])
def location(request, tmp_path):
    return str(tmp_path / "armwise.db") if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def store(location, clock):
    with Store(location, clock=clock, seed=0) as opened:
        yield opened


@pytest.fixture
def create(store):
    return lambda arms=("a", "b"), name="test", **settings: Experiment.create(store, name, arms, **settings)


@pytest.fixture
def create_in_file(tmp_path, clock):
    """For tests of logic that no database takes part in."""
    with Store(tmp_path / "file.db", clock=clock, seed=0) as opened:
        yield lambda arms=("a", "b"), name="test", **settings: Experiment.create(opened, name, arms, **settings)


@pytest.fixture
def traffic():
    """Sends made-up visitors who convert at once, at each arm's rate, and returns their decisions."""
    random, numbers = np.random.default_rng(0), itertools.count()

    def send(experiment, rates, visitors, at_a_time=100, eligible=None):
        sent = []
        for _ in range(visitors // at_a_time):
            decisions = experiment.decide_many([f"v{next(numbers)}" for _ in range(at_a_time)], eligible)
            experiment.reward_many([decision for decision in decisions if random.random() < rates[decision.arm]])
            sent += decisions
        return sent

    return send


@pytest.fixture
def converting():
    """Enrols a given number of units in each arm, within shared periods, and converts a given number of them."""
    numbers = itertools.count()

    def send(experiment, **wanted):
        # Extra units would spoil the counts, so an arm that is full is no longer eligible.
        decisions = {arm: [] for arm in wanted}
        while open_arms := [arm for arm, (_, units) in wanted.items() if len(decisions[arm]) < units]:
            room = min(wanted[arm][1] - len(decisions[arm]) for arm in open_arms)
            for decision in experiment.decide_many([f"c{next(numbers)}" for _ in range(room)], open_arms):
                decisions[decision.arm].append(decision)
        for arm, (successes, units) in wanted.items():
            experiment.reward_many([decisions[arm][k * units // successes] for k in range(successes)])

    return send
