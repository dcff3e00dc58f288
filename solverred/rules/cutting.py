"""Cutting measurements for certain rules.

The supervised cuts of Fayyad and Irani are few and meaningful, but they may put rows of different classes in the same
bins, and no certain rule could match those. So further cuts are added until the bins tell apart whatever the raw values
do. Each is the one that separates the most such pairs of rows (Nguyen and Skowron's maximal discernibility).
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from solverred.common.clock import checkpoint
from solverred.kernels.jit import kernel
from solverred.oracles.arrays import count_alike
from solverred.table.discretization import discretize
from solverred.table.table import Table

_DIGITS = 17
"""A float has no more."""


def cuts_for(
    measurements: Mapping[Hashable, np.ndarray], categories: Sequence[np.ndarray], classes: np.ndarray
) -> dict[Hashable, tuple[float, ...]]:
    """`measurements` have NaN for a missing cell. `categories` are the codes of the other conditions."""
    if not measurements:
        return {}
    numbers = list(measurements.values())
    frame = pd.DataFrame(dict(enumerate([*numbers, classes])))
    cuts = [list(found) for found in discretize(Table(frame, has_classes=True), "mdl").cuts.values()]
    shared = _joined(np.zeros(len(classes), np.int64), *categories, *map(np.isnan, numbers))
    objects = _joined(shared, *(pd.factorize(line, use_na_sentinel=False)[0] for line in numbers))
    verdicts = np.where(count_alike(objects) == count_alike(objects, classes), classes, 0)
    blocks = _joined(shared, *map(np.searchsorted, cuts, numbers))
    orders = [line.argsort(kind="stable") for line in numbers]
    while True:
        checkpoint()
        kinds = _joined(blocks, verdicts)
        block_sizes, kind_sizes = np.bincount(blocks), np.bincount(kinds)
        is_mixed = block_sizes[blocks] > kind_sizes[kinds]
        orders = [order[is_mixed[order]] for order in orders]
        held = blocks, kinds, block_sizes, kind_sizes
        best = [_best_cut(line, order, *held) for line, order in zip(numbers, orders, strict=True)]
        column = int(np.argmax([pairs for pairs, _ in best]))
        pairs, at = best[column]
        if not pairs:
            return {name: tuple(sorted(found)) for name, found in zip(measurements, cuts, strict=True)}
        cuts[column].append(cut := round_between(*numbers[column][orders[column][at : at + 2]].tolist()))
        blocks = _joined(blocks, numbers[column] > cut)


def _joined(numbers: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """Numbers from 0 that are equal where all the keys are."""
    for key in keys:
        numbers = pd.factorize(numbers * (int(key.max()) + 1) + key)[0]
    return numbers


def round_between(low: float, high: float) -> float:
    """A number with few digits, near the middle, that is at least `low` and below `high`."""
    middle, margin = low / 2 + high / 2, high / 4 - low / 4
    near = (float(f"{middle:.{digits}g}") for digits in range(1, _DIGITS + 1))
    fallback = low if low > -np.inf else float(np.nextafter(high, low))
    return next((cut for cut in near if low <= cut < high and abs(cut - middle) <= margin), fallback)


@kernel
def _best_cut(
    numbers: np.ndarray,
    order: np.ndarray,
    blocks: np.ndarray,
    kinds: np.ndarray,
    block_sizes: np.ndarray,
    kind_sizes: np.ndarray,
) -> tuple[int, int]:
    """The most pairs in one block but of different kinds that a cut separates, and its place in `order`.

    While it runs, each size is the rows above the cut less those below.
    """
    pairs = most = place = 0
    for at in range(len(order)):
        row = order[at]
        pairs += block_sizes[blocks[row]] - kind_sizes[kinds[row]]
        block_sizes[blocks[row]] -= 2
        kind_sizes[kinds[row]] -= 2
        if pairs > most and at + 1 < len(order) and numbers[row] < numbers[order[at + 1]]:
            most, place = pairs, at
    for row in order:
        block_sizes[blocks[row]] += 2
        kind_sizes[kinds[row]] += 2
    return most, place
