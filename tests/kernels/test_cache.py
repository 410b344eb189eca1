import os
import subprocess
import sys

import pytest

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


def test_a_damaged_cache_is_rebuilt(run, tmp_path):
    run(1)
    for path in (tmp_path / "cache" / "kernels").iterdir():
        path.write_bytes(path.read_bytes()[:100])
    assert run(1) == ["0.0", "compiled"]


def test_a_cache_that_cannot_be_written_only_costs_time(run, tmp_path):
    assert run(1, tmp_path / "mine.py" / "under a file") == ["0.0", "compiled"]
