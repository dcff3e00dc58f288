"""Local search with clause weights, for a good upper bound where an exact search is slow to find one.

It keeps a set that is cheaper than the best reduct, and so leaves some clauses open. Each step adds the best attribute
of a random open clause, drops the attributes that are missed least, and makes the clauses that stay open weigh more.
The growing weights push it out of any local optimum (Gao et al., 2015). Each attribute's *score* is kept up to date:
the weight that it would close or, for a member, that it alone hits.
"""

from __future__ import annotations

import math

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.kernels.random import random_below
from solverred.model import bits
from solverred.model.effort import CALL, MILLISECOND
from solverred.model.incidence import Incidence
from solverred.model.presolve import Residual
from solverred.model.problem import Problem
from solverred.model.requirements import HANDFUL, Requirements
from solverred.solvers.search import Resources, Search, Steps

_FIRST_CLAUSES, _FIRST_CELLS = 1024, 1 << 22
"""Unless they are sparse, it starts with so many clauses, since each slows its steps. Its candidates bring more.
On a wide table it takes fewer, with so many cells in all."""
_STEP_EFFORT = 2_000_000
"""How long it searches before it lets others take a turn."""
_BEFORE_TWINS = 100 * MILLISECOND
"""After this effort it starts again without twins, through which a dropped attribute would return at once."""
_DROPPED_FOR_NEAR = 3
"""Dropping so many attributes from a failed candidate shows the clauses that its neighbours would break next."""
_FIRST_WEIGHT = 30
"""A clause starts this heavy, so that the first few rises in weight do not yet outweigh the number of clauses hit."""
_SAMPLED = 50
"""From a larger set, the attribute to drop is the best of so many random members (Cai, 2015)."""

# The kernel's `nodes` has a cell per attribute and per clause in each of these lines.
_SCORE = _WEIGHT = 0
_MOVED = _HITS = 1
"""The step at which an attribute last came or went, and how many members hit a clause."""
_BEST = _HITTERS = 2
"""Whether an attribute is in the last set that hit everything. For a clause, the XOR of the members that hit it."""
_LISTED, _PLACE = 3, 4
"""The members and, from `width` on, the open clauses; and where each node stands in its list."""
_MEMBERS, _OPEN, _STEP, _SPENT = range(4)
"""The cells of its `state`: where each list ends, the steps taken and the set's cost. The random generator follows."""


@inlined
def _relist(nodes: np.ndarray, state: np.ndarray, which: int, node: int, enters: bool) -> None:
    if enters:
        nodes[_LISTED, state[which]], nodes[_PLACE, node] = node, state[which]
        state[which] += 1
    else:
        state[which] -= 1
        last = nodes[_LISTED, state[which]]
        nodes[_LISTED, nodes[_PLACE, node]], nodes[_PLACE, last] = last, nodes[_PLACE, node]


@kernel
def _flip(
    neighbours: np.ndarray,
    starts: np.ndarray,
    costs: np.ndarray,
    nodes: np.ndarray,
    state: np.ndarray,
    attribute: int,
    change: int,
) -> int:
    """Add an attribute, with a `change` of 1, or drop it, with -1. Returns the work done."""
    score, work = nodes[_SCORE, attribute], 20 + 4 * (starts[attribute + 1] - starts[attribute])
    for clause in neighbours[starts[attribute] : starts[attribute + 1]]:
        others, weight = nodes[_HITS, clause] - (change < 0), change * nodes[_WEIGHT, clause]
        if others == 0:
            _relist(nodes, state, _OPEN, clause, change < 0)
            for other in neighbours[starts[clause] : starts[clause + 1]]:
                nodes[_SCORE, other] -= weight
            work += 10 + starts[clause + 1] - starts[clause]
        elif others == 1:
            nodes[_SCORE, nodes[_HITTERS, clause] ^ (attribute if change < 0 else 0)] -= weight
        nodes[_HITS, clause] += change
        nodes[_HITTERS, clause] ^= attribute
    nodes[_SCORE, attribute], nodes[_MOVED, attribute] = score, state[_STEP]
    state[_SPENT] += change * costs[attribute]
    _relist(nodes, state, _MEMBERS, attribute, change > 0)
    return work


