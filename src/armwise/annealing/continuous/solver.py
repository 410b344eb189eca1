"""`minimize`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from armwise.annealing.continuous.descent import Objective
from armwise.annealing.continuous.search import Search
from armwise.annealing.cooling import Cooling, Schedule
from armwise.annealing.result import AnnealingResult, finite
from armwise.annealing.run import Limits, Run
from armwise.errors import InputError
from armwise.report import Document, Text

MOST_DIMENSIONS = 10_000
STEPS_PER_DIMENSION, LEAST_STEPS = 1000, 4000


@dataclass(frozen=True, eq=False, repr=False)
class Minimum(AnnealingResult):
    """A `Minimum` is the result of `minimize`: the best point `x`, and its value `fun`.

    There is no `success`, since no search can know that its best is the least.
    """

    x: np.ndarray
    fun: float

    @property
    def nfev(self) -> int:
        """Gives the number of times that the function was called."""
        return self.steps

    @property
    def message(self) -> str:
        """Says what was found, in a sentence."""
        if not self.fun < math.inf:
            return "The function had no finite value at any point tried."
        return "This is the lowest value found; a lower one may exist."

    def keys(self) -> tuple[str, ...]:
        """Returns the names that can be read by key, as with SciPy's results."""
        return "x", "fun", "nfev", "message"

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __getitem__(self, key: str) -> Any:
        return {name: getattr(self, name) for name in self}[key]

    def to_dict(self) -> dict[str, Any]:
        found = {"x": self.x.tolist(), "fun": finite(self.fun), "nfev": self.nfev, "message": self.message}
        return found | self._run_dict()

    def document(self) -> Document:
        point = np.array2string(self.x, threshold=40, max_line_width=10_000, separator=", ")
        blocks = [Text(f"fun: {self.fun:.10g}", "lead"), Text(f"x: {point}"), Text(self.message, "note")]
        return Document("Minimum", "", [*blocks, *self._run_notes(), *self._cooling_charts("value")])


def _box(bounds: Any) -> tuple[np.ndarray, np.ndarray]:
    try:
        pairs = np.column_stack([bounds.lb, bounds.ub]) if hasattr(bounds, "lb") else np.array(list(bounds), float)
    except (TypeError, ValueError):
        pairs = np.empty(0)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise InputError.about("bounds", "must hold a (low, high) pair for each variable, such as [(-5, 5), (0, 1)].")
    if len(pairs) > MOST_DIMENSIONS:
        raise InputError(f"There are {len(pairs):,} variables, and the limit is {MOST_DIMENSIONS:,}. Fix some of them.")
    for index, (low, high) in enumerate(pairs.tolist()):
        if not 0 <= high - low < math.inf:
            raise InputError(f"bounds[{index}] is ({low:g}, {high:g}). Give two finite numbers, the lower one first.")
    return pairs[:, 0].astype(float), pairs[:, 1].astype(float)


def _first_point(x0: Any, low: np.ndarray, high: np.ndarray, random: np.random.Generator) -> np.ndarray:
    if x0 is None:
        return np.minimum(random.uniform(low, high), high)
    try:
        point = np.array(x0, float).reshape(len(low))
    except (TypeError, ValueError):
        raise InputError.about("x0", f"must hold one number for each of the {len(low)} bounds.") from None
    for index in np.flatnonzero(~((low <= point) & (point <= high))):
        raise InputError(
            f"x0[{index}] is {point[index]:g}. Move it within its bounds, {low[index]:g} to {high[index]:g}."
        )
    return point


def minimize(
    f: Callable[..., Any],
    bounds: Any,
    args: tuple[Any, ...] | list[Any] = (),
    *,
    x0: Any = None,
    seconds: float | None = None,
    steps: int | None = None,
    seed: int | None = 0,
    schedule: Schedule = "geometric",
    polish: bool = True,
    progress: bool | None = None,
) -> Minimum:
    """Looks for the least value of `f(x, *args)` within `bounds`, and never calls it outside them.

    Parameters
    ----------
    f, args
        A function of one array and of `args`. It returns NaN to mark a point as not allowed.
    bounds
        A (low, high) pair for each variable, or SciPy's `Bounds`.
    x0
        The first point; by default, a random one.
    seconds, steps
        The budget; with both, whichever ends first. A step is one call of `f`; by default, 1,000 for each variable.
    seed
        With `steps` alone, the same seed gives the same result. `None` draws a new one.
    schedule
        How the temperature falls: `geometric`, `linear`, `reciprocal`, `logarithmic`, or a function of the share spent.
    polish
        Whether to refine promising points by local descent.
    progress
        Whether to show a progress bar; by default, only on a terminal.

    Examples
    --------
    >>> minimize(lambda x: (x[0] - 2) ** 2, [(-5, 5)], steps=300).x.round(3)
    array([2.])
    """
    if not callable(f):
        raise InputError("f must be a function of one array: call minimize(f, bounds).")
    low, high = _box(bounds)
    run = Run(Limits.of(seconds, steps, max(LEAST_STEPS, STEPS_PER_DIMENSION * len(low)), seed, progress))
    cooling, random = Cooling.of(schedule), np.random.default_rng(run.limits.seed)
    start, free = _first_point(x0, low, high, random), low < high
    args = tuple(args) if isinstance(args, tuple | list) else (args,)

    def whole(part: np.ndarray) -> np.ndarray:
        point = start.copy()
        point[free] = part
        return point

    # The first call is off the clock, since it compiles a Numba function.
    first = np.asarray(f(start.copy(), *args))
    if first.size != 1 or first.dtype.kind not in "biuf":
        raise InputError(f"f must return one real number; it returned {first.tolist()!r:.80}.")
    # A function may return a plain number as a penalty and an array of one elsewhere, above all of one variable.
    plain = free.all() and not args and not first.ndim and len(low) > 1 and np.isfinite(first)
    function = f if plain else lambda part: np.asarray(f(whole(part), *args)).item()
    objective = Objective(function, low[free], high[free], start[free], float(np.fmin(first.item(), math.inf)))
    with run.running("Minimizing"):
        run.budget.spend(1)
        if free.any() and not run.limits.empty:
            Search(objective, run, random).solve(cooling, polish)
    return Minimum(**run.record(objective.lowest), x=whole(objective.best), fun=objective.lowest)
