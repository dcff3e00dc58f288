"""The oracle of the criteria that rest on equality. It hashes the objects on a set, and pairs those that clash."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Self

import numpy as np
import pandas as pd

from solverred.common.clock import checkpoint
from solverred.model import bits
from solverred.model.blocks import LOST_ROWS, Blocks
from solverred.model.effort import CALL
from solverred.model.oracle import SizeCap, no_cap
from solverred.model.requirements import Requirements
from solverred.oracles.arrays import count_alike, count_meeting
from solverred.oracles.partition.measure import PartitionMeasure
from solverred.oracles.partition.simplified import HASHING, MIXED, Labelling, SimplifiedTable
from solverred.oracles.partition.updater import PartitionUpdater
from solverred.oracles.protocols import CriterionOracle, Settings
from solverred.table.rows import Rows

_LEAST_CLASHES, _OBJECTS_PER_CLASH = 256, 1024
"""Hashing stops after so many clashes, and one more per so many objects: enough to pick hard clauses from."""
_PARTNERS = 8
"""How many others each clashing object is paired with."""
_COUNTING = 4
"""Counting one attribute's pairs by hashing costs so many plain passes. Listing costs a step per pair and attribute."""
Measuring = Callable[[SimplifiedTable], PartitionMeasure]


class PartitionOracle(CriterionOracle):
    def __init__(self, rows: Rows, labelling: Labelling, settings: Settings, measuring: Measuring) -> None:
        self._table = table = SimplifiedTable(rows, labelling, settings.seed)
        self.width, self.call_cost = rows.width, 2.5 * CALL + 1.2 * HASHING * table.count
        self._measure = measuring(table)
        self._updater = PartitionUpdater(table, takes_gaps=settings.missing == "value")

    @property
    def effort(self) -> float:
        return self._table.effort

    @property
    def measure(self) -> PartitionMeasure:
        return self._measure

    @property
    def updater(self) -> PartitionUpdater:
        return self._updater

    @property
    def listing(self) -> Self:
        return self

    @property
    def tallies(self) -> Self:
        return self

    def consistent_blocks(self) -> Blocks:
        table = self._table
        objects = table.objects[table.weight[: table.count] > 0]
        objects = objects[table.labels[objects].argsort(kind="stable")]
        weights = table.weight[objects] * table.labelling.certain(table, objects)
        return Blocks(table.codes(objects, list(range(self.width))), table.labels[objects], weights, LOST_ROWS)

    def broken(self, chosen: int) -> Requirements:
        table = self._table
        confused = table.confused(chosen, enough=_LEAST_CLASHES + table.count // _OBJECTS_PER_CLASH)
        for block in table.pairs(*confused, _PARTNERS, no_cap):
            if len(block):
                return block.handful()
        return self.no_requirements()

    def are_twins(self, one: int, other: int) -> bool:
        table = self._table
        table.effort += 3 * (CALL + HASHING * table.count)
        ours, theirs = (pd.factorize(codes)[0] for codes in table.codes(table.objects, [one, other]))
        return np.array_equal(ours, theirs)

    def all_broken(self, chosen: int, longest: SizeCap = no_cap) -> Iterator[Requirements]:
        objects, groups = self._table.confused(chosen)
        return self._table.pairs(objects, groups, int(np.bincount(groups).max(initial=0)), longest)

    def _open_pairs(self, objects: np.ndarray, groups: np.ndarray) -> int:
        """How many pairs of these objects share a group and differ in label."""
        return int((count_alike(groups) - count_alike(groups, self._table.labels[objects])).sum()) // 2

    def listing_cost(self, chosen: int) -> float:
        counted = self._table.open_pairs
        if chosen not in counted:
            counted[chosen] = self._open_pairs(*self._table.confused(chosen))
        return self.call_cost + counted[chosen] * (4.0 + 2 * bits.words_for(self.width))

    def separated(self, chosen: int, objects: np.ndarray | None = None) -> np.ndarray:
        table = self._table
        objects, groups = table.confused(chosen, objects)
        counts = np.full(self.width, pairs := self._open_pairs(objects, groups))
        if pairs < _COUNTING * (CALL + HASHING * len(objects)):
            blocks = table.pairs(objects, groups, int(np.bincount(groups).max(initial=0)), no_cap)
            return count_meeting(blocks, chosen, self.width)
        for attribute in range(self.width):
            checkpoint()
            counts[attribute] -= self._open_pairs(*table.confused(chosen | 1 << attribute, objects))
        return counts

    def cells(self) -> np.ndarray:
        table = self._table
        if not table.labelling.only_consistent:
            return 2 * self.separated(0)
        # The simplified matrix has a line per positive object, so only pairs of those stand in it twice.
        return self.separated(0) + self.separated(0, table.objects[table.labels[: table.count] > MIXED])
