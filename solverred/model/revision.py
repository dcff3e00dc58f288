"""Keeping a store true while rows come and go.

Each requirement has rows behind it, and is retracted only when no rows call for it any more. What it had absorbed comes
back through the oracle.
"""

from __future__ import annotations

import numpy as np

from solverred.model import bits
from solverred.model.absorption import unabsorbed
from solverred.model.completion import MOST_TERMS
from solverred.model.problem import Problem
from solverred.model.requirements import HANDFUL, Requirements

_RECHECKED = 128
"""For so many clauses that lost their witnesses, others are sought. Each search is a pass over the table."""


def take_in(problem: Problem, brought: Requirements) -> None:
    """Learn from the requirements that a new row brought: all of them, if the store is to stay complete."""
    store = problem.store
    if store.complete and not brought.clausal and len(store.known) + len(brought) > MOST_TERMS // problem.width:
        store.reopen()
    if not store.complete:
        store.learn(brought.hardest(2 * HANDFUL).simplified())
    elif brought.clausal:
        store.learn(brought[unabsorbed(brought.body, store.known.body)].simplified())
        store.tidy()
    else:
        store.learn(brought)


def retract(problem: Problem, holds: np.ndarray) -> int:
    """Drop the known requirements that their witnesses no longer call for. Returns how many no other rows call for."""
    if holds.all():
        return 0
    orphans, kept = problem.known[~holds], problem.known[holds]
    retracted = len(orphans)
    # Other rows call for the same clause exactly when its complement still fails.
    for clause in bits.to_masks(orphans.hardest(_RECHECKED).body) if orphans.clausal else ():
        others = kept.broken_by(problem.everything & ~clause)
        if not len(others):
            kept += (others := problem.oracle.broken(problem.everything & ~clause).hardest(1))
        retracted -= bool(len(others))
    problem.store.retain(kept)
    if retracted:
        problem.store.reopen()
    return retracted
