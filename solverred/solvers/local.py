"""Local search with clause weights, for a good upper bound where an exact search is slow to find one.

It keeps a set that is cheaper than the best reduct, and so leaves some clauses open. Each step adds the best attribute
of a random open clause, drops the attributes that are missed least, and makes the clauses that stay open weigh more.
The growing weights push it out of any local optimum.
"""

from __future__ import annotations

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, load, lowest_bit, popcount, splat, store
from solverred.model import bits
from solverred.model.effort import CALL
from solverred.model.presolve import Residual
from solverred.model.problem import Problem
from solverred.model.requirements import HANDFUL, Requirements
from solverred.solvers.search import Resources, Search, Steps

_FIRST_CLAUSES = 1024
"""How many known clauses it starts with, since a step takes time in their number. Its candidates bring more."""
_STEP_EFFORT = 2_000_000
"""How long it searches before it lets others take a turn."""
_DROPPED_FOR_NEAR = 3
"""Dropping so many attributes from a failed candidate shows the clauses that its neighbours would break next."""
_STEP, _COUNT, _RANDOM = 0, 1, 2
"""The cells of the kernel's `state`: the steps taken, how many members the set has, and the random generator."""
_MULTIPLIER, _INCREMENT = 6364136223846793005, 1442695040888963407
"""Knuth's linear congruential generator."""
_LONGEST_TABU = 8
"""An attribute that has left stays out for up to so many steps."""


@inlined
def _cover(columns: np.ndarray, members: np.ndarray, count: int, words: int, hits: np.ndarray) -> None:
    """`hits[0]` marks the clauses hit at least once, and `hits[1]` those hit at least twice."""
    for at in range(0, words, LANES):
        once, twice = splat(0), splat(0)
        for member in range(count):
            column = load(columns, members[member], at)
            once, twice = once | column, twice | (once & column)
        store(hits, 0, at, once)
        store(hits, 1, at, twice)


@inlined
def _open(hits: np.ndarray, word: int, size: int) -> int:
    return ~hits[0, word] & ((1 << (size - 64 * word)) - 1 if size - 64 * word < 64 else -1)


