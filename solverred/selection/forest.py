"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), with what each column adds to them.

A node tries one random split on each of a few columns and takes the best. Each tree grows on a part of the rows and
predicts the others, so its error is that on unseen rows. A column's *importance* is how much that error rises when a
row is given another row's value in the column (Breiman, 2001). A column of pure noise scores about zero, however many
values it has.

One selection grows some hundred forests. scikit-learn takes a millisecond per tree before it reads a row, and has no
such importance for rows left out, so these are a kernel.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.kernels.random import random_below
from solverred.selection.sample import Sample

_TREES, _LEAST_TREES, _TREE_ROWS = 100, 12, 48_000
"""More rows make the estimates steady with fewer trees, so the trees times the rows are kept near the last number."""
_LEAST_TO_PREDICT = 40
_GROWN_ON = 2 / 3
_MOST_TRIED = 64
"""A node tries about a third of the columns, up to so many. Rounding that at random keeps the error from jumping as one
column is dropped."""
_LEAST_SPLIT = 4
"""A node with fewer rows is a leaf."""
_DRAWS = 6
"""A split goes between the values of two random rows. If so many draws find no second value, there may be none."""
_CELLS_PER_CALL = 2_000_000
"""Rows times tried columns between two checkpoints."""
_COLUMN, _LEFT_VALUES, _CHILD, _START, _STOP, _PARENT = range(6)
"""A node's column or -1, the set of values that go left, its first child, its span of `rows`, and its parent."""


class Fit(NamedTuple):
    predictions: np.ndarray
    """Per row, the mean of the trees that did not grow on it."""
    importances: np.ndarray
    error: float
    """The squared error that endlessly many trees would make on those rows."""


