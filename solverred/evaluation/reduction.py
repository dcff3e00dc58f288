"""One reduct of one table, as the selector and the evaluations ask for it."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any, Literal

from solverred.common.clock import GRACE, Clock, OutOfTime, checkpoint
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

REDUCT_METHODS = ("minimum", "heuristic", *papers.METHODS)
_SEARCH_SECONDS = 60.0
"""What all searches together get where no limit is given."""
_LEAST_FOR_ALL = 2.0
"""Seconds that a whole evaluation may take under any limit, so that on a small table it only cuts the searches."""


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
    check_choice("method", method, REDUCT_METHODS)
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
    """Shares one time limit among several searches, and the work between them. What one leaves goes to the rest."""

    def __init__(self, time_limit: float | None, searches: int, covers_all: bool = True) -> None:
        """Unless it `covers_all`, only the searches count against the limit, and nothing else is stopped."""
        self._clock, self._searches, self._covers_all = Clock(time_limit), searches, covers_all
        self._limit, self._searched, self.is_complete = self._clock.limit, 0.0, True

    @classmethod
    def of(cls, time_limit: float | Literal["auto"] | None, searches: int, spent: float) -> Budget:
        """`spent` has gone on making the folds, which a limit that is given covers too."""
        if time_limit == "auto":
            return cls(_SEARCH_SECONDS, searches, False)
        limit = Clock(time_limit).limit
        return cls(max(limit - spent, min(limit, _LEAST_FOR_ALL)), searches)

    @contextmanager
    def all_work(self) -> Iterator[None]:
        """The block ends quietly at the limit, with `is_complete` false."""
        try:
            with self._clock.running(max(GRACE, _LEAST_FOR_ALL - self._limit)) if self._covers_all else nullcontext():
                yield
        except OutOfTime:
            self.is_complete = False

    @contextmanager
    def share(self) -> Iterator[float | None]:
        """The limit of the next search: up to twice an even share, as most searches leave most of theirs."""
        checkpoint()
        search, left = Clock(), self._limit - (self._clock.seconds if self._covers_all else self._searched)
        yield None if math.isinf(left) else 2 * max(left, 0) / (max(self._searches, 1) + 1)
        self._searched, self._searches = self._searched + search.seconds, self._searches - 1
