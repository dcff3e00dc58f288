"""The Lagrangian relaxation of a hitting-set problem, at each level of a search.

Give each open clause a *multiplier*, zero or more. An attribute's *reduced cost* is its cost less the multipliers of
its clauses. The sum of the multipliers and of the negative reduced costs is a lower bound, whatever the multipliers
are, so they need only be good, never optimal. A few sweeps of coordinate ascent on the augmented Lagrangian improve
those of the parent. They also give each attribute a fractional *share* from 0 to 1.

Few clauses have a multiplier, but which ones changes with every choice. So a level's *working* clauses are those of its
parent that have one, and those of the pool that the shares leave short. Finding the latter is called *separation*.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, load, lowest_bit, smaller, store, where
from solverred.model import bits
from solverred.solvers.native.stack import LEVELS, Stack

ROOT = LEVELS
"""The level that holds the relaxation of the whole problem, from which every subtree starts."""
NO_UNIT, INFEASIBLE = -1, -2
"""In place of a *unit*, the only candidate of some clause: there is no such clause, or one has no candidate."""
_WORKING_MEMBERS = 20_000
"""The working clauses have about so many members at most, so that a sweep stays in the cache."""
_WHOLE, _SHORT = 48, 45
"""Separation adds up shares in bytes. A whole share is the first number, and a clause is short below the second."""
_LEAST_SEPARATED, _SEPARATED_PART = 48, 4
"""It stops after so many clauses or, if that is more, after one for every so many working ones."""
_HARD_BLOCKS = 384
"""Once it has some working clause, it reads only so many blocks of 64. Easier clauses seldom raise the bound."""
_RUN = 64
"""It reads so many blocks for one attribute before the next, which suits the cache."""
_CANDIDATE, _CHOSEN = 1, 2


class Pool(NamedTuple):
    clauses: np.ndarray
    """A row of words for each. Their number is a multiple of 64."""
    holders: np.ndarray
    """A row of words for each attribute, with a bit for each clause that holds it."""
    promise: np.ndarray
    """For each attribute, a weight that grows with the number of hard clauses that hold it."""


class Levels(NamedTuple):
    """Per level, the working clauses as lists of their candidates. Clause `i` ends at `ends[level, i]` in `members`."""

    members: np.ndarray
    ends: np.ndarray
    multipliers: np.ndarray
    counts: np.ndarray
    shares: np.ndarray

    @classmethod
    def empty(cls, width: int, size: int) -> Levels:
        members, per_clause = (ROOT + 1, _WORKING_MEMBERS + width + 1), (ROOT + 1, min(size, _WORKING_MEMBERS))
        lists = np.empty(members, np.uint32), np.empty(per_clause, np.int64), np.empty(per_clause)
        return cls(*lists, np.zeros(ROOT + 1, np.int64), np.empty((ROOT + 1, width)))


class Node(NamedTuple):
    """What is known of the attributes at the current level."""

    candidates: np.ndarray
    """As a list, whose length is in the last cell."""
    roles: np.ndarray
    """Whether each is a candidate, chosen, or neither."""
    reduced: np.ndarray
    loose: np.ndarray
    """Each share before it is clipped."""
    support: np.ndarray
    """The attributes that are chosen or have a share, each with that share as a byte."""
    served: np.ndarray
    """For a run of blocks, each clause's sum of those bytes."""

    @classmethod
    def empty(cls, width: int) -> Node:
        lists = np.empty(width + 1, np.uint32), np.empty(width, np.uint8), np.empty(width), np.empty(width)
        return cls(*lists, np.empty((width + 1, 2), np.uint32), bits.aligned(_RUN, LANES).view(np.uint8))


@inlined
def length_of(levels: Levels, level: int) -> int:
    """How many members the working clauses have."""
    return levels.ends[level, levels.counts[level] - 1] if levels.counts[level] else 0


@inlined
def _list_attributes(levels: Levels, node: Node, source: int, level: int, stack: Stack, costs: np.ndarray) -> None:
    count = 0
    for attribute in range(len(costs)):
        node.roles[attribute] = 0
    for w in range(len(stack.chosen)):
        rest = stack.chosen[w]
        while rest:
            node.roles[64 * w + lowest_bit(rest)] = _CHOSEN
            rest &= rest - 1
        rest = stack.candidates[level, w]
        while rest:
            each = np.uint32(64 * w + lowest_bit(rest))
            node.candidates[count], node.roles[each], node.reduced[each] = each, _CANDIDATE, costs[each]
            levels.shares[level, each] = levels.shares[source, each]
            count, rest = count + 1, rest & rest - 1
    node.candidates[-1] = count


