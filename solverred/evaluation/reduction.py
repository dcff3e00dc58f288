"""One reduct of one table, as the selector and the evaluations ask for it."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from solverred.common.clock import Clock
from solverred.common.options import listed
from solverred.criteria.base import Criterion
from solverred.criteria.neighborhood import Neighborhood
from solverred.criteria.registry import as_criterion
from solverred.errors import InputError, check_choice
from solverred.questions import papers
from solverred.reducer import Reducer
from solverred.results.answers import Result
from solverred.table import discretization
from solverred.table.identifiers import why_numbers_identify
from solverred.table.table import Table

METHODS = ("minimum", "heuristic", "auto", *papers.METHODS)
"""The default heuristic is "heuristic", or "auto" as `Reducer.heuristic` calls it."""


def with_delta(given: Any, delta: float) -> Criterion:
    """The criterion with this radius. Where none is named, that is a neighborhood."""
    criterion: Any = Neighborhood() if given is None else as_criterion(given)
    if "delta" not in criterion.options():
        raise InputError(f"the {criterion.name} criterion has no delta; use neighborhood or related-family")
    return replace(criterion, delta=delta)


def open_reducer(
    table: Table, discretize: str | None = None, bins: int | None = None, uncut: Iterable[Hashable] = (), **options: Any
) -> Reducer:
    """A reducer of `table`. With `discretize` or `bins`, its numeric conditions but `uncut` are cut first."""
    if discretize is None and bins is None:
        return Reducer(table, **options)
    criterion = options.get("criterion")
    spared = {*uncut, *listed(options.get("nominal")), *listed(options.get("ignore"))}
    spared.update(() if criterion is None else as_criterion(criterion).needs.groups)
    table = replace(table, has_classes=table.has_classes or spared.issuperset(table.decision_columns))
    kept = table.kept.union(listed(options.get("keep")), listed(options.get("require")))
    columns = [
        name
        for name in table.uncut_conditions
        # Once cut, an identifier would no longer be recognised.
        if name not in spared
        and (name in kept or not why_numbers_identify(name, table.frame[name].dropna().to_numpy()))
    ]
    method = "equal-frequency" if discretize is None else discretize
    check_choice("discretize", method, discretization.METHODS)
    return Reducer(discretization.discretize(table, method, bins, columns), **options)


def find(reducer: Reducer, method: str, time_limit: float | None, solver: str = "auto", **steering: Any) -> Result:
    """A result that has attributes. Ctrl-C is passed on, since it is meant for the whole loop over folds."""
    check_choice("method", method, METHODS)
    if method == "minimum":
        result = reducer.minimum(time_limit, solver)
    else:
        result = reducer.heuristic("auto" if method == "heuristic" else method, time_limit=time_limit, **steering)
    if result.status == "interrupted":
        raise KeyboardInterrupt
    if result.attributes is None:
        raise InputError("time ran out before any set was found that meets the constraints; raise time_limit")
    return result


class Budget:
    """Shares one time limit among several searches. What one leaves goes to the rest."""

    def __init__(self, time_limit: float | None, searches: int) -> None:
        self._seconds = Clock(time_limit).limit
        self._searches = searches

    @contextmanager
    def share(self) -> Iterator[float | None]:
        """The limit of the next search: up to twice an even share, as most searches leave most of theirs."""
        spent = Clock()
        yield None if math.isinf(self._seconds) else 2 * max(self._seconds, 0) / (max(self._searches, 1) + 1)
        self._seconds -= spent.seconds
        self._searches -= 1
