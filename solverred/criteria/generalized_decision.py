"""Keep each row's set of possible decisions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from solverred.criteria.base import Criterion

if TYPE_CHECKING:
    from solverred.oracles.protocols import CriterionOracle, Settings
    from solverred.table.rows import Rows


@dataclass(frozen=True)
class GeneralizedDecision(Criterion):
    """No row becomes confused with a decision that all attributes rule out for it."""

    name = "generalized-decision"

    def bind(self, rows: Rows, settings: Settings) -> CriterionOracle:
        from solverred.oracles import equality
        from solverred.oracles.partition import labellings
        from solverred.oracles.spatial import baselines

        return equality.oracle(rows, settings, labellings.ByDecisionSet(), [baselines.DecisionSet()])
