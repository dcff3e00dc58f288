"""A PySAT solver that follows a formulation, and works in slices so that it can be stopped."""

from __future__ import annotations

import math
from collections.abc import Generator, Sequence
from functools import partial
from typing import Self

from pysat.solvers import Minisat22

from solverred.common.clock import checkpoint
from solverred.model.cnf import Cnf
from solverred.model.effort import CALL
from solverred.model.formulation import Formulation

_SLICE = 300_000
"""Propagations between two checkpoints."""
_PROPAGATION = 200
"""The effort of one propagation."""


class SatEngine:
    def __init__(self, formulation: Formulation) -> None:
        self._cnf, self._width = Cnf(formulation), formulation.width
        self.solver = Minisat22()
        self.effort = 0.0
        self._propagations = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.solver.delete()

    def update(self) -> None:
        self.solver.append_formula(self._cnf.new_clauses())

    def solve(self, assumptions: Sequence[int], slices: float = math.inf) -> Generator[float, None, bool | None]:
        """Yields the effort of each slice, and returns the answer. None means that the slices ran out."""
        self.update()
        # With `expect_interrupt`, PySAT leaves Ctrl-C to Python, which raises it at the next checkpoint.
        answer, solve = None, partial(self.solver.solve_limited, assumptions, expect_interrupt=True)
        while answer is None and slices > 0:
            checkpoint()
            self.solver.prop_budget(_SLICE + 4 * len(assumptions))
            answer, slices = solve(), slices - 1
            before, self._propagations = self._propagations, self.solver.accum_stats()["propagations"]
            self.effort += (effort := CALL + _PROPAGATION * (self._propagations - before))
            yield effort
        return answer

    def solve_now(self, assumptions: Sequence[int]) -> bool:
        for _ in self.solve(assumptions):
            pass
        return bool(self.solver.get_status())

    def chosen(self) -> list[int]:
        """The attributes of the last solution."""
        return [literal - 1 for literal in self.solver.get_model()[: self._width] if literal > 0]
