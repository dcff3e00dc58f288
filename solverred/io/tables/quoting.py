"""Keeping users' text as text, in a spreadsheet and in a shell. This module loads no library."""

from __future__ import annotations

import re
import shlex

from solverred.common.wording import quoted

_FORMULA = re.compile(r"'*+(?![+-](?:[\d.,\u00a0\u202f]++(?:[eE][+-]?\d++)?)?\Z)(?:[\t\r]|\s*+[=+@＝＋－＠-])")
"""What a spreadsheet would run: not a number or a lone sign. Apostrophes may come first, so that guards can nest."""


def guarded(text: str) -> str:
    """The text for a CSV file: behind an apostrophe if a spreadsheet would take it for a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """The inverse of `guarded`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def option(keyword: str, *values: str) -> str:
    """An option that takes a list, for a message: its keyword, then its flag as it can be pasted into a shell."""
    listing = '"--"' if values == ("--",) else ",".join(map(quoted, values))  # argparse drops a bare --
    joint = "=" if listing.startswith("-") else " "  # or the value would pass for another flag
    return f"{keyword}= (--{keyword.replace('_', '-')}{joint}{shlex.quote(listing)})"
