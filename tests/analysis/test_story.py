"""A page tells one story: its headline, tables and charts agree, and its advice is true."""

import math
import re
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from studies import mostly_studies

import armwise as aw
from armwise.analysis import Analysis, summarize
from armwise.analysis.findings import Test
from armwise.analysis.summary import summarize_all
from armwise.durations import DAY
from armwise.inference import Settings, Sums
from armwise.metrics import Metrics
from armwise.report import Details, TableBlock, Text

MARCH = datetime(2025, 3, 1, tzinfo=UTC).timestamp()
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def simulated(seed):
    """A test with some mix of drift, adaptive shares, a late arm, a roll-out, a guardrail and open windows."""
    random = np.random.default_rng(seed)
    arms, days, daily = random.integers(2, 6), random.integers(2, 30), random.choice([200, 2_000, 20_000])
    drifts, adapts, joins_late, rolls_out, guarded, young, counts, minimize = random.random(8) < 0.4
    rates = random.choice([0.01, 0.05, 0.15]) * np.exp(random.normal(0, 0.25, arms))
    season = np.exp(drifts * random.choice([-2, 0.7]) * np.linspace(0, 1, days))
    trials, total, rolled_out = np.zeros((days, arms)), np.zeros((days, arms)), None
    for day in range(days):
        draws = random.beta(1 + total.sum(0), 1 + (trials - total).sum(0), (200, arms)) * (-1 if minimize else 1)
        weights = 0.02 + np.bincount(draws.argmax(1), minlength=arms) / 200 if adapts else np.ones(arms)
        weights[-1] *= not (joins_late and arms > 2 and day < days // 2)
        if rolls_out and day > days * 0.6:
            rolled_out = int(weights.argmax()) if rolled_out is None else rolled_out
            weights = np.arange(arms) == rolled_out
        trials[day] = random.multinomial(daily, weights / weights.sum())
        total[day] = random.binomial(trials[day].astype(int), np.minimum(rates * season[day], 1))
    refunds = random.binomial(total.astype(int), random.choice([0.1, 0.1, 0.4], arms)) * 1.0
    start = MARCH + np.arange(days) * DAY
    sums = Sums(trials, total, counts=counts, start=start, end=start + DAY, terms={("refunds",): refunds})
    metrics = Metrics.parse("orders", "refunds:+50%" if guarded else None)
    settings = Settings(minimize=minimize, metrics=metrics, size=random.choice([None, None, 100_000]))
    mature = np.arange(days) < days - 2 if young else None
    found = summarize([*"ABCDE"[:arms]], sums, settings, [*map(str, range(days))], mature).findings
    return Analysis(replace(found, test=replace(found.test, rolled_out=rolled_out)))


def figures(cell):
    """Each percentage in a cell, as the least and the most that round to it."""
    found = re.findall(r"([-+]?[\d,]+\.?(\d*))%", cell)
    values = [(float(number.replace(",", "")), 0.501 * 10.0 ** -len(decimals)) for number, decimals in found]
    return [((value - slack - slack * ("<" in cell)) / 100, (value + slack) / 100) for value, slack in values]


def lift_between(arm, control):
    return arm[0] / control[1] - 1, arm[1] / control[0] - 1 if control[0] > 0 else math.inf


def tables(blocks):
    found = [block for block in blocks if isinstance(block, TableBlock)]
    return [[dict(zip(table.columns, row, strict=True)) for row in table.rows] for table in found]


def check(result):
    document, sign = result.document(), -1 if result.findings.test.settings.minimize else 1
    main, *others = tables(document.blocks)
    finer = [*tables(document.blocks[-1].blocks), [{}] * len(main)][0]
    (marks,) = document.charts["intervals"].plot().marks
    cells = [row.get("Rate") or row["Adjusted rate"] for row in main]
    rates = [figures(cell) for cell in cells]
    for at, (row, arm) in enumerate(zip(main, result.arms, strict=True)):
        assert not arm["total"] or not re.fullmatch(r"0\.?0*%", cells[at])
        if "Rate" in row and arm["trials"]:
            assert rates[at][0][0] <= arm["total"] / arm["trials"] <= rates[at][0][1]
        if lift := figures(row.get("Lift", "")):
            least, most = lift_between(rates[at][0], rates[0][0])
            assert least <= lift[0][1] and lift[0][0] <= most
            assert lift[0][0] <= arm["lift"] <= lift[0][1]
            assert arm["lift"] == pytest.approx(arm["adjusted_mean"] / result.arms[0]["adjusted_mean"] - 1)
        if ends := figures(row.get("Range of the lift", "")):
            assert ends[0][0] <= lift[0][1] and (len(ends) == 1 or lift[0][0] <= ends[1][1])
            assert all(
                least <= arm[key] <= most for key, (least, most) in zip(("lift_low", "lift_high"), ends, strict=False)
            )
            if len(marks.values) == len(main):
                assert marks.low[at] / marks.values[0] - 1 == pytest.approx(arm["lift_low"])
        if arm["status"] == "breached":
            assert not figures(finer[at].get("P(best)", ""))
    for row in others[0] if others else ():
        if lift := figures(row["Lift"]):
            least, most = lift_between(figures(row["This arm"])[0], figures(row["Control"])[0])
            assert least <= lift[0][1] and lift[0][0] <= most

    said = result.to_dict()
    merit = {arm["arm"]: sign * rate[0][0] for arm, rate in zip(result.arms, rates, strict=True) if rate}
    if named := re.match(
        r"(?:Continue:|Ship|Keep) (\w)(?: leads| is better so far|: the winner\W(?! on))", result.headline
    ):
        rivals = [
            arm["arm"] for arm in result.arms if arm["status"] == "contending" and arm["adjusted_mean"] is not None
        ]
        assert all(merit[named[1]] >= merit[rival] for rival in rivals)
    if result.ship and "ahead now" not in result.headline and result.findings.test.rolled_out is None:
        assert merit[result.ship] > merit["A"]
    for name, size, side in re.findall(r"rate of (\w) is ([\d.,]+%) (above|below)", said["explanation"]):
        assert main["ABCDE".index(name)]["Lift"] == {"above": "+", "below": "-"}[side] + size
    if result.findings.test.rolled_out is not None:
        assert "Continue" not in document.blocks[0].text and "Expect" not in result.next_step
    assert not re.search(r"drift|likely to gain", result.summary())

    assert [*marks.texts] == [cell for cell, arm in zip(cells, result.arms, strict=True) if arm["trials"]]
    assert all(
        figures(text)[0][0] <= value <= figures(text)[0][1]
        for text, value in zip(marks.texts, marks.values, strict=True)
    )


@pytest.mark.parametrize(("first", "count"), mostly_studies([(0, 60), (60, 2_000)], lambda first, _: not first))
def test_headline_tables_and_charts_agree(first, count):
    for seed in range(first, first + count):
        result = simulated(seed)
        try:
            check(result)
        except AssertionError as error:
            error.add_note(f"Seed {seed}:\n{result}")
            raise


def dated(conversions, visitors, **options):
    days, arms = np.indices(np.shape(visitors))
    table = {"date": np.datetime64("2025-03-01") + days, "arm": np.array([*"ABCDEFGHIJKLMNOPQRSTUVWXY"])[arms]}
    table |= {"visitors": visitors, "conversions": conversions}
    return aw.analyze({name: np.ravel(column).tolist() for name, column in table.items()}, **options)


def test_the_season_after_a_roll_out_moves_neither_rate():
    result = dated([[100, 150]] * 10 + [[0, 20]] * 30, [[1000, 1000]] * 10 + [[0, 2000]] * 30)
    assert [arm["adjusted_mean"] for arm in result.arms] == pytest.approx([0.10, 0.15])
    assert "B is 50.0% above" in result.to_dict()["explanation"]


@pytest.mark.parametrize(
    ("conversions", "step"), [([100, 150], "Go on sending all visitors to B."), ([100, 104], "One arm alone settles")]
)
def test_a_plain_file_shows_its_roll_out(conversions, step):
    before, after = ([conversions] * 10, [[1000, 1000]] * 10), ([[0, 2 * conversions[1]]], [[0, 2000]])
    result = dated(before[0] + after[0] * 3, before[1] + after[1] * 3)
    assert result.headline == "B is rolled out: every visitor gets it." and result.next_step.startswith(step)
    assert "Next share" not in result.summary() and result.to_dict()["answer_expected"] is None
    assert "rolled out" not in dated(before[0] + after[0], before[1] + after[1]).summary()


def test_the_lift_of_two_arms_is_nearly_that_of_mantel_and_haenszel():
    visitors, conversions = (
        np.array([[9000, 1000], [5000, 5000], [500, 9500]]),
        np.array([[900, 125], [300, 350], [15, 340]]),
    )
    control, arm = (conversions * visitors[:, ::-1] / visitors.sum(1, keepdims=True)).sum(0)
    assert dated(conversions, visitors).arms[1]["lift"] == pytest.approx(arm / control - 1, abs=0.01)


@pytest.mark.parametrize(("season", "young"), [(-1.2, 0), (1.2, 0), (0, 6)])
def test_the_lift_is_unbiased_and_its_range_holds_the_truth(season, young):
    """C is 20% better, and joins late while the season moves. The conversions of the `young` days are still coming."""
    random, days, tests = np.random.default_rng(0), np.arange(20), 50 if young else 300
    trials = np.where(days[:, None] < 12, [4500.0, 4500, 0], 3000)
    arrived = np.minimum((20 - days) / (young + 1), 1)
    rates = np.outer(np.exp(season * days / 20) * arrived, [0.05, 0.052, 0.06])
    mature = days < 20 - young if young else None
    sums = [Sums(trials, random.binomial(trials.astype(int), rates) * 1.0) for _ in range(tests)]
    arms = [each.arms[2] for each in summarize_all([Test("ABC", each, Settings(), mature=mature) for each in sums])]
    lifts = np.log1p([arm["lift"] for arm in arms])
    assert lifts.mean() == pytest.approx(math.log(1.2), abs=3 * lifts.std() / math.sqrt(tests))
    assert np.mean([arm["lift_low"] < 0.2 < arm["lift_high"] for arm in arms]) >= 0.95


def test_a_stray_arm_with_one_lucky_visitor_moves_no_other_rate():
    result = dated([[50, 60, 0]] * 9 + [[0, 0, 1]], [[1000, 1000, 0]] * 9 + [[3, 3, 1]])
    assert [arm["adjusted_mean"] for arm in result.arms[:2]] == pytest.approx([0.05, 0.06], rel=0.02)


def test_a_further_metric_shows_the_means_of_the_days_that_its_lift_compares():
    """B stopped after a first day, on which the control happened to have few refunds."""
    table = {"day": [1, 1, 2], "arm": [*"ABA"], "visitors": [5000, 5000, 90_000], "orders": [500, 500, 9000]}
    result = aw.analyze(table | {"refunds": [10, 150, 900]}, reward="orders", also="refunds")
    _, (row,) = tables(result.document().blocks)
    assert (row["Control"], row["This arm"], row["Lift"]) == ("0.200%", "3.000%", "+1,400%")


def test_a_clear_gap_in_a_few_daily_totals_says_why_it_does_not_count():
    result = dated([[41, 55], [28, 58], [43, 50], [54, 50], [41, 54], [48, 62], [45, 63]], [[1000, 1000]] * 7)
    assert result.decision == "continue" and "7 days cannot rule that out" in result.to_dict()["explanation"]
    assert "P(b" not in result.summary() and "Arm:" not in result.summary()
    assert not tables(result.document().blocks[-1].blocks)


def test_prices_that_are_ranked_by_their_rate_get_a_warning_in_plain_sight():
    table = {"price": [9, 19], "visitors": [9000, 9000], "conversions": [500, 380]}
    assert any(
        "The arms are prices" in getattr(block, "text", "")
        for block in aw.analyze(table, arm="price").document().blocks
    )
    assert not aw.analyze(table, arm="price", values=[9, 19]).to_dict()["warnings"]


def test_a_forecast_heeds_the_results_that_are_still_open():
    start, trials = np.arange(6) * DAY, np.full((6, 2), 2000.0)

    def days(later):
        sums = Sums(trials, np.array([[200.0, 204]] + [[200, later]] * 5), start=start, end=start + DAY)
        return summarize("AB", sums, Settings(), mature=start == 0).to_dict()["more_days"]

    assert days(250) < days(204) / 2


def test_a_gap_in_a_metric_of_both_signs_carries_over_as_a_difference():
    random = np.random.default_rng(0)
    day = random.integers(0, 20, 20_000)
    arm = random.integers(0, np.where(day < 12, 2, 3))
    score = day / 10 - 0.9 + np.array([0, 0.1, 0.3])[arm] + random.normal(size=len(day))
    table = {"day": day + 1, "arm": np.array([*"ABC"])[arm], "score": score}
    late = aw.analyze(table, reward="score", minimize=False).arms[2]
    assert late["lift"] is None and late["difference"] == pytest.approx(0.3, abs=0.06)


def test_an_arm_from_a_better_season_keeps_its_ratio():
    """C converts half as well as A. Its gap of 10 points would take it below zero in the later season."""
    result = dated([[200, 200, 100]] * 5 + [[200, 200, 0]] * 20, [[1000] * 3] * 5 + [[10_000, 10_000, 0]] * 20)
    first, _, third = (arm["adjusted_mean"] for arm in result.arms)
    assert third / first == pytest.approx(0.5, abs=0.01)


def test_the_page_gives_the_decision_the_next_step_and_the_progress_and_folds_the_rest():
    result = dated([[40, 50]] * 7, [[1000, 1000]] * 7, goal="earn", size=60_000)
    lead, step, progress, *_, details = result.document().blocks
    assert (lead.tone, step) == ("lead", Text(result.to_dict()["next_step"], "next"))
    answer = 8 + result.to_dict()["more_days"]
    assert step.text.startswith("Send 85% of tomorrow's visitors to B and 15% to A.")
    assert f"around {answer} March 2025" in step.text and result.to_dict()["answer_expected"] == f"2025-03-{answer}"
    assert (
        progress.text
        == "Progress: 14,000 of the planned 60,000 visitors (23%). At this pace the test ends by 31 March 2025."
    )
    assert isinstance(details, Details) and "P(best)" in details.blocks[0].terms


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"total users": [900, 900], "clicked": [40, 50]}, ["Users", "Clicks"]),
        ({"n": [900, 900], "strokes": [40, 50]}, ["Units", "Strokes"]),
        ({"converted": [0, 1]}, ["Visitors", "Conversions"]),
        ({"patient_id": [1, 2], "cured": [0, 1]}, ["Patients", "Cured"]),
    ],
)
def test_things_are_called_what_the_file_calls_them(columns, words):
    blocks = aw.analyze({"arm": ["A", "B"], **columns}).document().blocks
    assert next(block for block in blocks if isinstance(block, TableBlock)).columns[1:3] == words


