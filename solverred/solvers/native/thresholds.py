"""Sets that meet thresholds, within a cost limit, by depth-first branch and bound.

A pair of rows that still lacks `r`, with `k` picks left, cannot be separated by its small terms alone: those whose `k`
largest add up to less than `r`. So one pick must come from its other terms. The search branches on those, for the pair
that has the fewest.
"""

from __future__ import annotations

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, across_sum, load, lowest_bit, popcount, smaller, splat, where
from solverred.model.presolve import Residual
from solverred.model.requirements import Requirements
from solverred.solvers.native.stack import (
    LEVELS,
    Rules,
    Stack,
    close,
    count_members,
    descend,
    first_member,
    hand_back,
    keep_affordable,
    report,
    retreat,
    start,
    strike,
)
from solverred.solvers.native.tree_search import Kernel, TreeSearch

PAIR, LACK, LARGEST = 0, 1, 2
"""The rows of `work`: a pair's number, what it still lacks, and the largest term that a chosen attribute gives it."""
_COMPARED = 128
"""How many open pairs compete for the branching. They are sorted by hardness, so later ones rarely win."""
_OVERRUN = 1 << 22
"""A node's branches may take this much over the budget before it is handed back, which only a wide table's do."""
_WORD_EFFORT = 16
"""The effort of reading one pair's terms for a word of attributes, which on a wide table miss the cache."""
_HELD_COPIES = 12
"""The levels together have room for so many copies of the pairs. A subtree that needs more hands back its frontier."""


