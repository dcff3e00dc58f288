"""The fewest certain rules that cover the positive rows of one class.

A *candidate* is a row's values on one of its local reducts. Each row has a clause, the candidates that match it, so
this is a hitting set. But the candidates run to millions, and a few hard rows already force most of the rules. So the
rows are taken lazily, as clauses are elsewhere. The minimum for a *sample* of them is a lower bound, and on a sample
most candidates are the same or worse than another. The rows that its solution misses join the sample, until a solution
misses none or is no smaller than the best cover.

On a hard table that gives a bound long before it gives a good cover, and one row alone may have too many candidates to
list. So in turn with it, some rules of the best cover are dropped and others grown greedily in their place, and the
fewest are chosen from all that were tried.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import kernel
from solverred.kernels.simd import LANES, load, lowest_bit, store
from solverred.model import bits
from solverred.model.absorption import minimal_in_groups, minimal_sets
from solverred.model.effort import CALL, MILLISECOND
from solverred.oracles.protocols import Measure
from solverred.rules import row_reducts
from solverred.rules.choosing import distinct, hitting_set, irredundant
from solverred.rules.coding import Coded
from solverred.rules.growing import grow
from solverred.solvers.portfolio import Portfolio
from solverred.solvers.search import Search
from solverred.table.columns import MISSING

_FIRST_M, _OTHER_MS = 64.0, (8.0, 32.0, 128.0, 512.0, 2048.0)
"""The m of the first greedy rules, and those that later ones are grown with, so that they differ."""
_LEAST_FRESH, _FRESH_SHARE = 8, 4
"""A round adds so many rows to the sample, and one more for every so many that it has."""
_FIRST_TURN, _TURN_GROWTH = 20 * MILLISECOND, 4
"""The effort for the hitting set of a round. A search that settles nothing starts again, so the next gets much more."""
_OPENING = 50 * MILLISECOND
"""The samples settle most classes within this effort. After it, they take equal turns with regrowing."""
_LISTED_WORDS = 1 << 23
"""Candidates are compared in parts whose covered rows take about so many words: 64 MB. One row's must fit."""
_REGROWN_SHARE = 0.25
"""Up to this share of the best cover's rules is dropped at a time."""
_REGROWING_GROWTH, _RECOMBINING_SHARE = 1.3, 0.5
"""Each round of regrowing is so much longer than the last. Choosing among its rules gets this share of its effort."""
_TRIED_PER_RULE = 30
"""That choice is among so many for each rule of the best cover. More slow it down, and gain nothing."""
_PATIENCE = 8
"""Regrowing ends once so many rounds in a row have gained nothing."""


class Candidates(NamedTuple):
    seeds: np.ndarray
    """The row that gives each its values."""
    sets: np.ndarray
    """Its attributes, as words."""
    covered: np.ndarray
    """The positive rows of the class that it matches, as words."""

    def at(self, which: np.ndarray) -> Candidates:
        return Candidates(*(part[which] for part in self))

    def joined(self, *others: Candidates) -> Candidates:
        return Candidates(*map(np.concatenate, zip(self, *others, strict=True)))


class Target(NamedTuple):
    """What the rules of one class must do."""

    rows: np.ndarray
    """The rows to cover, in rising order."""
    others: np.ndarray
    """The mask of the rows that no rule may match."""
    way: int
    """For ordered attributes: 1 if a rule asks for its row's values or better, and -1 if for those or worse."""
    measure: Measure
    """It gives a row's clauses."""


