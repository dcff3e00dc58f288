"""The classical reduction rules for hitting sets (Weihe, 1998; Beasley, 1987). They keep some minimum, not every
reduct.

- A clause with one attribute forces it.
- A clause that contains another is dropped.
- An attribute is dropped if others hit all its clauses for no more cost: either one other, or the cheapest in each.

Each removal may enable more, so the neighbours of a removed node are looked at again. On sparse clauses this often
leaves a small part of the problem, or nothing.
"""

from __future__ import annotations

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.model.incidence import Incidence

KEPT, DROPPED, FORCED = 0, 1, 2
_FATE, _DEGREE, _QUEUED, _QUEUE = range(4)
"""The lines of the kernel's table of nodes. The queue is a ring, which holds each node once at most."""
_STEPS_PER_EDGE = 100
"""Sparse problems need far less. On others the rules rarely apply, and the search for a use of them ends here."""


def fates(graph: Incidence, costs: np.ndarray) -> np.ndarray:
    """What becomes of each node. The attributes must be numbered by rising cost."""
    nodes = np.ones((4, graph.nodes), np.int64)
    nodes[_FATE], nodes[_DEGREE], nodes[_QUEUE] = KEPT, np.diff(graph.starts), np.arange(graph.nodes)[::-1]
    _reduce(*graph, costs, nodes, _STEPS_PER_EDGE * len(graph.neighbours))
    return nodes[_FATE]


@inlined
def _remove(neighbours: np.ndarray, starts: np.ndarray, nodes: np.ndarray, node: int, end: int) -> int:
    """Returns the new end of the queue."""
    nodes[_FATE, node] = DROPPED
    for other in neighbours[starts[node] : starts[node + 1]]:
        nodes[_DEGREE, other] -= 1
        if nodes[_FATE, other] == KEPT and not nodes[_QUEUED, other]:
            nodes[_QUEUED, other], nodes[_QUEUE, end % nodes.shape[1]] = 1, other
            end += 1
    return end


@inlined
def _is_within(
    neighbours: np.ndarray, starts: np.ndarray, nodes: np.ndarray, node: int, other: int
) -> tuple[bool, int]:
    """Whether `other` has all the kept neighbours of `node`, and the steps that it took to tell."""
    at = starts[other]
    for wanted in neighbours[starts[node] : starts[node + 1]]:
        if nodes[_FATE, wanted] == KEPT:
            while at < starts[other + 1] and neighbours[at] < wanted:
                at += 1
            if at == starts[other + 1] or neighbours[at] != wanted:
                return False, 1 + at - starts[other]
    return True, 1 + at - starts[other]


@inlined
def _is_undercut(neighbours: np.ndarray, starts: np.ndarray, costs: np.ndarray, nodes: np.ndarray, node: int) -> bool:
    """Whether the cheapest other attributes of its clauses together cost no more than this one."""
    left = costs[node]
    for clause in neighbours[starts[node] : starts[node + 1]]:
        if nodes[_FATE, clause] == KEPT:
            if nodes[_DEGREE, clause] == 1:
                return False
            at = starts[clause]
            while neighbours[at] == node or nodes[_FATE, neighbours[at]] != KEPT:
                at += 1
            left -= costs[neighbours[at]]
            if left < 0:
                return False
    return True


@kernel
def _reduce(
    neighbours: np.ndarray, starts: np.ndarray, width: int, costs: np.ndarray, nodes: np.ndarray, steps: int
) -> None:
    at, end = 0, nodes.shape[1]
    while at < end and steps > 0:
        node = nodes[_QUEUE, at % nodes.shape[1]]
        nodes[_QUEUED, node], at = 0, at + 1
        if nodes[_FATE, node] != KEPT:
            continue
        if node < width and _is_undercut(neighbours, starts, costs, nodes, node):
            end = _remove(neighbours, starts, nodes, node, end)
            continue
        # Whatever has all this node's neighbours is next to the one of them that has the fewest.
        rarest = -1
        for other in neighbours[starts[node] : starts[node + 1]]:
            if nodes[_FATE, other] == KEPT and (rarest < 0 or nodes[_DEGREE, other] < nodes[_DEGREE, rarest]):
                rarest = other
        is_unit = node >= width and nodes[_DEGREE, node] == 1
        steps -= starts[node + 1] - starts[node]
        for other in neighbours[starts[rarest] : starts[rarest + 1]]:
            if other == node or nodes[_FATE, other] != KEPT or nodes[_DEGREE, other] < nodes[_DEGREE, node]:
                continue
            if node < width and costs[other] > costs[node]:
                break
            is_within, taken = _is_within(neighbours, starts, nodes, node, other)
            steps -= taken
            if is_within:
                end = _remove(neighbours, starts, nodes, node if node < width else other, end)
                if node < width:
                    break
        if is_unit:  # it has just absorbed every other clause of its attribute
            nodes[_FATE, node], nodes[_FATE, rarest] = DROPPED, FORCED
