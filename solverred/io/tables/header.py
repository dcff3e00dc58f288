"""Which row starts a table, and whether it names the columns. Each cell gives rough log-odds, judged by its column."""

from __future__ import annotations

import itertools
import math
import re
import string
from collections import Counter
from collections.abc import Sequence

from solverred.errors import InputError
from solverred.io.tables.contents import Row
from solverred.table.numerals import MISSING, MISSING_AMONG_NUMBERS, is_number

CLEAR = 5
"""The odds of a word above numbers. A number that recurs in its column weighs as much the other way."""
_LIKELY = 3  # the odds against a number, a word that recurs in its column, or x1 above x2 and x3
_HINT = 2  # the odds against a missing cell, or against a row with two cells alike
_MOST_SURPRISE = 4  # a word that its column lacks stays short of clear, since it may be a rare value
_CLOSE_CALL = 0.2  # the lead that one side needs, as a share of all the evidence
MOST_TITLES = 40
_JUDGED_COLUMNS, _ROWS_FOR_WIDTH = 200, 20  # more would not change the verdict, and take long on a wide table
_FEW_ROWS, _ENOUGH_ROWS = 3, 8  # so many rows show a column's range, and its usual values
_LONG_COUNT = 6  # data hardly ever counts up from 1 over so many columns
_SHORT_COUNT = 4.5  # a shorter count nearly cancels the odds against its numbers, so that the other cells decide
_DIGITS = re.compile(r"\d+")


def extent(row: Row) -> int:
    """The length of a row without its last empty cells."""
    return next((at + 1 for at in reversed(range(len(row))) if row[at]), 0)


