"""`evaluate`: from a log and a target to the result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from armwise.arms import PerArm, arm_values
from armwise.choices import Aggregate, Blank, DateOrder, DecimalMark
from armwise.errors import whole_number
from armwise.evaluation.estimates import Estimate, estimate
from armwise.evaluation.figures import ArmRecord, Curves, PositionRecord
from armwise.evaluation.log import Log
from armwise.evaluation.log_reader import LogColumns, as_log
from armwise.evaluation.model import Predictions, is_number, predictions
from armwise.evaluation.order import find_time_column
from armwise.evaluation.overlap import Overlap, measure_overlap
from armwise.evaluation.reliability import reasons_to_distrust
from armwise.evaluation.result import Evaluation
from armwise.evaluation.targets import Target, parse_policy, target_for
from armwise.models.context_tables import is_typed
from armwise.tables import read_table
from armwise.tables.options import Options

if TYPE_CHECKING:
    from armwise.bandit.bandit import Bandit
    from armwise.policies import Policy


def evaluate(
    log: object,
    policy: "PerArm | Policy | type[Policy] | Bandit",
    *,
    arm: str | None = None,
    reward: str | None = None,
    probability: str | float | Mapping[Any, float] | None = None,
    context: str | Sequence[str] | None = None,
    position: str | None = None,
    model: str | float | None = None,
    minimize: bool | None = None,
    values: PerArm | None = None,
    period: str | None = None,
    unit: str | None = None,
    aggregate: Aggregate | None = None,
    exclude: str | Sequence[object] | None = None,
    where: str | Sequence[str] | None = None,
    blank: Blank | None = None,
    seed: int = 0,
    dates: DateOrder | None = None,
    success: str | None = None,
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
) -> Evaluation:
    """Estimates what `policy` would have earned on the decisions of a log, and whether the log can tell.

    Parameters
    ----------
    log
        A path, a data frame or a dict of columns, with a row for each decision; or a live experiment's export.
    policy
        The target: `"equal"`, `"always:B"`, shares such as `{"A": 0.7, "B": 0.3}`, `"column:COL"` for the target's
        probability of each row's arm, `"choice:COL"` for its arm, a trained `Bandit`, or any policy, which is replayed.
        For a log of lists, `"ranking:B,A,C"` names the arm of each position.
    arm, reward
        Columns, where their names are not the usual ones.
    probability
        The column with the probability that each row's arm had; or, for a fixed split, a number or a dict by arm.
    context
        Columns that were known before each decision, for the reward model and for policies that use them.
    position
        The column with each row's place in a list, if it is not called `position`; `"none"` ignores that one.
    model
        Predicted rewards in place of the fitted model: a number, or the name shared by columns `NAME:ARM`.
    minimize, values
        Whether lower is better, where the reward's name leaves that open; and each arm's worth per unit of reward.
    period
        The column that puts the rows in order for a replay; `"none"` keeps them as they are.
    unit
        The column that identifies a visitor with several rows; `"none"` takes every row as independent.
    aggregate
        `any`, `sum`, `mean` or `last` makes one decision of each unit's rows.
    exclude, where
        Labels that are no arms, and conditions such as `"country=US"` that rows must meet.
    blank
        Whether a blank reward is `zero` or `unknown`.
    seed
        For the folds and the replay.
    dates, success, sheet, decimal
        Settle what the file leaves ambiguous; an error names the one that is needed.

    Examples
    --------
    >>> log = {"arm": ["A", "B", "A", "A"], "reward": [1, 1, 0, 1], "probability": [0.8, 0.2, 0.8, 0.8]}
    >>> result = evaluate(log, "always:A")
    >>> result.ips, result.reliable
    (0.625, False)
    """
    spec, seed = parse_policy(policy), whole_number("seed", seed)
    columns = {"arm": arm, "reward": reward, "period": period, "unit": unit}
    rows = {"exclude": exclude, "where": where, "aggregate": aggregate, "blank": blank}
    cells = {"minimize": minimize, "dates": dates, "success": success, "decimal": decimal}
    known_arms = (spec.detail,) if spec.kind == "always" else ()
    options = Options.of(**columns, **rows, **cells, known_arms=known_arms)
    table = read_table(log, sheet=sheet, decimal=options.decimal)
    table = replace(table, notes=list(table.notes)) if table is log else table
    time = find_time_column(table, period, dates)
    mentioned = spec.columns("column") + ([] if is_number(model) else [str(model)])
    mentioned += [time.column] if time.column and spec.kind == "policy" else []
    wanted = LogColumns(probability, context, is_typed(log), spec.columns("choice"), mentioned, position)
    read = as_log(table, options, wanted)
    if values is not None:
        read = replace(read, values=np.array(arm_values("values", values, read.arms)))
    return _evaluation(target_for(spec, read, time, seed), model, seed)


def _evaluation(target: Target, model: Any, seed: int) -> Evaluation:
    log, overlap = target.log, measure_overlap(target)
    found: dict[str, Estimate] = {}
    curves, logged = None, float(log.worth.mean())
    predicted = predictions(target, model, seed) if overlap.effective_sample_size else None
    if predicted is not None:
        estimates = estimate(target, overlap, predicted)
        value = estimates.dr.within(*log.worth_range)
        gain = estimates.gain._replace(value=value.value - logged)
        found = {"value": value, "ips": estimates.ips, "snips": estimates.snips, "dr": estimates.dr, "gain": gain}
        curves = Curves.of(estimates.by_row, log.worth, overlap.weights)
    points = {name: found[name].value if found else None for name in ("value", "ips", "snips", "dr", "gain")}
    reasons = reasons_to_distrust(target, overlap)
    return Evaluation(
        policy=target.name,
        source=log.table.name,
        rows=len(log),
        reliable=not reasons,
        reasons=reasons,
        **points,
        logged=logged,
        intervals={name: (one.low, one.high) for name, one in found.items()},
        effective_sample_size=overlap.effective_sample_size,
        largest_weight=float(overlap.weights.max()),
        mean_weight=overlap.mean_weight,
        mean_weight_p_value=overlap.mean_weight_p_value,
        unseen_share=overlap.unseen,
        replay={"rounds": target.replay.rounds, "runs": len(target.replay.choices)} if target.replay else None,
        is_rate=log.binary and log.values is None,
        minimize=log.minimize,
        arms=_arms(log, overlap),
        positions=[] if log.position is None else _positions(target, predicted),
        notes=list(log.table.notes),
        curves=curves,
    )


def _positions(target: Target, predicted: Predictions | None) -> list[PositionRecord]:
    """Each position's rows, judged by themselves."""
    records, whole = [], replace(target.log, contexts=None)
    assert whole.position is not None
    for position in np.unique(whole.position):
        rows = np.flatnonzero(whole.position == position)
        shares = target.shares if target.shares is None or target.shares.shape[0] == 1 else target.shares[rows]
        part = replace(target, log=whole.reordered(rows), probability=target.probability[rows], shares=shares)
        overlap, value, low, high = measure_overlap(part), None, None, None
        if predicted is not None and overlap.effective_sample_size:
            found = estimate(part, overlap, Predictions(predicted.logged[rows], predicted.target[rows]))
            value, low, high = found.dr.within(*whole.worth_range)
        records.append(
            PositionRecord(
                position=int(position),
                rows=len(rows),
                logged=float(part.log.worth.mean()),
                value=value,
                low=low,
                high=high,
                effective_sample_size=overlap.effective_sample_size,
                reliable=not reasons_to_distrust(part, overlap),
            )
        )
    return records


def _arms(log: Log, overlap: Overlap) -> list[ArmRecord]:
    totals, wanted = log.by_arm(log.worth), overlap.target_share
    return [
        ArmRecord(
            arm=name,
            rows=rows,
            mean=float(totals[at] / rows) if rows else None,
            logged_share=rows / len(log),
            target_share=None if wanted is None else float(wanted[at]),
            weight_share=float(overlap.weight_share[at]),
        )
        for at, (name, rows) in enumerate(zip(log.arms, log.plays.tolist(), strict=True))
    ]
