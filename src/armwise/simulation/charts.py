"""The charts of a simulation. Nothing is computed until one is shown."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from armwise.report import Chart
from armwise.report.colours import INK, REST, colour
from armwise.report.numbers import amount, shortened
from armwise.report.plot import Axis, Line, Lines, Marks, Plot, Rows, Rule
from armwise.simulation.comparison import Comparison
from armwise.simulation.distributions import Distributions
from armwise.simulation.policy_result import PolicyResult
from armwise.simulation.sweeps import Sweep
from armwise.simulation.task import MOST_TRACED_ARMS

NAMES = (
    *("sweep", "regret", "means", "log", "per_round", "best_arm"),
    *("pulls", "spread", "quantiles", "realised", "p_best"),
)
MOST_POLICIES, MOST_BANDS, MOST_ARMS = 30, 3, 8
FAR_ABOVE = 2.5
Curve = Callable[[PolicyResult], tuple[np.ndarray, np.ndarray]]


def main_charts(result: Comparison) -> list[Chart]:
    job, found = result.job, []
    for place, sweep in enumerate(result.sweeps):
        name, title = f"sweep_{place + 1}" if place else "sweep", f"Regret of {sweep.policy}, by {sweep.parameter}"
        caption = "Regret at the horizon, shaded with its 95% interval."
        found.append(Chart(name, title, plot=partial(_sweep, result, sweep), caption=caption, wide=True, height=3.8))
    caption = f"The mean of {job.runs:,} runs, shaded with its 95% interval." if job.runs > 1 else "One run."
    caption += " Lower is better."
    if any(policy.regret > _highest_in_scale(result) for policy in _shown(result)):
        caption += " A line marked ↑ leaves the chart, and ends at the figure beside it."
    found.append(replace(_chart(result, "regret", "Regret so far", _regret, caption), wide=True, height=4.2))
    if isinstance(job.source, Distributions) and job.source.moves and not job.source.drawn:
        means, caption = partial(_means, result, job.source), "Regret is against each round's best arm."
        found.append(Chart("means", "The arms' true means", plot=means, caption=caption, wide=True, height=2.6))
    return found


def detail_charts(result: Comparison) -> list[Chart]:
    chart = partial(_chart, result)
    bound = f" The Lai-Robbins line, {amount(result.lai_robbins)} ln t, bounds regret in the long run only."
    learning = "A line that bends toward the flat is learning." + (bound if result.lai_robbins else "")
    by_rank = ", by each arm's rank in its run" if result.job.source.drawn else ""
    found = [
        chart("log", "Regret on logarithmic axes", _log, learning),
        chart("per_round", "Regret per round", _per_round, "It falls to zero once only the best arm is played."),
        chart("best_arm", "Rounds on the best arm", _best_arm, "The chance that a round goes to the best arm."),
        chart("pulls", "Pulls of each arm", _pulls, f"Where the rounds went{by_rank}."),
    ]
    if result.job.runs > 1:
        found.append(chart("spread", "Good and bad runs", _spread, "The line around the median holds 90% of the runs."))
        key = "The median run, shaded from the 5th to the 95th percentile."
        found.append(chart("quantiles", "The range of a single run", _quantiles, key, MOST_BANDS))
    return found


def first_run_charts(result: Comparison) -> list[Chart]:
    """Of the best policy's first run or, where there is only that run, of each policy's."""
    job, found = result.job, []
    if result.one_run().realised_regret is not None:
        caption = "What the best arm earns on average, less what the run earned. Luck can take it below zero."
        if job.source.against_one_arm:
            caption = "The best single arm's mean total, less what the run earned."
        elif job.source.ends:
            caption = "The best column's total so far, less what the run earned."
        found.append(_chart(result, "realised", "Realised regret", _realised, caption))
    if job.problem.arms <= MOST_TRACED_ARMS and not job.problem.features:
        for place, policy in enumerate(_shown(result) if job.runs == 1 else [result.best]):
            name = f"p_best_{place + 1}" if place else "p_best"
            title = f"Chance of being best, under {shortened(policy.name, 26)}"
            caption = "What the rewards so far say of each arm, from flat priors."
            found.append(Chart(name, title, plot=partial(_p_best, result, policy), caption=caption))
    return found


def _chart(
    result: Comparison,
    name: str,
    title: str,
    plot: Callable[[Comparison], Plot],
    caption: str,
    most: int = MOST_POLICIES,
) -> Chart:
    if len(result.policies) > most:  # What is left out is said in the title, since a saved chart has no caption.
        title += f" (best {most} of {len(result.policies)} policies)"
    return Chart(name, title, plot=partial(plot, result), caption=caption)


def _shown(result: Comparison, most: int = MOST_POLICIES) -> list[PolicyResult]:
    """The best policies, in the order given."""
    best = sorted(result.policies, key=lambda found: found.regret)[:most]
    return [found for found in result.policies if found in best]


def _highest_in_scale(result: Comparison) -> float:
    """The most regret that sets a chart's scale. A policy far above the best two would hide how they differ."""
    regrets = sorted(found.regret for found in _shown(result))
    second = regrets[:2][-1]
    if second <= 0:
        return regrets[-1]
    return max(regret for regret in regrets if regret <= FAR_ABOVE * second)


