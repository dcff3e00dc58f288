"""Sets within a cost limit whose blocks are pure enough, by refining partitions down the tree of subsets.

Under a tolerance no single clause has to be hit, so there is little to branch on, and the search must try most sets.
It makes each try cheap. A set's blocks come from its parent's, and only as far as it takes to see the loss grow too
large. A sieve, where there is one, stops nearly all sets before that. Attributes are taken in order, so a level ends
once even all those that remain, a *suffix*, would not be enough.

A subtree holds the strict supersets of its chosen set. So none is met twice, whatever the oracle says of it.
"""

from __future__ import annotations

import copy
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, load, lowest_bit, store
from solverred.model import bits
from solverred.model.blocks import ENTRY, Entries, impurity_after, new_tallies, split
from solverred.model.oracle import ImpurityLimit
from solverred.model.presolve import Residual
from solverred.model.requirements import Requirements
from solverred.solvers.native import matching
from solverred.solvers.native.matching import is_fatal, match, strike_partners
from solverred.solvers.native.sieve import STRIDE, Sieve, lost_rows, narrow
from solverred.solvers.native.stack import (
    LEVELS,
    Rules,
    Stack,
    descend,
    emit,
    first_member,
    hand_back,
    keep_affordable,
    retreat,
    start,
    strike,
)
from solverred.solvers.native.tree_search import Kernel, TreeSearch

_FIRST_ENTRIES = 32
"""The last level splits so many entries of its parent's blocks, and twice as many whenever that shows too little."""
_WORTH_A_PASS, _WORTH_SPLITTING = 16, 1024
"""A suffix is tried when it may spare so many sets. Beside a sieve, its blocks must spare the second number."""
_WORTH_MATCHING = 3
"""With no more candidates than this, a matching costs more than it spares."""
_SUFFIX_CELLS = 1 << 23
"""Suffixes beyond 32 MB are not tried."""
_TRY = 3
"""The effort of trying a set, and of each stride of the sieve."""

_SIEVED, _READ, _WRITTEN = range(3)
"""The cells of `marks`, per level: how many rows of its open clauses are known, how many entries of the parent's blocks
it has split, and how many of its own that gave."""


class _Table(NamedTuple):
    entries: Entries
    attributes: np.ndarray
    """For each local number, the line of `entries.codes`."""
    root: np.ndarray
    """The impure blocks of the forced attributes."""
    suffixes: np.ndarray
    """The codes of the shortest suffixes, which are those that fail on their own. The shortest comes first."""
    most: int
    """The most impurity that a set may leave."""
    fatal_pairs: int


class _Scratch(NamedTuple):
    open_clauses: np.ndarray
    parts: np.ndarray
    marks: np.ndarray
    tallies: np.ndarray
    pairs: np.ndarray
    together: np.ndarray


