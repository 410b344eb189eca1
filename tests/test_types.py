"""The type checker refuses users' slips, and accepts the manual's programs."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

import armwise as aw
from armwise import choices

ROOT = Path(__file__).resolve().parents[1]
START = """
import armwise as aw
import armwise.annealing, armwise.live.store, armwise.tables
experiment = aw.Experiment.open("a.db", "a")
bandit = aw.Bandit(["a", "b"])
now: aw.Now
"""
# Each line is a program twice: with the first word in the brackets it is right, and with the second it is wrong.
SLIPS = """
aw.«simulate|simulat»([0.1, 0.2])
aw.analyze("a.csv", goal="track").«leader|winner»
experiment.rank(2, "ann").«arms|arm»
aw.«Thompson|Thomson»()
aw.random.«beta|betta»
armwise.annealing.«tour_length|tour_lenght»
armwise.live.store.«Store|Stor»
armwise.tables.«read_results|read_result»
aw.Thompson().«prior_a|alpah»
aw.Thompson(«prior_a|prior»=[1, 2])
now.«round|rounds»
aw.Environment().«arms|arm»
aw.simulate([0.1, 0.2]).best.«pulls_by_run|pulls_by_runs»
aw.simulate([0.1, 0.2], «horizon|horizn»=3)
aw.simulate([0.1, 0.2], rewards="«normal|norml»")
aw.simulate([0.1, 0.2], method="«leaps|leap»")
aw.simulate("a.csv", blank="«zero|zeros»")
aw.simulate([0.1, 0.2]).best.«regret|regert»
aw.simulate([0.1, 0.2]).to_frame("«curves|curve»")
aw.analyze("a.csv").«verdict|verdikt»
aw.analyze("a.csv").arms[0]["«p_best|pbest»"]
aw.analyze("a.csv").metrics[0]["arms"][0]["«lift_low|low_lift»"]
aw.analyze("a.csv", goal="track").shifts[0]["«since|when»"]
experiment.status().arms[0]["«share|shares»"]
aw.analyze("a.csv").verdict == "«winner|winer»"
aw.analyze("a.csv", goal="«learn|lern»")
aw.analyze("a.csv", «reward|rewrad»="paid")
aw.analyze("a.csv", dates="«day-first|dayfirst»")
aw.analyze("a.csv", by="test").«verdicts|verdict»
aw.analyze("a.csv", by="test")["one"].«winner|winer»
aw.plan([0.1, 0.2], «per_period|per_day»=100)
aw.plan([0.1, 0.2], data="«counts|count»")
aw.plan("a.csv", test="one").«recommended|recomended»
aw.plan([0.1, 0.2]).designs[0]["«power|powr»"]
aw.plan([0.1, 0.2]).sizes[0]["«days|day»"]
aw.evaluate("a.csv", "equal").arms[0]["«rows|row»"]
aw.evaluate("a.csv", bandit, «probability|propensity»="p")
aw.evaluate("a.csv", "equal", aggregate="«sum|total»")
aw.evaluate("a.csv", {"a": 1.0}).verdict == "«better|best»"
aw.Bandit(2, rewards="«poisson|poison»")
aw.Bandit.from_history("a.csv", «where|wehre»="day>3")
bandit.statistics()["a"]["«pulls|plays»"]
aw.Experiment.create("a.db", "a", [1, 2], goal="«learn|lern»")
aw.Experiment.create("a.db", "a", [1, 2], metric="«revenue|sales»")
experiment.decide("u").«arm|variant»
experiment.reward(unit=17).«counted|count»
experiment.forget("u").«ids|units»
experiment.rebuild().«differences|diffs»
experiment.«set_traffic|set_trafic»(0.5)
aw.Client("http://127.0.0.1", "token").decide("a", "u", default="a").«enrolled|enroled»
aw.AsyncClient("http://127.0.0.1", "token", «timeout|timout»=1).deliveries.lost
experiment.status().«winner|winer»
aw.anneal("text", len, reversed).state.«upper|uper»()
aw.minimize(sum, [(0, 1)], schedule="«linear|liner»").fun
aw.tour("a.csv", kind="«latlon|latlong»").length
armwise.annealing.tour_length("a.csv", [0, 1], «lat|lta»="north")
aw.gittins_index(1, 1, 0.9).«hex|shape»
aw.gittins_index([1, 2], 1, 0.9).«shape|hex»
"""


@pytest.mark.study
def test_slips_fail_the_type_checker_and_right_programs_pass(tmp_path):
    pytest.importorskip("mypy")
    for name, word in ("right", r"\1"), ("wrong", r"\2"):
        (tmp_path / f"{name}.py").write_text(START + re.sub(r"«(.*)\|(.*)»", word, SLIPS))
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        if blocks := re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8")):
            name = re.sub(r"\W", "_", str(page.relative_to(ROOT)))
            (tmp_path / f"{name}.py").write_text("\n".join(blocks), encoding="utf-8")
    # A page's examples reuse names for other things, hence the code that is turned off.
    options = ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports", "--strict-equality"]
    options += ["--disable-error-code=assignment", f"--cache-dir={ROOT / '.mypy_cache' / 'users'}"]
    report = subprocess.run(
        [sys.executable, "-m", "mypy", *options, *(path.name for path in tmp_path.glob("*.py"))],
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(ROOT / "src")},
        capture_output=True,
        text=True,
    ).stdout
    lines = (START + SLIPS).split("\n")
    expected = {f"wrong.py:{number}" for number, line in enumerate(lines, 1) if "«" in line}
    assert set(re.findall(r"(?m)^(\S+): error", report)) == expected, report


def test_the_typed_choices_are_those_that_are_taken():
    from armwise.annealing.cooling import SCHEDULES
    from armwise.live.metrics import METRICS
    from armwise.policies.contract.problem import _OTHER_NAMES, KINDS
    from armwise.tables.options import DECLARED

    taken = {choices.Schedule: SCHEDULES, choices.Metric: METRICS}
    taken[choices.Rewards] = KINDS | _OTHER_NAMES
    reading = (choices.Blank, choices.Aggregate, choices.DateOrder, choices.DecimalMark)
    for name, kind in zip(("blank", "aggregate", "dates", "decimal"), reading, strict=True):
        taken[kind] = DECLARED[name]["form"].split("|")
    for kind, words in taken.items():
        assert set(get_args(kind)) == set(words)


def test_the_typed_keywords_of_analyze_are_those_that_it_takes():
    from armwise.analysis.api import AnalysisOptions
    from armwise.tables.options import NAMES, Measuring

    own = list(inspect.signature(aw.analyze).parameters)[1:-1]
    assert {*AnalysisOptions.__annotations__, "by", "goal"} == {*own, *NAMES, *Measuring.__annotations__}


def test_every_exported_name_exists_and_is_known_to_the_type_checker():
    assert {"Analysis", "Simulation", "Plan", "Evaluation", "Status", "Decision", "Tour", "UCB1"} <= {*aw.__all__}
    assert all(getattr(aw, name) for name in aw.__all__)
    declared = re.findall(r"import (\w+) as \1", inspect.getsource(aw))
    assert {*declared, *sys.modules["armwise.policies"].__all__} == {*aw.__all__}


def test_importing_the_package_loads_no_library():
    code = "import sys, armwise; armwise.InputError; assert not {'numpy', 'numba', 'polars'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