def _colour(result: Comparison, found: PolicyResult) -> str:
    return colour(result.policies.index(found))


def _lines(result: Comparison, curve: Curve, band: Curve | None = None, most: int = MOST_POLICIES) -> list[Line]:
    lines = []
    for found in _shown(result, most):
        low, high = band(found) if band else (None, None)
        lines.append(Line(found.name, *curve(found), _colour(result, found), low=low, high=high))
    return lines


def _over_rounds(result: Comparison, lines: list[Line], y: Axis) -> Lines:
    return Lines(Axis("Round", "count", low=0, high=result.job.horizon), y, lines)


def _regret_axis(lowest: float, label: str = "Regret") -> Axis:
    return Axis(label, low=0 if lowest >= 0 else None)


def _scaled_to_the_best(result: Comparison, lines: list[Line]) -> list[Line]:
    highest = _highest_in_scale(result)
    return [replace(line, set_scale=result[line.name].regret <= highest) for line in lines]


def _regret(result: Comparison) -> Lines:
    def band(found: PolicyResult) -> tuple[np.ndarray, np.ndarray]:
        reach = 1.96 * (0 if (error := found.regret_curve_se) is None else error)
        return found.regret_curve - reach, found.regret_curve + reach

    lines = _lines(result, lambda found: (result.rounds, found.regret_curve), band)
    return _over_rounds(result, _scaled_to_the_best(result, lines), _regret_axis(result.best.regret))


def _sweep(result: Comparison, sweep: Sweep) -> Lines:
    values = sorted(sweep.labels)
    points = [result[sweep.labels[value]] for value in values]
    regrets, reach = np.transpose([(found.regret, 1.96 * (found.regret_se or 0)) for found in points])
    lines = [Line(f"each {sweep.parameter}", values, regrets, low=regrets - reach, high=regrets + reach, dots=True)]
    swept = {name for each in result.sweeps for name in each.labels.values()}
    for found in _shown(result):
        if found.name not in swept:
            level, near = [found.regret] * len(values), found.regret < FAR_ABOVE * regrets.max()
            lines.append(Line(found.name, values, level, _colour(result, found), dash="dashed", set_scale=bool(near)))
    best = values[regrets.argmin()]
    least = Rule(best, f"least at {best:,.10g}", on_x=True)
    return Lines(Axis(sweep.parameter, log=sweep.logarithmic), _regret_axis(result.best.regret), lines, [least])


def _log(result: Comparison) -> Lines:
    late = result.rounds >= result.job.horizon ** (1 / 3)  # Before it, all policies are alike.
    rounds = result.rounds[late]
    lines = _lines(result, lambda found: (rounds, found.regret_curve[late]))
    if result.lai_robbins and rounds[0] > 1:
        lines.append(Line("Lai-Robbins", rounds, result.lai_robbins * np.log(rounds), dash="dotted"))
    loses = any((found.regret_curve[late] > 0).any() for found in _shown(result))
    return Lines(Axis("Round", "count", log=result.job.horizon >= 10), Axis("Regret", log=loses), lines)


