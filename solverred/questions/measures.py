"""Rough-set measures of a set of attributes, as pandas objects."""

from __future__ import annotations

import numpy as np
import pandas as pd

from solverred.errors import InputError
from solverred.model import bits
from solverred.questions.papers import changes, positive_counts
from solverred.questions.subject import Subject


def _subtable_sizes(subject: Subject) -> pd.Series:
    subtables, names = subject.measure("a subtable's dependency").subtables()
    sizes = np.bincount(subject.present(subtables), minlength=len(names))
    return pd.Series(sizes, pd.Index(names, name="subtable", tupleize_cols=False))


def subtable_dependency(subject: Subject, chosen: int) -> pd.Series:
    return (positive_counts(subject.measure("dependency"), chosen) / _subtable_sizes(subject)).rename("dependency")


def matrix(subject: Subject, chosen: int, columns: int) -> pd.DataFrame:
    """Per subtable, the dependency that hangs on each of `columns`."""
    sizes, names = _subtable_sizes(subject), pd.Index(subject.names.of(columns), tupleize_cols=False)
    counts = changes(subject.measure("significance"), chosen, bits.members(columns))
    return pd.DataFrame(counts / sizes.to_numpy()[:, None], sizes.index, names)


def approximations(subject: Subject, chosen: int) -> pd.DataFrame:
    found = (
        subject.criterion and subject.rows and subject.criterion.approximations(subject.oracle, subject.rows, chosen)
    )
    if not found:
        raise InputError(f"approximations of unions need ordered classes; use dominance, not {subject.criterion_name}")
    records = [
        [subject.labels_of(rows) for rows in (lower, upper, upper & ~lower)] for lower, upper in found.masks.values()
    ]
    index = pd.MultiIndex.from_tuples(list(found.masks), names=found.levels)
    return pd.DataFrame(records, index, ["lower", "upper", "boundary"])


def related_sets(subject: Subject) -> pd.Series:
    related = subject.oracle.measure.related_sets() if subject.oracle.measure else None
    if related is None:
        raise InputError(f"related sets belong to the related-family criterion, not to {subject.criterion_name}")
    rows = subject.present(np.arange(len(related)))
    sets = [subject.names.of(mask) for mask in bits.to_masks(related[rows])]
    return pd.Series(sets, pd.Index(subject.labels(rows.tolist()), tupleize_cols=False), object, "related")


def inconsistent_rows(subject: Subject, limit: int | None) -> pd.DataFrame:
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
