"""The rows that a reducer holds: encoded columns with their roles and labels, and the rows added or removed since."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from solverred.errors import InputError, some, unknown_name
from solverred.table.cells import as_float, canonical
from solverred.table.columns import Column, columns_of, combined
from solverred.table.labels import RowLabels


@dataclass(frozen=True)
class Roles:
    """What each column is for. Any column not named here is a condition."""

    names: tuple[Hashable, ...]
    """Every column that is held, in the table's order."""
    decisions: tuple[Hashable, ...] = ()
    groups: tuple[Hashable, ...] = ()
    """The column that gives each row's subtable, if there is one."""
    identifiers: Mapping[Hashable, str] = field(default_factory=dict)
    """Each with the reason. They are held, since later rows may show one to be a category after all."""
    kept: frozenset[Hashable] = frozenset()
    """The columns that are never taken for identifiers."""
    dropped: Mapping[Hashable, str | None] = field(default_factory=dict)
    """The columns that are not held: identifiers of a file, each with the reason, and ignored ones with None."""
    unused_decision: tuple[Hashable, ...] = ()
    """The columns that were named as the decision for a criterion that has none."""
    preferences: Mapping[Hashable, str] = field(default_factory=dict)
    cuts: Mapping[Hashable, tuple[float, ...]] = field(default_factory=dict)

    @property
    def set_aside(self) -> dict[Hashable, str]:
        return {name: reason for name, reason in self.dropped.items() if reason} | dict(self.identifiers)


