"""Counts and names as every message spells them."""

from __future__ import annotations

import unicodedata
from collections.abc import Hashable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def quoted(name: Hashable) -> str:
    """A name as a field of CSV, so that a printed list can be given back to the command."""
    text = str(name)
    return '"' + text.replace('"', '""') + '"' if not text or set(text) & set(',"\r\n') else text


def printable(text: str) -> str:
    """A name cannot move the cursor or start a line of its own."""
    return "".join(repr(char)[1:-1] if unicodedata.category(char) in ("Cc", "Zl", "Zp") else char for char in text)
