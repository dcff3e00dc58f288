"""The entropy, Gini index or errors that a set of attributes leaves in its blocks of equal rows.

Adding an attribute only splits blocks, and a block of one class stays so. So the blocks of a superset are found by
refining the impure blocks of a subset, which soon hold few rows. The kernel works on *entries*: the rows of one object
that have one decision. Each block keeps its entries in order of decision, so that counting classes takes no table.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from solverred.common.clock import checkpoint
from solverred.common.wording import counted
from solverred.kernels.jit import inlined, kernel
from solverred.model import bits
from solverred.model.effort import CALL
from solverred.oracles.arrays import count_alike
from solverred.oracles.graded import SummedGrade, random_orders
from solverred.oracles.partition.measure import PartitionMeasure
from solverred.oracles.partition.simplified import SimplifiedTable
from solverred.oracles.protocols import TIE

_ENTROPY, _GINI, _ERRORS = range(3)
_KINDS = {"entropy": _ENTROPY, "gini": _GINI, "errors": _ERRORS}
_FINEST = 40
"""A row's impurity is counted in steps of 2⁻⁴⁰, far below a tie, or as finely as lets all rows add up in a word."""
_ENTRY = 6
"""The effort of sorting one entry into its new block."""
_GROWING = 1e6
"""The effort of growing one failing set in several ways: about what a solver spends on taking in their clauses."""
_STEPS = 5e7
"""The most effort between two checkpoints."""

# The kernel's `tallies` has a cell per code in each of these lines.
_LENGTH, _ROWS, _CLASS, _RUN, _FOLDED, _PLACE, _MET = range(7)


class _Entries(NamedTuple):
    codes: np.ndarray
    """A line per attribute."""
    decisions: np.ndarray
    weights: np.ndarray
    kind: int
    unit: int
    """The points for an impurity of 1 in one row."""
    bits: np.ndarray
    """For each count k, the points for k log₂ k."""


class _Blocks(NamedTuple):
    """The impure blocks of the set `chosen`."""

    chosen: int
    members: np.ndarray
    """Their entries, block by block. The first of each block is stored as its complement, which is negative."""
    impurity: int


@inlined
def _fold(entries: _Entries, folded: int, count: int) -> int:
    """Take one more class's count into what a block's impurity is computed from."""
    if entries.kind == _ENTROPY:
        return folded + entries.bits[count]
    return folded + count * count if entries.kind == _GINI else max(folded, count)


@inlined
def _impurity(entries: _Entries, folded: int, rows: int) -> int:
    if entries.kind == _ENTROPY:
        return entries.bits[rows] - folded
    return int((rows * rows - folded) / rows * entries.unit) if entries.kind == _GINI else rows - folded


@inlined
def _split(
    entries: _Entries, attribute: int, members: np.ndarray, count: int, parts: np.ndarray, tallies: np.ndarray
) -> tuple[int, int]:
    """Split each block by an attribute, and write the impure parts. Returns their entries' number and impurity."""
    codes, start, written, total = entries.codes[attribute], 0, 0, 0
    while start < count:
        stop, met = start, 0
        while stop < count and (stop == start or members[stop] >= 0):
            entry = np.uint32(~members[stop] if stop == start else members[stop])
            code, decision = codes[entry], entries.decisions[entry]
            if tallies[_LENGTH, code] == 0:
                tallies[_ROWS, code], tallies[_RUN, code], tallies[_FOLDED, code] = 0, 0, 0
                tallies[_CLASS, code], tallies[_MET, met] = decision, code
                met += 1
            elif tallies[_CLASS, code] != decision:
                tallies[_FOLDED, code] = _fold(entries, tallies[_FOLDED, code], tallies[_RUN, code])
                tallies[_CLASS, code], tallies[_RUN, code] = decision, 0
            tallies[_LENGTH, code] += 1
            tallies[_ROWS, code] += entries.weights[entry]
            tallies[_RUN, code] += entries.weights[entry]
            stop += 1
        first = written
        for code in tallies[_MET, :met]:
            rows, run = tallies[_ROWS, code], tallies[_RUN, code]
            tallies[_PLACE, code] = written if run < rows else -1
            if run < rows:
                total += _impurity(entries, _fold(entries, tallies[_FOLDED, code], run), rows)
                written += tallies[_LENGTH, code]
        for at in range(start, stop if written > first else start):
            entry = np.uint32(~members[at] if at == start else members[at])
            place = tallies[_PLACE, codes[entry]]
            if place >= 0:
                parts[place], tallies[_PLACE, codes[entry]] = entry, place + 1
        for code in tallies[_MET, :met]:
            if tallies[_PLACE, code] >= 0:
                head = tallies[_PLACE, code] - tallies[_LENGTH, code]
                parts[head] = ~parts[head]
            tallies[_LENGTH, code] = 0
        start = stop
    return written, total


