"""A PySAT solver that follows a formulation, and works in slices so that it can be stopped."""

from __future__ import annotations

import math
from collections.abc import Generator, Sequence
from functools import partial
from typing import Self

from pysat.solvers import Minisat22

from solverred.common.clock import checkpoint, interruptibly
from solverred.model.cnf import Cnf
from solverred.model.effort import CALL
from solverred.model.formulation import Formulation

_FIRST_SLICE, _GROWTH = 2000, 4
"""Conflicts in the first slice, which is short enough to need no thread. Each slice starts the solver's schedules
again, so later ones grow."""
_EFFORTS = {"propagations": 35, "conflicts": 10_000}
"""Of the solver's own steps."""


class SatEngine:
    def __init__(self, formulation: Formulation) -> None:
        self._cnf, self._width = Cnf(formulation), formulation.width
        self.solver = Minisat22()  # as quick as any of PySAT's on these clauses, and it can be interrupted
        self.effort = 0.0
        self._statistics = self.solver.accum_stats()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.solver.delete()

    def update(self) -> None:
        self.solver.append_formula(self._cnf.new_clauses())

    def solve(self, assumptions: Sequence[int], conflicts: float = math.inf) -> Generator[float, None, bool | None]:
        """Yields the effort of each slice, and returns the answer.

        None means that so many conflicts did not settle it.
        """
        self.update()
        answer, last, budget = None, self._statistics["conflicts"] + conflicts, _FIRST_SLICE
        # With `expect_interrupt`, PySAT leaves Ctrl-C to Python.
        solve = partial(self.solver.solve_limited, assumptions, expect_interrupt=True)
        while answer is None and (left := last - self._statistics["conflicts"]) > 0:
            checkpoint()
            self.solver.conf_budget(int(min(left, budget)))
            answer = solve() if budget == _FIRST_SLICE else interruptibly(solve, self.solver.interrupt)
            budget *= _GROWTH
            before, self._statistics = self._statistics, self.solver.accum_stats()
            effort = CALL + sum(each * (self._statistics[step] - before[step]) for step, each in _EFFORTS.items())
            self.effort += effort
            yield effort
        return answer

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
