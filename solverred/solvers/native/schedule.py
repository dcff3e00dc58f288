"""Sharing out a search tree, so that the outcome never depends on timing or on the number of workers.

Jobs are sent and received in one fixed order. How many are under way, and how much work each may do, depend only on
the work received so far. A job that runs out of budget returns its unfinished subtrees, which are split further.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator

import numpy as np

from solverred.common.clock import checkpoint
from solverred.solvers.native.walkers import Job, Outcome, Walker
from solverred.solvers.native.workers import Workers

LEAST_BUDGET, MOST_BUDGET = 1 << 19, 1 << 27
"""A unit of work is about a nanosecond."""
WIDEST = 256


class Schedule:
    """Iterate over it for the outcomes. `limit` may be lowered, and `learn` called, between two of them."""

    def __init__(self, walker: Walker, limit: int, room: int, workers: Workers) -> None:
        self.walker, self.limit, self.work = walker, limit, 0
        self._room, self._workers = room, workers
        self._window = 1

    def learn(self, walker: Walker) -> None:
        """Jobs sent before a lesson repeat its mistake, so few are sent at a time while lessons keep coming."""
        self.walker, self._window = walker, self._window // 2

    def __iter__(self) -> Generator[Outcome, None, None]:
        waiting: deque[np.ndarray] = deque([self.walker.root])
        running: deque[Callable[[], Outcome]] = deque()
        try:
            while waiting or running:
                checkpoint()
                while waiting and len(running) < max(self._window, 1):
                    budget = min(max(self.work // 32, LEAST_BUDGET), MOST_BUDGET)
                    job = Job(waiting.popleft(), self.limit, budget, self._room)
                    running.append(self._workers.submit(self.walker, job, alone=self._window <= 1 and not running))
                outcome = running.popleft()()
                self.work += outcome.work
                if len(outcome.tasks) and len(outcome.found) != 1:
                    self._window = min(max(self._window, 1) + 1, WIDEST)
                yield outcome
                # The shallowest tasks, which come last, are by far the largest.
                spare = max(0, min(self._window - len(waiting) - len(running), len(outcome.tasks), 3) - 1)
                cuts = range(len(outcome.tasks) - spare, len(outcome.tasks))
                waiting.extendleft(reversed(np.split(outcome.tasks, cuts)) if len(outcome.tasks) else ())
        finally:
            self._workers.cancel()
