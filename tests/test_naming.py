"""A message names an option as its caller knows it, and leaves users' own text alone."""

import ast
import pickle
import re
from pathlib import Path

import pytest

import armwise as aw
from armwise.naming import options_labelled
from armwise.service.labels import LABELS

PACKAGE = Path(aw.__file__).parent


def refusal(store, **settings):
    with pytest.raises(aw.InputError) as caught:
        aw.Experiment.create(store, "shop", ["a", "b"], **settings)
    return caught.value


def test_one_fault_is_named_as_a_keyword_a_flag_or_a_label(tmp_path, command):
    typed = "min_duration `floor` --floor {floor}"
    complaint = f"must be a length of time, such as 30s, 15m, 12h or 7d; got {typed!r}."
    error = pickle.loads(pickle.dumps(refusal(tmp_path / "a.db", min_duration=typed)))
    assert (str(error), error.field) == (f"min_duration {complaint}", "min_duration")
    with options_labelled(LABELS):
        error = refusal(tmp_path / "a.db", min_duration=typed)
    assert (str(error), error.field) == (f"“Least duration” {complaint}", "min_duration")
    done = command("experiment", "create", "shop", "--arms", "a,b", "--min-duration", typed)
    assert done.stderr == f"Error: --min-duration {complaint}\n"


@pytest.mark.parametrize(
    "settings",
    [
        {"goal": "lern"},
        {"margin": 2},
        {"floor": 0},
        {"horizon": 5},
        {"shares": [1, 1]},
        {"values": [1]},
        {"control": 3},
    ],
)
def test_an_error_carries_its_field(tmp_path, settings):
    assert [refusal(tmp_path / "a.db", **settings).field] == list(settings)


def test_an_argument_is_not_called_by_another_commands_flag(command):
    command("experiment", "create", "shop", "--arms", "a,b")
    assert command("experiment", "pause", "shop", " ").stderr.startswith("Error: arm is blank")


def test_only_the_command_line_spells_out_its_flags():
    # The last two hold the messages of `armwise serve` as it starts.
    allowed = ("cli/", "naming.py", "tables/options.py", "service/server.py", "service/tokens.py")
    for path in PACKAGE.rglob("*.py"):
        if not path.relative_to(PACKAGE).as_posix().startswith(allowed):
            nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            for node in nodes:
                if isinstance(node, ast.Constant) and node not in docstrings:
                    assert not re.search(r"--(?!upgrade|cb_)[a-z]", str(node.value)), f"Use mention() in {path}"
