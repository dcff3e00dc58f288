"""The rows that a reducer holds: encoded columns with their roles and labels, and the rows added or removed since."""

from __future__ import annotations

import copy
import numbers
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from solverred.common.options import listed
from solverred.errors import InputError, some, unknown_name
from solverred.table.columns import Column, columns_of, combined, is_missing, is_number
from solverred.table.table import Table


class Rows:
    """Rows keep their numbers until `compacted`. Added ones wait in `tail`, and removed ones are only marked.

    `columns` holds the conditions, then the decisions, then the column of groups. A single row is a list in that order,
    with None for a missing cell.
    """

    def __init__(
        self,
        table: Table,
        decisions: Sequence[Hashable],
        groups: Sequence[Hashable],
        ignored: Sequence[Hashable],
        nominal: Sequence[Hashable],
    ) -> None:
        frame = table.frame.drop(columns=list(ignored)) if ignored else table.frame
        by_name = {column.name: column for column in columns_of(frame)}
        for name in set(nominal) & by_name.keys():
            by_name[name].numeric, by_name[name].declared, by_name[name].order = False, True, None
        others = [by_name.pop(name) for name in (*decisions, *groups)]
        if not by_name:
            raise InputError("the table has no condition columns; check the decision and what is ignored")
        self.width = len(by_name)
        self.preferences = dict(table.preferences)
        self.cuts = dict(table.cuts)
        self.ignored = frozenset(ignored)
        self._decision_count = len(decisions)
        self._reset([*by_name.values(), *others], frame.index.copy())
        self._next_number = int(frame.index.max()) + 1 if frame.index.dtype.kind in "iu" else len(frame)
        self._check_known(others, frame.index)

    def _reset(self, columns: list[Column], labels: pd.Index) -> None:
        self.columns = columns
        self.conditions = columns[: self.width]
        self.names = [column.name for column in columns]
        decisions = columns[self.width : self.width + self._decision_count]
        self.decision = combined(decisions) if decisions else None
        self.groups = columns[-1] if len(columns) > self.width + len(decisions) else None
        self._gaps: int | None = None
        self._added_gaps = 0
        self.tail: list[list[Any]] = []
        self.removed: set[int] = set()
        self._labels = labels
        self._tail_labels: list[Hashable] = []
        self._tail_rows: dict[Hashable, int] = {}

    def _check_known(self, columns: Sequence[Column], labels: Any) -> None:
        for column in columns:
            if column.has_gaps:
                raise self._unknown(column.name, [labels[row] for row in np.flatnonzero(column.missing())])

    def _unknown(self, name: Hashable, labels: list[Any]) -> InputError:
        role = "group" if self.groups is not None and name == self.groups.name else "decision"
        shown = some([label.item() if isinstance(label, np.generic) else label for label in labels])
        return InputError(
            f"the {role} {name!r} is missing in row {shown}; fill it in, drop those rows, or name another {role}"
        )

    @property
    def size(self) -> int:
        """How many row numbers are in use, those of removed rows included."""
        return len(self._labels) + len(self.tail)

    @property
    def count(self) -> int:
        return self.size - len(self.removed)

    @property
    def gaps(self) -> int:
        """The set of conditions that may have a missing cell."""
        if self._gaps is None:
            self._gaps = sum(1 << at for at, column in enumerate(self.conditions) if column.has_gaps)
        return self._gaps | self._added_gaps

    @property
    def decision_names(self) -> list[Hashable]:
        return self.names[self.width : self.width + self._decision_count]

    def decision_of(self, values: list[Any]) -> Any:
        parts = values[self.width : self.width + self._decision_count]
        return parts[0] if len(parts) == 1 else tuple(parts)

    def labels(self, rows: Iterable[int]) -> tuple[Hashable, ...]:
        """The labels of the rows, which are in rising order or few."""
        numbers_, stored = np.fromiter(rows, np.int64), len(self._labels)
        old = iter(self._labels[numbers_[numbers_ < stored]].tolist())
        return tuple([next(old) if row < stored else self._tail_labels[row - stored] for row in numbers_.tolist()])

    def _row_of(self, label: Hashable) -> int | None:
        row = self._tail_rows.get(label)
        if row is None and label in self._labels:
            row = self._labels.get_loc(label)
            if not isinstance(row, numbers.Integral):
                raise InputError(f"several rows have the label {label!r}; give the table an index without repeats")
        return None if row is None or row in self.removed else int(row)

    def find(self, given: Any) -> list[int]:
        """The numbers of rows that are to be removed, given one label or several."""
        is_one = isinstance(given, tuple) and (self._labels.nlevels == len(given) > 1 or given in self._tail_rows)
        labels = [given] if is_one or given is None else listed(given)
        rows = [self._row_of(label) if isinstance(label, Hashable) else None for label in labels]
        if unknown := [label for label, row in zip(labels, rows, strict=True) if row is None]:
            raise InputError(f"no row has the label {some(unknown)}; labels come from the table's index")
        found = list(dict.fromkeys(row for row in rows if row is not None))
        if len(found) == self.count:
            raise InputError("that would remove every row; keep at least one")
        return found

    def new_labels(self, given: list[Hashable] | None, count: int) -> list[Hashable]:
        """Labels for rows about to be added: their own, checked, or the next numbers."""
        if count == 1 and self._row_of(label := self._next_number if given is None else given[0]) is None:
            return [label]
        return self.new_index(None if given is None else pd.Index(given, tupleize_cols=False), count).tolist()

    def new_index(self, given: pd.Index | None, count: int) -> pd.Index:
        """The same for a batch."""
        index = pd.RangeIndex(self._next_number, self._next_number + count) if given is None else given
        while taken := self._in_use(index):
            if given is not None:
                raise InputError(
                    f"the row label {taken[0]!r} is already in use; give the new rows other labels, "
                    "or none to have them numbered (no label column in a file, reset_index(drop=True) on a DataFrame)"
                )
            index = pd.RangeIndex(max(taken) + 1, max(taken) + 1 + count)
        return index

    def _in_use(self, index: pd.Index) -> list[Any]:
        repeated = [] if index.is_unique else index[index.duplicated()].tolist()
        if not len(index) or (self._labels.dtype.kind == index.dtype.kind == "i" and index.min() >= self._next_number):
            return repeated
        suspects = index[index.isin(self._labels) | index.isin(self._tail_labels)].tolist()
        return [label for label in suspects if self._row_of(label) is not None] + repeated

    def check_names(self, given: Iterable[Hashable]) -> None:
        names = list(given)
        if len(set(names)) < len(names):
            raise InputError(f"the new rows repeat the column {some([n for n in names if names.count(n) > 1][:1])}")
        if absent := [name for name in self.names if name not in set(names)]:
            raise InputError(f"the new rows lack the column {some(absent)}; give every column, with None where missing")
        for name in set(names) - set(self.names) - self.ignored:
            raise unknown_name("new rows", name, self.names)

    def checked_row(self, row: Mapping[Any, Any], label: Hashable) -> list[Any]:
        try:
            values = [row[name] for name in self.names]
        except KeyError:
            values = []
        if len(values) != len(row) or not values:
            self.check_names(row)
        for at, (column, value) in enumerate(zip(self.columns, values, strict=True)):
            kind = type(value)
            if not (kind is int or (kind is float and value == value) or (kind is str and not column.numeric)):
                values[at] = self._checked_cell(column, value, label)
            if self.cuts and column.name in self.cuts and values[at] is not None:
                values[at] = int(np.searchsorted(self.cuts[column.name], values[at]))
        for at in range(self.width, len(values)):
            if values[at] is None:
                raise self._unknown(self.names[at], [label])
        return values

    def _checked_cell(self, column: Column, value: Any, label: Hashable) -> Any:
        value = value.item() if isinstance(value, np.number | np.bool_) else value
        if is_missing(value):
            return None
        if column.numeric and not is_number(value):
            raise InputError(
                f"column {column.name!r} is numeric, but row {label!r} has {value!r}; give a number or None"
            )
        try:
            hash(value)
        except TypeError as error:
            raise InputError(f"column {column.name!r}: row {label!r} has {value!r}; turn it into text") from error
        return value

    def checked_batch(self, frame: pd.DataFrame, labels: pd.Index) -> list[Column]:
        self.check_names(frame.columns)
        given = {
            column.name: column
            for column in columns_of(frame if frame.shape[1] == len(self.names) else frame[self.names])
        }
        for column in self.columns:
            more = given[column.name]
            if column.numeric and not more.numeric:
                for label, value in zip(labels, more.values(), strict=True):
                    self._checked_cell(column, value, label)
            if column.name in self.cuts:
                bins = np.searchsorted(self.cuts[column.name], more.numbers())
                given[column.name] = Column.of(column.name, np.where(more.missing(), np.nan, bins))
        batch = [given[name] for name in self.names]
        self._check_known(batch[self.width :], labels)
        return batch

    def append(self, values: list[Any], label: Hashable) -> None:
        self._tail_rows[label] = self.size
        self._tail_labels.append(label)
        self.tail.append(values)
        if None in values:
            self._added_gaps |= sum(1 << at for at, value in enumerate(values) if value is None)
        self._count_on([label])

    def _count_on(self, labels: Sequence[Hashable]) -> None:
        for label in labels:
            whole = isinstance(label, int | np.integer)
            self._next_number = max(self._next_number, int(label) + 1) if whole else self._next_number + 1  # type: ignore[call-overload]

    def mark(self) -> tuple[int, int]:
        return len(self.tail), self._next_number

    def roll_back(self, mark: tuple[int, int], removed: Iterable[int]) -> None:
        """Undo the additions since `mark`, and the removal of the rows in `removed`."""
        length, self._next_number = mark
        del self.tail[length:], self._tail_labels[length:]
        self._tail_rows = {label: row for row, label in enumerate(self._tail_labels, len(self._labels))}
        self.removed.difference_update(removed)

    def compacted(self, batch: Sequence[Column] = (), labels: pd.Index | None = None) -> tuple[Rows, np.ndarray]:
        """A copy without the removed rows and with `batch` added, and each old row's new number, or -1."""
        alive = np.ones(self.size, bool)
        alive[list(self.removed)] = False
        keep = np.flatnonzero(alive) if self.removed else None
        columns, index = self.columns, self._labels
        if self.tail or self.removed:
            added = [np.fromiter(cells, object) for cells in zip(*self.tail, strict=True)]
            columns = [
                column.extended(Column.of(column.name, added[at]) if added else None, keep)
                for at, column in enumerate(columns)
            ]
            index = _appended(index, self._tail_labels)[alive]
        if batch:
            columns = [column.extended(extra, None) for column, extra in zip(columns, batch, strict=True)]
        fresh = copy.copy(self)
        fresh._reset(columns, index if labels is None else _appended(index, labels))
        if labels is not None:
            fresh._count_on([labels.max()] if labels.dtype.kind in "iu" else labels.tolist())
        return fresh, np.where(alive, alive.cumsum() - 1, -1)

    def frame(self) -> pd.DataFrame:
        rows, _ = self.compacted()
        cells = {number: column.values() for number, column in enumerate(rows.columns)}
        return pd.DataFrame(cells, index=rows._labels).infer_objects().set_axis(rows.names, axis=1)


def _appended(index: pd.Index, labels: Sequence[Hashable] | pd.Index) -> pd.Index:
    if not len(labels):
        return index
    more = labels if isinstance(labels, pd.Index) else pd.Index(labels, tupleize_cols=False)
    return index.append(more) if more.dtype == index.dtype else index.astype(object).append(more.astype(object))
