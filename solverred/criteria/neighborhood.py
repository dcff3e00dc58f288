"""Neighborhood rough sets, over one table or, after Deng, Zheng and Deng, over a family of subtables."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from solverred.common.options import whole
from solverred.criteria import distances
from solverred.criteria.base import Criterion, option
from solverred.errors import InputError, check_choice
from solverred.table.needs import Needs

if TYPE_CHECKING:
    from solverred.oracles.protocols import CriterionOracle, Settings
    from solverred.table.rows import Rows

METRICS = {"euclidean": 2, "manhattan": 1, "chebyshev": 0}
"""Each with the power in which its gaps add up, or 0 where only the largest counts."""


@dataclass(frozen=True)
class Neighborhood(Criterion):
    """Every row whose neighbours within `delta` share its decision stays so.

    Numbers are scaled to [0, 1] over the whole table unless `scale` is false; `ranges` fixes (low, high) for a column.
    With a `groups` column, or with the rows dealt in turn into `blocks`, neighbours are sought within each subtable.
    """

    delta: float = distances.delta(0.1)
    metric: str = option("euclidean", tuple(METRICS), "the distance")
    groups: Hashable | None = option(None, "column", "the column that gives each row's subtable")
    blocks: int | None = option(None, "whole", "deal the rows in turn into this many subtables")
    scale: bool = distances.scale()
    ranges: Mapping[Any, tuple[float, float]] | None = distances.ranges()

    name = "neighborhood"

    def __post_init__(self) -> None:
        object.__setattr__(self, "ranges", distances.checked(self.delta, self.ranges))
        check_choice("metric", self.metric, METRICS)
        if not isinstance(self.groups, Hashable):
            raise InputError("groups takes the name of the column that gives each row's subtable")
        if self.blocks is not None:
            whole("blocks", self.blocks, 1)
        if self.blocks is not None and self.groups is not None:
            raise InputError("groups and blocks both say how to form subtables; give one of them")

    @property
    def needs(self) -> Needs:
        return Needs(groups=() if self.groups is None else (self.groups,), named=tuple(self.ranges or ()))

    def bind(self, rows: Rows, settings: Settings) -> CriterionOracle:
        from solverred.oracles.spatial import distance

        return distance.oracle(rows, settings, self.delta, METRICS[self.metric], self.scale, self.ranges, self.blocks)
