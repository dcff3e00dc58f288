"""All minimal hitting sets of a list of clauses: Murakami and Uno's MMCS, on machine words.

A hitting set is minimal when each of its attributes is the only one in some clause, so the search never leaves the sets
of which that is true, and meets each minimal set once.

Each level keeps the open clauses and, per chosen attribute, the clauses that it alone hits. An attribute in the AND of
such a list would make that choice redundant, so it is no candidate. The candidates in the AND of the open clauses each
finish a set, so counting them is a popcount.
"""

from __future__ import annotations

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, across_and, load, lowest_bit, popcount, splat, store, where
from solverred.model import bits
from solverred.model.presolve import Residual
from solverred.model.requirements import Requirements
from solverred.solvers.native.clause_lists import gather, hit_counts, intersect, narrowest, padded, sift
from solverred.solvers.native.stack import (
    LEVELS,
    Rules,
    Stack,
    close,
    descend,
    emit,
    first_member,
    hand_back,
    keep_affordable,
    retreat,
    start,
    strike,
)
from solverred.solvers.native.tree_search import ClauseSearch, Kernel

_LEAST_FORCED, _PASSES_TO_START = 8, 2
"""Attributes that are each the last candidate of a clause are taken at once, as a new subtree. That pays if there are
so many, and taking them one by one would cost more than so many passes over all clauses."""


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
def _sort_by_hitter(
    pool: np.ndarray, size: int, planes: int, chosen: np.ndarray, count: int, work: np.ndarray, marks: np.ndarray
) -> None:
    """Make the lists of level 0, for `count` chosen attributes, by a counting sort."""
    once, _ = gather(pool, size, planes, chosen, 1, size, work, 0)
    ends = marks[1]
    for j in range(count + 1):
        ends[j] = 0
    for at in range(once):
        ends[_list_of(work, planes, at, chosen)] += 1
    marks[0, 0] = padded(once)
    for j in range(count + 1):
        marks[0, j + 1] = marks[0, j] + padded(ends[j])
        for w in range(planes):
            store(work, w, marks[0, j] + ends[j], -1)
        ends[j] = marks[0, j]
    for at in range(once):
        j = _list_of(work, planes, at, chosen)
        for w in range(planes):
            work[w, ends[j]] = work[w, at]
        ends[j] += 1


@inlined
def _forced(work: np.ndarray, planes: int, lo: int, hi: int, candidates: np.ndarray, forced: np.ndarray) -> int:
    """Find the attributes that are the only candidate of a clause in [lo, hi). Returns how many."""
    count = 0
    for w in range(planes):
        spared = splat(-1)
        for at in range(lo, hi, LANES):
            alone = hit_counts(work, planes, at, candidates) == 1
            spared = where(alone, spared & splat(-1) - load(work, w, at), spared)
        forced[w] = candidates[w] & ~across_and(spared)
        count += popcount(forced[w])
    return count


