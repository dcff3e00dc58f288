"""`write_table`: some columns of a table as text, a workbook or Parquet."""

from __future__ import annotations

import csv
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from solverred.common.options import listed
from solverred.errors import InputError, import_extra, unknown_name
from solverred.io.output import Inputs, PathLike, ending_of, open_text, whole_file
from solverred.io.tables.grid import Cells, Column, cells_of, clean, text_of
from solverred.table.numerals import NUMBER
from solverred.table.table import Table

_SEPARATORS = {".csv": ",", ".data": ",", ".tsv": "\t", ".txt": "\t"}
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CHARACTERS, _SHEET_DIGITS = 1_048_576, 16_384, 32_767, 15


def table_format(path: PathLike) -> str:
    """The ending that decides how `write_table` writes `path`."""
    ending = ending_of(path)
    if ending not in _SEPARATORS and not Path(path).name.lower().endswith((".xlsx", ".parquet")):
        raise InputError(f"{path}: the name of an output table must end in .csv, .tsv, .csv.gz, .xlsx or .parquet")
    return ending


def write_table(table: Table | pd.DataFrame, columns: Iterable[Hashable], path: PathLike, inputs: Inputs = ()) -> None:
    """Write the row labels, if there are any, and exactly `columns`, with values as they were typed.

    The ending of `path` chooses the format. Neither the table's own file nor any of `inputs` is overwritten.
    """
    table = Table(table) if isinstance(table, pd.DataFrame) else table
    ending = table_format(path)
    names = list(dict.fromkeys(listed(columns)))
    for name in names:
        if name not in table.frame.columns:
            raise unknown_name("columns", name, table.frame.columns)
    with whole_file(path, [table.path, *listed(inputs)]) as temporary:
        if ending == ".parquet":
            import_extra("pyarrow", "parquet", "Writing Parquet")
            table.frame[names].rename(columns=str).to_parquet(temporary)
            return
        typed = _as_typed(table, names)
        if not typed:
            raise InputError("there are no columns to write; name at least one")
        if ending == ".xlsx":
            _write_workbook(typed, temporary)
        else:
            _write_text(typed, _SEPARATORS[ending], temporary)


def _as_typed(table: Table, names: Sequence[Hashable]) -> list[Column]:
    """Columns from the file, as long as the frame still has the file's rows; else from the frame."""
    frame, origin = table.frame, table.origin
    from_file = origin.columns if origin is not None and origin.rows.equals(frame.index) else {}
    typed = []
    if from_file and origin is not None and origin.label is not None:
        label = from_file[origin.label]
        typed.append(Column("" if label.unnamed else label.name, label.cells(), "nominal"))
    elif frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame))):
        typed.append(Column(text_of(frame.index.name), cells_of(frame.index.to_flat_index()), "nominal"))
    for name in names:
        cells = from_file[name].cells() if isinstance(name, str) and name in from_file else cells_of(frame[name])
        typed.append(Column(str(name), cells, "numeric" if frame[name].dtype.kind in "iuf" else "nominal"))
    return typed


def _write_text(columns: Sequence[Column], separator: str, path: Path) -> None:
    cells = [column.cells() for column in columns]
    is_ascii = all("".join([column.name, *each.texts]).isascii() for column, each in zip(columns, cells, strict=True))
    # Without a byte-order mark, Excel takes UTF-8 for the local code page.
    with open_text(path, "utf-8" if is_ascii else "utf-8-sig") as stream:
        writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
        writer.writerow(column.name for column in columns)
        writer.writerows(zip(*(each.spelt_out() for each in cells), strict=True))


def _write_workbook(columns: Sequence[Column], path: Path) -> None:
    openpyxl = import_extra("openpyxl", "excel", "Writing a workbook")
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(columns[0].content) >= _SHEET_ROWS or len(columns) > _SHEET_COLUMNS:
        raise InputError(f"a sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns; write .csv instead")
    for column in columns:
        for text in (column.name, *column.cells().texts):
            if len(text) > _SHEET_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(text):
                raise InputError(f"a sheet cannot hold {text[:40]!r} of column {column.name!r}; write .csv instead")
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("reduced")

    def cell_of(value: object) -> Any:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"  # or =A1 would become a formula, and #N/A an error
        if value.startswith(("=", "+", "-", "@")):
            cell.quotePrefix = True  # and it stays text when the cell is edited
        return cell

    sheet.append([cell_of(column.name or None) for column in columns])
    for row in zip(*(_sheet_values(column.cells(), column.kind == "numeric") for column in columns), strict=True):
        sheet.append([cell_of(value) for value in row])
    workbook.save(path)


def _sheet_values(cells: Cells, numeric: bool) -> np.ndarray:
    """Numbers as numbers, but for the long integers that a sheet would round; everything else as text."""
    cleaned = [clean(text) for text in cells.texts]
    numeric = numeric and not any("," in text for text in cleaned)
    values: list[object] = []
    for text, bare in zip(cells.texts, cleaned, strict=True):
        number = float(bare) if numeric and bare.isascii() and NUMBER["."].fullmatch(bare) else np.nan
        fits = abs(number) < 10**_SHEET_DIGITS or (np.isfinite(number) and "e" in bare.lower())
        values.append(number if fits else text or None)
    return np.array(values, dtype=object)[cells.codes]
