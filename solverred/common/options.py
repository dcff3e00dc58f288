"""Options that take one thing or several. This loads no library, so that reading a small file needs no numba."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any


def listed(given: Any) -> list[Any]:
    """An option that takes several things, given none, one or several."""
    if given is None:
        return []
    return [given] if isinstance(given, str | bytes) or not isinstance(given, Iterable) else list(given)
