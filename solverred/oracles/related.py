"""The oracle of the related family: each attribute covers the rows with granules of its own.

The paper compares all pairs of rows. But in a sorted column a granule is an interval, and it is valid when it stays
inside one run of equal decisions. So one pass over each run finds the rows that valid granules cover.
"""

from __future__ import annotations

from collections import Counter
from typing import Any, Self

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import inlined, kernel
from solverred.model import bits
from solverred.model.requirements import Requirements
from solverred.oracles.arrays import with_room
from solverred.oracles.covering import CoveringOracle
from solverred.oracles.protocols import Approximations, Change
from solverred.oracles.spatial.coordinates import Coordinates

_MARGIN = 1.001
"""The surroundings of a moved row are taken a little wide, so that rounding cannot leave a row out."""


@inlined
def _apart(lower: float, upper: float, reach: float) -> bool:
    return upper - lower > reach  # two infinities, which are missing cells, give NaN and so are neighbours


@inlined
def _position(line: np.ndarray, order: np.ndarray, count: int, value: float, after: bool) -> int:
    """Where `value` goes in a sorted column: before its equals, or after them. NaN comes last."""
    lo, hi = 0, count
    while lo < hi:
        middle = (lo + hi) >> 1
        here = line[order[middle]]
        if here < value or (after and here == value) or (value != value and (after or here == here)):
            lo = middle + 1
        else:
            hi = middle
    return lo


@inlined
def _mark_runs(column: np.ndarray, start: int, stop: int, reach: float, imposed: float, covered: np.ndarray) -> None:
    """Mark the covered rows among those from `start` to `stop`. `column` holds their values above their decisions."""
    run = start
    while run < stop:
        decision, end = column[1, run], run + 1
        covered[run] = False
        while end < stop and column[1, end] == decision:
            covered[end] = False
            end += 1
        lo, hi = run, end - 1  # the centres of valid granules
        while run > start and lo <= hi and not _apart(column[0, run - 1], column[0, lo], reach):
            lo += 1
        while end < stop and lo <= hi and not _apart(column[0, hi], column[0, end], reach):
            hi -= 1
        if lo <= hi and (imposed == 0 or imposed == decision):
            least, most = column[0, lo], column[0, hi]
            for at in range(run, end):
                covered[at] = not (_apart(column[0, at], least, reach) or _apart(most, column[0, at], reach))
        run = end


@kernel
def _cover(
    values: np.ndarray,
    orders: np.ndarray,
    count: int,
    first: int,
    places: np.ndarray,
    moved: int,
    reach: float,
    column: np.ndarray,
    covered: np.ndarray,
    related: np.ndarray,
) -> bool:
    """Set the bits in `related` of an attribute per place, from `first` on. Returns whether another row's changed.

    If a row has `moved` in or out at those places, only its surroundings are read. It affects the runs beside it, and
    in them the rows within two reaches, whose coverage depends on the rows within four.
    """
    decisions, changed = values[len(values) - 1], False
    for attribute in range(first, first + len(places)):
        line, order, word, bit = values[attribute], orders[attribute], attribute >> 6, 1 << (attribute & 63)
        known = _position(line, order, count, np.nan, False)
        start, write_from, write_to, stop = 0, 0, known, known
        if moved >= 0 and line[moved] == line[moved] and known:
            margin, place = _MARGIN * reach, places[attribute]
            start = _position(line, order, known, line[moved] - 4 * margin, False)
            stop = _position(line, order, known, line[moved] + 4 * margin, True)
            left, right = max(place - 1, start), min(place + 1, stop - 1)
            while left > start and decisions[order[left - 1]] == decisions[order[left]]:
                left -= 1
            while right < stop - 1 and decisions[order[right + 1]] == decisions[order[right]]:
                right += 1
            write_from = max(left, _position(line, order, known, line[moved] - 2 * margin, False))
            write_to = min(right + 1, _position(line, order, known, line[moved] + 2 * margin, True))
            start, stop = max(start, left - 1), min(stop, right + 2)
        imposed = 0.0  # rows that match anything lie in every granule
        for at in range(known, count):
            imposed = decisions[order[at]] if at == known or imposed == decisions[order[at]] else -1.0
        for at in range(start, stop):
            column[0, at], column[1, at] = line[order[at]], decisions[order[at]]
        _mark_runs(column, start, stop, reach, imposed, covered)
        for at in range(write_from, write_to):
            if (covered[at] or moved >= 0) and covered[at] != (related[order[at], word] & bit != 0):
                related[order[at], word] ^= bit
                changed |= order[at] != moved
    return changed


