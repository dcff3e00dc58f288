"""From the cells of a column to its values: numbers or categories, with what is missing marked as such."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from solverred.errors import InputError, some
from solverred.io.tables.grid import Cells, Column, Numbers, clean, narrow
from solverred.table import numerals
from solverred.table.numerals import MISSING, MISSING_AMONG_NUMBERS, is_number

Locate = Callable[[int], str]
Values = Any
"""A NumPy array, a nullable integer array or a Categorical."""


@dataclass(frozen=True)
class _Spellings:
    """The distinct cells of a column, cleaned and sorted into numbers and words by position."""

    texts: list[str]
    numbers: list[int]
    words: list[int]
    """Not counting the missing, nor the likes of NA, which are missing only among numbers."""

    @cached_property
    def number_texts(self) -> list[str]:
        return [self.texts[index] for index in self.numbers]

    @cached_property
    def marked(self) -> list[int]:
        return [index for index in self.numbers if "." in self.texts[index] or "," in self.texts[index]]

    @cached_property
    def marks(self) -> list[str]:
        """The decimal marks that fit all the numbers."""
        return [] if self.words else numerals.decimal_marks([self.texts[index] for index in self.marked])

    @cached_property
    def are_codes(self) -> bool:
        return numerals.are_codes(self.number_texts)

    def only_numbers(self, spelt: Iterable[str]) -> list[str]:
        """A text per spelling: the numbers as `spelt`, and all else empty."""
        by_index = dict(zip(self.numbers, spelt, strict=True))
        return [by_index.get(index, "") for index in range(len(self.texts))]


@dataclass
class Typist:
    """Types the columns of one file. Wide tables repeat the same few spellings, so the work on them is shared."""

    case: str | None = None
    decimal: str | None = None
    missing: Collection[str] = MISSING
    marks_seen: set[str] = field(default_factory=set)
    codes: list[str] = field(default_factory=list)
    """The columns of digits that were kept as text for their leading zeros."""
    _spellings: dict[tuple[str, ...], _Spellings] = field(default_factory=dict)
    _parsed: dict[int, np.ndarray] = field(default_factory=dict)
    _dtypes: dict[tuple[str, ...], pd.CategoricalDtype] = field(default_factory=dict)

    def survey(self, columns: Sequence[Column]) -> None:
        """Note which decimal marks the file uses beyond doubt; they settle columns that hold only the like of 1,250."""
        for column in columns:
            if isinstance(column.content, Cells):
                marks = self._sort(column.content).marks
                self.marks_seen.update(marks if len(marks) == 1 else ())
            elif column.content.reread is not None and column.content.has_fractions():
                self.marks_seen.add(".")

    def values(self, column: Column, locate: Locate, nominal: bool = False) -> Values:
        """The values of a column. If `nominal`, they are categories, but 1 and 1.0 are still one among numbers."""
        if column.domain is not None:
            return self._declared(column, locate)
        if column.kind == "nominal":
            return self._words(column, locate)
        if isinstance(column.content, Numbers) and self._trusts(column.content):
            numbers = column.content.whole_if_possible()
            return pd.Categorical(numbers) if nominal else numbers
        column = replace(column, content=(cells := column.cells()))
        spellings = self._sort(cells)
        if spellings.words or (column.kind is None and not spellings.numbers):
            if spellings.words and not nominal and (column.kind == "numeric" or _are_strays(cells, spellings)):
                raise _stray_word(column, spellings, locate)
            return self._words(column, locate)
        if column.kind is None and spellings.are_codes:
            self.codes.append(column.name)
            return self._words(column, locate, spellings.only_numbers(spellings.number_texts))
        if id(spellings) not in self._parsed:
            mark = self._mark(column, cells, spellings, locate)
            self._parsed[id(spellings)] = numerals.parse(spellings.number_texts, mark)
        parsed = self._parsed[id(spellings)]
        if parsed.dtype == object:
            return self._words(column, locate, spellings.only_numbers(parsed))
        numbers = _spread(parsed, spellings, cells.codes)
        return pd.Categorical(numbers) if nominal else numbers

    def values_like(self, column: Column, locate: Locate, dtype: Any) -> Values:
        """The values of a column that has `dtype` in an earlier file. New categories come after the known ones."""
        is_nominal = isinstance(dtype, pd.CategoricalDtype)
        if is_nominal and dtype.categories.dtype.kind not in "iuf":
            known = [str(category) for category in dtype.categories]
            if dtype.ordered:
                return self._declared(replace(column, domain=known, ordered=True), locate)
            return self._words(column, locate, known=known)
        numbers = self.values(replace(column, kind="numeric", domain=None), locate)
        if isinstance(numbers, pd.Categorical):
            raise InputError(f"column {column.name!r} has numbers too long for the type it has in the first table")
        if is_nominal:
            categories = dtype.categories.union(pd.Index(numbers).dropna().unique().tolist(), sort=False)
            return pd.Categorical(numbers, categories, dtype.ordered)
        series = pd.Series(numbers)
        if dtype.kind == "f" and not (series.abs() >= numerals.EXACT_IN_FLOAT).any():
            return series.to_numpy(np.float64, na_value=np.nan)
        return numbers

    def _trusts(self, numbers: Numbers) -> bool:
        """Text that was parsed before the options were known stands only if they would not have changed it."""
        return numbers.reread is None or ("," not in {self.decimal, *self.marks_seen} and self.missing == MISSING)

    def _sort(self, cells: Cells) -> _Spellings:
        key = tuple(cells.texts)
        spellings = self._spellings.get(key)
        if spellings is None:
            texts = [clean(text) for text in key]
            present = [index for index, text in enumerate(texts) if text not in self.missing]
            numbers = [index for index in present if texts[index].isdecimal() or is_number(texts[index])]
            others = sorted(set(present).difference(numbers)) if len(numbers) < len(present) else []
            words = [index for index in others if texts[index].lower() not in MISSING_AMONG_NUMBERS]
            spellings = self._spellings[key] = _Spellings(texts, numbers, words)
        return spellings

    def _mark(self, column: Column, cells: Cells, spellings: _Spellings, locate: Locate) -> str:
        texts, marked = spellings.texts, spellings.marked
        if not marked:
            return "."
        mark = self.decimal
        if mark is None and len(spellings.marks) == 2:
            # 1.250 is one and a quarter unless the file has decimal commas; 1,250 needs another column to tell.
            likely = self.marks_seen or ({"."} if "." in texts[marked[0]] else set())
            if len(likely) != 1 or (likely == {","} and "." in texts[marked[0]]):
                raise InputError(
                    f"{locate(cells.first_row(marked[0]))}: {texts[marked[0]]!r} in column {column.name!r} may have a "
                    "decimal mark or a thousands mark; give the decimal mark with decimal= (--decimal point|comma)"
                )
            (mark,) = likely
        mark = mark or (spellings.marks or ["."])[0]
        if mark not in spellings.marks:
            odd = next(index for index in marked if not numerals.NUMBER[mark].fullmatch(texts[index]))
            raise InputError(
                f"{locate(cells.first_row(odd))}: {texts[odd]!r} in column {column.name!r} does not have {mark!r} as "
                f"its decimal mark; use one mark, or read the column as categories (--nominal {column.name})"
            )
        return mark

    def _words(
        self, column: Column, locate: Locate, texts: Sequence[str] | None = None, known: Sequence[str] = ()
    ) -> pd.Categorical:
        cells = column.cells()
        texts = texts or self._sort(cells).texts
        if self.case != "keep":
            texts = self._settle_case(column, cells, texts, locate, known)
        return self._categorical(cells, texts, [*known, *sorted(set(texts).difference(self.missing, known))])

    def _categorical(self, cells: Cells, texts: Sequence[str], categories: Sequence[str]) -> pd.Categorical:
        key = tuple(categories)
        if key not in self._dtypes:
            self._dtypes[key] = pd.CategoricalDtype(categories)
        position = {text: index for index, text in enumerate(categories)}
        recode = narrow(np.array([position.get(text, -1) for text in texts]), len(categories))
        return pd.Categorical.from_codes(recode.take(cells.codes), dtype=self._dtypes[key], validate=False)

    def _settle_case(
        self, column: Column, cells: Cells, texts: Sequence[str], locate: Locate, known: Sequence[str]
    ) -> Sequence[str]:
        distinct = {*texts, *known}.difference(self.missing)
        if len(set(map(_folded, distinct))) == len(distinct):
            return texts
        weight: dict[str, float] = dict.fromkeys(distinct, 0)
        for text, count in zip(texts, cells.counts(), strict=True):
            weight[text] = weight.get(text, 0) + count
        weight.update(dict.fromkeys(known, np.inf))
        groups = defaultdict(list)
        for text in sorted(distinct, key=lambda text: (-weight[text], text)):
            groups[_folded(text)].append(text)
        usual = {text: group[0] for group in groups.values() for text in group[1:] if weight[text] < np.inf}
        if usual and self.case is None:
            row = cells.first_row([index for index, text in enumerate(texts) if text in usual])
            odd = texts[cells.codes[row]]
            difference = "letter case" if odd.casefold() == usual[odd].casefold() else "letter width or a final period"
            raise InputError(
                f"{locate(row)}: {odd!r} and {usual[odd]!r} in column {column.name!r} differ only in {difference}; "
                'make them one value with case="fold", or two with case="keep" (--case fold|keep)'
            )
        return [usual.get(text, text) for text in texts]

    def _declared(self, column: Column, locate: Locate) -> pd.Categorical:
        cells = column.cells()
        domain = [value for value in dict.fromkeys(map(clean, column.domain or ())) if value not in self.missing]
        allowed = {*domain, *self.missing}
        texts = list(self._sort(cells).texts)
        for index, text in enumerate(texts):
            if text in allowed:
                continue
            same = [value for value in domain if _same_number(value, text)]
            if self.case == "fold":
                same += [value for value in domain if _folded(value) == _folded(text)]
            if len(same) != 1:
                raise InputError(
                    f"{locate(cells.first_row(index))}: {text!r} is not among the declared values of "
                    f"{column.name!r} ({some(domain)}); correct it, or declare it"
                )
            texts[index] = same[0]
        values = self._categorical(cells, texts, domain)
        return values.as_ordered() if column.ordered else values


def _stray_word(column: Column, spellings: _Spellings, locate: Locate) -> InputError:
    cells = column.cells()
    row = cells.first_row(spellings.words)
    remedies = ["correct it" + " (if the row holds units, delete it; if names, give --header)" * (row == 0)]
    remedies.append("mark it as missing with missing_values= (--missing-values)")
    if column.kind is None:
        remedies.append(f"read the column as categories with nominal= (--nominal {column.name})")
    return InputError(
        f"{locate(row)}: {spellings.texts[cells.codes[row]]!r} is not a number, unlike the rest of column "
        f"{column.name!r}; {', or '.join(remedies)}"
    )


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def _same_number(first: str, second: str) -> bool:
    pair = [first, second]
    return "." in numerals.decimal_marks(pair) and len(set(numerals.parse(pair, "."))) == 1


def _are_strays(cells: Cells, spellings: _Spellings) -> bool:
    """A scale such as 2, 3, 4, 5more has few values and uses its words often; numbers with slips do not."""
    if not spellings.numbers:
        return False
    counts = cells.counts()
    words, numbers = counts[spellings.words].sum(), counts[spellings.numbers].sum()
    if words == 1:
        return bool(numbers >= 2)
    if len(spellings.words) > 20 and 4 * words > numbers:
        return False  # codes, such as ticket numbers, of which some have letters
    measured = len(spellings.numbers) > 20 or not all(text.isdecimal() for text in spellings.number_texts)
    return bool(words < numbers if measured else 20 * words <= numbers)


def _spread(parsed: np.ndarray, spellings: _Spellings, codes: np.ndarray) -> Values:
    """One number per row from one per spelling."""
    if len(parsed) == len(spellings.texts):
        return parsed.take(codes)
    numbers = np.zeros(len(spellings.texts), parsed.dtype)
    absent = np.ones(len(numbers), bool)
    numbers[spellings.numbers], absent[spellings.numbers] = parsed, False
    if parsed.dtype.kind == "i":
        return pd.arrays.IntegerArray(numbers.take(codes), absent.take(codes))
    return np.where(absent, np.nan, numbers).take(codes)
