"""The store: the requirements learnt so far. Only its own methods change it."""

from __future__ import annotations

import copy
from dataclasses import replace

import numpy as np

from solverred.model.effort import CALL
from solverred.model.requirements import NO_ROW, Requirements, SoftGroups

MOST_TIDIED = 20_000
"""Absorption takes time in the square of the count, so a larger store is left as it is."""
_UNTIDY = 256
"""A store is tidied when it has doubled and grown by this many, so that tidying costs little per requirement."""


class Store:
    """Everything in it is true of the table. When it is `complete`, `known` is also all there is to know."""

    def __init__(self, known: Requirements, complete: bool = False) -> None:
        self._known, self._complete = known, complete
        self._soft: SoftGroups | None = None
        self._tidy_size = self._sampled = self._outgrown = 0
        self._effort = 0.0

    @property
    def known(self) -> Requirements:
        return self._known

    @property
    def soft(self) -> SoftGroups | None:
        """The soft groups learnt so far, where the problem has a tolerance."""
        return self._soft

    @property
    def complete(self) -> bool:
        return self._complete

    @property
    def sampled(self) -> int:
        """It holds at least so many of the hardest requirements of the whole table."""
        return self._sampled

    @property
    def outgrown(self) -> int:
        """The complete set is known to have more than so many requirements."""
        return self._outgrown

    @property
    def effort(self) -> float:
        return self._effort

    def broken_by(self, chosen: int) -> Requirements:
        self._effort += CALL + self._known.body.size
        return self._known.broken_by(chosen)

    def learn(self, requirements: Requirements) -> None:
        if len(requirements):
            self._known += requirements
            if len(self._known) > 2 * self._tidy_size + _UNTIDY:
                self.tidy()

    def learn_soft(self, groups: SoftGroups) -> None:
        self._soft = groups if self._soft is None else replace(groups, members=self._soft.members + groups.members)

    def learn_hardest(self, hardest: Requirements, count: int) -> None:
        """`hardest` comes hardest first, and repeats whatever was sampled before."""
        known = self._known[self._known.support() >= hardest.support()[-1]] if self._sampled else self._known
        self._known, self._sampled = known + hardest, count
        self.tidy()

    def tidy(self, most: float = MOST_TIDIED) -> None:
        if self._tidy_size != len(self._known) < most:
            self._known = self._known.simplified()
            self._tidy_size = len(self._known)

    def complete_with(self, whole: Requirements, is_tidy: bool) -> None:
        self._known, self._tidy_size, self._complete = whole, len(whole) * is_tidy, True

    def mark_complete(self) -> None:
        self._complete = True

    def mark_outgrown(self, count: int) -> None:
        self._outgrown = count

    def retain(self, requirements: Requirements) -> None:
        """Keep only these, after the table has changed."""
        self._known, self._tidy_size = requirements, 0

    def reopen(self) -> None:
        """The table may now call for requirements that are not known."""
        self._complete, self._outgrown, self._sampled = False, 0, 0

    def renumber_rows(self, numbers: np.ndarray) -> None:
        """Point the witnesses at their rows' new numbers."""
        self._known = replace(self._known, witnesses=np.append(numbers, NO_ROW)[self._known.witnesses])

    def copy(self) -> Store:
        """Blocks never change, so this copies no requirement."""
        return copy.copy(self)
