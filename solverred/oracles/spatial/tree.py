"""A k-d tree over the rows, with a bitmap index in each leaf.

In many dimensions a tree's cuts rule out little, so its leaves are large and must be quick to search. Each attribute is
rounded to a few bins, and a leaf keeps, for every bin, the set of its points below that bin. The points within reach of
a value are then the difference of two sets, which takes one vector operation for the whole leaf.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, across_least, across_most, larger, load, smaller, splat, store, where
from solverred.model import bits

LEAF = 64 * LANES
"""The most points in a leaf: one bit for each in a vector."""
BINS = 31
"""More bins would rule out a few more pairs, and push a leaf's bitmaps out of the fastest cache."""
UNKNOWN, SETS = BINS + 1, BINS + 2
"""A line's sets are those below each bin, all known points, and then the NaNs."""
_LEAST_SHARE = 8
"""A leaf holds one part in so many of what it could, at least, since its bitmaps take the same room anyway."""
_SAMPLE = 16
"""How many points choose a cut."""
_GRID_SAMPLE = 64
"""How many points set the range of a line's bins."""
_GAPPED = 0.5
"""A line with NaNs counts for so much in choosing a cut, since every query must visit those."""
_DEEPEST_CUT = 48
"""Below this depth nodes are simply halved, which bounds the lists that a search holds."""
_CELLS = 1 << 24
"""So many cells are moved between two checkpoints."""
START, STOP, SKIP, DEPTH, LINE, PRIOR, NUMBER = range(7)


class Tree(NamedTuple):
    points: np.ndarray
    """A line per attribute, then the decisions. It can be read 8 cells past the last point."""
    attributes: np.ndarray
    """Those that a search goes by."""
    lines: np.ndarray
    """The line of `points` for each of them."""
    places: np.ndarray
    """The reverse: per line, its position among `attributes`, or -1."""
    rows: np.ndarray
    nodes: np.ndarray
    """In preorder: the node's points from START to STOP, the node to SKIP to after its subtree, its DEPTH, the LINE on
    which it was cut off, the PRIOR node above it that was cut off on that line or else -1, and a leaf's NUMBER."""
    low: np.ndarray
    high: np.ndarray
    """Each node's box, with a column per line."""
    bitmaps: np.ndarray
    """Per leaf, `SETS` vectors for each line. A flat tree has none."""
    grid: np.ndarray
    """Per line, the origin and the scale of its bins."""
    classes: np.ndarray
    """Per bin of the decisions, the least and the greatest in it."""
    depth: int

    def only(self, lines: np.ndarray) -> Tree:
        """The same tree for a search by some of its lines. The cuts on the others then rule out nothing."""
        places = np.full(len(self.points), -1)
        places[lines] = np.arange(len(lines))
        return Tree(self.points, self.attributes[lines], lines, places, *self[4:])


