"""Hitting sets within a cost limit, bounded by Lagrangian relaxation: for sparse clauses and large minima.

There, plain branching proves little, while the linear relaxation is nearly tight. Give each open clause a *multiplier*,
zero or more. An attribute's *reduced cost* is its cost less the multipliers of its clauses. The sum of the multipliers
and of the negative reduced costs is a lower bound, whatever the multipliers are, so they need only be good, never
optimal. A few sweeps of coordinate ascent on the augmented Lagrangian improve those of the parent. They also give each
attribute a fractional *share* from 0 to 1, and the search branches on the largest.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, lowest_bit
from solverred.model import bits
from solverred.model.presolve import Residual
from solverred.model.requirements import Requirements
from solverred.solvers.native.clause_lists import gather
from solverred.solvers.native.stack import (
    LEVELS,
    Rules,
    Stack,
    descend,
    hand_back,
    keep_affordable,
    new_stack,
    report,
    retreat,
    start,
    strike,
)
from solverred.solvers.native.tree_search import FIRST, ClauseSearch, Kernel

REFILL = 64
"""Once the working clauses are all hit, so many more are taken from the pool."""
_MOST_WEIGHED, _MOST_WEIGHED_CELLS = 5000, 8_000_000
"""The working clauses are picked from so many of the shortest, or fewer where the table is wide."""
_WORKING_MEMBERS = 20_000
"""The working clauses have about so many members in all, so that a sweep stays in the cache."""
_PICKING_ROUNDS = 4
_ROOT_SWEEPS, _SWEEPS = 120, 10
"""The root starts from nothing. Any other node starts from its parent's multipliers, and needs few sweeps."""
_TYPICAL_CLAUSES = 256
"""The penalty is scaled to the cheapest attributes of so many clauses."""


class Relaxation(NamedTuple):
    """Per level, the open clauses as lists of their candidates. Clause `i` ends at `ends[level, i]` in `members`."""

    members: np.ndarray
    ends: np.ndarray
    multipliers: np.ndarray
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
        relaxation.ends[level, kept], relaxation.multipliers[level, kept] = end, relaxation.multipliers[level, clause]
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
        begin, hit, multiplier = end, False, relaxation.multipliers[source, clause]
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
        for at in range(np.uint64(begin), np.uint64(end if multiplier else begin)):
            reduced[0, members[level, at]] -= multiplier
        relaxation.ends[level, kept], relaxation.multipliers[level, kept] = end, multiplier
        kept += 1
    relaxation.counts[level] = kept
    return forced


@inlined
def _sweep(relaxation: Relaxation, level: int, penalty: float, costs: np.ndarray) -> tuple[float, float]:
    """Move each multiplier until its clause's shares add up to about 1. Returns the bound, and the shares' cost."""
    members, shares, reduced = relaxation.members[level], relaxation.shares[level], relaxation.reduced
    loose, begin, bound, spent = reduced[1], 0, 0.0, 0.0
    for attribute in range(len(costs)):
        loose[attribute] = shares[attribute] - reduced[0, attribute] / penalty
    for clause in range(relaxation.counts[level]):
        end, multiplier = relaxation.ends[level, clause], relaxation.multipliers[level, clause]
        lack, moving = 1.0, 1
        for at in range(np.uint64(begin), np.uint64(end)):
            share = loose[members[at]]
            lack -= min(max(share, 0.0), 1.0)
            moving += share > 0
        step = max(penalty * lack / moving, -multiplier)
        if step:
            for at in range(np.uint64(begin), np.uint64(end)):
                loose[members[at]] += step / penalty
            relaxation.multipliers[level, clause] = multiplier + step
        bound += multiplier + step
        begin = end
    for attribute in range(len(costs)):
        reduced[0, attribute] = penalty * (shares[attribute] - loose[attribute])
        shares[attribute] = min(max(loose[attribute], 0.0), 1.0) * reduced[2, attribute]
        bound += min(reduced[0, attribute], 0.0) * reduced[2, attribute]
        spent += shares[attribute] * costs[attribute]
    return bound, spent


