"""A PySAT solver that follows a formulation, and works in slices so that it can be stopped.

MiniSat starts, since most questions are easy and it answers those soonest. CaDiCaL takes over at the first that is not.
"""

from __future__ import annotations

import math
from collections.abc import Generator, Sequence
from functools import partial
from typing import Self

from pysat.solvers import Cadical153, Minisat22

from solverred.common.clock import checkpoint, interruptibly
from solverred.model.cnf import Cnf
from solverred.model.effort import CALL, MILLISECOND
from solverred.model.formulation import Formulation

_FIRST_CONFLICTS, _EASY = 2000, 200 * MILLISECOND
"""The first slice has so many conflicts. A question is easy if it takes no more than this effort."""
_SLICE = 150 * MILLISECOND
"""Nothing can interrupt CaDiCaL, so a slice has the conflicts that take about this effort."""
_PROPAGATION, _CONFLICT, _CADICAL_FACTOR = 35, 10_000, 2.5
"""The effort of MiniSat's steps. CaDiCaL's cost more, with the simplifying that it does between them."""


class SatEngine:
    def __init__(self, formulation: Formulation) -> None:
        self._cnf, self._width = Cnf(formulation), formulation.width
        self.solver, self.effort = Minisat22(), 0.0
        self._slice = _FIRST_CONFLICTS
        self._clauses: list[list[int]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.solver.delete()

    @property
    def _is_hard(self) -> bool:
        return isinstance(self.solver, Cadical153)

    def update(self) -> None:
        self.solver.append_formula(new := self._cnf.new_clauses())
        self._clauses += new

    def solve(self, assumptions: Sequence[int], conflicts: float = math.inf) -> Generator[float, None, bool | None]:
        """Yields the effort of each slice, and returns the answer.

        None means that so many conflicts did not settle it.
        """
        self.update()
        answer, before = None, self.effort
        while answer is None and conflicts > 0:
            answer, spent, effort = self._solve_slice(assumptions, int(min(conflicts, self._slice)))
            self.effort, conflicts = self.effort + effort, conflicts - spent
            if answer is None and conflicts > 0:
                self._slice = 1 + int(spent * _SLICE / effort)
                if not self._is_hard and self.effort - before > _EASY:
                    self.solver.delete()
                    self.solver, self._slice = Cadical153(bootstrap_with=self._clauses), _FIRST_CONFLICTS
            yield effort
        return answer

    def _solve_slice(self, assumptions: Sequence[int], conflicts: int) -> tuple[bool | None, int, float]:
        """Returns the answer, the conflicts that it took, and the effort."""
        checkpoint()
        before = self.solver.accum_stats()
        self.solver.conf_budget(conflicts)
        # PySAT leaves Ctrl-C to Python only with `expect_interrupt` for MiniSat, and off the main thread for CaDiCaL.
        solve = partial(self.solver.solve_limited, assumptions, expect_interrupt=not self._is_hard)
        answer = interruptibly(solve, lambda: None) if self._is_hard else solve()
        after = self.solver.accum_stats()
        spent, propagations = (after[step] - before[step] for step in ("conflicts", "propagations"))
        effort = (_CONFLICT * spent + _PROPAGATION * propagations) * (_CADICAL_FACTOR if self._is_hard else 1)
        return answer, max(spent, 1), CALL + effort

    def core(self) -> list[int]:
        """After a "no": some of the variables that were assumed false, of which one must be true."""
        return [-literal for literal in self.solver.get_core() or ()]

    def solve_now(self, assumptions: Sequence[int]) -> bool:
        for _ in self.solve(assumptions):
            pass
        return bool(self.solver.get_status())

    def chosen(self) -> list[int]:
        """The attributes of the last solution."""
        return [literal - 1 for literal in self.solver.get_model()[: self._width] if literal > 0]
