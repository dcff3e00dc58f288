"""The simplified table of Qian, Yang, Xu and Li (2013), and the oracle of the criteria that rest on equality.

Rows equal on every condition merge into one *object*. Each criterion gives objects a label, and two objects need
separating exactly when their labels differ. So one pass of hashing tells whether a set preserves.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from solverred.criteria.base import AGREES, LEARNT, NEW, Change, RowOracle, case_of, with_room
from solverred.model import bits
from solverred.model.demands import Clauses, Demands
from solverred.model.oracle import Longest, no_limit
from solverred.oracles.partition import grouping
from solverred.oracles.partition.grouping import ABSENT
from solverred.oracles.spatial.space import Space, Tolerance
from solverred.oracles.spatial.tree import Metric
from solverred.table.columns import MISSING
from solverred.table.rows import Rows

MIXED = 0
"""The `verdict` of an object whose rows disagree. Decisions are coded from 1."""
_SPARE = 9
"""Rows after the last object: one to try a new row in, and 64 bytes for vector loads."""
_BLOCK = 1 << 16
_TRACKED = 3


class SimplifiedOracle(RowOracle):
    def __init__(self, rows: Rows, seed: int, takes_gaps: bool) -> None:
        """`takes_gaps` says that missing is a value. Otherwise a row with a missing cell needs another oracle."""
        self._rows, self._takes_gaps = rows, takes_gaps
        self.width, self.size = rows.width, rows.size
        self.decisions = np.ones(self.size, np.int32) if rows.decision is None else rows.decision.codes.astype(np.int32)
        cells = grouping.byte_rows(rows.conditions, _SPARE)
        words, numbers = grouping.as_words(cells), np.arange(self.size, dtype=np.int32)
        merged = grouping.group(words, grouping.whole_rows(words), numbers, self.decisions)
        # Files are often sorted by class. In random order, the first few objects already make a fair sample.
        self.first_row = _shuffled(numbers[merged.before < 0], seed)
        self.count = len(self.first_row)
        self._cells = cells.take(np.concatenate((self.first_row, np.full(_SPARE, self.size))), axis=0)
        self._numbers = numbers[: self.count].copy()
        numbers[self.first_row] = self._numbers
        self.object_of = numbers[merged.first]
        self.weight = np.bincount(self.object_of, minlength=self.count).astype(np.int32)
        self.verdict = self.decisions[self.first_row]
        self.verdict[self.object_of[merged.rival >= 0]] = MIXED
        self.consistent_count = int(self.weight[self.verdict != MIXED].sum())
        self.labels = self.label(self._numbers).astype(np.int32)
        self.call_cost = 5e4 + 12.0 * self.count
        self._prints: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._pair_counts: dict[int, float] = {}
        self._brought_demands = False

    @abstractmethod
    def label(self, objects: np.ndarray) -> np.ndarray:
        """Labels, zero or more, for objects whose rows have changed."""

    @abstractmethod
    def worse_among(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Which `rows` fare worse, given the group of each. They are all rows of the groups with several labels."""

    def rows_of(self, objects: np.ndarray) -> np.ndarray:
        if len(objects) == 1:
            return np.flatnonzero(self.object_of[: self.size] == objects[0])
        wanted = np.zeros(self.count + 1, bool)  # the extra cell is for removed rows, whose object is -1
        wanted[objects] = True
        return np.flatnonzero(wanted[self.object_of[: self.size]])

    def _picked(self, chosen: int) -> np.ndarray:
        return grouping.selector(chosen, *self._cells.shape[1:])

    def _confused(
        self, chosen: int, objects: np.ndarray | None = None, enough: int = -1
    ) -> tuple[np.ndarray, np.ndarray]:
        """The objects in groups with several labels, and the group of each. It may stop once it has `enough`."""
        objects = self._numbers[: self.count] if objects is None else objects
        groups = grouping.group(grouping.as_words(self._cells), self._picked(chosen), objects, self.labels, enough)
        self.effort += 2e4 + 10 * len(groups.first) + len(objects) / 2
        mixed = np.zeros(len(groups.first), bool)
        clashing = groups.first[groups.rival >= 0]
        mixed[clashing] = True
        confused = mixed[groups.first].nonzero()[0] if len(clashing) else clashing
        return objects[confused], groups.first[confused]

    def _pairs(self, objects: np.ndarray, groups: np.ndarray, per_row: int, longest: Longest) -> Iterator[Clauses]:
        keys = groups.astype(np.int64) << 32 | self.labels[objects]
        order = keys.argsort(kind="stable")
        cells, stride, at = self._cells.reshape(len(self._cells), -1), self._cells.shape[2], 0
        planes, objects, keys = bits.words_for(self.width), objects[order], keys[order]
        room = min(_BLOCK // planes + per_row, len(objects) * per_row)
        while at < len(objects):
            body, pairs = np.empty((room, planes), np.int64), np.empty((room, 2), np.int32)
            most = int(min(longest(), self.width))
            at, count = grouping.list_pairs(
                cells, stride, objects, keys, at, per_row, most, self.first_row, body, pairs
            )
            self.effort += 4e4 + 8 * count * planes
            yield Clauses(self.width, body[:count], pairs[:count])

    def broken(self, chosen: int) -> Demands:
        for block in self._pairs(*self._confused(chosen, enough=256 + self.count // 1024), 8, no_limit):
            if len(block):
                return block.hardest(4 * LEARNT).simplified()[:LEARNT]
        return self.no_demands()

    def all_broken(self, chosen: int, longest: Longest = no_limit) -> Iterator[Demands]:
        objects, groups = self._confused(chosen)
        return self._pairs(objects, groups, int(np.bincount(groups).max(initial=0)), longest)

    def _open_pairs(self, objects: np.ndarray, groups: np.ndarray) -> int:
        """How many pairs of these objects share a group and differ in label."""
        return int((tally(groups) - tally(groups, self.labels[objects])).sum()) // 2

    def listing_cost(self, chosen: int) -> float:
        if chosen not in self._pair_counts:
            self._pair_counts[chosen] = self._open_pairs(*self._confused(chosen))
        return self.call_cost + self._pair_counts[chosen] * (4.0 + 2 * bits.words_for(self.width))

    def separated(self, chosen: int, objects: np.ndarray | None = None) -> np.ndarray:
        objects, groups = self._confused(chosen, objects)
        left = [self._open_pairs(*self._confused(chosen | 1 << a, objects)) for a in range(self.width)]
        return self._open_pairs(objects, groups) - np.array(left)

    def cells(self) -> np.ndarray:
        return 2 * self.separated(0)

    def consistent(self) -> np.ndarray:
        objects = self.object_of[: self.size]
        return (self.verdict[objects] != MIXED) & (objects >= 0)

    def _worse_rows(self, objects: np.ndarray, groups: np.ndarray) -> np.ndarray:
        rows, group_of = self.rows_of(objects), np.empty(self.count, np.int64)
        group_of[objects] = groups
        return rows[self.worse_among(rows, group_of[self.object_of[rows]])]

    def worse(self, chosen: int) -> np.ndarray:
        worse = np.zeros(self.size, bool)
        worse[self._worse_rows(*self._confused(chosen))] = True
        return worse

    def loss(self, chosen: int, only_consistent: bool, among: Any = None) -> tuple[int, Any]:
        objects, groups = self._confused(chosen, among)
        if only_consistent or self.consistent_count == self._rows.count:
            return int(self.weight[objects[self.verdict[objects] != MIXED]].sum()), objects
        return len(self._worse_rows(objects, groups)), objects

    def witness(self, demands: Demands) -> list[int]:
        """Rows of the two objects, with different decisions where there are such."""
        ours, theirs = (self.rows_of(self.object_of[[row]]) for row in demands.witnesses[0])
        for left, right in ((ours, theirs), (theirs, ours)):
            foreign = right[~np.isin(self.decisions[right], self.decisions[left])]
            if len(foreign):
                return sorted([int(left[0]), int(foreign[0])])
        return sorted([int(ours[0]), int(theirs[np.argmax(self.decisions[theirs] != self.decisions[ours[0]])])])

    def still_holds(self, demands: Demands) -> np.ndarray:
        objects = self.object_of[demands.witnesses]
        labels = self.labels[objects]
        return (np.minimum(objects, demands.witnesses).min(axis=1) >= 0) & (labels[:, 0] != labels[:, 1])

    def told_apart_by_gaps(self, chosen: int) -> Demands:
        cells = self._cells[: self.count].take(bits.members(chosen), axis=2)
        codes = sum(cells[:, layer].T * 256.0**layer for layer in range(cells.shape[1]))
        values = np.vstack((np.where(codes == MISSING, np.nan, codes), self.labels[: self.count]))
        space = Space(np.ascontiguousarray(values), Metric(0.0, 0, np.ones(len(values) - 1)))
        objects, tolerance = self._numbers[: self.count][values[-1] != ABSENT], Tolerance()
        tolerance.reset(objects, values[-1])
        tree = space.index(range(len(values) - 1), objects)
        for pairs in space.offending(tree, tolerance, tree.rows, 1):
            if len(pairs):
                return self._clauses(pairs[:1, 1], pairs[0, 0])
        return self.no_demands()

    def _clauses(self, others: np.ndarray, found: int) -> Clauses:
        flags = (self._cells[others] != self._cells[found]).any(axis=1)[:, : self.width]
        return Clauses(
            self.width, bits.from_flags(flags), self.first_row[np.stack(np.broadcast_arrays(others, found), 1)]
        )

    def _matches(self, chosen: int, candidate: int) -> np.ndarray:
        """The objects equal to `candidate` on `chosen`. Short hashes of the last few sets make that a quick scan."""
        words = grouping.as_words(self._cells)
        if chosen not in self._prints:
            self._prints[chosen] = picked, prints = self._picked(chosen), np.empty(len(self.labels), np.int32)
            grouping.fingerprint(words, picked, 0, self.count, prints)
        picked, prints = self._prints[chosen] = self._prints.pop(chosen)
        if len(self._prints) > _TRACKED:
            del self._prints[next(iter(self._prints))]
        found = np.empty(self.count, np.int32)
        return found[: grouping.find_equal(words, picked, prints, self.labels, self.count, candidate, found)]

    def _make_room(self) -> None:
        self.decisions, self.object_of = (with_room(array, self.size + 1) for array in (self.decisions, self.object_of))
        if self.count == len(self.labels):
            per_object = (self.labels, self.verdict, self.weight, self.first_row)
            self.labels, self.verdict, self.weight, self.first_row = (with_room(a, self.count + 1) for a in per_object)
            self._cells = with_room(self._cells, len(self.labels) + _SPARE)
            self._numbers = np.arange(len(self.labels), dtype=np.int32)
            self._prints.clear()

    def add(self, values: list[Any]) -> Change | None:
        codes = [column.code(value) for column, value in zip(self._rows.conditions, values, strict=False)]
        layers, row = self._cells.shape[1], self.size
        if max(codes) >> 8 * layers or (not self._takes_gaps and MISSING in codes):
            return None
        if row == len(self.decisions) or self.count == len(self.labels):
            self._make_room()
        self._cells[self.count, :, : self.width] = np.array(codes, "<u4").view(np.uint8).reshape(-1, 4).T[:layers]
        decision = 1 if self._rows.decision is None else self._rows.decision.code(self._rows.decision_of(values))
        matches = self._matches((1 << self.width) - 1, self.count)
        found = int(matches[0]) if len(matches) else self.count
        earlier = [] if found == self.count else [self.verdict[found]] if self.verdict[found] != MIXED else [0, 1]
        case = case_of(earlier, decision)
        self.decisions[row], self.object_of[row], self.size = decision, found, row + 1
        self._pair_counts.clear()
        if found == self.count:
            self.count += 1
            self.first_row[found], self.weight[found], self.labels[found] = row, 0, ABSENT
            for picked, prints in self._prints.values():
                grouping.fingerprint(grouping.as_words(self._cells), picked, found, self.count, prints)
        verdict = decision if not earlier or case == AGREES else MIXED
        self._brought_demands = self._revise(found, 1, verdict, case != AGREES)
        return Change(relaxed=self._brought_demands and bool(earlier), case=case)

    def _revise(self, found: int, rows: int, verdict: int, relabel: bool = True) -> bool:
        """Record that an object gained or lost a row. Returns whether its label changed."""
        weight, label = int(self.weight[found]), int(self.labels[found])
        self.consistent_count += (weight + rows) * (verdict != MIXED) - weight * int(self.verdict[found] != MIXED)
        self.weight[found], self.verdict[found] = weight + rows, verdict
        if relabel:
            self.labels[found] = self.label(self._numbers[found : found + 1])[0] if weight + rows else ABSENT
        return label != self.labels[found]

    def broken_at(self, row: int, chosen: int) -> Demands:
        found = self.object_of[row]
        others = self._matches(chosen, found) if self._brought_demands else self._numbers[:0]
        others = others[self.labels[others] != self.labels[found]]
        return self._clauses(others, found) if len(others) else self.no_demands()

    def remove(self, row: int) -> Change | None:
        found = int(self.object_of[row])
        self.object_of[row] = -1
        self._pair_counts.clear()
        verdict = int(self.verdict[found])
        if self.weight[found] > 1:
            rest = self.rows_of(self._numbers[found : found + 1])
            self.first_row[found] = rest[0]
            verdict = int(self.decisions[rest[0]]) if (self.decisions[rest] == self.decisions[rest[0]]).all() else MIXED
        return Change(relaxed=True, tightened=self._revise(found, -1, verdict) and bool(self.weight[found]))

    def cases_from(self, first: int) -> np.ndarray:
        objects = self.object_of[: self.size]
        rows = np.flatnonzero(self.weight.take(objects) > 1)  # any other row has no equal
        later, cases = np.searchsorted(rows, first), np.full(self.size - first, NEW)
        cases[rows[later:] - first] = grouping.cases_of(
            objects[rows, None].astype(np.int64), self.decisions[rows], later
        )
        return cases


def _shuffled(rows: np.ndarray, seed: int) -> np.ndarray:
    """In runs that lengthen with the table, so that reordering a large one does not miss the cache at every row."""
    run = 1 + (len(rows) >> 14)
    whole = len(rows) - len(rows) % run
    order = np.random.default_rng(seed).permutation(whole // run)
    return np.append(rows[:whole].reshape(-1, run).take(order, 0), rows[whole:])


def cases_by_codes(rows: Rows, first: int) -> np.ndarray:
    """`cases_from` for a table that has no oracle over its rows."""
    assert rows.decision is not None
    words = grouping.as_words(grouping.byte_rows(rows.conditions, 0))
    return grouping.cases_of(words, rows.decision.codes.astype(np.int32), first)


def tally(*keys: np.ndarray) -> np.ndarray:
    """Per position, how many positions have the same keys."""
    joint = keys[0].astype(np.int64)
    for key in keys[1:]:
        joint = joint * (int(key.max(initial=0)) + 1) + key
    if joint.max(initial=0) > 8 * len(joint):
        joint = np.unique(joint, return_inverse=True)[1]
    return np.bincount(joint)[joint]
