"""The simplified table of Qian, Yang, Xu and Li (2013).

Rows equal on every condition merge into one *object*. A criterion gives each object a label, and two objects need
separating exactly when their labels differ. So one pass of hashing tells whether a set preserves.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from solverred.model import bits
from solverred.model.effort import CALL
from solverred.model.oracle import SizeCap
from solverred.model.requirements import Clauses
from solverred.oracles import grouping
from solverred.oracles.partition.pairs import list_pairs
from solverred.table.rows import Rows

MIXED = 0
"""The `verdict` of an object whose rows disagree. Decisions are coded from 1."""
SPARE = 9
"""Lines after the last object: one to try a new row in, and 64 bytes for vector loads."""
BLOCK_WORDS = 1 << 16
"""Clauses are listed in blocks that stay in the cache."""
HASHING = 10
"""The effort of hashing one object."""
_SHUFFLED_RUNS = 1 << 14
"""A table is shuffled in about so many runs of rows, so that a large one does not miss the cache at every row."""


class Labelling(Protocol):
    """What a criterion that rests on equality says of objects."""

    def label(self, table: SimplifiedTable, objects: np.ndarray) -> np.ndarray:
        """Labels, zero or more, for objects whose rows have changed."""

    def worse_among(self, table: SimplifiedTable, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Which `rows` fare worse, given the group of each. They are all rows of the groups with several labels."""

    def harms(self, table: SimplifiedTable, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Whether each inconsistent row fares worse by merging with the object beside it, whose label differs."""

    def certain(self, table: SimplifiedTable, objects: np.ndarray) -> np.ndarray:
        """Which objects count as consistent."""

    @property
    def only_consistent(self) -> bool:
        """Whether no inconsistent row can fare worse."""

    @property
    def beta(self) -> float:
        """The share of a block that one class must have for the block to be positive."""


class SimplifiedTable:
    """Its arrays may be longer than `count` objects or `size` rows, to leave room for added rows."""

    def __init__(self, rows: Rows, labelling: Labelling, seed: int) -> None:
        self.rows, self.labelling = rows, labelling
        self.width, self.size = rows.width, rows.size
        self.decisions = np.ones(self.size, np.int32) if rows.decision is None else rows.decision.codes.astype(np.int32)
        cells, numbers = grouping.byte_rows(rows.conditions, SPARE), np.arange(self.size, dtype=np.int32)
        merged = grouping.group_whole_rows(grouping.as_words(cells), self.decisions)
        # Files are often sorted by class. In random order, the first few objects already make a fair sample.
        self.first_row = _shuffled(numbers[merged.before < 0], seed)
        self.count = len(self.first_row)
        self.cells = cells.take(np.concatenate((self.first_row, np.full(SPARE, self.size))), axis=0)
        self.numbers = numbers[: self.count].copy()
        numbers[self.first_row] = self.numbers
        self.object_of = numbers[merged.first]
        """Per row its object, or -1 if it was removed."""
        self.weight = np.bincount(self.object_of, minlength=self.count).astype(np.int32)
        self.verdict = self.decisions[self.first_row]
        """Per object, the decision that its rows share, or `MIXED`."""
        self.verdict[self.object_of[merged.rival >= 0]] = MIXED
        self.consistent_count = int(self.weight[self.verdict != MIXED].sum())
        self.labels = labelling.label(self, self.numbers).astype(np.int32)
        self.effort = 0.0
        self.open_pairs: dict[int, int] = {}
        """Per set asked about since the last change, how many pairs of objects it fails to separate."""

    @property
    def objects(self) -> np.ndarray:
        return self.numbers[: self.count]

    @property
    def lines(self) -> np.ndarray:
        """The cells with an object per line, as the kernels take them."""
        return self.cells.reshape(len(self.cells), -1)

    def rows_of(self, objects: np.ndarray) -> np.ndarray:
        if len(objects) == 1:
            return np.flatnonzero(self.object_of[: self.size] == objects[0])
        wanted = np.zeros(self.count + 1, bool)  # the extra cell is for removed rows, whose object is -1
        wanted[objects] = True
        return np.flatnonzero(wanted[self.object_of[: self.size]])

    def picked(self, chosen: int) -> np.ndarray:
        return grouping.picked_bytes(chosen, *self.cells.shape[1:])

    def confused(
        self, chosen: int, objects: np.ndarray | None = None, enough: int = -1
    ) -> tuple[np.ndarray, np.ndarray]:
        """The objects in groups with several labels, and the group of each. It may stop once it has `enough`."""
        objects = self.objects if objects is None else objects
        groups = grouping.group(grouping.as_words(self.cells), self.picked(chosen), objects, self.labels, enough)
        self.effort += CALL + HASHING * len(groups.first) + len(objects) / 2
        mixed = np.zeros(len(groups.first), bool)
        clashing = groups.first[groups.rival >= 0]
        mixed[clashing] = True
        confused = mixed[groups.first].nonzero()[0] if len(clashing) else clashing
        return objects[confused], groups.first[confused]

    def blocks(self, chosen: int) -> tuple[np.ndarray, np.ndarray]:
        """The current rows, and a number for each that is the same for the rows equal on `chosen`."""
        groups = grouping.group(grouping.as_words(self.cells), self.picked(chosen), self.objects, self.labels)
        rows = np.flatnonzero(self.object_of[: self.size] >= 0)
        return rows, groups.first[self.object_of[rows]]

    def codes(self, objects: np.ndarray, attributes: list[int]) -> np.ndarray:
        """A line per attribute, with the code of each object."""
        layers = self.cells.take(attributes, axis=2).take(objects, axis=0).transpose(1, 2, 0)
        codes = layers[0].astype(np.uint8 if len(layers) == 1 else np.uint32, order="C")
        for layer in range(1, len(layers)):
            codes |= layers[layer].astype(np.uint32) << 8 * layer
        return codes

    def pairs(self, objects: np.ndarray, groups: np.ndarray, per_object: int, longest: SizeCap) -> Iterator[Clauses]:
        """The clauses of confused objects, each against up to `per_object` others of its group."""
        keys = groups.astype(np.int64) << 32 | self.labels[objects]
        order = keys.argsort(kind="stable")
        planes, objects, keys, at = bits.words_for(self.width), objects[order], keys[order], 0
        room = min(BLOCK_WORDS // planes + per_object, len(objects) * per_object)
        while at < len(objects):
            body, pairs = np.empty((room, planes), np.int64), np.empty((room, 2), np.int32)
            cap, stride = int(min(longest(), self.width)), self.cells.shape[2]
            at, count = list_pairs(self.lines, stride, objects, keys, at, per_object, cap, self.first_row, body, pairs)
            self.effort += 2 * CALL + 8 * count * planes
            yield Clauses(self.width, body[:count], pairs[:count])

    def clauses_against(self, others: np.ndarray, one: int) -> Clauses:
        flags = (self.cells[others] != self.cells[one]).any(axis=1)[:, : self.width]
        witnesses = self.first_row[np.stack(np.broadcast_arrays(others, one), 1)]
        return Clauses(self.width, bits.from_flags(flags), witnesses)


def _shuffled(rows: np.ndarray, seed: int) -> np.ndarray:
    run = 1 + len(rows) // _SHUFFLED_RUNS
    whole = len(rows) - len(rows) % run
    order = np.random.default_rng(seed).permutation(whole // run)
    return np.append(rows[:whole].reshape(-1, run).take(order, 0), rows[whole:])
