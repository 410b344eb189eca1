import json
import runpy
from pathlib import Path

import polars as pl
import pytest

import armwise as aw


def test_json_is_the_results_dict_and_the_report_keeps_names_as_text(command, split, tmp_path):
    log = pl.DataFrame(split([0.2, 0.5], [0.5, 0.5], 1000)).with_columns(pl.col("arm").replace("b", "<i>$b$"))
    log.write_csv(tmp_path / "log.csv")
    done = command("evaluate", "log.csv", "--policy", "always:<i>$b$", "--json", "--report", "out.html")
    assert json.loads(done.stdout) == aw.evaluate(log, {"<i>$b$": 1}).to_dict() | {"source": "log.csv"}
    page = (tmp_path / "out.html").read_text()
    assert page.count("<figure") == 5 and "<i>" not in page and "&lt;i&gt;$b$" in page


def test_a_log_without_overlap_is_a_result_and_bad_input_is_an_error(command, tmp_path):
    log = "arm,reward,probability\nA,1,1\nA,0,1\n"
    done = command("evaluate", "-", "--policy", "always:B", "--report", "out.html", input=log)
    assert done.returncode == 0 and "No number is offered" in (tmp_path / "out.html").read_text()
    done = command("evaluate", "-", "--policy", "equal", "--json", input=log + "A,1,0\n")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1) and "row 4" in done.stderr


def test_the_hillstrom_example_learns_a_policy_that_beats_the_test_itself(shared, capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/hillstrom.py"))
    example["main"](shared / "data/experiments/hillstrom_email.csv")
    printed = " ".join(capsys.readouterr().out.split())
    assert "32,000 decisions" in printed and "it is better than the present policy" in printed and " 18." in printed


@pytest.mark.parametrize(
    ("policy", "rows", "options", "answer", "step"),
    [
        ("always:b", 4000, {}, "Switch to “always b”", "confirm the gain"),
        ("always:b", 4000, {"minimize": True}, "Keep the present policy", "Change nothing"),
        ("a=0.2,b=0.8", 110, {}, "This log cannot tell", "a log of about"),
        ("equal", 4000, {}, "“equal” is the present policy", "Change nothing"),
        ("always:b", 40, {}, "This log cannot say", "Mend the cause"),
    ],
)
def test_the_page_opens_with_its_answer_and_the_next_step(split, policy, rows, options, answer, step):
    first, second, *_ = aw.evaluate(split([0.2, 0.3], [0.5, 0.5], rows), policy, **options).document().blocks
    assert first.text.startswith(answer) and second.tone == "next" and step in second.text
