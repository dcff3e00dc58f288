"""Hitting sets within a cost limit, bounded by the linear relaxation: for sparse clauses and large minima.

Give each open clause a price, zero or more. An attribute's *reduced cost* is its cost less the prices of its clauses.
Then the sum of the prices and of the negative reduced costs is a lower bound, whatever the prices are, so they need
only be good, never optimal. A few sweeps of coordinate ascent on the augmented Lagrangian improve those of the parent.
They also give each attribute a *share* from 0 to 1, and the search branches on the largest.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import lowest_bit
from solverred.solvers.native.levels import (
    LEVELS,
    Rules,
    Stack,
    descend,
    hand_back,
    keep_affordable,
    report,
    retreat,
    start,
    strike,
)
from solverred.solvers.native.lists import gather

REFILL = 64


class Relaxation(NamedTuple):
    """Per level, the open clauses as lists of their candidates. Clause `i` ends at `ends[level, i]` in `members`."""

    members: np.ndarray
    ends: np.ndarray
    prices: np.ndarray
    counts: np.ndarray
    shares: np.ndarray
    reduced: np.ndarray
    """Per attribute at the current level: its reduced cost, its share before it is clipped, and whether it is open."""


@inlined
def _load(relaxation: Relaxation, level: int, clauses: np.ndarray, count: int, stack: Stack) -> None:
    """Make the clauses that the chosen attributes miss the level's own."""
    end = kept = 0
    for clause in range(count):
        hit, begin = 0, end
        for w in range(len(stack.chosen)):
            hit |= clauses[w, clause] & stack.chosen[w]
            rest = clauses[w, clause] & stack.candidates[level, w]
            while rest:
                relaxation.members[level, end] = 64 * w + lowest_bit(rest)
                end += 1
                rest &= rest - 1
        end = begin if hit else end
        relaxation.ends[level, kept], relaxation.prices[level, kept] = end, relaxation.prices[level, clause]
        kept += hit == 0
    relaxation.counts[level] = kept


@inlined
def _narrow(relaxation: Relaxation, source: int, level: int, pick: int, stack: Stack, costs: np.ndarray) -> int:
    """Copy the clauses that `pick` misses, with the candidates that remain, and work out the reduced costs.

    Returns the only candidate of some clause, or -1 if there is no such clause, or -2 if one has none.
    """
    members, reduced = relaxation.members, relaxation.reduced
    for attribute in range(len(costs)):
        reduced[0, attribute] = costs[attribute]
        reduced[2, attribute] = stack.candidates[level, attribute >> 6] >> (attribute & 63) & 1
        relaxation.shares[level, attribute] = relaxation.shares[source, attribute] * reduced[2, attribute]
    read, end, kept, forced = 0, 0, 0, -1
    for clause in range(relaxation.counts[source]):
        begin, hit, price = end, False, relaxation.prices[source, clause]
        for at in range(np.uint64(read), np.uint64(relaxation.ends[source, clause])):
            attribute = members[source, at]
            members[level, np.uint64(end)] = attribute
            end += reduced[2, attribute] > 0
            hit |= attribute == pick
        read = relaxation.ends[source, clause]
        if hit:
            end = begin
            continue
        if end == begin:
            return -2
        forced = members[level, begin] if end == begin + 1 else forced
        for at in range(np.uint64(begin), np.uint64(end if price else begin)):
            reduced[0, members[level, at]] -= price
        relaxation.ends[level, kept], relaxation.prices[level, kept] = end, price
        kept += 1
    relaxation.counts[level] = kept
    return forced


