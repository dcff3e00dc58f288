"""What columns say when their effects simply add up.

Trees see interactions, and lines see small steady effects and repeats. A set of columns should suit both kinds of
model, so selection listens to both.
"""

from __future__ import annotations

import numpy as np

from solverred.kernels.jit import kernel
from solverred.selection.sample import MOST_VALUES, Sample

_INDICATED = 30
"""A category gets an indicator for each of so many values, the commonest."""
_MOST_ROWS_FOR_SHARES = 2000
_DEVIATIONS = 4
"""A column tells something on its own if its gain is so many standard deviations above that of noise."""


def tallies(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Per column and value, how many rows have it, and their summed targets less the mean."""
    counts = np.zeros((len(sample.cells), MOST_VALUES))
    sums = np.zeros((*counts.shape, sample.output_count))
    _tally(sample.cells, sample.outputs, sample.values, counts, sums)
    return counts, sums - counts[:, :, None] * sample.targets.mean(axis=0)


@kernel
def _tally(cells: np.ndarray, outputs: np.ndarray, values: np.ndarray, counts: np.ndarray, sums: np.ndarray) -> None:
    for column in range(len(cells)):
        for row in range(len(values)):
            counts[column, cells[column, row]] += 1
            sums[column, cells[column, row], outputs[row]] += values[row]


class Marginals:
    """Each column on its own, as one standardised score per value.

    The score is the mean rank where there is an order. Otherwise it is the mean of the target that the column says most
    about.
    """

    def __init__(self, sample: Sample) -> None:
        (counts, sums), rows, self._sample = tallies(sample), len(sample), sample
        effects = sums / np.maximum(counts, 1)[:, :, None]
        by_output = (sums * effects).sum(axis=1)
        filled = counts.copy()
        filled[:, 0] = 0
        ranks = filled.cumsum(axis=1) - filled / 2
        ranks[:, 0] = filled.sum(axis=1) / 2
        means = np.take_along_axis(effects, by_output.argmax(axis=1)[:, None, None], 2)[:, :, 0]
        # In a balanced design a category can have no effect of its own at all, and still needs a score.
        scores = np.where(sample.ordered[:, None], ranks, means + 1e-7 * np.arange(MOST_VALUES))
        scores -= (scores * counts).sum(axis=1, keepdims=True) / rows
        self.scores = scores / np.maximum(np.sqrt((scores**2 * counts).sum(axis=1, keepdims=True) / rows), 1e-9)
        self.value_counts, self.has_gaps = np.count_nonzero(counts, axis=1), counts[:, 0] > 0
        along = (np.einsum("cv,cvo->co", self.scores, sums) ** 2).sum(axis=1) / rows
        freedom = np.where(sample.ordered, 1, np.maximum(self.value_counts - 1, 1))
        self.variance = float(sample.targets.var(axis=0).sum())
        self.gains = (np.where(sample.ordered, along, by_output.sum(axis=1)) - freedom * self.variance) / rows
        """The squared error that each column removes, less what chance would."""
        self.is_telling = self.gains > _DEVIATIONS * np.sqrt(2 * freedom / sample.output_count) * self.variance / rows

    def lines(self, columns: np.ndarray, rows: int | None = None) -> np.ndarray:
        return np.take_along_axis(self.scores[columns], self._sample.cells[columns, :rows], 1)

    def feature_counts(self, columns: np.ndarray) -> np.ndarray:
        return np.where(self._sample.ordered, 1 + self.has_gaps, np.minimum(self.value_counts, _INDICATED))[columns]

    def features(self, column: int) -> np.ndarray:
        """A line per feature, with about the variance of a score in all."""
        cells = self._sample.cells[column]
        if self._sample.ordered[column]:
            return np.array([self.scores[column, cells], 2.0 * (cells == 0)][: 1 + self.has_gaps[column]])
        return (cells == np.flatnonzero(np.bincount(cells))[:_INDICATED, None]) * 2**0.5

    def shares(self, ranked: np.ndarray, others: np.ndarray, in_turn: bool) -> np.ndarray:
        """Per ranked column and other column, the share of the first that the second carries: their squared
        correlation.

        If `in_turn`, that is of what is left of both after the columns ranked before.
        """
        lines = self.lines(np.concatenate((ranked, others)), _MOST_ROWS_FOR_SHARES).astype(np.float32)
        lines -= lines.mean(axis=1, keepdims=True)
        left, floor = (lines**2).sum(axis=1), 1e-3 * lines.shape[1]  # what is left of an exact repeat is rounding
        directions = np.linalg.qr(lines[: len(ranked)].T)[0].T if in_turn else lines[: len(ranked)]
        directions = directions / np.sqrt(np.maximum((directions**2).sum(axis=1, keepdims=True), 1e-9))
        carried = np.pad((directions @ lines.T) ** 2, ((0, len(ranked) - len(directions)), (0, 0)))
        left = left - (carried.cumsum(axis=0) - carried) * in_turn
        return (np.minimum(carried / np.maximum(left, floor), 1) * (left > floor))[:, len(ranked) :]


class Ridge:
    """Ridge regressions on subsets of some columns, all from one table of their products."""

    def __init__(self, sample: Sample, marginals: Marginals, columns: np.ndarray) -> None:
        blocks = [marginals.features(column) for column in columns]
        features = np.concatenate(blocks)
        features -= features.mean(axis=1, keepdims=True)
        self._owners = np.repeat(columns, list(map(len, blocks)))
        self._products, self._with_targets = features @ features.T, features @ sample.targets
        self._rows, self._variance = len(sample), marginals.variance

    def fit(self, columns: np.ndarray) -> tuple[float, np.ndarray]:
        """The squared error on unseen rows, by generalised cross-validation, and how much dropping each would add."""
        used = np.flatnonzero(np.isin(self._owners, columns))
        # With a penalty of one per feature, the fit stays steady even where features outnumber rows.
        penalty, owners, with_targets = len(used), self._owners[used], self._with_targets[used]
        inverse = np.linalg.inv(self._products[np.ix_(used, used)] + penalty * np.eye(len(used)))
        slopes, freedoms = inverse @ with_targets, 1 - penalty * inverse.diagonal()
        fitted = self._variance - ((slopes * with_targets).sum() + penalty * (slopes**2).sum()) / self._rows
        error = fitted / max(1 - (1 + freedoms.sum()) / self._rows, 1 / self._rows) ** 2
        rises = (slopes**2).sum(axis=1) / inverse.diagonal()
        starts, sizes = np.unique(owners, return_index=True, return_counts=True)[1:]
        for start, size in zip(starts[sizes > 1].tolist(), sizes[sizes > 1].tolist(), strict=True):
            block = slice(start, start + size)
            rises[block] = (slopes[block] * np.linalg.solve(inverse[block, block], slopes[block])).sum(axis=1)
        return error, np.bincount(owners, rises - freedoms * error)[columns] / self._rows