def _smoothed(result: Comparison, per_round: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Over stretches of equal length, since the short early ones are mostly noise on a plain axis."""
    rounds = result.rounds
    totals = (per_round * np.diff(rounds, prepend=0)).cumsum()
    ends = np.unique(np.searchsorted(rounds, np.linspace(0, rounds[-1], 81)[1:].round()))
    if result.job.runs >= 100 and not (result.job.source.ends or result.job.source.against_one_arm):
        ends = np.arange(len(rounds))
    lengths = np.diff(rounds[ends], prepend=0)
    return rounds[ends] - (lengths - 1) / 2, np.diff(totals[ends], prepend=0) / lengths


def _per_round(result: Comparison) -> Lines:
    lines = _lines(result, lambda found: _smoothed(result, found.per_round_curve))
    can_gain = result.job.source.ends or result.job.source.against_one_arm
    return _over_rounds(result, lines, Axis("Regret in a round", low=None if can_gain else 0))


def _best_arm(result: Comparison) -> Lines:
    lines = _lines(result, lambda found: _smoothed(result, found.best_arm_curve))
    return _over_rounds(result, lines, Axis(kind="percent", low=0))


def _quantiles(result: Comparison) -> Lines:
    def band(found: PolicyResult) -> tuple[np.ndarray, np.ndarray]:
        return found.percentile_curves[5], found.percentile_curves[95]

    lines = _lines(result, lambda found: (result.rounds, found.percentile_curves[50]), band, MOST_BANDS)
    return _over_rounds(result, _scaled_to_the_best(result, lines), _regret_axis(result.best.regret_percentiles[5]))


def _spread(result: Comparison) -> Rows:
    shown = _shown(result)
    low, median, high, worst = np.transpose(
        [[found.regret_percentiles[at] for at in (5, 50, 95, 99)] for found in shown]
    )
    marks = [
        Marks("Median", median, [_colour(result, found) for found in shown], low=low, high=high),
        Marks("Mean", [found.regret for found in shown], INK, shape="tick"),
        Marks("Worst 1%", worst, REST, shape="tick"),
    ]
    return Rows(_regret_axis(low.min()), [found.name for found in shown], marks)


def _leading_arms(result: Comparison) -> list[tuple[int, str, str]]:
    """The place, name and colour of each of the arms most played. Their colours follow on from the policies'."""
    played = np.sum([found.pulls for found in _shown(result)], axis=0)
    names = {arm: result.arms[arm]["arm"] for arm in sorted(np.argsort(-played, kind="stable")[:MOST_ARMS].tolist())}
    return [
        (arm, f"arm {name}" if name.isdigit() else name, colour(len(result.policies) + arm))
        for arm, name in names.items()
    ]


def _pulls(result: Comparison) -> Rows:
    shares, arms = np.array([found.pulls / result.job.horizon for found in _shown(result)]), _leading_arms(result)
    marks = [Marks(name, shares[:, arm], shade, shape="bar") for arm, name, shade in arms]
    if len(arms) < shares.shape[1]:
        marks.append(Marks("the rest", np.delete(shares, [arm for arm, _, _ in arms], 1).sum(1), REST, shape="bar"))
    axis = Axis("Share of the rounds", "percent", low=0, high=1)
    return Rows(axis, [found.name for found in _shown(result)], marks, stacked=True)


def _by_arm(result: Comparison, rounds: np.ndarray, values: np.ndarray, y: Axis) -> Lines:
    lines = [Line(name, rounds, values[:, arm], shade) for arm, name, shade in _leading_arms(result)]
    return _over_rounds(result, lines, y)


def _means(result: Comparison, source: Distributions) -> Lines:
    axis = Axis(kind="percent", low=0) if source.rewards == "bernoulli" else Axis()
    return _by_arm(result, *source.path(result.job.horizon), axis)


def _realised(result: Comparison) -> Lines:
    lines = _lines(result, lambda found: (result.rounds, np.asarray(result.one_run(found).realised_regret)))
    return _over_rounds(result, lines, Axis("Regret"))


def _p_best(result: Comparison, found: PolicyResult) -> Lines:
    chances = result.one_run(found).p_best
    assert chances is not None
    if result.job.source.drawn:
        chances = chances[:, np.argsort(-found.outcome.first_run["worths"], kind="stable")]
    return _by_arm(result, result.rounds, chances, Axis(kind="percent", low=0, high=1))
