"""The table's columns, read as the claim says, and compared with its digests."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Hashable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from solverred.certificates.checker.claim import Claim
from solverred.certificates.checker.folder import Flaw, require
from solverred.table import numerals
from solverred.table.table import Table

MISSING = -1


class Cells(NamedTuple):
    codes: np.ndarray
    """Per row, the place of its value in `values`, or `MISSING`."""
    values: list[Any]
    """The distinct values, in order of first appearance."""

    @classmethod
    def of(cls, column: pd.Series | np.ndarray) -> Cells:
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
            column = np.asarray(column, column.dtype.newbyteorder("="))
        codes, values = pd.factorize(column)
        is_float = np.asarray(values).dtype.kind == "f"  # only an array keeps a float32 one
        return cls(codes, []).renamed([_plain(value) for value in (np.asarray(values) if is_float else values)])

    def renamed(self, values: Sequence[Any]) -> Cells:
        """With these in place of the values. Equal ones merge, and None is missing."""
        merged, distinct = pd.factorize(np.fromiter(values, object, len(values)))
        return Cells(np.append(merged, MISSING)[self.codes], list(distinct))

    def mapped(self, numbers: Sequence[float] | np.ndarray, missing: float) -> np.ndarray:
        return np.append(np.array(numbers, float), missing)[self.codes]

    def digest(self) -> str:
        texts = json.dumps(list(map(text_of, self.values)), separators=(",", ":"))
        return hashlib.sha256(texts.encode() + self.codes.astype("<i4").tobytes()).hexdigest()


def _plain(value: Any) -> Any:
    """A number means the decimal that it prints as, whichever type holds it."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return pd.Index([value])[0]
    if isinstance(value, np.generic):
        return float(str(value)) if isinstance(value, np.floating) else value.item()
    if isinstance(value, Decimal | Fraction):
        nearest = float(value)
        return nearest if not np.isfinite(nearest) or Fraction(repr(nearest)) == value else Fraction(value)
    return value


def text_of(value: Any) -> str:
    if isinstance(value, Fraction):
        value = value.numerator if value.denominator == 1 else float(value)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Fraction)


class Columns:
    def __init__(self, table: Table, claim: Claim) -> None:
        used = {column["name"] for column in claim.columns}
        table = table.restored([name for name in table.identifiers if str(name) in used])
        self.names: dict[str, Hashable] = {str(name): name for name in table.frame.columns}
        require(len(self.names) == table.frame.shape[1], "two of the table's columns have the same name")
        for name in sorted(used - self.names.keys()):
            raise Flaw(f"the table has no column {name!r}, so the certificate is for another table")
        for name in sorted(self.names.keys() - used - set(claim["left_out"])):
            raise Flaw(f"the certificate does not know the table's column {name!r}, so it is for another table")
        rows = len(table.frame)
        require(rows == claim["rows"], f"the table has {rows:,} rows, and the certificate's has {claim['rows']:,}")
        self.table = table
        self.cut_already: list[str] = []
        """The columns that came as bin numbers, so that nothing bears out their cuts."""
        self.cells = {column["name"]: self._read(column) for column in claim.columns}
        for column in claim["decision"] + claim["groups"]:
            require(MISSING not in self.cells[column["name"]].codes, f"column {column['name']!r} has a missing cell")

    def _read(self, column: dict[str, Any]) -> Cells:
        name = column["name"]
        try:
            cells = Cells.of(self.table.frame[self.names[name]])
            if column["type"] == "numeric" or "cuts" in column:
                cells = _as_numbers(cells, name)
            if "cuts" in column:
                bins = cells.renamed(np.searchsorted(column["cuts"], np.array(cells.values, float)).tolist())
                came_cut = bins.digest() != column["sha256"]
                self.cut_already += [name] * came_cut
                cells = cells if came_cut else bins
            digest = cells.digest()
        except (TypeError, ValueError, OverflowError, NotImplementedError):
            raise Flaw(f"the cells of column {name!r} cannot be compared") from None
        require(
            digest == column["sha256"],
            f"column {name!r} differs from the certified one, in a cell, the order of the rows or how it was read",
        )
        return cells


def _as_numbers(cells: Cells, name: str) -> Cells:
    if all(map(_is_number, cells.values)):
        return cells
    if (numbers := numerals.read_all([str(value).strip() for value in cells.values])) is None:
        raise Flaw(f"column {name!r} holds text, and the certificate has numbers there")
    return cells.renamed(numbers)
