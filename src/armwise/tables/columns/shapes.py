"""Brings every layout to one: a table in which a column names the arm."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from armwise.errors import Choice, InputError
from armwise.naming import mention
from armwise.tables.columns import names
from armwise.tables.columns.contents import holds_outcomes, is_id
from armwise.tables.columns.finding import evident_arm, free_columns, look_like_arms, named_arm, no_arm
from armwise.tables.columns.names import EACH_COLUMN, is_named, listed, named
from armwise.tables.columns.roles import find_period
from armwise.tables.options import Options, is_none
from armwise.tables.sources.header import unique_names
from armwise.tables.table import FILE_SHIFT, Plan, Table, kept
from armwise.tables.values.distinct import as_label, is_text

_MEASURES = (
    *names.ANY_TRIALS,
    *names.REWARD,
    *names.FAILURES,
    *names.RATE,
    *names.MEAN,
    *names.VARIANCE,
    *names.DEVIATION,
)


def with_arm_column(tables: Sequence[Table], options: Options) -> tuple[Table, str]:
    for table in tables:
        if not table.has_header and options.arm is None:
            raise InputError(f"The first row of {table.name} holds data. Add a row above it that names the columns.")
    return _from_one(tables[0], options) if len(tables) == 1 else _from_several(tables, options)


def _from_one(table: Table, options: Options) -> tuple[Table, str]:
    if options.arm == "columns" and "columns" not in table.columns:
        options = replace(options, arm=None)
        if reshaped := _from_arm_columns(table, options, free_columns(table, options)):
            return reshaped, reshaped.columns[0]
        raise InputError(
            f"{mention('arm', 'columns')} needs two columns of like outcomes. {table.name} has {listed(table.columns)}."
        )
    free = free_columns(table, options)
    if len(table.columns) == 1 and len(named(table.columns[0].split(), names.KNOWN)) > 1:
        raise InputError(f"In {table.name}, only spaces separate the columns. Use commas, semicolons or tabs.")
    measured = options.reward or named(free, _MEASURES)
    # Columns called `control` and `treatment` are arms themselves.
    side_by_side = options.arm is None and not measured and named(free, ("control", "baseline"))
    if not side_by_side and (arm := named_arm(table, options, names.ARM)):
        return table, arm
    if reshaped := _from_measure_rows(table) or _from_measure_columns(table):
        return reshaped, reshaped.columns[0]
    if not side_by_side and (arm := evident_arm(table, options)):
        return table, arm
    if measured or not (reshaped := _from_arm_columns(replace(table, notes=[]), options, free)):
        raise no_arm(table, options)
    arms = reshaped.head.to_series().unique_counts()
    titles = reshaped.head.to_series().unique().cast(pl.String).to_list()
    numbered = len({re.sub(r"\d+$|(?<=[\W_])\w$|(?<=[a-z])[A-Z]$", "", title) for title in titles}) == 1
    if not (numbered or look_like_arms(titles) or arms.n_unique() > 1):
        raise no_arm(table, options, titles, [Choice("arm", "columns", "if each column holds one arm's outcomes")])
    return replace(reshaped, notes=[*table.notes, *reshaped.notes]), reshaped.columns[0]


def _stacked(table: Table, parts: dict[str, pl.DataFrame], rows: Sequence[np.ndarray], note: str) -> Table:
    """One part under another, with a first column for their names."""
    title = unique_names([*next(iter(parts.values())).columns, "arm"])[-1]
    arms = pl.Enum(list(parts))
    frames = [part.select(pl.lit(arm, arms).alias(title), pl.all()) for arm, part in parts.items()]
    table.note(note)
    return replace(table.whole, head=_joined(frames), rows=np.concatenate(rows))


def _joined(frames: list[pl.DataFrame]) -> pl.DataFrame:
    types = defaultdict(list)
    for frame in frames:
        for column, dtype in frame.schema.items():
            types[column].append(dtype)
    common = {}
    for column, found in types.items():
        if any(dtype != found[0] for dtype in found):
            numeric = all(dtype.is_numeric() or dtype in (pl.Boolean, pl.Null) for dtype in found)
            common[column] = pl.Float64() if numeric else pl.String()
    alike = [frame.cast({column: common[column] for column in frame.columns if column in common}) for frame in frames]
    return pl.concat(alike, how="diagonal")


def _from_measure_rows(table: Table) -> Table | None:
    """Arms across the top, and `visitors` and `conversions` down the side."""
    if table.loader or not 2 <= len(table) <= 30 or len(table.columns) < 3 or not is_text(table.head.to_series()):
        return None
    measures = [as_label(cell) for cell in table.head.to_series()]
    if not named(measures, names.ANY_TRIALS) or len(named(measures, _MEASURES)) < 2:
        return None
    titles = unique_names(measures)
    parts = {arm: table.head.select(arm).cast(pl.String).transpose(column_names=titles) for arm in table.columns[1:]}
    row = table.rows[measures.index(named(measures, names.ANY_TRIALS)[0])]
    return _stacked(table, parts, [np.array([row])] * len(parts), "Each column is an arm, and each row a measure.")


def _from_measure_columns(table: Table) -> Table | None:
    """Columns such as `A visitors`, `A conversions`, `B visitors` and `B conversions`."""
    arms: dict[str, dict[str, str]] = defaultdict(dict)
    for column in table.columns:
        if not is_named(column, _MEASURES) and (split := _arm_and_measure(column)):
            arms[split[0]][split[1].casefold()] = column
    shared = [measure for measure in next(iter(arms.values()), {}) if all(measure in own for own in arms.values())]
    if len(arms) < 2 or not shared or named(table.columns, names.REWARD):
        return None
    used = {column for own in arms.values() for column in own.values()}
    rest = [column for column in table.columns if column not in used and not is_named(column, _MEASURES)]
    parts = {
        arm: table.frame.select(*rest, *(pl.col(own[measure]).alias(measure) for measure in shared))
        for arm, own in arms.items()
    }
    note = f"Each arm has its own columns, for {listed(shared)}."
    return _stacked(table, parts, [_numbers(table.whole.rows)] * len(parts), note)


def _arm_and_measure(column: str) -> tuple[str, str] | None:
    splits = []
    for gap in re.finditer(r"[\s_:/(\[-]+|\.(?!\d)|(?<=[a-z])(?=[A-Z])", column):
        left, right = column[: gap.start()], column[gap.end() :].rstrip(")]")
        splits += [pair for pair in [(left, right), (right, left)] if pair[0] and is_named(pair[1], _MEASURES)]
    return max(splits, key=lambda pair: len(pair[1]), default=None)


def _from_arm_columns(table: Table, options: Options, free: list[str]) -> Table | None:
    """A column of outcomes for each arm."""
    period = find_period(table, options, free)
    rest = [column for column in table.columns if column == period or column not in free]
    arms = [
        column
        for column in free
        if not (column == period or is_named(column, (*names.UNIT, *names.PERIOD, "t", "step", "trial")))
        and not (is_id(column) and (column != "1" or _counts_up(table, column)))
        and not _counts_up(table, column)
        and holds_outcomes(table, column)
        and table.sample(column).count()
    ]
    if len(arms) < 2:
        return None
    binary = [table.sample(arm).drop_nulls().n_unique() <= 2 for arm in arms]
    if any(binary) and any(table.sample(arm).n_unique() > 20 for arm in arms) and table.head.height > 100:
        return None  # Measures of different kinds, in a table that has lost its arm column.
    if not period:
        _refuse_bare_counts(table, arms)
    table = _without_sums(table, arms)
    parts, rows = {}, []
    for arm in arms:
        length = table.frame[arm].is_not_null().arg_true()[-1] + 1  # A shorter column has no blank outcomes.
        parts[arm] = table.frame.head(length).select(*rest, pl.col(arm).alias(EACH_COLUMN))
        rows.append(_numbers(table.whole.rows[:length]))
    return _stacked(table, parts, rows, "Each column is an arm.")


def _refuse_bare_counts(table: Table, arms: list[str]) -> None:
    """`{"A": (50, 1000), "B": (70, 1000)}` holds successes and trials, not two outcomes for each arm."""
    if table.head.height == 2:
        low, high = sorted(table.head.select(arms).cast(pl.Float64, strict=False).to_numpy(), key=np.sum)
        if (low % 1 == 0).all() and (low >= 0).all() and (high >= np.maximum(low, 20)).all():
            raise InputError(
                f"The two rows of {table.name} look like successes and trials. "
                "Give a row for each arm, with the columns 'arm', 'trials' and 'successes'."
            )


def _without_sums(table: Table, arms: list[str]) -> Table:
    """Without a closing row that has no label, and holds each column's sum."""
    frame = table.frame.select(arms)
    if frame.height < 10 or not all(dtype.is_numeric() or dtype == pl.String for dtype in frame.dtypes):
        return table
    last = frame.tail(1).cast(pl.Float64, strict=False).to_numpy()
    if not last.max() > 1 or not np.allclose(last, frame.head(-1).cast(pl.Float64, strict=False).sum().to_numpy()):
        return table
    table.note(f"Skipped the totals in {table.row(frame.height - 1)}.")
    return table.where(np.arange(frame.height) < frame.height - 1)


