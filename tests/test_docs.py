"""Every `python` and `sh` block of a page runs, in order, in an empty folder with a copy of the examples."""

import os
import re
import shutil
import subprocess
import sys
from itertools import groupby
from pathlib import Path
from textwrap import dedent

import pytest
from studies import mostly_studies

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
# Each page costs a new process and some compiling, so the others are left to the studies.
FIRST_STEPS = ("README.md", "docs/tutorial.md", "docs/guides/checkout.md", "docs/guides/web-application.md")
README = (ROOT / "README.md").read_text()


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    return re.findall(r"(?ms)^```(python|sh)\n(.*?)^```", page.read_text())


@pytest.mark.parametrize(
    "page", mostly_studies(filter(blocks, PAGES), lambda page: name_of(page) in FIRST_STEPS), ids=name_of
)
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


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for name, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if heading and target.parent.name != "reference":  # `make docs` checks the headings that it generates.
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert heading in [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]


def test_the_readme_lists_every_page():
    assert [name for name in map(name_of, ROOT.glob("docs/**/*.md")) if f"({name}" not in README] == []


def test_the_headline_figures_are_those_of_the_pages_that_they_cite():
    claims = README.split("## Headline figures")[1].split("\n## ")[0].split("\n- ")[1:]
    assert claims
    for claim in claims:
        cited = "".join((ROOT / name).read_text() for name in re.findall(r"\]\(([^)#]+)", claim))
        assert set(figures(claim)) <= set(figures(cited)), claim


def figures(text):
    return re.findall(r"\d+(?:[.,]\d+)*", text)


@pytest.mark.study
def test_the_policy_in_contributing_learns():
    (source,) = re.findall(r"(?ms)^    ```python\n(.*?)^    ```", (ROOT / "CONTRIBUTING.md").read_text())
    check = "import armwise as aw, doctest\naw.Optimist = Optimist\nassert tuple(doctest.testmod()) == (0, 4)"
    done = subprocess.run([sys.executable, "-c", dedent(source) + check], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
