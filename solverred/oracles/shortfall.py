"""The rows that fare worse under a set, with all the requirements that it breaks for them.

Near a tolerance those are few. They then tell the loss of every superset without a look at the table, which on a wide
table spares a pass for each attribute.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import kernel
from solverred.model.requirements import NO_ROW, Requirements

_MOST_WORDS = 1 << 23
"""No more than 64 MB of requirements are held."""
_STEPS = 20_000_000
"""So many requirements are read between two checkpoints."""
STEP_EFFORT = 2
"""The effort of trying one attribute on one requirement."""


@dataclass(eq=False)
class Shortfall:
    members: Requirements
    weights: np.ndarray
    """Per row, what it adds to the loss."""
    unmet: np.ndarray
    """Per requirement that is still broken, in order of rows: its position in `members`, its row and what it lacks."""
    steps: int = 0

    @classmethod
    def of(cls, blocks: Iterable[Requirements], chosen: int, weights: np.ndarray, most: float) -> Shortfall | None:
        """From the requirements that `chosen` breaks, each with its row as first witness. None if over `most`."""
        held: list[Requirements] = []
        count = 0
        for block in blocks:
            checkpoint()
            held.append(block)
            count += len(block)
            if count > min(most, _MOST_WORDS // block.body.shape[1]):
                return None
        if not held:
            return None
        members = held[0].joined(*held[1:]) if held[1:] else held[0]
        lacking = np.ones(count, np.int64) if members.clausal else members.as_thresholds().lacking(chosen)
        unmet = np.column_stack((np.arange(count), members.witnesses[:, 0], lacking))
        return cls(members, weights, unmet[unmet[:, 1].argsort(kind="stable")])

    def losses(self, attributes: np.ndarray, joining_above: float = np.inf) -> np.ndarray:
        """The loss with each attribute in turn. One that leaves more than `joining_above` stays in the set."""
        body, losses, at = np.ascontiguousarray(self.members.body), np.empty(len(attributes), np.int64), 0
        while at < len(attributes):
            checkpoint()
            held = body, self.members.clausal, self.weights, self.unmet
            at, count, steps = _try_each(*held, attributes, at, float(joining_above), losses)
            self.unmet, self.steps = self.unmet[:count], self.steps + steps
        return losses


@kernel
def _try_each(
    body: np.ndarray,
    clausal: bool,
    weights: np.ndarray,
    unmet: np.ndarray,
    attributes: np.ndarray,
    at: int,
    joining_above: float,
    losses: np.ndarray,
) -> tuple[int, int, int]:
    """Returns the next position in `attributes`, how many lines of `unmet` are left, and the steps taken."""
    count, steps = len(unmet), 0
    while at < len(attributes) and steps < _STEPS:
        attribute = attributes[at]
        column, shift, mask = (attribute >> 6, attribute & 63, 1) if clausal else (attribute, 0, -1)
        loss, counted = 0, NO_ROW
        for line in range(count):
            member, row = np.uint64(unmet[line, 0]), unmet[line, 1]
            stays = (body[member, column] >> shift & mask) < unmet[line, 2]
            loss += weights[np.uint64(row)] * (stays & (row != counted))
            counted = row if stays else counted
        losses[at], at, steps = loss, at + 1, steps + count + 1
        if loss > joining_above:
            left = 0
            for line in range(count):
                lack = unmet[line, 2] - (body[unmet[line, 0], column] >> shift & mask)
                unmet[left, 0], unmet[left, 1], unmet[left, 2] = unmet[line, 0], unmet[line, 1], lack
                left += lack > 0
            count, steps = left, steps + count
    return at, count, steps
