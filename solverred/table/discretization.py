"""Cutting numeric columns into bins: equal width, equal frequency, or supervised by minimum description length.

A value's bin is the number of cuts below it, so a value equal to a cut falls in the lower bin. The supervised method
is that of Fayyad and Irani (1993): split where the class entropy falls most, for as long as the gain pays for
describing the split.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from solverred.common.clock import checkpoint
from solverred.common.options import listed
from solverred.errors import InputError, check_choice, unknown_name
from solverred.table.cells import as_float64, in_native_order
from solverred.table.frames import as_table
from solverred.table.table import Table

METHODS = ("equal-frequency", "equal-width", "mdl")
DEFAULT_BINS = 3
MAX_BINS = 1_000_000


def discretize(
    table: Table | pd.DataFrame,
    method: str = "equal-frequency",
    bins: int | None = None,
    columns: Hashable | Iterable[Hashable] | None = None,
    decision: Hashable | Iterable[Hashable] | Literal[False] | None = None,
) -> Table:
    """Replace numeric columns by bin numbers, and record their cuts in `Table.cuts`.

    method      "equal-frequency", "equal-width" or "mdl".
    bins        The most bins per column (default 3). "mdl" finds its own number.
    columns     The columns to cut. Default: every numeric condition that is not cut yet.
    decision    The decision, if it is not the table's own; False for none. It is cut only if it is in `columns`.
    """
    check_choice("method", method, METHODS)
    if bins is not None and method == "mdl":
        raise InputError("mdl finds its own number of bins; leave out bins (--bins), or choose another method")
    bins = DEFAULT_BINS if bins is None else bins
    if not isinstance(bins, int | np.integer) or not 2 <= bins <= MAX_BINS:
        raise InputError(f"bins (--bins) must be a whole number from 2 to {MAX_BINS:,}; got {bins!r}")
    table = _with_decision(table, decision)
    frame = table.frame
    chosen = table.uncut_conditions if columns is None else _existing("columns", columns, frame)
    for name in chosen:
        if frame[name].dtype.kind not in "iuf" or name in table.cuts:
            raise InputError(f"columns: {name!r} is {'cut already' if name in table.cuts else 'not numeric'}; drop it")
    classes = _classes(table, chosen) if method == "mdl" else np.empty(0)
    cuts = {}
    for name in chosen:
        checkpoint()
        values = _floats(frame[name])
        known = np.isfinite(values)
        if method == "mdl":
            known &= classes >= 0
            found = _mdl_cuts(values[known], classes[known])
        else:
            found = (_equal_width if method == "equal-width" else _equal_frequency)(values[known], int(bins))
        cuts[name] = tuple(map(float, found))
    return replace(
        table,
        frame=apply_cuts(frame, cuts),
        cuts={**table.cuts, **cuts},
    )


def apply_cuts(frame: pd.DataFrame, cuts: Mapping[Hashable, Sequence[float]]) -> pd.DataFrame:
    """A copy of `frame` with bin numbers in the columns of `cuts`. Values beyond the cuts go to the outer bins."""
    frame, binned = as_table(frame).frame, {}
    for name in _existing("cuts", list(cuts), frame):
        points = np.asarray(cuts[name], dtype=np.float64)
        if points.ndim != 1 or np.isnan(points).any() or (points[1:] <= points[:-1]).any():
            raise InputError(f"cuts: those of {name!r} must be rising numbers; got {cuts[name]!r}")
        values = _floats(frame[name])
        numbers, absent = np.searchsorted(points, values, side="left").astype(np.int64), np.isnan(values)
        binned[name] = pd.arrays.IntegerArray(numbers, absent) if absent.any() else numbers
    result = pd.DataFrame({name: binned.get(name, values) for name, values in frame.items()}, index=frame.index)
    result.columns = frame.columns
    return result


def _with_decision(table: Table | pd.DataFrame, decision: object) -> Table:
    table = as_table(table)
    _existing("columns", [], table.frame)
    if decision is None:
        return table
    names = () if decision is False else tuple(_existing("decision", decision, table.frame))
    return replace(table, decision=names, has_decision=decision is not False)


def _existing(option: str, names: object, frame: pd.DataFrame) -> list[Hashable]:
    if not frame.columns.is_unique:
        raise InputError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}; rename one")
    distinct = list(dict.fromkeys(listed(names)))
    for name in distinct:
        if name not in frame.columns:
            raise unknown_name(option, name, frame.columns)
    return distinct


def _floats(values: pd.Series) -> np.ndarray:
    try:
        numbers = pd.to_numeric(values)
        if numbers.dtype.kind == "f":
            return as_float64(in_native_order(np.asarray(numbers)))
        return numbers.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"column {values.name!r} has cuts, so it must hold numbers ({error})") from None


def _classes(table: Table, chosen: Sequence[Hashable]) -> np.ndarray:
    """A class number per row, or -1 where the decision is missing."""
    outcome = list(table.decision_columns)
    if not outcome or set(outcome).intersection(chosen):
        raise InputError("mdl needs a decision, and cannot cut it; use equal-frequency or equal-width for that")
    table.check_decision()
    groups = table.frame[outcome].reset_index(drop=True).groupby(outcome, observed=True, sort=False).ngroup()
    return groups.fillna(-1).to_numpy(dtype=np.int64)


def _between(low: float, high: float) -> float:
    """A cut with `low` at or below it and `high` above it: their midpoint, without the noise of binary fractions."""
    middle = low / 2 + high / 2
    return next((cut for cut in (float(f"{middle:.12g}"), middle) if low <= cut < high), low)


def _equal_width(values: np.ndarray, bins: int) -> list[float]:
    if len(values) == 0:
        return []
    low, high = float(values.min()), float(values.max())
    step = high / bins - low / bins
    if step == 0:
        return []
    # Rounded, so that 0.3 is on the cut that is printed as 0.3, and not just above it.
    digits = 10 - math.floor(math.log10(step))
    cuts = {round(low * (1 - index / bins) + high * (index / bins), digits) + 0.0 for index in range(1, bins)}
    return sorted(cut for cut in cuts if low <= cut < high)


def _equal_frequency(values: np.ndarray, bins: int) -> list[float]:
    """Each cut is the gap between values nearest to an even share of the rows still left. Ties stay together."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= bins:
        gaps = list(range(len(distinct) - 1))
    else:
        below, gaps, done = np.cumsum(counts), [], 0
        for left in range(bins, 1, -1):
            target = done + (len(values) - done) / left
            gap = int(np.searchsorted(below, target))
            if gap > 0 and target - below[gap - 1] < below[gap] - target:
                gap -= 1
            gaps.append(min(max(gap, gaps[-1] + 1 if gaps else 0), len(distinct) - left))
            done = below[gaps[-1]]
    return [_between(distinct[gap], distinct[gap + 1]) for gap in gaps]


