"""The entropy, Gini index or errors that a set of attributes leaves in its blocks of equal rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from solverred.common.wording import counted
from solverred.model import bits
from solverred.model.blocks import ENTROPY, ENTRY, ERRORS, GINI, Blocks
from solverred.model.effort import CALL
from solverred.model.oracle import ImpurityLimit
from solverred.oracles.arrays import count_alike
from solverred.oracles.graded import SummedGrade, random_orders
from solverred.oracles.partition.clusters import Clusters
from solverred.oracles.partition.measure import PartitionMeasure
from solverred.oracles.partition.simplified import SimplifiedTable
from solverred.oracles.protocols import TIE

_KINDS = {"entropy": ENTROPY, "gini": GINI, "errors": ERRORS}
_FINEST = 40
"""A row's impurity is counted in steps of 2⁻⁴⁰, far below a tie, or as finely as lets all rows add up in a word."""
_GROWING = 1e6
"""The effort of growing one failing set in several ways: about what a solver spends on taking in their clauses."""


class ImpurityGrade(SummedGrade):
    """The points are the impurity that a set removes from the table, summed over the rows."""

    def __init__(self, by_rows: PartitionMeasure, measure: str) -> None:
        self._by_rows, table, weights = by_rows, by_rows.table, by_rows.row_weights()
        self._measure, self._rows, self.width = measure, table.rows.count, table.width
        kind, rows = _KINDS[measure], np.flatnonzero(weights)
        rows = rows[table.decisions[rows].argsort(kind="stable")]
        objects, weights = table.object_of[rows], weights[rows]
        self._unit = 1 << min(_FINEST, 61 - (self._rows * self._rows.bit_length()).bit_length()) * (kind != ERRORS)
        codes = table.codes(objects, list(range(self.width)))
        self._blocks = blocks = Blocks(codes, table.decisions[rows], weights, kind, self._unit)
        self.call_cost, self.tie = 2 * CALL + 8 * ENTRY * len(rows), int(TIE * self._rows * self._unit)
        self._most, self._least = blocks.root.impurity, blocks.refined((1 << self.width) - 1).impurity
        self.best, self.whole = max(self._most - self._least, 0), np.array([self._most])
        most = np.zeros(table.count, np.int64)
        np.maximum.at(most, objects, weights)
        self._has_tied_votes = np.count_nonzero(weights == most[objects]) > np.count_nonzero(most)

    def loss(self, chosen: int, among: Any = None) -> tuple[int, Any]:
        partition = self._blocks.refined(chosen, among)
        return min(max(partition.impurity - self._least, 0), self.best), partition

    def gains(self, chosen: int, offered: list[int]) -> np.ndarray:
        partition = self._blocks.refined(chosen)
        return partition.impurity - self._blocks.with_each(partition, np.array(offered, np.int64))

    def impurity_limit(self, allowed: int) -> ImpurityLimit:
        blocks, most = self._blocks, self._least + allowed
        return ImpurityLimit(blocks, most, Clusters(self._by_rows, blocks.pair_points, most), self.tie + 1)

    def failing_supersets(self, chosen: int, allowed: int, random: np.random.Generator) -> np.ndarray:
        partition, limit = self._blocks.refined(chosen), self._least + allowed
        given = bits.to_flags(bits.to_words([chosen], self.width), self.width)
        if partition.impurity <= limit:
            return given[:0]
        others = np.flatnonzero(~given[0])
        orders = random_orders(others[self._blocks.with_each(partition, others) > limit], random)
        joined = self._blocks.tried(partition, orders, limit, _GROWING) > limit
        failing = given.repeat(len(joined), axis=0)
        np.put_along_axis(failing, orders[: len(joined)], joined, axis=1)
        return failing

    def impurity(self, points: int) -> float:
        return (self._most - points) / (self._unit * self._rows)

    def allowance(self, epsilon: float) -> int | None:
        allowed = int(epsilon * self.best + TIE * self._rows * self._unit)
        return allowed if allowed or self._has_tied_votes else None

    def in_words(self, points: int) -> str:
        if self._measure == "errors":
            return counted(self._most - points, "error")
        return f"{'a Gini index' if self._measure == 'gini' else 'an entropy'} of {self.impurity(points):.4f}"


class ImpurityMeasure(PartitionMeasure):
    def __init__(self, table: SimplifiedTable, measure: str) -> None:
        super().__init__(table)
        self._measure = measure

    def positive(self, chosen: int) -> np.ndarray:
        return self._in_decisive_blocks(chosen)  # under a vote, a row may leave the positive region and fare no worse

    def grade(self, among: np.ndarray | None = None) -> ImpurityGrade | None:
        # The impurity of some rows may rise when their blocks are split, so it is no grade of theirs.
        return ImpurityGrade(self, self._measure) if among is None else None

    def outvoted(self, chosen: int) -> np.ndarray | None:
        """A tied vote goes to the class that comes first in the block."""
        if self._measure != "errors":
            return None
        table, outvoted = self.table, np.zeros(self.table.size, bool)
        rows, blocks = table.blocks(chosen)
        decisions, winners = table.decisions[rows], np.zeros(table.count, np.int32)
        order = np.lexsort((-count_alike(blocks, decisions), blocks))
        leaders = order[np.diff(blocks[order], prepend=-1) > 0]
        winners[blocks[leaders]] = decisions[leaders]
        outvoted[rows] = decisions != winners[blocks]
        return outvoted
