"""Choosing among rules by the rows that they cover. `covered` has those of each rule, as a row of words."""

from __future__ import annotations

import numpy as np

from solverred.model import bits
from solverred.model.incidence import Incidence
from solverred.model.problem import Problem
from solverred.model.requirements import NO_ROW, Clauses
from solverred.oracles import grouping


def distinct(words: np.ndarray) -> np.ndarray:
    """The position of the first of each kind of equal sets."""
    return np.flatnonzero(grouping.group_whole_rows(words, np.zeros(len(words), np.int32)).before < 0)


def hitting_set(covered: np.ndarray, size: int) -> Problem:
    """The problem of choosing the fewest rules that cover all that they cover together. There are `size` rows."""
    graph = Incidence.of(covered, size)
    holders, counts = graph.neighbours[: graph.starts[size]] - size, np.diff(graph.starts[: size + 1])
    body = bits.from_members(holders, counts[counts > 0], len(covered))
    return Problem.of(Clauses(len(covered), body, np.full((len(body), 2), NO_ROW))[distinct(body)])


def irredundant(covered: np.ndarray) -> np.ndarray:
    """The mask of the rules that stay when those that cover no row alone are dropped, the smallest first."""
    rows, starts = bits.to_members(covered)
    times, needed = np.bincount(rows), np.ones(len(covered), bool)
    doubtful = np.flatnonzero(np.minimum.reduceat(times[rows], starts[:-1]) > 1)
    for at in doubtful[np.diff(starts)[doubtful].argsort(kind="stable")].tolist():
        if times[own := rows[starts[at] : starts[at + 1]]].min() > 1:
            times[own], needed[at] = times[own] - 1, False
    return needed
