"""How each row fares under a criterion that rests on order or distance."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np

from solverred.model import bits
from solverred.model.requirements import Requirements
from solverred.oracles.protocols import Approximations, Measure
from solverred.oracles.spatial import losses
from solverred.oracles.spatial.baselines import RARE, Ceiling, DecisionSet, Floor
from solverred.oracles.spatial.granules import Granules
from solverred.oracles.spatial.space import Space


class SpatialMeasure(Measure):
    def __init__(self, granules: Granules) -> None:
        self._granules = granules

    def consistent(self) -> np.ndarray:
        masks = [baseline.consistent(self._granules.coordinates.decisions) for baseline in self._granules.baselines]
        return masks[0] if len(masks) == 1 else masks[0] & masks[1]

    def repeats(self) -> tuple[int, list[int]]:
        return self._granules.coordinates.repeats()

    def worse(self, chosen: int, among: np.ndarray | None = None) -> np.ndarray:
        granules, space, decisions = self._granules, self._granules.space, self._granules.coordinates.decisions
        worse = np.zeros(granules.size, bool)
        tree, queries = granules.asking(chosen, among)
        for baseline in granules.demanding:
            if queries is tree.rows and space.halves(tree, baseline):
                worse |= space.mixed(tree, decisions) & baseline.consistent(decisions)
            else:
                worse[space.one_each(tree, baseline, queries[~worse[queries]])[:, 0]] = True
        if among is None:
            granules.note_worse(chosen, worse.copy())
        return worse

    def losses_with(self, chosen: int, offered: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
        return losses.with_each(self._granules, chosen, offered, weights)

    def row_weights(self) -> np.ndarray:
        return self._granules.coordinates.alive().astype(np.int64)

    def of_rows(self, rows: np.ndarray, chosen: int, each: int | None) -> Iterator[Requirements]:
        granules = self._granules
        tree = granules.index(chosen, len(rows))
        for baseline in granules.demanding:
            for pairs in granules.space.offending(tree, baseline, rows.astype(np.int32), each or len(tree.rows)):
                yield replace(granules.requirements(pairs, baseline.mirrored), witnesses=pairs)

    def told_apart_by_gaps(self, chosen: int, among: np.ndarray | None = None) -> Requirements:
        granules, values = self._granules, self._granules.space.values
        if not np.isinf(values[bits.members(chosen), : granules.size]).any():
            return granules.no_requirements()
        lenient = Space(np.where(np.isinf(values), np.nan, values), granules.space.metric)
        tree = lenient.index(granules.axes_of(chosen), granules.alive())
        queries = tree.rows if among is None else tree.rows[among[tree.rows]]
        return granules.requirements(lenient.one_each(tree, granules.demanding[0], queries)[:1])

    def approximations(self, chosen: int) -> Approximations:
        granules, met = self._granules, DecisionSet()
        tree, decisions = granules.index(chosen), granules.coordinates.decisions
        granules.space.settle(tree, met, tree.rows, decisions)
        alive, pure = granules.coordinates.alive(), met.consistent(decisions)
        for decision in np.unique(decisions[alive]).astype(int).tolist():
            own, column = decisions == decision, met.excuses.columns[decision]
            upper = own | (alive & met.excuses.met[: granules.size, column] & (column != RARE))
            for row in np.flatnonzero(own).tolist() if column == RARE else ():
                upper[granules.space.granule(tree, row, False, decision, decision)] = True
            yield decision, own & pure, upper

    def subtables(self) -> tuple[np.ndarray, list[Hashable]]:
        coordinates = self._granules.coordinates
        if (axis := coordinates.subtable_axis) is None:
            return super().subtables()
        codes = np.round(coordinates.values[-2, : coordinates.size] / axis.step).astype(np.int64)
        present, levels = np.unique(codes[coordinates.alive()]), axis.column.listed_levels()
        return np.searchsorted(present, codes).clip(max=len(present) - 1), [levels[code - 1] for code in present]

    def floors_and_ceilings(self, chosen: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        granules, floor, ceiling = self._granules, Floor(), Ceiling()
        tree, decisions = granules.index(chosen), granules.coordinates.decisions
        for baseline in (floor, ceiling):
            granules.space.settle(tree, baseline, tree.rows, decisions)
        return decisions, floor.bounds[0, : granules.size], ceiling.bounds[1, : granules.size]
