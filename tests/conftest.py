import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# A background job inherits an ignored SIGINT, and the tests of Ctrl-C need it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data and reference values, beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "reference.json").is_file():
        pytest.skip("needs ../shared, with its data and reference values")
    return folder


@pytest.fixture(scope="session")
def reference(shared):
    import json

    return {entry["id"]: entry for entry in json.loads((shared / "reference.json").read_text())["entries"]}


@pytest.fixture
def command(tmp_path):
    """Runs `armwise ...` in an empty folder."""

    def run(*arguments, **options):
        line = [sys.executable, "-m", "armwise", *map(str, arguments)]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=300, **options)

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI: {report.longrepr}"
    return report
