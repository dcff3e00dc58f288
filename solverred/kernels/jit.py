"""How kernels are compiled and cached.

Kernels allocate nothing and release the GIL. Callers hand them every array, which keeps compilation short.
"""

from __future__ import annotations

import logging
import signal
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from solverred.common.clock import Clock

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# numba misses a change to a callee in another file, so the files that kernels share name the cache folder.
_SHARED = (
    "kernels/jit.py",
    "kernels/random.py",
    "kernels/simd.py",
    "model/blocks.py",
    "oracles/spatial/baselines.py",
    "oracles/spatial/metric.py",
    "oracles/spatial/tree.py",
    "solvers/native/clause_lists.py",
    "solvers/native/matching.py",
    "solvers/native/mmcs.py",
    "solvers/native/mmcs_start.py",
    "solvers/native/relaxation.py",
    "solvers/native/sieve.py",
    "solvers/native/stack.py",
    "solvers/native/truth_tables.py",
)
_STAMP = f"solverred-{zlib.crc32(b''.join((_PACKAGE / name).read_bytes() for name in _SHARED)):08x}"


class _OptionalCache(FunctionCache):
    """A cache only saves time. So a full disk, a read-only folder or a damaged file means compiling, never failing."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()  # an empty index lets the next save mend the cache
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile on first call, and cache the result wherever a folder can be written."""
    compiled: Any = numba.njit(function, nogil=True, **_OPTIONS)
    config: Any = numba.config
    chosen = config.CACHE_DIR
    config.CACHE_DIR = str(Path(chosen or _PACKAGE / "__pycache__") / _STAMP)
    try:
        with suppress(RuntimeError, OSError):  # nowhere to write
            compiled._cache = _OptionalCache(function)
    finally:
        config.CACHE_DIR = chosen
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A helper that is compiled into the kernels that call it."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


class _Compilation(event.Listener):
    """Announces the first compilation, and times them all so that time limits can leave them out.

    Ctrl-C waits for the end of a kernel's compilation: inside LLVM's callbacks it would be lost, or spoil the cache.
    """

    def __init__(self) -> None:
        self._starts: list[float] = []
        self._handler: Any = None
        self._interrupted = False

    def _hold_back(self, *_: object) -> None:
        self._interrupted = True

    def _is_ours(self, happening: event.Event) -> bool:
        return bool(happening.data["dispatcher"].py_func.__module__.startswith("solverred."))

    def on_start(self, happening: event.Event) -> None:
        if self._is_ours(happening):
            if not Clock.compiling and not self._starts:
                logging.getLogger("solverred").warning("Compiling on first use; later runs start at once.")
            if not self._starts and threading.current_thread() is threading.main_thread():
                self._handler = signal.getsignal(signal.SIGINT)
                if self._handler is not None:
                    signal.signal(signal.SIGINT, self._hold_back)
            self._starts.append(time.perf_counter())

    def on_end(self, happening: event.Event) -> None:
        if self._is_ours(happening):
            started = self._starts.pop()
            if not self._starts:
                Clock.compiling += time.perf_counter() - started
                handler, interrupted, self._handler, self._interrupted = self._handler, self._interrupted, None, False
                if handler is not None:
                    signal.signal(signal.SIGINT, handler)
                if interrupted:
                    signal.raise_signal(signal.SIGINT)


event.register("numba:compile", _Compilation())
