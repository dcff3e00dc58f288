"""Good sets under a tolerance, found by how far each falls short.

A clause only says that a set fails, while a gauge says by how much, which guides a search far better. So this takes the
attribute that gains most until the set preserves. Then it keeps a set that is cheaper than the best reduct, and swaps
attributes in and out. One that has just left stays out for a few steps, so that the swaps do not go in circles.
"""

from __future__ import annotations

from collections import deque

import numpy as np

from solverred.model import bits
from solverred.model.effort import CALL
from solverred.model.problem import Problem
from solverred.solvers.greedy import prices_of
from solverred.solvers.search import Resources, Search, Steps

_TABU = 4
"""So many of the attributes that left last stay out."""
_WEIGHED = 3
"""The attribute to drop is the least missed of so many random members. That is quick, and keeps the search moving."""


class Swaps:
    @staticmethod
    def supports(problem: Problem) -> bool:
        return problem.oracle.gauge is not None

    def __init__(self, search: Search, resources: Resources) -> None:
        assert search.problem.oracle.gauge is not None
        self._search, self._gauge = search, search.problem.oracle.gauge
        self._prices = prices_of(search.constraints)
        self._random = np.random.default_rng(resources.seed)

    def cover(self, start: int) -> int | None:
        """Offer the greedy extension of a feasible set. Returns that reduct, or None at a dead end."""
        excess = self._gauge.excess(start)
        while excess > 0 and (offered := bits.members(self._search.constraints.open_to(start))):
            start, excess = self._with_best(start, excess, offered)
        return self._search.repair(start)

    def steps(self) -> Steps:
        search, constraints = self._search, self._search.constraints
        chosen = excess = 0
        left, newest, followed = deque[int](maxlen=_TABU), 0, None
        while not search.finished and search.best is not None:
            if followed != search.best:
                chosen = followed = search.best
                excess = self._gauge.excess(chosen)
            if constraints.cost(chosen) >= search.upper:
                free = chosen & ~constraints.required
                if not free:
                    return
                dropped, excess = self._least_missed(chosen, excess, bits.members(free & ~newest or free))
                chosen &= ~(1 << dropped)
                left.append(dropped)
            elif excess <= 0 and search.problem.preserves(chosen):
                search.offer(chosen)
            elif offered := bits.members(constraints.open_to(chosen) & ~bits.mask_of(left)):
                larger, excess = self._with_best(chosen, excess, offered)
                chosen, newest = larger, larger & ~chosen
            else:
                return
            yield 2 * CALL

    def _with_best(self, chosen: int, excess: int, offered: list[int]) -> tuple[int, int]:
        excesses = self._gauge.excesses(chosen, offered)
        best = int(np.argmax((excess - excesses) // self._gauge.grain / self._prices[offered]))
        return chosen | 1 << offered[best], int(excesses[best])

    def _least_missed(self, chosen: int, excess: int, among: list[int]) -> tuple[int, int]:
        among = self._random.permutation(among)[:_WEIGHED].tolist()
        excesses = np.array([self._gauge.excess(chosen & ~(1 << each)) for each in among])
        best = int(np.argmin((excesses - excess) // self._gauge.grain / self._prices[among]))
        return among[best], int(excesses[best])