def test_pooling_is_advised_only_where_it_decides():
    random, advised = np.random.default_rng(0), 0
    for _ in range(30):
        visitors = np.full((7, 3), 1000)
        conversions = random.binomial(visitors, random.permutation([0.042, 0.058, 0.053]))
        if "pooled=True" in dated(conversions, visitors).summary():
            advised += 1
            assert dated(conversions, visitors, pooled=True).decision in ("ship", "keep")
    assert advised


def test_charts_have_dates_and_leave_out_no_contender():
    rates = np.append(np.full(13, 0.02), np.linspace(0.05, 0.051, 12))
    visitors = np.tile(np.where(rates < 0.05, 3000, 1000), (14, 1))
    result = dated((visitors * rates).round().astype(int), visitors)
    contenders = {arm["arm"] for arm in result.arms if arm["status"] == "contending"}
    charts = {name: chart.plot() for name, chart in result.document().charts.items()}
    assert len(contenders) == 12 and {*charts["intervals"].rows} == {"A", *contenders}
    colours = dict(zip(charts["intervals"].rows, charts["intervals"].marks[0].colour, strict=True))
    for name in ("shares", "p_best", "posteriors"):
        assert {(arm, colours[arm]) for arm in contenders} <= {(line.name, line.colour) for line in charts[name].lines}
    assert charts["shares"].x.kind == "date" and charts["p_best"].lines[0].x[0] == MARCH


