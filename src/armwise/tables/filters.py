"""Keeps the rows that meet the conditions of `--where`."""

import operator
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from armwise import naming
from armwise.arms import ArmNames
from armwise.choices import DateOrder
from armwise.errors import Choice, InputError, Question, suggestion
from armwise.naming import mention
from armwise.tables.columns import names
from armwise.tables.options import each_of
from armwise.tables.sources.lazy import among, collected, lazy_table, library, remote_frame, tally
from armwise.tables.table import SAMPLE, Compact, Plan, Table, kept
from armwise.tables.values.dates import PLAIN_ISO
from armwise.tables.values.distinct import Distinct, as_label, is_text

Marks = TypeVar("Marks", NDArray[np.bool_], pl.Expr)
_CONDITION = re.compile(r"(.+?)\s*(!=|<=|>=|==?|<|>)\s*(.*)", re.S)
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_STAGE = r"([ _-]?(test|experiment|period|launch|treatment|intervention|exposure))?"
_BEFORE = re.compile(rf"(pre|before|prior|baseline){_STAGE}", re.I)
_AFTER = re.compile(rf"(post|after|during|test|experiment|follow[ _-]?up|endline|week ?\d+){_STAGE}", re.I)


@dataclass(frozen=True)
class _Condition:
    column: str
    sign: str
    value: str

    def __str__(self) -> str:
        return f"{self.column}{self.sign}{self.value}"

    @property
    def is_dated(self) -> bool:
        return bool(PLAIN_ISO.fullmatch(self.value))

    def bound(self) -> datetime | float:
        try:
            return datetime.fromisoformat(self.value) if self.is_dated else float(self.value)
        except ValueError:
            complaint = f"compares with a number or a date such as 2024-03-31; got {self.value!r}."
            raise InputError.about("where", complaint) from None


def ask_about_rows_before_test(table: Table, where: str | Sequence[str] | None, taken: Collection[str | None]) -> None:
    """Rows marked `pre` beside others marked `post` show no effect of any arm."""
    settled = {*taken, *(_parsed(table, text).column for text in each_of(where))}
    for column in table.columns[:200]:
        if column in settled or not is_text(table.head[column]):
            continue
        stages = table.sample(column).drop_nulls().unique(maintain_order=True).cast(pl.String)
        if len(stages) > 12 or not any(_BEFORE.fullmatch(label) or _AFTER.fullmatch(label) for label in stages):
            continue
        labels = table.overview[column].drop_nulls().unique(maintain_order=True).cast(pl.String).to_list()
        before = [label for label in labels if _BEFORE.fullmatch(label)]
        if before and any(map(_AFTER.fullmatch, labels)):
            raise Question(
                f"In {table.name}, the rows whose {column!r} is {before[0]!r} may be from before the test.",
                Choice("where", f"{column}!={before[0]}", "to leave them out"),
                Choice("where", f"{column}={','.join(labels)}", "if the arms already differed then"),
            )


def filtered(table: Table, where: str | Sequence[str] | None, dates: DateOrder | None = None) -> Table:
    """The rows that meet every condition. A large file is filtered when it is loaded."""
    conditions = [_parsed(table, text) for text in each_of(where)]
    if not conditions:
        return table

    if (frame := remote_frame(table)) is not None:
        return _filtered_in_place(table, frame, conditions, dates)

    def applied(loaded: Table) -> Table:
        keep, shown = _meeting(loaded, conditions, dates), names.listed(conditions)
        if not keep.any():
            raise InputError(f"No row of {table.name} meets {shown}. Check {mention('where')}.")
        loaded.note(f"Kept {loaded.count(keep):,} of {names.counted(loaded.count(), 'row')}: those with {shown}.")
        return loaded.where(keep)

    if (loader := table.loader) is None:
        return applied(table)

    def load(plan: Plan | None) -> Table:
        if plan is None:
            return applied(loader(None))
        # A condition sees its cells whole, and they are cut down afterwards.
        columns = {condition.column for condition in conditions}
        # Equal rows may load as one only where the plan allowed it: a unit's rows must stay apart.
        few = {column: table.has_few_values(column) and (column not in plan or plan[column].few) for column in columns}
        raw = {column: Compact(pl.String(), few=few[column]) for column in columns}
        loaded = applied(loader({**plan, **raw}))
        return replace(loaded, head=loaded.head.with_columns(kept({c: plan[c] for c in columns if c in plan})))

    first = replace(table, loader=None, further_rows=None, notes=[])
    try:
        first = first.where(_meeting(first, conditions, dates))
    except InputError:
        return load(None)  # What the first rows leave open, the others may settle.
    return replace(first, loader=load, notes=table.notes) if len(first) >= SAMPLE / 5 else load(None)


