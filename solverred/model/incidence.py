"""Clauses as a graph between attributes and the clauses that hold them.

Words of bits cost time in the number of attributes, and these lists only in the clauses' lengths. That is what counts
when clauses are short beside the attributes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from solverred.kernels.jit import kernel
from solverred.model import bits


class Incidence(NamedTuple):
    """The attributes are the first `width` nodes, and the clauses follow.

    Each node's neighbours are in rising order.
    """

    neighbours: np.ndarray
    starts: np.ndarray
    """Where each node's neighbours start. The last start is the end."""
    width: int

    @classmethod
    def of(cls, words: np.ndarray, width: int) -> Incidence:
        members, clause_starts = bits.to_members(words)
        starts = np.concatenate(([0], np.bincount(members, minlength=width).cumsum(), clause_starts[1:] + len(members)))
        graph = cls(np.concatenate((members, members)), starts, width)
        _list_holders(*graph, starts[:width].copy())
        return graph

    @property
    def nodes(self) -> int:
        return len(self.starts) - 1

    def components(self) -> np.ndarray:
        """Per node, the lowest node that it is connected to."""
        labels = np.full(self.nodes, -1)
        _label(self.neighbours, self.starts, labels, np.empty(self.nodes, np.int64))
        return labels


@kernel
def _list_holders(neighbours: np.ndarray, starts: np.ndarray, width: int, ends: np.ndarray) -> None:
    for clause in range(width, len(starts) - 1):
        for attribute in neighbours[starts[clause] : starts[clause + 1]]:
            neighbours[ends[attribute]] = clause
            ends[attribute] += 1


@kernel
def _label(neighbours: np.ndarray, starts: np.ndarray, labels: np.ndarray, stack: np.ndarray) -> None:
    for root in range(len(labels)):
        if labels[root] < 0:
            labels[root], stack[0], depth = root, root, 1
            while depth:
                depth -= 1
                node = stack[depth]
                for other in neighbours[starts[node] : starts[node + 1]]:
                    if labels[other] < 0:
                        labels[other], stack[depth] = root, other
                        depth += 1
