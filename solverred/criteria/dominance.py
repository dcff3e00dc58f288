"""Dominance-based rough sets: a row at least as good on every attribute should not get a worse decision."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from solverred.common.options import listed
from solverred.criteria.base import Criterion, option
from solverred.errors import InputError, check_choice
from solverred.table.needs import Needs

if TYPE_CHECKING:
    from solverred.oracles.protocols import Approximations, CriterionOracle, Settings
    from solverred.table.rows import Rows

UNIONS = ("upward", "downward", "both")


@dataclass(frozen=True)
class Dominance(Criterion):
    """No row leaves the lower approximation of a union of classes, "t or better" (upward) or "t or worse" (downward).

    Numbers and ordered categoricals are gains, unless `lower_is_better` names them. `orders` maps a column to its
    values from worst to best. Any other condition is compared for equality. A missing cell never separates two rows.
    """

    unions: str = option("upward", UNIONS, "the unions of classes to keep")
    lower_is_better: Sequence[Hashable] = option((), "columns", "columns in which less is better")
    orders: Mapping[Any, Sequence[Any]] | None = option(None, "orders", "a column's values in order")

    name = "dominance"
    approximated = ("union", "class")

    def __post_init__(self) -> None:
        check_choice("unions", self.unions, UNIONS)
        if not isinstance(self.orders or {}, Mapping):
            raise InputError(f"orders must map columns to their values, worst first; got {self.orders!r}")
        # The options are read again at updates, so they are copied.
        object.__setattr__(self, "lower_is_better", tuple(listed(self.lower_is_better)))
        if self.orders is not None:
            object.__setattr__(self, "orders", {name: tuple(listed(order)) for name, order in self.orders.items()})
        for name, order in (self.orders or {}).items():
            if len(set(order)) < len(order):
                raise InputError(f"orders: {name!r} lists a value twice; give each once, worst first")

    @property
    def needs(self) -> Needs:
        return Needs(classes=False, named=(*self.lower_is_better, *(self.orders or ())))

    def bind(self, rows: Rows, settings: Settings) -> CriterionOracle:
        from solverred.oracles.spatial import order
        from solverred.oracles.spatial.baselines import Ceiling, Floor

        baselines = [Floor()] * (self.unions != "downward") + [Ceiling()] * (self.unions != "upward")
        return order.oracle(rows, settings, baselines, self.lower_is_better, self.orders or {})

    def approximations(self, oracle: CriterionOracle, rows: Rows, chosen: int) -> Approximations:
        """Those of each union of classes. A removed row's rank is NaN, and so it is in none."""
        import numpy as np

        assert oracle.measure is not None
        found, decision = oracle.measure.floors_and_ceilings(chosen), rows.compacted()[0].decision
        assert found is not None and decision is not None
        ranks, floor, ceiling = found
        alive = ~np.isnan(ranks)
        classes = sorted(dict(zip(ranks[alive].tolist(), decision.values().tolist(), strict=True)).items())
        yield from ((("at least", name), alive & (floor >= at), alive & (ceiling >= at)) for at, name in classes)
        yield from ((("at most", name), alive & (ceiling <= at), alive & (floor <= at)) for at, name in classes)
