"""The criterion of Skowron and Rauszer's discernibility matrix."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from solverred.criteria.base import Criterion

if TYPE_CHECKING:
    from solverred.oracles.protocols import CriterionOracle, Settings
    from solverred.table.rows import Rows


@dataclass(frozen=True)
class Discernibility(Criterion):
    """Rows with different decisions that all attributes tell apart stay apart."""

    name = "discernibility"

    def bind(self, rows: Rows, settings: Settings) -> CriterionOracle:
        from solverred.oracles import equality
        from solverred.oracles.partition import labellings
        from solverred.oracles.spatial import baselines

        return equality.oracle(
            rows, settings, labellings.ByDecision(), [baselines.OtherDecisions(), baselines.Consistency()]
        )
