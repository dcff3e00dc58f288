"""The ways to choose columns that the selector and the evaluations offer: `select`, a reduct, or a user's own."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from solverred.common.options import existing, listed
from solverred.errors import InputError, check_choice
from solverred.evaluation.reduction import REDUCT_METHODS
from solverred.results.answers import Attributes
from solverred.results.selection import Selection
from solverred.selection.selecting import select
from solverred.table.table import Table

METHODS = ("auto", "select", *REDUCT_METHODS)
_OF_REDUCTS = {"criterion": None, "delta": None, "discretize": None, "bins": None, "groups": None}
_OF_REDUCTS_TOO = {"max_loss": 0, "redundancy": 0, "missing": "value", "solver": "auto"}
"""The options that only reducts have, each with its default."""


def resolve(method: str, options: Mapping[str, Any]) -> str:
    """ "auto" is "select", unless an option asks for a reduct. An option that the method cannot heed is refused."""
    check_choice("method", method, METHODS)
    asked = [name for name in _OF_REDUCTS if options.get(name) is not None]
    asked += [name for name, default in _OF_REDUCTS_TOO.items() if options.get(name, default) != default]
    method = ("minimum" if asked else "select") if method == "auto" else method
    if method == "select" and asked:
        raise InputError(f"{asked[0]} is an option of reducts, and the method is select; drop one of them")
    if method != "select" and options.get("k") is not None:
        raise InputError(f"k is an option of select, and the method is {method}; drop k, or what asks for a reduct")
    return method


def selection_of(table: Table, options: Mapping[str, Any], time_limit: float | None) -> Selection:
    """Ctrl-C is passed on, since it is meant for the whole loop over folds."""
    own = {name: options[name] for name in options.keys() & inspect.signature(select).parameters.keys()}
    selection = select(table, **own, time_limit=time_limit)
    if selection.status == "interrupted":
        raise KeyboardInterrupt
    return selection


def by_own_method(method: Any, conditions: pd.DataFrame, decision: pd.Series | pd.DataFrame) -> Attributes:
    """The columns that a user's function or scikit-learn selector picks from these rows, or a fixed set of them."""
    from sklearn import clone

    picked = method
    if hasattr(method, "fit") or callable(method):
        picked = (clone(method).fit if hasattr(method, "fit") else method)(conditions.copy(), decision.copy())
    if hasattr(picked, "get_support"):
        picked = picked.get_support()
    if picked is None:
        raise InputError("method returned None; return the chosen columns' names, their positions or a mask")
    names = conditions.columns.tolist()
    chosen = set(_as_names(listed(getattr(picked, "attributes", picked)), names))
    return tuple(name for name in names if name in chosen)


def _as_names(picked: list[Any], names: Sequence[Hashable]) -> Collection[Hashable]:
    if picked and all(isinstance(each, bool | np.bool_) for each in picked):
        if len(picked) != len(names):
            raise InputError(
                f"method gave a mask of {len(picked):,} for {len(names):,} columns; give one entry for each"
            )
        return [name for name, is_picked in zip(names, picked, strict=True) if is_picked]
    are_positions = all(isinstance(each, int | np.integer) and 0 <= each < len(names) for each in picked)
    if are_positions and not set(names).issuperset(picked):
        return [names[position] for position in picked]
    return existing("method", picked, dict.fromkeys(names))