def _filtered_in_place(
    table: Table, frame: pl.LazyFrame, conditions: list[_Condition], dates: DateOrder | None
) -> Table:
    """Numbers and times are compared in the query. Labels are read as in a file, and the query names those to keep."""
    ex, types = library(frame), frame.collect_schema()

    def meets(condition: _Condition) -> pl.Expr:
        column = condition.column
        if types[column].is_temporal() and condition.is_dated:
            cells = ex.col(column).cast(ex.Datetime)
            cells = cells if ":" in condition.value else cells.dt.truncate("1d")
        elif types[column].is_numeric() and re.fullmatch(r"[-+]?\d*\.?\d+", condition.value):
            cells = ex.col(column).cast(ex.Float64).fill_nan(None)
        else:
            labels = tally(frame, [column], table)
            return among(frame, column, labels.frame[column].filter(_meets(labels, condition, dates)).to_list())
        found = ~cells.is_null() & _COMPARE[condition.sign.removeprefix("!")](cells, condition.bound())
        return ~found if condition.sign == "!=" else found

    shown, kept_rows = names.listed(conditions), frame.filter(*_alternatives(conditions, meets))
    if not collected(kept_rows.head(1)).height:
        raise InputError(f"No row of {table.name} meets {shown}. Check {mention('where')}.")
    table.note(f"Kept the rows with {shown}.")
    return lazy_table(kept_rows, table)


def _parsed(table: Table, text: str) -> _Condition:
    if not (match := _CONDITION.fullmatch(text.strip())):
        complaint = f"takes a condition such as country=US, country!=US or day>3; got {text!r}."
        if naming.label("where").startswith("--"):
            complaint += " Put one with < or > in quotes, or the shell takes it for a file."
        raise InputError.about("where", complaint)
    column = names.look_up(match[1], table.columns, table.name)
    return _Condition(column, match[2].replace("==", "="), re.sub(r"""^(["'])(.*)\1$""", r"\2", match[3]))


def _meeting(table: Table, conditions: list[_Condition], dates: DateOrder | None) -> NDArray[np.bool_]:
    return np.asarray(np.all(_alternatives(conditions, lambda condition: _meets(table, condition, dates)), axis=0))


def _alternatives(conditions: list[_Condition], meets: Callable[[_Condition], Marks]) -> list[Marks]:
    """Several values for one column are alternatives; all other conditions must hold together."""
    groups: dict[str | int, Marks] = {}
    for at, condition in enumerate(conditions):
        group = condition.column if condition.sign == "=" else at
        groups[group] = groups[group] | meets(condition) if group in groups else meets(condition)
    return list(groups.values())


def _meets(table: Table, condition: _Condition, dates: DateOrder | None) -> NDArray[np.bool_]:
    compare = _COMPARE[condition.sign.removeprefix("!")]
    if condition.is_dated:
        bound, times = np.array(condition.bound(), "datetime64[us]"), table.times(condition.column, dates)
        # A date stands for its whole day.
        found = compare(times if ":" in condition.value else times.astype("datetime64[D]"), bound)
    elif condition.sign in ("=", "!="):
        found = _has_label(table, condition)
    else:
        limit = condition.bound()
        found = compare(table.numbers(condition.column, blanks=True), limit)
    return np.asarray(~found if condition.sign == "!=" else found)


def _has_label(table: Table, condition: _Condition) -> NDArray[np.bool_]:
    with table.reading(condition.column):
        distinct = Distinct.of(table.frame[condition.column])
    texts = [as_label(value) for value in distinct.values]
    folded = [text.casefold() for text in texts]
    known = ArmNames(dict.fromkeys(folded))
    wanted = set()
    for value in [condition.value] if known.find(condition.value) is not None else condition.value.split(","):
        if (at := known.find(value)) is not None:
            wanted.add(known.arms[at])
        # A value to leave out may be absent from this export, but a near miss is a slip.
        elif "Did you" in (advice := suggestion(value, texts[:5000])) or condition.sign == "=":
            raise InputError(f"No row of {table.name} has {value!r} in {condition.column!r}. {advice}")
    return distinct.spread([text in wanted for text in folded], bool)
