"""Grouping rows that are equal on some attributes, by hashing. Every hash match is confirmed on the cells."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import MIX, prefetch
from solverred.model import bits
from solverred.table.columns import Column

ABSENT = -1
"""The label of a row that takes no part."""
_AHEAD = 32
"""Rows are hashed so many at a time, which hides the wait for their slots."""
_PATIENCE_FACTOR, _LEAST_PATIENCE = 4, 8192
"""After the first clash, so many times as many rows again are read in search of more, and at least the second
number."""
_TRANSPOSED_CELLS, _LEAST_TRANSPOSED_ROWS = 1 << 18, 4096
"""Columns are turned into rows in pieces that stay in the cache."""
_SCANNED = 256
"""Short hashes are compared so many at a time, without a branch."""


class Groups(NamedTuple):
    """Rows are named by their position in the list that was grouped."""

    first: np.ndarray
    """The first row of each row's group."""
    before: np.ndarray
    """The row before it in its group, or -1."""
    rival: np.ndarray
    """The nearest row before it in its group with another label, or -1."""


def byte_rows(columns: Sequence[Column], spare: int) -> np.ndarray:
    """The codes row by row, a byte per attribute, in as many layers as the largest code has bytes.

    The result has shape (rows + spare, layers, width rounded up to 8), so that it can be read as words.
    """
    codes = [column.codes for column in columns]
    count, layers = len(codes[0]), max(1, (max(len(column.levels) for column in columns).bit_length() + 7) >> 3)
    cells = np.zeros((count + spare, layers, -(-len(codes) // 8) * 8), np.uint8)
    step = max(_LEAST_TRANSPOSED_ROWS, _TRANSPOSED_CELLS // len(codes))
    for at in range(0, count, step):
        block = np.array([column[at : at + step] for column in codes] if count > step else codes)
        for layer in range(min(layers, block.itemsize)):
            cells[at : at + block.shape[1], layer, : len(codes)] = (block >> 8 * layer if layer else block).T
    return cells


def as_words(cells: np.ndarray) -> np.ndarray:
    return cells.reshape(len(cells), -1).view(np.int64)


def picked_bytes(chosen: int, layers: int, stride: int) -> np.ndarray:
    """The words of a byte row that hold the chosen attributes, above the masks that pick those bytes."""
    flags = bits.to_flags(bits.to_words([chosen], stride), stride)
    masks = np.concatenate([(flags[0] * np.uint8(255)).view(np.int64)] * layers)
    used = masks.nonzero()[0]
    return np.array((used, masks[used]))


def group(words: np.ndarray, picked: np.ndarray, rows: np.ndarray, labels: np.ndarray, enough: int = -1) -> Groups:
    """Group `rows` by the picked bytes. With `enough`, stop once so many have a rival, or long after the first."""
    links = np.empty((4, len(rows)), np.int32)
    slots = np.zeros(2 << len(rows).bit_length(), np.int32)
    done = _group(words, picked, rows, labels, enough, slots, links)
    return Groups(*links[:3, :done])


def group_whole_rows(words: np.ndarray, labels: np.ndarray) -> Groups:
    """Group the first rows, one for each label, by all their bytes."""
    picked = np.array((np.arange(words.shape[1]), np.full(words.shape[1], -1)))
    return group(words, picked, np.arange(len(labels), dtype=np.int32), labels)


@inlined
def _hash(words: np.ndarray, picked: np.ndarray, row: int) -> int:
    key = 0
    for at in range(picked.shape[1]):
        key = (key ^ (words[row, picked[0, at]] & picked[1, at])) * MIX
        key ^= key >> 29
    return key * MIX


@inlined
def _equal(words: np.ndarray, picked: np.ndarray, row: int, other: int) -> bool:
    difference = 0
    for at in range(picked.shape[1]):
        difference |= (words[row, picked[0, at]] ^ words[other, picked[0, at]]) & picked[1, at]
    return difference == 0


@kernel
def _group(
    words: np.ndarray,
    picked: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    enough: int,
    slots: np.ndarray,
    links: np.ndarray,
) -> int:
    """A slot holds one more than the position of its group's latest row. `links[3]` holds the hashes."""
    last, patience = len(slots) - 1, len(rows)
    for at in range(len(rows)):
        if at % _AHEAD == 0:
            for ahead in range(at, min(at + _AHEAD, len(rows))):
                links[3, ahead] = _hash(words, picked, rows[ahead]) >> 32
                prefetch(slots, links[3, ahead] & last)
        row, slot = rows[at], links[3, at] & last
        links[0, at], links[1, at], links[2, at] = at, -1, -1
        if labels[row] == ABSENT:
            continue
        while slots[slot]:
            before = slots[slot] - 1
            if links[3, before] == links[3, at] and _equal(words, picked, row, rows[before]):
                links[0, at], links[1, at] = links[0, before], before
                links[2, at] = before if labels[rows[before]] != labels[row] else links[2, before]
                if links[2, at] >= 0 and enough > 0:
                    enough, patience = enough - 1, min(patience, _PATIENCE_FACTOR * at + _LEAST_PATIENCE)
                break
            slot = (slot + 1) & last
        slots[slot] = at + 1
        if enough == 0 or at == patience:
            return at + 1
    return len(rows)


@kernel
def fingerprint(words: np.ndarray, picked: np.ndarray, start: int, stop: int, prints: np.ndarray) -> None:
    for row in range(start, stop):
        prints[row] = _hash(words, picked, row) >> 32


@kernel
def find_equal(
    words: np.ndarray,
    picked: np.ndarray,
    prints: np.ndarray,
    labels: np.ndarray,
    count: int,
    row: int,
    found: np.ndarray,
) -> int:
    """List the first `count` rows' matches for `row` on the picked bytes, whose `prints` are known."""
    wanted, matches = np.int32(_hash(words, picked, row) >> 32), 0
    for start in range(0, count, _SCANNED):
        stop, near = min(count, start + _SCANNED), False
        for other in range(np.uint64(start), np.uint64(stop)):  # unsigned, so that it is vectorised
            near |= prints[other] == wanted
        for other in range(start, stop if near else start):
            if prints[other] == wanted and labels[other] != ABSENT and _equal(words, picked, row, other):
                found[matches] = other
                matches += 1
    return matches
