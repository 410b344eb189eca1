"""A simulation in words and tables."""

from functools import partial
from statistics import NormalDist

import numpy as np

from armwise.report import Block, Details, Document, Heading, TableBlock, Text
from armwise.report.colours import colour
from armwise.report.numbers import amount, percent, shortened, with_error
from armwise.simulation.charts import detail_charts, first_run_charts, main_charts
from armwise.simulation.comparison import Comparison
from armwise.simulation.policy_result import PolicyResult

FEWEST_RUNS_TO_RANK = 30
MOST_ARMS_LISTED, MOST_POLICY_COLUMNS = 20, 6


def document(result: Comparison) -> Document:
    blocks: list[Block] = [Text(warning, "warning") for warning in result.warnings]
    blocks += [Text(_answer(result), "lead"), *main_charts(result), _policies(result)]
    for sweep in result.sweeps:
        best = min(sweep.labels, key=lambda value: result[sweep.labels[value]].regret)
        if best in (min(sweep.labels), max(sweep.labels)):
            blocks.append(Text(f"The best {sweep.parameter} of {sweep.policy} is at an end of its range.", "note"))
    blocks += [Text(note, "note") for note in result.notes]
    blocks.append(Details("How each policy learns, and its good and bad runs", detail_charts(result)))
    if one_run := first_run_charts(result):
        blocks.append(Details("One run, as you would have seen it", one_run))
    arms = Heading("The arms, and their mean pulls")
    blocks.append(Details(arms.text, [arms, *_arms(result)]))
    return Document("Which policy loses least?", _setting(result), blocks)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _setting(result: Comparison) -> str:
    job = result.job
    late = [f"{_counted(job.delay, 'round')} late"] if job.delay else []
    batched = [f"in batches of {job.batch:,}"] if job.batch > 1 else []
    arrival = f"; rewards arrive {', '.join(late + batched)}" if late or batched else ""
    length = f"{_counted(job.runs, 'run')} of {_counted(job.horizon, 'round')}"
    return f"{length} on {job.source.describe()}{arrival}. Seed {job.seed}."


def _name(found: PolicyResult) -> str:
    return shortened(found.name, 60)


def _yardstick(result: Comparison) -> str:
    source, where = result.job.source, " for the context" if result.job.problem.features else ""
    if source.against_one_arm:
        return f"the best single arm{where}"
    return f"the best column{where}" if source.ends else f"the best arm{where}"


def _answer(result: Comparison) -> str:
    best, runs = result.best, result.job.runs
    rivals = sorted((found for found in result.policies if found is not best), key=lambda found: found.regret)
    yardstick = _yardstick(result)
    unit = " successes" if result.job.problem.rewards == "bernoulli" and not result.job.problem.values else " in reward"
    loss = f"{amount(best.regret)}{unit} a run, compared with always playing {yardstick}"
    if not any(found.regrets.any() for found in result.policies):
        return "No policy lost anything: every arm that was played was a best one."
    if best.regret < 0:
        earns = "earns most," if rivals else "earns"
        return f"{_name(best)} {earns} {amount(-best.regret)}{unit} more than {yardstick}."
    if not rivals:
        return f"{_name(best)} loses {loss}."
    if runs < FEWEST_RUNS_TO_RANK:
        return (
            f"{_name(best)} lost least here, {loss}. With {_counted(runs, 'run')} that may be luck: use more to rank."
        )
    # The 5% is split over the rivals, since the leader was picked from among them.
    reach = NormalDist().inv_cdf(1 - 0.025 / len(rivals))
    gaps = {found: result.difference(found, best) for found in rivals}
    level = [found for found, gap in gaps.items() if gap.difference <= reach * (gap.difference_se or 0)]
    if level:
        others = " and ".join(map(_name, level)) if len(level) <= 2 else f"{len(level)} others"
        opening = f"{_name(best)} loses {loss}, and these runs cannot tell it from {others}."
    else:
        opening = f"{_name(best)} loses least: {loss}."
    behind = [found for found in rivals if found not in level]
    shown = dict.fromkeys([*behind[:1], *[found for found in behind if found.policy.name == "equal"][:1]])
    if not shown:
        return opening
    savings = [f"{percent(1 - best.regret / found.regret, 0)} less than {_as_rival(found)}" for found in shown]
    return f"{opening} That is {' and '.join(savings)}."


def _as_rival(found: PolicyResult) -> str:
    return "an equal split" if found.name == "equal" else _name(found)


