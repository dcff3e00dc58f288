"""One column, encoded for the criteria: as codes, or as numbers."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from solverred.common.clock import checkpoint
from solverred.common.options import is_hashable
from solverred.errors import InputError
from solverred.table import numerals
from solverred.table.cells import as_float, as_float64, canonical, fits_float, in_native_order, is_number
from solverred.table.numerals import EXACT_IN_FLOAT

MISSING = 0
"""The code of a missing cell. Level `i` has code `i + 1`."""
MOST_CATEGORIES = 20
"""Whole numbers with more values than this are taken for a measurement."""
_ALREADY_CANONICAL = {"string", "boolean", "integer", "datetime64", "timedelta64", "empty"}
_BYTE_LEVELS = 255
_STRAY_SHARE = 20
"""Words in up to one cell in so many are slips among numbers. More of them make a scale such as 2, 3, 4, 5more."""
_SHORT_FRAME = 2000
"""Below so many rows, fetching a column from pandas costs more than encoding it."""


class Column:
    """Holds `raw` numbers, which floats represent exactly, or codes with their levels. Its cells never change."""

    __slots__ = (
        *("_codes", "_exact", "_lookup", "levels", "name", "raw"),
        *("declared", "numeric", "order", "precision", "settled", "spelt", "untyped"),
    )

    def __init__(
        self,
        name: Hashable,
        numeric: bool,
        raw: np.ndarray | None = None,
        codes: np.ndarray | None = None,
        levels: Any = (),
    ) -> None:
        self.name = name
        self.numeric = numeric
        self.raw = raw
        self.levels = levels
        self.order: list[Any] | None = None
        """The levels from worst to best, where the column's type says so."""
        self.declared = False
        """Whether the user or the column's type says that it is nominal."""
        self.precision: str | None = None
        """"float32" or "float16" if the cells came so. Added numbers are rounded likewise."""
        self.spelt = False
        """Whether the numbers came as text, as added ones then may too."""
        self.settled = False
        """Whether rows have come or gone since the type was judged. It is not judged again."""
        self.untyped = not numeric and not len(levels)
        """Whether every cell is missing, so that the first values added decide the type."""
        self._codes = codes
        self._exact = True if raw is not None or isinstance(levels, range) else None
        self._lookup: dict[Any, int] | None = None

    @classmethod
    def of(cls, name: Hashable, cells: Any) -> Column:
        """Encode a copy of a Series or an array."""
        dtype = cells.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            column = cls._of_levels(name, cells.array.codes, dtype.categories)
            column.numeric, column.declared = False, True
            column.order = list(column.listed_levels()) if dtype.ordered else None
            return column
        is_plain = isinstance(dtype, np.dtype) or dtype.kind == "f"
        values = in_native_order(np.asarray(cells)) if is_plain else cells.array
        if is_plain and values.dtype.kind in "iuf":
            return cls._of_numbers(name, values)
        try:
            codes, levels = pd.factorize(values)
        except (TypeError, NotImplementedError) as error:
            raise InputError(
                f"column {name!r} holds cells that cannot be compared, such as lists; "
                "turn them into text or tuples, or ignore the column"
            ) from error
        column = cls._of_levels(name, codes, pd.Index(levels) if dtype.kind in "mM" else levels)
        return cls(name, True, column.numbers()) if column.numeric and column.exact else column

    @classmethod
    def _of_levels(cls, name: Hashable, codes: np.ndarray, levels: Any) -> Column:
        kind = pd.api.types.infer_dtype(levels)
        numeric = kind == "integer"
        if kind not in _ALREADY_CANONICAL:
            merged, levels = pd.factorize(np.fromiter(map(canonical, np.asarray(levels)), object))
            codes, numeric = np.append(merged, -1)[codes], len(levels) > 0 and all(map(is_number, levels))
        elif numeric:
            levels = list(map(int, levels))
        column = cls._of_codes(name, numeric, codes, levels)
        column.order = [False, True] if kind == "boolean" else None
        return column

    @classmethod
    def _of_numbers(cls, name: Hashable, cells: np.ndarray) -> Column:
        if cells.dtype.kind == "f" or not len(cells):
            column = cls(name, True, as_float64(cells))
            column.precision = cells.dtype.name if cells.dtype in (np.float32, np.float16) else None
            return column
        cells = np.ascontiguousarray(cells)
        return cls.of_integers(name, cells, int(cells.min()), int(cells.max()))

    @classmethod
    def of_integers(cls, name: Hashable, cells: np.ndarray, low: int, high: int) -> Column:
        if max(-low, high) > EXACT_IN_FLOAT:
            return cls._of_codes(name, True, *pd.factorize(cells))
        if high - low >= _BYTE_LEVELS:
            return cls(name, True, cells.astype(np.int64))
        # A short range needs no hashing. Bytes wrap around, so the sum is right for any offset.
        codes = cells.astype(np.uint8)
        codes += (1 - low) % 256
        return cls(name, True, None, codes, range(low, high + 1))

    @classmethod
    def _of_codes(cls, name: Hashable, numeric: bool, codes: np.ndarray, levels: Any) -> Column:
        shifted = codes.astype(np.min_scalar_type(len(levels)))
        shifted += 1
        return cls(name, numeric, None, shifted, levels)

    def __len__(self) -> int:
        return len(self.codes if self.raw is None else self.raw)

    @property
    def codes(self) -> np.ndarray:
        if self._codes is None:
            coded = self._of_codes(self.name, True, *pd.factorize(self.raw))
            self._codes, self.levels = coded.codes, coded.levels
        return self._codes

    def listed_levels(self) -> list[Any]:
        if self._codes is None:
            _ = self.codes
        if not isinstance(self.levels, list):
            self.levels = list(self.levels) if isinstance(self.levels, range | tuple) else self.levels.tolist()
        return self.levels

    def code(self, value: Any) -> int:
        """The code of a value, which becomes a new level if need be. None is missing."""
        if self._lookup is None:
            self._lookup = {None: MISSING} | {level: code for code, level in enumerate(self.listed_levels(), 1)}
        code = self._lookup.get(value)
        if code is None:
            self.levels.append(value)
            code = self._lookup[value] = len(self.levels)
        return code

    def typed(self, value: Any, row: Hashable) -> Any:
        """An added cell as this column would hold it, with None for missing. `row` names it in errors."""
        value = canonical(value)
        if self.spelt and isinstance(value, str) and (read := numerals.read_all([value.strip()])) is not None:
            (value,) = read
        if value is None:
            return None
        if self.numeric and not is_number(value):
            raise InputError(f"column {self.name!r} is numeric, but row {row!r} has {value!r}; give a number or None")
        if not is_hashable(value):
            raise InputError(f"column {self.name!r}: row {row!r} has {value!r}; turn it into text")
        if self.precision and is_number(value):
            return float(self._rounded(np.array([as_float(value)]))[0])
        return value

    def typed_batch(self, more: Column, rows: Sequence[Hashable]) -> Column:
        """Added cells as this column would hold them."""
        if more.numeric and self.precision:
            return Column(self.name, True, self._rounded(more.numbers()))
        if more.numeric or not (self.numeric or self.precision):
            return more
        return Column.of(self.name, np.fromiter(map(self.typed, more.values(), rows), object))

    def _rounded(self, numbers: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            short = numbers.astype(self.precision)
        return np.where(np.isinf(short), numbers, as_float64(short))

    @property
    def exact(self) -> bool:
        """Whether floats keep all values of this numeric column apart."""
        if self._exact is None:
            self._exact = all(map(fits_float, self.listed_levels()))
        return self._exact

    def numbers(self, origin: Any = 0) -> np.ndarray:
        """The values less `origin`, as floats, with NaN where missing."""
        if self.raw is not None:
            return (
                self.raw.astype(np.float64, copy=False) - origin if origin else self.raw.astype(np.float64, copy=False)
            )
        return self.mapped([as_float(level - origin if origin else level) for level in self.listed_levels()])

    def numbers_at(self, rows: np.ndarray | slice) -> np.ndarray:
        if self.raw is not None:
            return self.raw[rows].astype(np.float64)
        return np.array([np.nan, *map(as_float, self.levels)])[self.codes[rows]]

    @property
    def has_few_levels(self) -> bool:
        """Whether it is coded, with no more levels than categories have."""
        return self.raw is None and len(self.levels) <= MOST_CATEGORIES

    def distinct_numbers(self) -> np.ndarray:
        """The values that occur in this numeric column."""
        used = np.flatnonzero(np.bincount(self.codes)[1:])
        return np.array([as_float(self.levels[at]) for at in used.tolist()])

    def mapped(self, per_level: Sequence[float]) -> np.ndarray:
        return np.array([np.nan, *per_level])[self.codes]

    def missing(self) -> np.ndarray:
        return self.codes == MISSING if self.raw is None else np.isnan(self.raw)

    @property
    def has_gaps(self) -> bool:
        return not isinstance(self.levels, range) and bool(self.missing().any())

    def values(self) -> np.ndarray:
        return self.values_at(slice(None))

    def values_at(self, rows: np.ndarray | slice) -> np.ndarray:
        if self.raw is not None:
            return self.raw[rows]
        return np.fromiter([None, *self.listed_levels()], object)[self.codes[rows]]

    @property
    def measured(self) -> bool:
        """Whether the column is numeric with a fractional value, or with too many values to be categories."""
        if not self.numeric or (isinstance(self.levels, range) and len(self.levels) <= MOST_CATEGORIES):
            return False
        values = self.numbers()
        values = values[~np.isnan(values)]
        if (values != np.floor(values)).any():
            return True
        return int(np.count_nonzero(np.bincount(self.codes)[1:])) > MOST_CATEGORIES

    @property
    def is_unique(self) -> bool:
        """Whether every cell is a value of its own."""
        return len(self.levels) >= len(self) and bool(np.bincount(self.codes).max() == 1)

    def stray_text(self) -> Any:
        """A word in a column that is otherwise numbers, unless the column is declared nominal. Else None."""
        if self.numeric or self.declared or self.settled:
            return None
        levels = self.listed_levels()
        words = [level for level in levels if not is_number(level)]
        if words and any(is_number(level) and not isinstance(level, bool) for level in levels):
            return words[0]
        spelt = pd.to_numeric(pd.Series(levels, dtype=object).astype(str), errors="coerce").notna().to_numpy()
        rows = np.bincount(self.codes, minlength=len(levels) + 1)[1:]
        strays = rows[~spelt].sum()
        return levels[np.argmin(spelt)] if 0 < strays <= max(1, len(self) // _STRAY_SHARE) < rows[spelt].sum() else None

    def _like(self, other: Column) -> Column:
        """This column, typed as `other` is."""
        self.numeric, self.order, self.declared = other.numeric, other.order, other.declared
        self.precision, self.spelt, self.settled = other.precision, other.spelt, True
        return self

    def extended(self, more: Column | None, keep: np.ndarray | None) -> Column:
        """A new column with the cells of `more` after these, and then only the rows in `keep`."""
        parts = [self] if more is None else [self, more]
        typed = parts[-1] if self.untyped and not self.declared else self
        if typed.numeric and any(part.raw is not None for part in parts) and all(part.exact for part in parts):
            cells = np.concatenate([part.numbers() for part in parts])
            return Column(self.name, True, cells if keep is None else cells[keep])._like(typed)
        codes = self.codes
        if more is not None:
            translated = [MISSING, *map(self.code, more.listed_levels())]
            codes = np.concatenate((codes, np.array(translated, np.min_scalar_type(len(self.levels)))[more.codes]))
        levels = self.listed_levels()
        if keep is not None:
            codes = codes[keep]
            used = np.bincount(codes, minlength=len(levels) + 1)[1:] > 0
            if not used.all():
                codes = np.append(0, used.cumsum()).astype(codes.dtype)[codes]
                levels = [level for level, is_used in zip(levels, used, strict=True) if is_used]
        return Column(self.name, typed.numeric, None, codes, list(levels))._like(typed)


def columns_of(frame: pd.DataFrame) -> list[Column]:
    """Encode every column. A short frame's numbers are read a block at a time, since each Series has its price."""
    names, columns, blocks = frame.columns.tolist(), dict[int, Column](), dict[np.dtype, list[int]]()
    for at, kind in enumerate(frame.dtypes if 0 < len(frame) < _SHORT_FRAME else ()):
        if isinstance(kind, np.dtype) and kind.kind in "iuf" and kind.isnative:
            blocks.setdefault(kind, []).append(at)
    for kind, places in blocks.items():
        block, named = _part(frame, places).to_numpy().T, [names[at] for at in places]
        if kind.kind == "f":
            columns.update(zip(places, map(Column.of, named, block), strict=True))
        else:
            ranges = block.min(axis=1).tolist(), block.max(axis=1).tolist()
            columns.update(zip(places, map(Column.of_integers, named, block, *ranges), strict=True))
    rest = [at for at in range(len(names)) if at not in columns]
    for at, (name, cells) in zip(rest, _part(frame, rest).items() if rest else (), strict=True):
        checkpoint()
        columns[at] = Column.of(name, cells)
    return [columns[at] for at in range(len(names))]


def _part(frame: pd.DataFrame, places: list[int]) -> pd.DataFrame:
    return frame if len(places) == frame.shape[1] else frame.take(places, axis=1)


def combined(columns: Sequence[Column]) -> Column:
    """Several columns as one whose levels are tuples."""
    if len(columns) == 1:
        return columns[0]
    cells = np.fromiter(zip(*(column.values().tolist() for column in columns), strict=True), object)
    return Column.of(tuple(column.name for column in columns), cells)
