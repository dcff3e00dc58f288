"""The native back end under a tolerance on blocks: iterative deepening on cost, over the tree of subsets."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from solverred.model import bits
from solverred.model.effort import CALL
from solverred.model.oracle import ImpurityLimit
from solverred.model.presolve import Residual
from solverred.model.problem import Problem
from solverred.solvers.native.refinement import RefinementSearch
from solverred.solvers.native.schedule import Schedule, next_limit
from solverred.solvers.native.sieve import CLAUSES_PER_ROW, Sieve
from solverred.solvers.native.tree_search import FIRST
from solverred.solvers.native.workers import Workers
from solverred.solvers.search import Resources, Search, Steps

_SIEVE_SHARE = 1
"""The sieve is built once that costs at most so many times what the next round will."""
_JUDGED = 8
"""Attributes are ordered by how well they stand in for so many members of the best reduct."""
_sieves = WeakKeyDictionary[ImpurityLimit, Sieve]()
"""A sieve is kept with its limit, so that the search among ties finds it ready."""


class Subsets:
    @staticmethod
    def supports(problem: Problem) -> bool:
        return problem.oracle.impurity_limit is not None and problem.constraints.own is None

    def __init__(self, search: Search, resources: Resources, deepen: bool = True) -> None:
        """`deepen` is as for `Native`."""
        assert search.problem.oracle.impurity_limit is not None
        self._search, self._resources, self._deepen = search, resources, deepen
        self._limit = search.problem.oracle.impurity_limit

    def steps(self) -> Steps:
        search, problem, workers = self._search, self._search.problem, Workers(self._resources)
        presolved = Residual.of(problem.known, problem.constraints)
        search.raise_bound(search.upper if presolved is None else presolved[0].base_cost)
        if presolved is None or search.finished:
            return
        residual = self._best_first(presolved[0])
        if self._limit.excess(residual.forced) <= 0:
            self._try(residual.forced)
        if search.finished or not residual.width:
            search.raise_bound(search.upper)
            return
        tree = RefinementSearch(residual, presolved[1], self._limit)
        yield (spent := 20 * CALL)
        sieve_cost = 0 if self._limit in _sieves else self._limit.groups.members_cost()
        size = max((search.best or 0).bit_count(), 1)
        # The ratio between the numbers of subsets in two rounds.
        growth = max(residual.width / size - 1, 1) if self._deepen else 1
        while not search.finished:
            limit = next_limit(search, residual, False) if self._deepen else search.upper - 1
            schedule = Schedule(tree, limit - residual.base_cost, FIRST, workers)
            with closing(iter(schedule)) as outcomes:
                for outcome in outcomes:
                    for candidate in bits.to_masks(residual.original(outcome.found)) if len(outcome.found) else ():
                        self._try(candidate)
                    spent += outcome.work + 3 * CALL
                    yield outcome.work + 3 * CALL
                    schedule.limit = min(schedule.limit, search.upper - 1 - residual.base_cost)
                    if search.bound > residual.base_cost + schedule.limit:
                        break
                    if sieve_cost < _SIEVE_SHARE * growth * spent:
                        schedule.tree = tree = tree.through(self._sieve(residual.forced).within(residual))
                        sieve_cost = np.inf
                else:
                    search.raise_bound(residual.base_cost + schedule.limit + 1)

    def _sieve(self, forced: int) -> Sieve:
        if self._limit not in _sieves:
            groups, width = self._limit.groups, self._search.problem.width
            members = groups.members_broken(forced, CLAUSES_PER_ROW)
            _sieves[self._limit] = Sieve.of(members, groups.no_groups().weights, width)
        return _sieves[self._limit]

    def _try(self, candidate: int) -> None:
        if self._search.problem.preserves(candidate):
            self._search.offer(candidate)

    def _best_first(self, residual: Residual) -> Residual:
        """With the useful attributes first, good sets come early, and the useless suffixes end levels soon."""
        best, attributes = self._search.best or 0, residual.attributes
        members = bits.members(best & ~residual.forced)
        missed = np.array([self._limit.excess(best & ~(1 << member)) for member in members], np.int64)
        shortfalls = np.zeros(len(attributes))
        for member in np.array(members, np.int64)[missed.argsort(kind="stable")[:_JUDGED]].tolist():
            shortfalls += self._limit.excesses(best & ~(1 << member), attributes.tolist()) // self._limit.grain
        shortfalls[residual.numbers[members]] = shortfalls.min(initial=0) - missed // self._limit.grain - 1
        return replace(residual, attributes=attributes[np.lexsort((shortfalls, residual.costs))])
