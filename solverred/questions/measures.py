"""Rough-set measures of a set of attributes, as pandas objects."""

from __future__ import annotations

import numpy as np
import pandas as pd

from solverred.criteria.dominance import DominanceOracle
from solverred.errors import InputError
from solverred.heuristics.papers import changes, positive_counts
from solverred.model import bits
from solverred.oracles.covering import CoveringOracle
from solverred.questions.state import State


def _subtable_sizes(state: State) -> pd.Series:
    subtables, names = state.with_rows("a subtable's dependency").subtables()
    alive = state.present(subtables)
    return pd.Series(np.bincount(alive, minlength=len(names)), pd.Index(names, name="subtable", tupleize_cols=False))


def subtable_dependency(state: State, chosen: int) -> pd.Series:
    return (positive_counts(state.with_rows("dependency"), chosen) / _subtable_sizes(state)).rename("dependency")


def matrix(state: State, chosen: int, columns: int) -> pd.DataFrame:
    """Per subtable, the dependency that hangs on each of `columns`."""
    sizes, names = _subtable_sizes(state), pd.Index(state.names.of(columns), tupleize_cols=False)
    counts = changes(state.with_rows("significance"), chosen, bits.members(columns))
    return pd.DataFrame(counts / sizes.to_numpy()[:, None], sizes.index, names)


def approximations(state: State, chosen: int) -> pd.DataFrame:
    if not isinstance(state.exact, DominanceOracle) or state.rows is None:
        raise InputError(f"approximations of unions need ordered classes; use dominance, not {state.criterion_name}")
    decision = state.rows.compacted()[0].decision
    assert decision is not None
    records = {
        (union, rank): [state.labels_of(rows) for rows in (lower, upper, upper & ~lower)]
        for union, rank, lower, upper in state.exact.approximations(chosen, decision.values().tolist())
    }
    index = pd.MultiIndex.from_tuples(list(records), names=["union", "class"])
    return pd.DataFrame(list(records.values()), index, ["lower", "upper", "boundary"])


def related_sets(state: State) -> pd.Series:
    if not isinstance(state.exact, CoveringOracle):
        raise InputError(f"related sets belong to the related-family criterion, not to {state.criterion_name}")
    rows = state.present(np.arange(state.exact.size))
    sets = [state.names.of(mask) for mask in bits.to_masks(state.exact.related[rows])]
    return pd.Series(sets, pd.Index(state.labels(rows.tolist()), tupleize_cols=False), object, "related")
