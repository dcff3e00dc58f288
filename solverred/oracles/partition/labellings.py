"""Ways to label the objects of a simplified table. Two objects need separating exactly when their labels differ."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from solverred.oracles.arrays import count_alike
from solverred.oracles.partition.simplified import MIXED, SimplifiedTable
from solverred.oracles.protocols import TIE


class ByObject:
    """Every object has a label of its own. Both rows of a pair that is merged fare worse."""

    only_consistent = False
    beta = 1.0

    def certain(self, table: SimplifiedTable, objects: np.ndarray) -> np.ndarray:
        return table.verdict[objects] != MIXED

    def label(self, table: SimplifiedTable, objects: np.ndarray) -> np.ndarray:
        return objects

    def worse_among(self, table: SimplifiedTable, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return np.ones(len(rows), bool)

    def harms(self, table: SimplifiedTable, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        return np.ones(len(rows), bool)


class ByVerdict(ByObject):
    """A consistent object has its decision. Inconsistent ones share one label, so they never need separating."""

    only_consistent = True

    def label(self, table: SimplifiedTable, objects: np.ndarray) -> np.ndarray:
        return table.verdict[objects]

    def worse_among(self, table: SimplifiedTable, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return self.certain(table, table.object_of[rows])


class ByDecision(ByObject):
    """Some row of an inconsistent object disagrees with any other object, so each has a label of its own."""

    def label(self, table: SimplifiedTable, objects: np.ndarray) -> np.ndarray:
        return np.where(table.verdict[objects] == MIXED, 2 * objects + 1, 2 * table.verdict[objects])

    def worse_among(self, table: SimplifiedTable, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        def opponents_in(parts: np.ndarray) -> np.ndarray:
            return count_alike(parts) - count_alike(parts, table.decisions[rows])

        return opponents_in(groups) > opponents_in(table.object_of[rows])

    def harms(self, table: SimplifiedTable, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        return table.verdict[others] != table.decisions[rows]


class ByCounts(ByObject):
    """Objects share a label when `summary` gives equal values for them.

    It is given how many rows of the object have each decision, and must depend only on their proportions.
    """

    def __init__(self, summary: Callable[[Counter[int]], Hashable]) -> None:
        self._summary = summary
        self._labels: dict[Hashable, int] = {}
        self.summaries: list[Hashable] = []
        """What each label stands for."""

    def _label_of(self, counts: Counter[int]) -> int:
        summary = self._summary(counts)
        if summary not in self._labels:
            self._labels[summary] = len(self.summaries)
            self.summaries.append(summary)
        return self._labels[summary]

    def label(self, table: SimplifiedTable, objects: np.ndarray) -> np.ndarray:
        verdicts = table.verdict[objects]
        of_verdict = np.zeros(verdicts.max() + 1, np.int32)
        for decision in np.flatnonzero(np.bincount(verdicts)[1:]).tolist():
            of_verdict[decision + 1] = self._label_of(Counter({decision + 1: 1}))
        labels, mixed = of_verdict[verdicts], np.flatnonzero(verdicts == MIXED)
        if len(mixed):
            labels[mixed] = self._label_mixed(table, objects[mixed])
        return labels

    def _label_mixed(self, table: SimplifiedTable, objects: np.ndarray) -> np.ndarray:
        rows = table.rows_of(objects)
        keys = np.sort(table.object_of[rows].astype(np.int64) << 32 | table.decisions[rows])
        decisions, starts = keys.astype(np.int32), np.searchsorted(keys, objects.astype(np.int64) << 32)
        spans = zip((4 * starts).tolist(), (4 * (starts + table.weight[objects])).tolist(), strict=True)
        # Many objects have the same few decisions, so each such list is summarised once.
        spelt = decisions.tobytes()
        lists = [spelt[start:stop] for start, stop in spans]
        labels = {
            each: self._label_of(Counter(np.frombuffer(each, np.int32).tolist())) for each in dict.fromkeys(lists)
        }
        return np.fromiter(map(labels.__getitem__, lists), np.int32, len(lists))


class ByDecisionSet(ByCounts):
    """The label is the set of decisions. A row fares worse only when it gains one."""

    def __init__(self) -> None:
        super().__init__(frozenset)

    def worse_among(self, table: SimplifiedTable, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        def decisions_in(parts: np.ndarray) -> np.ndarray:
            return np.bincount(parts, 1 / count_alike(parts, table.decisions[rows]))[parts].round()

        return decisions_in(groups) > decisions_in(table.object_of[rows])

    def harms(self, table: SimplifiedTable, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        sets: list = self.summaries
        keys = table.labels[table.object_of[rows]].astype(np.int64) * len(sets) + table.labels[others]
        distinct, places = np.unique(keys, return_inverse=True)
        return np.array([not sets[key % len(sets)] <= sets[key // len(sets)] for key in distinct.tolist()], bool)[
            places
        ]


def distribution(counts: Counter[int]) -> Hashable:
    """The share of each decision, as exact fractions. Merging equal ones changes no entropy or Gini index."""
    common = math.gcd(*counts.values())
    return frozenset((decision, count // common) for decision, count in counts.items())


def winners(counts: Counter[int]) -> Hashable:
    """The decisions with the most votes. Merging objects with the same winners adds no error."""
    most = max(counts.values())
    return frozenset(decision for decision, count in counts.items() if count == most)


def reaches(count: Any, total: Any, beta: float) -> Any:
    """Whether so many rows of a block are a share of `beta` or more. Half of them never are."""
    return (count >= (beta - TIE) * total) & (2 * count > total)


class ByMajority(ByCounts):
    """The label is the decision that has a share of `beta`, or `MIXED` if none has. Only rows with one fare worse."""

    only_consistent = True

    def __init__(self, beta: float) -> None:
        super().__init__(self._majority)
        self.beta = beta
        self._label_of(Counter({1: 1, 2: 1}))  # so that having no majority gets the first label

    def _majority(self, counts: Counter[int]) -> int | None:
        decision, count = counts.most_common(1)[0]
        return decision if reaches(count, counts.total(), self.beta) else None

    def certain(self, table: SimplifiedTable, objects: np.ndarray) -> np.ndarray:
        return table.labels[objects] > MIXED

    def worse_among(self, table: SimplifiedTable, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return self.certain(table, table.object_of[rows])
