"""Arranges cells as the arrays of each test. A file may hold thousands of tests, so all are placed at once."""

from collections.abc import Mapping, Sequence

import numpy as np

from armwise.errors import InputError
from armwise.naming import mention
from armwise.sums import Floats, Segments, Sums, Term
from armwise.tables.aggregate.cells import MOST_CELLS, Cells, Ints, grouped, least
from armwise.tables.aggregate.rows import segment_key

MOST_ARMS = 10_000


def arrange(cells: Cells, labels: Mapping[str, Sequence[str]], rank: Ints) -> tuple[Sums, ...]:
    """A `Sums` for each test. `rank` is, for each cell, a number by which its arm is put in order.

    A block is one stratum of one period, and becomes a row. Edges say where each test's items begin and end.
    """
    (block_test, block_period, block_stratum), block = grouped([cells.test, cells.period, cells.stratum])
    (period_test, period), block_period = grouped([block_test, block_period])
    (arm_test, arm), pair = grouped([cells.test, cells.arm])
    order = np.lexsort((least(pair, rank, len(arm)), arm_test))
    tests = np.unique(arm_test)
    block_edges, period_edges, arm_edges = (
        np.append(np.searchsorted(each, tests), len(each)) for each in (block_test, period_test, arm_test)
    )
    block_period = block_period - np.repeat(period_edges[:-1], np.diff(block_edges))
    widths = np.diff(arm_edges)
    edges = np.append(0, np.cumsum(np.diff(block_edges) * widths))
    _refuse_too_many(widths.max(), edges[-1])
    test = np.searchsorted(tests, cells.test)
    place = edges[test] + (block - block_edges[test]) * widths[test] + np.argsort(order)[pair] - arm_edges[test]

    def placed(part: Floats) -> Floats:
        dense = np.zeros((*part.shape[:-1], edges[-1]))
        dense[..., place] = part
        return dense

    def spelt(key: str, codes: Ints) -> tuple[str, ...]:
        return tuple(labels[key][code] for code in codes.tolist()) if key in labels else ()

    dense = cells.map(placed)
    largest = None if cells.largest is None else placed(cells.largest)
    arms, periods, strata = spelt("arm", arm[order]), spelt("period", period), spelt("stratum", block_stratum)
    slices = (map(slice, each[:-1], each[1:]) for each in (edges, block_edges, period_edges, arm_edges))
    result = []
    for name, own, blocks, own_periods, own_arms in zip(spelt("test", tests) or [None], *slices, strict=True):
        shape = (blocks.stop - blocks.start, own_arms.stop - own_arms.start)
        segments = (
            _segments(
                column, labels[segment_key(column)], part[..., own].reshape(*part.shape[:2], *shape), [*cells.terms]
            )
            for column, part in dense.segments.items()
        )
        sums = Sums(
            dense.count[own].reshape(shape),
            dense.total[own].reshape(shape),
            dense.squares[own].reshape(shape),
            period=block_period[blocks],
            largest=None if largest is None else largest[own].reshape(shape),
            terms={term: part[own].reshape(shape) for term, part in dense.terms.items()},
            segments=tuple(segments),
            name=name,
            arms=arms[own_arms],
            periods=periods[own_periods] or ("all",),
            strata=strata[blocks] or None,
        )
        result.append(sums)
    return tuple(result)


def _refuse_too_many(arms: int, cells: int) -> None:
    if arms > MOST_ARMS or cells > MOST_CELLS:
        raise InputError(
            f"There are {arms:,} arms and {cells:,} combinations of arm and period; the limits are {MOST_ARMS:,} and "
            f"{MOST_CELLS:,}. Check {mention('arm')} and {mention('period')}, or use {mention('pooled', True)}."
        )


def _segments(column: str, values: Sequence[str], parts: Floats, terms: Sequence[Term]) -> Segments:
    """`parts` is `[part, value, block, arm]`. The values that this test lacks are left out."""
    seen = np.flatnonzero(parts[0].any((1, 2)))
    count, total, squares, *others = parts[:, seen]
    sums = Sums(count, total, squares, terms=dict(zip(terms, others, strict=True)))
    return Segments(column, tuple(values[at] for at in seen.tolist()), sums)
