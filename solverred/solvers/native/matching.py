"""A quick test that two more attributes leave too much impurity, from a matching within the blocks.

A pair of entries of two classes that stays in one block makes it impure by a known amount, and the amounts of disjoint
pairs add up. Each attribute gets a bit for each pair that it leaves together. So two attributes are tested by counting
the bits of an AND.
"""

from __future__ import annotations

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import lowest_bit, popcount
from solverred.model.blocks import Entries

_PAIRS_PER_FATAL = 16
"""So many pairs are matched for each that must stay together to rule out a set."""
_MOST_WORDS = 64


def words_for(fatal: int) -> int:
    """Zero where even a long matching could rule out little."""
    return min(-(-fatal * _PAIRS_PER_FATAL // 64), _MOST_WORDS) if 4 * fatal < 64 * _MOST_WORDS else 0


@kernel
def match(
    entries: Entries,
    attributes: np.ndarray,
    members: np.ndarray,
    candidates: np.ndarray,
    pairs: np.ndarray,
    together: np.ndarray,
) -> int:
    """Fill the candidates' lines of `together`. Returns the effort."""
    count = start = 0
    while start < len(members) and count < len(pairs):
        stop = start + 1
        while stop < len(members) and members[stop] >= 0:
            stop += 1
        half = (stop - start + 1) // 2  # a block is in order of class, so its halves differ most
        for at in range(start, min(stop - half, start + len(pairs) - count)):
            one, other = members[at] ^ members[at] >> 31, members[at + half]
            pairs[count, 0], pairs[count, 1] = one, other
            count += (
                entries.classes[one] != entries.classes[other] and min(entries.weights[one], entries.weights[other]) > 0
            )
        start = stop
    steps = start
    for w in range(len(candidates)):
        rest = candidates[w]
        while rest:
            attribute = 64 * w + lowest_bit(rest)
            codes = entries.codes[attributes[attribute]]
            for word in range(together.shape[1]):
                flags = 0
                for at in range(64 * word, min(64 * word + 64, count)):
                    flags += flags + (codes[pairs[at, 0]] == codes[pairs[at, 1]])
                together[attribute, word] = flags
            steps += count
            rest &= rest - 1
    return steps


@inlined
def is_fatal(together: np.ndarray, one: int, other: int, fatal: int) -> bool:
    count = 0
    for word in range(together.shape[1]):
        count += popcount(together[one, word] & together[other, word])
    return count >= fatal


@inlined
def strike_partners(together: np.ndarray, attribute: int, fatal: int, candidates: np.ndarray) -> int:
    """Drop the candidates that fail together with `attribute`. Returns the effort."""
    steps = 0
    for w in range(len(candidates)):
        rest, failing = candidates[w], 0
        while rest:
            failing |= rest & -rest & -np.int64(is_fatal(together, attribute, 64 * w + lowest_bit(rest), fatal))
            steps += 1 + together.shape[1] // 2
            rest &= rest - 1
        candidates[w] ^= failing
    return steps
