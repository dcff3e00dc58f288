"""How each row fares under a criterion that rests on equality."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from solverred.model import bits
from solverred.model.effort import CALL
from solverred.model.requirements import NO_ROW, Clauses, Requirements
from solverred.oracles.arrays import count_alike
from solverred.oracles.grouping import ABSENT
from solverred.oracles.partition.labellings import reaches
from solverred.oracles.partition.pairs import list_nearest
from solverred.oracles.partition.simplified import BLOCK_WORDS, SimplifiedTable
from solverred.oracles.protocols import Approximations, Measure
from solverred.oracles.spatial.baselines import Certainty
from solverred.oracles.spatial.metric import Metric
from solverred.oracles.spatial.space import Space
from solverred.table.columns import MISSING

_RIVALS_PER_CLAUSE = 256
"""For each hard clause wanted of a row, so many of its rivals are looked at. Objects are in random order."""


class PartitionMeasure(Measure):
    def __init__(self, table: SimplifiedTable) -> None:
        self.table = table

    @property
    def consistent_count(self) -> int:
        return self.table.consistent_count

    def consistent(self) -> np.ndarray:
        objects = self.table.object_of[: self.table.size]
        return self.table.labelling.certain(self.table, objects) & (objects >= 0)

    def repeats(self) -> tuple[int, list[int]]:
        table, weights = self.table, self.table.weight[: self.table.count]
        surplus = table.rows.count - int(np.count_nonzero(weights))
        return surplus, table.rows_of(np.array([weights.argmax()]))[:2].tolist() if surplus else []

    def _worse_rows(self, objects: np.ndarray, groups: np.ndarray) -> np.ndarray:
        table = self.table
        rows, group_of = table.rows_of(objects), np.empty(table.count, np.int64)
        group_of[objects] = groups
        return rows[table.labelling.worse_among(table, rows, group_of[table.object_of[rows]])]

    def worse(self, chosen: int, among: np.ndarray | None = None) -> np.ndarray:
        worse = np.zeros(self.table.size, bool)
        worse[self._worse_rows(*self.table.confused(chosen))] = True
        return worse if among is None else worse & among

    def _in_decisive_blocks(self, chosen: int) -> np.ndarray:
        table, positive = self.table, np.zeros(self.table.size, bool)
        rows, blocks = table.blocks(chosen)
        decisive = reaches(count_alike(blocks, table.decisions[rows]), count_alike(blocks), table.labelling.beta)
        positive[rows] = np.bincount(blocks, decisive)[blocks] > 0
        return positive

    def approximations(self, chosen: int) -> Approximations:
        table = self.table
        rows, blocks = table.blocks(chosen)
        sizes, decisions, beta = np.bincount(blocks), table.decisions[rows], table.labelling.beta
        for decision in np.unique(decisions).tolist():
            counts = np.bincount(blocks[decisions == decision], minlength=len(sizes))
            lower, upper = np.zeros((2, table.size), bool)
            lower[rows], upper[rows] = (
                reaches(counts, sizes, beta)[blocks],
                ~reaches(sizes - counts, sizes, beta)[blocks],
            )
            yield decision, lower, upper

    def loss(self, chosen: int, only_consistent: bool, among: Any = None) -> tuple[int, Any]:
        table = self.table
        objects, groups = table.confused(chosen, among)
        if only_consistent or table.labelling.only_consistent or table.consistent_count == table.rows.count:
            return int(table.weight[objects[table.labelling.certain(table, objects)]].sum()), objects
        return len(self._worse_rows(objects, groups)), objects

    def row_weights(self) -> np.ndarray:
        table, weights = self.table, np.zeros(self.table.size, np.int64)
        rows = np.flatnonzero(table.object_of[: table.size] >= 0)
        keys = table.object_of[rows].astype(np.int64) << 32 | table.decisions[rows]
        _, first, counts = np.unique(keys, return_index=True, return_counts=True)
        weights[rows[first]] = counts
        return weights

    def of_rows(self, rows: np.ndarray, chosen: int, each: int | None) -> Iterator[Requirements]:
        table = self.table
        objects, groups = table.confused(chosen)
        order = groups.argsort(kind="stable")
        members, groups = objects[order], groups[order]
        spans = np.zeros((table.count, 3), np.int64)
        spans[members] = np.column_stack((members, *(groups.searchsorted(groups, side) for side in ("left", "right"))))
        rows = rows[spans[table.object_of[rows], 2] > 0]
        is_mixed = ~table.labelling.certain(table, table.object_of[rows])
        yield from self._nearest(rows[~is_mixed], members, spans, each)
        # Only some rivals harm an inconsistent row, so it must meet them all.
        for block in () if table.labelling.only_consistent else self._nearest(rows[is_mixed], members, spans, None):
            yield block[table.labelling.harms(table, block.witnesses[:, 0], table.object_of[block.witnesses[:, 1]])]

    def rivals_met(self, each: int) -> int:
        """How many objects a consistent row is compared with, to find `each` hard clauses."""
        return min(self.table.count, each * _RIVALS_PER_CLAUSE)

    def _nearest(self, rows: np.ndarray, members: np.ndarray, spans: np.ndarray, each: int | None) -> Iterator[Clauses]:
        table, owners = self.table, spans[self.table.object_of[rows]]
        planes, largest = bits.words_for(table.width), int((owners[:, 2] - owners[:, 1]).max(initial=0))
        each = min(each or largest, largest)
        met, room, at = min(largest, each * _RIVALS_PER_CLAUSE), min(BLOCK_WORDS // planes + each, len(rows) * each), 0
        scratch = np.empty((met, planes), np.int64), np.empty((met, 2), np.int32), np.empty(table.width + 1, np.int32)
        while at < len(rows):
            body, pairs = np.empty((room, planes), np.int64), np.empty((room, 2), np.int32)
            held = table.lines, table.cells.shape[2], table.labels, members, owners
            at, count, steps = list_nearest(*held, at, each, *scratch, body, pairs)
            table.effort += 2 * CALL + 3 * steps * planes
            witnesses = np.column_stack((rows[pairs[:count, 0]], table.first_row[pairs[:count, 1]]))
            yield Clauses(table.width, body[:count], witnesses)

    def witness(self, requirements: Requirements, owned: bool = False) -> list[int]:
        """Rows of the two objects, with different decisions where there are such."""
        table, decisions = self.table, self.table.decisions
        ours, theirs = (table.rows_of(table.object_of[[row]]) for row in requirements.witnesses[0])
        ours = requirements.witnesses[0, :1] if owned else ours
        for left, right in ((ours, theirs), (theirs, ours)):
            foreign = right[~np.isin(decisions[right], decisions[left])]
            if len(foreign):
                return sorted([int(left[0]), int(foreign[0])])
        return sorted([int(ours[0]), int(theirs[np.argmax(decisions[theirs] != decisions[ours[0]])])])

    def told_apart_by_gaps(self, chosen: int, among: np.ndarray | None = None) -> Requirements:
        # Once missing cells match anything, equality is not transitive, which takes the search of a spatial oracle.
        table = self.table
        codes = table.codes(table.objects, bits.members(chosen))
        values = np.vstack((np.where(codes == MISSING, np.nan, codes), table.labels[: table.count]))
        space = Space(np.ascontiguousarray(values), Metric(0.0, 0, np.ones(len(values) - 1)))
        objects, baseline = table.objects[values[-1] != ABSENT], Certainty()
        baseline.reset(objects, values[-1])
        tree = space.index(range(len(values) - 1), objects)
        owners = table.first_row.copy()
        if among is not None:
            rows = np.flatnonzero(among)
            owners[:], owners[table.object_of[rows]] = NO_ROW, rows
        for pairs in space.offending(tree, baseline, tree.rows[owners[tree.rows] != NO_ROW], 1):
            if len(pairs):
                found = table.clauses_against(pairs[:1, 1], pairs[0, 0])
                return replace(found, witnesses=np.array([[owners[pairs[0, 0]], found.witnesses[0, 0]]]))
        return Clauses.of(table.width, [])


class PrecisionMeasure(PartitionMeasure):
    """Under variable precision a row is positive when one class has a share of β in its block.

    Splitting a block may leave a part with no such class. So unlike the rows that fare worse, this is not monotone.
    """

    monotone = False

    @property
    def consistent_count(self) -> int:
        table = self.table
        return int(table.weight[: table.count] @ table.labelling.certain(table, table.objects))

    def positive(self, chosen: int) -> np.ndarray:
        return self._in_decisive_blocks(chosen)
