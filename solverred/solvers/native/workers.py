"""Where jobs run: here, on threads, or through an executor such as a Dask client."""

from __future__ import annotations

import pickle
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from solverred.common.clock import POLL, OutOfTime, abandonably, checkpoint
from solverred.errors import SolverredError
from solverred.kernels.threads import threads
from solverred.solvers.native.tree_search import Job, Outcome, TreeSearch
from solverred.solvers.search import Resources

_KEPT = 4
"""A remote worker keeps so many searches, since jobs of older ones may still arrive."""
_received: dict[str, TreeSearch] = {}


def _stock(token: str, payload: bytes) -> None:
    _received[token] = pickle.loads(payload)
    for old in list(_received)[:-_KEPT]:
        _received.pop(old, None)


def _run_remote(token: str, payload: bytes | None, job: Job) -> Outcome | None:
    """None asks for the job again, with its search."""
    tree = _received.get(token)
    if tree is None and payload:
        _stock(token, payload)
        tree = _received.get(token) or pickle.loads(payload)
    return None if tree is None else tree.run(job)


@contextmanager
def _reported(failure: str, remedy: str) -> Iterator[None]:
    """Executors raise errors of many kinds, and a cancelled job's is not even an `Exception`."""
    try:
        yield
    except (OutOfTime, KeyboardInterrupt, SystemExit, SolverredError):
        raise
    except BaseException as error:
        raise SolverredError(f"{failure} ({type(error).__name__}: {' '.join(str(error).split())}); {remedy}") from error


class Workers:
    """`submit` returns a function that waits for the outcome. Jobs have no side effects, so any may run twice."""

    def __init__(self, resources: Resources) -> None:
        self._jobs, self._executor = resources.jobs, resources.executor
        self._is_dask = hasattr(self._executor, "get_executor")  # known by its method, since Dask is an extra
        self._pending: set[Any] = set()
        self._shipped: tuple[TreeSearch, str, bytes] | None = None

    def submit(self, tree: TreeSearch, job: Job, alone: bool) -> Callable[[], Outcome]:
        """A job that runs `alone` gains nothing from another thread or machine."""
        if alone or (self._jobs == 1 and self._executor is None):
            return partial(tree.run, job)
        if self._executor is None:
            return partial(self._wait, self._track(threads(self._jobs).submit(tree.run, job)))
        with _reported("the executor takes no jobs", "give one that is running"):
            token, payload = self._ship(tree)
            future = self._send(token, None, job)
        return partial(self._fetch, future, token, payload, job)

    def _ship(self, tree: TreeSearch) -> tuple[str, bytes]:
        if self._shipped is None or self._shipped[0] is not tree:
            self._shipped = tree, uuid.uuid4().hex, pickle.dumps(tree)
            if self._is_dask:  # it can reach each of its workers, and waits for them all
                abandonably(partial(self._executor.run, _stock, *self._shipped[1:], on_error="ignore"))
        return self._shipped[1:]

    def _send(self, token: str, payload: bytes | None, job: Job) -> Any:
        options = {"pure": False} if self._is_dask else {}
        return self._track(self._executor.submit(_run_remote, token, payload, job, **options))

    def _fetch(self, future: Any, token: str, payload: bytes, job: Job) -> Outcome:
        with _reported("a remote job failed", "check that the workers are up, with this version of solverred"):
            return self._wait(future) or self._wait(self._send(token, payload, job))

    def _track(self, future: Any) -> Any:
        self._pending.add(future)
        return future

    def _wait(self, future: Any) -> Any:
        if not future.done():  # `result` gets no timeout, since one that expires breaks a Dask client's later calls
            done = threading.Event()
            future.add_done_callback(lambda _: done.set())
            while not (done.wait(POLL) or future.done()):
                checkpoint()
        # Dask fetches a result from the worker that holds it, which may have stalled since.
        outcome = abandonably(future.result) if self._is_dask else future.result()
        self._pending.discard(future)
        return outcome

    def cancel(self) -> None:
        while self._pending:
            future = self._pending.pop()
            with suppress(Exception):  # a closed executor has nothing left to cancel
                future.release() if self._is_dask else future.cancel()  # Dask's `cancel` waits for the scheduler
