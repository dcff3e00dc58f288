"""`max_loss`: any criterion, with some rows allowed to fare worse.

No single pair has to be separated now. So the only hard clauses are the complements of sets that lose too many rows.
Those are weak, and solvers that can take them also get each row's own requirements, as a soft group.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from solverred.common.clock import checkpoint
from solverred.model.effort import CALL
from solverred.model.oracle import Oracle
from solverred.model.pruning import grow
from solverred.model.requirements import Requirements, SoftGroups
from solverred.oracles.monotone import Monotone
from solverred.oracles.protocols import CriterionOracle, Grade

_PASSES_PER_CLAUSE = 4
"""Growing a failing set costs about so many full passes, since each step looks at fewer rows."""


class Tolerant(Monotone):
    def __init__(self, exact: CriterionOracle, allowed: int, only_consistent: bool = False) -> None:
        """With `only_consistent`, only the rows that leave the positive region count."""
        super().__init__(exact.width, self._within_allowance, exact.call_cost)
        assert exact.measure is not None
        self._exact, self._rows, self._allowed, self._only_consistent = exact, exact.measure, allowed, only_consistent

    def _within_allowance(self, chosen: int) -> bool:
        return self._rows.loss(chosen, self._only_consistent)[0] <= self._allowed

    def maximal_failing(self, chosen: int, others: list[int]) -> int | None:
        # Only rows that fare worse under a set can do so under its supersets.
        self._effort += _PASSES_PER_CLAUSE * self.call_cost + CALL * len(others)
        loss, among = self._rows.loss(chosen, self._only_consistent)

        def still_fails(larger: int) -> bool:
            nonlocal among
            checkpoint()
            loss, fewer = self._rows.loss(larger, self._only_consistent, among)
            among = fewer if loss > self._allowed else among
            return loss > self._allowed

        return grow(chosen, others, still_fails) if loss > self._allowed else None

    @property
    def softening(self) -> Self:
        return self

    @cached_property
    def _weights(self) -> np.ndarray:
        return self._rows.row_weights() * (self._rows.consistent() if self._only_consistent else 1)

    def no_groups(self) -> SoftGroups:
        return SoftGroups(self._exact.no_requirements(), self._weights, self._allowed)

    def members_broken(self, chosen: int, each: int | None) -> Iterator[Requirements]:
        return self._rows.of_rows(np.flatnonzero(self._weights), chosen, each)

    def members_cost(self) -> float:
        listing = self._exact.listing
        return np.inf if listing is None else 2 * listing.listing_cost(0)  # a pair may stand in both its rows' groups


class PositiveRows(Grade):
    """The grade of the criteria that have none of their own: a point for each positive row."""

    def __init__(self, exact: CriterionOracle, judged: np.ndarray) -> None:
        """`judged` is the mask of the rows that count."""
        assert exact.measure is not None
        self._exact, self._rows = exact, exact.measure
        self._subtables, names = self._rows.subtables()
        self.best, self.whole = self._rows.consistent_count, np.bincount(self._subtables[judged], minlength=len(names))

    def loss(self, chosen: int, among: Any = None) -> tuple[int, Any]:
        return self._rows.loss(chosen, True, among)

    def at_most(self, allowed: int) -> Oracle:
        return Tolerant(self._exact, allowed, only_consistent=True)

    def points(self, chosen: int) -> np.ndarray:
        checkpoint()
        return np.bincount(self._subtables[self._rows.positive(chosen)], minlength=len(self.whole))

    def gains(self, chosen: int, offered: list[int]) -> np.ndarray:
        if self._rows.monotone:
            return super().gains(chosen, offered)
        return np.array([self.points(chosen | 1 << each).sum() for each in offered]) - self.points(chosen).sum()
