"""The sparse graph of edges that a good tour is likely to use. No matrix is built from coordinates."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import Delaunay, KDTree

from armwise.annealing.tours import metrics
from armwise.annealing.tours.nodes import Nodes

BLOCK = 2**20


def distinct(edges: np.ndarray) -> np.ndarray:
    """Two rows of nodes, without loops and repeats, the lower node first."""
    low, high = edges.min(axis=0).astype(np.int64), edges.max(axis=0)
    keys = np.sort((low << 32 | high)[low != high])
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return np.stack([keys >> 32, keys & 0xFFFFFFFF])


def _nearest_in_matrix(
    nodes: Nodes, sources: np.ndarray, targets: np.ndarray, count: int, penalty: np.ndarray
) -> np.ndarray:
    count, found = min(count, len(targets)), []
    random = np.random.default_rng(0)
    matrix = nodes.space.T if nodes.one_way and not sources[0] & 1 else nodes.space
    for block in np.array_split(sources, min(len(sources), 1 + len(sources) * len(targets) // BLOCK)):
        costs = matrix[np.ix_(block >> nodes.one_way, targets >> nodes.one_way)] + penalty[targets]
        # Among equal costs, every node would otherwise choose the same few.
        costs += random.random(costs.shape) * (1e-9 * np.abs(costs) + 1e-300)
        costs[(block >> nodes.one_way)[:, None] == targets >> nodes.one_way] = np.inf
        chosen = np.argpartition(costs, count - 1, axis=1)[:, :count]
        found.append(np.stack([np.repeat(block, count), targets[chosen].ravel()]))
    return np.hstack(found)


def nearest(nodes: Nodes, among: np.ndarray, count: int, penalty: np.ndarray) -> np.ndarray:
    """The edges from each node of `among` to its nearest others there, and to the free end."""
    real, free = among[among < nodes.real], among[among >= nodes.real]
    found = [np.stack(np.meshgrid(real, free)).reshape(2, -1)]
    if nodes.one_way:
        ways = real[real & 1 == 0], real[real & 1 == 1]
        found += [_nearest_in_matrix(nodes, one, other, count, penalty) for one, other in (ways, ways[::-1])]
    elif nodes.rule.kind == metrics.MATRIX:
        found.append(_nearest_in_matrix(nodes, real, real, count, penalty))
    else:
        points, count = nodes.space[real], min(count + 1, len(real))
        power = {metrics.MANHATTAN: 1, metrics.MAXIMUM: np.inf}.get(nodes.rule.kind, 2)
        # An exact search in many dimensions would compare every pair.
        slack = 0 if points.shape[1] < 6 or len(real) < 5000 else 2
        chosen = KDTree(points, balanced_tree=False).query(points, count, eps=slack, p=power)[1]
        found.append(np.stack([np.repeat(real, count), real[chosen].ravel()]))
    edges = np.hstack(found)
    return edges[:, (edges[0] ^ edges[1]) & 1 == 1] if nodes.one_way else edges


def assignment(nodes: Nodes) -> np.ndarray:
    """The cheapest way to give each city a successor. In a lopsided matrix, it is nearly a tour."""
    costs = nodes.space.copy()
    np.fill_diagonal(costs, np.inf)
    cities, successors = linear_sum_assignment(costs)
    return np.stack([2 * cities + 1, 2 * successors])


def flattened(space: np.ndarray) -> np.ndarray:
    """The points in the plane that shows most of their spread."""
    centred = space - space.mean(axis=0)
    if space.shape[1] <= 2:
        return np.pad(centred, ((0, 0), (0, 2 - space.shape[1])))
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, -2:]


def triangulation(nodes: Nodes) -> np.ndarray:
    """Delaunay's edges, which link clusters that nearest neighbours leave apart."""
    if nodes.rule.kind == metrics.ARC:
        # A stereographic projection keeps circles, and so keeps the triangulation.
        axes = np.linalg.eigh(nodes.space.T @ nodes.space)[1]
        turned = nodes.space @ axes
        plane = turned[:, :2] / (1 + 1e-9 + turned[:, 2:] * (1 if turned[:, 2].sum() >= 0 else -1))
        plane -= plane.mean(axis=0)
    else:
        plane = flattened(nodes.space)
    # Qhull refuses points in one line, and is slow on a grid.
    plane = plane / max(np.abs(plane).max(), 1e-300) + np.random.default_rng(0).normal(0, 1e-7, plane.shape)
    corners = Delaunay(np.vstack([plane, [(-9, -9), (9, -9), (0, 9)]])).simplices
    edges = np.stack([corners.ravel(), np.roll(corners, 1, axis=1).ravel()])
    return edges[:, edges.max(axis=0) < len(plane)]
