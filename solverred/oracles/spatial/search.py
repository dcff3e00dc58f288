"""Searching a tree for the rows that some queries object to and are not separated from.

The queries go down the tree together, and each node keeps those that may still be within reach of it. So a leaf is read
once for all its queries, while it is in the cache, instead of once for each.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, larger, load, lowest_bit, splat, store
from solverred.oracles.spatial.baselines import RARE, Excuses
from solverred.oracles.spatial.metric import Metric, any_separates, distance, is_close, reach_at
from solverred.oracles.spatial.tree import (
    BINS,
    DEPTH,
    LINE,
    NUMBER,
    PRIOR,
    SETS,
    SKIP,
    START,
    STOP,
    UNKNOWN,
    Tree,
    bin_of,
)

_SLACK = 1 + 1e-9
"""Sums of floats may pass the reach by this factor, which is far more than their rounding."""
_BITMAP_RUN, _FLOAT_RUN = 24, 8
"""So many lines are read before one branch, since a wrong guess at that branch costs as much as they do."""
_CACHED_CELLS, _UNCACHED = 1 << 18, 5
"""Beyond so many cells the points outgrow the cache, and reading some at random costs so many times more."""
_LEAST, _MOST, _REACH, _LIMIT = range(4)


class Request(NamedTuple):
    mirrored: bool
    """Swaps the roles, so that the query is `y`."""
    only_separable: bool
    each: int
    """How many rows to find for a query, at most."""
    nearest: np.ndarray
    """If it has cells, each row that is found shortens the reach to its own distance. A query then gets the nearest row
    within reach, and its cell here gets that distance."""
    first: int = -1
    """Where the queries are the tree's own rows from this position on, each passes over the leaves before its own."""


class Batch(NamedTuple):
    """Room for some queries, which are named by their positions."""

    found: np.ndarray
    """A line per query, with room for `each` rows."""
    counts: np.ndarray
    limits: np.ndarray
    """In lines: the least and the greatest decision that each accepts, its reach, and the sum of gaps that is in reach,
    which is negative once it is done."""
    cells: np.ndarray
    """A line per attribute."""
    windows: np.ndarray
    """Per query and attribute, the two sets between which its neighbours lie. Last, those around what it accepts."""
    waiting: np.ndarray
    """Per depth, the queries that may be in reach of the current node there. The last cell has their number."""
    gaps: np.ndarray
    """For each of those, its gaps to the node so far, as they add up."""
    factors: np.ndarray
    """A gap is the query less the point, times one of the attribute's two factors."""
    words: np.ndarray

    @classmethod
    def of(cls, tree: Tree, size: int, each: int) -> Batch:
        width, lists = len(tree.attributes), (tree.depth + 1, size + 1)
        results = np.empty((size, each), np.int32), np.empty(size, np.int32), np.empty((4, size))
        probes = np.empty((width, size)), np.empty((size, 2 * width + 2), np.uint8)
        scratch = np.empty(lists, np.uint32), np.empty(lists), np.empty((2, width)), np.empty((1, LANES), np.int64)
        return cls(*results, *probes, *scratch)


@inlined
def _is_excused(excuses: Excuses, values: np.ndarray, metric: Metric, row: int, decision: float) -> tuple[bool, int]:
    """Whether the granule of `row` under all attributes holds a decision, and the steps that it took to tell."""
    column = excuses.columns[int(decision)]
    if column != RARE or not excuses.met[row, column] or not len(excuses.earlier):
        return excuses.met[row, column], 0
    other, steps = excuses.latest[int(decision)], 0
    while other >= 0 and (values[-1, other] != decision or any_separates(values, metric, row, other)):
        other, steps = excuses.earlier[other], steps + 20
    return other >= 0, steps


@kernel
def mark_excused(
    excuses: Excuses, values: np.ndarray, metric: Metric, rows: np.ndarray, met: np.ndarray, excused: np.ndarray
) -> None:
    for at in range(len(rows)):
        excused[at] = _is_excused(excuses, values, metric, rows[at], met[at])[0]


@inlined
def _aim(tree: Tree, batch: Batch, power: int, at: int, reach: float) -> None:
    """Give a query its reach."""
    wide, window = reach * _SLACK, batch.windows[at]
    batch.limits[_REACH, at], batch.limits[_LIMIT, at] = reach, wide * abs(wide) if power == 2 else wide
    for place in range(len(tree.lines) if len(tree.bitmaps) else 0):
        value, origin, scale = batch.cells[place, at], tree.grid[0, tree.lines[place]], tree.grid[1, tree.lines[place]]
        has_floor, has_top = value == value and batch.factors[0, place], value == value and batch.factors[1, place]
        window[2 * place] = bin_of(value - wide, origin, scale) if has_floor else 0
        window[2 * place + 1] = bin_of(value + wide, origin, scale) + 1 if has_top else BINS


