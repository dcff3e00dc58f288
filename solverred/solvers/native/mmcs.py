"""All minimal hitting sets of a list of clauses: Murakami and Uno's MMCS, on machine words.

A hitting set is minimal when each of its attributes is the only one in some clause, so the search never leaves the sets
of which that is true, and meets each minimal set once.

Each level keeps the open clauses and, per chosen attribute, its *own* clauses: those that it alone hits. An attribute
in the AND of such a list would make that choice redundant, so it is no candidate. A choice with an own clause that
holds no candidate is safe for good, and needs no list. The candidates in the AND of the open clauses each finish a set,
so counting them is a popcount. Once few candidates are left, `truth_tables` tries all their subsets at once.
"""

from __future__ import annotations

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, load, lowest_bit, popcount, splat, store, where
from solverred.model.presolve import Residual
from solverred.model.requirements import Requirements
from solverred.solvers.native.clause_lists import hit_counts, narrowest, padded, sift, unite
from solverred.solvers.native.mmcs_start import Workspace, new_workspace, open_subtree
from solverred.solvers.native.stack import (
    LEVELS,
    Rules,
    Stack,
    count_members,
    descend,
    emit,
    first_member,
    hand_back,
    keep_affordable,
    retreat,
    strike,
)
from solverred.solvers.native.tree_search import ClauseSearch, Kernel
from solverred.solvers.native.truth_tables import MOST_CANDIDATES, MOST_MINIMAL, mark_completions

_LEAST_FORCED, _PASSES_TO_START = 8, 2
"""Attributes that are each the last candidate of a clause are taken at once, as a new subtree. That pays if there are
so many, and taking them one by one would cost more than so many passes over all clauses."""
_FEWEST_FOR_TABLE = 6
"""With fewer candidates, the last few nodes cost less than a truth table."""


@inlined
def most_per_step(planes: int) -> int:
    """How many sets a listing may find before it next looks whether it has room."""
    return 2 * 64 * planes + MOST_MINIMAL


@inlined
def _is_spent(stack: Stack, planes: int, done: int, budget: int, filled: int) -> bool:
    return done > budget or 0 < len(stack.found) < filled + most_per_step(planes)


@inlined
def _record_finishing(stack: Stack, level: int, planes: int, depth: int, space: Workspace, filled: int) -> int:
    """Count or list the sets that one more candidate finishes, and drop those candidates. Returns the new `filled`."""
    finished = 0
    for w in range(planes):
        rest = stack.candidates[level, w] & space.finishing[w]
        stack.candidates[level, w] ^= rest
        while rest:
            if len(stack.found):
                emit(stack, planes, filled)
                stack.found[filled, w] |= rest & -rest
                filled += 1
            sets = space.ways[level] * space.copies[64 * w + lowest_bit(rest)]
            space.tally[1, 64 * w + lowest_bit(rest)] += sets
            finished += sets
            rest &= rest - 1
    space.tally[0, depth + 1] += finished
    space.totals[level] = finished
    return filled


@inlined
def _spell_out(
    stack: Stack, level: int, planes: int, costs: np.ndarray, space: Workspace, subset: int, slot: int
) -> int:
    """How many sets a subset stands for, or 0 if it costs too much. A listing gets the set in `slot`."""
    sets, room, listing = space.ways[level], stack.room[level], len(stack.found) > 0
    if listing:
        emit(stack, planes, slot)
    while subset:
        attribute, subset = space.tables.members[lowest_bit(subset)], subset & subset - 1
        sets, room = sets * space.copies[attribute], room - costs[attribute]
        if listing:
            stack.found[slot, attribute >> 6] |= 1 << (attribute & 63)
    return sets if room >= 0 else 0


