"""A k-d tree that finds the rows which a set of attributes fails to separate, without trying all pairs.

One gap rule serves every relation. For a row `x` and a row `y`, an attribute's gap is `x - y` where it is ordered and
`|x - y|` where it is not, and never below zero. A NaN gives no gap, so it stands for a cell that matches anything; an
infinity is far from all but itself, so it stands for missing as a value of its own. `term` alone decides whether gaps
separate a pair. The tree and its floating-point sums only narrow down whom to ask it about.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import (
    LANES,
    across_float_sum,
    across_least,
    across_most,
    larger,
    load,
    lowest_bit,
    smaller,
    splat,
    where,
)
from solverred.model.requirements import NEED

_LEAF = 384
"""Leaves are large, since their points are compared 64 at a time and boxes prune little in many dimensions."""
_ANYTHING = -128
"""The byte of a NaN."""
_SAMPLE = 16
"""How many points choose a cut."""
_STEPS = 10_000_000
"""A call returns after so many steps, so that checkpoints come in time."""
START, STOP, SKIP = 0, 1, 2


class Metric(NamedTuple):
    reach: float
    """The greatest distance between neighbours."""
    power: int
    """1 or 2 where gaps add up, and 0 where only the largest counts."""
    two_sided: np.ndarray
    """Per attribute, 1.0 where the gap is absolute, else 0.0."""
    reaches: np.ndarray = np.empty(0)
    """Where each row has a reach of its own, those, in place of `reach`."""


class Tree(NamedTuple):
    points: np.ndarray
    """A line per attribute, then the decisions. It can be read 8 cells past the last point."""
    lines: np.ndarray
    """The line of `points` for each of `attributes`."""
    attributes: np.ndarray
    rows: np.ndarray
    nodes: np.ndarray
    """In preorder: the node's points from START to STOP, and the node to SKIP to after its subtree."""
    low: np.ndarray
    high: np.ndarray
    """Each node's box, with the decision in the last column."""
    coarse: np.ndarray
    """The points again, rounded to bytes, of which 64 are compared at once. A flat tree has none."""
    grid: np.ndarray
    """Per attribute, the origin and the scale of that rounding."""


