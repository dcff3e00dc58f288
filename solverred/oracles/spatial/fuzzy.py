"""The oracle for fuzzy-rough sets.

A row's degree in the lower approximation of its class is its distance to the nearest row of another class, capped at 1.
To keep that degree, a set must keep every such row as far away as all attributes keep the nearest. That is a
neighborhood with a reach per row, so the k-d tree and its clauses and thresholds serve as they are.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from solverred.kernels.jit import inlined, kernel
from solverred.model import bits
from solverred.model.effort import CALL
from solverred.model.requirements import Requirements
from solverred.oracles.graded import SummedGrade, random_orders
from solverred.oracles.protocols import TIE, Approximations, Settings
from solverred.oracles.spatial.baselines import Certainty, Margin
from solverred.oracles.spatial.coordinates import Axis, Coordinates, Numbers, class_axis, distance_axes
from solverred.oracles.spatial.granules import Granules
from solverred.oracles.spatial.measure import SpatialMeasure
from solverred.oracles.spatial.metric import Metric
from solverred.oracles.spatial.oracle import SpatialOracle
from solverred.oracles.spatial.space import Space
from solverred.oracles.spatial.updater import SpatialUpdater
from solverred.table.rows import Rows

_UNIT = 1 << 36
"""The points for a degree of 1: far finer than a tie, while those of 100 million rows add up within a word."""
_WATCHED_CELLS, _MOST_WATCHED = 1 << 19, 16
"""A failing set is grown by watching some near rivals of each row: so many pairs times attributes in all, to stay in
the cache, and at most so many for a row, since further ones rarely decide."""
_GROWING = 2e6
"""The effort of growing one failing set in several ways: about what finding its rivals takes on a small table."""


class FuzzyOracle(SpatialOracle):
    def __init__(self, rows: Rows, settings: Settings, adds_up: bool, by_deviation: bool) -> None:
        axes = distance_axes(rows, 1.0, True, None, settings.missing)
        coordinates = Coordinates(rows, list(map(_in_deviations, axes)) if by_deviation else axes, class_axis(rows))
        # Without numbers each gap is zero or enough alone, so the requirements are clauses.
        power = int(adds_up and any(column.numeric for column in rows.conditions))
        metric, weights = Metric(1.0, power, np.ones(rows.width)), np.append(np.ones(rows.width), 0.0)
        everyone, own_class = np.arange(rows.size, dtype=np.int32), Certainty()
        own_class.reset(everyone, coordinates.decisions)
        space, lower = Space(coordinates.values, metric, weights, settings.jobs), np.ones(rows.size)
        tree = space.index(range(rows.width), everyone)
        space.one_each(tree, own_class, tree.rows, lower)
        super().__init__(coordinates, metric._replace(reaches=lower - TIE), [Margin()], settings, weights)
        self._measure = FuzzyMeasure(self._granules, space, lower, self.call_cost)
        self._updater = _Rebuilding(self._granules, None)


def _in_deviations(axis: Axis) -> Axis:
    if not isinstance(axis, Numbers):
        return axis
    line = axis.line()
    known = line[np.isfinite(line)]
    return replace(axis, span=axis.span * float(known.std(ddof=1))) if known.any() else axis


class _Rebuilding(SpatialUpdater):
    """One row moves a column's deviation and the reach of any other row, so the oracle is built anew each time."""

    def add(self, values: list[Any]) -> None:
        return None

    def remove(self, row: int) -> None:
        return None

    def still_holds(self, requirements: Requirements) -> np.ndarray:
        holds, pairs = super().still_holds(requirements), requirements.witnesses.astype(np.int32)
        holds &= self._granules.space.metric.reaches[pairs[:, 0]] > 0
        holds[holds] = (self._granules.requirements(pairs[holds]).body == requirements.body[holds]).all(axis=1)
        return holds


class FuzzyMeasure(SpatialMeasure):
    def __init__(self, granules: Granules, capped: Space, lower: np.ndarray, call_cost: float) -> None:
        """`capped` has a reach of 1 for every row, and `lower` has the degrees under all attributes."""
        super().__init__(granules)
        self._capped, self._lower, self._call_cost = capped, lower, call_cost

    def consistent(self) -> np.ndarray:
        return self._lower >= 1 - TIE

    def grade(self, among: np.ndarray | None = None) -> FuzzyGrade:
        judged = np.ones(len(self._lower), bool) if among is None else among
        return FuzzyGrade(self._granules, self._lower, judged, self._call_cost)

    def approximations(self, chosen: int) -> Approximations:
        granules, space, anyone = self._granules, self._capped, Certainty()
        decisions, everyone = granules.coordinates.decisions, granules.alive()
        anyone.reset(everyone, np.zeros(granules.size))  # no decision is coded 0, so each row objects to all
        lower, tree = np.ones(granules.size), granules.index(chosen)
        space.one_each(tree, granules.demanding[0], tree.rows, lower)
        for decision in np.unique(decisions).astype(int).tolist():
            own, distances = decisions == decision, np.ones(granules.size)
            space.one_each(space.index(granules.axes_of(chosen), everyone[own]), anyone, tree.rows, distances)
            yield decision, lower * own, 1 - distances