@inlined
def _record_table(
    stack: Stack, level: int, planes: int, depth: int, costs: np.ndarray, space: Workspace, words: int, filled: int
) -> int:
    """Count or list the affordable subsets that the truth table marks. Returns the new `filled`."""
    members, minimal, listing = space.tables.members, space.tables.minimal, len(stack.found) > 0
    count, cost, copies = count_members(stack.candidates, level, planes), 0, 1
    for rank in range(count):
        cost, copies = cost + costs[np.uint64(members[rank])], copies | space.copies[np.uint64(members[rank])]
    members_matter = listing or copies > 1 or cost > stack.room[level]
    # A lane per rank counts the sets that hold that candidate, so a plain count never loops over a set's members.
    low_ranks, high_ranks, total = splat(0), splat(0), 0
    for first in range(0, words, 64):
        used = 0  # which of the next 64 words mark anything
        for at in range(first, min(first + 64, words), LANES):
            used |= (load(minimal, 0, at) != 0) << (at & 63)
        while used:
            word, used = first + lowest_bit(used), used & used - 1
            rest = minimal[0, word]
            while rest:
                subset, rest, sets = word << 6 | lowest_bit(rest), rest & rest - 1, space.ways[level]
                if members_matter:
                    sets = _spell_out(stack, level, planes, costs, space, subset, filled)
                    filled += listing and sets > 0
                space.tally[0, np.uint64(depth + popcount(subset))] += sets
                total += sets
                low_ranks = where(subset, low_ranks + sets, low_ranks)
                high_ranks = where(subset >> LANES, high_ranks + sets, high_ranks)
    space.totals[level] += total
    store(minimal, 0, 0, low_ranks)
    store(minimal, 0, LANES, high_ranks)
    for rank in range(count):
        space.tally[1, np.uint64(members[rank])] += minimal[0, rank]
    return filled


@inlined
def _hand_back_forced(stack: Stack, level: int, planes: int, size: int, space: Workspace, slot: int) -> bool:
    """Hand back the level with its forced attributes chosen, if that pays."""
    marks, candidates, forced = space.marks[level], stack.candidates[level], space.common
    opened, length = marks[1] - marks[0], marks[space.lists[level] + 1] - marks[0]
    if planes == 1 or opened <= _LEAST_FORCED or opened * length <= _PASSES_TO_START * size:  # chains would be short
        return False
    unite(space.work, planes, marks[0], marks[1], candidates, 1, space.vectors, forced)
    count = 0
    for w in range(planes):  # the one to branch on is left, so that some clause stays open
        forced[w] &= candidates[w] & ~stack.branch[level, w]
        stack.frontier[slot, 0, w], stack.frontier[slot, 1, w] = stack.chosen[w] | forced[w], candidates[w] ^ forced[w]
        count += popcount(forced[w])
    return count >= _LEAST_FORCED and count * length > _PASSES_TO_START * size


@inlined
def _sift_child(stack: Stack, level: int, planes: int, attribute: int, space: Workspace) -> tuple[int, bool]:
    """Make the next level's lists, and narrow its candidates. Returns how many lists it read, and if any is left."""
    work, marks, candidates, child = space.work, space.marks, stack.candidates, level + 1
    lists, kept, j = space.lists[level], 0, 0
    top = marks[child, 0] = marks[level, lists + 1]
    top = marks[child, 1] = padded(
        sift(work, planes, marks[level, 0], marks[level, 1], attribute, False, top, space.finishing)
    )
    while j <= lists:
        end = padded(sift(work, planes, marks[level, j], marks[level, j + 1], attribute, j == 0, top, space.common))
        alive = 0
        for w in range(planes):
            candidates[child, w] &= ~space.common[w]
            alive |= candidates[child, w]
        if alive == 0:
            return j, False
        # Only the first clauses are looked at. They are the shortest, and so the likeliest to hold no candidate.
        is_safe = (hit_counts(work, planes, top, candidates[child]) == 0) != 0
        top = marks[child, kept + 2] = top if is_safe else end
        kept, j = kept + (not is_safe), j + 1
    space.lists[child] = kept
    return j, True


