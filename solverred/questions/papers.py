"""The four papers' greedy methods. Each goes on past a stall until the set preserves; ties go in column order.

With costs, a score counts per unit of cost.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from solverred.errors import InputError
from solverred.model import bits
from solverred.model.pruning import core
from solverred.oracles.arrays import count_meeting
from solverred.oracles.protocols import Grade, Tallies
from solverred.questions.state import Picks, State
from solverred.solvers.greedy import prices_of


def changes(grade: Grade, chosen: int, attributes: list[int]) -> np.ndarray:
    """Per subtable and attribute, the points that it has a part in within `chosen`, or would add to it."""
    base = grade.points(chosen)
    columns = [(grade.points(chosen ^ 1 << each) - base) * (-1 if chosen >> each & 1 else 1) for each in attributes]
    return _beyond_ties(grade, np.array(columns, np.int64).reshape(len(attributes), len(base)).T)


def _beyond_ties(grade: Grade, points: np.ndarray) -> np.ndarray:
    return np.where(np.abs(points) > grade.tie, points, 0)


@dataclass(frozen=True)
class _Method:
    first: int
    """The attributes to take at once."""
    scores: Callable[[int, list[int]], np.ndarray]
    """Given the chosen set, a score for each candidate."""
    tie: int = 0
    """Scores that differ by no more than this are equal."""

    def pick(self, scores: np.ndarray, prices: np.ndarray) -> int:
        """The position of the first that has the best score for its price."""
        return int(np.argmax((scores + self.tie * (scores > 0)) / prices >= (scores / prices).max()))


def _pair_count(state: State, tallies: Tallies) -> _Method:
    problem, oracle, cells = state.problem, state.subject.oracle, tallies.cells()
    if cells is None:
        raise InputError("pair-count counts pairs of rows, and this criterion has a clause per row instead; use degree")
    prices = prices_of(problem.constraints)

    def scores(chosen: int, offered: list[int]) -> np.ndarray:
        # Only the best attribute that separates something new matters, and a few open pairs nearly always show it.
        leader = offered[int(np.argmax((cells / prices)[offered]))]
        separated = count_meeting([oracle.broken(chosen)], chosen, problem.width)
        return (cells * ((separated if separated[leader] else tallies.separated(chosen)) > 0))[offered]

    return _Method(0, scores)


def _degree(state: State, tallies: Tallies) -> _Method:
    return _Method(core(state.problem), lambda chosen, offered: tallies.separated(chosen)[offered])


def _significance(state: State, tallies: Tallies) -> _Method:
    problem, grade = state.problem, state.grade
    return _Method(core(problem), lambda chosen, offered: _beyond_ties(grade, grade.gains(chosen, offered)), grade.tie)


def _significance_matrix(state: State, tallies: Tallies) -> _Method:
    problem, grade = state.problem, state.grade
    needed = bits.members(core(problem))  # any other column of H[C] is all zeros
    first = bits.mask_of(np.compress((changes(grade, problem.everything, needed) > 0).all(axis=0), needed))
    return _Method(first, lambda chosen, offered: (changes(grade, chosen, offered) > 0).sum(axis=0))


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
        raise InputError("degree counts clauses, and distances that add up give none; use significance or pair-count")
    method = METHODS[name](state, oracle.tallies)
    chosen, prices = start | method.first, prices_of(constraints)
    order, stalls = bits.members(start) + bits.members(method.first & ~start), list[int]()
    while constraints.allows(chosen):
        if problem.preserves(chosen):
            return Picks(order, stalls)
        if not (offered := bits.members(constraints.open_to(chosen))):
            break
        scores = method.scores(chosen, offered)
        order.append(offered[method.pick(scores, prices[offered])])
        stalls += [] if scores.max() > 0 else order[-1:]
        chosen |= 1 << order[-1]
    return None
