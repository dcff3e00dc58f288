"""Taking turns. The back end that has had the least effort for its share goes next."""

from __future__ import annotations

import math
from contextlib import ExitStack, closing
from dataclasses import dataclass

from solverred.solvers.search import Search, Steps


@dataclass
class Turn:
    steps: Steps
    share: float = 1.0
    waits: float = 0.0
    """It starts once one with a share of 1 has had this effort. Below zero, it has a head start."""


def in_turn(search: Search, *turns: Turn, reward: float = 1.0) -> Steps:
    """The steps of them all, until the search is finished or the first one ends.

    The one that raised the bound last has its share multiplied by `reward`.
    """
    favourite = None
    with ExitStack() as running:
        for turn in turns:
            running.enter_context(closing(turn.steps))
        while not search.finished:
            turn, asked_before, bound = min(turns, key=lambda turn: turn.waits), search.problem.effort, search.bound
            own = next(turn.steps, None)
            if own is None and turn is turns[0]:
                return
            favourite = turn if search.bound > bound else favourite
            spent = math.inf if own is None else own + search.problem.effort - asked_before
            turn.waits += spent / (turn.share * (reward if turn is favourite else 1))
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
