"""What stands above the rows of delimited text or of a sheet: titles, a size, the names, and lines of types.

Orange's and ROSETTA's files are such text. They differ only in this header.
"""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from solverred.common.wording import counted
from solverred.errors import InputError
from solverred.io.tables.contents import CodedCells, FileColumn, FileTable, Hints, NumberedRow, Row, RowSource, clean
from solverred.io.tables.header import CLEAR, MOST_TITLES, count_titles, extent, odds_of_header
from solverred.io.tables.limits import check_size
from solverred.table.numerals import is_number

_LEAST_SAMPLE, _SAMPLE_SIZE = 12, 30_000  # rows, and characters: enough to judge, yet quick on very wide tables
_SIZE = re.compile(r"\d{1,9}(?:[\s,;x]+\d{1,9}){0,2}")
_ROSETTA_TYPE = re.compile(r"string|integer|float(\(\d+\))?", re.IGNORECASE)
_ORANGE_NUMERIC, _ORANGE_TEXT = {"c", "continuous", "n", "numeric"}, {"s", "string", "text", "basket"}
_ORANGE_TYPES = {*_ORANGE_NUMERIC, *_ORANGE_TEXT, "d", "discrete", "categorical", "t", "time"}
_ORANGE_FLAGS = re.compile(r"((class|meta|ignore|weight|[cmiw]|[^\s=]++=(\\ |\S)*+)(\s+|$))*+")
_ORANGE_PREFIX = re.compile(r"(?:([cimw][CNDST]?|[CNDST][cimw]?)#(?=\S))?(.*)", re.DOTALL)
_MISSING = {"Orange": ("~", ".", "NA", "nan"), "ROSETTA": ("Undefined",)}


@dataclass(frozen=True)
class Layout:
    table: FileTable
    """Its columns are still empty."""
    source: RowSource
    first_line: int

    def body(self) -> Iterator[NumberedRow]:
        format, width = self.table.format, len(self.table.columns)
        for line, row in self.source():
            if line >= self.first_line and not (format == "ROSETTA" and row[0].startswith("%")):
                yield line, [*row, *[""] * (width - len(row))] if format == "Orange" else row  # as Orange pads them


def take_sample(items: Iterable[Any], characters: Callable[[Any], int]) -> list[Any]:
    sample, size = [], 0
    for item in items:
        sample.append(item)
        if (size := size + characters(item)) > _SAMPLE_SIZE and len(sample) >= _LEAST_SAMPLE:
            break
    return sample


def find_layout(format: str, source: RowSource, hints: Hints) -> Layout:
    sample = take_sample(source(), lambda numbered: len(",".join(numbered[1])))
    if not sample:
        raise InputError("there is no table in the file")
    check_size(columns=max(len(row) for _, row in sample))
    by_line = {line: [*map(clean, row)] for line, row in sample}
    lines, rows = [*by_line, max(by_line) + 1], [*by_line.values()]
    header, top = hints.header, int(_gives_size(rows, source))
    if hints.names:
        named = [at for at, row in enumerate(rows[:MOST_TITLES]) if _repeats_names(row, hints.names)]
        top = named[0] if named and header is not False else top
        header = bool(named) if header is None else header
    else:
        top += count_titles(rows[top:], header)
    if hints.header is not False and (typed := _rosetta(by_line) or _orange(by_line, lines[top])):
        return Layout(typed[0], source, typed[1])

    first, body = rows[top], rows[top + 1 :]
    notes = [f"skipped {counted(top, 'line')} above the table"] * bool(top)
    usual, count = max(Counter(map(len, body)).most_common(1), default=(len(first), 0))
    is_wrong_size = len(first) < min(usual, extent(rows[-1])) and _SIZE.fullmatch(" ".join(first))
    if header is None and not is_wrong_size:
        header = (odds := odds_of_header(first, body, lines[top])) >= 0
        notes += ["first row taken as the header (if it is data, give --no-header)"] * (0 <= odds < CLEAR)
    if not header:
        # A short first row is the ragged one; a long one may only end in separators.
        columns = [FileColumn("") for _ in range(usual if count > 1 else len(first))]
        return Layout(FileTable(format, columns, False, [*notes, "no header"]), source, lines[top])
    if usual == len(first) + 1 and count == len(body) and _starts_with_row_names(body):
        first = ["", *first]  # R's write.table gives the row names no heading
    columns = [*map(FileColumn, first[: max(extent(first), usual)])]
    return Layout(FileTable(format, columns, True, notes), source, lines[top + 1])


