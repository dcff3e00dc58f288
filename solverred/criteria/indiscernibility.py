"""Keys: the reducts of a table with no decision."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from solverred.common.wording import counted
from solverred.criteria.base import Criterion
from solverred.table.needs import Needs

if TYPE_CHECKING:
    from solverred.oracles.protocols import CriterionOracle, Settings
    from solverred.table.rows import Rows


@dataclass(frozen=True)
class Indiscernibility(Criterion):
    """All distinct rows stay distinct. Every column is a condition, so the reducts are the table's minimal keys."""

    name = "indiscernibility"
    needs = Needs(decision=False)

    def bind(self, rows: Rows, settings: Settings) -> CriterionOracle:
        from solverred.oracles import equality
        from solverred.oracles.partition import labellings
        from solverred.oracles.spatial import baselines

        return equality.oracle(rows, settings, labellings.ByObject(), [baselines.OtherRows()])

    def notes(self, oracle: CriterionOracle, label: Callable[[Sequence[int]], Sequence[Hashable]]) -> tuple[str, ...]:
        assert oracle.measure is not None
        surplus, pair = oracle.measure.repeats()
        if not surplus:
            return ()
        first, second = label(pair)
        return (
            f"Rows {first!r} and {second!r} are identical ({counted(surplus, 'duplicate row')} in all), so no set is a "
            "key of the table. These are the keys of its distinct rows.",
        )
