"""Rough-set measures of a set of attributes, as methods of `Reducer`."""

from __future__ import annotations

import numpy as np
import pandas as pd

from solverred.common.options import whole
from solverred.errors import InputError
from solverred.model import bits
from solverred.questions.asking import Asking, Columns
from solverred.questions.papers import changes, positive_counts
from solverred.questions.subject import Subject
from solverred.results.answers import Labels


class Measuring(Asking):
    def cost(self, attributes: Columns) -> int | float:
        """What a set costs, fees included."""
        constraints = self._state.exact.constraints
        return constraints.shown(constraints.cost(self._set(attributes)))

    def dependency(self, attributes: Columns | None = None) -> float:
        """The share of rows in the positive region of these attributes, by default all."""
        subject = self._now.subject
        positive = subject.measure("dependency").positive(self._set(attributes))
        return int(positive.sum()) / subject.row_count if len(positive) else 1.0

    def positive_region(self, attributes: Columns | None = None) -> Labels:
        """The labels of the rows that these attributes, by default all, classify with certainty."""
        subject = self._now.subject
        return subject.labels_of(subject.measure("positive_region").positive(self._set(attributes)))

    def inconsistent_rows(self, limit: int | None = None) -> pd.DataFrame:
        """The first `limit` rows that even all attributes do not classify with certainty, equal ones together."""
        return _inconsistent_rows(self._now.subject, None if limit is None else whole("limit", limit))

    def subtable_dependency(self, attributes: Columns | None = None) -> pd.Series:
        """The dependency within each subtable of a family."""
        subject, chosen = self._now.subject, self._set(attributes)
        return (positive_counts(subject.measure("dependency"), chosen) / _subtable_sizes(subject)).rename("dependency")

    def significance_matrix(self, attributes: Columns | None = None) -> pd.DataFrame:
        """H: per subtable, the dependency lost by dropping each of these attributes."""
        return _matrix(self._now.subject, self._set(attributes), self._set(attributes))

    def gain_matrix(self, attributes: Columns = ()) -> pd.DataFrame:
        """H′: per subtable, the dependency gained by adding each other attribute to these."""
        return _matrix(self._now.subject, self._set(attributes), self._set(None) & ~self._set(attributes))

    def approximations(self, attributes: Columns | None = None) -> pd.DataFrame:
        """Under dominance: the rows in the lower and upper approximation and the boundary of each union of classes."""
        subject, chosen = self._now.subject, self._set(attributes)
        found = (
            subject.criterion
            and subject.rows
            and subject.criterion.approximations(subject.oracle, subject.rows, chosen)
        )
        if not found:
            raise InputError(
                f"approximations of unions need ordered classes; use dominance, not {subject.criterion_name}"
            )
        records = [
            [subject.labels_of(rows) for rows in (lower, upper, upper & ~lower)]
            for lower, upper in found.masks.values()
        ]
        index = pd.MultiIndex.from_tuples(list(found.masks), names=found.levels)
        return pd.DataFrame(records, index, ["lower", "upper", "boundary"])

    def related_sets(self) -> pd.Series:
        """Under a related family: per row, the attributes with a valid granule that holds it."""
        subject = self._now.subject
        related = subject.oracle.measure.related_sets() if subject.oracle.measure else None
        if related is None:
            raise InputError(f"related sets belong to the related-family criterion, not to {subject.criterion_name}")
        rows = subject.present(np.arange(len(related)))
        sets = [subject.names.of(mask) for mask in bits.to_masks(related[rows])]
        return pd.Series(sets, pd.Index(subject.labels(rows.tolist()), tupleize_cols=False), object, "related")


def _subtable_sizes(subject: Subject) -> pd.Series:
    subtables, names = subject.measure("a subtable's dependency").subtables()
    sizes = np.bincount(subject.present(subtables), minlength=len(names))
    return pd.Series(sizes, pd.Index(names, name="subtable", tupleize_cols=False))


def _matrix(subject: Subject, chosen: int, columns: int) -> pd.DataFrame:
    """Per subtable, the dependency that hangs on each of `columns`."""
    sizes, names = _subtable_sizes(subject), pd.Index(subject.names.of(columns), tupleize_cols=False)
    counts = changes(subject.measure("significance"), chosen, bits.members(columns))
    return pd.DataFrame(counts / sizes.to_numpy()[:, None], sizes.index, names)


def _inconsistent_rows(subject: Subject, limit: int | None) -> pd.DataFrame:
    # By position, since a DataFrame may give several rows one label.
    outside = np.flatnonzero(~subject.present(subject.measure("inconsistent_rows").consistent()))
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