def count_titles(rows: Sequence[Row], header: bool | None) -> int:
    """The rows above the first full one, if that is a header; else the comments and lone words."""
    lower = rows[len(rows) // 2 :][-_ROWS_FOR_WIDTH:]
    used = sorted({at for row in lower for at, cell in enumerate(row) if cell})
    length = Counter(map(len, lower)).most_common(1)[0][0]

    def is_full(row: Row) -> bool:  # but perhaps for the heading of the row labels
        fills_all = used[-1] < extent(row) <= length and all(row[at] for at in used[1:])
        return fills_all and (len(used) != 2 or bool(row[used[0]]) or not row[0])

    def is_title(row: Row) -> bool:
        return len(row) != length and (row[0].startswith(("#", "%")) or (len(row) == 1 and not is_number(row[0])))

    candidates = rows[: min(MOST_TITLES, len(rows) - 1)]
    full = next((at for at, row in enumerate(candidates) if is_full(row)), 0)
    if full and header is not False:
        # The more the rows above look like a header with a gap, the more evidence it takes to pass them over.
        filled = {sum(map(bool, row)) for row in rows[:full]}
        needed = 0 if filled == {1} else CLEAR if len(used) - 1 in filled else _HINT
        if sum(_evidence(rows[full], rows[full + 1 :])) >= needed:
            return full
    return len(list(itertools.takewhile(is_title, candidates)))


def odds_of_header(first: Row, body: Sequence[Row], line: int) -> float:
    evidence = _evidence(first, body)
    odds, weight = sum(evidence), sum(map(abs, evidence))
    if weight - abs(odds) >= 2 * CLEAR and abs(odds) < _CLOSE_CALL * weight:
        raise InputError(
            f"line {line} could be the column names or a row of data; "
            "say which with header=True (--header) or header=False (--no-header)"
        )
    return odds


def _evidence(first: Row, body: Sequence[Row]) -> list[float]:
    """One weight per observation: positive if `first` looks like a header, negative if like a row of `body`."""
    others = [row for row in body if row != first or is_number(row[0])]
    body = others if len(others) >= _ENOUGH_ROWS else body  # a header that recurs in joined files is still a header
    if not body:
        return [-_LIKELY if is_number(cell) else 1 for cell in first]
    if len(body) >= _FEW_ROWS and not first[0] and _counts_up([row[0] for row in body], 0, 1):
        return [CLEAR]  # pandas and R give their row numbers no heading
    judged = sorted({*range(min(len(first), _JUDGED_COLUMNS)), len(first) - 1})
    cells = [first[at] for at in judged]
    columns = [Counter(row[at] for row in body if at < len(row) and row[at] not in MISSING) for at in judged]
    weights = [_weight(cell, column, at == 0) for at, cell, column in zip(judged, cells, columns, strict=True)]
    numbered = [at for at, cell in enumerate(cells[:_JUDGED_COLUMNS]) if is_number(cell)]
    numbers = [cells[at] for at in numbered]
    if all(cell not in column for cell, column in zip(cells, columns, strict=True) if not is_number(cell)):
        is_sure = _are_headings(numbers, [columns[at] for at in numbered], len(body))
        may_be = len(numbers) > 2 and len(body) >= _ENOUGH_ROWS and _counts_up(numbers, 1)
        for at in numbered:
            weights[at] = 1 if is_sure else weights[at] + _SHORT_COUNT * may_be
    filled = [cell for cell in cells if cell]
    if len(set(filled)) < len(filled):
        return [*weights, -_HINT]
    if _are_serial_names(filled[:-1]):
        # a, b, c and a name that is no class: a header, even above values that are letters too.
        return [*(max(weight, 0) if weights[-1] >= 0 else weight for weight in weights), len(filled) - 1]
    return weights


def _weight(cell: str, column: Counter[str], leftmost: bool) -> float:
    rows = column.total()
    if not rows or (leftmost and not cell):
        return min(rows, 1)
    numeric = 2 * sum(count for text, count in column.items() if is_number(text)) > rows
    if cell in MISSING or (numeric and cell.lower() in MISSING_AMONG_NUMBERS and cell != "Na"):  # Na is sodium
        return -_HINT
    if cell in column:
        return -CLEAR if is_number(cell) else -_LIKELY if len(cell) > 1 else -_LIKELY / 2  # letters are also names
    # Good and Turing: a new value is as likely as the share of values that were seen only once.
    surprise = min(_MOST_SURPRISE, -math.log((sum(count == 1 for count in column.values()) + 0.5) / (rows + 0.5)))
    if is_number(cell):
        return min(surprise - _LIKELY, 0)
    shape = _DIGITS.sub("0", cell)
    if "0" in shape and len(column) == rows > 1 and all(_DIGITS.sub("0", text) == shape for text in column):
        return -_LIKELY * leftmost
    return CLEAR if numeric else surprise


def _counts_up(cells: Row, *starts: int) -> bool:
    whole = [cell.removesuffix(".0") for cell in cells]
    return any(whole == [str(start + at) for at in range(len(whole))] for start in starts)


def _are_serial_names(names: Row) -> bool:
    stem = names[0].removesuffix("1") if names else ""
    numbered = stem.isalpha() and all(name == f"{stem}{at}" for at, name in enumerate(names, 1))
    return len(names) >= 2 and (numbered or [*map(str.lower, names)] == [*string.ascii_lowercase[: len(names)]])


def _are_headings(cells: Row, columns: Sequence[Counter[str]], rows: int) -> bool:
    """Whether numbers go 0, 1, 2… as pandas names columns, or are in order and far from their columns, like years."""
    if _counts_up(cells, 0) and len(cells) > 2 and cells[0] == "0" and max(rows, len(cells) - 1) >= _FEW_ROWS:
        return True
    if _counts_up(cells, 1) and len(cells) >= _LONG_COUNT:
        return True
    numbers = [_rough(cell) for cell in cells]
    if rows < _FEW_ROWS or len(numbers) < 2 or sorted(set(numbers)) not in (numbers, numbers[::-1]):
        return False
    below = [[_rough(text) for text in column if is_number(text)] for column in columns]
    far = [
        not values or not 2 * min(values) - max(values) <= number <= 2 * max(values) - min(values)
        for number, values in zip(numbers, below, strict=True)
    ]
    return 2 * sum(far) > len(far)


def _rough(number: str) -> float:
    try:
        return float(number.replace(",", "."))
    except ValueError:
        return 0.0