@kernel
def _search_lagrangian(
    pool: np.ndarray,
    size: int,
    working: np.ndarray,
    multipliers: np.ndarray,
    shares: np.ndarray,
    penalty: float,
    sweeps: int,
    rules: Rules,
    stack: Stack,
    subtree: np.ndarray,
    limit: int,
    budget: int,
    relaxation: Relaxation,
    spare: np.ndarray,
) -> tuple[int, int, int]:
    """Search one subtree up to its first set. Returns the work done, how many sets it found, and the frontier's length.

    The bound reads only the `working` clauses, starting from these `multipliers` and `shares`; once they are all hit,
    it takes more from the pool.
    """
    planes, costs, reduced = len(stack.chosen), rules.costs, relaxation.reduced
    start(stack, planes, rules, subtree, limit)
    for clause in range(len(multipliers)):
        relaxation.multipliers[0, clause] = multipliers[clause]
    for attribute in range(len(costs)):
        relaxation.shares[0, attribute] = shares[attribute]
    _load(relaxation, 0, working, len(multipliers), stack)
    level, source, pick, done, filled, handed, stopping = 0, 0, -1, len(multipliers) * planes, 0, 0, False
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
                    relaxation.multipliers[level, clause] = 0
                _load(relaxation, level, spare, end, stack)
                best = _narrow(relaxation, level, level, -1, stack, costs) if end else -2
                if end == 0:
                    filled, handed, stopping = 1, report(stack, level, planes, 0), True
            length = len(costs) + (relaxation.ends[level, relaxation.counts[level] - 1] if best > -2 else 0)
            done += 2 * length

        if best == -1:
            ceiling = room + 1e-9 * (room + penalty) + 1e-6  # far above any rounding in the sums
            for sweep in range(patience):
                bound, spent = _sweep(relaxation, level, penalty, costs)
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


class LagrangianSearch(ClauseSearch):
    """Also solves the relaxation at the root, whose multipliers every subtree starts from."""

    def __init__(self, residual: Residual, requirements: Requirements) -> None:
        super().__init__(residual, requirements)
        weighed = self.pool[:, : min(self.size, _MOST_WEIGHED, 1 + _MOST_WEIGHED_CELLS // self.width)].T
        flags = bits.to_flags(weighed, self.width)
        cheapest = np.where(flags[:_TYPICAL_CLAUSES], self.rules.costs, np.inf).min(axis=1)
        self.penalty = 0.5 * max(1.0, float(np.median(cheapest)))
        self.shares, multipliers, order = np.zeros(self.width), np.zeros(len(weighed)), np.arange(len(weighed))
        members, starts = bits.to_members(weighed)
        for _ in range(_PICKING_ROUNDS):  # each round keeps the clauses that the last one's shares serve worst
            order = order[: max(1, np.searchsorted(self.sizes[order].cumsum(), _WORKING_MEMBERS))]
            self.working, self.multipliers = bits.by_planes(weighed[order]), multipliers[order]
            self._solve_root()
            multipliers[:] = 0
            multipliers[order] = self.multipliers
            served = np.diff(np.append(0, self.shares[members].cumsum())[starts])
            order = np.argsort(np.where(multipliers > 0, 0, served), kind="stable")

    def _solve_root(self) -> None:
        """A budget of nothing stops the kernel after its first node."""
        relaxation, spare = self._workspace()
        held = self.pool, self.size, self.working, self.multipliers, self.shares, self.penalty, _ROOT_SWEEPS, self.rules
        _search_lagrangian(*held, new_stack(self.planes, FIRST), self.root[0], 1 << 60, 0, relaxation, spare)
        self.multipliers = relaxation.multipliers[0, : len(self.multipliers)].copy()
        self.shares = relaxation.shares[0].copy()

    def _workspace(self) -> tuple[Relaxation, np.ndarray]:
        clauses = max(len(self.multipliers), REFILL + LANES)
        members = np.empty((LEVELS, _WORKING_MEMBERS + (REFILL + LANES + 1) * int(self.sizes[-1])), np.uint32)
        per_clause = np.empty((LEVELS, clauses), np.int64), np.empty((LEVELS, clauses)), np.empty(LEVELS, np.int64)
        relaxation = Relaxation(members, *per_clause, np.empty((LEVELS, self.width)), np.empty((3, self.width)))
        return relaxation, bits.aligned(self.planes, REFILL + 2 * LANES)

    def _kernel(self, stack: Stack, limit: int, tally: np.ndarray) -> Kernel:
        scratch = self._workspace()
        held = self.pool, self.size, self.working, self.multipliers, self.shares, self.penalty, _SWEEPS, self.rules
        return lambda subtree, budget, filled: _search_lagrangian(*held, stack, subtree, limit, budget, *scratch)
