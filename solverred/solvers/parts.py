"""Solving what presolve leaves as problems of their own, on fewer attributes.

If no attribute, fee or group links two sets of clauses, their minima add up. That turns a product of search trees into
a sum. The parts take turns, and the whole search hears of each gain at once, so a stop loses none of them.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, closing

from solverred.model import bits
from solverred.model.effort import MILLISECOND
from solverred.model.presolve import Residual
from solverred.model.requirements import Requirements
from solverred.solvers.search import Search, Steps
from solverred.solvers.turns import for_a_while

_TURN = 50 * MILLISECOND
"""Long enough that uniting the sets after a turn costs little beside it."""


class Parts:
    def __init__(self, search: Search, whole: Residual, pieces: list[tuple[Residual, Requirements]]) -> None:
        self._search, self._whole, self._tried = search, whole, 0
        self._is_exact = search.problem.store.complete
        """Whether the parts hold every requirement, so that the union of their reducts is a reduct."""
        self._parts = [(residual, Search(residual.as_problem(clauses))) for residual, clauses in pieces]

    @classmethod
    def independent(cls, search: Search) -> Parts | None:
        """The parts of the known clauses, or None if they hang together."""
        problem = search.problem
        presolved = Residual.of(problem.known, problem.constraints) if problem.known.clausal else None
        if presolved is None or len(pieces := presolved[0].parts(presolved[1])) < 2:
            return None
        return cls(search, presolved[0], pieces)

    @classmethod
    def undominated(cls, search: Search) -> Parts | None:
        """The one part that the domination rules leave, or None where they do not apply."""
        problem = search.problem
        applies = problem.is_sparse and not problem.constraints.coupled
        if not applies or (presolved := Residual.of(problem.known, problem.constraints)) is None:
            return None
        residual, clauses = presolved[0].undominated(presolved[1])
        return cls(search, residual, [(residual, clauses)] if len(clauses) else [])

    def steps(self, begin: Callable[[Search, int], None], steps_of: Callable[[Search], Steps]) -> Steps:
        """`begin` gives a part its first reduct.

        Unless the parts are exact, the search may be unfinished at the end.
        """
        search = self._search
        for residual, part in self._parts:
            begin(part, bits.mask_of(residual.local_members(search.best or 0)))
        for _, part in self._parts:
            part.solver, part.listener = search.solver, self._hear
        self._hear()
        with ExitStack() as running:
            waiting = [(part, running.enter_context(closing(steps_of(part)))) for _, part in self._parts]
            while waiting and not search.finished:
                part, steps = waiting.pop(0)
                asked_before = part.problem.effort
                spent = sum(for_a_while(part, steps, _TURN)) + part.problem.effort - asked_before
                waiting += [(part, steps)] * (spent >= _TURN and not part.finished)
                self._try_union()
                yield spent
        if not (self._is_exact or search.finished):
            search.repair(self._union())

    def _hear(self) -> None:
        search, parts = self._search, [part for _, part in self._parts]
        if any(part.finished and part.best is None for part in parts):
            search.raise_bound(search.upper)
        if self._is_exact and self._is_cheaper():
            search.keep(self._union())
        search.raise_bound(self._whole.base_cost + sum(part.bound for part in parts))

    def _try_union(self) -> None:
        if self._is_cheaper() and (union := self._union()) != self._tried:
            self._search.repair(union)
            self._tried = union

    def _is_cheaper(self) -> bool:
        total = self._whole.base_cost + sum(part.upper for _, part in self._parts)
        return total < self._search.upper and all(part.best is not None for _, part in self._parts)

    def _union(self) -> int:
        union = self._whole.forced
        for residual, part in self._parts:
            union |= bits.mask_of(residual.attributes[bits.members(part.best or 0)])
        return union
