"""Columns as floats, for the criteria that compare rows by order or by distance."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from solverred.common.clock import checkpoint
from solverred.errors import InputError, some, unknown_name
from solverred.kernels.simd import LANES
from solverred.oracles import grouping
from solverred.oracles.arrays import with_room
from solverred.oracles.cases import case_of, cases_of
from solverred.oracles.protocols import TIE
from solverred.table.columns import MISSING, Column
from solverred.table.numerals import EXACT_IN_FLOAT
from solverred.table.rows import Rows


@dataclass(frozen=True)
class Axis:
    """How one column becomes floats."""

    column: Column
    missing: float
    """NaN where a missing cell matches anything, and infinity where it is a value of its own."""

    ordered: ClassVar[bool] = True

    def line(self) -> np.ndarray:
        raise NotImplementedError

    def place(self, value: Any) -> float | None:
        """The float for a new cell that is not missing. None means that it would move the other cells."""
        raise NotImplementedError

    @property
    def scale(self) -> tuple[Any, float] | None:
        """The origin and the unit, where distances depend on them."""
        return None

    @property
    def is_stretched(self) -> bool:
        """Whether the column's own least and greatest values lie at 0 and 1, so that losing one moves the others."""
        return False

    def filled(self, line: np.ndarray) -> np.ndarray:
        return line if math.isnan(self.missing) else np.where(np.isnan(line), self.missing, line)


@dataclass(frozen=True)
class Categories(Axis):
    step: float = 1.0

    ordered = False

    def line(self) -> np.ndarray:
        codes = self.column.codes
        return np.where(codes == MISSING, self.missing, codes * self.step)

    def place(self, value: Any) -> float | None:
        return None if self.column.untyped else self.column.code(value) * self.step


@dataclass(frozen=True)
class Numbers(Axis):
    origin: Any = 0
    span: float = 1.0
    """Negative where less is better."""
    bounds: tuple[Any, Any] = (-math.inf, math.inf)
    """The least and greatest value, where they set the scale."""

    @property
    def scale(self) -> tuple[Any, float]:
        return self.origin, self.span

    @property
    def is_stretched(self) -> bool:
        return math.isfinite(self.bounds[0])

    def line(self) -> np.ndarray:
        numbers = self.column.numbers(self.origin)
        return self.filled(numbers if self.span == 1 else numbers / self.span)

    def place(self, value: Any) -> float | None:
        exact = type(value) is float or (isinstance(value, int) and abs(value) <= EXACT_IN_FLOAT)
        if not (exact and self.column.exact and self.bounds[0] <= value <= self.bounds[1] and math.isfinite(value)):
            return None
        return (float(value) - self.origin) / self.span


@dataclass(frozen=True)
class Ranks(Axis):
    ranks: Mapping[Any, float]

    def line(self) -> np.ndarray:
        levels = self.column.listed_levels()
        line = self.column.mapped([self.ranks.get(level, np.inf) for level in levels])
        if np.isinf(line).any():
            name, unranked = (
                self.column.name,
                [levels[code - 1] for code in np.unique(self.column.codes[np.isinf(line)])],
            )
            raise InputError(f"the order of {name!r} lacks {some(unranked)}; list every value in orders, worst first")
        return self.filled(line)

    def place(self, value: Any) -> float | None:
        return self.ranks.get(value)


def check_numbers(column: Column) -> None:
    """Refuse what would silently spoil an order or a distance."""
    if column.numeric and np.isinf(column.numbers()).any():
        raise InputError(f"column {column.name!r} holds an infinite value; replace it, or leave that cell missing")
    if (word := column.stray_text()) is not None:
        raise InputError(
            f"column {column.name!r} holds numbers and the text {word!r}; "
            "correct that cell, or list the column in nominal to compare its values for equality"
        )


def check_columns(option: str, names: Iterable[Hashable], known: Sequence[Hashable]) -> None:
    for name in names:
        if name not in known:
            raise unknown_name(option, name, known)


def reach_of(delta: float) -> float:
    """Rows at a distance of exactly δ are neighbours, however it was rounded."""
    return float(delta) + TIE if delta else 0.0


def category_step(delta: float) -> float:
    """A distance between categories that is safely beyond δ."""
    return 2 * float(delta) + 2


def gap_value(missing: str) -> float:
    return math.nan if missing == "any" else math.inf