WORLDS = [("learn", 2, False, 0.1), ("earn", 2, False, 0.1), ("earn", 3, True, 0.1), ("learn", 2, False, 0.25)]


@pytest.mark.parametrize(
    ("goal", "arms", "counts", "spread"), mostly_studies(WORLDS, lambda *world: world == WORLDS[0])
)
def test_about_half_of_the_tests_end_by_the_date_that_was_forecast(goal, arms, counts, spread):
    """The lifts are drawn with a standard deviation of `spread`, and each test follows its next split."""
    random, tests, days = np.random.default_rng(0), 120, 45
    rates = 0.05 * np.exp(random.normal(0, spread / math.sqrt(2), (tests, arms)))
    trials, total = np.zeros((2, tests, days, arms))
    shares, ended, forecasts = np.full((tests, arms), 1 / arms), np.full(tests, np.inf), []
    for day in range(1, days + 1):
        going, start = np.flatnonzero(np.isinf(ended)), np.arange(day) * DAY
        trials[going, day - 1] = (5000 * shares[going]).round()
        total[going, day - 1] = random.binomial(trials[going, day - 1].astype(int), rates[going])
        sums = [Sums(trials[at, :day], total[at, :day], counts=counts, start=start, end=start + DAY) for at in going]
        results = summarize_all([Test("ABC"[:arms], each, Settings(goal=goal)) for each in sums])
        for at, result in zip(going, results, strict=True):
            shares[at] = [*result.next_shares.values()]
            if result.decision != "continue":
                ended[at] = day
            elif day in (4, 7, 10, 14) and (date := re.search(r"around (\d+ \w+ \d+)", result.next_step)):
                forecasts.append((at, datetime.strptime(date[1], "%d %B %Y").replace(tzinfo=UTC).timestamp() / DAY))
    in_time = [ended[at] <= day for at, day in forecasts if day <= days]
    print(f"Of {len(in_time)} forecasts, {np.mean(in_time):.0%} were met.")
    assert len(in_time) > 100 and 0.42 < np.mean(in_time) < 0.72
