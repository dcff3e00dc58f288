"""The columns of a file that name its rows, and the labels that they give."""

from __future__ import annotations

import re
import string
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from solverred.io.tables.contents import FileColumn, NumberCells
from solverred.table import identifiers
from solverred.table.numerals import MISSING, WHOLE, are_codes, is_number

_NUMBERED = re.compile(r"(\D*)(\d{1,18})(?:\.0+)?")
_INTEGER = re.compile(r"\d{1,18}")
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{2,4}|\d\d?[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9} \d\d?, \d{4})"
    r"([ T]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_FEW_ROWS = 5  # fewer rows may run 1, 2, 3 or be distinct by chance


def why_label(column: FileColumn, first: bool, headed: bool) -> str | None:
    """Why a column looks like row labels, or None if it does not."""
    unheaded, content = first and headed and column.unnamed, column.content
    if len(content) < identifiers.LEAST_ROWS:
        return _why_label_of_few(column, first, unheaded)
    heading = "Unnamed: 0" if unheaded else column.name  # as pandas names it
    if column.ordered:
        return None
    if not isinstance(content, NumberCells):
        return identifiers.why_texts_identify(heading, content.texts, content.codes)
    if content.values.dtype.kind == "f":
        return None
    return identifiers.why_numbers_identify(heading, np.asarray(content.values[pd.notna(content.values)]))


def _why_label_of_few(column: FileColumn, first: bool, unheaded: bool) -> str | None:
    """A short table's cells say too little, so its labels are known by their place and heading, as in textbooks."""
    named_id, content = identifiers.ID_HEADING.fullmatch(column.name) is not None, column.content
    are_dates = not isinstance(content, NumberCells) and len(content) > 2 and all(map(_DATE.fullmatch, content.texts))
    if not (first or named_id or are_dates):
        return None
    texts = column.cells().spelt_out()
    are_measurements = all(map(is_number, texts)) and not all(map(WHOLE.fullmatch, texts))
    if are_measurements or len(set(texts) - MISSING) < len(texts):
        return None
    if unheaded or are_dates:
        return "no heading" if unheaded else "a date for each row"
    if (first and identifiers.has_id_like_heading(column.name)) or (named_id and len(texts) >= _FEW_ROWS):
        return "ID-like heading"
    return "running number" if first and is_running(texts) else None


def is_running(cells: np.ndarray) -> bool:
    """Whether five or more integers or texts go 1, 2, 3… or x1, x2, x3… or a, b, c…"""
    if len(cells) < _FEW_ROWS:
        return False
    if (start := _NUMBERED.fullmatch(str(cells[0]))) is None:
        return [str(cell).lower() for cell in cells] == list(string.ascii_lowercase[: len(cells)])
    # A few rows may well hold the ages 20, 21, 22…, so a bare number has to start at the beginning or go on for long.
    may_start = bool(start[1]) or int(start[2]) <= 1 or len(cells) >= identifiers.LEAST_ROWS
    numbered = enumerate((_NUMBERED.fullmatch(str(cell)) for cell in cells), int(start[2]))
    return may_start and all(parts and (parts[1], int(parts[2])) == (start[1], number) for number, parts in numbered)


def identifier_values(column: FileColumn) -> Any:
    """The cells of an identifier: numbers if they are stored so or are plain integers, else text or None."""
    if isinstance(column.content, NumberCells):
        return column.content.values
    texts = column.content.texts
    whole = [text.removesuffix(".0") for text in texts]
    if all(map(_INTEGER.fullmatch, whole)) and not are_codes(whole):
        return np.array([*map(int, whole)], np.int64)[column.content.codes]
    return np.array([None if text in MISSING else text for text in texts], object)[column.content.codes]


def row_labels(column: FileColumn, as_text: bool = False) -> pd.Index:
    """Unique labels: integers where the column holds distinct plain ones, else text, with repeats numbered."""
    name = None if column.unnamed else column.name
    if not as_text and (index := pd.Index(identifier_values(column), name=name)).dtype == np.int64 and index.is_unique:
        return index
    labels = [f"row {row}" if text in MISSING else text for row, text in enumerate(column.cells().spelt_out(), 1)]
    taken, seen = set(labels), Counter[str]()
    for row, label in enumerate(labels) if len(taken) < len(labels) else ():
        seen[label] += 1
        if seen[label] > 1:
            while f"{label} ({seen[label]})" in taken:
                seen[label] += 1
            labels[row] = f"{label} ({seen[label]})"
    return pd.Index(labels, name=name)
