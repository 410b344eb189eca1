"""Every `python` and `sh` block of a page runs, in order, in an empty folder with a copy of the examples."""

import os
import re
import shutil
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"(?ms)^```(python|sh)\n(.*?)^```", page.read_text())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    # Commands run from within the page's one Python program, so that each sees the files of all before it.
    parts = ["import subprocess as _shell"]
    for language, run in groupby(blocks(page), key=lambda block: block[0]):
        code = "\n".join(text for _, text in run)
        parts.append(
            code if language == "python" else f"_shell.run(['bash', '-euo', 'pipefail', '-c', {code!r}], check=True)"
        )
    (tmp_path / "page.py").write_text("\n".join(parts))
    settings = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    done = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, env=settings, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stderr


@every_page
def test_links_lead_somewhere(page):
    for name, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert heading in [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