def _counts_up(table: Table, column: str) -> bool:
    cells = [as_label(cell) for cell in table.sample(column).head(20)]
    return len(cells) > 3 and any(cells == [str(start + step) for step in range(len(cells))] for start in (0, 1))


def _from_several(tables: Sequence[Table], options: Options) -> tuple[Table, str]:
    """Files that name their arms are parts of one table. Files that do not are one arm each."""
    files = tuple(table.name for table in tables)
    if len({os.path.realpath(file) for file in files}) < len(files):
        raise InputError(f"A file is given twice among {listed(files)}. Give each once.")
    spelling = {names.key(column): column for table in reversed(tables) for column in table.columns}
    renames = [{column: spelling[names.key(column)] for column in table.columns} for table in tables]
    renames = [own if len(set(own.values())) == len(own) else {column: column for column in own} for own in renames]
    arm = _shared_arm(tables, renames, options)
    title = arm or unique_names([*spelling.values(), "file"])[-1]
    labels = _file_labels(files)
    notes = [note for table in tables for note in table.notes] + ([] if arm else ["Each file or sheet is an arm."])

    def join(parts: Sequence[Table]) -> Table:
        frames = [part.head.rename(own, strict=False) for part, own in zip(parts, renames, strict=True)]
        if arm is None:
            frames = [
                frame.with_columns(pl.lit(label, pl.Enum(labels)).alias(title))
                for frame, label in zip(frames, labels, strict=True)
            ]
        rows = np.concatenate([_numbers(part.rows) + (at << FILE_SHIFT) for at, part in enumerate(parts)])
        notes.extend(note for part in parts for note in part.notes if note not in notes)
        name = listed(files, most=3)
        return replace(tables[0], name=name, head=_joined(frames), rows=rows, files=files, notes=notes, loader=None)

    def load(plan: Plan | None) -> Table:
        parts = []
        for table, own in zip(tables, renames, strict=True):
            if lacking := [column for column in plan or () if column not in (title, *own.values())]:
                raise InputError(f"No column {listed(lacking, 'or')} in {table.name}. Give all files the same header.")
            part = plan and {column: plan[name] for column, name in own.items() if name in plan}
            types = {column: first.head.schema[name] for column, name in own.items()}
            if table.loader and types == table.head.schema:
                parts.append(table.loader(part))
            elif part and any(other.loader for other in tables):
                parts.append(replace(table.whole, head=table.frame.cast(pl.Schema(types)).select(kept(part))))
            else:
                parts.append(table.whole)
        return join(parts)

    first = join(tables)
    return replace(first, loader=load), title


