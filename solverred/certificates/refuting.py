"""Some of a problem's clauses, with a proof that no feasible set below a bound meets them.

A tree is ahead where a few picks from long clauses decide. It cannot count, so on many short clauses, and on
many different costs, a SAT solver is. They take turns by effort, and the first to finish writes the proof.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from typing import NamedTuple

from solverred.certificates import sat
from solverred.certificates.checker.formula import Formula
from solverred.certificates.tree import Tree
from solverred.model.completion import sample_hardest, sampling_cost
from solverred.model.effort import CALL, MILLISECOND
from solverred.model.problem import Problem
from solverred.model.requirements import HANDFUL, Clauses, Requirements

MOST_LEMMAS = 5_000_000
"""A longer proof would take hundreds of megabytes, and gigabytes of memory to check."""
_PER_LEMMA = 2000
"""The effort of writing and checking one, which counts against the tree."""
_TREE_FIRST = 2 * MILLISECOND
"""A small tree is the easiest proof to read, so the solver starts as if it had spent this effort."""
_SPARSE_SHARE, _DENSE_SHARE, _DENSE_WIDTH = 4, 1 / 3, 64
"""The solver's effort for each unit of the tree's. Its counted steps take longer on long clauses, so on dense ones its
share is halved at this width, and goes on falling."""
_SAMPLED = 50_000
"""So many of the hardest requirements are enough to branch well."""
_FIRST_RESTART, _RESTART_GROWTH = 20 * MILLISECOND, 4
"""A tree that has learnt most of its clauses since it began has branched badly, and begins again at these efforts."""
_READABLE = 3000
"""Clauses that name up to so many attributes in all are thinned until each is needed. Nobody would read more."""


class TooLongError(Exception):
    """The proof would have more than `MOST_LEMMAS`."""


class Refutation(NamedTuple):
    clauses: Requirements
    proof: Callable[[], bytes]


Steps = Generator[float, None, Refutation]


def refute(problem: Problem, frame: Formula, bound: int) -> tuple[Requirements, bytes]:
    """`frame` is the formula without the clauses. The bound must be true."""
    found = _race(problem, frame, bound)
    is_readable = found.clauses.support().sum() <= _READABLE
    if is_readable and len(fewer := sat.thinned(found.clauses, frame)) < len(found.clauses):
        found = _race(Problem.of(fewer, problem.constraints), frame, bound)
    return found.clauses.hardest(), found.proof()


def _race(problem: Problem, frame: Formula, bound: int) -> Refutation:
    with closing(_by_tree(problem, frame, bound)) as tree, closing(_by_sat(problem, frame)) as solver:
        share = _SPARSE_SHARE if problem.known.is_sparse else _DENSE_SHARE / (1 + problem.width / _DENSE_WIDTH)
        lead = -_TREE_FIRST / share
        try:
            while True:
                steps, weight = (tree, 1.0) if lead <= 0 else (solver, -1 / share)
                asked_before = problem.effort
                lead += weight * (next(steps) + problem.effort - asked_before)
        except StopIteration as finished:
            return finished.value


def _missed_by(problem: Problem, chosen: int) -> Clauses:
    broken = problem.broken(chosen)
    assert len(broken), "a set below a proven bound preserves"
    return broken.hardest(HANDFUL).as_clauses(chosen).simplified()


def _by_sat(problem: Problem, frame: Formula) -> Steps:
    clauses = yield from sat.core(problem.width, frame, partial(_missed_by, problem))
    return Refutation(clauses, partial(sat.proof, clauses, frame))


def _by_tree(problem: Problem, frame: Formula, bound: int) -> Steps:
    known: Requirements = problem.known.by_kind()[0]
    spent, restart = 0.0, _FIRST_RESTART
    while True:
        tree, lemmas, asked = Tree(known, problem.constraints, bound), 0, problem.effort
        for effort in tree.steps(partial(_missed_by, problem)):
            if tree.lemmas > MOST_LEMMAS:
                raise TooLongError
            yield (effort := effort + 4 * CALL + _PER_LEMMA * (tree.lemmas - lemmas))
            spent, lemmas, asked = spent + effort + problem.effort - asked, tree.lemmas, problem.effort
            if spent > restart:
                restart *= _RESTART_GROWTH
                if (better := _more_known(problem, tree, len(known), spent)) is not None:
                    known = better
                    break
        else:
            return Refutation(tree.used(), partial(tree.proof, frame.variables))


def _more_known(problem: Problem, tree: Tree, began_with: int, spent: float) -> Requirements | None:
    """Clauses that are worth a new tree, if there are such."""
    if not problem.store.complete and problem.store.sampled < _SAMPLED and sampling_cost(problem) < spent:
        sample_hardest(problem, _SAMPLED)
        return (tree.known() + problem.known.by_kind()[0]).simplified()
    learnt = tree.known()
    return learnt.simplified() if len(learnt) > 2 * began_with else None
