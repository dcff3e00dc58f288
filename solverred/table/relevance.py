"""How much each condition says about the decision on its own: their mutual information, less what chance would give.

A column with many values shares information with anything, by accident. The Miller–Madow correction takes that off, so
that a column is not preferred merely for telling rows apart.
"""

from __future__ import annotations

import numpy as np

from solverred.table.binning import binned
from solverred.table.rows import Rows

_SAMPLE_ROWS, _SAMPLE_CELLS = 2000, 200_000
"""Estimates from so many rows rank the columns well enough. A wide table gets fewer, down to a tenth."""
_BINS = 8
"""Measurements are cut into so many bins of equal frequency."""
_GOLDEN_STEP = 0.6180339887498949
"""Multiples of this spread evenly over a table, and fall in step with no pattern of its rows."""
_STEPS_PER_NAT = 10_000
"""The result is rounded, so that the last bits of a logarithm, which differ between processors, settle nothing."""


def relevance(rows: Rows) -> np.ndarray:
    """A whole number per condition, zero or more. Without a decision, it is the column's own entropy."""
    rows = rows.compacted()[0] if rows.removed or 8 * len(rows.tail) > rows.size else rows
    stored = rows.size - len(rows.tail)
    count = min(stored, _SAMPLE_ROWS, max(_SAMPLE_ROWS // 10, _SAMPLE_CELLS // rows.width))
    sample = slice(None) if count == stored else (np.arange(count) * _GOLDEN_STEP % 1 * stored).astype(np.int64)
    values = binned(rows.conditions, sample, _BINS)
    information, levels = _entropies(values)
    if rows.decision is not None:
        classes = binned([rows.decision], sample, _BINS)
        (class_entropy,), (class_count,) = _entropies(classes)
        joint_entropy = _entropies(values * (int(classes.max()) + 1) + classes)[0]
        information += class_entropy - joint_entropy - (levels - 1) * (class_count - 1) / (2 * count)
    return np.rint(np.maximum(information, 0) * _STEPS_PER_NAT).astype(np.int64)


def _entropies(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per line, the entropy of its values and how many there are."""
    count, span = lines.shape[1], int(lines.max()) + 1
    keys = (lines + span * np.arange(len(lines))[:, None]).ravel()
    if span <= 4 * count:
        tally = np.bincount(keys)
        distinct = np.flatnonzero(tally)
        sizes = tally[distinct]
    else:
        distinct, sizes = np.unique(keys, return_counts=True)
    owners = distinct // span
    return np.log(count) - np.bincount(owners, sizes * np.log(sizes)) / count, np.bincount(owners)
