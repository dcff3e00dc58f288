"""Sets of attributes. One set is a Python integer; many are rows of int64 words, lowest attributes first."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from solverred.kernels.jit import kernel
from solverred.kernels.simd import LANES, lowest_bit, popcount


def words_for(width: int) -> int:
    return max(1, (width + 63) >> 6)


def mask_of(attributes: Iterable[int]) -> int:
    mask = 0
    for attribute in attributes:
        mask |= 1 << int(attribute)
    return mask


def members(mask: int) -> list[int]:
    if mask.bit_count() > 64:
        return np.flatnonzero(to_flags(to_words([mask], mask.bit_length()), mask.bit_length())).tolist()
    found = []
    while mask:
        lowest = mask & -mask
        found.append(lowest.bit_length() - 1)
        mask ^= lowest
    return found


def to_words(masks: Sequence[int], width: int) -> np.ndarray:
    planes = words_for(width)
    packed = bytearray(b"".join([mask.to_bytes(8 * planes, "little") for mask in masks]))
    return np.frombuffer(packed, np.int64).reshape(len(masks), planes)


def to_masks(words: np.ndarray) -> list[int]:
    if words.shape[1] == 1:
        return words.view(np.uint64).ravel().tolist()
    return [int.from_bytes(row.tobytes(), "little") for row in words]


def to_flags(words: np.ndarray, width: int) -> np.ndarray:
    """A Boolean matrix with a row per set and a column per attribute."""
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=1, count=width, bitorder="little").view(bool)


def from_flags(flags: np.ndarray) -> np.ndarray:
    packed = np.zeros((len(flags), 8 * words_for(flags.shape[1])), np.uint8)
    packed[:, : (flags.shape[1] + 7) >> 3] = np.packbits(flags, axis=1, bitorder="little")
    return packed.view(np.int64)


def from_members(flat: np.ndarray, sizes: np.ndarray, width: int) -> np.ndarray:
    """Sets whose members stand one set after the other in `flat`."""
    words = np.zeros((len(sizes), words_for(width)), np.int64)
    _set_members(flat, sizes, words)
    return words


@kernel
def _set_members(flat: np.ndarray, sizes: np.ndarray, words: np.ndarray) -> None:
    at = 0
    for row in range(len(sizes)):
        for _ in range(sizes[row]):
            words[row, flat[at] >> 6] |= 1 << (flat[at] & 63)
            at += 1


def sizes_of(words: np.ndarray) -> np.ndarray:
    if words.shape[1] == 1:
        return np.bitwise_count(words.view(np.uint64))[:, 0]
    sizes = np.empty(len(words), np.uint16 if words.shape[1] < 1 << 10 else np.uint32)  # NumPy sorts 16 bits fastest
    _count_members(np.ascontiguousarray(words), sizes)
    return sizes


@kernel
def _count_members(words: np.ndarray, sizes: np.ndarray) -> None:
    for row in range(len(words)):
        size = 0
        for w in range(words.shape[1]):
            size += popcount(words[row, w])
        sizes[row] = size


def fingerprints(words: np.ndarray) -> np.ndarray:
    """A value per row that is equal exactly for equal rows."""
    words = np.ascontiguousarray(words)
    return words.ravel() if words.shape[1] == 1 else words.view(f"V{8 * words.shape[1]}").ravel()


def union_of(words: np.ndarray) -> int:
    return to_masks(np.bitwise_or.reduce(words, axis=0, keepdims=True))[0]


def to_members(words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The members of all sets, one set after the other, and where each set starts. The last start is the end."""
    starts = np.append(0, sizes_of(words).cumsum(dtype=np.int64))
    flat = np.empty(starts[-1], np.int32)
    _list_members(np.ascontiguousarray(words), flat)
    return flat, starts


@kernel
def _list_members(words: np.ndarray, flat: np.ndarray) -> None:
    at = 0
    for row in range(len(words)):
        for w in range(words.shape[1]):
            rest = words[row, w]
            while rest:
                flat[at] = 64 * w + lowest_bit(rest)
                at += 1
                rest &= rest - 1


def missed_by(words: np.ndarray, mask: int) -> np.ndarray:
    """Which of the sets share no attribute with `mask`."""
    chosen = to_words([mask], 64 * words.shape[1])[0]
    if len(chosen) == 1:
        return (words[:, 0] & chosen[0]) == 0
    missed = np.empty(len(words), bool)
    _mark_missed(np.ascontiguousarray(words), chosen, chosen.nonzero()[0], missed)
    return missed


@kernel
def _mark_missed(words: np.ndarray, chosen: np.ndarray, used: np.ndarray, missed: np.ndarray) -> None:
    for row in range(len(words)):
        shared = 0
        for w in used:
            shared |= words[row, w] & chosen[w]
        missed[row] = shared == 0


def aligned(rows: int, columns: int) -> np.ndarray:
    """An uninitialised matrix of words whose rows each start a cache line."""
    columns = -(-columns // LANES) * LANES
    block = np.empty(rows * columns + LANES, np.int64)
    skip = -(block.__array_interface__["data"][0] // 8) % LANES
    return block[skip : skip + rows * columns].reshape(rows, columns)


def by_planes(words: np.ndarray, spare: int = 0) -> np.ndarray:
    """The sets transposed for vector loads, with all-ones words after them."""
    planes = aligned(words.shape[1], len(words) + spare + LANES)
    planes[:, : len(words)] = words.T
    planes[:, len(words) :] = -1
    return planes


def transposed(words: np.ndarray, width: int) -> np.ndarray:
    """For each attribute, the set of the rows that hold it."""
    result = np.zeros((width, words_for(len(words))), np.int64)
    _transpose(np.ascontiguousarray(words), result)
    return result


@kernel
def _transpose(words: np.ndarray, result: np.ndarray) -> None:
    for row in range(len(words)):
        for w in range(words.shape[1]):
            rest = words[row, w]
            while rest:
                result[64 * w + lowest_bit(rest), row >> 6] |= 1 << (row & 63)
                rest &= rest - 1


def renumbered(words: np.ndarray, numbers: np.ndarray, width: int) -> np.ndarray:
    """The sets with attribute `a` renamed `numbers[a]`, or dropped where that is negative."""
    result = np.zeros((len(words), words_for(width)), np.int64)
    _renumber(np.ascontiguousarray(words), numbers, result)
    return result


@kernel
def _renumber(words: np.ndarray, numbers: np.ndarray, result: np.ndarray) -> None:
    for row in range(len(words)):
        for w in range(words.shape[1]):
            rest = words[row, w]
            while rest:
                number = numbers[64 * w + lowest_bit(rest)]
                if number >= 0:
                    result[row, number >> 6] |= 1 << (number & 63)
                rest &= rest - 1
