"""Random numbers inside kernels, the same on every machine."""

from __future__ import annotations

import numpy as np

from solverred.kernels.jit import inlined

_MULTIPLIER, _INCREMENT = 6364136223846793005, 1442695040888963407
"""Knuth's linear congruential generator."""


@inlined
def random_below(state: np.ndarray, count: int) -> int:
    """The generator lives in the last cell of `state`. `count` is at most 2³¹."""
    state[-1] = state[-1] * _MULTIPLIER + _INCREMENT
    return (((state[-1] >> 33) & 0x7FFFFFFF) * count) >> 31
