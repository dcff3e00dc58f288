"""Stratified folds of a table, and the classifiers' scores on any of its attributes.

Whatever is learnt from values (ranges, medians, categories, cuts, the default δ) is learnt from the training rows.
"""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from solverred.common.clock import abandonably, checkpoint
from solverred.common.options import listed, whole
from solverred.criteria.registry import as_criterion
from solverred.errors import InputError, import_extra, unknown_name
from solverred.evaluation.reduction import open_reducer
from solverred.evaluation.scoring import SVM_ROWS, Judges, Scores
from solverred.reducer import Reducer
from solverred.table.columns import Column
from solverred.table.frames import as_table
from solverred.table.needs import Needs
from solverred.table.roles import rows_of
from solverred.table.table import Table

_LEVELS = 64
"""A nominal column gets an indicator for each of at most this many values, the commonest."""


class Folds:
    """A table with the options of its reducers, split for cross-validation. Iterating gives each `Fold`."""

    def __init__(
        self,
        table: pd.DataFrame | Table,
        count: int,
        options: Mapping[str, Any],
        repeats: int = 1,
        scoring: Any = None,
        classifiers: Any = None,
    ) -> None:
        """`options` are those of `open_reducer`."""
        import_extra("sklearn", "sklearn", "Evaluating a reduct")
        from sklearn.model_selection import RepeatedStratifiedKFold

        known = [*list(inspect.signature(Reducer).parameters)[1:], "discretize", "bins"]
        for name in options.keys() - known:
            raise unknown_name("options", name, known, "option")
        self.count, self.seed = whole("folds", count, 2), whole("seed", options.get("seed", 0)) % 2**32
        self.options = dict(options)
        self.repeats = whole("repeats", repeats, 1)
        table, decision = as_table(table), self.options.pop("decision", None)
        criterion = None if options.get("criterion") is None else as_criterion(options["criterion"])
        if criterion and not criterion.options().get("with_rows", True):
            raise InputError(
                "a function of the attributes alone cannot be given each fold's rows, so it would judge by the test "
                "rows too; give Custom(function, with_rows=True), and use only the frame that it is passed"
            )
        needs = criterion.needs if criterion else Needs()
        reading = {name: options.get(name) for name in ("ignore", "nominal", "keep", "require")}
        if not needs.decision:
            reading["keep"] = [*table.frame.columns, *table.identifiers]
        rows = rows_of(table, replace(needs, decision=True), decision, **reading)
        assert rows.decision is not None
        decisions = rows.roles.decisions
        if not needs.decision:
            self.options["ignore"] = [*listed(options.get("ignore")), *decisions]
        # What the columns mean is settled on the whole table, so that all folds have the same attributes.
        table = table.restored(rows.roles.names).without(rows.roles.identifiers)
        self.table = replace(table, decision=decisions, kept=frozenset(rows.names), has_classes=True)
        self.columns: dict[Hashable, Column] = {column.name: column for column in rows.conditions}
        self.classes = _classes_of(rows.decision)
        self.ordered_classes = rows.decision.numeric or rows.decision.order is not None
        self.notes = self._check_classes()
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of rare classes, which `notes` tell
            splitter = RepeatedStratifiedKFold(n_splits=self.count, n_repeats=self.repeats, random_state=self.seed)
            self._splits = list(splitter.split(self.classes, self.classes))
        least_rows = min(len(train) for train, _ in self._splits)
        self.judges = Judges(classifiers, scoring, self.classes, least_rows, self.seed)
        if self.judges.sampled and len(self._splits[0][0]) > SVM_ROWS:
            self.notes += (f"The SVM is trained on a sample of {SVM_ROWS:,} rows of each fold.",)
        if self.columns.keys() & table.cuts.keys():
            self.notes += (
                "The table was discretised as a whole, so its cuts have seen the test rows; "
                "give the raw table with discretize= instead.",
            )

    def _check_classes(self) -> tuple[str, ...]:
        sizes = np.unique(self.classes, return_counts=True)[1]
        if len(sizes) == 1:
            raise InputError("every row has the same decision, so there is nothing to predict; check the decision")
        if sizes.max() < self.count:
            raise InputError(
                f"{self.count} folds need a class with at least as many rows, and the largest has {sizes.max()}; "
                "use fewer folds, or check that the decision holds classes"
            )
        if rare := int((sizes < self.count).sum()):
            return (f"Some folds test no row of a class that has fewer rows than folds ({rare:,} of {len(sizes):,}).",)
        return ()

    def __iter__(self) -> Iterator[Fold]:
        return (Fold(self, train, test) for train, test in self._splits)

    def __len__(self) -> int:
        return len(self._splits)

    def inputs(self, table: Table | None = None) -> tuple[pd.DataFrame, pd.Series | pd.DataFrame]:
        """The conditions and the decision of some rows, by default all, as scikit-learn's `X` and `y`."""
        frame, decisions = (self.table if table is None else table).frame, list(self.table.decision)
        return frame[list(self.columns)], frame[decisions] if decisions[1:] else frame[decisions[0]]

    def reducer(self, table: Table | None = None, **changes: Any) -> Reducer:
        """A new reducer of some rows, by default all. `changes` replace options of `open_reducer`."""
        return open_reducer(self.table if table is None else table, **(self.options | changes))


