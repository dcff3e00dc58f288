"""From the cells of a column to its values: numbers or categories, with what is missing marked as such."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from solverred.common.quoting import option_text
from solverred.errors import InputError, some
from solverred.io.tables.contents import CodedCells, FileColumn, FileTable, NumberCells, clean, text_of, with_gaps
from solverred.table import numerals

Values = Any
"""A NumPy array, a nullable integer array or a Categorical."""

_QUOTED_GAPS = {"'?'": "?", "''": ""}
"""In quotes these are values, as in Weka."""
_MANY_VALUES = 20  # more different numbers than this are measurements, and more different words are codes
_SENTINEL = re.compile(
    r"-?(9{3,10}(\.9+)?|3276[78]|6553[56]|214748364[78]|429496729[56]|922337\d{13}|(1|1\.79\d*|3\.4\d*|9\.\d+)e\+\d+)"
)
"""What programs write for a missing number: nines, or the end of a type's range."""
_SENTINEL_DISTANCE = 100  # so many times the others' range away, it would squeeze them into 1% of the scale


class _Spellings:
    """The distinct cells of a column, sorted into numbers and words. Gaps are neither, nor are the likes of NA."""

    def __init__(self, texts: Sequence[str], missing: Collection[str]) -> None:
        self.numbers, self.words = numerals.numbers_and_words(text for text in texts if text not in missing)
        self.marked = [text for text in self.numbers if "." in text or "," in text]
        self.marks = [] if self.words else numerals.decimal_marks(self.marked)
        """The decimal marks that fit all the numbers."""
        self.are_codes = numerals.are_codes(self.numbers)
        self.parsed: Any = None