@kernel
def _refine(
    entries: _Entries,
    members: np.ndarray,
    orders: np.ndarray,
    limit: int,
    budget: float,
    work: np.ndarray,
    tallies: np.ndarray,
    impurities: np.ndarray,
) -> tuple[int, int, int]:
    """For each line of `orders`, refine `members` by each attribute in turn that leaves an impurity above `limit`.

    `impurities` gets what each attribute left, or would have. `work[0]` gets the last line's blocks. No line is begun
    once the `budget` is spent. Returns how many lines were done, the number of those entries, and the effort.
    """
    line = count = steps = 0
    while line < len(orders) and steps < budget:
        count, source, side = len(members), members, 0
        for at in range(orders.shape[1]):
            written, impurities[line, at] = _split(entries, orders[line, at], source, count, work[side], tallies)
            steps += _ENTRY * count + 10
            if impurities[line, at] > limit:
                count, source, side = written, work[side], 1 - side
        for at in range(count if side == 0 else 0):
            work[0, at] = source[at]
        line += 1
    return line, count, steps


class ImpurityGrade(SummedGrade):
    """The points are the impurity that a set removes from the table, summed over the rows."""

    def __init__(self, table: SimplifiedTable, measure: str, weights: np.ndarray) -> None:
        """`weights` has, for one row of each entry, the number of its rows."""
        self._measure, self._rows, self.width = measure, table.rows.count, table.width
        kind, rows = _KINDS[measure], np.flatnonzero(weights)
        rows = rows[table.decisions[rows].argsort(kind="stable")]
        objects, weights = table.object_of[rows], weights[rows]
        # A constant attribute after the others lets the kernel measure the table as one block.
        codes = np.pad(table.codes(objects, list(range(self.width))), ((0, 1), (0, 0)))
        unit = 1 << min(_FINEST, 61 - (self._rows * self._rows.bit_length()).bit_length()) * (kind != _ERRORS)
        counts = np.arange(self._rows + 1 if kind == _ENTROPY else 1)
        weighed = np.round(counts * np.log2(np.maximum(counts, 1)) * unit).astype(np.int64)
        self._entries = _Entries(codes, table.decisions[rows], weights, kind, unit, weighed)
        self._work, self._tallies = np.empty((2, len(rows)), np.int32), np.zeros((7, int(codes.max()) + 1), np.int64)
        self.call_cost, self.tie = 2 * CALL + 4 * _ENTRY * len(rows), int(TIE * self._rows * unit)
        undivided = np.append(~0, np.arange(1, len(rows))).astype(np.int32)
        self._root = self._refined(_Blocks(0, undivided, 0), 1 << self.width)
        self._least = self._refined(self._root, (1 << self.width) - 1).impurity
        self.best, self.whole = max(self._root.impurity - self._least, 0), np.array([self._root.impurity])
        most = np.zeros(table.count, np.int64)
        np.maximum.at(most, objects, weights)
        self._has_tied_votes = np.count_nonzero(weights == most[objects]) > np.count_nonzero(most)

    def _tried(self, blocks: _Blocks, orders: np.ndarray, limit: int, budget: float) -> tuple[np.ndarray, int]:
        checkpoint()
        impurities = np.empty(orders.shape, np.int64)
        scratch = self._work, self._tallies, impurities
        lines, count, steps = _refine(self._entries, blocks.members, orders, limit, budget, *scratch)
        self.effort += CALL + steps
        return impurities[:lines], count

    def _refined(self, blocks: _Blocks, chosen: int) -> _Blocks:
        attributes = bits.members(chosen & ~blocks.chosen)
        while attributes and len(blocks.members):
            batch = 1 + int(_STEPS / (_ENTRY * len(blocks.members)))
            impurities, count = self._tried(blocks, np.array([attributes[:batch]]), -1, _STEPS)
            blocks, attributes = (
                _Blocks(chosen, self._work[0, :count].copy(), int(impurities[0, -1])),
                attributes[batch:],
            )
        return blocks

    def _with_each(self, blocks: _Blocks, attributes: np.ndarray) -> np.ndarray:
        """The impurity that each attribute would leave, if it alone were added."""
        found = np.empty(0, np.int64)
        while len(found) < len(attributes):
            found = np.append(found, self._tried(blocks, attributes[len(found) :, None], -1, _STEPS)[0])
        return found

    def loss(self, chosen: int, among: Any = None) -> tuple[int, Any]:
        blocks = self._refined(among or self._root, chosen)
        return min(max(blocks.impurity - self._least, 0), self.best), blocks

    def gains(self, chosen: int, offered: list[int]) -> np.ndarray:
        blocks = self._refined(self._root, chosen)
        return blocks.impurity - self._with_each(blocks, np.array(offered, np.int64))

    def within(self, chosen: int, offered: list[int], allowed: int) -> np.ndarray:
        return self._with_each(self._refined(self._root, chosen), np.array(offered, np.int64)) <= self._least + allowed

    def failing_supersets(self, chosen: int, allowed: int, random: np.random.Generator) -> np.ndarray:
        blocks, limit = self._refined(self._root, chosen), self._least + allowed
        given = bits.to_flags(bits.to_words([chosen], self.width), self.width)
        if blocks.impurity <= limit:
            return given[:0]
        others = np.flatnonzero(~given[0])
        orders = random_orders(others[self._with_each(blocks, others) > limit], random)
        joined = self._tried(blocks, orders, limit, _GROWING)[0] > limit
        failing = given.repeat(len(joined), axis=0)
        np.put_along_axis(failing, orders[: len(joined)], joined, axis=1)
        return failing

    def impurity(self, points: int) -> float:
        return (self._root.impurity - points) / (self._entries.unit * self._rows)

    def allowance(self, epsilon: float) -> int | None:
        allowed = int(epsilon * self.best + TIE * self._rows * self._entries.unit)
        return allowed if allowed or self._has_tied_votes else None

    def in_words(self, points: int) -> str:
        if self._measure == "errors":
            return counted(self._root.impurity - points, "error")
        return f"{'a Gini index' if self._measure == 'gini' else 'an entropy'} of {self.impurity(points):.4f}"


class ImpurityMeasure(PartitionMeasure):
    def __init__(self, table: SimplifiedTable, measure: str) -> None:
        super().__init__(table)
        self._measure = measure

    def positive(self, chosen: int) -> np.ndarray:
        return self._in_decisive_blocks(chosen)  # under a vote, a row may leave the positive region and fare no worse

    def grade(self, among: np.ndarray | None = None) -> ImpurityGrade | None:
        # The impurity of some rows may rise when their blocks are split, so it is no grade of theirs.
        return ImpurityGrade(self.table, self._measure, self.row_weights()) if among is None else None

    def outvoted(self, chosen: int) -> np.ndarray | None:
        """A tied vote goes to the class that comes first in the block."""
        if self._measure != "errors":
            return None
        table, outvoted = self.table, np.zeros(self.table.size, bool)
        rows, blocks = table.blocks(chosen)
        decisions, winners = table.decisions[rows], np.zeros(table.count, np.int32)
        order = np.lexsort((-count_alike(blocks, decisions), blocks))
        leaders = order[np.diff(blocks[order], prepend=-1) > 0]
        winners[blocks[leaders]] = decisions[leaders]
        outvoted[rows] = decisions != winners[blocks]
        return outvoted
