"""Keep each row's set of possible decisions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from solverred.criteria.base import with_room
from solverred.criteria.classical import Classical
from solverred.oracles.partition.oracle import MIXED, SimplifiedOracle, tally
from solverred.oracles.spatial.space import Tolerance


class _Simplified(SimplifiedOracle):
    @cached_property
    def _set_numbers(self) -> dict[frozenset[int], int]:
        return {}

    def label(self, objects: np.ndarray) -> np.ndarray:
        """Even labels for single decisions, and odd ones for sets of them."""
        labels, mixed = 2 * self.verdict[objects], self.verdict[objects] == MIXED
        if mixed.any():
            rows = self.rows_of(objects[mixed])
            sets: dict[int, set[int]] = {found: set() for found in objects[mixed].tolist()}
            for found, decision in zip(self.object_of[rows].tolist(), self.decisions[rows].tolist(), strict=True):
                sets[found].add(decision)
            numbers = self._set_numbers
            labels[mixed] = [2 * numbers.setdefault(frozenset(met), len(numbers)) + 1 for met in sets.values()]
        return labels

    def worse_among(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        def decisions_in(parts: np.ndarray) -> np.ndarray:
            return np.bincount(parts, 1 / tally(parts, self.decisions[rows]))[parts].round()

        return decisions_in(groups) > decisions_in(self.object_of[rows])


class _DecisionSet(Tolerance):
    def reset(self, rows: np.ndarray, decisions: np.ndarray) -> None:
        super().reset(rows, decisions)
        classes = int(decisions[rows].max(initial=0)) + 1
        if classes > self.excused.shape[1]:
            self.excused = np.pad(self.excused, ((0, 0), (0, classes - self.excused.shape[1])))
        self.excused = with_room(self.excused, len(decisions))
        self.excused[rows] = False

    def admit(self, rows: np.ndarray, met: np.ndarray) -> np.ndarray:
        self.excused[rows, met.astype(int)] = True
        return rows

    def objects_to(self, rows: np.ndarray, met: np.ndarray) -> np.ndarray:
        return super().objects_to(rows, met) & ~self.excused[rows, np.nan_to_num(met).astype(int)]

    def consistent(self, decisions: np.ndarray) -> np.ndarray:
        return super().consistent(decisions) & ~self.excused[: len(decisions)].any(axis=1)


@dataclass(frozen=True)
class GeneralizedDecision(Classical):
    """No row becomes confused with a decision that all attributes rule out for it."""

    name = "generalized-decision"
    simplified = _Simplified

    def tolerances(self) -> list[Tolerance]:
        return [_DecisionSet()]
