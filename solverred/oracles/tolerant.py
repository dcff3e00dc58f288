"""Approximate reducts: any criterion, with some rows allowed to fare worse."""

from __future__ import annotations

from solverred.common.clock import checkpoint
from solverred.criteria.base import RowOracle
from solverred.model.oracle import Monotone, grow


class Tolerant(Monotone):
    """No single pair has to be separated now, so the only clauses are complements of sets that lose too many rows."""

    def __init__(self, exact: RowOracle, allowed: int, only_consistent: bool = False) -> None:
        super().__init__(exact.width, self._within_allowance, exact.call_cost)
        self.exact, self.allowed, self.only_consistent = exact, allowed, only_consistent

    def _within_allowance(self, chosen: int) -> bool:
        return self.exact.loss(chosen, self.only_consistent)[0] <= self.allowed

    def maximal_failing(self, chosen: int, others: list[int]) -> int | None:
        # Only rows that fare worse under a set can do so under its supersets, so each step looks at fewer.
        self.effort += 4 * self.call_cost + 2e4 * len(others)
        loss, among = self.exact.loss(chosen, self.only_consistent)

        def still_fails(larger: int) -> bool:
            nonlocal among
            checkpoint()
            loss, fewer = self.exact.loss(larger, self.only_consistent, among)
            among = fewer if loss > self.allowed else among
            return loss > self.allowed

        return grow(chosen, others, still_fails) if loss > self.allowed else None
