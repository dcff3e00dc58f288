"""The oracle for neighbourhoods: rows within a distance of each other."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from solverred.oracles.protocols import Settings
from solverred.oracles.spatial.baselines import Certainty
from solverred.oracles.spatial.coordinates import (
    Categories,
    Coordinates,
    category_step,
    class_axis,
    distance_axes,
    reach_of,
)
from solverred.oracles.spatial.metric import Metric
from solverred.oracles.spatial.oracle import SpatialOracle
from solverred.table.columns import Column
from solverred.table.rows import Rows


def oracle(
    rows: Rows,
    settings: Settings,
    delta: float,
    power: int,
    scale: bool,
    ranges: Mapping[Any, Any] | None,
    blocks: int | None,
) -> SpatialOracle:
    axes = distance_axes(rows, delta, scale, ranges, settings.missing)
    # Without numbers each gap is zero or separates alone, so the requirements are clauses.
    power *= bool(delta) and any(column.numeric for column in rows.conditions)
    # The subtable is one more axis, on which different subtables lie further apart than δ.
    subtable = Column.of("block", np.arange(rows.size) % blocks) if blocks else rows.groups
    subtable_axis = None if subtable is None else Categories(subtable, math.nan, category_step(delta))
    coordinates = Coordinates(rows, axes, class_axis(rows), subtable_axis)
    two_sided = np.ones(len(coordinates.axes))
    weights = np.append(two_sided, 0.0)
    return SpatialOracle(
        coordinates, Metric(reach_of(delta), power, two_sided), [Certainty()], settings, weights, blocks
    )
