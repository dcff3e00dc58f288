"""Good sets under a criterion's ε, found by its own measure.

A clause only says that a set fails, while the measure says by how much, which guides a search far better. So this takes
the attribute that gains most until the set preserves. Then it keeps a set that is cheaper than the best reduct, and
swaps attributes in and out. One that has just left stays out for a few steps, so that the swaps do not go in circles.
"""

from __future__ import annotations

from collections import deque

import numpy as np

from solverred.model import bits
from solverred.model.effort import MILLISECOND
from solverred.oracles.graded import SummedGrade
from solverred.questions.state import State

_SWAPPING, _SWAPPING_FACTOR = 10 * MILLISECOND, 2
"""The swaps end after this effort without a gain, and so many times that of the first climb."""
_STEPS_PER_ATTRIBUTE = 3
"""Few attributes have few swaps, so they also end after so many steps for each."""
_TABU = 4
"""So many of the attributes that left last stay out."""


def climb(state: State) -> None:
    """Offer cheaper sets to a search that has a reduct already. It does nothing unless there is an ε."""
    search, constraints = state.search, state.search.constraints
    if state.epsilon is None or search.finished:
        return
    grade, prices = state.grade, np.array(constraints.costs, float) + 1e-9
    assert isinstance(grade, SummedGrade)
    allowed, started = grade.allowance(state.epsilon), grade.effort
    if allowed is None:
        return

    def with_best(chosen: int, offered: list[int]) -> int:
        return chosen | 1 << offered[int(np.argmax(grade.gains(chosen, offered) // (grade.tie + 1) / prices[offered]))]

    def least_missed(chosen: int, among: list[int]) -> int:
        base = grade.loss(chosen)[0]
        return min(
            among, key=lambda each: (grade.loss(chosen & ~(1 << each))[0] - base) // (grade.tie + 1) / prices[each]
        )

    chosen = constraints.required
    while grade.loss(chosen)[0] > allowed and (offered := bits.members(constraints.open_to(chosen))):
        chosen = with_best(chosen, offered)
    search.repair(chosen)
    patience, left = _SWAPPING + _SWAPPING_FACTOR * (grade.effort - started), deque[int](maxlen=_TABU)
    chosen, newest, idle, stop = search.best or 0, 0, 0, grade.effort + patience
    while not state.setup.redundancy and grade.effort < stop and idle < _STEPS_PER_ATTRIBUTE * len(prices):
        if constraints.cost(chosen) >= search.upper:
            if not (free := bits.members(chosen & ~constraints.required & ~newest or chosen & ~constraints.required)):
                return
            left.append(least_missed(chosen, free))
            chosen &= ~(1 << left[-1])
        elif grade.loss(chosen)[0] <= allowed:
            chosen, newest, idle, stop = search.offer(chosen), 0, 0, grade.effort + patience
        elif offered := bits.members(constraints.open_to(chosen) & ~bits.mask_of(left)):
            newest = with_best(chosen, offered) & ~chosen
            chosen, idle = chosen | newest, idle + 1
        else:
            return
