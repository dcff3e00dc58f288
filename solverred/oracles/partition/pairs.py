"""The clauses of pairs of objects: the attributes on which their bytes differ, 64 at a time.

`cells` has an object per line, in one layer of `stride` bytes for each byte of the codes. It can be read 64 bytes past
any line in use.
"""

from __future__ import annotations

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import load, popcount

_STEPS_PER_CLAUSE = 64
"""A call returns after so many pairs per clause that it has room for, so that checkpoints come in time."""


@inlined
def _write_clause(cells: np.ndarray, stride: int, one: int, other: int, clauses: np.ndarray, slot: int) -> int:
    """Returns its size."""
    planes, length, size = clauses.shape[1], cells.shape[1], 0
    inside = (1 << (stride & 63)) - 1 if stride & 63 else -1
    for w in range(planes):
        word, column = 0, 64 * w
        while column < length:
            word |= load(cells, one, column) != load(cells, other, column)
            column += stride
        clauses[slot, w] = word = word & inside if w == planes - 1 else word
        size += popcount(word)
    return size


@inlined
def _next_within(cells: np.ndarray, stride: int, one: int, others: np.ndarray, at: int, stop: int, longest: int) -> int:
    """The first position from `at` whose clause may have at most `longest` attributes, or the last before `stop`.

    Nearly all pairs are too long, so this loop reads only their first 64 bytes, and writes nothing.
    """
    own, inside = load(cells, one, 0), (1 << stride) - 1 if stride < 64 else -1
    while at + 1 < stop and popcount((load(cells, np.uint32(others[np.uint64(at)]), 0) != own) & inside) > longest:
        at += 1
    return at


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

    `keys` is sorted, with the group in its upper half and the label in its lower. Each row meets up to `per_row`
    earlier ones, and clauses with more than `longest` attributes are passed over. `pairs` gets the `names` of the two
    rows. Returns the next position, and how many clauses were written.
    """
    count = steps = 0
    start = stop = at
    while start and keys[start - 1] >> 32 == keys[at] >> 32:
        start -= 1
    while stop and keys[stop - 1] == keys[at]:
        stop -= 1
    while at < len(rows) and count + per_row <= len(clauses) and steps < _STEPS_PER_CLAUSE * len(clauses):
        start = start if keys[at] >> 32 == keys[start] >> 32 else at
        stop = stop if keys[at] == keys[stop] else at
        row, partner = rows[at], start + at * per_row % max(stop - start - per_row + 1, 1)
        end = min(stop, partner + per_row)
        while partner < end:
            partner = _next_within(cells, stride, row, rows, partner, end, longest) + 1
            other = rows[partner - 1]
            size = _write_clause(cells, stride, row, other, clauses, count)
            pairs[count, 0], pairs[count, 1] = names[other], names[row]
            count += size <= longest
        steps += min(stop - start, per_row)
        at += 1
    return at, count


@kernel
def list_nearest(
    cells: np.ndarray,
    stride: int,
    labels: np.ndarray,
    members: np.ndarray,
    owners: np.ndarray,
    at: int,
    each: int,
    scanned: np.ndarray,
    rivals: np.ndarray,
    by_size: np.ndarray,
    clauses: np.ndarray,
    pairs: np.ndarray,
) -> tuple[int, int, int]:
    """From owner `at` on, write each one's `each` shortest clauses against its rivals, while there is room.

    An owner is a line of `owners`: its object, and the start and end of its group in `members`. Its rivals are the
    members with another label. Once it has met `each`, it looks at no more members than `scanned` has room for. `pairs`
    gets the owner's position and the rival. Returns the next owner, how many clauses were written, and how many pairs
    were looked at.
    """
    count = steps = 0
    while at < len(owners) and count + each <= len(clauses) and steps < _STEPS_PER_CLAUSE * len(clauses):
        one, position, met = owners[at, 0], owners[at, 1], 0
        stop, longest, shorter = owners[at, 2], len(by_size) - 1, 0
        for size in range(len(by_size)):
            by_size[size] = 0
        # `shorter` of the clauses so far have fewer attributes than `longest`, and that is less than `each`.
        while position < stop and met < len(scanned):
            position = _next_within(cells, stride, one, members, position, stop, longest - (met >= each)) + 1
            other = members[position - 1]
            size = _write_clause(cells, stride, one, other, scanned, met)
            if size <= longest and labels[other] != labels[one]:
                rivals[met, 0], rivals[met, 1] = other, size
                by_size[size] += 1
                met, shorter = met + 1, shorter + (size < longest)
                if met == each:
                    stop = min(stop, position + len(scanned))
                while shorter >= each:
                    longest -= 1
                    shorter -= by_size[longest]
        spare = each - shorter
        for rival in range(met):
            if rivals[rival, 1] < longest or (rivals[rival, 1] == longest and spare > 0):
                spare -= rivals[rival, 1] == longest
                for w in range(clauses.shape[1]):
                    clauses[count, w] = scanned[rival, w]
                pairs[count, 0], pairs[count, 1] = at, rivals[rival, 0]
                count += 1
        steps += position - owners[at, 1]
        at += 1
    return at, count, steps