@kernel
def inherit(levels: Levels, node: Node, source: int, level: int, stack: Stack, costs: np.ndarray) -> int:
    """Copy the open clauses that have a multiplier, with the candidates that remain. Returns a unit."""
    _list_attributes(levels, node, source, level, stack, costs)
    given, members, roles = levels.members[source], levels.members[level], node.roles
    read, end, kept, unit = 0, 0, 0, NO_UNIT
    for clause in range(levels.counts[source]):
        begin, met, multiplier = end, 0, levels.multipliers[source, clause]
        first, read = read, levels.ends[source, clause]
        for attribute in given[first : read if multiplier else first]:
            members[np.uint64(end)] = attribute
            end, met = end + (roles[attribute] & _CANDIDATE), met | roles[attribute]
        if met & _CHOSEN or not multiplier:
            end = begin
            continue
        if end == begin:
            return INFEASIBLE
        unit = members[begin] if end == begin + 1 else unit
        for attribute in members[begin:end]:
            node.reduced[attribute] -= multiplier
        levels.ends[level, kept], levels.multipliers[level, kept] = end, multiplier
        kept += 1
    levels.counts[level] = kept
    return unit


@inlined
def _list_support(levels: Levels, node: Node, level: int, stack: Stack) -> int:
    """Returns its length. Without working clauses only the chosen attributes count, so any open clause is short."""
    support, used = node.support, 0
    for w in range(len(stack.chosen)):
        rest = stack.chosen[w]
        while rest:
            support[used, 0], support[used, 1] = 64 * w + lowest_bit(rest), _WHOLE
            used, rest = used + 1, rest & rest - 1
    for attribute in node.candidates[: node.candidates[-1] if levels.counts[level] else 0]:
        support[used, 0], support[used, 1] = attribute, int(levels.shares[level, attribute] * _WHOLE + 0.5)
        used += support[used, 1] > 0
    return used


@inlined
def _add_up_shares(pool: Pool, first: int, node: Node, used: int) -> None:
    """Fill `served` for a run of blocks, from the `first`."""
    blocks = np.uint64(min(_RUN, pool.holders.shape[1] - first))
    for block in range(blocks):
        store(node.served, block, 0, 0)
    for at in range(used):
        holders, share = pool.holders[node.support[at, 0], first:], node.support[at, 1]
        for block in range(blocks):
            served = load(node.served, block, 0)
            store(node.served, block, 0, smaller(where(holders[block], served + share, served), _WHOLE))


@kernel
def separate(levels: Levels, node: Node, level: int, pool: Pool, stack: Stack) -> tuple[int, int]:
    """Add some short clauses. A level that still has none has hit the whole pool. Returns a unit, and the effort."""
    members, count, end = levels.members[level], levels.counts[level], length_of(levels, level)
    used = _list_support(levels, node, level, stack)
    most = min(count + max(_LEAST_SEPARATED, count // _SEPARATED_PART), levels.ends.shape[1])
    block, short, unit, effort = -1, 0, NO_UNIT, 0
    while count < most and end < _WORKING_MEMBERS:
        if not short:
            if block + 1 == pool.holders.shape[1] or (count and block + 1 >= _HARD_BLOCKS):
                break
            block, effort = block + 1, effort + used // 2 + 4
            if block % _RUN == 0:
                _add_up_shares(pool, block, node, used)
            short = load(node.served, block % _RUN, 0) < _SHORT
            continue
        clause, begin, short = pool.clauses[64 * block + lowest_bit(short)], end, short & short - 1
        for w in range(len(clause)):
            rest = clause[w] & stack.candidates[level, w]
            while rest:
                members[end] = 64 * w + lowest_bit(rest)
                end, rest = end + 1, rest & rest - 1
        if end == begin:
            return INFEASIBLE, effort
        unit = members[begin] if end == begin + 1 else unit
        levels.ends[level, count], levels.multipliers[level, count] = end, 0.0
        count, effort = count + 1, effort + 4 * len(clause) + 2 * (end - begin)
    levels.counts[level] = count
    return unit, effort


@kernel
def sweep(levels: Levels, node: Node, level: int, penalty: float, costs: np.ndarray) -> tuple[float, float]:
    """Move each multiplier until its clause's shares add up to about 1. Returns the bound, and the shares' cost."""
    members, shares, candidates = levels.members[level], levels.shares[level], node.candidates[: node.candidates[-1]]
    reduced, loose, begin, bound, spent, ease = node.reduced, node.loose, 0, 0.0, 0.0, 1 / penalty
    for attribute in candidates:
        loose[attribute] = shares[attribute] - reduced[attribute] * ease
    for clause in range(levels.counts[level]):
        end, multiplier = levels.ends[level, clause], levels.multipliers[level, clause]
        lack, moving = 1.0, 1
        for at in range(np.uint64(begin), np.uint64(end)):
            share = loose[members[at]]
            lack -= min(max(share, 0.0), 1.0)
            moving += share > 0
        step = max(penalty * lack / moving, -multiplier)
        if step:
            for at in range(np.uint64(begin), np.uint64(end)):
                loose[members[at]] += step * ease
            levels.multipliers[level, clause] = multiplier + step
        bound += multiplier + step
        begin = end
    for attribute in candidates:
        reduced[attribute] = penalty * (shares[attribute] - loose[attribute])
        shares[attribute] = min(max(loose[attribute], 0.0), 1.0)
        bound += min(reduced[attribute], 0.0)
        spent += shares[attribute] * costs[attribute]
    return bound, spent
