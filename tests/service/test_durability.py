"""What was acknowledged over HTTP survives whatever happens to the server, on both stores."""

import csv
import io
import itertools
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
from postgres import postgres, postgres_url  # noqa: F401
from serving import CLIENT, Server

PATH = "/v1/experiments/shop"


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.study)])
def store(request, tmp_path):
    return tmp_path / "armwise.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")


class Traffic:
    """Clients that decide and report revenue, and remember what was acknowledged and what was left in doubt."""

    def __init__(self):
        self.decisions, self.paid, self.in_doubt = {}, set(), set()
        self._units = itertools.count()

    @contextmanager
    def running(self, server, until):
        """The block begins once `until` more decisions are acknowledged, and must stop the server."""
        enough = threading.Event()
        target = len(self.decisions) + until
        with ThreadPoolExecutor(8) as pool:
            clients = [(server.client(CLIENT), size) for size in (1, 1, 1, 1, 1, 1, 7, 40)]
            runs = [pool.submit(self._visit, client, size, target, enough) for client, size in clients]
            try:
                assert enough.wait(120)
                yield
            finally:
                server.stop(signal.SIGKILL)
            for run in runs:
                run.result()

    def _visit(self, client, size, target, enough):
        def send(kind, items):
            single = size == 1
            reply = client.post(
                f"{PATH}/{kind}{'' if single else '/batch'}", json=items[0] if single else {kind: items}
            )
            return [reply.raise_for_status().json()] if single else reply.raise_for_status().json()[kind]

        try:
            while True:
                units = [f"u{next(self._units)}" for _ in range(size)]
                decisions = send("decisions", [{"unit": unit} for unit in units])
                self.decisions.update(zip(units, decisions, strict=True))
                self.in_doubt.update(units)
                receipts = send("rewards", [order(decision) for decision in decisions])
                assert all(receipt["counted"] for receipt in receipts)
                self.paid.update(units)
                self.in_doubt.difference_update(units)
                if len(self.decisions) >= target:
                    enough.set()
        except httpx.TransportError:
            return
        finally:
            enough.set()


def order(decision):
    return {"decision": decision["id"], "event": "order-1", "value": 5}


def exported(server):
    rows = list(csv.DictReader(io.StringIO(server.admin.get(f"{PATH}/export").text)))
    assert len({row["unit"] for row in rows}) == len({row["decision"] for row in rows}) == len(rows)
    return {row["unit"]: row for row in rows}


@pytest.mark.study
def test_repeated_kills_under_load_lose_and_double_nothing(store):
    traffic, chance = Traffic(), random.Random(0)
    for _ in range(5):
        with Server("--store", store) as server:
            server.create("shop", ["a", "b", "c"], metric="revenue")
            with traffic.running(server, until=300):
                time.sleep(chance.uniform(0, 0.05))

    with Server("--store", store) as server:
        rows = exported(server)
        assert len(traffic.decisions) >= 1500
        for unit, decision in traffic.decisions.items():
            row = rows[unit]
            assert (row["decision"], row["arm"]) == (decision["id"], decision["arm"])
            assert float(row["probability"]) == decision["probability"]
        assert all(float(rows[unit]["reward"]) == 5 for unit in traffic.paid)

        # Clients repeat what they had no answer to, and each order then counts once.
        retries = [order(traffic.decisions[unit]) for unit in traffic.in_doubt]
        assert server.admin.post(f"{PATH}/rewards/batch", json={"rewards": retries}).json()["failed"] == 0
        status = server.admin.get(PATH).json()
        assert (status["decisions"], status["rewards"]) == (len(rows), len(traffic.decisions))
        assert sum(arm["total"] for arm in status["arms"]) == 5 * len(traffic.decisions)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_graceful_stop_answers_every_request_that_it_stored(tmp_path, how):
    traffic = Traffic()
    with Server("--store", tmp_path / "armwise.db") as server:
        server.create("shop", metric="revenue")
        with traffic.running(server, until=200):
            assert server.stop(how) == 0
        assert "Traceback" not in server.log
    with Server("--store", tmp_path / "armwise.db") as server:
        status = server.admin.get(PATH).json()
        assert (status["decisions"], status["rewards"]) == (len(traffic.decisions), len(traffic.paid))


@pytest.mark.study
def test_two_servers_on_one_store_give_a_unit_one_arm_and_one_conversion(store):
    with Server("--store", store) as first, Server("--store", store) as second:
        first.create("shop", ["a", "b", "c"])
        clients = [server.client(CLIENT) for server in (first, second, first, second)]
        together = threading.Barrier(len(clients), timeout=60)

        def race(client):
            answers = []
            for start in range(0, 600, 10):
                items = [{"unit": unit} for unit in range(start, start + 10)]
                together.wait()
                decisions = client.post(f"{PATH}/decisions/batch", json={"decisions": items}).json()["decisions"]
                receipts = client.post(f"{PATH}/rewards/batch", json={"rewards": items}).json()["rewards"]
                answers += zip(decisions, receipts, strict=True)
            return answers

        with ThreadPoolExecutor(len(clients)) as pool:
            seen = list(pool.map(race, clients))
        for answers in zip(*seen, strict=True):
            assert all(decision == answers[0][0] for decision, _ in answers)
            assert Counter(receipt["counted"] for _, receipt in answers) == {True: 1, False: 3}
        status = second.admin.get(PATH).json()
        assert (status["decisions"], status["rewards"]) == (600, 600)

        first.admin.put(f"{PATH}/rollout", json={"arm": "c"})
        assert second.admin.post(f"{PATH}/decisions", json={"unit": "new"}).json()["arm"] == "c"


@pytest.mark.study
def test_a_lost_database_gives_503_and_service_resumes_by_itself(postgres, postgres_url):  # noqa: F811
    with Server("--store", postgres_url) as server:
        server.create("shop")
        decision = server.admin.post(f"{PATH}/decisions", json={"unit": "u"}).json()
        postgres.stop()
        try:
            replies = [
                server.admin.post(f"{PATH}/rewards", json={"unit": "u"}),
                server.admin.get(PATH),
                server.client().get("/health"),
            ]
        finally:
            postgres.start()
        assert [(reply.status_code, reply.headers["retry-after"]) for reply in replies] == [(503, "1")] * 3
        assert "postgresql://" not in replies[-1].text
        assert "is unavailable" in server.log

        assert server.client().get("/health").json() == {"status": "ok"}
        assert server.admin.post(f"{PATH}/rewards", json={"decision": decision["id"]}).json()["counted"]
