import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).resolve().parents[1]


@pytest.mark.study
def test_the_wheel_is_whole_and_writes_a_report_in_an_empty_folder(tmp_path):
    installed, empty = tmp_path / "installed", tmp_path / "empty"
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(installed)
        sources = [path for path in (ROOT / "src").rglob("*.*") if path.is_file() and path.suffix != ".pyc"]
        assert {path.relative_to(ROOT / "src").as_posix() for path in sources} <= set(archive.namelist())
    empty.mkdir()
    program = "import armwise as aw; aw.simulate([0.1, 0.5], ['thompson'], 100).report('r.html'); print(aw.__file__)"
    settings = os.environ | {"PYTHONPATH": str(installed)}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=empty, env=settings, text=True)
    assert printed.startswith(str(installed))
    assert "thompson" in (empty / "r.html").read_text()
