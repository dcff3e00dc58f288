"""What a criterion's oracle may offer beyond the requirements that solvers need.

Each part is None where it does not.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from solverred.common.clock import checkpoint
from solverred.model.blocks import Blocks
from solverred.model.oracle import Oracle
from solverred.model.requirements import NO_ROW, Requirements
from solverred.oracles.cases import NEW


@dataclass(frozen=True)
class Settings:
    """The reducer's options that oracles need."""

    missing: str = "value"
    seed: int = 0
    jobs: int = 1


TIE = 1e-9
"""Shares, distances and means that differ by no more than this count as equal, however they were rounded."""
Approximations = Iterator[tuple[Any, np.ndarray, np.ndarray]]
"""Each set of rows, with its lower and upper approximation: masks over the rows or, for fuzzy sets, degrees."""


class Grade(ABC):
    """The criterion's own measure of a whole set, such as the positive rows or the entropy removed.

    It is counted in whole *points*, so that every machine adds it up alike.
    """

    best: int
    """The points of all attributes together."""
    whole: np.ndarray
    """Per subtable, the points that would make its dependency 1."""
    tie = 0
    """Points that differ by no more than this are equal but for rounding."""

    @abstractmethod
    def loss(self, chosen: int, among: Any = None) -> tuple[int, Any]:
        """How many points a set lacks, and a value for `among` that speeds up the same call on a superset.

        A superset never lacks more.
        """

    @abstractmethod
    def at_most(self, allowed: int) -> Oracle:
        """The oracle that accepts the sets with no greater loss."""

    def points(self, chosen: int) -> np.ndarray:
        """Per subtable."""
        return np.array([self.best - self.loss(chosen)[0]])

    def gains(self, chosen: int, offered: list[int]) -> np.ndarray:
        """The points that each offered attribute would add."""
        lost, among = self.loss(chosen)
        gains = []
        for attribute in offered:
            checkpoint()
            gains.append(lost - self.loss(chosen | 1 << attribute, among)[0])
        return np.array(gains, np.int64)

    def dependency(self, points: int) -> float:
        return points / whole if (whole := int(self.whole.sum())) else 1.0

    def impurity(self, points: int) -> float | None:
        """The mean impurity that goes with so many points, where that is what is measured."""
        return None

    def allowance(self, epsilon: float) -> int | None:
        """The loss that a criterion's ε allows. None if that rules out just what the exact requirements do."""
        return int(epsilon * self.best) + self.tie

    def in_words(self, points: int) -> str:
        return f"a dependency of {self.dependency(points):.4f}"