@dataclass
class Typist:
    """Types the columns of one file. Wide tables repeat the same few spellings, so the work on them is shared."""

    table: FileTable
    case: str | None
    decimal: str | None
    missing: frozenset[str]
    marks_seen: set[str] = field(default_factory=set)
    codes: list[str] = field(default_factory=list)
    """The columns of digits that were kept as text for their leading zeros."""
    _spellings: dict[tuple[str, ...], _Spellings] = field(default_factory=dict)
    _dtypes: dict[tuple[str, ...], pd.CategoricalDtype] = field(default_factory=dict)

    def survey(self, columns: Iterable[FileColumn]) -> None:
        """Note which decimal marks the file uses beyond doubt; they settle columns that hold only the like of 1,250."""
        for content in (column.content for column in columns):
            if isinstance(content, CodedCells):
                marks = self._sort(content).marks
                self.marks_seen.update(marks if len(marks) == 1 else ())
            elif content.typed is not None and content.values.dtype.kind == "f" and "." not in self.marks_seen:
                first = _Spellings([*map(clean, content.typed[:_MANY_VALUES].to_pylist())], self.missing)
                self.marks_seen.update(first.marks if len(first.marks) == 1 else ())

    def values(self, column: FileColumn, nominal: bool = False, trusted: bool = False) -> Values:
        """If `nominal`, they are categories, but 1 and 1.0 are still one. If `trusted`, no number is suspect."""
        if column.domain is not None:
            values = self._declared(column)
            levels = column.kind == "numeric" and numerals.read_all(values.categories)
            return values.rename_categories(levels) if levels else values
        if column.kind == "nominal":
            return self._words(column)
        content = column.content
        if isinstance(content, NumberCells) and (content.typed is None or "," not in {self.decimal, *self.marks_seen}):
            numbers, codes = content.values, None
        else:
            spellings = self._sort(cells := column.cells())
            if spellings.words and not nominal and (column.kind == "numeric" or _are_strays(cells, spellings)):
                raise self._stray_word(column, spellings.words)
            if spellings.words or (column.kind is None and not spellings.numbers):
                return self._words(column)
            if column.kind is None and spellings.are_codes:
                self.codes.append(column.name)
                return self._words(column, dict(zip(spellings.numbers, spellings.numbers, strict=True)))
            if spellings.parsed is None:
                spellings.parsed = _parse(cells.texts, spellings.numbers, self._mark(column, spellings))
            if isinstance(spellings.parsed, dict):
                return self._words(column, spellings.parsed)
            numbers, codes = spellings.parsed, cells.codes
        return self._numbers(column, numbers, codes, nominal, trusted)

    def _numbers(self, column: FileColumn, numbers: Any, codes: Any, nominal: bool, trusted: bool) -> Values:
        """`numbers` has one per row, or with `codes` one per spelling."""
        if self.missing != numerals.MISSING:  # -999 also stands for -999.0, and for a stored number
            gaps = [value for text in self.missing for value in numerals.read_all([text]) or () if value is not None]
            numbers = with_gaps(numbers, pd.Series(numbers).isin(gaps).to_numpy())
        if not (nominal or trusted) and (at := _sentinel(numbers)) is not None:
            row = at if codes is None else int(np.argmax(codes == at))
            cell = text_of(numbers[at])
            raise InputError(
                f"{self.table.locate(row, column.place)}: {cell} in column {column.name!r} is far from the rest, "
                f"like a mark for a missing value; say so with {option_text('missing_values', cell)}, "
                f"or keep it with {option_text('numeric', column.name)}"
            )
        numbers = numbers if codes is None else numbers.take(codes)
        return pd.Categorical(numbers) if nominal else numbers

    def values_like(self, column: FileColumn, dtype: Any) -> Values:
        """The values of a column that has `dtype` in an earlier file. New categories come after the known ones."""
        is_nominal = isinstance(dtype, pd.CategoricalDtype)
        if is_nominal and dtype.categories.dtype.kind not in "iuf":
            known = [f"'{text}'" if text in _QUOTED_GAPS.values() else text for text in map(str, dtype.categories)]
            if dtype.ordered:
                return self._declared(replace(column, domain=known, ordered=True))
            return self._words(column, known=known)
        numbers = self.values(replace(column, kind="numeric", domain=None), trusted=True)
        if isinstance(numbers, pd.Categorical):
            raise InputError(f"column {column.name!r} has numbers too long for the type it has in the first table")
        if is_nominal:
            categories = dtype.categories.union(pd.Index(numbers).dropna().unique().tolist(), sort=False)
            return pd.Categorical(numbers, categories, dtype.ordered)
        series = pd.Series(numbers)
        if dtype.kind == "f" and not (series.abs() >= numerals.EXACT_IN_FLOAT).any():
            return series.to_numpy(np.float64, na_value=np.nan)
        return numbers

    def _sort(self, cells: CodedCells) -> _Spellings:
        if (key := tuple(cells.texts)) not in self._spellings:
            self._spellings[key] = _Spellings(key, self.missing)
        return self._spellings[key]

    def _first(self, column: FileColumn, texts: Iterable[str]) -> tuple[str, str]:
        """The first cell that has one of these texts: where it is and what it reads, for a message; and its text."""
        cells, wanted = column.cells(), set(texts)
        row = int(np.array([text in wanted for text in cells.texts])[cells.codes].argmax())
        text = cells.texts[cells.codes[row]]
        return f"{self.table.locate(row, column.place)}: {text!r}", text

    def _mark(self, column: FileColumn, spellings: _Spellings) -> str:
        marked, mark = spellings.marked, self.decimal
        if mark is None and marked and len(spellings.marks) == 2:
            # 1.250 is one and a quarter unless the file has decimal commas; 1,250 needs another column to tell.
            likely = self.marks_seen or ({"."} if "." in marked[0] else set())
            if len(likely) != 1 or (likely == {","} and "." in marked[0]):
                raise InputError(
                    f"{self._first(column, marked)[0]} in column {column.name!r} may have a decimal mark or a "
                    f"thousands mark; give {option_text('decimal', 'point')} or {option_text('decimal', 'comma')}"
                )
            (mark,) = likely
        mark = mark or (spellings.marks or ["."])[0]
        if mark not in spellings.marks:
            odd, _ = self._first(column, (text for text in marked if not numerals.NUMBER[mark].fullmatch(text)))
            raise InputError(
                f"{odd} in column {column.name!r} does not have {mark!r} as its decimal mark; use one mark throughout"
            )
        return mark

    def _stray_word(self, column: FileColumn, words: Sequence[str]) -> InputError:
        cell, word = self._first(column, words)
        on_top = word == column.cells().spelt_out()[0]
        remedies = ["correct it" + " (if the row holds units, delete it; if names, give --header)" * on_top]
        remedies += [f"mark it as missing with {option_text('missing_values', *words)}"] * (len(words) <= _MANY_VALUES)
        remedy = ", or ".join([*remedies, f"read the column as categories with {option_text('nominal', column.name)}"])
        return InputError(f"{cell} is not a number, unlike the rest of column {column.name!r}; {remedy}")

    def _words(self, column: FileColumn, only: dict[str, str] | None = None, known: Sequence[str] = ()) -> Values:
        """Categories. If `only` is given, it spells them, and any other text is a gap."""
        cells = column.cells()
        texts = cells.texts if only is None else [only.get(text, "") for text in cells.texts]
        distinct = {*texts, *known}.difference(self.missing)
        if self.case != "keep" and len(set(map(_folded, distinct))) < len(distinct):
            texts = self._settle_case(column, texts, known)
        return self._categorical(cells, texts, [*known, *sorted(set(texts).difference(self.missing, known))])

    def _categorical(self, cells: CodedCells, texts: Sequence[str], categories: Sequence[str]) -> pd.Categorical:
        if (key := tuple(categories)) not in self._dtypes:
            self._dtypes[key] = pd.CategoricalDtype([_QUOTED_GAPS.get(text, text) for text in key])
        position = {text: at for at, text in enumerate(key)}
        recode = np.array([position.get(text, -1) for text in texts], np.min_scalar_type(-len(key) - 1))
        return pd.Categorical.from_codes(recode.take(cells.codes), dtype=self._dtypes[key], validate=False)

    def _settle_case(self, column: FileColumn, texts: list[str], known: Sequence[str]) -> list[str]:
        """Each text in its usual spelling: the known one, or else the commonest."""
        counts: Counter[str] = Counter()
        for text, count in zip(texts, column.cells().counts(), strict=True):
            counts[text] += count
        fresh = sorted(set(counts).difference(self.missing, known), key=lambda text: (-counts[text], text))
        best = {_folded(text): text for text in reversed([*known, *fresh])}
        usual = {text: best[_folded(text)] for text in fresh if best[_folded(text)] != text}
        if usual and self.case is None:
            cell, odd = self._first(column, usual)
            difference = "letter case" if odd.casefold() == usual[odd].casefold() else "letter width or a final period"
            raise InputError(
                f"{cell} and {usual[odd]!r} in column {column.name!r} differ only in {difference}; "
                f"make them one value with {option_text('case', 'fold')}, or two with {option_text('case', 'keep')}"
            )
        return [usual.get(text, text) for text in texts]

    def _declared(self, column: FileColumn) -> pd.Categorical:
        cells = column.cells()
        domain = [value for value in dict.fromkeys(map(clean, column.domain or ())) if value not in self.missing]
        allowed, meant = {*domain, *self.missing}, {}
        folds = self.case == "fold" or (self.case is None and self.table.format == "jMAF")
        for text in (text for text in cells.texts if text not in allowed):
            folded = [value for value in domain if _folded(value) == _folded(text)]
            same = {value for value in domain if _same_number(value, text)}.union(folded * folds)
            if len(same) != 1:
                hint = f", or give {option_text('case', 'fold')}" * (len(folded) == 1)
                raise InputError(
                    f"{self._first(column, [text])[0]} is not among the declared values of {column.name!r} "
                    f"({some(domain)}); correct it or declare it{hint}"
                )
            (meant[text],) = same
        values = self._categorical(cells, [meant.get(text, text) for text in cells.texts], domain)
        return values.as_ordered() if column.ordered else values


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def _same_number(*pair: str) -> bool:
    return "." in numerals.decimal_marks(pair) and len(set(numerals.parse(pair, "."))) == 1


