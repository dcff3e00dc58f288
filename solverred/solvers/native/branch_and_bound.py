"""Hitting sets within a cost limit, by depth-first branch and bound.

Every answer holds an attribute of each open clause, so the search branches on the clause with the fewest candidates.
Most of the time goes into filtering clauses near the leaves, where a few dozen already refute almost every node. So a
level copies no more than `caps[picks left]` of them. Any subset of the clauses prunes soundly, and a set is reported
only after the whole pool has been read. Nothing is pruned for redundancy, so clauses may be learnt between subtrees. A
listing keeps only the minimal sets.
"""

from __future__ import annotations

import math

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, across_and, lane_numbers, load, lowest_bit, splat, where
from solverred.model import bits
from solverred.model.presolve import Residual
from solverred.model.requirements import Requirements
from solverred.solvers.native.clause_lists import gather, hit_counts, narrowest, padded, sift
from solverred.solvers.native.stack import (
    LEVELS,
    Rules,
    Stack,
    close,
    count_members,
    descend,
    first_member,
    hand_back,
    keep_affordable,
    report,
    retreat,
    start,
    strike,
)
from solverred.solvers.native.tree_search import ClauseSearch, Kernel

_PACKED = 4
"""How many open clauses the packing bound reads, per attribute. The longer ones rarely add to it."""
_LEAST_DENSITY, _MOST_DENSITY = 0.02, 0.9
"""The share of the clauses that a pick hits is clipped to this range, outside which the caps would be absurd."""
_BEST_ATTRIBUTES, _LEAST_COUNTED, _COUNTED_CELLS = 8, 256, 1 << 15
"""It is measured for so many attributes, on so many of the shortest clauses and about so many cells more."""
_SURVIVAL_ODDS = 400.0
"""The last level holds enough clauses that a wrong candidate passes them all once in so many nodes."""
_LEAST_CAP, _CAP_MARGIN, _LEVEL_MARGIN = 24.0, 1.5, 1.2
"""Lists that are too short cost far more than lists that are too long, hence a floor and two margins."""


@inlined
def _one_more_finishes(
    work: np.ndarray, planes: int, lo: int, hi: int, attribute: int, candidates: np.ndarray, level: int
) -> bool:
    """Whether some candidate lies in every clause that `attribute` misses."""
    plane, bit = attribute >> 6 if planes > 1 else 0, 1 << (attribute & 63)
    for w in range(planes):
        alive = candidates[level, w]
        at = lo
        while alive and at < hi:
            shared = splat(-1)
            stop = min(hi, at + 4 * LANES)
            while at < stop:
                shared = where((load(work, plane, at) & bit) == 0, shared & load(work, w, at), shared)
                at += LANES
            alive &= across_and(shared)
        if alive:
            return True
    return False


@inlined
def _pack(
    work: np.ndarray, planes: int, lo: int, hi: int, stack: Stack, level: int, costs: np.ndarray, spare: np.ndarray
) -> None:
    """Bound by dual ascent, and drop the candidates that the bound rules out.

    Each clause is charged the least cost that its candidates have to spare. With equal costs that packs disjoint
    clauses. `spare` has a cell per attribute, then the words of the attributes with nothing to spare.
    """
    candidates, width, room = stack.candidates, len(costs), stack.room[level]
    for attribute in range(width):
        spare[attribute] = costs[attribute]
    for w in range(planes):
        spare[width + w] = 0
    for at in range(lo, min(hi, lo + _PACKED * max(width, 64))):
        blocked = 0
        for w in range(planes):
            blocked |= work[w, at] & spare[width + w]
        if blocked:
            continue
        charge = room + 1
        for w in range(planes):
            rest = work[w, at] & candidates[level, w]
            while rest:
                charge = min(charge, spare[64 * w + lowest_bit(rest)])
                rest &= rest - 1
        room -= charge
        if room < 0:
            break
        for w in range(planes):
            rest = work[w, at] & candidates[level, w]
            while rest:
                attribute = 64 * w + lowest_bit(rest)
                spare[attribute] -= charge
                spare[width + w] |= rest & -rest if spare[attribute] == 0 else 0
                rest &= rest - 1
    for w in range(planes):
        rest = candidates[level, w]
        while rest:
            if spare[64 * w + lowest_bit(rest)] > room:
                candidates[level, w] ^= rest & -rest
            rest &= rest - 1


@inlined
def _is_minimal(pool: np.ndarray, size: int, planes: int, chosen: np.ndarray) -> bool:
    for w in range(planes):
        idle, at = chosen[w], 0
        while idle and at < size:
            alone = (hit_counts(pool, planes, at, chosen) == 1) & (lane_numbers(at) < size)
            while alone:
                idle &= ~pool[w, at + lowest_bit(alone)]
                alone &= alone - 1
            at += LANES
        if idle:
            return False
    return True


