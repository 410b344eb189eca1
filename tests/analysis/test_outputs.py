import json
import subprocess
import sys

import pytest

import armwise as aw

TABLE = "day,arm,visitors,conversions\n1,A,1000,40\n1,B,1000,55\n2,A,600,22\n2,B,1400,71\n"


@pytest.fixture
def table(tmp_path):
    (tmp_path / "results.csv").write_text(TABLE)
    return tmp_path / "results.csv"


def test_the_command_prints_what_the_function_returns(command, table):
    done = command("analyze", "-", "--json", "--values", "B=2,A=3", "--goal", "learn", input=TABLE)
    assert json.loads(done.stdout)["arms"] == aw.analyze(table, values=[3, 2], goal="learn").to_dict()["arms"]


def test_bad_input_is_one_line_and_status_two(command, table):
    done = command("analyze", table, "--planned", "0.5")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "--planned needs a number for each of the 2 arms" in done.stderr


def test_the_report_has_every_chart_and_names_stay_text(tmp_path):
    (tmp_path / "named.csv").write_text(TABLE.replace(",A,", ",<script>x</script>,").replace(",B,", ",_$9 or $15,"))
    result = aw.analyze(tmp_path / "named.csv")
    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert list(result.document().charts) == ["intervals", "shares", "posteriors", "p_best"]
    assert page.count('class="chart"') == 4
    assert "<script>x" not in page and "_$9 or $15" in page


@pytest.mark.parametrize(
    "columns",
    [
        {"arm": ["A", "B"], "visitors": [0, 5], "conversions": [0, 5]},
        {"arm": ["A", "B"] * 2, "reward": [2.5] * 4},
        {"arm": list(range(80)) * 2, "day": [1] * 80 + [2] * 80, "visitors": [90] * 160, "conversions": [3, 4] * 80},
    ],
)
def test_a_notebook_shows_awkward_tables(columns):
    assert "<svg" in aw.analyze(columns)._repr_html_()


def test_a_report_of_many_tests(tmp_path):
    table = {"test": [1, 1, 2, 2], "arm": list("ABAB"), "visitors": [900] * 4, "conversions": [9, 10, 9, 90]}
    found = aw.analyze(table, by="test")
    assert "2 tests: 1 to ship and 1 undecided." in found._repr_html_()
    assert [test["winner"] for test in found.to_dict()["tests"]] == [None, "B"]


def test_a_summary_loads_no_heavy_library(table):
    code = f"import sys, armwise; repr(armwise.analyze({str(table)!r})); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numba", "matplotlib", "scipy.stats", "scipy.optimize", "starlette"} & set(loaded)


def export(**settings):
    """As a live experiment writes it. Arm c converts most, then b, then a."""
    stored = {"version": 1, "arms": ["a", "b", "c"], "kind": "binary", "missing": "zero"} | settings
    rewards = [int(unit < 100 * (arm + 1)) for arm in range(3) for unit in range(500)]
    positions = [arm for arm in range(3) for _ in range(500)]
    return {
        "arm": ["abc"[arm] for arm in positions],
        "arm_index": positions,
        "reward": rewards,
        "period": [1] * 1500,
        "mature": [True] * 1500,
        "eligible": [""] * 1500,
        "settings": [json.dumps(stored)] + [None] * 1499,
    }


@pytest.mark.parametrize(
    ("stored", "options", "winner"),
    [
        ({}, {}, "c"),
        ({"minimize": True}, {}, "a"),
        ({"values": [1, 4, 1]}, {}, "b"),
        ({"retired": ["c"]}, {}, "b"),
        ({"dropped": ["a", "b"]}, {"minimize": True}, "a"),
        ({"values": [3, 1.5, 1], "dropped": ["a", "c"]}, {}, "b"),
        ({"contextual": True}, {}, None),
    ],
)
def test_a_live_export_brings_its_settings(stored, options, winner):
    assert aw.analyze(export(**stored), **options).winner == winner


def test_a_winner_whose_gap_has_since_closed_says_why_it_stands():
    assert "An earlier look" in aw.analyze(export(values=[3, 1.5, 1], dropped=["a", "c"])).to_dict()["explanation"]
    assert "An earlier look" not in aw.analyze(export()).to_dict()["explanation"]


def test_a_live_exports_goal_margin_control_and_fixed_split():
    result = aw.analyze(export(goal="learn", margin=0.2, control="b", shares=[0.2, 0.3, 0.5]))
    assert [result.to_dict()[key] for key in ("goal", "margin", "control")] == ["learn", 0.2, "b"]
    assert result.next_shares == {"a": 0.2, "b": 0.3, "c": 0.5}
    assert aw.analyze(export(contextual=True)).headline.startswith("No overall winner")
