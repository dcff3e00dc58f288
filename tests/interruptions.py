"""Ctrl-C and time limits at chosen moments, so that no test waits for a real clock."""

import sys
from contextlib import contextmanager
from inspect import CO_GENERATOR
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import solverred

PACKAGE = str(Path(solverred.__file__).parent)


@contextmanager
def interrupted_at(call):
    """Raise KeyboardInterrupt on entering the `call`th function of the package, as Python does after Ctrl-C."""
    calls, previous = count(1), sys.gettrace()

    def trace(frame, event, argument):
        code = frame.f_code
        may_be_finaliser = code.co_flags & CO_GENERATOR or code.co_name == "__del__"  # Python ignores their exceptions
        if code.co_filename.startswith(PACKAGE) and not may_be_finaliser and next(calls) == call:
            raise KeyboardInterrupt

    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(previous)


@contextmanager
def ticking_clock():
    """A clock on which a tenth of a second passes each time that it is read."""
    ticks = count()
    with mock.patch("solverred.common.clock.time", SimpleNamespace(perf_counter=lambda: next(ticks) / 10)):
        yield
