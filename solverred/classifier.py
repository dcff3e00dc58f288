"""`RuleClassifier`: a scikit-learn classifier that a person can read."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd

from solverred.common.clock import Clock
from solverred.common.options import share, whole
from solverred.errors import InputError, import_extra, some
from solverred.rules import predicting
from solverred.rules.learning import Learner
from solverred.rules.records import Rules
from solverred.table.cells import canonical
from solverred.table.frames import to_pandas
from solverred.table.needs import Needs
from solverred.table.roles import rows_of
from solverred.table.table import Table

import_extra("sklearn", "sklearn", "RuleClassifier")

from scipy import sparse  # noqa: E402
from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.exceptions import ConvergenceWarning  # noqa: E402
from sklearn.utils import multiclass, validation  # noqa: E402

from solverred.evaluation.inputs import as_cells, attach, cell_errors  # noqa: E402


class RuleClassifier(ClassifierMixin, BaseEstimator):
    """Classifies by few rules. It takes text, numbers and missing cells as they are.

    min_support  A rule must be right about so many training rows.
    max_error    A rule gets no further condition once it is wrong about no more than this share of its rows.
    nominal      Numeric columns to treat as categories.
    keep         Columns never to set aside as identifiers.
    time_limit   Seconds for growing rules, or None. Reaching it gives a `ConvergenceWarning`.

    The rules that match a row vote. A row that none matches gets the votes of those that it fails the fewest conditions
    of. After fitting, `rules_` is the `Rules`.
    """

    def __init__(
        self,
        *,
        min_support: int = 2,
        max_error: float = 0.0,
        nominal: Any = (),
        keep: Any = (),
        time_limit: float | None = 60.0,
        seed: int = 0,
    ) -> None:
        self.min_support = min_support
        self.max_error = max_error
        self.nominal = nominal
        self.keep = keep
        self.time_limit = time_limit
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        """Learn rules for the classes `y`."""
        options = (
            whole("min_support", self.min_support, 1),
            share("max_error", self.max_error),
            whole("seed", self.seed),
        )
        if self.max_error >= 0.5:
            raise InputError(f"max_error must be below 0.5, since a rule must be mostly right; got {self.max_error!r}")
        self.__dict__.pop("rules_", None)
        clock, frame = Clock(self.time_limit), self._frame(X, reset=True)
        if y is None:
            raise InputError("RuleClassifier requires y to be passed, but the target y is None; give each row's class")
        name, y = getattr(y, "name", None) or "class", validation.column_or_1d(y, warn=True)
        if len(y) != len(frame):
            raise InputError(f"y has {len(y):,} classes for {len(frame):,} rows; give one for each")
        if len(unknown := np.flatnonzero(pd.isna(y))):
            raise InputError(
                f"y is missing or NaN at position {some(unknown.tolist())}; fill it in, or drop those rows"
            )
        validation.assert_all_finite(y, input_name="y")
        multiclass.check_classification_targets(y)
        self.classes_, self._columns = np.unique(y), frame.columns
        decision = attach(frame, [y], str(name))
        with cell_errors():
            rows = rows_of(Table(frame, decision, has_classes=True), Needs(), nominal=self.nominal, keep=self.keep)
        set_aside = list(rows.roles.set_aside)
        notes = (f"Set aside as identifiers: {some(set_aside)}. To use one, name it in keep.",) * bool(set_aside)
        rules = Learner(rows, *options).rules(clock, notes)
        if rules.status == "interrupted":
            raise KeyboardInterrupt
        if rules.status == "time-limit":
            message = f"Growing rules stopped after {self.time_limit:g} s; raise time_limit to let it finish."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.rules_ = rules
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the votes. These rank the classes, but are not calibrated."""
        validation.check_is_fitted(self)
        frame = self._frame(X, reset=False).set_axis(self._columns, axis=1)
        classes, sizes = zip(*self.rules_.classes, strict=True)
        # Less than one step of a vote goes by the classes' sizes, which settles ties and rows that get no vote.
        cast = predicting.votes(self.rules_, frame, nearest=True).sum(axis=1) + np.array(sizes) / (sum(sizes) + 1)
        places = {name: place for place, name in enumerate(classes)}
        return cast[:, [places[canonical(name)] for name in self.classes_]] / cast.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """The class with the most votes."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """`X` as a frame whose rows are numbered, and whose columns go by position unless they have names."""
        if hasattr(X, "columns") and (frame := to_pandas(X)) is not None:
            validation.validate_data(self, frame, skip_check_array=True, reset=reset)
            return frame.set_axis(pd.Index(frame.columns.tolist(), tupleize_cols=False), axis=1).reset_index(drop=True)
        cells = validation.validate_data(
            self, as_cells(X), reset=reset, accept_sparse=True, dtype=None, ensure_all_finite=False
        )
        return pd.DataFrame(cells.toarray(order="F") if sparse.issparse(cells) else cells, copy=False)

    def __getstate__(self) -> dict[str, Any]:
        """The rules go as plain data, so that the pickle outlives any change to our classes."""
        state = dict(super().__getstate__())
        return state | ({"rules_": self.rules_.to_state()} if "rules_" in state else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        rules = {"rules_": Rules.from_state(state["rules_"])} if "rules_" in state else {}
        super().__setstate__(vars(RuleClassifier()) | state | rules)  # a later parameter takes its default

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rules_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
