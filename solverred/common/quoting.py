"""Keeping users' text as text, in a spreadsheet, a terminal and a shell. This module loads no library."""

from __future__ import annotations

import re
import shlex
from collections.abc import Hashable

from solverred.common.wording import quoted

_FORMULA = re.compile(r"'*+(?![+-](?:[\d.,\u00a0\u202f]++(?:[eE][+-]?\d++)?)?\Z)(?:[\t\r]|\s*+[=+@＝＋－＠-])")
"""What a spreadsheet would run: not a number or a lone sign. Apostrophes may come first, so that guards can nest."""
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


def guarded(text: str) -> str:
    """The text for a CSV file: behind an apostrophe if a spreadsheet would take it for a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """The inverse of `guarded`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def csv_field(name: Hashable) -> str:
    return quoted(guarded(str(name)))


def inert(text: str) -> str:
    """Text for a terminal, in which nothing but a line break or a tab moves the cursor. It stays valid as JSON."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def option_text(keyword: str, *values: str) -> str:
    """An option that takes a list, for a message: its keyword, then its flag."""
    return f"{keyword}= ({flag_text(keyword, *values)})"


def flag_text(keyword: str, *values: str) -> str:
    """The flag as it can be pasted into a shell."""
    listing = '"--"' if values == ("--",) else ",".join(map(quoted, values))  # argparse drops a bare --
    joint = "=" if listing.startswith("-") else " "  # or the value would pass for another flag
    return f"--{keyword.replace('_', '-')}{joint}{shlex.quote(listing)}"
