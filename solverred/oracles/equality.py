"""The oracle for a criterion that rests on equality, by how missing cells are read."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from solverred.errors import InputError
from solverred.oracles.partition.measure import PartitionMeasure
from solverred.oracles.partition.oracle import Measuring, PartitionOracle
from solverred.oracles.partition.simplified import Labelling
from solverred.oracles.protocols import CriterionOracle, Settings
from solverred.oracles.spatial.baselines import Certainty
from solverred.oracles.spatial.coordinates import Coordinates, category_axes, class_axis
from solverred.oracles.spatial.metric import Metric
from solverred.oracles.spatial.oracle import SpatialOracle
from solverred.table.rows import Rows


def oracle(
    rows: Rows,
    settings: Settings,
    labelling: Labelling,
    baselines: Sequence[Certainty] = (),
    measuring: Measuring = PartitionMeasure,
) -> CriterionOracle:
    """`labelling` states the criterion by classes of equal rows.

    Where missing cells match anything, equality is not transitive and there are no such classes. `baselines` then state
    it row by row. A criterion without them refuses that reading.
    """
    if settings.missing == "any" and not baselines:
        raise InputError('this criterion groups equal rows, so a missing cell must be a value; drop missing="any"')
    if settings.missing == "value" or not rows.gaps:
        return PartitionOracle(rows, labelling, settings, measuring)
    coordinates = Coordinates(rows, category_axes(rows, settings.missing), class_axis(rows))
    return SpatialOracle(coordinates, Metric(0.0, 0, np.ones(rows.width)), baselines, settings)
