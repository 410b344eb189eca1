"""Finds the coordinates or the matrix among the columns of a user's table."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
import polars as pl

from armwise.annealing.tours import cells, plausibility
from armwise.annealing.tours.arrays import from_numbers, looks_like_matrix
from armwise.annealing.tours.problem import TourProblem, check_size
from armwise.errors import Choice, InputError, Question
from armwise.naming import mention
from armwise.tables import Table, read_table
from armwise.tables.columns import names
from armwise.tables.filters import filtered

USUAL = {
    "lat": ("latitude", "lat", "breitengrad", "latitud"),
    "lon": ("longitude", "lon", "lng", "long", "längengrad", "longitud"),
    "x": ("x", "xcoord", "easting"),
    "y": ("y", "ycoord", "northing"),
    "z": ("z", "zcoord"),
}
LABELS = ("name", "city", "stop", "place", "town", "label", "address", "location", "customer", "node", "id")
LEG_ENDS = ("from", "origin", "source"), ("to", "destination", "target")
LEG_LENGTHS = ("distance", "dist", "length", "km", "metres", "meters", "miles")
LEG_COSTS = ("cost", "weight", "time", "duration", "hours", "minutes", "seconds")


def _counts(texts: list[str]) -> bool:
    return texts in ([str(number + first) for number in range(len(texts))] for first in (0, 1))


def _numbers_on_top(table: Table) -> bool:
    """Whether the first row numbers the columns of a matrix."""
    labelled = len(table.columns) == len(table)
    if table.has_header or len(table) < 4 + (not labelled) or len(table) != len(table.columns) + (not labelled):
        return False
    top = [str(cell).strip() for cell in table.frame.row(0)[labelled:]]
    if labelled:
        return table.frame.item(0, 0) is None and top == _texts(table, table.columns[0])[1:]
    return _counts(top)


def _starts_with_distances(bare: Table) -> bool:
    """Whether the first row belongs to a matrix, although a blank or a mark in it looks like a header's."""
    if len(bare) != len(bare.columns):
        return False
    corner, *diagonal = (str(bare.frame.item(at, at) or "").strip() for at in range(len(bare)))
    if set(diagonal) != {corner}:
        return False
    top, side = [str(cell or "").strip() for cell in bare.frame.row(0)[1:]], _texts(bare, bare.columns[0])[1:]
    if corner or sorted(top) != sorted(side):
        return True
    if not all(cell.replace(".", "").replace(",", "").isdecimal() for cell in top) or _counts(top):
        return False
    raise InputError(f"The first row of {bare.name} may hold the cities' ids or distances. Put 0 along the diagonal.")


def read_cities(source: Any, **spelling: Any) -> Table:
    """`read_table`, with two habits of files of cities: columns set apart by spaces, and a header of numbers."""
    table = read_table(source, **spelling)
    if not isinstance(source, io.BytesIO):
        return table
    if len(table.columns) == 1 and table.separator and b" " in (data := source.getvalue()):
        name, source = table.name, io.BytesIO(b"\n".join(b"\t".join(line.split()) for line in data.splitlines()))
        source.name = name
        table = read_table(source, **spelling)
    source.seek(0)
    if table.has_header and len(table.columns) == len(table) + 1 > 3:
        top = pl.Series(table.columns[1:])
        if (top.str.contains(r"^\d") | top.str.contains(cells.INFINITE)).sum() >= len(top) / 2:
            bare = read_table(source, header=False, **spelling)
            return bare if _starts_with_distances(bare) else table
    return read_table(source, header=True, **spelling) if _numbers_on_top(table) else table


def _find(table: Table, role: str, given: str | None) -> str | None:
    if found := table.column(given, USUAL[role], role, required=False):
        return found
    near = [column for column in table.columns if names.mentions(column, USUAL[role])]
    if len(near := [column for column in near if table.is_numeric(column)]) > 1:
        raise InputError(
            f"In {table.name}, {names.listed(near, 'or')} could be meant. Choose one with {mention(role)}."
        )
    return near[0] if near else None


