"""Hitting sets within a cost limit, by a Lagrangian bound: for wide tables, sparse clauses and large minima.

There, plain branching proves little, while the linear relaxation is nearly tight. Each node chooses one attribute, and
afterwards strikes it and is bounded again.
"""

from __future__ import annotations

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.model import bits
from solverred.model.presolve import Residual
from solverred.model.requirements import Requirements
from solverred.solvers.native.relaxation import (
    INFEASIBLE,
    NO_UNIT,
    ROOT,
    Levels,
    Node,
    Pool,
    inherit,
    length_of,
    separate,
    sweep,
)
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
from solverred.solvers.native.tree_search import FIRST, Kernel, TreeSearch

_ROOT_ROUNDS, _FIRST_ROUNDS, _ROUNDS = 40, 4, 2
"""Rounds of separation and sweeps. The root starts from nothing, a subtree from the root, a node from its parent."""
_SWEEPS, _LEAST_SWEEPS = 10, 2
"""A round has so many sweeps. After the second number, it ends if the shares themselves are within the limit."""
_AMPLE_SHARE = 0.5
"""For branching, a share counts up to this. A larger one would be chosen anyway."""
_HARDEST_PART, _LEAST_HARDEST = 64, 2
"""For branching, the hardest clauses of the pool are one block in so many, and no fewer than the second number."""
_TYPICAL_CLAUSES = 256
"""The penalty is scaled to the cheapest attributes of so many clauses."""


@inlined
def _bound(
    levels: Levels, node: Node, level: int, pool: Pool, stack: Stack, costs: np.ndarray, penalty: float, rounds: int
) -> tuple[int, float, int]:
    """Returns a unit, the room that the bound leaves, and the effort."""
    room, slack, effort = stack.room[level], 0.0, 0
    for round_ in range(rounds):
        # Half the nodes fall by the clauses that they inherit, so those go first.
        if round_ or not levels.counts[level]:
            count = levels.counts[level]
            unit, steps = separate(levels, node, level, pool, stack)
            effort += steps
            if unit != NO_UNIT or levels.counts[level] == count:
                return unit, slack, effort
        for done in range(1, _SWEEPS + 1):
            bound, spent = sweep(levels, node, level, penalty, costs)
            slack = room - bound + 1e-9 * (room + penalty) + 1e-6  # far above any rounding in the sums
            effort += length_of(levels, level) + 2 * node.candidates[-1]
            if slack < 0:
                return INFEASIBLE, slack, effort
            if done >= _LEAST_SWEEPS and spent < room:
                break
    return NO_UNIT, slack, effort


@inlined
def _branching_attribute(levels: Levels, node: Node, level: int, pool: Pool, stack: Stack, slack: float) -> int:
    """Strike the candidates whose reduced cost exceeds the slack, and return the best other, or `INFEASIBLE`.

    That is one with a share that is in many working clauses, since striking it raises the bound most. Working
    clauses come and go, so the pool's hardest count as well.
    """
    candidates, degrees, best, most = node.candidates[: node.candidates[-1]], node.loose, INFEASIBLE, -1.0
    for attribute in candidates:
        degrees[attribute] = 0
    for attribute in levels.members[level, : length_of(levels, level)]:
        degrees[attribute] += 1
    for attribute in candidates:
        share = min(levels.shares[level, attribute], _AMPLE_SHARE) + 1e-9
        score = degrees[attribute] * pool.promise[attribute] * share
        if node.reduced[attribute] > slack:
            strike(stack, level, int(attribute))
        elif score > most:
            best, most = attribute, score
    return best


@kernel
def _search_lagrangian(
    pool: Pool,
    penalty: float,
    rules: Rules,
    stack: Stack,
    levels: Levels,
    node: Node,
    subtree: np.ndarray,
    limit: int,
    budget: int,
) -> tuple[int, int, int]:
    """Search one subtree up to its first set. Returns the work done, how many it found, and the frontier's length."""
    planes, costs = len(stack.chosen), rules.costs
    start(stack, planes, rules, subtree, limit)
    level, source, done, filled, handed, stopping = 0, ROOT, 0, 0, 0, False
    while True:
        pick = INFEASIBLE
        if stopping:
            hand_back(stack, level, planes, handed)
            handed += 1
        elif stack.room[level] >= 0:
            keep_affordable(stack, level, planes, costs)
            done += 2 * length_of(levels, source) + len(costs)
            pick = inherit(levels, node, source, level, stack, costs)
        if pick == NO_UNIT:
            rounds = _FIRST_ROUNDS if source == ROOT else _ROUNDS
            pick, slack, effort = _bound(levels, node, level, pool, stack, costs, penalty, rounds)
            done += effort
            if pick == NO_UNIT and levels.counts[level]:
                pick = _branching_attribute(levels, node, level, pool, stack, slack)
            elif pick == NO_UNIT:
                filled, handed, stopping = 1, report(stack, level, planes, 0), True

        if pick >= 0:
            strike(stack, level, pick)
            descend(stack, level, planes, rules, pick)
            source, level = level, level + 1
            stopping = done > budget or level == LEVELS - 1
        elif level == 0:
            return done, filled, handed
        else:
            source = level = level - 1
            retreat(stack, level)


class LagrangianSearch(TreeSearch):
    """Also solves the relaxation at the root, which every subtree starts from."""

    pool: Pool

    def __init__(self, residual: Residual, requirements: Requirements, twins: int) -> None:
        """The `twins` are left out. They would split a share, and so hide it from the branching."""
        super().__init__(residual, requirements)
        self.candidates &= ~bits.mask_of(residual.local_members(twins))
        flags = bits.to_flags(self.pool.clauses[:_TYPICAL_CLAUSES], self.width)
        self.penalty = 0.5 * max(1.0, float(np.median(np.where(flags, self.rules.costs, np.inf).min(axis=1))))
        self._at_root = self._solve_root()

    def _solve_root(self) -> list[np.ndarray]:
        levels, node, costs = Levels.empty(self.width, self.size), Node.empty(self.width), self.rules.costs
        stack = new_stack(self.planes, FIRST)
        stack.chosen[:], stack.candidates[0], levels.shares[0] = 0, self.root[0, 1], 0
        for _ in range(_ROOT_ROUNDS):
            inherit(levels, node, 0, 0, stack, costs)
            separate(levels, node, 0, self.pool, stack)
            for _ in range(_SWEEPS):
                sweep(levels, node, 0, self.penalty, costs)
        return [each[0].copy() for each in levels]

    def _take(self, residual: Residual, requirements: Requirements) -> None:
        words = residual.local(requirements.hardest().body)
        words = np.concatenate((words, words[-1:].repeat(-len(words) % 64, axis=0)))
        holders = bits.transposed(words, self.width)
        if self.size:
            words, holders = np.vstack((self.pool.clauses, words)), np.hstack((self.pool.holders, holders))
        hardest = holders[:, : max(holders.shape[1] // _HARDEST_PART, _LEAST_HARDEST)]
        self.pool, self.size = Pool(words, holders, np.sqrt(bits.sizes_of(hardest) + 1.0)), len(words)

    def _kernel(self, stack: Stack, limit: int, tally: np.ndarray) -> Kernel:
        levels = Levels.empty(self.width, len(self._at_root[1]))
        for each, at_root in zip(levels, self._at_root, strict=True):
            each[ROOT] = at_root
        held = self.pool, self.penalty, self.rules, stack, levels, Node.empty(self.width)
        return lambda subtree, budget, filled: _search_lagrangian(*held, subtree, limit, budget)
