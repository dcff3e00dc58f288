"""Time limits and progress.

Long work calls `checkpoint()` between short steps. It raises `OutOfTime` once the running clock has expired, just as
Python raises `KeyboardInterrupt` there, so both stop a search the same way.
"""

from __future__ import annotations

import math
import numbers
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from solverred.errors import InputError
from solverred.kernels.jit import compilation

_REPORT_EVERY = 0.2
Outcome = TypeVar("Outcome")


class OutOfTime(Exception):
    """The time limit has passed. Users see a status, never this."""


STOPS = (OutOfTime, KeyboardInterrupt)


def status_of(stop: BaseException) -> str:
    return "interrupted" if isinstance(stop, KeyboardInterrupt) else "time-limit"


@dataclass(frozen=True)
class Progress:
    """What a running question knows so far. A field that does not apply is None."""

    seconds: float
    best: int | float | None = None
    lower_bound: int | float | None = None
    found: int | None = None


class Clock:
    def __init__(self, time_limit: float | None = None, report: Callable[[float], None] | None = None) -> None:
        if time_limit is not None and not (isinstance(time_limit, numbers.Real) and time_limit >= 0):
            raise InputError(f"time_limit must be a number of seconds, zero or more; got {time_limit!r}")
        self.limit = math.inf if time_limit is None else float(time_limit)
        self._report = report
        self._started = time.perf_counter()
        self._compiled = compilation.seconds
        self._reported = 0.0

    @property
    def seconds(self) -> float:
        """Since the start, compilation aside."""
        return time.perf_counter() - self._started - compilation.seconds + self._compiled

    @property
    def remaining(self) -> float:
        return self.limit - self.seconds

    def check(self) -> None:
        if self._report and self.seconds > self._reported + _REPORT_EVERY:
            self._reported = self.seconds
            self._report(self._reported)
        if self.remaining <= 0:
            raise OutOfTime

    @contextmanager
    def running(self, grace: float = 0.0) -> Iterator[None]:
        """Make this the clock that `checkpoint` reads, with `grace` more seconds than its limit."""
        token, limit = _running.set(self), self.limit
        self.limit += grace
        try:
            yield
        finally:
            self.limit = limit
            _running.reset(token)


_running: ContextVar[Clock | None] = ContextVar("clock", default=None)


def time_left() -> float:
    clock = _running.get()
    return math.inf if clock is None else max(clock.remaining, 0.0)


def interruptibly(work: Callable[[], Outcome], interrupt: Callable[[], object]) -> Outcome:
    """Do native work that has no checkpoints on another thread, and `interrupt` it at the time limit or on Ctrl-C."""
    checkpoint()
    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(work)
        try:
            while not wait([future], 0.05).done:
                checkpoint()
        finally:
            while not wait([future], 0.005).done:
                interrupt()
    return future.result()


def checkpoint() -> None:
    if clock := _running.get():
        clock.check()