def _named(table: Table, kind: str | None, given: dict[str, str | None]) -> tuple[str, list[str]] | None:
    """The kind of coordinates and their columns, where the options or the header name them."""
    chosen = any(given.values())
    for one, other, meaning in (("lat", "lon", "latlon"), ("x", "y", "points")):
        if chosen and not (given[one] or given[other]):
            continue
        first, second = _find(table, one, given[one]), _find(table, other, given[other])
        if first and second and one == "lat":
            return kind or meaning, [first, second]
        if first and second:
            if not kind and names.mentions(first, USUAL["lon"]) and names.mentions(second, USUAL["lat"]):
                return "latlon", [second, first]
            if not kind and names.mentions(first, USUAL["lat"]) and names.mentions(second, USUAL["lon"]):
                return "latlon", [first, second]
            height = [] if chosen else names.named(table.columns, USUAL["z"])[:1]
            return kind or meaning, [second, first] if kind == "latlon" else [first, second, *height]
        if chosen or (one == "lat" and (first or second)):
            missing = other if first else one
            raise InputError(
                f"{table.name} has {names.listed(table.columns)}. Name the other coordinate with {mention(missing)}."
            )
    return None


def _texts(table: Table, column: str) -> list[str]:
    return table.frame[column].cast(pl.String, strict=False).fill_null("").str.strip_chars().to_list()


def _matrix(table: Table, label: str | None, columns: list[str]) -> TourProblem:
    check_size(table.name, len(columns), matrix=True)
    header = columns if table.has_header else None
    labels = _texts(table, label) if label else header
    heads = {column.casefold(): column for column in columns}
    if labels and sorted(map(str.casefold, labels)) == sorted(heads):
        columns = [heads[label.casefold()] for label in labels]  # The rows may have been sorted.
    values = cells.distances(table, columns)
    if len(values) == len(columns) > 2:
        upper = np.tri(len(values), k=-1, dtype=bool).T
        for half in (upper, upper.T):
            if np.isnan(values[half]).all():
                values[half] = values.T[half]
                table.note("Half of the matrix is blank, so distances are the same both ways.")
    problem = from_numbers(table.name, values, "matrix", lambda row, at: f"In {table.place(row)}: {columns[at]!r}")
    return replace(problem, labels=labels)


def _matching_labels(table: Table) -> tuple[str, list[str]] | None:
    """The column of a matrix that repeats the names in its header, and its columns of distances."""
    if not table.has_header or len(table) > 2 * len(table.columns):
        return None
    heads = set(map(str.casefold, table.columns))
    for label in (table.columns[0], table.columns[-1]):
        cities = set(map(str.casefold, _texts(table, label))) & heads
        if len(cities) > len(table) / 2 and (label == table.columns[0] or not table.is_numeric(label)):
            others = [column for column in table.columns if column != label]
            return label, [column for column in others if column.casefold() in cities or table.is_numeric(column)]
    return None


def _square(table: Table, insist: bool) -> tuple[str | None, list[str]] | None:
    """The labels and distances of a matrix that is known by its shape and its even diagonal alone."""
    first = table.columns[0]
    labelled = not table.is_numeric(first) and table.frame[first].null_count() == 0
    if not labelled and len(table.columns) == len(table) + 1:
        counted = np.diff(table.numbers(first, blanks=True))
        labelled = bool((counted == 1).all())
    layout = first if labelled else None, table.columns[labelled:]
    if insist:
        return layout
    if len(layout[1]) != len(table) or sum(map(table.is_numeric, layout[1])) < max(1, len(table) - 1):
        return None
    diagonal = {str(table.frame.item(at, column)) for at, column in enumerate(layout[1])}
    if len(diagonal) == len(table) > 1 and not all(map(table.is_numeric, layout[1])):
        return None  # A column of text is no slip in a matrix, where the diagonal is uneven too.
    values = cells.distances(table, layout[1])
    return layout if looks_like_matrix(values) and len(np.unique(values.diagonal())) == 1 else None


