"""`evaluate`: the cross-validated scores of a way to choose columns, beside those of all columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from solverred.common.clock import Clock
from solverred.common.wording import counted, quoted
from solverred.errors import InputError
from solverred.evaluation.folds import Fold, Folds
from solverred.evaluation.methods import by_own_method, resolve, selection_of
from solverred.evaluation.records import JsonRecord, mean, percent, time_limit_notes
from solverred.evaluation.reduction import Budget, find, with_delta
from solverred.evaluation.scoring import Accuracy, Scores, by_name
from solverred.questions.setup import WISHES
from solverred.results.answers import Attributes
from solverred.results.display import commonest, context_lines
from solverred.results.selection import shown
from solverred.results.view import TextTable, View
from solverred.table.table import Table

_SHOWN = 15
_OF_OURS = ("criterion", "k", "solver", "discretize", "bins", "max_loss", "redundancy", "missing", *WISHES)
"""The options that a method of the user's own would not heed."""


@dataclass(frozen=True, kw_only=True)
class FoldScore:
    """The columns chosen from one fold's training rows, and the scores on its test rows."""

    attributes: Attributes
    status: str
    criterion: str | None
    delta: float | None
    accuracy: Accuracy
    accuracy_all: Accuracy
    scores: Scores
    scores_all: Scores


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(JsonRecord):
    """`criterion`, `delta` and `consistent_rows` are those of the whole table, for a reduct.

    The rest is of the folds.
    """

    method: str
    criterion: str | None = None
    delta: float | None = None
    rows: int
    consistent_rows: int | None = None
    scores: Scores
    """Per metric and classifier, the mean with each fold's own columns. `accuracy` repeats one of them."""
    scores_all: Scores
    scores_guess: Mapping[str, float]
    """Per metric, that of always naming the commonest class."""
    errors: Scores
    """The standard errors of `scores`."""
    errors_all: Scores
    accuracy: Accuracy
    accuracy_all: Accuracy
    standard_error: Accuracy
    standard_error_all: Accuracy
    majority: float
    """The accuracy of always naming the commonest class."""
    mean_size: float
    chosen: Mapping[Hashable, int]
    """For every attribute, how many folds chose it."""
    folds: tuple[FoldScore, ...]
    complete: bool
    notes: tuple[str, ...]
    seconds: float

    def to_frame(self) -> pd.DataFrame:
        """A row per classifier."""
        names = ("accuracy", "accuracy_all", "standard_error", "standard_error_all")
        columns = {name: getattr(self, name) for name in names}
        for metric in self.scores:
            columns |= {metric: self.scores[metric], f"{metric}_all": self.scores_all[metric]}
        return pd.DataFrame(columns).rename_axis("classifier")

    def view(self) -> View:
        context = context_lines(vars(self)) if self.criterion else self.notes
        if not self.folds:
            return context[::-1]
        count, sizes = len(self.folds), sorted(len(fold.attributes) for fold in self.folds)
        size = f"{sizes[0]:,}" if sizes[0] == sizes[-1] else f"{sizes[0]:,} to {sizes[-1]:,}"
        used, subject = commonest(self.chosen), f"{self.method} reducts" if self.criterion else self.method
        often = [(quoted(name), f"{times} of {count}") for name, times in used[:_SHOWN]]
        guesses = ", ".join(f"{metric} {shown(metric, score)}" for metric, score in self.scores_guess.items())
        return [
            f"{'Scores' if len(self.scores) > 1 else 'Accuracy'} of {subject} over {count} folds, ± one standard error",
            *map(self._table, self.scores),
            f"Always naming the commonest class gives {guesses if len(self.scores) > 1 else percent(self.majority)}.",
            f"The folds chose {size} of {counted(len(self.chosen), 'attribute')}.",
            TextTable(("attribute", "folds"), often, ("folds",)),
            f"{len(used) - _SHOWN:,} more were chosen, none of them more often." * (len(used) > _SHOWN),
            *context,
        ]

    def _table(self, metric: str) -> TextTable:
        scale, digits = (100, 1) if metric.endswith("accuracy") else (1, 3)
        headings = (metric if len(self.scores) > 1 else "classifier", "reduct" if self.criterion else "chosen")
        rows = [
            (
                name,
                f"{shown(metric, score)} ± {scale * self.errors[metric][name]:.{digits}f}",
                f"{shown(metric, self.scores_all[metric][name])} ± {scale * self.errors_all[metric][name]:.{digits}f}",
                f"{scale * (score - self.scores_all[metric][name]):+z.{digits}f}",
            )
            for name, score in self.scores[metric].items()
        ]
        return TextTable((*headings, "all attributes", "change"), rows, (headings[1], "all attributes", "change"))


class _Choice(NamedTuple):
    attributes: Attributes
    status: str = "complete"
    criterion: str | None = None
    delta: float | None = None
    why_empty: str = ""