@kernel
def _branch_and_bound(
    pool: np.ndarray,
    size: int,
    wide: bool | None,
    rules: Rules,
    stack: Stack,
    subtree: np.ndarray,
    limit: int,
    budget: int,
    filled: int,
    work: np.ndarray,
    marks: np.ndarray,
    caps: np.ndarray,
    spare: np.ndarray,
) -> tuple[int, int, int]:
    """Search one subtree. Returns the work done, how far `stack.found` is filled, and the length of the frontier.

    A level's open clauses are `work[:, marks[level, 0]:marks[level, 1]]`; `marks[level, 2]` says there may be more.
    """
    planes = 1 if wide is None else pool.shape[0]  # a constant for the compiler when `wide` is None
    candidates, branch, costs = stack.candidates, stack.branch, rules.costs
    weighted = costs[0] != costs[len(costs) - 1]
    start(stack, planes, rules, subtree, limit)
    marks[0, 0], marks[0, 1], marks[0, 2] = 0, 0, 1
    level, done, handed, stopping, entering = 0, 0, 0, False, True
    while True:
        lo, hi, room = marks[level, 0], marks[level, 1], stack.room[level]
        if entering:
            entering = False
            keep_affordable(stack, level, planes, costs)
            close(stack, level, planes)
            cheapest = first_member(candidates, level, planes)
            left = 0 if cheapest < 0 else min(room // costs[cheapest], LEVELS) if costs[cheapest] else LEVELS
            if level > 0:
                above = marks[level - 1, 0]
                reach = min(marks[level - 1, 1], above + caps[min(left + 1, LEVELS)])
                hi = sift(work, planes, above, reach, stack.picks[level - 1], False, lo, spare)
                marks[level, 2] = marks[level - 1, 2] or reach < marks[level - 1, 1]
                done += planes * ((reach - above) // LANES + 8)
            if hi == lo and marks[level, 2]:
                hi, read = gather(pool, size, planes, stack.chosen, 0, caps[left] if left else 1, work, lo)
                marks[level, 2] = read < size
                done += planes * read // LANES
            marks[level, 1] = hi
            if hi == lo and room >= 0:
                if len(stack.found) == 1 or _is_minimal(pool, size, planes, stack.chosen):
                    handed = report(stack, level, planes, filled)
                    filled += 1
                done += planes * size // LANES
            elif left > 0:
                fewest, at = narrowest(work, planes, lo, hi, candidates, level)
                if fewest > 1 and left > 2 and (weighted or fewest * left <= count_members(candidates, level, planes)):
                    _pack(work, planes, lo, hi, stack, level, costs, spare)
                    done += planes * (min(hi - lo, _PACKED * max(len(costs), 64)) + 128)
                for w in range(planes):
                    branch[level, w] = work[w, at] & candidates[level, w]
            stopping = filled == len(stack.found) or (
                level > 0 and (done > budget or level == LEVELS - 1 or hi + size + 4 * LANES > work.shape[1])
            )

        attribute = first_member(branch, level, planes)
        if attribute >= 0 and stopping:
            hand_back(stack, level, planes, handed)
            handed += 1
        while attribute >= 0 and not stopping:
            cheapest = costs[first_member(candidates, level, planes)]
            if room - costs[attribute] >= 2 * cheapest:
                break
            if _one_more_finishes(work, planes, lo, hi, attribute, candidates, level):
                break
            done += 3 * planes
            strike(stack, level, attribute)
            attribute = first_member(branch, level, planes)
        if attribute < 0 or stopping:
            if level == 0:
                return done, filled, handed
            level -= 1
            retreat(stack, level)
        else:
            strike(stack, level, attribute)
            descend(stack, level, planes, rules, attribute)
            level, entering = level + 1, True
            marks[level, 0] = padded(hi)


class BranchAndBound(ClauseSearch):
    def __init__(self, residual: Residual, requirements: Requirements) -> None:
        super().__init__(residual, requirements)
        # A pick leaves a share `1 - density` of the clauses open, so each level needs that many more than the next.
        # The search spends its time on the attributes that hit most, so theirs is the density that counts.
        hardest = self.pool[:, : min(self.size, _LEAST_COUNTED + _COUNTED_CELLS // self.width)].T
        density = float(np.sort(bits.to_flags(hardest, self.width).mean(axis=0))[-_BEST_ATTRIBUTES:].mean())
        density = min(max(density, _LEAST_DENSITY), _MOST_DENSITY)
        last = max(_LEAST_CAP, math.log(_SURVIVAL_ODDS * self.width) / -math.log(density))
        lengths = _CAP_MARGIN * last * (_LEVEL_MARGIN / (1 - density)) ** np.arange(-1.0, LEVELS)
        self.caps = (np.minimum(lengths, 1e9).astype(np.int64) + LANES) & -LANES

    def _kernel(self, stack: Stack, limit: int, tally: np.ndarray) -> Kernel:
        work = bits.aligned(self.planes, 4 * self.size + 2 * LANES * LEVELS)
        scratch = work, np.empty((LEVELS, 3), np.int64), self.caps, np.empty(self.width + self.planes, np.int64)
        held = self.pool, self.size, self.wide, self.rules, stack
        return lambda subtree, budget, filled: _branch_and_bound(*held, subtree, limit, budget, filled, *scratch)
