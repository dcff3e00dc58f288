"""Related families, after Xie, Yang and Dai: each attribute covers the rows with granules of its own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from solverred.criteria import distances
from solverred.criteria.base import Criterion
from solverred.table.needs import Needs

if TYPE_CHECKING:
    from solverred.oracles.protocols import CriterionOracle, Settings
    from solverred.table.rows import Rows


@dataclass(frozen=True)
class RelatedFamily(Criterion):
    """Every row that lies in a single-class granule of some attribute still lies in one of a chosen attribute.

    A granule is the rows within `delta` of a row on one attribute. `scale` and `ranges` are as for `Neighborhood`.
    """

    delta: float = distances.delta(0.01)
    scale: bool = distances.scale()
    ranges: Mapping[Any, tuple[float, float]] | None = distances.ranges()

    name = "related-family"

    def __post_init__(self) -> None:
        object.__setattr__(self, "ranges", distances.checked(self.delta, self.ranges))

    @property
    def needs(self) -> Needs:
        return Needs(named=tuple(self.ranges or ()))

    def bind(self, rows: Rows, settings: Settings) -> CriterionOracle:
        from solverred.oracles.related import RelatedOracle
        from solverred.oracles.spatial.coordinates import Coordinates, class_axis, distance_axes, reach_of

        axes = distance_axes(rows, self.delta, self.scale, self.ranges, settings.missing)
        return RelatedOracle(Coordinates(rows, axes, class_axis(rows)), reach_of(self.delta))
