"""A table under a relation that is no equivalence: order, distance, or cells that match anything.

Without classes of equal rows to hash, each row has a granule of its own, which a k-d tree finds. This is the state that
the spatial oracle, its measure and its updater share.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from solverred.model import bits
from solverred.model.effort import CALL
from solverred.model.requirements import Clauses, Requirements, Thresholds
from solverred.oracles.spatial import tree as trees
from solverred.oracles.spatial.baselines import Certainty
from solverred.oracles.spatial.coordinates import Coordinates
from solverred.oracles.spatial.metric import write_clauses, write_terms
from solverred.oracles.spatial.space import Space
from solverred.oracles.spatial.tree import Tree

_FEW_QUERIES = 16
"""Building a tree costs about as much as scanning all rows so many times."""
SOME_QUERIES = 2048
"""It costs about as much as so many queries of a tree that was cut for other attributes."""


class Granules:
    def __init__(self, coordinates: Coordinates, space: Space, baselines: Sequence[Certainty]) -> None:
        """An axis after the conditions belongs to no attribute and always counts: it keeps subtables apart."""
        self.coordinates, self.space, self.baselines = coordinates, space, baselines
        self.width = coordinates.rows.width
        self.everything = (1 << self.width) - 1
        self.demanding = [baseline for baseline in baselines if baseline.demanding]
        self.symmetric = bool(space.metric.two_sided.all())
        self.numbers = np.arange(coordinates.size, dtype=np.int32)
        whole = space.index(range(len(coordinates.axes)), self.numbers)
        for baseline in baselines:
            space.settle(whole, baseline, whole.rows, coordinates.decisions)
            baseline.enlist(self.numbers, coordinates.decisions)
        self._whole: Tree | None = whole
        self._judged: tuple[int, np.ndarray] | None = None

    def rows_changed(self) -> None:
        self._whole = self._judged = None

    def note_worse(self, chosen: int, worse: np.ndarray) -> None:
        """Remember the mask of all rows that fare worse under a set, since no other row does under its supersets."""
        if self.suspects(chosen) is None or not worse.any():
            self._judged = chosen, worse

    def suspects(self, chosen: int) -> np.ndarray | None:
        """A mask of the only rows that can fare worse, if one is known."""
        judged = self._judged
        return None if judged is None or judged[0] & ~chosen else judged[1]

    @property
    def size(self) -> int:
        return self.coordinates.size

    def axes_of(self, chosen: int) -> list[int]:
        return [*range(self.width, len(self.coordinates.axes)), *bits.members(chosen)]

    def alive(self) -> np.ndarray:
        return self.numbers[: self.size][self.coordinates.alive()]

    def borrowed(self, chosen: int) -> Tree | None:
        """The tree of all attributes, for a search by these. There is none once the rows have changed."""
        self.space.effort += CALL
        return self._whole and self._whole.only(np.array(self.axes_of(chosen), np.int64))

    def index(self, chosen: int, queries: float = math.inf) -> Tree:
        """A tree to answer so many queries."""
        if (min(queries, self.size) <= SOME_QUERIES or chosen == self.everything) and (tree := self.borrowed(chosen)):
            return tree
        if queries <= _FEW_QUERIES:
            return trees.flat(self.space.values, np.array(self.axes_of(chosen), np.int64), self.numbers[: self.size])
        return self.space.index(self.axes_of(chosen), self.alive())

    def asking(self, chosen: int, among: np.ndarray | None) -> tuple[Tree, np.ndarray]:
        """A tree, and as its queries the rows in a mask, by default all, that can fare worse."""
        if (suspects := self.suspects(chosen)) is not None:
            among = suspects if among is None else among & suspects
        if among is None:
            return (tree := self.index(chosen)), tree.rows
        tree = self.index(chosen, int(np.count_nonzero(among)))
        return tree, tree.rows[among[tree.rows]]

    def calls_for(self, baseline: Certainty, pairs: np.ndarray) -> np.ndarray:
        """Whether the first row of each pair objects to the second."""
        return self.space.objects(baseline, pairs[:, 0], self.coordinates.decisions[pairs[:, 1]])

    def leads(self, pairs: np.ndarray) -> np.ndarray:
        """Whether the first row of each pair has the longer reach, and so asks for more, or else the lower number."""
        earlier, reaches = pairs[:, 0] < pairs[:, 1], self.space.metric.reaches
        if not len(reaches):
            return earlier
        own, other = reaches[pairs.T]
        return (own > other) | ((own == other) & earlier)

    def requirements(self, pairs: np.ndarray, mirrored: bool = False) -> Requirements:
        """What it takes to separate each pair."""
        pairs, space = np.ascontiguousarray(pairs[:, ::-1] if mirrored else pairs), self.space
        if space.metric.power:
            terms = np.empty((len(pairs), self.width), np.int64)
            if len(pairs):
                write_terms(space.values, space.metric, pairs, terms)
            return Thresholds(self.width, terms, pairs)
        words = np.zeros((len(pairs), bits.words_for(self.width)), np.int64)
        if len(pairs):
            write_clauses(space.values, space.metric, self.width, pairs, words)
        return Clauses(self.width, words, pairs)

    def no_requirements(self) -> Requirements:
        return self.requirements(np.empty((0, 2), np.int32))
