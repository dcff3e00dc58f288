"""A criterion's ε: its own measure may fall a little short of what all attributes give.

No single pair of rows has to be separated now. But if a set falls too far short, so does each of its subsets, and the
complement of such a set is a clause. One clause rules out few candidates, and handing it to a solver costs far more
than finding it. So a failing candidate is grown in several ways at once, by a kernel.
"""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property

import numpy as np

from solverred.common.clock import checkpoint
from solverred.model import bits
from solverred.model.effort import CALL
from solverred.model.oracle import Gauge, ImpurityLimit, Oracle
from solverred.model.requirements import HANDFUL, Clauses, Requirements
from solverred.oracles.protocols import Grade


class SummedGrade(Grade):
    """A grade to which each row adds a part."""

    width: int
    call_cost: float
    """The effort of finding one set's loss."""
    effort = 0.0

    @abstractmethod
    def failing_supersets(self, chosen: int, allowed: int, random: np.random.Generator) -> np.ndarray:
        """Large supersets of `chosen` that lose more than `allowed`, as rows of flags. None if it does not itself."""

    def impurity_limit(self, allowed: int) -> ImpurityLimit | None:
        """The same limit on the loss, where that adds up over blocks of equal rows."""
        return None

    def at_most(self, allowed: int) -> Oracle:
        return _Graded(self, allowed)


def random_orders(attributes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The orders in which to try adding these to a failing set, one per line."""
    return random.permuted(np.tile(attributes, (HANDFUL, 1)), axis=1)


class _Graded(Oracle):
    def __init__(self, grade: SummedGrade, allowed: int) -> None:
        self.width, self.call_cost, self._grade, self._allowed = grade.width, grade.call_cost, grade, allowed
        self._random, self._effort, self.grain = np.random.default_rng(0), 0.0, grade.tie + 1

    @property
    def effort(self) -> float:
        limit = self.impurity_limit
        return self._effort + (limit.blocks.effort if limit else self._grade.effort)

    @cached_property
    def impurity_limit(self) -> ImpurityLimit | None:
        return self._grade.impurity_limit(self._allowed)

    @property
    def gauge(self) -> Gauge:
        return self.impurity_limit or self

    def excess(self, chosen: int) -> int:
        return self._grade.loss(chosen)[0] - self._allowed

    def excesses(self, chosen: int, offered: list[int]) -> np.ndarray:
        return self.excess(chosen) - self._grade.gains(chosen, offered)

    def broken(self, chosen: int) -> Requirements:
        checkpoint()
        failing = self._grade.failing_supersets(chosen, self._allowed, self._random)
        self._effort += 2 * CALL
        return Clauses.of(self.width, bits.to_masks(bits.from_flags(~failing))).simplified()

    def completing(self, failing: int, offered: int) -> int:
        attributes = bits.members(offered)
        return bits.mask_of(np.compress(self.gauge.excesses(failing, attributes) <= 0, attributes))
