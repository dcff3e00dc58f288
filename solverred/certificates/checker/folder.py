"""The files of a certificate. They come from a stranger, so each has a fixed name and is read only as data."""

from __future__ import annotations

import hashlib
import json
import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any

CLAIM, WITNESSES, FORMULA, PROOF, SUMS = "claim.json", "witnesses.jsonl", "formula.cnf", "proof.drat", "SHA256SUMS"
MOST_BYTES = {CLAIM: 1 << 26, WITNESSES: 1 << 28, FORMULA: 1 << 28, PROOF: 1 << 30, SUMS: 1 << 10}
"""Each file is read whole, and takes several times its size in memory."""


class Flaw(Exception):
    """Why a certificate is not valid."""


def require(holds: Any, reason: str) -> None:
    if not holds:
        raise Flaw(reason)


def read(folder: Path, name: str) -> bytes:
    try:
        status = os.lstat(folder / name)
        require(stat.S_ISREG(status.st_mode), f"{name} is a link, a folder or a device, and must be a plain file")
        require(status.st_size <= MOST_BYTES[name], f"{name} has more than the {MOST_BYTES[name]:,} bytes allowed")
        return (folder / name).read_bytes()
    except OSError as error:
        raise Flaw(f"{name} cannot be read ({error.strerror})") from None


def parsed(text: bytes, place: str) -> Any:
    try:
        return json.loads(text.decode(), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise Flaw(f"{place} is cut off or is not JSON ({error})") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A reader would see the first of two equal keys, and a program the last."""
    if len(entries := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return entries


def sum_lines(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Each file's line in `SUMS`, as `sha256sum` writes it."""
    names = (CLAIM, WITNESSES, FORMULA, PROOF)
    return {name: f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n".encode() for name in names}
