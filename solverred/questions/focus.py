"""The rows that a local reducer speaks of."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from solverred.common.options import existing, listed
from solverred.errors import InputError
from solverred.table.rows import Rows


class Focus(NamedTuple):
    """By labels and classes rather than row numbers, so that it outlives any update."""

    labels: tuple[Hashable, ...]
    classes: tuple[Hashable, ...]

    @classmethod
    def of(cls, labels: Any, classes: Any, rows: Rows | None, row_labels: Sequence[Hashable]) -> Focus:
        """From what the user gave, for compacted `rows` or, where there is no table, the given `row_labels`."""
        if (labels is None) == (classes is None):
            raise InputError("local takes either the labels of rows or of_class; give one of them")
        if classes is None:
            labels = _unmasked(labels, row_labels if rows is None else rows.labels.index)
            if rows is None:
                focus = cls(tuple(existing("labels", labels, dict.fromkeys(row_labels), "row")), ())
            else:
                focus = cls(rows.labels.of(rows.labels.find(labels)), ())
        elif rows is None or rows.decision is None:
            raise InputError("of_class needs a table with a decision; give the labels of rows instead")
        else:
            levels = rows.decision.listed_levels()
            known = {levels[code - 1]: levels[code - 1] for code in np.unique(rows.decision.codes).tolist()}
            focus = cls((), tuple(known[name] for name in existing("of_class", classes, known, "class")))
        if not any(focus):
            raise InputError("local got an empty list; give at least one row or class")
        return focus

    def mask(self, rows: Rows | None, row_labels: Sequence[Hashable] = ()) -> np.ndarray:
        if rows is None:
            wanted = set(self.labels)
            return np.array([label in wanted for label in row_labels], bool)
        mask = np.zeros(rows.size, bool)
        mask[rows.labels.find([label for label in self.labels if label in rows.labels])] = True
        if self.classes and rows.decision is not None:
            mask |= rows.decision.mapped([level in self.classes for level in rows.decision.listed_levels()]) == 1
        return mask


def _unmasked(given: Any, labels: Any) -> Any:
    """A Boolean mask over the rows as their labels. Python would take True and False for the labels 1 and 0."""
    given = list(given) if isinstance(given, Iterator) else given
    flags = listed(given)
    if (
        not flags
        or not all(isinstance(flag, bool | np.bool_) for flag in flags)
        or any(isinstance(label, bool | np.bool_) for label in labels[:1])
    ):
        return given
    if len(flags) != len(labels):
        raise InputError(f"labels: the mask has {len(flags):,} entries for {len(labels):,} rows; give one for each")
    return list(compress(labels, flags))
