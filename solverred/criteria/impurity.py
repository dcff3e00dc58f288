"""Keep the entropy, the Gini index or the errors of a vote as low as all attributes do, or nearly."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from solverred.common.options import share
from solverred.criteria import base
from solverred.criteria.base import Criterion, option
from solverred.errors import check_choice

if TYPE_CHECKING:
    from solverred.oracles.protocols import CriterionOracle, Settings
    from solverred.table.rows import Rows

MEASURES = ("entropy", "gini", "errors")


@dataclass(frozen=True)
class Impurity(Criterion):
    """The classes stay as pure within blocks of equal rows as all attributes make them.

    `measure` is "entropy", "gini", or "errors": the share of rows that a vote within each block gets wrong. `epsilon`
    is the share that may come back of the impurity that all attributes remove.
    """

    measure: str = option("entropy", MEASURES, "the measure of impurity")
    epsilon: float = base.epsilon()

    name = "impurity"

    def __post_init__(self) -> None:
        check_choice("measure", self.measure, MEASURES)
        share("epsilon", self.epsilon, "the impurity that all attributes remove")

    @property
    def tolerance(self) -> float | None:
        return float(self.epsilon) if self.epsilon or self.measure == "errors" else None

    def bind(self, rows: Rows, settings: Settings) -> CriterionOracle:
        from solverred.oracles import equality
        from solverred.oracles.partition import labellings
        from solverred.oracles.partition.impurity import ImpurityMeasure

        labelling = labellings.ByCounts(labellings.winners if self.measure == "errors" else labellings.distribution)
        return equality.oracle(rows, settings, labelling, measuring=partial(ImpurityMeasure, measure=self.measure))
