"""Putting a certificate's files in a folder: all of them or none, and over nothing but an earlier certificate."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from solverred.certificates.checker import folder as files
from solverred.certificates.checker.claim import FORMAT
from solverred.errors import InputError
from solverred.io.output import PathLike


def check_folder(path: PathLike) -> Path:
    """The folder that `path` stands for, if a certificate may go there. Call this before a long run to fail early."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise InputError(f"certify takes the path of a folder for the certificate; got {path!r}")
    folder = Path(os.path.realpath(os.path.expanduser(path)))
    exists = os.path.lexists(folder)
    if exists and not os.path.isdir(folder):
        raise InputError(f"{path} is a file; give the name of a folder for the certificate")
    if not os.path.isdir(folder.parent):
        raise InputError(f"{path} cannot be written, as there is no folder {folder.parent}; create it first")
    if not os.access(folder if exists else folder.parent, os.W_OK):
        raise InputError(f"{path} cannot be written (permission denied); choose another place")
    for name in (name for name in files.MOST_BYTES if os.path.lexists(folder / name)):
        if os.path.isdir(folder / name) or not _holds_certificate(folder):
            raise InputError(f"{path} has a {name} that belongs to no certificate; move it, or choose another folder")
    return folder


def _holds_certificate(folder: Path) -> bool:
    try:
        claim = files.parsed(files.read(folder, files.CLAIM), files.CLAIM)
    except files.Flaw:
        return False
    return isinstance(claim, dict) and claim.get("format") == FORMAT


def write(path: PathLike, contents: Mapping[str, bytes]) -> None:
    folder = check_folder(path)
    contents = {**contents, files.SUMS: b"".join(files.sum_lines(contents).values())}
    try:
        with tempfile.TemporaryDirectory(
            prefix=".solverred-", dir=folder if folder.exists() else folder.parent
        ) as work:
            (new := Path(work, "new")).mkdir()
            for name, content in contents.items():
                with (new / name).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            if not folder.exists():
                new.rename(folder)
                return
            earlier = [(folder / name, Path(work, name)) for name in contents if os.path.lexists(folder / name)]
            with ExitStack() as undoing:
                for source, target in [*earlier, *((new / name, folder / name) for name in contents)]:
                    source.rename(target)
                    undoing.callback(target.rename, source)
                undoing.pop_all()
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror or error}); choose another place") from None