@inlined
def _is_sieved_out(
    sieve: Sieve, line: int, most: int, picks: np.ndarray, level: int, scratch: _Scratch
) -> tuple[bool, int]:
    open_clauses, marks, lost, at = scratch.open_clauses, scratch.marks, 0, 0
    while at < sieve.missed.shape[1] and lost <= most:
        if marks[level, _SIEVED] == at:
            first = level
            while marks[first - 1, _SIEVED] == at:
                first -= 1
            for each in range(first, level + 1):
                narrow(sieve, picks[each - 1], open_clauses, each - 1, open_clauses, each, at)
                marks[each, _SIEVED] += STRIDE
        lost += lost_rows(sieve, line, open_clauses, level, at)
        at += STRIDE
    return lost > most, _TRY * (1 + at // STRIDE)


@kernel
def _split_further(table: _Table, picks: np.ndarray, level: int, scratch: _Scratch) -> int:
    """Finish the blocks of the levels above, and find some more of this one. Returns how many entries that read."""
    parts, marks, total = scratch.parts, scratch.marks, 0
    for each in range(1, level + 1):
        members = parts[each - 1, marks[each, _READ] : marks[each - 1, _WRITTEN]]
        if len(members):
            least = len(members) if each < level else max(_FIRST_ENTRIES, marks[each, _READ])
            codes, free = table.entries.codes[table.attributes[picks[each - 1]]], parts[each, marks[each, _WRITTEN] :]
            read, written = split(table.entries, codes, members, least, free, scratch.tallies)
            marks[each, _READ] += read
            marks[each, _WRITTEN] += written
            total += read
    return total


@inlined
def _is_too_impure(
    table: _Table, codes: np.ndarray, picks: np.ndarray, level: int, scratch: _Scratch
) -> tuple[bool, int]:
    at = impurity = steps = 0
    while impurity <= table.most:
        if at == scratch.marks[level, _WRITTEN]:
            read = _split_further(table, picks, level, scratch)
            if read == 0:
                break
            steps += 2 * read
        members = scratch.parts[level, at : scratch.marks[level, _WRITTEN]]
        more, read = impurity_after(table.entries, codes, members, table.most - impurity, scratch.tallies)
        at, impurity, steps = at + len(members), impurity + more, steps + read + 4
    return impurity > table.most, ENTRY * steps


@inlined
def _subsets(attributes: int, picks: int) -> int:
    """How many sets of at most so many picks there are, or some number beyond all thresholds."""
    total = ways = 1
    for size in range(min(picks, attributes)):
        ways = ways * (attributes - size) // (size + 1)
        total += ways
        if total > _WORTH_SPLITTING:
            break
    return total


@kernel
def _begin(table: _Table, sieve: Sieve, chosen: np.ndarray, scratch: _Scratch) -> int:
    """Make level 0 of a subtree's chosen set. Returns the effort."""
    open_clauses, parts, rows = scratch.open_clauses, scratch.parts, sieve.missed.shape[1]
    members, steps = table.root, 0
    for lane in range(0, rows, LANES):
        store(open_clauses, 0, lane, load(sieve.missed, len(sieve.missed) - 1, lane))
    for at in range(len(members)):
        parts[0, at] = members[at]
    count = len(members)
    for w in range(len(chosen)):
        rest = chosen[w]
        while rest:
            attribute = 64 * w + lowest_bit(rest)
            for at in range(0, rows, STRIDE):
                narrow(sieve, attribute, open_clauses, 0, open_clauses, 0, at)
            steps += 2 * count
            codes = table.entries.codes[table.attributes[attribute]]
            count = split(table.entries, codes, parts[0, :count], count, parts[1], scratch.tallies)[1]
            for at in range(count):
                parts[0, at] = parts[1, at]
            rest &= rest - 1
    scratch.marks[0, _SIEVED], scratch.marks[0, _WRITTEN] = rows, count
    return ENTRY * steps


@inlined
def _suffix_fails(
    table: _Table, sieve: Sieve, attribute: int, picks_left: int, picks: np.ndarray, level: int, scratch: _Scratch
) -> tuple[bool, int]:
    """Whether even all attributes from this one on would be too few. It asks only where that may spare many sets."""
    width = len(table.attributes)
    spared = _subsets(width - attribute, picks_left) if width - attribute <= len(table.suffixes) else 0
    fails, steps = False, 0
    if spared > _WORTH_A_PASS:
        fails, steps = _is_sieved_out(sieve, width + attribute, table.most, picks, level, scratch)
    if not fails and spared > (_WORTH_SPLITTING if sieve.missed.shape[1] else _WORTH_A_PASS):
        fails, steps = _is_too_impure(table, table.suffixes[width - attribute - 1], picks, level, scratch)
    return fails, steps


@inlined
def _match_level(table: _Table, stack: Stack, level: int, scratch: _Scratch) -> int:
    """Finish the level's blocks, and match pairs within them. Returns the effort."""
    while _split_further(table, stack.picks, level, scratch):
        pass
    members, candidates = scratch.parts[level, : scratch.marks[level, _WRITTEN]], stack.candidates[level]
    splitting = 2 * ENTRY * scratch.marks[level, _READ] * (level > 0)
    return splitting + match(table.entries, table.attributes, members, candidates, scratch.pairs, scratch.together)


@inlined
def _fails_with(
    table: _Table, sieve: Sieve, attribute: int, is_matched: bool, picks: np.ndarray, level: int, scratch: _Scratch
) -> tuple[bool, int]:
    """Try an attribute by a quick test, and by its blocks only if that lets it through."""
    if is_matched:
        fails, quick = is_fatal(scratch.together, attribute, attribute, table.fatal_pairs), 1
    else:
        fails, quick = _is_sieved_out(sieve, attribute, table.most, picks, level, scratch)
    if fails:
        return True, quick
    fails, steps = _is_too_impure(table, table.entries.codes[table.attributes[attribute]], picks, level, scratch)
    return fails, quick + steps


@kernel
def _search(
    table: _Table,
    sieve: Sieve,
    rules: Rules,
    stack: Stack,
    subtree: np.ndarray,
    limit: int,
    budget: int,
    scratch: _Scratch,
) -> tuple[int, int, int]:
    """Search one subtree. Returns the work done, whether it found a set, and the length of the frontier."""
    planes, costs, width, picks = len(stack.chosen), rules.costs, len(rules.costs), stack.picks
    start(stack, planes, rules, subtree, limit)
    done = _begin(table, sieve, stack.chosen, scratch)
    level, found, handed, stopping, budget = 0, 0, 0, False, max(budget, 4 * done)
    keep_affordable(stack, 0, planes, costs)
    matched = -1  # the level whose blocks the matching is of
    while True:
        attribute, room = first_member(stack.candidates, level, planes), stack.room[level]
        goes_deeper = 0 <= attribute < width - 1 and room >= costs[attribute] + costs[attribute + 1]
        is_over = attribute < 0 or stopping
        if attribute >= 0 and stopping:
            hand_back(stack, level, planes, handed)
            handed += 1
        elif goes_deeper:
            picks_left = room // costs[attribute] if costs[attribute] else width
            is_over, steps = _suffix_fails(table, sieve, attribute, picks_left, picks, level, scratch)
            done += steps
        if is_over:
            if level == 0:
                return done, found, handed
            level, matched = level - 1, matched if matched < level else -1
            retreat(stack, level)
            continue

        # With two picks left, one matching of this level's blocks tests every pair of candidates.
        two_left = goes_deeper and room < 3 * costs[attribute]
        if two_left and matched < 0 and len(scratch.pairs) and width - attribute > _WORTH_MATCHING:
            done, matched = done + _match_level(table, stack, level, scratch), level
        strike(stack, level, attribute)
        fails, steps = _fails_with(table, sieve, attribute, matched == level, picks, level, scratch)
        done += steps
        if goes_deeper or not fails:
            descend(stack, level, planes, rules, attribute)
            level, done = level + 1, done + 4 * _TRY
            keep_affordable(stack, level, planes, costs)
            scratch.marks[level, _SIEVED] = scratch.marks[level, _READ] = scratch.marks[level, _WRITTEN] = 0
            if matched == level - 1:
                done += strike_partners(scratch.together, attribute, table.fatal_pairs, stack.candidates[level])
            if not fails and stack.room[level] >= 0:
                emit(stack, planes, 0)
                found = 1
        stopping = found > 0 or done > budget or level == len(scratch.parts) - 1


class RefinementSearch(TreeSearch):
    def __init__(self, residual: Residual, requirements: Requirements, limit: ImpurityLimit) -> None:
        super().__init__(residual, requirements)
        blocks, most = limit.blocks, limit.most
        root, codes = blocks.refined(residual.forced), blocks.entries.codes
        suffixes, joint = [], np.zeros(codes.shape[1], np.int64)
        tallies = new_tallies(max(blocks.code_count, len(joint)))
        for attribute in residual.attributes[::-1][: _SUFFIX_CELLS // len(joint)]:
            checkpoint()
            joint = pd.factorize(joint * blocks.code_count + codes[attribute])[0]
            if impurity_after(blocks.entries, joint.astype(np.int32), root.members, most, tallies)[0] <= most:
                break
            suffixes.append(joint)
        lines = np.array(suffixes, np.int32).reshape(len(suffixes), len(joint))
        self._table = _Table(blocks.entries, residual.attributes, root.members, lines, most, limit.fatal_pairs)
        self._code_count, self.sieve = max(blocks.code_count, int(lines.max(initial=0)) + 1), Sieve.none()

    def through(self, sieve: Sieve) -> Self:
        sieved = copy.copy(self)
        sieved.sieve = sieve
        return sieved

    def _take(self, residual: Residual, requirements: Requirements) -> None:
        """Clauses would add little to the blocks."""

    def _kernel(self, stack: Stack, limit: int, tally: np.ndarray) -> Kernel:
        levels = min(2 + int(np.count_nonzero(self.rules.costs.cumsum() <= limit)), LEVELS)
        words = 0 if self.sieve.missed.size else matching.words_for(self._table.fatal_pairs)
        scratch = _Scratch(
            bits.aligned(levels, self.sieve.missed.shape[1]),
            np.empty((levels, len(self._table.root) + 1), np.int32),
            np.empty((levels, 3), np.int64),
            new_tallies(self._code_count),
            np.empty((64 * words, 2), np.uint32),
            np.empty((self.width, words), np.int64),
        )
        held = self._table, self.sieve, self.rules, stack
        return lambda subtree, budget, filled: _search(*held, subtree, limit, budget, scratch)
