"""A loss that adds up over the *blocks* of a set: the largest groups of rows that are equal on it.

Adding an attribute only splits blocks, and a block of one class stays so. So the loss of a superset is found by
refining the impure blocks of a subset, which soon hold few rows. The kernels work on *entries*: rows that are equal on
every attribute and have one class. Each block keeps its entries in order of class, so that counting them takes no
table.

`members` lists the entries of the impure blocks, block by block. The first of each is stored as its complement, which
is negative.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.model import bits
from solverred.model.effort import CALL

ENTROPY, GINI, ERRORS, LOST_ROWS = range(4)
"""The kinds of impurity. The last counts every row of an impure block."""
ENTRY = 3
"""The effort of one entry's part in the impurity, or of sorting it into its new block."""
_JOINT_CODES = 4096
"""Several attributes split blocks at once, if they have at most so many joint codes. More would miss the cache."""
_NEVER = np.iinfo(np.int64).max
_STEPS = 5e7
"""The most effort between two checkpoints."""

# `tallies` has a line per code, with these cells. They hold only while `_BLOCK` names the block in hand. The last line
# counts the blocks that were ever begun, so that no line needs clearing.
_BLOCK, _CLASS, _ROWS, _RUN, _FOLDED, _IMPURITY, _PLACE, _MET = range(8)
_LENGTH, _MIXED = _ROWS, _FOLDED


class Entries(NamedTuple):
    codes: np.ndarray
    """A line per attribute."""
    classes: np.ndarray
    """In rising order."""
    weights: np.ndarray
    kind: int
    unit: int
    """The points for an impurity of 1 in one row."""
    bits: np.ndarray
    """For each count k, the points for k log₂ k."""


def new_tallies(codes: int) -> np.ndarray:
    return np.zeros((codes + 1, _MET + 1), np.int64)


@inlined
def _summed(
    kind: int, entries: Entries, codes: np.ndarray, members: np.ndarray, enough: int, tallies: np.ndarray
) -> tuple[int, int]:
    """The loop has no branch that depends on the data, since blocks are short and a wrong guess costs many entries."""
    block, total, read = tallies[-1, _BLOCK], 0, 0
    for member in members:
        block += member < 0
        entry = np.uint32(member ^ member >> 31)
        code, label, weight = codes[entry], entries.classes[entry], entries.weights[entry]
        known = -np.int64(tallies[code, _BLOCK] == block)
        goes_on = -np.int64(tallies[code, _CLASS] == label)
        rows, folded = (tallies[code, _ROWS] & known) + weight, tallies[code, _FOLDED] & known
        before = tallies[code, _RUN] & known & goes_on
        run = before + weight
        if kind == LOST_ROWS:
            folded |= known & ~goes_on
            impurity = rows & folded
        elif kind == ERRORS:
            folded = max(folded, run)
            impurity = rows - folded
        elif kind == GINI:
            folded += run * run - before * before
            impurity = int((rows * rows - folded) / rows * entries.unit)
        else:
            folded += entries.bits[np.uint64(run)] - entries.bits[np.uint64(before)]
            impurity = entries.bits[np.uint64(rows)] - folded
        total += impurity - (tallies[code, _IMPURITY] & known)
        tallies[code, _BLOCK], tallies[code, _CLASS], tallies[code, _ROWS] = block, label, rows
        tallies[code, _RUN], tallies[code, _FOLDED], tallies[code, _IMPURITY] = run, folded, impurity
        read += 1
        if total > enough:
            break
    tallies[-1, _BLOCK] = block
    return total, read


@kernel
def impurity_after(
    entries: Entries, codes: np.ndarray, members: np.ndarray, enough: int, tallies: np.ndarray
) -> tuple[int, int]:
    """The impurity that splitting these blocks by `codes` leaves, and how many entries were read.

    A row never lowers a block's impurity, so it stops as soon as that is more than `enough`.
    """
    if entries.kind == ENTROPY:  # a constant kind gives each its own loop
        return _summed(ENTROPY, entries, codes, members, enough, tallies)
    if entries.kind == LOST_ROWS:
        return _summed(LOST_ROWS, entries, codes, members, enough, tallies)
    return _summed(entries.kind, entries, codes, members, enough, tallies)


@kernel
def split(
    entries: Entries, codes: np.ndarray, members: np.ndarray, least: int, parts: np.ndarray, tallies: np.ndarray
) -> tuple[int, int]:
    """Split blocks by `codes`, until `least` entries are read, and write the impure parts.

    Returns how many entries were read and written. `parts` needs one cell more than `members`.
    """
    start = written = 0
    while start < min(least, len(members)):
        stop, met, block = start, 0, tallies[-1, _BLOCK] + 1
        tallies[-1, _BLOCK] = block
        while stop < len(members) and (stop == start or members[stop] >= 0):
            entry = np.uint32(members[stop] ^ members[stop] >> 31)
            code, label = codes[entry], entries.classes[entry]
            known = -np.int64(tallies[code, _BLOCK] == block)
            tallies[code, _MIXED] = (tallies[code, _MIXED] | (tallies[code, _CLASS] != label)) & known
            tallies[code, _LENGTH] = (tallies[code, _LENGTH] & known) + 1
            tallies[code, _BLOCK], tallies[code, _CLASS], tallies[met, _MET] = block, label, code
            met += 1 + int(known)
            stop += 1
        first = written
        for at in range(met):
            code = tallies[at, _MET]
            # The entries of pure parts all go to the spare cell.
            tallies[code, _PLACE], tallies[code, _RUN] = written if tallies[code, _MIXED] else len(parts) - 1, -1
            written += tallies[code, _LENGTH] * tallies[code, _MIXED]
        for at in range(start, stop if written > first else start):
            entry = np.uint32(members[at] ^ members[at] >> 31)
            code = codes[entry]
            parts[np.uint64(tallies[code, _PLACE])] = entry ^ tallies[code, _RUN]
            tallies[code, _PLACE] += tallies[code, _MIXED]
            tallies[code, _RUN] = 0
        start = stop
    return start, written


