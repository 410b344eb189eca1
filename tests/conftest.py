import gc
import io
import os
import shutil
import signal
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# A background job inherits an ignored SIGINT, and the tests of Ctrl-C need it.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Importing and compiling make many objects that all stay, and each collection would visit them again.
gc.set_threshold(50_000)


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
    """Runs `armwise ...` in an empty folder: in this process, unless it is given options for `subprocess.run`."""
    from armwise.cli.main import main

    def run(*arguments, input="", **options):
        line = ["armwise", *map(str, arguments)]
        if options:
            options |= {"cwd": tmp_path, "input": input, "capture_output": True, "text": True, "timeout": 300}
            return subprocess.run([sys.executable, "-m", *line], **options)
        with (
            pytest.MonkeyPatch.context() as patch,
            chdir(tmp_path),
            redirect_stdout(io.StringIO()) as stdout,
            redirect_stderr(io.StringIO()) as stderr,
            pytest.raises(SystemExit) as ended,
        ):
            patch.setattr(sys, "argv", line)
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(input.encode())))
            main()
        return subprocess.CompletedProcess(line, ended.value.code, stdout.getvalue(), stderr.getvalue())

    return run


@pytest.fixture(scope="module")
def browser():
    """Chromium, for one module at a time, since Playwright's event loop would be in the way of `asyncio.run`."""
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def tab(browser):
    """A fresh page in Chromium. An error in one of its scripts fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1200, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI: {report.longrepr}"
    return report
