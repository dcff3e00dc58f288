"""Columns that name rows instead of describing them. Left in, such a column is a reduct of size one."""

from __future__ import annotations

import re
import string
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from solverred.io.tables.grid import MISSING, Cells, Column, Numbers, clean
from solverred.table.numerals import are_codes, is_number

_ID_HEADING = re.compile(r"(?i:(.*[ _.-])?(id|uuid)|id[ _].*|unnamed: \d+|编号|序号|編號)|.*[a-z](ID|Id)")
_LABEL_HEADING = re.compile(
    r"(.*[ _.-])?(no\.?|nr\.?|name|code number)|[#№u]|lp\.?|number|idx|index|key|rows?|row[ _.]?(names?|id|number)|"
    r"obj(ect)?s?|case|sample|instance|record|example|patient|subject|universe|obiekt|对象|样本|姓名|名称|番号",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(\D*)(\d{1,18})(?:\.0+)?")
_WHOLE = re.compile(r"[+-]?\d+(?:\.0*)?")
_FEW_ROWS = 5
_MANY_ROWS = 20


def why_label(column: Column, first: bool, headed: bool) -> str | None:
    """Why a column looks like row labels, or None if it does not."""
    rows = len(column.content)
    least = 0.9 * rows if rows >= _MANY_ROWS else rows
    named_id = _ID_HEADING.fullmatch(column.name) is not None
    if isinstance(column.content, Cells):
        if len(column.content.texts) < least:
            return None
    elif not (first or named_id) or column.content.has_fractions():
        return None
    integers = _stored_integers(column)
    if integers is not None:
        distinct, is_text = rows if pd.Index(integers).is_unique else len(pd.unique(integers)), False
    else:
        cells = column.cells()
        texts = [clean(text) for text in cells.texts]
        present = set(texts) - MISSING
        numbers = [text for text in present if text.isdecimal() or is_number(text)]
        if len(numbers) == len(present) and not all(map(_WHOLE.fullmatch, numbers)):
            return None
        distinct = len(present)
        is_text = column.kind == "nominal" or 2 * len(numbers) < distinct or are_codes(numbers) or _are_long(numbers)
    if distinct < least:
        return None
    if first and headed and column.unnamed:
        return "no heading"
    if (first and (named_id or _LABEL_HEADING.fullmatch(column.name))) or (named_id and rows >= _FEW_ROWS):
        return "ID-like heading"
    if (
        first
        and distinct == rows
        and is_running(integers if integers is not None else np.array(texts, object)[cells.codes])
    ):
        return "running number"
    return "nearly all distinct" if rows >= _MANY_ROWS and is_text and column.kind != "numeric" else None


def _stored_integers(column: Column) -> np.ndarray | None:
    """The column as integers, where that takes no pass over its text."""
    if isinstance(column.content, Numbers):
        values = column.content.whole_if_possible()
        if isinstance(values, np.ndarray) and values.dtype == np.int64:
            return values
    return None


def _are_long(numbers: Sequence[str]) -> bool:
    """Strings of digits that no integer type holds, and that are therefore read as text."""
    return all(map(str.isdecimal, numbers)) and any(len(number) > 19 for number in numbers)


def is_running(cells: np.ndarray) -> bool:
    """Whether five or more integers or texts go 1, 2, 3… or x1, x2, x3… or a, b, c…"""
    start = _NUMBERED.fullmatch(str(cells[0]))
    if len(cells) < _FEW_ROWS:
        return False
    if start is None:
        return len(cells) <= 26 and [str(cell).lower() for cell in cells] == list(string.ascii_lowercase[: len(cells)])
    # A few rows may well hold the ages 20, 21, 22…, so a bare number has to start at the beginning or go on for long.
    if not (start[1] or int(start[2]) <= 1 or len(cells) >= _MANY_ROWS):
        return False
    if cells.dtype.kind == "i":
        return bool((np.diff(cells) == 1).all())
    for number, cell in enumerate(cells, int(start[2])):
        parts = _NUMBERED.fullmatch(str(cell))
        if parts is None or parts[1] != start[1] or int(parts[2]) != number:
            return False
    return True


def row_labels(column: Column, as_text: bool = False) -> pd.Index:
    """Unique labels: integers where the column holds distinct plain ones, else text, with repeats numbered."""
    name = None if column.unnamed else column.name
    integers = None if as_text else _stored_integers(column)
    if integers is not None and (index := pd.Index(integers, name=name)).is_unique:
        return index
    cells = column.cells()
    texts = [clean(text) for text in cells.texts]
    whole = [text.removesuffix(".0") for text in texts]
    if not as_text and all(text.isdecimal() and len(text) < 19 for text in whole) and not are_codes(whole):
        index = pd.Index(np.fromiter(map(int, whole), np.int64, len(whole)).take(cells.codes), name=name)
        if index.is_unique:
            return index
    labels = [f"row {row + 1}" if texts[code] in MISSING else texts[code] for row, code in enumerate(cells.codes)]
    taken = set(labels)
    if len(taken) < len(labels):
        seen: Counter[str] = Counter()
        for row, label in enumerate(labels):
            seen[label] += 1
            if seen[label] > 1:
                while f"{label} ({seen[label]})" in taken:
                    seen[label] += 1
                labels[row] = f"{label} ({seen[label]})"
    return pd.Index(labels, name=name)