@kernel
def _count_afresh(
    neighbours: np.ndarray, starts: np.ndarray, width: int, costs: np.ndarray, nodes: np.ndarray, state: np.ndarray
) -> None:
    """From the members and the weights, set all else."""
    count = state[_MEMBERS]
    state[_MEMBERS], state[_OPEN], state[_SPENT] = 0, width, 0
    for attribute in range(width):
        nodes[_SCORE, attribute] = 0
    for clause in range(width, len(starts) - 1):
        nodes[_HITS, clause], nodes[_HITTERS, clause] = 0, 0
        _relist(nodes, state, _OPEN, clause, True)
        for attribute in neighbours[starts[clause] : starts[clause + 1]]:
            nodes[_SCORE, attribute] += nodes[_WEIGHT, clause]
    for at in range(count):
        moved = nodes[_MOVED, nodes[_LISTED, at]]
        _flip(neighbours, starts, costs, nodes, state, nodes[_LISTED, at], 1)
        nodes[_MOVED, nodes[_LISTED, at]] = moved


@inlined
def _loss(costs: np.ndarray, nodes: np.ndarray, state: np.ndarray, attribute: int) -> float:
    """The fraction settles ties in favour of the attribute that has not moved for longest."""
    return (nodes[_SCORE, attribute] + nodes[_MOVED, attribute] / (state[_STEP] + 1.0)) / (costs[attribute] + 1e-9)


@inlined
def _least_missed(shared: np.ndarray, costs: np.ndarray, nodes: np.ndarray, state: np.ndarray, newest: int) -> int:
    """Among some random members, and those that the newest one has just relieved of a clause in `shared`."""
    count, dropped, least = state[_MEMBERS], newest, np.inf
    for at in range(min(count, _SAMPLED)):
        attribute = nodes[_LISTED, at if count <= _SAMPLED else random_below(state, count)]
        loss = _loss(costs, nodes, state, attribute)
        if attribute != newest and loss < least:
            dropped, least = attribute, loss
    for clause in shared:
        if count > _SAMPLED and nodes[_HITS, clause] == 2:
            attribute = nodes[_HITTERS, clause] ^ newest
            loss = _loss(costs, nodes, state, attribute)
            if loss < least:
                dropped, least = attribute, loss
    return dropped


@inlined
def _most_wanted(offered: np.ndarray, costs: np.ndarray, nodes: np.ndarray, state: np.ndarray, limit: int) -> int:
    added, most = -1, -np.inf
    for attribute in offered:
        gain = (nodes[_SCORE, attribute] - nodes[_MOVED, attribute] / (state[_STEP] + 1.0)) / (costs[attribute] + 1e-9)
        # An attribute that has just left may return only if nothing else can come.
        if state[_STEP] - nodes[_MOVED, attribute] <= 1 or costs[attribute] > limit:
            gain = -1.0 / (1 + gain)
        if gain > most:
            added, most = attribute, gain
    return added


@kernel
def _swap(
    neighbours: np.ndarray,
    starts: np.ndarray,
    width: int,
    costs: np.ndarray,
    nodes: np.ndarray,
    state: np.ndarray,
    limit: int,
    budget: int,
    goes_on: bool,
) -> tuple[int, bool]:
    """Step until the members hit every clause within `limit` and, if it `goes_on`, on to ever cheaper sets.

    Returns the work done, and whether `_BEST` holds a new set.
    """
    work, newest, found, has_dropped = 0, -1, False, False
    while limit >= 0:
        if state[_SPENT] > limit:
            shared = neighbours[starts[newest] : starts[newest + 1]] if newest >= 0 else neighbours[:0]
            dropped, has_dropped = _least_missed(shared, costs, nodes, state, newest), True
            work += 4 * min(state[_MEMBERS], _SAMPLED) + _flip(neighbours, starts, costs, nodes, state, dropped, -1)
            newest = -1 if dropped == newest else newest
        elif state[_OPEN] == width:
            for at in range(state[_MEMBERS] - 1, -1, -1):
                if nodes[_SCORE, nodes[_LISTED, at]] == 0:
                    work += _flip(neighbours, starts, costs, nodes, state, nodes[_LISTED, at], -1)
            for attribute in range(width):
                nodes[_BEST, attribute] = 0
            for at in range(state[_MEMBERS]):
                nodes[_BEST, nodes[_LISTED, at]] = 1
            work, newest, found, limit = work + width, -1, True, state[_SPENT] - 1 if goes_on else -1
        elif work > budget:
            break
        else:
            for at in range(width, state[_OPEN] if has_dropped else width):
                clause = nodes[_LISTED, at]
                nodes[_WEIGHT, clause] += 1
                for attribute in neighbours[starts[clause] : starts[clause + 1]]:
                    nodes[_SCORE, attribute] += 1
                work += 5 + starts[clause + 1] - starts[clause]
            clause = nodes[_LISTED, width + random_below(state, state[_OPEN] - width)]
            state[_STEP] += 1
            offered = neighbours[starts[clause] : starts[clause + 1]]
            newest, has_dropped = _most_wanted(offered, costs, nodes, state, limit), False
            work += 4 * len(offered) + _flip(neighbours, starts, costs, nodes, state, newest, 1)
    return work, found


