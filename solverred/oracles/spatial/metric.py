"""The one rule that says whether attributes separate two rows, for every relation that is no equivalence.

For a row `x` and a row `y`, an attribute's gap is `x - y` where it is ordered and `|x - y|` where it is not, and never
below zero. A NaN gives no gap, so it stands for a cell that matches anything; an infinity is far from all but itself,
so it stands for missing as a value of its own. `term` alone decides whether gaps separate a pair. The tree, its bitmaps
and its floating-point sums only narrow down whom to ask it about.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.model.requirements import NEED

_TILE = 64
"""Terms are written for so many attributes at a time, so that both their cells and their places stay in the cache."""


class Metric(NamedTuple):
    reach: float
    """The greatest distance between neighbours."""
    power: int
    """1 or 2 where gaps add up, and 0 where only the largest counts."""
    two_sided: np.ndarray
    """Per attribute, 1.0 where the gap is absolute, else 0.0."""
    reaches: np.ndarray = np.empty(0)
    """Where each row has a reach of its own, those, in place of `reach`."""


@inlined
def _gap(values: np.ndarray, metric: Metric, attribute: int, x: int | np.uint32, y: int | np.uint32) -> float:
    gap = values[attribute, x] - values[attribute, y]
    return abs(gap) if metric.two_sided[attribute] else gap


@inlined
def reach_at(metric: Metric, x: int | np.uint32) -> float:
    return metric.reaches[x] if len(metric.reaches) else metric.reach


@inlined
def separates(
    values: np.ndarray, metric: Metric, reach: float, attribute: int, x: int | np.uint32, y: int | np.uint32
) -> bool:
    """Whether one attribute does so alone."""
    return _gap(values, metric, attribute, x, y) > reach


@inlined
def term(values: np.ndarray, metric: Metric, reach: float, attribute: int, x: int, y: int) -> int:
    """What one attribute gives towards the `NEED` that separates `x` from `y`."""
    if separates(values, metric, reach, attribute, x, y):
        return NEED
    gap = _gap(values, metric, attribute, x, y)
    if metric.power == 0 or not gap > 0:
        return 0
    share = gap / reach
    return int((share * share if metric.power == 2 else share) * (NEED - 1))


@kernel
def write_terms(values: np.ndarray, metric: Metric, pairs: np.ndarray, terms: np.ndarray) -> None:
    for first in range(0, terms.shape[1], _TILE):
        for at in range(len(pairs)):
            x, y = pairs[at, 0], pairs[at, 1]
            for attribute in range(first, min(terms.shape[1], first + _TILE)):
                terms[at, attribute] = term(values, metric, reach_at(metric, x), attribute, x, y)


@kernel
def write_clauses(values: np.ndarray, metric: Metric, width: int, pairs: np.ndarray, clauses: np.ndarray) -> None:
    for w in range(clauses.shape[1]):
        for at in range(len(pairs)):
            x, y = np.uint32(pairs[at, 0]), np.uint32(pairs[at, 1])  # unsigned: no index is checked for wrapping
            word, reach = 0, reach_at(metric, x)
            for attribute in range(64 * w, min(width, 64 * w + 64)):
                word |= separates(values, metric, reach, attribute, x, y) << (attribute & 63)
            clauses[at, w] = word


@inlined
def is_close(values: np.ndarray, metric: Metric, reach: float, attributes: np.ndarray, x: int, y: int) -> bool:
    total = 0
    for attribute in attributes:
        total += term(values, metric, reach, attribute, x, y)
    return total < NEED


@inlined
def distance(values: np.ndarray, metric: Metric, attributes: np.ndarray, x: int, y: int) -> float:
    """The sum of the gaps, or for a power of 0 the largest."""
    total = 0.0
    for attribute in attributes:
        gap = _gap(values, metric, attribute, x, y)
        if gap > 0:
            total = total + gap if metric.power else max(total, gap)
    return total


@inlined
def any_separates(values: np.ndarray, metric: Metric, x: int, y: int) -> bool:
    """Whether some attribute of the table does so alone."""
    attribute = 0
    while attribute < len(values) - 1 and not separates(values, metric, metric.reach, attribute, x, y):
        attribute += 1
    return attribute < len(values) - 1
