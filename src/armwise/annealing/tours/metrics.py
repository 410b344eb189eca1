"""Distances between cities, from coordinates or a matrix, with TSPLIB's rounding rules."""

import math

import numpy as np
from numba.extending import register_jitable

from armwise.annealing.tours.compiling import out_of_line
from armwise.kernels.compile import kernel, scalar

EUCLIDEAN, MANHATTAN, MAXIMUM, ARC, MATRIX, ONE_WAY = range(6)
EXACT, NEAREST, UP, NEXT = range(4)

# `scale` divides a squared Euclidean distance, and is the radius of an arc between unit vectors.
METRIC = np.dtype([("kind", "i8"), ("rounding", "i8"), ("scale", "f8")])
EARTH_RADIUS_KM = 6371.0088


def metric(kind: int, rounding: int = EXACT, scale: float = 1.0) -> np.record:
    return np.rec.array([(kind, rounding, scale)], dtype=METRIC)[0]


def unit_vectors(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """Points on a sphere, from radians."""
    across = np.cos(latitude)
    return np.column_stack([across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)])


@register_jitable(_nrt=False, error_model="numpy", forceinline=False)
def _apart(space: np.ndarray, rule: np.record, a: int, b: int) -> float:
    out_of_line()
    length, axis = 0.0, 0
    while axis < space.shape[1]:
        gap = abs(space[a, axis] - space[b, axis])
        if rule.kind == MAXIMUM:
            length = gap if gap > length else length
        else:
            length += gap if rule.kind == MANHATTAN else gap * gap
        axis += 1
    if rule.kind == ARC:
        return 2 * rule.scale * math.asin(math.sqrt(length) / 2 if length < 4 else 1.0)
    return math.sqrt(length / rule.scale) if rule.kind == EUCLIDEAN else length


@scalar
def distance(space: np.ndarray, rule: np.record, a: int, b: int) -> float:
    """From city `a` to city `b`. A number past the last city is the free end of an open path, next to every city."""
    if rule.kind == ONE_WAY:
        # Node 2i is the way into city i and node 2i + 1 the way out, which makes the problem symmetric.
        a, b = (a >> 1, b >> 1) if a & 1 else (b >> 1, a >> 1)
    if a >= len(space) or b >= len(space):
        return 0.0
    if rule.kind >= MATRIX:
        return space[np.uint64(a), np.uint64(b)]
    if rule.kind == EUCLIDEAN and space.shape[1] == 2 and rule.scale == 1:
        across, up = space[np.uint64(a), 0] - space[np.uint64(b), 0], space[np.uint64(a), 1] - space[np.uint64(b), 1]
        length = math.sqrt(across * across + up * up)
    else:
        length = _apart(space, rule, a, b)
    if rule.rounding == EXACT:
        return length
    if rule.rounding == UP:
        return np.ceil(length)
    return np.floor(length + (0.5 if rule.rounding == NEAREST else 1.0))


@kernel(_nrt=False)
def fill_distances(space: np.ndarray, rule: np.record, a: np.ndarray, b: np.ndarray, lengths: np.ndarray) -> None:
    for edge in range(len(a)):
        lengths[edge] = distance(space, rule, a[edge], b[edge])


def distances(space: np.ndarray, rule: np.record, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The lengths of the edges from `a` to `b`. A few are measured without waiting for the compiler."""
    lengths = np.empty(len(a))
    fill = fill_distances if len(a) > 256 or fill_distances.signatures else fill_distances.py_func
    fill(space, rule, np.ascontiguousarray(a, np.int64), np.ascontiguousarray(b, np.int64), lengths)
    return lengths