class Cover:
    def __init__(self, table: Coded, target: Target, portfolio: Portfolio, seed: int, room: int) -> None:
        """`room` is how many words the candidates may take."""
        self.target, self._table, self._portfolio, self._room = target, table, portfolio, room
        self._own = Coded(table.scales, table.size, table.lenient, target.rows)
        self._others, self._width, self._size = table.set_of(target.others), len(table.scales), len(target.rows)
        self._random = np.random.default_rng(seed)
        self.best: list[tuple[int, int]] = []
        """Each rule's row and its set of attributes."""
        self.uncovered, self.bound, self.effort = np.ones(self._size, bool), 1, 0.0
        self._pool = self._kept = self._candidates([])
        self._tried: list[Candidates] = []

    @property
    def is_proven(self) -> bool:
        return len(self.best) <= self.bound and not self.uncovered.any()

    def start(self) -> None:
        """Find a first cover. If that is stopped, `best` and `uncovered` say how far it came."""
        self._complete(self.best, self.uncovered, _FIRST_M)

    def _complete(self, rules: list[tuple[int, int]], uncovered: np.ndarray, m: float) -> None:
        """Grow rules from random uncovered rows until there are none."""
        table, rows, offered = self._table, self.target.rows, np.arange(self._width)
        waiting = np.zeros(table.size, bool)
        waiting[rows[uncovered]] = True
        wanted = table.set_of(waiting)
        try:
            for row in self._random.permutation(rows[uncovered]).tolist():
                if wanted[row >> 6] >> (row & 63) & 1:
                    lines = table.passing(table.own_tests(row, self.target.way))
                    rule = grow(lines, offered, wanted, self._others, m)
                    rules.append((row, bits.mask_of(rule.tests)))
                    wanted &= ~rule.matched
                    self.effort += rule.effort + CALL + lines.size
        finally:
            uncovered[:] = bits.to_flags(wanted[None], table.size)[0, rows]

    def steps(self) -> Iterator[None]:
        """Improve the cover and the bound, until they meet or nothing more can be done."""
        if len(self.best) * self._own.words > self._room:
            return
        self._offer(self._candidates(self.best))
        spent = {self._by_samples(): 0.0, self._by_regrowing(): _OPENING}
        while spent and not self.is_proven:
            steps, before = min(spent, key=spent.__getitem__), self.effort
            has_ended = next(steps, True)
            spent[steps] += self.effort - before
            if has_ended:
                del spent[steps]
            yield

    def _candidates(self, rules: list[tuple[int, int]]) -> Candidates:
        sets = bits.to_words([attributes for _, attributes in rules], self._width)
        return self._with_covered(np.array([row for row, _ in rules], np.int64), sets, np.arange(len(rules) + 1))

    def _with_covered(self, rows: np.ndarray, sets: np.ndarray, starts: np.ndarray) -> Candidates:
        covered = np.empty((len(sets), self._own.words), np.int64)
        covered[:] = self._own.everyone
        for row, start, stop in zip(rows.tolist(), starts.tolist(), starts[1:].tolist(), strict=False):
            checkpoint()
            _intersect(
                self._own.passing(self._table.own_tests(row, self.target.way)), sets[start:stop], covered[start:stop]
            )
        self.effort += CALL * (1 + len(rows)) + 2 * covered.size
        return Candidates(rows.repeat(np.diff(starts)), sets, covered[:, : bits.words_for(self._size)].copy())

    def _missed_by(self, rules: Candidates) -> np.ndarray:
        return ~bits.to_flags(np.bitwise_or.reduce(rules.covered, axis=0, keepdims=True), self._size)[0]

    def _offer(self, rules: Candidates) -> None:
        """Keep a cover that is no larger than the best, less the rules that the others make redundant."""
        needed = irredundant(rules.covered)
        self.effort += CALL * (4 + len(needed) // 32) + 4 * rules.covered.size + 20 * self._size
        if needed.sum() <= len(self.best):
            self._kept = kept = rules.at(needed)
            self.best = list(zip(kept.seeds.tolist(), bits.to_masks(kept.sets), strict=True))

    def _offer_completed(self, rules: Candidates, m: float) -> None:
        more: list[tuple[int, int]] = []
        self._complete(more, self._missed_by(rules), m)
        self._tried.append(grown := self._candidates(more))
        self._offer(rules.joined(grown))

    def _list(self, rows: np.ndarray) -> Iterator[bool]:
        """Add the candidates of these rows to the pool. Each step says whether they were few enough."""
        found, words = [self._pool], self._pool.covered.size
        for batch in row_reducts.of_each(self.target.measure, self._width, rows):
            self.effort += batch.effort
            sizes, most = np.diff(batch.starts), _LISTED_WORDS // self._own.words
            if not sizes.all() or sizes.max() > most or words > self._room:
                yield False
            for part in np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(batch.starts[1:] // most)) + 1):
                starts = batch.starts[part[0] : part[-1] + 2]
                sets, owners = batch.reducts[starts[0] : starts[-1]], part.repeat(sizes[part])
                sets = sets[np.lexsort((bits.sizes_of(sets), owners))]  # of equal candidates, the shortest will stay
                listed = self._with_covered(batch.rows[part], sets, starts - starts[0])
                found.append(listed.at(minimal_in_groups(~listed.covered, starts - starts[0])[0]))
                words += found[-1].covered.size
                self.effort += 20 * listed.covered.size
            yield True
        pool = found[0].joined(*found[1:])
        self._pool = pool.at(distinct(pool.covered))

    def _by_samples(self) -> Iterator[None]:
        rows, sample, turn = self.target.rows, np.empty(0, np.int64), _FIRST_TURN
        # Under plain equality, every candidate that matches a row is also one of that row's own.
        is_lazy = not (self.target.way or (self._table.lenient and (self._table.codes == MISSING).any()))
        unlisted, missed = np.ones(self._size, bool), np.ones(self._size, bool)
        while not self.is_proven:
            fresh = self._hardest(missed, _LEAST_FRESH + len(sample) // _FRESH_SHARE)
            sample, listed = np.append(sample, fresh), np.sort(fresh) if is_lazy else np.flatnonzero(unlisted)
            for fits in self._list(rows[listed]) if len(listed) else ():
                if not fits:
                    return
                yield
            unlisted[listed] = False
            solution, is_least = self._solve(sample, turn)
            missed = self._missed_by(solution)
            self._tried.append(solution)
            if len(solution.seeds) < len(self.best):
                self._offer_completed(solution, _FIRST_M)
            if not is_least and len(solution.seeds) >= len(self.best):
                turn, missed = turn * _TURN_GROWTH, np.zeros(self._size, bool)
            yield

    def _hardest(self, missed: np.ndarray, count: int) -> np.ndarray:
        """Missed rows, in turn from each rule of the best cover: small rules and seldom matched rows first."""
        (members, starts), rows = bits.to_members(self._kept.covered), self._random.permutation(np.flatnonzero(missed))
        sizes, largest = np.diff(starts), np.zeros(self._size, np.int64)
        np.maximum.at(largest, members, sizes.argsort(kind="stable").argsort().repeat(sizes))
        largest = largest[rows]
        order = np.lexsort((np.bincount(members)[rows], largest))
        rank = np.arange(len(rows)) - largest[order].searchsorted(largest[order])
        return rows[order[np.lexsort((largest[order], rank))[:count]]]

    def _solve(self, sample: np.ndarray, turn: float) -> tuple[Candidates, bool]:
        """A small cover of the sample, and whether it is the least. The bound is raised by what that proves."""
        pool, numbers = self._pool, np.full(self._size, -1)
        numbers[sample] = np.arange(len(sample))
        # Of the candidates that are the same on the sample, the one that covers most of all rows will stay.
        order = np.argsort(-bits.sizes_of(pool.covered).astype(np.int64), kind="stable")
        seen = bits.renumbered(pool.covered, numbers, len(sample))[order]
        columns = distinct(seen)
        columns = np.sort(columns[minimal_sets(~seen[columns])])
        search = Search(hitting_set(seen[columns], len(sample)), bound=self.bound)
        self.effort += 10 * CALL + 20 * pool.covered.size + len(seen) * len(columns) / LANES
        try:
            self._portfolio.find_first(search, 0)
            self.effort += self._portfolio.minimise(search, turn)
        finally:
            self.bound = search.bound
        return pool.at(order[columns[bits.members(search.best or 0)]]), search.finished

    def _by_regrowing(self) -> Iterator[None]:
        idle, turn = 0, _FIRST_TURN
        while idle < _PATIENCE:
            size, stop = len(self.best), self.effort + turn
            while self.effort < stop:
                dropped = self._random.permutation(len(self.best)) < 2 + _REGROWN_SHARE * size * self._random.random()
                self._offer_completed(self._kept.at(~dropped), _OTHER_MS[self._random.integers(len(_OTHER_MS))])
                yield
            self._recombine(_RECOMBINING_SHARE * turn)
            idle, turn = 0 if len(self.best) < size else idle + 1, turn * _REGROWING_GROWTH
            yield

    def _recombine(self, turn: float) -> None:
        """Choose afresh among the rules that were tried, the best cover's and the latest first."""
        tried = self._kept.joined(*reversed(self._tried))
        tried = tried.at(distinct(tried.covered)[: len(self.best) * _TRIED_PER_RULE])
        self._tried = [tried]
        search = Search(hitting_set(tried.covered, self._size), (1 << len(self.best)) - 1, bound=self.bound)
        try:
            self.effort += 20 * tried.covered.size + self._portfolio.minimise(search, turn)
        finally:
            self._offer(tried.at(np.array(bits.members(search.best or 0))))


@kernel
def _intersect(lines: np.ndarray, sets: np.ndarray, covered: np.ndarray) -> None:
    """Keep in each line of `covered` only the rows that are in the lines of all its set's attributes."""
    for rule in range(len(sets)):
        for w in range(sets.shape[1]):
            rest = sets[rule, w]
            while rest:
                for at in range(0, covered.shape[1], LANES):
                    store(covered, rule, at, load(covered, rule, at) & load(lines, 64 * w + lowest_bit(rest), at))
                rest &= rest - 1
