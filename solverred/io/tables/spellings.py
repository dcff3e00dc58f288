"""Regular delimited text, straight to codes.

The solvers want a code per cell and never a string, so one pass hashes each cell where it lies in the bytes. Only the
distinct spellings of a column become Python strings.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import MIX, across_sum, as_words, load, lowest_bit, splat

_IRREGULAR, _FULL = -1, -2
_TAB, _LINE_FEED, _RETURN, _SPACE = 9, 10, 13, 32
_START, _LENGTH, _COLUMN, _CODE = range(4)
_KEEP = np.repeat(np.array([[255, 0]], np.uint8), 64, axis=1)
"""Read from `64 - n`, it masks the first `n` bytes of a vector."""
_FACTORS = np.random.default_rng(0).integers(1 << 62, size=(1, 8)) | 1


def encode(
    text: np.ndarray, stop: int, separator: str, quote: str, width: int, wanted: Sequence[int]
) -> tuple[np.ndarray, list[list[bytes]]]:
    """The codes of the `wanted` columns, a line each, and their spellings. Raises ValueError on irregular rows.

    The text has a line end before `stop`, and 64 more bytes after it.
    """
    lines = np.full(width, -1)
    lines[wanted] = np.arange(len(wanted))
    codes, rows, capacity = np.empty((len(wanted), stop // width + 1), np.int32), _FULL, 1024 + 8 * len(wanted)
    while rows == _FULL:
        slots, entries = np.zeros(4 << capacity.bit_length(), np.int32), np.empty((capacity, 4), np.int64)
        counts, marks = np.zeros(len(wanted), np.int64), (ord(separator), ord(quote))
        rows = _encode(text[None], stop, *marks, _KEEP, _FACTORS, lines, slots, entries, counts, codes)
        capacity *= 16
    if rows == _IRREGULAR:
        raise ValueError("a ragged row, or a quote that spans lines")
    spellings: list[list[bytes]] = [[] for _ in wanted]
    view = text.data
    for start, length, line, _ in entries[: counts.sum()].tolist():
        spellings[line].append(view[start : start + length].tobytes())
    return codes[:, :rows], spellings


@inlined
def _cell_end(text: np.ndarray, at: int, separator: int, quote: int) -> int:
    """Where the cell that starts at `at` ends, or -1 if its quote is not closed on this line."""
    if text[0, at] == quote:
        inside = True
        while inside or text[0, at + 1] == quote:
            at += 1
            if text[0, at] == _LINE_FEED or text[0, at] == _RETURN:
                return -1
            inside ^= text[0, at] == quote
    also = _TAB if separator == _SPACE else separator
    while True:
        piece = load(text, 0, at)
        ends = (piece == separator) | (piece == also) | (piece == _LINE_FEED) | (piece == _RETURN)
        if ends:
            return at + lowest_bit(ends)
        at += 64


@inlined
def _hash(text: np.ndarray, start: int, length: int, keep: np.ndarray, factors: np.ndarray) -> int:
    total = splat(length)
    for at in range(0, length, 64):
        piece = as_words(load(text, 0, start + at) & load(keep, 0, 64 - min(length - at, 64)))
        total = (total + piece + (piece >> 29)) * load(factors, 0, 0)
    return across_sum(total)


@inlined
def _same(text: np.ndarray, start: int, other: int, length: int) -> bool:
    for at in range(0, length, 64):
        differing = load(text, 0, start + at) != load(text, 0, other + at)
        if differing and lowest_bit(differing) < length - at:
            return False
    return True


@kernel
def _encode(
    text: np.ndarray,
    stop: int,
    separator: int,
    quote: int,
    keep: np.ndarray,
    factors: np.ndarray,
    lines: np.ndarray,
    slots: np.ndarray,
    entries: np.ndarray,
    counts: np.ndarray,
    codes: np.ndarray,
) -> int:
    """Returns the number of rows. A slot holds one more than the number of an entry, which is a distinct spelling."""
    at = row = used = 0
    blank, last = _TAB if separator == _SPACE else _SPACE, len(slots) - 1
    while at < stop:
        if text[0, at] == _LINE_FEED or text[0, at] == _RETURN:
            at += 1
            continue
        for column in range(len(lines)):
            while text[0, at] == _SPACE or text[0, at] == blank:
                at += 1
            start, at = at, _cell_end(text, at, separator, quote)
            if at < 0 or (at == start and separator == _SPACE):
                return _IRREGULAR
            length, line = at - start, lines[column]
            while separator == _SPACE and (text[0, at] == _SPACE or text[0, at] == _TAB):
                at += 1
            if (text[0, at] == _LINE_FEED or text[0, at] == _RETURN) != (column == len(lines) - 1):
                return _IRREGULAR
            at += separator != _SPACE
            if line < 0:
                continue
            slot = ((_hash(text, start, length, keep, factors) + line) * MIX >> 32) & last
            while slots[slot]:
                entry = slots[slot] - 1
                known = entries[entry, _LENGTH] == length and entries[entry, _COLUMN] == line
                if known and _same(text, start, entries[entry, _START], length):
                    break
                slot = (slot + 1) & last
            if not slots[slot]:
                if used == len(entries):
                    return _FULL
                entries[used, _START], entries[used, _LENGTH] = start, length
                entries[used, _COLUMN], entries[used, _CODE] = line, counts[line]
                counts[line] += 1
                used = slots[slot] = used + 1
            codes[line, row] = entries[slots[slot] - 1, _CODE]
        row += 1
    return row