def build(values: np.ndarray, attributes: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> Tree:
    """Index `rows` on `attributes`. The decisions are the last line of `values`; `weights` scale the spreads."""
    lines, order, least = np.append(attributes, len(values) - 1), rows.copy(), max(LEAF // _LEAST_SHARE, 1)
    nodes, pending = np.empty((2, 2 * len(rows) // least + 1, 7), np.int64)
    pending[0], state = (0, len(rows), 0, 1, len(attributes), -1, 0), np.array([1, 0, 0, 0])
    spare = np.empty((2, len(rows)), np.int32)
    while state[0]:
        checkpoint()
        _split(values, lines, weights, LEAF, least, _CELLS, order, spare, nodes, pending, state)
    _, count, leaves, depth = state.tolist()
    own, (low, high) = np.arange(len(lines)), np.empty((2, count, len(lines)))
    own[-1] = -1
    points, bitmaps = np.empty((len(lines), len(rows) + LANES)), bits.aligned(leaves, len(lines) * SETS * LANES)
    rounding = np.empty((2, len(lines))), np.empty((2, BINS))
    tree = Tree(points, attributes, own[:-1], own, order, nodes[:count], low, high, bitmaps, *rounding, depth)
    step = 1 + _CELLS // (len(rows) + LEAF)
    for first in range(0, len(lines), step):
        checkpoint()
        _fill(values, lines, first, min(first + step, len(lines)), tree)
    return tree


def flat(values: np.ndarray, attributes: np.ndarray, rows: np.ndarray) -> Tree:
    """The first rows of `values` as one leaf, copying nothing: for a single query that beats building a tree."""
    boxes = np.array([[-np.inf]]), np.array([[np.inf]])
    nodes, nothing = np.array([[0, len(rows), 1, 1, 0, -1, 0]]), np.empty((0, 0))
    no_bitmaps = np.empty((0, 0), np.int64)
    return Tree(values, attributes, attributes, np.array([-1]), rows, nodes, *boxes, no_bitmaps, nothing, nothing, 1)


@inlined
def _best_cut(values: np.ndarray, lines: np.ndarray, weights: np.ndarray, order: np.ndarray) -> tuple[int, float]:
    """The line on which a small sample spreads most, and the sample's mean there."""
    line, pivot, widest, step = 0, 0.0, -1.0, len(order) // _SAMPLE
    for tried in range(len(lines)):
        cells, weight = values[lines[tried]], weights[lines[tried]]
        total, finite, spread, is_whole = 0.0, 0, 0.0, True
        for at in range(_SAMPLE):
            value = cells[order[at * step]]
            is_whole &= value == value
            if abs(value) < np.inf:
                total, finite = total + value, finite + 1
        mean = total / max(finite, 1)
        for at in range(_SAMPLE):
            deviation = abs(cells[order[at * step]] - mean)
            spread += deviation if deviation < np.inf else 0.0
        spread *= weight if is_whole else weight * _GAPPED
        if spread > widest:
            line, pivot, widest = tried, mean, spread
    return line, pivot


@kernel
def _split(
    values: np.ndarray,
    lines: np.ndarray,
    weights: np.ndarray,
    most: int,
    least: int,
    budget: int,
    order: np.ndarray,
    spare: np.ndarray,
    nodes: np.ndarray,
    pending: np.ndarray,
    state: np.ndarray,
) -> None:
    """Cut each pending node into the points below a pivot, the others, and the NaNs, while it has over `most`.

    `state` has the numbers of pending nodes, nodes and leaves, and the depth. Until a node is filled, its SKIP is its
    parent.
    """
    steps = 0
    while state[0] and steps < budget:
        state[0] -= 1
        node, state[1] = state[1], state[1] + 1
        for field in range(nodes.shape[1]):
            nodes[node, field] = pending[state[0], field]
        start, stop, depth, above = nodes[node, START], nodes[node, STOP], nodes[node, DEPTH], nodes[node, SKIP]
        while above > 0 and nodes[above, LINE] != nodes[node, LINE]:
            above = nodes[above, SKIP]
        nodes[node, PRIOR], nodes[node, NUMBER], state[3] = above if above > 0 else -1, -1, max(state[3], depth)
        if stop - start <= most:
            nodes[node, NUMBER], state[2] = state[2], state[2] + 1
            continue
        line, pivot = _best_cut(values, lines, weights, order[start:stop])
        cells, middle, right, unknown = values[lines[line]], start, 0, 0
        for at in range(start, stop):
            row = order[at]
            value = cells[np.uint32(row)]
            order[middle], spare[0, right], spare[1, unknown] = row, row, row
            middle, right, unknown = middle + (value < pivot), right + (value >= pivot), unknown + (value != value)
        for at in range(right):
            order[middle + at] = spare[0, at]
        for at in range(unknown):
            order[middle + right + at] = spare[1, at]
        end = stop if min(unknown, middle - start, right) < least else stop - unknown
        if min(middle - start, end - middle) < least or depth > _DEEPEST_CUT:
            middle, end = (start + stop) // 2, stop
        for first, last in ((end, stop), (middle, end), (start, middle)):
            if first < last:
                child = pending[state[0]]
                child[START], child[STOP], child[SKIP], child[DEPTH], child[LINE] = first, last, node, depth + 1, line
                state[0] += 1
        steps += stop - start + _SAMPLE * len(lines)
    for node in range(state[1] - 1 if state[0] == 0 else -1, -1, -1):
        after = node + 1
        while after < state[1] and nodes[after, DEPTH] > nodes[node, DEPTH]:
            after = nodes[after, SKIP]
        nodes[node, SKIP] = after


@inlined
def bin_of(value: float, origin: float, scale: float) -> int:
    """Never falls as `value` rises, which is all that it needs to rule out pairs safely. A NaN has no bin."""
    return int(min(max((value - origin) * scale + 0.5, 0.0), BINS - 1.0))


@inlined
def _enclose(tree: Tree, line: int) -> None:
    nodes, low, high = tree.nodes, tree.low, tree.high
    for node in range(len(nodes) - 1, -1, -1):
        start, stop, child = nodes[node, START], nodes[node, STOP], node + 1
        least, most = np.inf, -np.inf
        if nodes[node, NUMBER] >= 0:
            lows, highs, unknown = splat(np.inf), splat(-np.inf), 0
            for at in range(start, stop, LANES):
                here, inside = load(tree.points, line, at), (1 << min(stop - at, LANES)) - 1
                lows, highs = where(inside, smaller(here, lows), lows), where(inside, larger(here, highs), highs)
                unknown |= inside & ~(here == here)
            least, most = (-np.inf, np.inf) if unknown else (across_least(lows), across_most(highs))
        while child < nodes[node, SKIP]:
            least, most, child = min(least, low[child, line]), max(most, high[child, line]), nodes[child, SKIP]
        low[node, line], high[node, line] = least, most


@inlined
def _lay_grid(tree: Tree, line: int) -> tuple[float, float]:
    """The decisions' bins span them all, so that a few classes get one each."""
    cells, is_decision = tree.points[line, : len(tree.rows)], line == len(tree.points) - 1
    least, most = (tree.low[0, line], tree.high[0, line]) if is_decision else (np.inf, -np.inf)
    for at in range(0, len(cells), 1 + len(cells) // _GRID_SAMPLE):
        if abs(cells[at]) < np.inf:
            least, most = min(least, cells[at]), max(most, cells[at])
    origin, scale = (least, (BINS - 1) / (most - least)) if 1e-300 < most - least < np.inf else (0.0, 1.0)
    tree.grid[0, line], tree.grid[1, line] = origin, scale
    if is_decision:
        for at in range(BINS):
            tree.classes[0, at], tree.classes[1, at] = np.inf, -np.inf
        for cell in cells:
            at = bin_of(cell, origin, scale)
            if cell < tree.classes[0, at]:
                tree.classes[0, at] = cell
            if cell > tree.classes[1, at]:
                tree.classes[1, at] = cell
    return origin, scale


@kernel
def _fill(values: np.ndarray, lines: np.ndarray, first: int, last: int, tree: Tree) -> None:
    """Write the points, the boxes and the bitmaps of the lines from `first` to before `last`."""
    nodes, bitmaps = tree.nodes, tree.bitmaps
    for line in range(first, last):
        cells, source, base = tree.points[line], values[lines[line]], line * SETS * LANES
        for at in range(len(tree.rows)):
            cells[at] = source[np.uint32(tree.rows[at])]
        _enclose(tree, line)
        origin, scale = _lay_grid(tree, line)
        for node in range(len(nodes)):
            leaf, own = nodes[node, NUMBER], cells[nodes[node, START] : nodes[node, STOP]]
            if leaf < 0:
                continue
            words = bitmaps[leaf]
            for at in range(SETS):
                store(bitmaps, leaf, base + LANES * at, 0)
            for at in range(len(own)):
                number = bin_of(own[at], origin, scale) + 1 if own[at] == own[at] else UNKNOWN
                words[np.uint64(base + LANES * number + (at >> 6))] |= 1 << (at & 63)
            below = splat(0)
            for at in range(1, UNKNOWN):
                below = below | load(bitmaps, leaf, base + LANES * at)
                store(bitmaps, leaf, base + LANES * at, below)
