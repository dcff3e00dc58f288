"""Files' endings, and output that is written whole or not at all and never over an input."""

from __future__ import annotations

import contextlib
import gzip
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from solverred.common.options import listed
from solverred.errors import InputError

PathLike = str | os.PathLike[str]
Inputs = PathLike | Iterable[PathLike | None]
"""One or several files that must not be overwritten. "-" is the file, if any, behind standard input."""


def ending_of(path: PathLike) -> str:
    """In lower case, and before any .gz."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def open_text(path: Path, encoding: str) -> IO[str]:
    """Open a file to write text with untranslated line ends, compressed if its name ends in .gz."""
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "wt", encoding=encoding, newline="")
    return path.open("w", encoding=encoding, newline="")


def _is_same_file(source: PathLike, target: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(0) if source == "-" else os.stat(os.path.expanduser(source)), target.stat())
    except (OSError, ValueError):
        return False


def check_output(path: PathLike, inputs: Inputs = ()) -> Path:
    """The file that `path` stands for, if it may be written. Call this before a long run to fail early."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    if any(_is_same_file(source, target) for source in listed(inputs) if source is not None):
        raise InputError(f"{path} is an input, and will not be overwritten; choose another name for the output")
    if os.path.exists(target) and not target.is_file():
        raise InputError(f"{path} is a folder or a device; give the name of a file for the output")
    if not os.path.isdir(target.parent):
        raise InputError(f"{path} cannot be written, as there is no folder {target.parent}; create it first")
    if not os.access(target if os.path.exists(target) else target.parent, os.W_OK):
        raise InputError(f"{path} cannot be written (permission denied); choose another place")
    return target


@contextlib.contextmanager
def whole_file(path: PathLike, inputs: Inputs = ()) -> Iterator[Path]:
    """Give a temporary path with the same file name, which replaces `path` only if the block ends without an error."""
    target = check_output(path, inputs)
    try:
        with tempfile.TemporaryDirectory(prefix=".solverred-", dir=target.parent) as folder:
            temporary = Path(folder, Path(path).name)
            temporary.touch()
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except BrokenPipeError:
        raise  # standard output was closed during the block, which says nothing about this file
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror or error}); choose another place") from None
