"""Solving independent parts apart.

If no attribute, fee or group links two sets of clauses, their minima add up. That turns a product of search trees into
a sum. The parts take turns, and their best sets are united as they improve, so a stop loses none of them.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace

from solverred.model.effort import MILLISECOND
from solverred.model.presolve import Residual
from solverred.model.problem import Problem
from solverred.solvers.search import Search, Steps
from solverred.solvers.turns import for_a_while

_TURN = 50 * MILLISECOND
"""Long enough that uniting the sets after a turn costs little beside it."""


def of(search: Search) -> list[Search]:
    """A search for each part of the known clauses, or none if they hang together.

    Each requires what presolve forced.
    """
    problem, constraints = search.problem, search.constraints
    presolved = Residual.of(problem.known, constraints) if problem.known.clausal else None
    if presolved is None or len(parts := presolved[0].parts(presolved[1])) < 2:
        return []
    forced, searches = presolved[0].forced, []
    for attributes, clauses in parts:
        others = problem.everything & ~attributes & ~forced
        part = Search(Problem.of(clauses, replace(constraints, required=forced, forbidden=others)))
        part.raise_bound(presolved[0].base_cost)
        part.repair(forced | (search.best or 0) & attributes)
        searches.append(part)
    return searches


def solve(search: Search, parts: list[Search], steps_of: Callable[[Search], Steps]) -> Steps:
    """Finish the parts. Their union may break requirements that were not known, so the search may not be finished."""
    with ExitStack() as running:
        waiting = [(part, running.enter_context(closing(steps_of(part)))) for part in parts]
        union = _Union(search, parts)
        while waiting and not search.finished:
            for part, steps in waiting:
                asked_before = part.problem.effort
                yield sum(for_a_while(part, steps, _TURN)) + part.problem.effort - asked_before
                union.update()
            waiting = [(part, steps) for part, steps in waiting if not part.finished]
        if not search.finished:
            search.repair(union.chosen)


class _Union:
    def __init__(self, search: Search, parts: list[Search]) -> None:
        self._search, self._parts = search, parts
        self._shared = search.constraints.cost(parts[0].constraints.required)
        self.chosen = 0

    def _total(self, costs: list[int]) -> int:
        return sum(costs) - (len(costs) - 1) * self._shared

    def update(self) -> None:
        search, parts = self._search, self._parts
        if any(part.finished and part.best is None for part in parts):
            search.raise_bound(search.upper)
        search.raise_bound(self._total([part.bound for part in parts]))
        chosen = 0
        for part in parts:
            chosen |= part.best or 0
        is_cheaper = (
            all(part.best is not None for part in parts) and self._total([p.upper for p in parts]) < search.upper
        )
        if is_cheaper and chosen != self.chosen:
            search.repair(chosen)
        self.chosen = chosen
