"""Counting the minimal hitting sets of a complete clause set, without listing them.

Independent parts multiply, and attributes that hit the same clauses are searched as one. MMCS counts what is left.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator
from functools import reduce

import numpy as np

from solverred.model import bits
from solverred.model.effort import MILLISECOND
from solverred.model.presolve import Residual
from solverred.model.problem import Problem
from solverred.model.requirements import Requirements
from solverred.solvers.native.mmcs import Mmcs
from solverred.solvers.native.schedule import Schedule
from solverred.solvers.native.tree_search import COUNT
from solverred.solvers.native.workers import Workers
from solverred.solvers.search import Resources
from solverred.solvers.tally import Tally

_REPORT_EVERY = 10 * MILLISECOND
_MOST_WAYS = 1 << 36
"""A job visits under 2^25 nodes, so with at most this many sets per node its counts fit in a word."""


def can_count(problem: Problem) -> bool:
    return problem.store.complete and problem.known.clausal


def tallies(problem: Problem, limit: int | None, resources: Resources) -> Iterator[Tally]:
    """Tallies of ever more reducts, of at most `limit` attributes. The last is the whole count."""
    constraints, width = problem.constraints, problem.width
    problem.store.tidy()
    presolved = Residual.of(problem.known, constraints)
    room = constraints.total if limit is None else limit
    if presolved is None or presolved[0].base_cost > room:
        return
    whole, clauses = presolved
    product, workers = Tally.of(bits.to_words([whole.forced], width), width), Workers(resources)
    # A limit on the size ties the parts together.
    parts = whole.parts(clauses) if limit is None or not len(clauses) else [(whole, clauses)]
    for number, (part, clauses) in enumerate(parts, 1):
        twins = _twins(part, clauses)
        residual = whole.within(bits.mask_of(twins))
        classes = [twins[attribute] for attribute in residual.attributes.tolist()]
        tree = Mmcs(residual, clauses, np.array([len(members) for members in classes]))
        schedule, reported = Schedule(tree, room - residual.base_cost, COUNT, workers), 0
        counts = np.zeros((2, residual.width + 2), object)
        for outcome in schedule:
            counts += outcome.tally.astype(object)
            if number == len(parts) and schedule.work > reported + _REPORT_EVERY:
                reported = schedule.work
                yield product * _original(counts, classes, width)
        product *= _original(counts, classes, width)
    yield product


def _twins(part: Residual, clauses: Requirements) -> dict[int, list[int]]:
    """The attributes in classes that hit the same clauses, by their first member. A reduct holds one at most."""
    grouped = reduce(operator.or_, part.constraints.exclusive, 0)
    twins, ways = {attribute: [attribute] for attribute in part.attributes.tolist()}, part.width
    for first, later in part.within(~grouped & bits.mask_of(twins)).look_alikes(clauses):
        if ways < _MOST_WAYS:
            ways += ways // len(twins[first])
            twins[first] += twins.pop(later)
    return twins


def _original(counts: np.ndarray, classes: list[list[int]], width: int) -> Tally:
    by_attribute = np.zeros(width, object)
    for members, count in zip(classes, counts[1], strict=False):
        by_attribute[members] = count // len(members)
    return Tally(counts[0, : 1 + np.flatnonzero(counts[0]).max(initial=0)], by_attribute)
