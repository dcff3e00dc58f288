"""An oracle from any monotone yes-or-no test.

If a set fails, so does each of its subsets, so a preserving set must hold an attribute from outside it: the complement
of a failing set is a clause. The set is first grown until it is maximal, which makes that clause as short as it can be.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from solverred.common.clock import checkpoint
from solverred.model import bits
from solverred.model.effort import CALL
from solverred.model.pruning import grow
from solverred.model.requirements import Clauses, Requirements
from solverred.oracles.protocols import CriterionOracle


class Monotone(CriterionOracle):
    def __init__(self, width: int, test: Callable[[int], bool], call_cost: float = CALL) -> None:
        self.width, self.call_cost, self._test = width, call_cost, test
        self._random = np.random.default_rng(0)
        self._effort = 0.0

    @property
    def effort(self) -> float:
        return self._effort

    def preserves(self, chosen: int) -> bool:
        checkpoint()
        self._effort += self.call_cost
        return bool(self._test(chosen))

    def broken(self, chosen: int) -> Requirements:
        everything = (1 << self.width) - 1
        others = np.flatnonzero(~bits.to_flags(bits.to_words([chosen], self.width), self.width))
        failing = self.maximal_failing(chosen, self._random.permutation(others).tolist())
        return Clauses.of(self.width, [] if failing is None else [everything & ~failing])

    def maximal_failing(self, chosen: int, others: list[int]) -> int | None:
        """`chosen`, grown by as many of `others` as leave it failing. None if it preserves."""
        return None if self.preserves(chosen) else grow(chosen, others, lambda larger: not self.preserves(larger))
