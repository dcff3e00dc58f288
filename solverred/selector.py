"""`ReductSelector`: a scikit-learn feature selector that keeps the columns of one reduct."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from solverred.common.options import listed
from solverred.criteria.base import Criterion
from solverred.criteria.neighborhood import Neighborhood
from solverred.criteria.positive_region import PositiveRegion
from solverred.criteria.registry import as_criterion
from solverred.errors import InputError, check_choice, import_extra, unknown_name
from solverred.evaluation.reduction import METHODS, find, open_reducer, with_delta
from solverred.questions.snapshot import criterion_data, criterion_from
from solverred.reducer import Reducer
from solverred.results.answers import Result, Update
from solverred.table.table import Table

import_extra("sklearn", "sklearn", "ReductSelector")

from scipy import sparse  # noqa: E402
from sklearn import get_config  # noqa: E402
from sklearn.base import BaseEstimator  # noqa: E402
from sklearn.exceptions import ConvergenceWarning  # noqa: E402
from sklearn.feature_selection import SelectorMixin  # noqa: E402
from sklearn.utils.validation import check_array, check_is_fitted, validate_data  # noqa: E402

_NESTED = "criterion__"
_RECORDS = {"result_": Result, "update_": Update}
_VERSION = "_solverred_format"
_PASSED_ON = (
    *("discretize", "bins", "nominal", "keep", "missing", "shared_costs"),
    *("require", "forbid", "at_most_one", "max_loss", "redundancy", "jobs", "seed"),
)


class _CellError(InputError, TypeError):
    """scikit-learn expects a TypeError for a cell that is neither text nor a number."""


class ReductSelector(SelectorMixin, BaseEstimator):
    """Keeps the columns of a reduct: by default a proven minimum one, or the best found within `time_limit`.

    criterion    As for `Reducer`. Its options are parameters too, such as `criterion__metric`.
    delta        The radius, in place of the criterion's own. With no criterion it means a neighborhood.
    method       "minimum", "heuristic", or one of the papers' methods.
    time_limit   Seconds for each search, or None. Reaching it gives a `ConvergenceWarning`.
    discretize, bins
                 Cut the numeric columns for the search. `transform` returns the original values.
    on_empty     Where the reduct is empty: "keep" warns and keeps every column allowed, and "raise" fails.

    The other parameters are those of `Reducer`. They name a DataFrame's columns by label and an array's by position;
    `costs` may also be a sequence in column order.

    After fitting, `result_` is the `Result`, `support_` the mask of columns kept, and `reducer_` the `Reducer`, which
    holds the training rows.
    """

    def __init__(
        self,
        criterion: Any = None,
        *,
        delta: float | None = None,
        method: str = "minimum",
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
        """Find a reduct of `X` for the classes `y`. `groups` gives each row's subtable, for a parallel reduct."""
        check_choice("method", self.method, METHODS)
        check_choice("on_empty", self.on_empty, ("keep", "raise"))
        self.__dict__.pop("support_", None)
        self.__dict__.pop("update_", None)
        criterion = self._criterion()
        frame = self._conditions(X, reset=True)
        self._columns = frame.columns
        if criterion is not None and not criterion.needs.decision:
            y = None
        elif y is None:
            raise InputError("ReductSelector requires y to be passed, but the target y is None; give each row's class")
        classes = _columns_of(y, "y", len(frame))
        self._decisions = _attach(frame, classes, "y")
        self._groups = _attach(frame, _columns_of(groups, "groups", len(frame)), "groups")
        table = Table(frame, self._decisions, has_decision=bool(self._decisions))
        if self._groups:
            criterion = self._over_subtables(criterion, table)
        self.reducer_ = self._open(table, criterion)
        return self._select()

    def partial_fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Add rows to those fitted so far, and select again. They are numbered on from the last, whatever their index.

        The first batch settles the criterion, the type of each column and any cuts. `update_` says what changed.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, groups)
        frame = self._conditions(X, reset=False)
        frame.columns, frame.index = self._columns, pd.RangeIndex(len(frame))
        for role, given, names in (
            ("y", y if self._decisions else None, self._decisions),
            ("groups", groups, self._groups),
        ):
            if len(_attach(frame, _columns_of(given, role, len(frame)), role, names)) != len(names):
                raise InputError(f"give {role} to every call of fit and partial_fit in the same form, or to none")
        self.update_ = self.reducer_.add(frame)
        return self._select()

    def transform(self, X: Any) -> Any:
        """The selected columns of `X`."""
        check_is_fitted(self)
        if not isinstance(X, pd.DataFrame):
            return super().transform(_as_cells(X))
        # Selecting first spares the kept columns a conversion to the type of those that are dropped.
        validate_data(self, X, skip_check_array=True, reset=False)
        kept = X.iloc[:, self.support_]
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        return _as_array(kept) if output == "default" else kept

    def _criterion(self) -> Criterion | None:
        if self.delta is not None:
            return with_delta(self.criterion, self.delta)
        return None if self.criterion is None else as_criterion(self.criterion)

    def _conditions(self, X: Any, reset: bool) -> pd.DataFrame:
        """`X` as a frame that shares its cells, and to which columns may be added."""
        if isinstance(X, pd.DataFrame):
            frame, names = X.copy(deep=False), np.asarray(X.columns, dtype=object)
            if reset and all(type(name) is str for name in names):  # as validate_data would, at a fraction of its cost
                self.feature_names_in_, self.n_features_in_ = names.copy(), len(names)
            else:
                validate_data(self, X, skip_check_array=True, reset=reset)
            frame.columns = pd.Index(names, dtype=object, copy=False, tupleize_cols=False)
            return frame
        cells = check_array(_as_cells(X), accept_sparse=True, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X if hasattr(X, "columns") else cells, skip_check_array=True, reset=reset)
        cells = cells.toarray(order="F") if sparse.issparse(cells) else cells
        return pd.DataFrame(cells, columns=getattr(self, "feature_names_in_", None), copy=False)

    def _open(self, table: Table, criterion: Criterion | None, **more: Any) -> Reducer:
        options = {name: getattr(self, name) for name in _PASSED_ON}
        try:
            return open_reducer(table, criterion=criterion, costs=self._costs(), **options, **more)
        except InputError as error:
            if isinstance(error.__cause__, TypeError):
                raise _CellError(f"each cell of the argument must be a string or a number: {error}") from None
            raise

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

    def _select(self) -> Self:
        self.result_ = result = find(self.reducer_, self.method, self.time_limit, self.solver)
        kept = set(result.attributes or ())
        if result.status == "time-limit":
            message = (
                f"The search stopped after {self.time_limit:g} s, with a cost of {result.cost:g} and a lower bound of "
                f"{result.lower_bound:g}. The best set so far is selected; raise time_limit to search on."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        if not kept:
            reason = " ".join(result.notes[-1:])
            if self.on_empty == "raise":
                raise InputError(f"no column would be selected. {reason}")
            warnings.warn(f"Keeping every column allowed, rather than none. {reason}", UserWarning, stacklevel=3)
            kept = self._allowed()
        self.support_ = np.fromiter((name in kept for name in self._columns.tolist()), bool, len(self._columns))
        return self

    def _allowed(self) -> set[Hashable]:
        """Every attribute but the forbidden ones, and all but the first of each exclusive group."""
        kept = set(self.reducer_.attributes) - set(listed(self.forbid))
        for group in listed(self.at_most_one):
            kept -= set([name for name in self.reducer_.attributes if name in kept and name in group][1:])
        return kept

    def __getstate__(self) -> dict[str, Any]:
        """Our own classes go as plain data, so that the pickle outlives any change to them."""
        state = dict(super().__getstate__())
        records = {name: vars(state[name]) for name in _RECORDS if name in state}
        return state | records | {"criterion": criterion_data(self.criterion), _VERSION: 1}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if state.pop(_VERSION, None):
            state |= {name: kind(**state[name]) for name, kind in _RECORDS.items() if name in state}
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


def _as_cells(given: Any) -> Any:
    """NumPy would turn the numbers of a list that also holds text into text."""
    if isinstance(given, list | tuple) and np.asarray(given).dtype.kind in "US":
        return np.array(given, dtype=object)
    return given


def _as_array(frame: pd.DataFrame) -> np.ndarray:
    """The cells in their common type, with NaN where they are missing, as scikit-learn's imputers expect."""
    if all(isinstance(dtype, np.dtype) and dtype.kind != "O" for dtype in frame.dtypes):
        return frame.to_numpy(copy=True)
    numeric = all(dtype.kind in "iufb" for dtype in frame.dtypes)
    return frame.astype(object).where(frame.notna(), np.nan).to_numpy(np.float64 if numeric else object, copy=True)


def _columns_of(given: Any, role: str, rows: int) -> list[Any]:
    """The one or several columns of `y` or `groups` as arrays, so that they go by position."""
    if given is None:
        return []
    if isinstance(given, pd.DataFrame):
        parts = [column.values for _, column in given.items()]
    elif isinstance(given, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        parts = [getattr(given, "values", given)]
    else:
        cells = given.toarray() if sparse.issparse(given) else np.asarray(_as_cells(given))
        if cells.ndim not in (1, 2):
            raise InputError(f"{role} must have a value for each row; got an array of shape {cells.shape}")
        parts = [cells] if cells.ndim == 1 else list(cells.T)
    if parts and len(parts[0]) != rows:
        raise InputError(f"X has {rows:,} rows and {role} has {len(parts[0]):,}; give a value for each row")
    return parts


def _attach(frame: pd.DataFrame, parts: list[Any], role: str, names: tuple[Hashable, ...] = ()) -> tuple[Hashable, ...]:
    """Add columns to `frame`, under `names` or unused ones."""
    used: list[Hashable] = []
    for at, part in enumerate(parts):
        name, taken = names[at] if at < len(names) else role, set(frame.columns.tolist())
        while name in taken:
            name = f"{name}_"
        if part.dtype == object:  # or pandas would look through the cells to infer a type
            part = pd.Series(part, frame.index, object, copy=False)
        with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
            frame.insert(len(frame.columns), name, part, allow_duplicates=True)
        used.append(name)
    return tuple(used)
