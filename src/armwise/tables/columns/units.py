"""Finds the column that identifies a unit, whose rows must not count as separate trials."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from armwise.errors import Choice, InputError, Question
from armwise.naming import mention
from armwise.tables.columns import names
from armwise.tables.columns.contents import holds_dates, is_id
from armwise.tables.columns.finding import given_column
from armwise.tables.columns.names import is_named, named
from armwise.tables.options import Options
from armwise.tables.sources.lazy import lazy_table, library, remote_frame
from armwise.tables.table import Compact, Table
from armwise.tables.values.distinct import categories, fingerprint, is_text

_FEWEST_IN_AN_ARM = 3
_BEYOND_CHANCE = 10  # Repeats that would have fallen in another arm, had rows been assigned one by one.
_FEWEST_SCATTERED = 200
_MEASUREMENTS = ("duration", "seconds", "secs", "minutes", "days", "age", "views", "count", "score", "amount")


def with_joined_unit(table: Table, unit: str | None) -> Table:
    """Adds a column for a unit such as `site,id`, whose identifier starts again at each site."""
    if not unit or "," not in unit or unit in table.columns:
        return table
    parts = [names.look_up(part.strip(), table.columns, table.name) for part in unit.split(",")]
    if (frame := remote_frame(table)) is not None:
        ex = library(frame)
        joined = ex.concat_str([ex.col(part).cast(ex.String) for part in parts], separator="\t")
        return lazy_table(frame.with_columns(joined.alias(unit)), table)
    return replace(table.whole, head=table.frame.with_columns(pl.concat_str(parts, separator="\t").alias(unit)))


def named_unit(table: Table, options: Options, free: Sequence[str]) -> str | None:
    """The column that the user named, or that has a name such as `user_id`."""
    if options.unit:
        return given_column(table, options.unit)
    found = names.ranked(free, names.UNIT)
    found += [column for column in named(free, ("email",)) if "@" in str(table.sample(column).first())]
    return found[0] if found else None


def find_unit(table: Table, options: Options, arm: str, free: Sequence[str]) -> str | None:
    """The unit of a table with a row for each observation. `free` lists the columns that have no role.

    Any column whose values repeat and keep to one arm may be what was randomised, and raises a `Question`.
    """
    unit = named_unit(table, options, free)
    if options.unit:
        return unit
    head = table.head if table.loader and table.head[arm].n_unique() > 1 else table.overview
    bare = [column for column in free if names.key(column) in ("id", "uuid")]
    unit = unit or next((c for c in bare if head[c].n_unique() >= _FEWEST_IN_AN_ARM * head[arm].n_unique()), None)
    if options.by and given_column(table, options.by):
        head = head.with_columns(pl.struct(arm, given_column(table, options.by)).hash().alias(arm))
    others = [column for column in free[:50] if column != unit and _may_identify(table, column)]
    # In a large file that is shuffled, the first rows may repeat no identifier.
    unseen_rows = bool(table.loader) or table.head.height > head.height
    suspects = [
        column
        for column in others
        if keeps_to_arms(head, arm, column, screening=unseen_rows) or (unseen_rows and not unit and is_id(column))
    ]
    if suspects and unseen_rows:
        ids = {column: as_fingerprints(table, column) for column in filter(None, [*suspects, unit])}
        head = table.load({arm: Compact(categories()), **ids}).head
        suspects = [column for column in suspects if keeps_to_arms(head, arm, column)]
    if unit:  # What was measured once for each unit repeats with it. Only a group of units is a rival.
        units = head[unit].n_unique()
        suspects = [c for c in suspects if 2 * head[c].n_unique() <= units and _groups_units(head, arm, c, unit)]
    if not suspects:
        return unit
    suspects.sort(key=lambda column: (not is_id(column), -head[column].n_unique()))
    raise Question(
        f"In {table.name}, the values of {suspects[0]!r} repeat and keep to one arm, so its "
        f"{names.counted(head.height, 'row')} may be only {names.counted(head[suspects[0]].n_unique(), 'unit')}.",
        *(Choice("unit", column, "if that is what was assigned to an arm") for column in suspects[:1]),
        *(Choice("unit", column) for column in suspects[1:3]),
        Choice("unit", unit or "none", f"if each {'of those' if unit else 'row'} was assigned by itself"),
    )


def check_unit(table: Table, unit: str | None, aggregate: str | None = None) -> None:
    """Stops where `aggregate` has no unit, or a spreadsheet has made one unit of many by saving ids as 1.23457E+18."""
    if unit is None:
        if aggregate:
            complaint = f"joins the rows of one unit, and no column identifies one. Name it with {mention('unit')}."
            raise InputError.about("aggregate", complaint)
        return
    cells = table.sample(unit)
    if cells.dtype == pl.String and len(rounded := cells.filter(cells.str.contains(r"^\d[.,]\d{1,5}E\+\d\d$"))):
        raise InputError(
            f"In {table.name}, a spreadsheet has rounded {unit!r} to values such as {rounded[0]}. Use the original "
            f"export, or use {mention('unit', 'none')} if each row is a different unit."
        )


def as_fingerprints(table: Table, column: str) -> Compact:
    """How to load a column of identifiers."""
    return Compact(pl.String(), partial(fingerprint, dtype=table.head.schema[column]))


def _may_identify(table: Table, column: str) -> bool:
    cells = table.sample(column)
    if is_named(column, (*names.KNOWN, *names.REWARD_OTHERWISE, *names.TEST)) and not is_id(column):
        return False
    if names.mentions(column, _MEASUREMENTS) and not is_id(column):
        return False
    if not names.words(column) or column == "1" or column.startswith("Unnamed: ") or is_named(column, ("index", "row")):
        return False  # A data frame's index starts again wherever frames were joined.
    if is_text(cells):
        fractions = cells.cast(pl.String).str.contains(r"^-?\d*[.,]\d*[1-9]\d*$").any()
        return not (fractions or holds_dates(table, column))
    return cells.dtype.is_integer() or (cells.dtype.is_float() and (is_id(column) or not (cells % 1).sum()))


def keeps_to_arms(frame: pl.DataFrame, arm: str, column: str, screening: bool = False) -> bool:
    """Whether the values repeat, each within one arm, more than chance allows.

    The first rows of a sorted file may hold one arm only, so `screening` asks for no proof against chance.
    """
    pairs = frame.select(arm=arm, value=fingerprint(pl.col(column), frame.schema[column])).drop_nulls()
    values = pairs["value"].n_unique()
    repeats, sizes = pairs.height - values, pairs["arm"].unique_counts()
    if not repeats or values < _FEWEST_IN_AN_ARM * len(sizes):
        return False
    elsewhere = 1 - float(sizes.to_numpy().max()) / pairs.height
    if screening and not elsewhere:  # A trait such as age has few values, scattered over the rows.
        return is_id(column) or values > _FEWEST_SCATTERED or pairs["value"].rle().len() < 2 * values
    each = pairs.group_by("value").agg(rows=pl.len(), arms=pl.col("arm").n_unique()).filter(pl.col("rows") > 1)
    crossed = int(each.filter(pl.col("arms") > 1)["rows"].sum()) / int(each["rows"].sum())
    needed = 1 if screening or is_id(column) else _BEYOND_CHANCE
    return bool(crossed <= 0.2 * elsewhere and repeats * elsewhere >= needed and repeats >= pairs.height / 100)


def _groups_units(frame: pl.DataFrame, arm: str, column: str, unit: str) -> bool:
    return keeps_to_arms(frame.select(arm, column, unit).unique(unit), arm, column)