def _parse(texts: Sequence[str], numbers: Sequence[str], mark: str) -> Any:
    """A number or a gap per text. If no numeric type holds them exactly, each number's shortest spelling instead."""
    parsed = numerals.parse(numbers, mark)
    if parsed.dtype == object:
        return dict(zip(numbers, parsed, strict=True))
    if len(numbers) == len(texts):
        return parsed
    position = {text: at for at, text in enumerate(numbers)}
    places = np.array([position.get(text, -1) for text in texts])
    return with_gaps(np.append(parsed, parsed.dtype.type(0))[places], places < 0)


def _are_strays(cells: CodedCells, spellings: _Spellings) -> bool:
    """A scale such as 2, 3, 4, 5more has few values and uses its words often; numbers with slips do not."""
    if not spellings.numbers:
        return False
    counts, texts = cells.counts(), pd.Index(cells.texts, object)
    words, numbers = (int(counts[texts.isin(kind)].sum()) for kind in (spellings.words, spellings.numbers))
    if words == 1:
        return numbers >= 2
    if len(spellings.words) > _MANY_VALUES and 4 * words > numbers:
        return False  # codes, such as ticket numbers, of which some have letters
    measured = len(spellings.numbers) > _MANY_VALUES or not all(map(str.isdecimal, spellings.numbers))
    return words < numbers if measured else _MANY_VALUES * words <= numbers


def _sentinel(numbers: Any) -> int | None:
    """The position of a number that stands for a missing one, by its digits and by its distance from the others."""
    floats = numbers if isinstance(numbers, np.ndarray) else numbers.to_numpy(float, na_value=np.nan)
    ends = (np.fmin.reduce(floats), np.fmax.reduce(floats))
    suspects = [end for end in ends if _SENTINEL.fullmatch(text_of(end))]
    if suspects and len(rest := floats[~np.isin(floats, suspects) & np.isfinite(floats)].astype(float)):
        for end in suspects:
            if 0 < _SENTINEL_DISTANCE * np.ptp(rest) < np.abs(rest - end).min():
                return int(np.argmax(floats == end))
    return None
