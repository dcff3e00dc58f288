"""The threads that run kernels. They are kept, since a new thread is slow to reach a core of its own."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

from solverred.common.clock import POLL, Clock, Outcome, checkpoint, time_left


def threads(count: int) -> ThreadPoolExecutor:
    return _of_process(os.getpid(), count)  # a forked child inherits the pool, but not its threads


@cache
def _of_process(process: int, count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, "solverred")


def in_threads(tasks: Sequence[Callable[[], Outcome]], count: int) -> Iterator[Outcome]:
    """The tasks' outcomes, in order. They run under the caller's time limit, and end soon after any stop."""
    if count == 1 or len(tasks) == 1:
        yield from (task() for task in tasks)
        return
    clock = Clock(time_left())

    def run(task: Callable[[], Outcome]) -> Outcome:
        with clock.running():
            return task()

    futures = [threads(count).submit(run, task) for task in tasks]
    try:
        for future in futures:
            while not wait([future], POLL).done:
                checkpoint()
            yield future.result()
    finally:
        clock.stop()
