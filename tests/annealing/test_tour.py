import _thread
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies import mostly_studies

import armwise as aw
from armwise.annealing import tour_length
from armwise.annealing.run import Run
from armwise.annealing.tours.merge import transfer


def shortest(matrix, start=0, end=None, closed=True):
    """By dynamic programming over subsets."""
    count = len(matrix)
    best = np.full((2**count, count), np.inf)
    best[1 << start, start] = 0
    for visited in range(1, 2**count):
        onward = (best[visited, :, None] + matrix).min(axis=0)
        new = np.flatnonzero(~visited >> np.arange(count) & 1)
        best[visited | 1 << new, new] = onward[new]
    return (best[-1] + matrix[:, start]).min() if closed else best[-1].min() if end is None else best[-1, end]


def between(points):
    return np.linalg.norm(points[:, None] - points, axis=2)


def instance(shape, count, random):
    if shape in ("plane", "line", "solid", "repeats"):
        points = random.random((count, {"line": 1, "solid": 4}.get(shape, 2)))
        points = (3 * points).round() if shape == "repeats" else points
        return points, between(points), "points"
    matrix = random.integers(-3 if shape == "negative" else 0, 20, (count, count)) * (1.0 - np.eye(count))
    matrix = matrix + matrix.T if shape == "symmetric" else matrix
    return matrix, matrix, "matrix"


SHAPES = st.sampled_from(["plane", "line", "solid", "repeats", "symmetric", "asymmetric", "negative"])


@pytest.mark.parametrize("ending", ["closed", "open", "end"])
@given(SHAPES, st.integers(2, 12) | st.integers(10, 12), st.integers(0, 10**6))
def test_small_routes_are_the_shortest(ending, shape, count, seed):
    random = np.random.default_rng(seed)
    cities, matrix, kind = instance(shape, count, random)
    start, end = random.permutation(count)[:2]
    end = end if ending == "end" else None
    result = aw.tour(cities, kind=kind, start=start, end=end, open=ending == "open", threads=1)
    assert sorted(result.order) == list(range(count))
    assert result.order[0] == start
    assert end in (None, result.order[-1])
    assert result.length == pytest.approx(shortest(matrix, start, end, ending == "closed"))


@given(SHAPES, st.integers(13, 400), st.integers(1, 4000), st.integers(1, 3), st.booleans())
def test_any_budget_gives_a_whole_route_of_the_stated_length(shape, count, steps, threads, open):
    cities, matrix, kind = instance(shape, count, np.random.default_rng(count))
    result = aw.tour(cities, kind=kind, steps=steps, threads=threads, open=open, start=5)
    stops = result.order + [5] * (not open)
    assert sorted(result.order) == list(range(count))
    assert result.length == pytest.approx(matrix[stops[:-1], stops[1:]].sum())
    assert result.length <= result.trace.best.min() + 1e-6
    assert result.steps <= steps


@pytest.mark.parametrize(
    ("points", "length"),
    [
        ([(1, 2)], 0),
        ([(0, 0), (3, 4)], 10),
        ([(0, 0), (3, 0)], 6),
        ([(0, 0), (3, 0), (0, 4)], 12),
        ([(5, 5)] * 500, 0),
        ([(step, 2 * step) for step in range(200)], 2 * 199 * math.sqrt(5)),
        pytest.param([(x, y) for x in range(20) for y in range(20)] * 3, 400, marks=pytest.mark.study),
        ([(1e9 + x, y) for x in range(6) for y in range(6)], 36),
        ([(1e-9 * x, 1e-9 * y) for x in range(6) for y in range(6)], 36e-9),
    ],
)
def test_degenerate_points(points, length):
    result = aw.tour(points, threads=1)
    assert result.length == pytest.approx(length, rel=1e-9)
    assert sorted(result.order) == list(range(len(points)))


def test_the_globe_is_round():
    equator = [(0, longitude) for longitude in np.random.default_rng(0).permutation(np.arange(-180, 180, 10))]
    assert aw.tour(equator, kind="latlon").length == pytest.approx(2 * math.pi * 6371.0088)
    assert aw.tour([(51.5074, -0.1278), (48.8566, 2.3522)], kind="latlon", open=True).length == pytest.approx(
        343.6, abs=0.1
    )


@pytest.mark.parametrize("barred", [np.inf, 2**63, 1e9])
def test_barred_legs_are_avoided(barred):
    random = np.random.default_rng(5)
    matrix = between(random.random((12, 2)))
    matrix[random.random((12, 12)) < 0.5] = barred
    assert aw.tour(matrix).length == pytest.approx(shortest(matrix))


def test_no_way_round_is_an_error():
    with pytest.raises(aw.InputError, match="no route"):
        aw.tour([[0, 1, np.inf], [1, 0, 1], [np.inf, 1, 0]], kind="matrix")


@pytest.mark.parametrize("budget", [{"steps": 0}, {"seconds": 0}])
def test_a_zero_budget_keeps_the_given_order(budget):
    assert aw.tour(np.random.default_rng(0).random((50, 2)), **budget).order == list(range(50))


@pytest.mark.parametrize(("threads", "steps"), [(1, 3000), (3, 3000), (3, 20_000)])
def test_a_seed_repeats_from_any_thread(threads, steps):
    points = np.random.default_rng(0).random((1500, 2))
    with ThreadPoolExecutor(3) as pool:
        runs = pool.map(lambda seed: aw.tour(points, steps=steps, threads=threads, seed=seed).order, [1, 1, 2])
        first, again, other = runs
    assert first == again != other


