"""Parquet, through pyarrow. The stored types are kept, and so are the index and ordered categories of pandas."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from solverred.errors import InputError, import_extra
from solverred.io.tables.grid import Column, Grid, Numbers, cells_of, clean, text_of
from solverred.io.tables.limits import check_bytes, check_size


def read_parquet(data: bytes) -> Grid:
    parquet = import_extra("pyarrow.parquet", "parquet", "Reading Parquet")
    import pyarrow as pa

    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        sizes = file.metadata
        check_size(sizes.num_rows, sizes.num_columns)
        check_bytes(sum(sizes.row_group(group).total_byte_size for group in range(sizes.num_row_groups)))
        table = file.read()
        index = [
            name for name in (table.schema.pandas_metadata or {}).get("index_columns", ()) if isinstance(name, str)
        ]
        columns = [_column(pa, name, values) for name, values in zip(table.column_names, table.columns, strict=True)]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"this is not a readable Parquet file ({' '.join(str(error).split())})") from None
    for number, column in enumerate(columns, 1):
        column.unnamed = not column.name or column.name.startswith("__index_level_")
        column.name = column.name or f"column {number}"
    # pandas stores its index after the columns, where it would pass for the decision.
    columns.sort(key=lambda column: column.name not in index)
    return Grid("Parquet", columns, label=next(iter(index), None), unused=tuple(index[1:]))


def _column(pa: Any, name: str, values: Any) -> Column:
    name, stored = clean(name), values.type
    if pa.types.is_nested(stored):
        raise InputError(f"column {name!r} holds lists or records; flatten it or leave it out of the file")
    if pa.types.is_floating(stored):
        return Column(name, Numbers(values.cast(pa.float64()).to_numpy()), "numeric")
    if pa.types.is_integer(stored):
        whole = values.fill_null(0).to_numpy().astype(np.uint64 if stored == pa.uint64() else np.int64)
        absent = values.is_null().to_numpy(zero_copy_only=False)
        return Column(name, Numbers(pd.arrays.IntegerArray(whole, absent) if absent.any() else whole), "numeric")
    series = values.to_pandas()
    if pa.types.is_dictionary(stored):
        domain = [text_of(category) for category in series.cat.categories]
        return Column(name, cells_of(series), "nominal", domain, stored.ordered)
    return Column(name, cells_of(series), "numeric" if pa.types.is_decimal(stored) else "nominal")
