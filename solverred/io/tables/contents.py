"""What every reader returns: the cells of a file, column by column, with whatever the file declares.

A column of text is a list of its distinct spellings and a code per row. Everything later (cleaning, parsing numbers,
checking for ambiguity) then costs one step per spelling, not one per cell. Measurements have as many spellings as
cells, so Arrow parses those at once.
"""

from __future__ import annotations

import itertools
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from solverred.errors import InputError
from solverred.io.tables.limits import check_size
from solverred.table.numerals import EXACT_IN_FLOAT, MISSING

Row = Sequence[str]
NumberedRow = tuple[int, Row]
"""A row with the number of its first line."""
RowSource = Callable[[], Iterator[NumberedRow]]
"""Gives a file's rows afresh, so that an error can be placed without keeping line numbers."""

_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b"))
_GAPS = pa.array([*MISSING, "NA", "N/A", "n/a", "NULL", "null", "#N/A"])
_FEW_SPELLINGS = 12  # so few are parsed faster one by one
_PROBE_ROWS = 1000  # enough to tell measurements from categories
_THREADED_ROWS = 10_000  # a shorter column takes less time than handing it to a thread
_BATCH_ROWS, _BATCH_CELLS = 100, 200_000  # a batch has at least so many, to spread the cost of a call to Arrow


def clean(text: str) -> str:
    """A cell without the differences that nobody can see."""
    if text.isascii():
        return text.replace("\0", "").strip()
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE).strip())


def is_blank(row: Row) -> bool:
    return not any(map(clean, row))


class CodedCells:
    """Row `i` was typed as `typed[codes[i]]`, and means `texts[codes[i]]`. Every spelling occurs."""

    def __init__(self, codes: np.ndarray, typed: Sequence[str]) -> None:
        self.codes = codes.astype(np.min_scalar_type(-len(typed) - 1), copy=False)
        self.typed, self.texts = typed, list(map(clean, typed))

    def __len__(self) -> int:
        return len(self.codes)

    def has_gaps(self) -> bool:
        return "" in self.texts

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.texts))

    def spelt_out(self) -> np.ndarray:
        return np.array(self.texts, dtype=object)[self.codes]


class NumberCells:
    """A column of numbers, which are integers if all are whole. `typed` is their text, if they came from text."""

    def __init__(self, values: Any, typed: pa.ChunkedArray | None = None) -> None:
        if values.dtype.kind == "f" and not (np.floor(values) < values).any() and not _is_inexact(values):
            absent = np.isnan(values)
            values = with_gaps(np.where(absent, 0, values).astype(np.int64), absent)
        self.values, self.typed = values, typed

    def __len__(self) -> int:
        return len(self.values)

    def has_gaps(self) -> bool:
        return bool(pd.isna(self.values).any())


@dataclass
class FileColumn:
    name: str
    kind: Literal["numeric", "nominal"] | None = None
    domain: Sequence[str] | None = None
    role: Literal["decision", "label", "unused"] | None = None
    ordered: bool = False
    preference: str | None = None
    unnamed: bool = False
    content: CodedCells | NumberCells = field(default=CodedCells(np.empty(0), ()))
    place: int = 0
    """Its position in the file, from 0."""

    def cells(self) -> CodedCells:
        if isinstance(self.content, CodedCells):
            return self.content
        return cells_of(self.content.values) if self.content.typed is None else _coded(self.content.typed)


