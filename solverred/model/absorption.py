"""Absorption: a clause that contains another adds nothing, since whatever hits the smaller one hits it too."""

from __future__ import annotations

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, load
from solverred.model.bits import aligned, by_planes, fingerprints, sizes_of

_STEPS = 20_000_000
"""Vector operations between two checkpoints."""
_MANY_OF_A_SIZE = 4096
"""Sets of one size absorb each other only if equal. Among so many, sorting finds those sooner than comparing does."""
_UNROLLED = 4
"""So many vectors are tested on their first word before one branch, since nearly all of them fail there."""


def unabsorbed(words: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The positions of the sets in `words` that contain none of `kept`. Fastest with `kept` in rising size."""
    return _filter(words, by_planes(kept, _UNROLLED * LANES), len(kept), False)


def minimal_sets(words: np.ndarray) -> np.ndarray:
    """The positions of the sets that contain no other, in rising size. Of equal sets the first stays."""
    sizes = sizes_of(words)
    order = np.argsort(sizes, kind="stable")
    if len(words) < _MANY_OF_A_SIZE or (counts := np.bincount(sizes)).max() < _MANY_OF_A_SIZE:
        return order[_filter(words[order], by_planes(words[:0], len(words) + _UNROLLED * LANES), 0, True)]
    kept = order[:0]
    for alike in np.split(order, counts[counts > 0].cumsum()[:-1]):
        alike = alike[unabsorbed(words[alike], words[kept])]
        kept = np.append(kept, alike[np.sort(np.unique(fingerprints(words[alike]), return_index=True)[1])])
    return kept


def minimal_in_groups(words: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`minimal_sets` within each group of sets. Returns their positions, and where each group starts among those.

    The last of `starts` is the end.
    """
    largest, planes, group = int(np.diff(starts).max(initial=0)), words.shape[1], 0
    survivors, ends = np.empty(len(words), np.int64), np.zeros(max(len(starts), 1), np.int64)
    ordered, kept = np.empty((largest, planes), np.int64), aligned(planes, largest + (_UNROLLED + 1) * LANES)
    scratch = np.empty(64 * planes + 2, np.int64), np.empty(largest, np.int64), ordered, kept
    words, sizes = np.ascontiguousarray(words), sizes_of(words).astype(np.int32)
    while group < len(starts) - 1:
        checkpoint()
        group = _sweep_groups(words, sizes, starts, group, *scratch, survivors, ends)
    return survivors[: ends[-1]], ends


def _filter(words: np.ndarray, kept: np.ndarray, count: int, keep: bool) -> np.ndarray:
    survivors = np.empty(len(words), np.int64)
    words, at, found = np.ascontiguousarray(words), 0, 0
    while True:
        at, found = _sweep(words, at, kept, count + found * keep, keep, survivors, found)
        if at == len(words):
            return survivors[:found]
        checkpoint()


@inlined
def _within(words: np.ndarray, row: int, kept: np.ndarray, at: int, count: int) -> bool:
    """Whether one of the 8 kept sets from `at` lies within the set in `row`."""
    inside = (1 << min(max(count - at, 0), LANES)) - 1
    w = 0
    while inside and w < words.shape[1]:
        inside &= (load(kept, w, at) & ~words[row, w]) == 0
        w += 1
    return inside != 0


@kernel
def _sweep(
    words: np.ndarray, row: int, kept: np.ndarray, count: int, keep: bool, survivors: np.ndarray, found: int
) -> tuple[int, int]:
    steps = 0
    while row < len(words) and steps < _STEPS:
        outside, at, absorbed = ~words[row, 0], 0, False
        while at < count and not absorbed:
            near = 0
            for part in range(_UNROLLED):
                near |= (load(kept, 0, at + LANES * part) & outside) == 0
            if near:
                steps += _UNROLLED * words.shape[1]
                for part in range(_UNROLLED):
                    absorbed = absorbed or _within(words, row, kept, at + LANES * part, count)
            at += _UNROLLED * LANES
        steps += at // LANES
        if not absorbed:
            survivors[found] = row
            found += 1
            if keep:
                for w in range(words.shape[1]):
                    kept[w, count] = words[row, w]
                count += 1
        row += 1
    return row, found


@kernel
def _sweep_groups(
    words: np.ndarray,
    sizes: np.ndarray,
    starts: np.ndarray,
    group: int,
    places: np.ndarray,
    order: np.ndarray,
    ordered: np.ndarray,
    kept: np.ndarray,
    survivors: np.ndarray,
    ends: np.ndarray,
) -> int:
    """From `group` on, sort each group by size, by counting, and sweep it. Returns the next group."""
    steps = 0
    while group < len(starts) - 1 and steps < _STEPS:
        start, stop, first = starts[group], starts[group + 1], ends[group]
        for size in range(len(places)):
            places[size] = 0
        for row in range(start, stop):
            places[sizes[row] + 1] += 1
        for size in range(1, len(places)):
            places[size] += places[size - 1]
        for row in range(start, stop):
            at = places[sizes[row]]
            places[sizes[row]], order[at] = at + 1, row
            for w in range(words.shape[1]):
                ordered[at, w] = words[row, w]
        at, found = start - start, first  # a literal 0 would compile the sweep once more
        while at < stop - start:
            at, found = _sweep(ordered[: stop - start], at, kept, found - first, at >= 0, survivors, found)
        for at in range(first, found):
            survivors[at] = order[survivors[at]]
        ends[group + 1] = found
        group += 1
        steps += (stop - start) * (1 + (found - first) // LANES)
    return group
