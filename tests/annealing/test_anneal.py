import itertools
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numba
import numpy as np
import pytest

import armwise as aw

SPINS = 12
COUPLING = np.triu(np.random.default_rng(4).normal(size=(SPINS, SPINS)), 1)
COUPLING += COUPLING.T


def energy(spins):
    return (COUPLING * np.outer(spins, spins)).sum() / 2


def change_of(spins, site):
    return -2.0 * spins[site] * (COUPLING[site] * spins).sum()


GROUND = min(energy(np.array(spins)) for spins in itertools.product((-1, 1), repeat=SPINS))


def returns_state(spins, rng):
    spins[rng.integers(0, SPINS)] *= -1
    return spins


def returns_nothing(spins, rng):
    spins[rng.integers(0, SPINS)] *= -1


def returns_change(spins, rng):
    site = rng.integers(0, SPINS)
    spins[site] *= -1
    return -change_of(spins, site)


def returns_both(spins, rng):
    change = returns_change(spins, rng)
    return spins, change


def returns_edit(spins, rng):
    site = rng.integers(0, SPINS)
    return change_of(spins, site), site


def flip(spins, site):
    spins[site] *= -1


@pytest.mark.parametrize("move", [returns_state, returns_nothing, returns_change, returns_both, returns_edit])
def test_every_form_of_move_finds_the_ground_state(move):
    start = np.ones(SPINS)
    result = aw.anneal(start, energy, move, apply=flip if move is returns_edit else None, steps=10_000)
    assert result.energy == pytest.approx(GROUND)
    assert energy(result.state) == result.energy
    assert result.steps == 10_000
    assert (start == 1).all()


def test_compiled_functions_take_the_same_steps_as_plain_ones():
    def cost(slots):
        total = 0
        for at in range(1, len(slots)):
            total += abs(slots[at] - slots[at - 1])
        return total

    def swap(slots, rng, temperature):
        a, b = int(rng.random() * len(slots)), int(rng.random() * len(slots))
        slots[a], slots[b] = slots[b], slots[a]

    start = np.random.default_rng(0).permutation(30)
    plain = aw.anneal(start, cost, swap, steps=5000)
    compiled = aw.anneal(start, numba.njit(cost), numba.njit(swap), steps=5000)
    assert (compiled.energy, compiled.state.tolist()) == (plain.energy, plain.state.tolist())
    assert plain.energy < cost(start) / 3


@pytest.mark.study
def test_a_compiled_edit_is_applied():
    @numba.njit
    def squares(counts):
        return (counts * counts).sum()

    @numba.njit
    def nudge(counts, rng):
        at, step = int(rng.random() * len(counts)), 1 if rng.random() < 0.5 else -1
        return 2 * counts[at] * step + 1, (at, step)

    @numba.njit
    def carry_out(counts, edit):
        counts[edit[0]] += edit[1]

    assert aw.anneal(np.arange(20), squares, nudge, apply=carry_out).state.tolist() == [0] * 20


@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_temperatures_follow_the_scale_of_the_energy(factor):
    usual = aw.anneal(np.ones(SPINS), energy, returns_state, steps=5000)
    scaled = aw.anneal(np.ones(SPINS), lambda spins: factor * energy(spins), returns_state, steps=5000)
    assert (scaled.hot, scaled.cold) == pytest.approx((factor * usual.hot, factor * usual.cold))
    assert scaled.state.tolist() == usual.state.tolist()


def test_a_move_sees_the_temperature():
    seen = []

    def move(x, temperature):
        seen.append(temperature)
        return x

    aw.anneal(0.0, abs, move, steps=4, hot=16, cold=1)
    assert seen[-4:] == pytest.approx([16, 8, 4, 2])
    aw.anneal(0.0, abs, move, steps=4, schedule=lambda spent: 1 - spent)
    assert seen[-4:] == pytest.approx([1, 0.75, 0.5, 0.25])


def test_a_move_that_shrinks_with_the_temperature_converges():
    def ripples(x):
        return x * x + 10 - 10 * np.cos(2 * np.pi * x)

    result = aw.anneal(4.0, ripples, lambda x, rng, temperature: x + rng.normal() * temperature**0.5, steps=20_000)
    assert abs(result.state) < 1e-3


