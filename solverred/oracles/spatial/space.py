"""Rows as points, and the search for the pairs that a set of attributes wrongly leaves together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.threads import threads
from solverred.model.effort import CALL
from solverred.oracles.spatial import tree as trees
from solverred.oracles.spatial.baselines import Certainty
from solverred.oracles.spatial.tree import Metric, Tree

_BLOCK = 1 << 15
"""Pairs are listed in blocks that stay in the cache."""
_PIECE = 1024
"""How many queries a thread takes at a time."""


class Space:
    def __init__(self, values: np.ndarray, metric: Metric, weights: np.ndarray | None = None, jobs: int = 1) -> None:
        self.values, self.metric, self.jobs = values, metric, jobs
        self.weights = np.ones(len(values)) if weights is None else weights
        self.effort = 0.0

    def index(self, attributes: Sequence[int], rows: np.ndarray) -> Tree:
        self.effort += 2.5 * CALL + len(rows) * (40 + 4 * len(attributes))
        return trees.build(self.values, np.array(attributes, np.int64), rows, self.weights)

    def offending(
        self, tree: Tree, baseline: Certainty, queries: np.ndarray, each: int, nearest: np.ndarray | None = None
    ) -> Iterator[np.ndarray]:
        """Blocks of pairs: a query, and one of up to `each` rows in its granule that it objects to.

        With `nearest`, the one row is the nearest such, and the query's cell there gets its distance.
        """

        def blocks(piece: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
            excused = baseline.excused[piece] if baseline.excused.size else baseline.excused
            bounds = baseline.bounds.take(piece, axis=1)
            return self._close(tree, baseline.mirrored, piece, bounds, excused, baseline.only_separable, each, nearest)

        pieces = [queries[at : at + _PIECE] for at in range(0, len(queries), _PIECE)]
        # Threads run ahead of the reader, so they are for searches with a few pairs per query.
        shared = self.jobs > 1 and len(pieces) > 1 and each <= 2
        for piece in threads(self.jobs).map(list, map(blocks, pieces)) if shared else map(blocks, pieces):
            for pairs, steps in piece:
                checkpoint()
                self.effort += CALL + 2 * steps + 20 * len(pairs)
                yield pairs

    def granule(self, tree: Tree, row: int, mirrored: bool, least: float, most: float) -> np.ndarray:
        """The rows in one row's granule whose decision is not from `least` to `most`."""
        query, bounds, nobody = np.array([row], np.int32), np.array([[least], [most]]), np.empty((0, 0), bool)
        return next(self._close(tree, mirrored, query, bounds, nobody, False, len(tree.rows)))[0][:, 1]

    def _close(
        self,
        tree: Tree,
        mirrored: bool,
        queries: np.ndarray,
        bounds: np.ndarray,
        excused: np.ndarray,
        only_separable: bool,
        each: int,
        nearest: np.ndarray | None = None,
    ) -> Iterator[tuple[np.ndarray, int]]:
        at, probe = 0, np.zeros((3, tree.low.shape[1]))
        window = np.empty((2, tree.low.shape[1]), np.int8)
        asked = mirrored, queries, bounds, excused, only_separable, each
        while at < len(queries):
            pairs = np.empty((min(_BLOCK + each, each * len(queries)), 2), np.int32)
            written = probe, window, pairs, nearest
            at, count, steps = trees.close_pairs(tree, self.values, self.metric, *asked, at, *written)
            yield pairs[:count], steps

    def one_each(
        self, tree: Tree, baseline: Certainty, queries: np.ndarray, nearest: np.ndarray | None = None
    ) -> np.ndarray:
        return np.concatenate([np.empty((0, 2), np.int32), *self.offending(tree, baseline, queries, 1, nearest)])

    def settle(self, tree: Tree, baseline: Certainty, rows: np.ndarray, decisions: np.ndarray) -> None:
        """Work out what the granules in `tree` force on these rows."""
        baseline.reset(rows, decisions)
        while len(rows) and baseline.admits:
            pairs = self.one_each(tree, baseline, rows)
            rows = baseline.admit(pairs[:, 0].copy(), decisions[pairs[:, 1]])