class Measure(ABC):
    """Says how each row fares under a set. Masks over rows are false at removed rows."""

    monotone = True
    """Whether a positive row stays so when attributes are added."""

    @abstractmethod
    def consistent(self) -> np.ndarray:
        """The positive region under all attributes."""

    @property
    def consistent_count(self) -> int:
        return int(np.count_nonzero(self.consistent()))

    @abstractmethod
    def worse(self, chosen: int, among: np.ndarray | None = None) -> np.ndarray:
        """The rows that fare worse under `chosen` than under all attributes. With `among`, only those in that mask."""

    def outvoted(self, chosen: int) -> np.ndarray | None:
        """Where the criterion is a vote: the rows that it gets wrong."""
        return None

    def grade(self, among: np.ndarray | None = None) -> Grade | None:
        """The criterion's own measure, of all rows or of those in a mask. None where it counts the positive rows."""
        return None

    def positive(self, chosen: int) -> np.ndarray:
        return self.consistent() & ~self.worse(chosen)

    def loss(self, chosen: int, only_consistent: bool, among: Any = None) -> tuple[int, Any]:
        """How many rows fare worse, and a value for `among` that speeds up the same call on a superset."""
        worse = self.worse(chosen, self.consistent() if among is None and only_consistent else among)
        return int(np.count_nonzero(worse)), worse

    def losses_with(self, chosen: int, offered: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
        """A short cut, where there is one: the weight of the rows that fare worse with each further attribute."""
        return None

    @abstractmethod
    def row_weights(self) -> np.ndarray:
        """Per row, how many rows always fare as it does. One of them has the count, and the others have 0."""

    @abstractmethod
    def of_rows(self, rows: np.ndarray, chosen: int, each: int | None) -> Iterator[Requirements]:
        """Why these rows fare worse: for each that does, `each` of its requirements that `chosen` breaks, or all.

        The row is their first witness, and its requirements stay in one block wherever they can.
        """

    def witness(self, requirements: Requirements, owned: bool = False) -> list[int]:
        """The rows to show for the first of these requirements. If `owned`, its first witness is one of them."""
        return [row for row in requirements.witnesses[0].tolist() if row != NO_ROW]

    @abstractmethod
    def told_apart_by_gaps(self, chosen: int, among: np.ndarray | None = None) -> Requirements:
        """A requirement that the preserving set `chosen` meets by nothing but a missing cell, if there is one.

        With `among`, it is a requirement of a row in that mask, and the set need preserve only for those.
        """

    def approximations(self, chosen: int) -> Approximations | None:
        """Those of each class, by its code, where the criterion has such."""
        return None

    def subtables(self) -> tuple[np.ndarray, list[Hashable]]:
        """The number of each row's subtable, and the subtables' names."""
        return np.zeros(len(self.consistent()), np.int64), ["all"]

    def repeats(self) -> tuple[int, list[int]]:
        """How many rows equal an earlier one on every condition, and two rows that are equal so."""
        return 0, []

    def floors_and_ceilings(self, chosen: int) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        """Per row: its decision, the worst among the rows that dominate it, and the best among those it dominates."""
        return None

    def related_sets(self) -> np.ndarray | None:
        """Per row, its one clause, where the criterion has such."""
        return None


class Tallies(Protocol):
    """Counts requirements before absorption, which is what the papers' heuristics rank attributes by."""

    def separated(self, chosen: int) -> np.ndarray:
        """Per attribute, how many of the requirements that `chosen` breaks it would meet, repeats counted."""

    def cells(self) -> np.ndarray | None:
        """Per attribute, how many cells of the matrix of pairs it separates alone. None where there are no pairs."""


@dataclass(frozen=True)
class Change:
    """What adding or removing one row did to the other rows."""

    relaxed: bool = False
    """Requirements that held before may be gone."""
    tightened: bool = False
    """There may be new requirements that the row itself has no part in."""
    case: int = NEW


class Updater(Protocol):
    """Follows single rows as they come and go. Without one, the oracle is built anew at each update."""

    @property
    def scale(self) -> Any:
        """Whatever turns cells into distances. Requirements outlive a rebuild only if it stays equal."""

    def add(self, values: list[Any]) -> Change | None:
        """Take in one more row. None means that the oracle is spoilt and must be built anew."""

    def remove(self, row: int) -> Change | None:
        """Let go of a row. None means the same."""

    def broken_at(self, row: int, chosen: int) -> Requirements:
        """All requirements that the row just added brought, and that `chosen` breaks."""

    def still_holds(self, requirements: Requirements) -> np.ndarray:
        """Which of these requirements their own witnesses still call for."""

    def cases_from(self, first: int) -> np.ndarray:
        """The case of each row from `first` on, had the rows been added in turn."""


class CriterionOracle(Oracle):
    remarks: tuple[str, ...] = ()
    """What every result should say about how the table was understood."""

    def given(self) -> dict[str, Any]:
        """Where no table stands behind it, the data to build it from again."""
        return {}

    def consistent_blocks(self) -> Blocks | None:
        """Where rows are compared for equality: blocks whose impurity is the consistent rows that they lose."""
        return None

    @property
    def measure(self) -> Measure | None:
        return None

    @property
    def tallies(self) -> Tallies | None:
        return None

    @property
    def updater(self) -> Updater | None:
        return None
