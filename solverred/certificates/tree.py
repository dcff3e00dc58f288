"""A refutation from a search tree, which on long clauses is several times quicker to find than a SAT solver's.

The search takes an attribute of the open clause with the fewest candidates. When everything below that pick has failed,
"not all the picks so far" is a lemma, and the attribute is struck. A checker retraces the rest by unit propagation: the
struck attributes, the picks that had no alternative, and the counters of the cost. So each leaf has one short lemma.

The searches in `solvers/native` are quicker, but they also prune by bounds that no clause expresses.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.kernels.simd import lowest_bit, popcount
from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.effort import CALL, MILLISECOND
from solverred.model.requirements import Clauses, Requirements

_STEPS = 10 * MILLISECOND
"""The effort of one call of the kernel."""
_LEMMAS_PER_CALL = 4096
"""Enough that the call's own cost does not count."""
_WEIGHTS = 3.0 ** -np.arange(8)
"""A clause's weight in choosing a pick, by how much wider it is than the narrowest. Flatter ones gave larger trees."""
_SAVING, _LEMMAS_PER_BYTE = 300, 1000
"""The picks above a subtree get a variable of their own where that saves so many bytes, and one more for so many
lemmas. That keeps such variables few, since drat-trim reads through them all for each new one."""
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
    """Per attribute, those that share a group of `at_most_one` with it. Without such groups, one empty line."""
    propagates: bool
    """Whether the formula itself rules out what is too dear, as it does when no price is above 1."""


class _Walk(NamedTuple):
    pool: np.ndarray
    """A line per clause: its words, then twice its number, plus 1 if it is used. A level's open ones come first."""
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
        key = (within << 32) + 2 * every - (pool[at, planes] & 1)
        if key < least:
            best, least, width = at, key, every
            if key < 0:
                break
    return best, width


@inlined
def _best_pick(walk: _Walk, planes: int, level: int, clause: int, width: int, scores: np.ndarray) -> int:
    """One that is too dear, or else the one in most narrow clauses, since striking it narrows later branches most."""
    pool, candidates = walk.pool, walk.candidates
    scores[:] = 0
    for at in range(walk.place[_FIRST], walk.levels[level, _END]):
        wider = -width
        for w in range(planes):
            wider += popcount(pool[at, w] & candidates[level, w])
        for w in range(planes if wider < len(_WEIGHTS) else 0):
            rest = pool[at, w] & pool[clause, w] & candidates[level, w]
            while rest:
                scores[64 * w + lowest_bit(rest)] += _WEIGHTS[max(wider, 0)]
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
        fits = prices.costs[attribute] <= walk.levels[level, _ROOM]
        walk.affordable[level, attribute >> 6] |= fits << (attribute & 63)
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
            steps += 12 * planes * (levels[level, _END] - place[_FIRST]) + 2 * len(prices.costs)
        if width:
            pick = _best_pick(walk, planes, level, clause, width, scores)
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


def _prices_of(constraints: Constraints) -> _Prices:
    width, fees = len(constraints.costs), [fee for fee, _ in constraints.fees]
    exclusive = [0] * (width if constraints.exclusive else 1)
    for group in constraints.exclusive:
        for attribute in bits.members(group):
            exclusive[attribute] |= group & ~(1 << attribute)
    return _Prices(
        np.array(constraints.costs, np.int64),
        np.array(fees, np.int64),
        bits.to_words([group for _, group in constraints.fees], width),
        bits.to_words(exclusive, width),
        max([*constraints.costs, *fees]) <= 1,
    )


