"""The four papers' greedy methods. Each goes on past a stall until the set preserves; ties go in column order.

With costs, a score counts per unit of cost.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from solverred.common.clock import checkpoint
from solverred.criteria.base import RowOracle
from solverred.errors import InputError
from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.demands import Clauses
from solverred.model.model import Model
from solverred.model.oracle import Oracle


def positive_counts(oracle: RowOracle, chosen: int) -> np.ndarray:
    """Per subtable, the size of the positive region."""
    checkpoint()
    subtables, names = oracle.subtables()
    return np.bincount(subtables[oracle.positive(chosen)], minlength=len(names))


def changes(oracle: RowOracle, chosen: int, attributes: list[int]) -> np.ndarray:
    """Per subtable and attribute, how many positive rows hang on dropping it from `chosen`, or on adding it."""
    base = positive_counts(oracle, chosen)
    columns = [np.abs(positive_counts(oracle, chosen ^ 1 << attribute) - base) for attribute in attributes]
    return np.array(columns, np.int64).reshape(len(attributes), len(base)).T


@dataclass(frozen=True)
class _Method:
    first: int
    """The attributes to take at once."""
    scores: Callable[[int, list[int]], np.ndarray]
    """Given the chosen set, a score for each candidate."""


def _pair_count(model: Model, oracle: RowOracle) -> _Method:
    cells = oracle.cells()
    if cells is None:
        raise InputError("pair-count counts pairs of rows, and this criterion has a clause per row instead; use degree")
    return _Method(0, lambda chosen, offered: (cells * (oracle.separated(chosen) > 0))[offered])


def _degree(model: Model, oracle: RowOracle) -> _Method:
    if not isinstance(oracle.no_demands(), Clauses):
        raise InputError("degree counts clauses, and distances that add up give none; use significance, or chebyshev")
    return _Method(model.core(), lambda chosen, offered: oracle.separated(chosen)[offered])


def _significance(model: Model, oracle: RowOracle) -> _Method:
    def gains(chosen: int, offered: list[int]) -> np.ndarray:
        lost, among = oracle.loss(chosen, True)
        return np.array([checkpoint() or lost - oracle.loss(chosen | 1 << a, True, among)[0] for a in offered])  # type: ignore[func-returns-value]

    return _Method(model.core(), gains)


def _significance_matrix(model: Model, oracle: RowOracle) -> _Method:
    core = bits.members(model.core())  # any other column of H[C] is all zeros
    first = bits.mask_of(np.compress(changes(oracle, model.everything, core).all(axis=0), core))
    return _Method(first, lambda chosen, offered: np.count_nonzero(changes(oracle, chosen, offered), axis=0))


METHODS = {
    "pair-count": _pair_count,
    "degree": _degree,
    "significance": _significance,
    "significance-matrix": _significance_matrix,
}


def run(name: str, model: Model, oracle: Oracle, constraints: Constraints, start: int) -> int | None:
    """A preserving superset of `start`, unpruned. None if the constraints lead it into a dead end."""
    if not isinstance(oracle, RowOracle):
        raise InputError(f"{name} counts rows, and a custom criterion only says true or false; use the default method")
    method = METHODS[name](model, oracle)
    chosen, prices = start | method.first, np.array(constraints.costs, float) + 1e-9
    while constraints.allows(chosen):
        if model.preserves(chosen):
            return chosen
        if not (offered := bits.members(constraints.open_to(chosen))):
            break
        chosen |= 1 << offered[int(np.argmax(method.scores(chosen, offered) / prices[offered]))]
    return None
