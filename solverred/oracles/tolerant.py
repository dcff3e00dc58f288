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
from solverred.model import bits
from solverred.model.blocks import Blocks
from solverred.model.effort import CALL
from solverred.model.oracle import Gauge, ImpurityLimit, Oracle
from solverred.model.pruning import grow
from solverred.model.requirements import Requirements, SoftGroups
from solverred.oracles.monotone import Monotone
from solverred.oracles.protocols import CriterionOracle, Grade
from solverred.oracles.shortfall import STEP_EFFORT, Shortfall

_PASSES_PER_CLAUSE = 4
"""Growing a failing set costs about so many full passes, since each step looks at fewer rows."""
_FEW_ATTRIBUTES = 64
"""Up to so many attributes are each tried on the table. For more, listing the shortfall is worth its pass."""
_PER_ATTRIBUTE = 80
"""The effort of shuffling one attribute and handing it to the kernel."""
_FIRST_TRIED = 4
"""So many are tried on the table first, and twice as many each time that the shortfall proves too long to list."""


class Tolerant(Monotone):
    grain = 1

    def __init__(
        self, exact: CriterionOracle, allowed: int, only_consistent: bool = False, blocks: Blocks | None = None
    ) -> None:
        """With `only_consistent`, only the rows that leave the positive region count. `blocks` spares making them."""
        super().__init__(exact.width, self._within_allowance, exact.call_cost)
        assert exact.measure is not None
        self._exact, self._rows, self._allowed, self._only_consistent = exact, exact.measure, allowed, only_consistent
        self._blocks = blocks

    @property
    def effort(self) -> float:
        return self._effort + (self._blocks.effort if self._blocks else 0)

    @cached_property
    def impurity_limit(self) -> ImpurityLimit | None:
        self._blocks = self._blocks or self._exact.consistent_blocks()
        return ImpurityLimit(self._blocks, self._allowed, self) if self._blocks else None

    @property
    def gauge(self) -> Gauge:
        return self.impurity_limit or self

    def excess(self, chosen: int) -> int:
        self._effort += self.call_cost
        return self._rows.loss(chosen, self._only_consistent)[0] - self._allowed

    def excesses(self, chosen: int, offered: list[int]) -> np.ndarray:
        self._effort += self.call_cost + (CALL + self.call_cost / _PASSES_PER_CLAUSE) * min(
            len(offered), _FEW_ATTRIBUTES
        )
        return self.losses_with(chosen, offered) - self._allowed

    def _within_allowance(self, chosen: int) -> bool:
        return self._rows.loss(chosen, self._only_consistent)[0] <= self._allowed

    def maximal_failing(self, chosen: int, others: list[int]) -> int | None:
        # Blocks may show too little loss, but a set that fails by them does fail, and a kernel can grow it.
        blocks = self._blocks if len(others) <= _FEW_ATTRIBUTES else None
        if blocks and (partition := blocks.refined(chosen)).impurity > self._allowed:
            order = np.array([others], np.int64)
            return chosen | bits.mask_of(order[blocks.tried(partition, order, self._allowed, np.inf) > self._allowed])
        # Only rows that fare worse under a set can do so under its supersets.
        self._effort += _PASSES_PER_CLAUSE * self.call_cost
        loss, among = self._rows.loss(chosen, self._only_consistent)

        def still_fails(larger: int) -> bool:
            nonlocal among
            checkpoint()
            loss, fewer = self._rows.loss(larger, self._only_consistent, among)
            among = fewer if loss > self._allowed else among
            return loss > self._allowed

        if loss <= self._allowed:
            return None
        tried = _FIRST_TRIED
        while len(others) > _FEW_ATTRIBUTES:
            self._effort += CALL * tried
            chosen, others, tried = grow(chosen, others[:tried], still_fails), others[tried:], 2 * tried
            if shortfall := self._shortfall(chosen):
                order = np.array(others, np.int64)
                joined = order[shortfall.losses(order, self._allowed) > self._allowed]
                self._effort += 5 * CALL + _PER_ATTRIBUTE * len(order) + STEP_EFFORT * shortfall.steps
                return chosen | bits.mask_of(joined)
        self._effort += CALL * len(others)
        return grow(chosen, others, still_fails)

    def _shortfall(self, chosen: int) -> Shortfall | None:
        """None where trying an attribute on it would cost more than trying it on the table."""
        self._effort += 2 * self.call_cost
        rows = np.flatnonzero(self._weights * self._rows.worse(chosen))
        most = (CALL + self.call_cost / _PASSES_PER_CLAUSE) / STEP_EFFORT
        return Shortfall.of(self._rows.of_rows(rows, chosen, None), chosen, self._weights, most)

    def losses_with(self, chosen: int, offered: list[int]) -> np.ndarray:
        """The loss that each offered attribute would leave, if it alone were added."""
        if len(offered) > _FEW_ATTRIBUTES:
            attributes = np.array(offered, np.int64)
            if (found := self._rows.losses_with(chosen, attributes, self._weights)) is not None:
                return found
            if shortfall := self._shortfall(chosen):
                return shortfall.losses(attributes)
        among, losses = self._rows.loss(chosen, self._only_consistent)[1], []
        for attribute in offered:
            checkpoint()
            losses.append(self._rows.loss(chosen | 1 << attribute, self._only_consistent, among)[0])
        return np.array(losses, np.int64)

    def completing(self, failing: int, offered: int) -> int:
        attributes = bits.members(offered)
        return bits.mask_of(np.compress(self.losses_with(failing, attributes) <= self._allowed, attributes))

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
        self._strict = Tolerant(exact, 0, only_consistent=True)
        self._subtables, names = self._rows.subtables()
        self.best, self.whole = self._rows.consistent_count, np.bincount(self._subtables[judged], minlength=len(names))

    def loss(self, chosen: int, among: Any = None) -> tuple[int, Any]:
        return self._rows.loss(chosen, True, among)

    @cached_property
    def _blocks(self) -> Blocks | None:
        return self._exact.consistent_blocks()

    def at_most(self, allowed: int) -> Oracle:
        return Tolerant(self._exact, allowed, True, self._blocks)

    def points(self, chosen: int) -> np.ndarray:
        checkpoint()
        return np.bincount(self._subtables[self._rows.positive(chosen)], minlength=len(self.whole))

    def gains(self, chosen: int, offered: list[int]) -> np.ndarray:
        if self._rows.monotone:
            return self.loss(chosen)[0] - self._strict.losses_with(chosen, offered)
        return np.array([self.points(chosen | 1 << each).sum() for each in offered]) - self.points(chosen).sum()
