"""Rows as points, and the search for the pairs that a set of attributes wrongly leaves together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.threads import in_threads
from solverred.model.effort import CALL
from solverred.oracles.spatial import search
from solverred.oracles.spatial import tree as trees
from solverred.oracles.spatial.baselines import NO_EXCUSES, Certainty, Excuses
from solverred.oracles.spatial.metric import Metric
from solverred.oracles.spatial.search import Batch, Request
from solverred.oracles.spatial.tree import Tree

_STEPS = 30_000_000
"""The kernel returns after so many steps, so that checkpoints come in time."""
_BLOCK, _BLOCK_CELLS = 1 << 15, 1 << 22
"""Pairs are listed in blocks that stay in the cache, and whose requirements have no more than so many cells."""
_LEAST_BATCH, _BATCHES = 1024, 32
"""So many queries go down the tree together, or one for so many of its rows, so that each leaf serves many at once."""
_BATCH_CELLS = 1 << 20
"""Fewer go where their own cells, or the room for the rows that they may find, would be more than this."""
_MOST_SHARED = 64
"""Threads run ahead of the reader, so they are for searches with no more than so many pairs per query."""
_SETTLING_GROWTH = 4
"""Each round of settling takes so many times more rows from the granules that are not exhausted yet."""
_LEAST_HALVED = 8192
"""On fewer rows, looking at each pair from one side saves less than it costs to set up."""
_CROWD = 4
"""When pairs are looked at from one side, a row stops at so many. Few rows have more unless most are mixed."""
_NO_DISTANCES = np.empty(0)


class Space:
    def __init__(self, values: np.ndarray, metric: Metric, weights: np.ndarray | None = None, jobs: int = 1) -> None:
        self.values, self.metric, self.jobs = values, metric, jobs
        self.weights = np.ones(len(values)) if weights is None else weights
        self.effort = 0.0

    def index(self, attributes: Sequence[int], rows: np.ndarray) -> Tree:
        self.effort += 2.5 * CALL + len(rows) * (40 + 4 * len(attributes))
        return trees.build(self.values, np.array(attributes, np.int64), rows, self.weights)

    def offending(
        self,
        tree: Tree,
        baseline: Certainty,
        queries: np.ndarray,
        each: int,
        nearest: np.ndarray = _NO_DISTANCES,
        excuses: Excuses | None = None,
        onward: bool = False,
    ) -> Iterator[np.ndarray]:
        """Blocks of pairs: a query, and one of up to `each` rows in its granule that it objects to.

        With `nearest`, the one row is the nearest such, and the query's cell there gets its distance. If `onward`, the
        queries are the tree's rows, and each looks only at its own leaf and those after it.
        """
        request = Request(baseline.mirrored, baseline.only_separable, max(each, 1), nearest)
        size = max(_LEAST_BATCH, len(tree.rows) // _BATCHES)
        size = max(1, min(size, _BATCH_CELLS // max(each, len(tree.attributes), 1)))

        def searched(at: int) -> tuple[list[np.ndarray], int]:
            piece, own = queries[at : at + size], request._replace(first=at) if onward else request
            return self._search(tree, own, excuses or baseline.excuses, piece, baseline.bounds.take(piece, axis=1))

        tasks = [partial(searched, at) for at in range(0, len(queries), size)]
        for blocks, steps in in_threads(tasks, self.jobs if each <= _MOST_SHARED else 1):
            self.effort += CALL + steps
            for pairs in blocks:
                checkpoint()
                self.effort += 20 * len(pairs)
                yield pairs

    def granule(self, tree: Tree, row: int, mirrored: bool, least: float, most: float) -> np.ndarray:
        """The rows in one row's granule whose decision is not from `least` to `most`."""
        request, query = Request(mirrored, False, len(tree.rows), _NO_DISTANCES), np.array([row], np.int32)
        return self._search(tree, request, NO_EXCUSES, query, np.array([[least], [most]]))[0][0][:, 1]

    def _search(
        self, tree: Tree, request: Request, excuses: Excuses, queries: np.ndarray, bounds: np.ndarray
    ) -> tuple[list[np.ndarray], int]:
        batch, node, position, total = Batch.of(tree, len(queries), request.each), 0, 0, 0
        batch.limits[:2] = bounds
        while node < len(tree.nodes):
            checkpoint()
            asked = request, excuses, queries, batch
            node, position, steps = search.search(tree, self.values, self.metric, *asked, node, position, _STEPS)
            total += steps
        blocks, at, left = [], 0, int(batch.counts.sum())
        room = min(_BLOCK, _BLOCK_CELLS // len(self.values)) + request.each
        while at < len(queries):
            pairs = np.empty((min(room, left), 2), np.int32)
            at, count = search.write_pairs(queries, batch.found, batch.counts, at, pairs)
            blocks.append(pairs[:count])
            left -= count
        return blocks, total

    def one_each(
        self, tree: Tree, baseline: Certainty, queries: np.ndarray, nearest: np.ndarray = _NO_DISTANCES
    ) -> np.ndarray:
        return np.concatenate([np.empty((0, 2), np.int32), *self.offending(tree, baseline, queries, 1, nearest)])

    def halves(self, tree: Tree, baseline: Certainty) -> bool:
        """Whether `mixed` tells which rows the baseline fails, and is worth it."""
        is_mutual = self.metric.two_sided.all() and not len(self.metric.reaches)
        return bool(baseline.by_class and is_mutual and len(tree.rows) >= _LEAST_HALVED)

    def mixed(self, tree: Tree, decisions: np.ndarray) -> np.ndarray:
        """The mask of the rows whose granule holds another decision. Each pair is looked at from one side only."""
        own_class, mixed, crowded = Certainty(), np.zeros(len(decisions), bool), [tree.rows[:0]]
        own_class.reset(tree.rows, decisions)
        for pairs in self.offending(tree, own_class, tree.rows, _CROWD, onward=True):
            mixed[pairs] = True
            crowded.append(_with_all(pairs, _CROWD))
        # A row that stopped early may be the only one to show that a later row is mixed.
        stopped, others = np.concatenate(crowded), tree.rows[~mixed[tree.rows]]
        if len(stopped) and len(others):
            smaller = tree if len(stopped) > len(others) else self.index(tree.attributes.tolist(), stopped)
            mixed[self.one_each(smaller, own_class, others)[:, 0]] = True
        return mixed

    def objects(self, baseline: Certainty, rows: np.ndarray, met: np.ndarray) -> np.ndarray:
        """Whether each row objects to the decision beside it."""
        objects = (met < baseline.bounds[0, rows]) | (met > baseline.bounds[1, rows])
        if len(baseline.excuses.met):
            excused = np.empty(np.count_nonzero(objects), bool)
            asked = rows[objects].astype(np.int64), met[objects]
            search.mark_excused(baseline.excuses, self.values, self.metric, *asked, excused)
            objects[objects] = ~excused
        return objects

    def settle(self, tree: Tree, baseline: Certainty, rows: np.ndarray, decisions: np.ndarray) -> None:
        """Work out what the granules in `tree` force on these rows."""
        baseline.reset(rows, decisions)
        if rows is tree.rows and self.halves(tree, baseline):
            rows = np.flatnonzero(self.mixed(tree, decisions))
            baseline.admit(rows, decisions[rows])
            return
        each = 1
        while len(rows) and baseline.admits:
            unfinished = [rows[:0]]
            for pairs in self.offending(tree, baseline, rows, each, excuses=baseline.excuses.unconfirmed()):
                if baseline.admit(pairs[:, 0], decisions[pairs[:, 1]]):
                    unfinished.append(_with_all(pairs, each))
            rows, each = np.concatenate(unfinished), min(_SETTLING_GROWTH * each, _MOST_SHARED)


def _with_all(pairs: np.ndarray, each: int) -> np.ndarray:
    """The queries that have as many pairs as were asked for, and so may have more."""
    last = pairs[each - 1 :, 0]
    return last[last == pairs[: len(last), 0]]
