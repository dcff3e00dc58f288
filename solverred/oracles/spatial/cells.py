"""How many cells of the matrix of pairs each attribute separates alone, without listing the pairs.

In a sorted column, the rows that lie beyond one row's reach are a run at the start and, unless the column is ordered, a
run at the end. A Fenwick tree over the decisions counts those in a run that the row objects to.
"""

from __future__ import annotations

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.oracles.spatial.baselines import Certainty
from solverred.oracles.spatial.granules import Granules
from solverred.oracles.spatial.metric import Metric, reach_at, separates

_CELLS = 1 << 19
"""So many cells are sorted and counted between two checkpoints."""


def count_cells(granules: Granules, baseline: Certainty) -> np.ndarray:
    """For a baseline that accepts a range of decisions and excuses no others."""
    values, alive, counts = granules.space.values, granules.alive(), np.zeros(granules.width, np.int64)
    classes, numbers = np.unique(values[-1, alive], return_inverse=True)
    ranks = np.zeros((3, granules.size), np.int64)
    least, most = baseline.bounds[:, alive]
    ranks[:, alive] = numbers, classes.searchsorted(least), classes.searchsorted(most, "right")
    ranks[2] = np.maximum(ranks[1], ranks[2])
    subtables = values[granules.width, alive] if len(values) > granules.width + 1 else np.zeros(len(alive))
    order = subtables.argsort(kind="stable")
    sums = np.empty(len(classes) + 1, np.int64)
    for rows in np.split(alive[order], np.flatnonzero(np.diff(subtables[order])) + 1):
        step, links = 1 + _CELLS // len(rows), np.empty((2, len(rows) + 1), np.int64)
        for first in range(0, granules.width, step):
            checkpoint()
            orders = rows[values[first : min(first + step, granules.width), rows].argsort(axis=1)]
            held = values, granules.space.metric, baseline.mirrored, ranks
            _count(*held, first, np.ascontiguousarray(orders), sums, links, counts)
    return counts


@inlined
def _below(sums: np.ndarray, rank: int) -> int:
    total = 0
    while rank > 0:
        total, rank = total + sums[rank], rank & rank - 1
    return total


@inlined
def _in_runs(
    values: np.ndarray,
    metric: Metric,
    mirrored: bool,
    ranks: np.ndarray,
    attribute: int,
    order: np.ndarray,
    sums: np.ndarray,
    links: np.ndarray,
) -> int:
    """How many pairs the attribute separates in which the row that is objected to comes first in `order`."""
    for at in range(len(order) + 1):
        links[0, at] = -1
    for at in range(len(order)):  # chain each row to the end of its run
        row, lo, hi = order[at], 0, at
        reach = reach_at(metric, row)
        while lo < hi:
            middle = (lo + hi) >> 1
            x, y = (order[middle], row) if mirrored else (row, order[middle])
            lo, hi = (middle + 1, hi) if separates(values, metric, reach, attribute, x, y) else (lo, middle)
        links[1, at], links[0, lo] = links[0, lo], at if reach >= 0 else links[0, lo]
    for rank in range(len(sums)):
        sums[rank] = 0
    total = 0
    for length in range(len(order)):
        at = links[0, length]
        while at >= 0:
            total += length - _below(sums, ranks[2, order[at]]) + _below(sums, ranks[1, order[at]])
            at = links[1, at]
        rank = ranks[0, order[length]] + 1
        while rank < len(sums):
            sums[rank] += 1
            rank += rank & -rank
    return total


@kernel
def _count(
    values: np.ndarray,
    metric: Metric,
    mirrored: bool,
    ranks: np.ndarray,
    first: int,
    orders: np.ndarray,
    sums: np.ndarray,
    links: np.ndarray,
    counts: np.ndarray,
) -> None:
    """`orders` has the sorted rows of each attribute from `first` on.

    `ranks` has per row the rank of its decision, and the ranks from and before which it accepts decisions.
    """
    for attribute in range(first, first + len(orders)):
        order, known = orders[attribute - first], orders.shape[1]
        while known and np.isnan(values[attribute, order[known - 1]]):
            known -= 1
        for direction in (1, -1):
            if metric.two_sided[attribute] or (direction < 0) == mirrored:
                run = order[:known][::direction]
                counts[attribute] += _in_runs(values, metric, mirrored, ranks, attribute, run, sums, links)
