"""Local search with clause weights, for a good upper bound where the exact search is slow to find one.

It keeps a set that is cheaper than the best reduct. Each step adds the best attribute of a random open clause, drops
the attributes that are missed least, and makes the clauses that stay open weigh more.
"""

from __future__ import annotations

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import LANES, load, lowest_bit, popcount, splat, store
from solverred.model import bits
from solverred.model.demands import Clauses
from solverred.solvers.plan import Plan
from solverred.solvers.search import Search

WARM_UP = 1e7
"""The effort that a general solver spends here first."""
_START = 1024
"""How many known clauses it starts with. It takes in more as its candidates break them."""
_SLICE = 20_000_000
_STEP, _COUNT, _RANDOM = 0, 1, 2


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
def _wander(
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
                state[_RANDOM] = state[_RANDOM] * 6364136223846793005 + 1442695040888963407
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
        most, rest_for = -np.inf, min(2 + count // 4, 8)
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
    """`improve` may be called again and again. It does nothing for thresholds, fees or exclusive groups."""

    def __init__(self, search: Search, seed: int) -> None:
        self._search, self._seed, self._started = search, seed, False
        coupled = search.constraints.fees or search.constraints.exclusive
        self.applies = isinstance(search.model.known, Clauses) and not coupled

    def _start(self, best: int) -> None:
        search, self._started = self._search, True
        planned = Plan.of(search.model.known.hardest(4 * _START), search.constraints)
        assert planned is not None
        self._plan = planned[0]
        width = self._plan.width
        self._costs = self._plan.costs
        start = self._plan.numbers[bits.members(best & ~self._plan.forced)]
        self._members = np.append(start, np.zeros(width + 1 - len(start), np.int64))
        self._moved, self._gains = np.zeros(width, np.int64), np.zeros(width, np.int64)
        self._state = np.array([3, len(start), self._seed % (1 << 62)])
        self._clauses, self._weights = bits.to_words([], width), np.zeros(0, np.int64)
        self._columns = np.zeros((width, 0), np.int64)
        self._take(planned[1].hardest(_START).body)

    def _take(self, words: np.ndarray) -> None:
        whole = len(self._clauses) >> 6
        local = self._plan.local(words)
        assert local.any(axis=1).all()  # the kernel must be able to pick from each
        self._clauses = np.concatenate((self._clauses, local))
        self._weights = np.append(self._weights, np.ones(len(words), np.int64))
        if 64 * self._columns.shape[1] < len(self._clauses) + 64 * LANES:
            self._columns = np.pad(self._columns, ((0, 0), (0, len(self._clauses) // 64 + 2 * LANES)))
        fresh = bits.from_flags(bits.to_flags(self._clauses[64 * whole :], self._plan.width).T)
        self._columns[:, whole : whole + fresh.shape[1]] = fresh

    def improve(self, effort: float) -> None:
        search = self._search
        if not self.applies or search.finished or search.best is None:
            return
        if not self._started:
            self._start(search.best)
        plan = self._plan
        while effort > 0 and not search.finished and search.upper > plan.base_cost:
            checkpoint()
            work, found = _wander(
                self._clauses,
                self._columns,
                len(self._clauses),
                self._weights,
                self._costs,
                search.upper - 1 - plan.base_cost,
                int(min(effort, _SLICE)),
                self._members,
                self._moved,
                self._state,
                np.empty((2, self._columns.shape[1]), np.int64),
                self._gains,
            )
            effort -= work + 1e4
            if found:
                effort += search.model.effort - 1e5
                candidate = plan.forced | bits.mask_of(plan.attributes[self._members[: self._state[_COUNT]]])
                if len(broken := search.model.broken(candidate)):
                    self._take((broken.hardest(32) + search.model.near(candidate)).broken_by(plan.forced).body)
                else:
                    search.offer(candidate)
                effort -= search.model.effort