def _leg_ends(table: Table) -> list[str]:
    """The two columns that make each row a leg: by their names, or because both draw on one set of stops."""
    ends = [names.named(table.columns, end) for end in LEG_ENDS]
    if all(ends):
        return [end[0] for end in ends]
    for one, other in pairwise(table.columns[:10]):
        if not table.is_numeric(one) and not table.is_numeric(other):
            starts, stops = _texts(table, one), _texts(table, other)
            if len(set(starts) & set(stops) - {""}) >= len(set(stops)) / 2 and all(map(str.__ne__, starts, stops)):
                return [one, other]
    return []


def _legs(table: Table, ends: list[str]) -> TourProblem:
    """A row for each leg. One that is listed in a single direction serves both, and one that is not is barred."""
    numeric = [column for column in table.columns if column not in ends and table.is_numeric(column)]
    found = [column for column in numeric if names.mentions(column, LEG_LENGTHS) or not table.has_header]
    found = found or [column for column in numeric if names.mentions(column, LEG_COSTS)]
    if len(found) != 1:
        raise InputError(
            f"{table.name} is a list of legs between {names.listed(ends)}, but no one column plainly holds their "
            "lengths. Call the one to minimize 'distance'."
        )
    starts, stops = (_texts(table, end) for end in ends)
    positions = {stop: at for at, stop in enumerate(dict.fromkeys(chain(*zip(starts, stops, strict=True))))}
    check_size(table.name, len(positions), matrix=True)
    if "" in positions:
        raise table.error((starts if "" in starts else stops).index(""), "a leg lacks one of its ends. Fill it in.")
    legs = tuple(np.array([positions[stop] for stop in side]) for side in (starts, stops))
    lengths, values = table.numbers(found[0]), np.full((len(positions),) * 2, np.inf)
    values[legs[::-1]] = lengths
    values[legs] = lengths
    if (differs := values[legs] != lengths).any():
        raise table.error(int(differs.argmax()), "this leg is listed again with another length. Keep one of them.")
    np.fill_diagonal(values, 0)
    table.note(f"Read each row as a leg between {names.listed(ends)}, whose length is {found[0]!r}.")
    if barred := int(np.isinf(values).sum()) // 2:
        table.note(f"With no row, {names.counted(barred, 'leg')} cannot be taken.")
    labels = list(positions)
    problem = from_numbers(table.name, values, "matrix", lambda a, b: f"The leg from {labels[a]!r} to {labels[b]!r}")
    return replace(problem, labels=labels)


def _unnamed(table: Table, kind: str | None) -> list[str]:
    """Coordinates that no header names: a bare list of pairs, each perhaps after its number or name.

    Where columns have names, and not those of coordinates, they hold something else unless the user says otherwise.
    """
    if ends := _leg_ends(table):
        raise InputError(f"{table.name} is a list of legs between {names.listed(ends)}. Leave out {mention('kind')}.")
    numeric = [column for column in table.columns if table.is_numeric(column)]
    if len(numeric) > 2 and numeric[0] == table.columns[0]:
        counter = np.sort(table.numbers(numeric[0], blanks=True))
        numeric = numeric[1:] if counter[0] in (0, 1) and (np.diff(counter) == 1).all() else numeric
    bare = not table.has_header or all(re.fullmatch(r"(column_)?\d+", column) for column in table.columns)
    pairs = bare and len(numeric) == 2 and (kind or len(table.columns) <= 3)
    if (pairs or (kind == "points" and numeric)) and not names.named(numeric, LABELS):
        return numeric
    raise Question(
        f"Found neither coordinates nor a square matrix in {table.name}, which has {names.counted(len(table), 'row')} "
        f"and the columns {names.listed(table.columns)}.",
        *_as_degrees(numeric),
        _both("x", "y", numeric if len(numeric) == 2 else ["COL", "COL"], "if they are positions in a plane"),
        *([Choice("kind", "matrix", "for distances")] if len(numeric) > 2 else []),
    )


def _both(one: str, other: str, columns: list[str], meaning: str) -> Choice:
    return Choice(one, columns[0], f"{mention(other, columns[1])} {meaning}")


