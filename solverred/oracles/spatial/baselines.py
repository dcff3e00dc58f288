"""Baselines: what all attributes together already force on each row.

A row's *granule* is the rows that a set of attributes does not separate from it. A baseline records, per row, the
decisions that its granule under all attributes holds. The row *objects* to any other decision: it must be separated
from every row that has one, and fares worse when it is not.
"""

from __future__ import annotations

import math

import numpy as np

from solverred.oracles.arrays import with_room


class Certainty:
    """Accepts the row's own decision, and anything at all once its granule holds another: the positive region."""

    mirrored = False
    """Whether granules run the other way, which differs only for an order."""
    demanding = True
    """Whether its objections are requirements."""
    only_separable = False
    """Whether a row objects only to the rows that all attributes separate from it."""
    admits = True
    """Whether a row's granule under all attributes can make it accept more."""

    def __init__(self) -> None:
        self.bounds = np.empty((2, 0))
        """Per row, the least and the greatest decision that it accepts."""
        self.excused = np.empty((0, 0), bool)
        """Per row, further decisions that it accepts."""

    def reset(self, rows: np.ndarray, decisions: np.ndarray) -> None:
        """Forget what the granules of these rows forced on them."""
        self.bounds = with_room(self.bounds, len(decisions), axis=1)
        self.bounds[:, rows] = decisions[rows]

    def admit(self, rows: np.ndarray, met: np.ndarray) -> np.ndarray:
        """Each row's granule holds a decision in `met`. Returns the rows that may have more to meet."""
        self.bounds[0, rows], self.bounds[1, rows] = -np.inf, np.inf
        return rows[:0]

    def objects_to(self, rows: np.ndarray, met: np.ndarray) -> np.ndarray:
        return (met < self.bounds[0, rows]) | (met > self.bounds[1, rows])

    def consistent(self, decisions: np.ndarray) -> np.ndarray:
        return self.bounds[0, : len(decisions)] == decisions

    def may_rest_on(self, rows: np.ndarray, decisions: np.ndarray, met: float) -> np.ndarray:
        """Which of these rows might accept less if their granule lost a row with the decision `met`."""
        return decisions[rows] != met


class Consistency(Certainty):
    """Only keeps track of the consistent rows."""

    demanding = False


class Margin(Certainty):
    """For rows whose own reach ends short of the nearest row with another decision."""

    admits = False


class OtherDecisions(Certainty):
    """Objects to every separable row with another decision."""

    only_separable, admits = True, False


class OtherRows(OtherDecisions):
    """Objects to every separable row."""

    def reset(self, rows: np.ndarray, decisions: np.ndarray) -> None:
        super().reset(rows, decisions)
        self.bounds[1, rows] = -np.inf


class DecisionSet(Certainty):
    """Accepts exactly the decisions that its granule holds."""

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


class Floor(Certainty):
    """Accepts any decision from the worst among the rows that dominate this one. `side` is that bound."""

    side, no_bound = 0, math.inf

    def reset(self, rows: np.ndarray, decisions: np.ndarray) -> None:
        super().reset(rows, decisions)
        self.bounds[1 - self.side, rows] = self.no_bound

    def admit(self, rows: np.ndarray, met: np.ndarray) -> np.ndarray:
        (np.maximum if self.side else np.minimum).at(self.bounds[self.side], rows, met)
        return rows

    def consistent(self, decisions: np.ndarray) -> np.ndarray:
        return self.bounds[self.side, : len(decisions)] == decisions

    def may_rest_on(self, rows: np.ndarray, decisions: np.ndarray, met: float) -> np.ndarray:
        return (self.bounds[self.side, rows] == met) & (decisions[rows] != met)


class Ceiling(Floor):
    """The mirror image: any decision up to the best among the rows that this one dominates."""

    side, no_bound, mirrored = 1, -math.inf, True