@kernel
def _try_lines(
    entries: Entries,
    members: np.ndarray,
    orders: np.ndarray,
    limit: int,
    budget: float,
    work: np.ndarray,
    tallies: np.ndarray,
    impurities: np.ndarray,
) -> tuple[int, int]:
    """Returns how many lines were done, and the effort."""
    line = steps = 0
    while line < len(orders) and steps < budget:
        count, source, side = len(members), members, 0
        for at in range(orders.shape[1]):
            codes = entries.codes[orders[line, at]]
            impurities[line, at], read = impurity_after(entries, codes, source[:count], limit, tallies)
            steps += ENTRY * read + 10
            if impurities[line, at] > limit:
                steps += 2 * ENTRY * count
                count = split(entries, codes, source[:count], count, work[side], tallies)[1]
                source, side = work[side], 1 - side
        line += 1
    return line, steps


@kernel
def _join_codes(
    entries: Entries, attributes: np.ndarray, radices: np.ndarray, members: np.ndarray, joint: np.ndarray
) -> int:
    """Give the members one code for the first few attributes. Returns how many."""
    count, codes = 0, 1
    while count < len(attributes) and (count == 0 or codes * radices[attributes[count]] <= _JOINT_CODES):
        count, codes = count + 1, codes * radices[attributes[count]]
    for member in members:
        entry, code = np.uint32(member ^ member >> 31), 0
        for attribute in attributes[:count]:
            code = code * radices[np.uint64(attribute)] + entries.codes[np.uint64(attribute), entry]
        joint[entry] = code
    return count


class Partition(NamedTuple):
    """The impure blocks of the set `chosen`."""

    chosen: int
    members: np.ndarray
    impurity: int


class Blocks:
    """The impurity of sets of attributes, in whole points."""

    def __init__(self, codes: np.ndarray, classes: np.ndarray, weights: np.ndarray, kind: int, unit: int = 1) -> None:
        """`classes` must be in rising order."""
        counts = np.arange(weights.sum() + 1 if kind == ENTROPY else 1)
        weighed = np.round(counts * np.log2(np.maximum(counts, 1)) * unit).astype(np.int64)
        self.entries = Entries(codes, classes.astype(np.int32), weights.astype(np.int32), kind, unit, weighed)
        self.width, self.effort = len(codes), 0.0
        self._radices = codes.max(axis=1, initial=0).astype(np.int64) + 1
        self.code_count = int(self._radices.max(initial=1))
        self._work = np.empty((2, len(classes) + 1), np.int32)
        self._tallies = new_tallies(max(self.code_count, _JOINT_CODES))

    @property
    def pair_points(self) -> int:
        """The impurity of two rows of two classes."""
        unit = self.entries.unit
        return {ENTROPY: 2 * unit, GINI: unit, ERRORS: 1, LOST_ROWS: 2}[self.entries.kind]

    @cached_property
    def root(self) -> Partition:
        return self._split(0, np.append(~0, np.arange(1, len(self.entries.classes))).astype(np.int32), [])

    def refined(self, chosen: int, within: Any = None) -> Partition:
        """`within` may be the partition of a subset."""
        within = within or self.root
        attributes = bits.members(chosen & ~within.chosen)
        return self._split(chosen, within.members, attributes) if attributes else within

    def _split(self, chosen: int, members: np.ndarray, attributes: list[int]) -> Partition:
        left, (codes, parts) = np.array(attributes, np.int64), self._work
        while True:
            checkpoint()
            count = _join_codes(self.entries, left, self._radices, members, codes)
            self.effort += CALL + (3 * ENTRY + count) * len(members)
            left = left[count:]
            impurity = 0 if len(left) else impurity_after(self.entries, codes, members, _NEVER, self._tallies)[0]
            members = parts[: split(self.entries, codes, members, len(members), parts, self._tallies)[1]].copy()
            if not (len(left) and len(members)):
                return Partition(chosen, members, impurity)

    def tried(self, within: Partition, orders: np.ndarray, limit: int, budget: float) -> np.ndarray:
        """For each line of `orders`, add each attribute in turn that leaves an impurity above `limit`.

        Returns what each left or would have, which is exact only up to the limit. No line is begun past the `budget`.
        """
        checkpoint()
        impurities = np.empty(orders.shape, np.int64)
        scratch = self._work, self._tallies, impurities
        lines, steps = _try_lines(self.entries, within.members, orders, limit, budget, *scratch)
        self.effort += CALL + steps
        return impurities[:lines]

    def with_each(self, within: Partition, attributes: np.ndarray) -> np.ndarray:
        """The impurity that each attribute would leave, if it alone were added."""
        found = np.empty(0, np.int64)
        while len(found) < len(attributes):
            found = np.append(found, self.tried(within, attributes[len(found) :, None], _NEVER, _STEPS))
        return found
