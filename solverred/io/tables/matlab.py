"""MATLAB .mat files, through SciPy: a matrix X with its classes Y, or one matrix with the decision last."""

from __future__ import annotations

import numpy as np

from solverred.errors import InputError, import_extra
from solverred.io.tables.grid import Column, Grid, Numbers, cells_of, text_of
from solverred.io.tables.matlab_variables import load_apart


def read_matlab(data: bytes) -> Grid:
    import_extra("scipy.io", "matlab", "Reading a MATLAB file")
    variables = load_apart(data)
    names, (matrix, *classes) = list(variables), variables.values()
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"{names[0]} must be a two-dimensional matrix of real numbers")
    columns = [_numeric(f"a{index + 1}", values) for index, values in enumerate(matrix.T)]
    if not classes:
        return Grid("MATLAB", columns, notes=[f"matrix {names[0]}"])
    if classes[0].size != len(matrix) or len(matrix) not in classes[0].shape:
        raise InputError(
            f"{names[0]} has {len(matrix):,} rows, but {names[1]} has shape {classes[0].shape}; "
            "save one row per object, and one class per row"
        )
    columns.append(_classes(names[1], classes[0].ravel()))
    return Grid("MATLAB", columns, decision=(names[1],), notes=[f"variables {' and '.join(names)}"])


def _numeric(name: str, values: np.ndarray) -> Column:
    widest = np.float64 if values.dtype.kind == "f" else np.uint64 if values.dtype.name == "uint64" else np.int64
    return Column(name, Numbers(values.astype(widest)), "numeric")


def _classes(name: str, values: np.ndarray) -> Column:
    if values.dtype.kind in "biuf":
        return _numeric(name, values)
    texts = [" ".join(map(text_of, np.ravel(value))) for value in values]  # a cell array holds an array per row
    return Column(name, cells_of(np.array(texts, dtype=object)), "nominal")