@kernel
def _swap_until_covered(
    clauses: np.ndarray,
    columns: np.ndarray,
    size: int,
    weights: np.ndarray,
    costs: np.ndarray,
    limit: int,
    budget: int,
    members: np.ndarray,
    moved: np.ndarray,
    state: np.ndarray,
    hits: np.ndarray,
    gains: np.ndarray,
) -> tuple[int, bool]:
    """Step until the members hit every clause within `limit`. Returns the work done, and whether they do."""
    words, planes, work, newest = (size + 63) >> 6, clauses.shape[1], 0, -1
    spent = 0
    for member in range(state[_COUNT]):
        spent += costs[members[member]]
    while True:
        count = state[_COUNT]
        _cover(columns, members, count, words, hits)
        work += 50 + count * words // 4
        if spent > limit:
            dropped, least = 0, np.inf
            for member in range(count):
                attribute, loss = members[member], 0
                for word in range(words):
                    rest = columns[attribute, word] & ~hits[1, word]
                    work += 1 + 2 * popcount(rest)
                    while rest:
                        loss += weights[64 * word + lowest_bit(rest)]
                        rest &= rest - 1
                score = (loss + moved[attribute] / (state[_STEP] + 1.0)) / (costs[attribute] + 1e-9)
                if attribute != newest and score < least:
                    dropped, least = member, score
            spent -= costs[members[dropped]]
            moved[members[dropped]] = state[_STEP]
            members[dropped], state[_COUNT] = members[count - 1], count - 1
            continue

        target, opened = -1, 0
        for word in range(words):
            rest = _open(hits, word, size)
            while rest:
                clause, opened = 64 * word + lowest_bit(rest), opened + 1
                weights[clause] += 1
                state[_RANDOM] = state[_RANDOM] * _MULTIPLIER + _INCREMENT
                target = clause if (((state[_RANDOM] >> 33) & 0x7FFFFFFF) * opened) >> 31 == 0 else target
                rest &= rest - 1
        if target < 0 or work > budget:
            return work, target < 0
        for word in range(words):
            rest = _open(hits, word, size)
            while rest:
                clause = 64 * word + lowest_bit(rest)
                for w in range(planes):
                    both = clauses[clause, w] & clauses[target, w]
                    work += 2 + 2 * popcount(both)
                    while both:
                        gains[64 * w + lowest_bit(both)] += weights[clause]
                        both &= both - 1
                rest &= rest - 1
        state[_STEP] += 1
        most, rest_for = -np.inf, min(2 + count // 4, _LONGEST_TABU)
        for w in range(planes):
            rest = clauses[target, w]
            while rest:
                attribute = 64 * w + lowest_bit(rest)
                score = (gains[attribute] - moved[attribute] / (state[_STEP] + 1.0)) / (costs[attribute] + 1e-9)
                # An attribute that has just left may return only if nothing else can come.
                score = (
                    -1.0 / (1 + score)
                    if state[_STEP] - moved[attribute] <= rest_for or costs[attribute] > limit
                    else score
                )
                if score > most:
                    newest, most = attribute, score
                gains[attribute] = 0
                rest &= rest - 1
        members[count], state[_COUNT], moved[newest] = newest, count + 1, state[_STEP]
        spent += costs[newest]


class LocalSearch:
    @staticmethod
    def supports(problem: Problem) -> bool:
        return problem.known.clausal and not problem.constraints.coupled

    def __init__(self, search: Search, resources: Resources) -> None:
        self._search, self._seed = search, resources.seed

    def _start(self, best: int) -> None:
        problem = self._search.problem
        presolved = Residual.of(problem.known.by_kind()[0].hardest(4 * _FIRST_CLAUSES), problem.constraints)
        assert presolved is not None
        self._residual, clauses = presolved
        width, self._costs = self._residual.width, self._residual.costs
        start = self._residual.numbers[bits.members(best & ~self._residual.forced)]
        self._members = np.append(start, np.zeros(width + 1 - len(start), np.int64))
        self._moved, self._gains = np.zeros(width, np.int64), np.zeros(width, np.int64)
        self._state = np.array([3, len(start), self._seed % (1 << 62)])
        self._clauses, self._weights = bits.to_words([], width), np.zeros(0, np.int64)
        self._columns = np.zeros((width, 0), np.int64)
        self._take(clauses.hardest(_FIRST_CLAUSES).body)

    def _take(self, words: np.ndarray) -> None:
        whole = len(self._clauses) >> 6
        local = self._residual.local(words)
        assert local.any(axis=1).all()  # the kernel must be able to pick from each
        self._clauses = np.concatenate((self._clauses, local))
        self._weights = np.append(self._weights, np.ones(len(words), np.int64))
        if 64 * self._columns.shape[1] < len(self._clauses) + 64 * LANES:
            self._columns = np.pad(self._columns, ((0, 0), (0, len(self._clauses) // 64 + 2 * LANES)))
        fresh = bits.from_flags(bits.to_flags(self._clauses[64 * whole :], self._residual.width).T)
        self._columns[:, whole : whole + fresh.shape[1]] = fresh

    def steps(self) -> Steps:
        search = self._search
        if search.best is None:
            return
        self._start(search.best)
        residual = self._residual
        while not search.finished and search.upper > residual.base_cost:
            checkpoint()
            clauses = self._clauses, self._columns, len(self._clauses), self._weights
            limit, hits = search.upper - 1 - residual.base_cost, np.empty((2, self._columns.shape[1]), np.int64)
            state = self._members, self._moved, self._state, hits, self._gains
            work, covered = _swap_until_covered(*clauses, self._costs, limit, _STEP_EFFORT, *state)
            if covered:
                self._try(residual.forced | bits.mask_of(residual.attributes[self._members[: self._state[_COUNT]]]))
            yield work + CALL * (5 if covered else 0.5)

    def _try(self, candidate: int) -> None:
        if len(broken := self._search.problem.broken(candidate)):
            lesson = broken.hardest(HANDFUL).as_clauses(candidate) + self._near(candidate).by_kind()[0]
            self._take(lesson.broken_by(self._residual.forced).body)
        else:
            self._search.offer(candidate)

    def _near(self, candidate: int) -> Requirements:
        """New requirements that `candidate` barely meets or breaks."""
        problem, attributes = self._search.problem, bits.members(candidate)
        knows_the_hardest = problem.store.complete or problem.store.sampled
        if knows_the_hardest or problem.oracle.listing is None or len(attributes) <= _DROPPED_FOR_NEAR:
            return problem.known[:0]
        dropped = bits.mask_of(
            attributes[(len(problem.known) + at) % len(attributes)] for at in range(_DROPPED_FOR_NEAR)
        )
        problem.store.learn(near := problem.oracle.broken(candidate & ~dropped))
        return near
