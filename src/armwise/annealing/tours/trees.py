"""Kruskal's rule on a sparse graph: least spanning trees, and greedy tours."""

import numpy as np

from armwise.annealing.tours.neighbours import nearest
from armwise.annealing.tours.nodes import Nodes
from armwise.kernels.compile import kernel, scalar


@scalar
def _root(parent: np.ndarray, node: int) -> int:
    while parent[node] >= 0:
        node = parent[node]
    return node


@kernel(_nrt=False)
def _join(
    edges: np.ndarray, ranked: np.ndarray, most: int, parent: np.ndarray, degree: np.ndarray, when: np.ndarray
) -> None:
    """Kruskal's rule, with at most `most` edges at a node.

    `parent` holds the sets, with minus its size at each root. `when` gets the rank of the edge that gave a root its
    parent.
    """
    for rank in range(len(ranked)):
        a, b = edges[0, ranked[rank]], edges[1, ranked[rank]]
        if degree[a] < most and degree[b] < most:
            small, large = _root(parent, a), _root(parent, b)
            if small != large:
                if parent[small] < parent[large]:
                    small, large = large, small
                parent[large] += parent[small]
                parent[small], when[small] = large, rank
                degree[a] += 1
                degree[b] += 1


@kernel(_nrt=False)
def _bottlenecks(edges: np.ndarray, parent: np.ndarray, when: np.ndarray, ranks: np.ndarray) -> None:
    """The rank of the longest edge on the tree's path between each edge's ends."""
    for edge in range(len(ranks)):
        a, b, rank = edges[0, edge], edges[1, edge], 0
        while a != b:
            if when[a] > when[b]:
                a, b = b, a
            a, rank = parent[a], when[a]
        ranks[edge] = rank


@kernel(_nrt=False)
def _follow(links: np.ndarray, order: np.ndarray) -> None:
    node, previous = 0, links[0, 0]
    for index in range(len(order)):
        order[index] = node
        node, previous = links[node, 0] + links[node, 1] - previous, node


def _new_sets(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.full(count, -1), np.zeros(count, np.int64), np.full(count, 2**62)


class Tree:
    """The least spanning tree of a connected graph."""

    def __init__(self, count: int, edges: np.ndarray, costs: np.ndarray) -> None:
        self.edges, self.costs, self.ranked = edges, costs, np.argsort(costs)
        self.parent, self.degree, self.when = _new_sets(count)
        _join(edges, self.ranked, count, self.parent, self.degree, self.when)

    def displaced(self) -> np.ndarray:
        """For each edge, the cost of the one that it would push out of the tree."""
        ranks = np.empty(len(self.costs), np.int64)
        _bottlenecks(self.edges, self.parent, self.when, ranks)
        return self.costs[self.ranked[ranks]]


def order_of(links: np.ndarray) -> np.ndarray:
    """The tour in which each node has the two neighbours in its row."""
    order = np.empty(len(links), np.int64)
    _follow(np.ascontiguousarray(links, np.int64), order)
    return order


def greedy_tour(nodes: Nodes, edges: np.ndarray, costs: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """Takes the cheapest edges that fit, and then does the same among the loose ends."""
    parent, degree, _ = _new_sets(nodes.count)
    edges, costs = np.hstack([nodes.fixed.T, edges]), np.append(np.full(len(nodes.fixed), -np.inf), costs)
    taken = []
    while True:
        ranked, when = np.argsort(costs), np.full(nodes.count, -1)
        _join(np.ascontiguousarray(edges), ranked, 2, parent, degree, when)
        taken.append(edges[:, ranked[when[when >= 0]]])
        loose = np.flatnonzero(degree < 2)
        if len(loose) == 2:
            break
        edges = nearest(nodes, loose, 5, penalty)
        costs = nodes.lengths(*edges) + penalty[edges].sum(axis=0)
    ends = np.hstack([*taken, loose[:, None]])
    return order_of(ends[::-1].ravel()[np.argsort(ends.ravel())].reshape(-1, 2))
