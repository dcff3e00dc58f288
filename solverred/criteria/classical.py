"""What the four criteria that rest on equality share: the choice of oracle by the reading of missing cells."""

from __future__ import annotations

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from solverred.criteria.base import Criterion, RowOracle, Settings
from solverred.oracles.partition.oracle import SimplifiedOracle
from solverred.oracles.spatial.coordinates import Coordinates, category_axes, class_axis
from solverred.oracles.spatial.oracle import SpatialOracle
from solverred.oracles.spatial.space import Tolerance
from solverred.oracles.spatial.tree import Metric
from solverred.table.rows import Rows


class Classical(Criterion):
    simplified: ClassVar[type[SimplifiedOracle]]

    @abstractmethod
    def tolerances(self) -> list[Tolerance]:
        """The criterion row by row, for when missing cells match anything and equality is not transitive."""

    def bind(self, rows: Rows, settings: Settings) -> RowOracle:
        missing = settings.missing
        if missing == "value" or not rows.gaps:
            return self.simplified(rows, settings.seed, takes_gaps=missing == "value")
        coordinates = Coordinates(rows, category_axes(rows, missing), class_axis(rows))
        return SpatialOracle(coordinates, rows.width, Metric(0.0, 0, np.ones(rows.width)), self.tolerances(), settings)
