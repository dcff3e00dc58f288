"""The criteria by name. One line here gives a criterion to the library, the command and saved files."""

from __future__ import annotations

import pkgutil
from typing import Any, TypeVar

from solverred.criteria.base import Criterion
from solverred.criteria.custom import Custom
from solverred.errors import InputError, unknown_name

CRITERIA: dict[str, type[Criterion]] = {}
Kind = TypeVar("Kind", bound=type[Criterion])


def register(kind: Kind) -> Kind:
    CRITERIA[kind.name] = kind
    return kind


for _place in (
    "positive_region:PositiveRegion",
    "generalized_decision:GeneralizedDecision",
    "discernibility:Discernibility",
    "indiscernibility:Indiscernibility",
    "dominance:Dominance",
    "related_family:RelatedFamily",
    "neighborhood:Neighborhood",
    "impurity:Impurity",
    "variable_precision:VariablePrecision",
    "fuzzy_rough:FuzzyRough",
):
    register(pkgutil.resolve_name(f"solverred.criteria.{_place}"))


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