class Rows:
    """Rows keep their numbers until `compacted`. Added ones wait in `tail`, and removed ones are only marked.

    `held` has the conditions, then the decisions, the column of groups and the identifiers. A single row is a list in
    that order, with None for a missing cell.
    """

    def __init__(self, columns: Iterable[Column], roles: Roles, labels: RowLabels) -> None:
        by_name = {column.name: column for column in columns}
        others = [by_name.pop(name) for name in (*roles.decisions, *roles.groups, *roles.identifiers)]
        self.roles, self.labels = roles, labels
        self.conditions = [by_name[name] for name in roles.names if name in by_name]
        self.width = len(self.conditions)
        self.held = self.conditions + others
        self.columns = self.held[: len(self.held) - len(roles.identifiers)]
        """All but the identifiers."""
        self.names = [column.name for column in self.columns]
        self.decision = combined(others[: len(roles.decisions)]) if roles.decisions else None
        self.groups = self.columns[-1] if roles.groups else None
        self.tail: list[list[Any]] = []
        self._gaps: int | None = None
        self._added_gaps = 0

    @property
    def size(self) -> int:
        """How many row numbers are in use, those of removed rows included."""
        return self.labels.size

    @property
    def removed(self) -> set[int]:
        return self.labels.removed

    @property
    def count(self) -> int:
        return self.labels.size - len(self.labels.removed)

    @property
    def gaps(self) -> int:
        """The set of conditions that may have a missing cell."""
        if self._gaps is None:
            self._gaps = sum(1 << at for at, column in enumerate(self.conditions) if column.has_gaps)
        return self._gaps | self._added_gaps

    def decision_of(self, values: list[Any]) -> Any:
        parts = values[self.width : self.width + len(self.roles.decisions)]
        return parts[0] if len(parts) == 1 else tuple(parts)

    def group_of(self, values: list[Any]) -> Any:
        return values[len(self.columns) - 1]

    def check_filled(self, columns: Sequence[Column], labels: pd.Index) -> None:
        """Refuse a missing decision or group. `columns` are in the order of `held`."""
        for column in columns[self.width : len(self.columns)]:
            if column.has_gaps:
                raise self._unfilled(column.name, [labels[row] for row in np.flatnonzero(column.missing())])

    def _unfilled(self, name: Hashable, labels: list[Any]) -> InputError:
        role = "group" if name in self.roles.groups else "decision"
        return InputError(
            f"the {role} {name!r} is missing in row {some(list(map(canonical, labels)))}; "
            f"fill it in, drop those rows, or name another {role}"
        )

    def check_names(self, given: Iterable[Hashable]) -> None:
        names = list(given)
        distinct = set(names)
        if len(distinct) < len(names):
            raise InputError(f"the new rows repeat the column {some([n for n in names if names.count(n) > 1][:1])}")
        if absent := [name for name in self.names if name not in distinct]:
            raise InputError(f"the new rows lack the column {some(absent)}; give every column, with None where missing")
        for name in distinct.difference(self.roles.names, self.roles.dropped):
            raise unknown_name("new rows", name, self.names)

    def typed_row(self, row: Mapping[Any, Any], label: Hashable) -> list[Any]:
        """A row to add, checked and with its cells as the columns would hold them."""
        try:
            values = [row[name] for name in self.names]
        except KeyError:
            values = []
        if len(values) != len(row) or not values:
            self.check_names(row)
        values += map(row.get, self.roles.identifiers)
        cuts = self.roles.cuts
        for at, (column, value) in enumerate(zip(self.held, values, strict=True)):
            kind = type(value)
            is_plain = kind is int or (kind is float and value == value) or (kind is str and not column.numeric)
            if not is_plain or column.precision:
                values[at] = column.typed(value, label)
            if cuts and column.name in cuts and values[at] is not None:
                values[at] = int(np.searchsorted(cuts[column.name], as_float(values[at])))
        for at in range(self.width, len(self.columns)):
            if values[at] is None:
                raise self._unfilled(self.names[at], [label])
        return values

    def typed_batch(self, frame: pd.DataFrame, labels: pd.Index) -> list[Column]:
        """The same for many rows, as a column for each of `held`."""
        self.check_names(frame.columns)
        unused = [name for name in self.roles.dropped if name in frame.columns]
        given = {column.name: column for column in columns_of(frame.drop(columns=unused) if unused else frame)}
        batch = []
        for column in self.held:
            more = given[column.name] if column.name in given else Column.of(column.name, np.full(len(frame), None))
            more = column.typed_batch(more, labels)
            if column.name in self.roles.cuts:
                bins = np.searchsorted(self.roles.cuts[column.name], more.numbers())
                more = Column.of(column.name, np.where(more.missing(), np.nan, bins))
            batch.append(more)
        self.check_filled(batch, labels)
        return batch

    def append(self, values: list[Any], label: Hashable) -> None:
        self.labels.append(label)
        self.tail.append(values)
        if None in values:
            self._added_gaps |= sum(1 << at for at in range(self.width) if values[at] is None)

    def mark(self) -> tuple[int, int]:
        return len(self.tail), self.labels.next_number

    def roll_back(self, mark: tuple[int, int], removed: Iterable[int]) -> None:
        """Undo the additions since `mark`, and the removal of the rows in `removed`."""
        del self.tail[mark[0] :]
        self.labels.roll_back(*mark, removed)

    def compacted(self, batch: Sequence[Column] = (), labels: pd.Index | None = None) -> tuple[Rows, np.ndarray]:
        """A copy without the removed rows and with `batch` added, and each old row's new number, or -1."""
        alive = np.ones(self.size, bool)
        alive[list(self.removed)] = False
        keep = np.flatnonzero(alive) if self.removed else None
        columns = self.held
        if self.tail or self.removed:
            added = [np.fromiter(cells, object) for cells in zip(*self.tail, strict=True)]
            columns = [
                column.extended(Column.of(column.name, added[at]) if added else None, keep)
                for at, column in enumerate(columns)
            ]
        if batch:
            columns = [column.extended(extra, None) for column, extra in zip(columns, batch, strict=True)]
        return Rows(columns, self.roles, self.labels.compacted(alive, labels)), np.where(alive, alive.cumsum() - 1, -1)

    def frame(self) -> pd.DataFrame:
        rows, _ = self.compacted()
        cells = {number: column.values() for number, column in enumerate(rows.columns)}
        return pd.DataFrame(cells, index=rows.labels.index).infer_objects().set_axis(rows.names, axis=1)
