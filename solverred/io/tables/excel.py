"""Workbooks (.xlsx, .xls, .xlsb, .ods), through python-calamine. Cells become text, and are then read like CSV."""

from __future__ import annotations

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

from solverred.errors import InputError, import_extra, some, unknown_name
from solverred.io.tables.grid import Grid, encode_rows, text_of
from solverred.io.tables.layout import Record, find_layout, is_blank, name_columns, regular_rows, take_sample
from solverred.io.tables.limits import check_bytes, check_size

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*+(?<!/)>(?!</)')
_UNCOMPUTED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*+><f[ >][^<]*+</f>(?:<v ?/>|<v></v>)?</c>')
_SPARSE_SPAN = 20_000_000


def read_excel(data: bytes, header: bool | None, sheet: str | int | None, expected: Collection[str]) -> Grid:
    calamine = import_extra("python_calamine", "excel", "Reading a workbook")
    try:
        uncomputed = _inspect_archive(data) if data.startswith(b"PK") else set()
        with calamine.load_workbook(io.BytesIO(data)) as workbook:
            chosen, others = _choose_sheet(calamine, workbook, sheet)
            rows = chosen.to_python(preserve_errors=True)
            merged = [] if chosen.start is None else _merged_ranges(calamine, chosen)
    except InputError:
        raise
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"this is not a readable workbook ({error}); save it again, without a password") from None
    if not rows:
        raise InputError(f"sheet {chosen.name!r} is empty; choose another with sheet= (--sheet)")
    top, left = chosen.start
    for (first, column), (last, _) in merged:
        # Cells merged downwards show one value for several rows, but only the first of them stores it.
        if top <= first < top + len(rows) and left <= column < left + len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    _refuse_uncomputed(uncomputed, rows, top, left)

    records = list(_records(rows, top, calamine.CellError))
    layout = find_layout(take_sample(iter(records)), header, expected)
    body = records[layout.first_row :]
    contents = encode_rows(regular_rows(body, layout.width, "mend the row"), layout.width)
    notes = [f"sheet {chosen.name!r}" + (f" (not {some(others, 3)})" if others else ""), *layout.notes()]
    locate = partial(_cell_of, [number for number, _ in body], left)
    columns = name_columns(layout, contents, least=len(expected))
    return Grid("workbook", columns, locate, header=layout.headings is not None, notes=notes)


def _inspect_archive(data: bytes) -> set[str]:
    """Check the limits, and return the cells whose formula has no saved result.

    calamine allocates the whole rectangle around the filled cells, and aborts the process if it cannot.
    """
    uncomputed: set[str] = set()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if "worksheets/" not in name or not name.endswith(".xml"):
                continue
            filled, height, width, rest = 0, 0, 0, b""
            with archive.open(name) as stream:
                while block := stream.read(4 << 20):
                    block, rest = rest + block, block[-200:]
                    if cells := _FILLED_CELL.findall(block):
                        letters, numbers = zip(*cells, strict=True)
                        filled += len(cells)
                        height = max(height, *map(int, numbers))
                        width = max(width, *map(_column_number, set(letters)))
                        check_size(height, width)
                    if b"</f>" in block:
                        uncomputed.update(cell.decode() for cell in _UNCOMPUTED.findall(block))
            if height * width > max(_SPARSE_SPAN, 100 * filled):
                raise InputError(f"a sheet has stray cells as far as {_cell_name(height, width)}; delete them")
    return uncomputed


def _choose_sheet(calamine: Any, workbook: Any, wanted: str | int | None) -> tuple[Any, list[str]]:
    """The sheet asked for, or the first visible one that holds a table; then the others that hold one."""
    names = workbook.sheet_names
    if wanted is not None:
        if str(wanted) in names:
            name = str(wanted)
        elif str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
            name = names[int(wanted) - 1]
        else:
            raise unknown_name("sheet (--sheet)", wanted, names, "sheet")
        return _load(calamine, workbook, name), []
    sheets = [
        _load(calamine, workbook, sheet.name)
        for sheet in workbook.sheets_metadata
        if sheet.visible == calamine.SheetVisibleEnum.Visible and sheet.typ == calamine.SheetTypeEnum.WorkSheet
    ]
    if not sheets:
        raise InputError(f"no worksheet is visible; choose one of {some(names)} with sheet= (--sheet)")
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
    chosen = (tables or [sheet for sheet in sheets if sheet.height] or sheets)[0]
    return chosen, [sheet.name for sheet in tables[1:]]


def _load(calamine: Any, workbook: Any, name: str) -> Any:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _merged_ranges(calamine: Any, sheet: Any) -> list[Any]:
    try:
        return sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        return []


def _refuse_uncomputed(cells: Collection[str], rows: Sequence[Sequence[object]], top: int, left: int) -> None:
    """Such a cell reads as empty, and would pass for a missing value."""
    for name in sorted(cells):
        letters = name.rstrip("0123456789")
        row, column = int(name[len(letters) :] or 0) - 1 - top, _column_number(letters.encode()) - 1 - left
        if 0 <= row < len(rows) and 0 <= column < len(rows[0]) and rows[row][column] == "":
            raise InputError(f"cell {name} has a formula but no saved result; open the workbook and save it again")


def _records(rows: Sequence[Sequence[Any]], top: int, error_type: type[Any]) -> Iterator[Record]:
    for number, row in enumerate(rows, top + 1):
        texts = [cell.value if isinstance(cell, error_type) else _text(cell) for cell in row]
        if not is_blank(texts):
            yield number, texts


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    if isinstance(cell, float) and not cell.is_integer() and len(shown := f"{cell:.15g}") <= 12:
        return shown  # a formula's 0.1 + 0.2 is the 0.3 that the sheet shows
    return text_of(cell)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _cell_name(row: int, column: int) -> str:
    letters = ""
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(65 + letter) + letters
    return f"{letters}{row}"


def _cell_of(numbers: Sequence[int], left: int, row: int, column: int) -> str:
    return f"cell {_cell_name(numbers[row], left + column + 1)}"
