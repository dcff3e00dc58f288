"""How well a selection predicts rows that had no part in it.

The whole selection is made again without some rows, and a forest on those columns predicts them. Scoring the final
columns instead would flatter them, since they were picked for fitting these very rows.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from solverred.kernels.threads import in_threads
from solverred.model import bits
from solverred.selection import forest
from solverred.selection.choosing import Chooser, Goal
from solverred.selection.sample import Sample
from solverred.table.decisions import is_unbalanced

_FOLDS = 4
_ENOUGH_HELD_OUT = 1000
"""No further fold is run once so many rows are held out, which gives an accuracy to within about 1.5 points."""
_SIGNIFICANT = 3.2
"""Predictions beat chance if they agree with the target by so many standard errors. Folds share rows, which widens
the true error, so this lets about one shuffled table in a hundred through."""
LEAST_ROWS = int(_SIGNIFICANT**2) + 2
"""With fewer, even perfect predictions could not show that."""


@dataclass(frozen=True)
class HeldOut:
    """Predictions for the same rows, each with a number per output."""

    sample: Sample
    selected: np.ndarray
    everything: np.ndarray
    guessed: np.ndarray

    @classmethod
    def joined(cls, whole: Sample, folds: list[Fold]) -> HeldOut:
        rows, *predictions = map(np.concatenate, zip(*folds, strict=True))
        return cls(whole.at(rows), *predictions)

    def beats_chance(self, predictions: np.ndarray) -> bool:
        """Whether the predictions depart from a guess in the direction in which the targets do."""
        departures, targets = predictions - self.guessed, self.sample.targets
        agreement = ((departures - departures.mean(axis=0)) * (targets - targets.mean(axis=0))).sum(axis=1)
        return bool(agreement.sum() > _SIGNIFICANT * np.sqrt((agreement**2).sum()) + 1e-9)

    def scores(self, predictions: np.ndarray) -> dict[str, float]:
        sample, weights = self.sample, self.sample.weights
        if not sample.classes:
            errors = [((sample.values - each[:, 0]) ** 2).sum() for each in (predictions, self.guessed)]
            return {"R²": float(1 - errors[0] / errors[1]) if errors[1] else 0.0}
        labels, shares, priors = sample.labels, _per_class(predictions), _per_class(self.guessed)
        # Where rare classes were drawn more often, their shares are put back in proportion.
        class_weights = np.bincount(labels, weights, sample.classes) / np.maximum(
            np.bincount(labels, None, sample.classes), 1
        )
        present = np.unique(labels)
        areas = [_area((shares - priors)[:, label].round(9), labels == label) for label in present if len(present) > 1]
        accuracy = np.average((shares * class_weights).round(9).argmax(axis=1) == labels, weights=weights)
        return {"accuracy": float(accuracy), "AUC": float(np.mean(areas or [0.5]))}


Fold = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def main_metric(sample: Sample) -> str:
    if not sample.classes:
        return "R²"
    return "AUC" if is_unbalanced(np.bincount(sample.labels, sample.weights)) else "accuracy"


def _per_class(predictions: np.ndarray) -> np.ndarray:
    return predictions if predictions.shape[1] > 1 else np.hstack((1 - predictions, predictions))


def _area(scores: np.ndarray, is_member: np.ndarray) -> float:
    """The area under the ROC curve: the chance that a member scores above a row that is none."""
    members = int(is_member.sum())
    ranks = pd.Series(scores).rank().to_numpy()
    return float((ranks[is_member].sum() - members * (members + 1) / 2) / (members * (len(scores) - members)))


def run_folds(sample: Sample, goal: Goal, jobs: int, done: list[Fold]) -> None:
    """Append each fold to `done`, which so keeps the finished ones if the clock stops this."""
    # Dealing out the rows in order of their target gives each fold its share of every class.
    dealt = np.lexsort((sample.values, sample.outputs))
    tests = [np.sort(dealt[first::_FOLDS]) for first in range(_FOLDS)]
    scarcest = np.sort(np.bincount(sample.labels))[-2] * sample.classes if sample.classes > 1 else len(sample)
    needed = -(-_FOLDS * _ENOUGH_HELD_OUT // min(len(sample), int(scarcest)))
    tasks: list[Callable[[], Fold]] = [partial(_fold, sample, test, goal) for test in tests[:needed]]
    done += in_threads(tasks, jobs)


def _fold(sample: Sample, test: np.ndarray, goal: Goal) -> Fold:
    train = np.delete(np.arange(len(sample)), test)
    chooser, both = Chooser(sample.at(train), goal), sample.at(np.append(train, test))
    chosen, usable = np.array(bits.members(chooser.run()), np.int64), np.flatnonzero(chooser.marginals.value_counts > 1)
    guess = np.tile(chooser.sample.targets.mean(axis=0), (len(test), 1))
    selected, everything = (
        forest.fit(both, columns, goal.seed, len(train)).predictions[len(train) :] if len(columns) else guess
        for columns in (chosen, usable)
    )
    return test, selected, everything, guess
