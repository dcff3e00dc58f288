"""The fast way through a long, regular delimited text.

Cells become codes in one pass, with no type inferred, since inference would merge 01 with 1. Columns of many different
numbers are parsed to floats by pandas instead, because their spellings would fill the memory. Anything irregular is
left to the caller, who then reads row by row, which finds the line at fault.
"""

from __future__ import annotations

import io
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from solverred.io.tables.dialects import Dialect
from solverred.io.tables.grid import Cells, Numbers, clean, narrow
from solverred.io.tables.layout import Record
from solverred.io.tables.limits import MAX_CELLS, MAX_ROWS, check_size
from solverred.io.tables.sources import Text
from solverred.table.numerals import EXACT_IN_FLOAT, MISSING, decimal_marks

LEAST_BYTES = 100_000
_LEAST_ROWS_PER_COLUMN = 0.5
_LEAST_BLOCK_BYTES, _BLOCK_BYTES = 1 << 20, 32 << 20
_OVERREAD = 64
"""How far past a block the kernel may read."""
_MOST_THREADS = 4
_EXACT_FLOATS = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0")) else {}  # later: default
_NO_NUMBER = sorted({*MISSING, "NA", "NaN", "nan", "N/A", "n/a", "NULL", "null", "#N/A"})
_LINE_END = re.compile(rb"\r\n?|\n")
_BYTEWISE = ("ascii", "utf-8", "utf-8-sig")