def evaluate(
    table: pd.DataFrame | Table,
    *,
    folds: int = 10,
    repeats: int = 1,
    method: Any = "auto",
    k: int | None = None,
    delta: float | None = None,
    scoring: Any = None,
    classifiers: Any = None,
    time_limit: float | Literal["auto"] | None = "auto",
    discretize: str | None = None,
    bins: int | None = None,
    solver: str = "auto",
    **reducer_options: Any,
) -> Evaluation:
    """How well some classifiers predict unseen rows from the chosen columns, and from all.

    folds        How many stratified folds. Each chooses its columns from its training rows alone.
    repeats      How often the rows are dealt into folds anew.
    method       "select", "minimum", "heuristic" or one of the papers' methods. "auto" is the first, unless an option
                 asks for a reduct. Or your own: a function of `X` and `y`, a scikit-learn selector, or a fixed set.
    k            For "select": how many columns.
    delta        The radius, in place of the criterion's own. With no criterion it means a neighborhood.
    scoring      scikit-learn's scorers or their names. Default: accuracy, and more where classes are unbalanced.
    classifiers  Estimators, or some of "k-NN", "SVM", "tree", "forest" and "logistic". Default: the first three.
    time_limit   Seconds for all of it, or None. "auto" gives the searches 60 s together, and stops nothing else.
    discretize, bins
                 Cut the numeric conditions in each fold, for the search. The classifiers see the original values.

    The other keywords are those of `Reducer`. Its `seed` also shuffles the folds.
    """
    clock, options = Clock(), reducer_options | {"discretize": discretize, "bins": bins}
    if delta is not None:
        options["criterion"] = with_delta(options.get("criterion"), delta)
    asked = options | {"k": k, "solver": solver}
    if isinstance(method, str):
        method = resolve(method, asked)
    elif unheeded := [
        name for name in _OF_OURS if asked.get(name) is not None and (name, asked[name]) != ("solver", "auto")
    ]:
        raise InputError(f"{unheeded[0]} does not apply to a method of your own; drop it")
    split = Folds(table, folds, options, repeats, scoring, classifiers)
    budget = Budget.of(time_limit, len(split), clock.seconds)
    context = dict[str, Any](rows=len(split.classes), notes=())
    choices, scores, guesses = [], [], []
    with budget.all_work():
        if isinstance(method, str) and method != "select":
            context = split.reducer().describe()
        for fold in split:
            choice = _choose(fold, method, split.options | {"k": k}, solver, budget)
            guess = fold.scores(())
            scores.append(_scored(fold, choice))
            choices.append(choice)
            guesses.append(guess)
    notes = (*context.pop("notes"), *split.notes, *_notes(method, choices, split, context.get("delta")))
    sides = [score.scores for score in scores], [score.scores_all for score in scores]
    (means, means_all), guess = map(split.judges.mean, sides), split.judges.mean(guesses)
    errors, errors_all = (split.judges.standard_error(side, split.repeats) for side in sides)
    times = Counter(name for score in scores for name in score.attributes)
    return Evaluation(
        method="the given set" if _is_fixed(method) else next(iter(by_name([method]))),
        scores=means,
        scores_all=means_all,
        scores_guess={metric: mean(each.values()) for metric, each in guess.items()},
        errors=errors,
        errors_all=errors_all,
        accuracy=means["accuracy"],
        accuracy_all=means_all["accuracy"],
        standard_error=errors["accuracy"],
        standard_error_all=errors_all["accuracy"],
        majority=mean(guess["accuracy"].values()),
        mean_size=mean(len(score.attributes) for score in scores),
        chosen={name: times[name] for name in split.columns},
        folds=tuple(scores),
        complete=budget.is_complete,
        seconds=clock.seconds,
        notes=notes,
        **context,
    )


def _is_fixed(method: Any) -> bool:
    return not (isinstance(method, str) or callable(method) or hasattr(method, "fit"))


def _choose(fold: Fold, method: Any, options: Mapping[str, Any], solver: str, budget: Budget) -> _Choice:
    if not isinstance(method, str):
        return _Choice(by_own_method(method, *fold.inputs()))
    if method == "select":
        with budget.share() as limit:
            selection = selection_of(fold.table, options, limit)
        return _Choice(selection.attributes, selection.status, why_empty="No column beat chance there.")
    reducer = fold.reducer()
    with budget.share() as limit:
        result = find(reducer, method, limit, solver)
    return _Choice(result.attributes or (), result.status, result.criterion, result.delta, " ".join(result.notes[-1:]))


def _scored(fold: Fold, choice: _Choice) -> FoldScore:
    own, full = fold.scores(choice.attributes), fold.scores()
    fields = {name: getattr(choice, name) for name in ("attributes", "status", "criterion", "delta")}
    return FoldScore(**fields, accuracy=own["accuracy"], accuracy_all=full["accuracy"], scores=own, scores_all=full)


def _notes(method: Any, choices: list[_Choice], split: Folds, delta: float | None) -> Iterator[str]:
    yield from time_limit_notes(choices, len(choices), len(split))
    if {choice.delta for choice in choices} - {delta}:
        radii = ", ".join(f"{radius:g}" for radius in sorted({choice.delta or 0 for choice in choices}))
        yield f"Each fold chose its own delta: {radii}."
    if _is_fixed(method):
        yield "If this set was chosen by looking at these rows, its scores are on the high side."
    if empty := [choice for choice in choices if not choice.attributes]:
        yield f"{len(empty)} of {len(split)} folds predict the commonest class. {empty[0].why_empty}".strip()
