"""The two streams: results on standard output; remarks, and progress if it is a terminal, on standard error."""

from __future__ import annotations

import io
import json
import logging
import os
import shutil
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any, Self

from solverred.common.quoting import inert
from solverred.common.wording import printable
from solverred.errors import InputError

if TYPE_CHECKING:
    from solverred import Progress


class Terminal(logging.Handler):
    """While open, it shows what the library logs and notes any Ctrl-C, which the library turns into a status."""

    def __init__(self) -> None:
        super().__init__()
        self.interrupted = False
        self.shows_progress = sys.stderr is not None and sys.stderr.isatty()
        self._drawn, self._holding = 0, False
        self._undo = ExitStack()

    def __enter__(self) -> Self:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        logger = logging.getLogger("solverred")
        logger.addHandler(self)
        self._undo.callback(logger.removeHandler, self)
        self._undo.enter_context(warnings.catch_warnings())
        warnings.showwarning = lambda message, *_: self.remark(f"Warning: {message}")
        in_charge = threading.current_thread() is threading.main_thread()
        if in_charge and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            self._undo.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, self._interrupt))
        return self

    def __exit__(self, *_: object) -> None:
        self._erase()
        self._undo.close()

    def _interrupt(self, *_: object) -> None:
        held, self.interrupted = self._holding and not self.interrupted, True
        self._drawn += 2 * self.shows_progress  # the terminal echoes ^C
        if not held:
            raise KeyboardInterrupt

    @contextmanager
    def undisturbed(self) -> Iterator[None]:
        """Put off a first Ctrl-C until the block ends. A second one gets through."""
        before, self._holding = self.interrupted, True
        try:
            yield
        finally:
            self._holding = False
        if self.interrupted and not before:
            raise KeyboardInterrupt

    def emit(self, record: logging.LogRecord) -> None:
        self.remark(record.getMessage())

    def remark(self, line: str) -> None:
        self._erase()
        self._tell(printable(line) + "\n")

    def progress(self, known: Progress) -> None:
        facts = {"best": known.best, "lower bound": known.lower_bound, "reducts found": known.found}
        shown = [f"{name} {number:,}" for name, number in facts.items() if number is not None]
        self.status(", ".join([f"{known.seconds:.0f} s", *shown]))

    def status(self, line: str) -> None:
        """A line that the next one replaces."""
        if self.shows_progress:
            line = printable(line)[: shutil.get_terminal_size().columns - 1]
            self._tell("\r" + line.ljust(self._drawn))
            self._drawn = len(line)

    def _erase(self) -> None:
        if self._drawn:
            self._tell("\r" + " " * self._drawn + "\r")
            self._drawn = 0

    def _tell(self, text: str) -> None:
        if sys.stderr is not None:
            with suppress(OSError):  # there is nowhere left to complain
                print(text, end="", file=sys.stderr, flush=True)

    @contextmanager
    def output(self) -> Iterator[Any]:
        """Standard output. If its reader leaves, as `head` does, the block ends quietly."""
        self._erase()
        if sys.stdout is None:
            raise InputError("standard output is closed; send it to a file or a pipe")
        try:
            yield sys.stdout
            sys.stdout.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it again at exit
            if not isinstance(error, BrokenPipeError):
                raise InputError(f"the output cannot be written ({error.strerror}); send it elsewhere") from None

    def write(self, text: str) -> None:
        with self.output() as stream:
            stream.write(text)

    def write_json(self, value: Any) -> None:
        is_unicode = (getattr(sys.stdout, "encoding", None) or "").lower().startswith("utf")
        self.write(inert(json.dumps(value, ensure_ascii=not is_unicode, default=str)) + "\n")


class Unbuffered:
    """A binary stream that passes each block on at once, and whole: half a line would pass for a smaller reduct."""

    def __init__(self, stream: IO[bytes], terminal: Terminal) -> None:
        self._stream, self._terminal = stream, terminal

    def write(self, block: memoryview) -> None:
        with self._terminal.undisturbed():
            while block:  # under `python -u` the stream is raw, and may take only a part
                block = block[self._stream.write(block) :]
            self._stream.flush()
