"""Keeping a simplified table current as single rows come and go.

A new row's equals are found by scanning short hashes of the objects. That is far quicker than a pass of hashing, and
needs no index that every change would have to maintain.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from solverred.model.requirements import Clauses, Requirements
from solverred.oracles import grouping
from solverred.oracles.arrays import with_room
from solverred.oracles.cases import AGREES, NEW, case_of, cases_of
from solverred.oracles.grouping import ABSENT
from solverred.oracles.partition.simplified import MIXED, SPARE, SimplifiedTable
from solverred.oracles.protocols import Change
from solverred.table.columns import MISSING

_TRACKED = 3
"""Hashes are kept for so many sets: all attributes, the best reduct and the one returned last."""


class PartitionUpdater:
    scale = None

    def __init__(self, table: SimplifiedTable, takes_gaps: bool) -> None:
        """`takes_gaps` says that missing is a value. Otherwise a row with a missing cell needs another oracle."""
        self._table, self._takes_gaps = table, takes_gaps
        self._hashes: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._brought_requirements = False

    def _matches(self, chosen: int, candidate: int) -> np.ndarray:
        """The objects equal to `candidate` on `chosen`."""
        table, words = self._table, grouping.as_words(self._table.cells)
        if chosen not in self._hashes:
            self._hashes[chosen] = picked, hashes = table.picked(chosen), np.empty(len(table.labels), np.int32)
            grouping.fingerprint(words, picked, 0, table.count, hashes)
        picked, hashes = self._hashes[chosen] = self._hashes.pop(chosen)
        if len(self._hashes) > _TRACKED:
            del self._hashes[next(iter(self._hashes))]
        found = np.empty(table.count, np.int32)
        return found[: grouping.find_equal(words, picked, hashes, table.labels, table.count, candidate, found)]

    def _make_room(self) -> None:
        table = self._table
        table.decisions, table.object_of = (
            with_room(each, table.size + 1) for each in (table.decisions, table.object_of)
        )
        if table.count == len(table.labels):
            per_object = (table.labels, table.verdict, table.weight, table.first_row)
            table.labels, table.verdict, table.weight, table.first_row = (
                with_room(a, table.count + 1) for a in per_object
            )
            table.cells = with_room(table.cells, len(table.labels) + SPARE)
            table.numbers = np.arange(len(table.labels), dtype=np.int32)
            self._hashes.clear()

    def add(self, values: list[Any]) -> Change | None:
        table, rows = self._table, self._table.rows
        codes = [column.code(value) for column, value in zip(rows.conditions, values, strict=False)]
        layers, row = table.cells.shape[1], table.size
        if max(codes) >> 8 * layers or (not self._takes_gaps and MISSING in codes):
            return None
        if row == len(table.decisions) or table.count == len(table.labels):
            self._make_room()
        table.cells[table.count, :, : table.width] = np.array(codes, "<u4").view(np.uint8).reshape(-1, 4).T[:layers]
        decision = 1 if rows.decision is None else rows.decision.code(rows.decision_of(values))
        matches = self._matches((1 << table.width) - 1, table.count)
        found = int(matches[0]) if len(matches) else table.count
        earlier = [] if found == table.count else [table.verdict[found]] if table.verdict[found] != MIXED else [0, 1]
        case = case_of(earlier, decision)
        table.decisions[row], table.object_of[row], table.size = decision, found, row + 1
        if found == table.count:
            table.count += 1
            table.first_row[found], table.weight[found], table.labels[found] = row, 0, ABSENT
            for picked, hashes in self._hashes.values():
                grouping.fingerprint(grouping.as_words(table.cells), picked, found, table.count, hashes)
        verdict = decision if not earlier or case == AGREES else MIXED
        self._brought_requirements = self._revise(found, 1, verdict, case != AGREES)
        return Change(relaxed=self._brought_requirements and bool(earlier), case=case)

    def _revise(self, found: int, rows: int, verdict: int, relabel: bool = True) -> bool:
        """Record that an object gained or lost a row. Returns whether its label changed."""
        table = self._table
        weight, label = int(table.weight[found]), int(table.labels[found])
        table.consistent_count += (weight + rows) * (verdict != MIXED) - weight * int(table.verdict[found] != MIXED)
        table.weight[found], table.verdict[found] = weight + rows, verdict
        table.open_pairs.clear()
        if relabel:
            one = table.numbers[found : found + 1]
            table.labels[found] = table.labelling.label(table, one)[0] if weight + rows else ABSENT
        return label != table.labels[found]

    def broken_at(self, row: int, chosen: int) -> Requirements:
        table, found = self._table, self._table.object_of[row]
        others = self._matches(chosen, found) if self._brought_requirements else table.numbers[:0]
        others = others[table.labels[others] != table.labels[found]]
        return table.clauses_against(others, found) if len(others) else Clauses.of(table.width, [])

    def remove(self, row: int) -> Change | None:
        table, found = self._table, int(self._table.object_of[row])
        table.object_of[row] = -1
        verdict = int(table.verdict[found])
        if table.weight[found] > 1:
            rest = table.rows_of(table.numbers[found : found + 1])
            table.first_row[found], decisions = rest[0], table.decisions[rest]
            verdict = int(decisions[0]) if (decisions == decisions[0]).all() else MIXED
        return Change(relaxed=True, tightened=self._revise(found, -1, verdict) and bool(table.weight[found]))

    def still_holds(self, requirements: Requirements) -> np.ndarray:
        objects = self._table.object_of[requirements.witnesses]
        labels = self._table.labels[objects]
        return (np.minimum(objects, requirements.witnesses).min(axis=1) >= 0) & (labels[:, 0] != labels[:, 1])

    def cases_from(self, first: int) -> np.ndarray:
        table = self._table
        objects = table.object_of[: table.size]
        rows = np.flatnonzero(table.weight.take(objects) > 1)  # any other row has no equal
        later, cases = np.searchsorted(rows, first), np.full(table.size - first, NEW)
        cases[rows[later:] - first] = cases_of(objects[rows, None].astype(np.int64), table.decisions[rows], later)
        return cases
