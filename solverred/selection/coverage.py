"""Selection as a problem of the common model: the cheapest columns that keep enough of the gain.

Each useful column has a worth. Choosing it keeps all of that, and choosing a stand-in keeps the share that the stand-in
carries. What a set keeps is the sum, over the useful columns, of the best that it offers each. That is facility
location, and its Benders cuts are thresholds: for any *levels*, a set keeps at most their sum plus what each member
offers above them.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.effort import CALL, SECOND
from solverred.model.oracle import Oracle
from solverred.model.problem import Problem
from solverred.model.requirements import NEED, NO_ROW, Clauses, Requirements, Thresholds
from solverred.solvers.portfolio import Portfolio
from solverred.solvers.search import Search

SCALE = 1 << 17
"""Worths are whole numbers that add up to about this, so that their products with `NEED` fit in a word."""
_MOST_EFFORT = SECOND
"""The worths are estimates, so a proof that the set is the very cheapest is not worth more than this."""


class Coverage(Oracle):
    """`offers` has a line per useful column, with what each attribute keeps of its worth."""

    def __init__(self, offers: np.ndarray, wanted: int) -> None:
        self.width, self._offers, self._wanted = offers.shape[1], offers, wanted
        self.call_cost, self._calls = 4 * CALL + 4 * offers.size, 0

    @property
    def effort(self) -> float:
        return self._calls * self.call_cost

    def no_requirements(self) -> Requirements:
        return Clauses.of(self.width, []).as_thresholds()

    def broken(self, chosen: int) -> Requirements:
        self._calls += 1
        offered = np.sort(np.pad(self._offers[:, bits.members(chosen)], ((0, 0), (2, 0))), axis=1)
        if offered[:, -1].sum() >= self._wanted:
            return self.no_requirements()
        # At the best offers, a cut asks for more attributes. At the second best, it also minds those that are dropped.
        levels = offered[:, -2:].T
        above, lacking = np.maximum(self._offers - levels[:, :, None], 0).sum(axis=1), self._wanted - levels.sum(axis=1)
        terms = np.minimum(-(-above * NEED // lacking[:, None]), NEED)
        # A column that cannot be spared needs one of the attributes that keep enough of it: a clause.
        worths = self._offers.max(axis=1, initial=0)
        enough = self._offers >= (worths - (worths.sum() - self._wanted))[:, None]
        terms = np.concatenate((terms, NEED * enough[offered[:, -1] < worths - (worths.sum() - self._wanted)]))
        return Thresholds(self.width, terms, np.full((len(terms), 2), NO_ROW)).broken_by(chosen)


class Choice:
    """The searches over some offers. Each leaves `chosen` an allowed set, so it can be stopped at any time."""

    def __init__(self, offers: np.ndarray, constraints: Constraints, size: int | None) -> None:
        """With a `size`, that is the limit, and costs only settle ties."""
        self._offers, self._size, self._effort = offers, size, _MOST_EFFORT
        self.chosen, self.is_proven, self._ceiling = constraints.required, False, constraints.total + 1
        if size is not None:
            each = 1 if len(set(constraints.costs)) < 2 and not constraints.fees else constraints.total + 1
            constraints = replace(constraints, costs=tuple(each + cost * (each > 1) for cost in constraints.costs))
            self._ceiling = (size + 1) * each
        self._constraints = constraints

    def keep_cheaply(self, wanted: int) -> None:
        """The cheapest set that keeps so much, or else as much as the constraints allow.

        Of equals, the one keeping most.
        """
        if self._keep_at_least(wanted):
            self._ceiling = self._constraints.cost(self.chosen) + 1
        self._raise_amount()

    def keep_most(self) -> None:
        """The best set of the size. Where fewer attributes keep as much, the first of the others fill it up."""
        self._fill()
        self._raise_amount()
        if self._kept(self.chosen):
            self._keep_at_least(self._kept(self.chosen))
        self._fill()

    def _fill(self) -> None:
        while self.chosen.bit_count() < (self._size or 0) and (offered := self._constraints.open_to(self.chosen)):
            self.chosen |= offered & -offered

    def _kept(self, chosen: int) -> int:
        return int(self._offers[:, bits.members(chosen)].max(axis=1, initial=0).sum())

    def _keep_at_least(self, wanted: int) -> bool:
        """Take the cheapest set that keeps so much, if there is one that costs less than the ceiling."""
        search, portfolio = Search(Problem.over(Coverage(self._offers, wanted), self._constraints)), Portfolio()
        try:
            portfolio.find_first(search, self._constraints.required)
            search.look_below(self._ceiling)
            self._effort -= portfolio.minimise(search, self._effort)
        finally:
            self.chosen = search.best if search.best is not None and search.upper < self._ceiling else self.chosen
        return search.best is not None

    def _raise_amount(self) -> None:
        """Bisect on what a set below the ceiling can keep."""
        low, high = self._kept(self.chosen), self._kept((1 << self._offers.shape[1]) - 1)
        wanted = low + 1
        while low < high and self._effort > 0:
            is_midway = wanted > low + 1
            low, high = (self._kept(self.chosen), high) if self._keep_at_least(wanted) else (low, wanted - 1)
            # The set in hand is often the best, which asking for just more proves at once.
            wanted = low + 1 if is_midway else (low + high + 1) // 2
        self.is_proven = self._effort > 0
