"""Rough-set measures of a set of attributes, as methods of `Reducer`."""

from __future__ import annotations

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from solverred.common.clock import checkpoint
from solverred.common.options import Columns, whole
from solverred.errors import InputError
from solverred.model import bits
from solverred.oracles.protocols import TIE, Grade
from solverred.questions.asking import Asking
from solverred.questions.papers import changes
from solverred.questions.state import State
from solverred.questions.subject import Subject
from solverred.results.answers import Labels


class Measuring(Asking):
    def cost(self, attributes: Columns) -> int | float:
        """What a set costs, fees included."""
        constraints = self._state.exact.constraints
        return constraints.shown(constraints.cost(self._set(attributes)))

    def dependency(self, attributes: Columns | None = None) -> float:
        """The share of rows in the positive region of these attributes, by default all.

        Under a fuzzy criterion it is the rows' mean degree, and under impurity the share of it that they remove.
        """
        grade = self._now.grade
        return grade.dependency(int(grade.points(self._set(attributes)).sum()))

    def impurity(self, attributes: Columns | None = None) -> float:
        """Under impurity: the mean that these attributes, by default all, leave in their blocks of equal rows."""
        grade = self._now.subject.oracle.measure and self._now.grade
        if not grade or (impurity := grade.impurity(int(grade.points(self._set(attributes)).sum()))) is None:
            raise InputError(
                "impurity is a measure of the whole table under the impurity criterion; "
                f"ask such a reducer, or this one of {self._state.subject.criterion_name} for its dependency"
            )
        return impurity

    def positive_region(self, attributes: Columns | None = None) -> Labels:
        """The labels of the rows that these attributes, by default all, classify with certainty."""
        subject = self._now.subject
        return subject.labels_of(subject.measure("positive_region").positive(self._set(attributes)))

    def inconsistent_rows(self, limit: int | None = None) -> pd.DataFrame:
        """The first `limit` rows that even all attributes do not classify with certainty, equal ones together."""
        return _inconsistent_rows(self._now.subject, None if limit is None else whole("limit", limit))

    def subtable_dependency(self, attributes: Columns | None = None) -> pd.Series:
        """The dependency within each subtable of a family."""
        grade = self._now.grade
        return pd.Series(
            _shares(grade, grade.points(self._set(attributes)), 1), _subtables(self._now), name="dependency"
        )

    def significance_matrix(self, attributes: Columns | None = None) -> pd.DataFrame:
        """H: per subtable, the dependency lost by dropping each of these attributes."""
        return _matrix(self._now, self._set(attributes), self._set(attributes))

    def gain_matrix(self, attributes: Columns = ()) -> pd.DataFrame:
        """H′: per subtable, the dependency gained by adding each other attribute to these."""
        return _matrix(self._now, self._set(attributes), self._set(None) & ~self._set(attributes))

    def approximations(self, attributes: Columns | None = None) -> pd.DataFrame:
        """The rows in the lower and upper approximation and the boundary of each class, within each subtable.

        Under dominance they are those of each union of classes. Under a fuzzy criterion, each maps rows to degrees.
        """
        with self._working():
            return _approximations(self._now.subject, self._set(attributes))

    def related_sets(self) -> pd.Series:
        """Under a related family: per row, the attributes with a valid granule that holds it."""
        subject = self._now.subject
        related = subject.oracle.measure.related_sets() if subject.oracle.measure else None
        if related is None:
            raise InputError(f"related sets belong to the related-family criterion, not to {subject.criterion_name}")
        rows = np.flatnonzero(subject.judged())
        sets = [subject.names.of(mask) for mask in bits.to_masks(related[rows])]
        return pd.Series(sets, pd.Index(subject.labels(rows.tolist()), tupleize_cols=False), object, "related")


def _subtables(state: State) -> pd.Index:
    return pd.Index(state.subject.measure("dependency").subtables()[1], name="subtable", tupleize_cols=False)


def _shares(grade: Grade, points: np.ndarray, of_nothing: float) -> np.ndarray:
    """Points as dependencies, with the subtables along the last axis."""
    return np.where(grade.whole > 0, points / np.maximum(grade.whole, 1), of_nothing)


def _matrix(state: State, chosen: int, columns: int) -> pd.DataFrame:
    """Per subtable, the dependency that hangs on each of `columns`."""
    points = changes(state.grade, chosen, bits.members(columns))
    names = pd.Index(state.subject.names.of(columns), tupleize_cols=False)
    return pd.DataFrame(_shares(state.grade, points.T, 0).T, _subtables(state), names)


def _approximations(subject: Subject, chosen: int) -> pd.DataFrame:
    criterion = subject.criterion
    found = criterion and subject.rows and criterion.approximations(subject.oracle, subject.rows, chosen)
    if not (found and criterion):
        raise InputError(
            "approximations need a table with classes, and a criterion that relates its rows; "
            f"use one such as positive-region, not {subject.criterion_name}"
        )
    (subtables, names), judged = subject.measure("approximations").subtables(), subject.judged()
    is_family = criterion.options().get("blocks") or criterion.needs.groups
    records: list[list[Any]] = [[] for _ in names]
    for key, lower, upper in found:
        boundary = upper & ~lower if lower.dtype == bool else upper - lower
        for number, name in enumerate(names):
            checkpoint()
            within = judged & (subtables == number)
            members = [_members(subject, rows * within) for rows in (lower, upper, boundary)]
            records[number].append(((name, *key) if is_family else key, members))
    keys, cells = zip(*chain.from_iterable(records), strict=True)
    levels = ("subtable",) * bool(is_family) + criterion.approximated
    index = pd.MultiIndex.from_tuples(keys, names=levels)
    return pd.DataFrame(cells, index if levels[1:] else index.get_level_values(0), ["lower", "upper", "boundary"])


def _members(subject: Subject, rows: np.ndarray) -> Any:
    """The labels in a mask, or each label of a fuzzy set with its degree."""
    inside = rows > TIE
    labels = subject.labels_of(inside)
    return labels if rows.dtype == bool else dict(zip(labels, rows[inside].tolist(), strict=True))


def _inconsistent_rows(subject: Subject, limit: int | None) -> pd.DataFrame:
    # By position, since a DataFrame may give several rows one label.
    outside = np.flatnonzero(subject.present(subject.judged() & ~subject.measure("inconsistent_rows").consistent()))
    if subject.rows is None:
        return pd.DataFrame(index=pd.Index(subject.labels(outside[:limit].tolist()), tupleize_cols=False))
    rows, equals = subject.rows.compacted()[0], np.zeros(len(outside), np.int64)
    for column in rows.conditions if len(outside) else ():
        codes = pd.factorize(column.values_at(outside) if column.raw is not None else column.codes[outside])[0] + 1
        equals = pd.factorize(equals * (codes.max() + 1) + codes)[0]
    shown = outside[np.argsort(equals, kind="stable")[:limit]]
    cells = {at: column.values_at(shown) for at, column in enumerate(rows.columns)}
    frame = pd.DataFrame(cells, pd.Index(rows.labels.of(shown.tolist()), tupleize_cols=False), dtype=object)
    return frame.set_axis(pd.Index(rows.names, tupleize_cols=False), axis=1)
