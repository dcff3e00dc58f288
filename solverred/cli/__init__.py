"""The `solverred` command. Nothing heavy is imported until the arguments have been understood."""

from __future__ import annotations

import gc
import re
import sys
import traceback
from collections.abc import Sequence
from contextlib import ExitStack

from solverred.cli.arguments import flag_for, parse
from solverred.cli.terminal import Terminal
from solverred.errors import SolverredError

BAD_INPUT, FAULT, INTERRUPTED = 2, 3, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, by default that of this process, and return its exit status."""
    with Terminal() as terminal:
        try:
            status = _run(argv, terminal)
        except SolverredError as error:
            terminal.remark(f"solverred: error: {_with_flag(str(error))}")
            return BAD_INPUT
        except MemoryError:
            terminal.remark("solverred: error: out of memory; use fewer rows or columns, or try solverred heuristic")
            return BAD_INPUT
        except KeyboardInterrupt:
            terminal.remark("solverred: interrupted before there was an answer")
            return INTERRUPTED
        except Exception:  # Python's own status, 1, would say "not a reduct"
            traceback.print_exc()
            return FAULT
        return INTERRUPTED if terminal.interrupted else status


def _run(argv: Sequence[str] | None, terminal: Terminal) -> int:
    try:
        options = parse(sys.argv[1:] if argv is None else argv)
    except SystemExit:  # --help or --version
        terminal.write("")
        return 0
    with ExitStack() as resources:
        if argv is None:  # the process is ours: never search the libraries' objects for garbage, now or at exit
            gc.disable()
            resources.callback(gc.freeze)
        from solverred.cli.commands import run
        from solverred.cli.invocation import Invocation

        if argv is None:
            gc.freeze()
            gc.set_threshold(200_000)
            gc.enable()
        return run(Invocation(options, terminal, resources))


def _with_flag(message: str) -> str:
    """Where the library opens a message with a keyword that is spelt otherwise here, add the flag."""
    opening = re.match(r"\w+(?=: | must )", message)
    flag = flag_for(opening[0], "minimum") if opening else None
    if opening is None or flag in (None, f"--{opening[0]}"):
        return message
    return f"{opening[0]} ({flag}){message[opening.end() :]}"
