"""Soft groups that bound an impurity from below: disjoint clusters of rows that are hard to tell apart.

A block with two rows of different classes has some least impurity, and the impurities of disjoint sets of rows add up
to no more than that of all together. So each cluster in which a set leaves such a pair together costs it that much.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import kernel
from solverred.model.requirements import NO_ROW, Clauses, Requirements, SoftGroups
from solverred.oracles.partition.measure import PartitionMeasure

_RIVALS = 16
"""Each row is paired with so many of its nearest rivals. More ruled out no more sets."""
_FEWEST_ROWS, _MOST_ROWS = 8, 16
"""Smaller clusters rule out too few sets to be worth making. Larger ones have more pairs than a sieve holds."""
_SPARE = 4
"""Clusters are kept so small that there can be this many times as many as it takes to pass the limit."""
_MOST_FATAL = 20
"""Where it takes more pairs to pass the limit, most of a set's impurity is in large blocks, which clusters miss."""
_MOST_WORDS = 1 << 21
"""Pairs beyond 16 MB are left out, which only weakens the bound."""
_PER_RIVAL, _PER_PAIR_KEPT = 2, 100
"""The effort of comparing two rows on a word of attributes, and of sorting a pair into a cluster."""


class Clusters:
    def __init__(self, measure: PartitionMeasure, pair_points: int, most: int) -> None:
        """Two rows of different classes in one block cost `pair_points`, and a set may leave `most`."""
        self._measure, self._pair_points, self._most = measure, pair_points, most
        fatal = most // pair_points + 1
        self._size = min(measure.table.count // (_SPARE * fatal), _MOST_ROWS) if fatal <= _MOST_FATAL else 0

    def no_groups(self) -> SoftGroups:
        table = self._measure.table
        return SoftGroups(Clauses.of(table.width, []), np.full(table.size, self._pair_points), self._most)

    def members_cost(self) -> float:
        table = self._measure.table
        comparing = _PER_RIVAL * self._measure.rivals_met(_RIVALS) * (1 + table.width // 64)
        return table.count * (comparing + _PER_PAIR_KEPT * _RIVALS) if self._size >= _FEWEST_ROWS else np.inf

    def members_broken(self, chosen: int, each: int | None) -> Iterator[Requirements]:
        """Each cluster is named by one of its rows, and has its hardest clauses first."""
        table, blocks, words = self._measure.table, [], 0
        for block in self._measure.of_rows(np.flatnonzero(self._measure.row_weights()), chosen, _RIVALS):
            checkpoint()
            blocks.append(block[np.not_equal(*table.decisions[block.witnesses.T])])
            if (words := words + block.body.size) > _MOST_WORDS:
                break
        pairs = self.no_groups().members.joined(*blocks)
        one, other = pairs.witnesses.T.astype(np.int64)
        pairs = pairs[np.unique(np.minimum(one, other) << 32 | np.maximum(one, other), return_index=True)[1]].hardest()
        witnesses = pairs.witnesses.astype(np.int64)
        _cluster(witnesses, self._size, np.full(table.size, NO_ROW), np.zeros(table.size, np.int64))
        inside = np.flatnonzero(witnesses[:, 0] == witnesses[:, 1])
        yield replace(pairs, witnesses=witnesses)[inside[witnesses[inside, 0].argsort(kind="stable")]]


@kernel
def _cluster(pairs: np.ndarray, most_rows: int, clusters: np.ndarray, sizes: np.ndarray) -> None:
    """Pair by pair, a free row joins the other's cluster if that has room. Each row is replaced by its cluster."""
    for at in range(len(pairs)):
        one, other = pairs[at, 0], pairs[at, 1]
        if clusters[one] == NO_ROW:
            one, other = other, one
        if clusters[one] == NO_ROW:
            clusters[one], sizes[one] = one, 1
        if clusters[other] == NO_ROW and sizes[clusters[one]] < most_rows:
            clusters[other] = clusters[one]
            sizes[clusters[one]] += 1
        pairs[at, 0], pairs[at, 1] = clusters[one], clusters[other]
