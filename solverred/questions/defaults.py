"""What is chosen for a table when nobody names it, and noticing when added or removed rows outdate that choice.

Compared for equality, measurements would tell any rows apart. So a table with one gets a neighborhood, of the widest δ
that keeps most of the rows consistent that δ = 0 does. Any other table gets the positive region.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from solverred.criteria.base import Criterion
from solverred.criteria.neighborhood import Neighborhood
from solverred.criteria.positive_region import PositiveRegion
from solverred.oracles.protocols import CriterionOracle, Settings
from solverred.questions.subject import Subject
from solverred.table.columns import MOST_CATEGORIES
from solverred.table.rows import Rows

DELTAS = (0.1, 0.05, 0.01, 0.005, 0.001, 0.0)
_KEPT = 0.95
"""The share of the consistent rows that the default δ must keep."""
_REVIEW_SHARE = 20
"""The columns' roles are judged again whenever one row in so many has changed, which costs little per row."""


def choose(rows: Rows, settings: Settings) -> tuple[Criterion, CriterionOracle]:
    if not _has_measurement(rows):
        return PositiveRegion(), PositiveRegion().bind(rows, settings)
    most = None
    for delta in DELTAS:
        oracle = Neighborhood(delta).bind(rows, settings)
        if (consistent := _consistent_count(oracle)) < _KEPT * rows.count and most is None:
            most = _consistent_count(PositiveRegion().bind(rows, settings))
        if consistent >= _KEPT * (rows.count if most is None else most):
            break
    return Neighborhood(delta), oracle


def _has_measurement(rows: Rows) -> bool:
    return any(column.measured for column in rows.conditions)


def _consistent_count(oracle: CriterionOracle) -> int:
    assert oracle.measure is not None
    return oracle.measure.consistent_count


@dataclass(frozen=True)
class Watch:
    """Tells cheaply, after each update, that the choices must still hold.

    Where it cannot, they are reviewed in full.
    """

    changes_left: int
    most_consistent: int
    """No more rows than this are consistent at δ = 0."""
    categories: dict[int, set[Any]] = field(default_factory=dict)
    """Under the positive region: per numeric condition, values that include all of its own.
    Filled when first needed."""

    @classmethod
    def over(cls, rows: Rows, most_consistent: int | None = None) -> Watch:
        return cls(max(1, rows.count // _REVIEW_SHARE), rows.count if most_consistent is None else most_consistent)

    def after(self, subject: Subject, automatic: bool, added: Sequence[list[Any]], removed: int) -> Watch | None:
        """The watch after these single rows came or went, or None if a review is due."""
        most = subject.row_count if removed else self.most_consistent + len(added)
        later = Watch(self.changes_left - len(added) - removed, most, self.categories)
        if later.changes_left <= 0:
            return None
        if automatic and subject.delta is None:
            return later if all(self._is_categorical(subject.table(), values) for values in added) else None
        return later if not (automatic and subject.delta) or _consistent_count(subject.oracle) >= _KEPT * most else None

    def _is_categorical(self, rows: Rows, values: list[Any]) -> bool:
        if not self.categories:
            self.categories.update(
                (at, {None, *(column.distinct_numbers().tolist() if column.numeric else ())})
                for at, column in enumerate(rows.conditions)
                if column.numeric or column.untyped
            )
        for at, seen in self.categories.items():
            if (value := values[at]) not in seen:
                if len(seen) > MOST_CATEGORIES or not (
                    type(value) is int or (type(value) is float and value.is_integer())
                ):
                    return False
                seen.add(value)
        return True


def reviewed(subject: Subject, rows: Rows, settings: Settings) -> Watch | None:
    """A new watch if the automatic criterion still passes its own test on these compacted rows, else None."""
    if _has_measurement(rows) != (subject.delta is not None):
        return None
    watch = Watch.over(rows)
    if subject.delta and (consistent := _consistent_count(subject.oracle)) < _KEPT * rows.count:
        most = _consistent_count(PositiveRegion().bind(rows, settings))
        return replace(watch, most_consistent=most) if consistent >= _KEPT * most else None
    return watch
