"""Where jobs run: here, on threads, or through an executor such as a Dask client."""

from __future__ import annotations

import pickle
import threading
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from solverred.common.clock import checkpoint
from solverred.errors import SolverredError
from solverred.kernels.threads import threads
from solverred.solvers.native.walkers import Job, Outcome, Walker

_POLL = 0.05
_KEPT = 4
_received: dict[str, Walker] = {}
"""In a remote worker: the latest walkers that it was sent."""


def _receive(token: str, payload: bytes) -> Walker:
    walker = _received[token] = pickle.loads(payload)
    for old in list(_received)[:-_KEPT]:
        _received.pop(old, None)
    return walker


def _stock(token: str, payload: bytes) -> None:
    _receive(token, payload)


def _run_remote(token: str, payload: bytes | None, job: Job) -> Outcome | None:
    """None asks for the job again, with the walker."""
    walker = _received.get(token) or (_receive(token, payload) if payload else None)
    return None if walker is None else walker.run(job)


class Workers:
    """`submit` returns a function that waits for the outcome. Jobs have no side effects, so any may run twice."""

    def __init__(self, jobs: int, executor: Any = None) -> None:
        self._jobs, self._executor = jobs, executor
        self._pending: set[Any] = set()
        self._shipped: tuple[Walker, str, bytes] | None = None

    def submit(self, walker: Walker, job: Job, alone: bool) -> Callable[[], Outcome]:
        """A job that runs `alone` gains nothing from another thread or machine."""
        if alone or (self._jobs == 1 and self._executor is None):
            return partial(walker.run, job)
        if self._executor is None:
            return partial(self._wait, self._track(threads(self._jobs).submit(walker.run, job)))
        token, payload = self._ship(walker)
        future = self._send(token, None, job)
        return lambda: self._wait(future) or self._wait(self._send(token, payload, job))

    def _ship(self, walker: Walker) -> tuple[str, bytes]:
        if self._shipped is None or self._shipped[0] is not walker:
            self._shipped = walker, uuid.uuid4().hex, pickle.dumps(walker)
            if hasattr(self._executor, "get_executor"):  # a Dask client can reach each of its workers
                self._executor.run(_stock, *self._shipped[1:], on_error="ignore")
        return self._shipped[1:]

    def _send(self, token: str, payload: bytes | None, job: Job) -> Any:
        options = {"pure": False} if hasattr(self._executor, "get_executor") else {}
        try:
            return self._track(self._executor.submit(_run_remote, token, payload, job, **options))
        except RuntimeError as error:
            raise SolverredError(f"the executor takes no jobs ({error}); give one that is running") from error

    def _track(self, future: Any) -> Any:
        self._pending.add(future)
        return future

    def _wait(self, future: Any) -> Any:
        if not future.done():  # `result` gets no timeout, since one that expires breaks a Dask client's later calls
            done = threading.Event()
            future.add_done_callback(lambda _: done.set())
            while not (done.wait(_POLL) or future.done()):
                checkpoint()
        self._pending.discard(future)
        try:
            return future.result()
        except Exception as error:
            if self._executor is None:
                raise
            raise SolverredError(
                f"a remote job failed ({error!r}); check that the workers are up, with this version of solverred"
            ) from error

    def cancel(self) -> None:
        while self._pending:
            self._pending.pop().cancel()
