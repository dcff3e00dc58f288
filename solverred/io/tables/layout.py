"""Where the table starts in a file that declares nothing, and whether its first row names the columns."""

from __future__ import annotations

import itertools
import math
import re
import string
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from solverred.common.wording import counted
from solverred.errors import InputError
from solverred.io.tables.grid import Cells, Column, Numbers, clean
from solverred.io.tables.limits import check_size
from solverred.table.numerals import MISSING, MISSING_AMONG_NUMBERS, is_number

Row = Sequence[str]
Record = tuple[int, Row]
"""A row with the number of its line."""

_SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 6000
_MOST_TITLE_ROWS = 40
_COLUMNS_JUDGED = 200
_CLEAR_ODDS = 5
"""What one word above a column of numbers gives."""
_LETTERS = list(string.ascii_lowercase)
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Layout:
    top: int
    """How many rows of title come before the table."""
    headings: Row | None
    width: int
    doubtful: bool = False
    """Whether little spoke for taking the first row as the header."""

    @property
    def first_row(self) -> int:
        return self.top + (self.headings is not None)

    def notes(self) -> list[str]:
        skipped = [f"skipped {counted(self.top, 'line')} above the table"] if self.top else []
        return skipped + ["first row taken as the header (if it is data, give --no-header)"] * self.doubtful


def is_blank(row: Row) -> bool:
    return not any(map(clean, row))


def take_sample(records: Iterator[Record]) -> list[Record]:
    sample: list[Record] = []
    cells = 0
    for line, row in records:
        check_size(columns=len(row))
        sample.append((line, [clean(cell) for cell in row]))
        cells += len(row)
        if len(sample) >= _SAMPLE_ROWS or (cells > _SAMPLE_CELLS and len(sample) >= 20):
            break
    if not sample:
        raise InputError("there is no table in the file")
    return sample


def find_layout(sample: Sequence[Record], header: bool | None, expected: Collection[str] = ()) -> Layout:
    """Judge a sample of the non-blank rows. `expected` names the columns of an earlier file of the same table."""
    rows = [row for _, row in sample]
    if expected:
        named = [index for index, row in enumerate(rows[:_MOST_TITLE_ROWS]) if _repeats_names(row, expected)]
        top = named[0] if named and header is not False else 0
        header = bool(named) if header is None else header
    else:
        top = _count_titles(rows, header)
    first, body = rows[top], rows[top + 1 :]
    doubtful = False
    if header is None:
        odds = _odds_of_header(first, body, sample[top][0])
        header, doubtful = odds >= 0, odds < _CLEAR_ODDS
    lengths = Counter(map(len, body))
    usual = lengths.most_common(1)[0][0] if body else len(first)
    if not header:
        # A short first row is the ragged one; a long one may only end in separators.
        return Layout(top, None, usual if lengths[usual] > 1 else len(first))
    if usual == len(first) + 1 and len(lengths) == 1 and _starts_with_row_names(body):
        first = ["", *first]  # R's write.table gives the row names no heading
    width = max(_extent(first), min(len(first), usual))
    return Layout(top, first[:width], width, doubtful)


def _extent(row: Row) -> int:
    return next((index + 1 for index in reversed(range(len(row))) if row[index]), 0)


def _repeats_names(row: Row, names: Collection[str]) -> bool:
    known = {name.casefold() for name in names}
    filled = [cell.casefold() for cell in row if cell]
    return len(set(filled)) == len(filled) and 2 * len(known.intersection(filled)) > len(filled)


def _starts_with_row_names(body: Sequence[Row]) -> bool:
    names = [row[0] for row in body]
    numbered = names == [str(number + 1) for number in range(len(names))]
    worded = len(set(names)) == len(names) and not any(map(is_number, names))
    return len(body) >= 3 and (numbered or worded) and any(row[-1] for row in body)


