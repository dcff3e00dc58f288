"""Asking a reducer everything that a report shows, within one time limit."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from solverred.common.clock import GRACE, Clock, OutOfTime
from solverred.reducer import Reducer
from solverred.results.answers import Attributes, Count, Explanation, Result, Tradeoff
from solverred.results.selection import Selection
from solverred.rules.records import Rules

Found = TypeVar("Found")

_SHOWN_ROWS, _SHOWN_COLUMNS = 50, 12
_WIDEST_MATRIX = 64


@dataclass(frozen=True)
class Absent:
    """A part of the report that has no answer."""

    reason: str
    unfinished: bool = True
    """False where the question does not apply."""


@dataclass(frozen=True)
class Inconsistent:
    count: int
    sample: pd.DataFrame
    """The first of those rows, equal ones together: the decision, then some conditions."""
    hidden_columns: int
    binned: bool


@dataclass(frozen=True)
class Findings:
    attributes: Attributes
    decisions: tuple[Hashable, ...]
    measure: str
    """What the minimum is least in: "size" or "cost"."""
    selection: Selection | Absent | None
    """None unless there is a decision."""
    minimum: Result
    core: Attributes | Absent
    explanation: Explanation | Absent
    inconsistent: Inconsistent | Absent
    matrix: pd.DataFrame | Absent | None
    """H of the reduct. None unless the table is a family."""
    full_matrix: pd.DataFrame | Absent | None
    """H of all attributes, where they are few."""
    rules: Rules | Absent | None
    """Over the reduct. None unless there is a decision."""
    tradeoff: Tradeoff | Absent
    count: Count | Absent
    time_limit: float | None
    seconds: float


class _Schedule:
    """Gives each question a share of the time that is left. After Ctrl-C, nothing more is asked."""

    def __init__(self, time_limit: float | None) -> None:
        self.clock, self.interrupted = Clock(time_limit), False

    def limit(self, share: float, overrun: float = 0.0) -> float | None:
        remaining = self.clock.remaining
        return None if math.isinf(remaining) else max(min(share * remaining, remaining - overrun), 0.0)

    def search(self, question: Callable[[float | None], Found], share: float, overrun: float = 0.0) -> Found | Absent:
        """Ask a question that takes a time limit, which it may pass by `overrun`."""
        if not self.interrupted and self.clock.remaining > 0:
            try:
                answer = question(self.limit(share, overrun))
                self.interrupted = getattr(answer, "status", None) == "interrupted"
                return answer
            except KeyboardInterrupt:
                self.interrupted = True
            except OutOfTime:
                pass
        return Absent(
            "The report was interrupted first." if self.interrupted else "Time ran out before this was known."
        )

    def ask(self, question: Callable[[], Found], share: float) -> Found | Absent:
        """Ask a question that has no partial answer."""

        def timed(limit: float | None) -> Found:
            with Clock(limit).running():
                return question()

        return self.search(timed, share)


def gather(reducer: Reducer, time_limit: float | None) -> Findings:
    """The quick questions come first. The two that can use up any amount of time share what is left."""
    schedule, constraints = _Schedule(time_limit), reducer.problem.constraints
    selection = schedule.search(lambda limit: reducer.select(time_limit=limit), 0.4) if reducer.decisions else None
    minimum = reducer.minimum(0 if schedule.interrupted else schedule.limit(0.4))
    schedule.interrupted |= minimum.status == "interrupted"
    reduct = minimum.attributes
    rowless = Absent("A custom criterion only says true or false, and has no rows to count.", unfinished=False)
    no_reduct = Absent("No reduct was found in time.")
    counts_rows, options = minimum.consistent_rows is not None, reducer.criterion.options() if reducer.criterion else {}

    inconsistent = schedule.ask(lambda: _inconsistent(reducer, reduct or ()), 0.3) if counts_rows else rowless
    explanation = (
        schedule.search(lambda limit: reducer.explain(reduct, time_limit=limit), 0.4, GRACE)
        if minimum.pruned
        else no_reduct
    )
    core = schedule.ask(reducer.core, 0.4)
    matrix = full_matrix = None
    if options.get("blocks") or options.get("groups") is not None:
        matrix = schedule.ask(lambda: reducer.significance_matrix(reduct), 0.4) if minimum.pruned else no_reduct
        if len(reducer.attributes) <= _WIDEST_MATRIX:
            full_matrix = schedule.ask(reducer.significance_matrix, 0.3)
    rules = None
    if reducer.decisions:
        rules = (
            schedule.search(lambda limit: reducer.rules(reduct, time_limit=limit), 0.2, GRACE)
            if minimum.pruned
            else no_reduct
        )
    tradeoff = schedule.search(reducer.tradeoff, 0.5, GRACE) if counts_rows else rowless
    count = schedule.search(reducer.count, 0.9)
    return Findings(
        attributes=reducer.attributes,
        decisions=reducer.decisions,
        measure="size" if constraints == constraints.by_size() else "cost",
        selection=selection,
        minimum=minimum,
        core=core,
        explanation=explanation,
        inconsistent=inconsistent,
        matrix=matrix,
        full_matrix=full_matrix,
        rules=rules,
        tradeoff=tradeoff,
        count=count,
        time_limit=time_limit,
        seconds=schedule.clock.seconds,
    )


def _inconsistent(reducer: Reducer, reduct: Attributes) -> Inconsistent:
    rows = reducer.inconsistent_rows(_SHOWN_ROWS)
    context, attributes = reducer.describe(), set(reducer.attributes)
    others = [at for at, name in enumerate(rows.columns) if name not in attributes]
    conditions = [at for at, name in enumerate(rows.columns) if name in attributes]
    shown = sorted(conditions, key=lambda at: rows.columns[at] not in reduct)[:_SHOWN_COLUMNS]
    sample = rows.iloc[:, others + shown] if len(rows) else rows.iloc[:, :0]
    binned = not reducer.cuts.keys().isdisjoint(sample.columns)
    return Inconsistent(
        context["rows"] - context["consistent_rows"],
        sample,
        len(rows.columns) - len(sample.columns) if len(rows) else 0,
        binned,
    )
