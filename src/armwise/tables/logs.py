"""Reads a table with a row for each decision, for `evaluate` and `Bandit.from_history`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from armwise.errors import Choice, InputError, Question
from armwise.metrics import Metric, Metrics
from armwise.tables.aggregate import keys, membership, units
from armwise.tables.aggregate.repeats import drop_before_exposure, merge_repeats
from armwise.tables.aggregate.rows import Rows
from armwise.tables.columns import names
from armwise.tables.columns.contents import holds_dates
from armwise.tables.columns.direction import Direction
from armwise.tables.columns.finding import find_arm, find_outcome, free_columns, named_arm
from armwise.tables.columns.roles import Roles, find_events, find_period
from armwise.tables.columns.units import check_unit, find_unit
from armwise.tables.options import Options
from armwise.tables.sources.vowpal_wabbit import VowpalWabbitLog
from armwise.tables.table import Compact, Plan, Table
from armwise.tables.values.distinct import categories


@dataclass(frozen=True)
class Decisions:
    rows: Rows
    """With each decision's `arm` and `outcome`."""
    direction: Direction
    loaded: Table
    """Every row, with those that were left out."""


def log_roles(table: Table, options: Options, context: Sequence[str], others: Sequence[str] = ()) -> Roles:
    """The columns of the arm, the reward and the unit. The `context` and the `others` have roles already."""
    if isinstance(table, VowpalWabbitLog):
        options = replace(options, arm=options.arm or table.columns[0], reward=options.reward or table.columns[1])
    # A feature may have a usual name, such as `income` or `group`, and is not meant for all that.
    taken = [column for column in (*context, *others) if names.key(column) not in ("arm", "reward")]
    arm = named_arm(table, options, (*names.ARM, "action"), taken) or find_arm(table, options, taken)
    roles = Roles(arm, find_outcome(table, options, [arm, *taken]))
    for column in {arm, roles.reward} & {*context}:
        raise InputError(
            f"{column!r} was not known when the arm was chosen. Give as context only what was known before."
        )
    free = free_columns(table, options, [arm, roles.reward, *context, *others])
    sessions = [] if options.unit else names.named(free, ("session",))
    if isinstance(table, VowpalWabbitLog):
        free = [column for column in free if not column.startswith("_label")]  # These restate the arm.
    roles.unit = find_unit(table, options, arm, free) or next(iter(sessions), None)
    check_unit(table, roles.unit, options.aggregate)
    period = find_period(table, replace(options, pooled=True), free)
    roles.period = period if period and (holds_dates(table, period, True) or table.is_numeric(period)) else None
    find_events(table, roles, [column for column in free if column not in (roles.period, roles.unit)])
    if not (roles.event or roles.event_time or options.aggregate == "last"):
        roles.period = None
    return roles


def column_plan(table: Table, numeric: Sequence[str] = (), labels: Sequence[str] = ()) -> Plan:
    """How to load these columns of a large file. A `numeric` one that turns out to hold text stays text."""
    plan = {column: Compact(pl.Float64() if table.loads_as_numbers(column) else pl.String()) for column in numeric}
    return plan | {column: Compact(categories()) for column in labels}


def read_log(table: Table, roles: Roles, options: Options, further: Plan) -> Decisions:
    """Of a large file, only the columns with roles and the `further` ones are loaded."""
    texts = filter(None, (roles.unit, roles.period, roles.event, roles.event_time, roles.reward))
    plan = {column: Compact(pl.String()) for column in texts} | {**further}
    plan |= column_plan(table, [roles.reward] if options.success is None else [], [roles.arm])
    rows = Rows(loaded := table.load(plan))
    single = Roles(roles.arm, roles.reward)  # Each row is read as a decision of its own.
    keys.read_arms(rows, single, options)
    membership.settle(rows, options, planned_split=False)
    rows.drop_unused("arm")
    direction = units.read_direction(rows, single, options, units.read_outcomes(rows, single, options))
    if isinstance(table, VowpalWabbitLog) and roles.reward == table.columns[1]:
        direction = Direction(roles.reward, minimize=True)
    if roles.period and holds_dates(table, roles.period, True):
        rows.spans = {roles.period: (0, 0)}  # A log has no periods, so this only says that its times are dates.
    drop_before_exposure(rows, roles, options)
    return Decisions(rows, direction, loaded)


def merge_units(decisions: Decisions, roles: Roles, options: Options) -> None:
    """Makes one decision of each unit's rows, with the probability and context of the first."""
    rows = decisions.rows
    if options.aggregate == "any":
        rows["outcome"] = (rows["outcome"] != 0).astype(float)
    try:
        merge_repeats(rows, roles, options, decisions.direction.name or "", Metrics(Metric(roles.reward)))
    except Question as question:
        if question.option != "aggregate":
            raise
        raise Question(question.doubt, *question.choices, Choice("unit", "none", "if each row is a decision")) from None
    rows.drop_unused("arm")
