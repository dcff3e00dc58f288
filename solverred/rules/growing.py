"""Growing one rule greedily, on sets of rows.

Each step adds the test that makes the rule most precise on the rows that are still wanted. Precision is an m-estimate,
which counts `m` more rows at the starting precision, so that a larger `m` favours tests that keep many rows (Cestnik,
1990). It takes only the four basic operations, so every machine settles a tie alike.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, across_sum, load, popcount, splat, store
from solverred.model.effort import CALL


class Grown(NamedTuple):
    tests: np.ndarray
    """The positions of the tests that were taken, in that order."""
    matched: np.ndarray
    """The set of the rows that pass them all."""
    effort: float


def grow(
    lines: np.ndarray, offered: np.ndarray, wanted: np.ndarray, others: np.ndarray, m: float, max_error: float = 0.0
) -> Grown:
    """A rule from the `offered` among the tests whose passing rows are `lines`. No test of it can be dropped.

    Of the rows that it matches, a share of `max_error` may be in the set `others`, or more if no test can help that.
    """
    checkpoint()
    taken, sets = np.empty(len(offered), np.int64), np.empty((3, lines.shape[1]), np.int64)
    sets[0], sets[1] = wanted, others
    blocks = np.empty(lines.shape[1] // LANES, np.int64)
    count, steps = _grow(lines, offered.copy(), sets, m, max_error, np.empty_like(sets), blocks, taken)
    return Grown(taken[:count], sets[2], CALL + steps)


@inlined
def _narrow(lines: np.ndarray, sets: np.ndarray, tests: np.ndarray, skipped: int, left: np.ndarray) -> tuple[int, int]:
    """Write the wanted rows, the others and all rows that pass `tests` but one. Returns the first two's sizes."""
    good, bad = splat(0), splat(0)
    for at in range(0, lines.shape[1], LANES):
        passing = splat(-1)
        for test in tests:
            if test != skipped:
                passing = passing & load(lines, test, at)
        store(left, 0, at, passing & load(sets, 0, at))
        store(left, 1, at, passing & load(sets, 1, at))
        store(left, 2, at, passing)
        good, bad = good + popcount(load(left, 0, at)), bad + popcount(load(left, 1, at))
    return across_sum(good), across_sum(bad)


@kernel
def _grow(
    lines: np.ndarray,
    offered: np.ndarray,
    sets: np.ndarray,
    m: float,
    max_error: float,
    left: np.ndarray,
    blocks: np.ndarray,
    taken: np.ndarray,
) -> tuple[int, int]:
    """`sets` has the wanted rows and the others, and gets the matched ones. Returns the length and the effort."""
    count, steps, choices = 0, 0, len(offered)
    good, bad = _narrow(lines, sets, taken[:0], -1, left)
    prior = m * good / max(good + bad, 1)
    while bad > max_error * (good + bad):
        live = 0
        for at in range(0, lines.shape[1], LANES):
            blocks[live] = at
            live += ((load(left, 0, at) | load(left, 1, at)) != 0) > 0
        pick, top, useful = -1, -1.0, 0
        for test in offered[:choices]:
            goods, bads = splat(0), splat(0)
            for at in blocks[:live]:
                passing = load(lines, test, at)
                goods, bads = (
                    goods + popcount(passing & load(left, 0, at)),
                    bads + popcount(passing & load(left, 1, at)),
                )
            kept, met = across_sum(goods), across_sum(bads)
            if kept and met < bad:  # any other test stays useless as the rule grows
                offered[useful] = test
                useful += 1
                if (kept + prior) / (kept + met + m) > top:
                    pick, top = test, (kept + prior) / (kept + met + m)
        steps += choices * (4 + 2 * live) + lines.shape[1]
        if pick < 0:
            break
        taken[count], count, choices = pick, count + 1, useful
        good, bad = _narrow(lines, sets, taken[:count], -1, left)
    unavoidable, at = bad, 0
    while at < count:
        good, bad = _narrow(lines, sets, taken[:count], taken[at], left)
        steps += count * lines.shape[1] // LANES
        if bad <= max(unavoidable, max_error * (good + bad)):
            count -= 1
            for later in range(at, count):
                taken[later] = taken[later + 1]
        else:
            at += 1
    _narrow(lines, sets, taken[:count], -1, left)
    for at in range(lines.shape[1]):
        sets[2, at] = left[2, at]
    return count, steps
