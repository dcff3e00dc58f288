"""`ReductSelector`: a scikit-learn feature selector that keeps the columns that predict, or those of a reduct."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from solverred.common.options import listed
from solverred.criteria.base import Criterion
from solverred.criteria.neighborhood import Neighborhood
from solverred.criteria.positive_region import PositiveRegion
from solverred.criteria.registry import as_criterion
from solverred.errors import InputError, check_choice, import_extra, unknown_name
from solverred.evaluation.methods import resolve, selection_of
from solverred.evaluation.reduction import find, open_reducer, with_delta
from solverred.questions.snapshot import criterion_data, criterion_from
from solverred.reducer import Reducer
from solverred.results.answers import Result, Update
from solverred.results.selection import Selection
from solverred.selection.selecting import TOLERANCE
from solverred.table.frames import to_pandas
from solverred.table.table import Table

import_extra("sklearn", "sklearn", "ReductSelector")

from scipy import sparse  # noqa: E402
from sklearn import get_config  # noqa: E402
from sklearn.base import BaseEstimator  # noqa: E402
from sklearn.exceptions import ConvergenceWarning  # noqa: E402
from sklearn.feature_selection import SelectorMixin  # noqa: E402
from sklearn.utils.validation import check_array, check_is_fitted, validate_data  # noqa: E402

from solverred.evaluation.inputs import as_array, as_cells, attach, cell_errors, columns_of  # noqa: E402

_NESTED = "criterion__"
_RECORDS = {kind.__name__: kind for kind in (Result, Selection, Update)}
_HOLDING_RECORDS = {"result_", "update_"}
_VERSION = "_solverred_format"
_PASSED_ON = (
    *("discretize", "bins", "nominal", "keep", "missing", "shared_costs"),
    *("require", "forbid", "at_most_one", "max_loss", "redundancy", "jobs", "seed"),
)


class ReductSelector(SelectorMixin, BaseEstimator):
    """Keeps the fewest columns that predict about as well as all, as `select` finds them, or those of a reduct.

    method       "select", "minimum", "heuristic", or one of the papers' methods. "auto" is the first, unless an option
                 asks for a reduct, such as `criterion`, `delta` or `max_loss`. Then it is "minimum".
    k, tolerance As for `select`.
    criterion    As for `Reducer`. Its options are parameters too, such as `criterion__metric`.
    delta        The radius, in place of the criterion's own. With no criterion it means a neighborhood.
    time_limit   Seconds for each search, or None. Reaching it gives a `ConvergenceWarning`.
    discretize, bins
                 Cut the numeric columns for the search. `transform` returns the original values.
    on_empty     Where nothing is selected: "keep" warns and keeps every column allowed, and "raise" fails.

    The other parameters are those of `Reducer`. They name a DataFrame's columns by label and an array's by position;
    `costs` may also be a sequence in column order.

    After fitting, `result_` is the `Selection` or the reduct's `Result`, and `support_` the mask of columns kept. For a
    reduct, `reducer_` is the `Reducer`. The selector holds the training rows, for `partial_fit`.
    """

    def __init__(
        self,
        criterion: Any = None,
        *,
        delta: float | None = None,
        method: str = "auto",
        k: int | None = None,
        tolerance: float = TOLERANCE,
        time_limit: float | None = 10.0,
        solver: str = "auto",
        discretize: str | None = None,
        bins: int | None = None,
        nominal: Any = (),
        keep: Any = (),
        missing: str = "value",
        costs: Any = None,
        shared_costs: Any = (),
        require: Any = (),
        forbid: Any = (),
        at_most_one: Any = (),
        max_loss: float = 0.0,
        redundancy: int = 0,
        on_empty: str = "keep",
        jobs: int = -1,
        seed: int = 0,
    ) -> None:
        self.criterion = criterion
        self.delta = delta
        self.method = method
        self.k = k
        self.tolerance = tolerance
        self.time_limit = time_limit
        self.solver = solver
        self.discretize = discretize
        self.bins = bins
        self.nominal = nominal
        self.keep = keep
        self.missing = missing
        self.costs = costs
        self.shared_costs = shared_costs
        self.require = require
        self.forbid = forbid
        self.at_most_one = at_most_one
        self.max_loss = max_loss
        self.redundancy = redundancy
        self.on_empty = on_empty
        self.jobs = jobs
        self.seed = seed

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        nested = self.criterion.options() if deep and isinstance(self.criterion, Criterion) else {}
        return super().get_params(deep) | {_NESTED + name: value for name, value in nested.items()}

    def set_params(self, **params: Any) -> Self:
        """Criteria are frozen, so `criterion__delta` and its like put a changed copy in the criterion's place."""
        nested = {key.removeprefix(_NESTED): params.pop(key) for key in list(params) if key.startswith(_NESTED)}
        super().set_params(**params)
        if nested:
            criterion: Any = Neighborhood() if self.criterion is None else as_criterion(self.criterion)
            known = criterion.options()
            for name in nested.keys() - known.keys():
                if not known:
                    raise InputError(f"the {criterion.name} criterion has no options; drop {_NESTED}{name}")
                raise unknown_name(f"the {criterion.name} criterion", name, known, "option")
            self.criterion = dataclasses.replace(criterion, **nested)
            if "delta" in nested and "delta" not in params:
                self.delta = None  # or it would override every value of a grid
        return self

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Select columns of `X` for the target `y`. `groups` gives each row's subtable, for a parallel reduct."""
        method = resolve(self.method, vars(self) | {"groups": groups})
        check_choice("on_empty", self.on_empty, ("keep", "raise"))
        for fitted in ("support_", "update_", "reducer_", "_frame"):
            self.__dict__.pop(fitted, None)
        criterion = self._criterion()
        frame = self._conditions(X, reset=True)
        self._columns = frame.columns
        if criterion is not None and not criterion.needs.decision:
            y = None
        elif y is None:
            raise InputError("ReductSelector requires y to be passed, but the target y is None; give each row's class")
        classes = columns_of(y, "y", len(frame))
        self._decisions = attach(frame, classes, "y")
        self._groups = attach(frame, columns_of(groups, "groups", len(frame)), "groups")
        if method == "select":
            return self._select_from(frame.copy())
        table = Table(frame, self._decisions, has_decision=bool(self._decisions))
        if self._groups:
            criterion = self._over_subtables(criterion, table)
        self.reducer_ = self._open(table, criterion)
        return self._reduce()

    def partial_fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Add rows to those fitted so far, and select again. They are numbered on from the last, whatever their index.

        For a reduct, the first batch settles the type of each column and any cuts, and `update_` says what changed.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, groups)
        frame = self._conditions(X, reset=False)
        frame.columns, frame.index = self._columns, pd.RangeIndex(len(frame))
        for role, given, names in (
            ("y", y if self._decisions else None, self._decisions),
            ("groups", groups, self._groups),
        ):
            if len(attach(frame, columns_of(given, role, len(frame)), role, names)) != len(names):
                raise InputError(f"give {role} to every call of fit and partial_fit in the same form, or to none")
        if hasattr(self, "_frame"):
            return self._select_from(pd.concat([self._frame, frame], ignore_index=True))
        self.update_ = self.reducer_.add(frame)
        return self._reduce()

    def transform(self, X: Any) -> Any:
        """The selected columns of `X`."""
        check_is_fitted(self)
        if not isinstance(X, pd.DataFrame):
            return super().transform(as_cells(X))
        # Selecting first spares the kept columns a conversion to the type of those that are dropped.
        validate_data(self, X, skip_check_array=True, reset=False)
        kept = X.iloc[:, self.support_]
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        return as_array(kept) if output == "default" else kept

    def _criterion(self) -> Criterion | None:
        if self.delta is not None:
            return with_delta(self.criterion, self.delta)
        return None if self.criterion is None else as_criterion(self.criterion)

    def _conditions(self, X: Any, reset: bool) -> pd.DataFrame:
        """`X` as a frame that shares its cells, and to which columns may be added."""
        if not isinstance(X, np.ndarray) and (given := to_pandas(X)) is not None:
            frame, names = given.copy(deep=False), np.asarray(given.columns, dtype=object)
            if reset and all(type(name) is str for name in names):  # as validate_data would, at a fraction of its cost
                self.feature_names_in_, self.n_features_in_ = names.copy(), len(names)
            else:
                validate_data(self, X, skip_check_array=True, reset=reset)
            frame.columns = pd.Index(names, dtype=object, copy=False, tupleize_cols=False)
            return frame
        cells = check_array(as_cells(X), accept_sparse=True, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X if hasattr(X, "columns") else cells, skip_check_array=True, reset=reset)
        cells = cells.toarray(order="F") if sparse.issparse(cells) else cells
        return pd.DataFrame(cells, columns=getattr(self, "feature_names_in_", None), copy=False)

    def _open(self, table: Table, criterion: Criterion | None, **more: Any) -> Reducer:
        with cell_errors():
            return open_reducer(table, criterion=criterion, **self._options(), **more)

    def _options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PASSED_ON} | {"costs": self._costs()}

    def _costs(self) -> Mapping[Any, Any] | None:
        if self.costs is None or hasattr(self.costs, "items"):
            return self.costs
        if len(costs := listed(self.costs)) != len(self._columns):
            raise InputError(f"costs has {len(costs):,} numbers for {len(self._columns):,} columns; give one for each")
        return dict(zip(self._columns, costs, strict=True))

    def _over_subtables(self, criterion: Criterion | None, table: Table) -> Criterion:
        if len(self._groups) > 1:
            raise InputError("groups must give one subtable for each row; pass a single column")
        if criterion is None:
            criterion = self._open(table, None, ignore=self._groups).criterion
        if isinstance(criterion, PositiveRegion):
            criterion = Neighborhood(0.0)
        if not isinstance(criterion, Neighborhood):
            raise InputError("subtables belong to the neighborhood and positive-region criteria; use one, or no groups")
        if criterion.groups is not None:
            raise InputError(f"the criterion takes its subtables from {criterion.groups!r}; leave groups out of fit")
        return dataclasses.replace(criterion, groups=self._groups[0])

    def _select_from(self, frame: pd.DataFrame) -> Self:
        options = self._options() | {"k": self.k, "tolerance": self.tolerance}
        with cell_errors():
            selection = selection_of(Table(frame, self._decisions), options, self.time_limit)
        self._frame: pd.DataFrame = frame
        attributes = [name for name in self._columns if name not in selection.set_aside]
        return self._keep(selection, attributes, " ".join([selection.headline(), *selection.notes]))

    def _reduce(self) -> Self:
        result = find(self.reducer_, "minimum" if self.method == "auto" else self.method, self.time_limit, self.solver)
        return self._keep(result, self.reducer_.attributes, " ".join(result.notes[-1:]))

    def _keep(self, result: Result | Selection, attributes: Sequence[Hashable], why_none: str) -> Self:
        self.result_, kept = result, set(result.attributes or ())
        if result.status == "time-limit":
            message = f"Stopped after {self.time_limit:g} s, so the best set so far is kept; raise time_limit to go on."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        if not kept:
            if self.on_empty == "raise":
                raise InputError(f"no column would be selected. {why_none}")
            warnings.warn(f"Keeping every column allowed, rather than none. {why_none}", UserWarning, stacklevel=4)
            kept = self._allowed(attributes)
        self.support_ = np.fromiter((name in kept for name in self._columns.tolist()), bool, len(self._columns))
        return self

    def _allowed(self, attributes: Sequence[Hashable]) -> set[Hashable]:
        """Every attribute but the forbidden ones, and all but the first of each exclusive group."""
        kept = set(attributes) - set(listed(self.forbid))
        for group in listed(self.at_most_one):
            kept -= set([name for name in attributes if name in kept and name in group][1:])
        return kept

    def __getstate__(self) -> dict[str, Any]:
        """Our own classes go as plain data, so that the pickle outlives any change to them."""
        state = dict(super().__getstate__())
        records = {name: (type(state[name]).__name__, vars(state[name])) for name in state.keys() & _HOLDING_RECORDS}
        return state | records | {"criterion": criterion_data(self.criterion), _VERSION: 1}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if state.pop(_VERSION, None):
            state |= {name: _RECORDS[state[name][0]](**state[name][1]) for name in state.keys() & _HOLDING_RECORDS}
            state["criterion"] = criterion_from(state["criterion"])
        super().__setstate__(vars(ReductSelector()) | state)  # a later parameter takes its default

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        named = self.criterion == "indiscernibility" if isinstance(self.criterion, str) else False
        tags.target_tags.required = not named and (
            not isinstance(self.criterion, Criterion) or self.criterion.needs.decision
        )
        return tags
