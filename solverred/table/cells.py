"""One form for each value, whichever of Python's or NumPy's types it came in.

A number means the decimal that it prints as. So 0.1, Decimal("0.1"), Fraction(1, 10) and the float32 nearest to 0.1
are one value, although Python holds some of them unequal. The cells of a table and those added later both pass here.
"""

from __future__ import annotations

import math
import numbers
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from solverred.table.numerals import EXACT_IN_FLOAT

_SIMPLE_FRACTION = 1 << 26
"""Two fractions with terms below this differ by more than a float's rounding, so floats keep them apart."""


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real | Decimal)


def is_missing(value: Any) -> bool:
    return canonical(value) is None


def as_float(number: Any) -> float:
    """Infinite where the number is too large."""
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def fits_float(number: Any) -> bool:
    """Whether a float holds this canonical number exactly."""
    return isinstance(number, float) or (isinstance(number, int) and abs(number) <= EXACT_IN_FLOAT)


def canonical(value: Any) -> Any:
    """None if missing. A number becomes an int or a float, or a Fraction where both would lose digits."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Timestamp(value) if isinstance(value, np.datetime64) else pd.Timedelta(value)
    elif isinstance(value, np.floating):
        value = float(str(value))
    elif isinstance(value, np.generic):
        value = value.item()
    elif isinstance(value, Decimal | Fraction):
        value = _plain_number(value)
    if value is pd.NA or value is pd.NaT or (isinstance(value, float) and math.isnan(value)):
        return None
    return value


def _plain_number(number: Decimal | Fraction) -> int | float | Fraction | None:
    if isinstance(number, Decimal) and number.is_nan():
        return None
    nearest = as_float(number)
    if math.isinf(nearest) or not nearest:
        return nearest
    exact = Fraction(number)
    if exact.denominator == 1:
        return exact.numerator
    is_simple = max(abs(exact.numerator), exact.denominator) < _SIMPLE_FRACTION
    return nearest if is_simple or exact in (nearest, Fraction(repr(nearest))) else exact


def as_float64(values: np.ndarray) -> np.ndarray:
    """A copy in which each short float is the decimal that it prints as. A plain cast turns 0.2 into 0.20000000298."""
    if values.dtype == np.float32:
        from solverred.kernels.decimals import widen  # numba is loaded only when it is needed

        return widen(values)
    if values.dtype == np.float16:
        distinct, places = np.unique(values, return_inverse=True)
        return distinct.astype(str).astype(np.float64)[places]
    return values.astype(np.float64)


def in_native_order(values: np.ndarray) -> np.ndarray:
    """pandas cannot hash big-endian numbers, which FITS and NetCDF files give."""
    return values if values.dtype.isnative else values.astype(values.dtype.newbyteorder("="))
