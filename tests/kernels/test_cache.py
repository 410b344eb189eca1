import os
import subprocess
import sys

import numpy as np
import pytest

from armwise.kernels.cache import digest, read_cached, write_cached
from armwise.kernels.compile import scalar

POLICY = """
import armwise as aw
from taste import liking

class Mine(aw.Policy):
    def score(self, arm, now):
        return liking(now.position)
"""
PROGRAM = """
from numba.core import event
import armwise as aw
from mine import Mine

with event.install_recorder("numba:compile") as recorder:
    print(aw.simulate([0, 1], [Mine()], horizon=10, runs=1)[0].regret, "compiled" if recorder.buffer else "cached")
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "mine.py").write_text(POLICY)

    def run(sign, cache=tmp_path / "cache"):
        (tmp_path / "taste.py").write_text(f"SIGN = {sign}\ndef liking(position):\n    return SIGN * position\n")
        settings = os.environ | {"ARMWISE_CACHE": str(cache)}
        line = [sys.executable, "-B", "-c", PROGRAM]
        return subprocess.run(
            line, cwd=tmp_path, env=settings, capture_output=True, text=True, check=True
        ).stdout.split()

    return run


def test_a_second_run_compiles_nothing_until_a_helper_in_another_file_changes(run):
    assert [run(1), run(1), run(-1)] == [["0.0", "compiled"], ["0.0", "cached"], ["10.0", "compiled"]]


@pytest.mark.study
def test_damaged_machine_code_is_compiled_again(run, tmp_path):
    run(1)
    for path in (tmp_path / "cache" / "kernels").iterdir():
        content = path.read_bytes()
        path.write_bytes(content[:300] + bytes(500) + content[800:])
    assert [run(1), run(1)] == [["0.0", "compiled"], ["0.0", "cached"]]


def test_no_cut_changed_or_misplaced_file_is_read(tmp_path):
    path = tmp_path / "kernel"
    write_cached(path, b"machine code")
    assert read_cached(path) == b"machine code"
    sound = path.read_bytes()
    assert read_cached(path.rename(tmp_path / "another")) is None
    for at in range(len(sound)):
        for damaged in (sound[:at], sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :]):
            path.write_bytes(damaged)
            assert read_cached(path) is None


def adding(step, module="armwise.made_up"):
    def add(number):
        return number + step

    add.__module__ = module
    return scalar(add)


def test_our_closures_are_shared_only_where_they_would_compile_alike():
    assert adding((1, 2.0)) is adding((1, 2.0))
    steps = [1, 1.0, True, 0.0, -0.0, (1,), (1.0,), np.ones(2), np.ones(2)]
    assert len({adding(step) for step in steps}) == len(steps)
    assert adding(1, "mine") is not adding(1, "mine")


def test_a_digest_tells_which_of_two_closures_is_used_again():
    one, two = adding(1), adding(2)
    assert digest(one, two, one) != digest(one, two, two)


@pytest.mark.study
def test_a_cache_that_cannot_be_written_only_costs_time(run, tmp_path):
    assert run(1, tmp_path / "mine.py" / "under a file") == ["0.0", "compiled"]
