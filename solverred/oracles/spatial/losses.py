"""The loss that each of many attributes would leave, from one listing of the pairs that a set confuses.

A row fares worse as soon as one of its pairs stays together, so most rows are settled by their first few pairs.
"""

from __future__ import annotations

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import kernel
from solverred.model.requirements import NEED
from solverred.oracles.spatial.granules import Granules
from solverred.oracles.spatial.metric import Metric, reach_at, term

_MOST_PAIRS = 1 << 21
"""No more are held, which with what they lack take 32 MB."""
_STEPS = 10_000_000
"""So many terms are worked out between two checkpoints."""


def with_each(granules: Granules, chosen: int, offered: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
    """None where the pairs outnumber the rows of a pass for each attribute, which is then quicker."""
    space, room = granules.space, min(_MOST_PAIRS, len(offered) * granules.size)
    tree, queries = granules.asking(chosen, weights > 0)
    blocks, owners = [np.empty((0, 2), np.int32)], [queries[:0]]
    for baseline in granules.demanding:
        for block in space.offending(tree, baseline, queries, len(tree.rows)):
            if (room := room - len(block)) < 0:
                return None
            blocks.append(block[:, ::-1] if baseline.mirrored else block)
            owners.append(block[:, 0])
    order = (rows := np.concatenate(owners)).argsort(kind="stable")
    pairs, (rows, starts) = np.concatenate(blocks)[order], np.unique(rows[order], return_index=True)
    lacking, losses, at = np.full(len(pairs), NEED, np.int64), np.empty(len(offered), np.int64), 0
    for attribute in tree.attributes.tolist():
        checkpoint()
        _subtract(space.values, space.metric, attribute, pairs, lacking)
    held = space.values, space.metric, pairs, lacking, np.append(starts, len(pairs)), weights[rows].astype(np.int64)
    while at < len(offered):
        checkpoint()
        at = _try_each(*held, offered, at, _STEPS, losses)
    return losses


@kernel
def _subtract(values: np.ndarray, metric: Metric, attribute: int, pairs: np.ndarray, lacking: np.ndarray) -> None:
    for at in range(len(pairs)):
        lacking[at] -= term(values, metric, reach_at(metric, pairs[at, 0]), attribute, pairs[at, 0], pairs[at, 1])


@kernel
def _try_each(
    values: np.ndarray,
    metric: Metric,
    pairs: np.ndarray,
    lacking: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    offered: np.ndarray,
    at: int,
    budget: int,
    losses: np.ndarray,
) -> int:
    """A row's pairs lie between two `starts`. Goes on from position `at` in `offered`, and returns the next."""
    while at < len(offered) and budget > 0:
        loss = 0
        for row in range(len(weights)):
            for pair in range(starts[row], starts[row + 1]):
                x, y, budget = pairs[pair, 0], pairs[pair, 1], budget - 1
                if term(values, metric, reach_at(metric, x), offered[at], x, y) < lacking[pair]:
                    loss += weights[row]
                    break
        losses[at], at = loss, at + 1
    return at
