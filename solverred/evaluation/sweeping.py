"""`sweep`: size, consistent rows and accuracy over a range of δ.

All values of δ share the folds, their encoded features, and the scores of any set that a fold has met before. Each
search starts from the same fold's reduct at the δ below, so that nothing passes from one fold to another.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, Literal

import pandas as pd

from solverred.common.clock import Clock
from solverred.common.options import listed
from solverred.criteria import distances
from solverred.criteria.base import Criterion
from solverred.criteria.neighborhood import Neighborhood
from solverred.errors import InputError, check_choice
from solverred.evaluation.folds import Fold, Folds
from solverred.evaluation.records import JsonRecord, mean, percent, time_limit_notes
from solverred.evaluation.reduction import REDUCT_METHODS, Budget, find, with_delta
from solverred.evaluation.scoring import Accuracy
from solverred.reducer import Reducer
from solverred.results.answers import Attributes, Cost, Result
from solverred.results.view import TextTable, View
from solverred.table.table import Table

DELTAS = tuple(
    thousandths / 1000
    for thousandths in (0, 1, 2, 5, 10, 20, 30, 40, 50, 75, 100, 125, 150, 175, 200, 250, 300, 350, 400, 500)
)
_BEYOND_CHANCE = 2.5
"""A δ must beat guessing by so many standard errors of a guess. The best of twenty seldom gets that far by luck."""


@dataclass(frozen=True, kw_only=True)
class SweepPoint:
    """One δ. The fields up to `consistent_rows` are of the whole table, and the rest of the folds."""

    delta: float
    attributes: Attributes
    size: int
    cost: Cost
    lower_bound: Cost
    status: str
    consistent_rows: int
    mean_size: float
    accuracy: Accuracy
    standard_error: Accuracy

    @property
    def mean_accuracy(self) -> float:
        return fmean(self.accuracy.values())


@dataclass(frozen=True, kw_only=True, repr=False)
class Sweep(JsonRecord):
    criterion: str
    method: str
    rows: int
    attribute_count: int
    folds: int
    points: tuple[SweepPoint, ...]
    """In order of rising δ."""
    accuracy_all: Accuracy
    majority: float
    suggested_delta: float | None
    """That of the cheapest reduct within one standard error of the best mean accuracy. None if none beats guessing."""
    complete: bool
    notes: tuple[str, ...]
    seconds: float

    def to_frame(self) -> pd.DataFrame:
        """A row per δ, with a column of accuracy per classifier."""
        fields = ("delta", "size", "cost", "lower_bound", "status", "consistent_rows", "mean_size")
        return pd.DataFrame(
            {**{name: getattr(point, name) for name in fields}, **point.accuracy, "attributes": point.attributes}
            for point in self.points
        )

    def view(self) -> View:
        priced = any(point.cost != point.size for point in self.points)
        headings = ("delta", "size", *["cost"] * priced, "consistent", *self.accuracy_all, "status")
        rows = [
            (
                f"{point.delta:g}",
                point.size,
                *[point.cost] * priced,
                point.consistent_rows,
                *(percent(point.accuracy[name]) for name in self.accuracy_all),
                point.status,
            )
            for point in self.points
        ]
        full = ", ".join(f"{name} {percent(self.accuracy_all[name])}" for name in self.accuracy_all)
        advice = (
            self._why_none()
            if self.suggested_delta is None
            else f"Suggested: delta = {self.suggested_delta:g}, the cheapest within one standard error of the best "
            "accuracy. It was picked on these folds, so its accuracy is on the high side."
        )
        return [
            f"{self.method.capitalize()} reducts of {self.rows:,} rows ({self.criterion}), over {self.folds} folds",
            TextTable(headings, rows, headings[:-1]),
            f"All {self.attribute_count:,} attributes: {full}. The commonest class: {percent(self.majority)}.",
            advice,
            *self.notes,
        ]

    def _why_none(self) -> str:
        if not self.complete:
            return ""
        if not any(point.size for point in self.points):
            return "Every reduct is empty; try smaller values of delta."
        return "No delta is suggested, since none clearly beats naming the commonest class; try select."


def sweep(
    table: pd.DataFrame | Table,
    deltas: Iterable[float] | None = None,
    *,
    folds: int = 10,
    method: str = "minimum",
    time_limit: float | Literal["auto"] | None = "auto",
    discretize: str | None = None,
    bins: int | None = None,
    solver: str = "auto",
    **reducer_options: Any,
) -> Sweep:
    """For each δ, the table's reduct and consistent rows, and the cross-validated accuracy.

    `deltas` defaults to 20 values from 0 to 0.5. `criterion` is a neighborhood (the default) or a related family, whose
    own δ is not used. The other keywords are as for `evaluate`.
    """
    clock, method = Clock(), "heuristic" if method == "auto" else method
    check_choice("method", method, REDUCT_METHODS)
    radii = _checked(DELTAS if deltas is None else deltas)
    criteria = [with_delta(reducer_options.get("criterion"), delta) for delta in radii]
    options = reducer_options | {"criterion": criteria[0], "discretize": discretize, "bins": bins}
    split = Folds(table, folds, options, scoring="accuracy")
    if not any(column.numeric for column in split.columns.values()):
        raise InputError("delta measures distances between numbers, and no condition is numeric; use evaluate instead")
    budget, judges = Budget.of(time_limit, len(radii) * (len(split) + 1), clock.seconds), split.judges
    whole, found, scores, full, majorities = list[Result](), [], [], [], []
    with budget.all_work():
        whole += _along(split, criteria, method, solver, budget)
        for fold in split:
            results = list(_along(fold, criteria, method, solver, budget))
            *own, everything = map(fold.scores, (*(result.attributes for result in results), None))
            found.append(results)
            scores.append(own)
            full.append(everything)
            majorities.append(fold.majority())
    points = tuple(
        SweepPoint(
            delta=delta,
            attributes=result.attributes or (),
            size=result.size or 0,
            cost=result.cost or 0,
            lower_bound=result.lower_bound,
            status=result.status,
            consistent_rows=result.consistent_rows or 0,
            mean_size=mean(row[at].size or 0 for row in found),
            accuracy=judges.mean([row[at] for row in scores])["accuracy"],
            standard_error=judges.standard_error([row[at] for row in scores], 1)["accuracy"],
        )
        for at, (delta, result) in enumerate(zip(radii, whole, strict=False))
    )
    return Sweep(
        criterion=criteria[0].name,
        method=method,
        rows=len(split.classes),
        attribute_count=len(split.columns),
        folds=split.count,
        points=points,
        accuracy_all=judges.mean(full)["accuracy"],
        majority=mean(majorities),
        suggested_delta=_suggest(points, mean(majorities), len(split.classes)) if budget.is_complete else None,
        complete=budget.is_complete,
        notes=(
            *split.notes,
            *time_limit_notes([result for row in (whole, *found) for result in row], len(found), len(split)),
        ),
        seconds=clock.seconds,
    )


def _checked(deltas: Any) -> list[float]:
    if not (given := listed(deltas)):
        raise InputError("deltas is empty; give at least one radius, or None for the default range")
    for delta in given:
        distances.checked(delta, None)
    return sorted(set(map(float, given)))


def _along(
    rows: Folds | Fold, criteria: Sequence[Criterion], method: str, solver: str, budget: Budget
) -> Iterator[Result]:
    """A reduct of the same rows under each criterion, in order of rising δ."""
    result = None
    for criterion in criteria:
        reducer = rows.reducer(criterion=criterion)
        with budget.share() as limit:
            if method == "minimum" and result is not None:
                result = _minimum_after(result, reducer, limit, solver)
            else:
                result = find(reducer, method, limit, solver)
        yield result


def _minimum_after(below: Result, reducer: Reducer, limit: float | None, solver: str) -> Result:
    """The minimum, given the result at a smaller δ.

    Neighborhoods only grow with δ. So while the same rows stay consistent, a set that preserves now also preserved
    before, and the earlier lower bound still holds. Granules of a related family give no such rule.
    """
    if not below.attributes or not reducer.describe()["consistent_rows"]:
        return find(reducer, "minimum", limit, solver)
    result = find(reducer, "heuristic", limit, start=below.attributes)
    carries = isinstance(reducer.criterion, Neighborhood) and result.consistent_rows == below.consistent_rows
    bound = below.lower_bound if carries else 0
    if not (result.pruned and result.cost == bound):
        result = find(reducer, "minimum", None if limit is None else max(limit - result.seconds, 0), solver)
    if result.pruned and result.cost == bound:
        return replace(result, lower_bound=bound, optimal=True, status="optimal")
    return replace(result, lower_bound=max(bound, result.lower_bound))


def _suggest(points: Sequence[SweepPoint], majority: float, rows: int) -> float | None:
    by_chance = majority + _BEYOND_CHANCE * (majority * (1 - majority) / rows) ** 0.5
    if not (usable := [point for point in points if point.size and point.mean_accuracy > by_chance]):
        return None
    best = max(usable, key=lambda point: point.mean_accuracy)
    enough = best.mean_accuracy - fmean(best.standard_error.values())
    close = [point for point in usable if point.mean_accuracy >= enough]
    return min(close, key=lambda point: (point.cost, -point.mean_accuracy)).delta
