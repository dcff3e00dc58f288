"""Criteria by name, and the one that a table gets when none is named."""

from __future__ import annotations

from typing import Any

from solverred.criteria.base import Criterion, RowOracle, Settings
from solverred.criteria.custom import Custom
from solverred.criteria.discernibility import Discernibility, Indiscernibility
from solverred.criteria.dominance import Dominance
from solverred.criteria.generalized_decision import GeneralizedDecision
from solverred.criteria.neighborhood import Neighborhood
from solverred.criteria.positive_region import PositiveRegion
from solverred.criteria.related_family import RelatedFamily
from solverred.errors import InputError, unknown_name
from solverred.table.rows import Rows

CRITERIA: dict[str, type[Criterion]] = {
    kind.name: kind
    for kind in (
        PositiveRegion,
        GeneralizedDecision,
        Discernibility,
        Indiscernibility,
        Dominance,
        RelatedFamily,
        Neighborhood,
    )
}
DELTAS = (0.1, 0.05, 0.01, 0.005, 0.001)
_KEPT = 0.95


def as_criterion(given: Any) -> Criterion:
    if isinstance(given, Criterion):
        return given
    if isinstance(given, str):
        if given not in CRITERIA:
            raise unknown_name("criterion", given, CRITERIA, "criterion")
        return CRITERIA[given]()
    if isinstance(given, type) and issubclass(given, Criterion):
        return given()
    if callable(given):
        return Custom(given)
    raise InputError(f"criterion must be a criterion such as PositiveRegion(), its name, or a function; got {given!r}")


def choose(rows: Rows, settings: Settings) -> tuple[Criterion, RowOracle]:
    """The positive region, unless a column is measured: as categories, such values would tell any rows apart.

    Then it is the widest neighborhood that keeps 95% of the rows that δ = 0 keeps consistent.
    """
    if not any(column.measured for column in rows.conditions):
        return PositiveRegion(), PositiveRegion().bind(rows, settings)
    exact = None
    for delta in DELTAS:
        oracle = Neighborhood(delta).bind(rows, settings)
        if oracle.consistent_count < _KEPT * rows.count and exact is None:
            exact = PositiveRegion().bind(rows, settings).consistent_count
        if oracle.consistent_count >= _KEPT * (rows.count if exact is None else exact):
            return Neighborhood(delta), oracle
    return Neighborhood(0.0), Neighborhood(0.0).bind(rows, settings)
