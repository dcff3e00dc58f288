"""Taking turns. The back end that has had the least effort for its share goes next."""

from __future__ import annotations

import math
from contextlib import ExitStack, closing
from dataclasses import dataclass

from solverred.solvers.search import Search, Steps

_PATIENCE = 3
"""A bound can always rise, but the best set may be the minimum already. So the reward for finding it runs out."""


@dataclass
class Turn:
    steps: Steps
    share: float = 1.0
    waits: float = 0.0
    """It starts once one with a share of 1 has had this effort. Below zero, it has a head start."""
    effort: float = 0.0


def in_turn(search: Search, *turns: Turn, reward: float = 1.0) -> Steps:
    """The steps of them all, until the search is finished or the first one ends.

    The one that raised the bound last has its share multiplied by `reward`. So has the one that found the best set,
    until it has gone on for a few times as long as that took.
    """
    prover, finder, patience = None, None, 0.0
    with ExitStack() as running:
        for turn in turns:
            running.enter_context(closing(turn.steps))
        while not search.finished:
            turn, asked_before, bound = min(turns, key=lambda turn: turn.waits), search.problem.effort, search.bound
            upper, own = search.upper, next(turn.steps, None)
            if own is None and turn is turns[0]:
                return
            spent = math.inf if own is None else own + search.problem.effort - asked_before
            turn.effort += spent
            prover = turn if search.bound > bound else prover
            finder, patience = (turn, _PATIENCE * turn.effort) if search.upper < upper else (finder, patience)
            is_rewarded = turn is prover or (turn is finder and turn.effort < patience)
            turn.waits += spent / (turn.share * (reward if is_rewarded else 1))
            yield own or 0.0


def for_a_while(search: Search, steps: Steps, effort: float) -> Steps:
    """Some of the steps, which can be taken up again later."""
    stop = search.problem.effort + effort
    while not search.finished and search.problem.effort < stop and (own := next(steps, None)) is not None:
        stop -= own
        yield own


def run(steps: Steps) -> float:
    """Take all the steps, and return their effort."""
    with closing(steps):
        return sum(steps)