@pytest.mark.parametrize(
    ("shape", "count", "steps"),
    mostly_studies(
        [("plane", 500, 80_000), ("plane", 700, None), ("plane", 400, 4000), ("asymmetric", 200, None)],
        lambda shape, count, steps: count < 500,
    ),
)
def test_the_count_of_threads_changes_no_result(shape, count, steps):
    cities = np.random.default_rng(0).integers(1, 60, (count, 2 if shape == "plane" else count))
    runs = [aw.tour(cities, steps=steps, threads=threads) for threads in (1, 3, 8)]
    assert len({(tuple(run.order), run.steps) for run in runs}) == 1


def test_regions_do_as_well_as_one_chain(monkeypatch):
    points = np.random.default_rng(0).random((6000, 2))
    one = aw.tour(points, steps=12_000).length
    monkeypatch.setattr("armwise.annealing.tours.search.Search._regions", lambda search, steps: 4)
    assert aw.tour(points, steps=12_000).length == pytest.approx(one, rel=0.003)


def test_threads_share_a_budget_of_seconds():
    result = aw.tour([(x, y) for x in range(20) for y in range(20)], seconds=0.3, threads=3)
    assert sorted(result.order) == list(range(400))
    assert result.length < 500


SQUARE = between(np.array([(0, 0), (3, 4), (3, 0), (0, 4)]))


@pytest.mark.parametrize(
    ("cities", "kind", "message"),
    [
        (np.triu(SQUARE), "matrix", "half of the matrix .* is all zeros"),
        (np.tril(SQUARE), "matrix", "half of the matrix .* is all zeros"),
        (np.where(SQUARE == 5, -1, SQUARE), "matrix", "from city 0 to city 1 is -1"),
        (([0, 3, 3, 0], [0, 4, 0, 4]), "points", "Transpose"),
        ([(1, 0, 0), (2, 3, 4), (3, 3, 0), (4, 0, 4)], "points", "numbers the rows"),
    ],
)
def test_doubtful_input_needs_its_kind(cities, kind, message):
    with pytest.raises(aw.InputError, match=message):
        aw.tour(cities)
    assert len(aw.tour(cities, kind=kind).order) == len(cities)


def test_changes_to_separate_parts_of_a_tour_are_joined():
    before = np.arange(12)
    mine, yours = before.copy(), before.copy()
    mine[1:4], yours[7:11] = [3, 2, 1], [9, 10, 7, 8]
    joined = transfer(mine, before, yours).tolist()
    assert (joined * 2)[joined.index(0) :][:12] == [0, 3, 2, 1, 4, 5, 6, 9, 10, 7, 8, 11]


@pytest.mark.parametrize("after", [1, 3000, 17_000, 39_000])
def test_ctrl_c_returns_the_best_so_far(after, monkeypatch):
    note = Run.note

    def interrupting(run, *values):
        note(run, *values)
        if run.budget.taken >= after and not run.stopping:
            _thread.interrupt_main()

    monkeypatch.setattr(Run, "note", interrupting)
    points = np.random.default_rng(0).random((1000, 2))
    result = aw.tour(points, steps=40_000, threads=2)
    assert result.interrupted
    assert result.length == tour_length(points, result.order) <= result.trace.best.min() + 1e-9


@pytest.mark.parametrize(
    ("cities", "options", "message"),
    [
        ([], {}, "0 cities"),
        ([(0, 0), (1, np.nan), (2, 2)], {}, r"\[1, 1\] is missing"),
        ([(0, 0), (1, 1), (2,)], {}, "Row 2 of the cities has 1 numbers"),
        ([(0, 0), (1, "north")], {}, "Row 1"),
        ([1, 2, 3], {}, "a row for each city"),
        (None, {}, "a row for each city"),
        (np.ones((4, 5)), {"kind": "matrix"}, "4 rows and 5 columns"),
        ([(120, 30), (0, 0), (1, 1)], {"kind": "latlon"}, r"\[0, 0\] is 120.*swapped"),
        ([(0, 0)], {"start": 1}, "start must be"),
        ([(0, 0)], {"start": "Paris"}, "No city is called"),
    ],
)
def test_bad_input_is_named(cities, options, message):
    with pytest.raises(aw.InputError, match=message):
        aw.tour(cities, **options)


@pytest.mark.study
def test_a_step_along_a_line_is_bounded_work_and_the_tour_still_good(monkeypatch):
    from armwise.annealing.tours import kick_chain

    def effort(allowance):
        """The candidates that the last chain looked at in each of its steps."""
        steps = {}

        def advance(chain, temperatures, *rest):
            steps[chain] = steps.pop(chain, 0) + len(temperatures)
            kick_chain.Chain.advance(chain, temperatures, *rest)

        monkeypatch.setattr(kick_chain.KickChain, "advance", advance)
        monkeypatch.setattr(kick_chain, "EFFORT_PER_STEP", allowance)
        aw.tour(points, steps=2000, threads=1)
        chain, count = steps.popitem()
        return chain.walk.trial.effort / count + allowance

    points = np.random.default_rng(0).random((800, 2)) * [1000, 1]
    usual = kick_chain.EFFORT_PER_STEP
    free, bounded = effort(10**9), effort(usual)
    assert bounded < 1.5 * usual < free / 3
    # No tour is shorter than the way there and back.
    assert aw.tour(points).length < 1.01 * 2 * np.ptp(points[:, 0])