def _boxes(nodes: int, attributes: int, fill: float) -> np.ndarray:
    return np.full((nodes, -(-attributes // LANES) * LANES + 1), fill)


def build(values: np.ndarray, attributes: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> Tree:
    """Index `rows` on `attributes`. The decisions are the last line of `values`; `weights` scale the spreads."""
    lines = np.append(attributes, len(values) - 1)
    order, nodes = rows.copy(), np.empty((len(rows) // 4 + 1, 3), np.int64)
    count = _split(values, lines, weights, order, np.empty_like(order), nodes, np.empty((len(nodes), 2), np.int64))
    points = np.empty((len(lines), len(rows) + LANES))
    low, high = _boxes(count, len(attributes), 0.0), _boxes(count, len(attributes), 0.0)
    coarse, grid = np.empty((len(attributes), len(rows) + 64), np.int8), np.empty((2, len(attributes)))
    tree = Tree(points, np.arange(len(attributes)), attributes, order, nodes[:count], low, high, coarse, grid)
    _enclose(values, lines, tree)
    return tree


def flat(values: np.ndarray, attributes: np.ndarray, rows: np.ndarray) -> Tree:
    """The first rows of `values` as one leaf, copying nothing: for a single query that beats building a tree."""
    boxes = _boxes(1, len(attributes), -np.inf), _boxes(1, len(attributes), np.inf)
    return Tree(
        values,
        attributes,
        attributes,
        rows,
        np.array([[0, len(rows), 1]]),
        *boxes,
        np.empty((0, 0), np.int8),
        np.empty((2, 0)),
    )


@kernel
def _split(
    values: np.ndarray,
    lines: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    spare: np.ndarray,
    nodes: np.ndarray,
    pending: np.ndarray,
) -> int:
    """Cut each node at the mean of a small sample, on the line where that sample spreads most."""
    pending[0, 0], pending[0, 1] = 0, len(order)
    waiting, count = 1, 0
    while waiting:
        waiting -= 1
        start, stop = pending[waiting, 0], pending[waiting, 1]
        nodes[count, START], nodes[count, STOP] = start, stop
        count += 1
        if stop - start <= _LEAF:
            continue
        line, pivot, widest, step = 0, 0.0, -1.0, (stop - start) // _SAMPLE
        for tried in lines:
            total, finite, spread = 0.0, 0, 0.0
            for at in range(_SAMPLE):
                value = values[tried, order[start + at * step]]
                if abs(value) < np.inf:
                    total, finite = total + value, finite + 1
            mean = total / max(finite, 1)
            for at in range(_SAMPLE):
                deviation = abs(values[tried, order[start + at * step]] - mean)
                spread += deviation if deviation < np.inf else 0.0
            if spread * weights[tried] > widest:
                line, pivot, widest = tried, mean, spread * weights[tried]
        middle, right = start, 0
        for at in range(start, stop):
            row = order[at]
            below = values[line, row] < pivot
            order[middle], spare[right] = row, row
            middle += below
            right += 1 - below
        for at in range(right):
            order[middle + at] = spare[at]
        if min(middle - start, right) < LANES:
            middle = (start + stop) // 2
        pending[waiting, 0], pending[waiting, 1] = middle, stop
        pending[waiting + 1, 0], pending[waiting + 1, 1] = start, middle
        waiting += 2
    return count


@inlined
def _rounded(value: float, origin: float, scale: float) -> int:
    """Never falls as `value` rises, which is all that it needs to rule out pairs safely."""
    return int(min(max((value - origin) * scale, 0.0), 254.0)) - 127 if value == value else _ANYTHING


@kernel
def _enclose(values: np.ndarray, lines: np.ndarray, tree: Tree) -> None:
    points, order, nodes, low, high = tree.points, tree.rows, tree.nodes, tree.low, tree.high
    for line in range(len(lines)):
        for at in range(len(order)):
            points[line, at] = values[lines[line], np.uint32(order[at])]
    for line in range(len(tree.coarse)):
        least, most = np.inf, -np.inf
        for at in range(0, len(order), 1 + len(order) // 64):
            if abs(points[line, at]) < np.inf:
                least, most = min(least, points[line, at]), max(most, points[line, at])
        origin, scale = (least, 254 / (most - least)) if 1e-300 < most - least < np.inf else (0.0, 1.0)
        tree.grid[0, line], tree.grid[1, line] = origin, scale
        for at in range(len(order)):
            tree.coarse[line, at] = _rounded(points[line, at], origin, scale)
    for node in range(len(nodes) - 1, -1, -1):
        start, stop = nodes[node, START], nodes[node, STOP]
        leaf = stop - start <= _LEAF
        right = node if leaf else nodes[node + 1, SKIP]
        nodes[node, SKIP] = node + 1 if leaf else nodes[right, SKIP]
        for line in range(len(lines)):
            column = line if line < len(lines) - 1 else low.shape[1] - 1
            if leaf:
                lows, highs, unknown = splat(np.inf), splat(-np.inf), 0
                for at in range(start, stop, LANES):
                    here, inside = load(points, line, at), (1 << min(stop - at, LANES)) - 1
                    lows, highs = where(inside, smaller(here, lows), lows), where(inside, larger(here, highs), highs)
                    unknown |= inside & ~(here == here)
                low[node, column] = -np.inf if unknown else across_least(lows)
                high[node, column] = np.inf if unknown else across_most(highs)
            else:
                low[node, column] = min(low[node + 1, column], low[right, column])
                high[node, column] = max(high[node + 1, column], high[right, column])


@inlined
def _gap(values: np.ndarray, metric: Metric, attribute: int, x: int | np.uint32, y: int | np.uint32) -> float:
    gap = values[attribute, x] - values[attribute, y]
    return abs(gap) if metric.two_sided[attribute] else gap


@inlined
def _reach(metric: Metric, x: int | np.uint32) -> float:
    return metric.reaches[x] if len(metric.reaches) else metric.reach


@inlined
def term(values: np.ndarray, metric: Metric, reach: float, attribute: int, x: int, y: int) -> int:
    """What one attribute gives towards the `NEED` that separates `x` from `y`."""
    gap = _gap(values, metric, attribute, x, y)
    if gap > reach:
        return NEED
    if metric.power == 0 or not gap > 0:
        return 0
    share = gap / reach
    return int((share * share if metric.power == 2 else share) * (NEED - 1))


@kernel
def write_terms(values: np.ndarray, metric: Metric, pairs: np.ndarray, terms: np.ndarray) -> None:
    for attribute in range(terms.shape[1]):
        for at in range(len(pairs)):
            x, y = pairs[at, 0], pairs[at, 1]
            terms[at, attribute] = term(values, metric, _reach(metric, x), attribute, x, y)


@kernel
def write_clauses(values: np.ndarray, metric: Metric, width: int, pairs: np.ndarray, clauses: np.ndarray) -> None:
    for at in range(len(pairs)):
        x, y = np.uint32(pairs[at, 0]), np.uint32(pairs[at, 1])  # unsigned, so that no index is checked for wrapping
        reach = _reach(metric, x)
        for w in range(clauses.shape[1]):
            word = 0
            for attribute in range(64 * w, min(width, 64 * w + 64)):
                word |= (_gap(values, metric, attribute, x, y) > reach) << (attribute & 63)
            clauses[at, w] = word


@inlined
def _is_close(values: np.ndarray, metric: Metric, reach: float, attributes: np.ndarray, x: int, y: int) -> bool:
    total = 0
    for attribute in attributes:
        total += term(values, metric, reach, attribute, x, y)
    return total < NEED


@inlined
def _distance(values: np.ndarray, metric: Metric, attributes: np.ndarray, x: int, y: int) -> float:
    """The sum of the gaps, or for a power of 0 the largest."""
    total = 0.0
    for attribute in attributes:
        gap = _gap(values, metric, attribute, x, y)
        if gap > 0:
            total = total + gap if metric.power else max(total, gap)
    return total


@inlined
def _any_separates(values: np.ndarray, metric: Metric, x: int, y: int) -> bool:
    attribute = 0
    while attribute < len(values) - 1 and term(values, metric, metric.reach, attribute, x, y) < NEED:
        attribute += 1
    return attribute < len(values) - 1


@inlined
def _aim(tree: Tree, values: np.ndarray, reach: float, query: int, probe: np.ndarray, window: np.ndarray) -> None:
    """Put the query's cells in `probe[0]`, and in `window` the bytes between which its neighbours must lie."""
    for line in range(len(tree.attributes)):
        value = probe[0, line] = values[tree.attributes[line], query]
        window[0, line], window[1, line] = _ANYTHING, 127
        if len(tree.coarse) and value == value:
            if probe[1, line]:
                window[0, line] = _rounded(value - reach, tree.grid[0, line], tree.grid[1, line])
            if probe[2, line]:
                window[1, line] = _rounded(value + reach, tree.grid[0, line], tree.grid[1, line])


@inlined
def _box_is_near(tree: Tree, node: int, probe: np.ndarray, power: int, reach: float, bound: float) -> bool:
    total, widest = splat(0.0), splat(0.0)
    for line in range(0, len(tree.attributes), LANES):
        here = load(probe, 0, line)
        gap = larger((here - load(tree.high, node, line)) * load(probe, 1, line), 0.0)
        gap = larger((here - load(tree.low, node, line)) * load(probe, 2, line), gap)
        total, widest = total + (gap * gap if power == 2 else gap), larger(gap, widest)
    return (widest <= reach) == 255 and (power == 0 or across_float_sum(total) <= bound)


@inlined
def _in_window(tree: Tree, start: int, stop: int, window: np.ndarray) -> int:
    """Which of up to 64 points from `start` may be neighbours, by their bytes."""
    alive, line = -1 if stop - start >= 64 else (1 << (stop - start)) - 1, 0
    while alive and line < len(tree.coarse):
        for part in range(line, min(len(tree.coarse), line + 8)):
            cells = load(tree.coarse, part, start)
            alive &= ((cells >= window[0, part]) & (cells <= window[1, part])) | (cells == _ANYTHING)
        line += 8
    return alive


@inlined
def _within_bound(tree: Tree, start: int, alive: int, probe: np.ndarray, power: int, bound: float) -> int:
    """Which of the `alive` among 8 points from `start` may be neighbours, by their floats."""
    total, line = splat(0.0), 0
    while alive and line < len(tree.lines):
        for part in range(line, min(len(tree.lines), line + 4)):
            difference = splat(probe[0, part]) - load(tree.points, tree.lines[part], start)
            gap = larger(difference * probe[2, part], larger(difference * probe[1, part], 0.0))
            total = larger(gap, total) if power == 0 else total + (gap * gap if power == 2 else gap)
        alive &= total <= bound
        line += 4
    return alive


@kernel
def close_pairs(
    tree: Tree,
    values: np.ndarray,
    metric: Metric,
    mirrored: bool,
    queries: np.ndarray,
    accepted: np.ndarray,
    excused: np.ndarray,
    only_separable: bool,
    per_query: int,
    at: int,
    probe: np.ndarray,
    window: np.ndarray,
    pairs: np.ndarray,
    nearest: np.ndarray | None,
) -> tuple[int, int, int]:
    """From query `at` on, list up to `per_query` rows `y` that each query `x` is not separated from.

    Passed over are the `y` with a decision from `accepted[0, at]` to `accepted[1, at]` or marked in `excused[at]`.
    `mirrored` swaps the roles, so that the query is `y`. Returns the next query, how many `pairs` were written,
    and the steps taken.

    With `nearest`, each row that is found shortens the reach to its own distance. The query's pair is then the nearest
    row within reach, and `nearest[query]` is set to that distance.
    """
    nodes, width, slack = tree.nodes, len(tree.attributes), 1 + 1e-9
    count = steps = 0
    for line in range(width):  # a gap is the query less the point, times one of these two factors
        both = metric.two_sided[tree.attributes[line]]
        probe[1, line], probe[2, line] = (both, -1.0) if mirrored else (1.0, -both)
    while at < len(queries) and count + per_query <= len(pairs) and steps < _STEPS:
        query, least, most, wanted = queries[at], accepted[0, at], accepted[1, at], count + per_query
        node, reach, has_nearest = 0, _reach(metric, query), False
        bound = (reach * reach if metric.power == 2 else reach) * slack
        _aim(tree, values, reach * slack, query, probe, window)
        while node < len(nodes) and count < wanted:
            steps += width // LANES + 2
            has_others = tree.low[node, -1] < least or tree.high[node, -1] > most
            if not (has_others and _box_is_near(tree, node, probe, metric.power, reach, bound)):
                node = nodes[node, SKIP]
                continue
            node += 1
            start, stop = nodes[node - 1, START], nodes[node - 1, STOP]
            while nodes[node - 1, SKIP] == node and start < stop and count < wanted:
                near = _in_window(tree, start, stop, window)
                steps += width // 2
                while near and count < wanted:
                    part = lowest_bit(near) & -LANES
                    decisions = load(tree.points, len(tree.points) - 1, start + part)
                    alive = ((decisions < least) | (decisions > most)) & (near >> part)
                    alive = _within_bound(tree, start + part, alive, probe, metric.power, bound)
                    near &= ~(255 << part)
                    steps += width // 2 + 2
                    while alive and count < wanted:
                        other = tree.rows[start + part + lowest_bit(alive)]
                        alive &= alive - 1
                        x, y = (other, query) if mirrored else (query, other)
                        if excused.shape[1] and excused[at, int(values[-1, other])]:
                            continue
                        if only_separable and not _any_separates(values, metric, x, y):
                            continue
                        if nearest is not None:
                            distance = _distance(values, metric, tree.attributes, x, y)
                            if distance < reach:
                                pairs[count, 0], pairs[count, 1], nearest[query] = query, other, distance
                                reach, bound, has_nearest = distance if distance else -1.0, distance * slack, True
                                _aim(tree, values, bound, query, probe, window)
                        elif _is_close(values, metric, reach, tree.attributes, x, y):
                            pairs[count, 0], pairs[count, 1] = query, other
                            count += 1
                start += 64
        at, count = at + 1, count + has_nearest
    return at, count, steps
