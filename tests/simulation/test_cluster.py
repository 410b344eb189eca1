"""A real Dask cluster: a scheduler and separate worker processes on loopback."""

import importlib
import os
import signal
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
from distributed import Client, LocalCluster

import armwise as aw
from armwise import parallel

POLICY = """
import armwise as aw

def luck(now):
    return aw.random.normal(now.random)

class Restless(aw.Policy):
    def score(self, arm, now):
        return (arm.total + luck(now)) / (arm.pulls + 1)
"""


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.mark.study
def test_a_policy_from_a_module_that_the_workers_lack(client, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text(POLICY)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    job = ("random:5", [importlib.import_module("only_here").Restless(), "thompson"], 5000, 2000)
    assert aw.simulate(*job, executor=client.get_executor()).to_dict() == aw.simulate(*job).to_dict()


@pytest.mark.study
def test_a_worker_killed_midway_changes_nothing(client):
    job, killed = ("random:30", ["thompson"], 20_000, 1024), []

    def kill_a_busy_worker():
        processes = client.run(os.getpid)
        while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
            time.sleep(0.01)
        os.kill(processes[busy[0]], signal.SIGKILL)
        killed.append(busy[0])

    threading.Thread(target=kill_a_busy_worker, daemon=True).start()
    result = aw.simulate(*job, executor=client.get_executor())
    assert killed and killed[0] not in client.scheduler_info()["workers"]
    assert result.to_dict() == aw.simulate(*job).to_dict()


def test_a_plan_is_the_same_on_the_cluster(client):
    design = {"arms": [0.04, 0.05], "per_period": 2000, "periods": 20, "runs": 600}
    with parallel.cluster(client.scheduler.address) as executor:
        assert aw.plan(**design, executor=executor).to_dict() == aw.plan(**design).to_dict()


@pytest.mark.study
def test_little_data_travels_with_a_task(monkeypatch):
    sizes, pack = [], parallel._packed
    monkeypatch.setattr(parallel, "_packed", lambda *parts: sizes.append(len(pack(*parts))) or pack(*parts))
    job = ("random:10", ["ucb1"], 10_000, 8000)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert aw.simulate(*job, executor=pool).to_dict() == aw.simulate(*job, threads=1).to_dict()
    assert len(sizes) > 1 and max(sizes) < 4000
