"""Small operations on arrays that several oracles use."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from solverred.common.clock import checkpoint
from solverred.model.requirements import Requirements

_SPARE_SHARE, _LEAST_SPARE = 8, 64
"""An array grows by an eighth, and by 64 rows more, so that appending copies little and wastes little."""
_SPARSE_KEYS = 8
"""With more possible keys than this per position, counting by sorting beats a table of all keys."""


def with_room(array: np.ndarray, needed: int, axis: int = 0) -> np.ndarray:
    """`array`, or a longer copy with zeros after it."""
    if array.shape[axis] >= needed:
        return array
    shape = list(array.shape)
    shape[axis] = needed + needed // _SPARE_SHARE + _LEAST_SPARE
    longer = np.zeros(shape, array.dtype)
    longer[(slice(None),) * axis + (slice(array.shape[axis]),)] = array
    return longer


def count_alike(*keys: np.ndarray) -> np.ndarray:
    """Per position, how many positions have the same keys."""
    joint = keys[0].astype(np.int64)
    for key in keys[1:]:
        joint = joint * (int(key.max(initial=0)) + 1) + key
    if joint.max(initial=0) > _SPARSE_KEYS * len(joint):
        joint = np.unique(joint, return_inverse=True)[1]
    return np.bincount(joint)[joint]


def count_meeting(blocks: Iterable[Requirements], chosen: int, width: int) -> np.ndarray:
    """Per attribute, how many of these requirements it would meet if it joined `chosen`."""
    counts = np.zeros(width, np.int64)
    for block in blocks:
        checkpoint()
        counts += np.add.reduce(block.shares(chosen) == 1, axis=0, dtype=np.int32)
    return counts
