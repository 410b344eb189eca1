"""The list of experiments, the history of changes and the demo's scenes."""

import random

import pytest
from serving import ADMIN, Server, eventually

import armwise as aw
from armwise.live.store import Store
from armwise.service import demo, finding
from armwise.service.history import events


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(tmp_path, clock):
    with Store(tmp_path / "armwise.db", clock=clock, seed=0) as opened:
        yield opened


def find(store, words="", state="current", verdict="", order="name", page=1, known=()):
    return finding.find(store, finding.Search(words, state, verdict, order, page), dict(known))


def names(store, **search):
    return [row.entry.name for row in find(store, **search).rows]


def test_experiments_are_searched_filtered_sorted_and_paged(store, clock, monkeypatch):
    made = {}
    for name in ("price", "Banner", "checkout", "old"):
        made[name] = aw.Experiment.create(store, name, ["usual", f"Größere {name}"], min_duration=0)
        clock.now += 10
    made["old"].archive()
    clock.now += 10
    made["Banner"].roll_out("usual")
    clock.now += 10
    made["price"].reward_many(
        units=[at for at, each in enumerate(made["price"].decide_many(range(300))) if each.arm != "usual"]
    )
    clock.now += 2 * 86_400

    assert names(store) == ["Banner", "checkout", "price"]
    assert names(store, words="GRÖSSERE ban") == names(store, state="rolled-out") == ["Banner"]
    assert names(store, state="archived") == ["old"]
    assert names(store, order="newest") == ["checkout", "Banner", "price"]
    assert names(store, order="active", state="all") == ["price", "Banner", "old", "checkout"]
    assert names(store, verdict="ship") == ["price"]
    monkeypatch.setattr(finding, "ROWS_A_PAGE", 2)
    assert names(store, page=99) == ["price"]

    monkeypatch.setattr(finding, "CHECKING_SECONDS", -1)
    known, unchecked = {}, []
    for _ in range(3):
        found = find(store, verdict="ship", known=known)
        known |= found.checked
        unchecked.append(found.unchecked)
    assert (unchecked, found.matching) == ([2, 1, 0], 1)


def test_the_history_says_what_changed_from_what(store):
    experiment = aw.Experiment.create(store, "shop", ["a", "b"], shares=[0.9, 0.1], traffic=0.1)
    experiment.set_traffic(0.5)
    experiment.pause("b")
    experiment.set_shares([0.5, 0.5])
    experiment.adjust(min_duration="14d")
    assert [event.sentence for event in store.read("shop", events).latest] == [
        "Changed “Least duration” from 7 days to 14 days.",
        "Changed “Shares” from 90% / 10% to 50% / 50%.",
        "Paused “b”.",
        "Changed “Traffic” from 10% to 50%.",
        "Created the experiment.",
    ]


def play(store, clock, name, days):
    """Yields after each of the demo's days."""
    demo.create(store, name, demo.DAY)
    visitors, ticks = demo.Visitors(name, random.Random(0)), round(demo.WINDOW / demo.TICK)
    for day in range(days):
        for _ in range(ticks):
            requests = visitors.arrive(round(demo.VISITORS_A_SECOND * demo.TICK))
            visitors.act(requests, store.run(requests), day)
            clock.now += demo.DAY / ticks
        yield aw.Experiment.open(store, name)


def test_the_demos_guardrail_trips_and_the_history_says_who_paused_the_arm(store, clock):
    list(play(store, clock, "demo-guardrail", 8))
    automatic = [event.sentence for event in store.read("demo-guardrail", events).latest if event.is_automatic]
    assert "Paused “One-click checkout”, which breached a guardrail." in automatic
    assert "An earlier breach stands" in " ".join(str(aw.Experiment.open(store, "demo-guardrail").status()).split())


@pytest.mark.study
def test_the_demos_best_arm_changes(store, clock):
    leaders = [experiment.status().leader for experiment in play(store, clock, "demo-seasons", 21)]
    assert (leaders[14], leaders[20]) == ("Sunglasses", "Umbrellas")


def restart(server):
    client = server.client()
    client.post("/sign-in", data={"token": ADMIN})
    key = client.get("/analyze").text.partition('name="key" value="')[2].partition('"')[0]
    return client.post("/restart-demo", data={"key": key})


def test_only_the_demo_can_be_restarted(server, path):
    assert restart(server).status_code == 403
    assert server.admin.get(path).status_code == 200


@pytest.mark.study
@pytest.mark.parametrize("is_own_store", [False, True])
def test_a_restart_begins_afresh_and_spares_a_users_store(tmp_path, is_own_store):
    with Server("--demo", *["--store", tmp_path / "own.db"] * is_own_store) as server:
        mine = server.create("mine")
        assert restart(server).status_code == (403 if is_own_store else 303)
        assert server.admin.get(mine).status_code == (200 if is_own_store else 404)
        assert eventually(lambda: server.admin.get("/v1/experiments/demo-price").json()["decisions"], 120)
        assert "Traceback" not in server.log
