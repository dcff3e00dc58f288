"""The oracle of the criteria whose relation is no equivalence.

It asks a k-d tree for the rows that each one objects to.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add
from typing import Self

import numpy as np

from solverred.model.effort import CALL
from solverred.model.oracle import SizeCap, no_cap
from solverred.model.requirements import HANDFUL, Requirements
from solverred.oracles.arrays import count_meeting
from solverred.oracles.protocols import CriterionOracle, Settings
from solverred.oracles.spatial.baselines import Certainty
from solverred.oracles.spatial.cells import count_cells
from solverred.oracles.spatial.coordinates import Coordinates
from solverred.oracles.spatial.granules import SOME_QUERIES, Granules
from solverred.oracles.spatial.measure import SpatialMeasure
from solverred.oracles.spatial.metric import Metric
from solverred.oracles.spatial.space import Space
from solverred.oracles.spatial.tree import Tree
from solverred.oracles.spatial.updater import SpatialUpdater

_RUN = 16
"""Neighbours in the tree that are asked about together, for the sake of the cache."""
_FIRST_RUNS = 32
"""How many runs are asked about first. A set that fails badly shows it at once, and the number doubles from there."""
_PARTNERS = 2
"""How many objections of each row are taken."""
_MOST_PAIRS, _MOST_TERMS = 32 * HANDFUL, 1 << 20
"""A handful is picked from at most so many pairs, and on a wide table from fewer, with so many terms in all."""
_PROBES = 32
"""The cost of listing is estimated from so many rows."""
_QUERY_EFFORT = 30.0
"""Per row and level of the tree."""


class SpatialOracle(CriterionOracle):
    def __init__(
        self,
        coordinates: Coordinates,
        metric: Metric,
        baselines: Sequence[Certainty],
        settings: Settings,
        weights: np.ndarray | None = None,
        blocks: int | None = None,
    ) -> None:
        """`weights` scale each axis's spread when the tree is cut. `blocks` says that rows are dealt into subtables."""
        self._granules = Granules(coordinates, Space(coordinates.values, metric, weights, settings.jobs), baselines)
        self._measure, self._updater = SpatialMeasure(self._granules), SpatialUpdater(self._granules, blocks)
        self._random = np.random.default_rng(settings.seed)
        self.width = self._granules.width
        self.call_cost = 5 * CALL + _QUERY_EFFORT * coordinates.size * coordinates.size.bit_length()

    @property
    def effort(self) -> float:
        return self._granules.space.effort

    @property
    def measure(self) -> SpatialMeasure:
        return self._measure

    @property
    def updater(self) -> SpatialUpdater:
        return self._updater

    @property
    def listing(self) -> Self:
        return self

    @property
    def tallies(self) -> Self:
        return self

    def no_requirements(self) -> Requirements:
        return self._granules.no_requirements()

    def broken(self, chosen: int) -> Requirements:
        granules, found = self._granules, list[Requirements]()
        most = max(min(_MOST_PAIRS, _MOST_TERMS // self.width), HANDFUL)
        for tree, queries in self._queries(chosen):
            for baseline in granules.demanding:
                if blocks := list(filter(len, granules.space.offending(tree, baseline, queries, _PARTNERS))):
                    pairs = self._distinct(np.concatenate(blocks)[:most])
                    found.append(granules.requirements(pairs, baseline.mirrored))
            if found:
                return reduce(add, found).handful()
        granules.note_worse(chosen, np.zeros(granules.size, bool))
        return self.no_requirements()

    def _queries(self, chosen: int) -> Iterator[tuple[Tree, np.ndarray]]:
        """Every row that can fare worse, in batches. The first few need no tree of their own."""
        granules = self._granules
        if granules.size > SOME_QUERIES and granules.suspects(chosen) is None and (tree := granules.borrowed(chosen)):
            yield from ((tree, queries) for queries in self._in_batches(tree.rows, _FIRST_RUNS, SOME_QUERIES // _RUN))
            tree, rows = granules.asking(chosen, None)
            yield from ((tree, queries) for queries in self._in_batches(rows, SOME_QUERIES // _RUN))
        else:
            tree, rows = granules.asking(chosen, None)
            yield from ((tree, queries) for queries in self._in_batches(rows, _FIRST_RUNS))

    def _in_batches(self, rows: np.ndarray, batch: int, most: int | None = None) -> Iterator[np.ndarray]:
        """Random runs of the rows, `most` in all: first a `batch` of them, and then twice as many each time."""
        starts, at = self._random.permutation(np.arange(0, len(rows), _RUN))[:most], 0
        while at < len(starts):
            positions = (np.sort(starts[at : at + batch])[:, None] + np.arange(_RUN)).ravel()
            yield rows[positions[positions < len(rows)]]
            at, batch = at + batch, 2 * batch

    def _distinct(self, pairs: np.ndarray) -> np.ndarray:
        """Under a symmetric relation two rows may object to each other, which is one requirement."""
        if not self._granules.symmetric:
            return pairs
        pairs = np.where(self._granules.leads(pairs)[:, None], pairs, pairs[:, ::-1])
        return np.unique(np.ascontiguousarray(pairs).view(np.int64)).view(np.int32).reshape(-1, 2)

    def all_broken(self, chosen: int, longest: SizeCap = no_cap, once: bool = True) -> Iterator[Requirements]:
        granules = self._granules
        tree, queries = granules.asking(chosen, None)
        for baseline in granules.demanding:
            for pairs in granules.space.offending(tree, baseline, queries, len(tree.rows)):
                if once and granules.symmetric:
                    pairs = pairs[granules.leads(pairs) | ~granules.calls_for(baseline, pairs[:, ::-1])]
                yield granules.requirements(pairs, baseline.mirrored)

    def listing_cost(self, chosen: int) -> float:
        tree, space = self._granules.index(chosen, _PROBES), self._granules.space
        rows = tree.rows[self._granules.coordinates.alive()[tree.rows]]
        step = 1 + len(rows) // _PROBES
        probes = rows[::step].copy()
        blocks = (space.offending(tree, baseline, probes, len(tree.rows)) for baseline in self._granules.demanding)
        return self.call_cost + step * sum(len(pairs) for each in blocks for pairs in each) * (30.0 + 2 * self.width)

    def separated(self, chosen: int) -> np.ndarray:
        if not chosen and not self._granules.symmetric:  # each cell is then a requirement of its own
            return self.cells()
        return count_meeting(self.all_broken(chosen), chosen, self.width)

    def cells(self) -> np.ndarray:
        granules = self._granules
        if any(len(baseline.excuses.met) for baseline in granules.demanding):
            return count_meeting(self.all_broken(0, once=False), 0, self.width)
        return np.sum([count_cells(granules, baseline) for baseline in granules.demanding], axis=0)
