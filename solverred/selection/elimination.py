"""Ranking the columns by backward elimination, and finding what each adds to those ranked before it.

A column's importance depends on which others are there: two copies share theirs, and a part of a parity shows only
beside the other parts. So the least important go a few at a time, and the rest are judged again. Every error here is
squared error on rows that the model did not see, as the geometric mean of a forest's and a ridge regression's. So where
one of them does far worse, as lines do on a parity, its luck counts for little.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from solverred.selection import forest
from solverred.selection.linear import Marginals, Ridge
from solverred.selection.sample import Sample

_MOST_FEATURES = 400
"""With more, a regression is slow and says little. Each column's own gain then stands in for its importance there."""
_DROPPED_WHILE_WIDE, _DROPPED = 1 / 2, 1 / 6
"""The part of the columns that go in one round."""
_NOISE = 1.5
"""The importance of a column of noise stays below so many times the error, over the root of the number of rows."""
_MEMORY = 1 / 2
"""The weight of earlier forests in an importance, which steadies it."""
_FAIR_LUCK = 3
"""Errors on unseen rows already allow for 2 units of luck per column. One more is let pass, since losing a useful
column costs more than keeping a useless one."""


@dataclass(frozen=True, eq=False)
class Ranking:
    columns: np.ndarray
    """Best first."""
    sizes: np.ndarray
    """Rising from 0: the numbers of first columns that were measured together."""
    errors: np.ndarray
    luck: np.ndarray
    """By what factor each error flatters its columns, since they were picked on these same rows."""

    @cached_property
    def best(self) -> int:
        """The position of the size that is worth having."""
        return int((self.errors * self.luck).round(9).argmin())

    @property
    def gain(self) -> float:
        return float(self.errors[0] - self.errors[self.best])

    def worths(self) -> np.ndarray:
        """For each of the columns worth having, the error that it removes.

        These never rise with rank. So columns that help only together, as in a parity, share their gain evenly.
        """
        sizes, errors, worths, at = self.sizes[: self.best + 1], self.errors[: self.best + 1], list[float](), 0
        while at < self.best:
            slopes = (errors[at] - errors[at + 1 :]) / (sizes[at + 1 :] - sizes[at])
            worths += [slopes.max()] * (sizes[(steepest := at + 1 + int(slopes.argmax()))] - sizes[at])
            at = steepest
        return np.array(worths)


def rank(
    sample: Sample, marginals: Marginals, left: np.ndarray, required: np.ndarray, prices: np.ndarray, seed: int
) -> Ranking:
    """Rank the columns `left` by their importance for their price. `required` marks those that go last."""
    width, dropped = len(left), list[np.ndarray]()
    errors, ridge, remembered = {0: marginals.variance * (len(sample) / max(len(sample) - 1, 1)) ** 2}, None, None
    least = marginals.variance / len(sample)  # an error below that of one row is luck
    at_most = math.inf
    while len(left):
        trees = forest.fit(sample, left, seed + len(left))
        remembered = (
            trees.importances if remembered is None else _MEMORY * remembered + (1 - _MEMORY) * trees.importances
        )
        if ridge is None and marginals.feature_counts(left).sum() <= _MOST_FEATURES:
            ridge = Ridge(sample, marginals, np.sort(left))
        linear = marginals.gains[left]
        if ridge:
            error, linear = ridge.fit(left)
            errors[len(left)] = min(math.sqrt(max(error, least) * max(trees.error, least)), at_most)
        importances = (remembered + linear).round(9)
        order = np.lexsort((-importances / np.where(importances > 0, prices[left], 1), ~required[left]))
        kept = len(left) - max(1, int(len(left) * (_DROPPED if ridge else _DROPPED_WHILE_WIDE)))
        # Noise can steady a forest by making its trees differ. No column gets more credit than its importance.
        credit = np.maximum(remembered - _NOISE * trees.error / math.sqrt(len(sample)), 0) + np.maximum(linear, 0)
        at_most = errors.get(len(left), math.inf) + credit[order[kept:]].sum()
        dropped.insert(0, left[order[kept:]])
        left, remembered = left[order[:kept]], remembered[order[:kept]]
    sizes = np.array(sorted(errors))
    return Ranking(
        np.concatenate([left, *dropped]), sizes, np.array([errors[size] for size in sizes]), _luck(sample, width, sizes)
    )


def _luck(sample: Sample, width: int, sizes: np.ndarray) -> np.ndarray:
    """The best of m columns of noise removes about 2 ln(m) / rows of the error (Foster and George, 1994).

    Among several classes, luck averages out.
    """
    each = np.maximum(2 * np.log(max(width, 1) / np.arange(1, sizes[-1] + 1)) - _FAIR_LUCK, 0)
    return np.exp(np.append(0, each.cumsum())[sizes] / len(sample) / np.sqrt(sample.output_count))
