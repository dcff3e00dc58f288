"""Formats whose typed values a library reads: Parquet (pyarrow), LIBSVM (scikit-learn) and MATLAB (SciPy)."""

from __future__ import annotations

import io
import json
import math
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from solverred.errors import InputError, import_extra, some
from solverred.io.tables.contents import FileColumn, FileTable, Hints, NumberCells, cells_of, clean, text_of, with_gaps
from solverred.io.tables.limits import MAX_CELLS, check_bytes, check_cells, check_size
from solverred.io.tables.sources import Text

ORDERS = "solverred_orders"
"""Parquet drops the order of categories that are not text. So we write it into the frame's `attrs`, under this key."""

_LOAD_MATLAB = f"""
import io, math, pickle, sys, scipy.io
file = io.BytesIO(sys.stdin.buffer.read())
cells = max((math.prod(shape) for _, shape, _ in scipy.io.whosmat(file)), default=0)
pickle.dump((cells, scipy.io.loadmat(file) if cells <= {MAX_CELLS} else None), sys.stdout.buffer, -1)
"""


def read_parquet(data: bytes) -> FileTable:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        sizes = file.metadata
        check_size(sizes.num_rows, sizes.num_columns)
        check_bytes(sum(sizes.row_group(group).total_byte_size for group in range(sizes.num_row_groups)))
        stored = file.read()
        pandas = stored.schema.pandas_metadata or {}
        attrs = json.loads((stored.schema.metadata or {}).get(b"PANDAS_ATTRS", "{}"))
        columns = list(map(_parquet_column, stored.column_names, stored.columns))
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"this is not a readable Parquet file ({' '.join(str(error).split())})") from None
    index = [name for name in pandas.get("index_columns", ()) if isinstance(name, str)]
    details = {each.get("field_name"): each.get("metadata") or {} for each in pandas.get("columns", ())}
    orders, lost = attrs.get(ORDERS, {}), []
    for number, (name, column) in enumerate(zip(stored.column_names, columns, strict=True), 1):
        column.unnamed = not column.name or name.startswith("__index_level_")
        column.name = column.name or f"column {number}"
        if name in index:
            column.role = "label" if name == index[0] else "unused"
        elif details.get(name, {}).get("ordered") and not column.ordered:
            column.domain, column.ordered = orders.get(name, column.cells().texts), name in orders
            lost += [column.name] * (name not in orders)
    # pandas stores its index after the columns, where it would pass for the decision.
    columns.sort(key=lambda column: column.role is None)
    note = f"the order of the categories of {some(lost)} is not stored (give --order, or --numeric if they rise)"
    return FileTable("Parquet", columns, notes=[note] * bool(lost))


def _parquet_column(name: str, values: Any) -> FileColumn:
    name, stored = clean(name), values.type
    if pa.types.is_nested(stored):
        raise InputError(f"column {name!r} holds lists or records; flatten it or leave it out of the file")
    if pa.types.is_floating(stored):
        return FileColumn(name, "numeric", content=NumberCells(values.cast(pa.float64()).to_numpy()))
    if pa.types.is_integer(stored):
        whole = values.fill_null(0).to_numpy().astype(np.uint64 if stored == pa.uint64() else np.int64)
        return FileColumn(name, "numeric", content=NumberCells(with_gaps(whole, values.is_null().to_numpy())))
    series = values.to_pandas()
    column = FileColumn(name, "numeric" if pa.types.is_decimal(stored) else "nominal", content=cells_of(series))
    if pa.types.is_dictionary(stored):
        column.domain, column.ordered = [*map(text_of, series.cat.categories)], stored.ordered
    return column


