"""Neighborhood rough sets, over one table or, after Deng, Zheng and Deng, over a family of subtables."""

from __future__ import annotations

import math
import numbers
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from solverred.criteria.base import Change, Criterion, Settings
from solverred.errors import InputError, check_choice
from solverred.oracles.spatial.coordinates import (
    Categories,
    Coordinates,
    Numbers,
    check_distances,
    class_axis,
    distance_axes,
    reach_of,
)
from solverred.oracles.spatial.oracle import SpatialOracle
from solverred.oracles.spatial.space import Tolerance
from solverred.oracles.spatial.tree import Metric
from solverred.table.columns import Column
from solverred.table.roles import Needs
from solverred.table.rows import Rows

METRICS = {"euclidean": 2, "manhattan": 1, "chebyshev": 0}


class _FamilyOracle(SpatialOracle):
    """The subtable is one more axis, on which different subtables lie further apart than any δ."""

    blocks: int | None

    def extra_cells(self, values: list[Any]) -> list[Any]:
        return [self.size % self.blocks if self.blocks else self.coordinates.rows.group_of(values)]

    def remove(self, row: int) -> Change | None:
        return None if self.blocks else super().remove(row)  # every later row moves to another block

    def subtables(self) -> tuple[np.ndarray, list[Hashable]]:
        axis = self.coordinates.axes[-1]
        assert isinstance(axis, Categories)
        codes = np.round(self.space.values[self.width, : self.size] / axis.step).astype(np.int64)
        present = np.unique(codes[self.coordinates.alive()])
        levels = axis.column.listed_levels()
        return np.searchsorted(present, codes).clip(max=len(present) - 1), [levels[code - 1] for code in present]


@dataclass(frozen=True)
class Neighborhood(Criterion):
    """Every row whose neighbours within `delta` share its decision stays so.

    Numbers are scaled to [0, 1] over the whole table unless `scale` is false; `ranges` fixes (low, high) for a column.
    With a `groups` column, or with the rows dealt in turn into `blocks`, neighbours are sought within each subtable.
    """

    delta: float = 0.1
    metric: str = "euclidean"
    groups: Hashable | None = None
    blocks: int | None = None
    scale: bool = True
    ranges: Mapping[Any, tuple[float, float]] | None = None

    name = "neighborhood"

    def __post_init__(self) -> None:
        object.__setattr__(self, "ranges", check_distances(self.delta, self.ranges))
        check_choice("metric", self.metric, METRICS)
        if not isinstance(self.groups, Hashable):
            raise InputError("groups takes the name of the column that gives each row's subtable")
        if self.blocks is not None and not (isinstance(self.blocks, numbers.Integral) and self.blocks >= 1):
            raise InputError(f"blocks must be a whole number, 1 or more; got {self.blocks!r}")
        if self.blocks is not None and self.groups is not None:
            raise InputError("groups and blocks both say how to form subtables; give one of them")

    @property
    def needs(self) -> Needs:
        return Needs(groups=() if self.groups is None else (self.groups,), named=tuple(self.ranges or ()))

    def bind(self, rows: Rows, settings: Settings) -> SpatialOracle:
        axes = distance_axes(rows, self.delta, self.scale, self.ranges, settings.missing)
        # Without numbers each gap is zero or separates alone, so the demands are clauses.
        power = METRICS[self.metric] if self.delta and any(isinstance(axis, Numbers) for axis in axes) else 0
        subtable = Column.of("block", np.arange(rows.size) % self.blocks) if self.blocks else rows.groups
        if subtable is not None:
            axes.append(Categories(subtable, math.nan, 2 * float(self.delta) + 2))
        coordinates = Coordinates(rows, axes, class_axis(rows))
        metric = Metric(reach_of(self.delta), power, np.ones(len(axes)))
        weights = np.append(np.ones(len(axes)), 0.0)
        if subtable is None:
            return SpatialOracle(coordinates, rows.width, metric, [Tolerance()], settings, weights)
        oracle = _FamilyOracle(coordinates, rows.width, metric, [Tolerance()], settings, weights)
        oracle.blocks = self.blocks
        return oracle
