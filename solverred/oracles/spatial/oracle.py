"""The oracle of the criteria whose relation is no equivalence: order, distance, and cells that match anything."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from solverred.criteria.base import LEARNT, Change, RowOracle, Settings
from solverred.model import bits
from solverred.model.demands import Clauses, Demands, Thresholds
from solverred.model.oracle import Longest, no_limit
from solverred.oracles.spatial import tree as trees
from solverred.oracles.spatial.coordinates import Coordinates
from solverred.oracles.spatial.space import Space, Tolerance
from solverred.oracles.spatial.tree import Metric, Tree

_RUN = 16
"""Neighbours in the tree that are asked about together, for the sake of the cache."""


class SpatialOracle(RowOracle):
    def __init__(
        self,
        coordinates: Coordinates,
        width: int,
        metric: Metric,
        tolerances: Sequence[Tolerance],
        settings: Settings,
        weights: np.ndarray | None = None,
    ) -> None:
        """Axes after the first `width` belong to no attribute and always count: they keep subtables apart."""
        self.coordinates, self.width, self.scale = coordinates, width, coordinates.scale
        self.tolerances = tolerances
        self.space = Space(coordinates.values, metric, weights, settings.jobs)
        self._demanding = [tolerance for tolerance in tolerances if tolerance.demanding]
        self._symmetric = bool(metric.two_sided.all())
        self._everything = (1 << width) - 1
        self._random = np.random.default_rng(settings.seed)
        self._numbers = np.arange(self.size, dtype=np.int32)
        self.call_cost = 1e5 + 30.0 * self.size * self.size.bit_length()
        tree = self.index(self._everything)
        for tolerance in tolerances:
            self.space.settle(tree, tolerance, tree.rows, coordinates.decisions)

    @property
    def size(self) -> int:  # type: ignore[override]
        return self.coordinates.size

    @property
    def consistent_count(self) -> int:  # type: ignore[override]
        return int(np.count_nonzero(self.consistent()))

    @property
    def effort(self) -> float:  # type: ignore[override]
        return self.space.effort

    def _attributes(self, chosen: int) -> list[int]:
        return [*range(self.width, len(self.coordinates.axes)), *bits.members(chosen)]

    def _alive(self) -> np.ndarray:
        return self._numbers[: self.size][self.coordinates.alive()]

    def index(self, chosen: int) -> Tree:
        return self.space.index(self._attributes(chosen), self._alive())

    def _demands(self, pairs: np.ndarray, mirrored: bool = False) -> Demands:
        pairs = np.ascontiguousarray(pairs[:, ::-1] if mirrored else pairs)
        if self.space.metric.power:
            terms = np.empty((len(pairs), self.width), np.int64)
            if len(pairs):
                trees.write_terms(self.space.values, self.space.metric, pairs, terms)
            return Thresholds(self.width, terms, pairs)
        words = np.zeros((len(pairs), bits.words_for(self.width)), np.int64)
        if len(pairs):
            trees.write_clauses(self.space.values, self.space.metric, self.width, pairs, words)
        return Clauses(self.width, words, pairs)

    def no_demands(self) -> Demands:
        return self._demands(np.empty((0, 2), np.int32))

    def broken(self, chosen: int) -> Demands:
        tree, found = self.index(chosen), self.no_demands()
        starts = self._random.permutation(np.arange(0, len(tree.rows), _RUN))
        at, batch = 0, 32
        while at < len(starts) and not len(found):
            positions = (np.sort(starts[at : at + batch])[:, None] + np.arange(_RUN)).ravel()
            queries = tree.rows[positions[positions < len(tree.rows)]]
            for tolerance in self._demanding:
                for pairs in self.space.offending(tree, tolerance, queries, 2):
                    found += self._demands(self._once_each(tolerance, pairs[: 32 * LEARNT], False), tolerance.mirrored)
            at, batch = at + batch, 2 * batch
        return found.hardest(4 * LEARNT).simplified()[:LEARNT]

    def _once_each(self, tolerance: Tolerance, pairs: np.ndarray, whole: bool) -> np.ndarray:
        """Under a symmetric relation two rows may object to each other, which is one demand."""
        if not self._symmetric:
            return pairs
        if whole:
            return pairs[(pairs[:, 0] < pairs[:, 1]) | ~self._calls_for(tolerance, pairs[:, ::-1])]
        return np.unique(np.sort(pairs, axis=1).view(np.int64)).view(np.int32).reshape(-1, 2)

    def _calls_for(self, tolerance: Tolerance, pairs: np.ndarray) -> np.ndarray:
        return tolerance.objects_to(pairs[:, 0], self.coordinates.decisions[pairs[:, 1]])

    def all_broken(self, chosen: int, longest: Longest = no_limit, once: bool = True) -> Iterator[Demands]:
        tree = self.index(chosen)
        for tolerance in self._demanding:
            for pairs in self.space.offending(tree, tolerance, tree.rows, len(tree.rows)):
                yield self._demands(self._once_each(tolerance, pairs, True) if once else pairs, tolerance.mirrored)

    def listing_cost(self, chosen: int) -> float:
        tree, pairs = self.index(chosen), 0
        step = 1 + len(tree.rows) // 32
        for tolerance in self._demanding:
            pairs += step * sum(
                map(len, self.space.offending(tree, tolerance, tree.rows[::step].copy(), len(tree.rows)))
            )
        return self.call_cost + pairs * (30.0 + 2 * self.width)

    def cells(self) -> np.ndarray:
        return self._count_meeting(self.all_broken(0, once=False), 0)

    def consistent(self) -> np.ndarray:
        masks = [tolerance.consistent(self.coordinates.decisions) for tolerance in self.tolerances]
        return masks[0] if len(masks) == 1 else masks[0] & masks[1]

    def _worse_rows(self, chosen: int, among: np.ndarray | None) -> np.ndarray:
        tree, worse = self.index(chosen), np.zeros(self.size, bool)
        queries = tree.rows if among is None else tree.rows[among[tree.rows]]
        for tolerance in self._demanding:
            worse[self.space.one_each(tree, tolerance, queries[~worse[queries]])[:, 0]] = True
        return worse

    def worse(self, chosen: int) -> np.ndarray:
        return self._worse_rows(chosen, None)

    def loss(self, chosen: int, only_consistent: bool, among: Any = None) -> tuple[int, Any]:
        worse = self._worse_rows(chosen, self.consistent() if among is None and only_consistent else among)
        return int(np.count_nonzero(worse)), worse

    def still_holds(self, demands: Demands) -> np.ndarray:
        pairs, holds = demands.witnesses, np.zeros(len(demands), bool)
        for tolerance in self._demanding:
            if self._symmetric or not tolerance.mirrored:
                holds |= self._calls_for(tolerance, pairs)
            if self._symmetric or tolerance.mirrored:
                holds |= self._calls_for(tolerance, pairs[:, ::-1])
        for line in self.space.values[self.width : -1]:
            holds &= line[pairs[:, 0]] == line[pairs[:, 1]]
        return holds & ((pairs >= 0) & self.coordinates.alive()[pairs]).all(axis=1)

    def told_apart_by_gaps(self, chosen: int) -> Demands:
        values = self.space.values
        if not np.isinf(values[bits.members(chosen), : self.size]).any():
            return self.no_demands()
        lenient = Space(np.where(np.isinf(values), np.nan, values), self.space.metric)
        tree = lenient.index(self._attributes(chosen), self._alive())
        return self._demands(lenient.one_each(tree, self._demanding[0], tree.rows)[:1])

    def _granule(
        self, row: int, chosen: int, mirrored: bool, least: float = np.inf, most: float = -np.inf
    ) -> np.ndarray:
        """The rows in one row's granule whose decision is not from `least` to `most`."""
        tree = trees.flat(self.space.values, np.array(self._attributes(chosen), np.int64), self._numbers[: self.size])
        return self.space.granule(tree, row, mirrored, least, most)

    def _objections(self, tolerance: Tolerance, row: int, chosen: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows in the granule of `row` that it objects to, and the rows that object to it in theirs."""
        decisions = self.coordinates.decisions
        own = self._granule(row, chosen, tolerance.mirrored, *tolerance.bounds[:, row])
        theirs = self._granule(row, chosen, not tolerance.mirrored)
        met = np.full(len(theirs), decisions[row])
        return own[tolerance.objects_to(np.full(len(own), row), decisions[own])], theirs[
            tolerance.objects_to(theirs, met)
        ]

    def extra_cells(self, values: list[Any]) -> list[Any]:
        """A new row's cells on the axes that belong to no attribute."""
        return []

    def add(self, values: list[Any]) -> Change | None:
        row, case = self.size, self.coordinates.append(values[: self.width] + self.extra_cells(values), values)
        if case is None:
            return None
        self.space.values, decisions, relaxed = self.coordinates.values, self.coordinates.decisions, False
        if len(self._numbers) < self.size:
            self._numbers = np.arange(self.space.values.shape[1], dtype=np.int32)
        for tolerance in self.tolerances:
            tolerance.reset(self._numbers[row : row + 1], decisions)
            if not tolerance.only_separable:
                own, theirs = self._objections(tolerance, row, self._everything)
                tolerance.admit(np.full(len(own), row), decisions[own])
                tolerance.admit(theirs, np.full(len(theirs), decisions[row]))
                relaxed |= len(theirs) > 0
        return Change(relaxed=relaxed, case=case)

    def broken_at(self, row: int, chosen: int) -> Demands:
        found = self.no_demands()
        for tolerance in self._demanding:
            own, theirs = self._objections(tolerance, row, chosen)
            if len(own) or len(theirs):
                pairs = [(np.full(len(own), row), own), (theirs, np.full(len(theirs), row))]
                found += self._demands(np.concatenate(pairs, axis=1, dtype=np.int32).T, tolerance.mirrored)
        return found[found.offers() > 0] if len(found) else found

    def remove(self, row: int) -> Change | None:
        decisions, doubted = self.coordinates.decisions, []
        for tolerance in self.tolerances:
            theirs = self._granule(row, self._everything, not tolerance.mirrored)
            theirs = theirs[tolerance.may_rest_on(theirs, decisions, decisions[row])]
            doubted.append(theirs[:0] if tolerance.only_separable else theirs[theirs != row])
        if not self.coordinates.release(row):
            return None
        if tightened := any(map(len, doubted)):
            tree = self.index(self._everything)
            for tolerance, rows in zip(self.tolerances, doubted, strict=True):
                self.space.settle(tree, tolerance, rows, decisions)
        return Change(relaxed=True, tightened=tightened)

    def cases_from(self, first: int) -> np.ndarray:
        return self.coordinates.cases_from(first)
