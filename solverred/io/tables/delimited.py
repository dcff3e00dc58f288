"""CSV, TSV and space-separated text.

Arrow parses the rows. It knows neither ragged rows nor loosely placed quotes nor line numbers, so the standard
library's reader looks at the first lines, places errors, and takes over where the text is irregular or very wide.
"""

from __future__ import annotations

import contextlib
import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from solverred.common.quoting import unguarded
from solverred.errors import InputError
from solverred.io.tables.contents import FileTable, Hints, NumberedRow, is_blank
from solverred.io.tables.layout import find_layout, finish, take_sample
from solverred.io.tables.limits import check_size
from solverred.io.tables.sources import Text
from solverred.table.numerals import is_number

_SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_UNSPLIT = re.compile(r"[,;|\t]|\d +-?\d")
_UNSPLIT_PENALTY = 0.6  # below 1, since every cell may hold a list
_SPACE_PENALTY = 0.25  # spaces occur in values all the time, so they separate only when nothing else does
_CLOSED_SHARE = 0.8  # of the apostrophes that open a cell, if they are quotes; the rest may be like 'tis
_JUDGED_LINES, _JUDGED_CELLS = 100, 50
_WIDE = 10_000  # Arrow takes some 9 kB for each column, which dwarfs a short table that is wider than this
_BLOCK_BYTES, _BLOCK_ROWS = 1 << 20, 1000  # Arrow's blocks hold at least so much, since each costs a step per column


@dataclass(frozen=True)
class _Dialect:
    separator: str
    """A space stands for any run of spaces and tabs."""
    quote: str

    def rows(self, lines: Iterable[str]) -> Iterator[NumberedRow]:
        """The rows that hold something."""
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        lines, passed = itertools.tee(lines)
        rules: Any = {"delimiter": self.separator, "quotechar": self.quote, "skipinitialspace": True}
        reader, line = csv.reader(lines, **rules), 1
        try:
            for row in reader:
                spanned = list(itertools.islice(passed, reader.line_num - line + 1))
                if len(spanned) > 1:
                    # A quote that is never closed swallows the rows below it, which only strict parsing notices.
                    next(csv.reader((text.rstrip() + "\n" for text in spanned), strict=True, **rules))
                if not is_blank(row) and row != ["```"]:
                    yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"line {line} has a quote that is not closed, or a huge cell ({error}); mend it") from None


def read_delimited(text: Text, hints: Hints) -> FileTable:
    lines = take_sample((line for line in text.lines() if line.strip()), len)[:_JUDGED_LINES]
    dialect = _find_dialect(lines, hints.separator)
    text = _without_padding(text, lines, dialect)
    word = next((word for word, mark in _SEPARATORS.items() if mark == dialect.separator), repr(dialect.separator))
    layout = find_layout(f"{word}-separated text", lambda: dialect.rows(text.lines("")), hints)
    table, body = layout.table, layout.body
    has_comments = table.format == "ROSETTA" and b"%" in text.utf8
    parsed = None if has_comments else _parse(text, dialect, layout.first_line, len(table.columns))
    remedy = f"mend the line, or if this is not {word}-separated text, give separator= (--separator SEP)"
    table.fill(body, remedy, parsed)
    if parsed and all(column.content.has_gaps() for column in table.columns):
        table.fill(body, remedy)  # there may be rows of nothing but separators
    for column in table.respell(unguarded).columns if b"'" in text.utf8 else ():
        column.name = unguarded(column.name)
    return finish(table, hints)


def _find_dialect(lines: Sequence[str], separator: str | None) -> _Dialect:
    opening = r"(?<![^,;|\s]){0}([^{0}\n]*{0}(?![^,;|\s]))?"  # the group is there if the quote encloses a whole cell
    opened = {quote: re.findall(opening.format(quote), "".join(lines)) for quote in "'\""}
    closed = sum(map(bool, opened["'"]))
    quote = "'" if closed >= _CLOSED_SHARE * len(opened["'"]) and closed > len(opened['"']) else '"'
    if separator is None and lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        separator = hint[1]
    if separator is None:
        dialects = [_Dialect(mark, quote) for mark in _SEPARATORS.values() if any(mark in line for line in lines)]
        trimmed = [line.rstrip(",;|\t\n ") + "\n" for line in lines]
        scores = {each: max(_regularity(each, lines), _regularity(each, trimmed)) for each in dialects}
        return max(filter(scores.get, dialects), key=scores.__getitem__, default=_Dialect(",", quote))
    mark = {**_SEPARATORS, "\\t": "\t"}.get(separator, separator) if isinstance(separator, str) else ""
    if len(mark) != 1 or mark in "\"'\r\n":
        raise InputError(f"separator must be one character or {', '.join(_SEPARATORS)}; got {separator!r}")
    return _Dialect(mark, quote)


