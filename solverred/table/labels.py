"""The labels of a reducer's rows: the table's index, and those of the rows added since."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from solverred.common.options import is_hashable, one_or_several
from solverred.errors import InputError, some
from solverred.table.cells import in_native_order


def native(index: pd.Index) -> pd.Index:
    if isinstance(index.dtype, np.dtype) and not index.dtype.isnative:
        return pd.Index(in_native_order(np.asarray(index)), name=index.name)
    return index


class RowLabels:
    """Rows keep their numbers: added ones come after `index`, and removed ones are only marked."""

    def __init__(self, index: pd.Index, next_number: int | None = None) -> None:
        self.index = index = native(index)
        if next_number is None:
            next_number = int(index.max()) + 1 if index.dtype.kind in "iu" else len(index)
        self.next_number = next_number
        """The label of the next row that comes without one."""
        self.removed: set[int] = set()
        self._added: list[Hashable] = []
        self._added_rows: dict[Hashable, int] = {}

    @property
    def size(self) -> int:
        """How many row numbers are in use, those of removed rows included."""
        return len(self.index) + len(self._added)

    def of(self, rows: Iterable[int]) -> tuple[Hashable, ...]:
        row_numbers, stored = np.fromiter(rows, np.int64), len(self.index)
        old = iter(self.index[row_numbers[row_numbers < stored]].tolist())
        return tuple([next(old) if row < stored else self._added[row - stored] for row in row_numbers.tolist()])

    def _row_of(self, label: Hashable) -> int | None:
        row = self._added_rows.get(label)
        is_partial = self.index.nlevels > 1 and not (isinstance(label, tuple) and len(label) == self.index.nlevels)
        if row is None and not is_partial and label in self.index:
            row = self.index.get_loc(label)
            if not isinstance(row, numbers.Integral):
                row = self._only_one(label, row)
        return None if row is None or row in self.removed else int(row)

    def _only_one(self, label: Hashable, matches: Any) -> int:
        rows = np.arange(len(self.index))[matches]
        if len(rows) > 1:
            raise InputError(f"several rows have the label {label!r}; give the table an index without repeats")
        return int(rows[0])

    def __contains__(self, label: Hashable) -> bool:
        return self._row_of(label) is not None

    def find(self, given: Any) -> list[int]:
        """The numbers of the rows with one label or several."""
        is_one = given is None or (isinstance(given, tuple) and len(given) == self.index.nlevels > 1)
        labels = [given] if is_one else one_or_several(given, self)  # type: ignore[arg-type]
        rows = [self._row_of(label) if is_hashable(label) else None for label in labels]
        if unknown := [label for label, row in zip(labels, rows, strict=True) if row is None]:
            raise InputError(f"no row has the label {some(unknown)}; labels come from the table's index")
        return list(dict.fromkeys(row for row in rows if row is not None))

    def new_labels(self, given: list[Hashable] | None, count: int) -> list[Hashable]:
        """Labels for rows about to be added: their own, checked, or the next numbers."""
        if count == 1 and (label := self.next_number if given is None else given[0]) not in self:
            return [label]
        return self.new_index(None if given is None else pd.Index(given, tupleize_cols=False), count).tolist()

    def new_index(self, given: pd.Index | None, count: int) -> pd.Index:
        """The same for a batch."""
        index = _numbered(self.next_number, count) if given is None else native(given)
        while taken := self._in_use(index):
            if given is not None:
                raise InputError(
                    f"the row label {taken[0]!r} is already in use; give the new rows other labels, "
                    "or none to have them numbered (no label column in a file, reset_index(drop=True) on a DataFrame)"
                )
            index = _numbered(max(taken) + 1, count)
        return index

    def _in_use(self, index: pd.Index) -> list[Any]:
        repeated = [] if index.is_unique else index[index.duplicated()].tolist()
        if not len(index) or (self.index.dtype.kind == index.dtype.kind == "i" and index.min() >= self.next_number):
            return repeated
        index = index.to_flat_index()
        suspects = index[index.isin(self.index.to_flat_index()) | index.isin(self._added)].tolist()
        return [label for label in suspects if label in self] + repeated

    def append(self, label: Hashable) -> None:
        self._added_rows[label] = self.size
        self._added.append(label)
        self.next_number = _number_after([label], self.next_number)

    def roll_back(self, added: int, next_number: int, restored: Iterable[int]) -> None:
        """Keep only the first `added` of the added rows, and bring back the `restored` ones."""
        del self._added[added:]
        self._added_rows = {label: row for row, label in enumerate(self._added, len(self.index))}
        self.next_number = next_number
        self.removed.difference_update(restored)

    def compacted(self, alive: np.ndarray, batch: pd.Index | None) -> RowLabels:
        """The labels of the rows that are `alive`, and then those of `batch`."""
        index = _appended(self.index, self._added)[alive] if self._added or self.removed else self.index
        if batch is None:
            return RowLabels(index, self.next_number)
        newest = [batch.max()] if batch.dtype.kind in "iu" else batch.tolist()
        return RowLabels(_appended(index, batch), _number_after(newest, self.next_number))


def _number_after(labels: Sequence[Any], number: int) -> int:
    for label in labels:
        number = max(number, int(label) + 1) if isinstance(label, int | np.integer) else number + 1
    return number


def _numbered(start: int, count: int) -> pd.Index:
    fits = start + count < np.iinfo(np.int64).max
    return pd.RangeIndex(start, start + count) if fits else pd.Index(list(range(start, start + count)), dtype=object)


def _appended(index: pd.Index, labels: Sequence[Hashable] | pd.Index) -> pd.Index:
    if not len(labels):
        return index
    more = labels if isinstance(labels, pd.Index) else pd.Index(labels, tupleize_cols=False)
    if more.dtype == index.dtype and more.nlevels == index.nlevels:
        return index.append(more)
    return pd.Index(np.fromiter([*index.tolist(), *more.tolist()], object), dtype=object, tupleize_cols=False)