def finish(table: FileTable, hints: Hints) -> FileTable:
    """Name the filled table's columns, and drop the empty, unnamed ones: without a header, only those at the end."""

    def is_void(column: FileColumn) -> bool:
        return column.unnamed and isinstance(column.content, CodedCells) and not any(column.content.texts)

    for number, column in enumerate(table.columns, 1):
        column.unnamed = not column.name
        column.name = " ".join(column.name.splitlines()) or (f"column {number}" if table.header else f"a{number}")
    table.columns = [column for column in table.columns if not (table.header and is_void(column))]
    while len(table.columns) > len(hints.names) and is_void(table.columns[-1]):
        table.columns.pop()
    if table.header and table.columns and table.columns[-1].unnamed:
        filled = [text for text in table.columns[-1].cells().spelt_out() if text]
        if 2 * len(filled) < len(table):
            raise InputError(f"{filled[0]!r} lies beyond the last heading; remove it, or give its column a heading")
    return table.mark_missing(_MISSING[table.format]) if table.format in _MISSING else table


def _gives_size(rows: Sequence[Row], source: RowSource) -> bool:
    """Whether the first row is a few whole numbers, unlike the next, and one of them counts the rows below."""
    size = " ".join(rows[0]).strip()
    if len(rows) < 2 or not _SIZE.fullmatch(size) or extent(rows[0]) == extent(rows[1]):
        return False
    below = sum(1 for _ in source()) - 1
    is_a_row = len(rows[0]) == len(rows[1]) and extent(rows[0]) > 2
    return not is_a_row and not {below, below - 1}.isdisjoint(map(int, re.findall(r"\d+", size)[:2]))  # or a header too


def _repeats_names(row: Row, names: Collection[str]) -> bool:
    filled = [cell.casefold() for cell in row if cell]
    return len(set(filled)) == len(filled) < 2 * len({name.casefold() for name in names}.intersection(filled))


def _starts_with_row_names(body: Sequence[Row]) -> bool:
    names = [row[0] for row in body]
    numbered = names == [str(number + 1) for number in range(len(names))]
    worded = len(set(names)) == len(names) and not any(map(is_number, names))
    return len(body) > 2 and (numbered or worded) and any(row[-1] for row in body)


def _rosetta(by_line: Mapping[int, Row]) -> tuple[FileTable, int] | None:
    """A size or not, the names, and their types. The decision is last."""
    opening = [(line, [*filter(None, row)]) for line, row in by_line.items() if not row[0].startswith("%")][:3]
    for (_, names), (line, types) in itertools.pairwise(opening):
        if len(names) == len(types) and all(map(_ROSETTA_TYPE.fullmatch, types)) and names != types:
            kinds: list[Any] = ["nominal" if word.lower() == "string" else "numeric" for word in types]
            table = FileTable("ROSETTA", [*map(FileColumn, names, kinds)])
            table.columns[-1].role = "decision"
            return table, line + 1
    return None


def _orange(by_line: Mapping[int, Row], line: int) -> tuple[FileTable, int] | None:
    """Three lines, of names, types (or lists of values) and flags; or one line of names such as cD#thrives."""
    below = [at for at in by_line if at > line][:2]
    # Rows of letters or of phrases could pass for these lines, but would leave no flag empty and spell none out.
    flagged = [at for at in below if {"class", "meta", "ignore"}.intersection(" ".join(by_line[at]).split())]
    types_at, flags_at = below if len(below) == 2 and flagged == below[1:] else (line + 1, line + 2)  # or one is blank
    names, types, flags = by_line[line], by_line.get(types_at, ()), by_line.get(flags_at, ())
    is_typed = sum(map(bool, flags)) < len(names) and not _ORANGE_TYPES.isdisjoint(types)
    are_types = all(word in _ORANGE_TYPES or len(word.split()) != 1 for word in types)
    if (flags_at in flagged or is_typed) and are_types and all(map(_ORANGE_FLAGS.fullmatch, flags)):
        padded = [itertools.chain(row, itertools.repeat("")) for row in (types, flags)]
        return FileTable("Orange", [*map(_orange_column, names, *padded)]), flags_at + 1
    split = [_ORANGE_PREFIX.findall(name)[0] for name in names]
    letters = "".join(prefix for prefix, _ in split)
    if len(letters) < 2 and not letters.islower():  # a lone C#skill is a name
        return None
    columns = [_orange_column(name, prefix.strip("cimw").lower(), prefix.strip("CNDST")) for prefix, name in split]
    return FileTable("Orange", columns), line + 1


def _orange_column(name: str, type_: str, flags: str) -> FileColumn:
    roles = {flag[0] for flag in flags.replace("\\ ", "_").split() if "=" not in flag}
    column = FileColumn(name, "numeric" if type_ in _ORANGE_NUMERIC else "nominal" if type_ else None)
    column.role = "unused" if roles - {"c"} or type_ in _ORANGE_TEXT else "decision" if roles else None
    return column
