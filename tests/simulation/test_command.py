import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import armwise as aw

SMALL = ("--policy", "ucb1", "--horizon", "300", "--runs", "64", "--json")
OWN_POLICY = """
import armwise as aw

class Last(aw.Policy):
    def score(self, arm, now):
        return 1.0 * now.position
"""


def printed(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("--arms 10%,0.2 --seed 3 --batch 1e1 --delay 5", {"arms": [0.1, 0.2], "seed": 3, "batch": 10, "delay": 5}),
        ("--arms A=0.1,B=0.2 --values B=1,A=3", {"arms": {"A": 0.1, "B": 0.2}, "values": [3, 1]}),
        ("--arms random:3 --drift 0.5", {"arms": "random:3", "drift": 0.5}),
        ("--arms 0,1 --switch 200:0,1 --switch 9:1,0", {"arms": [0, 1], "switch": {9: [1, 0], 200: [0, 1]}}),
        ("--arms -1,2 --rewards normal --noise 3", {"arms": [-1, 2], "rewards": "normal", "noise": 3}),
        ("--arms a=0.5,0.5/b=0.2,0.8 --levels 1,5", {"arms": {"a": [0.5, 0.5], "b": [0.2, 0.8]}, "levels": [1, 5]}),
    ],
)
def test_the_command_is_the_function(command, line, options):
    expected = aw.simulate(policies="ucb1", horizon=300, runs=64, **options).to_dict()
    assert printed(command("simulate", *line.split(), *SMALL)) == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Give one of --arms"),
        ("--arms 1.4,0.2", "from 0 to 1"),
        ("--arms 0.1,x", "takes numbers such as"),
        ("--arms A=0.1,A=0.2", "its own name"),
        ("--arms 0.1,0.2 --policy thomson", "Did you mean 'thompson'"),
        ("--arms 0.1,0.2 --horizon -5", "horizon must be"),
        ("--arms 0.1,0.2 --horizon 10.000", "two ways"),
        ("--arms 0.1,0.2 --horizn 5", "--horizon"),
        ("--arms 0.1,0.2 --seed x", "--seed"),
        ("--arms 0.1,0.2 --switch 0.2,0.1", "500:0.1,0.9"),
        ("--arms 0.1,0.2 --report data.csv", "ends in .html"),
        ("--arms 0.1,0.2 --chart a.png --chart-name regrett", "Did you mean 'regret'"),
        ("--arms 0.1,0.2 --policy-file none.py", "no file none.py"),
    ],
)
def test_bad_input_exits_2_with_one_line(command, line, message):
    done = command("simulate", *line.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_a_real_test_becomes_a_report_and_a_chart(command, shared, tmp_path):
    lines = (shared / "data/experiments/upworthy_tests.csv").read_text().splitlines()
    (tmp_path / "test.csv").write_text("\n".join(lines[:5]))
    outputs = ("--report", "report.html", "--chart", "pulls.png", "--chart-name", "pulls")
    data = printed(command("simulate", "--from", "test.csv", "--policy", "ucb1,equal", "--json", *outputs))
    assert (data["horizon"], data["runs"], data["best"]) == (10_380, 1_000, "ucb1")
    assert [arm["mean"] for arm in data["arms"]] == [68 / 2629, 63 / 2661, 49 / 2539, 39 / 2551]
    assert "ucb1 loses least" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "pulls.png").read_bytes().startswith(b"\x89PNG")


def test_the_pulls_never_overwrite_an_input(command, tmp_path):
    (tmp_path / "test.csv").write_text(text := "arm,visitors,conversions\nA,100,5\nB,100,9\n")
    assert "overwrite the input" in command("simulate", "--from", "test.csv", "--pulls", "./test.csv").stderr
    assert (tmp_path / "test.csv").read_text() == text


@pytest.mark.study
def test_a_users_policy_runs_from_its_file_here_and_on_a_cluster(command, tmp_path):
    from distributed import LocalCluster

    (tmp_path / "mine.py").write_text(OWN_POLICY)
    line = ("simulate", "--arms", "0.5,0.25", "--policy-file", "mine.py", "--policy", "last", *SMALL)
    here = printed(command(*line))
    assert here["policies"][0]["regret"] == 75
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert printed(command(*line, "--scheduler", cluster.scheduler_address)) == here


def test_the_report_is_written_although_nobody_reads_the_output(tmp_path):
    line = [sys.executable, "-m", "armwise", "simulate", "--arms", "0.1,0.2", *SMALL, "--report", "report.html"]
    with subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert "ucb1 loses" in (tmp_path / "report.html").read_text()


def test_policies_are_listed_and_explained(command):
    listed = {entry["policy"]: entry for entry in printed(command("policies", "--json"))["policies"]}
    assert listed["epsilon-greedy"]["parameters"][0]["default"] == 0.1
    assert "A/B test" in listed["equal"]["when"]
    assert "The weight of exploration." in command("policies", "ucb1").stdout


def test_help_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "armwise", "--help"]
    done = subprocess.run(line, capture_output=True, text=True)
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "simulate" in done.stdout
    assert not imported & {"numba", "numpy", "polars", "matplotlib", "starlette"}


@pytest.mark.study
def test_a_huge_job_stays_small_and_ends_at_ctrl_c():
    aw.simulate([0.1, 0.2], "equal", 10, 64)
    line = "-m armwise simulate --arms 0.1,0.2 --policy equal --horizon 1e5 --runs 1e6"
    with subprocess.Popen([sys.executable, *line.split()], stderr=subprocess.PIPE) as process:
        watched = psutil.Process(process.pid)
        while watched.cpu_times().user < 2.5 and process.poll() is None:
            time.sleep(0.05)
        memory = watched.memory_info().rss
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 130)
    assert memory < 500e6


@pytest.mark.study
def test_what_another_process_compiles_is_found_in_the_cache(tmp_path):
    program = """
import pickle, subprocess, sys, armwise as aw
from numba.core import event
from armwise.simulation import precompiling, scheduling

def beforehand(tasks, cores):
    subprocess.run([sys.executable, "-c", precompiling.PROGRAM], input=pickle.dumps(tasks), check=True)
    return event.install_listener("numba:compile", seen)

seen, scheduling.precompiling = event.RecordingListener(), beforehand
print(aw.simulate([0, 1], "greedy", 10, 64)[0].regret, len(seen.buffer))
"""
    environment = os.environ | {"ARMWISE_CACHE": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == ["1.0", "0"], done.stderr


@pytest.mark.study
def test_only_a_first_run_says_that_it_is_compiling(tmp_path):
    settings = os.environ | {"ARMWISE_CACHE": str(tmp_path / "cache")}
    line = [sys.executable, "-m", "armwise", "simulate", "--arms", "0.1,0.2", "--policy", "equal", "--json"]
    first, second = (subprocess.run(line, env=settings, capture_output=True, text=True, check=True) for _ in range(2))
    assert first.stderr.startswith("Compiling") and first.stderr.count("\n") == 1
    assert (second.stderr, second.stdout) == ("", first.stdout)