def _policies(result: Comparison) -> TableBlock:
    best, many = result.best, result.job.runs > 1
    estimate = partial(with_error, like=best.regret_se)
    columns = {
        "Policy": _name,
        "Regret": lambda found: estimate(found.regret, found.regret_se),
        "Above best": lambda found: "" if found is best else "+" + estimate(*result.difference(found, best)[2:]),
        "Median": lambda found: amount(found.regret_percentiles[50]),
        "Worst 1%": lambda found: amount(found.regret_percentiles[99]),
        "Reward": lambda found: amount(found.reward, 4),
        "On best arm": lambda found: percent(found.best_arm_share),
        "Picks best": lambda found: percent(found.picked_best),
    }
    wanted = {"Above best": len(result.policies) > 1, "Median": many, "Worst 1%": result.job.runs >= 100}
    wanted["Picks best"] = not result.job.problem.features
    columns = {name: cell for name, cell in columns.items() if wanted.get(name, True)}
    rows = [[cell(found) for cell in columns.values()] for found in result.policies]
    highlight = result.policies.index(best) if len(rows) > 1 else None
    colours = [colour(position) for position in range(len(rows))]
    return TableBlock(list(columns), rows, highlight=highlight, terms=_terms(result), colours=colours)


def _terms(result: Comparison) -> dict[str, str]:
    source, runs = result.job.source, result.job.runs
    if source.against_one_arm:
        meaning = "what the best single arm earns on average if it is played in every round, less the reward earned"
    elif source.world(result.job.horizon).move:
        meaning = "the expected reward given up by not playing each round's best arm"
    elif source.ends:
        meaning = "the total of the best column, less the reward earned"
    else:
        meaning = "the expected reward given up by not always playing the best arm"
    return {
        "Regret": f"{meaning.capitalize()}." + (" ± is one standard error." if runs > 1 else ""),
        "Above best": "The extra regret, between runs that met the same random numbers.",
        "Worst 1%": "The regret that only one run in 100 exceeds.",
        "On best arm": "The share of all rounds that went to the best arm.",
        "Picks best": "How often the arm that leads at the end is truly best.",
    }


def _arms(result: Comparison) -> list[Block]:
    arms, problem = result.arms, result.job.problem
    policies = list(result.policies)
    if len(policies) > MOST_POLICY_COLUMNS:
        policies = sorted(policies, key=lambda found: found.regret)[:MOST_POLICY_COLUMNS]
    known = arms[0]["mean"] is not None
    worths = np.array([arm["mean"] * arm["value"] for arm in arms]) if known else sum(p.pulls for p in policies)
    worths = -np.arange(len(arms)) if result.job.source.drawn else np.asarray(worths)
    listed = range(len(arms)) if len(arms) <= MOST_ARMS_LISTED else np.argsort(-worths, kind="stable")[:10].tolist()

    steady = result.job.source.fixed_means is not None
    measure = "rate" if problem.rewards == "bernoulli" else "mean"
    columns = {"Arm": [shortened(arms[at]["arm"], 70) for at in listed]}
    if known:
        means = [arms[at]["mean"] for at in listed]
        columns[measure.capitalize() if steady else f"First {measure}"] = _distinct(means, measure == "rate")
    if problem.values and not result.job.source.drawn:
        columns["Value"] = [f"{arms[at]['value']:,.10g}" for at in listed]
    if problem.values and known:
        columns["Worth"] = _distinct(worths[listed].tolist(), False)
    cells = [*columns.values(), *([_pulls(pulls) for pulls in found.pulls[listed]] for found in policies)]
    titles = [*columns, *("\n".join(shortened(part, 22) for part in found.name.split(":", 1)) for found in policies)]
    top = list(listed).index(int(worths.argmax())) if steady and np.ptp(worths) else None
    blocks: list[Block] = [TableBlock(titles, list(zip(*cells, strict=True)), highlight=top)]
    if len(listed) < len(arms) or len(policies) < len(result.policies):
        extent = f"{len(listed)} of {len(arms):,} arms and {len(policies)} of {len(result.policies)} policies"
        blocks.append(Text(f"Shown are {extent}; the JSON and the data frames hold all.", "note"))
    return blocks


def _pulls(pulls: float) -> str:
    return f"{pulls:,.0f}" if pulls >= 100 or pulls % 1 == 0 else f"{pulls:.1f}"


def _distinct(means: list[float], as_rates: bool) -> list[str]:
    """With as many figures as it takes to tell them apart."""
    for digits in range(3, 9):
        texts = [f"{amount(100 * mean, digits)}%" if as_rates else amount(mean, digits) for mean in means]
        if len(set(texts)) == len(set(means)):
            break
    return texts
