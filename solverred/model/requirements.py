"""Requirements: what a preserving set must meet, each with the rows that call for it, its *witnesses*.

- A *clause* asks for one of its attributes.
- A *threshold* gives each attribute a whole-number term, and asks that the chosen terms add up to `NEED`. Whole numbers
  make the sum exact, so every solver decides a tie the same way.
- A *soft group* is the clauses or thresholds of one row. Groups may be broken for as long as their weights stay
  within a budget.

Requirements come in blocks, as arrays that the kernels can read. Blocks of both kinds can be joined: a clause is the
threshold in which each term is nothing or enough.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from solverred.model import bits
from solverred.model.absorption import minimal_in_groups, minimal_sets

NEED = 1 << 44
"""Fine enough to tell distances 10⁻⁹ apart, while the terms of 250,000 attributes still add up within a word."""
NO_ROW = -1
HANDFUL = 32
"""How many requirements an oracle hands over at a time: enough to spare many calls, and few enough to scan quickly."""
_SPARSE = 16
"""Clauses are sparse if on average they hold one attribute in so many, or fewer."""


@dataclass(frozen=True, eq=False)
class Requirements(ABC):
    width: int
    body: np.ndarray
    witnesses: np.ndarray
    """Two row numbers per requirement, or `NO_ROW` where fewer rows stand behind it."""

    clausal: ClassVar[bool]
    """Whether `body` holds sets of attributes, which is what most kernels and file formats take."""

    def __len__(self) -> int:
        return len(self.body)

    def __getitem__(self, which: np.ndarray | slice) -> Self:
        if isinstance(which, slice) or which.dtype == bool:
            return type(self)(self.width, self.body[which], self.witnesses[which])
        return type(self)(self.width, self.body.take(which, 0), self.witnesses.take(which, 0))  # far faster than []

    def __add__(self, other: Requirements) -> Requirements:
        return self.joined(other)

    def joined(self, *others: Requirements) -> Requirements:
        blocks = [self, *others]
        if not all(block.clausal for block in blocks):
            blocks = [block.as_thresholds() for block in blocks]
        body = np.concatenate([block.body for block in blocks])
        return type(blocks[0])(self.width, body, np.concatenate([block.witnesses for block in blocks]))

    @cached_property
    def is_sparse(self) -> bool:
        """Whether they are clauses so short, beside the attributes, that it takes many attributes to hit them all."""
        return self.clausal and 0 < _SPARSE * int(self.support().sum()) <= self.width * len(self)

    def hardest(self, count: int | None = None) -> Self:
        """The `count` requirements that have the least support, hardest first."""
        return self[self.support().argsort(kind="stable")[:count]]

    def handful(self) -> Self:
        """A few of the hardest, none of which absorbs another."""
        return self.hardest(4 * HANDFUL).simplified()[:HANDFUL]

    def fingerprints(self) -> np.ndarray:
        """A value per requirement that is equal exactly for equal requirements."""
        return bits.fingerprints(self.body)

    def broken_by(self, chosen: int) -> Self:
        return self[self.unmet(chosen).nonzero()[0]]

    @abstractmethod
    def unmet(self, chosen: int) -> np.ndarray:
        """Which requirements `chosen` fails."""

    @abstractmethod
    def support(self) -> np.ndarray:
        """Per requirement, how much all attributes together give it: for a clause, its size."""

    @abstractmethod
    def shares(self, chosen: int) -> np.ndarray:
        """Per requirement and attribute, the part from 0 to 1 that it gives of what `chosen` lacks."""

    @abstractmethod
    def needed(self, chosen: int) -> int:
        """The attributes of `chosen`, which meets every requirement, that some requirement cannot do without."""

    @abstractmethod
    def completing(self, chosen: int) -> int:
        """For requirements that `chosen` fails: the attributes that would each make it meet them all."""

    @abstractmethod
    def without(self, attributes: int) -> Self:
        """The same requirements, to be met without the help of these attributes."""

    @abstractmethod
    def as_clauses(self, chosen: int) -> Clauses:
        """For requirements that `chosen` fails: clauses that they imply, and that it fails too."""

    @abstractmethod
    def as_thresholds(self) -> Thresholds: ...

    @abstractmethod
    def by_kind(self) -> tuple[Clauses, Thresholds]:
        """Those that can be written as clauses, and the others."""

    @abstractmethod
    def simplified(self) -> Self:
        """Equivalent requirements, hardest first."""


class Clauses(Requirements):
    """`body` has a row of words per clause."""

    clausal = True

    @classmethod
    def of(cls, width: int, masks: list[int]) -> Clauses:
        return cls(width, bits.to_words(masks, width), np.full((len(masks), 2), NO_ROW))

    def unmet(self, chosen: int) -> np.ndarray:
        return bits.missed_by(self.body, chosen)

    def support(self) -> np.ndarray:
        return bits.sizes_of(self.body)

    def shares(self, chosen: int) -> np.ndarray:
        return bits.to_flags(self.body, self.width)

    def needed(self, chosen: int) -> int:
        hits = self.body & bits.to_words([chosen], self.width)
        return bits.union_of(hits[bits.sizes_of(hits) == 1])

    def completing(self, chosen: int) -> int:
        return bits.to_masks(np.bitwise_and.reduce(self.body, axis=0, keepdims=True))[0]

    def without(self, attributes: int) -> Self:
        return replace(self, body=self.body & ~bits.to_words([attributes], self.width))

    def as_clauses(self, chosen: int) -> Clauses:
        return self

    def as_thresholds(self) -> Thresholds:
        return Thresholds(self.width, self.shares(0) * np.int64(NEED), self.witnesses)

    def by_kind(self) -> tuple[Clauses, Thresholds]:
        return self, self[:0].as_thresholds()

    def simplified(self) -> Self:
        return self[minimal_sets(self.body)]


class Thresholds(Requirements):
    """`body` has a row of terms per threshold, each from 0 to `NEED`."""

    clausal = False

    def lacking(self, chosen: int) -> np.ndarray:
        return NEED - self.body[:, bits.members(chosen)].sum(axis=1)

    def unmet(self, chosen: int) -> np.ndarray:
        return self.lacking(chosen) > 0

    def support(self) -> np.ndarray:
        return self.body.sum(axis=1)

    def shares(self, chosen: int) -> np.ndarray:
        return np.minimum(self.body / self.lacking(chosen)[:, None], 1)

    def needed(self, chosen: int) -> int:
        attributes = np.array(bits.members(chosen), np.int64)
        return bits.mask_of(attributes[(self.body[:, attributes] + self.lacking(chosen)[:, None] > 0).any(axis=0)])

    def completing(self, chosen: int) -> int:
        return bits.mask_of(np.flatnonzero((self.body >= self.lacking(chosen)[:, None]).all(axis=0)))

    def without(self, attributes: int) -> Self:
        terms = self.body.copy()
        terms[:, bits.members(attributes)] = 0
        return replace(self, body=terms)

    def as_clauses(self, chosen: int) -> Clauses:
        # Growing `chosen` by the smallest terms while it still falls short leaves the shortest clause.
        terms = self.without(chosen).body
        order = np.argsort(terms, axis=1, kind="stable")
        enough = np.take_along_axis(terms, order, 1).cumsum(axis=1) >= self.lacking(chosen)[:, None]
        flags = np.empty_like(enough)
        np.put_along_axis(flags, order, enough, 1)
        return Clauses(self.width, bits.from_flags(flags), self.witnesses)

    def as_thresholds(self) -> Thresholds:
        return self

    def by_kind(self) -> tuple[Clauses, Thresholds]:
        # Where the small terms cannot add up to enough, only those that suffice alone matter.
        suffices = self.body >= NEED
        is_clause = np.where(suffices, 0, self.body).sum(axis=1) < NEED
        return Clauses(self.width, bits.from_flags(suffices[is_clause]), self.witnesses[is_clause]), self[~is_clause]

    def simplified(self) -> Self:
        return self.hardest()


@dataclass(frozen=True, eq=False)
class SoftGroups:
    """A group is broken when one of its members is. The broken groups may weigh `budget` at most."""

    members: Requirements
    """The first witness of each is the row whose group it belongs to."""
    weights: np.ndarray
    """Per row, the weight of its group."""
    budget: int

    @property
    def owners(self) -> np.ndarray:
        return self.members.witnesses[:, 0]

    def loss(self, chosen: int) -> int:
        return int(self.weights[np.unique(self.owners[self.members.unmet(chosen)])].sum())

    def extended(self, members: Requirements) -> SoftGroups:
        return replace(self, members=self.members + members)

    def simplified(self) -> SoftGroups:
        """Equivalent groups, each in one piece. A member can absorb only those of its own group."""
        members = self.members[self.owners.argsort(kind="stable")]
        starts = np.flatnonzero(np.diff(members.witnesses[:, 0], prepend=NO_ROW, append=NO_ROW))
        if members.clausal:
            return replace(self, members=members[minimal_in_groups(members.body, starts)[0]])
        return replace(self, members=members[np.lexsort((members.support(), members.witnesses[:, 0]))])
