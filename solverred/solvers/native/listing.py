"""All reducts, by passes over the known requirements.

A minimal set for the known requirements that passes the oracle is a reduct, and a pass that meets no other kind is
complete. That gives the first reducts at once. Asking about each soon costs more than learning every requirement, so
that is done when it does, and then no set needs asking about.
"""

from __future__ import annotations

import math
from contextlib import closing

from solverred.model import bits
from solverred.model.completion import MOST_CLAUSES, complete, completion_cost
from solverred.model.effort import MILLISECOND
from solverred.model.presolve import Residual
from solverred.solvers.native.branch_and_bound import BranchAndBound
from solverred.solvers.native.mmcs import Mmcs
from solverred.solvers.native.schedule import Schedule
from solverred.solvers.native.thresholds import ThresholdSearch
from solverred.solvers.native.workers import Workers
from solverred.solvers.search import Blocks, Resources, Search

_BLOCK, _UNSURE_BLOCK = 1 << 14, 64
"""How many sets a job finds at a time. Few, while a lesson may make the rest useless."""
_TIGHT = 1.2
"""Up to this many times the minimum, a cost limit prunes more than redundancy does."""
_FIRST_CAP = MOST_CLAUSES // 8
"""Completion is first tried up to so many clauses. A larger cap is tried once asking has cost as much as it would."""
_EAGERNESS = 4
"""Completion starts at a quarter of its price, as most listings go on. Under a tight limit few do, so at four times."""


def _is_tight(search: Search, limit: int | None) -> bool:
    return limit is not None and limit < search.constraints.total and limit <= _TIGHT * search.upper + 1


def reducts(search: Search, limit: int | None, resources: Resources) -> Blocks:
    problem, constraints = search.problem, search.constraints
    seen: set[int] = set()
    effort, cap = 2 * MILLISECOND, _FIRST_CAP
    price = completion_cost(problem) * (_EAGERNESS if _is_tight(search, limit) else 1 / _EAGERNESS)
    while True:
        if effort >= price and not complete(problem, cap):
            price, cap = effort + cap * cap if cap < MOST_CLAUSES else math.inf, min(3 * cap, MOST_CLAUSES)
        problem.store.tidy()
        if problem.store.complete:
            yield bits.to_words([], problem.width)  # a count stops listing here
            for block in _minimal_sets(search, limit, _BLOCK, resources):
                yield block[[mask not in seen for mask in bits.to_masks(block)]] if seen else block
            return
        failures = 0
        with closing(_minimal_sets(search, limit, _UNSURE_BLOCK, resources)) as blocks:
            for candidate in (mask for block in blocks for mask in bits.to_masks(block) if mask not in seen):
                effort += problem.oracle.call_cost
                if problem.preserves(candidate):
                    seen.add(candidate)
                    yield bits.to_words([candidate], problem.width)
                else:
                    failures += 1
                if effort >= price or failures > _patience(len(seen), len(problem.known)):
                    break
            else:
                if not failures:
                    if limit is None and constraints.unrestricted:
                        problem.store.mark_complete()
                    return
        # While little is known nearly all candidates fail. Repairing one keeps reducts coming, and teaches more.
        reduct = search.repair(candidate)
        if reduct is not None and reduct not in seen and (limit is None or constraints.cost(reduct) <= limit):
            seen.add(reduct)
            yield bits.to_words([reduct], problem.width)


def _patience(reducts_seen: int, known: int) -> int:
    """How many failures end a pass.

    A new pass meets the reducts seen and presolves the store again, so more with both.
    """
    return 16 + reducts_seen // 64 + known // 16


def _minimal_sets(search: Search, limit: int | None, room: int, resources: Resources) -> Blocks:
    problem, constraints = search.problem, search.constraints
    presolved = Residual.of(problem.known, constraints)
    limit = constraints.total if limit is None else limit
    if presolved is None or presolved[0].base_cost > limit:
        return
    residual, requirements = presolved
    if not len(requirements):
        yield bits.to_words([residual.forced], problem.width)
        return
    tight = _is_tight(search, limit) and residual.costs[0] > 0
    kind = ThresholdSearch if not requirements.clausal else BranchAndBound if tight else Mmcs
    for outcome in Schedule(kind(residual, requirements), limit - residual.base_cost, room, Workers(resources)):
        block = residual.original(outcome.found)
        if constraints.fees and limit < constraints.total:
            block = block[[constraints.cost(mask) <= limit for mask in bits.to_masks(block)]]
        if len(block):
            yield block
