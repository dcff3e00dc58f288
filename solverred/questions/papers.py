"""The four papers' greedy methods. Each goes on past a stall until the set preserves; ties go in column order.

With costs, a score counts per unit of cost.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from solverred.common.clock import checkpoint
from solverred.errors import InputError
from solverred.model import bits
from solverred.model.problem import Problem
from solverred.model.pruning import core
from solverred.oracles.protocols import Measure, Tallies
from solverred.questions.state import Picks, State


def positive_counts(measure: Measure, chosen: int) -> np.ndarray:
    """Per subtable, the size of the positive region."""
    checkpoint()
    subtables, names = measure.subtables()
    return np.bincount(subtables[measure.positive(chosen)], minlength=len(names))


def changes(measure: Measure, chosen: int, attributes: list[int]) -> np.ndarray:
    """Per subtable and attribute, how many positive rows hang on dropping it from `chosen`, or on adding it."""
    base = positive_counts(measure, chosen)
    columns = [np.abs(positive_counts(measure, chosen ^ 1 << attribute) - base) for attribute in attributes]
    return np.array(columns, np.int64).reshape(len(attributes), len(base)).T


@dataclass(frozen=True)
class _Method:
    first: int
    """The attributes to take at once."""
    scores: Callable[[int, list[int]], np.ndarray]
    """Given the chosen set, a score for each candidate."""


def _pair_count(problem: Problem, measure: Measure, tallies: Tallies) -> _Method:
    cells = tallies.cells()
    if cells is None:
        raise InputError("pair-count counts pairs of rows, and this criterion has a clause per row instead; use degree")
    return _Method(0, lambda chosen, offered: (cells * (tallies.separated(chosen) > 0))[offered])


def _degree(problem: Problem, measure: Measure, tallies: Tallies) -> _Method:
    return _Method(core(problem), lambda chosen, offered: tallies.separated(chosen)[offered])


def _significance(problem: Problem, measure: Measure, tallies: Tallies) -> _Method:
    def gain(chosen: int, lost: int, among: object) -> int:
        checkpoint()
        return lost - measure.loss(chosen, True, among)[0]

    def gains(chosen: int, offered: list[int]) -> np.ndarray:
        lost, among = measure.loss(chosen, True)
        return np.array([gain(chosen | 1 << attribute, lost, among) for attribute in offered])

    return _Method(core(problem), gains)


def _significance_matrix(problem: Problem, measure: Measure, tallies: Tallies) -> _Method:
    needed = bits.members(core(problem))  # any other column of H[C] is all zeros
    first = bits.mask_of(np.compress(changes(measure, problem.everything, needed).all(axis=0), needed))
    return _Method(first, lambda chosen, offered: np.count_nonzero(changes(measure, chosen, offered), axis=0))


METHODS = {
    "pair-count": _pair_count,
    "degree": _degree,
    "significance": _significance,
    "significance-matrix": _significance_matrix,
}


def run(name: str, state: State, start: int) -> Picks | None:
    """Grow `start` until it preserves. None if the constraints lead that into a dead end."""
    problem, constraints, oracle = state.problem, state.problem.constraints, state.subject.oracle
    if oracle.measure is None or oracle.tallies is None:
        raise InputError(f"{name} counts rows, and a custom criterion only says true or false; use the default method")
    if name == "degree" and not oracle.no_requirements().clausal:
        raise InputError("degree counts clauses, and distances that add up give none; use significance, or chebyshev")
    method = METHODS[name](problem, oracle.measure, oracle.tallies)
    chosen, prices = start | method.first, np.array(constraints.costs, float) + 1e-9
    order, stalls = bits.members(start) + bits.members(method.first & ~start), list[int]()
    while constraints.allows(chosen):
        if problem.preserves(chosen):
            return Picks(order, stalls)
        if not (offered := bits.members(constraints.open_to(chosen))):
            break
        scores = method.scores(chosen, offered)
        order.append(offered[int(np.argmax(scores / prices[offered]))])
        stalls += [] if scores.any() else order[-1:]
        chosen |= 1 << order[-1]
    return None
