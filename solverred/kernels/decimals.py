"""From float32 to the shortest decimal that rounds to it. NumPy can do that only through text, which is far slower."""

from __future__ import annotations

import math

import numpy as np

from solverred.kernels.jit import kernel

_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(60)])
_SURE_DIGITS, _MOST_DIGITS = 6, 9
"""At most one decimal of 6 digits rounds to a given float32, and some decimal of 9 digits always does."""
_DIGITS_PER_BIT = math.log10(2)


def widen(values: np.ndarray) -> np.ndarray:
    wide = values.astype(np.float64)
    _shorten(wide, np.frexp(values)[1], _POWERS_OF_TEN)
    return wide


@kernel
def _shorten(values: np.ndarray, binary_exponents: np.ndarray, powers: np.ndarray) -> None:
    for at in range(len(values)):
        value = values[at]
        before_point = math.floor(binary_exponents[at] * _DIGITS_PER_BIT) + 1  # or one digit fewer
        for decimals in range(_SURE_DIGITS - before_point, _MOST_DIGITS - before_point + 2):
            scale = powers[abs(decimals)]
            rounded = np.rint(value * scale) / scale if decimals >= 0 else np.rint(value / scale) * scale
            if np.float32(rounded) == value:
                values[at] = rounded
                break
