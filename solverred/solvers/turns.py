"""Taking turns. One back end leads, and the others run whenever they have had less than their due."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass

from solverred.solvers.search import Search, Steps


@dataclass
class Helper:
    steps: Steps
    due: Callable[[float], float]
    """The effort that it may have spent, given the leader's."""
    spent: float = 0.0


def in_turn(search: Search, leader: Steps, *helpers: Helper) -> Steps:
    """The steps of them all, until the search is finished or the leader ends."""
    led = 0.0
    with ExitStack() as running:
        for steps in (leader, *(helper.steps for helper in helpers)):
            running.enter_context(closing(steps))
        while not search.finished:
            helper = next((helper for helper in helpers if helper.spent < helper.due(led)), None)
            asked_before = search.problem.effort
            own = next(helper.steps if helper else leader, None)
            spent = math.inf if own is None else own + search.problem.effort - asked_before
            if helper:
                helper.spent += spent
            elif own is None:
                return
            else:
                led += spent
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
