"""Rows to add or remove, in whichever form the user gave them, checked before anything changes."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from solverred.errors import InputError
from solverred.table.columns import Column
from solverred.table.frames import to_pandas
from solverred.table.rows import Rows
from solverred.table.table import Table

_LEAST_IN_TURN, _MOST_IN_TURN, _ROWS_PER_STEP = 3, 32, 800
"""A few rows are taken in turn, and more by building the oracle anew.
One step costs as much as building for 800 rows."""


@dataclass
class Request:
    """Checked rows to add, singly or as columns, or the numbers of rows to remove."""

    labels: Sequence[Hashable] = ()
    singles: Sequence[list[Any]] = ()
    batch: Sequence[Column] = ()
    index: pd.Index | None = None
    """The labels of `batch`."""
    removed: Sequence[int] = ()


def most_in_turn(rows: Rows) -> int:
    return min(_MOST_IN_TURN, _LEAST_IN_TURN + rows.count // _ROWS_PER_STEP)


def addition(rows: Rows, more: Any) -> Request:
    if isinstance(more, dict | pd.Series | Mapping):
        own = None
        if isinstance(more, pd.Series):
            own, names = None if more.name is None else [more.name], more.index.tolist()
            more = dict(zip(names, _cells_of(more), strict=True))
            if len(more) < len(names):
                rows.check_names(names)
        labels = rows.labels.new_labels(
            [label.item() if isinstance(label, np.generic) else label for label in own] if own else None, 1
        )
        return Request(labels, [rows.typed_row(more, labels[0])])
    if isinstance(more, Table):
        if more.cuts:
            raise InputError("add takes raw values and applies the reducer's own cuts; do not discretise the new rows")
        more = more.restored(rows.roles.names).frame
    elif isinstance(more, list | tuple) and all(isinstance(row, Mapping) for row in more):
        labels = rows.labels.new_labels(None, len(more))
        return Request(labels, [rows.typed_row(row, label) for row, label in zip(more, labels, strict=True)])
    if (frame := to_pandas(more)) is None:
        raise InputError(
            f"add takes a mapping, a Series, a list of mappings or a DataFrame; got a {type(more).__name__}"
        )
    if isinstance(more, np.ndarray) and not more.dtype.names and frame.shape[1] == len(rows.roles.names):
        frame.columns = pd.Index(rows.roles.names, tupleize_cols=False)
    more = frame
    unlabelled = more.index.dtype.kind in "iu" and np.array_equal(more.index, np.arange(len(more)))
    if len(more) > most_in_turn(rows):
        index = rows.labels.new_index(None if unlabelled else more.index, len(more))
        return Request(index.tolist(), batch=rows.typed_batch(more, index), index=index)
    labels = rows.labels.new_labels(None if unlabelled else more.index.tolist(), len(more))
    rows.check_names(names := more.columns.tolist())
    is_short = any(dtype.kind == "f" and dtype != np.float64 for dtype in more.dtypes)
    cells = zip(*(_cells_of(column) for _, column in more.items()), strict=True) if is_short else more.to_numpy(object)
    records = [dict(zip(names, row, strict=True)) for row in cells]
    return Request(labels, [rows.typed_row(row, label) for row, label in zip(records, labels, strict=True)])


def _cells_of(series: pd.Series) -> list[Any]:
    """`tolist` would widen a float32 without a trace, and so hide the decimal that it stands for."""
    return list(series.array) if series.dtype.kind == "f" and series.dtype != np.float64 else series.tolist()


def removal(rows: Rows, labels: Any) -> Request:
    if len(found := rows.labels.find(labels)) == rows.count:
        raise InputError("that would remove every row; keep at least one")
    return Request(removed=found)
