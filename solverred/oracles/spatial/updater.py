"""Keeping granules current as single rows come and go. One row's granule is found by a scan, which needs no tree."""

from __future__ import annotations

from typing import Any

import numpy as np

from solverred.model.requirements import Requirements
from solverred.oracles.protocols import Change
from solverred.oracles.spatial.baselines import Certainty
from solverred.oracles.spatial.granules import Granules


class SpatialUpdater:
    def __init__(self, granules: Granules, blocks: int | None) -> None:
        self._granules, self._blocks = granules, blocks
        self.scale = granules.coordinates.scale

    def _granule(
        self, row: int, chosen: int, mirrored: bool, least: float = np.inf, most: float = -np.inf
    ) -> np.ndarray:
        """The rows in one row's granule whose decision is not from `least` to `most`."""
        return self._granules.space.granule(self._granules.index(chosen, queries=1), row, mirrored, least, most)

    def _objections(self, baseline: Certainty, row: int, chosen: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows in the granule of `row` that it objects to, and the rows that object to it in theirs."""
        space, decisions = self._granules.space, self._granules.coordinates.decisions
        own = self._granule(row, chosen, baseline.mirrored, *baseline.bounds[:, row])
        own = own[space.objects(baseline, np.full(len(own), row), decisions[own])]
        theirs = self._granule(row, chosen, not baseline.mirrored)
        return own, theirs[space.objects(baseline, theirs, np.full(len(theirs), decisions[row]))]

    def add(self, values: list[Any]) -> Change | None:
        granules, coordinates, row = self._granules, self._granules.coordinates, self._granules.size
        cells = values[: granules.width]
        granules.rows_changed()
        if coordinates.subtable_axis is not None:
            cells.append(row % self._blocks if self._blocks else coordinates.rows.group_of(values))
        if (case := coordinates.append(cells, values)) is None:
            return None
        granules.space.values, decisions, relaxed = coordinates.values, coordinates.decisions, False
        if len(granules.numbers) < granules.size:
            granules.numbers = np.arange(coordinates.values.shape[1], dtype=np.int32)
        for baseline in granules.baselines:
            baseline.reset(granules.numbers[row : row + 1], decisions)
            if not baseline.only_separable:
                own, theirs = self._objections(baseline, row, granules.everything)
                baseline.admit(np.full(len(own), row), decisions[own])
                baseline.admit(theirs, np.full(len(theirs), decisions[row]))
                relaxed |= len(theirs) > 0
            baseline.enlist(granules.numbers[row : row + 1], decisions)
        return Change(relaxed=relaxed, case=case)

    def broken_at(self, row: int, chosen: int) -> Requirements:
        granules, found = self._granules, self._granules.no_requirements()
        for baseline in granules.demanding:
            own, theirs = self._objections(baseline, row, chosen)
            if len(own) or len(theirs):
                pairs = [(np.full(len(own), row), own), (theirs, np.full(len(theirs), row))]
                found += granules.requirements(np.concatenate(pairs, axis=1, dtype=np.int32).T, baseline.mirrored)
        return found[found.support() > 0] if len(found) else found

    def remove(self, row: int) -> Change | None:
        if self._blocks:
            return None  # every later row moves to another block
        granules, decisions, doubted = self._granules, self._granules.coordinates.decisions, []
        granules.rows_changed()
        for baseline in granules.baselines:
            theirs = self._granule(row, granules.everything, not baseline.mirrored)
            theirs = theirs[baseline.may_rest_on(theirs, decisions, decisions[row])]
            doubted.append(theirs[:0] if baseline.only_separable else theirs[theirs != row])
        if not granules.coordinates.release(row):
            return None
        if tightened := any(map(len, doubted)):
            tree = granules.index(granules.everything, sum(map(len, doubted)))
            for baseline, rows in zip(granules.baselines, doubted, strict=True):
                granules.space.settle(tree, baseline, rows, decisions)
        return Change(relaxed=True, tightened=tightened)

    def still_holds(self, requirements: Requirements) -> np.ndarray:
        granules, pairs, holds = self._granules, requirements.witnesses, np.zeros(len(requirements), bool)
        for baseline in granules.demanding:
            if granules.symmetric or not baseline.mirrored:
                holds |= granules.calls_for(baseline, pairs)
            if granules.symmetric or baseline.mirrored:
                holds |= granules.calls_for(baseline, pairs[:, ::-1])
        for subtables in granules.space.values[granules.width : -1]:
            holds &= subtables[pairs[:, 0]] == subtables[pairs[:, 1]]
        return holds & ((pairs >= 0) & granules.coordinates.alive()[pairs]).all(axis=1)

    def cases_from(self, first: int) -> np.ndarray:
        return self._granules.coordinates.cases_from(first)
