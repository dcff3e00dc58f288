"""Baselines: what all attributes together already force on each row.

A row's *granule* is the rows that a set of attributes does not separate from it. A baseline records, per row, the
decisions that its granule under all attributes holds. The row *objects* to any other decision: it must be separated
from every row that has one, and fares worse when it is not.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from solverred.oracles.arrays import with_room

RARE = 0
"""The column that all rare classes share."""
_MOST_COLUMNS = 128
"""With more classes than this, only those that hold one row in so many get a column. The others are quick to scan."""


class Excuses(NamedTuple):
    """The further decisions that each row accepts, because its granule holds them.

    A flag per row and class would outgrow the table where classes are many. So the rare ones share a flag, and their
    rows are chained, to be scanned when that flag is not enough to tell.
    """

    met: np.ndarray
    """Per row and column, whether its granule holds such a class, its own aside."""
    columns: np.ndarray
    """Per class."""
    latest: np.ndarray
    """Per rare class, the first row of its chain, or -1."""
    earlier: np.ndarray
    """Per row, the next in its chain, or -1."""

    def unconfirmed(self) -> Excuses:
        """The same, with one rare class standing for them all."""
        return self._replace(earlier=self.earlier[:0])


NO_EXCUSES = Excuses(np.empty((0, 1), bool), *np.empty((3, 0), np.int32))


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
    by_class = True
    """Whether all that matters of a granule is whether it holds another decision."""

    def __init__(self) -> None:
        self.bounds = np.empty((2, 0))
        """Per row, the least and the greatest decision that it accepts."""
        self.excuses = NO_EXCUSES

    def reset(self, rows: np.ndarray, decisions: np.ndarray) -> None:
        """Forget what the granules of these rows forced on them."""
        self.bounds = with_room(self.bounds, len(decisions), axis=1)
        self.bounds[:, rows] = decisions[rows]

    def enlist(self, rows: np.ndarray, decisions: np.ndarray) -> None:
        """From now on these new rows count as members of the granules that they lie in."""

    def admit(self, rows: np.ndarray, met: np.ndarray) -> bool:
        """Each row's granule holds a decision in `met`. Returns whether the rows may have more to meet."""
        self.bounds[0, rows], self.bounds[1, rows] = -np.inf, np.inf
        return False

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

    admits = by_class = False


class OtherDecisions(Certainty):
    """Objects to every separable row with another decision."""

    only_separable, admits, by_class = True, False, False


class OtherRows(OtherDecisions):
    """Objects to every separable row."""

    def reset(self, rows: np.ndarray, decisions: np.ndarray) -> None:
        super().reset(rows, decisions)
        self.bounds[1, rows] = -np.inf


class DecisionSet(Certainty):
    """Accepts exactly the decisions that its granule holds."""

    by_class = False

    def reset(self, rows: np.ndarray, decisions: np.ndarray) -> None:
        super().reset(rows, decisions)
        met, columns, latest, earlier = self.excuses
        if (classes := int(decisions[rows].max(initial=0)) + 1) > len(columns):
            sizes = np.bincount(decisions[rows].astype(int), minlength=classes)[len(columns) :]
            is_common = (sizes * _MOST_COLUMNS >= len(decisions)) | (classes <= _MOST_COLUMNS)
            numbers = np.where(is_common, met.shape[1] - 1 + is_common.cumsum(), RARE)
            columns, latest = np.append(columns, numbers), np.append(latest, np.full(len(sizes), -1))
            met = np.pad(met, ((0, 0), (0, int(is_common.sum()))))
        met, earlier = with_room(met, len(decisions)), with_room(earlier, len(decisions))
        met[rows] = False
        self.excuses = Excuses(met, columns.astype(np.int32), latest.astype(np.int32), earlier)

    def enlist(self, rows: np.ndarray, decisions: np.ndarray) -> None:
        _, columns, latest, earlier = self.excuses
        rows = rows[columns[decisions[rows].astype(int)] == RARE]
        rows = rows[decisions[rows].argsort(kind="stable")]
        classes = decisions[rows].astype(int)
        is_first = np.diff(classes, prepend=-1) != 0
        earlier[rows] = np.where(is_first, latest[classes], np.roll(rows, 1))
        is_last = np.roll(is_first, -1)
        latest[classes[is_last]] = rows[is_last]

    def admit(self, rows: np.ndarray, met: np.ndarray) -> bool:
        self.excuses.met[rows, self.excuses.columns[met.astype(int)]] = True
        return self.excuses.met.shape[1] > 1

    def consistent(self, decisions: np.ndarray) -> np.ndarray:
        return super().consistent(decisions) & ~self.excuses.met[: len(decisions)].any(axis=1)


class Floor(Certainty):
    """Accepts any decision from the worst among the rows that dominate this one. `side` is that bound."""

    side, no_bound, by_class = 0, math.inf, False

    def reset(self, rows: np.ndarray, decisions: np.ndarray) -> None:
        super().reset(rows, decisions)
        self.bounds[1 - self.side, rows] = self.no_bound

    def admit(self, rows: np.ndarray, met: np.ndarray) -> bool:
        (np.maximum if self.side else np.minimum).at(self.bounds[self.side], rows, met)
        return True

    def consistent(self, decisions: np.ndarray) -> np.ndarray:
        return self.bounds[self.side, : len(decisions)] == decisions

    def may_rest_on(self, rows: np.ndarray, decisions: np.ndarray, met: float) -> np.ndarray:
        return (self.bounds[self.side, rows] == met) & (decisions[rows] != met)


class Ceiling(Floor):
    """The mirror image: any decision up to the best among the rows that this one dominates."""

    side, no_bound, mirrored = 1, -math.inf, True
