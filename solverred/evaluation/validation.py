"""`evaluate`: the cross-validated accuracy of a reduct, beside that of all attributes."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import pandas as pd

from solverred.common.wording import counted, quoted
from solverred.errors import check_choice
from solverred.evaluation.folds import CLASSIFIERS, Accuracy, Folds, mean_accuracy, standard_error
from solverred.evaluation.records import JsonRecord, percent, time_limit_notes
from solverred.evaluation.reduction import METHODS, Budget, find, with_delta
from solverred.results.answers import Answer, Attributes
from solverred.results.display import commonest
from solverred.results.view import TextTable, View
from solverred.table.table import Table

_SHOWN = 15


@dataclass(frozen=True, kw_only=True)
class FoldScore:
    """The reduct of one fold's training rows, and the accuracy on its test rows."""

    attributes: Attributes
    status: str
    criterion: str
    delta: float | None
    accuracy: Accuracy
    accuracy_all: Accuracy


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(JsonRecord, Answer):
    """`criterion`, `delta` and `consistent_rows` are those of the whole table. The rest comes from the folds."""

    method: str
    accuracy: Accuracy
    """Per classifier, the mean accuracy with each fold's own reduct."""
    accuracy_all: Accuracy
    standard_error: Accuracy
    standard_error_all: Accuracy
    majority: float
    """The accuracy of always naming the commonest class."""
    mean_size: float
    chosen: Mapping[Hashable, int]
    """For every attribute, how many folds chose it."""
    folds: tuple[FoldScore, ...]
    seconds: float

    def to_frame(self) -> pd.DataFrame:
        """A row per classifier."""
        columns = ("accuracy", "accuracy_all", "standard_error", "standard_error_all")
        return pd.DataFrame({name: getattr(self, name) for name in columns}).rename_axis("classifier")

    def view(self) -> View:
        def score(means: Accuracy, errors: Accuracy, name: str) -> str:
            return f"{percent(means[name])} ± {100 * errors[name]:.1f}"

        count, sizes = len(self.folds), sorted(len(fold.attributes) for fold in self.folds)
        size = f"{sizes[0]:,}" if sizes[0] == sizes[-1] else f"{sizes[0]:,} to {sizes[-1]:,}"
        headings = ("classifier", "reduct", "all attributes", "change")
        scores = [
            (
                name,
                score(self.accuracy, self.standard_error, name),
                score(self.accuracy_all, self.standard_error_all, name),
                f"{100 * (self.accuracy[name] - self.accuracy_all[name]):+z.1f}",
            )
            for name in CLASSIFIERS
        ]
        used = commonest(self.chosen)
        often = [(quoted(name), f"{times} of {count}") for name, times in used[:_SHOWN]]
        return [
            f"Accuracy of {self.method} reducts over {count} folds, ± one standard error",
            TextTable(headings, scores, headings[1:]),
            f"Always naming the commonest class gives {percent(self.majority)}.",
            f"The folds chose {size} of {counted(len(self.chosen), 'attribute')}.",
            TextTable(("attribute", "folds"), often, ("folds",)),
            f"{len(used) - _SHOWN:,} more were chosen, none of them more often." * (len(used) > _SHOWN),
        ]


def evaluate(
    table: pd.DataFrame | Table,
    *,
    folds: int = 10,
    delta: float | None = None,
    method: str = "minimum",
    time_limit: float | None = 60.0,
    discretize: str | None = None,
    bins: int | None = None,
    solver: str = "auto",
    **reducer_options: Any,
) -> Evaluation:
    """How well k-NN, an SVM and a decision tree predict unseen rows from a reduct, and from all attributes.

    folds       How many stratified folds. Each finds its own reduct from its training rows alone.
    delta       The radius, in place of the criterion's own. With no criterion it means a neighborhood.
    method      "minimum", "heuristic", or one of the papers' methods.
    time_limit  Seconds for all the searches together, or None. Training the classifiers comes on top.
    discretize, bins
                Cut the numeric conditions in each fold, for the search. The classifiers see the original values.

    The other keywords are those of `Reducer`. Its `seed` also shuffles the folds.
    """
    started = time.perf_counter()
    check_choice("method", method, METHODS)
    if delta is not None:
        reducer_options["criterion"] = with_delta(reducer_options.get("criterion"), delta)
    split = Folds(table, folds, discretize, bins, reducer_options)
    budget, context = Budget(time_limit, split.count), split.reducer().describe()
    results, scores, majorities = [], [], []
    for fold in split:
        reducer = fold.reducer()
        with budget.share() as limit:
            result = find(reducer, method, limit, solver)
        results.append(result)
        majorities.append(fold.majority())
        scores.append(
            FoldScore(
                attributes=result.attributes or (),
                status=result.status,
                criterion=result.criterion,
                delta=result.delta,
                accuracy=fold.accuracy(result.attributes),
                accuracy_all=fold.accuracy(),
            )
        )
    reduced, full = [score.accuracy for score in scores], [score.accuracy_all for score in scores]
    times = Counter(name for score in scores for name in score.attributes)
    notes = [*context.pop("notes"), *split.notes, *time_limit_notes(results)]
    if {score.delta for score in scores} != {context["delta"]}:
        radii = ", ".join(f"{delta:g}" for delta in sorted({score.delta or 0 for score in scores}))
        notes.append(f"Each fold chose its own delta: {radii}.")
    if empty := [result for result in results if not result.attributes]:
        notes.append(f"{len(empty)} of {split.count} folds predict the commonest class. {empty[0].notes[-1]}")
    return Evaluation(
        method="heuristic" if method == "auto" else method,
        accuracy=mean_accuracy(reduced),
        accuracy_all=mean_accuracy(full),
        standard_error=standard_error(reduced),
        standard_error_all=standard_error(full),
        majority=fmean(majorities),
        mean_size=fmean(len(score.attributes) for score in scores),
        chosen={name: times[name] for name in split.columns},
        folds=tuple(scores),
        seconds=time.perf_counter() - started,
        notes=tuple(notes),
        **context,
    )
