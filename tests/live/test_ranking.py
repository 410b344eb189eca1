"""Experiments that rank. The catalogues and visitors are made up."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import armwise as aw
from armwise.live.errors import ConflictError, UnknownError
from armwise.live.store import Store

FEATURES = {f"item-{number}": {"warmth": number / 19} for number in range(20)}


@pytest.fixture
def shop(create):
    return create(FEATURES, features=FEATURES)


def visit(experiment, visits, clock, start=0):
    """Cold visitors click warm items, and the others cool ones. Returns the clicks of each visit."""
    random, clicks = np.random.default_rng(start), []
    for number in range(start, start + visits):
        cold = bool(random.integers(2))
        shown = experiment.rank(3, f"v{number}", {"cold": cold})
        fit = [abs(FEATURES[arm]["warmth"] - (not cold)) for arm in shown]
        liked = [arm for place, arm in enumerate(shown) if random.random() < 0.6 * fit[place] ** 3 / (1 + place)]
        experiment.reward_many([shown] * len(liked), arms=liked)
        clicks.append(len(liked))
        clock.advance(seconds=1)
    return clicks


def test_each_ranking_is_new_unless_its_key_is_repeated(shop, location, clock):
    first = shop.rank(3, "ann", request="view-1")
    assert len({*first}) == 3 and shop.describe()["policy"] == "contextual"
    assert shop.rank(3, "ann").id != first.id != shop.rank(3, "bob", request="view-1").id
    shop.retire(first[1] if first[1] != "item-0" else first[2])
    shop.add_arm("new", features={"warmth": 0.5})
    with Store(location, clock=clock) as again:
        assert aw.Experiment.open(again, "test").rank(3, "ann", request="view-1") == first
    assert shop.status().decisions == 9


def test_a_reward_goes_to_the_place_that_showed_its_arm(shop, tmp_path):
    old, new = (shop.rank(2, "phone", eligible=["item-1", "item-2"]) for _ in range(2))
    shop.link("phone", "ann")
    shop.retire("item-1")
    shop.add_arm("heir", features={"warmth": 1})
    assert shop.reward(old, arm="item-1").counted and shop.reward(old.id, arm="item-1").repeat
    assert shop.reward(unit="ann", arm="item-2").counted
    assert not shop.reward(unit="ann", arm="heir").enrolled and not shop.reward(unit="bob", arm="item-2").enrolled
    shop.export(tmp_path / "log.parquet")
    paid = pl.read_parquet(tmp_path / "log.parquet").filter(pl.col("reward") == 1)
    assert paid.select("ranking", "arm", "position", "probability").rows() == [
        (each.id, arm, each.arms.index(arm), each.probabilities[each.arms.index(arm)])
        for each, arm in ((old, "item-1"), (new, "item-2"))
    ]
    assert not shop.rebuild(check=True).differences


def test_bad_requests_change_nothing(shop, create):
    shown = shop.rank(2, "ann", eligible=["item-1", "item-2"])
    for call, message in [
        (lambda: shop.rank(21), "only 20"),
        (lambda: shop.rank(0), "k must"),
        (lambda: shop.rank(2, eligible=["item-1", "item-1"]), "only 1"),
        (lambda: shop.rank(1, eligible=["iten-1"]), "Unknown arm"),
        (lambda: shop.rank(1, context="cold"), "context"),
        (lambda: shop.reward(shown), "arm is missing"),
        (lambda: shop.reward(unit="ann"), "arm is missing"),
        (lambda: shop.reward(shown, arm="item-3"), "did not show"),
        (lambda: shop.reward(shown.id[:-3], arm="item-1"), "There is no"),
        (lambda: shop.add_arm("new"), "missing for 'new'"),
        (lambda: shop.add_arm("new", features=[1, 2]), "shape"),
        (lambda: shop.add_arm("item-1", features={"warmth": 9}), "other features"),
        (lambda: create(name="b", features={"a": [1]}), "missing for 'b'"),
        (lambda: create(name="b", features={"a": [1], "b": [1, 2]}), "shape"),
        (lambda: create(name="b", features=[[1], [2]], policy="thompson"), "contextual"),
        (lambda: create(name="b", features=[1, 2], metrics={"paid": "conversion"}), "gives none"),
        (lambda: create(range(10_001), name="b", policy="contextual"), "10,000"),
        (lambda: create(FEATURES, features=FEATURES | {"item-1": {"warmth": 9}}), "already exists"),
    ]:
        with pytest.raises(aw.InputError, match=message):
            call()
    status = shop.status()
    assert (status.decisions, status.rewards, len(status.arms), shop.store.names()) == (2, 0, 20, ["test"])


def test_units_that_are_not_enrolled_get_a_fixed_list(shop):
    shop.pause("item-7")
    shop.force("tester", "item-7")
    forced = shop.rank(3, "tester")
    assert (forced.arms, forced.reason) == (["item-7", "item-0", "item-1"], "forced")
    assert not shop.reward(forced, arm="item-7").enrolled
    shop.set_traffic(0)
    assert shop.rank(2, "ann", eligible=["item-9", "item-4"]).reason == "outside_traffic"
    shop.set_traffic(1)
    shop.roll_out("item-5")
    assert shop.rank(2, "ann").arms == ["item-5", "item-0"]
    shop.archive()
    assert shop.rank(2, "ann").reason == "archived" and shop.status().decisions == 0
    shop.delete()


def test_forgetting_finds_the_rankings_of_linked_ids(shop):
    shop.rank(3, "phone", {"cold": True})
    shop.rank(2, "ann")
    kept = shop.rank(2, "bob", request="view")
    shop.link("phone", "ann")
    assert (shop.forget("ann").decisions, shop.forget("phone").ids) == (5, 0)
    assert shop.rank(2, "bob", request="view") == kept


def test_a_frame_of_features_is_matched_by_name(create_in_file):
    features = {"a": {"price": 1.0}, "b": {"price": 2.0}}
    create_in_file(features, features=pl.DataFrame({"item": ["b", "a"], "price": [2, 1]}))
    assert create_in_file(features, features=features).describe()["arms"] == ["a", "b"]


def test_single_decisions_stay_sticky(shop):
    first = shop.decide("ann", context={"cold": True})
    assert shop.decide("ann") == first and shop.reward(unit="ann").counted
    shop.retire(first.arm)
    assert shop.decide("ann").arm != first.arm and shop.status().decisions == 2


def test_it_learns_and_its_log_can_be_evaluated(create_in_file, clock, tmp_path):
    shop = create_in_file(FEATURES, features=FEATURES)
    clicks = visit(shop, 900, clock)
    equal = np.mean([0.6 * (number / 19) ** 3 / place for number in range(20) for place in (1, 2, 3)])
    assert np.mean(clicks[450:]) / 3 > 2.5 * equal
    clock.advance(days=2)
    status = shop.status()
    assert (status.decisions, status.rewards, status.verdict) == (2700, sum(clicks), "continue")
    assert status.gain["mature"]["units"] == 2700 and status.gain["mean"] == pytest.approx(sum(clicks) / 2700)
    assert "Choosing among 20 arms" in str(status) or "No gain is shown" in str(status)
    shop.export(tmp_path / "log.csv")
    result = aw.evaluate(tmp_path / "log.csv", "equal")
    assert result.low < equal < result.high and [each["position"] for each in result.positions] == [0, 1, 2]
    assert aw.analyze(tmp_path / "log.csv").winner is None


def test_a_target_is_judged_by_the_stock_of_each_row(create_in_file, clock, tmp_path):
    rates, random = {"a": 0.6, "b": 0.4, "c": 0.2, "d": 0.1, "new": 0.8}, np.random.default_rng(0)
    shop = create_in_file([*"abcd"], policy="thompson", floor=1)

    def serve(visits, unit=None, **options):
        for _ in range(visits):
            shown = shop.rank(2, unit, **options)
            liked = [arm for arm in shown if random.random() < rates[arm]]
            shop.reward_many([shown] * len(liked), arms=liked)
        clock.advance(days=2)
        shop.export(tmp_path / "log.csv")

    def judged(target, **options):
        return aw.evaluate(tmp_path / "log.csv", target, **options)

    shop.pause("a")
    serve(20)
    shop.resume("a")
    serve(280)
    shop.pause("d")
    shop.retire("d")
    shop.add_arm("new")
    serve(300)
    assert "3.3%" in judged("always:a").reasons[0] and not judged("ranking:new,b").reliable
    assert judged("ranking:b,c").reliable and judged("equal").reliable
    bandit = aw.Bandit([*rates], "thompson", seed=0)
    bandit.update_many(
        [arm for arm in rates for _ in range(1000)], [n < 1000 * r for r in rates.values() for n in range(1000)]
    )
    found = judged(bandit)
    assert found.reliable and found.low < (20 * 0.3 + 280 * 0.5 + 300 * 0.7) / 600 < found.high
    assert found.arms[4]["target_share"] == pytest.approx(0.25)
    assert any("not independent" in note for note in found.notes)
    serve(20, eligible=["a", "c"])
    assert "does not say which" in judged("ranking:b,c").reasons[0] and judged("equal").reliable
    serve(300, "robot")
    assert "A few values" in judged("equal").reasons[0] and judged("equal", unit="none").reliable
    with pytest.raises(aw.InputError, match="out of the target"):
        judged("equal", exclude="c")


def test_forgetting_clears_the_log_and_the_model(create_in_file, clock, tmp_path):
    shop = create_in_file(FEATURES, features=FEATURES)
    shown = shop.rank(3, "secret-id", {"cold": True, "town": "secret-town", "income": 31415.926}, request="secret-key")
    shop.reward(shown, arm=shown[0])
    visit(shop, 400, clock)
    before = shop.status()
    assert shop.forget("secret-id").decisions == 3
    stored = b"".join(path.read_bytes() for path in Path(tmp_path).glob("file.db*"))
    assert b"secret" not in stored and np.float64(31415.926).tobytes() not in stored
    assert (shop.status().rewards, shop.status().gain) == (before.rewards, pytest.approx(before.gain))
    assert not shop.reward(shown, arm=shown[1]).enrolled and not shop.rebuild(check=True).differences
    assert np.mean(visit(shop, 100, clock, start=400)) > 0.6


def test_slow_rewards_are_each_learnt_once_across_processes(location, store, clock):
    shop = aw.Experiment.create(store, "shop", FEATURES, features=FEATURES, metric="revenue")
    with Store(location, clock=clock) as other:
        handles, made = [shop, aw.Experiment.open(other, "shop")], []
        for number in range(150):
            made.append(handles[number % 2].rank(10, number))
            for age, event in ((1, "soon"), (40, "late")):
                if number >= age and (age == 1 or number % 10 == 0):
                    shop.reward(made[number - age], 2, event=event, arm=made[number - age][0])
            clock.advance(seconds=1)
    clock.advance(days=2)
    assert shop.status().gain["mean"] * 1500 == pytest.approx(2 * (149 + 11))


@pytest.mark.study
@pytest.mark.parametrize("policy", ["thompson", "contextual"])
def test_the_probabilities_are_those_of_the_draw(create_in_file, clock, policy):
    shop, weights = create_in_file(["a", "b", "c", "d"], policy=policy, floor=0.4), Counter()
    for _ in range(1500):
        shown = shop.rank(2)
        weights.update({(place, arm): 1 / shown.probabilities[place] for place, arm in enumerate(shown)})
        if "a" in shown.arms:
            shop.reward(shown, arm="a")
    assert len(weights) == 8 and list(weights.values()) == pytest.approx([1500] * 8, rel=0.3)
    assert max(shop.status().arms, key=lambda arm: arm["share"])["arm"] == "a"


def test_no_context_can_make_the_model_too_large_to_serve(create_in_file, clock):
    shop = create_in_file(range(10_000), policy="contextual")
    with pytest.raises(aw.InputError, match="may hold 300 values"):
        shop.rank(10, context=[0.5] * 301)
    for turn in range(4):
        shop.rank(10, context={f"key-{turn}-{key}": key + 0.5 for key in range(200)})
        clock.advance(days=2)
    assert shop.status().gain["units"] == 40


def test_an_experiment_with_a_verdict_refuses_to_rank(create_in_file):
    with pytest.raises(ConflictError, match="does not rank"):
        create_in_file().rank(2)
    begun = create_in_file(name="begun", policy="thompson")
    with pytest.raises(UnknownError):
        begun.rank(1, eligible=["z"])
    decision = begun.decide("ann")
    assert not begun.describe()["ranks"]
    with pytest.raises(ConflictError, match="single decisions"):
        begun.rank(2)
    with pytest.raises(aw.InputError, match="is for a ranking"):
        begun.reward(decision, arm="a")


def test_the_command_line(command, tmp_path):
    (tmp_path / "items.csv").write_text("item;price;colour\n007;20;red\nscarf;;blue\nboots;80;red\n")

    def run(*words):
        return json.loads(command("experiment", *words, "--store", str(tmp_path / "a.db"), "--json").stdout)

    assert run("create", "shop", "--features", str(tmp_path / "items.csv"))["arms"] == ["007", "scarf", "boots"]
    run("add-arm", "shop", "gloves", "--features", '{"price": 15}')
    shown = run("rank", "shop", "4", "ann", "--context", '{"age": 31}')
    assert run("reward", "shop", shown["id"], "--arm", "gloves")["counted"]
    assert run("status", "shop")["rewards"] == 1