class Tree:
    """The search for a feasible set that costs less than `bound` and meets every clause, where there is none."""

    def __init__(self, known: Requirements, constraints: Constraints, bound: int) -> None:
        self._width, self._prices, required = known.width, _prices_of(constraints), constraints.required
        deepest = known.width + 1
        chosen, candidates, affordable = np.zeros((3, deepest, bits.words_for(known.width)), np.int64)
        chosen[0], candidates[0] = bits.to_words([required, constraints.open_to(required)], known.width)
        levels = np.zeros((deepest, 4), np.int64)
        levels[0, _ROOM] = bound - 1 - constraints.cost(required)
        pool = np.empty((0, chosen.shape[1] + 1), np.int64)
        self._walk = _Walk(pool, levels, chosen, candidates, affordable, np.zeros(3, np.int64))
        self._blocks: list[Requirements] = []
        self._picks: list[np.ndarray] = []
        self.lemmas = 0
        self._add(known.broken_by(required))

    def _add(self, clauses: Requirements) -> None:
        """These are open at every level, so they go in front."""
        walk, count = self._walk, len(clauses)
        if count > walk.place[_FIRST]:
            more = count + len(walk.pool)
            self._walk = walk = walk._replace(pool=np.pad(walk.pool, ((more, 0), (0, 0))))
            walk.place[_FIRST] += more
            walk.levels[:, _END] += more
        stop = walk.place[_FIRST]
        walk.pool[stop - count : stop] = np.column_stack((clauses.body, 2 * (len(walk.pool) - stop + np.arange(count))))
        walk.place[_FIRST] -= count
        self._blocks.append(clauses)

    def steps(self, missed_by: Callable[[int], Clauses]) -> Generator[float, None, None]:
        """Yields the effort of each step, until all is refuted. `missed_by` supplies clauses that a set misses."""
        scores, picks = np.zeros(self._width), np.empty((_LEMMAS_PER_CALL, 2), np.int32)
        while True:
            checkpoint()
            outcome, effort, written = _search(self._walk, self._prices, scores, picks)
            self._picks.append(picks[:written].copy())
            self.lemmas += written
            if outcome == _REFUTED:
                return
            if outcome == _ALL_MET:
                self._add(missed_by(bits.to_masks(self._walk.chosen[self._walk.place[_LEVEL]][None])[0]))
            yield CALL + effort

    def known(self) -> Requirements:
        """The clauses that it began with, and those that it has learnt."""
        return self._blocks[0].joined(*self._blocks[1:])

    def used(self) -> Requirements:
        marks = self._walk.pool[:, -1]
        return self.known()[np.sort(marks[marks & 1 == 1] >> 1)]

    def proof(self, variables: int) -> bytes:
        """For a formula with so many variables. A pick's lemma follows those below it, which are then deleted."""
        # One more pick at the root closes all the others.
        depths, picks = np.concatenate([*self._picks, np.zeros((1, 2), np.int32)]).T
        negated = [f"-{attribute + 1} " for attribute in range(self._width)]
        saving, lines = _SAVING + self.lemmas // _LEMMAS_PER_BYTE, list[str]()
        # Per decided pick on the path: its lemma, the ending of the lemmas below it, and what to delete after it.
        path: list[tuple[str, str, list[str]]] = [("", "0\n", [])]
        for depth, pick, size in zip(depths.tolist(), picks.tolist(), _sizes(depths).tolist(), strict=True):
            while len(path) > depth + 1:
                lemma, _, useless = path.pop()
                lines += [lemma, *useless]
                path[-1][2].append("d " + lemma)
            lemma = negated[pick] + path[-1][1]
            if size and size * (len(lemma) - len(short := f"-{variables + 1} 0\n")) > saving:
                variables += 1
                implied = [f"-{variables} {literal[1:]} 0\n" for literal in lemma.split()[:-1]]
                lines += (definition := [*implied, f"{variables} {lemma}"])
                path.append((lemma, short, ["d " + clause for clause in definition]))
            else:
                path.append((lemma, lemma, []))
        return "".join([*lines, "0\n"]).encode()


def _sizes(depths: np.ndarray) -> np.ndarray:
    """How many picks lie below each, given their depths in preorder."""
    sizes = np.zeros(len(depths), np.int64)
    for depth in range(depths.max(initial=0)):
        ends = np.append(np.flatnonzero(depths <= depth), len(depths))
        here = depths[ends[:-1]] == depth
        sizes[ends[:-1][here]] = np.diff(ends)[here] - 1
    return sizes
