"""Carries changes from one tour over to another.

The edges in which two tours differ fall into groups that share no city. Many groups can be exchanged alone and still
leave one tour, so the work of several threads can be joined.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from armwise.annealing.tours.compiling import helper, out_of_line, signed
from armwise.kernels.compile import kernel


def places(order: np.ndarray) -> np.ndarray:
    place = np.empty(len(order), np.int64)
    place[order] = np.arange(len(order))
    return place


def _missing(order: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The edges of `order` that `other` lacks, as two rows."""
    place = places(other)[order]
    apart = np.abs(np.diff(place, append=place[0]))
    starts = np.flatnonzero((apart != 1) & (apart != len(order) - 1))
    return np.stack([order[starts], order[(starts + 1) % len(order)]]).astype(np.int64)


@helper
def _exchange(tour: np.ndarray, joins: np.ndarray, cuts: np.ndarray, count: int) -> bool:
    """Cuts the tour after the `count` sorted places in `cuts[0]` and rejoins it, if that gives a single tour."""
    out_of_line()
    size = tour.shape[1]
    longest = most = 0
    for stretch in range(count):
        length = (cuts[0, (stretch + 1) % count] - cuts[0, stretch]) % size
        if length > most:
            longest, most = stretch, length
    # The longest stretch stays in place. The first pass only checks, and the second writes the others after it.
    begin = cuts[0, (longest + 1) % count]
    for writing in range(2):
        city, previous, written = tour[0, begin], -1, 0
        while True:
            entered = joins[city, 1] if joins[city, 0] == previous else joins[city, 0]
            at = tour[1, entered]
            low, high = 0, count
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if cuts[0, middle] < at else (low, middle)
            if (low - 1) % count == longest:
                break
            first, last = (cuts[0, (low - 1) % count] + 1) % size, cuts[0, low % count]
            length, step = (last - first) % size + 1, 1 if at == first else -1
            previous, city = city if length == 1 else -1, tour[0, last if at == first else first]
            for index in range(length * writing):
                tour[2, written + index] = tour[0, at - size if at >= size else at]
                at += step
            written += length
        if written + most != size:
            return False
    for index in range(size - most):
        begin = begin + 1 if begin + 1 < size else 0
        tour[0, begin], tour[1, tour[2, index]] = tour[2, index], begin
    return True


@kernel(_nrt=False)
def _exchange_groups(
    tour: np.ndarray, joins: np.ndarray, cuts: np.ndarray, removed: np.ndarray, groups: np.ndarray, done: np.ndarray
) -> None:
    """Each row of `groups` names two groups to exchange together, and the range of each in `removed`."""
    size = tour.shape[1]
    for row in range(len(groups)):
        count, possible = signed(0), not (done[groups[row, 0, 0]] or done[groups[row, 1, 0]])
        for part in range(2 if possible else 0):
            for edge in range(groups[row, part, 1], groups[row, part, 2]):
                here, there = tour[1, removed[0, edge]], tour[1, removed[1, edge]]
                cut = here if (here + 1) % size == there else there
                possible &= cut == here or (there + 1) % size == here
                slot = count
                while slot and cuts[0, slot - 1] > cut:
                    cuts[0, slot] = cuts[0, slot - 1]
                    slot -= 1
                cuts[0, slot] = cut
                count += 1
        if possible and _exchange(tour, joins, cuts, count):
            done[groups[row, 0, 0]] = done[groups[row, 1, 0]] = True


def transfer(target: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """`target` with those changes from `before` to `after` that fit it."""
    removed, added = _missing(before, after), _missing(after, before)
    if not removed.size:
        return target
    size = len(target)
    ends = np.hstack([removed, added])
    touched, ends = np.unique(ends, return_inverse=True)
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(len(touched),) * 2)
    count, labels = connected_components(graph, directed=False)
    label = labels[ends[0, : removed.shape[1]]]

    joins = np.full((size, 2), -1)
    cities, partners = added.ravel(), added[::-1].ravel()
    joins[cities, 0] = partners
    second = joins[cities, 0] != partners
    joins[cities[second], 1] = partners[second]

    sizes = np.bincount(label)
    ranges = np.column_stack([np.arange(count), np.cumsum(sizes) - sizes, np.cumsum(sizes)])
    tour = np.stack([target, places(target), target]).astype(np.int64)
    done, cuts = np.zeros(count, bool), np.empty((1, len(label)), np.int64)
    by_group = np.ascontiguousarray(removed[:, np.argsort(label, kind="stable")])

    singles = np.stack([ranges, ranges * [1, 0, 0]], axis=1)
    _exchange_groups(tour, joins, cuts, by_group, singles, done)
    # The two halves of a double bridge fit only together, and their cuts take turns along the tour.
    waiting = label[~done[label]]
    pairs = np.column_stack([waiting[:-1], waiting[1:]])
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    pairs = np.column_stack(np.divmod(np.unique(pairs.min(axis=1) * count + pairs.max(axis=1)), count))
    _exchange_groups(tour, joins, cuts, by_group, ranges[pairs], done)
    return tour[0]
