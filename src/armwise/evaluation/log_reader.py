"""A user's table as a log. A probability is read or stated, and never assumed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from armwise.arms import fraction, per_arm
from armwise.errors import InputError, number
from armwise.evaluation.arm_columns import columns_by_arm
from armwise.evaluation.export_log import export_log
from armwise.evaluation.log import Array, Log
from armwise.evaluation.units import repeated_units
from armwise.models.context_tables import context_names, read_contexts, read_stored
from armwise.naming import mention
from armwise.tables import Table
from armwise.tables.aggregate import membership
from armwise.tables.aggregate.rows import Rows
from armwise.tables.columns import names
from armwise.tables.columns.roles import Roles
from armwise.tables.export import is_export, open_export
from armwise.tables.filters import filtered
from armwise.tables.logs import column_plan, log_roles, merge_units, read_log
from armwise.tables.options import Options, is_none
from armwise.tables.sources.vowpal_wabbit import VowpalWabbitLog
from armwise.tables.table import Compact

MOST_ARMS = 100_000
MOST_POSITIONS = 100
SMALLEST_PROBABILITY = 1e-50  # So that squared weights stay finite.
PROBABILITY = (*names.PROBABILITY, "action probability", "arm probability", "logging probability", "p score")


@dataclass(frozen=True)
class LogColumns:
    """What an evaluation needs from the log, beside each row's arm and reward."""

    probability: str | float | Mapping[Any, float] | None
    context: str | Sequence[str] | None
    typed: bool  # The source is a data frame.
    labels: Sequence[str]  # Further columns to load as text.
    mentioned: Sequence[str]  # Further columns to load, alone or as `NAME:ARM`.
    position: str | None = None


def as_log(table: Table, options: Options, wanted: LogColumns) -> Log:
    context = context_names(table, wanted.context)
    own_columns = is_export(table, replace(options, period=None, unit=None))  # Neither changes what a row is.
    if own_columns and wanted.probability in (None, "probability"):
        log = _read_export(table, options, wanted, context)
        if wanted.context is None and log.table.frame["context"].count():
            context = ["context"]
        return replace(log, contexts=read_stored(log.table, context, wanted.typed)) if context else log
    context = list(dict.fromkeys(str(table.column(name)) for name in context))
    log = _read_plain(filtered(table, options.where, options.dates), options, wanted, context)
    return replace(log, contexts=read_contexts(log.table, context, wanted.typed)) if context else log


def _read_export(table: Table, options: Options, wanted: LogColumns, context: list[str]) -> Log:
    ranked = ["position", "among", "unit", "ranking"] if "among" in table.columns else []
    texts = _beginning(table, ["context", *context, *wanted.mentioned, *wanted.labels])
    plan = {column: Compact(pl.String()) for column in texts}
    export = open_export(table, options, plan | {**column_plan(table, _beginning(table, ["probability", *ranked]))})
    export.rows["probability"] = _logged_probabilities(export.rows, "probability")
    log = export_log(export, options)
    if not ranked:
        return log
    # The places of one list are drawn together, even where its unit has no name.
    owners = ["ranking"] if options.unit is not None and is_none(options.unit) else ["unit", "ranking"]
    frame = log.table.frame.select(unit=pl.coalesce(pl.col(owners).cast(pl.String)))
    units = repeated_units(replace(log.table, head=frame, loader=None), "unit", True)
    return replace(log, units=units, position=_positions(log.table, "position", True))


def _beginning(table: Table, starts: Sequence[str]) -> list[str]:
    keys = tuple(names.key(start) for start in starts)
    return [column for column in table.columns if names.key(column).startswith(keys)]


def _read_plain(table: Table, options: Options, wanted: LogColumns, context: list[str]) -> Log:
    probability = _probability_column(table, wanted.probability)
    position = _position_column(table, wanted.position, [options.arm, options.reward, *context])
    numeric = _beginning(table, [*filter(None, [probability, position]), *wanted.mentioned])
    labels = [str(table.column(name)) for name in wanted.labels]
    # A column such as `target:A` belongs to the target, but `target_group` may still be the arm.
    own = [*map(names.key, filter(None, [probability, position, *wanted.mentioned]))]
    others = [column for column in numeric if names.key(column.partition(":")[0]) in own]
    roles = log_roles(table, options, context, [*others, *(column for column in labels if column != options.arm)])
    if len({roles.arm, roles.reward, probability}) < 3:
        raise InputError(
            f"{mention('arm')}, {mention('reward')} and {mention('probability')} must be three different columns. "
            "Check their names."
        )
    trials = names.named(set(table.columns) - {*context, roles.arm, roles.reward, roles.unit or ""}, names.TRIALS)
    decisions = read_log(table, roles, options, column_plan(table, [*numeric, *context, *trials], labels))
    rows = decisions.rows
    _refuse_totals(rows, roles.reward, trials)
    if options.aggregate:
        merge_units(decisions, roles, options)
    _sort_arms(rows, roles.arm)
    arms = tuple(rows.labels["arm"])
    if probability:
        rows["probability"] = _logged_probabilities(rows, probability)
        if options.exclude:
            staying = _share_not_excluded(decisions.loaded, roles, probability, options)
            rows["probability"] = rows["probability"] / staying
    else:
        rows["probability"] = _stated_probabilities(wanted.probability, arms, bool(options.exclude))[rows["arm"]]
    minimize = decisions.direction.settle(options.minimize, table.name)
    if options.minimize is None and decisions.direction.note:
        rows.table.note(decisions.direction.note)

    source = f"probability {probability!r}" if probability else "the probabilities as stated"
    count = names.counted(len(rows["arm"]), "decision")
    rows.table.notes.insert(0, f"Read {count}: arm {roles.arm!r}, reward {roles.reward!r}, {source}.")
    by_arm = columns_by_arm(rows.table, probability, arms) if probability else {}
    every = rows.table.matrix([by_arm[name] for name in arms], blanks=True) if {*arms} <= {*by_arm} else None
    units = repeated_units(rows.table, roles.unit, options.unit is not None) if roles.unit else None
    log = Log(rows.table, arms, rows["arm"], rows["outcome"], rows["probability"], every, minimize=minimize)
    places = _positions(rows.table, position, wanted.position is not None) if position else None
    return replace(log, units=units, position=places)