@inlined
def _reaching(terms: np.ndarray, pair: int, w: int, bar: int) -> int:
    """Word `w` of the set of attributes that give the pair at least `bar`."""
    word = 0
    for part in range(min(8, terms.shape[1] // LANES - 8 * w)):
        word |= (load(terms, pair, 64 * w + LANES * part) >= bar) << (LANES * part)
    return word


@inlined
def _supply(terms: np.ndarray, pair: int, lack: int, candidates: np.ndarray, level: int) -> int:
    total = splat(0)
    for part in range(terms.shape[1] // LANES):
        offered = candidates[level, part >> 3] >> (LANES * (part & 7))
        total = total + where(offered, smaller(load(terms, pair, LANES * part), lack), 0)
    return across_sum(total)


@inlined
def _finishing(
    terms: np.ndarray, work: np.ndarray, lo: int, hi: int, attribute: int, w: int, alive: int
) -> tuple[int, int]:
    """Which of the `alive` in word `w` give each pair all that it lacks, after `attribute` unless that is -1.

    Also returns how many pairs it took to tell.
    """
    at = lo
    while alive and at < hi:
        given = terms[work[PAIR, at], attribute] if attribute >= 0 else 0
        alive &= _reaching(terms, work[PAIR, at], w, work[LACK, at] - given)
        at += 1
    return alive, at - lo


@inlined
def _one_more_finishes(
    terms: np.ndarray, work: np.ndarray, lo: int, hi: int, attribute: int, candidates: np.ndarray, level: int
) -> tuple[bool, int]:
    """Also returns the effort of the words after the first, which a branch's flat price does not cover."""
    w = alive = effort = 0
    while w < candidates.shape[1] and not alive:
        alive, read = _finishing(terms, work, lo, hi, attribute, w, candidates[level, w])
        w, effort = w + 1, effort + (_WORD_EFFORT * read if w else 0)
    return alive != 0, effort


@inlined
def _all_needed(terms: np.ndarray, work: np.ndarray, lo: int, hi: int, chosen: np.ndarray) -> bool:
    """Whether each chosen attribute serves a pair that would fall short without it."""
    for w in range(len(chosen)):
        idle = chosen[w]
        at = lo
        while idle and at < hi:
            idle &= ~_reaching(terms, work[PAIR, at], w, max(1 - work[LACK, at], 1))
            at += 1
        if idle:
            return False
    return True


@inlined
def _branch_on(terms: np.ndarray, pair: int, lack: int, left: int, stack: Stack, level: int, order: np.ndarray) -> None:
    """Mark the candidates from the first that, in rising order of terms, ends a run of `left` that gives `lack`.

    A run of terms below `bar` never does, and a run of others always does. So only `left` on each side are sorted.
    """
    bar, count, small = (lack + left - 1) // left, 0, 0
    for w in range(len(stack.chosen)):
        rest = stack.candidates[level, w]
        stack.branch[level, w] = rest & _reaching(terms, pair, w, bar)
        while rest:
            attribute = 64 * w + lowest_bit(rest)
            rest &= rest - 1
            term = terms[pair, attribute]
            if term < bar and small == left:
                if term > terms[pair, order[0]]:  # the smallest makes room
                    at = 0
                    while at + 1 < small and terms[pair, order[at + 1]] <= term:
                        order[at] = order[at + 1]
                        at += 1
                    order[at] = attribute
            elif term < bar or count - small < left or term < terms[pair, order[count - 1]]:
                at = count = count - (term >= bar and count - small == left)
                while at > 0 and terms[pair, order[at - 1]] > term:
                    order[at] = order[at - 1]
                    at -= 1
                order[at], count, small = attribute, count + 1, small + (term < bar)
    window = 0
    for at in range(count):
        window += terms[pair, order[at]] - (terms[pair, order[at - left]] if at >= left else 0)
        if window < lack:
            stack.branch[level, order[at] >> 6] &= ~(1 << (order[at] & 63))


@kernel
def _search_thresholds(
    terms: np.ndarray,
    needs: np.ndarray,
    rules: Rules,
    stack: Stack,
    subtree: np.ndarray,
    limit: int,
    budget: int,
    filled: int,
    work: np.ndarray,
    marks: np.ndarray,
    order: np.ndarray,
) -> tuple[int, int, int]:
    """Search one subtree. Returns the work done, how far `stack.found` is filled, and the length of the frontier.

    A level's pairs are `work[:, marks[level]:marks[level + 1]]`: the open ones and, when listing, which is of minimal
    sets only, those that one chosen attribute alone keeps closed.
    """
    candidates, costs, planes, size = stack.candidates, rules.costs, len(stack.chosen), len(needs)
    parts, minimal = terms.shape[1] // LANES, len(stack.found) > 1
    start(stack, planes, rules, subtree, limit)
    for pair in range(size):
        work[PAIR, pair], work[LACK, pair], work[LARGEST, pair] = pair, needs[pair], 0
    for w in range(planes):
        rest = stack.chosen[w]
        while rest:
            for pair in range(size):
                term = terms[pair, 64 * w + lowest_bit(rest)]
                work[LACK, pair] -= term
                work[LARGEST, pair] = max(work[LARGEST, pair], term)
            rest &= rest - 1
    marks[0], marks[1] = 0, size
    level, done, handed, stopping, entering = 0, 2 * size, 0, False, True
    while True:
        lo, hi, room = marks[level], marks[level + 1], stack.room[level]
        if entering:
            entering = False
            keep_affordable(stack, level, planes, costs)
            close(stack, level, planes)
            offered = count_members(candidates, level, planes)
            cheapest = costs[first_member(candidates, level, planes)]
            left = min(room // cheapest, offered) if cheapest else offered
            if room >= 0 and (not minimal or _all_needed(terms, work, lo, hi, stack.chosen)):
                hardest, least, compared, at = -1, np.inf, 0, lo
                while at < hi and compared < _COMPARED and least >= 1:
                    pair, lack = work[PAIR, at], work[LACK, at]
                    if lack > 0:
                        compared += 1
                        if 2 * left >= offered:
                            score = _supply(terms, pair, lack, candidates, level) / lack
                        else:
                            score = 0.0
                            for w in range(planes):
                                bar = int(lack / max(left, 1))
                                score += popcount(_reaching(terms, pair, w, bar) & candidates[level, w])
                        if score < least:
                            hardest, least = at, score
                    at += 1
                done += (compared * (parts + 2)) + 4 * offered
                if hardest < 0:
                    handed = report(stack, level, planes, filled)
                    filled += 1
                elif least >= 1 and left == 1:  # the last pick must finish every pair alone
                    for w in range(planes):
                        stack.branch[level, w] = _finishing(terms, work, lo, hi, -1, w, candidates[level, w])[0]
                elif least >= 1 and left:
                    _branch_on(terms, work[PAIR, hardest], work[LACK, hardest], left, stack, level, order)
            stopping = filled == len(stack.found) or (
                level > 0 and (done > budget or level == LEVELS - 1 or 2 * hi - lo >= work.shape[1])
            )

        attribute = first_member(stack.branch, level, planes)
        if attribute >= 0 and stopping:
            hand_back(stack, level, planes, handed)
            handed += 1
        if attribute < 0 or stopping:
            if level == 0:
                return done, filled, handed
            level -= 1
            retreat(stack, level)
            continue
        hopeful, effort = room - costs[attribute] >= 2 * costs[first_member(candidates, level, planes)], 0
        if not hopeful:
            hopeful, effort = _one_more_finishes(terms, work, lo, hi, attribute, candidates, level)
        done += 8 * parts + effort
        strike(stack, level, attribute)
        stopping = done > budget + _OVERRUN
        if hopeful:
            descend(stack, level, planes, rules, attribute)
            end = hi
            for at in range(lo, hi):
                term = terms[work[PAIR, at], attribute]
                lack, largest = work[LACK, at] - term, max(work[LARGEST, at], term)
                work[PAIR, end], work[LACK, end], work[LARGEST, end] = work[PAIR, at], lack, largest
                end += lack + (largest if minimal else 0) > 0
            done += hi - lo
            level, entering = level + 1, True
            marks[level + 1] = end


class ThresholdSearch(TreeSearch):
    terms: np.ndarray
    needs: np.ndarray
    _eases: np.ndarray
    """How many times over all attributes meet each threshold. The hardest comes first."""

    def _usable(self, broken: Requirements, candidate: int) -> Requirements:
        return broken

    def _take(self, residual: Residual, requirements: Requirements) -> None:
        thresholds = requirements.as_thresholds()
        needs = thresholds.lacking(residual.forced)
        terms = np.zeros((len(thresholds), -(-self.width // LANES) * LANES), np.int64)
        np.minimum(thresholds.body.take(residual.attributes, axis=1), needs[:, None], out=terms[:, : self.width])
        eases = terms.sum(axis=1) / needs
        if self.size:
            needs, eases = np.append(self.needs, needs), np.append(self._eases, eases)
        order = eases.argsort(kind="stable")
        # On a wide table the terms are large, so each goes straight to its place.
        places, merged = order.argsort(), np.empty((len(order), terms.shape[1]), np.int64)
        merged[places[self.size :]] = terms
        if self.size:
            merged[places[: self.size]] = self.terms
        self.terms, self.needs, self._eases, self.size = merged, needs[order], eases[order], len(order)

    def _kernel(self, stack: Stack, limit: int, tally: np.ndarray) -> Kernel:
        work = np.empty((3, _HELD_COPIES * self.size + LANES), np.int64)
        scratch = work, np.empty(LEVELS + 1, np.int64), np.empty(self.width, np.int64)
        held = self.terms, self.needs, self.rules, stack
        return lambda subtree, budget, filled: _search_thresholds(*held, subtree, limit, budget, filled, *scratch)