def _count_titles(rows: Sequence[Row], header: bool | None) -> int:
    lower = rows[len(rows) // 2 :][-20:]
    used = sorted({index for row in lower for index, cell in enumerate(row) if cell})
    length = Counter(map(len, lower)).most_common(1)[0][0]

    def is_full(row: Row) -> bool:
        fills_all = _extent(row) > used[-1] and all(row[index] for index in used[1:])
        return fills_all and _extent(row) <= length and (len(used) != 2 or bool(row[used[0]]) or not row[0])

    candidates = rows[: min(_MOST_TITLE_ROWS, len(rows) - 1)]
    full = next((index for index, row in enumerate(candidates) if is_full(row)), 0)
    if full and header is not False:
        evidence = sum(_evidence(rows[full], rows[full + 1 :]))
        lone_cells = all(sum(map(bool, row)) == 1 for row in rows[:full])
        # A header with a gap or a name too few has most of its names; titles and rows of group names have not.
        far_from_full = all(sum(map(bool, row)) != len(used) - 1 for row in rows[:full])
        if evidence >= (0 if lone_cells else 2 if far_from_full else 5):
            return full
    for index, row in enumerate(candidates):
        is_comment = row[0].startswith(("#", "%")) and len(row) != length
        if not is_comment and not (len(row) == 1 < length and not is_number(row[0])):
            return index
    return len(candidates)


def _odds_of_header(first: Row, body: Sequence[Row], line: int) -> float:
    evidence = _evidence(first, body)
    in_favour = sum(weight for weight in evidence if weight > 0)
    against = in_favour - sum(evidence)
    if min(in_favour, against) >= 5 and abs(in_favour - against) < (in_favour + against) / 5:
        raise InputError(
            f"line {line} could be the column names or a row of data; "
            "say which with header=True or False (--header or --no-header)"
        )
    return in_favour - against


def _evidence(first: Row, body: Sequence[Row]) -> list[float]:
    """Rough log-odds, one per observation, that `first` is a header and not a row like those of `body`."""
    others = [row for row in body if row != first]
    body = others if len(others) >= 8 else body  # a header that recurs in joined files is still a header
    if not body:
        return [-3 if is_number(cell) else 1 for cell in first]
    judged = sorted({*range(min(len(first), _COLUMNS_JUDGED)), len(first) - 1})
    cells = [first[index] for index in judged]
    columns = [Counter(row[index] for row in body if index < len(row)) for index in judged]
    for column in columns:
        for marker in MISSING:
            del column[marker]
    numbered = _weight_as_numbered_headings(cells, columns, len(body))
    weights = [
        numbered if numbered and is_number(cell) else _cell_evidence(cell, column, position == 0)
        for position, (cell, column) in enumerate(zip(cells, columns, strict=True))
    ]
    filled = [cell for cell in cells if cell]
    if len(set(filled)) < len(filled):
        weights.append(-2)
    elif _are_serial_names(filled[:-1]):
        # a, b, c and a name that is no class: a header, even above values that are letters too.
        weights = [max(weight, 0) for weight in weights] if weights[-1] >= 0 else weights
        weights.append(len(filled) - 1)
    return weights


def _are_serial_names(names: Row) -> bool:
    stem = names[0].removesuffix("1") if names else ""
    numbered = [f"{stem}{number + 1}" for number in range(len(names))] if stem.isalpha() else None
    return len(names) >= 2 and (names == numbered or [name.lower() for name in names] == _LETTERS[: len(names)])


def _cell_evidence(cell: str, column: Counter[str], leftmost: bool) -> float:
    rows = column.total()
    if not rows:
        return 0
    numeric = 2 * sum(count for text, count in column.items() if is_number(text)) > rows
    if cell == "" and leftmost:
        return 1
    if cell in MISSING or (numeric and cell.lower() in MISSING_AMONG_NUMBERS and cell != "Na"):
        return -2
    if is_number(cell):
        return -5 if cell in column else -3
    if cell in column:
        return -1.5 if len(cell) == 1 else -3
    shape = _DIGITS.sub("0", cell)
    if "0" in shape and len(column) == rows > 1 and all(_DIGITS.sub("0", text) == shape for text in column):
        return -3 if leftmost else 0  # x1 above x2, x3
    if numeric:
        return 5
    # Good and Turing: a new value is as likely as the share of values seen only once.
    seen_once = sum(count == 1 for count in column.values())
    return min(4, -math.log((seen_once + 0.5) / (rows + 0.5)))


def _weight_as_numbered_headings(cells: Row, columns: Sequence[Counter[str]], rows: int) -> float | None:
    """The evidence in each number of a row, if they rise like years, wavelengths or 0, 1, 2…"""
    numbered = [(_rough(cell), column) for cell, column in zip(cells, columns, strict=True) if is_number(cell)]
    numbers = [number for number, _ in numbered]
    if len(numbers) < 2 or sorted(set(numbers)) not in (numbers, numbers[::-1]):
        return None
    counts_up = numbers[0] in (0, 1) and numbers == [numbers[0] + step for step in range(len(numbers))]
    if counts_up and len(numbers) >= 6:
        return 1
    unlike = 0
    for number, column in numbered:
        below = [_rough(text) for text in column if is_number(text)]
        if not below:
            unlike += 1
            continue
        margin = 0 if counts_up and rows >= 20 else max(below) - min(below)
        whole_over_fractions = counts_up and 2 * sum(not value.is_integer() for value in below) > len(below)
        unlike += whole_over_fractions or not min(below) - margin <= number <= max(below) + margin
    counts_up = counts_up and len(numbers) >= 3
    if rows >= 3 and (2 * unlike > len(numbers) or (counts_up and rows >= 20 and unlike > 0)):
        return 1
    return -0.5 if counts_up and rows >= 8 else None


def _rough(number: str) -> float:
    try:
        return float(number.replace(",", "."))
    except ValueError:
        return 0.0


def regular_rows(records: Iterable[Record], width: int, remedy: str) -> Iterator[Row]:
    """The rows, each of `width` cells. Only empty cells may lie beyond."""
    for line, row in records:
        if len(row) == width:
            yield row
        elif len(row) > width and is_blank(row[width:]):
            yield row[:width]
        else:
            raise InputError(f"line {line} has {len(row)} values where {width} are expected; {remedy}")


def line_of(records: Callable[[], Iterable[Record]], row: int, column: int) -> str:
    return f"line {next(itertools.islice(records(), row, None))[0]}"


def name_columns(layout: Layout, contents: Sequence[Cells | Numbers], least: int = 0) -> list[Column]:
    """Name the columns, leaving out empty ones at the end (down to `least` columns) and empty unnamed ones."""
    headings = layout.headings or [""] * layout.width
    stem = "column " if layout.headings else "a"
    columns = [
        Column(" ".join(heading.splitlines()) or f"{stem}{index + 1}", content, unnamed=not heading)
        for index, (heading, content) in enumerate(zip(headings, contents, strict=True))
    ]
    while len(columns) > least and is_void(columns[-1]):
        columns.pop()
    last = columns[-1] if columns else None
    if layout.headings and last and last.unnamed:
        cells = last.cells()
        if 2 * cells.counts()[[bool(clean(text)) for text in cells.texts]].sum() < len(cells):
            stray = next(text for text in cells.texts if clean(text))
            raise InputError(f"{stray!r} lies beyond the last heading; remove it, or give its column a heading")
    return columns


def is_void(column: Column) -> bool:
    return column.unnamed and isinstance(column.content, Cells) and is_blank(column.content.texts)
