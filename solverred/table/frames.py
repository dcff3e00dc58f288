"""The kinds of table that users hold, each as a pandas frame."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from solverred.errors import InputError
from solverred.table.table import Table


def to_pandas(given: Any) -> pd.DataFrame | None:
    """A pandas frame, a NumPy array of rows, or a frame that Narwhals knows, such as Polars'. None for anything else.

    An array's columns are named by position.
    """
    if isinstance(given, pd.DataFrame):
        return given
    if isinstance(given, np.ndarray):
        is_table = given.ndim == (1 if given.dtype.names else 2)
        return pd.DataFrame(given if given.dtype.names else np.asanyarray(given), copy=False) if is_table else None
    import narwhals as nw

    frame = nw.from_native(given, pass_through=True)
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    if not isinstance(frame, nw.DataFrame):
        return None
    converted = frame.to_pandas()
    for name, dtype in frame.schema.items():
        if dtype.is_integer() and converted[name].dtype.kind == "f":  # a gap made them floats, which merge long ones
            converted[name] = pd.array(frame[name].to_list())
    return converted


def as_table(given: Any) -> Table:
    if isinstance(given, Table):
        return given
    if (frame := to_pandas(given)) is None:
        raise InputError(
            "give a DataFrame, an array with a row per object, or a file read with solverred.read_table(path); "
            f"got a {type(given).__name__}"
        )
    return Table(frame)