def _numbers(rows: range | np.ndarray) -> np.ndarray:
    return np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows


def _shared_arm(tables: Sequence[Table], renames: Sequence[dict[str, str]], options: Options) -> str | None:
    """The column in which all the files name their arms, or None if each file is an arm."""
    found = [None if is_none(options.arm) else _own_arm(table, options) for table in tables]
    arms = {own[column] if column else None for own, column in zip(renames, found, strict=True)}
    if len(arms) > 1:
        files = listed(table.name for table in tables)
        raise InputError(f"The files {files} do not name the arm in the same column. Give all the same header.")
    arm = arms.pop()
    if arm is None or options.arm is not None or any(table.loader for table in tables):
        return arm
    seen = {cell for table, column in zip(tables, found, strict=True) for cell in table.sample(column or "")}
    return arm if len(seen - {None}) > 1 else None


def _own_arm(table: Table, options: Options) -> str | None:
    if arm := named_arm(table, options, names.ARM, constant=True):
        return arm
    # A column such as `campaign` names the arm where it is the same throughout a file.
    constant = [c for c in named(table.columns, names.ARM_OTHERWISE) if table.sample(c).drop_nulls().n_unique() == 1]
    return constant[0] if len(constant) == 1 else None


def _file_labels(files: Sequence[str]) -> list[str]:
    # A sheet may be called 9.99, so only letters make an ending.
    stems = [re.sub(r"(?i)(\.[a-z]{2,7})?(\.(gz|bz2|xz|zip))?$", "", Path(file).name) for file in files]
    folders = [Path(file).parent.name for file in files]
    return next(labels for labels in (stems, folders, list(files)) if len(set(labels) - {""}) == len(files))
