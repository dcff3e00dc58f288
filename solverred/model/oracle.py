"""The oracle: the one thing that a criterion must offer to the solvers.

A table has a requirement for nearly every pair of rows, which is too many to list. An oracle finds only those that a
given set breaks. What else it can do, it offers as separate parts, each of which is None where it cannot.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from solverred.model.blocks import Blocks
from solverred.model.requirements import Clauses, Requirements, SoftGroups

SizeCap = Callable[[], float]


def no_cap() -> float:
    return math.inf


class TooManyError(Exception):
    """A listing found that it would outgrow memory. Users never see this."""


class Listing(Protocol):
    """Lists every requirement, so that a problem can be completed."""

    def all_broken(self, chosen: int, longest: SizeCap = no_cap) -> Iterator[Requirements]:
        """Every requirement that `chosen` breaks, in blocks, repeats included.

        Clauses with more than `longest()` attributes may be left out.
        """

    def listing_cost(self, chosen: int) -> float:
        """The effort that `all_broken` takes."""


class Softening(Protocol):
    """States a tolerance as soft groups, which tell a solver far more than a bare "no" does."""

    def no_groups(self) -> SoftGroups:
        """The weights and the budget, with no members yet."""

    def members_broken(self, chosen: int, each: int | None) -> Iterator[Requirements]:
        """For each group that `chosen` breaks, `each` of the members that it breaks, hard ones preferred, or all."""

    def members_cost(self) -> float:
        """The effort of looking at every member once."""


class Gauge(Protocol):
    """Says by how much a set passes a tolerance. It may say too little, so that only the oracle can accept a set."""

    @property
    def grain(self) -> int:
        """Smaller differences are rounding, which may differ between processors."""

    def excess(self, chosen: int) -> int:
        """A set fails if this is above zero."""

    def excesses(self, chosen: int, offered: list[int]) -> np.ndarray:
        """The excess with each offered attribute, if it alone were added."""


@dataclass(frozen=True, eq=False)
class ImpurityLimit:
    """The requirement that a set leave an impurity of `most` at most. It is a gauge too."""

    blocks: Blocks
    most: int
    groups: Softening
    """Soft groups that every preserving set keeps too, and that are quicker to test than blocks."""
    grain: int = 1

    def excess(self, chosen: int) -> int:
        return self.blocks.refined(chosen).impurity - self.most

    def excesses(self, chosen: int, offered: list[int]) -> np.ndarray:
        return self.blocks.with_each(self.blocks.refined(chosen), np.array(offered, np.int64)) - self.most

    @property
    def fatal_pairs(self) -> int:
        """How many disjoint pairs of two classes are too impure, if each stays in one block."""
        return self.most // self.blocks.pair_points + 1


class Oracle(ABC):
    """*Effort* is work counted in steps of about a nanosecond. Unlike time, it is the same in every run."""

    width: int
    call_cost: float
    """The effort that `broken` takes on a preserving set. It steers choices, never answers."""

    @abstractmethod
    def broken(self, chosen: int) -> Requirements:
        """Some requirements that `chosen` breaks, hard ones preferred. There are none exactly when it preserves."""

    @property
    @abstractmethod
    def effort(self) -> float:
        """The effort spent so far."""

    def no_requirements(self) -> Requirements:
        """An empty block of the kind that it gives."""
        return Clauses.of(self.width, [])

    def outright(self) -> Requirements | None:
        """All its requirements, where nearly all would have to be learnt anyway."""
        return None

    def critical(self, chosen: int) -> Requirements:
        """A short cut, where there is one: for each attribute that a preserving set needs, a requirement to show it."""
        return self.no_requirements()

    def completing(self, failing: int, offered: int) -> int | None:
        """A short cut, where there is one: the offered attributes that would each make a failing set preserve."""
        return None

    def are_twins(self, one: int, other: int) -> bool:
        """A short cut, where there is one: whether it is certain that every clause holds both attributes or neither."""
        return False

    @property
    def listing(self) -> Listing | None:
        return None

    @property
    def softening(self) -> Softening | None:
        return None

    @property
    def gauge(self) -> Gauge | None:
        return None

    @property
    def impurity_limit(self) -> ImpurityLimit | None:
        """Under a tolerance on blocks of equal rows: a limit that every preserving set keeps."""
        return None