@kernel
def search_mmcs(
    pool: np.ndarray,
    size: int,
    wide: bool | None,
    rules: Rules,
    stack: Stack,
    subtree: np.ndarray,
    limit: int,
    budget: int,
    filled: int,
    tally: np.ndarray,
    copies: np.ndarray,
    work: np.ndarray,
    marks: np.ndarray,
    scratch: np.ndarray,
    totals: np.ndarray,
    ways: np.ndarray,
) -> tuple[int, int, int]:
    """Search one subtree. Returns the work done, how far `stack.found` is filled, and the length of the frontier.

    With no room in `stack.found` it only counts: `tally[0]` by size, and `tally[1]` by attribute. An attribute stands
    for `copies` of itself, so a level's choices can be made in `ways[level]` ways. At each level, list
    `j` is `work[:, marks[level, j]:marks[level, j + 1]]`, and list 0 holds the open clauses. Fees are not charged for
    the last attribute of a set.
    """
    planes = 1 if wide is None else pool.shape[0]  # a constant for the compiler when `wide` is None
    chosen, candidates, branch = stack.chosen, stack.candidates, stack.branch
    common, finishing = scratch[0], scratch[1]
    listing = len(stack.found) > 0
    base = start(stack, planes, rules, subtree, limit)

    _sort_by_hitter(pool, size, planes, chosen, base, work, marks)
    intersect(work, planes, marks[0, 0], marks[0, 1], finishing)
    for j in range(1, base + 1):
        intersect(work, planes, marks[0, j], marks[0, j + 1], common)
        for w in range(planes):
            candidates[0, w] &= ~common[w]
    ways[0] = 1
    for w in range(planes):
        rest = chosen[w]
        while rest:
            ways[0] *= copies[64 * w + lowest_bit(rest)]
            rest &= rest - 1

    level, done, handed, stopping, entering = 0, size * planes // 4, 0, False, True
    while True:
        depth = base + level
        if entering:
            entering = False
            keep_affordable(stack, level, planes, rules.costs)
            finished = 0
            for w in range(planes):
                rest = candidates[level, w] & finishing[w]
                candidates[level, w] ^= rest
                while rest:
                    if listing:
                        emit(stack, planes, filled)
                        stack.found[filled, w] |= rest & -rest
                        filled += 1
                    sets = ways[level] * copies[64 * w + lowest_bit(rest)]
                    tally[1, 64 * w + lowest_bit(rest)] += sets
                    finished += sets
                    rest &= rest - 1
            tally[0, depth + 1] += finished
            totals[level] = finished
            fewest, at = narrowest(work, planes, marks[level, 0], marks[level, 1], candidates, level)
            for w in range(planes):
                branch[level, w] = work[w, at] & candidates[level, w]
            if fewest == 0:
                close(stack, level, planes)
            # Few attributes make short chains, and `start` does not know of exclusive groups.
            elif planes > 1 and fewest == 1 and not stopping and len(rules.exclusive) == 0:
                lo, hi, slot = marks[level, 0], marks[level, 1], stack.frontier[handed]
                count = _forced(work, planes, lo, hi, candidates[level], common) if hi - lo >= _LEAST_FORCED else 0
                if count >= _LEAST_FORCED and count * (marks[level, depth + 1] - lo) > _PASSES_TO_START * size:
                    for w in range(planes):  # the one to branch on is left, so that some clause stays open
                        slot[0, w] = chosen[w] | common[w] & ~branch[level, w]
                        slot[1, w] = candidates[level, w] & ~slot[0, w]
                    close(stack, level, planes)
                    handed += 1

        attribute = first_member(branch, level, planes)
        top = marks[level, depth + 1]
        if attribute >= 0 and stopping:
            hand_back(stack, level, planes, handed)
            handed += 1
        if attribute < 0 or stopping:
            if level == 0:
                break
            level -= 1
            retreat(stack, level)
            totals[level] += totals[level + 1]
            tally[1, stack.picks[level]] += totals[level + 1]
            continue

        strike(stack, level, attribute)
        descend(stack, level, planes, rules, attribute)
        child = level + 1
        lo, hi = marks[level, 0], marks[level, 1]
        marks[child, 0] = top
        top = marks[child, 1] = padded(sift(work, planes, lo, hi, attribute, False, top, finishing))
        top = marks[child, 2] = padded(sift(work, planes, lo, hi, attribute, True, top, common))
        alive, j = 0, 1
        while True:
            alive = 0
            for w in range(planes):
                candidates[child, w] &= ~common[w]
                alive |= candidates[child, w]
            if alive == 0 or j > depth:
                break
            top = padded(sift(work, planes, marks[level, j], marks[level, j + 1], attribute, False, top, common))
            marks[child, j + 2] = top
            j += 1
        length = marks[level, depth + 1] - lo
        done += planes * (length // LANES + 4 * j + 8)
        if alive:
            level, entering, ways[child] = child, True, ways[level] * copies[attribute]
        else:
            retreat(stack, level)
        stopping = (
            done > budget
            or level + handed >= LEVELS - 2
            or top + length + LANES * (depth + 8) > work.shape[1]
            or (listing and filled + 2 * 64 * planes > len(stack.found))
        )

    for w in range(planes):
        rest = chosen[w]
        while rest:
            tally[1, 64 * w + lowest_bit(rest)] += totals[0]
            rest &= rest - 1
    return done, filled, handed


class Mmcs(ClauseSearch):
    def __init__(self, residual: Residual, requirements: Requirements, copies: np.ndarray | None = None) -> None:
        """For counting, each attribute may stand for several `copies` that hit the same clauses."""
        super().__init__(residual, requirements)
        self.copies = np.ones(residual.width, np.int64) if copies is None else copies

    def _kernel(self, stack: Stack, limit: int, tally: np.ndarray) -> Kernel:
        deepest = min(self.width, self.size) + LEVELS + LANES
        work = bits.aligned(self.planes, 6 * self.size + 2 * LEVELS * deepest)
        marks, sets = np.empty((LEVELS, deepest), np.int64), np.empty((2, self.planes), np.int64)
        scratch = tally, self.copies, work, marks, sets, *np.empty((2, LEVELS), np.int64)
        held = self.pool, self.size, self.wide, self.rules, stack
        return lambda subtree, budget, filled: search_mmcs(*held, subtree, limit, budget, filled, *scratch)
