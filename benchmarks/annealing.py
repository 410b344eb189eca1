"""Tours beside fast-tsp, and `minimize` beside SciPy's `dual_annealing`. Needs TSPLIB in ../shared/data/tsplib.

Tours run on one thread with their cities shuffled, and compilation is outside every timing. Name sections as arguments
to run only those.
"""

import csv
import math
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numba
import numpy as np
from measuring import process, table
from scipy.optimize import dual_annealing

import armwise as aw
from armwise.annealing.tours import metrics
from armwise.annealing.tours.problem import TourProblem
from armwise.annealing.tours.reading import read_problem

TSPLIB = Path(__file__).resolve().parents[2] / "shared" / "data" / "tsplib"
PEER_LARGEST = 65_535


def timed(call, *arguments, **options):
    began = time.perf_counter()
    return call(*arguments, **options), time.perf_counter() - began


def listed():
    with (TSPLIB / "optima.csv").open() as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def shuffled(name, seed):
    problem = read_problem(next(TSPLIB.glob(f"{name}.*tsp")), None, {})
    order = np.random.default_rng(seed).permutation(len(problem))
    space = problem.space[np.ix_(order, order)] if problem.rule.kind == metrics.MATRIX else problem.space[order]
    return replace(problem, space=space, fixed=np.argsort(order)[problem.fixed])


def gap(name, length):
    # linhp318's listed optimum leaves out its fixed edge.
    return 100 * (length / (int(listed()[name]["optimum"]) + 3869 * (name == "linhp318")) - 1)


def ours(problem, seed, seconds=1):
    return aw.tour(problem, seconds=seconds, threads=1, seed=seed).length


def peer(problem):
    """fast-tsp takes 16-bit distances, so longer ones are scaled down. Its tour is measured with the true ones."""
    import fast_tsp

    count = len(problem)
    matrix = metrics.distances(problem.space, problem.rule, *np.divmod(np.arange(count**2), count)).reshape(count, -1)
    matrix = np.rint(matrix * min(1, PEER_LARGEST / matrix.max())).astype(int)
    return problem.legs(np.array(fast_tsp.find_tour(matrix, 1.0, max_threads=1)), closed=True).sum()


def small():
    groups = {
        "Symmetric, up to 300 cities": lambda row: row["problem"] == "TSP" and int(row["n"]) <= 300,
        "Symmetric, 301 to 1,000": lambda row: row["problem"] == "TSP" and 300 < int(row["n"]) <= 1000,
        "Asymmetric": lambda row: row["problem"] == "ATSP",
    }
    rows = []
    for label, belongs in groups.items():
        gaps = [gap(name, ours(shuffled(name, 0), 0)) for name, row in listed().items() if belongs(row)]
        rows.append([label, len(gaps), gaps.count(0), f"{max(gaps):.3f}%"])
    table("Tours at 1 s", ["TSPLIB instances", "Count", "Optimal", "Worst gap"], rows)


def medium():
    names = ["dsj1000", "pr1002", "fl1577", "pcb3038"]
    problems = {name: [shuffled(name, seed) for seed in range(3)] for name in names}
    gaps = {
        name: np.mean([(gap(name, ours(one, seed)), gap(name, peer(one))) for seed, one in enumerate(some)], axis=0)
        for name, some in problems.items()
    }
    gaps["Mean"] = np.mean(list(gaps.values()), axis=0)
    rows = [[name, f"{own:.3f}%", f"{other:.3f}%"] for name, (own, other) in gaps.items()]
    table("Gap to the optimum at 1 s, mean of three shuffles", ["Instance", "armwise", "fast-tsp"], rows)


def made_up():
    random = np.random.default_rng(2024)
    clouds = {
        "1,500 uniform": random.random((1500, 2)),
        "2,800 uniform": random.random((2800, 2)),
        "2,000 in 30 clusters": random.random((30, 2))[random.integers(30, size=2000)]
        + random.normal(0, 0.015, (2000, 2)),
        "1,800 on a grid with holes": np.argwhere(random.random((55, 55)) < 0.6)[:1800] / 55,
    }
    rule = metrics.metric(metrics.EUCLIDEAN, metrics.NEAREST)
    problems = {name: TourProblem(name, 30_000 * random.permutation(points), rule) for name, points in clouds.items()}
    rows = ([name, f"{100 * (peer(problem) / ours(problem, 0) - 1):+.3f}%"] for name, problem in problems.items())
    table("Made-up points at 1 s", ["Points", "fast-tsp's length against ours"], rows)


def command(*arguments, **environment):
    """Seconds and peak megabytes of `armwise tour`."""
    return process("-m", "armwise", "tour", *arguments, "--json", **environment)


