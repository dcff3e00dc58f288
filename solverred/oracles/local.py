"""Local reducts: any criterion, kept only for some rows.

Those rows are still judged against the whole table, so their requirements are just what the criterion's measure gives
as the reasons why they fare worse.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any, Self

import numpy as np

from solverred.model.effort import CALL
from solverred.model.oracle import SizeCap, no_cap
from solverred.model.requirements import HANDFUL, Requirements
from solverred.oracles.arrays import count_meeting
from solverred.oracles.protocols import Approximations, CriterionOracle, Grade, Measure

_ASKED = 2 * HANDFUL
"""The requirements of so many rows are looked at for one handful."""
_PICKED_FROM = 4 * HANDFUL
"""Together those rows give about so many."""
_PER_REQUIREMENT = 30
"""The effort of listing one."""


class Local(CriterionOracle, Measure):
    """It never changes the `whole` oracle, which may therefore serve many."""

    def __init__(self, whole: CriterionOracle, focus: np.ndarray) -> None:
        """`focus` is the mask of the rows that must fare no worse."""
        assert whole.measure is not None
        self.whole, self._all, self.focus, self._rows = whole, whole.measure, focus, np.flatnonzero(focus)
        self.width, self.call_cost, self._effort = whole.width, CALL + whole.call_cost, 0.0
        self.remarks, self.monotone = whole.remarks, self._all.monotone

    @property
    def effort(self) -> float:
        return self._effort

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
        return self.whole.given()

    def no_requirements(self) -> Requirements:
        return self.whole.no_requirements()

    def broken(self, chosen: int) -> Requirements:
        # A set that fails badly shows it on a few rows, which spares judging them all.
        found = self._broken_at(self._rows, chosen)
        if not len(found) and len(self._rows) > _ASKED:
            found = self._broken_at(np.flatnonzero(self.worse(chosen)), chosen)
        return found

    def _broken_at(self, rows: np.ndarray, chosen: int) -> Requirements:
        rows = rows[:: 1 + max(len(rows) - 1, 0) // _ASKED]
        return self.no_requirements().joined(*self.of_rows(rows, chosen, _PICKED_FROM // max(len(rows), 1))).handful()

    def all_broken(self, chosen: int, longest: SizeCap = no_cap) -> Iterator[Requirements]:
        return self.of_rows(self._rows, chosen, None)

    def listing_cost(self, chosen: int) -> float:
        assert self.whole.listing is not None
        # A pair may stand among the requirements of both its rows.
        return self.call_cost + 2 * self.whole.listing.listing_cost(chosen) * len(self._rows) / max(len(self.focus), 1)

    def separated(self, chosen: int) -> np.ndarray:
        return count_meeting(self.all_broken(chosen), chosen, self.width)

    def cells(self) -> np.ndarray | None:
        return self.separated(0) if self.related_sets() is None else None

    def consistent(self) -> np.ndarray:
        return self._all.consistent() & self.focus

    def worse(self, chosen: int, among: np.ndarray | None = None) -> np.ndarray:
        self._effort += self.call_cost
        return self._all.worse(chosen, self.focus if among is None else among & self.focus)

    def positive(self, chosen: int) -> np.ndarray:
        return super().positive(chosen) if self.monotone else self._all.positive(chosen) & self.focus

    def grade(self, among: np.ndarray | None = None) -> Grade | None:
        return self._all.grade(self.focus)

    def row_weights(self) -> np.ndarray:
        return self.focus.astype(np.int64)

    def of_rows(self, rows: np.ndarray, chosen: int, each: int | None) -> Iterator[Requirements]:
        self._effort += self.call_cost
        for block in self._all.of_rows(rows[self.focus[rows]], chosen, each):
            self._effort += CALL + _PER_REQUIREMENT * len(block)
            yield block

    def witness(self, requirements: Requirements, owned: bool = True) -> list[int]:
        return self._all.witness(requirements, True)

    def told_apart_by_gaps(self, chosen: int, among: np.ndarray | None = None) -> Requirements:
        found = self._all.told_apart_by_gaps(chosen, self.worse(0))
        return found[~found.unmet(chosen)]  # a pair that it leaves together was only another row's concern

    def approximations(self, chosen: int) -> Approximations | None:
        return self._all.approximations(chosen)

    def subtables(self) -> tuple[np.ndarray, list[Hashable]]:
        return self._all.subtables()

    def repeats(self) -> tuple[int, list[int]]:
        return self._all.repeats()

    def floors_and_ceilings(self, chosen: int) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        return self._all.floors_and_ceilings(chosen)

    def related_sets(self) -> np.ndarray | None:
        return self._all.related_sets()
