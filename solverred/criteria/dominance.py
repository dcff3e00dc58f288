"""Dominance-based rough sets: a row at least as good on every attribute should not get a worse decision."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from solverred.common.options import listed
from solverred.criteria.base import Criterion, Settings
from solverred.errors import InputError, check_choice, some
from solverred.oracles.spatial.coordinates import (
    Axis,
    Categories,
    Coordinates,
    Numbers,
    Ranks,
    check_columns,
    check_numbers,
)
from solverred.oracles.spatial.oracle import SpatialOracle
from solverred.oracles.spatial.space import Tolerance
from solverred.oracles.spatial.tree import Metric
from solverred.table.columns import Column
from solverred.table.roles import Needs
from solverred.table.rows import Rows

UNIONS = ("upward", "downward", "both")


class _Worst(Tolerance):
    """Tolerates any decision from the worst among the rows that dominate this one. `side` is that bound."""

    side, no_bound = 0, math.inf

    def reset(self, rows: np.ndarray, decisions: np.ndarray) -> None:
        super().reset(rows, decisions)
        self.bounds[1 - self.side, rows] = self.no_bound

    def admit(self, rows: np.ndarray, met: np.ndarray) -> np.ndarray:
        (np.maximum if self.side else np.minimum).at(self.bounds[self.side], rows, met)
        return rows

    def consistent(self, decisions: np.ndarray) -> np.ndarray:
        return self.bounds[self.side, : len(decisions)] == decisions

    def may_rest_on(self, rows: np.ndarray, decisions: np.ndarray, met: float) -> np.ndarray:
        return (self.bounds[self.side, rows] == met) & (decisions[rows] != met)


class _Best(_Worst):
    """The mirror image: any decision up to the best among the rows that this one dominates."""

    side, no_bound, mirrored = 1, -math.inf, True


class DominanceOracle(SpatialOracle):
    def approximations(self, chosen: int, classes: Sequence[Any]) -> Iterator[tuple[str, Any, np.ndarray, np.ndarray]]:
        """Per union of classes, its lower and upper approximation. `classes` is the decision of each row."""
        tree, decisions, alive = self.index(chosen), self.coordinates.decisions, self.coordinates.alive()
        worst, best = _Worst(), _Best()
        for tolerance in (worst, best):
            self.space.settle(tree, tolerance, tree.rows, decisions)
        low, high = worst.bounds[0, : self.size], best.bounds[1, : self.size]
        ranks, first = np.unique(decisions[alive], return_index=True)
        for rank, row in zip(ranks, first, strict=True):
            yield "at least", classes[row], alive & (low >= rank), alive & (high >= rank)
        for rank, row in zip(ranks, first, strict=True):
            yield "at most", classes[row], alive & (high <= rank), alive & (low <= rank)


@dataclass(frozen=True)
class Dominance(Criterion):
    """No row leaves the lower approximation of a union of classes, "t or better" (upward) or "t or worse" (downward).

    Numbers and ordered categoricals are gains, unless `lower_is_better` names them. `orders` maps a column to its
    values from worst to best. Any other condition is compared for equality. A missing cell never separates two rows.
    """

    unions: str = "upward"
    lower_is_better: Sequence[Hashable] = ()
    orders: Mapping[Any, Sequence[Any]] | None = None

    name = "dominance"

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

    def bind(self, rows: Rows, settings: Settings) -> DominanceOracle:
        assert rows.decision is not None
        if len(rows.columns) > rows.width + 1:
            raise InputError("dominance needs one decision column, since several have no single order; choose one")
        check_columns("lower_is_better", self.lower_is_better, rows.names)
        check_columns("orders", self.orders or {}, rows.names)
        *axes, decision = (self._axis(column, rows.roles.preferences.get(column.name)) for column in rows.columns)
        if isinstance(decision, Categories):
            name, values = rows.decision.name, rows.decision.listed_levels()
            raise InputError(
                f"the decision {name!r} has no order; list its values ({some(values)}) from worst to best, as in "
                f"orders={{{name!r}: [...]}} or --order '{name}=worst,...,best'"
            )
        coordinates = Coordinates(rows, axes, decision)
        two_sided = np.array([isinstance(axis, Categories) for axis in axes], float)
        tolerances: list[Tolerance] = [] if self.unions == "downward" else [_Worst()]
        tolerances += [] if self.unions == "upward" else [_Best()]
        weights = _comparable(coordinates.values[:, : rows.size : 1 + rows.size // 256])
        weights *= np.append(1 + two_sided, 3)  # cuts between classes prune the most
        oracle = DominanceOracle(coordinates, rows.width, Metric(0.0, 0, two_sided), tolerances, settings, weights)
        if unordered := [axis.column.name for axis in axes if isinstance(axis, Categories)]:
            oracle.remarks = (f"Compared for equality, having no order: {some(unordered)}. Give one with orders.",)
        return oracle

    def _axis(self, column: Column, preference: str | None) -> Axis:
        named = column.name in self.lower_is_better
        given = (self.orders or {}).get(column.name)
        sign = -1.0 if named or (preference == "cost" and given is None) else 1.0
        if given is None:
            check_numbers(column)
            if preference == "none" and not named:
                return Categories(column, math.nan)
            if column.numeric and column.exact:
                return Numbers(column, math.nan, span=sign)
        order = (
            listed(given) if given is not None else sorted(column.listed_levels()) if column.numeric else column.order
        )
        if order is not None:
            return Ranks(column, math.nan, {level: sign * rank for rank, level in enumerate(order)})
        if named:
            raise InputError(f"lower_is_better: {column.name!r} has no order; give its values in orders, worst first")
        return Categories(column, math.nan)


def _comparable(sample: np.ndarray) -> np.ndarray:
    """Per line, one over its mean deviation, so that no unit of measure draws all the tree's cuts."""
    known = ~np.isnan(sample)
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    with np.errstate(all="ignore"):
        spread = np.nansum(np.abs(sample - np.nansum(sample / counts, axis=1, keepdims=True)) / counts, axis=1)
        return np.nan_to_num(1 / spread, nan=1.0, posinf=1.0)
