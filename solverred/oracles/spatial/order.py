"""The oracle for dominance: rows that are at least as good as others."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from solverred.errors import InputError, some
from solverred.oracles.protocols import Settings
from solverred.oracles.spatial.baselines import Certainty
from solverred.oracles.spatial.coordinates import (
    Axis,
    Categories,
    Coordinates,
    Numbers,
    Ranks,
    check_columns,
    check_numbers,
)
from solverred.oracles.spatial.metric import Metric
from solverred.oracles.spatial.oracle import SpatialOracle
from solverred.table.columns import Column
from solverred.table.rows import Rows

_SAMPLED_ROWS = 256
_UNORDERED_WEIGHT, _DECISION_WEIGHT = 2, 3
"""The tree prefers cuts that prune more: an unordered axis prunes on both sides, and classes prune the most."""


def oracle(
    rows: Rows,
    settings: Settings,
    baselines: Sequence[Certainty],
    lower_is_better: Collection[Hashable],
    orders: Mapping[Any, Sequence[Any]],
) -> SpatialOracle:
    *axes, decision = axes_of(rows, lower_is_better, orders)
    coordinates, two_sided = Coordinates(rows, axes, decision), np.array([not axis.ordered for axis in axes], float)
    weights = _comparable(coordinates.values[:, : rows.size : 1 + rows.size // _SAMPLED_ROWS])
    weights *= np.append(np.where(two_sided, _UNORDERED_WEIGHT, 1), _DECISION_WEIGHT)
    built = SpatialOracle(coordinates, Metric(0.0, 0, two_sided), baselines, settings, weights)
    if unordered := [axis.column.name for axis in axes if not axis.ordered]:
        built.remarks = (f"Compared for equality, having no order: {some(unordered)}. Give one with orders.",)
    return built


def axes_of(rows: Rows, lower_is_better: Collection[Hashable], orders: Mapping[Any, Sequence[Any]]) -> list[Axis]:
    """Those of the conditions and then the decision's. On an ordered one, more is better."""
    if len(rows.roles.decisions) > 1:
        raise InputError("dominance needs one decision column, since several have no single order; choose one")
    check_columns("lower_is_better", lower_is_better, rows.names)
    check_columns("orders", orders, rows.names)
    *axes, decision = (
        _axis(column, rows.roles.preferences.get(column.name), column.name in lower_is_better, orders.get(column.name))
        for column in rows.columns
    )
    if not decision.ordered:
        name, values = decision.column.name, decision.column.listed_levels()
        raise InputError(
            f"the decision {name!r} has no order; list its values ({some(values)}) from worst to best, as in "
            f"orders={{{name!r}: [...]}} or --order '{name}=worst,...,best'"
        )
    return [*axes, decision]


def sign_of(axis: Axis) -> int:
    """For an ordered axis: -1 if less is better in its column, else 1."""
    if isinstance(axis, Ranks):
        return -1 if min(axis.ranks.values(), default=0) < 0 else 1
    return -1 if isinstance(axis, Numbers) and axis.span < 0 else 1


def _axis(column: Column, preference: str | None, named: bool, given: Sequence[Any] | None) -> Axis:
    """`named` says that less is better, and `given` is the user's order of the values."""
    sign = -1.0 if named or (preference == "cost" and given is None) else 1.0
    if given is None:
        check_numbers(column)
        if preference == "none" and not named:
            return Categories(column, math.nan)
        if column.numeric and column.exact:
            return Numbers(column, math.nan, span=sign)
    order = given if given is not None else sorted(column.listed_levels()) if column.numeric else column.order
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