def large():
    rows = ([name, f"{gap(name, ours(shuffled(name, 0), 0, 10)):.3f}%"] for name in ("pla7397", "d18512"))
    table("Tours at 10 s", ["Instance", "Gap"], rows)


def commands():
    with tempfile.TemporaryDirectory() as folder:
        points = Path(folder, "points.csv")
        np.savetxt(points, np.random.default_rng(0).random((100_000, 2)), delimiter=",", header="x,y", comments="")
        rows = [
            ["berlin52, first use", *command(TSPLIB / "berlin52.tsp", ARMWISE_CACHE=folder)],
            ["berlin52", *command(TSPLIB / "berlin52.tsp", ARMWISE_CACHE=folder)],
            ["pr1002", *command(TSPLIB / "pr1002.tsp", ARMWISE_CACHE=folder)],
            ["100,000 random points, `--seconds 5`", *command(points, "--seconds", 5, ARMWISE_CACHE=folder)],
        ]
    table("`armwise tour`, from start to exit, on all cores", ["Input", "Seconds", "Peak MB"], rows)


def rastrigin(z):
    return np.sum(z * z + 10 - 10 * np.cos(2 * np.pi * z))


def ackley(z):
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(z * z))) - np.exp(np.mean(np.cos(2 * np.pi * z)))


def schwefel(z):
    return 418.9828872724338 * len(z) - np.sum(z * np.sin(np.sqrt(np.abs(z))))


def rosenbrock(z):
    return np.sum(100 * (z[1:] - z[:-1] ** 2) ** 2 + (1 - z[:-1]) ** 2)


def shifted(function, shift):
    return lambda x: function(x - shift)


def race(function, bounds, seeds):
    """For each solver, the runs that end below 1e-6 and the mean seconds."""
    function(np.mean(bounds, axis=1))
    for solve in (aw.minimize, dual_annealing):
        results, seconds = zip(*(timed(solve, function, bounds, seed=seed) for seed in range(seeds)), strict=True)
        yield f"{sum(result.fun < 1e-6 for result in results)}/{seeds}", np.mean(seconds)


def functions():
    aw.minimize(np.sum, [(0, 1)])
    random, rows = np.random.default_rng(1), []
    for function, reach in ((rastrigin, 5.12), (ackley, 32.768), (schwefel, 500), (rosenbrock, 5)):
        compiled = numba.njit(function)
        for dimensions in (10, 30):
            shift = random.uniform(-0.4, 0.4, dimensions) * reach
            # Beyond its usual range, Schwefel's function has lower values.
            bounds = np.add.outer(shift * (function is schwefel), [-reach, reach])
            row = [f"{function.__name__.title()} {dimensions}"]
            for form in (shifted(function, shift), numba.njit(shifted(compiled, shift))):
                (solved, own), (peer_solved, other) = race(form, bounds, seeds=1)
                row += [f"{solved}, {peer_solved}", f"{own:.3f} / {other:.2f} = {own / other:.3f}"]
            rows.append(row)
    columns = ["Shifted function", "Solved (ours, SciPy)", "Python, seconds", "Solved", "Compiled, seconds"]
    table("`minimize` against `dual_annealing`, default settings", columns, rows)
    turn, shift = np.linalg.qr(random.normal(size=(10, 10)))[0], random.uniform(-13, 13, 10)
    results = race(lambda x: ackley(turn @ (x - shift)), np.tile([-32.768, 32.768], (10, 1)), seeds=5)
    rows = [[name, solved, f"{took:.2f}"] for name, (solved, took) in zip(("armwise", "SciPy"), results, strict=True)]
    table("Shifted, rotated Ackley in 10 dimensions", ["Solver", "Solved", "Seconds"], rows)


def states():
    def energy(spins):
        return -(spins[:-1] * spins[1:]).sum() - spins[-1] * spins[0]

    def propose(spins, rng):
        site = math.floor(rng.random() * len(spins))
        return 2 * spins[site] * (spins[site - 1] + spins[(site + 1) % len(spins)]), site

    def flip(spins, site):
        spins[site] = -spins[site]

    start, rows = np.random.default_rng(0).choice([-1, 1], 1000), []
    for name, prepare, steps in (("Python", lambda plain: plain, 500_000), ("Numba", numba.njit, 20_000_000)):
        result, took = timed(aw.anneal, start, prepare(energy), prepare(propose), apply=prepare(flip), steps=steps)
        rows.append([name, f"{steps / result.seconds / 1e6:.2f}", f"{took - result.seconds:.1f}"])
    table("`anneal` on a ring of 1,000 spins", ["Functions", "Million steps a second", "Seconds to start"], rows)


def main(chosen=()):
    for section in (commands, small, medium, made_up, large, functions, states):
        if not chosen or section.__name__ in chosen:
            section()


if __name__ == "__main__":
    main(sys.argv[1:])
