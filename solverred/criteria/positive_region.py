"""Pawlak's criterion: keep the rows whose equals all share their decision."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from solverred.criteria.classical import Classical
from solverred.oracles.partition.oracle import MIXED, SimplifiedOracle
from solverred.oracles.spatial.space import Tolerance


class _Simplified(SimplifiedOracle):
    def label(self, objects: np.ndarray) -> np.ndarray:
        return self.verdict[objects]  # inconsistent objects share one label, so they never need separating

    def worse_among(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return self.verdict[self.object_of[rows]] != MIXED

    def loss(self, chosen: int, only_consistent: bool, among: Any = None) -> tuple[int, Any]:
        return super().loss(chosen, True, among)

    def cells(self) -> np.ndarray:
        # The simplified matrix has a line per positive object, so only pairs of those stand in it twice.
        positive = np.flatnonzero(self.labels[: self.count] > MIXED).astype(np.int32)
        return self.separated(0) + self.separated(0, positive)


@dataclass(frozen=True)
class PositiveRegion(Classical):
    """Every row that all attributes classify with certainty stays so classified."""

    name = "positive-region"
    simplified = _Simplified

    def tolerances(self) -> list[Tolerance]:
        return [Tolerance()]
