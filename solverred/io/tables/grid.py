"""What every reader returns: the cells of a file, column by column, with whatever the file declares.

A column of text is a list of its distinct spellings and a code per row. Everything later (cleaning, parsing numbers,
checking for ambiguity) then costs one step per distinct spelling, not one per cell.
"""

from __future__ import annotations

import itertools
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from solverred.io.tables.limits import check_size
from solverred.table.numerals import EXACT_IN_FLOAT

Kind = Literal["numeric", "nominal"]

_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b"))
_BATCH_CELLS = 200_000


def clean(text: str) -> str:
    """A cell without the differences that nobody can see."""
    if text.isascii():
        return text.replace("\0", "").strip()
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE).strip())


@dataclass(frozen=True)
class Cells:
    """Row `i` reads `texts[codes[i]]`. Every text occurs."""

    codes: np.ndarray
    texts: Sequence[str]

    def __len__(self) -> int:
        return len(self.codes)

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.texts))

    def first_row(self, codes: int | Sequence[int]) -> int:
        return int(np.argmax(np.isin(self.codes, codes)))

    def spelt_out(self) -> np.ndarray:
        return np.array(self.texts, dtype=object)[self.codes]


@dataclass(frozen=True)
class Numbers:
    """A column that arrived as numbers. If they were parsed from text, `reread` goes back to that text."""

    values: Any
    reread: Callable[[], Cells] | None = None

    def __len__(self) -> int:
        return len(self.values)

    def has_fractions(self) -> bool:
        return self.values.dtype.kind == "f" and bool((np.floor(self.values) < self.values).any())

    def whole_if_possible(self) -> Any:
        """The values, with floats that are all whole turned into integers, as they are when read from text."""
        if self.values.dtype.kind != "f" or self.has_fractions() or (np.abs(self.values) >= EXACT_IN_FLOAT).any():
            return self.values
        absent = np.isnan(self.values)
        whole = np.where(absent, 0, self.values).astype(np.int64)
        return pd.arrays.IntegerArray(whole, absent) if absent.any() else whole


@dataclass
class Column:
    name: str
    content: Cells | Numbers
    kind: Kind | None = None
    domain: Sequence[str] | None = None
    ordered: bool = False
    preference: str | None = None
    unnamed: bool = False

    def cells(self) -> Cells:
        if isinstance(self.content, Cells):
            return self.content
        if self.content.reread is not None:
            return self.content.reread()
        return cells_of(self.content.values)


def by_row(row: int, column: int) -> str:
    return f"row {row + 1}"


@dataclass
class Grid:
    format: str
    columns: list[Column]
    locate: Callable[[int, int], str] = by_row
    """Where a row's cell in a column is in the file, as "line 8" or "cell C8"."""
    header: bool = True
    decision: tuple[str, ...] = ()
    label: str | None = None
    unused: tuple[str, ...] = ()
    """Columns that the file itself declares to be neither conditions nor decisions."""
    notes: list[str] = field(default_factory=list)


def text_of(value: object) -> str:
    """A stored value, the way one would type it."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else str(value)


def cells_of(values: Any) -> Cells:
    codes, distinct = pd.factorize(values)
    texts = [text_of(value) for value in distinct]
    if (codes < 0).any():
        codes = np.where(codes < 0, len(texts), codes)
        texts.append("")
    return Cells(narrow(codes, len(texts)), texts)


def narrow(codes: np.ndarray, distinct: int) -> np.ndarray:
    return codes.astype(np.min_scalar_type(-distinct - 1), copy=False)


def encode_rows(rows: Iterable[Sequence[str]], width: int) -> list[Cells]:
    """Turn rows of `width` texts into columns, holding only a batch of the rows at a time."""
    check_size(columns=width)
    spellings = [defaultdict[str, int](itertools.count().__next__) for _ in range(width)]
    pieces: list[list[np.ndarray]] = [[] for _ in range(width)]
    remaining, total = iter(rows), 0
    while batch := list(itertools.islice(remaining, max(100, _BATCH_CELLS // width))):
        total += len(batch)
        check_size(total, width)
        for known, piece, texts in zip(spellings, pieces, zip(*batch, strict=True), strict=True):
            piece.append(narrow(np.fromiter(map(known.__getitem__, texts), np.int32, len(batch)), len(known)))
    return [
        Cells(np.concatenate(piece or [np.empty(0, np.int8)]), list(known))
        for known, piece in zip(spellings, pieces, strict=True)
    ]
