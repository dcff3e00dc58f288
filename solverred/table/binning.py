"""Columns as a few small numbers each, for estimates that need no more."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from solverred.table.columns import MOST_CATEGORIES, Column


def is_ordered(column: Column) -> bool:
    return column.numeric or column.order is not None or _holds_times(column)


def _holds_times(column: Column) -> bool:
    if column.raw is not None or not len(column.levels) or isinstance(column.levels[0], str):
        return False
    return pd.api.types.infer_dtype(column.levels).startswith(("date", "time", "period"))


def binned(columns: Sequence[Column], sample: np.ndarray | slice, bins: int) -> np.ndarray:
    """A line per column, with 0 for a missing cell.

    Others get their rank or bin where there is an order, else a code.
    """
    lines = [_positions(column, sample) if is_ordered(column) else column.codes[sample] for column in columns]
    ordered = [at for at, line in enumerate(lines) if line.dtype.kind == "f"]
    for at, ranks in zip(
        ordered, _ranks(np.array([lines[at] for at in ordered]), bins) if ordered else (), strict=True
    ):
        lines[at] = ranks
    return np.array(lines, np.int64)


def _positions(column: Column, sample: np.ndarray | slice) -> np.ndarray:
    """Codes where they are few and in order already, and else floats."""
    if column.has_few_levels and (isinstance(column.levels, range) or column.order == column.listed_levels()):
        return column.codes[sample]
    if column.numeric:
        return column.numbers_at(sample)
    levels = pd.Index(column.listed_levels(), object)
    places = (
        pd.Index(column.order, object).get_indexer(levels) if column.order else levels.astype(str).argsort().argsort()
    )
    return np.array([np.nan, *places])[column.codes[sample]]


def _ranks(numbers: np.ndarray, bins: int) -> np.ndarray:
    """Per line, each value's rank among the distinct ones where they are few, and else its bin of equal frequency."""
    order = numbers.argsort(axis=1)
    rising = np.take_along_axis(numbers, order, 1)
    is_new = np.ones(numbers.shape, bool)
    is_new[:, 1:] = rising[:, 1:] > rising[:, :-1]
    ranks = is_new.cumsum(axis=1)
    first_equal = np.maximum.accumulate(is_new * np.arange(numbers.shape[1]), axis=1)
    ranks = np.where(ranks[:, -1:] > max(MOST_CATEGORIES, bins), 1 + first_equal * bins // numbers.shape[1], ranks)
    placed = np.empty_like(ranks)
    np.put_along_axis(placed, order, ranks * ~np.isnan(rising), 1)
    return placed