@dataclass
class FileTable:
    format: str
    columns: list[FileColumn]
    header: bool = True
    notes: list[str] = field(default_factory=list)
    locate: Callable[[int, int], str] = field(default=lambda row, place: f"row {row + 1}")
    """Where a row's cell is in the file, as "line 8" or "cell C8"."""

    def __len__(self) -> int:
        return len(self.columns[0].content) if self.columns else 0

    def fill(self, rows: RowSource, remedy: str, parsed: Sequence[pa.ChunkedArray] | None = None) -> FileTable:
        """Give the columns their cells: those of `rows`, unless they are `parsed` already."""
        check_size(columns=len(self.columns))
        typed = parsed or _transposed(_regular(rows(), len(self.columns), remedy), len(self.columns))
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            contents = (pool.map if len(typed[0]) > _THREADED_ROWS else map)(_content, typed)
            for place, (column, content) in enumerate(zip(self.columns, contents, strict=True)):
                column.place, column.content = place, content
        self.locate = lambda row, place: f"line {next(itertools.islice(rows(), row, None))[0]}"
        return self

    def respell(self, change: Callable[[str], str]) -> FileTable:
        for column in self.columns:
            if isinstance(column.content, CodedCells):
                column.content = CodedCells(column.content.codes, list(map(change, column.content.typed)))
        return self

    def mark_missing(self, spellings: Collection[str]) -> FileTable:
        """Turn the format's own marks for a missing value into ours."""
        return self.respell(lambda text: "?" if text.strip() in spellings else text)


@dataclass(frozen=True)
class Hints:
    """What the user, or an earlier file of the same table, says about a file."""

    header: bool | None
    separator: str | None
    sheet: str | int | None
    names: Collection[str]


def text_of(value: object) -> str:
    """A stored value, the way one would type it."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else str(value)


def cells_of(values: Any) -> CodedCells:
    codes, distinct = pd.factorize(values)
    gaps = codes < 0
    return CodedCells(np.where(gaps, len(distinct), codes), [*map(text_of, distinct), *[""] * int(gaps.any())])


def with_gaps(numbers: Any, absent: np.ndarray) -> Any:
    """The numbers with some missing. Integers stay exact."""
    if absent.any():
        numbers = numbers.copy() if numbers.dtype.kind == "f" else pd.array(numbers)
        numbers[absent] = np.nan
    return numbers


def _regular(rows: Iterable[NumberedRow], width: int, remedy: str) -> Iterator[Row]:
    for line, row in rows:
        if len(row) != width and (len(row) < width or not is_blank(row[width:])):
            raise InputError(f"line {line} has {len(row)} values where {width} are expected; {remedy}")
        yield row


def _transposed(rows: Iterator[Row], width: int) -> list[pa.ChunkedArray]:
    """The first `width` columns. Only a batch of the rows is held as Python strings at a time."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    total = 0
    while batch := list(itertools.islice(rows, max(_BATCH_ROWS, _BATCH_CELLS // width))):
        check_size(total := total + len(batch), width)
        for column, texts in zip(chunks, zip(*batch, strict=False), strict=False):
            column.append(pa.array(texts, pa.string()))
    return [pa.chunked_array(column, pa.string()) for column in chunks]


def _content(typed: pa.ChunkedArray) -> CodedCells | NumberCells:
    is_short = len(typed) <= _PROBE_ROWS
    probe = (typed if is_short else typed[:_PROBE_ROWS]).combine_chunks().dictionary_encode()
    is_varied = len(probe.dictionary) > max(_FEW_SPELLINGS, len(probe) // 2)
    return (_plain_numbers(typed) if is_varied else None) or _coded(probe if is_short else typed)


def _coded(typed: pa.ChunkedArray | pa.DictionaryArray) -> CodedCells:
    coded = typed if isinstance(typed, pa.DictionaryArray) else typed.dictionary_encode().combine_chunks()
    return CodedCells(coded.indices.to_numpy(), coded.dictionary.to_pylist())


def _plain_numbers(typed: pa.ChunkedArray) -> NumberCells | None:
    """None where a spelling needs a closer look: a word, a decimal comma, a long integer or a code like 007."""
    bare = typed
    try:
        floats = typed.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        bare = pc.ascii_trim_whitespace(typed)
        try:
            floats = pc.if_else(pc.is_in(bare, _GAPS), None, bare).cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            return None
    numbers = NumberCells(floats, typed)
    if numbers.values.dtype.kind == "f":
        return None if _is_inexact(floats) else numbers
    return (
        None if pc.any(pc.match_substring_regex(bare.filter(pc.starts_with(bare, "0")), r"^0\d")).as_py() else numbers
    )


def _is_inexact(floats: np.ndarray) -> bool:
    return bool((np.abs(floats) >= EXACT_IN_FLOAT).any())
