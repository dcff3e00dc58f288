"""Telling classes from quantities. As a decision, a quantity makes nearly every row a class of its own."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from solverred.common.quoting import flag_text, option_text
from solverred.errors import InputError

_FEW_CLASSES = 20
"""Up to so many numbers may be grades, such as 1, 1.5, 2…"""
_MANY_CLASSES = 200
"""More whole numbers than this are classes only if they count up from 0 or 1, as class codes do."""
_CODE_DENSITY = 0.95
_LEAST_ROWS = 5
_UNBALANCED = 4 / 3
"""Classes are unbalanced if one has most rows, and so many times an even share: two to one, for two classes."""


def is_quantity(values: np.ndarray, rows: int) -> bool:
    """Whether a numeric column of so many rows, with these distinct values, is plainly a quantity."""
    count = len(values)
    if (values != np.floor(values)).any():
        return count > _FEW_CLASSES or count >= max(_LEAST_ROWS, 0.9 * rows)
    if count <= _FEW_CLASSES:
        return False
    are_codes = values.min() in (0, 1) and count >= _CODE_DENSITY * values.max()
    return count > (rows / 2 if are_codes else min(_MANY_CLASSES, rows / 3))


def quantity_error(name: Hashable, count: int, rows: int) -> InputError:
    return InputError(
        f"the decision {name!r} looks continuous ({count:,} values in {rows:,} rows), so nearly every row would be its "
        f"own class; name another with decision= (--decision), "
        f"discretize it ({flag_text('discretize_columns', str(name))}), "
        f"use the dominance criterion, or if its values are classes, give {option_text('nominal', str(name))}"
    )


def identifier_error(name: Hashable, count: int, rows: int) -> InputError:
    return InputError(
        f"the last column, {name!r}, looks like an ID ({count:,} values in {rows:,} rows); "
        f"name another decision, or confirm this one with {option_text('decision', str(name))}"
    )


def is_unbalanced(sizes: np.ndarray) -> bool:
    """Whether accuracy would flatter a model of classes of these sizes, since always guessing does well already."""
    return bool(sizes.max() > max(sizes.sum() / 2, _UNBALANCED * sizes.sum() / np.count_nonzero(sizes)))
