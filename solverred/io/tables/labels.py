"""The columns of a file that name its rows, and the labels that they give."""

from __future__ import annotations

import re
import string
from collections import Counter

import numpy as np
import pandas as pd

from solverred.io.tables.grid import Column, Numbers, clean
from solverred.table import identifiers
from solverred.table.numerals import MISSING, WHOLE, are_codes, is_number

_NUMBERED = re.compile(r"(\D*)(\d{1,18})(?:\.0+)?")
_FEW_ROWS = 5
"""Fewer rows than this may run 1, 2, 3 or be distinct by chance."""


def why_label(column: Column, first: bool, headed: bool) -> str | None:
    """Why a column looks like row labels, or None if it does not."""
    unheaded = first and headed and column.unnamed
    if len(column.content) < identifiers.LEAST_ROWS:
        return _why_label_of_few(column, first, unheaded)
    heading = "Unnamed: 0" if unheaded else column.name  # as pandas names it
    if column.ordered:
        return None
    if isinstance(column.content, Numbers):
        values = column.content.values
        return identifiers.why_numbers_identify(heading, np.asarray(values[pd.notna(values)]))
    cells = column.content
    return identifiers.why_texts_identify(heading, [clean(text) for text in cells.texts], cells.codes)


def _why_label_of_few(column: Column, first: bool, unheaded: bool) -> str | None:
    """A short table's cells say too little, so its labels are known by their place and heading, as in textbooks."""
    named_id = identifiers.ID_HEADING.fullmatch(column.name) is not None
    if not (first or named_id):
        return None
    texts = np.array([clean(text) for text in column.cells().spelt_out()], object)
    are_measurements = all(map(is_number, texts)) and not all(map(WHOLE.fullmatch, texts))
    if are_measurements or len(set(texts) - MISSING) < len(texts):
        return None
    if unheaded:
        return "no heading"
    if (first and identifiers.has_id_like_heading(column.name)) or (named_id and len(texts) >= _FEW_ROWS):
        return "ID-like heading"
    return "running number" if first and is_running(texts) else None


def identifier_values(column: Column) -> np.ndarray:
    """The cells of an identifier, as numbers if they are stored so, else as text with None where missing."""
    if isinstance(column.content, Numbers):
        return column.content.whole_if_possible()
    texts = [clean(text) for text in column.content.texts]
    if all(text.isdecimal() and len(text) < 19 for text in texts) and not are_codes(texts):
        return np.array(texts, np.int64)[column.content.codes]
    return np.array([None if text in MISSING else text for text in texts], object)[column.content.codes]


def _stored_integers(column: Column) -> np.ndarray | None:
    """The column as integers, where that takes no pass over its text."""
    if isinstance(column.content, Numbers):
        values = column.content.whole_if_possible()
        if isinstance(values, np.ndarray) and values.dtype == np.int64:
            return values
    return None


def is_running(cells: np.ndarray) -> bool:
    """Whether five or more integers or texts go 1, 2, 3… or x1, x2, x3… or a, b, c…"""
    start = _NUMBERED.fullmatch(str(cells[0]))
    if len(cells) < _FEW_ROWS:
        return False
    if start is None:
        return len(cells) <= 26 and [str(cell).lower() for cell in cells] == list(string.ascii_lowercase[: len(cells)])
    # A few rows may well hold the ages 20, 21, 22…, so a bare number has to start at the beginning or go on for long.
    if not (start[1] or int(start[2]) <= 1 or len(cells) >= identifiers.LEAST_ROWS):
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