def fit(sample: Sample, columns: np.ndarray, seed: int, training: int | None = None) -> Fit:
    """With `training`, only so many first rows are learnt from, and only the others are predicted."""
    count, outputs = len(sample), sample.output_count
    learnt = count if training is None else training
    grown_on = max(1, round(_GROWN_ON * learnt)) if training is None else learnt
    trees = min(_TREES, max(_LEAST_TREES if training is None else _LEAST_TO_PREDICT, _TREE_ROWS // learnt))
    thirds = min(3 * _MOST_TRIED, len(columns) + 2)
    table = sample.cells[columns], sample.ordered[columns], sample.outputs, sample.values
    tree = np.empty((2 * grown_on, _PARENT + 1), np.int64), np.empty((2 * grown_on + 2, outputs + 1))
    scratch = np.arange(count), np.arange(len(columns)), np.array([seed % (1 << 62)])
    sums, importances = np.zeros((count, outputs + 2)), np.zeros(len(columns) * (training is None))
    at_once = 1 + _CELLS_PER_CALL // (count * (1 + thirds // 3))
    for done in range(0, trees, at_once):
        checkpoint()
        _grow_and_test(*table, min(at_once, trees - done), learnt, grown_on, thirds, *tree, *scratch, sums, importances)
    # A row that every tree grew on gets the mean.
    mean = np.bincount(sample.outputs[:learnt], sample.values[:learnt], outputs) / learnt
    votes, squares = sums[:, -1], sums[:, -2]
    predictions = np.where(votes[:, None] > 0, sums[:, :-2] / np.maximum(votes[:, None], 1), mean)
    # A few trees also err by disagreeing, which would count against larger sets of columns. That part is taken off.
    spread = (squares / np.maximum(votes, 1) - (predictions**2).sum(axis=1)) / np.maximum(votes - 1, 1)
    errors = (((sample.targets - predictions) ** 2).sum(axis=1) - spread)[votes > 1]
    return Fit(predictions, importances / (trees * max(count - grown_on, 1)), errors.sum() / max(len(errors), 1))


@inlined
def _random_split(line: np.ndarray, is_ordered: bool, rows: np.ndarray, random: np.ndarray) -> int:
    """A set of values, as bits."""
    first = second = line[rows[random_below(random, len(rows))]]
    for _ in range(_DRAWS):
        second = line[rows[random_below(random, len(rows))]]
        if second != first:
            break
    if not is_ordered:
        if first == second or random_below(random, 2):
            return 1 << first
        return (random_below(random, 1 << 31) << 32 | random_below(random, 1 << 31) | 1 << first) & ~(1 << second)
    low, high = min(first, second), max(first, second)
    last = low + random_below(random, high - low) if high > low else low - random_below(random, 2)
    return ((2 << last) - 1) ^ random_below(random, 2) if low and last else 1  # a missing cell goes either way


@inlined
def _purity(
    line: np.ndarray, split: int, rows: np.ndarray, outputs: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> float:
    """More where the split leaves less squared error, and -1 if it splits nothing. `sums[0]` has the node's totals."""
    left, width = 0, sums.shape[1] - 1
    if width == 1:
        total = 0.0
        for row in rows:
            goes = (split >> line[row]) & 1
            left, total = left + goes, total + goes * values[row]
        sums[1, 0] = total
    else:
        for output in range(width):
            sums[1, output] = 0
        for row in rows:
            goes = (split >> line[row]) & 1
            left += goes
            sums[1, outputs[row]] += goes
    if left == 0 or left == len(rows):
        return -1.0
    on_left = on_right = 0.0
    for output in range(width):
        on_left, on_right = on_left + sums[1, output] ** 2, on_right + (sums[0, output] - sums[1, output]) ** 2
    return on_left / left + on_right / (len(rows) - left)


@inlined
def _is_settled(
    node: int,
    parent: int,
    rows: np.ndarray,
    outputs: np.ndarray,
    values: np.ndarray,
    means: np.ndarray,
    sums: np.ndarray,
) -> bool:
    """Set the node's totals and its prediction, which ends with its sum of squares. Says whether it is a leaf."""
    width, is_pure = means.shape[1] - 1, True
    for output in range(width):
        sums[0, output] = 0
    for row in rows:
        sums[0, outputs[row]] += values[row]
        is_pure &= (outputs[row] == outputs[rows[0]]) & (values[row] == values[rows[0]])
    means[node, width] = 0
    for output in range(width):  # the parent counts as one more row, which steadies small leaves
        means[node, output] = (sums[0, output] + (means[parent, output] if node else 0)) / (len(rows) + (node > 0))
        means[node, width] += means[node, output] ** 2
    return is_pure or len(rows) < _LEAST_SPLIT


@inlined
def _leaf(cells: np.ndarray, nodes: np.ndarray, node: int, row: int, swapped: int, donor: int) -> int:
    """Where a row ends, with the donor's value in the column `swapped`."""
    while nodes[node, _COLUMN] >= 0:
        column = nodes[node, _COLUMN]
        source = donor if column == swapped else row
        value = cells[column, source]
        node = nodes[node, _CHILD] + 1 - ((nodes[node, _LEFT_VALUES] >> value) & 1)
    return node


@kernel
def _grow_and_test(
    cells: np.ndarray,
    ordered: np.ndarray,
    outputs: np.ndarray,
    values: np.ndarray,
    trees: int,
    learnt: int,
    grown_on: int,
    thirds: int,
    nodes: np.ndarray,
    means: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    random: np.ndarray,
    predicted: np.ndarray,
    importances: np.ndarray,
) -> None:
    """`predicted` sums the trees' predictions and their squares, and counts them in its last column."""
    width, sums = means.shape[1] - 1, means[len(nodes) :]
    for _ in range(trees):
        for at in range(grown_on):
            other = at + random_below(random, learnt - at)
            rows[at], rows[other] = rows[other], rows[at]
        nodes[0, _START], nodes[0, _STOP], nodes[0, _PARENT], node, count = 0, grown_on, 0, 0, 1
        while node < count:
            start, stop, best, useful = nodes[node, _START], nodes[node, _STOP], -1.0, 0
            own, nodes[node, _COLUMN] = rows[start:stop], -1
            tried = (thirds + random_below(random, 3)) // 3
            is_leaf = _is_settled(node, nodes[node, _PARENT], own, outputs, values, means, sums)
            for at in range(0 if is_leaf else len(columns)):
                other = at + random_below(random, len(columns) - at)
                column, columns[other] = columns[other], columns[at]
                columns[at], split = column, _random_split(cells[column], ordered[column], own, random)
                purity = _purity(cells[column], split, own, outputs, values, sums)
                if purity > best:
                    best, nodes[node, _COLUMN], nodes[node, _LEFT_VALUES] = purity, column, split
                useful += purity >= 0
                if useful == tried:
                    break
            if useful:
                line, split, middle = cells[nodes[node, _COLUMN]], nodes[node, _LEFT_VALUES], start
                for at in range(start, stop):  # without a branch, which would be mispredicted half the time
                    row = rows[at]
                    rows[at], rows[middle] = rows[middle], row
                    middle += (split >> line[row]) & 1
                nodes[count, _START], nodes[count, _STOP], nodes[count, _PARENT] = start, middle, node
                nodes[count + 1, _START], nodes[count + 1, _STOP], nodes[count + 1, _PARENT] = middle, stop, node
                nodes[node, _CHILD], count = count, count + 2
            node += 1

        for row in rows[grown_on:]:
            leaf = _leaf(cells, nodes, 0, row, -1, row)
            for output in range(width + 1):
                predicted[row, output] += means[leaf, output]
            predicted[row, width + 1] += 1
            error, donor = (
                means[leaf, width] - 2 * values[row] * means[leaf, outputs[row]],
                rows[random_below(random, learnt)],
            )
            # A swap matters from the first node at which the donor takes the other way. `changed` hashes such columns.
            node, changed = 0, 0
            while len(importances) and nodes[node, _COLUMN] >= 0:
                column, split = nodes[node, _COLUMN], nodes[node, _LEFT_VALUES]
                way = (split >> cells[column, row]) & 1
                if way != (split >> cells[column, donor]) & 1 and not (changed >> (column & 63)) & 1:
                    other, changed = _leaf(cells, nodes, node, row, column, donor), changed | 1 << (column & 63)
                    importances[column] += means[other, width] - 2 * values[row] * means[other, outputs[row]] - error
                node = nodes[node, _CHILD] + 1 - way
