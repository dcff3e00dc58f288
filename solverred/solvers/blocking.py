"""Listing reducts with a general solver, by blocking clauses. It needs only monotonicity, so it serves every criterion.

Take a set that meets the requirements given so far and contains no reduct found so far. If it fails, give the solver
what it breaks. If it preserves, shrink it to a reduct and forbid that reduct's supersets.
"""

from __future__ import annotations

from collections.abc import Callable

from solverred.model import bits
from solverred.model.pruning import prune
from solverred.solvers.feed import Feed
from solverred.solvers.search import Blocks


def reducts_by_blocking(feed: Feed, propose: Callable[[], list[int]], limit: int | None) -> Blocks:
    """`propose` gives some solutions of the feed's formulation, and none only when there are none."""
    problem = feed.problem
    while proposed := propose():
        found: set[int] = set()
        taught = problem.known[:0]
        for candidate in proposed:
            if taught.unmet(candidate).any():
                continue
            if len(broken := problem.broken(candidate)):
                taught += feed.teach(broken, candidate)
            elif (reduct := prune(problem, candidate)) not in found:
                found.add(reduct)
                feed.formulation.block(reduct)
                if limit is None or problem.constraints.cost(reduct) <= limit:  # the solver's limit may be rounded
                    yield bits.to_words([reduct], problem.width)
