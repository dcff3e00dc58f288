"""Lists of clauses inside the search kernels.

Clauses are stored by planes: `work[w, i]` is word `w` of clause `i`. A list starts at a multiple of 8 and is padded
with all-ones words, which every attribute hits and which change no AND.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from solverred.kernels.jit import inlined
from solverred.kernels.simd import (
    LANES,
    across_and,
    across_min,
    across_or,
    lane_numbers,
    load,
    popcount,
    smaller,
    splat,
    store,
    store_kept,
    where,
)


@inlined
def padded(end: int) -> int:
    return (end + LANES - 1) & -LANES


@inlined
def hit_counts(pool: np.ndarray, planes: int, at: int, chosen: np.ndarray) -> Any:
    """For the 8 clauses from `at`, how many attributes of `chosen` each holds."""
    count = splat(0)
    for w in range(planes):
        count = count + popcount(load(pool, w, at) & chosen[w])
    return count


@inlined
def gather(
    pool: np.ndarray, size: int, planes: int, chosen: np.ndarray, hits: int, cap: int, work: np.ndarray, top: int
) -> tuple[int, int]:
    """Copy the pool's clauses that `chosen` hits at most `hits` times to `top`, until there are `cap`.

    Returns where the copy ends, and how far the pool was read.
    """
    end = top
    at = 0
    while at < size and end - top < cap:
        keep = (hit_counts(pool, planes, at, chosen) <= hits) & (lane_numbers(at) < size)
        if keep:
            for w in range(planes):
                store_kept(work, w, end, load(pool, w, at), keep)
            end += popcount(keep)
        at += LANES
    for w in range(planes):
        store(work, w, end, -1)
    return end, at


@inlined
def sift(
    work: np.ndarray, planes: int, lo: int, hi: int, attribute: int, hit: bool, top: int, common: np.ndarray
) -> int:
    """Copy the clauses in [lo, hi) that `attribute` hits, or else misses, to `top`. `common` gets their AND."""
    plane, bit = attribute >> 6 if planes > 1 else 0, 1 << (attribute & 63)
    end = top
    for w in range(planes):
        end = top
        shared = splat(-1)
        at = lo
        while at < hi:
            tested = load(work, plane, at) & bit
            keep = tested != 0 if hit else tested == 0
            clauses = load(work, w, at)
            store_kept(work, w, end, clauses, keep)
            shared = where(keep, shared & clauses, shared)
            end += popcount(keep)
            at += LANES
        store(work, w, end, -1)
        common[w] = across_and(shared)
    return end


@inlined
def intersect(work: np.ndarray, planes: int, lo: int, hi: int, common: np.ndarray) -> None:
    for w in range(planes):
        shared = splat(-1)
        at = lo
        while at < hi:
            shared = shared & load(work, w, at)
            at += LANES
        common[w] = across_and(shared)


@inlined
def unite(
    work: np.ndarray,
    planes: int,
    lo: int,
    hi: int,
    members: np.ndarray,
    hits: int,
    vectors: np.ndarray,
    union: np.ndarray,
) -> None:
    """The OR of those clauses in [lo, hi) that hold just `hits` of the `members`. `vectors` is scratch."""
    for w in range(planes):
        store(vectors, w, 0, 0)
    for at in range(lo, hi, LANES):
        lanes = (hit_counts(work, planes, at, members) == hits) & (lane_numbers(at) < hi)
        for w in range(planes if lanes else 0):
            store(vectors, w, 0, load(vectors, w, 0) | where(lanes, load(work, w, at), 0))
    for w in range(planes):
        union[w] = across_or(load(vectors, w, 0))


@inlined
def narrowest(work: np.ndarray, planes: int, lo: int, hi: int, sets: np.ndarray, level: int) -> tuple[int, int]:
    """The first clause in [lo, hi) with the fewest members in `sets[level]`: how many, and where it is."""
    best = splat(1 << 62)
    at = lo
    while at < hi:
        best = smaller((hit_counts(work, planes, at, sets[level]) << 32) | lane_numbers(at), best)
        at += LANES
    key = across_min(best)
    return key >> 32, key & 0xFFFFFFFF