class Fold:
    """One split. It encodes each attribute once, and trains the classifiers once for each set of attributes."""

    def __init__(self, folds: Folds, train: np.ndarray, test: np.ndarray) -> None:
        self._folds, self._train, self._test = folds, train, test
        self.table = replace(folds.table, frame=folds.table.frame.iloc[train])
        self._features: dict[Hashable, np.ndarray] = {}
        self._scores: dict[tuple[Hashable, ...], Scores] = {}
        self._projected: dict[int, Scores] = {}

    def reducer(self, **changes: Any) -> Reducer:
        """A new reducer of the training rows."""
        return self._folds.reducer(self.table, **changes)

    def inputs(self) -> tuple[pd.DataFrame, pd.Series | pd.DataFrame]:
        return self._folds.inputs(self.table)

    def majority(self) -> float:
        """The accuracy of always naming the commonest class of the training rows."""
        classes = self._folds.classes
        return float(np.mean(classes[self._test] == np.bincount(classes[self._train]).argmax()))

    def scores(self, attributes: Sequence[Hashable] | None = None) -> Scores:
        """The classifiers' scores on the test rows, using these attributes, by default all."""
        key = tuple(self._folds.columns if attributes is None else attributes)
        if key not in self._scores:
            self._scores[key] = self._score(self._matrix(key))
        return self._scores[key]

    def pca_scores(self, components: int) -> Scores:
        """Likewise with the first principal components of all attributes."""
        from sklearn.decomposition import PCA

        if components not in self._projected:
            matrix = self._matrix(tuple(self._folds.columns))
            kept = min(components, len(self._train), matrix.shape[1])
            if kept and np.ptp(matrix[self._train], axis=0).any():
                matrix = PCA(kept, random_state=self._folds.seed).fit(matrix[self._train]).transform(matrix)
            self._projected[components] = self._score(matrix[:, :kept])
        return self._projected[components]

    def _matrix(self, attributes: Sequence[Hashable]) -> np.ndarray:
        for name in set(attributes) - self._features.keys():
            checkpoint()
            self._features[name] = _encode(self._folds.columns[name], self._train)
        return np.hstack([np.empty((len(self._folds.classes), 0)), *map(self._features.__getitem__, attributes)])

    def _score(self, matrix: np.ndarray) -> Scores:
        return abandonably(lambda: self._folds.judges.score(matrix, self._folds.classes, self._train, self._test))


def _classes_of(decision: Column) -> np.ndarray:
    """Numbered from 0 as scikit-learn would, so that "yes", True or 1 is the positive one of two."""
    used, classes = np.unique(decision.codes, return_inverse=True)
    levels = decision.listed_levels()
    return pd.factorize(np.fromiter((levels[code - 1] for code in used), object), sort=True)[0][classes]


def _encode(column: Column, train: np.ndarray) -> np.ndarray:
    """The features of one attribute for every row, such that its training values lie at most 1 apart."""
    if column.numeric:
        values = column.numbers()
    elif column.order is not None:
        values = column.mapped(range(len(column.order)))
    else:
        counts = np.bincount(column.codes[train])
        common = np.sort(np.argsort(-counts, kind="stable")[: min(_LEVELS, np.count_nonzero(counts))])
        return (column.codes[:, None] == common) * 0.5**0.5
    known = np.isfinite(values)
    seen = values[train][known[train]]
    if not len(seen):
        return np.empty((len(values), 0))
    scaled = (np.where(known, values, np.median(seen)) - seen.min()) / (np.ptp(seen) or 1.0)
    scaled = scaled.clip(-1e9, 1e9)  # the tree works in single precision
    return scaled[:, None] if len(seen) == len(train) else np.column_stack([scaled, ~known])
