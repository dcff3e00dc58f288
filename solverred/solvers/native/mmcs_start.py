"""Where MMCS works, and how it starts on a subtree: from the whole pool to the lists of level 0."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from solverred.kernels.jit import inlined
from solverred.kernels.simd import LANES, lowest_bit, popcount, store
from solverred.model import bits
from solverred.solvers.native.clause_lists import gather, intersect, padded, unite
from solverred.solvers.native.stack import LEVELS, Rules, Stack, start
from solverred.solvers.native.truth_tables import Tables, new_tables

_POOLS = 10
"""The lists of all levels together have room for so many times the pool. A level with no room is handed back."""


class Workspace(NamedTuple):
    tally: np.ndarray
    """The sets found: row 0 by size, and row 1 by attribute."""
    copies: np.ndarray
    """How many attributes each one stands for."""
    work: np.ndarray
    marks: np.ndarray
    """A level's list `j` is `work[:, marks[level, j]:marks[level, j + 1]]`. List 0 holds the open clauses."""
    lists: np.ndarray
    """Per level, how many lists of own clauses follow that one."""
    ways: np.ndarray
    """Per level, in how many ways the copies can make its choices."""
    totals: np.ndarray
    """Per level, the sets found below it so far."""
    common: np.ndarray
    finishing: np.ndarray
    """The AND of the newest level's open clauses."""
    vectors: np.ndarray
    tables: Tables


def new_workspace(size: int, tally: np.ndarray, copies: np.ndarray) -> Workspace:
    """For a pool of at most `size` clauses."""
    planes, deepest = bits.words_for(len(copies)), min(len(copies), size) + LEVELS + LANES
    work, marks = bits.aligned(planes, _POOLS * size + 2 * LEVELS * deepest), np.empty((LEVELS, deepest), np.int64)
    lists, ways, totals = np.empty((3, LEVELS), np.int64)
    common, finishing = np.empty((2, planes), np.int64)
    vectors, tables = bits.aligned(planes, LANES), new_tables(size + LANES * deepest)
    return Workspace(tally, copies, work, marks, lists, ways, totals, common, finishing, vectors, tables)


@inlined
def _list_of(work: np.ndarray, planes: int, at: int, chosen: np.ndarray) -> int:
    """0 for an open clause, or one more than the rank in `chosen` of the one attribute that hits it."""
    rank = 1
    for w in range(planes):
        if work[w, at] & chosen[w]:
            return rank + popcount(chosen[w] & (work[w, at] & chosen[w]) - 1)
        rank += popcount(chosen[w])
    return 0


@inlined
def _sort_by_hitter(pool: np.ndarray, size: int, planes: int, stack: Stack, space: Workspace) -> int:
    """Make the lists by a counting sort. Returns how many chosen attributes have one, since they are not safe."""
    work, marks, safe, unsafe, count = space.work, space.marks, space.common, space.finishing, 0
    once, _ = gather(pool, size, planes, stack.chosen, 1, size, work, 0)
    unite(work, planes, 0, once, stack.candidates[0], 0, space.vectors, safe)
    for w in range(planes):
        safe[w], unsafe[w] = stack.chosen[w] & safe[w], stack.chosen[w] & ~safe[w]
        count += popcount(unsafe[w])
    once, _ = gather(work, once, planes, safe, 0, once, work, 0)
    ends = marks[1]
    for j in range(count + 1):
        ends[j] = 0
    for at in range(once):
        ends[_list_of(work, planes, at, unsafe)] += 1
    marks[0, 0] = padded(once)
    for j in range(count + 1):
        marks[0, j + 1] = marks[0, j] + padded(ends[j])
        for w in range(planes):
            store(work, w, marks[0, j] + ends[j], -1)
        ends[j] = marks[0, j]
    for at in range(once):
        j = _list_of(work, planes, at, unsafe)
        for w in range(planes):
            work[w, ends[j]] = work[w, at]
        ends[j] += 1
    return count


@inlined
def open_subtree(
    pool: np.ndarray,
    size: int,
    planes: int,
    rules: Rules,
    stack: Stack,
    subtree: np.ndarray,
    limit: int,
    space: Workspace,
) -> int:
    """Make `subtree` level 0, and return how many attributes it has chosen."""
    base, work, marks = start(stack, planes, rules, subtree, limit), space.work, space.marks
    space.lists[0], space.ways[0] = _sort_by_hitter(pool, size, planes, stack, space), 1
    intersect(work, planes, marks[0, 0], marks[0, 1], space.finishing)
    for j in range(1, space.lists[0] + 1):
        intersect(work, planes, marks[0, j], marks[0, j + 1], space.common)
        for w in range(planes):
            stack.candidates[0, w] &= ~space.common[w]
    for w in range(planes):
        rest = stack.chosen[w]
        while rest:
            space.ways[0] *= space.copies[64 * w + lowest_bit(rest)]
            rest &= rest - 1
    return base
