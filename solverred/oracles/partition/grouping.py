"""Grouping rows that are equal on some attributes, by hashing. Every hash match is confirmed on the cells."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from solverred.criteria.base import AGREES, CONTRADICTS, INCONSISTENT, NEW
from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import MIX, load, popcount, prefetch
from solverred.model import bits
from solverred.table.columns import Column

ABSENT = -1
"""The label of a row that takes no part."""
_AHEAD = 32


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
    step = max(4096, (1 << 18) // len(codes))
    for at in range(0, count, step):  # in pieces that stay in the cache while they are transposed
        block = np.array([column[at : at + step] for column in codes] if count > step else codes)
        for layer in range(min(layers, block.itemsize)):
            cells[at : at + block.shape[1], layer, : len(codes)] = (block >> 8 * layer if layer else block).T
    return cells


def as_words(cells: np.ndarray) -> np.ndarray:
    return cells.reshape(len(cells), -1).view(np.int64)


def selector(chosen: int, layers: int, stride: int) -> np.ndarray:
    """The words of a byte row that hold the chosen attributes, above the masks that pick those bytes."""
    flags = bits.to_flags(bits.to_words([chosen], stride), stride)
    masks = np.concatenate([(flags[0] * np.uint8(255)).view(np.int64)] * layers)
    used = masks.nonzero()[0]
    return np.array((used, masks[used]))


def whole_rows(words: np.ndarray) -> np.ndarray:
    return np.array((np.arange(words.shape[1]), np.full(words.shape[1], -1)))


def group(words: np.ndarray, picked: np.ndarray, rows: np.ndarray, labels: np.ndarray, enough: int = -1) -> Groups:
    """Group `rows` by the picked bytes. With `enough`, stop once so many have a rival, or long after the first."""
    links = np.empty((4, len(rows)), np.int32)
    slots = np.zeros(2 << len(rows).bit_length(), np.int32)
    done = _group(words, picked, rows, labels, enough, slots, links)
    return Groups(*links[:3, :done])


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
        if at % _AHEAD == 0:  # hashing ahead hides the wait for the slots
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
                    enough, patience = enough - 1, min(patience, 4 * at + 8192)
                break
            slot = (slot + 1) & last
        slots[slot] = at + 1
        if enough == 0 or at == patience:
            return at + 1
    return len(rows)


@kernel
def list_pairs(
    cells: np.ndarray,
    stride: int,
    rows: np.ndarray,
    keys: np.ndarray,
    at: int,
    per_row: int,
    longest: int,
    names: np.ndarray,
    clauses: np.ndarray,
    pairs: np.ndarray,
) -> tuple[int, int]:
    """From position `at` on, write the clauses of rows in one group with different labels, while there is room.

    `keys` is sorted, with the group in its upper half and the label in its lower. `cells` has a byte row per line, and
    can be read 64 bytes past any row in use. Each row meets up to `per_row` earlier ones, and clauses with more than
    `longest` attributes are passed over. `pairs` gets the `names` of the two rows. Returns the next position, and how
    many clauses were written.
    """
    count = steps = 0
    planes, length = clauses.shape[1], cells.shape[1]
    inside = (1 << (stride & 63)) - 1 if stride & 63 else -1
    start = stop = at
    while start and keys[start - 1] >> 32 == keys[at] >> 32:
        start -= 1
    while stop and keys[stop - 1] == keys[at]:
        stop -= 1
    while at < len(rows) and count + per_row <= len(clauses) and steps < 64 * len(clauses):
        start = start if keys[at] >> 32 == keys[start] >> 32 else at
        stop = stop if keys[at] == keys[stop] else at
        row, first = rows[at], start + at * per_row % max(stop - start - per_row + 1, 1)
        for partner in range(first, min(stop, first + per_row)):
            other, size = rows[partner], 0
            if length <= 64 and length == stride:
                word = (load(cells, row, 0) != load(cells, other, 0)) & inside
                if popcount(word) > longest:
                    continue
                clauses[count, 0] = word
            else:
                for w in range(planes):
                    word, column = 0, 64 * w
                    while column < length:
                        word |= load(cells, row, column) != load(cells, other, column)
                        column += stride
                    clauses[count, w] = word = word & inside if w == planes - 1 else word
                    size += popcount(word)
            pairs[count, 0], pairs[count, 1] = names[other], names[row]
            count += size <= longest
        steps += min(stop - start, per_row)
        at += 1
    return at, count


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
    for start in range(0, count, 256):
        stop, near = min(count, start + 256), False
        for other in range(np.uint64(start), np.uint64(stop)):  # unsigned, so that it is vectorised
            near |= prints[other] == wanted
        for other in range(start, stop if near else start):
            if prints[other] == wanted and labels[other] != ABSENT and _equal(words, picked, row, other):
                found[matches] = other
                matches += 1
    return matches


def cases_of(words: np.ndarray, decisions: np.ndarray, first: int | np.intp) -> np.ndarray:
    """The case of each row from `first` on, by the equal rows before it."""
    groups = group(words, whole_rows(words), np.arange(len(decisions), dtype=np.int32), decisions)
    before = groups.before[first:]
    conditions = [before < 0, groups.rival[before] >= 0, decisions[before] == decisions[first:]]
    return np.select(conditions, [NEW, INCONSISTENT, AGREES], CONTRADICTS)
