"""Pawlak's criterion: keep the rows whose equals all share their decision."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from solverred.criteria.base import Criterion

if TYPE_CHECKING:
    from solverred.oracles.protocols import CriterionOracle, Settings
    from solverred.table.rows import Rows


@dataclass(frozen=True)
class PositiveRegion(Criterion):
    """Every row that all attributes classify with certainty stays so classified."""

    name = "positive-region"

    def bind(self, rows: Rows, settings: Settings) -> CriterionOracle:
        from solverred.oracles import equality
        from solverred.oracles.partition import labellings
        from solverred.oracles.spatial import baselines

        return equality.oracle(rows, settings, labellings.ByVerdict(), [baselines.Certainty()])
