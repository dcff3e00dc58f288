"""scikit-learn's `X` and `y` as our tables hold them, and back."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from solverred.errors import InputError


class _CellError(InputError, TypeError):
    """scikit-learn expects a TypeError for a cell that is neither text nor a number."""


@contextmanager
def cell_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if isinstance(error.__cause__, TypeError):
            raise _CellError(f"each cell of the argument must be a string or a number: {error}") from None
        raise


def as_cells(given: Any) -> Any:
    """NumPy would turn the numbers of a list that also holds text into text."""
    if isinstance(given, list | tuple) and np.asarray(given).dtype.kind in "US":
        return np.array(given, dtype=object)
    return given


def as_array(frame: pd.DataFrame) -> np.ndarray:
    """The cells in their common type, with NaN where they are missing, as scikit-learn's imputers expect."""
    if all(isinstance(dtype, np.dtype) and dtype.kind != "O" for dtype in frame.dtypes):
        return frame.to_numpy(copy=True)
    numeric = all(dtype.kind in "iufb" for dtype in frame.dtypes)
    return frame.astype(object).where(frame.notna(), np.nan).to_numpy(np.float64 if numeric else object, copy=True)


def columns_of(given: Any, role: str, rows: int) -> list[Any]:
    """The one or several columns of `y` or `groups` as arrays, so that they go by position."""
    if given is None:
        return []
    if isinstance(given, pd.DataFrame):
        parts = [column.values for _, column in given.items()]
    elif isinstance(given, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        parts = [getattr(given, "values", given)]
    else:
        cells = given.toarray() if sparse.issparse(given) else np.asarray(as_cells(given))
        if cells.ndim not in (1, 2):
            raise InputError(f"{role} must have a value for each row; got an array of shape {cells.shape}")
        parts = [cells] if cells.ndim == 1 else list(cells.T)
    if parts and len(parts[0]) != rows:
        raise InputError(f"X has {rows:,} rows and {role} has {len(parts[0]):,}; give a value for each row")
    return parts


def attach(frame: pd.DataFrame, parts: list[Any], role: str, names: tuple[Hashable, ...] = ()) -> tuple[Hashable, ...]:
    """Add columns to `frame`, under `names` or unused ones."""
    used: list[Hashable] = []
    for at, part in enumerate(parts):
        name, taken = names[at] if at < len(names) else role, set(frame.columns.tolist())
        while name in taken:
            name = f"{name}_"
        if part.dtype == object:  # or pandas would look through the cells to infer a type
            part = pd.Series(part, frame.index, object, copy=False)
        with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
            frame.insert(len(frame.columns), name, part, allow_duplicates=True)
        used.append(name)
    return tuple(used)
