import csv
import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from report.gallery import PLOTS, Gallery

from armwise.report import browser
from armwise.report.colours import colour
from armwise.report.numbers import shortened_apart
from armwise.report.plot import Axis, Line, Lines, Route, time_axis


@given(st.lists(st.text("ab -…#1", max_size=40)), st.integers(8, 30))
def test_shortened_names_fit_and_stay_distinct(names, width):
    short = shortened_apart(names, width)
    assert len(set(short)) == len(set(names))
    assert all(len(name) <= width for name in short)


def test_shortened_names_keep_the_words_that_tell_them_apart(shared):
    with (shared / "cases" / "arms25.csv").open() as file:
        names = sorted({row["variant"] for row in csv.DictReader(file)})
    assert shortened_apart(names, 40) == [" - ".join(name.split(" - ")[1:3]) for name in names]


def test_no_two_of_many_arms_share_a_colour():
    assert len({colour(position) for position in range(200)}) == 200


def test_dates_lie_where_they_belong_and_other_periods_in_order():
    axis, x = time_axis(["1970-01-02", "1970-01-05T06:00:00+00:00"])
    assert (axis.kind, x) == ("date", [86_400, 4.25 * 86_400])
    for periods in (["week 1", "week 2"], ["2025-03-02", "2025-03-01"], ["1", "2"]):
        axis, x = time_axis(periods)
        assert (axis.names, x) == (periods, [0, 1])


def test_a_long_line_is_thinned_but_keeps_its_ends_and_its_spikes():
    y = np.sin(np.arange(100_000) / 5_000)
    y[[12_345, 77_777]] = 9, -9
    (line,) = browser.as_json(Lines(Axis(), Axis(), [Line("a", np.arange(len(y)), y)]))["series"]
    assert len(line["x"]) <= browser.MOST_POINTS
    assert {0, 12_345, 77_777, 99_999} <= set(line["x"])
    assert line["y"] == pytest.approx(y[np.array(line["x"], int)], abs=1e-4)


def test_a_long_route_makes_a_small_page():
    assert len(str(browser.as_json(Route(*np.random.default_rng(0).random((2, 200_000)))))) < 400_000


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", PLOTS)
def test_no_labels_overlap_in_a_figure(name):
    figure = Gallery().figure(name)
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_figure_names_its_lines_and_its_dates():
    (axes,) = Gallery().figure("rates").axes
    assert [text.get_text() for text in axes.texts] == ["red", "green", "blue", "far"]
    assert all(label.get_text().endswith(" Mar") for label in axes.get_xticklabels())


def test_a_notebook_gets_pictures_and_keeps_its_own_look():
    output = Gallery()._repr_html_()
    assert output.count("<svg") == len(PLOTS)
    assert not any(part in output for part in ("<script", ":root", "body {"))


def test_the_terminal_unfolds_details_and_defines_terms():
    text = Gallery().summary()
    assert text.count("570,000") == 2 * (7 + 21)
    assert "Figure 1: A made-up count." in text


def test_a_page_is_written_without_matplotlib(tmp_path):
    code = "import sys, gallery; gallery.Gallery().report(sys.argv[1]); assert 'matplotlib' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, tmp_path / "page.html"], cwd=Path(__file__).parent, check=True)
