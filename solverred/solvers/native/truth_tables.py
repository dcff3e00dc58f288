"""The last levels of MMCS at once: every subset of a few candidates is one bit of a truth table.

A subset is a number whose bits are the ranks of its candidates. The low 6 choose a bit of a word, the next 3 a lane,
and the others a vector. The one thing to compute is which subsets *miss* a list: they leave one of its clauses unhit.
A subset completes a reduct if it does not miss the open clauses, while each subset that is one smaller does, and if it
misses each chosen attribute's own clauses.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from solverred.kernels.jit import inlined
from solverred.kernels.simd import LANES, exchanged_1, exchanged_2, exchanged_4, load, lowest_bit, splat, store, where
from solverred.model import bits

MOST_CANDIDATES = 14
"""A table for so many takes 2 kB. One more candidate doubles the work, and spares under half of the tables."""
MOST_MINIMAL = 3432
"""No more subsets of so many can all be minimal (Sperner's theorem)."""
_BLOCK = 4 * LANES
"""The words that are worked on together. They fit in the registers of AVX2."""
_WITHIN = bits.from_flags(np.arange(64) & ~np.arange(64)[:, None] == 0).ravel()
"""For each subset of the first 6 candidates, the word of its own subsets."""
_HAVE_1, _HAVE_2, _HAVE_4 = 0xAA, 0xCC, 0xF0
"""The lanes whose number has the bit 1, 2 or 4."""


class Tables(NamedTuple):
    members: np.ndarray
    """The candidates, by rank."""
    runs: np.ndarray
    """Subsets of candidates that are neighbours in a word, so that one shift takes their bits from a clause."""
    lacked: np.ndarray
    """Per clause, the subset of all the candidates that it lacks."""
    seeds: np.ndarray
    """Those subsets, for one list. All zero between two uses."""
    missing: np.ndarray
    minimal: np.ndarray


def new_tables(most_clauses: int) -> Tables:
    tables = bits.aligned(3, 1 << MOST_CANDIDATES >> 6)
    tables[0] = 0
    members, runs = np.empty((2, MOST_CANDIDATES), np.int64)
    return Tables(members, runs, bits.aligned(1, most_clauses + 2 * LANES), tables[:1], tables[1:2], tables[2:])


@inlined
def _rank(planes: int, candidates: np.ndarray, tables: Tables) -> tuple[int, int]:
    """Returns how many candidates and runs there are."""
    count, runs = 0, 0
    for w in range(planes):
        rest, firsts = candidates[w], candidates[w] & ~(candidates[w] << 1)
        while rest:
            is_first = firsts & rest & -rest != 0
            runs += is_first
            tables.runs[runs - 1] = 1 << count | (0 if is_first else tables.runs[runs - 1])
            tables.members[count] = 64 * w + lowest_bit(rest)
            count, rest = count + 1, rest & rest - 1
    return count, runs


@inlined
def _find_lacked(work: np.ndarray, planes: int, lo: int, hi: int, words: int, runs: int, tables: Tables) -> None:
    """Where the table has room for more candidates, every clause lacks those, so no minimal subset holds one."""
    for at in range(lo, hi, 2 * LANES):
        first = second = splat(64 * words - 1)
        for number in range(runs):
            run = tables.runs[number]
            rank = lowest_bit(run)
            plane, shift = tables.members[rank] >> 6 if planes > 1 else 0, tables.members[rank] & 63
            first = first ^ load(work, plane, at) >> shift << rank & run
            second = second ^ load(work, plane, at + LANES) >> shift << rank & run
        store(tables.lacked, 0, at - lo, first)
        store(tables.lacked, 0, at - lo + LANES, second)


@inlined
def _take_seeds(seeds: np.ndarray, at: int) -> Any:
    """A vector of them, passed on to the lanes of smaller subsets."""
    vector = load(seeds, 0, at)
    store(seeds, 0, at, 0)
    vector = where(_HAVE_1, vector, vector | exchanged_1(vector))
    vector = where(_HAVE_2, vector, vector | exchanged_2(vector))
    return where(_HAVE_4, vector, vector | exchanged_4(vector))


@inlined
def _mark_missing(tables: Tables, lo: int, hi: int, words: int) -> None:
    """Mark the subsets that miss the clauses in [lo, hi), and keep only those in `tables.minimal`."""
    seeds, missing = tables.seeds, tables.missing
    for start in range(lo, hi, LANES):
        for lane in range(LANES):
            lacked = tables.lacked[0, np.uint64(start + lane)]
            seeds[0, np.uint64(lacked >> 6)] |= _WITHIN[lacked & 63]
    for at in range(words - _BLOCK, -1, -_BLOCK):  # what a larger subset misses, a smaller one does too
        both = _take_seeds(seeds, at + 3 * LANES)
        first, second = _take_seeds(seeds, at + LANES) | both, _take_seeds(seeds, at + 2 * LANES) | both
        neither, absent = _take_seeds(seeds, at) | first | second, words - _BLOCK - at
        while absent:
            larger, absent = at | absent & -absent, absent & absent - 1
            neither, first = neither | load(missing, 0, larger), first | load(missing, 0, larger + LANES)
            second, both = second | load(missing, 0, larger + 2 * LANES), both | load(missing, 0, larger + 3 * LANES)
        for number, vector in enumerate((neither, first, second, both)):
            store(missing, 0, at + number * LANES, vector)
            store(tables.minimal, 0, at + number * LANES, vector & load(tables.minimal, 0, at + number * LANES))


@inlined
def _mark_minimal(tables: Tables, words: int) -> None:
    """The subsets that are not marked as missing, though each that is one smaller is."""
    for at in range(0, words, LANES):
        missing = load(tables.missing, 0, at)
        minimal = missing ^ -1
        for rank in range(6):
            minimal = minimal & (missing << (1 << rank) | _WITHIN[63 ^ 1 << rank])
        minimal = where(_HAVE_1, minimal & exchanged_1(missing), minimal)
        minimal = where(_HAVE_2, minimal & exchanged_2(missing), minimal)
        minimal = where(_HAVE_4, minimal & exchanged_4(missing), minimal)
        present = at
        while present:
            minimal, present = minimal & load(tables.missing, 0, at ^ present & -present), present & present - 1
        store(tables.minimal, 0, at, minimal)


@inlined
def mark_completions(
    work: np.ndarray, planes: int, marks: np.ndarray, lists: int, candidates: np.ndarray, tables: Tables
) -> int:
    """Mark in `tables.minimal` the subsets that complete a reduct. Returns how many words hold them.

    List `j` is `work[:, marks[j]:marks[j + 1]]`. List 0 holds the open clauses, and so many `lists` follow it.
    """
    count, runs = _rank(planes, candidates, tables)
    words = max(1 << count >> 6, _BLOCK)
    _find_lacked(work, planes, marks[0], marks[lists + 1], words, runs, tables)
    for j in range(lists + 1):
        _mark_missing(tables, marks[j] - marks[0], marks[j + 1] - marks[0], words)
        if j == 0:  # the open clauses set `minimal` afresh, and each later list narrows it
            _mark_minimal(tables, words)
    return words
