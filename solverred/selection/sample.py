"""The rows that selection learns from: every cell as one of 64 small numbers, and the target as classes or a number."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from solverred.errors import InputError
from solverred.table import decisions
from solverred.table.binning import binned, is_ordered
from solverred.table.rows import Rows

MOST_VALUES = 64
"""A set of a column's values then fits in a word. A category with more keeps its commonest, and the rest become one."""
_BINS = 60
_MOST_ROWS, _MOST_CELLS, _LEAST_ROWS = 20_000, 20_000_000, 2000
"""Further rows would change little but the time. A wide table gets fewer, down to the last number."""
MOST_CLASSES = 100
"""Rarer classes than so many become one, since each takes a number per row and per node of a tree."""
_RARE_SHARE = 1 / 4
"""In a sample of a longer table, a class gets at least this part of an even share, or all its rows."""


@dataclass(frozen=True, eq=False)
class Sample:
    cells: np.ndarray
    """A line per column. 0 is a missing cell."""
    ordered: np.ndarray
    """Per column, whether its numbers are ranks rather than codes."""
    outputs: np.ndarray
    """Per row, which of the predicted numbers it has a value for: its class among several, or else always 0."""
    values: np.ndarray
    """That value: 1 for a class among several, 0 or 1 for one of two, or the standardised target."""
    classes: int
    """0 for a numeric target."""
    weights: np.ndarray
    """How many rows of the table each stands for."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def output_count(self) -> int:
        return self.classes if self.classes > 2 else 1

    @property
    def targets(self) -> np.ndarray:
        """A row of `output_count` numbers per row.

        Squared error on these is the Brier score, where there are classes.
        """
        targets = np.zeros((len(self), self.output_count))
        targets[np.arange(len(self)), self.outputs] = self.values
        return targets

    @property
    def labels(self) -> np.ndarray:
        return self.outputs if self.classes > 2 else self.values.astype(np.int64)

    def at(self, rows: np.ndarray) -> Sample:
        parts = {name: getattr(self, name)[rows] for name in ("outputs", "values", "weights")}
        return replace(self, cells=self.cells.take(rows, axis=1), **parts)


def has_numeric_target(rows: Rows, has_classes: bool) -> bool:
    decision = rows.decision
    assert decision is not None
    if has_classes or not decision.numeric or decision.name in rows.roles.cuts:
        return False
    return decisions.is_quantity(np.unique(decision.numbers()), len(decision))


def draw(rows: Rows, is_numeric: bool, seed: int) -> Sample:
    """In random order, so that the order of the table's rows matters little."""
    assert rows.decision is not None
    random, size = np.random.default_rng(seed), min(_MOST_ROWS, max(_LEAST_ROWS, _MOST_CELLS // rows.width))
    order = random.permutation(rows.count)
    if is_numeric:
        values = rows.decision.numbers_at(order := order[:size])
        if not np.isfinite(values).all():
            raise InputError(f"the target {rows.decision.name!r} has an infinite value; correct it, or make it missing")
        values = values / np.abs(values).max()  # so that no square overflows
        target = np.zeros(len(order), np.int64), (values - values.mean()) / (values.std() or 1), 0, np.ones(len(order))
    else:
        labels = _commonest_first(rows.decision.codes, MOST_CLASSES)
        order, weights = _with_rare_classes(labels, order, size)
        labels, classes = labels[order], int(labels.max()) + 1
        target = labels * (classes > 2), np.where(classes > 2, 1.0, labels), classes, weights
    cells, ordered = binned(rows.conditions, order, _BINS), np.array([is_ordered(column) for column in rows.conditions])
    for at in np.flatnonzero(~ordered):
        cells[at] = _commonest_first(cells[at], MOST_VALUES)
    return Sample(cells.astype(np.int8), ordered, *target)


def _commonest_first(codes: np.ndarray, most: int) -> np.ndarray:
    """Ties go by first appearance, so that neither the values' spelling nor their type matters."""
    codes = pd.factorize(codes)[0]
    return np.minimum(np.argsort(-np.bincount(codes), kind="stable").argsort(), most - 1)[codes]


def _with_rare_classes(labels: np.ndarray, order: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    counts = np.bincount(labels)
    wanted = np.minimum(counts, np.maximum(counts * size / len(labels), _RARE_SHARE * size / len(counts)).round())
    if (wanted < counts).any():
        order = order[pd.Series(labels[order]).groupby(labels[order]).cumcount().to_numpy() < wanted[labels[order]]]
    return order, (counts / wanted)[labels[order]]
