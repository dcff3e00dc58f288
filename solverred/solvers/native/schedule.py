"""Sharing out a search tree, so that the outcome never depends on timing or on the number of workers.

Jobs are sent and received in one fixed order. How many are under way, and how much work each may do, depend only on
the work received so far. A job that runs out of budget returns its unfinished subtrees, which are split further.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator

import numpy as np

from solverred.common.clock import checkpoint
from solverred.model.presolve import Residual
from solverred.solvers.native.tree_search import Job, Outcome, TreeSearch
from solverred.solvers.native.workers import Workers
from solverred.solvers.search import Search

LEAST_BUDGET, MOST_BUDGET = 1 << 19, 1 << 27
"""A job's effort: enough to repay sending it, and little enough for a prompt stop."""
_BUDGET_SHARE = 32
"""Within those, a job gets this fraction of the effort so far, so that the last one leaves little idle time."""
_MOST_UNDER_WAY = 256
"""Enough jobs to keep a large machine busy."""
_MOST_SPLIT_OFF = 2
"""How many of a job's subtrees may become jobs of their own."""


def next_limit(search: Search, residual: Residual, was_easy: bool) -> int:
    """The cost limit for the next round of iterative deepening."""
    costs, spent = residual.costs, search.bound - residual.base_cost
    gap = 0 if search.best is None else search.upper - search.bound
    # Far below a large minimum, limits are refuted at once, so some are skipped. With costs, most limits are alike.
    by_size = costs[0] == costs[-1] == 1
    skipped = spent // 16 * was_easy if by_size else max(int(costs[0]), spent // 8, gap // 4)
    return min(search.bound + skipped, search.upper - 1)


class Schedule:
    """Iterate over it for the outcomes. `limit` may be lowered, and `learn` called, between two of them."""

    def __init__(self, tree: TreeSearch, limit: int, room: int, workers: Workers) -> None:
        self.tree, self.limit, self.work = tree, limit, 0
        self._room, self._workers = room, workers
        self._window = 1

    def learn(self, tree: TreeSearch) -> None:
        """Jobs sent before a lesson repeat its mistake, so few are sent at a time while lessons keep coming."""
        self.tree, self._window = tree, self._window // 2

    def __iter__(self) -> Generator[Outcome, None, None]:
        waiting: deque[np.ndarray] = deque([self.tree.root])
        running: deque[Callable[[], Outcome]] = deque()
        try:
            while waiting or running:
                checkpoint()
                while waiting and len(running) < max(self._window, 1):
                    budget = min(max(self.work // _BUDGET_SHARE, LEAST_BUDGET), MOST_BUDGET)
                    job = Job(waiting.popleft(), self.limit, budget, self._room)
                    running.append(self._workers.submit(self.tree, job, alone=self._window <= 1 and not running))
                outcome = running.popleft()()
                self.work += outcome.work
                left = outcome.subtrees
                if len(left) and len(outcome.found) != 1:
                    self._window = min(max(self._window, 1) + 1, _MOST_UNDER_WAY)
                yield outcome
                # The shallowest subtrees, which come last, are by far the largest.
                split_off = max(0, min(self._window - len(waiting) - len(running) - 1, len(left) - 1, _MOST_SPLIT_OFF))
                waiting.extendleft(
                    reversed(np.split(left, range(len(left) - split_off, len(left)))) if len(left) else ()
                )
        finally:
            self._workers.cancel()