def _regularity(dialect: _Dialect, lines: Sequence[str]) -> float:
    """High when the rows come out equally long, and their cells do not look as if they were still to be split."""
    rows: list[Sequence[str]] = []
    with contextlib.suppress(InputError):  # the sample may end inside a quoted cell
        rows.extend(row for _, row in dialect.rows(lines))
    length, count = max(Counter(len(row) for row in rows if len(row) > 1).most_common(1), default=(0, 0))
    if 2 * count <= sum(len(row) == 1 for row in rows[len(rows) // 2 :]):
        return 0
    cells = [cell for row in rows if len(row) == length for cell in row[:_JUDGED_CELLS]]
    unsplit = sum(_UNSPLIT.search(cell) is not None and not is_number(cell.strip()) for cell in cells) / len(cells)
    return count / len(lines) * (1 - _UNSPLIT_PENALTY * unsplit) * (1 - _SPACE_PENALTY * (dialect.separator == " "))


def _without_padding(text: Text, lines: Sequence[str], dialect: _Dialect) -> Text:
    """The text with plain line ends, and without what a spreadsheet of another locale put after the last column."""
    data = text.utf8
    # A line break inside a cell is the file's own line end. Any other return there is a part of the cell.
    if dialect.quote.encode() in data and (line_end := re.search(rb"\r\n?|\n", data)):
        data = data.replace(line_end[0], b"\n")
    for mark in {",", ";"} - {dialect.separator}:
        padded = [line.rstrip().endswith(mark) for line in lines]
        if padded and (padded[0] or 2 * sum(padded) >= len(padded)):
            data = re.sub(rf"{mark}(?<!{mark}{mark}){mark}*+ *+(?![^\r\n])".encode(), b"", data)
    return replace(text, utf8=data)


def _parse(text: Text, dialect: _Dialect, first_line: int, width: int) -> list[pa.ChunkedArray] | None:
    """The columns from `first_line` on, or None unless the text is so regular that every parser reads it alike."""
    if width > _WIDE and len(text.utf8) < _BLOCK_ROWS * width:
        return None
    lines = text.lines("")
    data, start = text.utf8, sum(len(line.encode()) for line in itertools.islice(lines, first_line - 1))
    separator, quote = dialect.separator, dialect.quote
    has_quotes = data.find(quote.encode(), start) >= 0
    if not separator.isascii() or (has_quotes and (separator == " " or not _is_well_quoted(data[start:], dialect))):
        return None
    if separator == " ":
        data, start = _single_spaced(data[start:]), 0
    names = list(map(str, range(width)))
    block_size = min(max(_BLOCK_BYTES, _BLOCK_ROWS * len(next(lines, ""))), 1 << 30)
    try:
        columns = pyarrow.csv.read_csv(
            pa.py_buffer(data)[start:],
            pyarrow.csv.ReadOptions(column_names=names, block_size=block_size, use_threads=len(data) > block_size),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=quote, newlines_in_values=has_quotes),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        ).columns
    except pa.ArrowInvalid:
        return None
    check_size(len(columns[0]), width)
    return columns


def _is_well_quoted(data: bytes, dialect: _Dialect) -> bool:
    """Whether every quote opens or closes a whole cell, or is doubled inside one."""
    ends, quote = rf"\x{ord(dialect.separator):02x}\r\n", dialect.quote
    cell = f"({quote}([^{quote}]|{quote}{quote})*{quote}|[^{quote}{ends}]*)"
    return pc.match_substring_regex(pa.array([data], pa.large_binary()), f"^{cell}([{ends}]{cell})*$")[0].as_py()


def _single_spaced(data: bytes) -> bytes:
    data = data.replace(b"\t", b" ").replace(b"\r", b"\n")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    return data.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")
