"""Variable-precision rough sets, in the monotone form of Mi, Wu and Zhang's β lower distribution reduct."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import TYPE_CHECKING

from solverred.criteria.base import Criterion, option
from solverred.errors import InputError

if TYPE_CHECKING:
    from solverred.oracles.protocols import CriterionOracle, Settings
    from solverred.table.rows import Rows


@dataclass(frozen=True)
class VariablePrecision(Criterion):
    """Each row has the class, if any, that holds a share of `beta` among its equals. No row's class may change."""

    beta: float = option(0.8, "number", "the share of equal rows that a class must hold, above 0.5 and up to 1")

    name = "variable-precision"

    def __post_init__(self) -> None:
        if isinstance(self.beta, bool) or not isinstance(self.beta, numbers.Real) or not 0.5 < self.beta <= 1:
            raise InputError(
                f"beta must be the share that a class holds, above 0.5 and up to 1; got {self.beta!r} "
                "(for a share of errors, give 1 less that share)"
            )

    def bind(self, rows: Rows, settings: Settings) -> CriterionOracle:
        from solverred.oracles import equality
        from solverred.oracles.partition.labellings import ByMajority
        from solverred.oracles.partition.measure import PrecisionMeasure

        return equality.oracle(rows, settings, ByMajority(float(self.beta)), measuring=PrecisionMeasure)
