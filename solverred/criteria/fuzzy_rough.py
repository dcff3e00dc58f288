"""Fuzzy-rough sets: keep each row as far from the other classes as all attributes do, or nearly so on average."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from solverred.common.options import share
from solverred.criteria import base
from solverred.criteria.base import Criterion, option
from solverred.errors import check_choice

if TYPE_CHECKING:
    from solverred.oracles.protocols import CriterionOracle, Settings
    from solverred.table.rows import Rows

TNORMS, SPREADS = ("lukasiewicz", "min"), ("std", "range")


@dataclass(frozen=True)
class FuzzyRough(Criterion):
    """No row's degree in its class's lower approximation falls. With `epsilon`, their mean may fall by that share.

    That degree is the distance to the nearest row of another class, capped at 1. A number's gap is measured in its
    column's `spread`. Under the "lukasiewicz" `tnorm` gaps add up, and under "min" the largest counts.
    """

    tnorm: str = option("lukasiewicz", TNORMS, "how the attributes' similarities combine")
    spread: str = option("std", SPREADS, "the gap at which two numbers are wholly apart")
    epsilon: float = base.epsilon()

    name = "fuzzy-rough"

    def __post_init__(self) -> None:
        check_choice("tnorm", self.tnorm, TNORMS)
        check_choice("spread", self.spread, SPREADS)
        share("epsilon", self.epsilon, "the dependency")

    @property
    def tolerance(self) -> float | None:
        return float(self.epsilon) or None

    def bind(self, rows: Rows, settings: Settings) -> CriterionOracle:
        from solverred.oracles.spatial.fuzzy import FuzzyOracle

        return FuzzyOracle(rows, settings, self.tnorm == "lukasiewicz", self.spread == "std")