def _mdl_cuts(values: np.ndarray, classes: np.ndarray) -> list[float]:
    order = np.argsort(values, kind="stable")
    values, classes = values[order], classes[order]
    cuts, pending = [], [(0, len(values))]
    while pending:
        start, stop = pending.pop()
        size = _best_split(values[start:stop], classes[start:stop])
        if size is not None:
            cuts.append(_between(values[start + size - 1], values[start + size]))
            pending += [(start, start + size), (start + size, stop)]
    return sorted(cuts)


def _best_split(values: np.ndarray, classes: np.ndarray) -> int | None:
    """How many of the sorted rows go below the best cut, or None if no cut pays for itself."""
    rows = len(values)
    sizes = np.flatnonzero(values[1:] > values[:-1]) + 1
    if len(sizes) == 0 or (classes == classes[0]).all():
        return None
    lower, upper = _prefix_bits(classes), _prefix_bits(classes[::-1])
    bits = lower[sizes - 1] + upper[rows - sizes - 1]
    size = int(sizes[np.argmax(bits <= bits.min() + 1e-9 * rows)])  # the lowest of equally good cuts
    whole, below, above = lower[-1] / rows, lower[size - 1] / size, upper[rows - size - 1] / (rows - size)
    kinds, kinds_below, kinds_above = (len(np.unique(part)) for part in (classes, classes[:size], classes[size:]))
    cost = math.log2(rows - 1) + math.log2(3**kinds - 2) - kinds * whole + kinds_below * below + kinds_above * above
    return size if lower[-1] - bits.min() > cost else None


def _prefix_bits(classes: np.ndarray) -> np.ndarray:
    """For each prefix, its length times its class entropy: n log n less the sum of c log c over the class counts."""
    order = np.argsort(classes, kind="stable")
    grouped = classes[order]
    earlier = np.empty(len(classes), np.int64)
    earlier[order] = np.arange(len(classes)) - np.searchsorted(grouped, grouped)
    counts = np.arange(len(classes) + 1)
    weighed = counts * np.log2(np.maximum(counts, 1))
    return weighed[1:] - np.cumsum(weighed[earlier + 1] - weighed[earlier])
