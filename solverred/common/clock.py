"""Time limits and progress.

Long work calls `checkpoint()` between short steps. It raises `OutOfTime` once the running clock has expired, just as
Python raises `KeyboardInterrupt` there, so both stop a search the same way.
"""

from __future__ import annotations

import math
import numbers
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from solverred.errors import InputError

GRACE = 0.7
"""Seconds past the time limit in which a first answer may still be finished, so that a short limit gives one."""
_REPORT_EVERY = 0.2
"""Seconds between two progress reports: often enough to look alive."""
POLL = 0.05
"""Seconds between two looks at the clock while another thread works."""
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
    compiling: ClassVar[float] = 0.0
    """The seconds that this process has spent on compiling kernels, which no clock counts."""

    def __init__(self, time_limit: float | None = None, report: Callable[[float], None] | None = None) -> None:
        if time_limit is not None and not (isinstance(time_limit, numbers.Real) and time_limit >= 0):
            raise InputError(f"time_limit must be a number of seconds, zero or more; got {time_limit!r}")
        self.limit = math.inf if time_limit is None else float(time_limit)
        self._report = report
        self._started = time.perf_counter() - Clock.compiling
        self._reported, self._stopped = 0.0, False
        self._outer: Clock | None = None

    @property
    def seconds(self) -> float:
        """Since the start, compilation aside."""
        return time.perf_counter() - Clock.compiling - self._started

    @property
    def remaining(self) -> float:
        return self.limit - self.seconds

    def limit_left(self) -> float | None:
        """What remains, as a `time_limit` for a step of the work."""
        return None if math.isinf(self.limit) else max(self.remaining, 0.0)

    def stop(self) -> None:
        """Let it expire now, for the sake of other threads that read it."""
        self._stopped = True

    def check(self) -> None:
        self._tell_progress()
        if self._stopped or self.remaining <= 0:
            raise OutOfTime

    def _tell_progress(self) -> None:
        if self._report is None:
            if self._outer is not None:
                self._outer._tell_progress()
        elif self.seconds > self._reported + _REPORT_EVERY:
            self._reported = self.seconds
            self._report(self._reported)

    @contextmanager
    def share(self, part: float) -> Iterator[None]:
        """Within the block, the limit comes after this part of the time that remains."""
        limit = self.limit
        self.limit -= (1 - part) * max(self.remaining, 0.0) if math.isfinite(limit) else 0.0
        try:
            yield
        finally:
            self.limit = limit

    @contextmanager
    def running(self, grace: float = 0.0) -> Iterator[None]:
        """Make this the clock that `checkpoint` reads, with `grace` more seconds than its limit.

        A clock that reports to nobody lets the one that ran before it go on reporting.
        """
        outer, limit = _running.get(), self.limit
        self._outer = self._outer if outer is self else outer
        token = _running.set(self)
        self.limit += grace
        try:
            yield
        finally:
            self.limit = limit
            _running.reset(token)


_running: ContextVar[Clock | None] = ContextVar("clock", default=None)


def checkpoint() -> None:
    if clock := _running.get():
        clock.check()


def time_left() -> float:
    clock = _running.get()
    return math.inf if clock is None else max(clock.remaining, 0.0)


def interruptibly(work: Callable[[], Outcome], interrupt: Callable[[], object]) -> Outcome:
    """Do native work that has no checkpoints on another thread, and `interrupt` it at the time limit or on Ctrl-C."""
    checkpoint()
    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(work)
        try:
            while not wait([future], POLL).done:
                checkpoint()
        finally:
            while not wait([future], POLL / 10).done:
                interrupt()
    return future.result()


def abandonably(work: Callable[[], Outcome]) -> Outcome:
    """Likewise for work that nothing can interrupt.

    At a stop it is left to end by itself, so it must change nothing.
    """
    future: Future[Outcome] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # handed to the waiting thread
            future.set_exception(error)

    checkpoint()
    threading.Thread(target=run, daemon=True).start()
    while not wait([future], POLL).done:
        checkpoint()
    return future.result()
