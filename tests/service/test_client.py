"""The Python clients against a real server, through a relay that makes the network fail."""

import asyncio
import os
import socket
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from serving import CLIENT, PAGE, eventually, exported

import armwise as aw

PATIENT = 30


@pytest.fixture
def losses():
    return []


@pytest.fixture
def client(relay, losses):
    with aw.Client(relay.url, CLIENT, timeout=PATIENT, on_loss=losses.append) as opened:
        yield opened


@pytest.fixture
def nowhere():
    """An address of our own that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def counts(server, path):
    status = server.admin.get(path).json()
    return {key: status[key] for key in ("decisions", "rewards", "left_out")}


def test_a_client_imports_nothing_heavy():
    program = "import sys, armwise as aw; aw.Client, aw.AsyncClient; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "numba", "scipy", "polars", "starlette", "sqlite3", "asyncio"}.intersection(loaded)


def test_threads_get_their_own_units_arms_and_rewards_go_in_batches(server, relay, client, path, name):
    with ThreadPoolExecutor(20) as pool:
        shown = dict(enumerate(pool.map(lambda unit: client.decide(name, unit, default="x"), range(200))))
    assert {(each.source, each.enrolled, each.error) for each in shown.values()} == {("server", True, None)}
    for unit in [*range(150), *range(150), "stranger"]:
        client.reward(name, unit=unit)
    assert client.flush(PATIENT)
    assert client.deliveries == (0, 301, 0)
    assert len(relay.seen("rewards")) < 30
    logged = exported(server, name)
    assert {int(unit): row["arm"] for unit, row in logged.items()} == {unit: each.arm for unit, each in shown.items()}
    assert counts(server, path) == {"decisions": 200, "rewards": 150, "left_out": 0}


@pytest.mark.parametrize("trouble", ["hold request", "hold reply", "lose reply"])
def test_a_unit_that_never_saw_its_arm_is_left_out_whichever_arrives_first(server, relay, path, name, trouble):
    relay.trouble["decisions"] = trouble
    with aw.Client(relay.url, CLIENT, timeout=0.5) as client:
        shown = client.decide(name, "u", default="a")
        assert (shown.arm, shown.enrolled, shown.source) == ("a", False, "default")
        if trouble != "hold request":
            eventually(lambda: relay.seen("decisions answered"))
        client.reward(name, unit="u")
        assert client.flush(PATIENT)
        relay.release.set()
        eventually(lambda: relay.seen("decisions answered"))
    assert counts(server, path) == {"decisions": 0, "rewards": 0, "left_out": 1}
    assert not exported(server, name)


def test_a_returning_unit_that_times_out_stays_in(server, relay, path, name):
    server.admin.post(f"{path}/decisions", json={"unit": "u"})
    relay.trouble["decisions"] = "lose reply"
    with aw.Client(relay.url, CLIENT, timeout=PATIENT) as client:
        assert client.decide(name, "u", default="a").source == "default"
    assert relay.seen("timeouts")
    assert counts(server, path) == {"decisions": 1, "rewards": 0, "left_out": 0}


def test_an_outage_gives_what_the_server_would_have_or_else_the_default(server, relay, client, path, name):
    def during_outage(unit, **options):
        relay.trouble["decisions"] = "bad gateway"
        shown = client.decide(name, unit, default="default", **options)
        relay.trouble.clear()
        assert "502" in shown.error
        return shown.arm, shown.source

    assert client.decide(name, "known", default="x", eligible=["a"]).arm == "a"
    assert during_outage("known") == ("a", "memory")
    assert during_outage("known", eligible=["b"]) == during_outage("new") == ("default", "default")
    server.admin.put(f"{path}/forced", json={"unit": "tester", "arm": "a"})
    server.admin.put(f"{path}/rollout", json={"arm": "b"})
    assert [client.decide(name, unit, default="x").arm for unit in ("other", "tester")] == ["b", "a"]
    assert client.decide(name, "limited", default="x", eligible=["a"]).arm == "a"
    assert during_outage("newer") == during_outage("known") == ("b", "memory")
    assert during_outage("tester") == ("a", "memory")
    server.admin.delete(f"{path}/rollout")
    client.decide(name, "known", default="x")
    assert during_outage("newest") == ("default", "default")


def test_a_server_that_trickles_holds_no_caller_past_the_timeout():
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        client = aw.Client(f"http://127.0.0.1:{listener.getsockname()[1]}", CLIENT, timeout=0.3)
        shown = pool.submit(client.decide, "test", "u", "a")
        with listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nx-slow: ")
            eventually(lambda: shown.done() or not connection.send(b"x"), 5)
        assert shown.result().source == "default"
        client.close(0)


def test_a_reward_whose_reply_is_lost_counts_once_and_an_outage_does_not_make_it_late(server, relay, client, name):
    path = server.create(name, metric="revenue", window=1)
    client.decide(name, "u", default="a")
    relay.trouble["rewards"] = "lose reply"
    client.reward(name, "u", Decimal("2.5"), event=1)
    eventually(lambda: len(relay.seen("rewards answered")) >= 2)
    client.decide(name, "v", default="a")
    relay.trouble["rewards"] = "bad gateway"
    client.reward(name, "v", np.float32(4), event=uuid.uuid4())
    assert not client.flush(1.2)
    relay.trouble.clear()
    assert client.flush(PATIENT)
    status = server.admin.get(path).json()
    assert (sum(arm["total"] for arm in status["arms"]), status["late"], client.deliveries.lost) == (6.5, 0, 0)


def test_a_reward_that_waits_goes_to_the_decision_of_its_time(server, relay, client, name):
    path, relay.trouble["rewards"] = server.create(name, sticky=0.01), "bad gateway"
    client.decide(name, "u", default="a", eligible=["a"])
    client.reward(name, unit="u")
    time.sleep(0.02)
    assert not client.decide(name, "u", default="a", eligible=["b"]).error
    relay.trouble.clear()
    assert client.flush(PATIENT)
    assert [arm["total"] for arm in server.admin.get(path).json()["arms"]] == [1, 0]


def test_a_connection_that_the_server_has_closed_costs_no_decision():
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        client = aw.Client(f"http://127.0.0.1:{listener.getsockname()[1]}", CLIENT, PATIENT)
        body = b'{"decisions": [{"arm": "b"}]}'
        listener.settimeout(PATIENT)
        for _ in range(2):
            shown = pool.submit(client.decide, "test", "u", "a")
            with listener.accept()[0] as connection:
                eventually(lambda: connection.recv(9_999).endswith(b"}"))
                connection.sendall(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body))
            assert shown.result().arm == "b"
        client.close(0)


def test_a_link_goes_before_the_rewards_that_need_it(server, relay, path, name):
    arm = server.admin.post(f"{path}/decisions", json={"unit": "cookie"}).json()["arm"]
    relay.trouble["links"] = "bad gateway"
    with aw.Client(relay.url, CLIENT, timeout=0.1) as client:
        client.link(name, "cookie", 5)
        client.reward(name, unit=5, at=datetime.now(UTC))
        eventually(lambda: len(relay.seen("links")) >= 2)
        assert not relay.seen("rewards")
        relay.trouble.clear()
        assert client.flush(PATIENT)
    assert [each["arm"] for each in server.admin.get(path).json()["arms"] if each["total"]] == [arm]


def test_a_full_queue_and_closing_report_every_loss(nowhere, losses, caplog):
    client = aw.Client(nowhere, CLIENT, most_waiting=3, on_loss=losses.append)
    assert client.decide("full", "u", default=10).arm == "10"
    for unit in range(5):
        client.reward("full", unit=unit)
    assert client.deliveries == (3, 0, 2)  # A refused connection enrolled nobody, so it is not reported.
    client.close(0.05)
    client.reward("full", unit=5)
    assert [loss.item["unit"] for loss in losses] == list("340125")
    assert all(abs(loss.item["at"] - time.time()) < 60 for loss in losses)
    assert client.deliveries == (0, 0, 6)
    assert "3 are waiting already" in caplog.text
    assert "lost 5 items in all" in caplog.text


def test_a_refused_reward_is_reported_and_costs_no_other(server, client, losses, path, name):
    client.decide(name, "u", default="a")
    for experiment, fields in [(name, {"value": 7}), (name, {"value": float("nan")}), ("missing", {}), (name, {})]:
        client.reward(experiment, unit="u", **fields)
    assert client.flush(PATIENT)
    assert client.deliveries == (0, 1, 3)
    reasons = " ".join(loss.reason for loss in losses)
    assert all(cause in reasons for cause in ("0 or 1", "finite", "'missing'"))
    assert counts(server, path)["rewards"] == 1


@pytest.mark.parametrize(
    ("token", "experiment", "unit", "cause"),
    [
        ("wrong", None, "u", "token is wrong"),
        (PAGE, None, "u", "Use the client token"),
        (CLIENT, "no-such-test", "u", "no-such-test"),
        (CLIENT, "../health", "u", "experiment's name"),
        (CLIENT, None, None, "unit must be"),
        (CLIENT, None, "u" * 300, "Shorten"),
    ],
)
def test_a_mistake_gives_the_default_and_names_its_cause(server, path, name, token, experiment, unit, cause):
    with aw.Client(server.url, token, timeout=PATIENT) as client:
        shown = client.decide(experiment or name, unit, default="a")
        assert (shown.arm, shown.source, client.deliveries) == ("a", "default", (0, 0, 0))
        assert cause in shown.error


ODD = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=3)
    | st.sampled_from([b"x", "\ud800", id]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(odd=ODD)
def test_no_argument_raises_or_spoils_a_batch(server, path, name, odd):
    with aw.Client(server.url, CLIENT, timeout=PATIENT, on_loss=(losses := []).append) as client:
        for field in ("experiment", "unit", "eligible", "context"):
            assert client.decide(**{"experiment": name, "unit": "u", "default": "a", field: odd}).arm in "ab"
        for field in ("experiment", "unit", "value", "event", "metric", "at", "decision"):
            client.reward(**{"experiment": name, "unit": "u", field: odd})
        client.reward(name, unit="sound")
        client.link(name, odd, odd)
    assert "sound" not in [loss.item.get("unit") for loss in losses]


@pytest.mark.parametrize(
    "wrong", [{"url": "127.0.0.1:8000"}, {"url": None}, {"token": None}, {"token": "a\nb"}, {"timeout": 0}]
)
def test_a_client_that_cannot_work_is_refused_at_start(nowhere, wrong):
    with pytest.raises(aw.InputError) as refusal:
        aw.Client(**{"url": nowhere, "token": CLIENT} | wrong)
    assert refusal.value.field in wrong


def test_the_async_client_does_the_same_and_reports_a_cancelled_call(server, relay, path, name):
    async def visit():
        async with aw.AsyncClient(relay.url, CLIENT, timeout=PATIENT) as client:
            shown = await asyncio.gather(*(client.decide(name, unit, default="x") for unit in range(100)))
            assert len(relay.seen("decisions")) < 100
            await client.link(name, 0, "user")
            assert (await client.decide(name, "user", default="x")).id == shown[0].id
            await client.reward(name, unit="user")
            relay.trouble["decisions"] = "hold reply"
            gone = asyncio.create_task(client.decide(name, "gone", default="x"))
            await asyncio.to_thread(relay.holding.wait)
            gone.cancel()
            await asyncio.wait([gone])
        async with aw.AsyncClient(relay.url, CLIENT, timeout=0.5) as client:
            assert (await client.decide(name, "slow", default="x")).arm == "x"

    asyncio.run(visit())
    assert counts(server, path) == {"decisions": 100, "rewards": 1, "left_out": 2}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_can_use_the_client_and_exiting_sends_what_waits(server, path, name):
    program = f"""if True:
        import os, armwise as aw
        client = aw.Client({server.url!r}, {CLIENT!r}, timeout=30)
        client.decide({name!r}, "parent", default="x")
        client.reward({name!r}, unit="parent")
        if os.fork():
            assert os.wait()[1] == 0
        else:
            assert client.deliveries == (0, 0, 0)
            assert client.decide({name!r}, "child", default="x").enrolled
            client.reward({name!r}, unit="child")
    """
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)
    assert counts(server, path) == {"decisions": 2, "rewards": 2, "left_out": 0}


def test_a_reward_raises_nothing_where_no_thread_can_start(nowhere, losses, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    client = aw.Client(nowhere, CLIENT, on_loss=losses.append)
    client.reward("test", "u")
    client.close(0)
    assert [loss.item["unit"] for loss in losses] == ["u"]