def distance_axes(rows: Rows, delta: float, scale: bool, ranges: Mapping[Any, Any] | None, missing: str) -> list[Axis]:
    """Numbers scaled to [0, 1], and categories further apart than δ. At δ = 0 only equality counts."""
    ranges, gap = ranges or {}, gap_value(missing)
    check_columns("ranges", ranges, [column.name for column in rows.conditions if column.numeric])
    axes: list[Axis] = []
    for column in rows.conditions:
        checkpoint()
        check_numbers(column)
        if not column.numeric or (not delta and not column.exact):
            axes.append(Categories(column, gap, category_step(delta)))
        elif not delta:
            axes.append(Numbers(column, gap))
        elif scale and column.name in ranges:
            low, high = map(float, ranges[column.name])
            axes.append(Numbers(column, gap, low if column.exact else int(low), high - low))
        elif scale:
            low, high = _extremes(column)
            if math.isinf(float(high - low)):
                raise InputError(f"column {column.name!r} spans more than a float can hold; rescale it")
            axes.append(Numbers(column, gap, low, float(high - low) or 1.0, (low, high)))
        else:
            axes.append(Numbers(column, gap, 0 if column.exact else _extremes(column)[0]))
    return axes


def _extremes(column: Column) -> tuple[Any, Any]:
    if not column.exact:
        return min(column.listed_levels()), max(column.listed_levels())
    numbers = column.numbers()
    low, high = float(np.fmin.reduce(numbers)), float(np.fmax.reduce(numbers))
    return (0.0, 0.0) if math.isnan(low) else (low, high)


class Coordinates:
    """`values` has a line per axis and a cell per row. The last line is the decision, and NaN at removed rows."""

    def __init__(
        self, rows: Rows, axes: Sequence[Axis], decision: Axis | None, subtable_axis: Categories | None = None
    ) -> None:
        self.axes = axes = [*axes, subtable_axis] if subtable_axis else axes
        self.subtable_axis = subtable_axis
        self.size = rows.size
        self.values = np.empty((len(axes) + 1, self.size + LANES))
        self.values[:, self.size :] = 0
        for line, axis in enumerate(axes):
            checkpoint()
            self.values[line, : self.size] = axis.line()
        self.values[-1, : self.size] = 1 if decision is None else decision.line()
        self.scale = [axis.scale for axis in axes]
        self.rows, self._decision = rows, decision

    @property
    def decisions(self) -> np.ndarray:
        return self.values[-1, : self.size]

    def alive(self) -> np.ndarray:
        return ~np.isnan(self.decisions)

    def append(self, cells: list[Any], row: list[Any]) -> int | None:
        """Add a row, given its cell on each axis, and return its case. None means that it would move the others."""
        point = [
            axis.missing if cell is None else axis.place(cell) for axis, cell in zip(self.axes, cells, strict=True)
        ]
        point.append(1.0 if self._decision is None else self._decision.place(self.rows.decision_of(row)))
        if None in point:
            return None
        equal = np.flatnonzero(self._equal(0, point[0], slice(self.size)) & self.alive())
        for line in range(1, self.rows.width):
            if len(equal):
                equal = equal[self._equal(line, point[line], equal)]
        self.values = with_room(self.values, self.size + 1 + LANES, axis=1)
        self.values[:, self.size] = point
        self.size += 1
        return case_of(list(set(self.decisions[equal].tolist())), point[-1])

    def _equal(self, line: int, value: Any, rows: Any) -> np.ndarray:
        return np.isnan(self.values[line, rows]) if math.isnan(value) else self.values[line, rows] == value

    def release(self, row: int) -> bool:
        """Mark a row as removed. False means that it alone held a column's least or greatest value."""
        self.values[-1, row] = np.nan
        for line, axis in enumerate(self.axes):
            value = self.values[line, row]
            at_end = axis.is_stretched and value in (0, 1)
            if at_end and not (self._equal(line, value, slice(self.size)) & self.alive()).any():
                return False
        return True

    def _as_words(self) -> np.ndarray:
        """The conditions row by row, with equal bits for equal cells."""
        cells = np.add(self.values[: self.rows.width, : self.size].T, 0.0, order="C")  # adding 0 turns -0 into 0
        cells[np.isnan(cells)] = np.nan  # one bit pattern for all missing cells
        return cells.view(np.int64)

    def cases_from(self, first: int) -> np.ndarray:
        return cases_of(self._as_words(), np.unique(self.decisions, return_inverse=True)[1].astype(np.int32), first)

    def repeats(self) -> tuple[int, list[int]]:
        labels = np.where(self.alive(), 0, grouping.ABSENT).astype(np.int32)
        groups = grouping.group_whole_rows(self._as_words(), labels)
        later = np.flatnonzero(groups.before >= 0)
        return len(later), [*groups.first[later[:1]].tolist(), *later[:1].tolist()]


def category_axes(rows: Rows, missing: str) -> list[Axis]:
    return [Categories(column, gap_value(missing)) for column in rows.conditions]


def class_axis(rows: Rows) -> Axis | None:
    return None if rows.decision is None else Categories(rows.decision, math.nan)
