import math

import numpy as np
import pytest

import armwise as aw
from armwise.annealing.chain import Chain, metropolis
from armwise.annealing.cooling import SCHEDULES, Cooling
from armwise.annealing.run import Budget

LEVELS = [0.0, 1.0, 0.5, 2.0]


def test_the_chain_visits_states_as_boltzmann_says():
    random, walk, visits = np.random.default_rng(1), {"at": 0}, np.zeros(4)

    def propose(walk, step, temperature, energy):
        visits[walk["at"]] += 1
        walk["next"] = (walk["at"] + (1 if random.random() < 0.5 else -1)) % 4
        return LEVELS[walk["next"]]

    sweep = metropolis(propose, lambda walk: walk.update(at=walk["next"]), lambda walk: None, lambda walk: None)
    Chain(sweep, walk, 0.0, np.random.default_rng(2)).advance(np.full(400_000, 0.8))
    weights = np.exp(-np.array(LEVELS) / 0.8)
    assert visits / visits.sum() == pytest.approx(weights / weights.sum(), abs=0.01)


@pytest.mark.parametrize("name", SCHEDULES)
def test_a_schedule_falls_from_hot_to_cold(name):
    temperatures = Cooling.of(name, 8, 0.5)(np.linspace(0, 1, 50))
    assert temperatures[[0, -1]] == pytest.approx([8, 0.5])
    assert (np.diff(temperatures) < 0).all()


def test_schedules_at_half_time():
    halfway = {name: Cooling.of(name, 8, 0.5)(np.array([0.5]))[0] for name in ("geometric", "linear", "reciprocal")}
    assert halfway == pytest.approx({"geometric": 2, "linear": 4.25, "reciprocal": 16 / 17})


def test_one_given_end_bounds_the_other():
    assert Cooling.of("linear", hot=1).between(50, 5) == Cooling("linear", 1, 1)
    assert Cooling.of("linear", cold=99).between(50, 5) == Cooling("linear", 99, 99)


def test_parts_of_a_budget_count_towards_the_whole():
    whole = Budget(math.inf, 100)
    part = whole.part(0.5, among=2)
    part.spend(25)
    assert (part.spent, whole.spent, whole.part().steps) == (1, 0.25, 75)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seconds": -1}, "seconds must be"),
        ({"seconds": math.nan}, "seconds must be"),
        ({"steps": 1.5}, "steps must be"),
        ({"seed": -1}, "seed must be"),
        ({"schedule": "geometrc"}, "Did you mean 'geometric'"),
    ],
)
def test_all_entry_points_check_their_options_alike(options, message):
    calls = [(aw.tour, [(0, 0)]), (aw.minimize, sum, [(0, 1)]), (aw.anneal, 0, abs, lambda state: state)]
    for function, *arguments in calls:
        with pytest.raises(aw.InputError, match=message):
            function(*arguments, **options)
