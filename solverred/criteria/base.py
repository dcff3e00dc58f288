"""The protocol that every criterion follows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from solverred.common.clock import checkpoint
from solverred.model.demands import NO_ROW, Demands
from solverred.model.oracle import Oracle
from solverred.table.roles import Needs
from solverred.table.rows import Rows

CASES = ("equals-inconsistent", "agrees", "contradicts", "new")
"""Qian et al.'s four cases for an added row, by the rows that equal it on every condition."""
INCONSISTENT, AGREES, CONTRADICTS, NEW = range(4)
LEARNT = 32
"""How many demands an oracle hands over at a time."""


@dataclass(frozen=True)
class Settings:
    """The reducer's options that oracles need."""

    missing: str = "value"
    seed: int = 0
    jobs: int = 1


class Criterion(ABC):
    """The user's choice and its options. It holds no data, so one instance serves any number of tables."""

    name: ClassVar[str]

    @property
    def needs(self) -> Needs:
        """What it asks of the table's columns."""
        return Needs()

    @abstractmethod
    def bind(self, rows: Rows, settings: Settings) -> Oracle:
        """The oracle for these rows, which have nothing added or removed since they were compacted."""


@dataclass(frozen=True)
class Change:
    """What adding or removing one row did to the other rows."""

    relaxed: bool = False
    """Demands that held before may be gone."""
    tightened: bool = False
    """There may be new demands that the row itself has no part in."""
    case: int = NEW


def case_of(earlier: Sequence[Any], decision: Any) -> int:
    """The case for a row with `decision`, given the distinct decisions of the rows equal to it."""
    if len(earlier) != 1:
        return INCONSISTENT if len(earlier) else NEW
    return AGREES if earlier[0] == decision else CONTRADICTS


def with_room(array: np.ndarray, needed: int, axis: int = 0) -> np.ndarray:
    """`array`, or a longer copy with zeros after it, so that appending rows copies the table only now and then."""
    if array.shape[axis] >= needed:
        return array
    shape = list(array.shape)
    shape[axis] = needed + needed // 8 + 64
    longer = np.zeros(shape, array.dtype)
    longer[(slice(None),) * axis + (slice(array.shape[axis]),)] = array
    return longer


class RowOracle(Oracle):
    """An oracle whose demands come from rows. Masks over rows have `size` cells, and are false at removed rows."""

    can_list = True
    size: int
    consistent_count: int
    scale: Any = None
    """Whatever turns cells into distances. Demands outlive a rebuild only if it stays equal."""

    @abstractmethod
    def consistent(self) -> np.ndarray:
        """The positive region under all attributes."""

    @abstractmethod
    def worse(self, chosen: int) -> np.ndarray:
        """The rows that fare worse under `chosen` than under all attributes."""

    def positive(self, chosen: int) -> np.ndarray:
        return self.consistent() & ~self.worse(chosen)

    @abstractmethod
    def loss(self, chosen: int, only_consistent: bool, among: Any = None) -> tuple[int, Any]:
        """How many rows fare worse, and a value for `among` that speeds up the same call on a superset."""

    def witness(self, demands: Demands) -> list[int]:
        """The rows to show for the first of these demands."""
        return [row for row in demands.witnesses[0].tolist() if row != NO_ROW]

    def separated(self, chosen: int) -> np.ndarray:
        """Per attribute, how many of the demands that `chosen` breaks it would meet, repeats counted."""
        return self._count_meeting(self.all_broken(chosen), chosen)

    def _count_meeting(self, blocks: Iterable[Demands], chosen: int) -> np.ndarray:
        counts = np.zeros(self.width, np.int64)
        for block in blocks:
            checkpoint()
            counts += (block.shares(chosen) == 1).sum(axis=0)
        return counts

    def cells(self) -> np.ndarray | None:
        """Per attribute, how many cells of the matrix of pairs it separates alone. None where there are no pairs."""
        return None

    def told_apart_by_gaps(self, chosen: int) -> Demands:
        """A demand that the preserving set `chosen` meets by nothing but a missing cell, if there is one."""
        return self.no_demands()

    def subtables(self) -> tuple[np.ndarray, list[Hashable]]:
        """The number of each row's subtable, and the subtables' names."""
        return np.zeros(self.size, np.int64), ["all"]

    def add(self, values: list[Any]) -> Change | None:
        """Take in one more row. None means that the oracle is spoilt and must be built anew."""
        return None

    def remove(self, row: int) -> Change | None:
        """Let go of a row. None means that the oracle is spoilt and must be built anew."""
        return None

    def broken_at(self, row: int, chosen: int) -> Demands:
        """All demands that the row just added brought, and that `chosen` breaks."""
        raise NotImplementedError

    def cases_from(self, first: int) -> np.ndarray:
        """The case of each row from `first` on, had the rows been added in turn."""
        raise NotImplementedError
