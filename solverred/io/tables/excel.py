"""Workbooks (.xlsx, .xls, .xlsb, .ods), through python-calamine. Cells become text, and are then read like CSV."""

from __future__ import annotations

import datetime
import io
import zipfile
import zlib
from typing import Any
from xml.etree import ElementTree

from solverred.errors import InputError, import_extra, some, unknown_name
from solverred.io.tables.contents import FileTable, Hints, is_blank, text_of
from solverred.io.tables.layout import find_layout, finish
from solverred.io.tables.limits import check_bytes, check_size

_SPARSE_SPAN, _SPARSE_RATIO = 20_000_000, 100  # a rectangle so large, and so much larger than its cells, is a slip
_SHORT_NUMBER = 12  # a result that rounds to so few characters differs from that only by the error of floats
_DAMAGE = (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, EOFError, KeyError, RuntimeError, ValueError)


def read_excel(data: bytes, hints: Hints) -> FileTable:
    calamine = import_extra("python_calamine", "excel", "Reading a workbook")
    try:
        sheet, merged, others = _open_sheet(calamine, data, hints.sheet)
    except InputError:
        raise
    except (calamine.CalamineError, *_DAMAGE) as error:
        raise InputError(f"this is not a readable workbook ({error}); save it again, without a password") from None
    if sheet.start is None:
        raise InputError(f"sheet {sheet.name!r} is empty; choose another with sheet= (--sheet NAME)")
    top, left = sheet.start
    texts = ([*map(_text, row)] for row in sheet.to_python(preserve_errors=True))
    # A row that only continues merged cells is blank here, so that a heading two rows high stays one row.
    rows = {number: row for number, row in enumerate(texts, top + 1) if not is_blank(row)}
    sideways = []
    for (upper, first), (lower, last) in merged:  # only the first of some merged cells stores their value
        if upper + 1 in rows and 0 <= first - left < sheet.width:
            for number in filter(rows.__contains__, range(upper + 1, min(lower + 1, top + sheet.height) + 1)):
                rows[number][first - left] = rows[upper + 1][first - left]
                sideways += [(number, rows[number], first - left, last - left + 1)] * (last > first)
    layout = find_layout("workbook", lambda: iter(rows.items()), hints)
    for number, row, start, stop in sideways:  # but a title, a heading or a remark across the table is one cell
        if number >= layout.first_line and any(row[:start] + row[stop:]):
            row[start:stop] = [row[start]] * len(row[start:stop])
    table, numbers = layout.table.fill(layout.body, "mend the row"), [number for number, _ in layout.body()]
    table.locate = lambda row, place: f"cell {_cell_name(numbers[row], left + place + 1)}"
    table.notes.insert(0, f"sheet {sheet.name!r}" + f" (not {some(others, 3)})" * bool(others))
    return finish(table, hints)


def _open_sheet(calamine: Any, data: bytes, wanted: str | int | None) -> tuple[Any, list[Any], list[str]]:
    """The sheet asked for, or the first visible one that holds a table; its merged cells; and the later sheets."""
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    parts = archive.namelist() if archive else []
    if archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        if not any(part.startswith("xl/") or part == "content.xml" for part in parts):
            raise InputError("this is a ZIP archive and no workbook; unpack it, and give the table in it")
    with calamine.load_workbook(io.BytesIO(data)) as workbook:
        names = _candidates(calamine, workbook, wanted)
        for name in [*names, names[0]]:  # if none holds a table, it is the first
            uncomputed = _scan(archive, name) if archive and "xl/workbook.xml" in parts else None
            sheet = workbook.get_sheet_by_name(name, load_merged_cells="content.xml" not in parts)
            if sheet.width > 1 and (sheet.height > 1 or uncomputed):
                break
    if uncomputed:
        raise InputError(
            f"cell {uncomputed} has a formula but no saved result; open the workbook, recalculate it and save it again"
        )
    return sheet, [] if "content.xml" in parts else sheet.merged_cell_ranges, names[names.index(name) + 1 :]


def _candidates(calamine: Any, workbook: Any, wanted: str | int | None) -> list[str]:
    names = workbook.sheet_names
    if wanted is not None:
        known = {str(number): name for number, name in enumerate(names, 1)} | {name: name for name in names}
        if str(wanted) not in known:
            raise unknown_name("sheet (--sheet)", wanted, names, "sheet")
        return [known[str(wanted)]]
    shown = (calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet)
    if visible := [sheet.name for sheet in workbook.sheets_metadata if (sheet.visible, sheet.typ) == shown]:
        return visible
    raise InputError(f"no worksheet is visible; choose one of {some(names)} with sheet= (--sheet NAME)")


def _scan(archive: zipfile.ZipFile, name: str) -> str | None:
    """Check the size of an .xlsx sheet, and return its first cell whose formula was never computed.

    calamine shows no formulas. It also allocates the whole rectangle around the cells, and aborts if it cannot.
    """
    book, links = (ElementTree.XML(archive.read(f"xl/{part}")) for part in ("workbook.xml", "_rels/workbook.xml.rels"))
    sheet = {each.get("name"): each for each in book.iterfind(".//{*}sheet")}[name]
    link = {key.rpartition("}")[2]: value for key, value in sheet.items()}["id"]
    target = {each.get("Id"): each.get("Target", "") for each in links}[link]
    filled, height, width, first_by_result = 0, 0, 0, dict[str, str]()
    with archive.open(target[1:] if target.startswith("/") else f"xl/{target}") as stream:
        for _, row in ElementTree.iterparse(stream):
            if not row.tag.endswith("}row"):
                continue
            if cells := [cell for cell in row if len(cell)]:
                filled, height = filled + len(cells), max(height, int(row.get("r", height + 1)))
                check_size(height, width := max(width, len(cells), _column_number(cells[-1].get("r", ""))))
            for cell in cells:
                if cell[0].tag.endswith("}f"):
                    result = cell.findtext("{*}v")
                    is_saved = result or (result == "" and cell.get("t") == "str")
                    kind = "zero" if result == "0" else "other" if is_saved else "none"
                    first_by_result.setdefault(kind, cell.get("r", f"in row {height}"))
            row.clear()
    if height * width > max(_SPARSE_SPAN, _SPARSE_RATIO * filled):
        raise InputError(f"sheet {name!r} has stray cells as far as {_cell_name(height, width)}; delete them")
    # XlsxWriter saves 0 as every result, and asks the spreadsheet to compute them on opening.
    is_deferred = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    return first_by_result.get("zero" if is_deferred and set(first_by_result) == {"zero"} else "none")


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    if isinstance(cell, float) and not cell.is_integer() and len(shown := f"{cell:.15g}") <= _SHORT_NUMBER:
        return shown  # a formula's 0.1 + 0.2 is the 0.3 that the sheet shows
    return text_of(getattr(cell, "value", cell))  # an error has a value such as #DIV/0!


def _column_number(reference: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reference.rstrip("0123456789")[::-1]))


def _cell_name(row: int, column: int) -> str:
    return f"{import_extra('openpyxl.utils', 'excel', 'Reading a workbook').get_column_letter(column)}{row}"
