"""The oracle for problems in which each row has one clause of its own, such as given clauses and coverings."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from solverred.errors import InputError, some
from solverred.model import bits
from solverred.model.effort import CALL
from solverred.model.oracle import SizeCap, no_cap
from solverred.model.requirements import HANDFUL, NO_ROW, Clauses, Requirements
from solverred.oracles.arrays import count_meeting
from solverred.oracles.protocols import CriterionOracle, Measure
from solverred.table.cells import is_missing

_SIZED = (frozenset, set, list, tuple)
_ABSORBED = 32 * HANDFUL
"""A handful is picked from so many of the hardest clauses, since rows repeat each other's far more than pairs do."""
_LOOKED_AT = 500
"""So many clauses show whether all are sparse."""


class CoveringOracle(CriterionOracle, Measure):
    """`related` holds a set of attributes per row, and a row is positive under the sets that meet it."""

    def __init__(self, width: int, related: np.ndarray, one_class: bool = False) -> None:
        self.width, self.related, self.size, self.one_class = width, related, len(related), one_class
        self.call_cost, self._calls = CALL + 3.0 * related.size, 0

    @property
    def effort(self) -> float:
        return self._calls * self.call_cost

    @property
    def measure(self) -> Self:
        return self

    @property
    def listing(self) -> Self:
        return self

    @property
    def tallies(self) -> Self:
        return self

    def given(self) -> dict[str, Any]:
        return {"related": self.related, "one_class": self.one_class}

    def clauses_at(self, rows: np.ndarray) -> Clauses:
        return Clauses(self.width, self.related[rows], np.column_stack((rows, np.full(len(rows), NO_ROW))))

    def broken(self, chosen: int) -> Requirements:
        rows = np.flatnonzero(self.worse(chosen))
        rows = rows[np.argsort(bits.sizes_of(self.related[rows]), kind="stable")[:_ABSORBED]]
        return self.clauses_at(rows).simplified()[:HANDFUL]

    def outright(self) -> Requirements | None:
        if self.updater or not self.clauses_at(np.arange(self.size)[:: 1 + self.size // _LOOKED_AT]).is_sparse:
            return None
        return next(self.all_broken(0))

    def critical(self, chosen: int) -> Requirements:
        hits = self.related_sets() & bits.to_words([chosen], self.width)
        rows = np.flatnonzero((bits.sizes_of(hits) == 1) & (not self.one_class))
        return self.clauses_at(rows[np.unique(Clauses(self.width, hits[rows], rows).fingerprints(), True)[1]])

    def all_broken(self, chosen: int, longest: SizeCap = no_cap) -> Iterator[Requirements]:
        yield self.clauses_at(np.flatnonzero(self.worse(chosen)))

    def listing_cost(self, chosen: int) -> float:
        return self.call_cost

    def separated(self, chosen: int) -> np.ndarray:
        return count_meeting(self.all_broken(chosen), chosen, self.width)

    def cells(self) -> None:
        return None

    def related_sets(self) -> np.ndarray:
        return self.related[: self.size]

    def consistent(self) -> np.ndarray:
        return ~bits.missed_by(self.related_sets(), (1 << self.width) - 1)

    def worse(self, chosen: int, among: np.ndarray | None = None) -> np.ndarray:
        self._calls += 1
        worse = bits.missed_by(self.related_sets(), chosen) & (not self.one_class)
        worse[worse] = self.related_sets()[worse].any(axis=1)
        return worse if among is None else worse & among

    def loss(self, chosen: int, only_consistent: bool, among: Any = None) -> tuple[int, Any]:
        among = self.related_sets()[self.worse(chosen)] if among is None else among[bits.missed_by(among, chosen)]
        return len(among), among

    def row_weights(self) -> np.ndarray:
        rows, weights = np.flatnonzero(self.consistent()), np.zeros(self.size, np.int64)
        _, first, counts = np.unique(self.clauses_at(rows).fingerprints(), return_index=True, return_counts=True)
        weights[rows[first]] = counts
        return weights

    def of_rows(self, rows: np.ndarray, chosen: int, each: int | None) -> Iterator[Requirements]:
        yield self.clauses_at(rows[self.worse(chosen)[rows]])

    def told_apart_by_gaps(self, chosen: int, among: np.ndarray | None = None) -> Requirements:
        return self.no_requirements()


def from_clauses(
    clauses: Iterable[Iterable[Hashable]], names: Sequence[Hashable] | None
) -> tuple[list, CoveringOracle]:
    """The attributes' names and the oracle. Without `names`, the attributes are those that occur, sorted."""
    numbers: defaultdict[Hashable, int] = defaultdict(itertools.count().__next__)
    try:
        given = [clause if isinstance(clause, _SIZED) else _members(clause) for clause in clauses]
        sizes = np.fromiter(map(len, given), np.int64, len(given))
        flat = np.fromiter(map(numbers.__getitem__, itertools.chain.from_iterable(given)), np.int64, sizes.sum())
    except TypeError as error:
        raise InputError("clauses must be sets of attribute names, such as [{'a', 'b'}, {'b', 'c'}]") from error
    if not sizes.all():
        raise InputError(f"clause {sizes.argmin()} is empty, so no set can hit it; remove it")
    names = _in_order(set(numbers)) if names is None else list(names)
    position = {name: at for at, name in enumerate(names)}
    if stray := [name for name in numbers if name not in position]:
        raise InputError(f"a clause names {stray[0]!r}, which is not among the attributes; add it to them")
    flat = np.array([position[name] for name in numbers], np.int64).take(flat)
    return names, CoveringOracle(len(names), bits.from_members(flat, sizes, len(names)))


def _members(clause: Any) -> list[Hashable]:
    if isinstance(clause, str | bytes):
        raise TypeError(clause)
    return list(clause)


def _in_order(names: set[Any]) -> list[Any]:
    try:
        return sorted(names)
    except TypeError:
        return sorted(names, key=repr)


def from_coverings(
    coverings: Mapping[Any, Iterable[Iterable[Hashable]]], decision: Mapping[Any, Any]
) -> CoveringOracle:
    """A row is related to the coverings in which it lies in a granule of one decision."""
    if unknown := [label for label, value in decision.items() if is_missing(value)]:
        raise InputError(f"the decision is missing for object {some(unknown)}; fill it in, or drop those objects")
    row_of = {label: row for row, label in enumerate(decision)}
    flags = np.zeros((len(row_of), len(coverings)), bool)
    for attribute, (name, covering) in enumerate(coverings.items()):
        try:
            for granule in map(_members, covering):
                if len({decision[label] for label in granule}) == 1:
                    flags[[row_of[label] for label in granule], attribute] = True
        except KeyError as error:
            raise InputError(
                f"covering {name!r} holds the object {error}, which has no decision; give it one"
            ) from error
        except TypeError as error:
            raise InputError(
                f"covering {name!r} must be a list of sets of objects, such as [{{0, 1}}, {{2}}]"
            ) from error
    return CoveringOracle(len(coverings), bits.from_flags(flags), len(set(decision.values())) <= 1)
