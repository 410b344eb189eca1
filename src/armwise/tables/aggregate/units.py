"""Tables with a row for each unit: its outcome, and what that outcome is called."""

import numpy as np

from armwise.errors import Choice, InputError, Question
from armwise.naming import mention
from armwise.tables.aggregate.blanks import settle_blanks
from armwise.tables.aggregate.cells import Cells
from armwise.tables.aggregate.measures import CODES_AMONG_NUMBERS
from armwise.tables.aggregate.rows import Rows
from armwise.tables.columns import names
from armwise.tables.columns.direction import Direction, direction_of
from armwise.tables.columns.names import EACH_COLUMN, is_named
from armwise.tables.columns.roles import Roles
from armwise.tables.options import Options, is_none
from armwise.tables.sums import Kind
from armwise.tables.values.distinct import as_label, is_text
from armwise.tables.values.numbers import Floats

_NOT_FLAGS = ("purchase", "conversion", "click")  # These may also be amounts or counts.
_CODES_AMONG_FLAGS = (-9, -99, -999, 9, 77, 88, 98, 99, 888, 999, 9999)


def read_outcomes(rows: Rows, roles: Roles, options: Options) -> Kind:
    if not roles.unit and options.success is None:
        _refuse_events(rows, roles)
    rows["outcome"] = rows.table.outcomes(roles.reward, options.success, options.blank == "unknown")
    if roles.frequency:
        rows["frequency"] = times = rows.table.numbers(roles.frequency, blanks=True, whole=True)
        rows.refuse((times < 0) | (times % 1 > 0), f"{roles.frequency!r} is {{}}. Give a whole number of units.", times)
        rows.leave_out(np.isnan(times), f"{roles.frequency!r} is blank")
    if roles.denominator:
        rows["outcome"] = np.nan_to_num(rows["outcome"])
    before = rows.table.count()
    settle_blanks(rows, "outcome", roles.reward, options)
    outcome = rows["outcome"]
    some = outcome[outcome != 0]
    if (some == 1).all():
        return "binary"
    if before >= 20 and not names.mentions(roles.reward, names.MONEY):
        _refuse_codes(rows, roles, some)
    if _is_flag(roles.reward) and before > 100:
        advice = f"Correct it; or, if two other codes are used, name the one for success with {mention('success')}."
        rows.refuse((outcome != 0) & (outcome != 1), f"{roles.reward!r} is {{}}, not 0 or 1. {advice}", outcome)
    return kind_of(some, roles.reward)


def kind_of(outcome: Floats, column: str) -> Kind:
    if ((outcome == 0) | (outcome == 1)).all():
        return "binary"
    whole = outcome.min() >= 0 and (outcome == np.floor(outcome)).all()
    return "count" if whole and not names.mentions(column, names.MONEY) else "continuous"


def read_direction(rows: Rows, roles: Roles, options: Options, kind: Kind) -> Direction:
    """What the outcome's column, and the label that counts as 1, say about which way is better."""
    outcome, label = rows["outcome"], options.success
    if label is None and kind == "binary" and outcome[first := int(outcome.argmax())]:
        label = rows.table.frame[roles.reward][first]
    spend = kind != "binary" and is_named(roles.reward, ("spend",))
    if spend and rows.table.count(outcome != 0) < rows.table.count() / 2:
        return Direction(roles.reward, False)  # What most units have none of is a customer's spend, not a budget.
    column = None if roles.reward == EACH_COLUMN else roles.reward
    label = None if label is None else as_label(label)
    negative = kind != "binary" and (outcome.sum() if rows.weights is None else outcome @ rows.weights) < 0
    return direction_of(column, label, options.success is not None, bool(negative))


def may_be_coded(column: str, low: float, high: float) -> bool:
    """Whether outcomes with these extremes could hold what `read_outcomes` refuses."""
    beyond_flag = _is_flag(column) and (low < 0 or high > 1)
    return bool((low, high) == (1, 2) or {low, high} & {*_CODES_AMONG_FLAGS} or beyond_flag)


def _is_flag(column: str) -> bool:
    return is_named(column, names.FLAGS) and not is_named(column, _NOT_FLAGS)


def _refuse_events(rows: Rows, roles: Roles) -> None:
    """Where a unit has a row for its view and another for its purchase, the purchase is not one more trial."""
    cells = rows.table.sample(roles.reward)
    if is_text(cells) and (
        seen := names.named(cells.drop_nulls().unique().head(3).to_list(), (*names.EXPOSURES, *names.VIEWS))
    ):
        raise InputError(
            f"In {rows.table.name}, {roles.reward!r} lists events such as {seen[0]!r}, so a unit may have several "
            f"rows. Name its identifier with {mention('unit')}, or give columns of trials and successes, or name "
            f"the label of success with {mention('success')} if each unit is counted once."
        )


def _refuse_codes(rows: Rows, roles: Roles, some: Floats) -> None:
    """Stops at numbers that are codes and not amounts: 1 and 2 for yes and no, or 99 for unknown."""
    outcome, name = rows["outcome"], roles.reward
    others = some[some != 1]
    if len(some) == len(outcome) > len(others) and (others == 2).all() and not names.mentions(name, names.RATINGS):
        raise Question(
            f"In {rows.table.name}, {name!r} holds 1 and 2, and one of them must count as 1.",
            Choice("success", "1"),
            Choice("success", "2"),
        )
    if len(some) < len(outcome) and rows.table.count(outcome == 1) >= 3 and np.isin(others, _CODES_AMONG_FLAGS).all():
        codes = others
    else:
        codes = negative if np.isin(negative := others[others < 0], CODES_AMONG_NUMBERS).all() else others[:0]
    if len(codes):
        problem = f"{name!r} is {{}}, which looks like a code for an unknown outcome. Leave such cells blank."
        rows.refuse(np.isin(outcome, codes), problem, outcome)


def refuse_totals(rows: Rows, cells: Cells, roles: Roles, options: Options, columns: list[str]) -> None:
    """Stops where each arm has one row a period, which is then a total whose trials were not found."""
    if is_none(options.trials) or roles.unit or roles.frequency:
        return
    totalled = is_named(roles.reward, (*names.SUCCESSES, *names.FLAGS, *names.MONEY)) or roles.reward == EACH_COLUMN
    alone = cells.count.max() == 1 and (totalled or "period" not in rows.values)
    # Counts of successes that are never 0 or 1 belong to groups, such as a row for each arm and device.
    grouped_rows = is_named(roles.reward, names.SUCCESSES) and np.quantile(rows["outcome"][:1000], 0.1) > 5
    if grouped_rows and rows.table.copies is not None:  # A few of these rows may stand for most units.
        grouped_rows = rows.table.count(rows["outcome"] <= 5) < rows.table.count() / 10
    if alone or grouped_rows:
        others = [column for column in columns if column not in roles.columns().values()]
        raise Question(
            f"In {rows.table.name}, {roles.reward!r} looks like a total, but no column gives the number of trials.",
            *(Choice("trials", column) for column in others if column not in roles.calendar),
            Choice("trials", "none", "if each row is one unit"),
        )
