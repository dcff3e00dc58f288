"""Absorption: a clause that contains another adds nothing, since whatever hits the smaller one hits it too."""

from __future__ import annotations

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, load
from solverred.model.bits import by_planes, sizes_of

_STEPS = 20_000_000
"""Vector operations between two checkpoints."""
_UNROLLED = 4
"""So many vectors are tested on their first word before one branch, since nearly all of them fail there."""


def unabsorbed(words: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The positions of the sets in `words` that contain none of `kept`. Fastest with `kept` in rising size."""
    return _filter(words, by_planes(kept, _UNROLLED * LANES), len(kept), False)


def minimal_sets(words: np.ndarray) -> np.ndarray:
    """The positions of the sets that contain no other, in rising size. Of equal sets the first stays."""
    order = np.argsort(sizes_of(words), kind="stable")
    return order[_filter(words[order], by_planes(words[:0], len(words) + _UNROLLED * LANES), 0, True)]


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