@inlined
def _begin(tree: Tree, values: np.ndarray, metric: Metric, mirrored: bool, queries: np.ndarray, batch: Batch) -> None:
    for place in range(len(tree.attributes)):
        attribute = tree.attributes[place]
        both, source, cells = metric.two_sided[attribute], values[attribute], batch.cells[place]
        batch.factors[0, place], batch.factors[1, place] = (both, -1.0) if mirrored else (1.0, -both)
        for at in range(len(queries)):
            cells[at] = source[np.uint32(queries[at])]
    for at in range(len(queries)):
        batch.counts[at], batch.waiting[0, at], batch.gaps[0, at] = 0, at, 0.0
        _aim(tree, batch, metric.power, at, reach_at(metric, queries[at]))
        if len(tree.bitmaps):  # only the bins that hold nothing but accepted decisions can be passed over
            least, most = batch.limits[_LEAST, at], batch.limits[_MOST, at]
            first = bin_of(least, tree.grid[0, -1], tree.grid[1, -1])
            last = bin_of(most, tree.grid[0, -1], tree.grid[1, -1])
            first, last = first + (tree.classes[0, first] < least), last - (tree.classes[1, last] > most)
            batch.windows[at, -2], batch.windows[at, -1] = first, max(first, last + 1)
    batch.waiting[0, -1] = len(queries)


@inlined
def _gap_to(value: float, low: float, high: float, above: float, below: float, power: int) -> float:
    over, under = (value - high) * above, (value - low) * below
    gap = over if over > 0 else 0.0  # a NaN gives none
    gap = under if under > gap else gap
    return gap * gap if power == 2 else gap


@inlined
def _narrow(tree: Tree, batch: Batch, power: int, first: int, node: int) -> None:
    """List the queries that may be within reach of a node, from those of its parent."""
    depth, line, prior = tree.nodes[node, DEPTH], tree.nodes[node, LINE], tree.nodes[node, PRIOR]
    given, gaps, kept, sums = batch.waiting[depth - 1], batch.gaps[depth - 1], batch.waiting[depth], batch.gaps[depth]
    least, most, limits = batch.limits[_LEAST], batch.limits[_MOST], batch.limits[_LIMIT]
    worst, best, place, count = tree.low[node, -1], tree.high[node, -1], tree.places[line], 0
    cells = batch.cells[place] if place >= 0 else limits
    above, below = (batch.factors[0, place], batch.factors[1, place]) if place >= 0 else (0.0, 0.0)
    low, high = tree.low[node, line], tree.high[node, line]
    length = np.int64(given[-1])
    while first >= 0 and length and first + given[length - 1] >= tree.nodes[node, STOP]:
        length -= 1
    for position in range(np.uint64(length)):
        at = given[position]
        gap = _gap_to(cells[at], low, high, above, below, power)
        if prior >= 0 and power:  # this line has been counted once, up to a larger box
            gap -= _gap_to(cells[at], tree.low[prior, line], tree.high[prior, line], above, below, power)
        gap = gaps[position] + gap if power else gap
        kept[np.uint64(count)], sums[np.uint64(count)] = at, gap
        count += (gap <= limits[at]) & ((worst < least[at]) | (best > most[at]))
    kept[-1] = count


@inlined
def _in_windows(tree: Tree, batch: Batch, has_gaps: bool, leaf: int, at: int) -> int:
    """Put in `words` the leaf's points that may be neighbours by their bins. Returns which of the words have any."""
    bitmaps, window, width = tree.bitmaps, batch.windows[at], len(tree.lines)
    base = (len(tree.points) - 1) * SETS * LANES
    alive = load(bitmaps, leaf, base + LANES * BINS) - load(bitmaps, leaf, base + LANES * window[2 * width + 1])
    alive, place = alive + load(bitmaps, leaf, base + LANES * window[2 * width]), 0
    while place < width and alive != 0:
        for each in range(np.uint64(place), np.uint64(min(width, place + _BITMAP_RUN))):
            base, pair = tree.lines[each] * (SETS * LANES), each + each
            within = load(bitmaps, leaf, base + LANES * window[pair + np.uint64(1)])
            within = within - load(bitmaps, leaf, base + LANES * window[pair])
            alive = alive & (within | load(bitmaps, leaf, base + LANES * UNKNOWN) if has_gaps else within)
        place += _BITMAP_RUN
    store(batch.words, 0, 0, alive)
    return alive != 0


@inlined
def _within_limit(tree: Tree, batch: Batch, power: int, at: int, start: int, alive: int) -> int:
    """Which of the `alive` among 8 points from `start` the query objects to, and may be neighbours by their floats."""
    decisions, total, place = load(tree.points, len(tree.points) - 1, start), splat(0.0), 0
    alive &= (decisions < batch.limits[_LEAST, at]) | (decisions > batch.limits[_MOST, at])
    while alive and place < len(tree.lines):
        for each in range(place, min(len(tree.lines), place + _FLOAT_RUN)):
            difference = splat(batch.cells[each, at]) - load(tree.points, tree.lines[each], start)
            gap = larger(difference * batch.factors[1, each], larger(difference * batch.factors[0, each], 0.0))
            total = larger(gap, total) if power == 0 else total + (gap * gap if power == 2 else gap)
        alive &= total <= batch.limits[_LIMIT, at]
        place += _FLOAT_RUN
    return alive


