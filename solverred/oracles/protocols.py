"""What a criterion's oracle may offer beyond the requirements that solvers need.

Each part is None where it does not.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from solverred.model.oracle import Oracle
from solverred.model.requirements import NO_ROW, Requirements
from solverred.oracles.cases import NEW


@dataclass(frozen=True)
class Settings:
    """The reducer's options that oracles need."""

    missing: str = "value"
    seed: int = 0
    jobs: int = 1


class Measure(ABC):
    """Says how each row fares under a set. Masks over rows are false at removed rows."""

    @abstractmethod
    def consistent(self) -> np.ndarray:
        """The positive region under all attributes."""

    @property
    def consistent_count(self) -> int:
        return int(np.count_nonzero(self.consistent()))

    @abstractmethod
    def worse(self, chosen: int) -> np.ndarray:
        """The rows that fare worse under `chosen` than under all attributes."""

    def positive(self, chosen: int) -> np.ndarray:
        return self.consistent() & ~self.worse(chosen)

    @abstractmethod
    def loss(self, chosen: int, only_consistent: bool, among: Any = None) -> tuple[int, Any]:
        """How many rows fare worse, and a value for `among` that speeds up the same call on a superset."""

    @abstractmethod
    def row_weights(self) -> np.ndarray:
        """Per row, how many rows always fare as it does. One of them has the count, and the others have 0."""

    @abstractmethod
    def of_rows(self, rows: np.ndarray, chosen: int, each: int | None) -> Iterator[Requirements]:
        """Why these rows fare worse: for each that does, `each` of its requirements that `chosen` breaks, or all.

        The row is their first witness, and its requirements stay in one block wherever they can.
        """

    def witness(self, requirements: Requirements) -> list[int]:
        """The rows to show for the first of these requirements."""
        return [row for row in requirements.witnesses[0].tolist() if row != NO_ROW]

    @abstractmethod
    def told_apart_by_gaps(self, chosen: int) -> Requirements:
        """A requirement that the preserving set `chosen` meets by nothing but a missing cell, if there is one."""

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

    @property
    def measure(self) -> Measure | None:
        return None

    @property
    def tallies(self) -> Tallies | None:
        return None

    @property
    def updater(self) -> Updater | None:
        return None
