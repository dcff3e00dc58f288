"""Keep pairs of rows apart: those with different decisions, or all of them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from solverred.criteria.classical import Classical
from solverred.oracles.partition.oracle import MIXED, SimplifiedOracle, tally
from solverred.oracles.spatial.space import Tolerance
from solverred.table.roles import Needs


class _ByDecision(SimplifiedOracle):
    def label(self, objects: np.ndarray) -> np.ndarray:
        # Some row of an inconsistent object disagrees with any other object, so it has a label of its own.
        return np.where(self.verdict[objects] == MIXED, 2 * objects + 1, 2 * self.verdict[objects])

    def worse_among(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        def opponents_in(parts: np.ndarray) -> np.ndarray:
            return tally(parts) - tally(parts, self.decisions[rows])

        return opponents_in(groups) > opponents_in(self.object_of[rows])


class _ByObject(SimplifiedOracle):
    def label(self, objects: np.ndarray) -> np.ndarray:
        return objects

    def worse_among(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return np.ones(len(rows), bool)


class _OtherDecisions(Tolerance):
    only_separable = True


class _Everyone(_OtherDecisions):
    def reset(self, rows: np.ndarray, decisions: np.ndarray) -> None:
        super().reset(rows, decisions)
        self.bounds[1, rows] = -np.inf


class _Region(Tolerance):
    """Only keeps track of the consistent rows."""

    demanding = False


@dataclass(frozen=True)
class Discernibility(Classical):
    """Rows with different decisions that all attributes tell apart stay apart."""

    name = "discernibility"
    simplified = _ByDecision

    def tolerances(self) -> list[Tolerance]:
        return [_OtherDecisions(), _Region()]


@dataclass(frozen=True)
class Indiscernibility(Classical):
    """All distinct rows stay distinct. Every column is a condition, so the reducts are the table's minimal keys."""

    name = "indiscernibility"
    needs = Needs(decision=False)
    simplified = _ByObject

    def tolerances(self) -> list[Tolerance]:
        return [_Everyone()]