@kernel
def _shift(values: np.ndarray, orders: np.ndarray, count: int, row: int, leaving: bool, places: np.ndarray) -> None:
    """Put a row into each sorted column, or take it out, and note where."""
    for attribute in range(len(orders)):
        order = orders[attribute]
        place = _position(values[attribute], order, count, values[attribute, row], True)
        if leaving:
            place -= 1
            while order[place] != row:
                place -= 1
            for at in range(np.uint64(place), np.uint64(count - 1)):  # unsigned, so that it becomes a memmove
                order[at] = order[at + np.uint64(1)]
        else:
            for back in range(count - place):
                order[np.uint64(count - back)] = order[np.uint64(count - back - 1)]
            order[place] = row
        places[attribute] = place


class RelatedOracle(CoveringOracle):
    def __init__(self, coordinates: Coordinates, reach: float) -> None:
        width, size = len(coordinates.axes), coordinates.size
        classes = np.bincount(coordinates.decisions.astype(np.int64))
        self._classes = Counter({float(code): int(classes[code]) for code in np.flatnonzero(classes)})
        super().__init__(width, np.zeros((size, bits.words_for(width)), np.int64), len(self._classes) == 1)
        self.coordinates, self.scale, self._reach, self._count = coordinates, coordinates.scale, reach, size
        self._orders = np.empty((width, size), np.int32)
        self._column = np.empty((2, size))
        for attribute in range(width):
            checkpoint()
            self._orders[attribute] = np.argsort(coordinates.values[attribute, :size])
            self._cover(attribute, np.zeros(1, np.int64), -1)

    @property
    def updater(self) -> Self:
        return self

    def _cover(self, first: int, places: np.ndarray, moved: int) -> bool:
        self._column = with_room(self._column, self._count, axis=1)
        scratch, values = (self._column, np.empty(self._count, bool)), self.coordinates.values
        return _cover(values, self._orders, self._count, first, places, moved, self._reach, *scratch, self.related)

    def _move(self, row: int, step: int, case: int = Change.case) -> Change:
        """Put a row into the sorted columns (step 1) or take it out (step -1), and cover its surroundings anew."""
        places = np.empty(self.width, np.int64)
        _shift(self.coordinates.values, self._orders, self._count, row, step < 0, places)
        self._count += step
        changed = self._cover(0, places, row)
        was_one_class, self.one_class = self.one_class, len(+self._classes) == 1
        # A related set that shrank is a new, stronger clause; one that grew or emptied no longer calls for the old.
        unsettled = changed or was_one_class != self.one_class
        return Change(relaxed=unsettled or step < 0, tightened=unsettled, case=case)

    def add(self, values: list[Any]) -> Change | None:
        case = self.coordinates.append(values[: self.width], values)
        if case is None:
            return None
        self.size += 1
        self.related, self._orders = (
            with_room(self.related, self.size),
            with_room(self._orders, self._count + 1, axis=1),
        )
        self._classes[self.coordinates.decisions[-1]] += 1
        return self._move(self.size - 1, 1, case)

    def remove(self, row: int) -> Change | None:
        self._classes[self.coordinates.decisions[row]] -= 1
        self.related[row] = 0
        return self._move(row, -1) if self.coordinates.release(row) else None

    def broken_at(self, row: int, chosen: int) -> Requirements:
        related = bits.to_masks(self.related[row : row + 1])[0]
        unmet = related and not (related & chosen or self.one_class)
        return self.clauses_at(np.array([row])) if unmet else self.no_requirements()

    def told_apart_by_gaps(self, chosen: int, among: np.ndarray | None = None) -> Requirements:
        known = bits.from_flags(~np.isinf(self.coordinates.values[: self.width, : self.size].T))
        only_by_gaps = bits.missed_by(self.related[: self.size] & known, chosen) & self.worse(0, among)
        return self.clauses_at(np.flatnonzero(only_by_gaps)[:1])

    def approximations(self, chosen: int) -> Approximations:
        """A row is in a class's upper approximation unless a granule that holds it has no row of that class."""
        decisions, positive, alive = self.coordinates.decisions, self.positive(chosen), self.coordinates.alive()
        values, place = self.coordinates.values.copy(), np.zeros(1, np.int64)
        scratch = np.empty((2, self._count)), np.empty(self._count, bool)
        for decision in np.unique(decisions[alive]).astype(int).tolist():
            own, related = decisions == decision, np.zeros_like(self.related_sets())
            values[-1, : self.size] = 1 + own
            for attribute in bits.members(chosen):
                checkpoint()
                _cover(values, self._orders, self._count, attribute, place, -1, self._reach, *scratch, related)
            yield decision, own & positive, own | (alive & ~related.any(axis=1))

    def still_holds(self, requirements: Requirements) -> np.ndarray:
        rows = requirements.witnesses[:, 0]
        return (rows >= 0) & (self.related[rows] == requirements.body).all(axis=1) & (not self.one_class)

    def cases_from(self, first: int) -> np.ndarray:
        return self.coordinates.cases_from(first)