def _position_column(table: Table, given: str | None, taken: Sequence[str | None]) -> str | None:
    if given is not None:
        return None if is_none(given) else table.column(given)
    if "position" in map(names.key, filter(None, taken)):
        return None
    usual = [column for column in table.columns if names.key(column) == "position"]
    return next(filter(table.is_numeric, usual), None)


def _positions(table: Table, column: str, named: bool) -> Array | None:
    """None where all rows have one position, or where a column that nobody named holds something else."""
    positions = table.numbers(column, blanks=True)
    found = np.unique(positions)
    if (found % 1 == 0).all() and len(found) <= MOST_POSITIONS:
        return positions if len(found) > 1 else None
    if named:
        raise InputError(
            f"{column!r} must give each row's place in its list: one of at most {MOST_POSITIONS} whole numbers."
        )
    return None


def _share_not_excluded(table: Table, roles: Roles, probability: str, options: Options) -> float:
    """The share of the draws that went to the arms that stay, whose probabilities must then add up to 1.

    An excluded row whose probability is blank or 1 was in no draw with them.
    """
    rows = Rows(replace(table, notes=[]))
    rows.label("arm", *rows.table.labels(roles.arm, blank=("",)))
    rows["drawn"] = rows.table.numbers(probability, blanks=True) < 1
    drawn = int(rows["drawn"].sum())
    membership.exclude(rows, options)
    return len(rows["arm"]) / (len(rows["arm"]) + drawn - int(rows["drawn"].sum()))


def _sort_arms(rows: Rows, column: str) -> None:
    found = rows.labels["arm"]
    if len(found) > MOST_ARMS:
        raise InputError(
            f"{column!r} holds {len(found):,} arms, and the limit is {MOST_ARMS:,}. Check {mention('arm')}."
        )
    order = sorted(range(len(found)), key=lambda at: names.natural(found[at]))
    rows.label("arm", [found[at] for at in order], np.argsort(order).astype(np.int32)[rows["arm"]])


def _is_per_arm(given: object) -> bool:
    return isinstance(given, Mapping) or (isinstance(given, str) and ("=" in given or "," in given))


def _probability_column(table: Table, given: Any) -> str | None:
    """None where the user states the probabilities."""
    if given is None and isinstance(table, VowpalWabbitLog):
        return table.columns[2]
    if given is None:
        if not names.named(table.columns, PROBABILITY):
            raise InputError(
                f"No column of {table.name} gives the probability with which each row's arm was chosen, and it cannot "
                f"be assumed. Name one of {names.listed(table.columns, 'or')} with {mention('probability')}; or, if "
                f"the split was fixed, state it: {mention('probability', '1/3')}, or "
                f"{mention('probability', 'A=0.9,B=0.1')}."
            )
        return table.column(None, PROBABILITY, "probability")
    if not isinstance(given, str | Real | Mapping):
        raise InputError.about(
            "probability", "is a column's name, a number or a dict by arm. Add the values to the log."
        )
    if isinstance(given, str) and (given in table.columns or not (_is_per_arm(given) or re.match(r"\s*[-.\d]", given))):
        return table.column(given)
    return None


def _logged_probabilities(rows: Rows, column: str) -> Array:
    probabilities = rows.table.numbers(column, blanks=True)
    rows.refuse(np.isnan(probabilities), f"{column!r} is blank, and a probability is never assumed. Fill it in.")
    advice = "If these are percentages, divide them by 100." if 1 < probabilities.max() <= 100 else "Correct it."
    rows.refuse(probabilities > 1, f"{column!r} is {{}}, but a probability lies in (0, 1]. {advice}", probabilities)
    problem = f"{column!r} is {{}}, but the probability of an arm that was chosen lies in (0, 1]."
    rows.refuse(probabilities < SMALLEST_PROBABILITY, f"{problem} Log it without rounding.", probabilities)
    return probabilities


def _stated_probabilities(given: Any, arms: Sequence[str], some_excluded: bool) -> Array:
    each = per_arm("probability", given, arms) if _is_per_arm(given) else [fraction("probability", given)]
    probabilities = [number("probability", one, SMALLEST_PROBABILITY if one > 0 else 0, 1, above=True) for one in each]
    stated = np.broadcast_to(probabilities, len(arms))
    if stated.sum() > 1.03:
        raise InputError.about(
            "probability", f"gives the {len(arms):,} arms {stated.sum():.3g} in all. It cannot pass 1."
        )
    return stated / stated.sum() if some_excluded else stated


def _refuse_totals(rows: Rows, column: str, trials: list[str]) -> None:
    if rows["outcome"].max() > 1 and names.is_named(column, names.SUCCESSES):
        for size in filter(rows.table.is_numeric, trials):
            if (rows["outcome"] <= rows.table.numbers(size, blanks=True)).all():
                raise InputError(
                    f"The rows of {rows.table.name} are totals: {column!r} out of {size!r}. "
                    "Give a log with one row for each decision, or use `armwise analyze`."
                )
