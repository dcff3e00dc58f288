"""A quick test that a set loses too many rows, from each row's 64 hardest clauses.

A row is lost if the set misses one of its clauses. Each attribute has a word per row, with a bit for each clause that
it misses. So the AND of a set's words is not zero just for the rows that it is seen to lose, and one vector tests eight
rows. The rows that are lost most easily come first, which lets most sets fall within the first few vectors.

Under an impurity, a cluster of rows takes the place of a row.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, across_sum, load, lowest_bit, splat, store, where
from solverred.model import bits
from solverred.model.presolve import Residual
from solverred.model.requirements import Requirements

CLAUSES_PER_ROW = 64
STRIDE = 4 * LANES
"""So many rows are tested between two looks at the total."""
_MOST_WORDS = 1 << 22
"""Rows beyond 32 MB are left out, which only lets more sets through."""
_TYPICAL_SIZE = 6
"""Rows are ordered by how likely a random set of so many attributes is to lose them."""


class Sieve(NamedTuple):
    missed: np.ndarray
    """A line per attribute, and last one with every clause. `within` a residual, a line per suffix comes between."""
    weights: np.ndarray
    """One line."""

    @classmethod
    def none(cls) -> Sieve:
        return cls(bits.aligned(1, 0), bits.aligned(1, 0))

    @classmethod
    def of(cls, members: Iterable[Requirements], weights: np.ndarray, width: int) -> Sieve:
        """`members` has the clauses of each row together, with the row as their first witness."""
        lines, owners, odds = [], [], []
        for block in members:
            checkpoint()
            rows, words = block.witnesses[:, 0], np.ascontiguousarray(block.body)
            starts = np.flatnonzero(np.diff(rows, prepend=-1))
            lines.append(np.zeros((len(starts), width + 1), np.int64))
            _transpose(words, np.append(starts, len(rows)), lines[-1])
            owners.append(rows[starts])
            missing = 256 - 256 * bits.sizes_of(words).astype(np.int64) // width  # whole, so every machine sorts alike
            odds.append(np.add.reduceat(missing**_TYPICAL_SIZE, starts) if len(starts) else starts)
            if 2 * width * sum(map(len, owners)) > _MOST_WORDS:
                break
        if not sum(map(len, owners)):
            return cls.none()
        rows, first = np.unique(np.concatenate(owners), return_index=True)  # a row may go on in a later block
        order = (-np.concatenate(odds)[first]).argsort(kind="stable")
        return cls(np.concatenate(lines)[first[order]].T, weights[None, rows[order]])

    def within(self, residual: Residual) -> Sieve:
        """On the local numbers, as the kernels take it."""
        width, count = residual.width, self.weights.shape[1]
        if not count:
            return self
        sieve = Sieve(*(bits.aligned(height, count + -count % STRIDE) for height in (2 * width + 1, 1)))
        sieve.missed[:, count:] = sieve.weights[:, count:] = 0
        sieve.missed[:width, :count], sieve.weights[:, :count] = self.missed[residual.attributes], self.weights
        sieve.missed[-1, :count] = np.bitwise_and.reduce(self.missed[[*bits.members(residual.forced), -1]])
        np.bitwise_and.accumulate(sieve.missed[:width][::-1], axis=0, out=sieve.missed[width:-1][::-1])
        return sieve


@kernel
def _transpose(clauses: np.ndarray, starts: np.ndarray, lines: np.ndarray) -> None:
    width = lines.shape[1] - 1
    for row in range(len(lines)):
        count = min(starts[row + 1] - starts[row], CLAUSES_PER_ROW)
        for at in range(count):
            lines[row, width] |= 1 << at
            for w in range(clauses.shape[1]):
                rest = ~clauses[starts[row] + at, w] & (-1 if 64 * w + 64 <= width else (1 << (width & 63)) - 1)
                while rest:
                    lines[row, 64 * w + lowest_bit(rest)] |= 1 << at
                    rest &= rest - 1


@inlined
def narrow(sieve: Sieve, line: int, source: np.ndarray, above: int, target: np.ndarray, level: int, at: int) -> None:
    """For a stride of rows, keep the open clauses that `line` misses too."""
    for lane in range(at, at + STRIDE, LANES):
        store(target, level, lane, load(source, above, lane) & load(sieve.missed, line, lane))


@inlined
def lost_rows(sieve: Sieve, line: int, open_clauses: np.ndarray, level: int, at: int) -> int:
    """The weight, in a stride of rows, of those with an open clause that `line` misses too."""
    lost = splat(0)
    for lane in range(at, at + STRIDE, LANES):
        is_lost = (load(open_clauses, level, lane) & load(sieve.missed, line, lane)) != 0
        lost = lost + where(is_lost, load(sieve.weights, 0, lane), 0)
    return across_sum(lost)
