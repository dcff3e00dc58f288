"""A table as small whole numbers, on which every condition is a range of codes."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from solverred.kernels.jit import kernel
from solverred.kernels.simd import LANES, load
from solverred.model import bits
from solverred.rules.records import Condition, Rule
from solverred.table.columns import MISSING, Column

_NO_ROW = -1
"""The code of the cells after the last row, which meet no condition."""
_BLOCK = 64 * LANES
"""Sets of rows are read a vector at a time, so the rows are padded to a multiple of this."""


@dataclass(frozen=True, eq=False)
class Scale:
    """What the codes of one column stand for. 0 is a missing cell."""

    name: Hashable
    codes: np.ndarray
    levels: Sequence[Any] = ()
    """The value of each code from 1, unless the column is cut."""
    cuts: tuple[float, ...] | None = None
    sign: int = 0
    """1 if rising codes are better and -1 if they are worse, where conditions say "at least" and "at most"."""
    is_ranked: bool = False
    """Whether only `levels` tell that order, since it is not that of numbers."""

    @classmethod
    def of_levels(cls, column: Column) -> Scale:
        return cls(column.name, column.codes, tuple(column.listed_levels()))

    @classmethod
    def of_bins(cls, name: Hashable, bins: np.ndarray, cuts: Sequence[float], sign: int = 0) -> Scale:
        """`bins` has NaN for a missing cell."""
        return cls(name, np.nan_to_num(bins + 1.0).astype(np.int32), (), tuple(cuts), sign)

    @classmethod
    def of_numbers(cls, name: Hashable, numbers: np.ndarray, cuts: Sequence[float], sign: int = 0) -> Scale:
        return cls.of_bins(name, np.where(np.isnan(numbers), np.nan, np.searchsorted(cuts, numbers)), cuts, sign)

    @property
    def beyond(self) -> int:
        """A code above all others, with which a range is open at the top."""
        return 1 + (len(self.levels) if self.cuts is None else len(self.cuts) + 1)

    def condition(self, low: int, high: int) -> Condition:
        """For the codes from `low` to `high`. If `low` is the greater, it is for all codes but `high`."""
        if high == MISSING or low > high:
            return Condition(self.name, "is not" if low > high else "is", self.levels[high - 1] if high else None)
        if self.cuts is None:
            relation = "is" if not self.sign else "at least" if high == self.beyond else "at most"
            return Condition(self.name, relation, self.levels[(low if high == self.beyond else high) - 1])
        above, at_most = (
            self.cuts[low - 2] if low > 1 else None,
            self.cuts[high - 1] if high <= len(self.cuts) else None,
        )
        if above is None:
            return Condition(self.name, "is not" if at_most is None else "at most", at_most)
        if at_most is None:
            return Condition(self.name, "above", above)
        return Condition(self.name, "between", (above, at_most))


class Coded:
    """The conditions of some rows. A *test* is three numbers: an attribute, and its least and greatest code."""

    def __init__(self, scales: Sequence[Scale], size: int, lenient: bool, rows: np.ndarray | None = None) -> None:
        """If `lenient`, a missing cell passes every test."""
        self.scales, self.lenient, self.size = scales, lenient, size if rows is None else len(rows)
        self._tops = np.array([scale.beyond for scale in scales], np.int32)
        self._signs = np.array([scale.sign for scale in scales], np.int32)
        self.words = LANES * max(1, -(-self.size // _BLOCK))
        kind = np.int8 if self._tops.max(initial=0) <= np.iinfo(np.int8).max else np.int32
        self.codes = np.full((len(scales), 64 * self.words), _NO_ROW, kind)
        for line, scale in zip(self.codes, scales, strict=True):
            line[: self.size] = scale.codes if rows is None else scale.codes[rows]
        self.everyone, self._conditions = self.set_of(np.ones(self.size, bool)), dict[tuple[int, int, int], Condition]()

    def set_of(self, mask: np.ndarray) -> np.ndarray:
        """A mask over the rows, as words."""
        return bits.from_flags(np.pad(mask, (0, 64 * self.words - len(mask)))[None])[0]

    def all_tests(self, most_levels: int) -> np.ndarray:
        """Each threshold of an ordered attribute, both ways, and each of the commonest values of another, or not it."""
        tests = []
        for attribute, scale in enumerate(self.scales):
            counts = np.bincount(scale.codes)
            present = np.flatnonzero(counts)
            if scale.sign:
                known = present[present != MISSING].tolist()
                tests += [(attribute, 1, code) for code in known[:-1]]
                tests += [(attribute, code + 1, scale.beyond) for code in known[:-1]]
                present = present[present == MISSING]
            commonest = present[np.argsort(-counts[present], kind="stable")[:most_levels]].tolist()
            tests += [(attribute, code, code) for code in commonest]
            tests += [(attribute, code + 1, code) for code in commonest if scale.sign or len(present) > 2]
        return np.array(tests, np.int32).reshape(-1, 3)

    def own_tests(self, row: int, way: int) -> np.ndarray:
        """Per attribute, the test for this row's value: for an ordered one, or better if `way` is 1 and worse if -1."""
        tests = np.empty((len(self.scales), 3), np.int32)
        _own_tests(self.codes, self.lenient, self._signs, self._tops, row, way, tests)
        return tests

    def passing(self, tests: np.ndarray) -> np.ndarray:
        """Per test, the set of the rows that pass it."""
        lines = bits.aligned(len(tests), self.words)
        _mark(self.codes, self.lenient, tests, lines)
        return lines

    def rule(self, tests: np.ndarray, conclusion: Condition, others: np.ndarray | None = None) -> Rule:
        """`others` is the set of the rows about which it would be wrong, unless it is known to match none."""
        matched = np.bitwise_and.reduce(self.passing(tests), axis=0) & self.everyone
        rows, errors = (size_of(matched), 0 if others is None else size_of(matched & others))
        return Rule(tuple(map(self._condition, map(tuple, tests.tolist()))), conclusion, rows - errors, errors)

    def _condition(self, test: tuple[int, int, int]) -> Condition:
        if test not in self._conditions:
            self._conditions[test] = self.scales[test[0]].condition(*test[1:])
        return self._conditions[test]


def size_of(rows: np.ndarray) -> int:
    return int(bits.sizes_of(rows[None])[0])


@kernel
def _own_tests(
    codes: np.ndarray, lenient: bool, signs: np.ndarray, tops: np.ndarray, row: int, way: int, tests: np.ndarray
) -> None:
    for attribute in range(len(tests)):
        code, side = codes[attribute, row], signs[attribute] * way
        is_open = lenient and code == MISSING
        tests[attribute, 0] = attribute
        tests[attribute, 1] = 1 if side < 0 or is_open else code
        tests[attribute, 2] = tops[attribute] if side > 0 or is_open else code


@kernel
def _mark(codes: np.ndarray, lenient: bool, tests: np.ndarray, lines: np.ndarray) -> None:
    lanes = 64 // codes.itemsize
    for test in range(len(tests)):
        attribute, low, high = tests[test, 0], tests[test, 1], tests[test, 2]
        for w in range(lines.shape[1]):
            word = 0
            for part in range(0, 64, lanes):
                cells = load(codes, attribute, 64 * w + part)
                passes = (cells >= low) & (cells <= high) if low <= high else (cells >= 0) & (cells != high)
                word |= (passes | (cells == MISSING) if lenient else passes) << part
            lines[test, w] = word