def test_the_best_state_is_kept_when_the_chain_moves_on():
    result = aw.anneal(-5, abs, lambda x: x + 1, steps=100, hot=1e9, cold=1e9)
    assert (result.state, result.energy, result.trace.energy.max()) == (0, 0, 95)
    assert (np.diff(result.trace.best) <= 0).all()


def test_a_pair_can_be_the_state():
    def step(point, rng):
        return point[0] + rng.integers(-1, 2), point[1] + rng.integers(-1, 2)

    assert aw.anneal((9, 9), lambda point: abs(point[0] - 2) + abs(point[1]), step, steps=2000).state == (2, 0)


def test_nested_states_are_not_shared():
    def move(teams, rng):
        source, target = rng.permutation(["red", "blue"])
        if teams[source]:
            teams[target].append(teams[source].pop(rng.integers(len(teams[source]))))

    teams = {"red": [8, 7, 6, 5, 4], "blue": []}
    result = aw.anneal(teams, lambda teams: abs(sum(teams["red"]) - sum(teams["blue"])), move, steps=1000)
    assert sum(result.state["red"]) == 15
    assert teams["blue"] == []
    assert json.loads(json.dumps(result.to_dict()))["state"] == result.state


def test_nan_and_infinite_energies_are_avoided():
    def level(x):
        return np.inf if x > 5 else np.nan if x < 2 else x

    assert aw.anneal(9, level, lambda x, rng: int(rng.integers(12)), steps=500).state == 2


def test_a_seed_repeats_from_any_thread():
    def solve(seed):
        return aw.anneal(0.0, lambda x: abs(x - 1), lambda x, rng: x + rng.normal(), steps=2000, seed=seed).state

    with ThreadPoolExecutor(3) as pool:
        first, again, other = pool.map(solve, [1, 1, 2])
    assert first == again == solve(1) != other


@pytest.mark.parametrize("budget", [{"steps": 0}, {"seconds": 0}])
def test_a_zero_budget_makes_no_move(budget):
    result = aw.anneal([3], sum, lambda state: 1 / 0, **budget)
    assert (result.state, result.energy, result.steps) == ([3], 3, 0)


def test_seconds_end_the_run():
    assert aw.anneal(0, abs, lambda x: x + 1, seconds=0.05).seconds >= 0.05


def test_ctrl_c_returns_the_best_so_far():
    def move(x):
        if x == -50:
            raise KeyboardInterrupt
        return x - 1

    result = aw.anneal(0, float, move)
    assert (result.state, result.energy, result.interrupted) == (-50, -50, True)


def test_mistakes_are_named():
    with pytest.raises(aw.InputError, match="reported a change in energy"):
        aw.anneal(np.ones(SPINS), energy, lambda spins, rng: -returns_change(spins, rng))
    with pytest.raises(aw.InputError, match="must return the new state"):
        aw.anneal((1, 2), sum, lambda state: None)
    with pytest.raises(aw.InputError, match="energy must return one number"):
        aw.anneal([1], lambda state: state, lambda state: state)
    with pytest.raises(aw.InputError, match="NaN"):
        aw.anneal(1, lambda state: np.nan, lambda state: state)
    with pytest.raises(aw.InputError, match="above hot"):
        aw.anneal(1, abs, lambda state: state, hot=1, cold=2)


def test_a_change_that_goes_wrong_later_is_reported():
    with pytest.warns(RuntimeWarning, match="search was misled"):
        result = aw.anneal(9, abs, lambda x: (x - 1, -1), steps=100)
    assert (result.energy, result.to_dict()["warning"]) == (abs(result.state), result.warning)


def test_a_move_may_not_mix_its_forms():
    calls = itertools.count()
    with pytest.raises(aw.InputError, match="different kinds"):
        aw.anneal([5], sum, lambda state: [state[0] - 1] if next(calls) else None)


def test_a_partial_move_and_an_energy_from_numpy():
    def move(x, reach, rng):
        return x + int(rng.integers(-reach, reach + 1))

    assert aw.anneal(9, lambda x: np.where(x > 2, x, 4 - x), partial(move, reach=2), steps=500).state == 2


def test_plain_functions_never_load_numba():
    code = "import sys, armwise as aw; aw.anneal(3, abs, lambda x: x - 1, steps=9); assert 'numba' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