class LocalSearch:
    @staticmethod
    def supports(problem: Problem) -> bool:
        return problem.known.clausal and not problem.constraints.coupled

    def __init__(self, search: Search, resources: Resources) -> None:
        self._search, self._seed = search, resources.seed

    def cover(self, start: int) -> None:
        """Offer a first superset of `start`. On sparse clauses this is far quicker than the greedy rule."""
        self._start(start)
        while self._search.best is None:
            self._step(goes_on=False)

    def steps(self) -> Steps:
        search = self._search
        if search.best is not None:
            yield self._start(search.best)
            patience = math.inf if search.problem.is_sparse else _BEFORE_TWINS  # presolve has removed those
            while not search.finished and search.upper > self._residual.base_cost:
                yield (effort := self._step(self._has_everything))
                patience -= effort
                if patience < 0:
                    patience = math.inf
                    yield self._start(search.best, without_twins=True)

    def _start(self, start: int, without_twins: bool = False) -> float:
        problem = self._search.problem
        known = problem.known if problem.is_sparse else problem.known.by_kind()[0].hardest(4 * _FIRST_CLAUSES)
        presolved = Residual.of(known, problem.constraints)
        assert presolved is not None
        self._residual, clauses = presolved
        if without_twins:
            self._residual = self._residual.within(problem.everything & ~self._residual.twins(problem))
        self._has_everything = problem.store.complete and len(known) == len(problem.known)
        if not problem.is_sparse and len(clauses) > (most := min(_FIRST_CLAUSES, 1 + _FIRST_CELLS // problem.width)):
            clauses, self._has_everything = clauses[:most], False
        members, width = self._residual.local_members(start), self._residual.width
        self._nodes, self._costs = np.zeros((5, width), np.int64), self._residual.costs
        self._nodes[_LISTED, : len(members)] = members
        self._state = np.array([len(members), 0, 1, 0, self._seed % (1 << 62)])
        self._clauses = bits.to_words([], width)
        return self._take(clauses.body)

    def _take(self, words: np.ndarray) -> float:
        local = self._residual.local(words)
        assert local.any(axis=1).all()  # the kernel must be able to pick from each
        self._clauses = np.concatenate((self._clauses, local))
        self._graph = Incidence.of(self._clauses, self._residual.width)
        self._nodes = np.concatenate((self._nodes, np.full((len(self._nodes), len(words)), _FIRST_WEIGHT)), axis=1)
        _count_afresh(*self._graph, self._costs, self._nodes, self._state)
        return 2 * CALL + 3 * len(self._graph.neighbours)

    def _step(self, goes_on: bool) -> float:
        checkpoint()
        residual = self._residual
        limit = self._search.upper - 1 - residual.base_cost
        work, found = _swap(*self._graph, self._costs, self._nodes, self._state, limit, _STEP_EFFORT, goes_on)
        if not found:
            return work + CALL / 2
        best = residual.forced | bits.mask_of(residual.attributes[self._nodes[_BEST, : residual.width] > 0])
        if self._has_everything:  # the kernel has pruned it too
            self._search.keep(best)
            return work + 5 * CALL
        return work + 5 * CALL + self._try(best)

    def _try(self, candidate: int) -> float:
        if len(broken := self._search.problem.broken(candidate)):
            lesson = broken.hardest(HANDFUL).as_clauses(candidate) + self._near(candidate).by_kind()[0]
            return self._take(lesson.broken_by(self._residual.forced).body)
        self._search.offer(candidate)
        return 0.0

    def _near(self, candidate: int) -> Requirements:
        """New requirements that `candidate` barely meets or breaks."""
        problem, attributes = self._search.problem, bits.members(candidate)
        knows_the_hardest = problem.store.complete or problem.store.sampled
        if knows_the_hardest or problem.oracle.listing is None or len(attributes) <= _DROPPED_FOR_NEAR:
            return problem.known[:0]
        dropped = bits.mask_of(
            attributes[(len(problem.known) + at) % len(attributes)] for at in range(_DROPPED_FOR_NEAR)
        )
        problem.store.learn(near := problem.oracle.broken(candidate & ~dropped))
        return near
