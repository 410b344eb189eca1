"""Saving, loading and pickling a `Bandit`."""

import copy
import json
import pickle
import runpy
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from studies import mostly_studies

import armwise as aw

POLICIES = ["thompson", "epsilon-greedy", "thompson:window=30", "linucb", "linear-thompson"]


def play(bandit, turns):
    chosen = []
    for turn in turns:
        random = np.random.default_rng(turn)
        context = {"age": random.uniform(18, 80), "town": f"t{random.integers(16)}"} | (
            {"x": turn} if turn > 150 else {}
        )
        context = context if bandit.policy.contextual else None
        chosen.append(arm := bandit.choose(context))
        bandit.update(arm, random.random() < 0.3 + 0.1 * bandit.arms.index(arm), context)
    return chosen


@pytest.mark.parametrize("policy", POLICIES)
def test_a_restart_changes_no_choice(policy, tmp_path):
    straight, stopped = (aw.Bandit(["a", 2, ("c", 3)], policy, seed=0) for _ in range(2))
    expected = play(straight, range(200))[100:]
    play(stopped, range(100))
    stopped.save(tmp_path / "bandit.json")
    for revived in (aw.Bandit.load(tmp_path / "bandit.json"), pickle.loads(pickle.dumps(stopped)), copy.copy(stopped)):
        assert play(revived, range(100, 200)) == expected
        assert revived.to_dict() == straight.to_dict()


def test_copies_with_their_own_seeds_choose_apart():
    stored = aw.Bandit(5, "thompson", seed=0).to_dict()
    first, second = (aw.Bandit.from_dict(stored, seed=seed).choose_many(30) for seed in (1, 2))
    assert first != second


def test_files_of_the_first_format_still_open():
    folder = Path(__file__).parent / "bandits"
    assert aw.Bandit.load(folder / "thompson-1.json").probabilities() == pytest.approx({"a": 2 / 3, "b": 1 / 3})
    found = aw.Bandit.load(folder / "linucb-1.json").predict({"age": 60, "device": "phone"})
    assert [found[arm]["mean"] for arm in "ab"] == pytest.approx([6, 2], abs=0.05)


PICKLES = zipfile.ZipFile(Path(__file__).parent / "bandits" / "pickles-1.zip")
PICKLED = [name.removesuffix(".json") for name in PICKLES.namelist() if name.endswith(".json")]
COMPILED_NEARBY = ("auto", "thompson", "epsilon-greedy", "exp3", "linucb", "linear-thompson", "tabled")


@pytest.mark.parametrize("name", mostly_studies(PICKLED, lambda name: name.split()[0] in COMPILED_NEARBY))
def test_pickles_of_the_first_release_go_on_as_they_would_have(name):
    if name.split()[0] in ("hopeful:bonus=0.3", "doubtful", "tabled") and sys.version_info[:2] != (3, 11):
        pytest.skip("a pickled class holds the bytecode of one Python version")
    bandit, (statistics, chosen) = (
        pickle.loads(PICKLES.read(f"{name}.pickle")),
        json.loads(PICKLES.read(f"{name}.json")),
    )
    assert [*bandit.statistics().values()] == statistics
    played = runpy.run_path(Path(__file__).parent / "bandits" / "save.py")["play"](bandit, range(20, 50))
    # top-two has the same chances as it had, but reads its random numbers in another order.
    assert set(played) == set(chosen) if name.startswith("top-two") else played == chosen


def test_arms_named_after_prices_are_priced_by_name_and_stay_so():
    for values, best in (([9, 19], "$19"), ({"$19": 9, "$9": 19}, "$9")):
        bandit = aw.Bandit(["$19", "$9"], "greedy", values=values)
        bandit.absorb([10, 10], [5, 5])
        again = aw.Bandit.from_dict(bandit.to_dict())
        assert (bandit.choose(), again.choose()) == (best, best)
        assert again.to_dict()["settings"] == bandit.to_dict()["settings"]
    arms = aw.simulate({"$19": 0.1, "$9": 0.1}, "equal", 10, 1, values=[9, 19]).arms
    assert [arm["value"] for arm in arms] == [19, 9]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda stored: stored.update(version=3), "newer armwise"),
        (lambda stored: stored.pop("format"), "not the whole state"),
        (lambda stored: stored.pop("encoder"), "not the whole state"),
        (lambda stored: stored["encoder"]["names"].pop(), "not the whole state"),
        (lambda stored: stored["state"].pop("model.sums"), "does not fit"),
        (lambda stored: stored["arms"].append("c"), "does not fit"),
    ],
)
def test_a_damaged_or_newer_state_is_refused(damage, cause):
    bandit = aw.Bandit(["a", "b"], "linucb")
    play(bandit, range(5))
    damage(stored := json.loads(json.dumps(bandit.to_dict())))
    with pytest.raises(aw.InputError, match=cause):
        aw.Bandit.from_dict(stored)


def test_a_file_that_is_missing_or_cut_short(tmp_path):
    with pytest.raises(aw.InputError, match="There is no file"):
        aw.Bandit.load(tmp_path / "none.json")
    (tmp_path / "cut.json").write_text('{"format": "armwise-ban')
    for path in (tmp_path / "cut.json", tmp_path):
        with pytest.raises(aw.InputError, match="Cannot read"):
            aw.Bandit.load(path)


def test_a_failed_save_leaves_the_old_file(tmp_path):
    aw.Bandit(["a", "b"]).save(tmp_path / "bandit.json")
    with pytest.raises(aw.InputError, match="text or numbers"):
        aw.Bandit([min, max]).save(tmp_path / "bandit.json")
    with pytest.raises(aw.InputError, match="Cannot write"):
        aw.Bandit(2).save(tmp_path / "nowhere" / "bandit.json")
    assert aw.Bandit.load(tmp_path / "bandit.json").arms == ("a", "b")
    assert [path.name for path in tmp_path.iterdir()] == ["bandit.json"]


def test_arms_named_by_numpy_numbers_can_be_saved(tmp_path):
    aw.Bandit(list(np.arange(3))).save(tmp_path / "bandit.json")
    assert aw.Bandit.load(tmp_path / "bandit.json").arms == (0, 1, 2)


def test_saving_again_keeps_a_private_file_private_and_a_link_a_link(tmp_path):
    (file := tmp_path / "bandit.json").touch(0o600)
    (link := tmp_path / "latest.json").symlink_to(file)
    aw.Bandit(2, "thompson").save(link)
    assert link.is_symlink() and file.stat().st_mode & 0o777 == 0o600 and aw.Bandit.load(file).arms == (0, 1)
