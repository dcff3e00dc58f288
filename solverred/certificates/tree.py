"""A refutation from a search tree, which on long clauses is far quicker and shorter than a SAT solver's.

The search takes an attribute of the open clause with the fewest candidates. When everything below that pick has failed,
"not all the picks so far" is a lemma, and the attribute is struck. A checker retraces the rest by unit propagation: the
struck attributes, the picks that had no alternative, and the counters of the cost. So there is one short lemma per leaf.

The searches in `solvers/native` are quicker, but they also prune by bounds that no clause expresses.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import lowest_bit, popcount
from solverred.model import bits
from solverred.model.effort import CALL, MILLISECOND
from solverred.model.problem import Problem

_STEPS = 10 * MILLISECOND
"""The effort of one call of the kernel."""
_LEMMAS_PER_CALL = 4096
_LOOKED_AT = 256
"""So many open clauses are counted to choose among the attributes of the narrowest."""
# The columns of `levels`: where its open clauses end, what it may still spend, and whether its pick had alternatives.
_END, _ROOM, _PICK, _DECIDED = range(4)
# The cells of `place`: the first clause in the pool, the level, and the number of decided picks above it.
_FIRST, _LEVEL, _DEPTH = range(3)
_PAUSED, _ALL_MET, _REFUTED = range(3)


class _Prices(NamedTuple):
    costs: np.ndarray
    fees: np.ndarray
    fee_groups: np.ndarray
    exclusive: np.ndarray
    """Per attribute, those that share a group of `at_most_one` with it."""
    propagates: bool
    """Whether the formula itself rules out what is too dear, as it does when no price is above 1."""


class _Walk(NamedTuple):
    pool: np.ndarray
    """A line per clause: its words, then whether the proof uses it. The open ones of each level come first."""
    levels: np.ndarray
    chosen: np.ndarray
    candidates: np.ndarray
    affordable: np.ndarray
    place: np.ndarray


@inlined
def _narrowest(walk: _Walk, planes: int, level: int) -> tuple[int, int]:
    """The open clause with the fewest affordable candidates, and its number of candidates. A used one wins a tie."""
    pool, best, least, width = walk.pool, -1, 1 << 62, 0
    for at in range(walk.place[_FIRST], walk.levels[level, _END]):
        every = within = 0
        for w in range(planes):
            every += popcount(pool[at, w] & walk.candidates[level, w])
            within += popcount(pool[at, w] & walk.candidates[level, w] & walk.affordable[level, w])
        key = (within << 32) + 2 * every - pool[at, planes]
        if key < least:
            best, least, width = at, key, every
            if key < 0:
                break
    return best, width


@inlined
def _best_pick(walk: _Walk, planes: int, level: int, clause: int, scores: np.ndarray) -> int:
    """One that is too dear, or else the one in most narrow clauses, whose striking narrows the later branches most."""
    pool, candidates, first = walk.pool, walk.candidates, walk.place[_FIRST]
    scores[:] = 0
    for at in range(first, walk.levels[level, _END]):
        size = 0
        for w in range(planes):
            size += popcount(pool[at, w] & candidates[level, w])
        weight = BASE ** -float(size)
        for w in range(planes):
            rest = pool[at, w] & pool[clause, w] & candidates[level, w]
            while rest:
                scores[64 * w + lowest_bit(rest)] += weight
                rest &= rest - 1
    best = -1
    for w in range(planes):
        rest = pool[clause, w] & candidates[level, w]
        if rest & ~walk.affordable[level, w]:
            return 64 * w + lowest_bit(rest & ~walk.affordable[level, w])
        while rest:
            attribute = 64 * w + lowest_bit(rest)
            if best < 0 or scores[attribute] > scores[best]:
                best = attribute
            rest &= rest - 1
    return best


import os
BASE = float(os.environ.get("BASE", 1.5))


@inlined
def _descend(walk: _Walk, prices: _Prices, planes: int, level: int, pick: int) -> None:
    pool, word, bit = walk.pool, pick >> 6, 1 << (pick & 63)
    room = walk.levels[level, _ROOM] - prices.costs[pick]
    for fee in range(len(prices.fees)):
        paid = 0
        for w in range(planes):
            paid |= prices.fee_groups[fee, w] & walk.chosen[level, w]
        room -= prices.fees[fee] if prices.fee_groups[fee, word] & bit and not paid else 0
    for w in range(planes):
        walk.chosen[level + 1, w] = walk.chosen[level, w]
        walk.candidates[level + 1, w] = walk.candidates[level, w] & ~prices.exclusive[pick % len(prices.exclusive), w]
    walk.chosen[level + 1, word] |= bit
    end = walk.place[_FIRST]
    for at in range(end, walk.levels[level, _END] if room >= 0 else end):
        if not pool[at, word] & bit:
            for w in range(planes + 1):
                pool[at, w], pool[end, w] = pool[end, w], pool[at, w]
            end += 1
    walk.levels[level + 1, _END], walk.levels[level + 1, _ROOM] = end, room
    _price(walk, prices, planes, level + 1)


@inlined
def _price(walk: _Walk, prices: _Prices, planes: int, level: int) -> None:
    walk.affordable[level] = 0
    for attribute in range(len(prices.costs)):
        walk.affordable[level, attribute >> 6] |= (prices.costs[attribute] <= walk.levels[level, _ROOM]) << (attribute & 63)
    for w in range(planes if prices.propagates else 0):
        walk.candidates[level, w] &= walk.affordable[level, w]


@kernel
def _search(walk: _Walk, prices: _Prices, scores: np.ndarray, picks: np.ndarray) -> tuple[int, int, int]:
    """Go on from `walk.place`. Returns why it stopped, the effort, and how many decided picks it wrote to `picks`.

    Each is written when it is made, with the number of decided picks above it.
    """
    levels, place, planes = walk.levels, walk.place, walk.chosen.shape[1]
    steps = written = 0
    _price(walk, prices, planes, place[_LEVEL])
    while steps < _STEPS and written < len(picks):
        level, width = place[_LEVEL], 0
        if levels[level, _ROOM] >= 0:
            clause, width = _narrowest(walk, planes, level)
            if clause < 0:
                return _ALL_MET, steps, written
            walk.pool[clause, planes] |= width <= 1
            steps += 8 * planes * (levels[level, _END] - place[_FIRST]) + 2 * len(prices.costs)
        if width:
            pick = _best_pick(walk, planes, level, clause, scores)
            levels[level, _PICK], levels[level, _DECIDED] = pick, width > 1
            picks[written, 0], picks[written, 1] = place[_DEPTH], pick
            written += width > 1
            place[_DEPTH] += width > 1
            _descend(walk, prices, planes, level, pick)
            place[_LEVEL] = level + 1
        elif place[_DEPTH]:
            level -= 1
            while not levels[level, _DECIDED]:
                level -= 1
            walk.candidates[level, levels[level, _PICK] >> 6] &= ~(1 << (levels[level, _PICK] & 63))
            place[_LEVEL], place[_DEPTH] = level, place[_DEPTH] - 1
        else:
            return _REFUTED, steps, written
    return _PAUSED, steps, written


class Tree:
    """The search for a feasible set that costs less than `bound`, where there is none."""

    def __init__(self, problem: Problem, bound: int) -> None:
        self._problem, width, constraints = problem, problem.width, problem.constraints
        fees = [fee for fee, _ in constraints.fees]
        exclusive = [0] * (width if constraints.exclusive else 1)
        for group in constraints.exclusive:
            for attribute in bits.members(group):
                exclusive[attribute] |= group & ~(1 << attribute)
        self._prices = _Prices(
            np.array(constraints.costs, np.int64),
            np.array(fees, np.int64),
            bits.to_words([group for _, group in constraints.fees], width),
            bits.to_words(exclusive, width),
            max([*constraints.costs, *fees]) <= 1,
        )
        chosen, candidates, affordable = np.zeros((3, width + 2, bits.words_for(width)), np.int64)
        chosen[0], candidates[0] = bits.to_words([constraints.required, constraints.open_to(constraints.required)], width)
        levels = np.zeros((width + 2, 4), np.int64)
        levels[0, _ROOM] = bound - 1 - constraints.cost(constraints.required)
        pool = np.empty((0, chosen.shape[1] + 1), np.int64)
        self._walk = _Walk(pool, levels, chosen, candidates, affordable, np.zeros(3, np.int64))
        self._picks: list[np.ndarray] = []
        self.lemmas = 0
        self._add(problem.known.by_kind()[0].broken_by(constraints.required).body)

    def _add(self, clauses: np.ndarray) -> None:
        """These are open at every level, so they go in front."""
        walk = self._walk
        if len(clauses) > walk.place[_FIRST]:
            more = len(clauses) + len(walk.pool)
            self._walk = walk = walk._replace(pool=np.pad(walk.pool, ((more, 0), (0, 0))))
            walk.place[_FIRST] += more
            walk.levels[:, _END] += more
        walk.place[_FIRST] -= len(clauses)
        walk.pool[walk.place[_FIRST] : walk.place[_FIRST] + len(clauses), :-1] = clauses

    def steps(self) -> Generator[float, None, None]:
        """Yields the effort of each step, until the tree is refuted."""
        scores, picks = np.zeros(self._problem.width), np.empty((_LEMMAS_PER_CALL, 2), np.int32)
        while True:
            checkpoint()
            outcome, effort, written = _search(self._walk, self._prices, scores, picks)
            self._picks.append(picks[:written].copy())
            self.lemmas += written
            if outcome == _REFUTED:
                return
            if outcome == _ALL_MET:
                chosen = bits.to_masks(self._walk.chosen[self._walk.place[_LEVEL]][None])[0]
                self._add(missed_by(self._problem, chosen).body)
            yield 4 * CALL + effort

    def clauses(self) -> list[int]:
        """Those that the proof uses."""
        pool = self._walk.pool
        return bits.to_masks(np.ascontiguousarray(pool[pool[:, -1] == 1, :-1]))

    def proof(self) -> bytes:
        """A pick's lemma follows those below it, which it makes useless."""
        lines, path, below = [], ["0\n"], [[]]
        negated = [f"-{attribute + 1} " for attribute in range(self._problem.width)]
        for depth, pick in [*np.concatenate(self._picks).tolist(), (0, 0)]:
            while len(path) > depth + 1:
                lines.append(lemma := path.pop())
                lines += below.pop()
                below[-1].append("d " + lemma)
            path.append(negated[pick] + path[-1])
            below.append([])
        return "".join([*lines, "0\n"]).encode()


def missed_by(problem: Problem, chosen: int):
    broken = problem.broken(chosen)
    assert len(broken), "a set below a proven bound preserves"
    return broken.hardest(32).as_clauses(chosen).simplified()
