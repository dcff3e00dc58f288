"""The classifiers and the metrics of an evaluation, all of them scikit-learn's."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from solverred.common.options import listed
from solverred.errors import InputError, unknown_name
from solverred.table.decisions import is_unbalanced

Accuracy = Mapping[str, float]
"""One metric, per classifier."""
Scores = Mapping[str, Accuracy]
"""Per metric."""

SVM_ROWS = 5000
"""Training an SVM takes time quadratic in its rows, so ours gets a sample of at most this many."""
_DEFAULTS = ("k-NN", "SVM", "tree")
_NEIGHBOURS = 5
_LOGISTIC_STEPS = 1000


def _ours(seed: int, rows: int) -> dict[str, Any]:
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

    return {
        "k-NN": KNeighborsClassifier(min(_NEIGHBOURS, rows)),
        "SVM": SVC(),
        "tree": DecisionTreeClassifier(random_state=seed),
        "forest": RandomForestClassifier(random_state=seed),
        "logistic": LogisticRegression(max_iter=_LOGISTIC_STEPS),
    }


def by_name(given: Any) -> dict[str, Any]:
    """A mapping as it is, or one or several things under names of their own."""
    if isinstance(given, Mapping):
        return {str(name): each for name, each in given.items()}
    named: dict[str, Any] = {}
    for each in [given] if hasattr(given, "fit") else listed(given):
        name = each if isinstance(each, str) else getattr(each, "__name__", type(each).__name__)
        named[f"{name} {len(named) + 1}" if name in named else name] = each
    return named


class Judges:
    """Every classifier by every metric. Accuracy is always among those."""

    def __init__(self, classifiers: Any, scoring: Any, classes: np.ndarray, least_rows: int, seed: int) -> None:
        from sklearn.metrics import get_scorer, get_scorer_names

        ours, sizes, self._seed = _ours(seed, least_rows), np.bincount(classes), seed
        self.classifiers = by_name(_DEFAULTS if classifiers is None else classifiers)
        self.sampled = [name for name, each in self.classifiers.items() if isinstance(each, str) and each == "SVM"]
        for name, each in self.classifiers.items():
            if isinstance(each, str) and each not in ours:
                raise unknown_name("classifiers", each, ours, "classifier")
            self.classifiers[name] = ours[each] if isinstance(each, str) else each
            if isinstance(each, type) or not hasattr(self.classifiers[name], "fit"):
                raise InputError(f"classifiers takes names or scikit-learn estimators, such as SVC(); got {each!r}")
        if not self.classifiers:
            raise InputError("classifiers is empty; give at least one, or None for the default three")
        if scoring is None and is_unbalanced(sizes):
            scoring = ["balanced_accuracy", *["roc_auc"] * (len(sizes) == 2)]
        self._scorers = by_name(scoring)
        self._scorers.setdefault("accuracy", "accuracy")
        for name, each in self._scorers.items():
            if not callable(each) and not (isinstance(each, str) and each in get_scorer_names()):
                raise unknown_name("scoring", each, get_scorer_names(), "scorer")
            self._scorers[name] = get_scorer(each)
        self.metrics = tuple(self._scorers)
        """The first is the one to go by."""

    def score(self, matrix: np.ndarray, classes: np.ndarray, train: np.ndarray, test: np.ndarray) -> Scores:
        """Where there is nothing to learn from, each classifier names the commonest class."""
        from sklearn import clone, config_context
        from sklearn.dummy import DummyClassifier

        sample = train if len(train) <= SVM_ROWS else np.random.default_rng(self._seed).permutation(train)[:SVM_ROWS]
        scores: dict[str, dict[str, float]] = {metric: {} for metric in self.metrics}
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for name, classifier in self.classifiers.items():
                rows = sample if name in self.sampled else train
                model = clone(classifier) if matrix.shape[1] and np.ptp(classes[rows]) else DummyClassifier()
                try:
                    measured = self._measure(model.fit(matrix[rows], classes[rows]), matrix[test], classes[test])
                except (ValueError, AttributeError, TypeError) as error:
                    raise InputError(
                        f"{name} could not be scored by {', '.join(self.metrics)} ({' '.join(str(error).split())}); "
                        "change scoring or classifiers"
                    ) from error
                for metric, score in measured.items():
                    scores[metric][name] = float(score)
        return scores

    def _measure(self, model: Any, matrix: np.ndarray, classes: np.ndarray) -> Mapping[str, float]:
        from sklearn.metrics import check_scoring

        if self.metrics == ("accuracy",):  # a sweep asks thousands of times, and a scorer's checks take a millisecond
            return {"accuracy": np.mean(model.predict(matrix) == classes)}
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a class that the fold lacks
            return check_scoring(model, self._scorers)(model, matrix, classes)

    def mean(self, scores: Sequence[Scores]) -> Scores:
        return self._over(scores, np.mean)

    def standard_error(self, scores: Sequence[Scores], repeats: int) -> Scores:
        """Of the mean over one round of folds, since repeats bring no new rows.

        Folds share rows, so it is on the low side.
        """
        return self._over(
            scores, lambda each: np.std(each, ddof=1) / (len(each) / repeats) ** 0.5 if each[1:] else np.nan
        )

    def _over(self, scores: Sequence[Scores], summary: Any) -> Scores:
        """A metric is undefined in a fold that lacks a class, and such folds are passed over."""

        def one(metric: str, name: str) -> float:
            defined = [score[metric][name] for score in scores if not np.isnan(score[metric][name])]
            return float(summary(defined)) if defined else np.nan

        return {metric: {name: one(metric, name) for name in self.classifiers} for metric in self.metrics}