@inlined
def _sweep(relaxation: Relaxation, level: int, stiffness: float, costs: np.ndarray) -> tuple[float, float]:
    """Move each price until its clause's shares add up to about 1. Returns the bound, and what the shares cost."""
    members, shares, reduced = relaxation.members[level], relaxation.shares[level], relaxation.reduced
    loose, begin, bound, spent = reduced[1], 0, 0.0, 0.0
    for attribute in range(len(costs)):
        loose[attribute] = shares[attribute] - reduced[0, attribute] / stiffness
    for clause in range(relaxation.counts[level]):
        end, price = relaxation.ends[level, clause], relaxation.prices[level, clause]
        lack, moving = 1.0, 1
        for at in range(np.uint64(begin), np.uint64(end)):
            share = loose[members[at]]
            lack -= min(max(share, 0.0), 1.0)
            moving += share > 0
        step = max(stiffness * lack / moving, -price)
        if step:
            for at in range(np.uint64(begin), np.uint64(end)):
                loose[members[at]] += step / stiffness
            relaxation.prices[level, clause] = price + step
        bound += price + step
        begin = end
    for attribute in range(len(costs)):
        reduced[0, attribute] = stiffness * (shares[attribute] - loose[attribute])
        shares[attribute] = min(max(loose[attribute], 0.0), 1.0) * reduced[2, attribute]
        bound += min(reduced[0, attribute], 0.0) * reduced[2, attribute]
        spent += shares[attribute] * costs[attribute]
    return bound, spent


@kernel
def walk_priced(
    pool: np.ndarray,
    size: int,
    working: np.ndarray,
    prices: np.ndarray,
    shares: np.ndarray,
    stiffness: float,
    sweeps: int,
    rules: Rules,
    stack: Stack,
    task: np.ndarray,
    limit: int,
    budget: int,
    relaxation: Relaxation,
    spare: np.ndarray,
) -> tuple[int, int, int]:
    """Walk one task up to its first set. Returns the work done, how many sets it found, and the frontier's length.

    The bound reads only the `working` clauses, starting from these `prices` and `shares`; once they are all hit, it
    takes more from the pool.
    """
    planes, costs, reduced = len(stack.chosen), rules.costs, relaxation.reduced
    start(stack, planes, rules, task, limit)
    for clause in range(len(prices)):
        relaxation.prices[0, clause] = prices[clause]
    for attribute in range(len(costs)):
        relaxation.shares[0, attribute] = shares[attribute]
    _load(relaxation, 0, working, len(prices), stack)
    level, source, pick, done, filled, handed, stopping = 0, 0, -1, len(prices) * planes, 0, 0, False
    patience = 4 * sweeps
    while True:
        room, best = stack.room[level], -2
        if stopping:
            hand_back(stack, level, planes, handed)
            handed += 1
        elif room >= 0:
            keep_affordable(stack, level, planes, costs)
            best = _narrow(relaxation, source, level, pick, stack, costs)
            if best == -1 and relaxation.counts[level] == 0:
                end, read = gather(pool, size, planes, stack.chosen, 0, REFILL, spare, 0)
                done += planes * read // 8
                for clause in range(end):
                    relaxation.prices[level, clause] = 0
                _load(relaxation, level, spare, end, stack)
                best = _narrow(relaxation, level, level, -1, stack, costs) if end else -2
                if end == 0:
                    filled, handed, stopping = 1, report(stack, level, planes, 0), True
            length = len(costs) + (relaxation.ends[level, relaxation.counts[level] - 1] if best > -2 else 0)
            done += 2 * length

        if best == -1:
            ceiling = room + 1e-9 * (room + stiffness) + 1e-6  # far above any rounding in the sums
            for sweep in range(patience):
                bound, spent = _sweep(relaxation, level, stiffness, costs)
                done += length
                if bound > ceiling or (4 * sweep >= patience and spent < room and 2 * spent - bound < room):
                    break
            for attribute in range(len(costs)):
                if reduced[2, attribute]:
                    if bound + max(reduced[0, attribute], 0.0) > ceiling:
                        strike(stack, level, attribute)
                    elif best < 0 or reduced[1, attribute] > reduced[1, best]:
                        best = attribute

        if best >= 0:
            strike(stack, level, best)
            descend(stack, level, planes, rules, best)
            source, pick, level = level, best, level + 1
            stopping = done > budget or level == LEVELS - 1
        elif level == 0:
            return done, filled, handed
        else:
            level -= 1
            retreat(stack, level)
            source, pick = level, -1
        patience = sweeps