@dataclass(frozen=True)
class _Rows:
    """UTF-8 text whose rows of `width` cells begin at byte `start`."""

    data: bytes
    start: int
    dialect: Dialect
    width: int

    def parse(self, measured: Sequence[int], coded: Sequence[int]) -> dict[int, Cells | np.ndarray]:
        """Raises ValueError where the text is irregular, or a `measured` column holds more than numbers."""
        threads = min(_MOST_THREADS, os.cpu_count() or 1)
        size = min(max(len(self.data) // threads, _LEAST_BLOCK_BYTES), _BLOCK_BYTES)
        # The last few lines are a block of their own, since that one is copied to make room after it.
        bounds, last = [self.start], self.data.rfind(b"\n", self.start, -_OVERREAD) + 1
        while bounds[-1] < last:
            bounds.append(self.data.find(b"\n", min(bounds[-1] + size, last - 1)) + 1)
        with ThreadPoolExecutor(threads) as pool:
            blocks = list(pool.map(partial(self._block, measured, coded), bounds, [*bounds[1:], len(self.data)]))
        return dict(zip([*coded, *measured], map(_joined, zip(*blocks, strict=True)), strict=True))

    def reread(self, column: int) -> Cells:
        cells = self.parse([], [column])[column]
        assert isinstance(cells, Cells)
        return cells

    def _block(self, measured: Sequence[int], coded: Sequence[int], start: int, stop: int) -> list[Cells | np.ndarray]:
        from solverred.io.tables import spellings  # numba is loaded only for long files

        is_last, dialect = stop == len(self.data), self.dialect
        text = np.frombuffer(
            self.data[start:] + b"\n" * (_OVERREAD + 1) if is_last else memoryview(self.data)[start:], np.uint8
        )
        codes, spelt = spellings.encode(
            text, stop - start + is_last, dialect.separator, dialect.quote, self.width, coded
        )
        contents: list[Cells | np.ndarray] = [
            Cells(narrow(line, len(cells)), [dialect.unquoted(cell.decode()) for cell in cells])
            for line, cells in zip(codes, spelt, strict=True)
        ]
        if not measured or not codes.shape[1]:
            return contents + [np.empty(0)] * len(measured)
        numbers = pd.read_csv(
            io.BytesIO(self.data[start:stop]),
            sep=r"\s+" if dialect.separator == " " else dialect.separator,
            quotechar=dialect.quote,
            skipinitialspace=self.data.find(b" ", start, stop) >= 0,
            header=None,
            usecols=measured,
            dtype="float64",
            keep_default_na=False,
            na_values=_NO_NUMBER,
            **_EXACT_FLOATS,
        )
        if len(numbers) != codes.shape[1]:
            raise ValueError("a line of blanks")
        return contents + [numbers[column].to_numpy() for column in measured]


def read_long_text(text: Text, dialect: Dialect, sample: Sequence[Record], width: int) -> list[Cells | Numbers] | None:
    """The columns of the rows that begin with `sample`, or None if they must be read row by row."""
    if len(text.data) < LEAST_BYTES or not sample or not dialect.separator.isascii():
        return None
    sampled = sum(len(cell) + 1 for _, row in sample for cell in row)
    rows = len(text.data) * len(sample) // sampled
    if rows < _LEAST_ROWS_PER_COLUMN * width:
        return None
    data = text.data if text.encoding in _BYTEWISE else "".join(text.lines()).encode()
    if b"\0" in data:
        return None
    if rows > MAX_ROWS or rows * width > MAX_CELLS:  # only an estimate, so count
        check_size(max(data.count(b"\n"), data.count(b"\r")) - sample[0][0], width)
    above = list(itertools.islice(_LINE_END.finditer(data), sample[0][0] - 1))
    seen = [set(cells) for cells in itertools.zip_longest(*(row for _, row in sample), fillvalue="")][:width]
    varied = {index for index, cells in enumerate(seen) if len(cells) > 0.8 * len(sample)}
    numbers = {index: list(seen[index].difference(_NO_NUMBER)) for index in varied}
    measured = {index for index, texts in numbers.items() if decimal_marks(texts) == ["."]}
    counted = {index for index, texts in numbers.items() if all(text.removeprefix("-").isdecimal() for text in texts)}
    if counted and not _has_leading_zeros(data, dialect):
        measured |= counted
    body = _Rows(data, above[-1].end() if above else 0, dialect, width)
    for attempt in [measured, set()] if measured else [measured]:
        try:
            parsed = body.parse(sorted(attempt), [index for index in range(width) if index not in attempt])
        except ValueError:
            continue
        contents = [parsed[index] for index in range(width)]
        if _has_blank_rows(contents):
            return None
        check_size(len(contents[0]), width)
        return [_checked(content, body, index) for index, content in enumerate(contents)]
    return None


def _has_leading_zeros(data: bytes, dialect: Dialect) -> bool:
    """Whether any cell may begin like 01. If none does, integers can be parsed without a look at their spelling."""
    octets = np.frombuffer(data, np.uint8)
    openers = list(f"\n\r\t {dialect.separator}{dialect.quote}".encode())
    for start in range(0, len(octets), _LEAST_BLOCK_BYTES):
        block = octets[start : start + _LEAST_BLOCK_BYTES + 2]
        before_zero = np.flatnonzero((block[1:-1] == ord("0")) & (block[2:] - np.uint8(ord("0")) < 10))
        if np.isin(block[before_zero], openers).any():
            return True
    return re.match(rb"(\xef\xbb\xbf)?0\d", data) is not None


def _joined(blocks: Sequence[Any]) -> Cells | np.ndarray:
    if isinstance(blocks[0], np.ndarray):
        return np.concatenate(blocks)
    known = defaultdict[str, int](itertools.count().__next__)
    pieces = [
        narrow(np.array([known[text] for text in cells.texts], int), len(known)).take(cells.codes) for cells in blocks
    ]
    return Cells(np.concatenate(pieces), list(known))


def _gaps(content: Cells | np.ndarray) -> np.ndarray:
    if isinstance(content, Cells):
        return np.array([not clean(text) for text in content.texts])[content.codes]
    return np.isnan(content)


def _has_blank_rows(contents: Sequence[Cells | np.ndarray]) -> bool:
    blank = np.ones(len(contents[0]), bool)
    for content in contents:
        if blank.any():
            blank &= _gaps(content)
    return bool(blank.any())


def _checked(content: Cells | np.ndarray, body: _Rows, index: int) -> Cells | Numbers:
    if isinstance(content, Cells):
        return content
    if (np.abs(content) >= EXACT_IN_FLOAT).any() or np.isnan(content).all():
        return body.reread(index)  # a long integer, the word inf, or no number at all
    return Numbers(content, partial(body.reread, index))
