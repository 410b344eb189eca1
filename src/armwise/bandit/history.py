"""A table of past decisions, one in each row, as a `Bandit` takes it in."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from armwise.arms import ArmNames, PerArm
from armwise.choices import Rewards
from armwise.errors import InputError, suggestion
from armwise.models.arm_features import AllFeatures
from armwise.models.context_tables import context_names, is_typed, read_contexts, read_stored
from armwise.policies.contract.problem import by_name
from armwise.tables import Table, read_table
from armwise.tables.columns import names
from armwise.tables.columns.units import keeps_to_arms
from armwise.tables.export import is_export, open_export
from armwise.tables.filters import filtered
from armwise.tables.logs import column_plan, log_roles, merge_units, read_log
from armwise.tables.options import LogReading, Options
from armwise.tables.sources.vowpal_wabbit import VowpalWabbitLog
from armwise.tables.values.distinct import as_label


class HistoryOptions(LogReading, total=False):
    """The further keywords of `Bandit.from_history`: how to read the table, and the settings of `Bandit`."""

    rewards: Rewards
    horizon: int | None
    values: PerArm | None
    levels: Iterable[float] | None
    noise: float
    features: AllFeatures | None


class History(NamedTuple):
    table: Table
    arms: Sequence[Hashable]
    positions: np.ndarray
    rewards: np.ndarray
    contexts: Any
    values: dict[Hashable, float] | None = None  # Of an experiment's arms.

    def settings(self) -> dict[str, Any]:
        """The keywords of `Bandit` that the table implies."""
        is_binary = np.isin(self.rewards, (0, 1)).all()
        return {"rewards": "bernoulli" if is_binary else "normal", "values": by_name(self.values, self.arms)}


def read_history(
    data: Any, arms: Sequence[Hashable] | None, context: Iterable[str] | None, **reading: object
) -> History:
    options = Options.of(known_arms=tuple(map(as_label, arms or ())), **reading)
    table = read_table(data, sheet=options.sheet, decimal=options.decimal)
    wanted = context_names(table, context)
    if is_export(table, options):
        return _from_export(table, arms, wanted, options)
    table = filtered(table, options.where, options.dates)
    features = [str(table.column(name)) for name in wanted]
    roles = log_roles(table, options, features)
    counts = [column for column in names.named(table.columns, names.TRIALS) if column not in (*features, roles.unit)]
    if counts and options.reward is None and table.is_numeric(counts[0]):
        raise InputError(
            f"{table.name} has a column {counts[0]!r}, so its rows may be totals. Give totals to Bandit.absorb; if "
            "each row is one decision, name its reward with reward=."
        )
    decisions = read_log(table, roles, options, column_plan(table, features))
    rows, direction = decisions.rows, decisions.direction
    # A unit that met several arms had a decision for each row.
    if roles.unit and (options.unit or options.aggregate or keeps_to_arms(rows.table.frame, roles.arm, roles.unit)):
        merge_units(decisions, roles, options)
    if isinstance(table, VowpalWabbitLog) and roles.reward == table.columns[1]:
        rows["outcome"] = 0.0 - rows["outcome"]
    elif options.reward is None and direction.minimize is not False:
        doubt = "sounds like something to keep low" if direction.minimize else direction.doubt
        raise InputError(
            f"A Bandit seeks high rewards, and {direction.name!r} {doubt}. If higher is better, pass "
            f"reward={roles.reward!r}; if lower is, give its opposite."
        )
    table, labels = rows.table, rows.labels["arm"]
    if arms is None:
        cells = table.frame[roles.arm]
        arms = sorted(cells.unique()) if cells.dtype.to_python() in (int, float, bool) else labels
    contexts = read_contexts(table, features, is_typed(data)) if features else None
    return History(table, arms, _positions(table, labels, rows["arm"], arms), rows["outcome"], contexts)


def _from_export(table: Table, arms: Sequence[Hashable] | None, context: list[str], options: Options) -> History:
    """An arm that was withdrawn or paused is no arm of the bandit, unless `arms` names it."""
    export = open_export(table.whole, options)
    rows, settings = export.rows, export.settings
    if settings.minimize:
        raise InputError(
            f"The experiment of {table.name} seeks low rewards, and a Bandit seeks high ones. Give a table of the "
            "arm, the context and the reward's opposite."
        )
    export.leave_out_unknown()
    if arms is None:
        arms = [name for name in settings.arms if name not in settings.retired]
        if len(arms) < 2:
            raise InputError(
                f"The experiment of {table.name} has withdrawn {names.listed(settings.retired)}, which leaves no "
                "choice to make. To bring an arm back, name the arms with arms=."
            )
    wanted = ArmNames(arms)
    gone = np.array([name in settings.retired and wanted.find(name) is None for name in settings.arms])
    rows.leave_out(gone[rows["arm"]], "the arm was withdrawn")
    contexts = read_stored(rows.table, context, typed=False) if context else None
    values = None
    if settings.values:
        priced = zip(settings.arms, settings.values, strict=True)
        values = {arms[at]: value for name, value in priced if (at := wanted.find(name)) is not None}
    positions = _positions(rows.table, settings.arms, rows["arm"], arms)
    return History(rows.table, arms, positions, rows["outcome"], contexts, values)


def _positions(table: Table, labels: list[str], codes: np.ndarray, arms: Sequence[Hashable]) -> np.ndarray:
    spelt = ArmNames(map(as_label, arms))
    places = [spelt.find(as_label(label)) for label in labels]
    for code, label in enumerate(labels):
        if places[code] is None and (codes == code).any():
            advice = suggestion(label, map(str, arms))
            raise table.error(int((codes == code).argmax()), f"unknown arm {label!r}. {advice}")
    return np.array([-1 if place is None else place for place in places])[codes]