def _as_degrees(columns: list[str]) -> list[Choice]:
    if len(columns) != 2:
        return [_both("lat", "lon", ["COL", "COL"], "if two columns are degrees")]
    return [_both("lat", "lon", columns, "if they are degrees"), _both("lat", "lon", columns[::-1], "if the reverse")]


def _label(table: Table, coordinates: list[str]) -> str | None:
    others = [column for column in table.columns if column not in coordinates]
    known = [column for usual in LABELS for column in others if names.key(column) == usual]
    text = [column for column in others if table.frame[column].dtype == pl.String and not table.is_numeric(column)]
    return next(iter([column for column in known if column in text] + text + known), None)


def _points(table: Table, kind: str, columns: list[str], confirmed: bool) -> TourProblem:
    """`confirmed` says that the user gave the kind, and so vouches for a city that lies far out."""
    if len(set(columns)) < len(columns):
        raise InputError(f"{columns[0]!r} is given as both coordinates. Name two different columns.")
    if kind == "latlon":
        values = np.column_stack([cells.degrees(table, *pair) for pair in zip(columns, ("NS", "EW"), strict=True)])
    else:
        values = table.matrix(columns)
    problem = from_numbers(table.name, values, kind, lambda row, at: f"In {table.place(row)}: {columns[at]!r}")
    label = _label(table, columns)
    problem = replace(problem, labels=_texts(table, label) if label else None)

    def question(row: int, doubt: str, *others: Choice) -> Question:
        texts = problem.labels
        by_name = texts and texts[row] and texts.count(texts[row]) == 1 and values[row].any()
        column = label if label and by_name else columns[0]
        without = Choice("where", f"{column}!={_texts(table, column)[row]}", "to leave it out")
        city = names.quoted(texts[row]) if texts else "the city"
        return Question(f"In {table.place(row)}: {city} {doubt}", without, *others)

    if kind == "latlon" and (row := plausibility.unlocated(values)) is not None:
        raise question(row, plausibility.UNLOCATED)
    if not confirmed and (row := plausibility.stray(problem)) is not None:
        place = ", ".join(f"{value:g}" for value in values[row])
        raise question(row, f"is at {place}, far from the rest.", Choice("kind", kind, "if it is right"))
    return problem


def from_table(
    table: Table, kind: str | None, given: dict[str, str | None], where: str | Sequence[str] | None
) -> TourProblem:
    layout: tuple[str | None, list[str]] | None = None
    # A matrix is looked for first, since it may have a city called "Long Beach".
    if kind == "matrix" or not (kind or any(given.values())):
        pairs = (("lat", "x"), ("lon", "y"))
        plain = not kind and all(names.named(table.columns, USUAL[one] + USUAL[other]) for one, other in pairs)
        layout = _matching_labels(table) or (None if plain else _square(table, insist=bool(kind)))
    if layout and where:
        raise InputError(
            f"{table.name} is a matrix, so {mention('where')} does not apply. Remove a city's row and column instead."
        )
    if layout:
        problem = _matrix(table, *layout)
    else:
        table = filtered(table, where)
        check_size(table.name, len(table), matrix=False)
        named = _named(table, kind, given)
        if not (named or kind) and (ends := _leg_ends(table)):
            return replace(_legs(table, ends), notes=tuple(table.notes))
        meaning, columns = named or (kind or "points", _unnamed(table, kind))
        if not named:
            read_as = "latitude and longitude" if kind == "latlon" else "plane coordinates"
            table.note(f"Read the columns {names.listed(columns)} as {read_as}.")
        problem = _points(table, meaning, columns, confirmed=bool(kind))
        if meaning == "points" and not kind and not any(given.values()) and plausibility.may_be_degrees(problem.space):
            raise Question(
                f"In {table.name}, {names.listed(columns)} look like degrees, which give another route than a plane.",
                *_as_degrees(columns[::-1] if named else columns),
                Choice("kind", "points", "for a plane"),
            )
    return replace(problem, table=table, notes=tuple(table.notes))
