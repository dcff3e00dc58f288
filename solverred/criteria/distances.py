"""The options that the criteria with a distance share."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from solverred.criteria.base import option
from solverred.errors import InputError

_LARGEST_DELTA = 1e100
"""Its square must still be a float."""


def delta(default: float) -> Any:
    return option(default, "number", "the radius within which rows are neighbours; alone, it means neighborhood")


def scale() -> Any:
    return option(True, "off", "do not scale numbers to [0, 1]")


def ranges() -> Any:
    return option(None, "ranges", "fix a column's scale")


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)


def checked(radius: Any, spans: Any) -> dict[Any, tuple[float, float]] | None:
    """Check `delta` and `ranges`. Returns a copy of the latter, which is read again at updates and must not change."""
    if not _is_number(radius) or not 0 <= float(radius) < _LARGEST_DELTA:
        raise InputError(f"delta must be a finite number, zero or more; got {radius!r}")
    if not isinstance(spans or {}, Mapping):
        raise InputError(f"ranges must map columns to (low, high); got {spans!r}")
    for name, bounds in (spans or {}).items():
        pair = isinstance(bounds, tuple | list) and len(bounds) == 2 and all(map(_is_number, bounds))
        if not (pair and -math.inf < bounds[0] < bounds[1] < math.inf):
            raise InputError(f"ranges: {name!r} needs two finite numbers, low then high; got {bounds!r}")
    return None if spans is None else {name: (low, high) for name, (low, high) in dict(spans).items()}