def read_libsvm(text: Text, hints: Hints) -> FileTable:
    datasets = import_extra("sklearn.datasets", "sklearn", "Reading a LIBSVM file")
    try:
        matrix, classes = datasets.load_svmlight_file(io.BytesIO(text.utf8.replace(b"\r", b"\n")), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InputError(f"this is not a readable LIBSVM file ({error}); write rows like 1 2:0.5 7:3") from None
    # Features count from 1, unless the file uses 0. More rows of a table need not mention its last features.
    first = int("a0" not in hints.names and not (matrix.indices == 0).any())
    matrix.resize(len(classes), max(matrix.shape[1], len(hints.names) - 1 + first))
    return FileTable("LIBSVM", [*_conditions(matrix[:, first:], first), _column("class", classes, "decision")])


def read_matlab(data: bytes) -> FileTable:
    import_extra("scipy.io", "matlab", "Reading a MATLAB file")
    variables = dict(_flattened(_load_apart(data)))
    name, *outcome = _choose({name: each.shape for name, each in variables.items()})
    matrix = variables[name]
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} must be a two-dimensional matrix of real numbers")
    if not outcome:
        return FileTable("MATLAB", _conditions(matrix), notes=[f"matrix {name}"])
    classes = variables[outcome[0]]
    if not math.prod(classes.shape) == max(classes.shape, default=0) == matrix.shape[0]:
        raise InputError(
            f"{name} has {matrix.shape[0]:,} rows, but {outcome[0]} has shape {classes.shape}; "
            "save one row per object, and one class per row"
        )
    columns = [*_conditions(matrix), _column(outcome[0], _dense(classes).ravel(), "decision")]
    return FileTable("MATLAB", columns, notes=[f"variables {name} and {outcome[0]}"])


def _load_apart(data: bytes) -> dict[str, Any]:
    """SciPy's reader trusts a file's type codes, and a damaged one can crash it. So it gets a process of its own."""
    same_imports = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    child = subprocess.run([sys.executable, "-Pc", _LOAD_MATLAB], input=data, capture_output=True, env=same_imports)
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {child.returncode}"
        raise InputError(f"this is not a readable MATLAB file ({cause}); fetch or save it again")
    cells, variables = pickle.loads(child.stdout)
    check_cells(cells)
    return variables


def _flattened(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The variables, with each struct replaced by its fields."""
    for name, variable in variables.items():
        if name.startswith("__"):  # SciPy's remarks on the file
            continue
        if variable.dtype.names and variable.size == 1:
            yield from _flattened({field: variable[field].item() for field in variable.dtype.names}, f"{prefix}{name}.")
        else:
            yield prefix + name, variable


def _choose(shapes: Mapping[str, tuple[int, ...]]) -> list[str]:
    """The name of the matrix, and then that of its classes if there are any."""
    by_letter = {name.rpartition(".")[2].upper(): name for name in shapes}
    if "X" in by_letter and "Y" in by_letter:
        return [by_letter["X"], by_letter["Y"]]
    matrices = [name for name, shape in shapes.items() if len(shape) >= 2 and min(shape) > 1]
    vectors = [name for name, shape in shapes.items() if math.prod(shape) == max(shape, default=0) > 1]
    if len(matrices) != 1 or len(vectors) > 1:
        found = some(list(shapes)) or "none"
        raise InputError(f"found {found}, but no single matrix; save the table alone, or as X with its classes as Y")
    return matrices + vectors


def _dense(matrix: Any) -> np.ndarray:
    if isinstance(matrix, np.ndarray):
        return matrix
    try:
        matrix.check_format()  # indices out of range would write outside the dense array
    except ValueError as error:
        raise InputError(f"the sparse matrix is damaged ({error}); fetch or save the file again") from None
    return matrix.toarray()


def _conditions(matrix: Any, first: int = 1) -> list[FileColumn]:
    check_size(*matrix.shape)
    return [_column(f"a{number}", values) for number, values in enumerate(_dense(matrix).T, first)]


def _column(name: str, values: np.ndarray, role: Any = None) -> FileColumn:
    if values.dtype.kind not in "biuf":
        texts = [" ".join(map(text_of, np.ravel(value))) for value in values]  # a cell array holds an array per row
        return FileColumn(name, "nominal", role=role, content=cells_of(np.array(texts, object)))
    widest = np.float64 if values.dtype.kind == "f" else np.uint64 if values.dtype.name == "uint64" else np.int64
    return FileColumn(name, "numeric", role=role, content=NumberCells(values.astype(widest)))