class FuzzyGrade(SummedGrade):
    """The points are the rows' degrees in the lower approximations."""

    def __init__(self, granules: Granules, lower: np.ndarray, judged: np.ndarray, call_cost: float) -> None:
        self._granules, self._lower, self._judged = granules, lower, judged
        self.width, self.call_cost, rows = granules.width, call_cost, int(judged.sum())
        self.best, self.whole, self.tie = _points(lower[judged]), np.array([rows * _UNIT]), int(TIE * rows * _UNIT)

    def _nearest(self, chosen: int, among: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
        """The tree, each row that falls short with its nearest rival, and every row's degree."""
        granules, degrees = self._granules, self._lower.copy()
        before, tree = granules.space.effort, granules.index(chosen)
        pairs = granules.space.one_each(tree, granules.demanding[0], tree.rows[among[tree.rows]], degrees)
        self.effort += granules.space.effort - before
        return tree, pairs, degrees

    def loss(self, chosen: int, among: Any = None) -> tuple[int, Any]:
        degrees = self._nearest(chosen, self._judged if among is None else among)[2]
        short = degrees < self._lower
        return _points(self._lower[short]) - _points(degrees[short]), short

    def failing_supersets(self, chosen: int, allowed: int, random: np.random.Generator) -> np.ndarray:
        granules, space = self._granules, self._granules.space
        tree, pairs, degrees = self._nearest(chosen, self._judged)
        given, short = bits.to_flags(bits.to_words([chosen], self.width), self.width), pairs[:, 0].copy()
        if _points(self._lower[short]) - _points(degrees[short]) <= allowed:
            return given[:0]
        if each := min(_WATCHED_CELLS // (len(short) * self.width), _MOST_WATCHED):
            pairs = np.concatenate([pairs, *space.offending(tree, granules.demanding[0], short, each)])
            pairs = pairs[pairs[:, 0].argsort(kind="stable")]
        attributes = np.array(bits.members(chosen), np.int64)
        orders = random_orders(np.flatnonzero(~given[0]), random)
        failing = given.repeat(len(orders), axis=0)
        limit = (allowed + 2 * len(short)) / _UNIT  # with a margin for the rounding of each row's points
        scratch = np.empty((3, len(pairs))), np.empty((3, len(pairs)), np.int32)
        held = space.values, bool(space.metric.power), self._lower, pairs
        lines, steps = _grow(*held, attributes, orders, limit, _GROWING, *scratch, failing)
        self.effort += 5 * CALL + steps + 50 * len(pairs)
        return failing[:lines]


def _points(degrees: np.ndarray) -> int:
    return int((degrees * _UNIT).round().astype(np.int64).sum())


@inlined
def _widen(
    line: np.ndarray,
    adds_up: bool,
    lower: np.ndarray,
    pairs: np.ndarray,
    count: int,
    source: int,
    side: int,
    distances: np.ndarray,
    watched: np.ndarray,
) -> tuple[int, float]:
    """Add one attribute's gaps to the watched pairs. Returns how many stay too close, and the loss that they show."""
    left, row, worst, loss = 0, np.uint32(0), 0.0, 0.0
    for at in range(count):
        pair = np.uint32(watched[source, at])
        x, y = np.uint32(pairs[pair, 0]), np.uint32(pairs[pair, 1])
        gap = abs(line[x] - line[y])
        gap = gap if gap > 0 else 0.0  # a NaN gives none
        distance = distances[source, at] + gap if adds_up else max(distances[source, at], gap)
        loss, worst, row = loss + (worst if x != row else 0.0), max(worst if x == row else 0.0, lower[x] - distance), x
        watched[side, left], distances[side, left] = pair, distance
        left += distance < lower[x]
    return left, loss + worst


@kernel
def _grow(
    values: np.ndarray,
    adds_up: bool,
    lower: np.ndarray,
    pairs: np.ndarray,
    chosen: np.ndarray,
    orders: np.ndarray,
    limit: float,
    budget: float,
    distances: np.ndarray,
    watched: np.ndarray,
    failing: np.ndarray,
) -> tuple[int, int]:
    """For each line of `orders`, add in turn each attribute that leaves a loss above `limit`, and mark it in `failing`.

    Only `pairs`, which are sorted by their first row, are looked at. That understates the loss, so the sets do fail.
    A side of `watched` lists the pairs that are still too close, and the last side those of `chosen`. No line is begun
    once the `budget` is spent. Returns how many were done, and the effort.
    """
    line = steps = 0
    for at in range(len(pairs)):
        watched[2, at], distances[2, at] = at, 0.0
    first, whole_loss = len(pairs), np.inf
    for attribute in chosen:
        first, whole_loss = _widen(values[attribute], adds_up, lower, pairs, first, 2, 2, distances, watched)
    while line < len(orders) and steps < budget:
        count, source, side = first, 2, 0
        for attribute in orders[line]:
            left, loss = _widen(values[attribute], adds_up, lower, pairs, count, source, side, distances, watched)
            steps += 3 * count + 10
            if loss > limit or loss == whole_loss:
                failing[line, attribute], count, source, side = True, left, side, 1 - side
        line += 1
    return line, steps