@kernel
def search_mmcs(
    pool: np.ndarray,
    size: int,
    wide: bool | None,
    rules: Rules,
    stack: Stack,
    subtree: np.ndarray,
    limit: int,
    budget: int,
    filled: int,
    space: Workspace,
) -> tuple[int, int, int]:
    """Search one subtree, and what it hands back while the budget lasts.

    Returns the work done, how far `stack.found` is filled, and the length of the frontier. With no room in
    `stack.found` it only counts. Fees may be left out of the cost of a set's last attributes.
    """
    planes = 1 if wide is None else pool.shape[0]  # a constant for the compiler when `wide` is None
    candidates, branch, work, marks, totals = stack.candidates, stack.branch, space.work, space.marks, space.totals
    base, level, done, handed, entering = 0, 0, 0, 0, True
    while True:
        if entering and level == 0:
            base = open_subtree(pool, size, planes, rules, stack, subtree, limit, space)
            done += size * planes // 4
        depth, lists = base + level, space.lists[level]
        lo, hi, top = marks[level, 0], marks[level, 1], marks[level, lists + 1]
        if entering:
            keep_affordable(stack, level, planes, rules.costs)
            filled = _record_finishing(stack, level, planes, depth, space, filled)
            _, at = narrowest(work, planes, lo, hi, candidates, level)
            for w in range(planes):
                branch[level, w] = work[w, at] & candidates[level, w]
        # The first step is always made, so that a subtree comes back smaller.
        must_stop = (level or not entering) and (
            _is_spent(stack, planes, done, budget, filled)
            or level + handed >= LEVELS - 2
            or 2 * top - lo + LANES * (lists + 8) > work.shape[1]
        )
        choices, entering = count_members(branch, level, planes), False
        is_plain = len(rules.exclusive) == 0  # the shortcuts do not know of exclusive groups
        if choices == 0:
            pass
        elif must_stop:
            hand_back(stack, level, planes, handed)
            handed += 1
        elif choices == 1 and is_plain and _hand_back_forced(stack, level, planes, size, space, handed):
            handed += 1
        elif (
            choices > 1
            and is_plain
            and _FEWEST_FOR_TABLE <= count_members(candidates, level, planes) <= MOST_CANDIDATES
        ):
            words = mark_completions(work, planes, marks[level], lists, candidates[level], space.tables)
            before = totals[level]
            filled = _record_table(stack, level, planes, depth, rules.costs, space, words, filled)
            done += words * (lists + 2) // 2 + top - lo + 4 * ((totals[level] - before) // space.ways[level])
        else:
            attribute = first_member(branch, level, planes)
            strike(stack, level, attribute)
            descend(stack, level, planes, rules, attribute)
            read, entering = _sift_child(stack, level, planes, attribute, space)
            done += planes * ((top - lo) // LANES + 4 * read + 8)
            if entering:
                space.ways[level + 1] = space.ways[level] * space.copies[attribute]
                level += 1
            else:
                retreat(stack, level)
            continue

        if level:
            level -= 1
            retreat(stack, level)
            totals[level] += totals[level + 1]
            space.tally[1, stack.picks[level]] += totals[level + 1]
            continue
        for w in range(planes):
            rest = stack.chosen[w]
            while rest:
                space.tally[1, 64 * w + lowest_bit(rest)] += totals[0]
                rest &= rest - 1
        if _is_spent(stack, planes, done, budget, filled) or not 0 < handed < LEVELS // 2:
            return done, filled, handed
        handed -= 1  # going on here spares a call from Python, for which threads would wait in turn
        subtree, entering = stack.frontier[handed], True


class Mmcs(ClauseSearch):
    def __init__(self, residual: Residual, requirements: Requirements, copies: np.ndarray | None = None) -> None:
        """For counting, each attribute may stand for several `copies` that hit the same clauses."""
        super().__init__(residual, requirements)
        self.copies = np.ones(residual.width, np.int64) if copies is None else copies

    @property
    def _overrun(self) -> int:
        return most_per_step(self.planes)

    def _kernel(self, stack: Stack, limit: int, tally: np.ndarray) -> Kernel:
        held, space = (self.pool, self.size, self.wide, self.rules, stack), new_workspace(self.size, tally, self.copies)
        return lambda subtree, budget, filled: search_mmcs(*held, subtree, limit, budget, filled, space)