@inlined
def _meet(
    tree: Tree,
    values: np.ndarray,
    metric: Metric,
    request: Request,
    excuses: Excuses,
    batch: Batch,
    at: int,
    query: int,
    other: int,
) -> int:
    """Judge one pair exactly, and note it if it offends. Returns the steps taken."""
    x, y = (other, query) if request.mirrored else (query, other)
    reach, steps = batch.limits[_REACH, at], len(tree.lines)
    excuses_inseparable = request.only_separable or len(excuses.earlier)
    if excuses_inseparable and not any_separates(values, metric, x, y):
        return steps
    if len(excuses.met):
        is_excused, scanned = _is_excused(excuses, values, metric, query, values[-1, other])
        steps += scanned
        if is_excused:
            return steps
    if len(request.nearest):
        apart = distance(values, metric, tree.attributes, x, y)
        if apart < reach:
            batch.found[at, 0], batch.counts[at], request.nearest[query] = other, 1, apart
            _aim(tree, batch, metric.power, at, apart if apart else -1.0)
    elif is_close(values, metric, reach, tree.attributes, x, y):
        batch.found[at, batch.counts[at]] = other
        batch.counts[at] += 1
        if batch.counts[at] == request.each:
            batch.limits[_LIMIT, at] = -1.0
    return steps


@kernel
def search(
    tree: Tree,
    values: np.ndarray,
    metric: Metric,
    request: Request,
    excuses: Excuses,
    queries: np.ndarray,
    batch: Batch,
    node: int,
    position: int,
    budget: int,
) -> tuple[int, int, int]:
    """Find for each query the rows that it is not separated from, in the tree's order.

    Passed over are those with a decision that it accepts or excuses. It goes on from a node, and at a leaf from a
    position among the queries there, until the `budget` is spent. Returns the next node and position, and the steps.
    """
    nodes, width, limits, steps = tree.nodes, len(tree.lines), batch.limits[_LIMIT], 0
    is_flat, has_gaps, per_test = not len(tree.bitmaps), False, min(width, _BITMAP_RUN) + 8
    per_float_test = per_test * (_UNCACHED if tree.points.size > _CACHED_CELLS and not is_flat else 1)
    for line in tree.lines[: 0 if is_flat else width]:
        has_gaps |= tree.low[0, line] == -np.inf
    if node == 0 and position == 0:
        _begin(tree, values, metric, request.mirrored, queries, batch)
        steps = 6 * (width + 2) * len(queries)
    while node < len(nodes):
        waiting, leaf = batch.waiting[nodes[node, DEPTH]], nodes[node, NUMBER]
        if position == 0:
            steps += 3 * batch.waiting[nodes[node, DEPTH] - 1, -1] + 10
            _narrow(tree, batch, metric.power, request.first, node)
        count, start, stop = waiting[-1] if leaf >= 0 else 0, nodes[node, START], nodes[node, STOP]
        while position < count:
            at, position, steps = int(waiting[position]), position + 1, steps + per_test
            words, unread = (0, start) if is_flat else (_in_windows(tree, batch, has_gaps, leaf, at), stop)
            while (words or unread < stop) and limits[at] >= 0:
                if is_flat:
                    first, near, unread = unread, -1 if stop - unread >= 64 else (1 << stop - unread) - 1, unread + 64
                else:
                    first, near = start + 64 * lowest_bit(words), batch.words[0, lowest_bit(words)]
                    words &= words - 1
                while near and limits[at] >= 0:
                    part = lowest_bit(near) & -LANES
                    alive = _within_limit(tree, batch, metric.power, at, first + part, near >> part)
                    near, steps = near & ~(255 << part), steps + per_float_test
                    while alive and limits[at] >= 0:
                        other = tree.rows[first + part + lowest_bit(alive)]
                        alive &= alive - 1
                        steps += _meet(tree, values, metric, request, excuses, batch, at, queries[at], other)
            if steps > budget and position < count:
                return node, position, steps
        node, position = node + 1 if waiting[-1] else nodes[node, SKIP], 0
        if steps > budget:
            break
    return node, position, steps


@kernel
def write_pairs(
    queries: np.ndarray, found: np.ndarray, counts: np.ndarray, at: int, pairs: np.ndarray
) -> tuple[int, int]:
    """From query `at` on, pair each with its rows while they fit. Returns the next query, and how many pairs."""
    count = 0
    while at < len(queries) and count + counts[at] <= len(pairs):
        for other in found[at, : counts[at]]:
            pairs[count, 0], pairs[count, 1] = queries[at], other
            count += 1
        at += 1
    return at, count
