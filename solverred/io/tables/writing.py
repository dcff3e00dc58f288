"""`write_table`: some columns of a table as text, a workbook or Parquet."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from solverred.common.options import listed
from solverred.common.quoting import guarded
from solverred.errors import InputError, import_extra, unknown_name
from solverred.io.output import Inputs, PathLike, ending_of, open_text, whole_file
from solverred.io.tables.contents import CodedCells, cells_of, text_of
from solverred.io.tables.stored import ORDERS
from solverred.table.frames import as_table
from solverred.table.numerals import NUMBER
from solverred.table.table import Table

_SEPARATORS = {".csv": ",", ".data": ",", ".tsv": "\t", ".txt": "\t"}
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CHARACTERS, _SHEET_DIGITS = 1_048_576, 16_384, 32_767, 15
_NEEDS_QUOTES = re.compile(r"""[,;\t"\r\n]|^'""")
"""Any separator, since a spreadsheet may expect another; and a leading apostrophe, which could pass for a quote."""
_SHEET_ESCAPE = re.compile(r"\r|_(?=x[0-9A-Fa-f]{4})")
"""A workbook spells a character as _x000D_, so text that looks like that must have its underscore spelt out."""


class _Output(NamedTuple):
    heading: str
    cells: CodedCells
    is_numeric: bool = False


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
    table = as_table(table)
    ending = table_format(path)
    names = list(dict.fromkeys(listed(columns)))
    for name in names:
        if name not in table.frame.columns:
            raise unknown_name("columns", name, table.frame.columns)
    with whole_file(path, [table.path, *listed(inputs)]) as temporary:
        if ending == ".parquet":
            _write_parquet(table.frame[names].rename(columns=str), temporary)
            return
        typed = _as_typed(table, names)
        if not typed:
            raise InputError("there are no columns to write; name at least one")
        if ending == ".xlsx":
            _write_workbook(typed, temporary)
        else:
            _write_text(typed, _SEPARATORS[ending], temporary)


def _as_typed(table: Table, names: Sequence[Hashable]) -> list[_Output]:
    """Columns from the file, as long as the frame still has the file's rows; else from the frame."""
    frame, origin = table.frame, table.origin
    from_file = origin.columns if origin is not None and origin.rows.equals(frame.index) else {}

    def cells(name: Hashable) -> CodedCells:
        if name not in from_file:
            return cells_of(frame[name])
        padded = from_file[name].cells()
        return CodedCells(padded.codes, [text.strip(" ") for text in padded.typed])

    labels = []
    if from_file and origin.label is not None:
        labels = [_Output("" if from_file[origin.label].unnamed else origin.label, cells(origin.label))]
    elif frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame))):
        labels = [_Output(text_of(frame.index.name), cells_of(frame.index.to_flat_index()))]
    return labels + [_Output(str(name), cells(name), frame[name].dtype.kind in "iuf") for name in names]


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    ordered = {name: dtype.categories for name, dtype in frame.dtypes.items() if getattr(dtype, "ordered", False)}
    frame.attrs = {**frame.attrs, ORDERS: {name: [*map(text_of, order)] for name, order in ordered.items()}}
    frame.to_parquet(path)


def _write_text(columns: Sequence[_Output], separator: str, path: Path) -> None:
    def field(text: str) -> str:
        text = guarded(text)
        is_bare = not _NEEDS_QUOTES.search(text) and (text or len(columns) > 1)  # an empty line would be no row
        return text if is_bare else '"' + text.replace('"', '""') + '"'

    is_ascii = all("".join([column.heading, *column.cells.typed]).isascii() for column in columns)
    fields = [np.array([*map(field, cells.typed)], object)[cells.codes] for _, cells, _ in columns]
    # Without a byte-order mark, Excel takes UTF-8 for the local code page.
    with open_text(path, "utf-8" if is_ascii else "utf-8-sig") as stream:
        stream.write(separator.join(field(column.heading) for column in columns) + "\n")
        stream.writelines(separator.join(row) + "\n" for row in zip(*fields, strict=True))


def _write_workbook(columns: Sequence[_Output], path: Path) -> None:
    openpyxl = import_extra("openpyxl", "excel", "Writing a workbook")
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    escaped = partial(_SHEET_ESCAPE.sub, lambda char: f"_x{ord(char[0]):04X}_")
    if len(columns[0].cells) >= _SHEET_ROWS or len(columns) > _SHEET_COLUMNS:
        raise InputError(f"a sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns; write .csv instead")
    for heading, cells, _ in columns:
        for text in (heading, *cells.typed):
            if len(escaped(text)) > _SHEET_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(text):
                raise InputError(f"a sheet cannot hold {text[:40]!r} of column {heading!r}; write .csv instead")
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("reduced")

    def cell_of(value: object) -> Any:
        if not isinstance(value, str):
            return value
        cell = openpyxl.cell.WriteOnlyCell(sheet, escaped(value))
        cell.data_type = "s"  # or =A1 would become a formula, and #N/A an error
        if value.startswith(("=", "+", "-", "@")):
            cell.quotePrefix = True  # and it stays text when the cell is edited
        return cell

    sheet.append([cell_of(column.heading or None) for column in columns])
    for row in zip(*map(_sheet_values, columns), strict=True):
        sheet.append([cell_of(value) for value in row])
    workbook.save(path)


def _sheet_values(column: _Output) -> np.ndarray:
    """Numbers as numbers, but for the long integers that a sheet would round; everything else as text."""
    cells = column.cells
    is_numeric = column.is_numeric and not any("," in text for text in cells.texts)
    values: list[object] = []
    for typed, text in zip(cells.typed, cells.texts, strict=True):
        number = float(text) if is_numeric and text.isascii() and NUMBER["."].fullmatch(text) else np.nan
        fits = abs(number) < 10**_SHEET_DIGITS or (np.isfinite(number) and "e" in text.lower())
        values.append(number if fits else typed or None)
    return np.array(values, dtype=object)[cells.codes]
