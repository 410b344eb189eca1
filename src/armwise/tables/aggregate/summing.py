"""The one query that adds up units, wherever their rows lie, and the cap that it may first put on amounts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import mul

import numpy as np
import polars as pl

from armwise.errors import InputError
from armwise.metrics import Metrics, known
from armwise.naming import mention
from armwise.sums import Floats, Term
from armwise.tables.sources.lazy import as_number, collected, in_one_part, is_dask, is_remote, library
from armwise.tables.table import Table

UNITS: Term = ()
"""The term with no factor, whose sum counts the units."""
MOST_REMOTE_GROUPS = 1_000_000


@dataclass(frozen=True)
class Summed:
    """Arrays with an item for each row of `groups`."""

    groups: pl.DataFrame
    sums: dict[Term, Floats]
    low: dict[str, Floats]
    high: dict[str, Floats]
    """The least and the greatest value of some columns; NaN where a group has none."""

    def take(self, at: np.ndarray) -> "Summed":
        sums = {term: part[at] for term, part in self.sums.items()}
        low, high = ({name: part[at] for name, part in each.items()} for each in (self.low, self.high))
        return Summed(self.groups[at], sums, low, high)


def terms_of(metrics: Metrics, blank: Collection[str], binary: bool = False) -> tuple[Term, ...]:
    """Everything to sum: the units, the primary metric's total and squares, and the rest."""
    first = metrics.primary.numerator
    return (UNITS, (first,), *([] if binary else [(first, first)]), *metrics.terms(blank))


def summed(
    frame: pl.LazyFrame,
    keys: Mapping[str, pl.Expr],
    values: Mapping[str, pl.Expr],
    terms: Collection[Term],
    *,
    low: Mapping[str, pl.Expr],
    high: Mapping[str, pl.Expr],
    weight: pl.Expr | None = None,
    few: Collection[str] = (),
) -> Summed:
    """Each term's sum for each combination of the keys. `values` gives the terms' columns, null where blank.

    Columns in `few` hold a few whole numbers. They part the groups further, which costs less than summing them does.
    """
    ex = library(frame)
    factors = {**{known(name): as_number(frame, ~cells.is_null()) for name, cells in values.items()}, **values}
    counted = {(known(name),): cells for name, cells in values.items()}
    fixed = {*few, *map(known, few)}
    varying = {term: tuple(name for name in term if name not in fixed) for term in terms}
    wanted: dict[tuple[str, Term], tuple[str, pl.Expr | None]] = {}
    for term in varying.values():
        parts = [factors[name] for name in term]
        if weight is not None:
            wanted["sum", term] = "sum", reduce(mul, [*parts, weight])
        elif term in counted:
            wanted["sum", term] = "count", counted[term]
        else:
            wanted["sum", term] = "sum", reduce(mul, parts) if parts else None
    for how, some in (("min", low), ("max", high)):
        wanted |= {(how, (name,)): (how, cells) for name, cells in some.items() if name not in few}
    groups, arrays = _aggregated(frame, [*keys.values(), *map(ex.col, few)], list(wanted.values()))
    result = dict(zip(wanted, arrays, strict=True))
    own = {name: cells.cast(pl.Float64).to_numpy() for name, cells in zip(few, groups[len(keys) :], strict=True)}
    own |= {known(name): 1.0 - np.isnan(own[name]) for name in few}
    sums = {
        term: reduce(mul, (np.nan_to_num(own[name]) for name in term if name in fixed), result["sum", rest])
        for term, rest in varying.items()
    }
    lowest = {name: own[name] if name in few else result["min", (name,)] for name in low}
    highest = {name: own[name] if name in few else result["max", (name,)] for name in high}
    return Summed(pl.DataFrame(dict(zip(keys, groups, strict=False))), sums, lowest, highest)


def _aggregated(
    frame: pl.LazyFrame, keys: Sequence[pl.Expr], wanted: Sequence[tuple[str, pl.Expr | None]]
) -> tuple[list[pl.Series], list[Floats]]:
    """Each group's keys, and its aggregates. These are a method's name and its cells; None counts the rows."""
    ex = library(frame)
    # Engines differ in the names that they allow, and some aggregate nothing but plain columns.
    by = {f"key_{at}": cells for at, cells in enumerate(keys)}
    inputs = {f"sum_{at}": cells for at, (_, cells) in enumerate(wanted) if cells is not None}
    outputs = {
        f"sum_{at}": ex.len() if cells is None else getattr(ex.col(f"sum_{at}"), how)()
        for at, (how, cells) in enumerate(wanted)
    }
    query = frame.select(**by, **inputs).group_by(*by).agg(**outputs)
    found = collected(query.head(MOST_REMOTE_GROUPS + 1) if is_remote(frame) else query)
    if is_remote(frame) and found.height > MOST_REMOTE_GROUPS:
        raise InputError(
            f"There are more than {MOST_REMOTE_GROUPS:,} combinations of arm, period and segment. Check that "
            f"{mention('period')} holds dates, and name fewer columns with {mention('segment')}."
        )
    columns = [found[name].cast(pl.Float64) for name in outputs]
    # In SQL, a sum of nothing is null. A sum that is NaN stays so.
    columns = [cells.fill_null(0) if how == "sum" else cells for cells, (how, _) in zip(columns, wanted, strict=True)]
    return [found[name] for name in by], [cells.to_numpy() for cells in columns]


def capped(
    frame: pl.LazyFrame,
    values: Mapping[str, pl.Expr],
    share: float,
    table: Table,
    by: str | None,
    among: pl.Expr | bool = True,
) -> tuple[pl.LazyFrame, dict[str, pl.Expr]]:
    """The values, limited in size to a quantile of the non-zero ones `among` the rows. The notes say where.

    All arms share a cap. Each test, as the column `by` tells them apart, has its own.
    """
    if by and is_dask(frame):
        raise InputError.about("cap", f"suits one test at a time on Dask. Choose it with {mention('where')}.")
    ex, result, source = library(frame), dict(values), frame
    quantile = f"the {share * 100:g}% quantile of its non-zero values in all arms together"
    for at, (name, cells) in enumerate(values.items()):
        size, own = ex.col("armwise_size"), f"armwise_cap_{at}"
        sizes = source.filter((cells != 0) & among).select(*filter(None, [by]), armwise_size=cells.abs())
        sizes = in_one_part(sizes.filter(size > 0))
        figures = {own: size.quantile(share, "linear"), "armwise_largest": size.max()}
        caps = sizes.group_by(by).agg(**figures) if by else sizes.select(**figures)
        found = collected(caps.select(*figures)).filter(pl.col("armwise_largest") > pl.col(own))
        if not found.height:
            continue
        (low, _), (high, largest) = found.min().row(0), found.max().row(0)
        cap = ex.col(own) if by else low
        if by:
            frame = frame.join(caps.select(by, own), on=by, how="left")
        # Some engines' `clip` fills blanks.
        floored = ex.when(cells < cap * -1).then(cap * -1).otherwise(cells)
        result[name] = ex.when(cells > cap).then(cap).otherwise(floored)
        where = f"{low:,.6g} to {high:,.6g}" if low < high else f"{low:,.6g}"
        where += " in each test" if by else ""
        table.note(f"Capped {name!r} at {where}, {quantile}; the largest was {largest:,.6g}.")
    if all(result[name] is values[name] for name in values):
        table.note(f"The cap changed nothing: no column has a value above {quantile}.")
    return frame, result
